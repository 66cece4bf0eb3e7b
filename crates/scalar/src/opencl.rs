//! The instructions of OpenCL.std that compute on values. Where GLSL leaves a result undefined,
//! OpenCL mostly gives the one of C.

use crate::glsl::{max, min};
use crate::value::unless;
use crate::{Fault, Scalar, Scalars, Type, eval_glsl, float};
use spirula_spirv::{Glsl, OpenCl as Cl};
use std::f64::consts::PI;

/// One component of a component-wise instruction whose result has components of type `result`.
/// `select` tests the highest bit, as it does for vectors. The `half_` and `native_` forms are as
/// exact as the others, and `mad` is fused.
pub fn eval_opencl(op: Cl, result: Type, args: &[Scalar]) -> Result<Scalar, Fault> {
    let like = |glsl| eval_glsl(glsl, result, args);
    let value = match (op, args) {
        (Cl::select, &[a, b, c]) => {
            return Ok(Scalar::new(result, if c.signed() < 0 { b.bits } else { a.bits }));
        }
        (Cl::bitselect, &[a, b, c]) => {
            return Ok(Scalar::new(result, a.bits & !c.bits | b.bits & c.bits));
        }
        (Cl::ilogb, &[a]) => {
            // The results for 0 and a NaN are the implementation's.
            let x = a.to_f64();
            return unless(x == 0.0 || x.is_nan(), Scalar::new(result, libm::ilogb(x) as u64));
        }
        _ if result.is_int() => return Ok(Scalar::new(result, integer(op, args)? as u64)),
        _ if !result.is_float() => return Err(Fault::NotHandled),
        (Cl::fabs, _) => return like(Glsl::FAbs),
        (Cl::fclamp, _) => return like(Glsl::NClamp),
        (Cl::step, _) => return like(Glsl::Step),
        (Cl::smoothstep, _) => return like(Glsl::SmoothStep),
        (Cl::fma | Cl::mad, &[a, b, c]) => return Ok(float::fma(a, b, c)),
        (Cl::nextafter, &[a, b]) => return Ok(next_after(a, b)),
        (Cl::nan, _) => f64::NAN,
        (Cl::fract, &[a]) => return Ok(fract(a)),
        (_, &[a]) => unary(op, a.to_f64())?,
        (_, &[a, n]) if n.ty.is_int() => with_integer(op, a.to_f64(), n.signed())?,
        (_, &[a, b]) => binary(op, a.to_f64(), b.to_f64())?,
        (Cl::mix, &[a, b, t]) => a.to_f64() + (b.to_f64() - a.to_f64()) * t.to_f64(),
        _ => return Err(Fault::NotHandled),
    };
    Ok(Scalar::from_f64(result, value))
}

/// One component of what `fract`, `modf`, `sincos`, `frexp`, `lgamma_r` and `remquo` store through
/// their last operand, which `args` leave out.
pub fn eval_opencl_stored(op: Cl, result: Type, args: &[Scalar]) -> Result<Scalar, Fault> {
    let [x, y] = [0, 1].map(|at| args.get(at).map_or(0.0, |arg| arg.to_f64()));
    let real = |value| Ok(Scalar::from_f64(result, value));
    let whole = |value: i32| Ok(Scalar::new(result, value as u64));
    match op {
        Cl::fract => real(libm::floor(x)),
        Cl::modf => real(libm::trunc(x)),
        Cl::sincos => real(libm::cos(x)),
        Cl::frexp => whole(if x.is_finite() { libm::frexp(x).1 } else { 0 }),
        Cl::lgamma_r => whole(libm::lgamma_r(x).1),
        // OpenCL asks for the lowest seven bits of the quotient.
        Cl::remquo => whole(libm::remquo(x, y).1 % 128),
        _ => Err(Fault::NotHandled),
    }
}

/// The geometric instructions and the shuffles. The result has `count` components of type `result`.
pub fn eval_opencl_whole(
    op: Cl,
    result: Type,
    count: usize,
    args: &[&[Scalar]],
) -> Result<Scalars, Fault> {
    let like = |glsl| crate::eval_glsl_whole(glsl, result, count, args);
    let values = match (op, args) {
        (Cl::length | Cl::fast_length, _) => like(Glsl::Length)?,
        (Cl::distance | Cl::fast_distance, _) => like(Glsl::Distance)?,
        (Cl::normalize | Cl::fast_normalize, [a]) if a.iter().all(|x| x.to_f64() == 0.0) => {
            Scalars::from_slice(a)
        }
        (Cl::normalize | Cl::fast_normalize, _) => like(Glsl::Normalize)?,
        (Cl::cross, [a, b]) if a.len() >= 3 && b.len() >= 3 => {
            let mut product = crate::eval_glsl_whole(Glsl::Cross, result, 3, &[&a[..3], &b[..3]])?;
            product.resize(count, Scalar::new(result, 0));
            product
        }
        (Cl::shuffle | Cl::shuffle2, [sources @ .., picks]) => {
            let all: Scalars = sources.iter().copied().flatten().copied().collect();
            let picked = |pick: &Scalar| Some(all[(pick.bits as usize).checked_rem(all.len())?]);
            picks.iter().map(picked).collect::<Option<_>>().ok_or(Fault::NotHandled)?
        }
        _ => return Err(Fault::NotHandled),
    };
    crate::whole::checked(values, result, count)
}

