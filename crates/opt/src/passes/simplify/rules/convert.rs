//! Conversions and bit casts.
//!
//! A cast between signed and unsigned is never folded into arithmetic, although SPIR-V allows that: naga
//! reads an operation's signedness from its types, and the cast costs nothing on a GPU.

use super::{Outcome, Rules, becomes};
use crate::passes::simplify::constants;
use crate::prelude::*;

impl Rules<'_> {
    pub(super) fn conversion(&mut self, op: Op) -> Outcome {
        let a = self.arg(0);
        match op {
            Op::Bitcast => self.bitcast(a),
            Op::UConvert | Op::SConvert => self.resize(op, a),
            Op::FConvert => {
                // Widening is exact, apart from the denormals that float controls may flush.
                let x = self.unary(self.relaxed(a)?, op).filter(|_| self.may_relax(self.inst))?;
                if self.lane_width(x)? < self.lane_width(a)? { self.equals(x) } else { None }
            }
            _ => None,
        }
    }

    fn lane_width(&self, value: Value) -> Option<u32> {
        Some(constants::layout(self.g, self.type_of(value)?)?.0.width())
    }

    fn bitcast(&mut self, a: Value) -> Outcome {
        if self.type_of(a)? == self.ty {
            return self.equals(a);
        }
        let x = self.unary(a, Op::Bitcast)?;
        // SPIRV-Cross loses the signedness in a cast that also packs or unpacks lanes.
        let is_simple =
            self.type_of(x)? == self.ty || self.lane_count(x) == self.lane_count(self.inst.into());
        let is_number = self.legality.is_plain_data(self.g, self.type_of(x)?);
        if is_simple && is_number { becomes(Op::Bitcast, &[x]) } else { None }
    }

    /// Two changes of width in a row.
    fn resize(&mut self, op: Op, a: Value) -> Outcome {
        let inner = [Op::UConvert, Op::SConvert].into_iter().find_map(|op| self.def(a, op))?;
        let x = self.f.arg(inner, 0);
        let [first, middle, last] = [x, a, self.inst.into()].map(|value| self.lane_width(value));
        let (first, middle, last) = (first?, middle?, last?);
        if last <= middle && last == first {
            let is_number = self.legality.is_plain_data(self.g, self.type_of(x)?);
            return if is_number { self.equals(x) } else { None };
        }
        let only_truncates = last < middle.min(first);
        let extends_alike = first < middle && self.f.op(inner) == op;
        if only_truncates || extends_alike { becomes(op, &[x]) } else { None }
    }
}
