//! The nest of natural loops, found from back edges.
//!
//! A loop is its header and the blocks that reach a back edge without passing the header. So the
//! blocks of a loop *construct* that only lead to a `break` or a `return` lie outside it, and a
//! construct whose back edge cannot be reached is no loop. Neither is an irreducible cycle.

use smallvec::SmallVec;
use spirula_graph::{Dominators, Entity, EntityVec, SideMap, entity};
use spirula_ir::{Block, Function, Value};
use std::sync::Arc;

entity!(
    /// A loop of one [`LoopNest`]. Loops are numbered in program order, outer before inner.
    pub struct Loop, "loop"
);

#[derive(Clone, Debug)]
struct LoopData {
    parent: Option<Loop>,
    depth: u32,
    /// Its blocks are `order[start..end]`.
    start: u32,
    end: u32,
    /// The number of loops inside it, at any depth.
    inner: u32,
    latch: Option<Block>,
}

/// A snapshot: blocks added later lie in no loop. Queries take constant time unless they say so.
#[derive(Clone, Debug)]
pub struct LoopNest {
    dominators: Arc<Dominators<Block>>,
    loops: EntityVec<Loop, LoopData>,
    order: Vec<Block>,
    /// Each block's place in `order`, and its innermost loop.
    places: SideMap<Block, (u32, Option<Loop>)>,
    irreducible: bool,
}

/// What the search learns about a block.
#[derive(Clone, Copy, Default)]
struct Found {
    /// The header of the innermost loop around it, other than its own.
    header: Option<Block>,
    /// Towards the outermost header known so far, with path compression.
    outer: Option<Block>,
    /// For a header, the number of blocks in its loop; otherwise 0.
    size: u32,
    /// For a header, the next free place in its run of the order.
    free: u32,
    rank: u32,
}

impl LoopNest {
    pub(crate) fn new(f: &Function) -> LoopNest {
        let mut nest = LoopNest {
            dominators: f.dominators(),
            loops: EntityVec::default(),
            order: Vec::new(),
            places: SideMap::filled(0, (u32::MAX, None)),
            irreducible: false,
        };
        let mut found = SideMap::sized(f.block_limit());
        if nest.search(f, &mut found) {
            nest.lay_out(&mut found);
            nest.number(f, &found);
        }
        nest
    }

    /// Gives each block its header, inner loops first. Returns whether there is a loop.
    fn search(&mut self, f: &Function, found: &mut SideMap<Block, Found>) -> bool {
        let (dominators, mut any) = (&*self.dominators, false);
        let mut stack: SmallVec<[Block; 16]> = SmallVec::new();
        for (rank, &header) in dominators.reverse_post_order().iter().rev().enumerate() {
            found[header].rank = rank as u32 + 1;
            for &pred in f.preds(header).iter().filter(|&&pred| found[pred].rank != 0) {
                if dominators.dominates(header, pred) {
                    stack.push(pred);
                } else {
                    self.irreducible = true;
                }
            }
            any |= !stack.is_empty();
            found[header].size = u32::from(!stack.is_empty());
            while let Some(next) = stack.pop() {
                let block = outermost(found, next);
                if block != header {
                    (found[block].header, found[block].outer) = (Some(header), Some(header));
                    found[header].size += found[block].size.max(1);
                    stack.extend(
                        f.preds(block).iter().copied().filter(|&at| dominators.is_reachable(at)),
                    );
                }
            }
        }
        any
    }

    /// Orders the blocks so that each loop is a run.
    fn lay_out(&mut self, found: &mut SideMap<Block, Found>) {
        self.order = self.dominators.reverse_post_order().to_vec();
        let mut top_free = 0;
        for &block in self.dominators.reverse_post_order() {
            let Found { header, size, .. } = found[block];
            let free = header.map_or(&mut top_free, |header| &mut found[header].free);
            let place = std::mem::replace(free, *free + size.max(1));
            self.order[place as usize] = block;
            found[block].free = place + 1;
        }
    }

    fn number(&mut self, f: &Function, found: &SideMap<Block, Found>) {
        self.places = SideMap::filled(f.block_limit(), (u32::MAX, None));
        for (&block, start) in self.order.iter().zip(0..) {
            let Found { header, size, .. } = found[block];
            let mut innermost = header.and_then(|header| self.places[header].1);
            if size > 0 {
                let mut latches =
                    f.preds(block).iter().filter(|&&pred| self.dominators.dominates(block, pred));
                let depth = innermost.map_or(1, |parent| self.loops[parent].depth + 1);
                innermost = Some(self.loops.push(LoopData {
                    parent: innermost,
                    depth,
                    start,
                    end: start + size,
                    inner: 0,
                    latch: latches.next().copied().filter(|_| latches.next().is_none()),
                }));
            }
            self.places[block] = (start, innermost);
        }
        for id in self.loops.keys().rev() {
            if let Some(parent) = self.loops[id].parent {
                self.loops[parent].inner += self.loops[id].inner + 1;
            }
        }
    }

    /// The dominators that it was made from.
    pub fn dominators(&self) -> &Dominators<Block> {
        &self.dominators
    }

    pub fn is_empty(&self) -> bool {
        self.loops.is_empty()
    }

    /// Whether the function has a cycle with several entries. Then a block can run many times in
    /// one iteration of its innermost loop.
    pub fn has_irreducible_cycle(&self) -> bool {
        self.irreducible
    }

