//! Component-wise GLSL.std.450 instructions.

use crate::value::unless;
use crate::{Fault, Scalar, Type, float};
use spirula_spirv::Glsl;
use std::f64::consts::PI;

/// One component of an instruction whose result has components of type `result`. `Round` rounds
/// halves to even and `Fma` is fused; the specification allows both.
pub fn eval_glsl(op: Glsl, result: Type, args: &[Scalar]) -> Result<Scalar, Fault> {
    let same_type = args.iter().all(|arg| arg.ty == result);
    let value = match (op, args) {
        _ if result.is_int() && args.iter().all(|arg| arg.ty.is_int()) => {
            return Ok(Scalar::new(result, integer(op, args)?));
        }
        (Glsl::Ldexp, &[a, exponent]) if result.is_float() && exponent.ty.is_int() => {
            return ldexp(a, exponent.signed());
        }
        _ if !result.is_float() || !same_type => return Err(Fault::NotHandled),
        (Glsl::FAbs, &[a]) => return Ok(Scalar::new(result, a.bits & !result.sign_bit())),
        (Glsl::Fma, &[a, b, c]) => return Ok(float::fma(a, b, c)),
        (_, &[a]) => unary(op, a.to_f64())?,
        (_, &[a, b]) => binary(op, a.to_f64(), b.to_f64())?,
        (_, &[a, b, c]) => ternary(op, a.to_f64(), b.to_f64(), c.to_f64())?,
        _ => return Err(Fault::NotHandled),
    };
    Ok(Scalar::from_f64(result, value))
}

/// One component of both results of `Modf` (the fraction, the whole part), `Frexp` (the
/// significand, the exponent of type `second`) and their `Struct` forms.
pub fn eval_glsl_pair(op: Glsl, second: Type, a: Scalar) -> Result<[Scalar; 2], Fault> {
    let x = a.to_f64();
    match op {
        Glsl::Modf | Glsl::ModfStruct if a.ty.is_float() => {
            let (fraction, whole) = libm::modf(x);
            Ok([fraction, whole].map(|part| Scalar::from_f64(a.ty, part)))
        }
        Glsl::Frexp | Glsl::FrexpStruct if a.ty.is_float() && second.is_int() => {
            let (significand, exponent) = unless(!x.is_finite(), libm::frexp(x))?;
            Ok([Scalar::from_f64(a.ty, significand), Scalar::new(second, exponent as u64)])
        }
        _ => Err(Fault::NotHandled),
    }
}

fn integer(op: Glsl, args: &[Scalar]) -> Result<u64, Fault> {
    let highest_bit = |bits: u64| bits.checked_ilog2().map_or(u64::MAX, u64::from);
    Ok(match (op, args) {
        (Glsl::SAbs, [a]) => a.signed().unsigned_abs(),
        (Glsl::SSign, [a]) => a.signed().signum() as u64,
        (Glsl::FindILsb, [a]) => highest_bit(a.bits & a.bits.wrapping_neg()),
        (Glsl::FindUMsb, [a]) => highest_bit(a.bits),
        (Glsl::FindSMsb, [a]) => highest_bit((a.signed() ^ (a.signed() >> 63)) as u64),
        (Glsl::UMin, [a, b]) => a.bits.min(b.bits),
        (Glsl::UMax, [a, b]) => a.bits.max(b.bits),
        (Glsl::SMin, [a, b]) => a.signed().min(b.signed()) as u64,
        (Glsl::SMax, [a, b]) => a.signed().max(b.signed()) as u64,
        (Glsl::UClamp, [a, low, high]) => {
            unless(low.bits > high.bits, a.bits.max(low.bits).min(high.bits))?
        }
        (Glsl::SClamp, [a, low, high]) => {
            let (low, high) = (low.signed(), high.signed());
            unless(low > high, a.signed().max(low).min(high))? as u64
        }
        _ => return Err(Fault::NotHandled),
    })
}

