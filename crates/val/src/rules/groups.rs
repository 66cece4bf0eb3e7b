//! Group operations that every invocation of the group takes part in.

use super::subgroups::VALUES;
use crate::operation::*;

pub(crate) fn check(cx: &Cx, inst: Inst) -> Check {
    use Op::*;
    let it = operation!(cx, inst);
    let reduction = |shape| it.signature(shape, &[ANY, ANY, RESULT]);
    match it.op() {
        GroupAll | GroupAny => it.signature(BOOL, &[ANY, BOOL]),
        GroupBroadcast => {
            it.signature(VALUES, &[ANY, RESULT, if cx.is_strict() { INTS } else { ANY }])
        }
        GroupIAdd | GroupUMin | GroupSMin | GroupUMax | GroupSMax | GroupIMulKHR
        | GroupBitwiseAndKHR | GroupBitwiseOrKHR | GroupBitwiseXorKHR => reduction(INTS),
        GroupFAdd | GroupFMin | GroupFMax | GroupFMulKHR => reduction(FLOATS),
        GroupLogicalAndKHR | GroupLogicalOrKHR | GroupLogicalXorKHR => reduction(BOOLS),
        GroupAsyncCopy => async_copy(&it),
        GroupWaitEvents => it.operands(0, &[ANY, I32, pointer_to(TypeEvent)]),
        SubgroupBallotKHR => it.signature(INTS.bits(32).count(4), &[BOOL]),
        SubgroupAllKHR | SubgroupAnyKHR => it.signature(BOOL, &[BOOL]),
        SubgroupAllEqualKHR => it.returns(BOOL),
        SubgroupFirstInvocationKHR | SubgroupReadInvocationKHR => it.operands(0, &[RESULT, INT]),
        _ => Ok(()),
    }
}

/// An integer as wide as a pointer: OpenCL's `size_t`.
pub(crate) fn size_type(cx: &Cx) -> Shape {
    match cx.addressing {
        AddressingModel::Physical32 => I32,
        AddressingModel::Logical => INT,
        _ => INT.bits(64),
    }
}

fn async_copy(it: &Operation) -> Check {
    let (event, size) = (of(Op::TypeEvent), size_type(it.cx));
    it.signature(event, &[ANY, ANY, ANY, size, size, event])?;
    let classes = [StorageClass::Workgroup, StorageClass::CrossWorkgroup];
    it.points_to(1, &classes, NUMBERS)?;
    let (destination, source) = (it.ty(1), it.pointer(2, &classes)?);
    ensure!(
        destination.storage_class() != source.storage_class(),
        "one of Destination and Source must be in Workgroup, and the other in CrossWorkgroup"
    );
    ensure!(
        destination.pointee() == source.pointee(),
        "Destination and Source must point to the same type"
    );
    Ok(())
}
