//! Closed forms for the values that counters end with, and removal of redundant counters.
//!
//! ```text
//! for (i = 0, j = 0, k = 0; i < 8; i++, j++, k += 3)        for (i = 0; i < 8; i++)
//!   a[j] = i;                                         =>      a[i] = i;
//! use(k);                                                   use(24);
//! ```
//!
//! No rewrite adds instructions to a loop. One adds some before it only if a counter then goes.

use super::toolkit::{Replay, Survey, may_have_loops};
use crate::Goal;
use crate::prelude::*;
use spirula_analysis::{Count, Loop, Order, Relation, Term};

/// The most counters of one loop that are compared with each other. The comparisons are quadratic
/// in it.
const MAX_COUNTERS: usize = 16;

/// `phi = start, next` with `next = phi + step`.
struct Counter {
    phi: Inst,
    next: Inst,
    ty: Type,
    start: Value,
    step: Step,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Step {
    Constant(i64),
    /// Defined before the loop.
    Value(Value),
}

/// The number of back edges taken.
enum Repeats {
    Constant(u64),
    /// For a test with a step of one, up or down: gives its counter's first value and its bound.
    Between {
        ends: Replay,
        relation: Relation,
        rises: bool,
    },
}

enum Edit {
    /// The counter is another one plus a constant.
    Follow { counter: Counter, leader: Inst, offset: i64 },
    /// Uses after the loop get a closed form, computed at the end of `entering`.
    Close { counter: Counter, uses: Vec<(Use, bool)>, repeats: Repeats, entering: Block },
}

/// For the recipes. Leaves the counters that it makes dead to dead-code removal.
pub fn simplify_counters(f: &mut Function, g: &mut Globals, context: &mut Context) {
    if !may_have_loops(f, &context.legality) {
        return;
    }
    let survey = Survey::new(f, g, &context.legality);
    let mut edits = Vec::new();
    // Later loops first: their edits name values of earlier ones, whose uses are then all rewritten.
    survey.nest.loops().rev().for_each(|id| plan(&survey, id, context.goal, &mut edits));
    for edit in edits {
        let (header, message) = edit.apply(f, g);
        context.remark(f, g, "counters", header, true, || message.into());
    }
}

fn plan(survey: &Survey, id: Loop, goal: Goal, edits: &mut Vec<Edit>) {
    let phis = survey.f.phis(survey.nest.header(id));
    let mut leaders: Vec<Counter> = Vec::new();
    // The addition would stand before the test, which ESSL 1.00 does not allow in a counted loop.
    let may_add = || {
        !survey.legality.features.only_essl_stages
            || survey.evolution().trips(id).is_none_or(|it| !matches!(it.count, Count::Constant(_)))
    };
    for counter in phis.filter_map(|phi| Counter::of(survey, id, phi)).take(MAX_COUNTERS) {
        let mut offsets =
            leaders.iter().filter_map(|it| Some((it.phi, counter.offset_from(survey, it)?)));
        match offsets.find(|&(_, offset)| offset == 0 || may_add()) {
            Some((leader, offset)) => edits.push(Edit::Follow { counter, leader, offset }),
            None => leaders.push(counter),
        }
    }
    edits.extend(
        leaders.into_iter().filter_map(|counter| plan_closed_form(survey, id, goal, counter)),
    );
}

fn plan_closed_form(survey: &Survey, id: Loop, goal: Goal, counter: Counter) -> Option<Edit> {
    let (f, nest, evolution) = (survey.f, &survey.nest, survey.evolution());
    let all_uses = || {
        f.uses(counter.phi).map(|at| (at, false)).chain(f.uses(counter.next).map(|at| (at, true)))
    };
    let uses: Vec<_> = all_uses().filter(|at| !nest.contains(id, f.block_of(at.0.user))).collect();
    uses.first()?;
    let trips = evolution.trips(id).filter(|trips| trips.exact)?;
    let entering = nest.entering(f, id)?;
    let goes = all_uses().count() == uses.len() + 2;
    let is_constant =
        survey.g.constant(counter.start).is_some() && matches!(counter.step, Step::Constant(_));
    let repeats = match trips.count {
        Count::Constant(count) if goes || is_constant => Repeats::Constant(count),
        // The bound may be read from a resource, which a path around the loop must not touch.
        Count::Symbolic(test) if goes && goal == Goal::Speed && f.succs(entering).len() == 1 => {
            let is_exact = test.meets_bound()
                || (test.relation.order == Order::NotEqual && test.step.unsigned_abs() == 1);
            if !is_exact || evolution.width(counter.phi.into()) != Some(test.start.width) {
                return None;
            }
            let ends = Replay::of(survey, nest.header(id), &[test.counter_value, test.bound_value])
                .ok()?;
            Repeats::Between { ends, relation: test.relation, rises: test.step > 0 }
        }
        _ => return None,
    };
    Some(Edit::Close { counter, uses, repeats, entering })
}

impl Counter {
    fn of(survey: &Survey, id: Loop, phi: Inst) -> Option<Counter> {
        let (f, evolution) = (survey.f, survey.evolution());
        let (_, start, next) = evolution.recurrence(phi)?;
        let next =
            next.local().filter(|&next| f.op(next) != Op::Phi && !survey.g.is_undef(start))?;
        let form = evolution.counter(phi)?.step;
        let step = match form.terms[..] {
            [] => Step::Constant(form.constant),
            [(Term::Symbol(by), 1)] if form.constant == 0 && !survey.nest.defines(f, id, by) => {
                Step::Value(by)
            }
            _ => return None,
        };
        Some(Counter { phi, next, ty: f.ty(phi)?, start, step })
    }

