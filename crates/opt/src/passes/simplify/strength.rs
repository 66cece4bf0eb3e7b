//! Replaces integer multiplications and unsigned divisions by powers of two with shifts and masks.
//!
//! The recipes leave multiplications alone: the loop analyses read them, and drivers do this anyway.

use super::constants::{from_scalars, layout, scalars};
use crate::prelude::*;
use spirula_scalar::{Scalar, Scalars};

pub fn reduce_strength(f: &mut Function, g: &mut Globals, _: &mut Context) {
    let is_costly = |&inst: &Inst| matches!(f.op(inst), Op::IMul | Op::UDiv | Op::UMod);
    let costly: Vec<Inst> = f.all_insts().filter(is_costly).collect();
    for inst in costly {
        reduce(f, g, inst);
    }
}

fn reduce(f: &mut Function, g: &mut Globals, inst: Inst) -> Option<()> {
    let (op, &[a, b]) = (f.op(inst), f.args(inst)) else { return None };
    let powers =
        |value| scalars(g, value).filter(|it| it.iter().all(|it| it.bits.is_power_of_two()));
    let (x, powers) = match powers(b) {
        Some(powers) => (a, powers),
        None => (b, powers(a).filter(|_| op == Op::IMul)?),
    };
    let (op, operand): (Op, fn(u64) -> u64) = match op {
        Op::IMul => (Op::ShiftLeftLogical, |power| power.ilog2().into()),
        Op::UDiv => (Op::ShiftRightLogical, |power| power.ilog2().into()),
        _ => (Op::BitwiseAnd, |power| power - 1),
    };
    if layout(g, f.ty(inst)?)?.1 != powers.len() {
        return None;
    }
    let lanes: Scalars = powers.iter().map(|it| Scalar::new(it.ty, operand(it.bits))).collect();
    let constant = from_scalars(g, f.ty(inst)?, &lanes);
    f.rewrite(inst, op, &[x, constant]);
    Some(())
}
