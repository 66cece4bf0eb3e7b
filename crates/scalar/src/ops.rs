//! Component-wise core instructions, by opcode.

use crate::value::unless;
use crate::{Fault, Scalar, Type, float, int};
use spirula_spirv::Op;

/// One component of a core instruction whose result has components of type `result`. A scalar
/// operand of a vector instruction (the offset of a bit field, the factor of `OpVectorTimesScalar`
/// and `OpMatrixTimesScalar`) is passed for each component. `OpBitcast` needs equal widths here.
pub fn eval(op: Op, result: Type, args: &[Scalar]) -> Result<Scalar, Fault> {
    let value =
        match (op, args) {
            (Op::Select, &[condition, a, b]) if condition.ty == Type::Bool => {
                if condition.bits != 0 { a } else { b }
            }
            (Op::Bitcast, &[a]) if a.ty.width() == result.width() => Scalar::new(result, a.bits),
            (Op::BitcastExtractEXT, &[base, offset]) => {
                let outside =
                    offset.bits.saturating_add(result.width().into()) > base.ty.width().into();
                unless(outside, Scalar::new(result, base.bits.wrapping_shr(offset.bits as u32)))?
            }
            (Op::LogicalNot, &[a]) if a.ty == Type::Bool => Scalar::bool(a.bits == 0),
            (Op::VectorTimesScalar | Op::MatrixTimesScalar, _) => eval(Op::FMul, result, args)?,
            (Op::FmaKHR, &[a, b, c]) if a.ty.is_float() => float::fma(a, b, c),
            (Op::BitFieldInsert, &[a, b, c, d]) if a.ty.is_int() => {
                int::bit_field(op, [a, b, c, d])?
            }
            (Op::BitFieldSExtract | Op::BitFieldUExtract, &[a, offset, count]) if a.ty.is_int() => {
                int::bit_field(op, [a, a, offset, count])?
            }
            (_, &[a]) if a.ty.is_int() => int::unary(op, result, a)?,
            (_, &[a]) if a.ty.is_float() => float::unary(op, result, a)?,
            (_, &[a, b]) if a.ty.is_int() && b.ty.is_int() => match result {
                Type::Bool => int::compare(op, a, b)?,
                _ => int::binary(op, a, b)?,
            },
            (_, &[a, b]) if a.ty.is_float() && a.ty == b.ty => match result {
                Type::Bool => float::compare(op, a, b)?,
                _ => float::binary(op, a, b)?,
            },
            (_, &[a, b]) if a.ty == Type::Bool && b.ty == Type::Bool => Scalar::bool(match op {
                Op::LogicalAnd => a.bits & b.bits != 0,
                Op::LogicalOr => a.bits | b.bits != 0,
                Op::LogicalEqual => a == b,
                Op::LogicalNotEqual => a != b,
                _ => return Err(Fault::NotHandled),
            }),
            _ => return Err(Fault::NotHandled),
        };
    if value.ty == result { Ok(value) } else { Err(Fault::NotHandled) }
}

/// One component of both members of `OpIAddCarry`, `OpISubBorrow`, `OpUMulExtended` or
/// `OpSMulExtended`.
pub fn eval_pair(op: Op, a: Scalar, b: Scalar) -> Result<[Scalar; 2], Fault> {
    if !a.ty.is_int() || a.ty != b.ty {
        return Err(Fault::NotHandled);
    }
    let (x, y) = (u128::from(a.bits), u128::from(b.bits));
    let wide = match op {
        Op::IAddCarry => x + y,
        Op::ISubBorrow => x.wrapping_sub(y) & ((2 << a.ty.width()) - 1),
        Op::UMulExtended => x * y,
        Op::SMulExtended => (i128::from(a.signed()) * i128::from(b.signed())) as u128,
        _ => return Err(Fault::NotHandled),
    };
    Ok([wide, wide >> a.ty.width()].map(|half| Scalar::new(a.ty, half as u64)))
}
