//! Selects whose vector of conditions is constant, or the same in every lane.

use super::{Outcome, Rewrite, Rules, becomes};
use crate::passes::simplify::constants;
use crate::prelude::*;

impl Rules<'_> {
    pub(super) fn select(&mut self) -> Outcome {
        let &[condition, a, b] = self.f.args(self.inst) else { return None };
        self.select_of_lanes(condition, a, b)
            .or_else(|| self.select_operands(condition, a, b))
            // Before SPIR-V 1.4 the condition stays a vector, but one of scalars can use its lane.
            .or_else(|| self.select_operands(self.splatted(condition)?, a, b))
    }

    fn select_of_lanes(&mut self, condition: Value, a: Value, b: Value) -> Outcome {
        if self.is_constant(condition)
            && self.lane_count(condition) > 1
            && let Some(lanes) = constants::scalars(self.g, condition)
        {
            let count = lanes.len() as u32;
            let picks =
                (0..count).zip(lanes).map(|(at, lane)| at + count * u32::from(lane.bits == 0));
            let args = [a, b].into_iter().chain(picks.map(Value::Literal)).collect();
            return Some(Rewrite::Inst(Op::VectorShuffle, args));
        }
        let scalar = self.splatted(condition)?;
        if !self.legality.can_select(self.g, self.ty) {
            return None;
        }
        becomes(Op::Select, &[scalar, a, b])
    }
}
