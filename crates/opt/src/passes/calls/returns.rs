//! Gives a function one return, outside all constructs.
//!
//! The body goes into a switch with only a default, and a return becomes a break. A break leaves
//! only the innermost loop or switch, so each of those gets a new merge block that passes it on:
//!
//! ```text
//! loop { if (a) return x; }      switch (0) { default:
//! return y;                 =>     loop { if (a) { done = true; r = x; break; } }
//!                                  if (done) break;
//!                                  r = y; }
//!                                return r;
//! ```

use crate::prelude::*;
use crate::tools::budget::MAX_PHI_INPUTS;
use crate::tools::ssa::SsaBuilder;
use spirula_analysis::{Constructs, Legality};

/// A block that leaves the function, and the value that it returns.
type Exit = (Block, Option<Value>);

fn exits(f: &Function) -> Vec<Exit> {
    let returns = |block| {
        let terminator = f.terminator(block);
        let value = f.args(terminator).first().copied();
        matches!(f.op(terminator), Op::Return | Op::ReturnValue).then_some((block, value))
    };
    f.blocks().filter_map(returns).collect()
}

/// Whether the function returns in at most one place, from which any block may follow.
pub(super) fn has_plain_return(f: &Function, legality: &Legality) -> bool {
    match *exits(f) {
        [] => true,
        [(block, _)] => {
            !legality.features.structured || block == f.entry() || f.constructs().depth(block) == 0
        }
        _ => false,
    }
}

/// The most constructs around any block.
pub(super) fn depth(f: &Function) -> u32 {
    if f.succs(f.entry()).is_empty() { 0 } else { f.constructs().greatest_depth() }
}

/// Where it cannot, the function stays as it is, with its count of edits.
pub fn merge_returns(f: &mut Function, g: &mut Globals, context: &mut Context) {
    let legality = &context.legality;
    if has_plain_return(f, legality) {
        return;
    }
    let mut exits = exits(f);
    let constructs = legality.features.structured.then(|| f.constructs());
    // The switch goes around everything.
    if constructs.as_ref().is_some_and(|all| !context.budget.allows_depth(all.greatest_depth() + 1))
    {
        context.warn("some returns stay: merging them would nest constructs past the limit".into());
        return;
    }
    let is_nested = |constructs: &Constructs| {
        exits.iter().any(|exit| constructs.enclosing_breakable(exit.0).is_some())
    };
    let nested = constructs.as_deref().filter(|constructs| is_nested(constructs));
    if nested.is_some_and(|nested| exits.iter().any(|exit| nested.continuing(exit.0).is_some())) {
        return;
    }
    // Whether every value can be carried past the new edges shows only at the end.
    let backup = nested.map(|_| f.clone());
    let result = g[f.global].ty.filter(|&ty| g[ty].op != Op::TypeVoid);
    if exits.iter().any(|exit| exit.1.is_some() != result.is_some()) {
        return;
    }
    let spilled = result.filter(|&ty| !legality.can_phi(g, ty) && g.storage_class(ty).is_none());
    // Vulkan allows no store of a descriptor. Legalization removes it again, or refuses the module.
    let may_store = !context.options.env.is_vulkan() || context.goal == crate::Goal::Legalize;
    if !may_store && spilled.is_some_and(|ty| crate::tools::variables::holds_descriptor(g, ty)) {
        return;
    }
    // Without full variable pointers, those of a phi must point into one buffer.
    let is_pointer = result.is_some_and(|ty| !legality.can_phi(g, ty) && spilled.is_none());
    let must_go = context.goal == crate::Goal::Legalize
        && !g.has_capability(spirula_spirv::Capability::VariablePointersStorageBuffer);
    let may_choose = legality.features.variable_pointers || must_go;
    if (is_pointer && exits.len() > 1 && !may_choose) || exits.len() > MAX_PHI_INPUTS {
        return;
    }
    let spill = spilled.map(|ty| spill(f, g, ty, &mut exits));
    let carried = result.filter(|_| spill.is_none());
    if let Some(constructs) = nested {
        exits = leave_breakables(f, g, constructs, carried, exits);
    }
    let last = f.add_block();
    if legality.features.structured {
        let body = f.split_block(f.terminator(f.entry()));
        exits.iter_mut().filter(|exit| exit.0 == f.entry()).for_each(|exit| exit.0 = body);
        f.set_terminator(f.entry(), Op::Switch, &[g.u32_constant(0)], &[body]);
        f.set_merge(f.entry(), Some(Merge::selection(last)));
    }
    let value = connect(f, g, last, &exits, carried);
    let load =
        |(variable, ty): (Inst, Type)| f.insert(At::End(last), Op::Load, ty, &[variable.into()]);
    let value = value.or(spill.zip(spilled).map(load).map(Value::Local));
    let op = if value.is_some() { Op::ReturnValue } else { Op::Return };
    f.set_terminator(last, op, value.as_slice(), &[]);
    f.prune_unreachable(g);
    if let (Some(constructs), Some(backup)) = (nested, backup)
        && !restore_dominance(f, g, legality, constructs)
    {
        *f = backup;
    }
}

