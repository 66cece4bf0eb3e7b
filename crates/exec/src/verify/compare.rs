//! Both modules on one input.

use super::Side;
use super::budget::{heaviness, weighted};
use super::wires::Wires;
use crate::compile::entry_name;
use crate::error::{Result, Stop};
use crate::hazards::{Hazard, Subject};
use crate::inputs::{Dispatch, Inputs};
use crate::machine::{Recording, Settings, execute};
use crate::names::Names;
use crate::outcome::{Outcome, Place};
use crate::program::{Program, SUBGROUP_SIZE};
use crate::report::Difference;
use crate::{Error, ErrorKind, Number, RunLimits, VerifyOptions};
use spirula_scalar::{Scalar, Type};
use std::cell::{Cell, RefCell};

/// The second module is taken not to finish after this many times the first one's steps, plus an
/// allowance for loops that were hoisted or made unconditional.
const SLOWDOWN: u64 = 50;
const SPARE_STEPS: u64 = 1_000_000;

/// How many steps take as long as setting up a run does, as clearing this many registers of a lane,
/// and as comparing one value.
const SETUP_STEPS: u64 = 800;
const REGISTERS_PER_STEP: u64 = 32;
const STEPS_PER_VALUE: u64 = 8;

/// The first of each pair is "before".
pub struct Case<'a> {
    pub(super) sides: [Side<'a>; 2],
    /// Of the first module.
    pub program: &'a Program,
    pub dispatch: Dispatch,
    pub inputs: &'a Inputs<'a>,
    pub constants: &'a [(u32, Number)],
    pub limits: RunLimits,
    pub options: &'a VerifyOptions,
    /// As in the trial.
    pub onward: Option<&'a RefCell<Wires>>,
    /// The effort so far.
    pub spent: Cell<u64>,
    /// Of the latest run that was recorded.
    pub heaviness: Cell<u64>,
}

#[derive(Default)]
pub struct Compared {
    pub difference: Option<Difference>,
    /// Of the first module.
    pub reached: Vec<bool>,
    pub values: u64,
    pub undefined_values: u64,
    /// Whether the first module left more than that it discarded, or that it had no events.
    pub has_written: bool,
    pub has_undefined_memory: bool,
    /// Whether there were mismatches, and rounding or a race explains them all.
    pub explained: bool,
    pub executed: [u64; 2],
}

/// A place where the first module's value is defined and the second's is not the same.
pub struct Mismatch {
    pub place: Place,
    pub before: Scalar,
    pub after: Option<Scalar>,
}

/// The relative and the absolute error within which two floats are equal.
fn tolerance(ty: Type) -> (f64, f64) {
    match ty {
        Type::F16 => (1e-2, 1e-4),
        Type::F32 => (1e-5, 1e-7),
        _ => (1e-12, 1e-15),
    }
}

impl<'a> Case<'a> {
    pub fn settings(&self, steps: u64) -> Settings {
        let limits = RunLimits { steps, ..self.limits };
        Settings { dispatch: self.dispatch, ..Settings::new(self.inputs.seed, limits) }
    }

    /// The step limit for a run that should take about as long as `like`.
    pub fn steps_like(like: &Outcome) -> u64 {
        like.steps.saturating_mul(SLOWDOWN).saturating_add(SPARE_STEPS)
    }

    fn equal(&self, a: Scalar, b: Scalar) -> bool {
        if a == b || !a.ty.is_float() || !b.ty.is_float() {
            return a == b;
        }
        let (x, y, (relative, absolute)) = (a.to_f64(), b.to_f64(), tolerance(a.ty));
        let near = (x - y).abs() <= relative * x.abs().min(y.abs()) + absolute;
        (x.is_nan() && y.is_nan()) || (near && !self.options.strict_floats)
    }

    pub fn spend(&self, steps: u64) {
        self.spent.set(self.spent.get().saturating_add(steps));
    }

