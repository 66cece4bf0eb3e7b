//! Operands that are invalid only once they are constant.
//!
//! Such an operand makes a module invalid even in code that never runs, and any pass that folds can
//! make one: `if (i > 0) x = a[i - 1]`, unrolled. So it is put right here, once, before export, in a
//! way that keeps the value.
//!
//! An operand that must be a constant is not listed: no pass changes its value, and a bad value of a
//! specialization constant is the user's to hear of.

use crate::prelude::*;
use spirula_spirv::{
    Capability, Class, ExecutionMode as Mode, GatherModes, Kind, MemorySemantics, RayFlags, Scope,
};

/// What a constant operand must not be.
#[derive(Clone, Copy)]
enum Rule {
    /// Negative, with a logical pointer. It covers all operands from its position on.
    Indices,
    /// Other than 0, if the base points to a block.
    Element,
    /// Zero or negative, or in a shader no multiple of the smallest access.
    CopySize,
    /// More than this execution mode allows.
    AtMost(Mode),
    /// A flag whose capability is not declared.
    RayFlags,
    /// No gather mode, or one whose capability is not declared.
    GatherMode,
    /// No scope, or one that the instruction cannot have.
    Scope,
    /// Several memory orders, or one that the instruction cannot have.
    Semantics,
}

/// The rules of an instruction, each with the position of its operand. Scopes and memory semantics
/// come from the grammar instead.
fn rules(op: Op) -> &'static [(usize, Rule)] {
    use Op::*;
    match op {
        AccessChain | InBoundsAccessChain => &[(1, Rule::Indices)],
        UntypedAccessChainKHR | UntypedInBoundsAccessChainKHR => &[(2, Rule::Indices)],
        PtrAccessChain | InBoundsPtrAccessChain => &[(1, Rule::Element), (2, Rule::Indices)],
        UntypedPtrAccessChainKHR | UntypedInBoundsPtrAccessChainKHR => {
            &[(2, Rule::Element), (3, Rule::Indices)]
        }
        CopyMemorySized => &[(2, Rule::CopySize)],
        SetMeshOutputsEXT => {
            &[(0, Rule::AtMost(Mode::OutputVertices)), (1, Rule::AtMost(Mode::OutputPrimitivesEXT))]
        }
        TraceRayKHR | TraceRayMotionNV | HitObjectRecordMissEXT | HitObjectRecordMissMotionEXT => {
            &[(1, Rule::RayFlags)]
        }
        RayQueryInitializeKHR
        | HitObjectTraceRayNV
        | HitObjectTraceRayMotionNV
        | HitObjectTraceRayEXT
        | HitObjectTraceRayMotionEXT
        | HitObjectTraceReorderExecuteEXT
        | HitObjectTraceMotionReorderExecuteEXT => &[(2, Rule::RayFlags)],
        ImageGatherQCOM => &[(3, Rule::GatherMode)],
        _ => &[],
    }
}

/// Only a kernel can compute these: in a shader they are constants from the start.
fn kernel_rules(op: Op) -> impl Iterator<Item = (usize, Rule)> {
    op.info().operands().iter().enumerate().filter_map(|(at, operand)| match operand.kind {
        Kind::IdScope => Some((at, Rule::Scope)),
        Kind::IdMemorySemantics => Some((at, Rule::Semantics)),
        _ => None,
    })
}

/// Gives a negative index an unsigned type, since indices are read as signed whatever their type.
/// Any other such constant goes through an `OpCopyObject`, which is no constant.
pub fn disguise(f: &mut Function, g: &mut Globals) {
    let (mut found, is_kernel) = (Vec::new(), !g.is_structured());
    for inst in f.all_insts() {
        let mut check = |&(first, rule): &(usize, Rule)| {
            let count = if matches!(rule, Rule::Indices) { usize::MAX } else { 1 };
            for (at, &value) in f.args(inst).iter().enumerate().skip(first).take(count) {
                if g.int_value(value).is_some() && rule.is_broken(f, g, inst, at) == Some(true) {
                    found.push((inst, at, rule));
                }
            }
        };
        rules(f.op(inst)).iter().for_each(&mut check);
        if is_kernel {
            kernel_rules(f.op(inst)).for_each(|row| check(&row));
        }
    }
    for (inst, at, rule) in found {
        let value = f.arg(inst, at);
        let ty = f.type_of(g, value);
        let stand_in = match (rule, ty.and_then(|ty| g.scalar_width(ty)), g.int_value(value)) {
            (Rule::Indices, Some(width), Some(bits)) => {
                let unsigned = g.int_type(width, false);
                g.scalar_constant(unsigned, bits)
            }
            _ => f.insert(At::Before(inst), Op::CopyObject, ty, &[value]).into(),
        };
        f.set_arg(inst, at, stand_in);
    }
}

