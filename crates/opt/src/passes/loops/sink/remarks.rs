//! What `--explain` says about sinking: for each block, how much left it and what had to stay.

use super::Obstacle;
use crate::Remark;
use crate::passes::loops::remarks::function_name;
use crate::passes::loops::wording::Wording;
use crate::prelude::*;
use spirula_analysis::Evolution;
use spirula_spirv::text::counted;

/// What became of the instructions of one block that only later blocks use.
#[derive(Default)]
pub(super) struct Outcomes {
    sunk: usize,
    last_sunk: Option<Inst>,
    /// The last instruction that each kind of obstacle held back.
    refused: SmallVec<[(Inst, Obstacle); 4]>,
}

impl Outcomes {
    /// From the end of the block to its start.
    pub fn add(&mut self, inst: Inst, verdict: Result<(), Obstacle>) {
        match verdict {
            Ok(()) => {
                self.sunk += 1;
                self.last_sunk.get_or_insert(inst);
            }
            // Nobody expects a variable, an atomic or a derivative to move.
            Err(Obstacle::Fixed) => {}
            Err(obstacle) if self.refused.iter().any(|known| known.1 == obstacle) => {}
            Err(obstacle) => self.refused.push((inst, obstacle)),
        }
    }

    pub fn remarks(&self, ev: Evolution, block: Block) -> Vec<Remark> {
        let Evolution { f, g, .. } = ev;
        let remark = |about: Inst, applied, message| Remark {
            pass: "sink",
            subject: "block",
            function: function_name(f, g),
            header: f.block_origin_id(block),
            source: g.source_line(f.loc(about)),
            applied,
            message,
        };
        let done = self.last_sunk.map(|last| {
            let count = counted(self.sunk, "instruction");
            remark(last, true, format!("sank {count} into later blocks"))
        });
        let refusals = self.refused.iter().rev().map(|&(inst, obstacle)| {
            let what = Wording::outside_loops(ev).result(inst);
            remark(inst, false, format!("not sunk: {what} {}", reason(obstacle)))
        });
        done.into_iter().chain(refusals).collect()
    }
}

fn reason(obstacle: Obstacle) -> &'static str {
    match obstacle {
        Obstacle::Fixed => "has an effect, or involves other invocations",
        Obstacle::Overwritten => "may read something else further down",
        Obstacle::Near => "reads memory that is too near to be worth the move",
        Obstacle::LeavesLoop => "must stay inside its loop",
        Obstacle::SeenByOthers => {
            "feeds a derivative or a subgroup operation, and invocations may part on the way"
        }
        Obstacle::Registers => "would keep more registers in use than it frees",
        Obstacle::SharedHandle => "would need its image or sampler loaded twice",
        Obstacle::Latency => "is better started early, since the move would save no work",
        Obstacle::Neighbour => "stays with the load of a neighbouring element",
    }
}
