//! Loop-closed SSA: code after a region sees its values only through phis of its exit block.
//!
//! Then a copy of the region needs no other repair than one more input for each of those phis. A
//! value that no phi can carry, such as a pointer, is computed again after the exit.

use super::edges::insert_phi_like;
use crate::prelude::*;
use spirula_analysis::Legality;

fn needs_recomputing(f: &Function, g: &Globals, legality: &Legality, inst: Inst) -> bool {
    // A conversion with a rounding mode may be used by nothing but its store.
    f.ty(inst).is_some_and(|ty| !legality.can_phi(g, ty))
        || (f.op(inst) == Op::FConvert && f.decor(inst).has_others())
}

/// Whether [`close`] can serve every use after `blocks`, which are listed with definitions first.
pub fn can_close(
    f: &Function,
    g: &Globals,
    legality: &Legality,
    blocks: &[Block],
    inside: impl Fn(Block) -> bool,
) -> bool {
    let mut operands: FxHashSet<Value> = FxHashSet::default();
    // A phi of the exit block counts as outside, since the exit may yet be split off.
    for inst in blocks.iter().rev().flat_map(|&block| f.insts_reversed(block)) {
        if needs_recomputing(f, g, legality, inst)
            && (operands.contains(&inst.into()) || f.users(inst).any(|at| !inside(f.block_of(at))))
        {
            if !legality.can_recompute(f, g, inst) {
                return false;
            }
            operands.extend(f.args(inst));
        }
    }
    true
}

/// Closes `blocks`, for which [`can_close`] holds. They must be left only for `exit`, and `exit`
/// be entered only from them.
pub fn close(
    f: &mut Function,
    g: &Globals,
    legality: &Legality,
    blocks: &[Block],
    inside: impl Fn(Block) -> bool,
    exit: Block,
) {
    // Backwards, since a recomputed value is a new use of its operands.
    for &block in blocks.iter().rev() {
        let mut next = f.previous_inst(f.terminator(block));
        while let Some(inst) = next {
            next = f.previous_inst(inst);
            let uses: SmallVec<[Use; 4]> =
                f.uses(inst).filter(|&at| !inside(f.use_block(at))).collect();
            if uses.is_empty() {
                // Nothing will tell which copy of it ran last.
                f.replace_in_records(inst, None, |block| !inside(block));
                continue;
            }
            let stand_in = match needs_recomputing(f, g, legality, inst) {
                true => f.insert_copy(At::Start(exit), inst),
                false => {
                    let inputs = Args::from_elem(inst.into(), f.preds(exit).len());
                    insert_phi_like(f, exit, inst, &inputs)
                }
            };
            uses.into_iter().for_each(|at| f.set_arg(at.user, at.index, stand_in));
            f.replace_in_records(inst, Some(stand_in), |block| !inside(block));
        }
    }
}
