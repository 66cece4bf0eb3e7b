//! The instructions that a GPU spends on one of SPIR-V. It has no vector arithmetic, so a `vec4` costs
//! four times as much as a `float`.

use spirula_ir::{Function, Globals, Inst, Shape, Value, ViewsAt};
use spirula_spirv::{Class, Glsl, Op, StorageClass};

/// A reciprocal, a root, a sine, an exponential or a logarithm runs at a quarter of the rate.
const SLOW: u32 = 4;
/// No GPU divides integers. By a constant it multiplies and shifts, and otherwise it refines a
/// reciprocal.
const DIVISION_BY_CONSTANT: u32 = 4;
const DIVISION: u32 = 20;
/// The address, the access and the wait. Other subgroups hide most of the latency.
const MEMORY: u32 = 4;
const IMAGE: u32 = 8;

/// Whether it only gives other names to registers, or to a place.
pub fn is_move(op: Op) -> bool {
    use Op::*;
    matches!(op, CompositeExtract | CompositeInsert | CompositeConstruct | VectorShuffle)
        || matches!(op, CopyObject | CopyLogical | Bitcast | Transpose | Phi | Undef)
        || matches!(op, Variable | FunctionParameter | SampledImage | Image)
}

/// In simple arithmetic instructions, for operands that differ between invocations.
pub fn work(f: &Function, g: &Globals, inst: Inst) -> u32 {
    use Op::*;
    let (args, results) = (f.args(inst), lanes(f, g, inst.into()));
    let operand = |index: usize| args.get(index).map_or(1, |&arg| lanes(f, g, arg));
    match f.op(inst) {
        // A negation is a flag on the operand of its user.
        op if is_move(op) || matches!(op, FNegate | Branch) => 0,
        AccessChain | InBoundsAccessChain => {
            args.iter().skip(1).filter(|index| index.local().is_some()).count() as u32
        }
        Load | Store => {
            match f.type_of(g, f.as_access(inst).pointer()).and_then(|ty| g.storage_class(ty)) {
                // A handle is read with the image.
                Some(StorageClass::UniformConstant) => 0,
                Some(StorageClass::Input | StorageClass::PushConstant) => results,
                _ => MEMORY,
            }
        }
        FDiv if args[1].local().is_none() => results,
        FDiv => results * (SLOW + 1),
        FRem | FMod => results * (SLOW + 3),
        UDiv | SDiv | UMod | SRem | SMod => {
            results * if args[1].local().is_none() { DIVISION_BY_CONSTANT } else { DIVISION }
        }
        Dot | Any | All | MatrixTimesVector | VectorExtractDynamic => operand(0),
        VectorTimesMatrix => operand(1),
        MatrixTimesMatrix => {
            let columns = f.type_of(g, args[0]).and_then(|left| g.member_count(left));
            results * columns.unwrap_or(1)
        }
        ExtInst => match f.glsl(g, inst) {
            Some((op, [first, ..])) => extended_work(op, lanes(f, g, *first)),
            _ => results * SLOW,
        },
        op if op.info().class == Class::Image => IMAGE,
        _ => results,
    }
}

/// `lanes` are those of the first operand.
fn extended_work(op: Glsl, lanes: u32) -> u32 {
    use Glsl as G;
    match op {
        G::FAbs => 0,
        G::Sin | G::Cos | G::Exp | G::Log | G::Exp2 | G::Log2 | G::Sqrt | G::InverseSqrt => {
            lanes * SLOW
        }
        G::Pow | G::Tan | G::SmoothStep => lanes * (2 * SLOW + 1),
        // Polynomials.
        _ if (G::Asin..=G::Atan2).contains(&op) => lanes * 4 * SLOW,
        G::Length => lanes + SLOW,
        G::Distance | G::Normalize | G::Refract => 2 * lanes + SLOW,
        G::FMix | G::Cross | G::Reflect | G::FaceForward | G::Determinant => 2 * lanes,
        G::MatrixInverse => 8 * lanes,
        _ => lanes,
    }
}

/// The scalars of a vector or a matrix, and 1 for anything else.
fn lanes(f: &Function, g: &Globals, value: Value) -> u32 {
    // Bounded, so that no product of these overflows.
    const MAX_LANES: u32 = 1024;
    let Some(ty) = f.type_of(g, value) else { return 1 };
    let lanes = match g.shape(ty) {
        Shape::Matrix { column, count } => count.saturating_mul(g.components(column).1),
        _ => g.components(ty).1,
    };
    lanes.min(MAX_LANES)
}
