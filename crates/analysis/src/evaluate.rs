//! The constant evaluator: which operations on known numbers may be done now, and what they give.
//! Folding, the rules and the loop analyses all come here. The arithmetic is `spirula_scalar`'s.

use crate::Legality;
use smallvec::SmallVec;
use spirula_ir::{Function, Globals, Inst, Type, Value};
use spirula_scalar::{self as scalar, Scalar, Scalars};
use spirula_spirv::{ExecutionMode, Glsl, Op};

/// The modes that do not round to the nearest number, as the evaluator does.
const DIRECTED_ROUNDINGS: [ExecutionMode; 3] = [
    ExecutionMode::RoundingModeRTZ,
    ExecutionMode::RoundingModeRTPINTEL,
    ExecutionMode::RoundingModeRTNINTEL,
];

/// Which float operations may be evaluated now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Floats {
    /// All, to a precision that the target may not reach; but finite numbers give only finite ones.
    Any,
    /// Those that every target rounds correctly, on finite numbers that are not denormal.
    Exact,
}

impl Floats {
    #[inline]
    pub fn of(f: &Function, legality: &Legality, inst: Inst) -> Floats {
        if legality.may_relax_float(f, inst) { Floats::Any } else { Floats::Exact }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Core(Op),
    Glsl(Glsl),
}

impl Operation {
    /// An instruction's operation, and the operands that it works on.
    #[inline]
    pub fn of<'f>(f: &'f Function, g: &Globals, inst: Inst) -> (Operation, &'f [Value]) {
        match f.glsl(g, inst) {
            Some((op, operands)) => (Operation::Glsl(op), operands),
            None => (Operation::Core(f.op(inst)), f.args(inst)),
        }
    }

    /// Whether its float result has one right value, given the rounding mode.
    fn is_exact(self) -> bool {
        use Glsl as G;
        match self {
            Operation::Core(op) => !matches!(
                op,
                Op::FDiv
                    | Op::FRem
                    | Op::FMod
                    | Op::Dot
                    | Op::VectorTimesMatrix
                    | Op::MatrixTimesVector
                    | Op::MatrixTimesMatrix
            ),
            Operation::Glsl(op) => {
                matches!(op, G::FAbs | G::Floor | G::Ceil | G::Trunc | G::RoundEven | G::Step)
            }
        }
    }

    /// Whether IEEE 754 says when it gives a NaN. For the others, drivers disagree.
    fn is_ieee(self) -> bool {
        matches!(self, Operation::Core(op) if !matches!(op, Op::FRem | Op::FMod))
    }

    fn on_lane(self, result: scalar::Type, args: &[Scalar]) -> Option<Scalar> {
        match self {
            Operation::Core(op) => scalar::eval(op, result, args).ok(),
            Operation::Glsl(op) => scalar::eval_glsl(op, result, args).ok(),
        }
    }

    /// A scalar operand of a vector operation counts for every lane.
    fn on_each_lane(self, result: scalar::Type, count: usize, args: &[Scalars]) -> Option<Scalars> {
        if args.iter().any(|arg| arg.len() != count && arg.len() != 1) {
            return None;
        }
        let lane = |at: usize| {
            let args: SmallVec<[Scalar; 4]> = args.iter().map(|arg| arg[at % arg.len()]).collect();
            self.on_lane(result, &args)
        };
        (0..count).map(lane).collect()
    }

    fn on_whole(self, result: scalar::Type, count: usize, args: &[Scalars]) -> Option<Scalars> {
        let args: SmallVec<[&[Scalar]; 3]> = args.iter().map(Scalars::as_slice).collect();
        match self {
            Operation::Core(op) => scalar::eval_whole(op, result, count, &args).ok(),
            Operation::Glsl(op) => scalar::eval_glsl_whole(op, result, count, &args).ok(),
        }
    }
}

/// One lane of an operation; `None` if it is undefined, or if a target may give another.
pub fn evaluate(
    g: &Globals,
    operation: Operation,
    ty: scalar::Type,
    args: &[Scalar],
    floats: Floats,
) -> Option<Scalar> {
    let result = operation.on_lane(ty, args)?;
    is_portable(g, operation, floats, args.iter(), &[result]).then_some(result)
}

/// As [`evaluate`], for a result of `count` scalars from whole vectors and matrices.
pub fn evaluate_whole(
    g: &Globals,
    operation: Operation,
    (element, count): (scalar::Type, usize),
    args: &[Scalars],
    floats: Floats,
) -> Option<Scalars> {
    let result = match operation.on_each_lane(element, count, args) {
        Some(result) => result,
        None => operation.on_whole(element, count, args)?,
    };
    is_portable(g, operation, floats, args.iter().flatten(), &result).then_some(result)
}

/// The result of a scalar instruction, if `known` gives all its operands and [`evaluate`] a result.
pub fn fold_scalar(
    f: &Function,
    g: &Globals,
    legality: &Legality,
    inst: Inst,
    known: impl Fn(Value) -> Option<Scalar>,
) -> Option<Scalar> {
    let (operation, operands) = Operation::of(f, g, inst);
    let args: SmallVec<[Scalar; 4]> =
        operands.iter().map(|&arg| known(arg)).collect::<Option<_>>()?;
    let ty = scalar_type(g, f.ty(inst)?)?;
    match operation {
        // A decoration may make a conversion saturate.
        _ if f.decor(inst).has_others() => None,
        Operation::Core(Op::CopyObject) => args.first().copied(),
        _ => evaluate(g, operation, ty, &args, Floats::of(f, legality, inst)),
    }
}

/// Whether every target may give this result.
fn is_portable<'a>(
    g: &Globals,
    operation: Operation,
    floats: Floats,
    mut inputs: impl Iterator<Item = &'a Scalar>,
    result: &'a [Scalar],
) -> bool {
    if floats == Floats::Any {
        let is_nan = |it: &Scalar| it.ty.is_float() && it.to_f64().is_nan();
        // naga refuses a module with such a constant, so none is made from finite ones.
        return (result.iter().all(|it| it.is_finite()) || inputs.any(|it| !it.is_finite()))
            && (operation.is_ieee() || !result.iter().any(is_nan));
    }
    let mut reals = inputs.chain(result).filter(|it| it.ty.is_float()).peekable();
    reals.peek().is_none()
        || (operation.is_exact()
            && !DIRECTED_ROUNDINGS.into_iter().any(|mode| g.has_mode(mode))
            && reals.all(|it| it.is_finite() && !it.is_denormal()))
}

/// The type of a boolean, an integer or an IEEE float.
#[inline]
pub fn scalar_type(g: &Globals, ty: Type) -> Option<scalar::Type> {
    match (g[ty].op, g[ty].args.as_slice()) {
        (Op::TypeFloat, &[width]) => scalar::Type::float(width.word()),
        (Op::TypeInt, &[width, _]) => scalar::Type::int(width.word()),
        (Op::TypeBool, _) => Some(scalar::Type::Bool),
        _ => None,
    }
}

/// A scalar constant.
#[inline]
pub fn known_scalar(g: &Globals, value: Value) -> Option<Scalar> {
    let data = &g[value.global()?];
    let bits = match (data.op, data.args.as_slice()) {
        (Op::Constant, &[low]) => low.word().into(),
        (Op::Constant, &[low, high]) => u64::from(high.word()) << 32 | u64::from(low.word()),
        (Op::ConstantTrue, _) => 1,
        (Op::ConstantFalse | Op::ConstantNull, _) => 0,
        _ => return None,
    };
    Some(Scalar::new(scalar_type(g, data.ty?)?, bits))
}
