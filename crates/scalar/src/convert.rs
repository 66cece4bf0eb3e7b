//! Conversions that a decoration gives a rounding mode, or makes saturate.

use crate::{Fault, Scalar, Type, eval, narrow};
use spirula_spirv::{FPRoundingMode, Op};
use std::cmp::Ordering;

/// How a conversion treats a value that its result cannot hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Conversion {
    /// By default, floats are rounded to nearest even and integers toward zero.
    pub rounding: Option<FPRoundingMode>,
    /// A value out of range becomes the nearest that is in range, and as an integer a NaN is 0.
    pub saturates: bool,
}

impl Conversion {
    /// One component of a conversion instruction.
    pub fn eval(self, op: Op, result: Type, a: Scalar) -> Result<Scalar, Fault> {
        let signed = matches!(op, Op::ConvertSToF | Op::SConvert | Op::ConvertFToS);
        let whole = if signed { i128::from(a.signed()) } else { a.bits.into() };
        let real = if a.ty.is_float() { a.to_f64() } else { whole as f64 };
        let clamped = |value: i128| {
            let low = if signed { -i128::from(result.sign_bit()) } else { 0 };
            Scalar::new(result, value.clamp(low, low + i128::from(result.mask())) as u64)
        };
        match op {
            Op::SConvert | Op::UConvert if self.saturates => Ok(clamped(whole)),
            Op::ConvertFToS | Op::ConvertFToU if a.ty.is_float() => {
                let rounded = match self.rounding {
                    Some(FPRoundingMode::RTE) => libm::rint(real),
                    Some(FPRoundingMode::RTP) => libm::ceil(real),
                    Some(FPRoundingMode::RTN) => libm::floor(real),
                    _ => libm::trunc(real),
                };
                if self.saturates {
                    return Ok(clamped(rounded as i128));
                }
                eval(op, result, &[Scalar::from_f64(Type::F64, rounded)])
            }
            _ if !result.is_float() => eval(op, result, &[a]),
            _ if self.saturates && result.is_narrow() && real.abs() > narrow::largest(result) => {
                Ok(Scalar::from_f64(result, narrow::largest(result).copysign(real)))
            }
            _ => {
                let nearest = eval(op, result, &[a])?;
                // An `f64` may not hold a 64-bit integer.
                let error = match a.ty.is_float() {
                    true => nearest.to_f64().partial_cmp(&real),
                    false => Some((nearest.to_f64() as i128).cmp(&whole)),
                };
                Ok(error.map_or(nearest, |error| self.directed(nearest, error)))
            }
        }
    }

    /// `nearest` or its neighbour. `error` is how it compares with the exact value.
    fn directed(self, nearest: Scalar, error: Ordering) -> Scalar {
        let is_negative = nearest.to_f64().is_sign_negative();
        let outward = if is_negative { Ordering::Less } else { Ordering::Greater };
        let forbidden = match self.rounding {
            Some(FPRoundingMode::RTZ) => outward,
            Some(FPRoundingMode::RTP) => Ordering::Less,
            Some(FPRoundingMode::RTN) => Ordering::Greater,
            _ => return nearest,
        };
        // The bits of a float count up with its magnitude, and those of a fixed-point number with
        // its value.
        let up = if nearest.ty == Type::MxInt8 { Ordering::Greater } else { outward };
        let bits = match error {
            _ if error != forbidden => nearest.bits,
            _ if error == up => nearest.bits.wrapping_sub(1),
            _ => nearest.bits.wrapping_add(1),
        };
        let neighbour = Scalar::new(nearest.ty, bits);
        // At the end of a range without infinities there is none.
        let moved = neighbour.to_f64().partial_cmp(&nearest.to_f64());
        if moved == Some(error.reverse()) { neighbour } else { nearest }
    }
}
