//! Integer dot products, and float dot products of mixed precision.

use crate::operation::*;

pub(crate) fn check_integer(cx: &Cx, inst: Inst) -> Check {
    use {Op::*, spirula_spirv::Capability};
    let it = operation!(cx, inst);
    let unsigned = matches!(it.op(), UDot | UDotAccSat);
    it.signature(if unsigned { UINT } else { INT }, &[INTS; 2])?;
    let accumulates = matches!(it.op(), SDotAccSat | UDotAccSat | SUDotAccSat);
    if accumulates {
        it.operand(2, RESULT)?;
    }
    let (left, right) = (it.ty(0), it.ty(1));
    let is_open = left.is_vector() && right.is_vector() && left.count().min(right.count()) == 0;
    ensure!(
        (same_count(left, right) || is_open) && left.width() == right.width(),
        "the vectors {left} and {right} must agree in component count and width"
    );
    if left.is_int() {
        it.needs(Capability::DotProductInput4x8BitPacked, "a vector packed into a scalar")?;
        ensure!(
            it.args.len() > 2 + usize::from(accumulates),
            "scalar operands need a Packed Vector Format"
        );
        return it.operands(0, &[I32; 2]);
    }
    if !(INTS.bits(8).count(4).holds(left) && cx.has(Capability::DotProductInput4x8Bit)) {
        it.needs(Capability::DotProductInputAll, "a dot product of this vector type")?;
    }
    ensure!(it.result.width() >= left.width(), "the result is narrower than the components");
    match it.op() {
        UDot | UDotAccSat => it.operands(0, &[UINTS; 2]),
        SUDot | SUDotAccSat => it.operand(1, UINTS),
        _ => Ok(()),
    }
}

pub(crate) fn check_mixed_float(cx: &Cx, inst: Inst) -> Check {
    let it = operation!(cx, inst);
    if it.op() == Op::FDot4MixAcc32VALVE {
        let vector = FLOATS.or_encoded().bits(8).vector();
        it.signature(F32, &[vector, vector, RESULT])?;
        require_length(&it, 4)?;
        let is_float8 = |at| {
            matches!(
                it.ty(at).encoding(),
                Some(FPEncoding::Float8E4M3EXT | FPEncoding::Float8E5M2EXT)
            )
        };
        strict!(cx, is_float8(0) && is_float8(1), "both vectors must be encoded as E4M3 or E5M2");
        return Ok(());
    }
    let wide = it.op() == Op::FDot2MixAcc32VALVE;
    let vector = FLOATS.or_encoded().bits(16).vector();
    it.signature(if wide { F32 } else { FLOAT.or_encoded().bits(16) }, &[vector, vector, RESULT])?;
    require_length(&it, 2)?;
    ensure!(
        it.ty(0).scalar() == it.ty(1).scalar(),
        "the components of both vectors must have one type"
    );
    ensure!(wide || it.ty(0).scalar() == it.result, "the result must have the vectors' encoding");
    let capability = match it.ty(0).encoding() {
        Some(_) => Capability::DotProductBFloat16AccVALVE,
        None if wide => Capability::DotProductFloat16AccFloat32VALVE,
        None => Capability::DotProductFloat16AccFloat16VALVE,
    };
    it.needs(capability, "a dot product of this encoding")
}

fn require_length(it: &Operation, length: u32) -> Check {
    let fitting = (0..2).filter(|&at| may_have_count(it.ty(at), length)).count();
    // spirv-val is content with one of the two.
    let needed = if it.cx.is_strict() { 2 } else { 1 };
    ensure!(fitting >= needed, "both vectors must have {length} components");
    Ok(())
}
