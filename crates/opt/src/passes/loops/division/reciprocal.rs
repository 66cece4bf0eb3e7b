//! The quotient and the remainder of any 32-bit unsigned value, from `m = 0xffffffff / d`.
//!
//! The high word of `x * m` is the quotient, or one less. `OpUMulExtended` would give that word, but
//! naga refuses it and SPIRV-Cross has no HLSL for it. Three products of 16-bit halves fall short of
//! it by at most two, so the quotient is up to three too small, and two steps correct that.

use super::Group;
use crate::passes::loops::toolkit::{Editor, Prologue};
use crate::prelude::*;
use crate::tools::emit::Emit;
use spirula_spirv::Glsl;

pub fn multiply(editor: &mut Editor, prologue: &Prologue, group: &Group, divisor: Value) {
    let ty = group.ty;
    let emit = &mut Emit::at(editor.f, editor.g, prologue.end());
    let [zero, one, two, half, low_bits, all_bits] =
        [0, 1, 2, 16, 0xffff, -1].map(|number| group.number(emit, number));
    let high = |emit: &mut Emit, value| emit.op(Op::ShiftRightLogical, ty, &[value, half]);
    let halves = |emit: &mut Emit, value| {
        (high(emit, value), emit.op(Op::BitwiseAnd, ty, &[value, low_bits]))
    };
    let by = group.nonzero(emit, divisor);
    let reciprocal = emit.op(Op::UDiv, ty, &[all_bits, by]);
    let (m_high, m_low) = halves(emit, reciprocal);
    // Twice a divisor may not fit. Then the quotient is at most 1, and the first step takes nothing.
    let twice = emit.op(Op::IAdd, ty, &[divisor, divisor]);
    let fits = (Op::ULessThan, divisor, 1 << 31);
    let (twice, two) =
        (group.choose(emit, fits, [twice, zero]), group.choose(emit, fits, [two, zero]));

    let first = group.members[0];
    let has_quotient = group.members.iter().any(|&inst| editor.f.op(inst) == Op::UDiv);
    let dividend = editor.f.arg(first, 0);
    let emit = &mut Emit::before(editor.f, editor.g, first);
    let (x_high, x_low) = halves(emit, dividend);
    let mut quotient = emit.op(Op::IMul, ty, &[x_high, m_high]);
    for factors in [[x_high, m_low], [x_low, m_high]] {
        let product = emit.op(Op::IMul, ty, &factors);
        let carried = high(emit, product);
        quotient = emit.op(Op::IAdd, ty, &[quotient, carried]);
    }
    let whole = emit.op(Op::IMul, ty, &[quotient, divisor]);
    let mut remainder = emit.op(Op::ISub, ty, &[dividend, whole]);
    for (part, count) in [(twice, two), (divisor, one)] {
        if has_quotient {
            let boolean = emit.g.bool_type();
            let is_short = emit.op(Op::UGreaterThanEqual, boolean, &[remainder, part]);
            let missing = emit.op(Op::Select, ty, &[is_short, count, zero]);
            quotient = emit.op(Op::IAdd, ty, &[quotient, missing]);
        }
        // A difference that wraps is the greater one.
        let less = emit.op(Op::ISub, ty, &[remainder, part]);
        remainder = emit.glsl(Glsl::UMin, ty, &[remainder, less]);
    }
    for &inst in &group.members {
        let result = if editor.f.op(inst) == Op::UDiv { quotient } else { remainder };
        editor.f.replace(inst, result);
    }
}
