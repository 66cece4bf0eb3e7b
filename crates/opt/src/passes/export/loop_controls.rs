//! Keeps `OpLoopControlINTEL` directly before the branch of a loop's header.
//!
//! Its extension requires that, and every pass that removes a back edge, joins blocks or adds to the
//! end of one can break it, so it is restored here, once, before export.

use crate::prelude::*;
use spirula_spirv::Capability;

/// A control is only a hint, so it goes if its block heads no loop or has no room for it.
pub(crate) fn place_loop_controls(f: &mut Function, g: &Globals) {
    if !g.capabilities.contains(&Capability::UnstructuredLoopControlsINTEL) {
        return;
    }
    let controls: Vec<Inst> =
        f.all_insts().filter(|&it| f.op(it) == Op::LoopControlINTEL).collect();
    let nest = f.loops();
    let mut served = EntitySet::default();
    for control in controls {
        let block = f.block_of(control);
        let is_branch = matches!(f.op(f.terminator(block)), Op::Branch | Op::BranchConditional);
        let is_header = nest.headed_by(block).is_some();
        if is_header && is_branch && f.merge(block).is_none() && served.insert(block) {
            f.move_inst(control, At::End(block));
        } else {
            f.remove(control);
        }
    }
}
