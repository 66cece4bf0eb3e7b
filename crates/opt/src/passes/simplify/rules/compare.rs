//! Comparisons that the ranges of their operands, or the branches above them, decide.

use super::{Outcome, Rules};
use crate::tools::comparison::{Comparison, EQUAL, GREATER, LESS, Order, outcomes_between};

impl Rules<'_> {
    pub(super) fn decided_comparison(&mut self) -> Outcome {
        let test = Comparison::of(self.f, self.inst.into())?;
        let holds = test.decide(self.possible_outcomes(test))?;
        self.equals_bits(holds.into())
    }

    fn possible_outcomes(&self, test: Comparison) -> u8 {
        // Signed and unsigned facts agree about equality, but not about which operand is less.
        let comparable = |outcomes: u8| match test.order {
            Order::Either if outcomes != EQUAL => outcomes | LESS | GREATER,
            _ => outcomes,
        };
        let known = self.facts.comparisons().filter_map(|fact| test.align(fact));
        let possible = known.fold(test.all(), |all, fact| all & comparable(fact.outcomes));
        if test.order == Order::Float {
            return possible;
        }
        match (self.range(test.a, test.order), self.range(test.b, test.order)) {
            (Some(a), Some(b)) => possible & outcomes_between(a, b),
            _ => possible,
        }
    }
}
