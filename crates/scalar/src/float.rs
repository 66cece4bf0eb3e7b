//! Core instructions on floats. They are computed in `f64` and then rounded to the operand's type,
//! which for the basic operations equals rounding once. The two-operand functions are always
//! inlined, so that a caller with a constant opcode and type gets the bare operation.

use crate::value::unless;
use crate::{Fault, Scalar, Type};
use spirula_spirv::Op;

/// Arithmetic. The result has the type of `a`.
#[inline(always)]
pub fn binary(op: Op, a: Scalar, b: Scalar) -> Result<Scalar, Fault> {
    let (x, y) = (a.to_f64(), b.to_f64());
    let value = match op {
        Op::FAdd => x + y,
        Op::FSub => x - y,
        Op::FMul => x * y,
        Op::FDiv => x / y,
        Op::FRem => unless(y == 0.0, libm::fmod(x, y))?,
        Op::FMod => unless(y == 0.0, modulo(x, y))?,
        _ => return Err(Fault::NotHandled),
    };
    Ok(Scalar::from_f64(a.ty, value))
}

/// The remainder with the sign of `y`.
fn modulo(x: f64, y: f64) -> f64 {
    let rest = libm::fmod(x, y);
    if rest != 0.0 && (rest < 0.0) != (y < 0.0) { rest + y } else { rest.copysign(y) }
}

/// The ordered and unordered comparisons.
#[inline(always)]
pub fn compare(op: Op, a: Scalar, b: Scalar) -> Result<Scalar, Fault> {
    let (x, y) = (a.to_f64(), b.to_f64());
    let unordered = x.is_nan() || y.is_nan();
    Ok(Scalar::bool(match op {
        Op::FOrdEqual => x == y,
        Op::FOrdNotEqual | Op::LessOrGreater => !unordered && x != y,
        Op::FOrdLessThan => x < y,
        Op::FOrdLessThanEqual => x <= y,
        Op::FOrdGreaterThan => x > y,
        Op::FOrdGreaterThanEqual => x >= y,
        Op::FUnordEqual => unordered || x == y,
        Op::FUnordNotEqual => x != y,
        Op::FUnordLessThan => unordered || x < y,
        Op::FUnordLessThanEqual => unordered || x <= y,
        Op::FUnordGreaterThan => unordered || x > y,
        Op::FUnordGreaterThanEqual => unordered || x >= y,
        Op::Ordered => !unordered,
        Op::Unordered => unordered,
        _ => return Err(Fault::NotHandled),
    }))
}

/// `a * b + c`, rounded once.
pub(crate) fn fma(a: Scalar, b: Scalar, c: Scalar) -> Scalar {
    let (x, y, z) = (a.to_f64(), b.to_f64(), c.to_f64());
    let value = match a.ty {
        Type::F32 => f64::from(libm::fmaf(x as f32, y as f32, z as f32)),
        _ => libm::fma(x, y, z),
    };
    Scalar::from_f64(a.ty, value)
}

/// One float operand, with a result of any type.
pub(crate) fn unary(op: Op, result: Type, a: Scalar) -> Result<Scalar, Fault> {
    let x = a.to_f64();
    Ok(match op {
        Op::FNegate => Scalar::new(a.ty, a.bits ^ a.ty.sign_bit()),
        Op::IsNan => Scalar::bool(x.is_nan()),
        Op::IsInf => Scalar::bool(x.is_infinite()),
        Op::IsFinite => Scalar::bool(x.is_finite()),
        Op::IsNormal => Scalar::bool(x.is_normal() && !a.is_denormal()),
        Op::SignBitSet => Scalar::bool(a.signed() < 0),
        Op::FConvert if result.is_float() => Scalar::from_f64(result, x),
        Op::QuantizeToF16 => {
            let half = Scalar::from_f64(Type::F16, x);
            Scalar::from_f64(
                a.ty,
                if half.is_denormal() { 0f64.copysign(x) } else { half.to_f64() },
            )
        }
        Op::ConvertFToU if result.is_int() => {
            let fits = x > -1.0 && x < 2.0 * result.sign_bit() as f64;
            unless(!fits, Scalar::new(result, x as u64))?
        }
        Op::ConvertFToS if result.is_int() => {
            let limit = result.sign_bit() as f64;
            let fits = (-limit..limit).contains(&libm::trunc(x));
            unless(!fits, Scalar::new(result, x as i64 as u64))?
        }
        _ => return Err(Fault::NotHandled),
    })
}
