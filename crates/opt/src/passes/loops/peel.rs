//! Peels iterations off a loop so that a condition on its counter is settled in each part.
//!
//! ```text
//! for (i = 0; i < n; i++)             for (i = 0; i < n && i != n - 1; i++) b();
//!   if (i == n - 1) a(); else b();    for (; i < n; i++) a();
//! ```
//!
//! One or two first iterations become straight code. A longer part stays a loop, which runs while the
//! condition has its first value; what needs proof is that it never has that value again.

use super::hints::Hints;
use super::toolkit::{
    self, Chain, Editor, LoopBody, LoopPass, Obstacle, Plan, Replay, Survey, Test,
};
use crate::prelude::*;
use spirula_analysis::{Comparison, Count, Evolution, Order, Trips};
use spirula_spirv::text::counted;
use std::fmt;

/// The most iterations that are peeled as straight code. Each is a copy of the whole body.
const MAX_STRAIGHT: u64 = 2;

/// `--loop-peeling`.
pub fn peel(f: &mut Function, g: &mut Globals, context: &mut Context) {
    if !toolkit::may_have_loops(f, &context.legality) {
        return;
    }
    let threshold = u64::from(context.options.loop_peeling_threshold);
    let loops = f.loops().loops().len() as u64;
    toolkit::run(f, g, context, Peel { threshold }, threshold * loops);
}

struct Peel {
    threshold: u64,
}

/// How a condition goes over the iterations of a loop.
#[derive(Clone, Copy)]
struct Course {
    first: bool,
    /// For how many iterations it has that value, if known.
    lasts: Option<u64>,
    /// If it comes back to that value for good: after how many iterations from the start.
    returns: Option<u64>,
}

enum Part {
    /// The condition never changes.
    Nothing,
    Straight(u64),
    /// With the condition, and the bits that the counters end with where those are known.
    Loop(Replay, Vec<(Inst, u64)>),
}

struct Peeling {
    branch: Inst,
    course: Course,
    part: Part,
    test: Option<Test>,
    hints: Hints,
}

impl LoopPass for Peel {
    const NAME: &'static str = "peel";
    const REFUSAL: &'static str = "not peeled";
    type Change = Peeling;

    fn plan(&mut self, survey: &Survey, header: Block) -> Result<Plan<Peeling>, Obstacle> {
        let id = survey.nest.headed_by(header).ok_or(Obstacle::NotAsked)?;
        let (evolution, mut obstacle) = (survey.evolution(), Obstacle::NoCounterCondition);
        let (trips, mut body) = (evolution.trips(id), None);
        let is_test = |block| {
            survey.nest.runs_every_iteration(id, block)
                && survey.f.succs(block).iter().any(|&succ| !survey.nest.contains(id, succ))
        };
        for block in survey.inner_branches(id, Op::BranchConditional).filter(|&at| !is_test(at)) {
            let branch = survey.f.terminator(block);
            let &[(condition, wanted)] =
                &evolution.clauses(survey.f.as_fork(branch).condition(), true)[..]
            else {
                continue;
            };
            let Some(comparison) = evolution.comparison(id, condition, wanted) else { continue };
            let Some(course) = Course::of(&evolution, trips.as_ref(), &comparison, block) else {
                obstacle = Obstacle::NeverSettles;
                continue;
            };
            let whole = body.take().map_or_else(|| LoopBody::to_copy(survey, header), Ok)?;
            match self.part(survey, &whole, branch, course) {
                Ok((part, growth)) => {
                    let test = trips.as_ref().map(|trips| Test::of(survey.f, trips));
                    let hints = Hints::of(survey.f, survey.g, header);
                    let change = Peeling { branch, course, part, test, hints };
                    return Ok(Plan { body: whole, growth, change });
                }
                Err(found) => (obstacle, body) = (found, Some(whole)),
            }
        }
        Err(obstacle)
    }

