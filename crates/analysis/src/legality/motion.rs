//! One question for each kind of move.
//!
//! | The instruction is to | Ask |
//! |---|---|
//! | run later, for some of the same invocations | [`Legality::can_sink`] |
//! | leave a construct, or be in a loop that is split | [`Legality::is_convergent`] |
//! | leave a loop for the code after it | [`Legality::may_signal_others`] too |
//! | be in a loop that is split | [`Legality::may_await_others`] too |
//! | be computed again where its users are | [`Legality::can_recompute`] |
//! | run earlier, where every path would run its equal | [`Legality::can_anticipate`] |
//! | run on paths that did not run it | [`Legality::can_speculate`] |
//! | give way to an earlier, equal one | [`Legality::can_merge`] |

use super::{Address, Effect, Legality, Root, Touch};
use spirula_ir::{Function, Globals, Inst, Traits, Value, ViewsAt};
use spirula_spirv::{Op, StorageClass};

/// How far away an earlier, equal instruction may be and still stand in for a later one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    Never,
    SameBlock,
    /// It dominates the later one, and every loop around it is also around the later one. Then all
    /// invocations that reach the later one ran the earlier one together.
    SameIteration,
    /// It dominates the later one.
    Dominating,
}

impl Legality {
    /// Whether it involves other invocations, so that not even fewer may run it together: a
    /// derivative, a subgroup or cooperative operation, a barrier.
    pub fn is_collective(&self, f: &Function, g: &Globals, inst: Inst) -> bool {
        match self.effect(f, g, inst) {
            Effect::Quad
            | Effect::Subgroup
            | Effect::Observe
            | Effect::Barrier
            | Effect::Unknown => true,
            Effect::Call => self.summary(f, inst).collective,
            // A gather with a bias takes derivatives.
            Effect::Sample => {
                let mask = f.args(inst).iter().find_map(|arg| arg.literal());
                mask.is_some_and(|mask| mask & spirula_spirv::ImageOperands::Bias.0 != 0)
            }
            _ => f.ty(inst).is_some_and(|ty| {
                matches!(g[ty].op, Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV)
            }),
        }
    }

    /// Whether it matters which invocations run it together: it is collective, or has an operand
    /// that must be uniform. Then it may not leave a construct, since others meet again after it, nor
    /// be in a loop that invocations could leave for a copy at different times.
    pub fn is_convergent(&self, f: &Function, g: &Globals, inst: Inst) -> bool {
        self.is_collective(f, g, inst) || self.relies_on_uniformity(f, g, inst)
    }

    /// Whether other invocations may spin until it has run: any write that they can see may release
    /// a lock. An invocation that has left a loop waits for the rest of its subgroup, so if those
    /// spin on a lock that it releases only afterwards, none goes on.
    pub fn may_signal_others(&self, f: &Function, g: &Globals, inst: Inst) -> bool {
        match self.touch(f, g, inst) {
            Touch::Store(pointer) => !Address::of(f, g, pointer).is_private(),
            Touch::ImageWrite | Touch::Shared | Touch::Everything => true,
            Touch::Nothing | Touch::Load(_) | Touch::ImageRead | Touch::Reads => false,
        }
    }

    /// Whether a loop may spin on its result until another invocation changes that. A subgroup runs
    /// the copies of a loop one after the other, so the two must be in the same copy.
    pub fn may_await_others(&self, f: &Function, g: &Globals, inst: Inst) -> bool {
        match self.effect(f, g, inst) {
            Effect::Atomic | Effect::Load | Effect::ImageRead => {
                f.is_used(inst) && self.touch(f, g, inst) == Touch::Shared
            }
            Effect::Call => self.summary(f, inst).awaits_others,
            _ => false,
        }
    }

    /// Whether it gives the same result wherever its operands are available, and has no effect. Then
    /// it may move to any block that its own dominates; if it is convergent, only within its loop.
    pub fn can_sink(&self, f: &Function, g: &Globals, inst: Inst) -> bool {
        let is_timeless = match self.effect(f, g, inst) {
            Effect::Pure | Effect::Partial => true,
            Effect::Sample => !self.samples_written_texels(f, g, inst),
            Effect::Load => self.is_constant_load(f, g, inst),
            _ => false,
        };
        is_timeless && !self.is_collective(f, g, inst)
    }

    /// Whether a copy may stand in any block that its own dominates and that leads to a user. The
    /// users of a pointer or a handle need its indices to be uniform where they are anyway.
    pub fn can_recompute(&self, f: &Function, g: &Globals, inst: Inst) -> bool {
        let only_names = Traits::POINTER.or(Traits::OPAQUE);
        self.stays_with_users(f, g, inst)
            || (self.can_sink(f, g, inst)
                && (f.ty(inst).is_some_and(|ty| g.traits(ty).has(only_names))
                    || !self.relies_on_uniformity(f, g, inst)))
    }

    /// Whether it may move up to a block from which every path runs it, or an equal one. It need not
    /// be total: operands that make it undefined behaviour there did so before.
    pub fn can_anticipate(&self, f: &Function, g: &Globals, inst: Inst) -> bool {
        self.can_sink(f, g, inst)
            && f.decor(inst).may_speculate()
            && !self.is_convergent(f, g, inst)
    }

    /// Whether it may also run where it did not before.
    pub fn can_speculate(&self, f: &Function, g: &Globals, inst: Inst) -> bool {
        self.can_speculate_given(f, g, inst, |_| false)
    }

