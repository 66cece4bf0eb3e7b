//! Memory operands: alignment, availability and visibility.

use crate::prelude::*;
use crate::rules::scopes;
use MemoryAccess as A;
use StorageClass as S;

/// What one set of memory operands applies to.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    Read,
    Write,
    /// The source and the target of a copy.
    Both,
}

/// Checks the mask in the argument word `at`, which may be absent, for an access through `pointer`.
pub(crate) fn memory_operands(
    cx: &Cx,
    inst: Inst,
    at: usize,
    pointer: Id,
    access: Access,
) -> Check {
    let (mask, pointer) = (A(inst.arg(at)), cx.type_of(pointer));
    let class = S(pointer.arg(view::TypeAnyPointer::STORAGE_CLASS));
    let mut parameters = inst.args().iter().skip(at + 1).copied();
    let mut parameter = |bit| if mask.contains(bit) { parameters.next() } else { None };
    let alignment = parameter(A::Aligned);
    if let Some(alignment) = alignment {
        ensure!(alignment.is_power_of_two(), "the alignment {alignment} is not a power of two");
    }
    if class == S::PhysicalStorageBuffer {
        physical_alignment(cx, inst, pointer, alignment)?;
    }
    for (bit, unfit) in
        [(A::MakePointerAvailable, Access::Read), (A::MakePointerVisible, Access::Write)]
    {
        if let Some(scope) = parameter(bit) {
            let what = if unfit == Access::Read { "read" } else { "write" };
            ensure!(access != unfit, "a {what} cannot have the memory operand {bit}");
            ensure!(mask.contains(A::NonPrivatePointer), "{bit} also needs NonPrivatePointer");
            scopes::memory_scope(cx, inst, scope)?;
        }
    }
    let is_shared = matches!(
        class,
        S::Uniform | S::Workgroup | S::CrossWorkgroup | S::Generic | S::Image | S::StorageBuffer
    ) || matches!(class, S::PhysicalStorageBuffer | S::TaskPayloadWorkgroupEXT);
    ensure!(
        is_shared || !mask.contains(A::NonPrivatePointer),
        "NonPrivatePointer is for memory that invocations share, not for the storage class {class}"
    );
    Ok(())
}

fn physical_alignment(cx: &Cx, inst: Inst, pointer: Ty, alignment: Option<u32>) -> Check {
    let accessed = match inst.op() {
        Op::Load => cx.result_type(inst),
        Op::Store => cx.type_of(inst.as_store().object()),
        Op::CopyMemory | Op::CopyMemorySized => pointer.pointee(),
        // The memory operands of the cooperative instructions are optional here.
        _ if alignment.is_none() => return Ok(()),
        Op::CooperativeVectorLoadNV => cx.result_type(inst),
        Op::CooperativeVectorStoreNV => cx.type_of(inst.as_cooperative_vector_store().object()),
        _ => cx.ty(0),
    };
    let Some(alignment) = alignment else {
        bail!(
            [cx.vuid(standalone!("PhysicalStorageBuffer64-04708"))]
            "an access to PhysicalStorageBuffer needs the memory operand Aligned"
        )
    };
    let needed = accessed.largest_scalar();
    ensure!(
        alignment >= needed,
        [cx.vuid(standalone!("PhysicalStorageBuffer64-06314"))]
        "the alignment {alignment} is less than the {needed} bytes of the largest scalar in {accessed}"
    );
    Ok(())
}

/// One mask is for both sides; of two, the first is for the target.
pub(super) fn of_copy(cx: &Cx, inst: Inst) -> Check {
    let copy = inst.as_any_copy_memory();
    let (target, source) = (copy.target(), copy.source());
    let first = match inst.op() {
        Op::CopyMemory => view::CopyMemory::MEMORY_ACCESS,
        _ => view::CopyMemorySized::MEMORY_ACCESS,
    };
    let mut masks = inst.operands().filter(|operand| operand.kind == Kind::MemoryAccess);
    let Some(second) = masks.nth(1) else {
        memory_operands(cx, inst, first, target, Access::Both)?;
        return memory_operands(cx, inst, first, source, Access::Both);
    };
    ensure!(cx.is_version_from(4), "two sets of memory operands need SPIR-V 1.4");
    memory_operands(cx, inst, first, target, Access::Write)?;
    memory_operands(cx, inst, second.offset - 1, source, Access::Read)
}
