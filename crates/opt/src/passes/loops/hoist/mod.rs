//! Loop-invariant code motion.
//!
//! ```text
//! for (i ...)                          s = exp2(u.x);
//!     a[i] *= exp2(u.x);       =>      for (i ...)
//!                                          a[i] *= s;
//! ```
//!
//! One walk decides how many loops each instruction can leave; operands come first, so it knows
//! where they will be. Then everything moves at once.

mod entry;
mod plan;
mod remarks;
mod room;

use super::toolkit::{self, Survey};
use crate::Goal;
use crate::prelude::*;
use entry::EntryTest;
use plan::Planner;
use room::Limit;
use spirula_analysis::{Constructs, Dependences, Legality, Loop, LoopNest};

const NAME: &str = "licm";

/// Hoists all that it safely can.
pub fn hoist_all(f: &mut Function, g: &mut Globals, context: &mut Context) {
    hoist(f, g, context, None, None);
}

/// Hoists what is worth its registers.
pub fn hoist_invariants(f: &mut Function, g: &mut Globals, context: &mut Context) {
    let limit = Limit { registers: context.options.max_registers, tune: context.options.tune };
    hoist(f, g, context, Some(limit), None);
}

/// Hoists from the tests that read a buffer which can change. Until such a bound is out of its loop,
/// the other passes cannot count the trips.
pub fn hoist_bounds(f: &mut Function, g: &mut Globals, context: &mut Context) {
    let legality = &context.legality;
    let reads_buffer = |inst| legality.reads_resource(f, g, inst) && !legality.can_sink(f, g, inst);
    let tests: EntitySet<Block> = (f.blocks().filter(|&block| f.is_loop_header(block)))
        .map(|header| if let &[test] = f.succs(header) { test } else { header })
        .filter(|&test| f.succs(test).len() == 2 && f.insts(test).any(reads_buffer))
        .collect();
    if tests.iter().next().is_some() {
        hoist(f, g, context, None, Some(&tests));
    }
}

/// `only` limits the blocks that instructions may leave.
fn hoist(
    f: &mut Function,
    g: &Globals,
    context: &mut Context,
    limit: Option<Limit>,
    only: Option<&EntitySet<Block>>,
) {
    if !toolkit::may_have_loops(f, &context.legality) {
        return;
    }
    let survey = Survey::new(f, g, &context.legality);
    let dependences = Dependences::new(survey.evolution());
    let may_add_blocks = context.goal != Goal::Size;
    let mut planner = Planner::new(&survey, &dependences, limit, may_add_blocks, &context.budget);
    let mut moves = planner.plan(only);
    let remarks = if context.options.explain { planner.remarks(&moves) } else { Vec::new() };
    let tests = planner.into_entry_tests();
    let constructs = (!tests.is_empty()).then(|| f.constructs());
    let nest = survey.nest;
    // The full pass follows a limited one, and has the last word on what stays.
    for (id, applied, message) in remarks.into_iter().filter(|it| it.1 || only.is_none()) {
        context.remark(f, g, NAME, nest.header(id), applied, || message);
    }
    // Outer loops first: they provide operands, and wrapping needs their blocks as they were.
    moves.sort_by_key(|&(_, id)| id);
    for group in moves.chunk_by(|a, b| a.1 == b.1) {
        match tests.get(&group[0].1).zip(constructs.as_deref()) {
            Some(test) => move_behind_test(f, g, &context.legality, &nest, test, group),
            None => {
                let preheader = toolkit::preheader(f, &nest, group[0].1);
                group.iter().for_each(|&(inst, _)| f.move_inst(inst, At::End(preheader)));
            }
        }
    }
}

/// Wraps one loop. What came before its test goes before the new one, and the rest behind it.
fn move_behind_test(
    f: &mut Function,
    g: &Globals,
    legality: &Legality,
    nest: &LoopNest,
    (test, constructs): (&EntryTest, &Constructs),
    moves: &[(Inst, Loop)],
) {
    let id = moves[0].1;
    let (early, late): (Vec<Inst>, Vec<Inst>) =
        moves.iter().map(|it| it.0).partition(|&inst| test.precedes(f.block_of(inst)));
    let fork = toolkit::insert_preheader(f, nest.header(id), |block| nest.contains(id, block));
    early.into_iter().for_each(|inst| f.move_inst(inst, At::End(fork)));
    let behind = test.wrap(f, g, legality, constructs, fork);
    late.into_iter().for_each(|inst| f.move_inst(inst, At::End(behind)));
}
