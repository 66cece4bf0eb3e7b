//! Gives new integer instructions the types that a front end would.
//!
//! ```text
//! x = SDiv %uint a b    =>    x = Bitcast %uint (SDiv %int (Bitcast %int a) (Bitcast %int b))
//! ```
//!
//! In SPIR-V the opcode says how an integer is read, so passes may mix types. naga goes by the types:
//! it refuses operands that differ, and divides unsigned types without a sign.

use crate::prelude::*;
use crate::tools::emit::Emit;
use spirula_analysis::Legality;
use spirula_spirv::Glsl;
use std::ops::Range;

/// Where the signedness that an instruction's types must share comes from.
#[derive(Clone, Copy)]
enum Sign {
    Signed,
    Unsigned,
    OfResult,
    OfFirstOperand,
}

struct Convention {
    sign: Sign,
    operands: Range<usize>,
    /// Whether the result type has that signedness too.
    result: bool,
}

fn convention(f: &Function, g: &Globals, inst: Inst) -> Option<Convention> {
    use {Op::*, Sign::*};
    let all = f.args(inst).len();
    let (sign, operands, result) = match f.op(inst) {
        IAdd | ISub | IMul | SNegate | Not | BitwiseAnd | BitwiseOr | BitwiseXor => {
            (OfResult, 0..all, true)
        }
        SDiv | SRem | SMod => (Signed, 0..2, true),
        ShiftLeftLogical => (OfResult, 0..1, true),
        ShiftRightLogical => (Unsigned, 0..1, true),
        ShiftRightArithmetic => (Signed, 0..1, true),
        IEqual | INotEqual => (OfFirstOperand, 0..2, false),
        SLessThan | SLessThanEqual | SGreaterThan | SGreaterThanEqual => (Signed, 0..2, false),
        ULessThan | ULessThanEqual | UGreaterThan | UGreaterThanEqual => (Unsigned, 0..2, false),
        SConvert | ConvertSToF => (Signed, 0..1, false),
        UConvert | ConvertUToF => (Unsigned, 0..1, false),
        ExtInst => match f.glsl(g, inst)?.0 {
            Glsl::SAbs | Glsl::SMin | Glsl::SMax | Glsl::SClamp => (Signed, 2..all, true),
            Glsl::UMin | Glsl::UMax | Glsl::UClamp => (Unsigned, 2..all, true),
            _ => return None,
        },
        _ => return None,
    };
    Some(Convention { sign, operands, result })
}

fn is_signed(g: &Globals, ty: Type) -> Option<bool> {
    match g.shape(g.components(ty).0) {
        Shape::Int { signed, .. } => Some(signed),
        _ => None,
    }
}

/// Instructions of the input keep their types: the rules never take a cast away from one.
pub fn match_signedness(f: &mut Function, g: &mut Globals, legality: &Legality, new: &[Inst]) {
    let mixed: Vec<_> = new.iter().filter_map(|&inst| mismatch(f, g, legality, inst)).collect();
    for (inst, convention, signed) in mixed {
        for index in convention.operands {
            let operand = f.arg(inst, index);
            let matching = cast(&mut Emit::before(f, g, inst), operand, signed);
            f.set_arg(inst, index, matching);
        }
        if convention.result
            && let Some(ty) = f.ty(inst).and_then(|ty| retyped(g, ty, signed))
        {
            let operation = f.insert_copy(At::Before(inst), inst);
            f.set_type(operation, ty);
            f.rewrite(inst, Op::Bitcast, &[operation.into()]);
            f.set_decor(inst, Decor::NONE.inheriting(f.decor(inst)));
        }
    }
}

/// naga has no negation of an unsigned integer, so `-x` is written as `0 - x`.
pub fn subtract_from_zero(f: &mut Function, g: &mut Globals, negations: &[Inst]) {
    for &inst in negations {
        if f.op(inst) == Op::SNegate
            && let Some(ty) = f.ty(inst).filter(|&ty| is_signed(g, ty) == Some(false))
        {
            f.rewrite(inst, Op::ISub, &[g.splat_constant(ty, 0), f.arg(inst, 0)]);
        }
    }
}

/// The signedness that an instruction's types should have, if they do not and can be given it.
fn mismatch(
    f: &Function,
    g: &Globals,
    legality: &Legality,
    inst: Inst,
) -> Option<(Inst, Convention, bool)> {
    let convention = convention(f, g, inst)?;
    let operands = f.args(inst).get(convention.operands.clone())?;
    let signed = match convention.sign {
        Sign::Signed => true,
        Sign::Unsigned => false,
        Sign::OfResult => is_signed(g, f.ty(inst)?)?,
        Sign::OfFirstOperand => is_signed(g, f.type_of(g, *operands.first()?)?)?,
    };
    let result = f.ty(inst).filter(|_| convention.result);
    let types = || operands.iter().filter_map(|&operand| f.type_of(g, operand)).chain(result);
    let differs = |ty| is_signed(g, ty) == Some(!signed);
    // The result type says how a relaxed integer is extended, and a storage-only type has no casts.
    let is_fixed = || {
        (result.is_some_and(differs) && f.decor(inst).has(Decor::RELAXED_PRECISION))
            || !types().all(|ty| legality.is_plain_data(g, ty))
    };
    (types().any(differs) && !is_fixed()).then_some((inst, convention, signed))
}

/// An integer type with this signedness; `None` if `ty` has it already.
fn retyped(g: &mut Globals, ty: Type, signed: bool) -> Option<Type> {
    let (element, count) = g.components(ty);
    let width = g.scalar_width(element).filter(|_| is_signed(g, ty) == Some(!signed))?;
    let scalar = g.int_type(width, signed);
    Some(if element == ty { scalar } else { g.vector_type(scalar, count) })
}

fn cast(emit: &mut Emit, value: Value, signed: bool) -> Value {
    let Some(ty) = emit.type_of(value).and_then(|ty| retyped(emit.g, ty, signed)) else {
        return value;
    };
    let source = emit.f.def(value, Op::Bitcast).map(|cast| emit.f.arg(cast, 0));
    if let Some(bits) = emit.g.int_value(value) {
        emit.g.scalar_constant(ty, bits)
    } else if let Some(source) = source.filter(|&source| emit.type_of(source) == Some(ty)) {
        source
    } else {
        emit.op(Op::Bitcast, ty, &[value])
    }
}
