//! Integer arithmetic, which wraps and so obeys the laws of a ring.

use super::matching::{either, other};
use super::{Outcome, Rules, becomes};
use crate::Goal;
use crate::prelude::*;

/// `x + constant` or `constant - x`.
#[derive(Clone, Copy)]
pub(super) struct Offset {
    pub x: Value,
    pub negated: bool,
    /// `None` for zero.
    pub constant: Option<Value>,
    /// The constant is subtracted, not added.
    pub subtracts: bool,
}

impl Rules<'_> {
    pub(super) fn integer(&mut self, op: Op) -> Outcome {
        if op == Op::SNegate {
            return self.merge_offsets().or_else(|| {
                let (a, b) = self.binary(self.sole(self.arg(0))?, Op::ISub)?;
                becomes(Op::ISub, &[b, a])
            });
        }
        let (a, b) = self.operands()?;
        match op {
            Op::IAdd => self.add(a, b),
            Op::ISub => self.subtract(a, b),
            Op::IMul => self.multiply(a, b),
            Op::UDiv | Op::UMod => self.divide_unsigned(op, a, b),
            _ => self.divide_signed(op, a, b),
        }
    }

    /// A value as a constant offset from another, under these three opcodes.
    pub(super) fn offset(&self, value: Value, [add, sub, negate]: [Op; 3]) -> Option<Offset> {
        let op = self.f.op(value.local()?);
        if op == negate {
            let x = self.unary(value, op)?;
            return Some(Offset { x, negated: true, constant: None, subtracts: false });
        }
        let (a, b) = (op == add || op == sub).then(|| self.binary(value, op))??;
        if self.is_constant(b) {
            Some(Offset { x: a, negated: false, constant: Some(b), subtracts: op == sub })
        } else {
            let offset = Offset { x: b, negated: true, constant: Some(a), subtracts: false };
            self.is_constant(a).then_some(offset)
        }
    }

    /// `outer(inner(x))` as one instruction.
    pub(super) fn compose_offsets(
        &mut self,
        outer: Offset,
        inner: Offset,
        ops: [Op; 3],
    ) -> Outcome {
        let [add, sub, _] = ops;
        let mut sum = self.splat(0);
        for (constant, subtracts) in
            [(outer.constant, outer.subtracts), (inner.constant, inner.subtracts != outer.negated)]
        {
            if let Some(constant) = constant {
                sum = self.fold(if subtracts { sub } else { add }, &[sum, constant])?;
            }
        }
        if outer.negated == inner.negated {
            becomes(add, &[inner.x, sum])
        } else {
            becomes(sub, &[sum, inner.x])
        }
    }

    /// `(x + 1) + 2` is `x + 3`.
    fn merge_offsets(&mut self) -> Outcome {
        const OPS: [Op; 3] = [Op::IAdd, Op::ISub, Op::SNegate];
        let outer = self.offset(self.inst.into(), OPS)?;
        let inner = self.offset(outer.x, OPS)?;
        self.compose_offsets(outer, inner, OPS)
    }

    fn add(&mut self, a: Value, b: Value) -> Outcome {
        if self.bits(b) == Some(0) {
            return self.equals(a);
        }
        self.merge_offsets()
            .or_else(|| self.distribute_constants(a, b))
            .or_else(|| either(a, b, |a, b| becomes(Op::ISub, &[a, self.unary(b, Op::SNegate)?])))
            .or_else(|| {
                either(a, b, |a, b| self.equals(self.binary(a, Op::ISub).filter(|it| it.1 == b)?.0))
            })
            .or_else(|| self.gather_constants(Op::IAdd, a, b))
            .or_else(|| self.factor(Op::IAdd, Op::IMul, a, b))
    }

    fn subtract(&mut self, a: Value, b: Value) -> Outcome {
        if a == b {
            return self.equals_bits(0);
        } else if self.bits(b) == Some(0) {
            return self.equals(a);
        } else if self.bits(a) == Some(0) {
            return becomes(Op::SNegate, &[b]);
        }
        self.merge_offsets()
            .or_else(|| becomes(Op::IAdd, &[a, self.unary(b, Op::SNegate)?]))
            .or_else(|| self.equals(other(self.binary(a, Op::IAdd)?, b)?))
            .or_else(|| becomes(Op::SNegate, &[other(self.binary(b, Op::IAdd)?, a)?]))
            .or_else(|| self.equals(self.binary(b, Op::ISub).filter(|it| it.0 == a)?.1))
            .or_else(|| {
                let (left, right) = (self.binary(a, Op::IAdd)?, self.binary(b, Op::IAdd)?);
                either(left.0, left.1, |x, y| becomes(Op::ISub, &[y, other(right, x)?]))
            })
            .or_else(|| self.factor(Op::ISub, Op::IMul, a, b))
    }

    fn multiply(&mut self, a: Value, b: Value) -> Outcome {
        match self.int(b) {
            Some(0) => self.equals_bits(0),
            Some(1) => self.equals(a),
            Some(-1) => becomes(Op::SNegate, &[a]),
            _ if self.is_constant(b) => {
                let (x, op, args) = if let Some(x) = self.unary(a, Op::SNegate) {
                    (x, Op::SNegate, Args::from_slice(&[b]))
                } else if let Some((x, by)) = self.binary(a, Op::ShiftLeftLogical) {
                    (x, Op::ShiftLeftLogical, Args::from_slice(&[b, by]))
                } else {
                    return self.gather_constants(Op::IMul, a, b);
                };
                becomes(Op::IMul, &[x, self.fold(op, &args)?])
            }
            _ => self.gather_constants(Op::IMul, a, b),
        }
    }

    /// `(x + 1) * 4 + 2` is `x * 4 + 6`.
    fn distribute_constants(&mut self, a: Value, b: Value) -> Outcome {
        let (sum, factor) = self.is_constant(b).then(|| self.binary(self.sole(a)?, Op::IMul))??;
        let (x, term) = self.binary(sum, Op::IAdd)?;
        let scaled = self.fold(Op::IMul, &[term, factor])?;
        let total = self.fold(Op::IAdd, &[scaled, b])?;
        becomes(Op::IAdd, &[self.emit(Op::IMul, self.ty, &[x, factor]), total])
    }

    /// Brings two constants of an associative and commutative operation together.
    pub(super) fn gather_constants(&mut self, op: Op, a: Value, b: Value) -> Outcome {
        let with_constant = |value| self.binary(value, op).filter(|it| self.is_constant(it.1));
        let (x, y, constants) = if self.is_constant(b) {
            if let Some((x, first)) = with_constant(a) {
                return becomes(op, &[x, self.fold(op, &[first, b])?]);
            }
            let (left, right) = self.binary(self.sole(a)?, op)?;
            either(left, right, |inner, y| {
                with_constant(self.sole(inner)?).map(|(x, first)| (x, y, [first, b]))
            })?
        } else {
            let ((x, first), (y, second)) = (with_constant(a)?, with_constant(b)?);
            self.sole(a).and(self.sole(b)).map(|_| (x, y, [first, second]))?
        };
        let constant = self.fold(op, &constants)?;
        becomes(op, &[self.emit(op, self.ty, &[x, y]), constant])
    }

    /// `x * y + x * z` is `x * (y + z)`, for an `inner` that commutes and distributes over `outer`.
    pub(super) fn factor(&mut self, outer: Op, inner: Op, a: Value, b: Value) -> Outcome {
        let (left, right) = (self.binary(a, inner)?, self.binary(b, inner)?);
        let (x, y, z) = either(left.0, left.1, |x, y| Some((x, y, other(right, x)?)))?;
        self.sole(a).and(self.sole(b))?;
        becomes(inner, &[x, self.emit(outer, self.ty, &[y, z])])
    }

    fn divide_unsigned(&mut self, op: Op, a: Value, b: Value) -> Outcome {
        let divisor = self.bits(b).filter(|&divisor| divisor != 0)?;
        let is_smaller = self.bounds(a)?.high < divisor;
        let is_shift = divisor.is_power_of_two() && self.goal != Goal::Size;
        match op {
            Op::UDiv if divisor == 1 => self.equals(a),
            Op::UDiv if is_smaller => self.equals_bits(0),
            Op::UDiv if is_shift => {
                becomes(Op::ShiftRightLogical, &[a, self.splat(divisor.ilog2().into())])
            }
            Op::UDiv => {
                let (x, first) = self.binary(a, Op::UDiv)?;
                let mask = self.int_type_of(a)?.mask();
                let mask = if self.may_be_half() { mask & 0xffff } else { mask };
                let product = self.bits(first)?.checked_mul(divisor).filter(|&it| it <= mask)?;
                becomes(Op::UDiv, &[x, self.splat(product)])
            }
            _ if divisor == 1 => self.equals_bits(0),
            _ if is_smaller => self.equals(a),
            _ => is_shift.then(|| becomes(Op::BitwiseAnd, &[a, self.splat(divisor - 1)]))?,
        }
    }

    fn divide_signed(&mut self, op: Op, a: Value, b: Value) -> Outcome {
        let divisor = self.int(b)?;
        match (op, divisor) {
            (Op::SDiv, 1) => self.equals(a),
            (Op::SDiv, -1) => becomes(Op::SNegate, &[a]),
            (_, 1 | -1) => self.equals_bits(0),
            (_, 2..) if (divisor as u64).is_power_of_two() && self.goal != Goal::Size => {
                // A branch can show the sign in ESSL 1.00 too, which has no shifts or masks.
                let is_non_negative = match crate::tools::stages::has_only_essl_stages(self.g) {
                    true => self.bounds(a)?.high < self.int_type_of(a)?.sign_bit(),
                    false => self.is_non_negative(a),
                };
                is_non_negative.then(|| match op {
                    Op::SDiv => {
                        becomes(Op::ShiftRightArithmetic, &[a, self.splat(divisor.ilog2().into())])
                    }
                    _ => becomes(Op::BitwiseAnd, &[a, self.splat(divisor as u64 - 1)]),
                })?
            }
            _ => None,
        }
    }
}
