//! Which seeds to try for one entry point, and with which specialization constants.

use super::compare::{Case, Compared};
use super::{Difference, Side, Verification};
use crate::compile::{Source, compile, spec_constants};
use crate::error::{Result, Stop};
use crate::inputs::{Inputs, STYLE_COUNT, mix, unit};
use crate::machine::{Settings, execute};
use crate::outcome::Place;
use crate::program::{Program, Resource};
use crate::{Error, ErrorKind, Number, RunLimits, VerifyOptions};
use spirula_scalar::{Scalar, Type};

/// How many seeds may be tried for each that is wanted.
const TRIES_PER_SEED: u64 = 4;

/// Once a seed has finished, another is taken to run away after this many times its steps.
const STEP_FACTOR: u64 = 100;
const MIN_STEP_LIMIT: u64 = 1_000_000;

/// All seeds together may take this many times the step limit of one.
const TOTAL_STEP_FACTOR: u64 = 3;

/// How many further seeds may be searched for each wanted one after the first, for those that reach
/// new blocks. The search takes as many steps as the wanted seeds took, or at least this many.
const SEARCHED_PER_SEED: u64 = 32;
const MIN_SEARCH_STEPS: u64 = 300_000;

/// What the seeds so far have shown.
struct Tally {
    compared: u32,
    /// By block of the first module.
    reached: Vec<bool>,
    values: u64,
    undefined_values: u64,
    steps: u64,
    longest: u64,
    /// By style of input.
    runs_away: [bool; STYLE_COUNT as usize],
    first_failure: Option<Stop>,
    difference: Option<Difference>,
}

impl Tally {
    fn new(blocks: usize) -> Tally {
        Tally {
            compared: 0,
            reached: vec![false; blocks],
            values: 0,
            undefined_values: 0,
            steps: 0,
            longest: 0,
            runs_away: Default::default(),
            first_failure: None,
            difference: None,
        }
    }

    fn add(&mut self, seed: Compared, report: &mut Verification) {
        report.seeds_compared += 1;
        report.seeds_explained += u32::from(seed.explained);
        report.values_compared += seed.values;
        report.executed_before += seed.executed[0];
        report.executed_after += seed.executed[1];
        self.reached.iter_mut().zip(&seed.reached).for_each(|(ever, now)| *ever |= now);
        self.compared += 1;
        self.values += seed.values;
        self.undefined_values += seed.undefined_values;
        self.longest = self.longest.max(seed.steps);
        self.difference = seed.difference;
    }

    fn has_reached_all(&self) -> bool {
        !self.reached.contains(&false)
    }
}

pub struct Trial<'a> {
    before: Side<'a>,
    after: Side<'a>,
    options: &'a VerifyOptions,
    /// The id and default of each constant that both modules have and the options leave open.
    open: Vec<(u32, (Scalar, bool))>,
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

