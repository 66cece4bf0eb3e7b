//! The quotient and the remainder of a value that counts up by one.
//!
//! ```text
//! for (i = 0; i < n; i++)            for (i = 0, q = 0, r = 0; i < n; i++) {
//!     use(i / w, i % w);       =>        use(q, r);
//!                                        if (++r == w) r = 0, q++;
//!                                    }
//! ```

use super::Group;
use crate::passes::loops::toolkit::{Editor, Prologue};
use crate::prelude::*;
use crate::tools::emit::Emit;
use spirula_analysis::{Dependences, Loop};

/// For a dividend in `block` that suits this form: whether it may wrap around to zero. A signed one
/// must never be negative.
pub fn may_wrap(
    dependences: &Dependences,
    id: Loop,
    dividend: Value,
    block: Block,
    is_signed: bool,
) -> Option<bool> {
    let (start, _) = dependences.ev.linear(id, dividend).filter(|linear| linear.1 == 1)?;
    let greatest = (1 << (start.width - u32::from(is_signed))) - 1;
    let stays_in_range = dependences.ev.range(&start).is_some_and(|(low, high)| {
        low >= 0 && high.saturating_add(dependences.last_iteration(id, block).max(0)) <= greatest
    });
    (stays_in_range || !is_signed).then_some(!stays_in_range)
}

/// `start` has the divisor and the first dividend.
pub fn count(
    editor: &mut Editor,
    prologue: &Prologue,
    latch: Block,
    group: &Group,
    start: &[Value],
    may_wrap: bool,
) {
    let (ty, divisor, first) = (group.ty, start[0], start[1]);
    let dividend = editor.f.arg(group.members[0], 0);
    let has = |ops: &[Op]| group.members.iter().any(|&inst| ops.contains(&editor.f.op(inst)));
    let (has_quotient, has_modulus) = (has(&[Op::UDiv, Op::SDiv]), has(&[Op::SMod]));

    let emit = &mut Emit::at(editor.f, editor.g, prologue.end());
    let [zero, one] = [0, 1].map(|number| group.number(emit, number));
    let (first_quotient, first_remainder) = match emit.g.int_value(first) {
        Some(0) => (zero, zero),
        _ => {
            let by = group.nonzero(emit, divisor);
            let op = if group.is_signed { Op::SDiv } else { Op::UDiv };
            let quotient = emit.op(op, ty, &[first, by]);
            let whole = emit.op(Op::IMul, ty, &[quotient, by]);
            (quotient, emit.op(Op::ISub, ty, &[first, whole]))
        }
    };
    // For a negative divisor the quotient falls, and `OpSMod` has the divisor's sign.
    let (mut period, mut step, mut bias) = (divisor, one, zero);
    if group.is_signed {
        let (is_negative, minus_one) = ((Op::SLessThan, divisor, 0), group.number(emit, -1));
        let negated = emit.op(Op::ISub, ty, &[zero, divisor]);
        period = group.choose(emit, is_negative, [negated, divisor]);
        if has_quotient {
            step = group.choose(emit, is_negative, [minus_one, one]);
        }
        if has_modulus {
            bias = group.choose(emit, is_negative, [divisor, zero]);
        }
    }

    let remainder = prologue.carry(editor, ty, Some(first_remainder));
    let quotient = has_quotient.then(|| prologue.carry(editor, ty, Some(first_quotient)));
    let emit = &mut Emit::at(editor.f, editor.g, At::End(latch));
    let restart = |emit: &mut Emit, next| match may_wrap {
        true => group.choose(emit, (Op::IEqual, dividend, -1), [zero, next]),
        false => next,
    };
    let more = emit.op(Op::IAdd, ty, &[remainder.into(), one]);
    let boolean = emit.g.bool_type();
    let is_full = emit.op(Op::IEqual, boolean, &[more, period]);
    let next = emit.op(Op::Select, ty, &[is_full, zero, more]);
    let next = restart(emit, next);
    emit.f.set_phi_input(remainder, latch, next);
    if let Some(quotient) = quotient {
        let carry = emit.op(Op::Select, ty, &[is_full, step, zero]);
        let next = emit.op(Op::IAdd, ty, &[quotient.into(), carry]);
        let next = restart(emit, next);
        emit.f.set_phi_input(quotient, latch, next);
    }

    for &inst in &group.members {
        let result = match (editor.f.op(inst), quotient) {
            (Op::UDiv | Op::SDiv, Some(quotient)) => quotient.into(),
            (Op::SMod, _) => {
                let emit = &mut Emit::before(editor.f, editor.g, inst);
                let biased = emit.op(Op::IAdd, ty, &[remainder.into(), bias]);
                group.choose(emit, (Op::IEqual, remainder.into(), 0), [zero, biased])
            }
            _ => remainder.into(),
        };
        editor.f.replace(inst, result);
    }
}
