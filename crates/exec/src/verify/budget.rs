//! How long the comparison of one entry point goes on. All of it is counted in steps, so that a
//! verdict does not depend on the machine or on its load.

use crate::machine::Recording;
use crate::options::USUAL_SEEDS;
use crate::program::{Action, Program, SUBGROUP_SIZE};
use crate::search::Grade;
use crate::{RunLimits, VerifyOptions};

/// The seeds may take one part in this many of the effort, and a run one in `RUNS`.
const SEED_SHARE: u64 = 4;
const RUNS: u64 = 40;

/// A run that reaches its limit may be endless or only long. After so many of them, the latest is
/// run again with this many times the limit.
const PROBES: [(u32, u64); 3] = [(3, 3), (8, 8), (14, 16)];

/// After its last progress, the search goes on for as long as it took to get there, and for this
/// many steps, steps for each block that is unreached, and runs.
const PATIENCE_STEPS: u64 = 40_000;
const PATIENCE_PER_BLOCK: u64 = 20_000;
const PATIENCE_RUNS: u64 = 20;

/// So many times as long, while no run has written anything.
const DESPAIR: u64 = 8;

/// A quick search takes as long as the seeds took, or at least this many steps.
const QUICK_STEPS: u64 = 200_000;

/// What `steps` of a subgroup with this many invocations count. Decoding a step takes as long as
/// working on about a dozen lanes.
pub fn weighted(steps: u64, lanes: u32) -> u64 {
    steps.saturating_mul(12 + u64::from(lanes)) / 16
}

/// What the steps that ran take beyond that for each lane, on average, in sixteenths of a step.
pub fn heaviness(program: &Program, recording: &Recording) -> u64 {
    let extra = |action: &Action| match action {
        Action::Image(_) => 200,
        Action::Whole(operation) => {
            30 + 4 * operation.args.iter().map(|arg| arg.len.min(64)).sum::<u32>()
        }
        Action::Map(operation, None) => operation.to.len.saturating_mul(8),
        Action::Load { scalars, .. } | Action::Store { scalars, .. } => {
            (scalars.len() as u32).saturating_mul(8)
        }
        _ => 0,
    };
    let (mut steps, mut total) = (0u64, 0u64);
    for (step, &(visits, _)) in program.steps.iter().zip(&recording.visits).filter(|it| it.1.0 > 0)
    {
        steps += u64::from(visits);
        total = total.saturating_add(u64::from(visits) * u64::from(extra(&step.action).min(1024)));
    }
    total / steps.max(1)
}

pub struct Budget {
    total: u64,
    for_seeds: u64,
    pub spent: u64,
    run_limit: u64,
    usual_limit: u64,
    runs: u64,
    overruns: u32,
    /// What was spent when the search last got further.
    progress: u64,
    seeds: u64,
    quick: bool,
}

impl Budget {
    /// For one of `entries` entry points.
    pub fn new(options: &VerifyOptions, entries: usize) -> Budget {
        let (seeds, usual) = (u64::from(options.seeds), u64::from(USUAL_SEEDS));
        let share = options.effort / entries.max(1) as u64;
        let mut total = share.max((share / usual).saturating_mul(seeds));
        let mut run_limit = options.effort / if options.quick { SEED_SHARE } else { RUNS };
        // A replay, and a run that the user has made room for, are not cut short.
        if seeds == 1 || options.limits.steps > RunLimits::default().steps {
            run_limit = weighted(options.limits.steps, SUBGROUP_SIZE);
            total = total.max(run_limit.saturating_mul(3));
        }
        let for_seeds = if (2..=usual).contains(&seeds) { total / SEED_SHARE } else { total };
        Budget {
            total,
            for_seeds,
            spent: 0,
            run_limit,
            usual_limit: run_limit,
            runs: 0,
            overruns: 0,
            progress: 0,
            seeds,
            quick: options.quick,
        }
    }

    pub fn spend(&mut self, steps: u64) {
        self.spent = self.spent.saturating_add(steps);
    }

    /// Odd constants are the usual cause of an endless run, and get less.
    pub fn run_limit(&self, oddity: u32) -> u64 {
        if self.seeds == 1 { self.run_limit } else { self.run_limit / u64::from(1 + oddity.pow(2)) }
    }

    /// Notes a run that took `steps`.
    pub fn ran(&mut self, grade: Grade, steps: u64, is_progress: bool) {
        self.runs += 1;
        if is_progress {
            self.progress = self.spent;
        }
        if grade >= Grade::Finished {
            self.run_limit = self.run_limit.max(steps.saturating_mul(3) / 2);
        }
    }

    /// Notes a run that reached its limit. Gives a higher one, if it is time to try that.
    pub fn overran(&mut self) -> Option<u64> {
        self.overruns += 1;
        let &(_, factor) = PROBES.iter().find(|probe| probe.0 == self.overruns)?;
        let left = self.total.saturating_sub(self.spent);
        Some(self.usual_limit.saturating_mul(factor).min(left / 2))
            .filter(|&it| it > self.run_limit)
    }

    pub fn has_overrun(&self) -> bool {
        self.overruns > 0
    }

    pub fn is_spent(&self) -> bool {
        self.spent >= self.total
    }

    /// Endless runs are dear, and the search is better than chance at avoiding them.
    pub fn allows_seed(&self) -> bool {
        self.spent < self.for_seeds && (self.overruns < PROBES[0].0 || self.for_seeds == self.total)
    }

    /// Comes between the seeds and the search.
    pub fn start_search(&mut self) {
        if self.quick {
            self.total = self.total.min(self.spent.saturating_add(self.spent.max(QUICK_STEPS)));
        }
    }

    pub fn allows_search(&self, unreached: usize, has_written: bool) -> bool {
        let runs = PATIENCE_RUNS.saturating_mul(self.spent / self.runs.max(1));
        let fixed = PATIENCE_STEPS + PATIENCE_PER_BLOCK * unreached as u64;
        let fixed =
            fixed.saturating_add(runs).saturating_mul(if has_written { 1 } else { DESPAIR });
        let full = u64::from(USUAL_SEEDS) - 1;
        let wanted = self.seeds.saturating_sub(1).min(full);
        let patience = (fixed.saturating_add(self.progress) / full).saturating_mul(wanted);
        !self.is_spent() && self.spent - self.progress < patience
    }
}
