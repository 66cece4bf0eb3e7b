//! The float rules that look across the lanes of a vector, and so are not in the table. Each may
//! change bits of the result, so each instruction that it looks into must be
//! [relaxed](Rules::relaxed).

use super::matching::either;
use super::{Outcome, Rules, becomes};
use crate::passes::simplify::{constants, fold};
use crate::prelude::*;
use spirula_analysis::Floats;
use spirula_spirv::Glsl;

impl Rules<'_> {
    /// The only way in, so that no rule below can forget the permission of the instruction itself.
    #[inline]
    pub(super) fn across_lanes(&mut self, op: Op) -> Outcome {
        if !self.is_candidate(op) || !self.may_relax(self.inst) || self.may_be_non_finite(self.inst)
        {
            return None;
        }
        match op {
            Op::FMul => {
                let (a, b) = self.operands()?;
                either(a, b, |a, b| becomes(Op::VectorTimesScalar, &[a, self.splatted(b)?]))
            }
            Op::FNegate => self.negate_dot(),
            Op::Dot => self.dot(),
            _ => self.geometric_call(),
        }
    }

    /// Whether the operands look as some rule below needs them. Those of most instructions do not,
    /// and the test for infinities is not free.
    #[inline]
    fn is_candidate(&self, op: Op) -> bool {
        let args = self.f.args(self.inst);
        let is = |value: Value, op| self.f.def(value, op).is_some();
        match op {
            Op::FMul => args.iter().any(|&arg| self.splatted(arg).is_some()),
            Op::FNegate => args.iter().any(|&arg| is(arg, Op::Dot)),
            Op::Dot => args.iter().any(|&arg| arg.global().is_some() || is(arg, Op::FNegate)),
            _ => match self.f.glsl(self.g, self.inst) {
                Some((Glsl::Normalize, &[x])) => is(x, Op::ExtInst),
                Some((Glsl::Length, &[x])) => is(x, Op::FSub) || is(x, Op::FNegate),
                Some((Glsl::Sqrt, &[x])) => is(x, Op::Dot),
                Some((Glsl::FMix, &[_, _, weights])) => weights.global().is_some(),
                _ => false,
            },
        }
    }

    fn float_binary(&self, value: Value, op: Op) -> Option<(Value, Value)> {
        self.binary(self.relaxed(value)?, op)
    }

    fn negation_of(&self, value: Value) -> Option<Value> {
        self.unary(self.relaxed(value)?, Op::FNegate)
    }

    /// The negation of a value, where that takes no instruction.
    fn free_negation(&mut self, value: Value) -> Option<Value> {
        let ty = self.type_of(value)?;
        self.negation_of(value)
            .or_else(|| fold::fold(self.g, Op::FNegate, ty, &[value], Floats::Any))
    }

    /// `-dot(x, -y)` is `dot(x, y)`.
    fn negate_dot(&mut self) -> Outcome {
        let (x, y) = self.float_binary(self.sole(self.arg(0))?, Op::Dot)?;
        match self.free_negation(y) {
            Some(y) => becomes(Op::Dot, &[x, y]),
            None => becomes(Op::Dot, &[self.free_negation(x)?, y]),
        }
    }

    /// A dot product with zero, with a unit vector along one axis, or with signs that cancel.
    fn dot(&mut self) -> Outcome {
        let (a, b) = self.operands()?;
        if let Some(lanes) = constants::scalars(self.g, b) {
            let mut used = (0..).zip(lanes).filter(|(_, lane)| lane.to_f64() != 0.0);
            match (used.next(), used.next()) {
                (None, _) => return self.equals_bits(0),
                (Some((at, lane)), None) if lane.to_f64() == 1.0 => {
                    return becomes(Op::CompositeExtract, &[a, Value::Literal(at)]);
                }
                _ => {}
            }
        }
        self.negation_of(a).or(self.negation_of(b))?;
        becomes(Op::Dot, &[self.free_negation(a)?, self.free_negation(b)?])
    }

    fn geometric_call(&mut self) -> Outcome {
        match self.f.glsl(self.g, self.inst)? {
            (Glsl::Normalize, &[x]) => {
                self.call::<1>(x, Glsl::Normalize)?;
                self.equals(x)
            }
            (Glsl::Length, &[x]) if self.def(x, Op::FSub).is_some() => {
                let (a, b) = self.float_binary(self.sole(x)?, Op::FSub)?;
                self.becomes_call(Glsl::Distance, &[a, b])
            }
            (Glsl::Length, &[x]) => self.becomes_call(Glsl::Length, &[self.negation_of(x)?]),
            (Glsl::Sqrt, &[x]) => {
                let (a, b) = self.float_binary(self.sole(x)?, Op::Dot)?;
                if a == b { self.becomes_call(Glsl::Length, &[a]) } else { None }
            }
            (Glsl::FMix, &[x, y, weights]) => self.blend(x, y, weights),
            _ => None,
        }
    }

    /// The instruction becomes another of its own set.
    fn becomes_call(&self, op: Glsl, args: &[Value]) -> Outcome {
        let head = [self.f.as_ext_inst(self.inst).set(), Value::Literal(op.0)];
        becomes(Op::ExtInst, &[&head, args].concat())
    }

    /// A `mix` whose weights are each 0 or 1 only picks components.
    fn blend(&mut self, x: Value, y: Value, weights: Value) -> Outcome {
        let count = Some(self.g.components(self.ty).1).filter(|&count| count > 1)?;
        let mut args = Args::from_slice(&[x, y]);
        for lane in 0..count {
            let weight = constants::lane_of(self.g, weights, lane)?;
            args.push(Value::Literal(match weight.to_f64() {
                0.0 => lane,
                1.0 => count + lane,
                _ => return None,
            }));
        }
        becomes(Op::VectorShuffle, &args)
    }
}
