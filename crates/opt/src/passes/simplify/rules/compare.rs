//! Comparisons.

use super::{Outcome, Rules, becomes};
use crate::passes::simplify::fold::{self, Floats};
use crate::prelude::*;
use crate::tools::comparison::{Comparison, EQUAL, GREATER, LESS, Order};

/// No shading language has these. SPIRV-Cross or naga turns each into the operator that differs from
/// it for a NaN, which breaks tests such as `!(x < 0 || x > 0 || x == 0)`.
const MISREAD: [Op; 6] = [
    Op::FOrdNotEqual,
    Op::FUnordEqual,
    Op::FUnordLessThan,
    Op::FUnordLessThanEqual,
    Op::FUnordGreaterThan,
    Op::FUnordGreaterThanEqual,
];

impl Rules<'_> {
    pub(super) fn compare(&mut self) -> Outcome {
        let test = Comparison::of(self.f, self.inst.into())?;
        if let Some(holds) = test.decide(self.possible_outcomes(test)) {
            return self.equals_bits(holds.into());
        }
        self.compare_choice(test).or_else(|| match test.order {
            Order::Either => self.move_across_equality(test),
            _ => None,
        })
    }

    /// The instruction becomes this comparison, or the constant that it amounts to.
    pub(super) fn becomes_comparison(&mut self, test: Comparison) -> Outcome {
        match test.decide(test.all()) {
            Some(holds) => self.equals_bits(holds.into()),
            None => becomes(test.op().filter(|op| !MISREAD.contains(op))?, &[test.a, test.b]),
        }
    }

    fn possible_outcomes(&self, test: Comparison) -> u8 {
        // Signed and unsigned facts agree about equality, but not about which operand is less.
        let comparable = |outcomes: u8| match test.order {
            Order::Either if outcomes != EQUAL => outcomes | LESS | GREATER,
            _ => outcomes,
        };
        let known = self.facts.comparisons().filter_map(|fact| test.align(fact));
        let possible = known.fold(test.all(), |all, fact| all & comparable(fact.outcomes));
        match test.order {
            Order::Float => possible,
            _ if test.a == test.b => EQUAL,
            _ => possible & self.outcomes_of_ranges(test.a, test.b, test.order),
        }
    }

    /// How two integers can compare, going by their ranges.
    pub(super) fn outcomes_of_ranges(&self, a: Value, b: Value, order: Order) -> u8 {
        let (Some(a), Some(b)) = (self.range(a, order), self.range(b, order)) else {
            return LESS | EQUAL | GREATER;
        };
        let outcomes = [(a.0 < b.1, LESS), (a.0 <= b.1 && b.0 <= a.1, EQUAL), (a.1 > b.0, GREATER)];
        outcomes.iter().filter(|it| it.0).fold(0, |all, it| all | it.1)
    }

    /// `(c ? 1 : 0) != 0` is `c`.
    fn compare_choice(&mut self, test: Comparison) -> Outcome {
        let &[condition, x, y] = self.f.args(self.def(test.a, Op::Select)?) else { return None };
        let (op, floats) = (test.op()?, Floats::of(self.f, self.legality, self.inst));
        let mut decide = |arm| {
            let result = fold::fold(self.g, op, self.ty, &[arm, test.b], floats)?;
            self.truth(result)
        };
        match (decide(x)?, decide(y)?) {
            (first, second) if first == second => self.equals_bits(first.into()),
            _ if self.type_of(condition) != Some(self.ty) => None,
            (true, _) => self.equals(condition),
            (false, _) => becomes(Op::LogicalNot, &[condition]),
        }
    }

    /// `x + 1 == 3` is `x == 2`, and `x - y == 0` is `x == y`.
    fn move_across_equality(&mut self, test: Comparison) -> Outcome {
        let inner = self.f.op(self.is_constant(test.b).then(|| self.sole(test.a))??.local()?);
        let inverse = match inner {
            Op::IAdd => Op::ISub,
            Op::ISub => Op::IAdd,
            Op::BitwiseXor => Op::BitwiseXor,
            _ => return None,
        };
        let (x, y) = self.binary(test.a, inner)?;
        let ty = self.type_of(test.a)?;
        let b = match fold::fold(self.g, inverse, ty, &[test.b, y], Floats::Any) {
            Some(constant) => constant,
            None => (inner != Op::IAdd && self.bits(test.b) == Some(0)).then_some(y)?,
        };
        self.becomes_comparison(Comparison { a: x, b, ..test })
    }
}