    /// In program order, outer before inner. Reversed, inner loops come before outer ones.
    pub fn loops(&self) -> impl DoubleEndedIterator<Item = Loop> + ExactSizeIterator + use<> {
        self.loops.keys()
    }

    /// The loops directly inside `parent`, or the outermost ones, in program order.
    pub fn children(&self, parent: Option<Loop>) -> impl Iterator<Item = Loop> + '_ {
        let first = Some(parent.map_or(0, |parent| parent.index() + 1))
            .filter(|&at| at < self.loops.len())
            .map(Loop::new)
            .filter(|&first| self.parent(first) == parent);
        std::iter::successors(first, |&id| self.next_sibling(id))
    }

    pub fn next_sibling(&self, id: Loop) -> Option<Loop> {
        let at = id.index() + self.loops[id].inner as usize + 1;
        (at < self.loops.len())
            .then(|| Loop::new(at))
            .filter(|&next| self.parent(next) == self.parent(id))
    }

    pub fn parent(&self, id: Loop) -> Option<Loop> {
        self.loops[id].parent
    }

    /// 1 for an outermost loop.
    pub fn depth(&self, id: Loop) -> u32 {
        self.loops[id].depth
    }

    pub fn header(&self, id: Loop) -> Block {
        self.order[self.loops[id].start as usize]
    }

    /// The source of the back edge, if there is only one. A structured loop always has one.
    pub fn latch(&self, id: Loop) -> Option<Block> {
        self.loops[id].latch
    }

    /// With those of inner loops: the header first, and every edge but a back edge points forward.
    pub fn blocks(&self, id: Loop) -> &[Block] {
        &self.order[self.loops[id].start as usize..self.loops[id].end as usize]
    }

    /// Its blocks without those of inner loops, in order. Takes time in their number.
    pub fn own_blocks(&self, id: Loop) -> impl Iterator<Item = Block> + '_ {
        let mut rest = self.blocks(id);
        std::iter::from_fn(move || {
            loop {
                let block = *rest.first()?;
                match self.loop_of(block).filter(|&inner| inner != id) {
                    Some(inner) => rest = &rest[self.blocks(inner).len()..],
                    None => {
                        rest = &rest[1..];
                        return Some(block);
                    }
                }
            }
        })
    }

    /// The innermost loop that holds the block.
    #[inline]
    pub fn loop_of(&self, block: Block) -> Option<Loop> {
        self.places[block].1
    }

    /// The loop whose header this is.
    #[inline]
    pub fn headed_by(&self, block: Block) -> Option<Loop> {
        self.loop_of(block).filter(|&id| self.header(id) == block)
    }

    #[inline]
    pub fn contains(&self, id: Loop, block: Block) -> bool {
        (self.loops[id].start..self.loops[id].end).contains(&self.places[block].0)
    }

    /// Whether `inner` is `outer` or lies in it.
    pub fn encloses(&self, outer: Loop, inner: Loop) -> bool {
        self.contains(outer, self.header(inner))
    }

    /// Whether the value is defined in the loop.
    #[inline]
    pub fn defines(&self, f: &Function, id: Loop, value: Value) -> bool {
        value.local().is_some_and(|inst| self.contains(id, f.block_of(inst)))
    }

    /// The block outside the loop that branches to its header, if there is only one.
    pub fn entering(&self, f: &Function, id: Loop) -> Option<Block> {
        let mut outside = f.preds(self.header(id)).iter().filter(|&&at| !self.contains(id, at));
        outside.next().copied().filter(|_| outside.next().is_none())
    }

    /// The edges that leave the loop, in order. Takes time in its blocks.
    pub fn exits<'a>(
        &'a self,
        f: &'a Function,
        id: Loop,
    ) -> impl Iterator<Item = (Block, Block)> + 'a {
        self.blocks(id)
            .iter()
            .flat_map(|&from| f.succs(from).iter().map(move |&to| (from, to)))
            .filter(move |&(_, to)| !self.contains(id, to))
    }

    /// Whether every iteration that takes the back edge runs the block exactly once.
    pub fn runs_every_iteration(&self, id: Loop, block: Block) -> bool {
        !self.irreducible
            && self.loop_of(block) == Some(id)
            && self.latch(id).is_some_and(|latch| self.dominators.dominates(block, latch))
    }

    /// The [`code_size`] of every loop, inner loops included, in one walk.
    pub fn sizes(&self, f: &Function) -> SideMap<Loop, u32> {
        let mut sizes = SideMap::sized(self.loops.len());
        for id in self.loops().rev() {
            sizes[id] += self.own_blocks(id).map(|block| code_size(f, &[block])).sum::<u32>();
            if let Some(parent) = self.parent(id) {
                sizes[parent] += sizes[id];
            }
        }
        sizes
    }
}

/// The outermost header known to hold `block`, or the block itself.
fn outermost(found: &mut SideMap<Block, Found>, mut block: Block) -> Block {
    while let Some(outer) = found[block].outer {
        let next = found[outer].outer.unwrap_or(outer);
        found[block].outer = Some(next);
        block = next;
    }
    block
}

/// The number of instructions in `blocks`, without labels, merges and debug information.
pub fn code_size(f: &Function, blocks: &[Block]) -> u32 {
    blocks.iter().map(|&block| f.insts(block).count() as u32).sum()
}
