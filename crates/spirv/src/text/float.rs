//! Float literals of every format, in decimal and hexadecimal.
//!
//! Hexadecimal text can state any bit pattern: the exponent one past the largest finite one stands
//! for infinity, or with a fraction for a NaN and its payload. Excess digits are cut off, not rounded.

use super::number::{NumberError, split_sign};
use crate::FPEncoding;

/// How the bits of an `OpTypeFloat` stand for a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FloatFormat {
    exponent_bits: u32,
    fraction_bits: u32,
    style: Style,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Style {
    /// A sign, a biased exponent and a fraction. The top exponent is for infinity and NaN.
    Ieee,
    /// The same, but the top exponent has finite values.
    Finite,
    /// A byte that is a biased exponent alone.
    PowerOfTwo,
    /// A byte in two's complement, with six of its bits after the point.
    Fixed,
}

/// `significand * 2^exponent`.
struct Magnitude {
    significand: u64,
    exponent: i64,
}

const fn format(exponent_bits: u32, fraction_bits: u32, style: Style) -> FloatFormat {
    FloatFormat { exponent_bits, fraction_bits, style }
}

impl FloatFormat {
    pub const F16: FloatFormat = format(5, 10, Style::Ieee);
    pub const F32: FloatFormat = format(8, 23, Style::Ieee);
    pub const F64: FloatFormat = format(11, 52, Style::Ieee);

    /// The format of an `OpTypeFloat` with these operands.
    pub fn new(width: u32, encoding: Option<u32>) -> Option<FloatFormat> {
        Some(match (width, encoding.map(FPEncoding)) {
            (16, Some(FPEncoding::BFloat16KHR)) => format(8, 7, Style::Ieee),
            (8, Some(FPEncoding::Float8E4M3EXT)) => format(4, 3, Style::Finite),
            (8, Some(FPEncoding::Float8E5M2EXT)) => format(5, 2, Style::Ieee),
            (6, Some(FPEncoding::Float6E2M3EXT)) => format(2, 3, Style::Finite),
            (6, Some(FPEncoding::Float6E3M2EXT)) => format(3, 2, Style::Finite),
            (4, Some(FPEncoding::Float4E2M1EXT)) => format(2, 1, Style::Finite),
            (8, Some(FPEncoding::Float8UnsignedE8M0EXT)) => format(8, 0, Style::PowerOfTwo),
            (8, Some(FPEncoding::MXInt8EXT)) => format(0, 7, Style::Fixed),
            (16, _) => Self::F16,
            (32, _) => Self::F32,
            (64, _) => Self::F64,
            _ => return None,
        })
    }

    pub fn width(self) -> u32 {
        u32::from(self.style != Style::PowerOfTwo) + self.exponent_bits + self.fraction_bits
    }

    /// For the two formats without a sign bit, the value of a pattern as the bits of an `f64`.
    fn widen(self, byte: u8) -> Option<u64> {
        match self.style {
            Style::PowerOfTwo => Some((u64::from(byte) + 1023 - 127) << 52),
            Style::Fixed => Some((f64::from(byte as i8) / 64.0).to_bits()),
            Style::Ieee | Style::Finite => None,
        }
    }

    fn bias(self) -> i64 {
        (1 << (self.exponent_bits - 1)) - 1
    }

    fn sign_bit(self) -> u64 {
        1 << (self.width() - 1)
    }

    /// The top exponent with a zero fraction.
    fn top(self) -> u64 {
        ((1 << self.exponent_bits) - 1) << self.fraction_bits
    }

    fn decode(self, bits: u64) -> Magnitude {
        let one = 1 << self.fraction_bits;
        let biased = ((bits & self.top()) >> self.fraction_bits) as i64;
        Magnitude {
            significand: bits & (one - 1) | if biased == 0 { 0 } else { one },
            exponent: biased.max(1) - self.bias() - i64::from(self.fraction_bits),
        }
    }

    /// Rounds toward zero; `None` past the top exponent.
    fn encode(self, value: Magnitude) -> Option<u64> {
        if value.significand == 0 {
            return Some(0);
        }
        let zeros = value.significand.leading_zeros();
        let biased = value.exponent + i64::from(63 - zeros) + self.bias();
        if biased >= 1 << self.exponent_bits {
            return None;
        }
        let shift = i64::from(63 - self.fraction_bits) + (1 - biased).max(0);
        let significand = if shift < 64 { (value.significand << zeros) >> shift } else { 0 };
        // The leading one of a normal significand carries into the exponent.
        Some((((biased.max(1) - 1) as u64) << self.fraction_bits) + significand)
    }

