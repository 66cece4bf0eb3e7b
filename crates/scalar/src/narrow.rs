//! The float types that `OpTypeFloat` names with an encoding: bfloat16 and those of 8 bits or fewer.

use crate::Type;

/// A sign, an exponent and a fraction, with denormals.
struct Format {
    fraction_bits: i32,
    bias: i32,
    /// The bits of the largest finite number. The codes above it, if any, are not finite.
    largest: u64,
    has_infinity: bool,
}

fn format(ty: Type) -> Format {
    let (bias, largest, has_infinity) = match ty {
        Type::BF16 => (127, 0x7f7f, true),
        Type::E4M3 => (7, 0x7e, false),
        Type::E5M2 => (15, 0x7b, true),
        Type::E2M3 => (1, 0x1f, false),
        Type::E3M2 => (3, 0x1f, false),
        _ => (1, 0x7, false),
    };
    Format { fraction_bits: ty.fraction_bits() as i32, bias, largest, has_infinity }
}

/// The largest finite value.
pub fn largest(ty: Type) -> f64 {
    match ty {
        Type::E8M0 => decode(ty, 0xfe),
        Type::MxInt8 => decode(ty, 0x7f),
        _ => decode(ty, format(ty).largest),
    }
}

/// The exact value of `bits`.
pub fn decode(ty: Type, bits: u64) -> f64 {
    match ty {
        Type::E8M0 if bits == 0xff => return f64::NAN,
        Type::E8M0 => return libm::scalbn(1.0, bits as i32 - 127),
        Type::MxInt8 => return f64::from(bits as i8) / 64.0,
        _ => {}
    }
    let Format { fraction_bits, bias, largest, has_infinity } = format(ty);
    let code = bits & !ty.sign_bit();
    let magnitude = if code <= largest {
        // A denormal has the scale of the smallest normal numbers, without their leading one.
        let exponent = (code as i32 >> fraction_bits).max(1);
        let units = code as i32 - ((exponent - 1) << fraction_bits);
        libm::scalbn(units.into(), exponent - bias - fraction_bits)
    } else if has_infinity && code == largest + 1 {
        f64::INFINITY
    } else {
        f64::NAN
    };
    if code == bits { magnitude } else { -magnitude }
}

/// The nearest value, ties to even. One that is too large becomes an infinity, a NaN if the type
/// has no infinity, and the largest number if it has neither.
pub fn encode(ty: Type, value: f64) -> u64 {
    match ty {
        Type::E8M0 if value.is_nan() || value < 0.0 || value > largest(ty) => return 0xff,
        Type::E8M0 if value == 0.0 => return 0,
        // Half way between two powers of two is three quarters of the higher one.
        Type::E8M0 => return (libm::ilogb(value / 0.75) + 127).max(0) as u64,
        Type::MxInt8 => return u64::from(libm::rint(value * 64.0) as i8 as u8),
        _ => {}
    }
    let Format { fraction_bits, bias, largest, has_infinity } = format(ty);
    let highest = ty.mask() >> 1;
    if value.is_nan() {
        return if has_infinity { largest + 1 + (1 << (fraction_bits - 1)) } else { highest };
    }
    let exponent = ((value.to_bits() >> 52 & 0x7ff) as i32 - 1023).max(1 - bias);
    // In units of the last place. The leading one adds to the exponent field, as does a carry.
    let units = libm::rint(libm::scalbn(value.abs(), fraction_bits - exponent)) as u64;
    let code = (((exponent + bias - 1) as u64) << fraction_bits).saturating_add(units);
    let sign = if value.is_sign_negative() { ty.sign_bit() } else { 0 };
    sign | code.min(largest + 1).min(highest)
}
