//! Every 8-bit operand against formulas in Rust's own `u8` and `i8` arithmetic.

use spirula_scalar::{Fault, Scalar, Type, eval, eval_glsl, eval_pair};
use spirula_spirv::{Glsl, Op};

const UNDEFINED: Fault = Fault::UndefinedValue;

fn byte(value: u8) -> Scalar {
    Scalar::new(Type::I8, value.into())
}

fn pairs() -> impl Iterator<Item = (u8, u8)> {
    (0..=255).flat_map(|a| (0..=255).map(move |b| (a, b)))
}

#[test]
fn arithmetic() {
    for (a, b) in pairs() {
        let (x, y) = (a as i8, b as i8);
        let fault = if b == 0 { Fault::DivisionByZero } else { Fault::DivisionOverflow };
        let floored = (f32::from(x) / f32::from(y)).floor() as i32;
        let modulo = x.checked_rem(y).map(|_| (i32::from(x) - i32::from(y) * floored) as u8);
        for (op, expected) in [
            (Op::IAdd, Ok(a.wrapping_add(b))),
            (Op::ISub, Ok(a.wrapping_sub(b))),
            (Op::IMul, Ok(x.wrapping_mul(y) as u8)),
            (Op::UDiv, a.checked_div(b).ok_or(fault)),
            (Op::UMod, a.checked_rem(b).ok_or(fault)),
            (Op::SDiv, x.checked_div(y).map(|v| v as u8).ok_or(fault)),
            (Op::SRem, x.checked_rem(y).map(|v| v as u8).ok_or(fault)),
            (Op::SMod, modulo.ok_or(fault)),
            (Op::BitwiseAnd, Ok(!(!a | !b))),
            (Op::BitwiseOr, Ok(!(!a & !b))),
            (Op::BitwiseXor, Ok((a | b) - (a & b))),
            (Op::ShiftLeftLogical, a.checked_shl(b.into()).ok_or(UNDEFINED)),
            (Op::ShiftRightLogical, a.checked_shr(b.into()).ok_or(UNDEFINED)),
            (Op::ShiftRightArithmetic, x.checked_shr(b.into()).map(|v| v as u8).ok_or(UNDEFINED)),
        ] {
            assert_eq!(eval(op, Type::I8, &[byte(a), byte(b)]), expected.map(byte), "{op} {a} {b}");
        }
    }
}

#[test]
fn comparisons_and_extremes() {
    for (a, b) in pairs() {
        let (x, y, args) = (a as i8, b as i8, [byte(a), byte(b)]);
        for (op, expected) in [
            (Op::IEqual, a == b),
            (Op::INotEqual, a != b),
            (Op::ULessThan, a < b),
            (Op::ULessThanEqual, a <= b),
            (Op::UGreaterThan, a > b),
            (Op::UGreaterThanEqual, a >= b),
            (Op::SLessThan, x < y),
            (Op::SLessThanEqual, x <= y),
            (Op::SGreaterThan, x > y),
            (Op::SGreaterThanEqual, x >= y),
        ] {
            assert_eq!(eval(op, Type::Bool, &args), Ok(Scalar::bool(expected)), "{op} {a} {b}");
        }
        for (op, first) in
            [(Glsl::UMin, a < b), (Glsl::UMax, a > b), (Glsl::SMin, x < y), (Glsl::SMax, x > y)]
        {
            assert_eq!(eval_glsl(op, Type::I8, &args), Ok(byte(if first { a } else { b })));
        }
        let clamp = |op| eval_glsl(op, Type::I8, &[byte(77), args[0], args[1]]);
        assert_eq!(clamp(Glsl::UClamp), (a <= b).then(|| byte(77.clamp(a, b))).ok_or(UNDEFINED));
        let signed = (x <= y).then(|| byte(77.clamp(x, y) as u8));
        assert_eq!(clamp(Glsl::SClamp), signed.ok_or(UNDEFINED));
    }
}

