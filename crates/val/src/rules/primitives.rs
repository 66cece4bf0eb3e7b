//! What geometry, task and mesh shaders emit.

use crate::operation::*;

pub(crate) fn check(cx: &Cx, inst: Inst) -> Check {
    let it = operation!(cx, inst);
    let (model, operands): (_, &[Shape]) = match it.op() {
        Op::EmitMeshTasksEXT => (ExecutionModel::TaskEXT, &[U32; 3]),
        Op::SetMeshOutputsEXT => (ExecutionModel::MeshEXT, &[U32; 2]),
        Op::WritePackedPrimitiveIndices4x8NV => (ExecutionModel::MeshNV, &[I32; 2]),
        _ => (ExecutionModel::Geometry, &[INT.constant()]),
    };
    it.operands(0, operands)?;
    if it.op() == Op::EmitMeshTasksEXT && it.args.len() > 3 {
        it.variable(3, &[StorageClass::TaskPayloadWorkgroupEXT])?;
    }
    only_in!(cx, inst, &[model], "{}", it.op());
    if it.op() == Op::SetMeshOutputsEXT {
        for (at, mode, fewest) in [
            (0, ExecutionMode::OutputVertices, Concern::FewestVertices),
            (1, ExecutionMode::OutputPrimitivesEXT, Concern::FewestPrimitives),
        ] {
            let most = cx.entry_point_reaching(inst, fewest).and_then(|entry| cx.mode(entry, mode));
            if let Some((count, most)) = cx.int_constant(it.arg(at)).zip(most) {
                let most = most.arg(view::ExecutionMode::PARAMETERS);
                ensure!(count <= most.into(), "{} is {count}, but {mode} is {most}", it.name(at));
            }
        }
    }
    Ok(())
}

/// A mesh shader writes all its vertices and primitives at once, so each output is an array.
pub(crate) fn check_mesh_outputs(cx: &Cx, entry: &EntryPoint) -> Check {
    if entry.model != ExecutionModel::MeshEXT {
        return Ok(());
    }
    for &id in entry.interface {
        let pointer = cx.type_of(id);
        ensure!(
            pointer.storage_class() != Some(StorageClass::Output)
                || pointer.pointee().is_array()
                || cx.is_decorated(id, Decoration::BuiltIn),
            "the mesh shader's output %{id} must be an array"
        );
    }
    Ok(())
}
