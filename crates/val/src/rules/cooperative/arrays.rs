//! Qualcomm's conversions between cooperative matrices and arrays.

use super::{COLUMNS, MATRIX, ROWS, SCOPE, use_of};
use crate::operation::*;

/// The length of a row of A, or of a column of B.
const LINE_BITS: u64 = 256;
const ARRAY: Shape = of(Op::TypeArray);

pub(crate) fn check(cx: &Cx, inst: Inst) -> Check {
    let it = operation!(cx, inst);
    let (source, result) = (it.ty(0), it.result);
    match it.op() {
        Op::CompositeConstructCoopMatQCOM => {
            it.signature(MATRIX, &[ARRAY])?;
            return check_line(cx, result, source);
        }
        Op::CompositeExtractCoopMatQCOM => {
            it.signature(ARRAY, &[MATRIX])?;
            return check_line(cx, source, result);
        }
        _ => it.signature(ARRAY, &[ARRAY, if cx.is_strict() { I32 } else { ANY }])?,
    }
    require_element(source.element(), 32)?;
    require_element(result.element(), 32)?;
    if it.op() == Op::ExtractSubArrayQCOM {
        // spirv-val looks only at the scalars in the index.
        it.expect("the index", it.ty(1).without_arrays().scalar(), I32)?;
        ensure!(source.element() == result.element(), "the arrays must have one element type");
    } else if let Some((from, to)) = bits(source).zip(bits(result)) {
        ensure!(from == to, "an array of {from} bits cannot be cast to one of {to} bits");
    }
    Ok(())
}

fn bits(array: Ty) -> Option<u64> {
    array.array_length()?.checked_mul(array.element().width().into())
}

fn require_element(ty: Ty, integer_width: u8) -> Check {
    ensure!(
        INT.bits(integer_width).holds(ty) || FLOAT.bits(16 | 32).holds(ty),
        "{ty} must be an integer of {integer_width} bits, or a 16- or 32-bit float"
    );
    Ok(())
}

/// Each invocation's array holds one row or column of the matrix, as it is or packed into words.
fn check_line(cx: &Cx, matrix: Ty, array: Ty) -> Check {
    let (component, element) = (matrix.scalar(), array.element());
    ensure!(
        cx.int_constant(matrix.arg(SCOPE)).is_none_or(|scope| scope == Scope::Subgroup.0.into()),
        "the matrix must have the scope Subgroup"
    );
    ensure!(
        element == component || U32.holds(element),
        "the array's elements must be the matrix's components, or 32-bit unsigned integers"
    );
    let Some(usage) = use_of(cx, matrix) else { return Ok(()) };
    ensure!(usage.info().is_some(), "{usage} is not a use of a matrix");
    let accumulates = usage == CooperativeMatrixUse::MatrixAccumulatorKHR;
    require_element(component, if accumulates { 32 } else { 8 })?;
    let along = if usage == CooperativeMatrixUse::MatrixBKHR { ROWS } else { COLUMNS };
    let Some(length) = cx.int_constant(matrix.arg(along)) else { return Ok(()) };
    let line = length.saturating_mul(component.width().into());
    ensure!(
        accumulates || line == LINE_BITS,
        "the rows of A and the columns of B must have {LINE_BITS} bits, not {line}"
    );
    ensure!(
        bits(array).is_none_or(|bits| bits == line),
        "the array must have the {line} bits of one row or column of the matrix"
    );
    Ok(())
}
