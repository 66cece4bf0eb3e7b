//! Products and accumulations of cooperative vectors.

use crate::operation::*;
use StorageClass as C;

const VECTOR: Shape = of(Op::TypeVectorIdEXT);
const SETTING: Shape = I32.constant();

pub(crate) fn check(cx: &Cx, inst: Inst) -> Check {
    let it = operation!(cx, inst);
    match it.op() {
        Op::CooperativeVectorReduceSumAccumulateNV => {
            check_buffer(&it, 0)?;
            it.operand(2, VECTOR)
        }
        Op::CooperativeVectorOuterProductAccumulateNV => {
            check_buffer(&it, 0)?;
            it.operands(2, &[VECTOR, VECTOR, SETTING, SETTING, I32])?;
            ensure!(it.ty(2).scalar() == it.ty(3).scalar(), "A and B must have one component type");
            Ok(())
        }
        _ => multiply(&it),
    }
}

/// A pointer to an array, then an offset into it.
pub(super) fn check_buffer(it: &Operation, at: usize) -> Check {
    let classes = [C::Workgroup, C::CrossWorkgroup, C::StorageBuffer, C::PhysicalStorageBuffer];
    let pointee = it.pointer(at, &classes)?.pointee();
    ensure!(
        !pointee.exists() || (pointee.is_array() && NUMBERS.or_encoded().holds(pointee.element())),
        "{} must point to an array of scalars or vectors",
        it.name(at)
    );
    it.operand(at + 1, INT.bits(32 | 64))
}

fn multiply(it: &Operation) -> Check {
    let input = if it.cx.is_strict() { VECTOR } else { ANY };
    it.signature(VECTOR, &[input, SETTING, ANY, ANY, SETTING])?;
    let component = it.result.scalar();
    ensure!(
        I32.holds(component) || FLOAT.bits(16 | 32).holds(component),
        "the result's components must be 32-bit integers, or 16- or 32-bit floats"
    );
    check_buffer(it, 2)?;
    let mut at = 5;
    if it.op() == Op::CooperativeVectorMatrixMulAddNV {
        check_buffer(it, at)?;
        it.operand(at + 2, SETTING)?;
        at += 3;
    }
    let stride = if it.cx.is_strict() { I32 } else { ANY };
    it.operands(at, &[SETTING, SETTING, SETTING, BOOL.constant(), stride])?;
    ensure!(
        may_be_equal(it.cx, it.result.arg(view::TypeVectorId::COMPONENT_COUNT), it.arg(at)),
        "the result must have M components"
    );
    let interpretation = it.arg(view::CooperativeVectorMatrixMul::INPUT_INTERPRETATION);
    let interpretation =
        it.cx.int_constant(interpretation).map(|value| ComponentType(value as u32));
    let may_be_packed = matches!(
        interpretation,
        None | Some(ComponentType::SignedInt8PackedNV | ComponentType::UnsignedInt8PackedNV)
    );
    ensure!(
        may_be_packed
            || !VECTOR.holds(it.ty(0))
            || may_be_equal(
                it.cx,
                it.ty(0).arg(view::TypeVectorId::COMPONENT_COUNT),
                it.arg(at + 1)
            ),
        "Input must have K components"
    );
    Ok(())
}
