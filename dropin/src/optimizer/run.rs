//! Runs the registered passes.

use super::options::OptimizerOptions;
use super::register::{FIND_LIVE_INPUTS, REMOVE_OUTPUT_STORES, parse};
use super::watch::Watch;
use super::{Action, Optimizer, Step};
use crate::boundary::{Out, array, contain, required};
use crate::env;
use crate::fault::{Fault, Status};
use crate::text::Binary;
use spirula::{OptimizeOptions, Pass};
use std::borrow::Cow;
use std::sync::atomic::Ordering;

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvOptimizerRun(
    optimizer: Option<&Optimizer>,
    words: *const u32,
    word_count: usize,
    optimized: Out<Box<Binary>>,
    options: Option<&OptimizerOptions>,
) -> Status {
    let Some(optimizer) = optimizer else { return Status::INVALID_POINTER };
    // SAFETY: rule 2.
    let words = unsafe { array(words, word_count) };
    let outcome = contain(|| {
        let optimized = required(optimized, "the place for the optimized module")?;
        let result = optimizer.run(words, options.unwrap_or(&OptimizerOptions::default()))?;
        optimized.write(Binary::new(result));
        Ok(())
    });
    // SPIRV-Tools gives this status for a failure of any kind.
    if optimizer.passes_on(outcome) { Status::SUCCESS } else { Status::INTERNAL }
}

impl Optimizer {
    /// Warnings are dropped: the validation layers and some builds take any message for a failure.
    fn run(&self, input: &[u32], given: &OptimizerOptions) -> Result<Vec<u32>, Fault> {
        let mut options = self.library_options(given)?;
        let mut watch = Watch::new(input, self.print_all.as_ref(), self.time_report.as_ref());
        let mut words = Cow::Borrowed(input);
        for stretch in self.stretches() {
            let passes = stretch.iter().filter_map(|step| step.action.pass().transpose());
            options.passes = passes.collect::<Result<_, _>>()?;
            options.preserve_interface = stretch.iter().any(|step| step.preserve_interface);
            let result = spirula::optimize_observed(&*words, &options, &mut watch);
            let result = result.map_err(|error| Fault::in_module(&error, &words))?;
            if let Some(Step { action: Action::FindLiveInputs(sets), .. }) = stretch.last() {
                sets.add(&result.live_inputs.unwrap_or_default())?;
            }
            words = Cow::Owned(result.words);
        }
        watch.finish();
        self.has_run.store(true, Ordering::Relaxed);
        Ok(words.into_owned())
    }

    /// The steps, cut into those that one run of the library can take. That has one setting for
    /// the interface and one result of the analysis, where C++ has them for each pass.
    fn stretches(&self) -> Vec<&[Step]> {
        if self.steps.is_empty() {
            // The input is still validated.
            return vec![&[]];
        }
        let go_together = |first: &Step, second: &Step| {
            first.preserve_interface == second.preserve_interface
                && !matches!(first.action, Action::FindLiveInputs(_))
        };
        self.steps.chunk_by(go_together).collect()
    }

    fn library_options(&self, given: &OptimizerOptions) -> Result<OptimizeOptions, Fault> {
        let env = env::from_c(self.env).ok_or_else(|| {
            Fault::new(Status::INVALID_VALUE, format!("{} is not a target environment", self.env))
        })?;
        let mut options = OptimizeOptions::default();
        options.target_env = env;
        options.validator = given.validator.for_env(env);
        options.validate_input = given.run_validator;
        options.validate_after_all = self.validate_after_all;
        options.max_id_bound = given.max_id_bound;
        options.preserve_bindings = given.preserve_bindings;
        options.preserve_spec_constants = given.preserve_spec_constants;
        // Tests of clients, such as shaderc's, look for `GLSL.std.450` in an optimized module.
        options.preserve_glsl_import = true;
        if let Some(threshold) = self.loop_peeling_threshold {
            options.loop_peeling_threshold = threshold;
        }
        Ok(options)
    }
}

impl Action {
    fn pass(&self) -> Result<Option<Pass>, Fault> {
        Ok(Some(match self {
            Action::Nothing => return Ok(None),
            Action::Refuse(why) => return Err(Fault::new(Status::INVALID_VALUE, why)),
            Action::Run(pass) => pass.clone(),
            Action::FindLiveInputs(_) => parse(FIND_LIVE_INPUTS)?,
            Action::RemoveOutputStores(sets) => {
                parse(&format!("{REMOVE_OUTPUT_STORES}={}", sets.read()?))?
            }
        }))
    }
}
