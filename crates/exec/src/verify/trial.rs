//! The comparison of one entry point: on the seeds, and then on what the search finds.

use super::budget::{Budget, weighted};
use super::compare::{Case, Compared};
use super::{Difference, Help, Side, Verification};
use crate::compile::compile;
use crate::error::{Result, Stop};
use crate::inputs::Inputs;
use crate::machine::{Recording, SUBGROUP_SIZE};
use crate::names::Names;
use crate::outcome::Place;
use crate::program::{Program, Resource};
use crate::search::{Constants, Grade, Input, Search};
use crate::{Error, ErrorKind, Number, RunLimits, RunOptions, VerifyOptions};
use std::cell::{Cell, OnceCell};
use std::collections::VecDeque;
use std::rc::Rc;

/// How many seeds may be tried for each that is wanted.
const TRIES_PER_SEED: u64 = 4;

/// How many sets of constants keep their programs. The search mostly stays with its latest.
const KEPT_PROGRAMS: usize = 6;

/// A constant that the search changed may be a length, and a vast array would take all its time.
const SPECIALIZED_BYTES: u64 = 1 << 27;

/// The programs for one set of constants.
struct Programs {
    /// The open ones, and those with the options' before them.
    varied: Vec<(u32, Number)>,
    constants: Vec<(u32, Number)>,
    limits: RunLimits,
    before: Program,
    after: OnceCell<Result<Program>>,
}

pub struct Trial<'a> {
    before: Side<'a>,
    after: Side<'a>,
    options: &'a VerifyOptions,
    /// The inputs that the options give.
    given: RunOptions,
    names: Names<'a>,
    constants: Constants<'a>,
}

/// What a trial found.
pub struct Finding {
    pub difference: Option<Difference>,
    /// The first input on which the first module wrote something, and nothing undefined to memory.
    pub defined: Option<Input>,
}

