//! Full unrolling.
//!
//! ```text
//! for (i = 0; i < 2; i++) {        switch (0) { default:
//!   if (a[i]) break;         =>      if (a[0]) break;  b(0);
//!   b(i);                            if (a[1]) break;  b(1);
//! }                                }
//! ```
//!
//! The switch is there only for a `break`, and then dissolves into nested selections.
//! An inner loop whose bound depends on the outer counter
//! gets its turn after the outer one, when the bound is a constant.

use super::arrays::{fixes_an_operand, loops_indexing_arrays, loops_picking_resources};
use super::cost::{Cost, Fates};
use super::hints::Hints;
use super::toolkit::{self, Chain, Editor, LoopBody, LoopPass, Obstacle, Plan, Survey, Test};
use crate::Goal;
use crate::prelude::*;
use crate::tools::graph::MAX_EXITS;
use spirula_analysis::{Count, Loop, Trips};
use std::fmt;

/// The most iterations that are unrolled, if their number is constant and if it has only a limit.
pub(super) const MAX_TRIPS: u64 = 4096;
const MAX_UNCERTAIN_TRIPS: u64 = 32;
/// The most instructions that unrolling adds for one loop.
pub(super) const MAX_GROWTH: u64 = 250_000;

/// `--loop-unroll`: the loops with an `Unroll` hint.
pub fn unroll_hinted(f: &mut Function, g: &mut Globals, context: &mut Context) {
    toolkit::run(f, g, context, Unroll::default(), u64::MAX);
}

/// For the recipes: the loops that the goal's cost model picks.
pub fn unroll_by_cost(f: &mut Function, g: &mut Globals, context: &mut Context) {
    let hint_limit = (context.goal == Goal::Speed).then_some(context.options.loop_unroll_threshold);
    let pass = Unroll { goal: Some(context.goal), hint_limit, ..Unroll::default() };
    toolkit::run(f, g, context, pass, u64::MAX);
}

#[derive(Default)]
struct Unroll {
    /// `None` follows hints alone.
    goal: Option<Goal>,
    /// The most instructions that a hint alone may add.
    hint_limit: Option<u32>,
    /// The loops that stand between a local array and its promotion to values, or that pick a resource.
    indexing: EntitySet<Loop>,
    fates: Fates,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Reason {
    Hint,
    NeverRepeats,
    NoLarger,
    Array,
    Resource,
}

struct Unrolling {
    reason: Reason,
    /// The most back edges that are taken.
    repeats: u64,
    /// How often the body runs, as the user counts.
    trips: u64,
    /// `None` if no back edge can be reached.
    test: Option<Test>,
    is_straight: bool,
}

impl LoopPass for Unroll {
    const NAME: &'static str = "unroll";
    const REFUSAL: &'static str = "not unrolled";
    type Change = Unrolling;

    fn begin_round(&mut self, survey: &Survey) {
        if let Some(goal @ (Goal::Speed | Goal::Legalize)) = self.goal {
            self.indexing = loops_indexing_arrays(survey, goal);
        }
        if self.goal == Some(Goal::Legalize) {
            for id in loops_picking_resources(survey) {
                self.indexing.insert(id);
            }
        }
    }

    fn plan(&mut self, survey: &Survey, header: Block) -> Result<Plan<Unrolling>, Obstacle> {
        let hints = Hints::of(survey.f, survey.g, header);
        if self.goal.is_none() && !hints.unroll {
            return Err(if hints.dont_unroll { Obstacle::DontUnroll } else { Obstacle::NoHint });
        }
        let Some(id) = survey.nest.headed_by(header) else {
            return plan_single_trip(survey, header);
        };
        let trips = survey.evolution().trips(id);
        if trips.as_ref().is_none_or(|trips| trips.most != Some(0)) {
            check_hints(hints)?;
        }
        let trips = trips.ok_or(Obstacle::NoCounter)?;
        let repeats = trips.most.ok_or(Obstacle::RunTimeCount)?;
        // A `do`-`while` body runs once more than its back edge.
        let count = repeats.saturating_add((trips.stay == header).into());
        let is_too_uncertain =
            matches!(trips.count, Count::Symbolic(_)) && count > MAX_UNCERTAIN_TRIPS;
        // The reason takes a walk over the loop, and only a hint can give another refusal.
        if is_too_uncertain && !hints.unroll {
            return Err(Obstacle::RunTimeCount);
        }
        let reason = self.reason(survey, id, &trips, hints)?;
        if is_too_uncertain {
            return Err(Obstacle::RunTimeCount);
        } else if count > MAX_TRIPS {
            return Err(Obstacle::TooManyTrips { trips: count, limit: MAX_TRIPS });
        }
        let body = if repeats == 0 {
            LoopBody::of(survey, header)
        } else {
            LoopBody::to_copy(survey, header)
        }?;
        let growth = repeats * body.size;
        if growth > MAX_GROWTH {
            return Err(Obstacle::TooLarge { size: growth, limit: MAX_GROWTH });
        }
        let test = Test::of(survey.f, &trips);
        let is_straight =
            (test.passes.is_some() || repeats == 0) && body.leaves_only_by(survey, Some(test));
        // A test whose outcome is known goes from the copies.
        let exits = count * body.exits().saturating_sub(test.passes.is_some().into());
        if exits > MAX_EXITS as u64 && matches!(reason, Reason::NoLarger | Reason::Array) {
            return Err(Obstacle::NeedsSwitch);
        }
        let change = Unrolling { reason, repeats, trips: count, test: Some(test), is_straight };
        Ok(Plan { body, growth, change })
    }

