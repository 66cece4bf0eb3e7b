//! Replaces `OpUnreachable` inside a loop, which some drivers miscompile, by a break.

use crate::prelude::*;
use crate::tools::variables::describe;

pub fn break_instead(f: &mut Function, g: &mut Globals, context: &mut Context) {
    let is_dead_end = |f: &Function, block| f.op(f.terminator(block)) == Op::Unreachable;
    if !f.blocks().any(|block| is_dead_end(f, block)) {
        return;
    }
    let (constructs, dominators) = (f.constructs(), f.dominators());
    // For each unreachable merge block, the reachable blocks that now lead to it.
    let mut sources: FxHashMap<Block, Vec<Block>> = FxHashMap::default();
    for &block in constructs.order() {
        let header = constructs.enclosing_loop(block).filter(|_| is_dead_end(f, block));
        let Some(exit) = header.and_then(|at| f.merge(at)).map(|merge| merge.block) else {
            continue;
        };
        let mut from = sources.remove(&block).unwrap_or_default();
        from.extend(dominators.is_reachable(block).then_some(block));
        // Code after the loop may use any value that dominates its exit.
        let last_shared = dominators.parent(exit).filter(|_| dominators.is_reachable(exit));
        let keeps_values =
            last_shared.is_none_or(|at| from.iter().all(|&to| dominators.dominates(at, to)));
        if !keeps_values || constructs.continuing(block) == header {
            let function = describe(g, f.global);
            context.warn(format!("an OpUnreachable in {function} stays: it cannot leave its loop"));
            continue;
        }
        f.set_branch(block, exit);
        for phi in f.phis(exit).collect::<Vec<_>>() {
            f.ty(phi).into_iter().for_each(|ty| f.set_phi_input(phi, block, g.undef(ty)));
        }
        if !dominators.is_reachable(exit) {
            sources.entry(exit).or_default().append(&mut from);
        }
    }
}
