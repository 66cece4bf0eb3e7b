//! Evaluates the terms that have only constants, lane by lane.

use super::{Rules, Term};
use crate::passes::simplify::constants::lane_of;
use crate::prelude::*;
use spirula_analysis::{Floats, Operation, evaluate};
use spirula_scalar::{self as scalar, Scalar};

/// Where the constants that a rule computes come from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Constants {
    /// They are exact, or the shader would compute the same.
    Folded,
    /// They join floats that the shader kept apart, which is refused where too much would be lost.
    Regrouped,
}

/// One number that every lane has, or one for each lane.
pub(super) type Lanes = SmallVec<[Scalar; 4]>;

/// Adding a large constant and taking it away again is a common way to round, and must stay.
const MAX_MERGED_TERM: f64 = 1024.0;

/// The magnitudes of the normal 16-bit floats, which is all that `RelaxedPrecision` may get.
const HALF_RANGE: std::ops::RangeInclusive<f64> = 1.0 / 16384.0..=65504.0;

impl Rules<'_> {
    /// `None` if a lane is undefined, or may not be folded.
    pub(super) fn compute(
        &self,
        term: &Term,
        ty: scalar::Type,
        origin: Constants,
    ) -> Option<Lanes> {
        let mut lanes = Lanes::new();
        for at in 0..self.distinct_lanes(term) {
            lanes.push(self.compute_lane(term, ty, at, origin)?);
        }
        Some(lanes)
    }

    fn distinct_lanes(&self, term: &Term) -> u32 {
        match *term {
            Term::Matched(value) => match self.lane_count(value) {
                count if count != 1 && self.number(value).is_none() => count,
                _ => 1,
            },
            Term::Number(_) | Term::Width => 1,
            Term::Computed(inner) => self.distinct_lanes(inner),
            Term::Apply(_, operands)
            | Term::Across(_, _, operands)
            | Term::Call(_, _, operands) => {
                operands.iter().map(|it| self.distinct_lanes(it)).max().unwrap_or(1)
            }
        }
    }

    fn compute_lane(
        &self,
        term: &Term,
        ty: scalar::Type,
        at: u32,
        origin: Constants,
    ) -> Option<Scalar> {
        let (operation, operand_type, operands) = match *term {
            Term::Matched(value) => {
                let number = lane_of(self.g, value, at)?;
                // The amount of a shift may have another width. One that is too large stays so.
                let bits = number.bits.min(ty.mask());
                let is_alike = number.ty == ty || (number.ty.is_int() && ty.is_int());
                return is_alike.then_some(Scalar::new(ty, bits));
            }
            Term::Number(number) if ty.is_float() => return Some(Scalar::from_f64(ty, number)),
            Term::Number(number) => return Some(Scalar::new(ty, number as i64 as u64)),
            Term::Width => return Some(Scalar::new(ty, ty.width().into())),
            Term::Computed(inner) => return self.compute_lane(inner, ty, at, origin),
            Term::Apply(op, operands) => (Operation::Core(op), ty, operands),
            Term::Call(op, _, operands) => (Operation::Glsl(op), ty, operands),
            Term::Across(op, like, operands) => {
                (Operation::Core(op), self.lane_type(like)?, operands)
            }
        };
        let mut numbers = Lanes::new();
        for operand in operands {
            numbers.push(self.compute_lane(operand, operand_type, at, origin)?);
        }
        let floats = Floats::of(self.f, self.legality, self.inst);
        let result = evaluate(self.g, operation, ty, &numbers, floats)?;
        let is_safe = match (operation, &numbers[..]) {
            _ if origin == Constants::Folded => true,
            (Operation::Core(Op::FAdd | Op::FSub), &[a, b]) => is_safe_sum(a, b),
            (Operation::Core(Op::FMul | Op::FDiv), &[a, b]) => self.is_safe_product(a, b, result),
            _ => true,
        };
        is_safe.then_some(result)
    }

    /// Whether a product or a quotient neither overflows nor underflows.
    fn is_safe_product(&self, a: Scalar, b: Scalar, product: Scalar) -> bool {
        match product.to_f64().abs() {
            0.0 => a.to_f64() == 0.0 || b.to_f64() == 0.0,
            size if self.may_be_half() => HALF_RANGE.contains(&size),
            size => size.is_finite() && !product.is_denormal(),
        }
    }
}

/// Whether a sum keeps most digits of both terms. Rounding a tiny one away would lose the guard
/// against zero in `1 - x + 1e-9`.
fn is_safe_sum(a: Scalar, b: Scalar) -> bool {
    let spread = f64::from(a.ty.fraction_bits() / 2).exp2();
    let (a, b) = (a.to_f64().abs(), b.to_f64().abs());
    a.min(b) == 0.0 || (a.max(b) < MAX_MERGED_TERM && a.max(b) <= a.min(b) * spread)
}