    fn apply(editor: &mut Editor, body: LoopBody, change: Unrolling) {
        let mut chain = Chain::new(editor, body);
        for iteration in 0..change.repeats {
            chain.add_iteration(change.test.and_then(|test| test.known_in(iteration)));
        }
        chain.add_original(change.test.map(Test::failing));
        chain.finish(change.is_straight);
    }

    fn was_requested(f: &Function, g: &Globals, header: Block) -> bool {
        Hints::of(f, g, header).unroll
    }
}

impl Unroll {
    fn reason(
        &mut self,
        survey: &Survey,
        id: Loop,
        trips: &Trips,
        hints: Hints,
    ) -> Result<Reason, Obstacle> {
        if hints.unroll && self.goal != Some(Goal::Size) {
            return self.check_hinted_growth(survey, id, trips).map(|()| Reason::Hint);
        } else if trips.most == Some(0) {
            return Ok(Reason::NeverRepeats);
        } else if self.indexing.contains(id) {
            return Ok(if self.goal == Some(Goal::Legalize) {
                Reason::Resource
            } else {
                Reason::Array
            });
        }
        let Cost { rolled, unrolled } =
            Cost::of(survey, id, trips, self.goal == Some(Goal::Size), &mut self.fates);
        match trips.count {
            _ if unrolled <= rolled => Ok(Reason::NoLarger),
            Count::Symbolic(_) => Err(Obstacle::RunTimeCount),
            Count::Constant(_) => Err(Obstacle::Grows { from: rolled, to: unrolled }),
        }
    }

    /// A driver follows the hint too, so copies in which nothing folds only make the module larger.
    fn check_hinted_growth(
        &mut self,
        survey: &Survey,
        id: Loop,
        trips: &Trips,
    ) -> Result<(), Obstacle> {
        let Some(limit) = self.hint_limit.filter(|_| !self.indexing.contains(id)) else {
            return Ok(());
        };
        let Cost { rolled, unrolled } = Cost::of(survey, id, trips, false, &mut self.fates);
        let growth = unrolled.saturating_sub(rolled);
        if growth <= limit.into() || fixes_an_operand(survey, id) {
            return Ok(());
        }
        Err(Obstacle::LeftToDriver { growth, limit })
    }
}

fn check_hints(hints: Hints) -> Result<(), Obstacle> {
    match hints {
        Hints { dont_unroll: true, .. } => Err(Obstacle::DontUnroll),
        Hints { partial_count: Some(_), .. } => Err(Obstacle::PartialHint),
        _ => Ok(()),
    }
}

/// For a loop construct whose continue target cannot be reached.
fn plan_single_trip(survey: &Survey, header: Block) -> Result<Plan<Unrolling>, Obstacle> {
    let target = survey.f.merge(header).and_then(|merge| merge.continue_target);
    if target.is_none_or(|target| survey.nest.dominators().is_reachable(target)) {
        return Err(Obstacle::NotAsked);
    }
    let body = LoopBody::of(survey, header)?;
    if body.breaks_from_switch {
        return Err(Obstacle::BreaksFromSwitch);
    }
    let is_straight = body.ends_plainly(survey);
    let change =
        Unrolling { reason: Reason::NeverRepeats, repeats: 0, trips: 1, test: None, is_straight };
    Ok(Plan { body, growth: 0, change })
}

impl fmt::Display for Unrolling {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let why = match self.reason {
            Reason::NeverRepeats => return f.write_str("removed, since it never repeats"),
            _ if self.trips == 1 => return f.write_str("removed, since it runs once"),
            Reason::Hint => "as its hint asks",
            Reason::NoLarger => "which is no larger",
            Reason::Resource => "so that each use has one resource",
            Reason::Array => "so that a local array becomes values",
        };
        write!(f, "unrolled {} times, {why}", self.trips)
    }
}
