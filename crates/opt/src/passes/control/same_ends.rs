//! Removes a branch whose ways all end the invocation or the function alike, with no effect first.
//!
//! ```text
//! if (sample(mask).a < 0.3) discard;
//! discard;                              =>    discard;
//! ```

use crate::prelude::*;
use spirula_analysis::Legality;

/// Inner branches go first, so a whole tree of them collapses in one run.
pub fn join_same_ends(f: &mut Function, g: &mut Globals, context: &mut Context) {
    if f.blocks().filter(|&block| is_end(f.op(f.terminator(block)))).count() < 2 {
        return;
    }
    let mut changed = false;
    for &block in f.dominators().pre_order().iter().rev() {
        if let Some(end) = common_end(f, g, &context.legality, block) {
            f.set_merge(block, None);
            f.set_terminator(block, end, &[], &[]);
            changed = true;
        }
    }
    if changed {
        f.prune_unreachable(g);
    }
}

fn is_end(op: Op) -> bool {
    matches!(op, Op::Kill | Op::TerminateInvocation | Op::Return)
}

fn common_end(f: &Function, g: &Globals, legality: &Legality, block: Block) -> Option<Op> {
    let ways @ [first, _, ..] = f.succs(block) else { return None };
    let end = f.op(f.terminator(*first));
    // An end that other blocks share would stay, and the function would only have one more.
    let only_ends = |&way: &Block| {
        f.op(f.terminator(way)) == end
            && f.preds(way).len() == 1
            && f.insts_reversed(way).skip(1).all(|inst| legality.can_delete(f, g, inst))
    };
    (is_end(end) && !f.is_loop_header(block) && ways.iter().all(only_ends)).then_some(end)
}
