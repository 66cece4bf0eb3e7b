//! What a run asks of the application and of the hardware, beyond the values that it writes: the
//! descriptors that must be bound, and the operands that should have been uniform and were not.
//!
//! Neither ends a run. Many shaders have an index that is uniform only because of the data that
//! their application gives them, which made-up inputs do not know of.

use crate::address::Address;
use crate::error::Stop;
use crate::types::DESCRIPTOR_SHIFT;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// Where an access has the `NonUniform` decoration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Marking {
    /// On the operand of the access, as Vulkan requires.
    Operand,
    /// Only on something that the operand is made from. Some drivers look there too.
    Source,
    Nowhere,
}

/// What an [`Action::Watch`](crate::program::Action::Watch) looks at.
#[derive(Clone, Copy, Debug)]
pub enum Watched {
    /// A pointer into a buffer.
    Pointer(Marking),
    /// An image with or without its sampler, or an acceleration structure.
    Handle(Marking),
    PushConstantIndex,
    /// A result that is decorated `Uniform`.
    Promise,
}

/// What differed within a subgroup. It means the same for any two programs on the same inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subject {
    /// The descriptor, within the resource at this address.
    Descriptor(u64),
    PushConstantIndex,
    Promise,
}

/// Something that one run did, with the index of the first instruction that did it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hazard {
    /// An access to the descriptor or the device buffer at this address.
    Touch(u64, u32),
    Divergence(Subject, Marking, u32),
}

impl Hazard {
    pub fn stop(self) -> Stop {
        let (what, inst) = match self {
            Hazard::Touch(_, inst) => ("an access", inst),
            Hazard::Divergence(Subject::Descriptor(_), _, inst) => {
                ("a descriptor index is not uniform, and the operand lacks NonUniform", inst)
            }
            Hazard::Divergence(Subject::PushConstantIndex, _, inst) => {
                ("an index into the push constants is not uniform", inst)
            }
            Hazard::Divergence(Subject::Promise, _, inst) => {
                ("a value that is decorated Uniform is not uniform", inst)
            }
        };
        Stop::new(crate::ErrorKind::UndefinedBehaviour, what).at(inst)
    }
}

#[derive(Default)]
pub struct Hazards {
    /// By the high half of an address.
    touched: FxHashMap<u32, u32>,
    /// The worst marking of each.
    diverged: BTreeMap<Subject, (Marking, u32)>,
}

impl Hazards {
    /// Notes an access to the descriptor whose address has this high half.
    #[inline]
    pub fn touch(&mut self, descriptor: u32, inst: u32) {
        self.touched.entry(descriptor).or_insert(inst);
    }

    /// Notes that an invocation used this descriptor while its neighbour used another.
    pub fn diverge_from(&mut self, descriptor: u32, marking: Marking, inst: u32) {
        let address = u64::from(descriptor) << DESCRIPTOR_SHIFT;
        if address >= Address::RESOURCES && marking != Marking::Operand {
            let resource = address >> Address::RESOURCE_SHIFT << Address::RESOURCE_SHIFT;
            self.diverge(Subject::Descriptor(resource), marking, inst);
        }
    }

    pub fn diverge(&mut self, subject: Subject, marking: Marking, inst: u32) {
        let worst = self.diverged.entry(subject).or_insert((marking, inst));
        if marking > worst.0 {
            *worst = (marking, inst);
        }
    }

    pub fn divergences(&self) -> impl Iterator<Item = Hazard> {
        let all = self.diverged.iter();
        all.map(|(&subject, &(marking, inst))| Hazard::Divergence(subject, marking, inst))
    }

    /// Whether an application that suits this run also suits one with `hazard`.
    pub fn allows(&self, hazard: Hazard) -> bool {
        match hazard {
            Hazard::Touch(address, _) => {
                self.touched.contains_key(&((address >> DESCRIPTOR_SHIFT) as u32))
            }
            // An optimizer may rely on a promise, so once one is broken any operand may diverge.
            Hazard::Divergence(subject, marking, _) => {
                self.diverged.contains_key(&Subject::Promise)
                    || self.diverged.get(&subject).is_some_and(|worst| worst.0 >= marking)
            }
        }
    }

    /// What this run did that `other` does not allow, in a fixed order.
    pub fn beyond(&self, other: &Hazards) -> Vec<Hazard> {
        let mut touched: Vec<_> = self.touched.iter().collect();
        touched.sort_unstable();
        let touch = |(&high, &inst)| Hazard::Touch(u64::from(high) << DESCRIPTOR_SHIFT, inst);
        let all = touched.into_iter().map(touch).chain(self.divergences());
        all.filter(|&hazard| !other.allows(hazard)).collect()
    }
}