/// Returns through a variable, for a type that cannot have a phi.
fn spill(f: &mut Function, g: &mut Globals, ty: Type, exits: &mut [Exit]) -> Inst {
    let variable = f.insert_variable(g, ty);
    for (block, value) in exits {
        if let Some(value) = value.take() {
            f.insert(At::End(*block), Op::Store, None, &[variable.into(), value]);
        }
    }
    variable
}

/// Sends `exits` to `target`, after its present predecessors. Returns the phi of their values.
fn connect(
    f: &mut Function,
    g: &mut Globals,
    target: Block,
    exits: &[Exit],
    ty: Option<Type>,
) -> Option<Value> {
    let staying = f.preds(target).len();
    for &(block, _) in exits {
        match *f.succs(block) {
            // A block that passes returns on still has itself for the target.
            [_, rest] => f.set_conditional(block, f.arg(f.terminator(block), 0), target, rest),
            _ => f.set_branch(block, target),
        };
    }
    for phi in f.phis(target).collect::<Vec<_>>() {
        let undefined = f.ty(phi).map_or(phi.into(), |ty| g.undef(ty));
        (staying..f.preds(target).len()).for_each(|index| f.set_arg(phi, index, undefined));
    }
    let (ty, mut inputs) = (ty?, Vec::new());
    if staying > 0 {
        inputs.resize(staying, g.undef(ty));
    }
    inputs.extend(exits.iter().filter_map(|exit| exit.1));
    let phi = f.insert_phi(target, ty, &inputs);
    if g.has_decoration(f.global, Decoration::RelaxedPrecision) {
        f.set_decor(phi, Decor::RELAXED_PRECISION);
    }
    Some(phi.into())
}

/// Leads the exits out of every loop and switch. Returns the exits at the outermost level.
fn leave_breakables(
    f: &mut Function,
    g: &mut Globals,
    constructs: &Constructs,
    ty: Option<Type>,
    exits: Vec<Exit>,
) -> Vec<Exit> {
    let mut inside: FxHashMap<Option<Block>, Vec<Exit>> = FxHashMap::default();
    for exit in exits {
        inside.entry(constructs.enclosing_breakable(exit.0)).or_default().push(exit);
    }
    // Blocks that pass returns on, with the header that they follow.
    let mut relays: FxHashMap<Block, Block> = FxHashMap::default();
    for &header in constructs.order().iter().rev() {
        let (Some(exits), Some(merge)) = (inside.remove(&Some(header)), f.merge(header)) else {
            continue;
        };
        let is_inside =
            |pred| constructs.contains(f, header, relays.get(&pred).copied().unwrap_or(pred));
        let breaks: FxHashSet<Block> =
            f.preds(merge.block).iter().copied().filter(|&pred| is_inside(pred)).collect();
        let relay = f.split_preds(merge.block, |pred| breaks.contains(&pred));
        f.set_merge(header, Some(Merge { block: relay, ..merge }));
        let value = connect(f, g, relay, &exits, ty);
        if !breaks.is_empty() {
            let returned: Vec<Value> =
                (0..f.preds(relay).len()).map(|at| g.bool_constant(at >= breaks.len())).collect();
            let done = f.insert_phi(relay, g.bool_type(), &returned);
            f.set_conditional(relay, done.into(), merge.block, merge.block);
        }
        relays.insert(relay, header);
        inside.entry(constructs.enclosing_breakable(header)).or_default().push((relay, value));
    }
    inside.remove(&None).unwrap_or_default()
}

/// Repairs the uses that the new edges bypass the definitions of. Returns whether it could.
fn restore_dominance(
    f: &mut Function,
    g: &mut Globals,
    legality: &Legality,
    constructs: &Constructs,
) -> bool {
    let dominators = f.dominators();
    let is_stranded = |f: &Function, def: Inst, found: Use| {
        let block = f.use_block(found);
        dominators.is_reachable(block) && !dominators.dominates(f.block_of(def), block)
    };
    let mut work: Vec<Inst> = f.all_insts().collect();
    let (mut builder, mut copies_left) = (SsaBuilder::new(f), 8 * f.size());
    while let Some(def) = work.pop() {
        let stranded: Vec<Use> = f.uses(def).filter(|&found| is_stranded(f, def, found)).collect();
        let Some(ty) = f.ty(def).filter(|_| !stranded.is_empty()) else { continue };
        if legality.can_phi(g, ty) {
            // The value of an earlier iteration is of no use on the paths that return.
            let home = f.block_of(def);
            let outer = |&block: &Block| constructs.enclosing_loop(block);
            let undefined = g.undef(ty);
            let headers = std::iter::successors(outer(&home), outer);
            builder.repair(f, g, def, headers.map(|header| (header, undefined)));
            continue;
        }
        if !legality.can_recompute(f, g, def) || stranded.len() > copies_left {
            return false;
        }
        copies_left -= stranded.len();
        for found in stranded {
            let is_phi = f.op(found.user) == Op::Phi;
            let at = if is_phi { At::End(f.use_block(found)) } else { At::Before(found.user) };
            let copy = f.insert_copy(at, def);
            f.set_arg(found.user, found.index, copy);
        }
        work.extend(f.args(def).iter().filter_map(|arg| arg.local()));
    }
    true
}
