//! What each instruction does besides giving its result.

use super::{Address, Legality, effect_of_op};
use spirula_ir::{Function, Globals, Inst};
use spirula_spirv::{AmdGcn, ExtSet, Glsl, ImageOperands, MemoryAccess, Op, OpenCl};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// The result follows from the operands. No operands make it undefined behaviour, though some may
    /// give an undefined value.
    Pure,
    /// Pure, but undefined behaviour for some operands: a division, a dynamic index.
    Partial,
    /// Reads or queries an image that no shader can write; needs a valid descriptor.
    Sample,
    /// Like [`Effect::Sample`], and also reads the neighbouring invocations, as derivatives do.
    Quad,
    /// Has no effect, but the result depends on which invocations are active.
    Subgroup,
    /// Has no effect, but reads state that changes: a ray query, a cooperative load.
    Observe,
    Phi,
    /// A variable or a parameter.
    Declaration,
    Load,
    Store,
    /// `OpCopyMemory`.
    Copy,
    ImageRead,
    ImageWrite,
    Atomic,
    /// A control or memory barrier, or an interlock.
    Barrier,
    /// Visible outside, but touches no memory: DebugPrintf.
    Print,
    Call,
    Terminator,
    /// May do anything, so it stays where it is: what is not modelled, the clock, a volatile read
    /// that is neither [`Effect::Load`] nor [`Effect::ImageRead`].
    Unknown,
}

impl Legality {
    #[inline]
    pub fn effect(&self, f: &Function, g: &Globals, inst: Inst) -> Effect {
        match effect_of_op(f.op(inst)) {
            effect @ (Effect::Unknown | Effect::Sample | Effect::Quad | Effect::Observe) => {
                self.effect_by_operands(f, g, inst, effect)
            }
            effect => effect,
        }
    }

    /// Out of line, so that the common case is a look-up in the caller.
    #[inline(never)]
    fn effect_by_operands(&self, f: &Function, g: &Globals, inst: Inst, by_op: Effect) -> Effect {
        match by_op {
            Effect::Unknown if f.op(inst) == Op::ExtInst => effect_of_extended(f, g, inst),
            Effect::Sample | Effect::Quad if has_volatile_texel(f, inst) => Effect::Unknown,
            Effect::Observe if !self.observes_plainly(f, g, inst) => Effect::Unknown,
            effect => effect,
        }
    }

    /// Whether it has no memory operand that orders it, and reads no volatile or coherent memory.
    fn observes_plainly(&self, f: &Function, g: &Globals, inst: Inst) -> bool {
        let args = f.args(inst);
        let hints = MemoryAccess::Aligned | MemoryAccess::Nontemporal;
        args.iter()
            .find_map(|arg| arg.literal())
            .is_none_or(|mask| hints.contains(MemoryAccess(mask)))
            && !args
                .first()
                .is_some_and(|&pointer| self.is_volatile(f, g, &Address::of(f, g, pointer)))
    }
}

fn has_volatile_texel(f: &Function, inst: Inst) -> bool {
    let mask = f.args(inst).iter().find_map(|arg| arg.literal());
    mask.is_some_and(|mask| ImageOperands(mask).contains(ImageOperands::VolatileTexel))
}

fn effect_of_extended(f: &Function, g: &Globals, inst: Inst) -> Effect {
    let Some((set, number, args)) = f.ext_inst(g, inst) else { return Effect::Unknown };
    let takes_pointer = || {
        args.iter().any(|&arg| f.type_of(g, arg).is_some_and(|ty| g.storage_class(ty).is_some()))
    };
    match set {
        ExtSet::Glsl => match Glsl(number) {
            Glsl::Modf | Glsl::Frexp => Effect::Unknown,
            Glsl::InterpolateAtCentroid | Glsl::InterpolateAtSample | Glsl::InterpolateAtOffset => {
                Effect::Quad
            }
            _ => Effect::Pure,
        },
        ExtSet::OpenCl if OpenCl(number) != OpenCl::printf && !takes_pointer() => Effect::Partial,
        ExtSet::AmdTrinaryMinMax => Effect::Pure,
        ExtSet::AmdBallot => Effect::Subgroup,
        ExtSet::AmdGcn if AmdGcn(number) != AmdGcn::TimeAMD => Effect::Pure,
        ExtSet::AmdVertexParameter => Effect::Observe,
        _ if set.is_non_semantic() && !takes_pointer() => Effect::Print,
        _ => Effect::Unknown,
    }
}
