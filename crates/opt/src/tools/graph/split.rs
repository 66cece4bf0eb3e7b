//! Splits a block in the middle, so that more blocks can go there.

use crate::prelude::*;

/// Whether the block of a call can be split there. A loop's header may choose between two blocks
/// of its body without a selection merge, and no other block may.
pub fn can_split_at(f: &Function, call: Inst) -> bool {
    let block = f.block_of(call);
    f.merge(block).filter(|merge| merge.is_loop()).is_none_or(|merge| {
        let is_exit = |&succ: &Block| succ == merge.block || Some(succ) == merge.continue_target;
        f.succs(block).len() == 1 || f.succs(block).iter().any(is_exit)
    })
}

/// Splits a block so that more blocks can go before `inst`. A loop of one block gets a latch first.
pub fn split_at(f: &mut Function, inst: Inst) -> Block {
    let block = f.block_of(inst);
    if f.continue_of(block) == Some(block) && f.succs(block).contains(&block) {
        let latch = f.split_edge(block, block);
        f.set_merge(block, f.merge(block).map(|old| Merge { continue_target: Some(latch), ..old }));
    }
    f.split_block(inst)
}
