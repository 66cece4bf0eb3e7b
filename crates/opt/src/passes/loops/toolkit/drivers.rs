//! What a driver will make of a loop. These are estimates, and make nothing legal.

use super::{Obstacle, Survey};
use crate::passes::loops::hints::Hints;
use crate::prelude::*;
use spirula_analysis::{Affine, Count, Effect, Loop, Trips, occupancy_step};

/// Mesa's drivers fully unroll up to 32 trips, and AMD's up to 128 if loads can then overlap.
const MAX_DRIVER_TRIPS: u64 = 128;
/// How far a value is followed back to constants.
const MAX_DEPTH: u32 = 4;

/// Whether a driver may unroll the loop fully, once it has the specialization constants. It then
/// shares work between the iterations itself, and a loop in another form might stop it.
pub fn driver_may_unroll(survey: &Survey, id: Loop, trips: Option<&Trips>) -> bool {
    // A driver knows the range of a built-in, such as the number of subgroups.
    let is_input = |inst| {
        let Survey { f, g, .. } = *survey;
        let class = || f.type_of(g, f.as_load(inst).pointer()).and_then(|ty| g.storage_class(ty));
        f.op(inst) == Op::Load && class() == Some(StorageClass::Input)
    };
    let is_limited = |value| follows_from(survey, value, &is_input, MAX_DEPTH);
    let is_known = |form: &Affine| {
        let mut symbols = form.terms.iter().map(|(term, _)| term.symbol());
        symbols.all(|symbol| symbol.is_some_and(is_limited))
    };
    let is_short = |trips: &Trips| match &trips.count {
        _ if trips.most.is_some_and(|most| most <= MAX_DRIVER_TRIPS) => true,
        Count::Constant(_) => false,
        // A constant bound is enough if the start has a range, as an invocation's index has.
        Count::Symbolic(test) => {
            is_known(&survey.evolution().sum(test.bound.clone(), &test.start, -1))
                || (test.step > 0 && is_known(&test.bound))
        }
    };
    let hints = Hints::of(survey.f, survey.g, survey.nest.header(id));
    !hints.dont_unroll && trips.is_some_and(is_short)
}

/// Whether it follows from constants and specialization constants alone.
pub fn is_known_to_driver(survey: &Survey, value: Value) -> bool {
    follows_from(survey, value, &|_| false, MAX_DEPTH)
}

fn follows_from(
    survey: &Survey,
    value: Value,
    is_source: &dyn Fn(Inst) -> bool,
    depth: u32,
) -> bool {
    let (&Survey { f, g, legality, .. }, Value::Local(inst)) = (survey, value) else { return true };
    let is_computed = || {
        matches!(legality.effect(f, g, inst), Effect::Pure | Effect::Partial)
            && f.args(inst).iter().all(|&arg| follows_from(survey, arg, is_source, depth - 1))
    };
    is_source(inst) || (depth > 0 && is_computed())
}

/// The registers that a pass may add to a loop without a loss of occupancy.
pub struct Headroom {
    max_registers: u32,
    /// The most that any loop may need, found once a round.
    limit: Option<u32>,
}

impl Headroom {
    pub fn new(context: &Context) -> Headroom {
        Headroom { max_registers: context.options.max_registers, limit: None }
    }

    pub fn begin_round(&mut self) {
        self.limit = None;
    }

    pub fn check(&mut self, survey: &Survey, id: Loop, more: u32) -> Result<(), Obstacle> {
        let pressure = survey.pressure();
        let limit = *self.limit.get_or_insert_with(|| {
            let peak = pressure.peak();
            occupancy_step(peak).min(self.max_registers).max(peak)
        });
        let needed = pressure.of_loop(survey.nest.blocks(id)).peak.saturating_add(more);
        if needed <= limit { Ok(()) } else { Err(Obstacle::Registers { needed, limit }) }
    }
}
