//! Instructions over whole vectors and matrices, given as slices of scalars, column after column.
//! Floats are computed in `f64` and rounded at the end.

use crate::{Fault, Scalar, Type, matrix, pack};
use smallvec::{SmallVec, smallvec};
use spirula_spirv::{Glsl, Op};

/// The components of a result.
pub type Scalars = SmallVec<[Scalar; 16]>;

pub(crate) type Floats = SmallVec<[f64; 16]>;

/// `OpDot`, the matrix and outer products, `OpAny`, `OpAll`, `OpBitcast` between any widths, and
/// the integer and mixed dot products. The result has `count` components of type `result`; with
/// the operands' lengths, that settles the shape of every matrix.
pub fn eval_whole(
    op: Op,
    result: Type,
    count: usize,
    args: &[&[Scalar]],
) -> Result<Scalars, Fault> {
    let values = match (op, args) {
        (Op::Any, [a]) => smallvec![Scalar::bool(a.iter().any(|x| x.bits != 0))],
        (Op::All, [a]) => smallvec![Scalar::bool(a.iter().all(|x| x.bits != 0))],
        (Op::Bitcast, [a]) => pack::bitcast(result, a)?,
        (Op::SDot | Op::UDot | Op::SUDot, [a, b]) => {
            smallvec![integer_dot(op, result, a, b, None)?]
        }
        (Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat, [a, b, [sum]]) => {
            smallvec![integer_dot(op, result, a, b, Some(*sum))?]
        }
        (
            Op::FDot2MixAcc32VALVE | Op::FDot2MixAcc16VALVE | Op::FDot4MixAcc32VALVE,
            [a, b, [sum]],
        ) => rounded(result, smallvec![dot(&floats(a)?, &floats(b)?) + sum.to_f64()]),
        (
            Op::Dot
            | Op::OuterProduct
            | Op::VectorTimesMatrix
            | Op::MatrixTimesVector
            | Op::MatrixTimesMatrix,
            [a, b],
        ) => rounded(result, matrix::product(&floats(a)?, &floats(b)?, count)?),
        _ => return Err(Fault::NotHandled),
    };
    checked(values, result, count)
}

/// The geometric, matrix, packing and unpacking instructions of GLSL.std.450. The result has
/// `count` components of type `result`.
pub fn eval_glsl_whole(
    op: Glsl,
    result: Type,
    count: usize,
    args: &[&[Scalar]],
) -> Result<Scalars, Fault> {
    let values = match args {
        [a] if (Glsl::PackSnorm4x8..=Glsl::UnpackDouble2x32).contains(&op) => pack::eval(op, a)?,
        [a] => rounded(result, geometric(op, &floats(a)?, &[], &[])?),
        [a, b] => rounded(result, geometric(op, &floats(a)?, &floats(b)?, &[])?),
        [a, b, c] => rounded(result, geometric(op, &floats(a)?, &floats(b)?, &floats(c)?)?),
        _ => return Err(Fault::NotHandled),
    };
    checked(values, result, count)
}

pub(crate) fn checked(values: Scalars, result: Type, count: usize) -> Result<Scalars, Fault> {
    let fits = values.len() == count && values.iter().all(|value| value.ty == result);
    if fits { Ok(values) } else { Err(Fault::NotHandled) }
}

fn floats(values: &[Scalar]) -> Result<Floats, Fault> {
    if !values.first().is_some_and(|first| first.ty.is_float()) {
        return Err(Fault::NotHandled);
    }
    Ok(values.iter().map(|value| value.to_f64()).collect())
}

fn rounded(ty: Type, values: Floats) -> Scalars {
    values.iter().map(|&value| Scalar::from_f64(ty, value)).collect()
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).fold(-0.0, |sum, (x, y)| sum + x * y)
}

/// `a * p + b * q`.
fn combine(a: &[f64], p: f64, b: &[f64], q: f64) -> Floats {
    a.iter().zip(b).map(|(x, y)| x * p + y * q).collect()
}

/// An operand that the instruction does not have is empty.
fn geometric(op: Glsl, a: &[f64], b: &[f64], c: &[f64]) -> Result<Floats, Fault> {
    let length = |v: &[f64]| libm::sqrt(dot(v, v));
    Ok(match (op, a, b, c) {
        (Glsl::Length, ..) => smallvec![length(a)],
        (Glsl::Distance, ..) => smallvec![length(&combine(a, 1.0, b, -1.0))],
        (Glsl::Normalize, ..) => match length(a) {
            0.0 => return Err(Fault::UndefinedValue),
            length => a.iter().map(|x| x / length).collect(),
        },
        (Glsl::Cross, [ax, ay, az], [bx, by, bz], _) => {
            smallvec![ay * bz - by * az, az * bx - bz * ax, ax * by - bx * ay]
        }
        (Glsl::FaceForward, ..) if dot(c, b) < 0.0 => a.into(),
        (Glsl::FaceForward, ..) => a.iter().map(|x| -x).collect(),
        (Glsl::Reflect, ..) => combine(a, 1.0, b, -2.0 * dot(b, a)),
        (Glsl::Refract, _, _, &[eta]) => {
            let cosine = dot(b, a);
            match 1.0 - eta * eta * (1.0 - cosine * cosine) {
                k if k < 0.0 => smallvec![0.0; a.len()],
                k => combine(a, eta, b, -(eta * cosine + libm::sqrt(k))),
            }
        }
        (Glsl::Determinant, ..) => smallvec![matrix::determinant(a)?],
        (Glsl::MatrixInverse, ..) => matrix::inverse(a)?,
        _ => return Err(Fault::NotHandled),
    })
}

/// Wraps without an accumulator and saturates with one.
fn integer_dot(
    op: Op,
    result: Type,
    a: &[Scalar],
    b: &[Scalar],
    accumulator: Option<Scalar>,
) -> Result<Scalar, Fault> {
    if a.len() != b.len() || a.len() < 2 {
        return Err(Fault::NotHandled);
    }
    let signed = !matches!(op, Op::UDot | Op::UDotAccSat);
    let both_signed = matches!(op, Op::SDot | Op::SDotAccSat);
    let wide = |x: Scalar, signed| if signed { i128::from(x.signed()) } else { x.bits.into() };
    let low = if signed { -i128::from(result.sign_bit()) } else { 0 };
    let range = low..=low + i128::from(result.mask());
    let (mut sum, mut overflowed) = (0i128, false);
    for (&x, &y) in a.iter().zip(b) {
        let (product, wrapped) = wide(x, signed).overflowing_mul(wide(y, both_signed));
        sum = sum.wrapping_add(product);
        overflowed |= wrapped || !range.contains(&product) || !range.contains(&sum);
    }
    match accumulator {
        Some(_) if overflowed => return Err(Fault::UndefinedValue),
        Some(extra) => sum = (sum + wide(extra, signed)).clamp(low, *range.end()),
        None => {}
    }
    Ok(Scalar::new(result, sum as u64))
}
