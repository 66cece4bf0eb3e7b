//! Removes choices from terminators, and the merges that they no longer need.

use super::{Edit, Reduction, remove_each};
use crate::flow::Merge;
use crate::prelude::*;

/// Removes a case, or sends the default to the merge block.
pub static SWITCH_CASES: Reduction = Reduction::new("switch-cases", find_cases, remove_cases);

/// Replaces a conditional branch or a switch by a branch to its first or last target.
pub static TAKE_BRANCH: Reduction = Reduction::new("take-branch", find_taken, take_branches);

/// Gives a conditional branch the same target twice.
pub static EQUAL_TARGETS: Reduction = Reduction::new("equal-targets", find_unequal, make_equal);

/// Replaces a conditional branch with equal targets by a plain one.
pub static PLAIN_BRANCH: Reduction = Reduction::new("plain-branch", find_equal, take_branches);

pub static SELECTION_MERGES: Reduction =
    Reduction::new("selection-merges", find_needless_merges, remove_each);

const DEFAULT_SLOT: usize = view::Switch::DEFAULT;

fn find_cases(survey: &Survey) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (flow, block, at) in survey.blocks().filter(|&(.., at)| survey[at].op == Op::Switch) {
        let mut targets = survey[at].targets();
        let default = targets.next().map(|(_, label)| label);
        edits.extend(targets.map(|(slot, _)| Edit { slot, ..Edit::at(at) }));
        let exit = flow[block].merge.map(|merge| flow[merge.block].label);
        let exit = exit.filter(|_| exit != default);
        edits.extend(exit.map(|with| Edit { at, slot: DEFAULT_SLOT, with }));
    }
    edits
}

fn remove_cases(editor: &mut Editor, edits: &[Edit]) {
    for &Edit { at, slot, with } in edits.iter().rev() {
        let args = &mut editor[at].args;
        if slot == DEFAULT_SLOT {
            args[slot] = Arg::Id(with);
        } else {
            let literal = args[..slot].iter().rev().take_while(|arg| arg.id().is_none()).count();
            args.drain(slot - literal..=slot);
        }
        editor.reshaped.extend(editor.base.function_at(at).map(|flow| flow.id));
    }
}

/// For each terminator with a choice, an edit to keep only its first target; then the same for the
/// last. No edit drops a loop's back edge.
fn choices(survey: &Survey, allowed: impl Fn(&Flow, Block, Block) -> bool) -> Vec<Edit> {
    let (mut firsts, mut lasts) = (Vec::new(), Vec::new());
    for (flow, block, at) in survey.blocks().filter(|&(.., at)| survey[at].op != Op::Branch) {
        let edit = |(slot, with)| {
            let target = flow.labelled(with)?;
            let mut dropped = flow.succs(block).iter().filter(|&&succ| succ != target);
            let keeps_loop = !dropped.any(|&succ| flow.is_back_edge(block, succ));
            (keeps_loop && allowed(flow, block, target)).then_some(Edit { at, slot, with })
        };
        let mut targets = survey[at].targets();
        let first = targets.next();
        firsts.extend(first.and_then(edit));
        let last = targets.next_back().filter(|last| first.is_some_and(|first| first.1 != last.1));
        lasts.extend(last.and_then(edit));
    }
    firsts.append(&mut lasts);
    firsts
}

fn find_taken(survey: &Survey) -> Vec<Edit> {
    choices(survey, |flow, block, target| {
        let Some(merge) = flow.selection_merge(block) else { return true };
        // A case may fall through into another, so all of a switch may stay.
        let is_switch = survey[merge.at + 1].op == Op::Switch;
        let stays = |pred| is_switch || flow.structure.dominates(target, pred);
        target == merge.block || !breaks(flow, block, merge).any(stays)
    })
}

fn take_branches(editor: &mut Editor, edits: &[Edit]) {
    for edit in edits {
        if let Some((flow, block)) = editor.base.block_at(edit.at)
            && editor.is_untouched(edit.at)
        {
            editor.set_branch(flow, block, edit.with);
        }
    }
}

fn is_conditional(flow: &Flow, block: Block, survey: &Survey) -> bool {
    flow[block].terminator.is_some_and(|at| survey[at].op == Op::BranchConditional)
}

fn find_unequal(survey: &Survey) -> Vec<Edit> {
    choices(survey, |flow, block, _| {
        survey.allows_equal_targets
            && is_conditional(flow, block, survey)
            && flow.succs(block).len() == 2
    })
}

fn make_equal(editor: &mut Editor, edits: &[Edit]) {
    for &Edit { at, with, .. } in edits {
        if editor.is_untouched(at) {
            editor[at].args
                [view::BranchConditional::TRUE_LABEL..=view::BranchConditional::FALSE_LABEL]
                .fill(Arg::Id(with));
            editor.reshaped.extend(editor.base.function_at(at).map(|flow| flow.id));
        }
    }
}

fn find_equal(survey: &Survey) -> Vec<Edit> {
    choices(survey, |flow, block, _| {
        is_conditional(flow, block, survey)
            && flow.succs(block).len() == 1
            && flow.selection_merge(block).is_none()
    })
}

/// The blocks in a selection whose branch to its merge block is legal only while that is one: they
/// can also go elsewhere than to a loop's exit, or they are in a nested construct.
fn breaks(flow: &Flow, header: Block, merge: Merge) -> impl Iterator<Item = Block> {
    flow.preds(merge.block).iter().copied().filter(move |&pred| {
        let goes_on = |&succ: &Block| succ != merge.block && !flow.is_loop_exit(succ);
        let is_nested = flow[pred].enclosing != Some(header) || flow[pred].merge.is_some();
        pred != header
            && flow.structure.is_reachable(pred)
            && !flow.is_back_edge(pred, merge.block)
            && (is_nested || flow.succs(pred).iter().any(goes_on))
    })
}

/// A switch always needs its merge.
fn find_needless_merges(survey: &Survey) -> Vec<Edit> {
    let needless = survey.blocks().filter_map(|(flow, block, _)| {
        let merge = flow.selection_merge(block).filter(|_| is_conditional(flow, block, survey))?;
        let ways_on = flow.succs(block).iter().filter(|&&succ| !flow.is_loop_exit(succ)).count();
        (ways_on < 2 && breaks(flow, block, merge).next().is_none()).then_some(Edit::at(merge.at))
    });
    needless.collect()
}
