//! Core instructions on integers. The two-operand functions are always inlined, so that a caller
//! with a constant opcode and type gets the bare operation.

use crate::value::unless;
use crate::{Fault, Scalar, Type};
use spirula_spirv::Op;

/// Arithmetic, shifts and bitwise operations. The result has the type of `a`.
#[inline(always)]
pub fn binary(op: Op, a: Scalar, b: Scalar) -> Result<Scalar, Fault> {
    let (x, y) = (a.bits, b.bits);
    let too_far = y >= u64::from(a.ty.width());
    let bits = match op {
        Op::IAdd => x.wrapping_add(y),
        Op::ISub => x.wrapping_sub(y),
        Op::IMul => x.wrapping_mul(y),
        Op::BitwiseAnd => x & y,
        Op::BitwiseOr => x | y,
        Op::BitwiseXor => x ^ y,
        Op::UDiv => x.checked_div(y).ok_or(Fault::DivisionByZero)?,
        Op::UMod => x.checked_rem(y).ok_or(Fault::DivisionByZero)?,
        Op::SDiv | Op::SRem | Op::SMod => divide_signed(op, a, b)? as u64,
        Op::ShiftLeftLogical => unless(too_far, x.wrapping_shl(y as u32))?,
        Op::ShiftRightLogical => unless(too_far, x.wrapping_shr(y as u32))?,
        Op::ShiftRightArithmetic => unless(too_far, a.signed().wrapping_shr(y as u32) as u64)?,
        _ => return Err(Fault::NotHandled),
    };
    Ok(Scalar::new(a.ty, bits))
}

fn divide_signed(op: Op, a: Scalar, b: Scalar) -> Result<i64, Fault> {
    let (x, y) = (a.signed(), b.signed());
    if y == 0 {
        return Err(Fault::DivisionByZero);
    }
    if y == -1 && a.bits == a.ty.sign_bit() {
        return Err(Fault::DivisionOverflow);
    }
    Ok(match (op, x % y) {
        (Op::SDiv, _) => x / y,
        (Op::SMod, rest) if rest != 0 && (rest < 0) != (y < 0) => rest + y,
        (_, rest) => rest,
    })
}

/// The ten integer comparisons.
#[inline(always)]
pub fn compare(op: Op, a: Scalar, b: Scalar) -> Result<Scalar, Fault> {
    Ok(Scalar::bool(match op {
        Op::IEqual => a.bits == b.bits,
        Op::INotEqual => a.bits != b.bits,
        Op::ULessThan => a.bits < b.bits,
        Op::ULessThanEqual => a.bits <= b.bits,
        Op::UGreaterThan => a.bits > b.bits,
        Op::UGreaterThanEqual => a.bits >= b.bits,
        Op::SLessThan => a.signed() < b.signed(),
        Op::SLessThanEqual => a.signed() <= b.signed(),
        Op::SGreaterThan => a.signed() > b.signed(),
        Op::SGreaterThanEqual => a.signed() >= b.signed(),
        _ => return Err(Fault::NotHandled),
    }))
}

/// One integer operand, with an integer or float result.
pub(crate) fn unary(op: Op, result: Type, a: Scalar) -> Result<Scalar, Fault> {
    if result.is_float() {
        // A direct cast, since going through `f64` would round a 64-bit integer twice.
        let value = match (op, result) {
            (Op::ConvertSToF, Type::F32) => f64::from(a.signed() as f32),
            (Op::ConvertUToF, Type::F32) => f64::from(a.bits as f32),
            (Op::ConvertSToF, _) => a.signed() as f64,
            (Op::ConvertUToF, _) => a.bits as f64,
            _ => return Err(Fault::NotHandled),
        };
        return Ok(Scalar::from_f64(result, value));
    }
    let bits = match op {
        Op::SNegate => a.bits.wrapping_neg(),
        Op::Not => !a.bits,
        Op::BitReverse => a.bits.reverse_bits() >> (64 - a.ty.width()),
        Op::BitCount => u64::from(a.bits.count_ones()),
        Op::UConvert => a.bits,
        Op::SConvert => a.signed() as u64,
        Op::SatConvertSToU => (a.signed().max(0) as u64).min(result.mask()),
        Op::SatConvertUToS => a.bits.min(result.mask() >> 1),
        _ => return Err(Fault::NotHandled),
    };
    Ok(Scalar::new(result, bits))
}

/// The three bit-field instructions; `insert` is ignored by the two that extract.
pub(crate) fn bit_field(op: Op, operands: [Scalar; 4]) -> Result<Scalar, Fault> {
    let [base, insert, Scalar { bits: offset, .. }, Scalar { bits: count, .. }] = operands;
    unless(offset.saturating_add(count) > u64::from(base.ty.width()), ())?;
    if count == 0 {
        return Ok(Scalar::new(base.ty, if op == Op::BitFieldInsert { base.bits } else { 0 }));
    }
    let ones = u64::MAX >> (64 - count);
    let field = base.bits >> offset & ones;
    let bits = match op {
        Op::BitFieldInsert => base.bits & !(ones << offset) | (insert.bits & ones) << offset,
        Op::BitFieldSExtract if field >> (count - 1) == 1 => field | !ones,
        _ => field,
    };
    Ok(Scalar::new(base.ty, bits))
}
