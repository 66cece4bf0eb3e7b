//! IEEE 754 binary16.

/// The nearest half-precision float, ties to even. Every NaN becomes the positive quiet one.
pub fn f16_from_f64(value: f64) -> u16 {
    if value.is_nan() {
        return 0x7e00;
    }
    let sign = (value.to_bits() >> 48) as u16 & 0x8000;
    let exponent = ((value.to_bits() >> 52 & 0x7ff) as i32 - 1023).max(-14);
    if exponent > 15 {
        return sign | 0x7c00;
    }
    // In units of the last place. The leading one adds to the exponent field, as does a carry.
    let units = libm::rint(libm::scalbn(value.abs(), 10 - exponent)) as u16;
    sign | ((((exponent + 14) as u16) << 10) + units)
}

/// The exact value of a half-precision float.
pub fn f64_from_f16(bits: u16) -> f64 {
    let fraction = f64::from(bits & 0x3ff);
    let magnitude = match bits >> 10 & 0x1f {
        0 => libm::scalbn(fraction, -24),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        exponent => libm::scalbn(fraction + 1024.0, i32::from(exponent) - 25),
    };
    if bits & 0x8000 == 0 { magnitude } else { -magnitude }
}
