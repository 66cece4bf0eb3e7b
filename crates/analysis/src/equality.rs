//! When two instructions compute the same, for value numbering and scalar evolution alike.

use crate::Mark;
use spirula_ir::{Function, Inst, Value};

/// Whether two instructions apply the same operation, with decorations that can be merged, to
/// operands that `same` accepts. Where one may stand in for the other is another question.
#[inline]
pub fn same_computation(
    f: &Function,
    a: Inst,
    b: Inst,
    mut same: impl FnMut(Value, Value) -> bool,
) -> bool {
    let (op, left, right) = (f.op(a), f.args(a), f.args(b));
    if (op, f.ty(a), left.len()) != (f.op(b), f.ty(b), right.len())
        || f.decor(a).merged(f.decor(b)).is_none()
    {
        return false;
    }
    left.iter().zip(right).all(|(&x, &y)| same(x, y))
        || (Mark::Commutative.is_on(op)
            && left.iter().zip(right.iter().rev()).all(|(&x, &y)| same(x, y)))
}
