//! The tree of structured constructs, derived from merges.

use spirula_graph::SideMap;
use spirula_ir::{Block, Function};
use spirula_spirv::Op;
use std::sync::Arc;

/// What surrounds a block. A header lies outside its own construct here, as its merge block does.
#[derive(Clone, Copy, Debug, Default)]
struct Nesting {
    header: Option<Block>,
    breakable: Option<Block>,
    in_loop: Option<Block>,
    /// The innermost loop whose continue construct holds the block.
    continuing: Option<Block>,
    depth: u32,
}

/// A snapshot: blocks added later lie in no construct.
#[derive(Clone, Debug)]
pub struct Constructs {
    order: Arc<[Block]>,
    position: SideMap<Block, u32>,
    nesting: SideMap<Block, Nesting>,
}

impl Constructs {
    pub(crate) fn new(f: &Function) -> Constructs {
        let order = f.structured_order();
        let mut position = SideMap::filled(f.block_limit(), u32::MAX);
        let mut nesting: SideMap<Block, Nesting> = SideMap::sized(f.block_limit());
        let inside = |header: Block, outer: Nesting| {
            let is_loop = f.is_loop_header(header);
            let is_breakable = is_loop || f.op(f.terminator(header)) == Op::Switch;
            let is_own_continue = f.continue_of(header) == Some(header);
            Nesting {
                header: Some(header),
                breakable: if is_breakable { Some(header) } else { outer.breakable },
                in_loop: if is_loop { Some(header) } else { outer.in_loop },
                continuing: if is_own_continue { Some(header) } else { outer.continuing },
                depth: outer.depth + 1,
            }
        };
        let mut open = Nesting::default();
        for (at, &block) in order.iter().enumerate() {
            if let Some(header) = f.merge_of(block) {
                open = nesting[header];
            }
            if let Some(header) = f.continue_of(block).filter(|&header| header != block) {
                open = Nesting { continuing: Some(header), ..inside(header, nesting[header]) };
            }
            (position[block], nesting[block]) = (at as u32, open);
            if f.merge(block).is_some() {
                open = inside(block, open);
            }
        }
        Constructs { order, position, nesting }
    }

    /// The function's [`Function::structured_order`].
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// The block's place in [`Constructs::order`]; `u32::MAX` if it has none.
    pub fn position(&self, block: Block) -> u32 {
        self.position[block]
    }

    /// The header of the innermost construct around the block, other than its own.
    pub fn enclosing(&self, block: Block) -> Option<Block> {
        self.nesting[block].header
    }

    /// The header of the innermost loop around the block, other than its own.
    pub fn enclosing_loop(&self, block: Block) -> Option<Block> {
        self.nesting[block].in_loop
    }

    /// The header of the innermost loop or switch around the block, other than its own.
    pub fn enclosing_breakable(&self, block: Block) -> Option<Block> {
        self.nesting[block].breakable
    }

    /// The innermost loop whose continue construct holds the block, other than its own.
    pub fn continuing(&self, block: Block) -> Option<Block> {
        self.nesting[block].continuing
    }

    /// The number of constructs around the block, other than its own.
    pub fn depth(&self, block: Block) -> u32 {
        self.nesting[block].depth
    }

    /// The most constructs around any block. Takes time in the number of blocks.
    pub fn greatest_depth(&self) -> u32 {
        self.order.iter().map(|&block| self.depth(block)).max().unwrap_or(0)
    }

    /// The blocks from a header up to its merge block, without that.
    pub fn blocks(&self, f: &Function, header: Block) -> &[Block] {
        let end = f.merge(header).map_or(0, |merge| self.position[merge.block]);
        self.order.get(self.position[header] as usize..end as usize).unwrap_or(&[])
    }

    /// Whether control leaves the construct at its merge block, and only there. Takes time in its
    /// blocks.
    pub fn is_closed(&self, f: &Function, header: Block) -> bool {
        let Some(merge) = f.merge(header) else { return false };
        let stays = |&block: &Block| match f.succs(block) {
            [] => f.op(f.terminator(block)) == Op::Unreachable,
            succs => succs.iter().all(|&to| to == merge.block || self.contains(f, header, to)),
        };
        !f.preds(merge.block).is_empty() && self.blocks(f, header).iter().all(stays)
    }

    /// A block at which the constructs overlap, or are entered other than by their header. A valid
    /// module has none.
    pub fn tangled_block(&self, f: &Function) -> Option<Block> {
        let is_sound = |block: Block| {
            let (at, around) = (self.position[block], self.enclosing(block));
            let nests = f.merge(block).is_none_or(|merge| {
                let end = self.position[merge.block];
                let holds = |target| {
                    self.contains(f, block, target) && f.continue_of(target) == Some(block)
                };
                at < end
                    && f.merge_of(merge.block) == Some(block)
                    && f.continue_of(merge.block).is_none_or(|header| header == merge.block)
                    && self.continuing(block) == self.continuing(merge.block)
                    && merge.continue_target.is_none_or(holds)
                    && around.is_none_or(|header| self.contains(f, header, merge.block))
            });
            let may_enter = |&to: &Block| {
                let is_back = self.position[to] <= at;
                let header = if is_back { Some(to) } else { self.enclosing(to) };
                (!is_back || f.is_loop_header(to))
                    && header.is_none_or(|header| self.contains(f, header, block))
            };
            nests && f.succs(block).iter().all(may_enter)
        };
        self.order.iter().copied().find(|&block| !is_sound(block))
    }

    /// Whether `block` is `header` or lies in its construct.
    pub fn contains(&self, f: &Function, header: Block, block: Block) -> bool {
        f.merge(header).is_some_and(|merge| {
            (self.position[header]..self.position[merge.block]).contains(&self.position[block])
        })
    }
}
