//! Puts a copy in front of a loop, and takes from each what the other does.

use super::Plan;
use super::body::{Member, Members};
use crate::passes::loops::toolkit;
use crate::prelude::*;

/// Leaves unreachable blocks behind.
pub fn split(f: &mut Function, plan: &Plan, map: &mut CloneMap) {
    let body = &plan.body;
    let inside: FxHashSet<Block> = body.blocks.iter().copied().collect();
    let before = toolkit::insert_preheader(f, body.header, |pred| inside.contains(&pred));
    let exit = own_exit(f, body, &inside);
    map.clear();
    f.clone_blocks(&[&body.blocks[..], &[exit]].concat(), map);

    let between = f.split_edge(before, body.header);
    f.redirect(before, between, map.block(body.header));
    f.redirect(map.block(exit), f.succs(exit)[0], between);
    for phi in f.phis(body.header).collect::<Vec<_>>() {
        if let Value::Local(copy) = map.value(phi.into()) {
            f.set_phi_input(copy, before, f.phi_input(phi, between));
        }
    }
    for member in body.all().filter(|&member| !plan.halves[1].contains(member)) {
        let inst = body.inst(member);
        f.replace_uses_if(inst, map.value(inst.into()), |_, found| {
            body.member(found.user).is_none()
        });
    }
    trim(f, body, &plan.halves[0], map);
    map.clear();
    trim(f, body, &plan.halves[1], map);
}

/// Gives the loop a merge block that holds its exit phis and nothing else.
fn own_exit(f: &mut Function, body: &Members, inside: &FxHashSet<Block>) -> Block {
    let rest = f.insts(body.exit).find(|&inst| f.op(inst) != Op::Phi);
    if let Some(rest) = rest.filter(|_| body.has_exit_phis) {
        f.split_block(rest);
        return body.exit;
    }
    toolkit::dedicate_exit(f, body.header, body.exit, |pred| inside.contains(&pred))
}

/// Removes all but `needed` from the copy that `map` leads to.
fn trim(f: &mut Function, body: &Members, needed: &EntitySet<Member>, map: &CloneMap) {
    for branching in &body.branchings {
        let header = map.block(branching.header);
        let is_needed = branching.members.clone().any(|member| needed.contains(member));
        if let Some(merge) = f.merge(header).filter(|_| !is_needed) {
            f.set_merge(header, None);
            f.set_branch(header, merge.block);
        }
    }
    for member in body.all().filter(|&member| !needed.contains(member)) {
        let copy = map.value(body.inst(member).into()).local();
        if let Some(copy) = copy.filter(|&copy| !f.op(copy).is_terminator()) {
            f.remove(copy);
        }
    }
}
