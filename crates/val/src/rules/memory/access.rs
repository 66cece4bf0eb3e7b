//! Loads, stores and copies.

use super::{Access, classes, memory_operands, operands, pointer};
use crate::prelude::*;
use crate::rules::types;
use Capability as C;
use StorageClass as S;

pub(crate) fn load(cx: &Cx, inst: Inst) -> Check {
    let (id, result) = (inst.as_load().pointer(), cx.result_type(inst));
    let (source, class) = pointer(cx, id, "source")?;
    ensure!(
        source.points_to(result) || source.is_untyped_pointer(),
        "the result type is {result}, but %{id} points to {}",
        source.pointee()
    );
    if result.contains(Contains::RUNTIME_ARRAY | Contains::OPAQUE | cx.storage_only()) {
        unusual_load(cx, id, result)?;
    }
    if class == S::Output {
        ensure!(
            !cx.models(inst).contains(&ExecutionModel::MeshEXT),
            [cx.vuid(standalone!("MeshEXT-07107"))] "a mesh shader cannot read its outputs"
        );
    }
    if inst.args().len() > 1 || class == S::PhysicalStorageBuffer {
        memory_operands(cx, inst, 1, id, Access::Read)?;
    }
    Ok(())
}

fn unusual_load(cx: &Cx, id: Id, result: Ty) -> Check {
    ensure!(
        !result.contains(Contains::RUNTIME_ARRAY) || cx.options.before_hlsl_legalization,
        "a runtime array cannot be loaded"
    );
    narrow_object(cx, result)?;
    if !(cx.is_vulkan() && cx.has(C::DescriptorHeapEXT)) {
        return Ok(());
    }
    let (heap, vuid) = match result.op() {
        Op::TypeSampler => (BuiltIn::SamplerHeapEXT, standalone!("Result-11336")),
        Op::TypeImage => (BuiltIn::ResourceHeapEXT, standalone!("Result-11337")),
        Op::TypeAccelerationStructureKHR => (BuiltIn::ResourceHeapEXT, standalone!("Result-11339")),
        _ => return Ok(()),
    };
    if let Some(root) = Variable::with_id(cx, cx.root(id)).filter(|root| root.is_heap(cx)) {
        ensure!(
            cx.decoration(root.id(), Decoration::BuiltIn) == Some(heap.0),
            [vuid] "an {} must come from a binding or from {heap}", result.op()
        );
    }
    Ok(())
}

fn narrow_object(cx: &Cx, ty: Ty) -> Check {
    ensure!(
        !ty.contains(cx.storage_only()) || ty.is_scalar_or_vector() || ty.is_matrix(),
        "with the declared capabilities, 8- and 16-bit types are loaded and stored only as \
         scalars, vectors and matrices"
    );
    Ok(())
}

pub(crate) fn store(cx: &Cx, inst: Inst) -> Check {
    let store = inst.as_store();
    let (id, object) = (store.pointer(), cx.type_of(store.object()));
    let (target, class) = pointer(cx, id, "target")?;
    if class != S::Function {
        classes::writable(cx, inst, id, class)?;
    }
    ensure!(!object.is_void(), "the object %{} has the void type", store.object());
    if !target.points_to(object) && !target.is_untyped_pointer() {
        let pointee = target.pointee();
        ensure!(
            cx.options.relax_struct_store && pointee.is_struct(),
            "the object has the type {object}, but %{id} points to {pointee}"
        );
        ensure!(
            types::match_logically(cx, pointee, object, |a, b| a.is_struct()
                && offsets_agree(cx, a, b)),
            "the object's type {object} has another layout than {pointee}, which %{id} points to"
        );
    }
    const HANDLE: Contains = Contains::IMAGE.or(Contains::ACCELERATION_STRUCTURE);
    if object.contains(HANDLE | Contains::TENSOR | cx.storage_only()) {
        narrow_object(cx, object)?;
        let is_handle =
            object.contains(HANDLE) || (cx.is_strict() && object.contains(Contains::TENSOR));
        ensure!(
            !(cx.is_vulkan() && is_handle)
                || cx.options.before_hlsl_legalization,
            [standalone!("OpTypeImage-06924")]
            "images, samplers, tensors and acceleration structures cannot be stored"
        );
    }
    if inst.args().len() > 2 || class == S::PhysicalStorageBuffer {
        memory_operands(cx, inst, 2, id, Access::Write)?;
    }
    Ok(())
}

fn offsets_agree(cx: &Cx, a: Ty, b: Ty) -> bool {
    (0..a.args().len() as u32).all(|member| {
        let offset = |ty: Ty| cx.member_decoration(ty.id(), member, Decoration::Offset);
        offset(a).zip(offset(b)).is_none_or(|(a, b)| a == b)
    })
}

/// `OpCopyMemory` and `OpCopyMemorySized`.
pub(crate) fn copy(cx: &Cx, inst: Inst) -> Check {
    let copy = inst.as_any_copy_memory();
    let (target, target_class) = pointer(cx, copy.target(), "target")?;
    let (source, source_class) = pointer(cx, copy.source(), "source")?;
    let (to, from) = (target.pointee(), source.pointee());
    if inst.op() == Op::CopyMemorySized {
        size(cx, inst.as_copy_memory_sized().size(), [target_class, source_class])?;
    } else {
        ensure!(!to.is_void() && !from.is_void(), "what a void pointer points to cannot be copied");
        ensure!(to.exists() || from.exists(), "the target or the source must be a typed pointer");
        ensure!(
            to == from || !to.exists() || !from.exists(),
            "the target points to {to}, but the source to {from}"
        );
    }
    ensure!(
        !to.contains(cx.storage_only()) && !from.contains(cx.storage_only()),
        "with the declared capabilities, memory with 8- or 16-bit types cannot be copied"
    );
    operands::of_copy(cx, inst)
}

fn size(cx: &Cx, id: Id, classes: [StorageClass; 2]) -> Check {
    ensure!(cx.type_of(id).is_int(), "the size %{id} is not an integer scalar");
    let Some(size) = cx.signed_constant(id) else { return Ok(()) };
    ensure!(size != 0, "the size cannot be the constant 0");
    ensure!(size > 0 || !cx.type_of(id).is_signed(), "the size cannot be negative");
    if cx.has(C::Shader) {
        let unit =
            classes.map(|class| classes::smallest_access(cx, class)).into_iter().fold(1, i64::max);
        ensure!(
            size % unit == 0,
            "with the capabilities declared for {classes:?}, the size must be a multiple of {unit}"
        );
    }
    Ok(())
}
