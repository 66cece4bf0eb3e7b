//! The search for inputs on which a comparison means something.
//!
//! Each run leaves a [`Trace`], from which come `goals`: the edges that it did not take, the failure
//! that ended it, and what hid its results (`sensitivity`). For the goal that is worth most, `solve`
//! changes the inputs that flowed into it. Between such runs come others with fresh values.

mod chart;
mod constants;
mod dice;
mod goals;
mod sensitivity;
mod solve;
mod trace;
mod values;

pub use chart::Chart;
pub use constants::Constants;
pub use trace::{Decision, Kind, Knob, NodeId, Operand, Test, Trace, Want};

use crate::inputs::{STYLE_COUNT, Space};
use crate::machine::Recording;
use crate::program::Program;
use crate::stage::Outputs;
use crate::{Help, Number, Overrides, VerifyOptions};
use dice::Dice;
use goals::{Goal, Goals, Traced};
use rustc_hash::FxHashSet;
use sensitivity::Obstacle;
use solve::{Changes, Solver};
use spirula_spirv::Module;
use std::collections::BTreeMap;
use std::rc::{Rc, Weak};

/// One run in this many has fresh values, which catch faults that no goal leads to.
const FRESH_EVERY: u64 = 4;

/// An edge is worth the new blocks behind it, up to this many.
const MAX_WORTH: usize = 32;

/// How many of the last branches before a failure may be blamed for it.
const SUSPECTS: usize = 8;

/// How many kinds of input are suggested to the user.
const MAX_HELP: usize = 3;

/// All that picks the inputs of one run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Input {
    pub seed: u64,
    /// The open constants that do not have their defaults.
    pub constants: Vec<(u32, Number)>,
    pub overrides: Overrides,
}

/// How far a run got.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Grade {
    RanAway,
    Failed,
    Finished,
    /// It left a defined value.
    Wrote,
}

pub struct Search<'a> {
    module: &'a Module<'a>,
    constants: &'a Constants<'a>,
    pub chart: Chart,
    /// Whether results that do not show are goals.
    seeks_sensitivity: bool,
    dice: Dice,
    next_seed: u64,
    runs: u64,
    /// By block and by edge: the best run that got there.
    blocks: Vec<Option<Grade>>,
    edges: Vec<Option<Grade>>,
    /// By instruction.
    shown: Vec<bool>,
    goals: Goals,
    /// What the latest input was made for.
    attempted: Option<Goal>,
    /// The runs that finished and brought something new, with their traces while those are kept.
    corpus: Vec<(Input, Weak<Traced>)>,
    /// How often each kind of input was changed to get further.
    blamed: BTreeMap<Help, u32>,
    /// About how many steps it has taken the time of, besides the runs.
    pub work: u64,
}