    fn apply(editor: &mut Editor, body: LoopBody, peeling: Peeling) {
        let Peeling { branch, course, part, test, hints } = peeling;
        let mut settled = course.first == course.returns.is_some();
        match part {
            Part::Nothing => settled = course.first,
            Part::Straight(count) => {
                let mut chain = Chain::new(editor, body);
                for at in 0..count {
                    let value = course.first == (Some(at) < course.lasts);
                    let passing = test.and_then(|test| test.known_in(at));
                    chain.add_iteration(passing.into_iter().chain([(branch, value)]));
                }
                chain.finish_with_loop(hints);
            }
            Part::Loop(condition, ends) => {
                let mut chain = Chain::new(editor, body);
                let (new, state) = (chain.begin_loop(), chain.state());
                let guard = condition.emit(chain.editor.f, At::End(new.header), state)[0];
                let passing =
                    test.zip(course.lasts).and_then(|(test, lasts)| test.known_in(lasts - 1));
                chain.add_iteration(passing.into_iter().chain([(branch, course.first)]));
                chain.hand_over(new, guard, course.first, hints);
                for (phi, bits) in ends {
                    let Some(ty) = chain.editor.f.ty(phi) else { continue };
                    let start = chain.editor.g.scalar_constant(ty, bits);
                    chain.restart(phi, start);
                }
            }
        }
        toolkit::decide(editor.f, editor.g, editor.f.block_of(branch), settled);
    }
}

impl Peel {
    /// What to peel off, with the number of instructions that it copies.
    fn part(
        &self,
        survey: &Survey,
        body: &LoopBody,
        branch: Inst,
        course: Course,
    ) -> Result<(Part, u64), Obstacle> {
        let (f, header) = (survey.f, body.header);
        let (part, copies) = match course.returns.or(course.lasts) {
            Some(u64::MAX) => (Part::Nothing, 0),
            Some(1) => (Part::Straight(1), 1),
            Some(count) if course.returns.is_some() => (Part::Straight(count), count),
            _ => {
                body.check_diversion()?;
                if course.lasts.is_none() {
                    survey.check_convergence(
                        body,
                        f.as_fork(branch).condition(),
                        f.block_of(branch),
                    )?;
                }
                let condition = Replay::for_branch(survey, header, &f.args(branch)[..1])?;
                let end = |phi| Some((phi, value_after(survey, phi, course.lasts?)?));
                (Part::Loop(condition, f.phis(header).filter_map(end).collect()), 1)
            }
        };
        let growth = copies * body.size;
        if growth > self.threshold {
            return Err(Obstacle::TooLarge { size: growth, limit: self.threshold });
        }
        Ok((part, growth))
    }
}

impl Course {
    /// For a `condition` that is tested in `block`; `None` if peeling cannot settle it.
    fn of(
        evolution: &Evolution,
        trips: Option<&Trips>,
        condition: &Comparison,
        block: Block,
    ) -> Option<Course> {
        let trips = trips?;
        let is_guarded = evolution.nest.dominators().strictly_dominates(trips.test, block);
        let last =
            most_repeats(evolution, trips).map(|most| most.saturating_sub(is_guarded.into()));
        if let (Some((start, bound)), Some(last)) = (evolution.known_ends(condition), last) {
            return Course::counted(condition, start, bound, last);
        }
        let test = trips.count.comparison();
        let settles = match condition.relation.is_equality() {
            true => test.is_some_and(|test| marks_last(evolution, test, condition, is_guarded)),
            false => {
                last.is_some_and(|last| stays_in_range(condition, last))
                    || test.is_some_and(|test| follows(evolution, test, condition, is_guarded))
            }
        };
        let first = condition.approaches() || condition.relation.order == Order::NotEqual;
        settles.then_some(Course { first, lasts: None, returns: None })
    }

