//! The search for inputs on which a comparison means something.
//!
//! Each run leaves a [`Trace`], from which come `goals`: the edges that it did not take, the failure
//! that ended it, the loops that it left early, and what hid its results (`sensitivity`). For the goal that is worth most, `solve`
//! changes the inputs that flowed into it. Between such runs come others with fresh values.

mod chart;
mod constants;
mod dice;
mod goals;
mod learn;
mod sensitivity;
mod solve;
mod values;

pub use chart::Chart;
pub use constants::Constants;

use crate::inputs::mix;
use crate::machine::Recording;
use crate::overrides::Space;
use crate::program::Program;
use crate::trace::{Knob, NodeId, Operand, Want};
use crate::{Help, Number, Overrides, VerifyOptions};
use dice::Dice;
use goals::{Goal, Goals, Traced};
use rustc_hash::FxHashSet;
use sensitivity::Obstacle;
use solve::{Changes, Solver};
use spirula_spirv::Module;
use std::collections::BTreeMap;
use std::rc::{Rc, Weak};

/// How many goals may yield no input in a row before the caller gets to count their cost.
const MAX_VAIN_ATTEMPTS: u32 = 8;

/// An edge is worth twice the new blocks behind it, up to this many. A hidden result is worth 1.
const MAX_WORTH: usize = 32;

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

impl Input {
    fn fingerprint(&self) -> u64 {
        format!("{self:?}").bytes().fold(0, |hash, byte| mix(hash, byte.into()))
    }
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
    constants: &'a Constants<'a>,
    pub chart: Chart,
    /// Whether results that do not show are goals.
    seeks_sensitivity: bool,
    dice: Dice,
    next_seed: u64,
    /// By block and by edge: the best run that got there.
    blocks: Vec<Option<Grade>>,
    edges: Vec<Option<Grade>>,
    /// By edge: whether its loop has gone round a few times.
    repeated: Vec<bool>,
    /// By instruction.
    shown: Vec<bool>,
    goals: Goals,
    /// The fingerprints of the inputs so far.
    tried: FxHashSet<u64>,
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
        module: &Module,
        constants: &'a Constants<'a>,
        options: &VerifyOptions,
    ) -> Search<'a> {
        Search {
            constants,
            chart: Chart::new(program),
            seeks_sensitivity: !options.quick,
            dice: Dice(options.first_seed),
            next_seed: options.first_seed,
            blocks: vec![None; program.blocks.len()],
            edges: vec![None; program.edges.len()],
            repeated: vec![false; program.edges.len()],
            shown: vec![false; module.inst_count()],
            goals: Goals::default(),
            tried: FxHashSet::default(),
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

    /// An input for the goal that is worth most.
    pub fn steered_input(&mut self) -> Option<Input> {
        for _ in 0..MAX_VAIN_ATTEMPTS {
            let (goal, run, wants) = self.best_goal()?;
            let changes = self.changes_for(goal, &run, &wants);
            let mut input = run.input.clone();
            changes.into_iter().for_each(|(knob, value)| input.set(knob, value));
            if !self.tried.contains(&input.fingerprint()) {
                self.attempted = Some(goal);
                return Some(input);
            }
        }
        None
    }

    /// Makes an input that another search got further with a start for fresh ones.
    pub fn adopt(&mut self, input: &Input) {
        self.corpus.push((input.clone(), Weak::new()));
    }

    fn best_goal(&mut self) -> Option<(Goal, Rc<Traced>, Vec<Want>)> {
        self.work += self.goals.len() as u64 / 2;
        let Search { chart, blocks, edges, repeated, shown, goals, .. } = self;
        let is_new = |block: usize| blocks[block] < Some(Grade::Wrote);
        let worth = |goal, run: &Traced| match goal {
            Goal::Edge(edge, block) => {
                let mut seen = FxHashSet::default();
                let enter = |block: u32| is_new(block as usize) && seen.insert(block);
                let behind = 0.5 + 2.0 * chart.region(block, MAX_WORTH, enter).len() as f64;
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
                4.0 * reached.filter(|&(block, _)| is_new(block)).count().min(MAX_WORTH) as f64
            }
            Goal::Show(Obstacle::ZeroOperand(inst, _) | Obstacle::Undefined(inst))
                if shown[inst as usize] =>
            {
                0.0
            }
            Goal::Show(Obstacle::ZeroOperand(..)) => 0.7,
            Goal::Show(_) => 1.0,
            Goal::Repeat(edge) if repeated[edge as usize] => 0.0,
            Goal::Repeat(_) => 1.5,
        };
        goals.attempt(|goal, run| worth(goal, run) / f64::from((1 + run.oddity).pow(2)))
    }

    fn changes_for(&mut self, goal: Goal, run: &Traced, wants: &[Want]) -> Changes {
        let is_failure = matches!(goal, Goal::Finish(_));
        // A constant also acts in ways that no trace has: as a length, or the size of the workgroup.
        let changes = if is_failure && !self.constants.is_empty() && self.dice.one_in(6) {
            Changes::from_iter(self.constants.any_change(&mut self.dice))
        } else if let Some(&want) = self.dice.pick_early(wants) {
            // What shows a result has to leave the way from there to the output as it is.
            let horizon = if matches!(goal, Goal::Show(_)) { NodeId::MAX } else { want.node };
            let mut solver = Solver::new(&run.trace, horizon, &mut self.dice);
            let changes = solver.steer(want);
            self.work += solver.work;
            changes
        } else {
            Changes::new()
        };
        for (knob, _) in changes.iter().filter(|_| matches!(goal, Goal::Edge(..) | Goal::Finish(_)))
        {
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
    pub fn fresh_input(&mut self) -> Input {
        let mut input = self.next_seed();
        let mut pick = || {
            let back = self.dice.early(self.corpus.len());
            self.corpus.iter().nth_back(back)
        };
        let picked = [pick(), pick()].into_iter().flatten();
        let plainer = picked.min_by_key(|(old, _)| self.constants.oddity(&old.constants));
        let Some((old, run)) = plainer.filter(|_| !self.dice.one_in(4)) else { return input };
        // A replay takes from the seed the constants that are not listed.
        let is_listed = |id: u32| old.constants.iter().any(|listed| listed.0 == id);
        if input.constants.iter().all(|varied| is_listed(varied.0)) && !self.dice.one_in(3) {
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
