//! Partial unrolling, and the `PeelCount` hint.
//!
//! With a constant trip count only one copy keeps its test: the one in which the loop ends. So no
//! remainder loop is needed. With a run-time count, whole groups run without tests:
//!
//! ```text
//! for (i = 0; i < n; i++)        for (i = 0, k = n / 2; k != 0; k--) { b(i++); b(i++); }
//!   b(i);                  =>    for (; i < n; i++) b(i);
//! ```
//!
//! Any other loop keeps its tests in every copy.

use super::hints::Hints;
use super::toolkit::{
    self, Chain, Editor, LoopBody, LoopPass, Obstacle, Plan, Replay, Survey, Test,
};
use super::unroll::{MAX_GROWTH, MAX_TRIPS};
use crate::Tune;
use crate::prelude::*;
use spirula_analysis::{Comparison, Count, Loop, Order, Relation, Trips};
use spirula_spirv::text::counted;
use std::fmt;

/// The factors that the cost model tries, best first. Four words are the widest load, and more copies
/// save little of the test that is left.
const FACTORS: [u32; 4] = [4, 3, 5, 2];

/// `--loop-unroll-partial=N`.
pub fn unroll_partially(f: &mut Function, g: &mut Globals, context: &mut Context) {
    let pass = Partial { factor: context.number().unwrap_or(1) };
    toolkit::run(f, g, context, pass, u64::MAX);
}

struct Partial {
    factor: u32,
}

pub(super) enum Change {
    Peel { count: u64, test: Option<Test>, rest: Hints },
    InPlace { factor: u64, test: Option<Test> },
    WithRemainder { factor: u64, test: Test, groups: Box<Groups> },
}

/// How to count, before the loop, the groups of iterations that are certain to pass the test.
pub(super) struct Groups {
    /// Gives the counter's first value and the bound.
    ends: Replay,
    relation: Relation,
    step: i64,
    width: u32,
}

impl LoopPass for Partial {
    const NAME: &'static str = "partial-unroll";
    const REFUSAL: &'static str = "not partially unrolled";
    type Change = Change;

    fn plan(&mut self, survey: &Survey, header: Block) -> Result<Plan<Change>, Obstacle> {
        let id = survey.nest.headed_by(header).ok_or(Obstacle::NotAsked)?;
        let hints = Hints::of(survey.f, survey.g, header);
        let peel = hints.peel_count.filter(|&count| count > 0).map(u64::from);
        let factor = hints.partial_count.or(hints.unroll.then_some(self.factor)).map(u64::from);
        let copies = match peel.or(factor) {
            _ if hints.dont_unroll => Err(Obstacle::DontUnroll),
            Some(0 | 1) if peel.is_none() => Err(Obstacle::NotAsked),
            copies => copies.ok_or(Obstacle::NoHint),
        }?;
        let trips = survey.evolution().trips(id);
        let most = trips.as_ref().and_then(|trips| trips.most);
        let copies = copies.min(most.map_or(u64::MAX, |most| most.max(2)));
        let body = LoopBody::to_copy(survey, header)?;
        let growth = copies * body.size;
        if copies > MAX_TRIPS || growth > MAX_GROWTH {
            return Err(Obstacle::TooLarge {
                size: growth,
                limit: MAX_GROWTH.min(MAX_TRIPS * body.size),
            });
        }
        let test = trips.as_ref().map(|trips| Test::of(survey.f, trips));
        let groups = || Groups::of(survey, &body, trips.as_ref()?, copies);
        let change = if peel.is_some() {
            Change::Peel { count: copies, test, rest: Hints { peel_count: None, ..hints } }
        } else if let (Some(test), Some(groups)) = (test, groups()) {
            Change::WithRemainder { factor: copies, test, groups: Box::new(groups) }
        } else {
            Change::InPlace { factor: copies, test }
        };
        Ok(Plan { body, growth, change })
    }

    fn apply(editor: &mut Editor, body: LoopBody, change: Change) {
        change.apply(editor, body);
    }

    fn was_requested(_: &Function, _: &Globals, _: Block) -> bool {
        true
    }
}

/// Whether the recipes unroll a loop whose count only a run knows. A short run gains nothing by that,
/// and the code is five times as large.
pub(super) fn allows_remainder(context: &Context) -> bool {
    context.options.tune == Some(Tune::Desktop)
}

/// Unrolls a loop with one exit so that no copy but one keeps a test, by the first factor that `fits`.
pub(super) fn plan_untested(
    survey: &Survey,
    id: Loop,
    trips: &Trips,
    with_remainder: bool,
    mut fits: impl FnMut(u32) -> Result<(), Obstacle>,
) -> Result<Plan<Change>, Obstacle> {
    let (f, header, test) = (survey.f, survey.nest.header(id), Test::of(survey.f, trips));
    // The steps of a float counter would be regrouped, and its count might change with that.
    let condition = f.as_fork(test.branch).condition();
    let (clause, stays) = survey.evolution().clauses(condition, test.stays_on)[0];
    survey.evolution().comparison(id, clause, stays).ok_or(Obstacle::NoCounter)?;
    let runs = test.passes.map(|passes| passes.saturating_add((trips.stay == header).into()));
    if runs.is_none() && !with_remainder {
        return Err(Obstacle::DesktopOnly);
    }
    // A subgroup would run both loops as often as any of its invocations does.
    if runs.is_none() && !survey.costs().is_uniform(f, condition) {
        return Err(Obstacle::UnevenCount);
    }
    // A factor of the count leaves the test where it is, so that the loop is still a plain `for`.
    let suits = |&factor: &u32| match runs {
        Some(runs) => runs >= factor.into() && runs % u64::from(factor) == 0,
        None => factor.is_power_of_two(),
    };
    let mut factor = Err(Obstacle::NoFactor);
    for candidate in FACTORS.into_iter().filter(suits) {
        factor = factor.or_else(|_| fits(candidate).map(|()| u64::from(candidate)));
    }
    let (factor, body) = (factor?, LoopBody::to_copy(survey, header)?);
    let change = match runs {
        Some(_) => Change::InPlace { factor, test: Some(test) },
        None => {
            let groups = Groups::of(survey, &body, trips, factor).ok_or(Obstacle::NoGroups)?;
            Change::WithRemainder { factor, test, groups: Box::new(groups) }
        }
    };
    Ok(Plan { growth: factor * body.size, body, change })
}

