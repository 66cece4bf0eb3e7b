//! Whether the first module itself leaves a differing value open.
//!
//! Rounding: the module is run again with each inexact float result moved by a few units in the
//! last place. A value that then moves about as far as the difference is not evidence. This covers
//! cancellation, branches on near ties and chaotic iteration alike, and costs nothing while the
//! modules agree.
//!
//! Races: it is run again with every address that invocations race for read as undefined.

use super::compare::{Case, Mismatch};
use crate::error::Result;
use crate::hazards::Hazard;
use crate::machine::Settings;
use crate::outcome::Outcome;
use crate::program::{Action, Program};
use crate::races::Races;
use spirula_scalar::Scalar;

/// A tie that jitter flips a third of the time is missed once in 17,000 cases.
const JITTERED_RUNS: u64 = 24;

/// A few runs underestimate how far a value can move, so a difference may be this many times that.
const SPREAD_FACTOR: f64 = 4.0;

/// How far apart two values are: 0 or infinite unless both are finite floats.
fn distance(a: Option<Scalar>, b: Option<Scalar>) -> f64 {
    match a.zip(b).filter(|(a, _)| a.ty.is_float()).map(|(a, b)| (a.to_f64() - b.to_f64()).abs()) {
        _ if a == b => 0.0,
        Some(distance) if !distance.is_nan() => distance,
        _ => f64::INFINITY,
    }
}

impl<'a> Case<'a> {
    /// A side with jitter; `None` if that would change nothing.
    fn jittered(&self, side: usize) -> Option<Program> {
        let compile = || self.sides[side].compile(self.constants, self.limits, true);
        let inexact = |program: &Program| {
            program.steps.iter().any(|step| matches!(step.action, Action::Jitter(..)))
        };
        self.spend(self.sides[side].decoding_steps());
        if self.options.strict_floats { None } else { compile().ok().filter(inexact) }
    }

    fn run_jittered<'b>(
        &'b self,
        program: &'b Program,
        noise: u64,
        like: &Outcome,
    ) -> Result<Outcome<'b>> {
        self.execute(program, &mut Settings { noise, ..self.settings(Case::steps_like(like)) })
    }

    /// The first module with raced addresses undefined; `None` if there are none.
    fn without_races(&self, before: &Outcome) -> Result<Option<Outcome<'a>>> {
        let mut settings =
            Settings { races: Some(Races::default()), ..self.settings(before.steps) };
        // The first run finds the addresses, too late for the accesses before the conflict.
        self.execute(self.program, &mut settings)?;
        match settings.races.as_mut().filter(|races| !races.addresses.is_empty()) {
            Some(races) => races.barrier(),
            None => return Ok(None),
        }
        self.execute(self.program, &mut settings).map(Some)
    }

    /// Fails if rounding or a race can make the first module fail.
    pub fn always_finishes(&self, before: &Outcome) -> Result<()> {
        self.without_races(before)?;
        let Some(program) = self.jittered(0) else { return Ok(()) };
        (0..JITTERED_RUNS)
            .try_for_each(|noise| self.run_jittered(&program, noise, before).map(drop))
    }

    /// The mismatches that neither explains. Fails if a race decides the first module's control
    /// flow, or rounding mostly makes it fail.
    pub fn unexplained(
        &self,
        before: &Outcome,
        mismatches: Vec<Mismatch>,
    ) -> Result<Vec<Mismatch>> {
        let mut left = self.beyond_rounding(before, mismatches)?;
        if !left.is_empty()
            && let Some(outcome) = self.without_races(before)?
        {
            left.retain(|mismatch| outcome.value(mismatch.place).is_some());
        }
        Ok(left)
    }

    /// The hazards that the first module has under no rounding. Fails if a race decides its control
    /// flow or an index.
    pub fn unexplained_hazards(
        &self,
        before: &Outcome,
        mut hazards: Vec<Hazard>,
    ) -> Result<Vec<Hazard>> {
        self.without_races(before)?;
        let Some(program) = self.jittered(0) else { return Ok(hazards) };
        for noise in 0..JITTERED_RUNS {
            let outcome = self.run_jittered(&program, noise, before)?;
            hazards.retain(|&hazard| !outcome.hazards.allows(hazard));
            if hazards.is_empty() {
                break;
            }
        }
        Ok(hazards)
    }

    fn beyond_rounding(
        &self,
        before: &Outcome,
        mismatches: Vec<Mismatch>,
    ) -> Result<Vec<Mismatch>> {
        let Some(first) = self.jittered(0) else { return Ok(mismatches) };
        let second = self.jittered(1);
        let mut open: Vec<_> =
            mismatches.into_iter().map(|mismatch| (mismatch, [0.0f64; 2])).collect();
        let mut failures = 0;
        for noise in 0..JITTERED_RUNS {
            match self.run_jittered(&first, noise, before) {
                Ok(outcome) => open.iter_mut().for_each(|(mismatch, spread)| {
                    spread[0] = spread[0]
                        .max(distance(Some(mismatch.before), outcome.value(mismatch.place)));
                }),
                Err(stop) if failures == JITTERED_RUNS / 2 => return Err(stop),
                Err(_) => failures += 1,
            }
            // Regrouping can make the second module less accurate than the first, but what the
            // first computes exactly must stay exact, and what it defines must stay defined.
            if let Some(Ok(outcome)) =
                second.as_ref().map(|second| self.run_jittered(second, noise, before))
            {
                for (mismatch, spread) in open.iter_mut().filter(|(_, spread)| spread[0] > 0.0) {
                    let moved = distance(mismatch.after, outcome.value(mismatch.place));
                    spread[1] = spread[1].max(if moved.is_finite() { moved } else { 0.0 });
                }
            }
            open.retain(|(mismatch, spread)| {
                let gap = distance(Some(mismatch.before), mismatch.after);
                spread[0] == 0.0 || gap > SPREAD_FACTOR * (spread[0] + spread[1])
            });
            if open.is_empty() {
                break;
            }
        }
        Ok(open.into_iter().map(|(mismatch, _)| mismatch).collect())
    }
}
