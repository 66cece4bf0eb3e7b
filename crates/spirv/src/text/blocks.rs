//! The order and the nesting depth in which a function's blocks read best.

use crate::{Id, Module, Op, Views};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// Deeper blocks are shown at this depth, which keeps the text linear in the module.
const MAX_DEPTH: usize = 2048;

pub(super) struct Block {
    /// Instruction indices, from the label up to the next label or the function's end.
    pub insts: Range<usize>,
    /// `None` until a block that leads here is reached.
    depth: Option<usize>,
    reached: bool,
}

impl Block {
    pub fn depth(&self) -> usize {
        self.depth.unwrap_or(0)
    }
}

/// The blocks from the label at `first` to the end of its function. With `reorder` they come in
/// reverse postorder, a construct before its continue and merge blocks, and unreachable blocks last.
pub(super) fn arrange(module: &Module, first: usize, reorder: bool) -> Vec<Block> {
    let mut blocks: Vec<Block> = Vec::new();
    let mut by_label = FxHashMap::default();
    let body = (first..module.inst_count()).map(|index| module.inst(index));
    for inst in body.take_while(|inst| inst.op() != Op::FunctionEnd) {
        if inst.op() == Op::Label {
            by_label.insert(inst.result_id(), blocks.len());
            blocks.push(Block { insts: inst.index()..0, depth: None, reached: false });
        }
        if let Some(block) = blocks.last_mut() {
            block.insts.end = inst.index() + 1;
        }
    }
    blocks[0].depth = Some(0);
    let mut postorder = Vec::with_capacity(blocks.len());
    let mut stack = vec![(0, false)];
    while let Some((at, finished)) = stack.pop() {
        if finished {
            postorder.push(at);
        } else if !std::mem::replace(&mut blocks[at].reached, true) {
            stack.push((at, true));
            let (depth, below) = (blocks[at].depth(), stack.len());
            for (label, deeper) in successors(module, blocks[at].insts.clone()) {
                if let Some(&next) = by_label.get(&label) {
                    blocks[next].depth.get_or_insert((depth + deeper).min(MAX_DEPTH));
                    stack.push((next, false));
                }
            }
            stack[below..].reverse();
        }
    }
    if reorder {
        let mut rank = vec![usize::MAX; blocks.len()];
        postorder.iter().rev().enumerate().for_each(|(place, &at)| rank[at] = place);
        blocks.sort_by_cached_key(|block| {
            rank[by_label[&module.inst(block.insts.start).result_id()]]
        });
    }
    blocks
}

/// Where a block leads, from what should be shown last to what should be shown first, and how much
/// deeper each target is.
fn successors(module: &Module, insts: Range<usize>) -> Vec<(Id, usize)> {
    let mut targets = Vec::new();
    let mut in_header = false;
    let last = insts.end - 1;
    for inst in insts.rev().take(2).rev().map(|index| module.inst(index)) {
        match inst.op() {
            // As in the reference disassembler, a branch that debug instructions follow is not followed.
            op if op.is_terminator() && inst.index() != last => {}
            Op::SelectionMerge => targets.push((inst.as_merge().merge_block(), 0)),
            Op::LoopMerge => {
                let merge = inst.as_loop_merge();
                targets.extend([(merge.merge_block(), 0), (merge.continue_target(), 1)])
            }
            Op::Branch => targets.push((inst.arg(0), if in_header { 2 } else { 0 })),
            Op::BranchConditional => {
                let branch = inst.as_branch_conditional();
                targets.extend([(branch.false_label(), 2), (branch.true_label(), 2)])
            }
            Op::Switch => {
                let first = targets.len();
                targets.extend(inst.id_operands().skip(1).map(|label| (label, 2)));
                targets[first..].reverse();
            }
            _ => {}
        }
        in_header = !targets.is_empty();
    }
    targets
}
