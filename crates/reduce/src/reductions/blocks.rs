//! Removes and joins blocks.

use super::{Edit, Reduction};
use crate::prelude::*;
use std::collections::BTreeMap;

/// Blocks that neither a branch nor a merge instruction leads to from the entry.
pub static UNREACHABLE_BLOCKS: Reduction =
    Reduction::new("unreachable-blocks", find_unreachable, remove_blocks);

/// Appends a block to its only predecessor.
pub static MERGE_BLOCKS: Reduction =
    Reduction { tidies: true, ..Reduction::new("merge-blocks", find_joins, join_blocks) };

fn find_unreachable(survey: &Survey) -> Vec<Edit> {
    let edits = survey.functions.iter().flat_map(|flow| {
        let unreachable = flow.blocks().filter(|&block| !flow.structure.is_reachable(block));
        unreachable.map(|block| Edit::at(flow[block].insts.start))
    });
    edits.collect()
}

fn remove_blocks(editor: &mut Editor, edits: &[Edit]) {
    let base = editor.base;
    for (flow, block) in edits.iter().filter_map(|edit| base.block_at(edit.at)) {
        editor.remove_all(flow[block].insts.clone());
        editor.reshaped.insert(flow.id);
    }
}

/// Blocks that are to become one, in order.
struct Chain<'a> {
    flow: &'a Flow,
    blocks: Vec<Block>,
    /// Whether one of them is a merge block or a continue target. No block can be two of those.
    has_role: bool,
}

fn has_role(flow: &Flow, block: Block) -> bool {
    flow[block].merge_of.is_some() || flow[block].continue_of.is_some()
}

impl<'a> Chain<'a> {
    fn new(flow: &'a Flow, head: Block) -> Chain<'a> {
        Chain { flow, blocks: vec![head], has_role: has_role(flow, head) }
    }

    /// Whether the block that the chain branches to can join it.
    fn can_take(&self, survey: &Survey, next: Block) -> bool {
        let (flow, head, data) = (self.flow, self.blocks[0], &self.flow[next]);
        if flow.is_loop_header(head) {
            let end = data.terminator.map(|at| survey[at].op);
            let closes_loop = data.continue_of == Some(head) && flow.succs(next).contains(&head);
            return matches!(end, Some(Op::Branch | Op::BranchConditional))
                && data.merge.is_none()
                && (!has_role(flow, next) || closes_loop);
        }
        match data.merge_of.or(data.continue_of) {
            Some(header) => !self.has_role && flow[head].enclosing == Some(header),
            None => true,
        }
    }

    fn join(&self, editor: &mut Editor) {
        let (flow, head) = (self.flow, &self.flow[self.blocks[0]]);
        let Some(end) = head.terminator else { return };
        let mut branch = end;
        for data in self.blocks[1..].iter().map(|&block| &flow[block]) {
            editor.remove(branch);
            editor.replace(data.insts.start, head.label);
            branch = data.terminator.unwrap_or(branch);
            for at in data.insts.start + 1..branch {
                match editor[at].op {
                    Op::Phi => editor.replace(at, editor[at].arg(0)),
                    _ => editor.move_before(at, end),
                }
            }
            editor.remove_all(branch + 1..data.insts.end);
        }
        if let Some(merge) = head.merge {
            editor.move_before(merge.at, end);
        }
        editor.move_before(branch, end);
    }
}

/// The only predecessor of a block, if that ends in a plain branch and comes before it.
fn sole_pred(survey: &Survey, flow: &Flow, block: Block) -> Option<Block> {
    let &[pred] = flow.preds(block) else { return None };
    (pred < block && survey[flow[pred].terminator?].op == Op::Branch).then_some(pred)
}

/// Each edit is at the label that goes.
fn find_joins(survey: &Survey) -> Vec<Edit> {
    let joins = survey.blocks().filter(|&(flow, block, _)| {
        let chain = sole_pred(survey, flow, block).map(|pred| Chain::new(flow, pred));
        chain.is_some_and(|chain| chain.can_take(survey, block))
    });
    joins.map(|(flow, block, _)| Edit::at(flow[block].insts.start)).collect()
}

fn join_blocks(editor: &mut Editor, edits: &[Edit]) {
    let base = editor.base;
    // By the position of their last block.
    let mut chains: BTreeMap<usize, Chain> = BTreeMap::new();
    for (flow, block) in edits.iter().filter_map(|edit| base.block_at(edit.at)) {
        let Some(pred) = sole_pred(base, flow, block) else { continue };
        let mut last = flow[pred].insts.start;
        let mut chain = chains.remove(&last).unwrap_or_else(|| Chain::new(flow, pred));
        if chain.can_take(base, block) {
            chain.blocks.push(block);
            chain.has_role |= has_role(flow, block);
            last = flow[block].insts.start;
        }
        chains.insert(last, chain);
    }
    chains.values().filter(|chain| chain.blocks.len() > 1).for_each(|chain| chain.join(editor));
}
