//! Decides the selects that repeat a loop's test, for the uses that come after the test has passed.
//!
//! ```text
//! for (;;) {                                for (;;) {
//!     next = i < n ? i + 1 : i;       =>        if (!(i < n)) break;
//!     if (!(i < n)) break;                      i = i + 1;
//!     i = next;                             }
//! }
//! ```
//!
//! That is what is left of an iterator that returns an optional value. Its state is then a counter.

use super::toolkit::{Survey, may_have_loops};
use crate::prelude::*;

pub fn decide_selects(f: &mut Function, g: &mut Globals, context: &mut Context) {
    if !may_have_loops(f, &context.legality) {
        return;
    }
    let survey = Survey::new(f, g, &context.legality);
    let (nest, mut edits) = (&survey.nest, Vec::new());
    for id in nest.loops() {
        for test in
            nest.own_blocks(id).filter(|&at| f.op(f.terminator(at)) == Op::BranchConditional)
        {
            let stays = [0, 1].map(|way| nest.contains(id, f.succs(test)[way]));
            if stays[0] != stays[1] {
                let found = decided_uses(&survey, test, stays[0]);
                edits.extend(found.into_iter().map(|edit| (nest.header(id), edit)));
            }
        }
    }
    for group in edits.chunk_by(|a, b| a.0 == b.0) {
        let message = || "decided the selects that repeat its test".into();
        context.remark(f, g, "counters", group[0].0, true, message);
        group.iter().for_each(|&(_, (found, value))| f.replace_use(found, value));
    }
}

/// The uses that are reached only if the condition of `test` is `stays_on`, with their values then.
fn decided_uses(survey: &Survey, test: Block, stays_on: bool) -> Vec<(Use, Value)> {
    let (f, nest) = (survey.f, &survey.nest);
    let stay = f.succs(test)[usize::from(!stays_on)];
    let is_past_test = |found: Use| match f.preds(stay).len() {
        1 => nest.dominators().dominates(stay, f.use_block(found)),
        _ => {
            let is_phi = f.op(found.user) == Op::Phi && f.block_of(found.user) == stay;
            is_phi && f.use_block(found) == test
        }
    };
    let mut decided = Vec::new();
    let condition = f.as_fork(f.terminator(test)).condition();
    for (clause, truth) in survey.evolution().clauses(condition, stays_on) {
        // Only one of this iteration, whose users are in the loop and so are looked at once.
        let Some(clause) =
            clause.local().filter(|&at| nest.loop_of(f.block_of(at)) == nest.loop_of(test))
        else {
            continue;
        };
        let selects = f.uses(clause).filter(|at| at.index == 0 && f.op(at.user) == Op::Select);
        for select in selects.map(|at| at.user).filter(|&at| !f.decor(at).has_others()) {
            let value = f.arg(select, if truth { 1 } else { 2 });
            decided.extend(f.uses(select).filter(|&at| is_past_test(at)).map(|at| (at, value)));
        }
    }
    decided
}
