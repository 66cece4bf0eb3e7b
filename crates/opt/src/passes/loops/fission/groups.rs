//! Sorts the work of a loop into groups that must stay together, in an order that they can run in.
//!
//! An instruction is *owned* if it may not be in both loops: it has an effect, reads what the loop
//! writes, carries a value from one iteration to the next, or uses something that is owned. Owned
//! instructions that use each other form a statement. Everything else is computed again by each loop
//! that needs it. Dependences through memory order the statements, and a cycle of them is a group.

use super::Obstacle;
use super::body::{Member, Members};
use crate::prelude::*;
use spirula_analysis::{Access, Accesses, Dependences, Loop};
use spirula_graph::Digraph;

/// For each group, in order, the members that it is there for: effects, accumulators and results.
pub fn groups(
    dependences: &Dependences,
    id: Loop,
    body: &Members,
) -> Result<Vec<Vec<Member>>, Obstacle> {
    let (ev, f) = (&dependences.ev, dependences.ev.f);
    let order = memory_order(dependences, id, body)?;
    let skeleton = body.slice(f, std::iter::empty());
    let is_root = |&member: &Member| {
        let inst = body.inst(member);
        let is_result = || f.users(inst).any(|user| body.member(user).is_none());
        let accumulates =
            || ev.recurrence(inst).is_some_and(|it| it.0 == id) && ev.counter(inst).is_none();
        !f.op(inst).is_terminator()
            && (!ev.legality.can_delete(f, ev.g, inst)
                || (!skeleton.contains(member) && (is_result() || accumulates())))
    };
    let roots: Vec<Member> = body.all().filter(is_root).collect();
    let contested = order.iter().flat_map(|&(from, to)| [from, to]);
    let convergent = body.all().filter(|&it| ev.legality.is_convergent(f, ev.g, body.inst(it)));
    let owned = roots.iter().copied().chain(contested).chain(convergent);
    let mut edges = ties(f, body, owned.collect())?;
    let tied = Digraph::from_edges(body.insts.len(), edges.iter().copied());
    let statements = components(&tied, &roots).len();
    edges.extend(&order);
    let groups = components(&Digraph::from_edges(body.insts.len(), edges.iter().copied()), &roots);
    match groups.len() {
        0 | 1 if statements < 2 => Err(Obstacle::OneStatement),
        0 | 1 => Err(cycle(&tied, &order, body)),
        _ => Ok(groups),
    }
}

/// Pairs of accesses of which the first may have to run before the second.
fn memory_order(
    dependences: &Dependences,
    id: Loop,
    body: &Members,
) -> Result<Vec<(Member, Member)>, Obstacle> {
    let ev = &dependences.ev;
    let (mut earlier, mut order) = (Accesses::default(), Vec::new());
    for member in body.all() {
        let inst = body.inst(member);
        if ev.legality.may_end_invocation(ev.f, ev.g, inst) {
            return Err(Obstacle::Ends(inst));
        }
        let Some(access) = Access::of(ev, inst, Some(id)) else { continue };
        for other in earlier.rivals(ev, &access).ok_or(Obstacle::Crowded)? {
            let found = dependences.distances(other, &access).zip(body.member(other.inst));
            if let Some((distances, other)) = found {
                let goes_back = distances.low < 0
                    || (distances.low == 0
                        && goes_back_inside(dependences, id, body.inst(other), inst));
                order.extend((distances.high >= 0).then_some((other, member)));
                order.extend(goes_back.then_some((member, other)));
            }
        }
        earlier.push(ev, access);
    }
    Ok(order)
}

/// Whether, within one iteration of `outer`, an inner loop makes `earlier` depend on `later`.
fn goes_back_inside(dependences: &Dependences, outer: Loop, earlier: Inst, later: Inst) -> bool {
    let (ev, nest) = (&dependences.ev, dependences.ev.nest);
    let goes_back = |id| {
        let [a, b] = [earlier, later].map(|inst| Access::of(ev, inst, Some(id)));
        dependences.distances(&a?, &b?).filter(|distances| distances.low < 0)
    };
    let from = ev.f.block_of(earlier);
    std::iter::successors(nest.loop_of(ev.f.block_of(later)), |&id| nest.parent(id))
        .take_while(|&id| id != outer && nest.encloses(outer, id))
        .any(|id| match nest.contains(id, from) {
            true => goes_back(id).is_some(),
            // A block that leads to a `break` is listed in the loop, and runs after its iterations.
            false => nest.dominators().dominates(nest.header(id), from),
        })
}

/// Edges in both directions between the owned members of each statement.
fn ties(
    f: &Function,
    body: &Members,
    seeds: Vec<Member>,
) -> Result<Vec<(Member, Member)>, Obstacle> {
    let (mut owned, mut whole) = (EntitySet::default(), EntitySet::default());
    let mut edges = Vec::new();
    for seed in seeds {
        let mut work = vec![seed];
        while let Some(member) = work.pop() {
            if !owned.insert(member) {
                continue;
            }
            let (inst, known) = (body.inst(member), work.len());
            work.extend(f.users(inst).filter_map(|user| body.member(user)));
            if f.op(inst).is_terminator() {
                let around = body.branching_of(member).ok_or(Obstacle::Steers(body.inst(seed)))?;
                if whole.insert(around.members.start) {
                    work.extend(around.members.clone());
                }
            }
            edges.extend(work[known..].iter().flat_map(|&next| [(member, next), (next, member)]));
        }
    }
    Ok(edges)
}

/// The roots of each strongly connected component that has any. Edges lead only to later ones, and
/// unrelated ones keep their order.
fn components(graph: &Digraph<Member>, roots: &[Member]) -> Vec<Vec<Member>> {
    let (mut seen, mut finished) = (EntitySet::default(), Vec::new());
    roots.iter().rev().for_each(|&root| graph.extend_post_order(root, &mut seen, &mut finished));
    let reversed = graph.reversed();
    // Members that no root leads to are in no component that matters.
    let mut placed: EntitySet<Member> =
        (0..graph.node_count() as u32).filter(|&member| !seen.contains(member)).collect();
    let component = |&start: &Member| {
        let mut members = Vec::new();
        reversed.extend_post_order(start, &mut placed, &mut members);
        members.retain(|member| roots.binary_search(member).is_ok());
        Some(members).filter(|members| !members.is_empty())
    };
    finished.iter().rev().filter_map(component).collect()
}

/// Names a dependence between two statements that runs against the order of the body.
fn cycle(tied: &Digraph<Member>, order: &[(Member, Member)], body: &Members) -> Obstacle {
    let (mut seen, mut statement) = (EntitySet::default(), vec![0; body.insts.len()]);
    for first in body.all() {
        let mut members = Vec::new();
        tied.extend_post_order(first, &mut seen, &mut members);
        members.into_iter().for_each(|member| statement[member as usize] = first);
    }
    let crossing =
        order.iter().filter(|edge| statement[edge.0 as usize] != statement[edge.1 as usize]);
    let backward = crossing.min_by_key(|edge| edge.0 < edge.1);
    backward.map_or(Obstacle::OneStatement, |&(from, to)| {
        Obstacle::Cycle(body.inst(from), body.inst(to))
    })
}
