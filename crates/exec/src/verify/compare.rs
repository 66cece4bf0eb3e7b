//! Both modules on one seed.

use super::{Difference, Side, Verification};
use crate::error::{Result, Stop};
use crate::inputs::Inputs;
use crate::machine::{Settings, execute};
use crate::names::Names;
use crate::outcome::{Outcome, Place};
use crate::program::Program;
use crate::{Error, ErrorKind, Number, RunLimits};
use spirula_scalar::{Scalar, Type};

/// The second module is taken not to finish after this many times the first one's steps, plus an
/// allowance for loops that were hoisted or made unconditional.
const SLOWDOWN: u64 = 50;
const SPARE_STEPS: u64 = 1_000_000;

/// The first of each pair is "before".
pub struct Case<'a> {
    pub(super) sides: [Side<'a>; 2],
    pub programs: &'a [Program; 2],
    pub inputs: &'a Inputs<'a>,
    pub constants: &'a [(u32, Number)],
    pub limits: RunLimits,
    pub strict_floats: bool,
}

pub struct Compared {
    pub difference: Option<Difference>,
    /// Of the first module.
    pub steps: u64,
    explained: bool,
    values: u64,
    executed: [u64; 2],
    reached: Vec<bool>,
}

impl Compared {
    pub fn add_to(self, report: &mut Verification, reached: &mut [bool]) -> Compared {
        report.seeds_compared += 1;
        report.seeds_explained += u32::from(self.explained);
        report.values_compared += self.values;
        report.executed_before += self.executed[0];
        report.executed_after += self.executed[1];
        reached.iter_mut().zip(&self.reached).for_each(|(ever, now)| *ever |= now);
        self
    }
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
        Settings::new(self.inputs.seed, RunLimits { steps, ..self.limits })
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
        (x.is_nan() && y.is_nan()) || (near && !self.strict_floats)
    }

    /// The outer error drops the seed, and the inner one means that the modules cannot be compared.
    pub fn compare(&self) -> Result<Result<Compared, Error>> {
        let before =
            execute(&self.programs[0], self.inputs, &mut self.settings(self.limits.steps))?;
        let after =
            execute(&self.programs[1], self.inputs, &mut self.settings(Case::steps_like(&before)));
        let (values, explained, difference) = match &after {
            Ok(after) => self.outputs(&before, after)?,
            Err(stop)
                if matches!(stop.kind(), ErrorKind::UndefinedBehaviour | ErrorKind::StepLimit) =>
            {
                (0, false, Some(self.failure(&before, stop)?))
            }
            Err(stop) => return Ok(Err(self.sides[1].describe(stop))),
        };
        let executed = [before.executed, after.map_or(0, |after| after.executed)];
        Ok(Ok(Compared {
            difference,
            steps: before.steps,
            explained,
            values,
            executed,
            reached: before.reached,
        }))
    }

    /// How many values were compared, whether mismatches were explained, and what is left.
    fn outputs(
        &self,
        before: &Outcome,
        after: &Outcome,
    ) -> Result<(u64, bool, Option<Difference>)> {
        let mut places = before.places();
        places.extend(
            after.places().into_iter().filter(|place| matches!(place, Place::Memory { .. })),
        );
        places.sort();
        places.dedup();
        let (mut values, mut mismatches) = (0, Vec::new());
        for (place, value) in
            places.into_iter().filter_map(|place| Some((place, before.value(place)?)))
        {
            values += 1;
            let other = after.value(place);
            if !other.is_some_and(|other| self.equal(value, other)) {
                mismatches.push(Mismatch { place, before: value, after: other });
            }
        }
        if mismatches.is_empty() {
            return Ok((values, false, None));
        }
        let Some(&Mismatch { place, .. }) = self.unexplained(before, mismatches)?.first() else {
            return Ok((values, true, None));
        };
        let mut output = Names::new(self.sides[0].entry.module()).place(before, place);
        if let Some(invocation) = place.invocation() {
            output += &format!(" of invocation {invocation}");
        }
        let show =
            |outcome: &Outcome| outcome.number(place).map_or("undefined".into(), |n| n.to_string());
        Ok((values, false, Some(self.difference(output, show(before), show(after)))))
    }

    /// The difference if only the second module fails; an error if the first one can fail too.
    fn failure(&self, before: &Outcome, stop: &Stop) -> Result<Difference> {
        self.always_finishes(before)?;
        let why = stop.describe(self.sides[1].entry.module()).message;
        Ok(self.difference("the run".into(), "finished".into(), format!("stopped ({why})")))
    }

    fn difference(&self, output: String, before: String, after: String) -> Difference {
        let (entry, seed) = (self.sides[0].entry.string_arg(2), self.inputs.seed);
        Difference { entry, seed, spec_constants: self.constants.to_vec(), output, before, after }
    }
}
