//! Finds the places that the steps before export look at, in one walk for them all.

use crate::prelude::*;
use crate::tools::pointers::is_chain;
use spirula_graph::Entity;

/// The instructions of interest, oldest first. A step checks each again, since an earlier step may
/// have rewritten it.
#[derive(Default)]
pub(super) struct Sites {
    /// Those that a pass has made.
    pub new: Vec<Inst>,
    pub negations: Vec<Inst>,
    pub loads: Vec<Inst>,
    pub chains_and_divisions: Vec<Inst>,
    /// The instructions below this index have been looked at.
    seen: usize,
}

impl Sites {
    /// Adds the instructions that were made since the last call, at the cost of those alone.
    pub fn update(&mut self, f: &Function) -> &Sites {
        for inst in f.insts_from(Inst::new(self.seen)) {
            if f.input_id(inst).is_none() {
                self.new.push(inst);
            }
            match f.op(inst) {
                Op::SNegate => self.negations.push(inst),
                Op::Load => self.loads.push(inst),
                op if is_chain(op) || is_division(op) => self.chains_and_divisions.push(inst),
                _ => {}
            }
        }
        self.seen = f.inst_limit();
        self
    }
}

/// Of integers.
pub(super) fn is_division(op: Op) -> bool {
    matches!(op, Op::UDiv | Op::SDiv | Op::UMod | Op::SRem | Op::SMod)
}

/// The headers of a function's loops and switches. No step makes or removes one before the last has
/// read these.
#[derive(Default)]
pub(super) struct Headers {
    pub loops: Vec<Block>,
    pub switches: Vec<Block>,
}

impl Headers {
    pub fn of(f: &Function) -> Headers {
        let mut headers = Headers::default();
        for block in f.blocks() {
            if f.is_loop_header(block) {
                headers.loops.push(block);
            } else if f.op(f.terminator(block)) == Op::Switch {
                headers.switches.push(block);
            }
        }
        headers
    }
}
