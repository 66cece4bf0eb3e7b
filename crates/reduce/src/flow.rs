//! The blocks, edges and constructs of one function of a draft. Holds for any instructions: an edge
//! to a label that the function lacks is left out.

use crate::draft::Inst;
use rustc_hash::FxHashMap;
use spirula_graph::{Digraph, Dominators};
use spirula_spirv::{Id, Op};
use std::ops::Range;

/// A block's position in its function.
pub type Block = u32;

#[derive(Clone, Debug)]
pub struct BlockData {
    pub label: Id,
    /// From the label up to the next label or the function's end.
    pub insts: Range<usize>,
    pub terminator: Option<usize>,
    pub merge: Option<Merge>,
    /// The header whose merge block this is.
    pub merge_of: Option<Block>,
    /// The loop header whose continue target this is.
    pub continue_of: Option<Block>,
    /// The header of the innermost construct around it. A header is not around itself.
    pub enclosing: Option<Block>,
}

/// A merge instruction.
#[derive(Clone, Copy, Debug)]
pub struct Merge {
    pub at: usize,
    pub block: Block,
    /// Present exactly for a loop.
    pub continue_target: Option<Block>,
}

#[derive(Debug)]
pub struct Flow {
    pub id: Id,
    /// From `OpFunction` through `OpFunctionEnd`.
    pub insts: Range<usize>,
    blocks: Vec<BlockData>,
    by_label: FxHashMap<Id, Block>,
    succs: Digraph<Block>,
    preds: Digraph<Block>,
    pub dominators: Dominators<Block>,
    /// With edges from each header to its merge block and continue target as well.
    pub structure: Dominators<Block>,
}

impl Flow {
    pub fn new(insts: &[Inst], function: Range<usize>) -> Flow {
        let mut blocks = split_blocks(insts, function.clone());
        let by_label: FxHashMap<Id, Block> =
            blocks.iter().map(|data| data.label).zip(0..).collect();
        link_merges(insts, &mut blocks, &by_label);
        // A declaration gets one node, so that the graphs have a root.
        let succs = Digraph::build(blocks.len().max(1), |block: Block, out| {
            let terminator = blocks.get(block as usize).and_then(|data| data.terminator);
            let targets = terminator.into_iter().flat_map(|at| insts[at].targets());
            let mut found: smallvec::SmallVec<[Block; 4]> =
                targets.filter_map(|(_, label)| by_label.get(&label).copied()).collect();
            found.sort_unstable();
            found.dedup();
            out.extend(found);
        });
        let structural = Digraph::build(succs.node_count(), |block: Block, out| {
            out.extend(succs.successors(block));
            if let Some(merge) = blocks.get(block as usize).and_then(|data| data.merge) {
                out.extend(merge.continue_target.into_iter().chain([merge.block]));
            }
        });
        let mut flow = Flow {
            id: insts[function.start].id,
            insts: function,
            blocks,
            by_label,
            preds: succs.reversed(),
            dominators: Dominators::new(&succs, 0),
            structure: Dominators::new(&structural, 0),
            succs,
        };
        flow.nest();
        flow
    }

    fn nest(&mut self) {
        for &block in self.structure.pre_order() {
            let Some(parent) = self.structure.parent(block) else { continue };
            self.blocks[block as usize].enclosing = match self[block] {
                BlockData { continue_of: Some(header), .. } if header != block => Some(header),
                BlockData { merge_of: Some(header), .. } => self[header].enclosing,
                _ if self[parent].merge.is_some() => Some(parent),
                _ => self[parent].enclosing,
            };
        }
    }

    pub fn blocks(&self) -> Range<Block> {
        0..self.blocks.len() as Block
    }

    pub fn has_body(&self) -> bool {
        !self.blocks.is_empty()
    }

    /// The instructions of all its blocks.
    pub fn body(&self) -> Range<usize> {
        let ends = self.blocks.first().zip(self.blocks.last());
        ends.map_or(0..0, |(first, last)| first.insts.start..last.insts.end)
    }

    pub fn labelled(&self, label: Id) -> Option<Block> {
        self.by_label.get(&label).copied()
    }

    /// The block that holds the instruction at this position.
    pub fn block_at(&self, at: usize) -> Option<Block> {
        let after = self.blocks.partition_point(|data| data.insts.start <= at) as Block;
        after.checked_sub(1).filter(|&block| self[block].insts.contains(&at))
    }

    /// Each once, in ascending order.
    pub fn succs(&self, block: Block) -> &[Block] {
        self.succs.successors(block)
    }

    /// Each once, in ascending order.
    pub fn preds(&self, block: Block) -> &[Block] {
        self.preds.successors(block)
    }

    /// Whether there is an edge between the blocks with these labels.
    pub fn has_edge(&self, from: Id, to: Id) -> bool {
        let ends = self.labelled(from).zip(self.labelled(to));
        ends.is_some_and(|(from, to)| self.succs(from).binary_search(&to).is_ok())
    }

    pub fn is_loop_header(&self, block: Block) -> bool {
        self[block].merge.is_some_and(|merge| merge.continue_target.is_some())
    }

    pub fn selection_merge(&self, block: Block) -> Option<Merge> {
        self[block].merge.filter(|merge| merge.continue_target.is_none())
    }

    /// Whether it is a loop's merge block or continue target.
    pub fn is_loop_exit(&self, block: Block) -> bool {
        let data = &self[block];
        data.continue_of.is_some() || data.merge_of.is_some_and(|of| self.is_loop_header(of))
    }

    pub fn is_back_edge(&self, from: Block, to: Block) -> bool {
        self.is_loop_header(to) && self.structure.dominates(to, from)
    }

    /// Whether code in `user` may use a value that `definer` defines.
    pub fn is_available(&self, definer: Block, user: Block) -> bool {
        !self.dominators.is_reachable(user) || self.dominators.dominates(definer, user)
    }
}

impl std::ops::Index<Block> for Flow {
    type Output = BlockData;

    fn index(&self, block: Block) -> &BlockData {
        &self.blocks[block as usize]
    }
}

fn split_blocks(insts: &[Inst], function: Range<usize>) -> Vec<BlockData> {
    let mut blocks: Vec<BlockData> = Vec::new();
    for at in function.filter(|&at| insts[at].op != Op::FunctionEnd) {
        if insts[at].op == Op::Label {
            blocks.push(BlockData {
                label: insts[at].id,
                insts: at..at,
                terminator: None,
                merge: None,
                merge_of: None,
                continue_of: None,
                enclosing: None,
            });
        }
        if let Some(open) = blocks.last_mut() {
            open.insts.end = at + 1;
            open.terminator = insts[at].op.is_terminator().then_some(at).or(open.terminator);
        }
    }
    blocks
}

fn link_merges(insts: &[Inst], blocks: &mut [BlockData], by_label: &FxHashMap<Id, Block>) {
    for header in 0..blocks.len() {
        let Some(at) = blocks[header].terminator.map(|at| at - 1) else { continue };
        let target = |slot| by_label.get(&insts[at].arg(slot)).copied();
        if !insts[at].is_merge() {
            continue;
        }
        let Some(block) = target(0) else { continue };
        let continue_target = target(1).filter(|_| insts[at].op == Op::LoopMerge);
        blocks[header].merge = Some(Merge { at, block, continue_target });
        blocks[block as usize].merge_of = Some(header as Block);
        if let Some(target) = continue_target {
            blocks[target as usize].continue_of = Some(header as Block);
        }
    }
}
