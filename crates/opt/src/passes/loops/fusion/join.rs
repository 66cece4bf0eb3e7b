//! Rewires two loops into one. The first keeps its header, the second its test and its back edge.

use super::outline::{Outline, Wrapper};
use super::plan::Plan;
use crate::passes::loops::toolkit;
use crate::prelude::*;
use crate::tools::unused::remove_unused;
use spirula_analysis::Legality;

pub fn join(f: &mut Function, g: &mut Globals, legality: &Legality, plan: &Plan) {
    let Plan { first, second, .. } = *plan;
    let (gap_start, exit) = (own_exit(f, &first), own_exit(f, &second));
    let before = toolkit::insert_preheader(f, first.header, |pred| pred == first.latch);
    let gap_end = toolkit::insert_preheader(f, second.header, |pred| pred == second.latch);
    for &inst in &plan.delayed {
        match f.op(inst) {
            Op::Phi => f.replace(inst, f.arg(inst, 0)),
            _ => f.move_inst(inst, At::End(exit)),
        }
    }
    let mut unused = move_phis(f, plan);
    unused.push(f.arg(f.terminator(first.test), 0));

    let entry = f.split_edge(before, first.header);
    f.redirect(before, entry, gap_start);
    f.redirect(gap_end, second.header, entry);
    f.redirect(second.latch, second.header, first.header);
    f.copy_phi_inputs(first.header, first.latch, second.latch);

    let first_continue = f.merge(first.header).and_then(|merge| merge.continue_target);
    if let Some(merge) = f.merge(second.header) {
        let (control, parameters) = (plan.control, Span::EMPTY);
        f.set_merge(second.header, None);
        f.set_merge(first.header, Some(Merge { block: exit, control, parameters, ..merge }));
    }
    let tail = (!first.tests_last()).then(|| chain_tails(f, &first, &second));
    f.set_branch(first.test, second.header);
    if let Some((wrapper, end)) = first.wrapper.zip(first_continue) {
        let start = tail.unwrap_or_else(|| f.split_edge(first.header, f.succs(first.header)[0]));
        toolkit::wrap(f, g, start, end, wrapper == Wrapper::Loop);
    }
    remove_unused(f, g, legality, unused.into_iter().filter_map(Value::local).collect());
}

/// An empty block that only the loop's test leads to. The test no longer heads a selection.
fn own_exit(f: &mut Function, outline: &Outline) -> Block {
    let succs = f.succs(outline.test);
    let exit = succs[usize::from(succs[0] == outline.stay)];
    if outline.test != outline.header {
        f.set_merge(outline.test, None);
    }
    match f.merge(outline.header) {
        Some(merge) if merge.block != exit => exit,
        _ => f.split_edge(outline.test, exit),
    }
}

/// Takes the second header's phis to the first, where the first latch stands in for the second.
/// Returns values that may be unused now.
fn move_phis(f: &mut Function, plan: &Plan) -> Vec<Value> {
    let Plan { first, second, .. } = *plan;
    let is_swapped =
        f.pred_index(first.header, first.latch) != f.pred_index(second.header, second.latch);
    let mut unused = Vec::new();
    for phi in f.phis(second.header).collect::<Vec<_>>() {
        let inputs = [f.arg(phi, is_swapped.into()), f.arg(phi, (!is_swapped).into())];
        if let Some(&twin) = plan.twins.get(&phi) {
            unused.extend(inputs);
            f.replace(phi, twin);
        } else if let Some(ty) = f.ty(phi) {
            let moved = f.insert_phi(first.header, ty, &inputs);
            f.set_decor(moved, f.decor(phi));
            f.set_name(moved, f.name(phi));
            f.replace(phi, moved);
        }
    }
    unused
}

/// Runs the first tail between the second test and its tail. Returns an empty block at its start.
fn chain_tails(f: &mut Function, first: &Outline, second: &Outline) -> Block {
    let [first_tail, second_tail] = [first, second].map(|of| f.split_edge(of.test, of.stay));
    f.redirect(second.test, second_tail, first_tail);
    f.set_branch(first.latch, second_tail);
    first_tail
}
