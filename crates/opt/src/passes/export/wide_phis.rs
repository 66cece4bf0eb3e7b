//! Keeps phis within the length of an instruction.
//!
//! A block may have any number of predecessors, but a phi has room for only so many. Any pass that
//! makes phis could meet such a block, so they become variables again here, once, before export.

use crate::prelude::*;
use crate::tools::budget::MAX_PHI_INPUTS;

pub fn demote(f: &mut Function, g: &mut Globals) {
    if f.block_limit() <= MAX_PHI_INPUTS {
        return;
    }
    let wide = f.blocks().filter(|&block| f.preds(block).len() > MAX_PHI_INPUTS);
    for phi in wide.flat_map(|block| f.phis(block)).collect::<Vec<_>>() {
        let (block, Some(ty)) = (f.block_of(phi), f.ty(phi)) else { continue };
        let variable = f.insert_variable(g, ty);
        // A variable that holds buffer addresses must say whether they alias.
        if g.storage_class(g.without_arrays(ty)) == Some(StorageClass::PhysicalStorageBuffer) {
            let aliased = g.make_decor([Annotation::new(None, Decoration::AliasedPointer, &[])]);
            f.set_decor(variable, aliased);
        }
        for at in 0..f.preds(block).len() {
            let (pred, input) = (f.preds(block)[at], f.arg(phi, at));
            f.insert(At::End(pred), Op::Store, None, &[variable.into(), input]);
        }
        let load = f.insert(At::Start(block), Op::Load, ty, &[variable.into()]);
        f.carry(load, f.decor(phi));
        f.replace(phi, load);
    }
}
