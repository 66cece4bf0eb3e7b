//! Dominators and orders of blocks, cached until the graph changes.

use super::Function;
use crate::Block;
use spirula_graph::{Digraph, Dominators, EntitySet};
use std::sync::Arc;

impl Function {
    /// Puts the phis of a block into this order, which has each of them once.
    pub fn reorder_phis(&mut self, block: Block, order: &[crate::Inst]) {
        for &phi in order.iter().rev() {
            self.detach(phi);
            self.attach(phi, block, self.blocks[block].first);
        }
    }

    /// The real edges.
    pub fn graph(&self) -> Digraph<Block> {
        Digraph::build(self.block_limit(), |block, succs| {
            succs.extend_from_slice(self.succs(block))
        })
    }

    /// Dominators over the real edges. The handle is a snapshot: it stays usable while the graph is
    /// edited. Asking again after an edit costs a whole-function walk, so never do that in a loop.
    pub fn dominators(&self) -> Arc<Dominators<Block>> {
        let make = || Dominators::of(self.block_limit(), self.entry(), |block| self.succs(block));
        self.dominators.get_or_init(|| Arc::new(make())).clone()
    }

    /// Every block, in the order in which they are written: the input's if that still holds.
    pub fn layout(&self, structured: bool) -> Vec<Block> {
        if !self.has_body() || !self.input_order.is_empty() {
            return self.input_order.clone();
        }
        let mut order = match structured {
            true => self.structured_order().to_vec(),
            false => self.dominators().reverse_post_order().to_vec(),
        };
        let mut placed = EntitySet::sized(self.block_limit());
        order.iter().for_each(|&block| _ = placed.insert(block));
        order.extend(self.blocks().filter(|&block| !placed.contains(block)));
        order
    }

    /// The blocks that real and merge edges reach, as a structured module lays them out: each
    /// construct is a run that starts at its header, a loop's continue construct comes last in its
    /// run, and every edge but a back edge points forward. A snapshot, like the dominators.
    pub fn structured_order(&self) -> Arc<[Block]> {
        let order = self.structured_order.get_or_init(|| {
            let mut order = Vec::with_capacity(self.block_limit());
            let mut seen = EntitySet::sized(self.block_limit());
            // Each entry is a block, and whether all that it leads to is in the order.
            let mut stack = vec![(self.entry(), false)];
            while let Some((block, is_finished)) = stack.pop() {
                if is_finished {
                    order.push(block);
                } else if seen.insert(block) {
                    stack.push((block, true));
                    let mut visit = |next| {
                        if !seen.contains(next) {
                            stack.push((next, false));
                        }
                    };
                    self.succs(block).iter().copied().for_each(&mut visit);
                    // The merge block is visited first so that it ends up last.
                    if let Some(merge) = self.merge(block) {
                        merge.continue_target.into_iter().for_each(&mut visit);
                        visit(merge.block);
                    }
                }
            }
            order.into_iter().rev().collect()
        });
        order.clone()
    }
}
