//! What the search has yet to bring about, and for each a run from which it might.

use super::sensitivity::Obstacle;
use super::{Dice, Grade, Input};
use crate::trace::{Trace, Want};
use std::collections::{BTreeMap, VecDeque};
use std::rc::{Rc, Weak};

/// The nodes of all traces that are kept: about 60 MB. The oldest go first.
const KEPT_NODES: usize = 1_000_000;

/// A run that is this many times shorter is a better start, since more attempts fit in the effort.
const CHEAPER: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Goal {
    /// To take an edge, which leads to this block, in a run that writes something.
    Edge(u32, u32),
    /// To get past the failure of the step at this instruction; 0 for the step limit.
    Finish(u32),
    Show(Obstacle),
    /// To go round a loop a few times before it is left by this edge.
    Repeat(u32),
}

impl Goal {
    /// Each attempt takes another value and often another run, so several are worth making: most
    /// for what may stand before much code.
    fn attempts(self) -> u32 {
        match self {
            Goal::Edge(..) | Goal::Finish(_) => 24,
            Goal::Show(_) => 3,
            Goal::Repeat(_) => 4,
        }
    }
}

pub struct Traced {
    pub input: Input,
    pub trace: Trace,
    pub grade: Grade,
    /// The steps that it took.
    pub steps: u32,
    /// Of its constants.
    pub oddity: u32,
    /// By block.
    pub reached: Vec<bool>,
}

struct Entry {
    run: Weak<Traced>,
    /// Any of these may do it; the first is the most likely.
    wants: Vec<Want>,
    attempts: u32,
    /// Whether it has been attempted from this run.
    is_stale: bool,
    /// What reaching it was worth when it was last asked; that only falls.
    worth: f64,
}

#[derive(Default)]
pub struct Goals {
    entries: BTreeMap<Goal, Entry>,
    runs: VecDeque<Rc<Traced>>,
}

impl Goals {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Keeps a run for as long as something points to it and there is room.
    pub fn keep(&mut self, run: Rc<Traced>) {
        self.runs.push_back(run);
        self.runs.retain(|run| Rc::weak_count(run) > 0);
        let mut nodes: usize = self.runs.iter().map(|run| run.trace.nodes.len()).sum();
        while nodes > KEPT_NODES
            && let Some(oldest) = self.runs.pop_front()
        {
            nodes -= oldest.trace.nodes.len();
        }
    }

    /// Says whether the goal is new.
    pub fn offer(&mut self, goal: Goal, run: &Rc<Traced>, wants: &[Want], dice: &mut Dice) -> bool {
        let (weak, worth) = (Rc::downgrade(run), f64::INFINITY);
        let Some(entry) = self.entries.get_mut(&goal) else {
            let wants = wants.to_vec();
            self.entries
                .insert(goal, Entry { run: weak, wants, attempts: 0, is_stale: false, worth });
            return true;
        };
        let is_better = entry.run.upgrade().is_none_or(|old| match goal {
            Goal::Finish(_) => run.oddity <= old.oddity || dice.one_in(4),
            // Of the visits of one run any may be the one to change, and the first is often special.
            _ if Rc::ptr_eq(&old, run) => dice.one_in(3),
            _ if old.oddity != run.oddity && old.grade.min(run.grade) >= Grade::Finished => {
                run.oddity < old.oddity || (entry.is_stale && old.grade < run.grade)
            }
            Goal::Edge(..) if old.grade == run.grade && run.steps < old.steps / CHEAPER => true,
            _ => old.grade < run.grade || (old.grade == run.grade && entry.is_stale),
        });
        if is_better {
            (entry.run, entry.is_stale, entry.worth) = (weak, false, worth);
            wants.clone_into(&mut entry.wants);
        }
        false
    }

    /// Forgets a goal and its attempts, until it is offered again.
    pub fn close(&mut self, goal: Goal) {
        self.entries.remove(&goal);
    }

    /// Counts the latest attempt twice more, since it took the time of many.
    pub fn discourage(&mut self, goal: Goal) {
        self.entries.entry(goal).and_modify(|entry| entry.attempts += 2);
    }

    /// The goal that is worth most for the attempts that it has had, with where to start from.
    pub fn attempt(
        &mut self,
        worth: impl Fn(Goal, &Traced) -> f64,
    ) -> Option<(Goal, Rc<Traced>, Vec<Want>)> {
        loop {
            let score = |entry: &Entry| entry.worth / f64::from(1 + entry.attempts).powi(2);
            let open = (self.entries.iter_mut())
                .filter(|(goal, entry)| entry.worth > 0.0 && entry.attempts < goal.attempts());
            let (&goal, entry) = open.max_by(|a, b| score(a.1).total_cmp(&score(b.1)))?;
            let run = entry.run.upgrade();
            let now = run.as_ref().map_or(0.0, |run| worth(goal, run));
            if now >= entry.worth {
                (entry.attempts, entry.is_stale) = (entry.attempts + 1, true);
                return Some((goal, run?, entry.wants.clone()));
            }
            entry.worth = now;
            // Finding the best takes a look at each, so all that are new are rated together.
            for (&goal, entry) in self.entries.iter_mut().filter(|it| it.1.worth.is_infinite()) {
                entry.worth = entry.run.upgrade().map_or(0.0, |run| worth(goal, &run));
            }
        }
    }
}
