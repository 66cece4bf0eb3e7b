//! Keeps `OpLoopControlINTEL` directly before its block's branch.
//!
//! Its extension requires that, and every pass that joins blocks or adds to the end of one can break
//! it, so it is restored here, once, before export.

use crate::prelude::*;
use spirula_spirv::Capability;

/// A control is only a hint, so one for which its block has no room goes.
pub(crate) fn place_loop_controls(f: &mut Function, g: &Globals) {
    if !g.capabilities.contains(&Capability::UnstructuredLoopControlsINTEL) {
        return;
    }
    let controls: Vec<Inst> =
        f.all_insts().filter(|&it| f.op(it) == Op::LoopControlINTEL).collect();
    let mut served = EntitySet::default();
    for control in controls {
        let block = f.block_of(control);
        let is_branch = matches!(f.op(f.terminator(block)), Op::Branch | Op::BranchConditional);
        if is_branch && f.merge(block).is_none() && served.insert(block) {
            f.move_inst(control, At::End(block));
        } else {
            f.remove(control);
        }
    }
}
