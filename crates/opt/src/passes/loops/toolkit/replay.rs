//! Computes values of a loop ahead of their place: before the loop, or at the start of an iteration.

use super::{Obstacle, Survey};
use crate::prelude::*;
use spirula_analysis::{Address, Loop};

/// The most instructions that are computed again.
/// They are new code ahead of the loop, and each request searches for them anew.
const MAX_STEPS: usize = 32;

/// The instructions between the loop's phis and some values, operands first. Operands are as they
/// were when the function was surveyed.
pub struct Replay {
    steps: Vec<(Inst, Args)>,
    results: Args,
}

impl Replay {
    /// For `results` that are used in the loop of `header`, which must be a loop of the nest.
    pub fn of(survey: &Survey, header: Block, results: &[Value]) -> Result<Replay, Obstacle> {
        let Survey { f, g, legality, .. } = survey;
        let id = survey.nest.headed_by(header).ok_or(Obstacle::Guarded)?;
        let is_accessed = |address: &Address| survey.certain(id).accesses(g, address);
        let may_run = |inst| legality.can_speculate_given(f, g, inst, is_accessed);
        Replay::with(survey, id, results, &may_run).ok_or(Obstacle::Guarded)
    }

    /// For a place that runs only if the first iteration computes the `results`, so that nothing is
    /// speculated. `is_steady` knows loads of memory that the loop does not write.
    pub fn of_reached(
        survey: &Survey,
        id: Loop,
        results: &[Value],
        is_steady: impl Fn(Inst) -> bool,
    ) -> Result<Replay, Obstacle> {
        let Survey { f, g, legality, .. } = survey;
        let may_run = |inst| {
            (is_steady(inst) || legality.can_sink(f, g, inst))
                && !legality.is_convergent(f, g, inst)
        };
        Replay::with(survey, id, results, &may_run).ok_or(Obstacle::Immovable)
    }

    /// As [`Replay::of`], for values that a new branch will depend on.
    pub fn for_branch(
        survey: &Survey,
        header: Block,
        results: &[Value],
    ) -> Result<Replay, Obstacle> {
        let replay = Replay::of(survey, header, results)?;
        match results.iter().any(|&result| survey.may_be_undefined(result)) {
            true => Err(Obstacle::MaybeUndefined),
            false => Ok(replay),
        }
    }

    fn with(
        survey: &Survey,
        id: Loop,
        results: &[Value],
        may_run: &dyn Fn(Inst) -> bool,
    ) -> Option<Replay> {
        let mut replay = Replay { steps: Vec::new(), results: results.into() };
        results.iter().try_for_each(|&at| replay.gather(survey, id, may_run, at, 0))?;
        Some(replay)
    }

    fn gather(
        &mut self,
        survey: &Survey,
        id: Loop,
        may_run: &dyn Fn(Inst) -> bool,
        value: Value,
        depth: usize,
    ) -> Option<()> {
        let f = survey.f;
        let Some(inst) = value.local().filter(|_| survey.nest.defines(f, id, value)) else {
            return Some(());
        };
        let is_state = f.op(inst) == Op::Phi && f.block_of(inst) == survey.nest.header(id);
        if is_state || self.steps.iter().any(|step| step.0 == inst) {
            return Some(());
        }
        if self.steps.len() + depth >= MAX_STEPS || !may_run(inst) {
            return None;
        }
        f.args(inst)
            .iter()
            .try_for_each(|&arg| self.gather(survey, id, may_run, arg, depth + 1))?;
        self.steps.push((inst, f.args(inst).into()));
        Some(())
    }

    /// The number of instructions.
    pub fn size(&self) -> u64 {
        self.steps.len() as u64
    }

    /// Adds the instructions, with `state` for the phis of the header, and returns the results.
    pub fn emit(&self, f: &mut Function, at: At, mut state: Vec<(Inst, Value)>) -> Args {
        let translate = |state: &[(Inst, Value)], values: &Args| -> Args {
            let copy_of = |value| state.iter().find(|it| value == Value::Local(it.0));
            values.iter().map(|&value| copy_of(value).map_or(value, |it| it.1)).collect()
        };
        for (inst, args) in &self.steps {
            let copy = f.insert_copy(at, *inst);
            f.set_args(copy, &translate(&state, args));
            state.push((*inst, copy.into()));
        }
        translate(&state, &self.results)
    }
}