/// Another value for a constant, near enough to its default to be a plausible one. It is a value
/// of the constant's own type, so that a replay can give it back.
fn varied((default, signed): (Scalar, bool), hash: u64) -> Number {
    let near = match default.ty {
        Type::Bool => Number::Bool(hash >> 63 != 0),
        ty if ty.is_float() => Number::Double(default.to_f64() * (0.5 + unit(hash)) + 0.125),
        _ if default.bits < 4 => Number::Unsigned(default.bits + hash % 4),
        _ => Number::Unsigned(default.bits - hash % 3),
    };
    let scalar = near.to_scalar(default.ty);
    Number::of(scalar, signed).or_bits(scalar.bits)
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

    /// Whether the open constants keep their defaults, as they do for every other seed.
    fn keeps_defaults(&self, seed: u64) -> bool {
        self.open.is_empty() || seed % 2 == seed / STYLE_COUNT % 2
    }

    fn constants(&self, seed: u64) -> Vec<(u32, Number)> {
        let open = self.open.iter().filter(|_| !self.keeps_defaults(seed));
        let open = open.map(|&(id, default)| (id, varied(default, mix(seed, id.into()))));
        self.options.spec_constants.iter().copied().chain(open).collect()
    }

    fn compile(&self, side: Side, constants: &[(u32, Number)]) -> Result<Program> {
        compile(side.source(constants, self.options.limits))
    }

    /// Adds to the report's counts. Fails if nothing could be compared.
    pub(super) fn run(&self, report: &mut Verification) -> Result<Option<Difference>, Error> {
        let options = self.options;
        let usual = |side: Side| {
            self.compile(side, &options.spec_constants).map_err(|stop| side.describe(&stop))
        };
        let usual = [usual(self.before)?, usual(self.after)?];
        self.inputs(&usual[0], 0).map_err(|stop| self.before.describe(&stop))?;
        let mut tally = Tally::new(usual[0].blocks.len());
        let mut seeds = (0..).map(|n| options.first_seed.wrapping_add(n));
        let mut most_steps = options.limits.steps.saturating_mul(TOTAL_STEP_FACTOR);
        for seed in seeds.by_ref().take((u64::from(options.seeds) * TRIES_PER_SEED) as usize) {
            self.try_seed(seed, false, &usual, &mut tally, report)?;
            if tally.compared == options.seeds
                || tally.steps >= most_steps
                || tally.difference.is_some()
            {
                break;
            }
        }
        most_steps = most_steps.min(tally.steps.saturating_add(tally.steps.max(MIN_SEARCH_STEPS)));
        for seed in
            seeds.take((u64::from(options.seeds.saturating_sub(1)) * SEARCHED_PER_SEED) as usize)
        {
            if tally.has_reached_all() || tally.steps >= most_steps || tally.difference.is_some() {
                break;
            }
            self.try_seed(seed, true, &usual, &mut tally, report)?;
        }
        report.blocks += tally.reached.len() as u32;
        report.blocks_reached += tally.reached.iter().filter(|&&reached| reached).count() as u32;
        self.conclude(tally)
    }

    fn conclude(&self, tally: Tally) -> Result<Option<Difference>, Error> {
        // Comparing no value shows something only if the module is seen to write none.
        let writes_nothing = tally.has_reached_all() && tally.undefined_values == 0;
        let (kind, message) = match tally.first_failure {
            _ if tally.difference.is_some() || tally.values > 0 || writes_nothing => {
                return Ok(tally.difference);
            }
            _ if tally.compared > 0 => (
                ErrorKind::Unsupported,
                "no seed made the first module write a defined value".into(),
            ),
            Some(stop) => {
                let Error { kind, message } = self.before.describe(&stop);
                (kind, format!("every seed was dropped; {message}"))
            }
            None => (ErrorKind::BadOption, "no seeds were asked for".into()),
        };
        Err(Error { kind, message })
    }

    /// Compares the modules on a seed, or drops it. While `searching`, it counts only if it reaches
    /// a new block.
    fn try_seed(
        &self,
        seed: u64,
        searching: bool,
        usual: &[Program; 2],
        tally: &mut Tally,
        report: &mut Verification,
    ) -> Result<(), Error> {
        let (style, mut limits) = ((seed % STYLE_COUNT) as usize, self.options.limits);
        if tally.runs_away[style] {
            return Ok(());
        }
        if tally.compared > 0 {
            let enough = tally.longest.saturating_mul(STEP_FACTOR).max(MIN_STEP_LIMIT);
            limits.steps = limits.steps.min(enough);
        }
        let attempt = self.with_case(seed, usual, limits, |case| {
            let before = case.run_first(&mut tally.steps)?;
            let is_new =
                before.reached.iter().zip(&tally.reached).any(|(&now, &ever)| now && !ever);
            (is_new || !searching).then(|| case.compare(before)).transpose()
        });
        match attempt {
            Ok(Some(compared)) => tally.add(compared?, report),
            Ok(None) => {}
            Err(stop) => {
                // Code that cannot be run might be wrong, whatever the other seeds show.
                if stop.kind() == ErrorKind::Unsupported && self.keeps_defaults(seed) {
                    return Err(self.before.describe(&stop));
                }
                tally.runs_away[style] = stop.kind() == ErrorKind::StepLimit;
                tally.first_failure.get_or_insert(stop);
                report.seeds_dropped += u32::from(!searching);
            }
        }
        Ok(())
    }

    fn with_case<T>(
        &self,
        seed: u64,
        usual: &[Program; 2],
        limits: RunLimits,
        work: impl FnOnce(&Case) -> Result<T>,
    ) -> Result<T> {
        let constants = &self.constants(seed);
        let programs = match self.keeps_defaults(seed) {
            true => usual,
            false => &[self.compile(self.before, constants)?, self.compile(self.after, constants)?],
        };
        let (sides, inputs) = ([self.before, self.after], &self.inputs(&programs[0], seed)?);
        let VerifyOptions { strict_floats, values_only, .. } = *self.options;
        work(&Case { sides, programs, inputs, constants, limits, strict_floats, values_only })
    }

    fn inputs<'b>(&self, program: &'b Program, seed: u64) -> Result<Inputs<'b>> {
        let mut inputs = Inputs::new(program, seed)?;
        for &(first, second) in &self.options.aliases {
            inputs.alias(first, second)?;
        }
        if self.options.clear_outputs {
            inputs.clear_outputs();
        }
        // Flat inputs are the same throughout a quad, so only a second one can make them diverge.
        let is_array = |resource: &Resource| {
            program.types.without_arrays(resource.variable.ty) != resource.variable.ty
        };
        if program.has_uniform_operands || program.resources.iter().any(is_array) {
            inputs.quads = 2;
        }
        Ok(inputs)
    }

    pub(super) fn check_defined(&self, seeds: &[u64]) -> Result<(), Error> {
        let check = |&seed: &u64| {
            let program = self.compile(self.before, &self.constants(seed))?;
            let inputs = self.inputs(&program, seed)?;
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
