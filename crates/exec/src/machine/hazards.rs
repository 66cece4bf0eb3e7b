//! Notes the descriptors that a subgroup uses, and the operands that differ within it.

use super::{Machine, Subgroup};
use crate::hazards::{Marking, Subject, Watched};
use crate::program::registers::lanes;
use crate::program::{Arg, Slot};
use crate::types::DESCRIPTOR_SHIFT;

impl Machine<'_, '_> {
    pub(super) fn watch(&mut self, subgroup: &Subgroup, arg: Arg, watched: Watched) {
        let inst = self.program.steps[subgroup.control.next - 1].inst;
        let subject = match watched {
            Watched::Pointer(marking) => {
                return self.descriptors(subgroup, arg.slot, DESCRIPTOR_SHIFT, marking, inst);
            }
            Watched::Handle(marking) => {
                self.descriptors(subgroup, arg.slot, DESCRIPTOR_SHIFT, marking, inst);
                // The sampler is in the low half.
                return self.descriptors(subgroup, arg.slot, 0, marking, inst);
            }
            Watched::PushConstantIndex => Subject::PushConstantIndex,
            Watched::Promise => Subject::Promise,
        };
        // Each use of an undefined value may see another one, so it is not uniform.
        let diverges = |slot| {
            let mut values =
                lanes(subgroup.control.mask).map(|lane| subgroup.registers.get(slot, lane));
            let first = values.next().flatten();
            values.any(|value| value.is_none() || value != first)
        };
        if (arg.slot..arg.slot + arg.len).any(diverges) {
            self.outcome.hazards.diverge(subject, Marking::Nowhere, inst);
        }
    }

    /// `shift` picks the half of the register that names a descriptor.
    #[inline]
    fn descriptors(
        &mut self,
        subgroup: &Subgroup,
        slot: Slot,
        shift: u32,
        marking: Marking,
        inst: u32,
    ) {
        let (registers, hazards) = (&subgroup.registers, &mut self.outcome.hazards);
        let mut previous = 0;
        for lane in lanes(subgroup.control.mask & !registers.undefined(slot)) {
            let descriptor = (registers.raw(slot, lane) >> shift) as u32;
            if descriptor == previous || descriptor == 0 {
                continue;
            }
            hazards.touch(descriptor, inst);
            if previous != 0 {
                hazards.diverge_from(previous, marking, inst);
                hazards.diverge_from(descriptor, marking, inst);
            }
            previous = descriptor;
        }
    }
}
