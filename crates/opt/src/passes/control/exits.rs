//! Lets a conditional branch leave its construct directly, not through an empty block.
//!
//! ```text
//!       SelectionMerge rest
//!       BranchConditional c out rest    =>    BranchConditional c exit rest
//! out:  Branch exit
//! ```

use crate::prelude::*;
use crate::tools::graph::join::has_role;

/// Each shortened exit searches its target's predecessors, so a target with more is left alone.
const MAX_PREDS: usize = 256;

pub fn shorten_exits(f: &mut Function, _: &mut Globals, context: &mut Context) {
    let structured = context.legality.features.structured;
    let is_empty = |&block: &Block| {
        f.preds(block).len() == 1 && f.first_inst(block).is_some_and(|at| f.op(at) == Op::Branch)
    };
    for block in f.blocks().filter(is_empty).collect::<Vec<_>>() {
        let (&[from], &[to]) = (f.preds(block), f.succs(block)) else { continue };
        let is_allowed = match f.op(f.terminator(from)) {
            _ if f.preds(to).len() > MAX_PREDS => false,
            Op::BranchConditional => !structured || (has_role(f, to) && !f.is_loop_header(to)),
            _ => false,
        };
        if !is_allowed
            || has_role(f, block)
            || f.merge(block).is_some()
            || f.succs(from).contains(&to)
        {
            continue;
        }
        if f.preds(to).len() == 1 {
            f.move_records(block, to);
        }
        f.redirect(from, block, to);
        f.copy_phi_inputs(to, block, from);
        f.remove_block(block);
        let is_needless =
            |merge: Merge| !merge.is_loop() && merge.block != to && f.preds(merge.block) == [from];
        if f.merge(from).is_some_and(is_needless) {
            f.set_merge(from, None);
        }
    }
}
