//! Edits to the edges around a loop that keep control flow structured.

use crate::prelude::*;
use spirula_analysis::{Loop, LoopNest};

/// A block that ends in a plain branch to the loop's header and is the only way in, made if need
/// be. The nest does not learn of a new block, so it lies in no loop there.
pub fn preheader(f: &mut Function, nest: &LoopNest, id: Loop) -> Block {
    match nest.entering(f, id) {
        Some(block) if f.op(f.terminator(block)) == Op::Branch => block,
        _ => insert_preheader(f, nest.header(id), |block| nest.contains(id, block)),
    }
}

/// Puts a new block on all edges into `header` from blocks that are not `inside`. It takes over the
/// header's roles in the constructs around and before it.
pub fn insert_preheader(f: &mut Function, header: Block, inside: impl Fn(Block) -> bool) -> Block {
    let own = f.merge(header);
    f.set_merge(header, None);
    let new = f.split_preds(header, |pred| !inside(pred));
    f.move_roles(header, new);
    f.set_merge(header, own);
    new
}

/// Puts a new block on all edges to `exit` from blocks that are `inside` the construct of `header`.
/// If `exit` was its merge block, the new one is.
pub fn dedicate_exit(
    f: &mut Function,
    header: Block,
    exit: Block,
    inside: impl Fn(Block) -> bool,
) -> Block {
    let new = f.split_preds(exit, inside);
    if let Some(merge) = f.merge(header).filter(|merge| merge.block == exit) {
        f.set_merge(header, Some(Merge { block: new, ..merge }));
    }
    new
}

/// Makes a block that ends in a plain branch the header of a construct that runs once, so that the
/// code after it may jump to `merge`. That is a switch with no cases, unless the jump has to leave
/// another switch: only a loop allows that.
pub fn wrap(f: &mut Function, g: &mut Globals, header: Block, merge: Block, as_loop: bool) {
    if as_loop {
        let never = f.add_block();
        f.set_branch(never, header);
        f.set_merge(header, Some(Merge::looping(merge, never)));
    } else {
        f.set_terminator(header, Op::Switch, &[g.u32_constant(0)], &[f.succs(header)[0]]);
        f.set_merge(header, Some(Merge::selection(merge)));
    }
}

/// Makes a conditional branch that is no back edge always go one way.
pub fn decide(f: &mut Function, g: &mut Globals, block: Block, condition: bool) {
    let target = f.succs(block)[usize::from(!condition)];
    if f.merge(block).is_some_and(|merge| merge.block != target) && is_left_early(f, block) {
        // The selection keeps both arms: a new edge to its merge block could pass a definition by.
        f.set_arg(f.terminator(block), 0, g.bool_constant(condition));
    } else {
        f.set_branch(block, target);
    }
}

/// Whether the block heads a selection that a conditional branch leaves. Such a branch is legal only
/// while the selection stands.
pub fn is_left_early(f: &Function, block: Block) -> bool {
    let is_early_exit = |&pred: &Block| pred != block && f.op(f.terminator(pred)) != Op::Branch;
    f.merge(block)
        .is_some_and(|merge| !merge.is_loop() && f.preds(merge.block).iter().any(is_early_exit))
}

/// Gives the phis of `block` an undefined input from `pred`.
pub fn set_undefined_inputs(f: &mut Function, g: &mut Globals, block: Block, pred: Block) {
    for phi in phis(f, block) {
        if let Some(ty) = f.ty(phi) {
            f.set_phi_input(phi, pred, g.undef(ty));
        }
    }
}

pub fn phis(f: &Function, block: Block) -> SmallVec<[Inst; 8]> {
    f.phis(block).collect()
}

/// Adds a phi with the type of `like`, and those of its decorations that describe the value.
pub fn insert_phi_like(f: &mut Function, block: Block, like: Inst, inputs: &[Value]) -> Inst {
    let phi = f.insert_phi(block, f.ty(like).expect("a value has a type"), inputs);
    f.carry(phi, f.decor(like));
    phi
}

/// Sends the `breaks` to `stop` instead of `exit`, and makes `stop`, which ends in a plain branch,
/// pass them on. That is how a jump leaves two constructs at once.
pub fn divert(f: &mut Function, g: &mut Globals, breaks: &[Block], exit: Block, stop: Block) {
    let (next, ordinary) = (f.succs(stop)[0], f.preds(stop).len());
    let mut carried: Vec<(Inst, Args)> = Vec::new();
    for phi in phis(f, exit) {
        let undefined = f.ty(phi).map(|ty| g.undef(ty));
        let inputs = undefined.into_iter().cycle().take(ordinary);
        carried.push((phi, inputs.chain(breaks.iter().map(|&at| f.phi_input(phi, at))).collect()));
    }
    for &block in breaks {
        // Phis tell edges apart only by their source.
        let from = if f.succs(block).contains(&stop) { f.split_edge(block, exit) } else { block };
        f.redirect(from, exit, stop);
        set_undefined_inputs(f, g, stop, from);
    }
    let flags: Args = (0..f.preds(stop).len()).map(|at| g.bool_constant(at >= ordinary)).collect();
    let broke = f.insert_phi(stop, g.bool_type(), &flags);
    f.set_conditional(stop, broke.into(), exit, next);
    for (phi, inputs) in carried {
        let joined = insert_phi_like(f, stop, phi, &inputs);
        f.set_phi_input(phi, stop, joined);
    }
}
