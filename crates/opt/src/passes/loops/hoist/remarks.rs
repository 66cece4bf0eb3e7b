//! What `--explain` says about hoisting.

use super::plan::{Obstacle, Planner, loops_left};
use super::room::Shortage;
use crate::passes::loops::wording::Wording;
use crate::prelude::*;
use spirula_analysis::{Conflict, Evolution, Loop};
use spirula_spirv::text::counted;

impl Planner<'_> {
    pub fn remarks(&self, moves: &[(Inst, Loop)]) -> Vec<(Loop, bool, String)> {
        let Evolution { f, nest, .. } = self.dependences.ev;
        let mut hoisted: SideMap<Loop, u32> = SideMap::default();
        for &(inst, outermost) in moves {
            loops_left(nest, f.block_of(inst), outermost).for_each(|id| hoisted[id] += 1);
        }
        let of_loop = |id| {
            let done = (hoisted[id] > 0).then(|| counted(hoisted[id], "invariant instruction"));
            let place =
                if self.wrapped.contains(id) { ", behind a copy of its first test" } else { "" };
            let refusals = self.facts[id].refusals.iter();
            let reasons: Vec<_> =
                refusals.map(|&(inst, why)| self.explain(id, inst, why)).collect();
            let refused =
                (!reasons.is_empty()).then(|| format!("not hoisted: {}", reasons.join("; ")));
            [
                done.map(|done| (id, true, format!("hoisted {done}{place}"))),
                refused.map(|it| (id, false, it)),
            ]
        };
        nest.loops().flat_map(of_loop).flatten().collect()
    }

    fn explain(&self, id: Loop, inst: Inst, obstacle: Obstacle) -> String {
        let wording = Wording::new(self.dependences.ev, id);
        let why = match obstacle {
            Obstacle::Overwritten(Conflict::With(write, _)) => {
                format!("may change, since the loop {}", wording.deed(write))
            }
            Obstacle::Overwritten(Conflict::Crowded) => {
                "has too many stores to be checked against".into()
            }
            Obstacle::Guarded => {
                "does not run each time the loop is entered, and may be unsafe otherwise".into()
            }
            Obstacle::Registers(Shortage::Limit(limit)) => {
                format!("would take the loop past {}", counted(limit, "register"))
            }
            Obstacle::Registers(Shortage::Occupancy(step)) => {
                format!(
                    "saves too little to take the loop past {step} registers, which costs occupancy"
                )
            }
            Obstacle::NoPreheader => "would need a new block".into(),
        };
        format!("{} {why}", wording.result(inst))
    }
}
