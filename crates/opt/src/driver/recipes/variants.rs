//! Variants of one module, by the values of its specialization constants.
//!
//! The module is taken to be optimized already, so a variant gets only the passes that follow up
//! on new constants.

use super::Body;
use crate::passes::simplify::spec::{self, Assignment, SpecConstants};
use crate::passes::{calls, module};
use crate::{Driver, Error, Observer, Options, finish};
use spirula_ir::Module;

/// A module that is imported once, and copied for each variant.
pub struct Template {
    module: Module,
    constants: SpecConstants,
    options: Options,
}

impl Template {
    /// The name of the pass that puts the values in.
    pub const FIRST_PASS: &str = "specialize";

    pub fn new(input: &spirula_spirv::Module, options: Options) -> Result<Template, Error> {
        let module = Module::import(input)?;
        Ok(Template { constants: SpecConstants::new(&module.globals), module, options })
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
        for position in 0..driver.module.functions.len() as u32 {
            if let Some(mut body) = Body::new(&mut driver, position) {
                body.follow_constants()?;
            }
        }
        if driver.module.functions.len() > 1 {
            driver.on_module("dead functions", calls::remove_dead_functions)?;
        }
        driver.on_module("dead globals", module::remove_dead_globals)?;
        finish(&mut driver.module, &driver.context)
    }
}
