//! Float arithmetic. Every rule here may change bits of the result, in ways that Vulkan allows, so
//! each instruction that it looks into must be [relaxed](Rules::relaxed).

use super::matching::either;
use super::{Outcome, Rules, becomes};
use crate::Goal;
use crate::passes::simplify::constants;
use crate::passes::simplify::fold;
use crate::prelude::*;
use spirula_scalar::Scalar;
use spirula_spirv::Glsl;

const ADDITIVE: [Op; 3] = [Op::FAdd, Op::FSub, Op::FNegate];

/// Adding a large constant and taking it away again is a common way to round, and must stay.
const MAX_MERGED_TERM: f64 = 1024.0;

/// The magnitudes of the normal 16-bit floats, which is all that `RelaxedPrecision` may get.
const HALF_RANGE: std::ops::RangeInclusive<f64> = 1.0 / 16384.0..=65504.0;

impl Rules<'_> {
    pub(super) fn float(&mut self, op: Op) -> Outcome {
        if self.has_non_finite_operand() {
            return None;
        } else if op == Op::FNegate {
            return self.negate(self.arg(0));
        }
        let (a, b) = self.operands()?;
        match op {
            Op::FAdd => self.float_add(a, b),
            Op::FSub => self.float_subtract(a, b),
            Op::FMul => self.scale(op, a, b).or_else(|| self.float_multiply(a, b)),
            Op::VectorTimesScalar => self.scale(op, a, b),
            Op::MatrixTimesScalar => (self.real(b)? == 1.0).then(|| self.equals(a))?,
            Op::FDiv => self.float_divide(a, b),
            _ => self.dot(a, b),
        }
    }

    /// Whether a constant, folded or not, shows that infinities or NaNs may matter here. The rules
    /// hold for neither.
    pub(super) fn has_non_finite_operand(&self) -> bool {
        let args = self.f.args(self.inst);
        let constants = args.iter().filter(|&&arg| self.is_constant(arg));
        let mut lanes = constants.filter_map(|&arg| constants::scalars(self.g, arg)).flatten();
        lanes.any(|lane| fold::is_non_finite(&lane))
            || args.iter().filter_map(|arg| arg.local()).any(|def| self.unfolded.contains(def))
    }

    /// Whether the instruction may be computed in 16 bits, where ordinary values overflow.
    pub(super) fn may_be_half(&self) -> bool {
        self.f.decor(self.inst).has(Decor::RELAXED_PRECISION)
            || self.g.traits(self.ty).has(Traits::FLOAT16)
    }

    /// The operands of a relaxed definition.
    #[inline]
    pub(super) fn float_binary(&self, value: Value, op: Op) -> Option<(Value, Value)> {
        self.binary(value, op).filter(|_| self.relaxed(value).is_some())
    }

    #[inline]
    pub(super) fn negation_of(&self, value: Value) -> Option<Value> {
        self.unary(value, Op::FNegate).filter(|_| self.relaxed(value).is_some())
    }

    fn negate(&mut self, a: Value) -> Outcome {
        if let Some(x) = self.negation_of(a) {
            return self.equals(x);
        }
        let op = self.f.op(self.relaxed(self.sole(a)?)?.local()?);
        let (x, y) = self.binary(a, op)?;
        match op {
            Op::FSub => becomes(op, &[y, x]),
            Op::FAdd => self.merge_terms(),
            Op::FMul | Op::FDiv | Op::VectorTimesScalar | Op::Dot => match self.free_negation(y) {
                Some(y) => becomes(op, &[x, y]),
                None => becomes(op, &[self.free_negation(x)?, y]),
            },
            _ => None,
        }
    }

    /// The negation of a value, where that takes no instruction.
    fn free_negation(&mut self, value: Value) -> Option<Value> {
        let ty = self.type_of(value)?;
        self.negation_of(value)
            .or_else(|| fold::fold(self.g, Op::FNegate, ty, &[value], fold::Floats::Any))
    }

    fn float_add(&mut self, a: Value, b: Value) -> Outcome {
        if self.real(b) == Some(0.0) {
            return self.equals(a);
        }
        either(a, b, |a, b| becomes(Op::FSub, &[a, self.negation_of(b)?]))
            .or_else(|| self.merge_terms())
            .or_else(|| self.factor_floats(Op::FAdd, a, b))
    }

    fn float_subtract(&mut self, a: Value, b: Value) -> Outcome {
        if self.real(b) == Some(0.0) {
            return self.equals(a);
        } else if self.real(a) == Some(0.0) {
            return becomes(Op::FNegate, &[b]);
        } else if a == b {
            return self.equals_bits(0);
        }
        (self.negation_of(b).and_then(|x| becomes(Op::FAdd, &[a, x])))
            .or_else(|| self.merge_terms())
            .or_else(|| self.factor_floats(Op::FSub, a, b))
    }

    /// `(x + 1) + 2` is `x + 3`.
    fn merge_terms(&mut self) -> Outcome {
        let outer = self.offset(self.inst.into(), ADDITIVE)?;
        let inner = self.offset(self.relaxed(outer.x)?, ADDITIVE)?;
        let is_moderate = |constant| {
            constants::scalars(self.g, constant)
                .is_some_and(|lanes| lanes.iter().all(|lane| lane.to_f64().abs() < MAX_MERGED_TERM))
        };
        let constants = outer.constant.zip(inner.constant);
        // Rounding a tiny term away would lose the guard against zero in `1 - x + 1e-9`.
        let is_safe = constants.is_none_or(|(a, b)| {
            is_moderate(a) && is_moderate(b) && self.are_comparable_in_size(a, b)
        });
        is_safe.then(|| self.compose_offsets(outer, inner, ADDITIVE))?
    }

    /// Whether, lane by lane, a sum of the two constants keeps most digits of both.
    fn are_comparable_in_size(&self, a: Value, b: Value) -> bool {
        let (Some(a), Some(b)) = (constants::scalars(self.g, a), constants::scalars(self.g, b))
        else {
            return false;
        };
        a.iter().zip(&b).all(|(a, b)| {
            let spread = f64::from(a.ty.fraction_bits() / 2).exp2();
            let (a, b) = (a.to_f64().abs(), b.to_f64().abs());
            a.min(b) == 0.0 || a.max(b) <= a.min(b) * spread
        })
    }

    /// `x * y + x * z` is `x * (y + z)`.
    fn factor_floats(&mut self, op: Op, a: Value, b: Value) -> Outcome {
        let inner = self.f.op(a.local()?);
        // `a * 0.5 + b * 0.5` is how to average in 16 bits without overflow.
        if !matches!(inner, Op::FMul | Op::VectorTimesScalar | Op::FDiv) || self.may_be_half() {
            return None;
        }
        let (left, right) = (self.float_binary(a, inner)?, self.float_binary(b, inner)?);
        if inner == Op::FMul {
            return self.factor(op, inner, a, b);
        }
        self.sole(a).and(self.sole(b))?;
        if left.1 == right.1 {
            becomes(inner, &[self.emit(op, self.ty, &[left.0, right.0]), left.1])
        } else if left.0 == right.0 && inner == Op::VectorTimesScalar {
            becomes(inner, &[left.0, self.emit(op, self.type_of(left.1)?, &[left.1, right.1])])
        } else {
            None
        }
    }

    /// `a * b`, for a `b` of the same type or a scalar.
    fn scale(&mut self, op: Op, a: Value, b: Value) -> Outcome {
        match self.real(b) {
            Some(0.0) => self.equals_bits(0),
            Some(1.0) => self.equals(a),
            Some(-1.0) => becomes(Op::FNegate, &[a]),
            _ if self.real(a) == Some(0.0) => self.equals_bits(0),
            _ => self.cancel_signs(op, a, b).or_else(|| self.merge_factors(op, a, b)),
        }
    }

    /// `-x * -y` is `x * y`, and `-x * 2` is `x * -2`.
    fn cancel_signs(&mut self, op: Op, a: Value, b: Value) -> Outcome {
        self.negation_of(a).or(self.negation_of(b))?;
        becomes(op, &[self.free_negation(a)?, self.free_negation(b)?])
    }

    /// `(x * 2) * 3` is `x * 6`; `op` multiplies or divides by the constant `b`.
    fn merge_factors(&mut self, op: Op, a: Value, b: Value) -> Outcome {
        let inner = self.f.op(self.is_constant(b).then(|| a.local())??);
        if !matches!(inner, Op::FMul | Op::FDiv | Op::VectorTimesScalar) {
            return None;
        }
        let (x, y) = self.float_binary(a, inner)?;
        let outer = if op == Op::FDiv { Op::FDiv } else { Op::FMul };
        if self.is_constant(x) {
            return becomes(inner, &[self.safe_factor(outer, x, b)?, y]);
        }
        // A new division would cost more than the multiplication that it saves.
        let (op, factor) = match (inner == Op::FDiv, op == Op::FDiv) {
            (true, true) => (Op::FDiv, self.safe_factor(Op::FMul, y, b)?),
            (true, false) => (Op::FMul, self.safe_factor(Op::FDiv, b, y)?),
            (false, _) => (Op::FMul, self.safe_factor(outer, y, b)?),
        };
        let is_scalar = self.type_of(factor) != Some(self.ty);
        becomes(if is_scalar { Op::VectorTimesScalar } else { op }, &[x, factor])
    }

    /// The product or quotient of two constants, one of which may be a scalar, unless it overflows
    /// or underflows.
    fn safe_factor(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        let ty = self.type_of(if self.lane_count(a) > 1 { a } else { b })?;
        let product = fold::fold(self.g, op, ty, &[a, b], fold::Floats::Any)?;
        let (a, b) = (constants::scalars(self.g, a)?, constants::scalars(self.g, b)?);
        let has_zero = |at: usize| [&a, &b].iter().any(|it| it[at % it.len()].to_f64() == 0.0);
        let is_safe = |(at, lane): (usize, &Scalar)| match lane.to_f64().abs() {
            0.0 => has_zero(at),
            size if self.may_be_half() => HALF_RANGE.contains(&size),
            size => size.is_finite() && !lane.is_denormal(),
        };
        constants::scalars(self.g, product)?.iter().enumerate().all(is_safe).then_some(product)
    }

    fn float_multiply(&mut self, a: Value, b: Value) -> Outcome {
        either(a, b, |a, b| becomes(Op::VectorTimesScalar, &[a, self.splatted(b)?])).or_else(|| {
            either(a, b, |a, b| {
                let (one, divisor) = self.float_binary(b, Op::FDiv)?;
                self.sole(b)?;
                (self.real(one)? == 1.0).then(|| becomes(Op::FDiv, &[a, divisor]))?
            })
        })
    }

    fn float_divide(&mut self, a: Value, b: Value) -> Outcome {
        match self.real(b) {
            Some(1.0) => self.equals(a),
            Some(-1.0) => becomes(Op::FNegate, &[a]),
            _ if self.real(a) == Some(0.0) && !self.is_constant(b) => self.equals_bits(0),
            _ => self
                .cancel_signs(Op::FDiv, a, b)
                .or_else(|| self.merge_factors(Op::FDiv, a, b))
                .or_else(|| self.exact_reciprocal(a, b))
                .or_else(|| {
                    let [x] = self.call(self.relaxed(self.sole(b)?)?, Glsl::Sqrt)?;
                    (self.real(a)? == 1.0).then(|| self.becomes_call(b, Glsl::InverseSqrt, &[x]))?
                }),
        }
    }

    /// `x / 4` is `x * 0.25`. Other divisors stay, since `floor(x / 3)` relies on exact quotients.
    fn exact_reciprocal(&mut self, a: Value, b: Value) -> Outcome {
        let divisor = self.number(b).filter(|_| self.goal != Goal::Size)?;
        (divisor.bits.trailing_zeros() >= divisor.ty.fraction_bits()).then_some(())?;
        let one = self.splat(Scalar::from_f64(divisor.ty, 1.0).bits);
        becomes(Op::FMul, &[a, self.safe_factor(Op::FDiv, one, b)?])
    }

    /// A dot product with zero, or with a unit vector along one axis.
    fn dot(&mut self, a: Value, b: Value) -> Outcome {
        let Some(lanes) = constants::scalars(self.g, b) else {
            return self.cancel_signs(Op::Dot, a, b);
        };
        let mut used = (0..).zip(lanes).filter(|(_, lane)| lane.to_f64() != 0.0);
        match (used.next(), used.next()) {
            (None, _) => self.equals_bits(0),
            (Some((at, lane)), None) if lane.to_f64() == 1.0 => {
                becomes(Op::CompositeExtract, &[a, Value::Literal(at)])
            }
            _ => self.cancel_signs(Op::Dot, a, b),
        }
    }
}
