//! What a run tells the search: how far it got, and which goals it is a start for.

use super::goals::{Goal, Traced};
use super::{Grade, Input, Search, chart, sensitivity};
use crate::machine::Recording;
use crate::program::Program;
use crate::stage::Outputs;
use crate::trace::{Decision, Test, Trace, Want};
use std::collections::BTreeMap;
use std::rc::Rc;

/// A loop that goes round this often has a counter that is not zero, and carries values.
const ROUNDS: u32 = 2;

/// How many of the last branches before a failure may be blamed for it.
const SUSPECTS: usize = 8;

impl Search<'_> {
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
            Some(goal) if grade == Grade::RanAway => self.goals.discourage(goal),
            _ => {}
        }
        let suspects = self.suspects(program, &recording, grade);
        let trace = std::mem::replace(&mut recording.trace, Trace::new());
        self.work += 2 * trace.nodes.len() as u64 + program.steps.len() as u64 / 16;
        let (steps, oddity) = (recording.clock, self.constants.oddity(&input.constants));
        self.tried.insert(input.fingerprint());
        let run = Rc::new(Traced { input: input.clone(), trace, grade, steps, oddity, reached });
        if grade == Grade::Wrote && self.seeks_sensitivity {
            is_progress |= self.offer_loops(program, &run);
        }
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

    /// Says whether a loop has gone round often enough for the first time.
    fn offer_loops(&mut self, program: &Program, run: &Rc<Traced>) -> bool {
        let (mut rounds, mut is_progress) = (BTreeMap::<u32, u32>::new(), false);
        for &Decision { step, node } in &run.trace.decisions {
            let exit = self.chart.exit_of(&program.steps[step as usize].action);
            let Some((edge, leaves)) = exit.filter(|exit| !self.repeated[exit.0 as usize]) else {
                continue;
            };
            if (run.trace[node].bits != 0) != leaves {
                let rounds = rounds.entry(edge).or_default();
                *rounds += 1;
                self.repeated[edge as usize] = *rounds == ROUNDS;
                is_progress |= *rounds == ROUNDS;
            } else if rounds.remove(&edge).is_some() && run.trace[node].steerable {
                let want = Want { node, test: Test::Is((!leaves).into()) };
                self.goals.offer(Goal::Repeat(edge), run, &[want], &mut self.dice);
            }
        }
        is_progress
    }

    /// What might have kept a run from failing: the remedy for its last operation, or another way at
    /// one of its last branches.
    fn suspects(&mut self, program: &Program, recording: &Recording, grade: Grade) -> Vec<Want> {
        let trace = &recording.trace;
        let remedy = match grade {
            Grade::RanAway => None,
            Grade::Failed => recording
                .remedy
                .filter(|want| trace[want.node].steerable || trace[want.node].guarded),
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
        let ends_loop = |step: usize| self.chart.exit_of(&program.steps[step].action).is_some();
        let mut branches = Vec::from_iter(by_step);
        branches.retain(|&(step, _)| grade == Grade::Failed || ends_loop(step));
        branches.sort_by_key(|&(step, _)| std::cmp::Reverse(recording.visits[step].1));
        let flips = branches.into_iter().take(SUSPECTS);
        let flips = flips.map(|(_, (_, node))| Want { node, test: Test::IsNot(trace[node].bits) });
        // The remedy is there twice, to be picked more often.
        remedy.into_iter().chain(remedy).chain(flips).collect()
    }
}

/// Raises to `grade` those that a run `reached`, and says whether any was below.
fn raise(grades: &mut [Option<Grade>], reached: &[bool], grade: Grade) -> bool {
    let below = grades.iter_mut().zip(reached).filter(|(old, now)| **now && **old < Some(grade));
    below.map(|(old, _)| *old = Some(grade)).count() > 0
}
