//! Partial unrolling of the small loops that a driver leaves rolled.
//!
//! The test and the jump are paid once for several iterations, and the driver can overlap their loads
//! and join neighbouring ones. It never does so across a back edge.

use super::hints::Hints;
use super::partial::{self, Change};
use super::toolkit::{self, Editor, Headroom, LoopBody, LoopPass, Obstacle, Plan, Survey};
use crate::prelude::*;
use spirula_analysis::{Effect, Loop};

/// A test, a step and two jumps are 4 instructions. Past this much work they are under a tenth.
const MAX_WORK: u32 = 40;
/// Up to here the overlap of loads still saves a seventh, but the copies may double the registers.
const MAX_DESKTOP_WORK: u32 = 64;

/// `--loop-unroll-small`.
pub fn unroll_all_small(f: &mut Function, g: &mut Globals, context: &mut Context) {
    unroll_with(f, g, context, true);
}

/// For the recipes.
pub fn unroll_small(f: &mut Function, g: &mut Globals, context: &mut Context) {
    unroll_with(f, g, context, partial::allows_remainder(context));
}

fn unroll_with(f: &mut Function, g: &mut Globals, context: &mut Context, for_desktop: bool) {
    let pass = Small { for_desktop, room: Headroom::new(context) };
    toolkit::run(f, g, context, pass, u64::MAX);
}

struct Small {
    for_desktop: bool,
    room: Headroom,
}

impl LoopPass for Small {
    const NAME: &'static str = "unroll-small";
    const REFUSAL: &'static str = "not partially unrolled";
    type Change = Change;

    fn begin_round(&mut self, _: &Survey) {
        self.room.begin_round();
    }

    fn plan(&mut self, survey: &Survey, header: Block) -> Result<Plan<Change>, Obstacle> {
        let (f, g, nest) = (survey.f, survey.g, &survey.nest);
        // The remark on full unrolling has said all that there is to say of the others.
        let id = survey.innermost(header).filter(|_| Hints::of(f, g, header).leave_open());
        let id = id.ok_or(Obstacle::NotAsked)?;
        let trips = survey.evolution().trips(id).filter(|trips| trips.exact);
        let trips = trips.ok_or(Obstacle::NotAsked)?;
        if toolkit::driver_may_unroll(survey, id, Some(&trips)) {
            return Err(Obstacle::NotAsked);
        }
        // Loads do not overlap across a branch, and a barrier or a call dwarfs the test.
        let is_straight = |&block: &Block| block == trips.test || f.succs(block).len() == 1;
        if !nest.blocks(id).iter().all(is_straight) || survey.insts(id).any(|at| waits(survey, at))
        {
            return Err(Obstacle::NotStraight);
        }
        let work = survey.insts(id).map(|inst| spirula_analysis::work(f, g, inst)).sum();
        let limit = if self.for_desktop { MAX_DESKTOP_WORK } else { MAX_WORK };
        if work > limit {
            return Err(Obstacle::MuchWork { work, limit });
        }
        let fits = |factor: u32| self.room.check(survey, id, (factor - 1) * in_flight(survey, id));
        partial::plan_untested(survey, id, &trips, self.for_desktop, fits)
    }

    fn apply(editor: &mut Editor, body: LoopBody, change: Change) {
        change.apply(editor, body);
    }
}

fn waits(survey: &Survey, inst: Inst) -> bool {
    let effect = survey.legality.effect(survey.f, survey.g, inst);
    matches!(effect, Effect::Barrier | Effect::Atomic | Effect::Call | Effect::Unknown)
}

/// The registers that one iteration reads into. A driver starts the reads of all copies at once.
fn in_flight(survey: &Survey, id: Loop) -> u32 {
    let reads = survey.insts(id).filter(|&inst| survey.reads_memory(inst));
    reads.map(|inst| survey.costs().registers(survey.f, survey.g, inst)).sum()
}