impl Rule {
    /// For the integer constant that is operand `at` of `inst`.
    fn is_broken(self, f: &Function, g: &Globals, inst: Inst, at: usize) -> Option<bool> {
        let (op, value) = (f.op(inst), f.arg(inst, at));
        let number = g.int_value(value)?;
        let is_signed = matches!(g.shape(f.type_of(g, value)?), Shape::Int { signed: true, .. });
        let is_negative = is_signed && g.signed_value(value)? < 0;
        let is_logical = || f.ty(inst).is_some_and(|ty| !g.traits(ty).has(Traits::ADDRESS));
        let lacks = |capability| !g.has_capability(capability);
        Some(match self {
            Rule::Indices => is_negative && is_logical(),
            Rule::Element => {
                // An untyped chain states the type in its first operand.
                let first = f.arg(inst, 0);
                let base = f.type_of(g, first).map_or(g.as_type(first), |ty| g.pointee(ty))?;
                let is_block = g.has_decoration(base, Decoration::Block)
                    || g.has_decoration(base, Decoration::BufferBlock);
                number != 0 && is_block && is_logical()
            }
            Rule::CopySize => number == 0 || is_negative || number % smallest_access(g) != 0,
            // Any entry point may reach the function.
            Rule::AtMost(limit) => {
                g.modes.iter().filter(|mode| mode.mode == limit).any(|mode| {
                    mode.args.first().is_some_and(|most| number > u64::from(most.word()))
                })
            }
            Rule::RayFlags => {
                let flags = RayFlags(number as u32);
                (flags.intersects(RayFlags::SkipTrianglesKHR | RayFlags::SkipAABBsKHR)
                    && lacks(Capability::RayTraversalPrimitiveCullingKHR))
                    || (flags.contains(RayFlags::ForceOpacityMicromap2StateKHR)
                        && lacks(Capability::RayTracingOpacityMicromapKHR))
            }
            Rule::GatherMode => match GatherModes(number as u32) {
                GatherModes::Gather4x1QCOM => lacks(Capability::ImageGatherLinearQCOM),
                mode => mode.info().is_none() || lacks(Capability::ImageGatherExtendedModesQCOM),
            },
            Rule::Scope => match Scope(number as u32) {
                Scope::Subgroup => false,
                Scope::Workgroup if op == Op::GroupNonUniformRotateKHR => false,
                _ if op.info().class == Class::NonUniform => true,
                _ if op == Op::GroupNonUniformRotateKHR => true,
                scope => scope > Scope::Invocation,
            },
            Rule::Semantics => {
                let is_unequal = at == view::AtomicCompareExchange::UNEQUAL
                    && matches!(op, Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak);
                let bits = |number| MemorySemantics(number as u32);
                breaks_order(op, bits(number))
                    || (is_unequal
                        && breaks_unequal(
                            g.int_value(f.as_atomic_compare_exchange(inst).equal()).map(bits),
                            bits(number),
                        ))
            }
        })
    }
}

/// In bytes, and in any storage class. A storage capability may allow less in its own.
fn smallest_access(g: &Globals) -> u64 {
    if !g.is_structured() || g.has_capability(Capability::Int8) {
        1
    } else if g.has_capability(Capability::Int16) || g.has_capability(Capability::Float16) {
        2
    } else {
        4
    }
}

fn orders(bits: MemorySemantics) -> u32 {
    use MemorySemantics as S;
    bits.0 & (S::Acquire | S::Release | S::AcquireRelease | S::SequentiallyConsistent).0
}

fn breaks_order(op: Op, bits: MemorySemantics) -> bool {
    use MemorySemantics as S;
    let for_shaders =
        S::UniformMemory | S::OutputMemory | S::MakeAvailable | S::MakeVisible | S::Volatile;
    let barred = match op {
        Op::AtomicLoad => S::Release | S::AcquireRelease,
        Op::AtomicStore | Op::AtomicFlagClear => S::Acquire | S::AcquireRelease,
        _ => S::None,
    };
    orders(bits).count_ones() > 1 || bits.intersects(for_shaders | barred)
}

/// A compare-exchange that fails only loads, and promises no more than one that succeeds.
fn breaks_unequal(equal: Option<MemorySemantics>, unequal: MemorySemantics) -> bool {
    let is_stronger = |equal| orders(unequal) > orders(equal);
    breaks_order(Op::AtomicLoad, unequal) || equal.is_some_and(is_stronger)
}