fn integer(op: Cl, args: &[Scalar]) -> Result<i128, Fault> {
    let Some(&Scalar { ty, bits }) = args.first() else { return Err(Fault::NotHandled) };
    let signed = op.info().is_some_and(|info| info.name().starts_with("s_"));
    let wide = |x: &Scalar| if signed { i128::from(x.signed()) } else { x.bits.into() };
    let [a, b, c] = [0, 1, 2].map(|at| args.get(at).map_or(0, wide));
    let low = if signed { -i128::from(ty.sign_bit()) } else { 0 };
    let saturated = |value: i128| value.clamp(low, low + i128::from(ty.mask()));
    let (width, range24) = (ty.width(), if signed { -1 << 23..1 << 23 } else { 0..1 << 24 });
    Ok(match op {
        Cl::s_abs | Cl::u_abs => a.abs(),
        Cl::s_abs_diff | Cl::u_abs_diff => (a - b).abs(),
        Cl::s_add_sat | Cl::u_add_sat => saturated(a + b),
        Cl::s_sub_sat | Cl::u_sub_sat => saturated(a - b),
        Cl::s_mad_sat | Cl::u_mad_sat => saturated(a.saturating_mul(b).saturating_add(c)),
        Cl::s_hadd | Cl::u_hadd => (a + b) >> 1,
        Cl::s_rhadd | Cl::u_rhadd => (a + b + 1) >> 1,
        Cl::s_max | Cl::u_max => a.max(b),
        Cl::s_min | Cl::u_min => a.min(b),
        Cl::s_clamp | Cl::u_clamp => unless(b > c, a.max(b).min(c))?,
        Cl::s_mul_hi | Cl::u_mul_hi | Cl::s_mad_hi | Cl::u_mad_hi => {
            (a.wrapping_mul(b) >> width) + c
        }
        // With wider factors the result is the implementation's.
        Cl::s_mul24 | Cl::u_mul24 | Cl::s_mad24 | Cl::u_mad24 => {
            unless(!range24.contains(&a) || !range24.contains(&b), ())?;
            a * b + c
        }
        Cl::s_upsample | Cl::u_upsample => a << width | b & i128::from(ty.mask()),
        Cl::rotate => {
            let by = b as u32 % width;
            a << by | a >> (width - by)
        }
        Cl::clz => (bits.leading_zeros() - (64 - width)).into(),
        Cl::ctz => bits.trailing_zeros().min(width).into(),
        Cl::popcount => bits.count_ones().into(),
        _ => return Err(Fault::NotHandled),
    })
}

fn next_after(from: Scalar, toward: Scalar) -> Scalar {
    let (x, y, ty) = (from.to_f64(), toward.to_f64(), from.ty);
    match x {
        _ if x.is_nan() || y.is_nan() => Scalar::from_f64(ty, f64::NAN),
        _ if x == y => toward,
        0.0 => Scalar::new(ty, toward.bits & ty.sign_bit() | 1),
        _ if (y > x) == (x > 0.0) => Scalar::new(ty, from.bits.wrapping_add(1)),
        _ => Scalar::new(ty, from.bits.wrapping_sub(1)),
    }
}

/// Unlike GLSL's, it stays below 1.
fn fract(a: Scalar) -> Scalar {
    let x = a.to_f64();
    let exact = if x.is_infinite() || x == 0.0 { 0f64.copysign(x) } else { x - libm::floor(x) };
    let rounded = Scalar::from_f64(a.ty, exact);
    Scalar::new(a.ty, rounded.bits - u64::from(rounded.to_f64() == 1.0))
}

/// The sine of `x` half turns, exact at the multiples of a half.
fn sin_pi(x: f64) -> f64 {
    match libm::remainder(x, 2.0) {
        rest if rest == libm::trunc(rest) => 0f64.copysign(x),
        rest if rest.abs() > 0.5 => libm::sin(PI * (1f64.copysign(rest) - rest)),
        rest => libm::sin(PI * rest),
    }
}

fn cos_pi(x: f64) -> f64 {
    libm::sin(PI * (0.5 - libm::remainder(x, 2.0).abs()))
}

