//! Which blocks run whenever their loop is entered.
//!
//! Only from those may an instruction leave the loop if it can be undefined behaviour.

use crate::prelude::*;
use spirula_analysis::{Dependences, Loop};

/// The blocks that the first iteration always runs, with those of inner loops that it always enters.
pub fn certain_blocks(dependences: &Dependences, id: Loop) -> FxHashSet<Block> {
    let ev = dependences.ev;
    let (f, nest) = (ev.f, ev.nest);
    let first_test = dependences.trips(id).filter(|it| it.decides && ev.least_count(&it.count) > 0);
    let not_taken = first_test.map(|trips| (trips.test, trips.exit));
    let is_inner_back_edge =
        |from, to| to != nest.header(id) && nest.dominators().dominates(to, from);
    let limit = if nest.has_irreducible_cycle() { 1 } else { usize::MAX };
    let mut certain = FxHashSet::default();
    // The edges from the blocks so far to any others. None may pass a certain block by.
    let mut open = 0;
    for &block in nest.blocks(id).iter().take(limit) {
        if f.insts(block).any(|inst| ev.legality.may_end_invocation(f, ev.g, inst)) {
            break;
        }
        let arrives =
            |&&pred: &&Block| nest.contains(id, pred) && !nest.dominators().dominates(block, pred);
        open -= f.preds(block).iter().filter(arrives).count();
        if open == 0 {
            certain.insert(block);
        }
        let mut succs: SmallVec<[Block; 4]> = f.succs(block).into();
        succs.sort_unstable();
        succs.dedup();
        succs.retain(|&mut to| Some((block, to)) != not_taken && !is_inner_back_edge(block, to));
        open += succs.len();
    }
    certain
}
