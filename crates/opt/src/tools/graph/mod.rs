//! Edits to the control-flow graph that keep it structured.

mod backwards;
mod branches;
pub mod close;
pub mod edges;
pub mod join;
mod relay;
mod single_trip;
pub mod split;

pub use backwards::blocks_backwards;
pub use branches::fold_branches;
pub use single_trip::{MAX_EXITS, dissolve_single_trips};

use crate::prelude::*;

/// Each round walks the function, so a limit keeps the time linear.
const MAX_FOLDING_ROUNDS: usize = 8;

/// Folds known branches, dissolves constructs that choose nothing, and joins plain blocks.
pub fn clean_graph(f: &mut Function, g: &mut Globals, context: &mut Context) {
    // Folding a branch may leave one input to a phi, and so give the next branch a constant.
    for _ in 0..MAX_FOLDING_ROUNDS {
        let before = f.edits();
        fold_branches(f, g, context);
        join::join_plain_blocks(f);
        if f.edits() == before || !f.blocks().any(|block| branches_on_constant(f, g, block)) {
            break;
        }
    }
}

fn branches_on_constant(f: &Function, g: &Globals, block: Block) -> bool {
    f.succs(block).len() > 1 && g.scalar_bits(f.arg(f.terminator(block), 0)).is_some()
}
