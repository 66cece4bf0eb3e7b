//! The checks that a candidate must pass before it reaches the test.

use crate::draft::Draft;
use crate::{Error, Options};
use rustc_hash::FxHashSet;
use spirula_exec::{ErrorKind, VerifyOptions, check_defined, find_defined};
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
    /// Runs on which the input is defined, each on its first seed.
    runs: Vec<VerifyOptions>,
    /// Why there are no runs.
    pub unchecked: Option<String>,
}

impl Definedness {
    pub fn of_input(words: &[u32]) -> Result<Definedness, Error> {
        let usual = VerifyOptions::default();
        let on_seed = |seed| {
            let mut run = usual.clone();
            run.first_seed = seed;
            run
        };
        // On plain seeds, many a shader fails or returns at once.
        let mut found = find_defined(words, &usual);
        found.retain(|run| {
            !(SEEDS.contains(&run.first_seed)
                && run.overrides.is_empty()
                && run.spec_constants.is_empty())
        });
        let (mut runs, mut first_error, mut enough_steps) = (Vec::new(), None, MIN_STEPS);
        for run in SEEDS.map(on_seed).chain(found) {
            match steps_to_finish(words, run.clone(), enough_steps) {
                Ok(steps) => (enough_steps, _) = (steps, runs.push(run)),
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
        runs.iter_mut().for_each(|run| run.limits.steps = enough_steps * STEP_FACTOR);
        match first_error.filter(|_| runs.is_empty()) {
            Some(error) if error.kind == ErrorKind::UndefinedBehaviour => {
                Err(Error::Undefined(error.message))
            }
            error => Ok(Definedness { runs, unchecked: error.map(|e| e.message) }),
        }
    }

    pub fn allows(&self, words: &[u32], candidate: &Draft, parent: &Draft) -> bool {
        // A run of one entry point does not keep a candidate from losing that entry point.
        let is_defined = |run: &VerifyOptions| {
            let error = check_defined(words, &[run.first_seed], run).err();
            error.is_none_or(|error| error.kind == ErrorKind::BadOption)
        };
        undef_uses(candidate) <= undef_uses(parent) && self.runs.iter().all(is_defined)
    }
}

/// A step limit from `steps` up under which the module finishes.
fn steps_to_finish(
    words: &[u32],
    mut options: VerifyOptions,
    mut steps: u64,
) -> Result<u64, spirula_exec::Error> {
    let (seed, most) = (options.first_seed, options.limits.steps);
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
