//! An order for the analyses that go from users to their operands.

use crate::prelude::*;
use spirula_graph::Dominators;

/// Every block, each after those that it leads to other than by a back edge.
pub fn blocks_backwards(f: &Function, tree: &Dominators<Block>) -> impl Iterator<Item = Block> {
    let unreachable = f.blocks().filter(|&block| !tree.is_reachable(block));
    unreachable.chain(tree.reverse_post_order().iter().rev().copied())
}