fn unary(op: Cl, x: f64) -> Result<f64, Fault> {
    Ok(match op {
        Cl::acos => libm::acos(x),
        Cl::acosh => libm::acosh(x),
        Cl::acospi => libm::acos(x) / PI,
        Cl::asin => libm::asin(x),
        Cl::asinh => libm::asinh(x),
        Cl::asinpi => libm::asin(x) / PI,
        Cl::atan => libm::atan(x),
        Cl::atanh => libm::atanh(x),
        Cl::atanpi => libm::atan(x) / PI,
        Cl::cbrt => libm::cbrt(x),
        Cl::ceil => libm::ceil(x),
        Cl::cos | Cl::half_cos | Cl::native_cos => libm::cos(x),
        Cl::cosh => libm::cosh(x),
        Cl::cospi => cos_pi(x),
        Cl::degrees => x * (180.0 / PI),
        Cl::erf => libm::erf(x),
        Cl::erfc => libm::erfc(x),
        Cl::exp | Cl::half_exp | Cl::native_exp => libm::exp(x),
        Cl::exp2 | Cl::half_exp2 | Cl::native_exp2 => libm::exp2(x),
        Cl::exp10 | Cl::half_exp10 | Cl::native_exp10 => libm::exp10(x),
        Cl::expm1 => libm::expm1(x),
        Cl::floor => libm::floor(x),
        Cl::frexp => libm::frexp(x).0,
        Cl::half_recip | Cl::native_recip => 1.0 / x,
        Cl::lgamma | Cl::lgamma_r => libm::lgamma(x),
        Cl::log | Cl::half_log | Cl::native_log => libm::log(x),
        Cl::log2 | Cl::half_log2 | Cl::native_log2 => libm::log2(x),
        Cl::log10 | Cl::half_log10 | Cl::native_log10 => libm::log10(x),
        Cl::log1p => libm::log1p(x),
        Cl::logb if x == 0.0 => f64::NEG_INFINITY,
        Cl::logb if x.is_finite() => libm::ilogb(x).into(),
        Cl::logb => x.abs(),
        Cl::modf => libm::modf(x).0,
        Cl::radians => x * (PI / 180.0),
        Cl::rint => libm::rint(x),
        Cl::round => libm::round(x),
        Cl::rsqrt | Cl::half_rsqrt | Cl::native_rsqrt => 1.0 / libm::sqrt(x),
        Cl::sign if x.is_nan() => 0.0,
        Cl::sign if x == 0.0 => x,
        Cl::sign => x.signum(),
        Cl::sin | Cl::half_sin | Cl::native_sin | Cl::sincos => libm::sin(x),
        Cl::sinh => libm::sinh(x),
        Cl::sinpi => sin_pi(x),
        Cl::sqrt | Cl::half_sqrt | Cl::native_sqrt => libm::sqrt(x),
        Cl::tan | Cl::half_tan | Cl::native_tan => libm::tan(x),
        Cl::tanh => libm::tanh(x),
        Cl::tanpi => sin_pi(x) / cos_pi(x),
        Cl::tgamma => libm::tgamma(x),
        Cl::trunc => libm::trunc(x),
        _ => return Err(Fault::NotHandled),
    })
}

fn with_integer(op: Cl, x: f64, n: i64) -> Result<f64, Fault> {
    Ok(match op {
        Cl::ldexp => libm::scalbn(x, n.clamp(-4096, 4096) as i32),
        Cl::pown => libm::pow(x, n as f64),
        Cl::rootn if n % 2 != 0 => libm::pow(x.abs(), 1.0 / n as f64).copysign(x),
        Cl::rootn if n == 0 || x < 0.0 => f64::NAN,
        Cl::rootn => libm::pow(x.abs(), 1.0 / n as f64),
        _ => return Err(Fault::NotHandled),
    })
}

fn binary(op: Cl, x: f64, y: f64) -> Result<f64, Fault> {
    Ok(match op {
        Cl::atan2 => libm::atan2(x, y),
        Cl::atan2pi => libm::atan2(x, y) / PI,
        Cl::copysign => x.copysign(y),
        Cl::fdim => libm::fdim(x, y),
        Cl::maxmag if x.abs() > y.abs() => x,
        Cl::maxmag if y.abs() > x.abs() => y,
        Cl::minmag if x.abs() < y.abs() => x,
        Cl::minmag if y.abs() < x.abs() => y,
        Cl::fmax | Cl::maxmag => max(x, y),
        Cl::fmin | Cl::minmag => min(x, y),
        Cl::fmax_common => unless(!x.is_finite() || !y.is_finite(), max(x, y))?,
        Cl::fmin_common => unless(!x.is_finite() || !y.is_finite(), min(x, y))?,
        Cl::fmod => libm::fmod(x, y),
        Cl::half_divide | Cl::native_divide => x / y,
        Cl::hypot => libm::hypot(x, y),
        Cl::pow => libm::pow(x, y),
        // Its special cases are those of this formula, and `pow` is more exact elsewhere.
        Cl::powr | Cl::half_powr | Cl::native_powr if (y * libm::log(x)).is_nan() => f64::NAN,
        Cl::powr | Cl::half_powr | Cl::native_powr => libm::pow(x.abs(), y),
        Cl::remainder | Cl::remquo => libm::remainder(x, y),
        _ => return Err(Fault::NotHandled),
    })
}
