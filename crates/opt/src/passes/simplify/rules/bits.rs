//! Bitwise operations and shifts.

use super::matching::{either, other};
use super::{Outcome, Rules, becomes};
use crate::prelude::*;

impl Rules<'_> {
    pub(super) fn bitwise(&mut self, op: Op) -> Outcome {
        match op {
            Op::Not | Op::BitReverse => return self.equals(self.unary(self.arg(0), op)?),
            Op::BitFieldUExtract | Op::BitFieldSExtract => return self.bit_field(),
            _ => {}
        }
        let (a, b) = self.operands()?;
        match op {
            Op::BitwiseAnd => self.and_or(op, Op::BitwiseOr, 0, a, b).or_else(|| self.mask(a, b)),
            Op::BitwiseOr => self.and_or(op, Op::BitwiseAnd, -1, a, b),
            Op::BitwiseXor => self.xor(a, b),
            _ => self.shift(op, a, b),
        }
    }

    /// The laws that `&` and `|` share; `absorbing` is the operand that decides the result alone.
    fn and_or(&mut self, op: Op, dual: Op, absorbing: i64, a: Value, b: Value) -> Outcome {
        let constant = self.int(b);
        let are_complements = either(a, b, |a, b| self.unary(a, Op::Not).filter(|&x| x == b));
        if constant == Some(absorbing) || are_complements.is_some() {
            return self.equals_bits(absorbing as u64);
        } else if a == b || constant == Some(!absorbing) {
            return self.equals(a);
        }
        self.absorb(op, dual, a, b)
            .or_else(|| self.gather_constants(op, a, b))
            .or_else(|| self.factor(op, dual, a, b))
    }

    /// `x & (x & y)` is `x & y`, and `x & (x | y)` is `x`.
    pub(super) fn absorb(&self, op: Op, dual: Op, a: Value, b: Value) -> Outcome {
        either(a, b, |x, both| {
            let has_x = |op| other(self.binary(both, op)?, x);
            self.equals(has_x(op).map(|_| both).or(has_x(dual).map(|_| x))?)
        })
    }

    /// `a & constant`, where some bits of `a` are known.
    fn mask(&mut self, a: Value, b: Value) -> Outcome {
        let mask = self.bits(b)?;
        let possible = self.bounds(a)?.ones;
        if possible & mask == 0 {
            return self.equals_bits(0);
        } else if possible & !mask == 0 {
            return self.equals(a);
        }
        let (x, y) = self.binary(a, Op::BitwiseOr).or(self.binary(a, Op::BitwiseXor))?;
        either(x, y, |x, y| {
            (self.bounds(y)?.ones & mask == 0).then(|| becomes(Op::BitwiseAnd, &[x, b]))?
        })
    }

    fn xor(&mut self, a: Value, b: Value) -> Outcome {
        match self.int(b) {
            _ if a == b => self.equals_bits(0),
            Some(0) => self.equals(a),
            Some(-1) => becomes(Op::Not, &[a]),
            _ => either(a, b, |a, b| self.equals(other(self.binary(a, Op::BitwiseXor)?, b)?))
                .or_else(|| self.gather_constants(Op::BitwiseXor, a, b))
                .or_else(|| self.factor(Op::BitwiseXor, Op::BitwiseAnd, a, b)),
        }
    }

    fn shift(&mut self, op: Op, a: Value, b: Value) -> Outcome {
        if self.bits(a) == Some(0) {
            return self.equals_bits(0);
        }
        let lane = self.int_type_of(a)?;
        let width = u64::from(lane.width());
        let amount = |value| self.bits(value).filter(|&amount| amount < width);
        let by = amount(b)?;
        if by == 0 {
            return self.equals(a);
        } else if op != Op::ShiftLeftLogical && self.bounds(a)?.high >> by == 0 {
            return self.equals_bits(0);
        }
        let inner = self.f.op(a.local()?);
        let (x, first) = self.binary(a, inner)?;
        let first = amount(first)?;
        match (inner, op) {
            // At 16 bits such a shift is undefined.
            _ if inner == op && first + by >= 16 && self.may_be_half() => None,
            (Op::ShiftRightArithmetic, Op::ShiftRightArithmetic) => {
                becomes(op, &[x, self.splat((first + by).min(width - 1))])
            }
            _ if inner == op && first + by >= width => self.equals_bits(0),
            _ if inner == op => becomes(op, &[x, self.splat(first + by)]),
            (Op::ShiftLeftLogical, Op::ShiftRightLogical) if first == by => {
                becomes(Op::BitwiseAnd, &[x, self.splat(lane.mask() >> by)])
            }
            (Op::ShiftRightLogical | Op::ShiftRightArithmetic, Op::ShiftLeftLogical)
                if first == by =>
            {
                becomes(Op::BitwiseAnd, &[x, self.splat(lane.mask() << by)])
            }
            _ => None,
        }
    }

    /// A field of no bits, or of all.
    fn bit_field(&mut self) -> Outcome {
        let width = self.int_type_of(self.arg(0))?.width();
        match (self.bits(self.arg(1)), self.bits(self.arg(2))?) {
            (_, 0) => self.equals_bits(0),
            (Some(0), count) if count == width.into() => self.equals(self.arg(0)),
            _ => None,
        }
    }
}
