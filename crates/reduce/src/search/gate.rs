//! The checks that a candidate must pass before it reaches the test.

use crate::draft::Draft;
use crate::{Error, Options};
use rustc_hash::FxHashSet;
use spirula_exec::{ErrorKind, VerifyOptions, check_defined};
use spirula_spirv::{Id, Module, Op};

/// The seeds that the input is run on.
const SEEDS: std::ops::Range<u64> = 0..8;

/// Edits make many endless loops. A candidate counts as one at this many times the input's steps.
const STEP_FACTOR: u64 = 4;
const MIN_STEPS: u64 = 1 << 12;

pub fn is_valid(words: &[u32], options: &Options) -> bool {
    options.validator.as_ref().is_none_or(|validator| {
        Module::parse(words).is_ok_and(|module| spirula_val::validate(&module, validator).is_ok())
    })
}

/// What keeps a module defined.
pub struct Definedness {
    /// Those on which the input is defined.
    seeds: Vec<u64>,
    options: VerifyOptions,
    /// Why there are no seeds.
    pub unchecked: Option<String>,
}

impl Definedness {
    pub fn of_input(words: &[u32]) -> Result<Definedness, Error> {
        let mut options = VerifyOptions::default();
        let most_steps = options.limits.steps;
        let (mut seeds, mut first_error, mut enough_steps) = (Vec::new(), None, MIN_STEPS);
        for seed in SEEDS {
            match steps_to_finish(words, seed, enough_steps, most_steps) {
                Ok(steps) => (enough_steps, _) = (steps, seeds.push(seed)),
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
        options.limits.steps = enough_steps * STEP_FACTOR;
        match first_error.filter(|_| seeds.is_empty()) {
            Some(error) if error.kind == ErrorKind::UndefinedBehaviour => {
                Err(Error::Undefined(error.message))
            }
            error => Ok(Definedness { seeds, options, unchecked: error.map(|e| e.message) }),
        }
    }

    pub fn allows(&self, words: &[u32], candidate: &Draft, parent: &Draft) -> bool {
        undef_uses(candidate) <= undef_uses(parent)
            && (self.seeds.is_empty() || check_defined(words, &self.seeds, &self.options).is_ok())
    }
}

/// A step limit from `steps` up under which the module finishes.
fn steps_to_finish(
    words: &[u32],
    seed: u64,
    mut steps: u64,
    most: u64,
) -> Result<u64, spirula_exec::Error> {
    let mut options = VerifyOptions::default();
    loop {
        options.limits.steps = steps;
        match check_defined(words, &[seed], &options) {
            Err(error) if error.kind == ErrorKind::StepLimit && steps < most => {
                steps = most.min(steps * STEP_FACTOR)
            }
            result => return result.map(|()| steps),
        }
    }
}

fn undef_uses(draft: &Draft) -> usize {
    let undefs = draft.insts.iter().filter(|inst| inst.op == Op::Undef);
    let undefs: FxHashSet<Id> = undefs.map(|inst| inst.id).collect();
    draft.insts.iter().flat_map(|inst| inst.uses()).filter(|id| undefs.contains(id)).count()
}