fn ldexp(a: Scalar, exponent: i64) -> Result<Scalar, Fault> {
    let largest = match a.ty {
        Type::F16 => 16,
        Type::F32 => 128,
        _ => 1024,
    };
    let scaled = libm::scalbn(a.to_f64(), exponent.clamp(-4096, 4096) as i32);
    let value = Scalar::from_f64(a.ty, scaled);
    unless(exponent > largest || value.to_f64().is_infinite(), value)
}

fn unary(op: Glsl, x: f64) -> Result<f64, Fault> {
    Ok(match op {
        Glsl::Round | Glsl::RoundEven => libm::rint(x),
        Glsl::Trunc => libm::trunc(x),
        Glsl::Floor => libm::floor(x),
        Glsl::Ceil => libm::ceil(x),
        Glsl::Fract => x - libm::floor(x),
        Glsl::FSign => unless(x.is_nan(), if x == 0.0 { 0.0 } else { x.signum() })?,
        Glsl::Radians => x * (PI / 180.0),
        Glsl::Degrees => x * (180.0 / PI),
        Glsl::Sin => libm::sin(x),
        Glsl::Cos => libm::cos(x),
        Glsl::Tan => libm::tan(x),
        Glsl::Asin => unless(x.abs() > 1.0, libm::asin(x))?,
        Glsl::Acos => unless(x.abs() > 1.0, libm::acos(x))?,
        Glsl::Atan => libm::atan(x),
        Glsl::Sinh => libm::sinh(x),
        Glsl::Cosh => libm::cosh(x),
        Glsl::Tanh => libm::tanh(x),
        Glsl::Asinh => libm::asinh(x),
        Glsl::Acosh => unless(x < 1.0, libm::acosh(x))?,
        Glsl::Atanh => unless(x.abs() >= 1.0, libm::atanh(x))?,
        Glsl::Exp => libm::exp(x),
        Glsl::Exp2 => libm::exp2(x),
        Glsl::Log => unless(x <= 0.0, libm::log(x))?,
        Glsl::Log2 => unless(x <= 0.0, libm::log2(x))?,
        Glsl::Sqrt => unless(x < 0.0, libm::sqrt(x))?,
        Glsl::InverseSqrt => unless(x <= 0.0, 1.0 / libm::sqrt(x))?,
        _ => return Err(Fault::NotHandled),
    })
}

fn binary(op: Glsl, x: f64, y: f64) -> Result<f64, Fault> {
    let unordered = x.is_nan() || y.is_nan();
    Ok(match op {
        Glsl::Atan2 => unless(x == 0.0 && y == 0.0, libm::atan2(x, y))?,
        Glsl::Pow => unless(x < 0.0 || (x == 0.0 && y <= 0.0), libm::pow(x, y))?,
        Glsl::FMin => unless(unordered, min(x, y))?,
        Glsl::FMax => unless(unordered, max(x, y))?,
        Glsl::NMin => min(x, y),
        Glsl::NMax => max(x, y),
        Glsl::Step => f64::from(u8::from(unordered || y >= x)),
        _ => return Err(Fault::NotHandled),
    })
}

fn ternary(op: Glsl, x: f64, y: f64, z: f64) -> Result<f64, Fault> {
    let unordered = x.is_nan() || y.is_nan() || z.is_nan();
    Ok(match op {
        Glsl::FClamp => unless(unordered || y > z, min(max(x, y), z))?,
        Glsl::NClamp => unless(y > z, min(max(x, y), z))?,
        Glsl::FMix => x * (1.0 - z) + y * z,
        Glsl::SmoothStep => {
            let t = unless(unordered || x >= y, min(max((z - x) / (y - x), 0.0), 1.0))?;
            t * t * (3.0 - 2.0 * t)
        }
        _ => return Err(Fault::NotHandled),
    })
}

/// Ignores a NaN, and orders -0 before +0, which `f64::min` leaves to the machine.
pub(crate) fn min(x: f64, y: f64) -> f64 {
    if x.is_nan() || y < x || (y == x && y.is_sign_negative()) { y } else { x }
}

pub(crate) fn max(x: f64, y: f64) -> f64 {
    -min(-x, -y)
}
