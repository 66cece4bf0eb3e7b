//! Joins plain blocks: those that no construct names.

use crate::prelude::*;

/// The successor that `block` can take in, if structure is no concern.
pub fn follower(f: &Function, block: Block) -> Option<Block> {
    let &[next] = f.succs(block) else { return None };
    let is_alone = f.preds(next).len() == 1 && next != block;
    let is_branch = || f.op(f.terminator(block)) == Op::Branch;
    // A loop's header must end in a branch, and has no room for a second merge.
    let fits = || {
        f.merge(block).is_none()
            || (f.merge(next).is_none()
                && matches!(f.op(f.terminator(next)), Op::Branch | Op::BranchConditional))
    };
    (is_alone && is_branch() && fits()).then_some(next)
}

pub fn has_role(f: &Function, block: Block) -> bool {
    f.merge_of(block).is_some() || f.continue_of(block).is_some()
}

fn plain_follower(f: &Function, block: Block) -> Option<Block> {
    follower(f, block).filter(|&next| !has_role(f, next))
}

/// Joins the blocks that are neither a merge block nor a continue target.
pub fn join_plain_blocks(f: &mut Function) {
    // Starting at the head of each run moves every instruction only once.
    let is_follower =
        |block| matches!(*f.preds(block), [pred] if plain_follower(f, pred).is_some());
    let is_head = |&block: &Block| plain_follower(f, block).is_some() && !is_follower(block);
    let mut heads: Vec<Block> = f.blocks().filter(is_head).collect();
    while let Some(block) = heads.pop() {
        while let Some(next) = plain_follower(f, block) {
            f.merge_into_pred(next);
        }
        // A loop's header may have stopped in the middle of its run.
        if let &[next] = f.succs(block)
            && f.is_loop_header(block)
            && f.preds(next).len() == 1
        {
            heads.push(next);
        }
    }
}