    /// What it is ahead of `leader` by, if replacing it saves an instruction. A decoration on the
    /// leader may be a promise, such as not to wrap, that this counter never made.
    fn offset_from(&self, survey: &Survey, leader: &Counter) -> Option<i64> {
        let (f, evolution) = (survey.f, survey.evolution());
        let is_plain = |inst| f.decor(inst) == Decor::NONE;
        let is_bare = [leader.phi, leader.next, self.phi].into_iter().all(is_plain)
            && f.args(leader.next).contains(&leader.phi.into());
        if self.step != leader.step || !is_bare {
            return None;
        }
        evolution.difference(&evolution.affine(self.start)?, &evolution.affine(leader.start)?)
    }
}

impl Edit {
    /// Returns the loop's header, and what was done.
    fn apply(self, f: &mut Function, g: &mut Globals) -> (Block, &'static str) {
        match self {
            Edit::Follow { counter: Counter { phi, ty, .. }, leader, offset } => {
                let header = f.block_of(phi);
                let same = match offset == 0 && f.ty(leader) == Some(ty) {
                    true => leader,
                    false => {
                        let args = [leader.into(), g.scalar_constant(ty, offset as u64)];
                        f.insert(At::Start(header), Op::IAdd, ty, &args)
                    }
                };
                f.replace_uses(phi, same);
                (header, "replaced a counter by another with the same step")
            }
            Edit::Close { counter, uses, repeats, entering } => {
                let ends = counter.emit_ends(f, g, &repeats, entering);
                uses.into_iter()
                    .for_each(|(at, is_next)| f.replace_use(at, ends[usize::from(is_next)]));
                (f.block_of(counter.phi), "computed a counter's final value without the loop")
            }
        }
    }
}

impl Counter {
    /// The values of `phi` and of `next` in the iteration that leaves the loop.
    fn emit_ends(
        &self,
        f: &mut Function,
        g: &mut Globals,
        repeats: &Repeats,
        entering: Block,
    ) -> [Value; 2] {
        let (at, ty) = (At::End(entering), self.ty);
        let count = match repeats {
            Repeats::Constant(count) => g.scalar_constant(ty, *count),
            Repeats::Between { ends, relation, rises } => {
                let state = f
                    .phis(f.block_of(self.phi))
                    .map(|phi| (phi, f.phi_input(phi, entering)))
                    .collect();
                let ends = ends.emit(f, at, state);
                let enters = f.insert(at, relation.op(), g.bool_type(), &ends);
                let gap = f.insert(
                    at,
                    Op::ISub,
                    ty,
                    &[ends[usize::from(*rises)], ends[usize::from(!*rises)]],
                );
                f.insert(at, Op::Select, ty, &[enters.into(), gap.into(), g.scalar_constant(ty, 0)])
                    .into()
            }
        };
        let step = match self.step {
            Step::Constant(step) => g.scalar_constant(ty, step as u64),
            Step::Value(step) => step,
        };
        let mut combine = |op, a: Value, b: Value| match (g.int_value(a), g.int_value(b), op) {
            (Some(a), Some(b), Op::IMul) => g.scalar_constant(ty, a.wrapping_mul(b)),
            (Some(a), Some(b), _) => g.scalar_constant(ty, a.wrapping_add(b)),
            _ => f.insert(at, op, ty, &[a, b]).into(),
        };
        let travelled = combine(Op::IMul, count, step);
        let last = combine(Op::IAdd, self.start, travelled);
        [last, combine(Op::IAdd, last, step)]
    }
}