    /// For constant ends, over the iterations up to `last`. One that never changes lasts `u64::MAX`.
    fn counted(condition: &Comparison, start: i64, bound: i64, last: u64) -> Option<Course> {
        let &Comparison { relation, step, .. } = condition;
        // The first iteration from `from` on in which it is not `value`, if the loop gets that far.
        let change = |from: u64, value: bool| {
            let relation = if value { relation } else { relation.negated() };
            let counter = start.wrapping_add(step.wrapping_mul(from as i64));
            let run = relation.passes(condition.start.width, counter, step, bound)?;
            from.checked_add(run).filter(|&at| at <= last)
        };
        let first = change(0, true) != Some(0);
        let lasts = change(0, first);
        let returns = lasts.and_then(|at| change(at, !first));
        let settles = returns.is_none_or(|at| at <= MAX_STRAIGHT && change(at, first).is_none());
        settles.then_some(Course { first, lasts: lasts.or(Some(u64::MAX)), returns })
    }
}

/// The bits of a counter with a constant start and step.
fn value_after(survey: &Survey, phi: Inst, iterations: u64) -> Option<u64> {
    let counter = survey.evolution().counter(phi)?;
    let travelled = iterations.wrapping_mul(counter.step.as_constant()? as u64);
    Some(survey.g.int_value(counter.start)?.wrapping_add(travelled))
}

/// A limit on the back edges taken, however large.
fn most_repeats(evolution: &Evolution, trips: &Trips) -> Option<u64> {
    let (None, Count::Symbolic(test)) = (trips.most, &trips.count) else { return trips.most };
    let width = test.start.width;
    let (least, most) = test.relation.domain(width);
    if evolution.never_wraps(test) {
        let (near, far) = if test.step > 0 { (least, most) } else { (most, least) };
        let start =
            test.start.as_constant().map_or(near, |at| test.relation.read(at.into(), width));
        return u64::try_from((far - start) / i128::from(test.step)).ok();
    }
    // An odd step meets every value within one lap.
    (test.relation.order == Order::NotEqual && test.step % 2 != 0).then(|| u64::MAX >> (64 - width))
}

/// Whether the condition's counter cannot wrap in the iterations up to `last`.
fn stays_in_range(condition: &Comparison, last: u64) -> bool {
    let (width, relation) = (condition.start.width, condition.relation);
    let (least, most) = relation.domain(width);
    let travelled = i128::from(condition.step) * i128::from(last);
    let start = condition.start.as_constant().map(|start| relation.read(start.into(), width));
    start.is_some_and(|start| (least..=most).contains(&(start + travelled)))
}

/// Whether the condition reads the counter of a test that keeps it from wrapping, or its next value.
fn follows(
    evolution: &Evolution,
    test: &Comparison,
    condition: &Comparison,
    is_guarded: bool,
) -> bool {
    let lead = evolution.difference(&condition.start, &test.start);
    (test.step, test.relation.signed) == (condition.step, condition.relation.signed)
        && evolution.never_wraps(test)
        && (lead == Some(0) || (is_guarded && lead == Some(test.step)))
}

/// Whether the test fails before the condition is next reached, once the condition's ends are equal.
fn marks_last(
    evolution: &Evolution,
    test: &Comparison,
    condition: &Comparison,
    is_guarded: bool,
) -> bool {
    let gap = |of: &Comparison| evolution.sum(of.bound.clone(), &of.start, -1);
    let lead = if test.start.width == condition.start.width {
        evolution.difference(&gap(test), &gap(condition))
    } else {
        None
    };
    let ends_at_bound = test.relation.is_strict() || test.relation.order == Order::NotEqual;
    test.step == condition.step
        && match ends_at_bound {
            true => lead == Some(0) || (is_guarded && lead == Some(test.step)),
            false => is_guarded && lead == Some(0) && evolution.never_wraps(test),
        }
}

impl fmt::Display for Peeling {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (&self.part, self.course.lasts) {
            (Part::Nothing, _) => {
                f.write_str("settled a condition that is the same in every iteration")
            }
            (Part::Straight(1), _) => {
                f.write_str("peeled the first iteration to settle a condition")
            }
            (&Part::Straight(count), _) | (Part::Loop(..), Some(count)) => {
                write!(f, "peeled the first {} to settle a condition", counted(count, "iteration"))
            }
            (Part::Loop(..), None) => f.write_str("split in two where a condition changes"),
        }
    }
}