    /// The same, where `is_accessed` knows places that every path from there accesses anyway.
    pub fn can_speculate_given(
        &self,
        f: &Function,
        g: &Globals,
        inst: Inst,
        is_accessed: impl FnOnce(&Address) -> bool,
    ) -> bool {
        self.can_sink(f, g, inst)
            && self.is_total(f, g, inst)
            && self.can_lose_guard(f, g, inst, is_accessed)
    }

    /// What speculation needs besides operands in range and memory that does not change. A
    /// descriptor may be unbound, and its range short, wherever the input does not access it. Drivers
    /// read the descriptor at the access chain, so that counts as an access.
    pub fn can_lose_guard(
        &self,
        f: &Function,
        g: &Globals,
        inst: Inst,
        is_accessed: impl FnOnce(&Address) -> bool,
    ) -> bool {
        let address = match f.op(inst) {
            Op::Load => Some(Address::of(f, g, f.as_load(inst).pointer())),
            Op::AccessChain | Op::InBoundsAccessChain => Some(Address::of(f, g, inst.into())),
            _ => None,
        };
        !self.is_convergent(f, g, inst)
            && address.is_none_or(|it| !self.is_resource(it.class) || is_accessed(&it))
    }

    /// Whether memory of this class exists only if the application has bound some. Push constants
    /// and inputs always do, and so do a kernel's constants.
    pub fn is_resource(&self, class: StorageClass) -> bool {
        use StorageClass as S;
        match class {
            S::UniformConstant => self.features.structured,
            S::Uniform | S::StorageBuffer | S::PhysicalStorageBuffer => true,
            S::ShaderRecordBufferKHR | S::AtomicCounter => true,
            _ => false,
        }
    }

    /// Whether it reads the contents or the size of a buffer or an image.
    pub fn reads_resource(&self, f: &Function, g: &Globals, inst: Inst) -> bool {
        let class = || f.type_of(g, f.as_load(inst).pointer()).and_then(|ty| g.storage_class(ty));
        match self.effect(f, g, inst) {
            Effect::Load if self.stays_with_users(f, g, inst) => false,
            Effect::Load => class().is_some_and(|class| self.is_resource(class)),
            Effect::Sample | Effect::ImageRead => true,
            _ => matches!(f.op(inst), Op::ArrayLength | Op::UntypedArrayLengthKHR),
        }
    }

    /// Whether running it is never undefined behaviour, whatever its operands that are not constant.
    pub fn is_total(&self, f: &Function, g: &Globals, inst: Inst) -> bool {
        let divisor_avoids = |also_minus_one: bool| {
            let divisor = f.as_division(inst).divisor();
            let safe = |value| {
                g.signed_value(value).is_some_and(|by| by != 0 && !(also_minus_one && by == -1))
            };
            match g.constant(divisor) {
                Some(spirula_ir::Constant::Composite(parts)) => parts.iter().copied().all(safe),
                _ => safe(divisor),
            }
        };
        match f.op(inst) {
            _ if !f.decor(inst).may_speculate() => false,
            Op::UDiv | Op::UMod => divisor_avoids(false),
            Op::SDiv | Op::SRem | Op::SMod => divisor_avoids(true),
            Op::AccessChain | Op::InBoundsAccessChain => {
                self.is_in_bounds(f, g, &Address::of(f, g, inst.into()))
            }
            Op::Load => self.is_in_bounds(f, g, &Address::of(f, g, f.as_load(inst).pointer())),
            _ => self.effect(f, g, inst) == Effect::Pure,
        }
    }

    /// Whether an address is certain to be valid: a variable, and constant indices within its type.
    /// An element of a descriptor array is not, since it may be unbound.
    pub fn is_in_bounds(&self, f: &Function, g: &Globals, address: &Address) -> bool {
        self.is_in_bounds_given(f, g, address, |index| g.int_value(index))
    }

    /// The same, where `greatest` knows a limit for an index that is never negative.
    pub fn is_in_bounds_given(
        &self,
        f: &Function,
        g: &Globals,
        address: &Address,
        greatest: impl Fn(Value) -> Option<u64>,
    ) -> bool {
        let step = |ty, &index: &Value| {
            let index = u32::try_from(greatest(index)?).ok()?;
            if index < g.member_count(ty)? { g.member_type(ty, index) } else { None }
        };
        let root = f.type_of(g, address.root.value()).and_then(|ty| g.pointee(ty));
        let picks_descriptor =
            address.class == StorageClass::UniformConstant || address.descriptor_depth(f, g) > 0;
        matches!(address.root, Root::Local(_) | Root::Global(_))
            && (address.path.is_empty() || !picks_descriptor)
            && root.and_then(|root| address.path.iter().try_fold(root, step)).is_some()
    }

    /// When an earlier instruction with the same opcode, type and operands may stand in for it.
    /// Loads of writable memory are not covered: they depend on the stores in between.
    pub fn can_merge(&self, f: &Function, g: &Globals, inst: Inst) -> Reach {
        let reach = match self.effect(f, g, inst) {
            Effect::Phi => Reach::SameBlock,
            Effect::Quad | Effect::Sample if self.samples_written_texels(f, g, inst) => {
                Reach::Never
            }
            Effect::Quad => Reach::SameIteration,
            Effect::Pure | Effect::Partial | Effect::Sample if self.is_collective(f, g, inst) => {
                Reach::SameBlock
            }
            Effect::Pure | Effect::Partial | Effect::Sample => Reach::Dominating,
            Effect::Load if self.is_constant_load(f, g, inst) => Reach::Dominating,
            _ => Reach::Never,
        };
        if self.stays_with_users(f, g, inst) {
            reach.min(Reach::SameBlock)
        } else if reach == Reach::Dominating && self.relies_on_uniformity(f, g, inst) {
            Reach::SameIteration
        } else {
            reach
        }
    }
}
