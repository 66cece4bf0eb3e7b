//! Atomic instructions.

use super::semantics;
use crate::operation::*;

pub(crate) fn check(cx: &Cx, inst: Inst) -> Check {
    use {Op::*, spirula_spirv::Capability};
    let it = operation!(cx, inst);
    let half_vectors = cx.has(Capability::AtomicFloat16VectorNV)
        && FLOATS.bits(16).holds(it.result)
        && matches!(it.result.count(), 2 | 4);
    it.returns(match it.op() {
        AtomicStore | AtomicFlagClear => ANY,
        AtomicFlagTestAndSet => BOOL,
        AtomicExchange | AtomicFAddEXT | AtomicFMinEXT | AtomicFMaxEXT if half_vectors => ANY,
        AtomicLoad | AtomicExchange => NUMBER,
        AtomicFAddEXT | AtomicFMinEXT | AtomicFMaxEXT => FLOAT,
        _ => INT,
    })?;
    let pointer = it.pointer(view::Atomic::POINTER, &[])?;
    check_storage_class(cx, StorageClass(pointer.arg(view::TypeAnyPointer::STORAGE_CLASS)))?;
    let mut data = it.result;
    match it.op() {
        AtomicFlagTestAndSet | AtomicFlagClear => {
            it.expect("what Pointer points to", pointer.pointee(), I32)?;
        }
        AtomicStore => {
            data = it.ty(3);
            it.points_to(0, &[], NUMBER)?;
            it.operand(3, NUMBER)?;
            ensure!(
                pointer.is_untyped_pointer() || pointer.pointee() == data,
                "Value must have the type that Pointer points to"
            );
        }
        op => {
            it.points_to(0, &[], RESULT)?;
            let compares = matches!(op, AtomicCompareExchange | AtomicCompareExchangeWeak);
            it.rest(3 + usize::from(compares), RESULT)?;
        }
    }
    if data.is_int() && data.width() == 64 {
        it.needs(Capability::Int64Atomics, "a 64-bit integer atomic")?;
    }
    if let Some(capability) = float_capability(it.op(), data.width()).filter(|_| !half_vectors) {
        it.needs(capability, "a float atomic of this width")?;
    }
    semantics::check_with_scope(cx, inst, 1)
}

fn float_capability(op: Op, width: u32) -> Option<Capability> {
    Some(match (op, width) {
        (Op::AtomicFAddEXT, 16) => Capability::AtomicFloat16AddEXT,
        (Op::AtomicFAddEXT, 32) => Capability::AtomicFloat32AddEXT,
        (Op::AtomicFAddEXT, 64) => Capability::AtomicFloat64AddEXT,
        (Op::AtomicFMinEXT | Op::AtomicFMaxEXT, 16) => Capability::AtomicFloat16MinMaxEXT,
        (Op::AtomicFMinEXT | Op::AtomicFMaxEXT, 32) => Capability::AtomicFloat32MinMaxEXT,
        (Op::AtomicFMinEXT | Op::AtomicFMaxEXT, 64) => Capability::AtomicFloat64MinMaxEXT,
        _ => return None,
    })
}

fn check_storage_class(cx: &Cx, class: StorageClass) -> Check {
    use StorageClass as C;
    let allowed = match class {
        C::Workgroup => true,
        C::Uniform
        | C::Image
        | C::StorageBuffer
        | C::PhysicalStorageBuffer
        | C::TaskPayloadWorkgroupEXT
        | C::NodePayloadAMDX => !cx.env.is_opencl(),
        _ if cx.is_vulkan() => false,
        C::AtomicCounter => !cx.env.is_opencl(),
        C::CrossWorkgroup => true,
        C::Generic => !matches!(cx.env.api, Api::OpenCl(1, _) | Api::OpenClEmbedded(1, _)),
        C::Function => !cx.has(Capability::Shader),
        _ => false,
    };
    let vuid = if cx.is_vulkan() { standalone!("None-04686") } else { "" };
    ensure!(allowed, [vuid] "an atomic instruction cannot access the storage class {class} here");
    Ok(())
}
