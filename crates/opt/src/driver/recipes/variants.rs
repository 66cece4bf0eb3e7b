//! Variants of one module, by the values of its specialization constants.
//!
//! The module is taken to be optimized already, so a variant gets only the passes that follow up
//! on new constants.

use super::function::{CLEAN, CLEAN_MEMORY, FOLLOW_CONSTANTS, PROPAGATE, UNROLL};
use super::optimize::{DEAD_FUNCTIONS, DEAD_GLOBALS, has_several_functions};
use super::script::Part::{self, IfChangedBy, WhileChangedBy};
use super::script::Stage::{self, Walk, When};
use super::script::{run_parts, run_stages};
use crate::passes::simplify::spec::{self, Assignment, SpecConstants};
use crate::{Driver, Error, Observer, Options, finish};
use spirula_ir::Module;

/// Code first: the branches that a constant decides hold the last uses of functions and globals.
const STAGES: &[Stage] =
    &[Walk(follow_constants), When(has_several_functions, &[DEAD_FUNCTIONS]), DEAD_GLOBALS];

/// Each round of unrolling may make the bounds of one more level of a nest constant.
const MAX_LEVELS: usize = 8;

/// Comes first, if it is asked for. Propagation finds the bounds that go round an outer loop.
const UNROLLING: &[Part] = &[
    CLEAN,
    IfChangedBy(&[PROPAGATE], &[CLEAN]),
    WhileChangedBy(&[UNROLL], &[CLEAN, CLEAN_MEMORY], MAX_LEVELS),
];

/// A module that is imported once, and copied for each variant.
pub struct Template {
    module: Module,
    constants: SpecConstants,
    options: Options,
    /// Whether a variant's loops are unrolled, as `-O` would with the same constants.
    pub unrolls: bool,
}

impl Template {
    /// The name of the pass that puts the values in.
    pub const FIRST_PASS: &str = "specialize";

    pub fn new(input: &spirula_spirv::Module, options: Options) -> Result<Template, Error> {
        let module = Module::import(input)?;
        Ok(Template {
            constants: SpecConstants::new(&module.globals),
            module,
            options,
            unrolls: false,
        })
    }

    pub fn constants(&self) -> &SpecConstants {
        &self.constants
    }

    /// With `freeze_rest`, the constants without an assignment take their defaults.
    pub fn variant(
        &self,
        assignments: &[Assignment],
        freeze_rest: bool,
        observer: &mut dyn Observer,
    ) -> Result<Vec<u32>, Error> {
        // What stays open can be given a value later, even if this variant does not use it.
        let options = Options { preserve_spec_constants: !freeze_rest, ..self.options.clone() };
        let mut driver = Driver::new(self.module.clone(), options, observer);
        driver.on_module(Self::FIRST_PASS, |module, _| {
            spec::specialize(module, assignments, freeze_rest)
        })?;
        if self.unrolls {
            for position in 0..driver.module.functions.len() {
                run_parts(&mut driver, position, UNROLLING)?;
            }
        }
        run_stages(&mut driver, STAGES)?;
        finish(&mut driver.module, &driver.context)
    }
}

fn follow_constants(driver: &mut Driver) -> Result<(), Error> {
    (0..driver.module.functions.len())
        .try_for_each(|position| run_parts(driver, position, FOLLOW_CONSTANTS))
}
