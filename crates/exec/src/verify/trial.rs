//! An entry point of two modules, and how an input becomes their programs and what those read.

use super::Side;
use super::compare::Case;
use super::session::{Finding, Session};
use super::wires::Wires;
use crate::error::{Result, Stop};
use crate::inputs::Inputs;
use crate::names::Names;
use crate::outcome::Place;
use crate::program::{Program, Resource};
use crate::report::Verification;
use crate::search::{Constants, Input};
use crate::{Error, Number, RunLimits, RunOptions, VerifyOptions};
use std::cell::{Cell, OnceCell, RefCell};

/// A constant that the search changed may be a length, and a vast array would take all its time.
const SPECIALIZED_BYTES: u64 = 1 << 27;

/// The programs for one set of constants.
pub struct Programs {
    /// The open ones, and those with the options' before them.
    pub varied: Vec<(u32, Number)>,
    pub constants: Vec<(u32, Number)>,
    limits: RunLimits,
    pub before: Program,
    after: OnceCell<Result<Program>>,
}

pub struct Trial<'a> {
    pub(super) before: Side<'a>,
    pub(super) after: Side<'a>,
    pub options: &'a VerifyOptions,
    /// The inputs that the options give.
    given: RunOptions,
    names: Names<'a>,
    /// As each module has them. The seeds follow the first.
    pub constants: [Constants<'a>; 2],
    /// Takes the outputs that only the next stage of a chain sees.
    pub onward: Option<&'a RefCell<Wires>>,
}

impl<'a> Trial<'a> {
    pub(super) fn new(before: Side<'a>, after: Side<'a>, options: &'a VerifyOptions) -> Trial<'a> {
        let given = RunOptions {
            buffers: options.buffers.clone(),
            inputs: options.inputs.clone(),
            aliases: options.aliases.clone(),
            groups: options.groups,
            workgroup_size: options.workgroup_size,
            ..RunOptions::default()
        };
        let names = Names::new(before.entry.module());
        let constants = [(before, after), (after, before)].map(|(own, other)| {
            // In a chain, what a constant gave may have gone to the next stage.
            let other = if own.feed.is_some() { before } else { other };
            Constants::new(own.entry, other.entry.module(), &options.spec_constants)
        });
        Trial { before, after, options, given, names, constants, onward: None }
    }

    pub fn programs(&self, varied: &[(u32, Number)]) -> Result<Programs> {
        let constants = [&self.options.spec_constants, varied].concat();
        let mut limits = self.options.limits;
        if !varied.is_empty() {
            limits.memory_bytes = limits.memory_bytes.min(SPECIALIZED_BYTES);
        }
        let before = self.before.compile(&constants, limits, false)?;
        Ok(Programs { varied: varied.to_vec(), constants, limits, before, after: OnceCell::new() })
    }

    pub fn second<'b>(&self, programs: &'b Programs) -> Result<&'b Program> {
        let decode = || self.after.compile(&programs.constants, programs.limits, false);
        programs.after.get_or_init(decode).as_ref().map_err(Stop::clone)
    }

    pub fn with_case<T>(
        &self,
        input: &Input,
        programs: &Programs,
        work: impl FnOnce(&Case) -> T,
    ) -> Result<T> {
        let (program, options) = (&programs.before, self.options);
        let mut inputs = Inputs::given(program, |id| self.names.of(id), &self.given, input.seed)?;
        inputs.overrides = options.overrides.with(&input.overrides);
        if options.clear_outputs {
            inputs.clear_outputs();
        }
        // Flat inputs are the same throughout a quad, so only a second one can make them diverge.
        let is_array = |resource: &Resource| {
            program.types.without_arrays(resource.variable.ty) != resource.variable.ty
        };
        if program.has_uniform_operands || program.resources.iter().any(is_array) {
            inputs.quads = 2;
        }
        Ok(work(&Case {
            sides: [self.before, self.after],
            program,
            dispatch: inputs.dispatch(program, options.groups)?,
            inputs: &inputs,
            constants: &programs.constants,
            limits: programs.limits,
            options,
            onward: self.onward,
            spent: Cell::new(0),
            heaviness: Cell::new(0),
        }))
    }

    /// Adds to the report's counts. Fails if nothing could be compared.
    pub(super) fn run(&self, entries: usize, report: &mut Verification) -> Result<Finding, Error> {
        let usual = self.programs(&[]).map_err(|stop| self.before.describe(&stop))?;
        self.second(&usual).map_err(|stop| self.after.describe(&stop))?;
        let fits = self.with_case(&Input::default(), &usual, |_| ());
        fits.map_err(|stop| self.before.describe(&stop))?;
        Session::new(self, usual, entries, report).run()
    }

    pub(super) fn check_defined(&self, seeds: &[u64]) -> Result<(), Error> {
        let check = |&seed: &u64| {
            let input =
                Input { seed, constants: self.constants[0].of_seed(seed), ..Input::default() };
            self.with_case(&input, &self.programs(&input.constants)?, |case| {
                let outcome = case.execute(case.program, &mut case.settings(case.limits.steps))?;
                let undefined = |&place: &Place| {
                    matches!(place, Place::Memory { .. }) && outcome.value(place).is_none()
                };
                match outcome.places().iter().any(undefined) {
                    true => {
                        Err(Stop::undefined("an undefined value is left in a buffer or an image"))
                    }
                    false => Ok(()),
                }
            })?
        };
        seeds.iter().try_for_each(check).map_err(|stop| self.before.describe(&stop))
    }
}
