//! Branches, blocks and dead code.

mod blocks;
mod dead_code;
mod exits;
mod same_ends;

pub use blocks::{merge_blocks, merge_blocks_but_continues};
pub use dead_code::remove_dead_code;
pub use exits::shorten_exits;
pub use same_ends::join_same_ends;
