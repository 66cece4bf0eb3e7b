//! Keeps sampled images, and loads of images and samplers, in the blocks that use them.
//!
//! The specification requires it, and every pass that splits or moves code can break it, so it is
//! restored here, once, before export.

use crate::prelude::*;
use spirula_analysis::Legality;

/// Gives each block that uses such a value from another block a copy of its own.
pub fn move_to_users(f: &mut Function, g: &Globals, legality: &Legality) {
    // Sampled images first, since their copies use the loads.
    for op in [Op::SampledImage, Op::Load] {
        let strays = |&inst: &Inst| {
            f.op(inst) == op
                && legality.stays_with_users(f, g, inst)
                && f.users(inst).any(|user| is_elsewhere(f, inst, user))
        };
        let strays: EntitySet<Inst> = f.all_insts().filter(strays).collect();
        let users = strays.iter().flat_map(|inst| f.users(inst));
        let blocks: EntitySet<Block> = users.map(|user| f.block_of(user)).collect();
        blocks.iter().for_each(|block| copy_into(f, block, &strays));
        for inst in strays.iter() {
            if !f.is_used(inst) {
                f.remove(inst);
            }
        }
    }
}

fn is_elsewhere(f: &Function, def: Inst, user: Inst) -> bool {
    f.block_of(user) != f.block_of(def) && f.op(user) != Op::Phi
}

fn copy_into(f: &mut Function, block: Block, strays: &EntitySet<Inst>) {
    let mut copies: FxHashMap<Inst, Inst> = FxHashMap::default();
    let mut next = f.first_inst(block);
    while let Some(user) = next {
        next = f.next_inst(user);
        for index in 0..f.args(user).len() {
            if let Some(def) = f
                .arg(user, index)
                .local()
                .filter(|&def| strays.contains(def) && is_elsewhere(f, def, user))
            {
                let copy =
                    *copies.entry(def).or_insert_with(|| f.insert_copy(At::Before(user), def));
                f.set_arg(user, index, copy);
            }
        }
    }
}
