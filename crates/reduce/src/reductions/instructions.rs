//! Removes instructions from blocks.

use super::{Edit, Reduction, edits_where, remove_each};
use crate::prelude::*;
use crate::repair::Cleanup;

pub static CALLS: Reduction = Reduction::new(
    "calls",
    |survey| edits_where(survey.code(), |inst| inst.op == Op::FunctionCall),
    remove_each,
);

/// Stores and other effects, with the code that only they need.
pub static STORES: Reduction = Reduction::new(
    "stores",
    |survey| {
        let has_effect = |inst: &Inst| !survey.is_pure(inst) && !survey.is_debug(inst);
        edits_where(removable(survey), |inst| has_effect(inst) && inst.op != Op::FunctionCall)
    },
    remove_each,
);

pub static UNUSED_INSTRUCTIONS: Reduction = Reduction::new(
    "unused-instructions",
    |survey| edits_where(survey.code(), |i| survey.is_pure(i) && survey.use_count(i.id) == 0),
    remove_each,
);

/// Any instruction. Its users get a constant and its operands stay, since the test may need either.
pub static INSTRUCTIONS: Reduction = Reduction {
    cleanup: Cleanup::Declarations,
    ..Reduction::new(
        "instructions",
        |survey| edits_where(removable(survey), |inst| !survey.is_debug(inst)),
        remove_each,
    )
};

/// Replaces a result by one of its own operands, which shortens a chain without cutting it.
pub static BYPASS: Reduction = Reduction::new("bypass", find_bypasses, bypass);

/// All code but the control flow.
fn removable(survey: &Survey) -> impl Iterator<Item = (usize, &Inst)> {
    survey
        .code()
        .filter(|(_, inst)| inst.op != Op::Label && !inst.is_merge() && !inst.op.is_terminator())
}

/// First each instruction's first fitting operand, then its last. Constants are left to other
/// reductions.
fn find_bypasses(survey: &Survey) -> Vec<Edit> {
    let (mut firsts, mut lasts) = (Vec::new(), Vec::new());
    for (at, inst) in removable(survey) {
        if !survey.is_plain(inst.ty) || survey.use_count(inst.id) == 0 {
            continue;
        }
        let fitting = inst.ids().filter(|&(_, id)| {
            survey.type_of(id) == inst.ty && survey.is_local_value(id) && precedes(survey, id, at)
        });
        let mut edits = fitting.map(|(slot, with)| Edit { at, slot, with });
        let first = edits.next();
        firsts.extend(first);
        lasts.extend(edits.next_back().filter(|last| first.is_some_and(|e| e.with != last.with)));
    }
    firsts.append(&mut lasts);
    firsts
}

/// Whether an operand is available wherever its user's result is. Only for a phi may it not be.
fn precedes(survey: &Survey, operand: Id, user: usize) -> bool {
    let definer = survey.position(operand).and_then(|at| survey.block_at(at));
    match definer.zip(survey.block_at(user)) {
        Some(((flow, definer), (_, block))) if survey[user].op == Op::Phi => {
            flow.dominators.strictly_dominates(definer, block)
        }
        _ => true,
    }
}

fn bypass(editor: &mut Editor, edits: &[Edit]) {
    for edit in edits {
        if editor.is_untouched(edit.at) {
            editor.replace(edit.at, edit.with);
        }
    }
}
