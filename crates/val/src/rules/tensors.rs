//! Arm's tensors, and NVIDIA's tensor layouts and views.

use crate::operation::*;

pub(crate) fn check(cx: &Cx, inst: Inst) -> Check {
    let it = operation!(cx, inst);
    it.operand(0, of(Op::TypeTensorARM))?;
    let tensor = it.ty(0);
    ensure!(tensor.args().len() > 1, "the tensor type {tensor} must have a rank");
    if it.op() == Op::TensorQuerySizeARM {
        it.signature(INT, &[ANY, INT.constant()])?;
        if let Some((dimension, rank)) = cx
            .int_constant(it.arg(view::TensorQuerySize::DIMENSION))
            .zip(cx.int_constant(tensor.arg(view::TypeTensor::RANK)))
        {
            ensure!(dimension < rank, "a tensor of rank {rank} has no dimension {dimension}");
        }
        return Ok(());
    }
    ensure!(
        INT.array().holds(it.ty(1))
            && may_be_equal(
                cx,
                it.ty(1).arg(view::TypeArray::LENGTH),
                tensor.arg(view::TypeTensor::RANK)
            ),
        "Coordinates must be an array of integers, one for each dimension of the tensor"
    );
    let writes = it.op() == Op::TensorWriteARM;
    let data = if writes { it.ty(2) } else { it.result };
    ensure!(
        tensor.element() == if data.op() == Op::TypeArray { data.element() } else { data },
        "{data} must be the tensor's element type, or an array of it"
    );
    check_operands(&it, writes)
}

fn check_operands(it: &Operation, writes: bool) -> Check {
    use TensorOperands as T;
    let at = 2 + usize::from(writes);
    let mask = T(it.arg(at));
    for (bit, allowed) in [
        (T::OutOfBoundsValueARM, !writes),
        (T::MakeElementVisibleARM, !writes),
        (T::MakeElementAvailableARM, writes),
    ] {
        ensure!(allowed || !mask.contains(bit), "{} cannot take {bit}", it.op());
    }
    ensure!(
        !mask.intersects(T::MakeElementVisibleARM | T::MakeElementAvailableARM)
            || mask.contains(T::NonPrivateElementARM),
        "making an element available or visible needs NonPrivateElementARM"
    );
    ensure!(
        !mask.contains(T::OutOfBoundsValueARM) || it.ty(at + 1) == it.ty(0).element(),
        "OutOfBoundsValueARM must be of the tensor's element type"
    );
    Ok(())
}

pub(crate) fn check_addressing(cx: &Cx, inst: Inst) -> Check {
    use Op::*;
    let it = operation!(cx, inst);
    let is_view = matches!(
        it.op(),
        CreateTensorViewNV | TensorViewSetDimensionNV | TensorViewSetStrideNV | TensorViewSetClipNV
    );
    it.signature(of(if is_view { TypeTensorViewNV } else { TypeTensorLayoutNV }), &[RESULT])?;
    let per_dimension = match it.op() {
        CreateTensorViewNV | CreateTensorLayoutNV => return Ok(()),
        TensorViewSetClipNV | TensorLayoutSetClampValueNV => return it.rest(1, I32),
        TensorLayoutSliceNV => 2,
        _ => 1,
    };
    if let Some(dimensions) = cx.int_constant(it.result.arg(view::TypeTensorLayout::DIM)) {
        let (needed, given) = (dimensions.saturating_mul(per_dimension), it.args.len() as u64 - 1);
        ensure!(needed == given, "{dimensions} dimensions need {needed} values, not {given}");
    }
    it.rest(1, I32)
}
