//! Conversions and bit casts.

use super::{Outcome, Rewrite, Rules, becomes};
use crate::prelude::*;
use crate::simplify::constants;

/// Whether the signedness of the result type and of the operand types is free.
fn ignores_signedness(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        IAdd | ISub
            | IMul
            | SNegate
            | SDiv
            | Not
            | BitwiseAnd
            | BitwiseOr
            | BitwiseXor
            | ShiftLeftLogical
            | ShiftRightLogical
            | ShiftRightArithmetic
            | ConvertFToS
    )
}

impl Rules<'_> {
    pub(super) fn conversion(&mut self, op: Op) -> Outcome {
        let a = self.arg(0);
        match op {
            Op::Bitcast => self.bitcast(a),
            Op::UConvert | Op::SConvert => self.resize(op, a),
            Op::FConvert => {
                // Widening is exact, apart from the denormals that float controls may flush.
                let x = self.unary(self.relaxed(a)?, op).filter(|_| self.may_relax(self.inst))?;
                (self.lane_width(x)? < self.lane_width(a)?).then(|| self.equals(x))?
            }
            _ => self.skip_sign_casts(),
        }
    }

    fn lane_width(&self, value: Value) -> Option<u32> {
        Some(constants::layout(self.g, self.type_of(value)?)?.0.width())
    }

    /// The operand of a cast that only changes signedness.
    #[inline]
    pub(super) fn sign_cast_of(&self, value: Value) -> Option<Value> {
        self.unary(value, Op::Bitcast).filter(|&x| self.differ_in_sign(x, value))
    }

    /// For an instruction that takes integers of either signedness.
    #[inline]
    pub(super) fn skip_sign_casts(&self) -> Outcome {
        let args = self.f.args(self.inst);
        args.iter().find_map(|&arg| self.sign_cast_of(arg))?;
        let args = args.iter().map(|&arg| self.sign_cast_of(arg).unwrap_or(arg));
        Some(Rewrite::Inst(self.f.op(self.inst), args.collect()))
    }

    fn bitcast(&mut self, a: Value) -> Outcome {
        if self.type_of(a)? == self.ty {
            return self.equals(a);
        } else if let Some(x) = self.unary(a, Op::Bitcast) {
            let is_number = self.legality.is_plain_data(self.g, self.type_of(x)?);
            return is_number.then(|| becomes(Op::Bitcast, &[x]))?;
        }
        // The operation can give the wanted signedness itself. Relaxed precision depends on it.
        let inner = self.sole(a)?.local()?;
        let is_free = ignores_signedness(self.f.op(inner))
            && self.f.decor(inner).without(Decor::NON_UNIFORM) == Decor::NONE
            && self.f.block_of(inner) == self.f.block_of(self.inst)
            && self.differ_in_sign(a, self.inst.into());
        is_free.then(|| becomes(self.f.op(inner), self.f.args(inner)))?
    }

    /// Two changes of width in a row.
    fn resize(&mut self, op: Op, a: Value) -> Outcome {
        let inner = [Op::UConvert, Op::SConvert].into_iter().find_map(|op| self.def(a, op))?;
        let x = self.f.arg(inner, 0);
        let [first, middle, last] = [x, a, self.inst.into()].map(|value| self.lane_width(value));
        let (first, middle, last) = (first?, middle?, last?);
        if last <= middle && last == first {
            let is_number = self.legality.is_plain_data(self.g, self.type_of(x)?);
            return is_number.then(|| self.equals(x))?;
        }
        let only_truncates = last < middle.min(first);
        let extends_alike = first < middle && self.f.op(inner) == op;
        (only_truncates || extends_alike).then(|| becomes(op, &[x]))?
    }
}