    pub(super) fn parse(self, text: &str) -> Result<u64, NumberError> {
        if self.widen(0).is_some() {
            let wide = Self::F64.parse(text)?;
            let exact = (0..=u8::MAX).find(|&byte| self.widen(byte) == Some(wide));
            return exact.map(u64::from).ok_or(NumberError::OutOfRange);
        }
        let (negative, digits) = split_sign(text);
        let bits = match digits.strip_prefix("0x").or_else(|| digits.strip_prefix("0X")) {
            Some(hex) => {
                self.encode(parse_hex(hex).ok_or(NumberError::Malformed)?).unwrap_or(self.top())
            }
            None => self.parse_decimal(digits)?,
        };
        Ok(if negative { bits | self.sign_bit() } else { bits })
    }

    fn parse_decimal(self, digits: &str) -> Result<u64, NumberError> {
        if !digits.starts_with(|first: char| first.is_ascii_digit() || first == '.') {
            return Err(NumberError::Malformed);
        }
        let (wide, bits) = match self {
            Self::F64 => (Self::F64, digits.parse().map(f64::to_bits)),
            _ => (Self::F32, digits.parse().map(|value: f32| value.to_bits().into())),
        };
        let bits = bits.map_err(|_| NumberError::Malformed)?;
        let limit = match self.style {
            Style::Ieee => self.top(),
            // An 8-bit format without infinity keeps its last pattern for NaN.
            _ => self.sign_bit() - u64::from(self.width() == 8),
        };
        self.encode(wide.decode(bits)).filter(|&bits| bits < limit).ok_or(NumberError::OutOfRange)
    }

    /// Decimal for zero and the normal values of 32 and 64 bits, and hexadecimal for the rest.
    pub(super) fn write(self, bits: u64, out: &mut Vec<u8>) {
        let (format, bits) = self.widen(bits as u8).map_or((self, bits), |wide| (Self::F64, wide));
        if bits & format.sign_bit() != 0 {
            out.push(b'-');
        }
        let bits = bits & (format.sign_bit() - 1);
        let plain = bits == 0 || (1 << format.fraction_bits..format.top()).contains(&bits);
        let text = match self {
            Self::F32 if plain => decimal(f32::from_bits(bits as u32).into(), 9),
            Self::F64 if plain => decimal(f64::from_bits(bits), 17),
            _ => hex(format.decode(bits)),
        };
        out.extend_from_slice(text.as_bytes());
    }
}

/// `DIGITS[.DIGITS]p[SIGN]DIGITS`, after the `0x`.
fn parse_hex(text: &str) -> Option<Magnitude> {
    let (digits, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let (negative, exponent) = split_sign(exponent);
    let add_digit = |sum: i32, digit: char| {
        Some(sum.saturating_mul(10).saturating_add(digit.to_digit(10)? as i32))
    };
    let power =
        i64::from(exponent.chars().try_fold(0, add_digit).filter(|_| !exponent.is_empty())?);
    let exponent = if negative { -power } else { power } - 4 * fraction.len() as i64;
    let mut value = Magnitude { significand: 0, exponent };
    for digit in whole.chars().chain(fraction.chars()) {
        let digit = u64::from(digit.to_digit(16)?);
        match value.significand >> 60 {
            0 => value.significand = value.significand << 4 | digit,
            _ => value.exponent += 4,
        }
    }
    Some(value)
}

fn hex(value: Magnitude) -> String {
    if value.significand == 0 {
        return "0x0p+0".to_owned();
    }
    let zeros = value.significand.leading_zeros();
    let digits = format!("0x1.{:016x}", value.significand << zeros << 1);
    format!("{}p{:+}", trim_fraction(&digits), value.exponent + i64::from(63 - zeros))
}

/// As C's `%.*g`.
fn decimal(value: f64, precision: usize) -> String {
    let scientific = format!("{value:.*e}", precision - 1);
    let (digits, exponent) = scientific.split_once('e').unwrap_or((&scientific, "0"));
    let exponent: i32 = exponent.parse().unwrap_or(0);
    if (-4..precision as i32).contains(&exponent) {
        let places = (precision as i32 - 1 - exponent) as usize;
        trim_fraction(&format!("{value:.places$}")).to_owned()
    } else {
        format!("{}e{exponent:+03}", trim_fraction(digits))
    }
}

fn trim_fraction(digits: &str) -> &str {
    if digits.contains('.') { digits.trim_end_matches('0').trim_end_matches('.') } else { digits }
}
