//! GLSL.std.450.

use super::matching::{either, other};
use super::{Outcome, Rules, becomes};
use crate::passes::simplify::constants;
use crate::prelude::*;
use crate::tools::comparison::{GREATER, LESS, Order};
use spirula_spirv::Glsl;

/// The minimum, maximum and clamp of one kind of number.
const FAMILIES: [[Glsl; 3]; 4] = [
    [Glsl::FMin, Glsl::FMax, Glsl::FClamp],
    [Glsl::NMin, Glsl::NMax, Glsl::NClamp],
    [Glsl::UMin, Glsl::UMax, Glsl::UClamp],
    [Glsl::SMin, Glsl::SMax, Glsl::SClamp],
];

impl Rules<'_> {
    pub(super) fn glsl(&mut self) -> Outcome {
        use Glsl as G;
        let (op, args) = self.f.glsl(self.g, self.inst)?;
        let is_float = self.g.traits(self.ty).has(Traits::FLOAT);
        if is_float && (!self.may_relax(self.inst) || self.has_non_finite_operand()) {
            return None;
        }
        match (op, args) {
            (G::FMin | G::FMax | G::NMin | G::NMax, &[a, b]) => self.extremum(op, a, b),
            (G::UMin | G::UMax | G::SMin | G::SMax, &[a, b]) => {
                self.decided_extremum(op, a, b).or_else(|| self.extremum(op, a, b))
            }
            (G::FClamp | G::NClamp | G::UClamp | G::SClamp, &[x, low, high]) => {
                let is_repeated = self.call(x, op).is_some_and(|[_, a, b]| (a, b) == (low, high));
                // `NClamp` ignores limits that are NaN.
                if low == high && (op != G::NClamp || self.is_constant(low)) {
                    self.equals(low)
                } else {
                    is_repeated.then(|| self.equals(x))?
                }
            }
            (G::FAbs, &[x]) => match self.negation_of(x) {
                Some(x) => self.becomes_own(op, &[x]),
                None => self.idempotent(op, x),
            },
            (G::SAbs, &[x]) if self.is_non_negative(x) => self.equals(x),
            (G::SAbs | G::SSign | G::FSign | G::Normalize, &[x]) => self.idempotent(op, x),
            (G::Floor | G::Ceil | G::Trunc | G::Round | G::RoundEven, &[x]) => {
                self.is_whole(x).then(|| self.equals(x))?
            }
            (G::Length, &[x]) if self.def(x, Op::FSub).is_some() => {
                let (a, b) = self.float_binary(self.sole(x)?, Op::FSub)?;
                self.becomes_own(G::Distance, &[a, b])
            }
            (G::Cos | G::Length, &[x]) => self.becomes_own(op, &[self.negation_of(x)?]),
            (G::Sqrt, &[x]) => {
                let (a, b) = self.float_binary(self.sole(x)?, Op::Dot)?;
                (a == b).then(|| self.becomes_own(G::Length, &[a]))?
            }
            (G::Pow, &[x, y]) => self.power(x, y),
            (G::FMix, &[x, y, t]) => match self.real(t) {
                Some(0.0) => self.equals(x),
                Some(1.0) => self.equals(y),
                _ if x == y => self.equals(x),
                _ if self.real(x) == Some(0.0) => becomes(Op::FMul, &[y, t]),
                _ => self.blend(x, y, t),
            },
            (G::Fma, &[a, b, c]) if self.real(c) == Some(0.0) => becomes(Op::FMul, &[a, b]),
            (G::Fma, &[a, b, c]) => either(a, b, |a, b| match self.real(b)? {
                0.0 => self.equals(c),
                1.0 => becomes(Op::FAdd, &[a, c]),
                _ => None,
            }),
            _ => None,
        }
    }

    /// The instruction becomes another of its own set.
    fn becomes_own(&self, op: Glsl, args: &[Value]) -> Outcome {
        self.becomes_call(self.inst.into(), op, args)
    }

    fn idempotent(&self, op: Glsl, x: Value) -> Outcome {
        self.call::<1>(x, op).and_then(|_| self.equals(x))
    }

    fn is_whole(&self, x: Value) -> bool {
        const ROUNDINGS: [Glsl; 5] =
            [Glsl::Floor, Glsl::Ceil, Glsl::Trunc, Glsl::Round, Glsl::RoundEven];
        self.def(x, Op::ConvertSToF).or(self.def(x, Op::ConvertUToF)).is_some()
            || ROUNDINGS.iter().any(|&op| self.call::<1>(x, op).is_some())
    }

    /// A `mix` whose weights are each 0 or 1 only picks components.
    fn blend(&mut self, x: Value, y: Value, weights: Value) -> Outcome {
        let count = Some(self.g.components(self.ty).1).filter(|&count| count > 1)?;
        let mut args = Args::from_slice(&[x, y]);
        for lane in 0..count {
            let weight = self.g.constant_member(weights, lane)?;
            args.push(Value::Literal(match self.real(weight)? {
                0.0 => lane,
                1.0 => count + lane,
                _ => return None,
            }));
        }
        becomes(Op::VectorShuffle, &args)
    }

    fn power(&mut self, x: Value, y: Value) -> Outcome {
        match (self.real(x), self.real(y)) {
            (_, Some(1.0)) => self.equals(x),
            (_, Some(2.0)) => becomes(Op::FMul, &[x, x]),
            (_, Some(0.5)) => self.becomes_own(Glsl::Sqrt, &[x]),
            (Some(2.0), _) => self.becomes_own(Glsl::Exp2, &[y]),
            _ => None,
        }
    }

    /// An integer minimum or maximum of two ranges that do not overlap.
    fn decided_extremum(&self, op: Glsl, a: Value, b: Value) -> Outcome {
        let order =
            if matches!(op, Glsl::SMin | Glsl::SMax) { Order::Signed } else { Order::Unsigned };
        let against = if matches!(op, Glsl::UMin | Glsl::SMin) { GREATER } else { LESS };
        either(a, b, |a, b| {
            (self.outcomes_of_ranges(a, b, order) & against == 0).then(|| self.equals(a))?
        })
    }

    /// `min(max(x, 0), 1)` is `clamp(x, 0, 1)`.
    fn extremum(&mut self, op: Glsl, a: Value, b: Value) -> Outcome {
        if a == b {
            return self.equals(a);
        }
        let &[min, max, clamp] = FAMILIES.iter().find(|family| family.contains(&op))?;
        let is_float = self.g.traits(self.ty).has(Traits::FLOAT);
        either(a, b, |inner, outer_limit| {
            if is_float {
                self.relaxed(inner)?;
            }
            if let Some([x, y]) = self.call(inner, op) {
                return other((x, y), outer_limit).and_then(|_| self.equals(inner));
            }
            // A NaN leaves `max(min(x, 1), 0)` as 1 and a clamp as 0. `NMin` and `NMax` say so, and
            // GPUs do the same for `FMin` and `FMax`.
            if is_float && op == max {
                return None;
            }
            let [x, y] = self.call(self.sole(inner)?, if op == min { max } else { min })?;
            either(x, y, |x, limit| {
                let (low, high) =
                    if op == min { (limit, outer_limit) } else { (outer_limit, limit) };
                self.is_at_most(clamp, low, high)
                    .then(|| self.becomes_own(clamp, &[x, low, high]))?
            })
        })
    }

    /// Whether two constants are limits for which a clamp is defined.
    fn is_at_most(&self, clamp: Glsl, low: Value, high: Value) -> bool {
        let (Some(low), Some(high)) =
            (constants::scalars(self.g, low), constants::scalars(self.g, high))
        else {
            return false;
        };
        low.iter().zip(&high).all(|(low, high)| match clamp {
            Glsl::UClamp => low.bits <= high.bits,
            Glsl::SClamp => low.signed() <= high.signed(),
            _ => low.to_f64() <= high.to_f64(),
        })
    }
}
