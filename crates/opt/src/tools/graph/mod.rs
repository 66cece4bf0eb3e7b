//! Edits to the control-flow graph that keep it structured.

mod branches;
pub mod close;
pub mod edges;
pub mod join;
mod relay;
mod single_trip;
pub mod split;

pub use branches::fold_branches;
pub use single_trip::{MAX_EXITS, dissolve_single_trips};

use crate::prelude::*;

/// Folds known branches, dissolves constructs that choose nothing, and joins plain blocks.
pub fn clean_graph(f: &mut Function, g: &mut Globals, context: &mut Context) {
    fold_branches(f, g, context);
    join::join_plain_blocks(f);
}
