//! `OpSelect`.

use super::{Outcome, Rewrite, Rules, becomes};
use crate::passes::simplify::constants;
use crate::prelude::*;
use crate::tools::comparison::{Comparison, EQUAL, GREATER, LESS, Order, is_comparison};

/// How many definitions deep a value is checked for being defined.
const MAX_DEFINED_DEPTH: u32 = 4;

impl Rules<'_> {
    /// The rules that hold for every type.
    pub(super) fn decided_select(&mut self) -> Outcome {
        let &[condition, a, b] = self.f.args(self.inst) else { return None };
        let chosen = match self.truth(condition) {
            Some(true) => a,
            Some(false) => b,
            None if a == b || self.g.is_undef(b) => a,
            None => self.g.is_undef(a).then_some(b)?,
        };
        self.equals(chosen)
    }

    pub(super) fn select(&mut self) -> Outcome {
        let &[condition, a, b] = self.f.args(self.inst) else { return None };
        self.decided_select()
            .or_else(|| becomes(Op::Select, &[self.unary(condition, Op::LogicalNot)?, b, a]))
            .or_else(|| becomes(Op::Select, &[condition, self.arm(a, condition, 1)?, b]))
            .or_else(|| becomes(Op::Select, &[condition, a, self.arm(b, condition, 2)?]))
            .or_else(|| self.select_of_booleans(condition, a, b))
            .or_else(|| self.select_of_compared(condition, a, b))
            .or_else(|| self.select_of_lanes(condition, a, b))
            .or_else(|| self.select_operands(condition, a, b))
    }

    /// One arm of a select on the same condition.
    fn arm(&self, value: Value, condition: Value, index: usize) -> Option<Value> {
        let args = self.f.args(self.def(value, Op::Select)?);
        (args[0] == condition).then(|| args[index])
    }

    /// `c ? x : false` is `c && x`, unless `x` may be undefined where `c` is false.
    fn select_of_booleans(&mut self, condition: Value, a: Value, b: Value) -> Outcome {
        if self.type_of(condition)? != self.ty {
            return None;
        }
        let if_true = if a == condition { Some(true) } else { self.truth(a) };
        let if_false = if b == condition { Some(false) } else { self.truth(b) };
        let (op, x) = match (if_true, if_false) {
            (Some(true), Some(false)) => return self.equals(condition),
            (Some(false), Some(true)) => return becomes(Op::LogicalNot, &[condition]),
            (_, Some(false)) => (Op::LogicalAnd, a),
            (Some(true), _) => (Op::LogicalOr, b),
            _ => return None,
        };
        self.connect_comparisons(op, condition, x).or_else(|| {
            self.is_defined(x, condition, MAX_DEFINED_DEPTH)
                .then(|| becomes(op, &[condition, x]))?
        })
    }

    /// Whether a value is certain to be defined wherever `witness` is.
    fn is_defined(&self, value: Value, witness: Value, depth: u32) -> bool {
        use Op::*;
        let Value::Local(inst) = value else { return !self.g.is_undef(value) };
        let keeps_definedness = |op| {
            is_comparison(op)
                || matches!(op, LogicalAnd | LogicalOr | LogicalNot | CompositeExtract)
                || matches!(op, IAdd | ISub | IMul | BitwiseAnd | FAdd | FSub | FMul | FNegate)
        };
        let is_witnessed =
            Comparison::of(self.f, witness).is_some_and(|test| test.a == value || test.b == value);
        is_witnessed
            || (self.legality.is_constant_load(self.f, self.g, inst)
                && self.legality.is_total(self.f, self.g, inst))
            || (depth > 0
                && keeps_definedness(self.f.op(inst))
                && self.legality.is_total(self.f, self.g, inst)
                && self.f.args(inst).iter().all(|&arg| self.is_defined(arg, witness, depth - 1)))
    }

    /// `x == y ? x : y` is `y`.
    fn select_of_compared(&mut self, condition: Value, a: Value, b: Value) -> Outcome {
        let test = Comparison { a, b, order: Order::Either, outcomes: 0 }
            .align(Comparison::of(self.f, condition)?)
            .filter(|test| test.order != Order::Float)?;
        match test.outcomes {
            EQUAL => self.equals(b),
            outcomes => (outcomes == LESS | GREATER).then(|| self.equals(a))?,
        }
    }

    /// A vector of conditions that is constant, or the same in every lane.
    fn select_of_lanes(&mut self, condition: Value, a: Value, b: Value) -> Outcome {
        if self.is_constant(condition)
            && let Some(lanes) = constants::scalars(self.g, condition)
        {
            let count = lanes.len() as u32;
            let picks =
                (0..count).zip(lanes).map(|(at, lane)| at + count * u32::from(lane.bits == 0));
            let args = [a, b].into_iter().chain(picks.map(Value::Literal)).collect();
            return Some(Rewrite::Inst(Op::VectorShuffle, args));
        }
        let scalar = self.splatted(condition)?;
        self.legality.can_select(self.g, self.ty).then(|| becomes(Op::Select, &[scalar, a, b]))?
    }
}