#[test]
fn extended_results() {
    for (a, b) in pairs() {
        let flagged = |(value, flag): (u8, bool)| [value, flag.into()];
        for (op, expected) in [
            (Op::IAddCarry, flagged(a.overflowing_add(b))),
            (Op::ISubBorrow, flagged(a.overflowing_sub(b))),
            (Op::UMulExtended, (u16::from(a) * u16::from(b)).to_le_bytes()),
            (Op::SMulExtended, (i16::from(a as i8) * i16::from(b as i8)).to_le_bytes()),
        ] {
            assert_eq!(eval_pair(op, byte(a), byte(b)), Ok(expected.map(byte)), "{op} {a} {b}");
        }
    }
}

#[test]
fn one_operand() {
    for a in 0..=255u8 {
        let x = a as i8;
        let set = |bit: &u8| a >> bit & 1 == 1;
        for (op, expected) in [
            (Op::SNegate, byte(x.wrapping_neg() as u8)),
            (Op::Not, byte(255 - a)),
            (Op::BitReverse, byte((0..8).filter(set).map(|bit| 128 >> bit).sum())),
            (Op::BitCount, byte((0..8).filter(set).count() as u8)),
            (Op::SatConvertSToU, byte(x.try_into().unwrap_or(0))),
            (Op::SatConvertUToS, byte(if x < 0 { 127 } else { a })),
            (Op::UConvert, Scalar::new(Type::I32, a.into())),
            (Op::SConvert, Scalar::new(Type::I32, (i32::from(x) as u32).into())),
            (Op::ConvertUToF, Scalar::new(Type::F32, f32::from(a).to_bits().into())),
            (Op::ConvertSToF, Scalar::new(Type::F64, f64::from(x).to_bits())),
        ] {
            assert_eq!(eval(op, expected.ty, &[byte(a)]), Ok(expected), "{op} {a}");
        }
        for (op, expected) in [
            (Glsl::SAbs, Some(x.wrapping_abs() as u8)),
            (Glsl::SSign, Some(x.cmp(&0) as u8)),
            (Glsl::FindILsb, (0..8).find(set)),
            (Glsl::FindUMsb, (0..8).rfind(set)),
            (Glsl::FindSMsb, (0..8).rfind(|bit| set(bit) != (x < 0))),
        ] {
            assert_eq!(eval_glsl(op, Type::I8, &[byte(a)]), Ok(byte(expected.unwrap_or(255))));
        }
    }
}

#[test]
fn bit_fields() {
    for (a, place) in pairs() {
        let (offset, count, insert) = (place / 16, place % 16, a.wrapping_mul(37));
        let bits = |source: &dyn Fn(u8) -> u8| {
            let value = || byte((0..8).map(|bit| (source(bit) & 1) << bit).sum());
            (offset + count <= 8).then(value).ok_or(UNDEFINED)
        };
        let args = [a, offset, count].map(byte);
        let unsigned = bits(&|bit| if bit < count { a >> (offset + bit) } else { 0 });
        assert_eq!(eval(Op::BitFieldUExtract, Type::I8, &args), unsigned);
        let signed = bits(&|bit| if count > 0 { a >> (offset + bit.min(count - 1)) } else { 0 });
        assert_eq!(eval(Op::BitFieldSExtract, Type::I8, &args), signed);
        let inside = offset..offset + count;
        let inserted =
            bits(&|bit| if inside.contains(&bit) { insert >> (bit - offset) } else { a >> bit });
        let args = [a, insert, offset, count].map(byte);
        assert_eq!(eval(Op::BitFieldInsert, Type::I8, &args), inserted);
    }
}

#[test]
fn the_widest_integers_do_not_overflow() {
    let [min, minus_one, zero, all] = [1 << 63, u64::MAX, 0, 64].map(|v| Scalar::new(Type::I64, v));
    assert_eq!(eval(Op::SMod, Type::I64, &[min, minus_one]), Err(Fault::DivisionOverflow));
    assert_eq!(eval(Op::BitFieldSExtract, Type::I64, &[min, zero, all]), Ok(min));
    assert_eq!(eval(Op::BitFieldUExtract, Type::I64, &[min, all, zero]), Ok(zero));
    assert_eq!(eval(Op::BitFieldUExtract, Type::I64, &[min, min, min]), Err(UNDEFINED));
    assert_eq!(eval_pair(Op::SMulExtended, min, minus_one), Ok([min, zero]));
}