impl Change {
    pub(super) fn apply(self, editor: &mut Editor, body: LoopBody) {
        let mut chain = Chain::new(editor, body);
        match self {
            Change::Peel { count, test, rest } => {
                (0..count)
                    .for_each(|at| chain.add_iteration(test.and_then(|test| test.known_in(at))));
                chain.finish_with_loop(rest);
            }
            Change::InPlace { factor, test } => {
                let known = |copy| {
                    test.filter(|test| test.passes.is_some_and(|passes| passes % factor != copy))
                        .map(Test::passing)
                };
                let new = chain.begin_loop();
                (0..factor - 1).for_each(|copy| chain.add_iteration(known(copy)));
                chain.add_original(known(factor - 1));
                chain.finish_as_loop(new, Hints::DONT_UNROLL);
            }
            Change::WithRemainder { factor, test, groups } => {
                unroll_groups(chain, factor, test, &groups)
            }
        }
    }
}

fn unroll_groups(mut chain: Chain, factor: u64, test: Test, groups: &Groups) {
    let ty = chain.editor.g.int_type(groups.width, false);
    let count = groups.emit(&mut chain, ty, factor);
    let new = chain.begin_loop();
    (0..factor).for_each(|_| chain.add_iteration([test.passing()]));
    let Editor { f, g, .. } = &mut *chain.editor;
    let (zero, one) = (g.scalar_constant(ty, 0), g.scalar_constant(ty, 1));
    let left = f.insert_phi(new.header, ty, &[count]);
    let guard = f.insert(At::End(new.header), Op::INotEqual, g.bool_type(), &[left.into(), zero]);
    let latch = chain.hand_over(new, guard.into(), true, Hints::DONT_UNROLL);
    let f = &mut *chain.editor.f;
    let fewer = f.insert(At::End(latch), Op::ISub, ty, &[left.into(), one]);
    f.set_phi_input(left, latch, fewer);
}

impl Groups {
    fn of(survey: &Survey, body: &LoopBody, trips: &Trips, factor: u64) -> Option<Groups> {
        let Count::Symbolic(test) = &trips.count else { return None };
        let &Comparison { relation, step, counter_value, bound_value, .. } = test;
        let width = test.start.width;
        let is_countable = trips.decides
            && (test.approaches() || relation.order == Order::NotEqual)
            && factor < 1 << (width - 1);
        if !is_countable {
            return None;
        }
        body.check_diversion().ok()?;
        let ends = Replay::for_branch(survey, body.header, &[counter_value, bound_value]).ok()?;
        let condition = survey.f.as_fork(survey.f.terminator(trips.test)).condition();
        survey.check_convergence(body, condition, trips.test).ok()?;
        Some(Groups { ends, relation, step, width })
    }

    /// If the first test passes, so does each until the counter has covered the distance to the
    /// bound. What happens after that, a wrap included, is left to the remainder loop.
    fn emit(&self, chain: &mut Chain, ty: Type, factor: u64) -> Value {
        let (at, state) = (chain.end(), chain.state());
        let Editor { f, g, .. } = &mut *chain.editor;
        let ends = self.ends.emit(f, at, state);
        let (start, bound) = (ends[0], ends[1]);
        let enters = f.insert(at, self.relation.op(), g.bool_type(), &[start, bound]);
        let mut number = |bits| g.scalar_constant(ty, bits);
        let mut add = |op, args: &[Value]| Value::from(f.insert(at, op, ty, args));
        let mut passes =
            add(Op::ISub, &if self.step > 0 { [bound, start] } else { [start, bound] });
        let stride = self.step.unsigned_abs();
        if stride > 1 {
            passes = add(Op::UDiv, &[passes, number(stride)]);
        }
        if matches!(self.relation.order, Order::LessEqual | Order::GreaterEqual) {
            passes = add(Op::IAdd, &[passes, number(1)]);
        }
        let groups = add(Op::UDiv, &[passes, number(factor)]);
        add(Op::Select, &[enters.into(), groups, number(0)])
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Change::Peel { count, .. } => {
                write!(f, "peeled {}, as its hint asks", counted(count, "iteration"))
            }
            Change::InPlace { factor, test: Some(Test { passes: Some(_), .. }) } => {
                write!(f, "unrolled by {factor}, with one test")
            }
            Change::InPlace { factor, .. } => {
                write!(f, "unrolled by {factor}, with a test in each copy")
            }
            Change::WithRemainder { factor, .. } => {
                write!(f, "unrolled by {factor}, with a remainder loop")
            }
        }
    }
}
