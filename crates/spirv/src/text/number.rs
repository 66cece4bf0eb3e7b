//! Literal numbers, to and from text.

use super::FloatFormat;
use crate::{Inst, Op};
use std::fmt;

/// The type that gives a literal its meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberType {
    Int { width: u32, signed: bool },
    Float(FloatFormat),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberError {
    Malformed,
    OutOfRange,
    Negative,
}

impl NumberError {
    /// A sentence that says why `literal` is not a `ty`.
    pub fn describe(self, literal: &str, ty: NumberType) -> String {
        let fault = match self {
            NumberError::Malformed => "is not written as",
            NumberError::OutOfRange => "does not fit in",
            NumberError::Negative => "is negative, and so not",
        };
        format!("{literal} {fault} {ty}")
    }
}

impl fmt::Display for NumberType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let name = match self {
            NumberType::Int { signed: true, .. } => "a signed integer",
            NumberType::Int { signed: false, .. } => "an unsigned integer",
            NumberType::Float(_) => "a float",
        };
        write!(f, "{name} of {} bits", self.width())
    }
}

impl NumberType {
    pub const U32: NumberType = NumberType::Int { width: 32, signed: false };
    pub const I32: NumberType = NumberType::Int { width: 32, signed: true };
    pub const F32: NumberType = NumberType::Float(FloatFormat::F32);

    /// The number type that a type declaration makes; `None` for other types, for integers of more
    /// than 64 bits and for unknown float formats.
    pub fn of(ty: Inst) -> Option<NumberType> {
        Self::declared(ty.op(), ty.args())
    }

    /// As [`NumberType::of`], from the words after the result id.
    pub fn declared(op: Op, args: &[u32]) -> Option<NumberType> {
        match (op, args) {
            (Op::TypeInt, &[width @ 1..=64, signed]) => {
                Some(NumberType::Int { width, signed: signed != 0 })
            }
            (Op::TypeFloat, [width, encoding @ ..]) => {
                FloatFormat::new(*width, encoding.first().copied()).map(NumberType::Float)
            }
            _ => None,
        }
    }

    pub fn width(self) -> u32 {
        match self {
            NumberType::Int { width, .. } => width,
            NumberType::Float(format) => format.width(),
        }
    }

    /// The words that a literal takes: 1 or 2.
    pub fn words(self) -> usize {
        self.width().div_ceil(32) as usize
    }

    /// The bits of a literal, sign-extended to 64 for a signed type. Integers are decimal, `0x`
    /// hexadecimal or `0` octal; a hexadecimal one may set the sign bit.
    pub fn parse(self, text: &str) -> Result<u64, NumberError> {
        let (width, signed) = match self {
            NumberType::Float(format) => return format.parse(text),
            NumberType::Int { width, signed } => (width, signed),
        };
        let (negative, digits) = split_sign(text);
        let magnitude = parse_magnitude(digits)?;
        let all_ones = u64::MAX >> (64 - width);
        let largest = match (signed, negative) {
            (false, true) => return Err(NumberError::Negative),
            (true, true) => all_ones / 2 + 1,
            (true, false) if !text.starts_with("0x") && !text.starts_with("0X") => all_ones / 2,
            _ => all_ones,
        };
        if magnitude > largest {
            return Err(NumberError::OutOfRange);
        }
        let bits = if negative { magnitude.wrapping_neg() } else { magnitude };
        Ok(if signed { ((bits << (64 - width)) as i64 >> (64 - width)) as u64 } else { bits })
    }

    /// The text of a literal whose words are `bits`, which [`NumberType::parse`] reads back.
    pub fn format(self, bits: u64) -> String {
        let mut text = Vec::new();
        self.write(bits, &mut text);
        text.into_iter().map(char::from).collect()
    }

    pub(super) fn write(self, bits: u64, out: &mut Vec<u8>) {
        match self {
            NumberType::Float(format) => format.write(bits, out),
            NumberType::Int { signed: false, .. } => write_decimal(bits, out),
            NumberType::Int { width, .. } => {
                let value = if width <= 32 { i64::from(bits as i32) } else { bits as i64 };
                if value < 0 {
                    out.push(b'-');
                }
                write_decimal(value.unsigned_abs(), out);
            }
        }
    }
}

/// Whether `text` is negative, and what follows its sign.
pub(super) fn split_sign(text: &str) -> (bool, &str) {
    (text.starts_with('-'), text.strip_prefix(['-', '+']).unwrap_or(text))
}

/// An unsigned integer in C's syntax.
pub(super) fn parse_magnitude(text: &str) -> Result<u64, NumberError> {
    let (radix, digits) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &text[2..]),
        [b'0', _, ..] => (8, &text[1..]),
        _ => (10, text),
    };
    if digits.is_empty() || !digits.chars().all(|digit| digit.is_digit(radix)) {
        return Err(NumberError::Malformed);
    }
    u64::from_str_radix(digits, radix).map_err(|_| NumberError::OutOfRange)
}

#[inline]
pub(super) fn write_decimal(mut value: u64, out: &mut Vec<u8>) {
    let (mut digits, mut start) = ([0; 20], 20);
    while start == 20 || value != 0 {
        start -= 1;
        digits[start] = b'0' + (value % 10) as u8;
        value /= 10;
    }
    out.extend_from_slice(&digits[start..]);
}
