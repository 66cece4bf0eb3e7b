//! Decorations whose parameters, or whose target's operands, have rules of their own.

use crate::prelude::*;
use crate::rules::scopes;
use Decoration as D;

pub(super) fn check(cx: &Cx, it: &Decorated, target: Inst) -> Check {
    match it.kind {
        D::FPFastMathMode => super::fast_math(FPFastMathMode(it.value())),
        D::UniformId => scopes::execution_scope(cx, target, it.value()),
        kind @ (D::Coherent | D::Volatile) if cx.memory_model == MemoryModel::Vulkan => {
            bail!("the Vulkan memory model has no decoration {kind}")
        }
        D::FPRoundingMode => rounding(cx, target),
        D::Component if it.member.is_none() && target.op() != Op::FunctionParameter => {
            let class =
                StorageClass(cx.result_type(target).arg(view::TypeAnyPointer::STORAGE_CLASS));
            ensure!(
                (cx.is_vulkan() && cx.is_direct(it))
                    || matches!(class, StorageClass::Input | StorageClass::Output),
                "Component is for the storage classes Input and Output, not {class}"
            );
            Ok(())
        }
        _ => Ok(()),
    }
}

fn rounding(cx: &Cx, target: Inst) -> Check {
    let op = target.op();
    if cx.has(Capability::Shader) {
        ensure!(op == Op::FConvert, "in a shader, FPRoundingMode is only for OpFConvert, not {op}");
    } else if op == Op::FDiv || target.ext_inst() == Some((ExtSet::OpenCl, OpenCl::sqrt.0)) {
        ensure!(
            cx.has(Capability::RoundedDivideSqrtINTEL),
            "FPRoundingMode on a division or a square root needs the capability RoundedDivideSqrtINTEL"
        );
    } else {
        ensure!(
            matches!(
                op,
                Op::ConvertFToU
                    | Op::ConvertFToS
                    | Op::ConvertSToF
                    | Op::ConvertUToF
                    | Op::FConvert
            ) || op.info().class == Class::Vendor,
            "FPRoundingMode is only for conversions to or from floats, not {op}"
        );
    }
    Ok(())
}

/// In a shader, a conversion with a rounding mode is only stored, as 16-bit floats.
pub(super) fn rounded_stores(cx: &Cx, report: &mut Report) {
    if !cx.has(Capability::Shader)
        || !cx.all_decorations().iter().any(|it| it.kind == D::FPRoundingMode)
    {
        return;
    }
    for inst in cx.insts(cx.globals_end..cx.module.inst_count()) {
        for id in inst.id_operands().filter(|&id| cx.is_decorated(id, D::FPRoundingMode)) {
            report.add(inst, rounded_use(cx, inst, id));
        }
    }
}

fn rounded_use(cx: &Cx, inst: Inst, id: Id) -> Check {
    use StorageClass as S;
    if inst.op() == Op::FConvert
        || inst.ext_inst().is_some_and(|(set, _)| set.is_non_semantic() || set.is_debug_info())
    {
        return Ok(());
    }
    ensure!(inst.op() == Op::Store, "%{id} has an FPRoundingMode, so it can only be stored");
    let pointer = cx.type_of(inst.as_store().pointer());
    let (ty, class) = (cx.type_of(id), S(pointer.arg(view::TypeAnyPointer::STORAGE_CLASS)));
    ensure!(
        ty.is_floats() && ty.width() == 16,
        "%{id} has an FPRoundingMode, so it must be stored as 16-bit floats"
    );
    ensure!(
        matches!(
            class,
            S::StorageBuffer
                | S::PhysicalStorageBuffer
                | S::Uniform
                | S::PushConstant
                | S::Input
                | S::Output
        ),
        "%{id} has an FPRoundingMode, so it cannot be stored in the storage class {class}"
    );
    Ok(())
}
