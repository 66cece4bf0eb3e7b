//! Which conditional branches need an `OpSelectionMerge`.
//!
//! Section 2.16.2 of the specification asks for one unless the two targets are the same, or one of
//! them is a declared merge block or continue target: such a branch is a `break` or a `continue`, and
//! nothing has to join again after it.
//!
//! spirv-val also lets a branch go without one if it shares a target with another branch, as in
//! `if (a || b)` with one merge instruction, or in a case that may fall through. Running it on random
//! graphs shows which of the two is excused: the one that a depth-first search finishes first, if it
//! takes true targets before false ones. Only `--strict` refuses these.

use super::Flow;
use crate::prelude::*;
use spirula_graph::{Digraph, Dominators, EntitySet};

/// `graph` is the structural graph, and `tree` has its dominators.
pub(super) fn check(cx: &Cx, flow: &Flow, graph: &Digraph<u32>, tree: &Dominators<u32>) -> Check {
    let unmerged = unmerged_branches(flow, tree);
    if unmerged.is_empty() {
        return Ok(());
    }
    let owners = owners(flow, graph);
    for node in unmerged {
        let targets = flow.graph.successors(node);
        let shares_a_target = targets.iter().any(|&to| owners[to as usize] != Some(node));
        judge(cx, shares_a_target).map_err(|fault| fault.at(flow.terminator(cx, node)))?;
    }
    Ok(())
}

fn judge(cx: &Cx, shares_a_target: bool) -> Check {
    const FAULT: &str = "this branch needs an OpSelectionMerge, since neither target is a merge \
                         block or a continue target";
    ensure!(shares_a_target, "{FAULT}");
    strict!(cx, false, "{FAULT}");
    Ok(())
}

/// The reachable blocks that break the specification's rule, in reverse post-order.
fn unmerged_branches(flow: &Flow, tree: &Dominators<u32>) -> Vec<u32> {
    let blocks = tree.reverse_post_order();
    let mut exits = EntitySet::default();
    for &node in blocks {
        let header = flow.headers[node as usize];
        // A loop of one block is its own continue target, but a branch that enters it leaves nothing.
        let continue_target = header.continue_target.filter(|&target| target != node);
        for exit in header.merge.into_iter().chain(continue_target) {
            exits.insert(exit);
        }
    }
    let is_unmerged = |&node: &u32| {
        let header = flow.headers[node as usize];
        let has_selection_merge = header.merge.is_some() && header.continue_target.is_none();
        let is_exit = |to: u32| exits.contains(to) || header.continue_target == Some(to);
        match *flow.graph.successors(node) {
            [a, b] => !has_selection_merge && a != b && !is_exit(a) && !is_exit(b),
            _ => false,
        }
    };
    blocks.iter().copied().filter(is_unmerged).collect()
}

/// By node: of the blocks that have it as one of several targets, the one that the search finishes last.
fn owners(flow: &Flow, graph: &Digraph<u32>) -> Vec<Option<u32>> {
    let mut owners = vec![None; graph.node_count()];
    for node in graph.post_order(0) {
        let targets = flow.graph.successors(node);
        if targets.len() > 1 {
            targets.iter().for_each(|&to| owners[to as usize] = Some(node));
        }
    }
    owners
}
