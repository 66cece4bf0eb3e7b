//! Leaves a loop that runs once by `continue`, if it is left from inside a switch.
//!
//! ```text
//! loop {                                   do {
//!   switch (x) { case 0: break loop; }  =>   switch (x) { case 0: continue; }
//!   a; break;                                a;
//! }                                        } while (false);
//! ```
//!
//! The loop passes write the first form for a copy of an iteration. No shading language has it, and
//! naga reads the `break` as one from the switch.

use crate::prelude::*;

pub fn continue_from_switches(f: &mut Function, g: &mut Globals, headers: &[Block]) {
    let with_dead_latch = |header: Block| {
        let merge = f.merge(header)?;
        let latch = merge.continue_target.filter(|&latch| f.preds(latch).is_empty())?;
        Some((header, merge, latch))
    };
    let loops: Vec<_> = headers.iter().copied().filter_map(with_dead_latch).collect();
    if loops.is_empty() {
        return;
    }
    let constructs = f.constructs();
    let mut plans = Vec::new();
    for (header, merge, latch) in loops {
        let is_inside = |&pred: &Block| constructs.contains(f, header, pred);
        let breaks: FxHashSet<Block> =
            f.preds(merge.block).iter().copied().filter(is_inside).collect();
        let is_in_switch = |&block: &Block| {
            let innermost = constructs.enclosing_breakable(block).filter(|_| block != header);
            let innermost = innermost.filter(|&it| it != header).unwrap_or(block);
            f.op(f.terminator(innermost)) == Op::Switch
        };
        if breaks.iter().any(is_in_switch) {
            plans.push((header, merge, latch, breaks));
        }
    }
    for (header, merge, dead, breaks) in plans {
        let latch = f.split_preds(merge.block, |pred| breaks.contains(&pred));
        f.set_conditional(latch, g.bool_constant(false), header, merge.block);
        f.set_merge(header, Some(Merge { continue_target: Some(latch), ..merge }));
        f.remove_block(dead);
    }
}