/// A trial under way.
struct Session<'a> {
    trial: &'a Trial<'a>,
    report: &'a mut Verification,
    search: Search<'a>,
    budget: Budget,
    /// The first has the defaults, and the last is the latest.
    programs: VecDeque<Rc<Programs>>,
    is_searching: bool,
    compared: u32,
    /// By block of the first module.
    reached: Vec<bool>,
    values: u64,
    undefined_values: u64,
    has_written: bool,
    first_failure: Option<Stop>,
    /// What could not be run with the default constants, and the block that it is in.
    unsupported: Option<(Stop, Option<usize>)>,
    finding: Finding,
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
        let constants = Constants::new(before.entry, after.entry.module(), &options.spec_constants);
        Trial { before, after, options, given, names, constants }
    }

    fn programs(&self, varied: &[(u32, Number)]) -> Result<Programs> {
        let constants = [&self.options.spec_constants, varied].concat();
        let mut limits = self.options.limits;
        if !varied.is_empty() {
            limits.memory_bytes = limits.memory_bytes.min(SPECIALIZED_BYTES);
        }
        let before = compile(self.before.source(&constants, limits))?;
        Ok(Programs { varied: varied.to_vec(), constants, limits, before, after: OnceCell::new() })
    }

    fn second<'b>(&self, programs: &'b Programs) -> Result<&'b Program> {
        let decode = || compile(self.after.source(&programs.constants, programs.limits));
        programs.after.get_or_init(decode).as_ref().map_err(Stop::clone)
    }

    fn with_case<T>(
        &self,
        input: &Input,
        programs: &Programs,
        work: impl FnOnce(&Case) -> T,
    ) -> Result<T> {
        let (program, options) = (&programs.before, self.options);
        let mut inputs = Inputs::given(program, &self.names, &self.given, input.seed)?;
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
            spent: Cell::new(0),
        }))
    }

    /// Adds to the report's counts. Fails if nothing could be compared.
    pub(super) fn run(&self, entries: usize, report: &mut Verification) -> Result<Finding, Error> {
        let (options, module) = (self.options, self.before.entry.module());
        let usual = self.programs(&[]).map_err(|stop| self.before.describe(&stop))?;
        self.second(&usual).map_err(|stop| self.after.describe(&stop))?;
        let fits = self.with_case(&Input::default(), &usual, |_| ());
        fits.map_err(|stop| self.before.describe(&stop))?;
        let mut session = Session {
            trial: self,
            report,
            search: Search::new(&usual.before, module, &self.constants, options),
            budget: Budget::new(options, entries),
            reached: vec![false; usual.before.blocks.len()],
            programs: [Rc::new(usual)].into(),
            is_searching: false,
            compared: 0,
            values: 0,
            undefined_values: 0,
            has_written: false,
            first_failure: None,
            unsupported: None,
            finding: Finding { difference: None, defined: None },
        };
        session.seeds()?;
        session.search()?;
        session.conclude()
    }

    pub(super) fn check_defined(&self, seeds: &[u64]) -> Result<(), Error> {
        let check = |&seed: &u64| {
            let input = Input { seed, constants: self.constants.of_seed(seed), ..Input::default() };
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

impl Session<'_> {
    fn seeds(&mut self) -> Result<(), Error> {
        let wanted = self.trial.options.seeds;
        for _ in 0..u64::from(wanted) * TRIES_PER_SEED {
            let input = self.search.next_seed();
            self.try_input(input)?;
            let is_done = self.compared >= wanted || self.finding.difference.is_some();
            if is_done || !self.budget.allows_seed() {
                break;
            }
        }
        Ok(())
    }

    fn search(&mut self) -> Result<(), Error> {
        self.is_searching = true;
        self.budget.start_search();
        loop {
            let unreached = self.reached.iter().filter(|&&reached| !reached).count();
            let is_enough = unreached == 0 && self.trial.options.quick;
            if self.finding.difference.is_some()
                || is_enough && self.has_written
                || !self.has_written && self.writes_nothing()
                || !self.budget.allows_search(unreached, self.has_written)
            {
                return Ok(());
            }
            let input = self.search.next_input();
            self.try_input(input)?;
        }
    }

    /// Whether the first module is seen to have nothing to compare.
    fn writes_nothing(&self) -> bool {
        !self.reached.contains(&false) && self.undefined_values == 0
    }

    fn try_input(&mut self, input: Input) -> Result<(), Error> {
        if self.try_within(&input, self.budget.run_limit())? == Grade::RanAway
            && (!self.has_written || self.search.ran_away_in_new_code())
            && let Some(limit) = self.budget.overran()
        {
            self.try_within(&input, limit)?;
        }
        Ok(())
    }

    fn programs(&mut self, varied: &[(u32, Number)]) -> Result<Rc<Programs>> {
        if let Some(known) = self.programs.iter().find(|known| known.varied == varied) {
            return Ok(known.clone());
        }
        let sides = [self.trial.before, self.trial.after];
        self.budget.spend(sides.iter().map(|side| side.decoding_steps()).sum());
        let programs = Rc::new(self.trial.programs(varied)?);
        let shape = |program: &Program| (program.blocks.len(), program.edges.len());
        if shape(&programs.before) != shape(&self.programs[0].before) {
            return Err(Stop::unsupported("these specialization constants"));
        }
        if self.programs.len() == KEPT_PROGRAMS {
            self.programs.remove(1);
        }
        self.programs.push_back(programs.clone());
        Ok(programs)
    }

    /// Compares the modules on an input, or drops it.
    fn try_within(&mut self, input: &Input, limit: u64) -> Result<Grade, Error> {
        let (trial, options) = (self.trial, self.trial.options);
        let programs = match self.programs(&input.constants) {
            Ok(programs) => programs,
            Err(stop) => return Ok(self.drop_input(input, None, stop)),
        };
        let is_traced = options.seeds > 1 && (self.is_searching || !options.quick);
        let mut recording = is_traced
            .then(|| self.search.recording(&programs.before, &programs.constants, options.groups));
        let mut steps = 0;
        let attempt = trial.with_case(input, &programs, |case| {
            let attempt = self.attempt(case, &programs, limit, &mut recording, &mut steps);
            self.budget.spend(case.spent.get());
            attempt
        });
        let (mut failed_at, mut is_progress) = (0, false);
        let grade = match attempt.and_then(|attempt| attempt) {
            Ok(Ok(compared)) => self.add(input, compared),
            // Constants that the second module cannot be run with may be senseless for both.
            Ok(Err(_)) if !input.constants.is_empty() => Grade::Failed,
            Ok(Err(error)) => return Err(error),
            Err(stop) => {
                failed_at = stop.inst().unwrap_or(0);
                self.drop_input(input, Some(&programs.before), stop)
            }
        };
        if let Some(recording) = recording {
            is_progress = self.search.learn(input, &programs.before, recording, grade, failed_at);
        }
        self.budget.spend(std::mem::take(&mut self.search.work));
        self.budget.ran(grade, steps, is_progress);
        Ok(grade)
    }

    /// The outer error drops the input, and the inner one means that the modules cannot be compared.
    fn attempt(
        &self,
        case: &Case,
        programs: &Programs,
        limit: u64,
        recording: &mut Option<Box<Recording>>,
        steps: &mut u64,
    ) -> Result<Result<Compared, Error>> {
        let lanes = case.inputs.invocations(case.program).min(SUBGROUP_SIZE);
        let limit = (limit / weighted(8, lanes)).saturating_mul(8);
        let mut settings = case.settings(case.limits.steps.min(limit));
        settings.recording = recording.take();
        let before = case.execute(case.program, &mut settings);
        (*recording, *steps) = (settings.recording.take(), weighted(settings.steps_taken, lanes));
        let before = before?;
        match self.trial.second(programs) {
            Ok(second) => case.compare(before, second),
            Err(stop) => Ok(Err(self.trial.after.describe(&stop))),
        }
    }

    fn drop_input(&mut self, input: &Input, program: Option<&Program>, stop: Stop) -> Grade {
        self.report.seeds_dropped += u32::from(!self.is_searching);
        if stop.kind() == ErrorKind::Unsupported && input.constants.is_empty() {
            let block = program.zip(stop.inst()).and_then(|(it, inst)| it.block_of(inst));
            self.unsupported.get_or_insert((stop.clone(), block));
        }
        let grade =
            if stop.kind() == ErrorKind::StepLimit { Grade::RanAway } else { Grade::Failed };
        self.first_failure.get_or_insert(stop);
        grade
    }

    fn add(&mut self, input: &Input, compared: Compared) -> Grade {
        self.report.seeds_compared += 1;
        self.report.seeds_explained += u32::from(compared.explained);
        self.report.values_compared += compared.values;
        self.report.executed_before += compared.executed[0];
        self.report.executed_after += compared.executed[1];
        self.reached.iter_mut().zip(&compared.reached).for_each(|(ever, now)| *ever |= now);
        self.compared += 1;
        self.values += compared.values;
        self.undefined_values += compared.undefined_values;
        self.has_written |= compared.has_written;
        self.finding.difference = compared.difference;
        if compared.has_written && !compared.has_undefined_memory {
            self.finding.defined.get_or_insert_with(|| input.clone());
        }
        if compared.has_written { Grade::Wrote } else { Grade::Finished }
    }

    fn conclude(mut self) -> Result<Finding, Error> {
        let before = self.trial.before;
        self.report_gaps();
        // Code that cannot be run might be wrong, whatever the other inputs show.
        let unsupported = self.unsupported.take();
        let unsupported = unsupported.filter(|(_, block)| block.is_none_or(|at| !self.reached[at]));
        let (kind, message) = match (self.first_failure.take(), unsupported) {
            _ if self.finding.difference.is_some() => return Ok(self.finding),
            (_, Some((stop, _))) => {
                self.report.help.clear();
                return Err(before.describe(&stop));
            }
            _ if self.values > 0 || self.writes_nothing() => return Ok(self.finding),
            _ if self.compared > 0 => (
                ErrorKind::Unsupported,
                "no seed made the first module write a defined value".into(),
            ),
            (Some(stop), _) => {
                let Error { kind, message } = before.describe(&stop);
                (kind, format!("every seed was dropped; {message}"))
            }
            (None, _) => (ErrorKind::BadOption, "no seeds were asked for".into()),
        };
        Err(Error { kind, message })
    }

    /// Tells the report what was not reached, and what would help.
    fn report_gaps(&mut self) {
        let (report, module) = (&mut *self.report, self.trial.before.entry.module());
        report.blocks += self.reached.len() as u32;
        report.blocks_reached += self.reached.iter().filter(|&&reached| reached).count() as u32;
        report.entries_without_output += u32::from(!self.has_written && self.values > 0);
        if self.finding.difference.is_some() || self.has_written && !self.reached.contains(&false) {
            return;
        }
        let program = &self.programs[0].before;
        report.add_unreached(self.search.chart.unreached(program, module, &self.reached));
        let needs_time = self.budget.is_spent() || self.budget.has_overrun();
        for help in self.search.help().into_iter().chain(needs_time.then_some(Help::Effort)) {
            if !report.help.contains(&help) {
                report.help.push(help);
            }
        }
    }
}
