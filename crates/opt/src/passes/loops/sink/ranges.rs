//! Whether a move down frees as many registers as it takes. It shortens the range of one value, and
//! lengthens those of the operands that cannot follow.

use super::{Obstacle, Sinker};
use crate::prelude::*;
use spirula_analysis::{Costs, registers};

/// How many instructions of an expression are looked at to see what follows its root.
const LOOKAHEAD: u32 = 12;
/// How many uses of an operand are looked at.
const MAX_USES_SEEN: usize = 8;

/// Values that live longer, each with the number of its registers that do.
type Ranges = SmallVec<[(Inst, u32); 4]>;

fn total(ranges: &Ranges) -> u32 {
    ranges.iter().map(|range| range.1).sum()
}

impl Sinker<'_> {
    pub(super) fn check_registers(
        &self,
        f: &Function,
        inst: Inst,
        target: Block,
    ) -> Result<(), Obstacle> {
        let ranges = self.lengthened(f, inst, target, &mut { LOOKAHEAD });
        let taken = total(&ranges.ok_or(Obstacle::SharedHandle)?);
        if taken <= registers(f, self.g, inst) { Ok(()) } else { Err(Obstacle::Registers) }
    }

    /// What lives longer once `inst`, and the operands that will follow it, are in `target`. `None` if
    /// an image or a sampler would have to be loaded twice.
    fn lengthened(
        &self,
        f: &Function,
        inst: Inst,
        target: Block,
        fuel: &mut u32,
    ) -> Option<Ranges> {
        let (g, mut all) = (self.g, Ranges::new());
        let freed = registers(f, g, inst);
        // A driver keeps only the lanes that are still needed.
        let picks_lanes = matches!(f.op(inst), Op::CompositeExtract | Op::VectorShuffle);
        for def in f.args(inst).iter().filter_map(|arg| arg.local()) {
            *fuel = fuel.saturating_sub(1);
            let follows = *fuel > 0
                && f.users(def).all(|user| user == inst)
                && self.may_move(f, def, target).is_ok();
            let behind = if follows { self.lengthened(f, def, target, fuel) } else { None };
            if self.legality.stays_with_users(f, g, def) {
                all.extend(behind?);
            } else if f.op(def) != Op::Variable {
                let own = registers(f, g, def);
                let needed = if picks_lanes { own.min(freed) } else { own };
                match behind.filter(|behind| total(behind) <= needed) {
                    Some(behind) => all.extend(behind),
                    None => all.push((def, needed)),
                }
            }
        }
        all.sort_unstable();
        all.dedup_by(|later, first| {
            let is_same = later.0 == first.0;
            if is_same {
                first.1 = (first.1 + later.1).min(registers(f, g, first.0));
            }
            is_same
        });
        // The cheap analyses are asked first, and each only if the answer may depend on it.
        if total(&all) > freed {
            all.retain(|range| !self.is_live_into(f, range.0, target));
        }
        if total(&all) > freed {
            let costs = self.costs.get_or_init(|| Costs::new(f, g, self.legality));
            all.retain(|range| costs.registers(f, g, range.0) > 0);
        }
        Some(all)
    }

    fn is_live_into(&self, f: &Function, value: Inst, block: Block) -> bool {
        // The snapshot misses users that have sunk since.
        let below = |found| self.nest.dominators().dominates(block, f.use_block(found));
        f.uses(value).take(MAX_USES_SEEN).any(below)
            || self.liveness.get_or_init(|| f.liveness()).is_live_into(value, block)
    }
}
