//! The comparison of one entry point: on the seeds, and then on what the search finds.

use super::budget::{Budget, weighted};
use super::compare::{Case, Compared};
use super::trial::{Programs, Trial};
use crate::error::{Result, Stop};
use crate::machine::Recording;
use crate::program::{Program, SUBGROUP_SIZE};
use crate::report::{Difference, Help, Verification};
use crate::search::{Grade, Input, Search};
use crate::{Error, ErrorKind, Number};
use std::collections::VecDeque;
use std::rc::Rc;

/// How many seeds may be tried for each that is wanted.
const TRIES_PER_SEED: u64 = 4;

/// How many sets of constants keep their programs. The search mostly stays with its latest.
const KEPT_PROGRAMS: usize = 6;

/// One run in this many has fresh values, which catch faults that no goal leads to.
const FRESH_EVERY: u64 = 5;

/// What a trial found.
pub struct Finding {
    pub difference: Option<Difference>,
    /// The first input on which the first module wrote something, and nothing undefined to memory.
    pub defined: Option<Input>,
}

/// A trial under way.
pub struct Session<'a> {
    trial: &'a Trial<'a>,
    report: &'a mut Verification,
    search: Search<'a>,
    /// Through the second module. Inlining, unrolling and unswitching make copies, of which the first
    /// module's coverage says nothing.
    second_search: Option<Search<'a>>,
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

impl<'a> Session<'a> {
    /// `usual` has the default constants.
    pub fn new(
        trial: &'a Trial<'a>,
        usual: Programs,
        entries: usize,
        report: &'a mut Verification,
    ) -> Session<'a> {
        let (options, [before, after]) =
            (trial.options, [trial.before, trial.after].map(|side| side.entry.module()));
        let is_thorough = !options.quick && options.seeds > 1 && before.words() != after.words();
        let second = trial.second(&usual).ok().filter(|_| is_thorough);
        Session {
            trial,
            report,
            search: Search::new(&usual.before, before, &trial.constants[0], options),
            second_search: second
                .map(|program| Search::new(program, after, &trial.constants[1], options)),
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
        }
    }

    pub fn run(mut self) -> Result<Finding, Error> {
        self.seeds()?;
        self.search()?;
        self.conclude()
    }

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
        for turn in 0.. {
            let unreached = self.reached.iter().filter(|&&reached| !reached).count();
            let is_enough = unreached == 0 && self.trial.options.quick;
            if self.finding.difference.is_some()
                || is_enough && self.has_written
                || !self.has_written && self.writes_nothing()
                || !self.budget.allows_search(unreached, self.has_written)
            {
                break;
            }
            let input = self.next_input(turn);
            self.try_input(input)?;
        }
        Ok(())
    }

    fn next_input(&mut self, turn: u64) -> Input {
        let mut searches = [Some(&mut self.search), self.second_search.as_mut()];
        searches.rotate_left((turn % 2) as usize);
        let steering =
            searches.into_iter().flatten().filter(|_| turn % FRESH_EVERY < FRESH_EVERY - 1);
        let steered = steering.filter_map(Search::steered_input).next();
        steered.unwrap_or_else(|| self.search.fresh_input())
    }

    /// Whether the first module is seen to have nothing to compare.
    fn writes_nothing(&self) -> bool {
        !self.reached.contains(&false) && self.undefined_values == 0
    }

    fn try_input(&mut self, input: Input) -> Result<(), Error> {
        let oddity = self.trial.constants[0].oddity(&input.constants);
        if self.try_within(&input, self.budget.run_limit(oddity))? == Grade::RanAway
            && oddity == 0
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
        if !self.search.chart.fits(&programs.before) {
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
        let start = || self.search.recording(&programs.before, &programs.constants, options.groups);
        let mut recordings = [is_traced.then(start), None];
        let mut steps = 0;
        let attempt = trial.with_case(input, &programs, |case| {
            let attempt = self.attempt(case, &programs, limit, &mut recordings, &mut steps);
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
        let [first, second] = recordings;
        if let Some(recording) = first {
            is_progress = self.search.learn(input, &programs.before, recording, grade, failed_at);
        }
        if let Some((search, recording)) = self.second_search.as_mut().zip(second)
            && let Ok(program) = trial.second(&programs)
            && grade >= Grade::Finished
            && search.learn(input, program, recording, grade, 0)
            && !std::mem::replace(&mut is_progress, true)
        {
            self.search.adopt(input);
        }
        for search in self.second_search.iter_mut().chain([&mut self.search]) {
            self.budget.spend(std::mem::take(&mut search.work));
        }
        self.budget.ran(grade, steps, is_progress);
        Ok(grade)
    }

    /// The outer error drops the input, and the inner one means that the modules cannot be compared.
    fn attempt(
        &mut self,
        case: &Case,
        programs: &Programs,
        limit: u64,
        [first, second]: &mut [Option<Box<Recording>>; 2],
        steps: &mut u64,
    ) -> Result<Result<Compared, Error>> {
        let lanes = case.inputs.invocations(case.program).min(SUBGROUP_SIZE);
        let limit = (limit / weighted(16, lanes)).saturating_mul(16);
        let (before, taken) = case.record(case.program, case.limits.steps.min(limit), first);
        *steps = weighted(taken, lanes);
        let (before, trial) = (before?, self.trial);
        let program = match trial.second(programs) {
            Ok(program) => program,
            Err(stop) => return Ok(Err(trial.after.describe(&stop))),
        };
        let search = self.second_search.as_mut().filter(|search| search.chart.fits(program));
        *second = search.map(|it| it.recording(program, &programs.constants, trial.options.groups));
        case.compare(before, program, second)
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