    /// Runs a program, and counts its effort even if it fails.
    pub fn execute<'b>(&self, program: &'b Program, settings: &mut Settings) -> Result<Outcome<'b>>
    where
        'a: 'b,
    {
        let outcome = execute(program, self.inputs, settings);
        let invocations = self.inputs.invocations(program);
        let lanes = invocations.min(SUBGROUP_SIZE);
        let ports = program.inputs.len() as u64 * u64::from(invocations);
        let registers = u64::from(program.slots) * u64::from(lanes) / REGISTERS_PER_STEP;
        if let Some(recording) = &settings.recording {
            self.heaviness.set(heaviness(program, recording));
        }
        let in_all_lanes = settings.steps_taken.saturating_mul(lanes.into());
        let executed = outcome.as_ref().map_or(in_all_lanes, |outcome| outcome.executed);
        let extra = executed.min(in_all_lanes).saturating_mul(self.heaviness.get());
        self.spend(weighted(settings.steps_taken, lanes).saturating_add(extra / 16));
        self.spend(SETUP_STEPS + registers + ports);
        outcome
    }

    /// Runs a program within `steps`, fills in `recording` if there is one, and also gives the steps.
    pub fn record<'b>(
        &self,
        program: &'b Program,
        steps: u64,
        recording: &mut Option<Box<Recording>>,
    ) -> (Result<Outcome<'b>>, u64)
    where
        'a: 'b,
    {
        let mut settings = Settings { recording: recording.take(), ..self.settings(steps) };
        let outcome = self.execute(program, &mut settings);
        *recording = settings.recording;
        (outcome, settings.steps_taken)
    }

    /// The outer error drops the seed, and the inner one means that the modules cannot be compared.
    pub fn compare(
        &self,
        before: Outcome,
        second: &Program,
        recording: &mut Option<Box<Recording>>,
    ) -> Result<Result<Compared, Error>> {
        let mut compared = Compared { executed: [before.executed, 0], ..Compared::default() };
        match self.record(second, Case::steps_like(&before), recording).0 {
            Ok(after) => self.outputs(&before, &after, &mut compared)?,
            Err(stop)
                if matches!(stop.kind(), ErrorKind::UndefinedBehaviour | ErrorKind::StepLimit) =>
            {
                compared.difference = Some(self.failure(&before, &stop)?);
            }
            Err(stop) => return Ok(Err(self.sides[1].describe(&stop))),
        }
        Ok(Ok(Compared { reached: before.reached, ..compared }))
    }

    fn outputs(&self, before: &Outcome, after: &Outcome, compared: &mut Compared) -> Result<()> {
        compared.executed[1] = after.executed;
        let mut places = before.places();
        let is_result = |&place: &Place| match place {
            Place::Discarded { .. } | Place::EventCount { .. } => false,
            _ => before.value(place).is_some(),
        };
        compared.has_written = places.iter().any(is_result);
        // These have a value also where the first module writes none.
        let lasts = |place: &Place| matches!(place, Place::Memory { .. } | Place::Payload { .. });
        places.extend(after.places().into_iter().filter(lasts));
        self.spend(STEPS_PER_VALUE * places.len() as u64 / 2);
        places.sort();
        places.dedup();
        let (mut mismatches, mut onward) = (Vec::new(), self.onward.map(RefCell::borrow_mut));
        onward.iter_mut().for_each(|wires| wires.observe(before, &places));
        for place in places {
            let Some(value) = before.value(place) else {
                compared.undefined_values += 1;
                compared.has_undefined_memory |= matches!(place, Place::Memory { .. });
                continue;
            };
            compared.values += 1;
            let other = after.value(place);
            if !other.is_some_and(|other| self.equal(value, other))
                && !onward.as_mut().is_some_and(|wires| wires.lose(before, place))
            {
                mismatches.push(Mismatch { place, before: value, after: other });
            }
        }
        if !mismatches.is_empty() {
            let left = self.unexplained(before, mismatches)?;
            compared.explained = left.is_empty();
            compared.difference = left.first().map(|first| self.at(first.place, before, after));
        }
        if compared.difference.is_none() && !self.options.values_only {
            let hazards = after.hazards.beyond(&before.hazards);
            if !hazards.is_empty() {
                let left = self.unexplained_hazards(before, hazards)?;
                compared.explained = left.is_empty();
                compared.difference = left.first().map(|&first| self.hazard(first));
            }
        }
        Ok(())
    }

    fn hazard(&self, hazard: Hazard) -> Difference {
        let names = Names::new(self.sides[0].entry.module());
        let what = hazard.stop().describe(self.sides[1].entry.module()).message;
        let (output, before, after) = match hazard {
            Hazard::Touch(address, _) => (names.descriptor(self.inputs, address), "unused", "used"),
            Hazard::Divergence(subject, ..) => {
                let output = match subject {
                    Subject::Descriptor(address) => self.inputs.region(address).map_or_else(
                        || "a descriptor".into(),
                        |region| format!("the index into {}", region.resource.binding),
                    ),
                    Subject::PushConstantIndex => "an index into the push constants".into(),
                    Subject::Promise => "a promise of uniformity".into(),
                };
                (output, "sound", "unsound")
            }
        };
        self.difference(output, before.into(), format!("{after} ({what})"))
    }

    fn at(&self, place: Place, before: &Outcome, after: &Outcome) -> Difference {
        let mut output = Names::new(self.sides[0].entry.module()).place(before, place);
        if let Some(invocation) = place.invocation() {
            output += &format!(" of invocation {invocation}");
        }
        let show =
            |outcome: &Outcome| outcome.number(place).map_or("undefined".into(), |n| n.to_string());
        self.difference(output, show(before), show(after))
    }

    /// The difference if only the second module fails; an error if the first one can fail too.
    fn failure(&self, before: &Outcome, stop: &Stop) -> Result<Difference> {
        self.always_finishes(before)?;
        let why = stop.describe(self.sides[1].entry.module()).message;
        Ok(self.difference("the run".into(), "finished".into(), format!("stopped ({why})")))
    }

    fn difference(&self, output: String, before: String, after: String) -> Difference {
        let (entry, seed) = (entry_name(self.sides[0].entry), self.inputs.seed);
        let (spec_constants, overrides) = (self.constants.to_vec(), self.inputs.overrides.clone());
        Difference { entry, seed, spec_constants, overrides, output, before, after }
    }
}
