//! Turns one instruction whose operands are constants into a constant. Composites are put together
//! here, and numbers go to the evaluator of `spirula_analysis`.

use super::constants::{from_scalars, layout, scalars};
use crate::prelude::*;
use spirula_analysis::{
    Floats, Legality, Operation, evaluate, evaluate_whole, known_scalar, scalar_type,
};
use spirula_scalar::{self as scalar, Scalar, Scalars};
use spirula_spirv::{ExtSet, Glsl};

/// The largest constant composite that an insert may copy. A table that is filled one insert at a
/// time would leave quadratically many.
pub(super) const MAX_COPIED_MEMBERS: u32 = 16;

/// Whether the instruction's result may be replaced by a constant.
pub(super) fn may_fold(f: &Function, g: &Globals, legality: &Legality, inst: Inst) -> bool {
    !f.decor(inst).has_others() && f.ty(inst).is_some_and(|ty| legality.is_plain_data(g, ty))
}

/// The constant result; `None` if an operand is not constant, or the result is undefined.
pub(super) fn fold(
    g: &mut Globals,
    op: Op,
    ty: Type,
    args: &[Value],
    floats: Floats,
) -> Option<Value> {
    let is_constant = |g: &Globals, value| g.constant(value).is_some();
    match (op, args) {
        (Op::CopyObject, &[value]) => is_constant(g, value).then_some(value),
        (Op::CompositeExtract, [composite, path @ ..]) => {
            path.iter().try_fold(*composite, |outer, index| g.constant_member(outer, index.word()))
        }
        (Op::CompositeInsert, [object, composite, path @ ..]) if is_constant(g, *object) => {
            insert(g, *object, *composite, path)
        }
        (Op::CompositeConstruct, _) if args.iter().all(|&arg| is_constant(g, arg)) => {
            construct(g, ty, args)
        }
        (Op::VectorShuffle, [a, b, picks @ ..]) => {
            let lanes = [members(g, *a)?, members(g, *b)?].concat();
            let undefined = g.undef(g.components(ty).0);
            let pick = |pick: &Value| lanes.get(pick.word() as usize).copied().unwrap_or(undefined);
            Some(composite(g, ty, picks.iter().map(pick).collect()))
        }
        (Op::Select, &[condition, a, b]) if g.bool_value(condition).is_some() => {
            Some(if g.bool_value(condition)? { a } else { b }).filter(|&it| is_constant(g, it))
        }
        (Op::ExtInst, [import, number, rest @ ..]) if g.ext_set(*import)? == ExtSet::Glsl => {
            fold_numbers(g, Operation::Glsl(Glsl(number.word())), ty, rest, floats)
        }
        _ => fold_numbers(g, Operation::Core(op), ty, args, floats),
    }
}

/// The constant with these members. Undefined ones become zero, unless all are undefined.
pub(super) fn composite(g: &mut Globals, ty: Type, mut members: Args) -> Value {
    if !members.is_empty() && members.iter().all(|&member| g.is_undef(member)) {
        return g.undef(ty);
    }
    for member in &mut members {
        if let Some(ty) = member.global().filter(|_| g.is_undef(*member)).and_then(|it| g[it].ty) {
            *member = g.null_constant(ty);
        }
    }
    g.composite_constant(ty, &members)
}

/// The members of a small constant composite.
pub(super) fn members(g: &mut Globals, value: Value) -> Option<Args> {
    let count = g.member_count(g[value.global()?].ty?).filter(|&it| it <= MAX_COPIED_MEMBERS)?;
    (0..count).map(|index| g.constant_member(value, index)).collect()
}

fn construct(g: &mut Globals, ty: Type, parts: &[Value]) -> Option<Value> {
    let mut flat = Args::new();
    let is_vector = g[ty].op == Op::TypeVector;
    for &part in parts {
        let lanes = if is_vector { members(g, part) } else { None };
        match lanes {
            Some(lanes) => flat.extend(lanes),
            None => flat.push(part),
        }
    }
    (g.member_count(ty)? as usize == flat.len()).then(|| composite(g, ty, flat))
}

fn insert(g: &mut Globals, object: Value, mut inner: Value, path: &[Value]) -> Option<Value> {
    let mut levels = Vec::new();
    for index in path.iter().map(|index| index.word() as usize) {
        let (ty, parts) = (g[inner.global()?].ty?, members(g, inner)?);
        inner = *parts.get(index)?;
        levels.push((ty, parts, index));
    }
    Some(levels.into_iter().rev().fold(object, |member, (ty, mut parts, index)| {
        parts[index] = member;
        composite(g, ty, parts)
    }))
}

fn fold_numbers(
    g: &mut Globals,
    operation: Operation,
    ty: Type,
    args: &[Value],
    floats: Floats,
) -> Option<Value> {
    // Most candidates fail here, before anything is built.
    g.constant(*args.first()?)?;
    let numbers: Option<SmallVec<[Scalar; 4]>> =
        args.iter().map(|&arg| known_scalar(g, arg)).collect();
    if let (Some(numbers), Some(lane)) = (numbers, scalar_type(g, ty))
        && let Some(result) = evaluate(g, operation, lane, &numbers, floats)
    {
        return Some(g.scalar_constant(ty, result.bits));
    }
    let inputs: Vec<Scalars> = args.iter().map(|&arg| scalars(g, arg)).collect::<Option<_>>()?;
    if g[ty].op == Op::TypeStruct {
        return fold_pair(g, operation, ty, &inputs, floats);
    }
    let result = match operation {
        Operation::Core(Op::Transpose) => {
            let (count, columns) = (layout(g, ty)?.1, g.member_count(ty)? as usize);
            let rows = count / columns;
            let at = |index: usize| inputs[0].get(index % rows * columns + index / rows).copied();
            (0..count).map(at).collect()
        }
        _ => evaluate_whole(g, operation, layout(g, ty)?, &inputs, floats),
    }?;
    Some(from_scalars(g, ty, &result))
}

/// An operation whose result is a struct of two.
fn fold_pair(
    g: &mut Globals,
    operation: Operation,
    ty: Type,
    inputs: &[Scalars],
    floats: Floats,
) -> Option<Value> {
    let types = [g.member_type(ty, 0)?, g.member_type(ty, 1)?];
    let (second, count) = layout(g, types[1])?;
    let lane = |index: usize| match (operation, inputs) {
        (Operation::Core(op), [a, b]) => scalar::eval_pair(op, *a.get(index)?, *b.get(index)?).ok(),
        (Operation::Glsl(op), [a]) if floats == Floats::Any => {
            scalar::eval_glsl_pair(op, second, *a.get(index)?).ok()
        }
        _ => None,
    };
    let lanes: Vec<[Scalar; 2]> = (0..count).map(lane).collect::<Option<_>>()?;
    if layout(g, types[0])?.1 != count {
        return None;
    }
    let members = [0, 1].map(|half| {
        from_scalars(g, types[half], &lanes.iter().map(|lane| lane[half]).collect::<Scalars>())
    });
    Some(g.composite_constant(ty, &members))
}
