//! Constants as the scalars that arithmetic works on, and back.

use crate::prelude::*;
use spirula_analysis::{known_scalar, scalar_type};
use spirula_scalar::{self as scalar, Scalar, Scalars};

/// The most scalars in a vector or a matrix. A long vector may have thousands, and folding lists
/// them one by one.
const MAX_SCALARS: u32 = 64;

/// The scalar type of a scalar, vector or matrix type, and how many of them it holds.
pub(super) fn layout(g: &Globals, ty: Type) -> Option<(scalar::Type, usize)> {
    let (column, columns) = match g[ty].op {
        Op::TypeMatrix => (g.member_type(ty, 0)?, g.member_count(ty)?),
        _ => (ty, 1),
    };
    let (element, rows) = g.components(column);
    let count = rows.checked_mul(columns).filter(|count| (1..=MAX_SCALARS).contains(count))?;
    Some((scalar_type(g, element)?, count as usize))
}

/// A scalar constant, or the value of every lane of a vector constant.
pub(super) fn splatted(g: &Globals, constant: Global) -> Option<Scalar> {
    let data = &g[constant];
    match (data.op, data.args.as_slice()) {
        (Op::ConstantComposite | Op::ConstantCompositeReplicateEXT, [first, rest @ ..]) => {
            let is_like =
                |number| rest.iter().all(|it| it == first || known_scalar(g, *it) == Some(number));
            known_scalar(g, *first).filter(|&number| is_like(number))
        }
        (Op::ConstantNull, _) => Some(Scalar::new(layout(g, data.ty?)?.0, 0)),
        _ => known_scalar(g, constant.into()),
    }
}

/// One lane of a vector constant. A scalar constant counts for every lane.
pub(super) fn lane_of(g: &Globals, value: Value, at: u32) -> Option<Scalar> {
    match g.constant(value)? {
        Constant::Composite(members) => known_scalar(g, *members.get(at as usize)?),
        _ => splatted(g, value.global()?),
    }
}

/// The scalars of a constant scalar, vector or matrix, column after column.
pub(super) fn scalars(g: &Globals, value: Value) -> Option<Scalars> {
    let mut flat = Scalars::new();
    push_scalars(g, value, usize::MAX, &mut flat).map(|()| flat)
}

/// A member has fewer scalars than its `whole`, which bounds the recursion.
fn push_scalars(g: &Globals, value: Value, whole: usize, flat: &mut Scalars) -> Option<()> {
    if let Some(number) = known_scalar(g, value) {
        flat.push(number);
        return Some(());
    }
    let (constant, ty) = (g.constant(value)?, g[value.global()?].ty?);
    let (element, count) = layout(g, ty).filter(|&(_, count)| count < whole)?;
    let end = flat.len() + count;
    match constant {
        Constant::Null => flat.resize(end, Scalar::new(element, 0)),
        Constant::Splat(member) => {
            (0..g.member_count(ty)?).try_for_each(|_| push_scalars(g, member, count, flat))?
        }
        Constant::Composite(members) => {
            members.iter().try_for_each(|&member| push_scalars(g, member, count, flat))?
        }
        Constant::Scalar(_) | Constant::Undef => return None,
    }
    if flat.len() == end { Some(()) } else { None }
}

/// The inverse of [`scalars`], for as many as the [`layout`] of `ty` has.
pub(super) fn from_scalars(g: &mut Globals, ty: Type, flat: &[Scalar]) -> Value {
    let (Some(member), Some(count)) = (g.member_type(ty, 0), g.member_count(ty)) else {
        return g.scalar_constant(ty, flat[0].bits);
    };
    let parts = flat.chunks(flat.len() / count as usize);
    let members: Args = parts.map(|part| from_scalars(g, member, part)).collect();
    g.composite_constant(ty, &members)
}
