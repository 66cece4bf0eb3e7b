//! Keeps images, samplers and sampled images in the blocks that use them.
//!
//! The specification requires it, and every pass that splits or moves code can break it, so it is
//! restored here, once, before export.

use crate::prelude::*;
use spirula_analysis::Legality;

/// Gives each block that uses such a value from another block a copy of its own.
pub fn move_to_users(f: &mut Function, g: &Globals, legality: &Legality) {
    let is_handle = |f: &Function, inst: Inst| match f.op(inst) {
        Op::Load | Op::SampledImage => legality.stays_with_users(f, g, inst),
        // These only pass a handle on, so they are the same wherever they stand.
        Op::Image | Op::CopyObject => f.ty(inst).is_some_and(|ty| {
            matches!(g[ty].op, Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage)
        }),
        _ => false,
    };
    let handles = f.all_insts().filter(|&inst| is_handle(f, inst)).collect();
    copy_to_users(f, &handles, is_handle, |_, _, _| true);
}

/// Gives a block its own copy of each of the `handles`, if `is_far` holds for the value's block and
/// that one. `is_handle` picks those and their copies.
pub fn copy_to_users(
    f: &mut Function,
    handles: &EntitySet<Inst>,
    is_handle: impl Fn(&Function, Inst) -> bool,
    is_far: impl Fn(&Function, Block, Block) -> bool,
) {
    let is_stray = |f: &Function, def: Inst, user: Inst| {
        let (home, block) = (f.block_of(def), f.block_of(user));
        handles.contains(def) && home != block && f.op(user) != Op::Phi && is_far(f, home, block)
    };
    let uses = handles.iter().flat_map(|def| f.users(def).map(move |user| (def, user)));
    let far_uses = uses.filter(|&(def, user)| is_stray(f, def, user));
    let blocks: EntitySet<Block> = far_uses.map(|(_, user)| f.block_of(user)).collect();
    let mut bypassed = Vec::new();
    blocks.iter().for_each(|block| copy_into(f, block, is_stray, &mut bypassed));
    while let Some(inst) = bypassed.pop() {
        if !f.is_removed(inst) && !f.is_used(inst) && is_handle(f, inst) {
            bypassed.extend(f.args(inst).iter().filter_map(|arg| arg.local()));
            f.remove(inst);
        }
    }
}

/// Adds the handles that have lost a use to `bypassed`.
fn copy_into(
    f: &mut Function,
    block: Block,
    is_stray: impl Fn(&Function, Inst, Inst) -> bool,
    bypassed: &mut Vec<Inst>,
) {
    let mut copies: FxHashMap<Inst, Inst> = FxHashMap::default();
    let mut next = f.first_inst(block);
    while let Some(user) = next {
        let is_stray = |def: &Inst| is_stray(f, *def, user);
        let stray = |(index, arg): (usize, &Value)| Some((index, arg.local().filter(is_stray)?));
        let Some((index, def)) = f.args(user).iter().enumerate().find_map(stray) else {
            next = f.next_inst(user);
            continue;
        };
        let copy = *copies.entry(def).or_insert_with(|| {
            // The walk goes on at the copy, whose own operands may be handles too.
            let copy = f.insert_copy(At::Before(user), def);
            next = Some(copy);
            copy
        });
        f.set_arg(user, index, copy);
        bypassed.push(def);
    }
}
