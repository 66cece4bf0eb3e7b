//! Joins each block to its only predecessor, when that has no other successor.

use crate::prelude::*;
use crate::tools::graph::join::{follower, has_role, join_plain_blocks};

/// `--merge-blocks`.
pub fn merge_blocks(f: &mut Function, g: &mut Globals, context: &mut Context) {
    merge(f, g, context, true);
}

/// For the recipes: a loop's body stays out of its continue target. SPIRV-Cross prints that block as
/// the increment of a `for`, and a driver's code is the same either way.
pub fn merge_blocks_but_continues(f: &mut Function, g: &mut Globals, context: &mut Context) {
    merge(f, g, context, false);
}

fn merge(f: &mut Function, g: &Globals, context: &Context, into_continues: bool) {
    join_plain_blocks(f);
    let can_take_role = |f: &Function, block: Block| {
        let is_empty = || f.first_inst(block) == Some(f.terminator(block));
        follower(f, block)
            .filter(|&next| into_continues || f.continue_of(next).is_none() || is_empty())
            .filter(|_| !has_role(f, block) && f.preds(block).len() == 1)
    };
    let ends_single_block_loop = |f: &Function, block: Block| {
        follower(f, block)
            .filter(|&next| f.continue_of(next) == Some(block) && f.succs(next).contains(&block))
            .filter(|_| into_continues)
    };
    if f.blocks().any(|block| can_take_role(f, block).is_some()) {
        let constructs = f.constructs();
        for &block in constructs.order() {
            let Some(next) = can_take_role(f, block).filter(|_| !f.is_block_removed(block)) else {
                continue;
            };
            // The block leaves its construct, and so runs with other invocations than before.
            let owner = f.merge_of(next).or(f.continue_of(next));
            let leaves_loop = f.merge_of(next).is_some_and(|header| f.is_loop_header(header));
            let must_stay = |inst| {
                context.legality.is_convergent(f, g, inst)
                    || (leaves_loop && context.legality.may_signal_others(f, g, inst))
            };
            let is_case = f.op(f.terminator(f.preds(block)[0])) == Op::Switch;
            let is_outermost = |owner| constructs.depth(block) == constructs.depth(owner) + 1;
            let has_one_role = f.merge_of(next).is_none() || f.continue_of(next).is_none();
            if owner.is_some_and(is_outermost)
                && has_one_role
                && !is_case
                && !f.insts(block).any(must_stay)
            {
                f.merge_into_pred(next);
            }
        }
    }
    let latches: Vec<Block> =
        f.blocks().filter_map(|block| ends_single_block_loop(f, block)).collect();
    latches.iter().for_each(|&latch| f.merge_into_pred(latch));
}
