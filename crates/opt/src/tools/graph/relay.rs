//! Passes the early exits from inside a selection on through a flag.
//!
//! ```text
//! if (a) { if (b) break; x; }       if (a) { if (b) done = true; else x; }
//! y;                           =>   if (done) break;
//!                                   y;
//! ```

use super::edges::divert;
use crate::prelude::*;

/// Whether the `exits` from `selection` can be told from its other ends by their block.
pub(super) fn is_possible(f: &Function, selection: Block, exits: &[Block]) -> bool {
    f.merge(selection).is_some_and(|merge| {
        !merge.is_loop()
            && f.op(f.terminator(selection)) == Op::BranchConditional
            && f.continue_of(merge.block).is_none()
            && exits.iter().all(|&exit| !f.succs(exit).contains(&merge.block))
    })
}

/// Puts a block before `join` that the `exits` go to as well, and that sends them on to `target`. The
/// caller makes it the merge block of the selection.
pub(super) fn insert(
    f: &mut Function,
    g: &mut Globals,
    join: Block,
    exits: &[Block],
    target: Block,
) -> Block {
    let relay = f.split_preds(join, |_| true);
    divert(f, g, exits, target, relay);
    relay
}
