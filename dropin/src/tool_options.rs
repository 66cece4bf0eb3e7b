//! The options of the reducer and of the fuzzer.
//!
//! The C interface can fill them, but has no function that takes them: in SPIRV-Tools only private
//! classes do. They exist so that a binding which wraps every function links.

use crate::boundary::setters;

/// `spv_reducer_options_t`
#[derive(Debug, Default, PartialEq, Eq)]
pub struct ReducerOptions {
    pub step_limit: Option<u32>,
    pub fail_on_validation_error: Option<bool>,
    pub target_function: Option<u32>,
}

/// `spv_fuzzer_options_t`
#[derive(Debug, Default, PartialEq, Eq)]
pub struct FuzzerOptions {
    pub random_seed: Option<u32>,
    pub replay_range: Option<i32>,
    pub shrinker_step_limit: Option<u32>,
    pub validates_replay: bool,
    pub validates_passes: bool,
    pub has_all_passes: bool,
}

#[unsafe(no_mangle)]
pub extern "C" fn spvReducerOptionsCreate() -> Box<ReducerOptions> {
    Box::default()
}

#[unsafe(no_mangle)]
pub extern "C" fn spvReducerOptionsDestroy(_: Option<Box<ReducerOptions>>) {}

#[unsafe(no_mangle)]
pub extern "C" fn spvFuzzerOptionsCreate() -> Box<FuzzerOptions> {
    Box::default()
}

#[unsafe(no_mangle)]
pub extern "C" fn spvFuzzerOptionsDestroy(_: Option<Box<FuzzerOptions>>) {}

setters! { ReducerOptions:
    spvReducerOptionsSetStepLimit(steps: u32) step_limit = Some(steps);
    spvReducerOptionsSetFailOnValidationError(on: bool) fail_on_validation_error = Some(on);
    spvReducerOptionsSetTargetFunction(id: u32) target_function = Some(id);
}

setters! { FuzzerOptions:
    spvFuzzerOptionsSetRandomSeed(seed: u32) random_seed = Some(seed);
    spvFuzzerOptionsSetReplayRange(range: i32) replay_range = Some(range);
    spvFuzzerOptionsSetShrinkerStepLimit(steps: u32) shrinker_step_limit = Some(steps);
    spvFuzzerOptionsEnableReplayValidation() validates_replay = true;
    spvFuzzerOptionsEnableFuzzerPassValidation() validates_passes = true;
    spvFuzzerOptionsEnableAllPasses() has_all_passes = true;
}
