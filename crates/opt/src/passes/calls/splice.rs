//! Replaces one call by a copy of its callee.

use super::inlined_at::Relocation;
use crate::prelude::*;
use crate::tools::graph::split::split_at;

/// `callee` returns in at most one place, outside its constructs. Afterwards `map` has the copy of
/// each of its instructions. If it never returns, the caller must prune.
pub(super) fn splice(
    f: &mut Function,
    g: &mut Globals,
    call: Inst,
    callee: &Function,
    structured: bool,
    map: &mut CloneMap,
) {
    map.clear();
    for (&param, at) in callee.params().iter().zip(1..) {
        let argument = f.arg(call, at);
        f.inherit(argument, callee.decor(param));
        map.set_value(param, argument);
    }
    let mut relocation = Relocation::new(g, f.loc(call));
    let mut relocate = |loc| relocation.apply(g, loc);
    let end = callee.terminator(callee.entry());
    let result = if matches!(callee.op(end), Op::Return | Op::ReturnValue) {
        f.clone_straight_body(callee, call, map, &mut relocate);
        callee.args(end).first().map(|&value| map.value(value))
    } else {
        splice_blocks(f, call, callee, structured, map, &mut relocate)
    };
    callee.variables().for_each(|variable| hoist(f, map.value(variable.into())));
    match result.or_else(|| f.ty(call).filter(|_| f.is_used(call)).map(|ty| g.undef(ty))) {
        Some(result) => f.replace(call, result),
        None => f.remove(call),
    }
}

fn splice_blocks(
    f: &mut Function,
    call: Inst,
    callee: &Function,
    structured: bool,
    map: &mut CloneMap,
    relocate: &mut dyn FnMut(Loc) -> Loc,
) -> Option<Value> {
    let block = f.block_of(call);
    let rest = split_at(f, call);
    let order = callee.layout(structured);
    f.clone_body(callee, &order, map, relocate);
    f.set_branch(block, map.block(callee.entry()));
    let returns = |&&block: &&Block| {
        matches!(callee.op(callee.terminator(block)), Op::Return | Op::ReturnValue)
    };
    let &last = order.iter().rfind(returns)?;
    f.set_branch(map.block(last), rest);
    callee.args(callee.terminator(last)).first().map(|&value| map.value(value))
}

/// Moves the copy of a variable to the entry block. Its initializer must run on every call.
fn hoist(f: &mut Function, variable: Value) {
    let Some(variable) = variable.local() else { return };
    let initializer_at = if f.op(variable) == Op::Variable { 1 } else { 2 };
    if let Some(&initial) = f.args(variable).get(initializer_at) {
        f.insert(At::Before(variable), Op::Store, None, &[variable.into(), initial]);
        f.set_args(variable, &Args::from_slice(&f.args(variable)[..initializer_at]));
    }
    f.move_inst(variable, At::Start(f.entry()));
}
