//! Boolean operations.

use super::matching::either;
use super::{Outcome, Rules, becomes};
use crate::prelude::*;
use crate::tools::comparison::{Comparison, Order};

impl Rules<'_> {
    pub(super) fn logic(&mut self, op: Op) -> Outcome {
        match op {
            Op::LogicalNot => self.not(self.arg(0)),
            Op::Any | Op::All => self.equals(self.splatted(self.arg(0))?),
            Op::LogicalAnd => self.connect(op, Op::LogicalOr),
            Op::LogicalOr => self.connect(op, Op::LogicalAnd),
            _ => self.equate(op),
        }
    }

    fn not(&mut self, a: Value) -> Outcome {
        if let Some(x) = self.unary(a, Op::LogicalNot) {
            return self.equals(x);
        }
        let inner = self.sole(a)?.local()?;
        match self.f.op(inner) {
            Op::LogicalEqual => becomes(Op::LogicalNotEqual, self.f.args(inner)),
            Op::LogicalNotEqual => becomes(Op::LogicalEqual, self.f.args(inner)),
            _ => self.becomes_comparison(self.free_comparison(a)?.negated()),
        }
    }

    /// A comparison that may be rewritten.
    fn free_comparison(&self, value: Value) -> Option<Comparison> {
        Comparison::of(self.f, value)
            .filter(|test| test.order != Order::Float || self.relaxed(value).is_some())
    }

    fn connect(&mut self, op: Op, dual: Op) -> Outcome {
        let (a, b) = self.operands()?;
        let absorbing = op == Op::LogicalOr;
        let negation = |value| self.unary(value, Op::LogicalNot);
        if self.truth(b) == Some(absorbing) || negation(a) == Some(b) || negation(b) == Some(a) {
            return self.equals_bits(absorbing.into());
        } else if a == b || self.truth(b).is_some() {
            return self.equals(a);
        } else if let (Some(x), Some(y)) = (negation(a), negation(b))
            && self.sole(a).and(self.sole(b)).is_some()
        {
            return becomes(Op::LogicalNot, &[self.emit(dual, self.ty, &[x, y])]);
        }
        self.absorb(op, dual, a, b)
            .or_else(|| self.connect_comparisons(op, a, b))
            .or_else(|| self.factor(op, dual, a, b))
    }

    /// `x < y || x == y` is `x <= y`.
    pub(super) fn connect_comparisons(&mut self, op: Op, a: Value, b: Value) -> Outcome {
        let first = self.free_comparison(a)?;
        let second = first.align(self.free_comparison(b)?)?;
        let outcomes = match op {
            Op::LogicalAnd => first.outcomes & second.outcomes,
            _ => first.outcomes | second.outcomes,
        };
        self.becomes_comparison(Comparison { outcomes, ..second })
    }

    fn equate(&mut self, op: Op) -> Outcome {
        let (a, b) = self.operands()?;
        let is_equal = op == Op::LogicalEqual;
        let opposite = if is_equal { Op::LogicalNotEqual } else { Op::LogicalEqual };
        match self.truth(b) {
            _ if a == b => self.equals_bits(is_equal.into()),
            Some(truth) if truth == is_equal => self.equals(a),
            Some(_) => becomes(Op::LogicalNot, &[a]),
            None => either(a, b, |a, b| becomes(opposite, &[self.unary(a, Op::LogicalNot)?, b])),
        }
    }
}
