//! Takes small offsets out of masked indices, where they cannot carry into the mask.
//!
//! ```text
//! ring[(4 * i) & 1023]                   k = (4 * i) & 1023;
//! ring[(4 * i + 1) & 1023]         =>    ring[k], ring[k + 1]
//! ```
//!
//! A driver takes each mask for a possible wrap. Without it, the offset goes into the instruction
//! that loads, and neighbouring loads become one. Unrolling a loop over a ring buffer leaves these.

use super::toolkit::Survey;
use crate::prelude::*;
use spirula_analysis::{Affine, Evolution};

/// How many of the latest indices an index is compared with. It keeps the time linear, and the life
/// of the first one short.
const MAX_LEADERS: usize = 8;

/// `form & mask`, where adding the form's terms changes no bit of `block`.
struct Masked {
    inst: Inst,
    form: Affine,
    mask: u64,
    /// One less than a power of two, and at most the mask.
    block: u64,
}

pub fn split_masked_offsets(f: &mut Function, g: &mut Globals, context: &mut Context) {
    if f.all_insts().filter(|&inst| masked_index(f, g, inst).is_some()).nth(1).is_none() {
        return;
    }
    let survey = Survey::new(f, g, &context.legality);
    let (ev, dominators) = (survey.evolution(), survey.nest.dominators());
    let (mut leaders, mut edits): (Vec<Masked>, _) = (Vec::new(), Vec::new());
    for &block in dominators.reverse_post_order() {
        for index in f.insts(block).filter_map(|inst| Masked::of(&ev, inst)) {
            let is_available = |leader: &&Masked| {
                let home = f.block_of(leader.inst);
                dominators.dominates(home, block)
                    && survey.nest.loop_of(home) == survey.nest.loop_of(block)
            };
            let mut recent = leaders.iter().rev().take(MAX_LEADERS).filter(is_available);
            match recent.find_map(|leader| Some((leader.inst, index.offset_from(&ev, leader)?))) {
                Some((leader, offset)) => edits.push((index.inst, leader, offset)),
                None => leaders.push(index),
            }
        }
    }
    for (inst, leader, offset) in edits {
        let ty = f.ty(inst).expect("a value has a type");
        f.rewrite(inst, Op::IAdd, &[leader.into(), g.scalar_constant(ty, offset)]);
    }
}

/// The operand and the mask of low bits of an `OpBitwiseAnd` that an access chain uses.
fn masked_index(f: &Function, g: &Globals, inst: Inst) -> Option<(Value, u64)> {
    let (Op::BitwiseAnd, &[value, mask]) = (f.op(inst), f.args(inst)) else { return None };
    let mask = g.int_value(mask).filter(|mask| mask & mask.wrapping_add(1) == 0)?;
    let is_chain = |user| matches!(f.op(user), Op::AccessChain | Op::InBoundsAccessChain);
    (f.decor(inst) == Decor::NONE && f.users(inst).any(is_chain)).then_some((value, mask))
}

impl Masked {
    fn of(ev: &Evolution, inst: Inst) -> Option<Masked> {
        let (value, mask) = masked_index(ev.f, ev.g, inst)?;
        let form = ev.affine(value)?;
        let zeros = form.terms.iter().map(|(_, factor)| factor.trailing_zeros()).min()?;
        let block = ((1 << zeros) - 1) & mask;
        (block != 0).then_some(Masked { inst, form, mask, block })
    }

    /// What it is ahead of `leader` by, if both always lie in one aligned block.
    fn offset_from(&self, ev: &Evolution, leader: &Masked) -> Option<u64> {
        let (ours, theirs) = (self.form.constant as u64, leader.form.constant as u64);
        let is_alike = self.mask == leader.mask
            && (ours ^ theirs) & self.mask & !self.block == 0
            && ev.f.ty(self.inst) == ev.f.ty(leader.inst)
            && ev.difference(&self.form, &leader.form).is_some();
        // A driver folds no negative offset into a load.
        (ours & self.block).checked_sub(theirs & self.block).filter(|_| is_alike)
    }
}
