//! Which seeds to try for one entry point, and with which specialization constants.

use super::compare::{Case, Compared};
use super::{Difference, Side, Verification};
use crate::compile::{Source, compile, spec_constants};
use crate::error::{Result, Stop};
use crate::inputs::{Inputs, STYLE_COUNT, mix, unit};
use crate::machine::{Settings, execute};
use crate::outcome::Place;
use crate::program::Program;
use crate::{Error, ErrorKind, Number, RunLimits, VerifyOptions};
use spirula_scalar::{Scalar, Type};

/// How many seeds may be tried for each that is wanted.
const TRIES_PER_SEED: u64 = 4;

/// Once a seed has finished, another is taken to run away after this many times its steps.
const STEP_FACTOR: u64 = 100;
const MIN_STEP_LIMIT: u64 = 1_000_000;

/// All seeds together may take this many times the step limit of one.
const TOTAL_STEP_FACTOR: u64 = 3;

pub struct Trial<'a> {
    before: Side<'a>,
    after: Side<'a>,
    options: &'a VerifyOptions,
    /// The id and default of each constant that both modules have and the options leave open.
    open: Vec<(u32, Scalar)>,
}

impl<'a> Side<'a> {
    pub(super) fn source(
        self,
        spec_constants: &'a [(u32, Number)],
        limits: RunLimits,
    ) -> Source<'a> {
        Source {
            module: self.entry.module(),
            entry: self.entry,
            spec_constants,
            limits,
            jitter: false,
        }
    }
}

/// Another value for a constant, near enough to its default to be a plausible one.
fn varied(default: Scalar, hash: u64) -> Number {
    match default.ty {
        Type::Bool => Number::Bool(hash >> 63 != 0),
        ty if ty.is_float() => Number::Double(default.to_f64() * (0.5 + unit(hash)) + 0.125),
        _ if default.bits < 4 => Number::Unsigned(default.bits + hash % 4),
        _ => Number::Unsigned(default.bits - hash % 3),
    }
}

impl<'a> Trial<'a> {
    pub(super) fn new(
        before: Side<'a>,
        after: Option<Side<'a>>,
        options: &'a VerifyOptions,
    ) -> Trial<'a> {
        let after = after.unwrap_or(before);
        let mut shared = spec_constants(after.entry.module());
        options.spec_constants.iter().for_each(|(id, _)| _ = shared.remove(id));
        let open = spec_constants(before.entry.module())
            .into_iter()
            .filter(|(id, _)| shared.contains_key(id));
        Trial { before, after, options, open: open.collect() }
    }

    /// Every other seed keeps the defaults.
    fn constants(&self, seed: u64) -> Vec<(u32, Number)> {
        let open = self.open.iter().filter(|_| (seed + seed / STYLE_COUNT) % 2 == 1);
        let open = open.map(|&(id, default)| (id, varied(default, mix(seed, id.into()))));
        self.options.spec_constants.iter().copied().chain(open).collect()
    }

    fn compile(&self, side: Side, constants: &[(u32, Number)]) -> Result<Program> {
        compile(side.source(constants, self.options.limits))
    }

    /// Adds to the report's counts. Fails if no seed could be compared.
    pub(super) fn run(&self, report: &mut Verification) -> Result<Option<Difference>, Error> {
        let (options, fixed) = (self.options, &self.options.spec_constants[..]);
        let usual = |side: Side| self.compile(side, fixed).map_err(|stop| side.describe(&stop));
        let usual = [usual(self.before)?, usual(self.after)?];
        let mut reached = vec![false; usual[0].blocks.len()];
        let (mut compared, mut first_failure, mut found) = (0, None, None);
        let (mut longest, mut steps_left) =
            (0u64, options.limits.steps.saturating_mul(TOTAL_STEP_FACTOR));
        let mut runs_away = [false; STYLE_COUNT as usize];
        for seed in (0..u64::from(options.seeds) * TRIES_PER_SEED)
            .map(|n| options.first_seed.wrapping_add(n))
        {
            let style = (seed % STYLE_COUNT) as usize;
            if compared == options.seeds || steps_left == 0 || found.is_some() {
                break;
            } else if runs_away[style] {
                continue;
            }
            let mut limits = options.limits;
            if compared > 0 {
                limits.steps =
                    limits.steps.min(longest.saturating_mul(STEP_FACTOR).max(MIN_STEP_LIMIT));
            }
            match self.seed(seed, &usual, limits) {
                Ok(result) => {
                    let Compared { steps, difference, .. } = &result?.add_to(report, &mut reached);
                    (longest, steps_left) =
                        (longest.max(*steps), steps_left.saturating_sub(*steps));
                    (compared, found) = (compared + 1, difference.clone());
                }
                Err(stop) => {
                    runs_away[style] = stop.kind() == ErrorKind::StepLimit;
                    steps_left =
                        steps_left.saturating_sub(if runs_away[style] { limits.steps } else { 0 });
                    report.seeds_dropped += 1;
                    // Code that cannot be run might be wrong, whatever the other seeds show.
                    if stop.kind() == ErrorKind::Unsupported
                        && self.constants(seed).len() == fixed.len()
                    {
                        return Err(self.before.describe(&stop));
                    }
                    first_failure.get_or_insert(stop);
                }
            }
        }
        report.blocks += reached.len() as u32;
        report.blocks_reached += reached.iter().filter(|&&reached| reached).count() as u32;
        match first_failure {
            _ if compared > 0 => Ok(found),
            Some(stop) => {
                let error = self.before.describe(&stop);
                Err(Error {
                    message: format!("every seed was dropped; {}", error.message),
                    ..error
                })
            }
            None => {
                Err(Error { kind: ErrorKind::BadOption, message: "no seeds were asked for".into() })
            }
        }
    }

    /// The outer error drops the seed, and the inner one ends the trial.
    fn seed(
        &self,
        seed: u64,
        usual: &[Program; 2],
        limits: RunLimits,
    ) -> Result<Result<Compared, Error>> {
        let constants = self.constants(seed);
        let special;
        let programs = if constants.len() == self.options.spec_constants.len() {
            usual
        } else {
            special =
                [self.compile(self.before, &constants)?, self.compile(self.after, &constants)?];
            &special
        };
        let inputs = Inputs::new(&programs[0], seed)?;
        let (sides, strict_floats) = ([self.before, self.after], self.options.strict_floats);
        Case { sides, programs, inputs: &inputs, constants: &constants, limits, strict_floats }
            .compare()
    }

    pub(super) fn check_defined(&self, seeds: &[u64]) -> Result<(), Error> {
        let check = |&seed: &u64| {
            let program = self.compile(self.before, &self.constants(seed))?;
            let inputs = Inputs::new(&program, seed)?;
            let outcome =
                execute(&program, &inputs, &mut Settings::new(seed, self.options.limits))?;
            let undefined = |&place: &Place| {
                matches!(place, Place::Memory { .. }) && outcome.value(place).is_none()
            };
            match outcome.places().iter().any(undefined) {
                true => Err(Stop::undefined("an undefined value is left in a buffer or an image")),
                false => Ok(()),
            }
        };
        seeds.iter().try_for_each(check).map_err(|stop| self.before.describe(&stop))
    }
}
