//! `spv_optimizer_options_t`

use crate::boundary::setters;
use crate::validate::ValidatorOptions;
use spirula_spirv::DEFAULT_MAX_ID_BOUND;

pub struct OptimizerOptions {
    pub(super) run_validator: bool,
    pub(super) validator: ValidatorOptions,
    pub(super) max_id_bound: u32,
    pub(super) preserve_bindings: bool,
    pub(super) preserve_spec_constants: bool,
}

impl Default for OptimizerOptions {
    fn default() -> Self {
        OptimizerOptions {
            run_validator: true,
            validator: ValidatorOptions::default(),
            max_id_bound: DEFAULT_MAX_ID_BOUND,
            preserve_bindings: false,
            preserve_spec_constants: false,
        }
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn spvOptimizerOptionsCreate() -> Box<OptimizerOptions> {
    Box::default()
}

#[unsafe(no_mangle)]
pub extern "C" fn spvOptimizerOptionsDestroy(_: Option<Box<OptimizerOptions>>) {}

setters! { OptimizerOptions:
    spvOptimizerOptionsSetRunValidator(on: bool) run_validator = on;
    spvOptimizerOptionsSetValidatorOptions(given: Option<&ValidatorOptions>)
        validator = given.cloned().unwrap_or_default();
    spvOptimizerOptionsSetMaxIdBound(bound: u32) max_id_bound = bound;
    spvOptimizerOptionsSetPreserveBindings(on: bool) preserve_bindings = on;
    spvOptimizerOptionsSetPreserveSpecConstants(on: bool) preserve_spec_constants = on;
}