impl<'a> Search<'a> {
    pub fn new(
        program: &Program,
        module: &'a Module<'a>,
        constants: &'a Constants<'a>,
        options: &VerifyOptions,
    ) -> Search<'a> {
        Search {
            module,
            constants,
            chart: Chart::new(program, module),
            seeks_sensitivity: !options.quick,
            dice: Dice(options.first_seed),
            next_seed: options.first_seed,
            runs: 0,
            blocks: vec![None; program.blocks.len()],
            edges: vec![None; program.edges.len()],
            shown: vec![false; module.inst_count()],
            goals: Goals::default(),
            attempted: None,
            corpus: Vec::new(),
            blamed: BTreeMap::new(),
            work: 0,
        }
    }

    /// The input of the next seed, as it makes it up.
    pub fn next_seed(&mut self) -> Input {
        let seed = self.next_seed;
        (self.next_seed, self.attempted) = (seed.wrapping_add(1), None);
        Input { seed, constants: self.constants.of_seed(seed), overrides: Overrides::default() }
    }

    /// An empty recording for a program that was made with `constants`.
    pub fn recording(
        &mut self,
        program: &Program,
        constants: &[(u32, Number)],
        groups: Option<[u32; 3]>,
    ) -> Box<Recording> {
        let moves_group = groups.is_none();
        // The ids of the first invocation are all zero, which hides what is done with them.
        let lane = 1 + self.dice.early(31) as u32;
        let mut recording = Box::new(Recording::new(program, lane, moves_group));
        self.constants.start(program, constants, &mut recording);
        recording
    }

    pub fn next_input(&mut self) -> Input {
        self.runs += 1;
        if !self.runs.is_multiple_of(FRESH_EVERY) {
            while let Some((goal, run, wants)) = self.best_goal() {
                let changes = self.changes_for(goal, &run, &wants);
                if !changes.is_empty() {
                    self.attempted = Some(goal);
                    let mut input = run.input.clone();
                    changes.into_iter().for_each(|(knob, value)| input.set(knob, value));
                    return input;
                }
                // Each attempt has its cost, which the caller has to see in time.
                if self.dice.one_in(8) {
                    break;
                }
            }
        }
        self.fresh_input()
    }

    fn best_goal(&mut self) -> Option<(Goal, Rc<Traced>, Vec<Want>)> {
        self.work += self.goals.len() as u64 / 2;
        let Search { chart, blocks, edges, shown, goals, .. } = self;
        let is_new = |block: usize| blocks[block] < Some(Grade::Wrote);
        goals.attempt(|goal, run| match goal {
            Goal::Edge(edge, block) => {
                let mut seen = FxHashSet::default();
                let enter = |block: u32| is_new(block as usize) && seen.insert(block);
                let behind = 0.5 + chart.region(block, MAX_WORTH, enter).len() as f64;
                match edges[edge as usize] {
                    Some(Grade::Wrote) => 0.0,
                    // What stands in the way then lies further on, and is a goal of its own.
                    Some(_) => 0.02 * behind,
                    None if run.grade < Grade::Finished => 0.1 * behind,
                    None => behind,
                }
            }
            Goal::Finish(_) => {
                let reached = run.reached.iter().enumerate().filter(|(_, reached)| **reached);
                2.0 * reached.filter(|&(block, _)| is_new(block)).count().min(MAX_WORTH) as f64
            }
            Goal::Show(Obstacle::ZeroOperand(inst, _) | Obstacle::Undefined(inst))
                if shown[inst as usize] =>
            {
                0.0
            }
            Goal::Show(Obstacle::ZeroOperand(..)) => 0.7,
            Goal::Show(_) => 1.0,
        })
    }

    fn changes_for(&mut self, goal: Goal, run: &Traced, wants: &[Want]) -> Changes {
        let is_failure = matches!(goal, Goal::Finish(_));
        // A constant also acts in ways that no trace has: as a length, or the size of the workgroup.
        let changes = if is_failure && !self.constants.is_empty() && self.dice.one_in(6) {
            Changes::from_iter(self.constants.any_change(&mut self.dice))
        } else if let Some(&want) = self.dice.pick_early(wants) {
            let mut solver = Solver::new(&run.trace, &mut self.dice);
            let changes = solver.steer(want);
            self.work += solver.work;
            changes
        } else {
            Changes::new()
        };
        for (knob, _) in changes.iter().filter(|_| !matches!(goal, Goal::Show(_))) {
            let help = match *knob {
                Knob::Constant { id, .. } => Some(Help::Constant(id)),
                Knob::Input { spot, .. } => match spot.space {
                    Space::Image => None,
                    Space::Location => Some(Help::Input(spot.numbers[0] as u32)),
                    Space::Group => Some(Help::Groups),
                    _ => spot.binding().map(Help::Buffer),
                },
            };
            help.into_iter().for_each(|help| *self.blamed.entry(help).or_default() += 1);
        }
        changes
    }

    /// A new seed, alone or with what made an earlier run go far; or such a run, shaken.
    fn fresh_input(&mut self) -> Input {
        let mut input = self.next_seed();
        let at = self.corpus.len().saturating_sub(1 + self.dice.early(self.corpus.len()));
        let Some((old, run)) = self.corpus.get(at).filter(|_| !self.dice.one_in(4)) else {
            return input;
        };
        if self.dice.one_in(2) {
            // With another seed, a replay would also vary the constants that are not listed.
            if !self.constants.keeps_defaults(input.seed) {
                input.seed ^= STYLE_COUNT;
            }
            return Input { seed: input.seed, ..old.clone() };
        }
        input = old.clone();
        let run = run.upgrade();
        for _ in 0..=self.dice.early(6) {
            let change = match run
                .as_ref()
                .and_then(|run| Some((run, self.dice.pick(&run.trace.knobs)?)))
            {
                Some((run, &(knob, node))) if self.constants.is_empty() || !self.dice.one_in(4) => {
                    let old = run.trace.scalar(Operand { node, ty: run.trace[node].ty });
                    values::any(knob, old, &mut self.dice).map(|value| (knob, value))
                }
                _ => self.constants.any_change(&mut self.dice),
            };
            change.into_iter().for_each(|(knob, value)| input.set(knob, value));
        }
        input
    }

    /// Takes in a run, and says whether it got further than all before it. `failed_at` is the
    /// instruction that ended it.
    pub fn learn(
        &mut self,
        input: &Input,
        program: &Program,
        mut recording: Box<Recording>,
        grade: Grade,
        failed_at: u32,
    ) -> bool {
        let mut reached = vec![false; self.blocks.len()];
        reached[0] = true;
        let taken = program.edges.iter().zip(&recording.taken).filter(|(_, taken)| **taken);
        taken.for_each(|(edge, _)| reached[edge.turn.block() as usize] = true);
        for &first in &program.functions {
            let step = program.blocks[first as usize].first_step;
            reached[first as usize] |= recording.visits[step as usize].1 != 0;
        }
        let mut is_progress = raise(&mut self.blocks, &reached, grade)
            | raise(&mut self.edges, &recording.taken, grade);
        let mut obstacles = Vec::new();
        if grade == Grade::Wrote && self.seeks_sensitivity {
            let outputs = program.outputs.iter().filter(|_| program.stage.outputs == Outputs::Own);
            let outputs = outputs.map(|port| recording.slots[port.slot as usize]);
            let conditions = recording.trace.decisions.iter().map(|decision| decision.node);
            let seen = outputs.chain(conditions).chain(recording.effects.iter().copied());
            let findings = sensitivity::examine(&recording.trace, seen, &mut self.shown);
            (self.work, obstacles) = (self.work + findings.work, findings.obstacles);
            is_progress |= findings.newly_shown > 0;
        }
        match self.attempted.take() {
            Some(goal @ Goal::Finish(_)) if grade >= Grade::Finished => self.goals.close(goal),
            Some(goal @ Goal::Show(_)) if is_progress => self.goals.close(goal),
            _ => {}
        }
        let suspects = self.suspects(program, &recording, grade);
        let trace = std::mem::replace(&mut recording.trace, Trace::new());
        self.work += 2 * trace.nodes.len() as u64 + program.steps.len() as u64 / 16;
        let run = Rc::new(Traced { input: input.clone(), trace, grade, reached });
        self.offer_edges(program, &run, &recording.taken);
        for (obstacle, want) in obstacles {
            self.goals.offer(Goal::Show(obstacle), &run, &[want], &mut self.dice);
        }
        if grade < Grade::Finished {
            let goal = Goal::Finish(if grade == Grade::RanAway { 0 } else { failed_at });
            is_progress |= self.goals.offer(goal, &run, &suspects, &mut self.dice);
        } else if is_progress {
            self.corpus.push((run.input.clone(), Rc::downgrade(&run)));
        }
        self.goals.keep(run);
        is_progress
    }

    fn offer_edges(&mut self, program: &Program, run: &Rc<Traced>, taken: &[bool]) {
        for decision in &run.trace.decisions {
            let node = &run.trace[decision.node];
            if !node.steerable && !node.guarded {
                continue;
            }
            for (edge, value) in chart::ways(&program.steps[decision.step as usize].action) {
                if !taken[edge as usize] && self.edges[edge as usize] < Some(Grade::Wrote) {
                    let test = value.map_or(Test::IsNot(node.bits), Test::Is);
                    let goal = Goal::Edge(edge, program.edges[edge as usize].turn.block());
                    let want = Want { node: decision.node, test };
                    self.goals.offer(goal, run, &[want], &mut self.dice);
                }
            }
        }
    }

    /// What might have kept a run from failing: the remedy for its last operation, or another way at
    /// one of its last branches.
    fn suspects(&mut self, program: &Program, recording: &Recording, grade: Grade) -> Vec<Want> {
        let trace = &recording.trace;
        let remedy = match grade {
            Grade::RanAway => None,
            Grade::Failed => recording.remedy.filter(|want| trace[want.node].steerable),
            _ => return Vec::new(),
        };
        // One visit of each branch; of a loop's test one of the first few, for a short loop.
        let mut by_step = BTreeMap::new();
        for decision in trace.decisions.iter().filter(|decision| trace[decision.node].steerable) {
            let (visit, node) = by_step.entry(decision.step as usize).or_insert((0, 0));
            *visit += 1;
            if *visit <= 2 || (*visit <= 8 && self.dice.one_in(*visit)) {
                *node = decision.node;
            }
        }
        let ends_loop = |step: usize| self.chart.may_end_loop(self.module, &program.steps[step]);
        let mut branches = Vec::from_iter(by_step);
        branches.retain(|&(step, _)| grade == Grade::Failed || ends_loop(step));
        branches.sort_by_key(|&(step, _)| std::cmp::Reverse(recording.visits[step].1));
        let flips = branches.into_iter().take(SUSPECTS);
        let flips = flips.map(|(_, (_, node))| Want { node, test: Test::IsNot(trace[node].bits) });
        // The remedy is there twice, to be picked more often.
        remedy.into_iter().chain(remedy).chain(flips).collect()
    }

    /// Whether runs that reached their limit got to blocks that no finished run did.
    pub fn ran_away_in_new_code(&self) -> bool {
        self.blocks.contains(&Some(Grade::RanAway))
    }

    /// The inputs that most often stood in the way.
    pub fn help(&self) -> Vec<Help> {
        let mut blamed = Vec::from_iter(&self.blamed);
        blamed.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        blamed.into_iter().take(MAX_HELP).map(|(&help, _)| help).collect()
    }
}

/// Raises to `grade` those that a run `reached`, and says whether any was below.
fn raise(grades: &mut [Option<Grade>], reached: &[bool], grade: Grade) -> bool {
    let below = grades.iter_mut().zip(reached).filter(|(old, now)| **now && **old < Some(grade));
    below.map(|(old, _)| *old = Some(grade)).count() > 0
}
