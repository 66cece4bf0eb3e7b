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
        self.dominators
            .get_or_init(|| Arc::new(Dominators::new(&self.graph(), self.entry())))
            .clone()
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
        let placed: EntitySet<Block> = order.iter().copied().collect();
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
            seen.insert(self.entry());
            let mut stack = vec![(self.entry(), 0)];
            while let Some((block, visited)) = stack.last_mut() {
                // The merge block is visited first so that it ends up last.
                let (merge, succs) = (self.merge(*block), self.succs(*block));
                let next = match *visited {
                    0 => merge.map(|merge| merge.block),
                    1 => merge.and_then(|merge| merge.continue_target),
                    at if at - 2 < succs.len() => Some(succs[succs.len() + 1 - at]),
                    _ => {
                        order.push(*block);
                        stack.pop();
                        continue;
                    }
                };
                *visited += 1;
                stack.extend(next.filter(|&next| seen.insert(next)).map(|next| (next, 0)));
            }
            order.into_iter().rev().collect()
        });
        order.clone()
    }
}
