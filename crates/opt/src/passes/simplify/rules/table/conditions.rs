//! What a rule may ask after `if`, and the permission that the compiler adds to a float rule.

use super::constants::Constants;
use super::{Rules, Term};
use crate::Goal;
use crate::prelude::*;
use crate::tools::comparison::{Comparison, Order, is_comparison, outcomes_between};
use spirula_scalar::{self as scalar, Scalar};
use spirula_spirv::Glsl;

/// How many definitions deep a value is checked for being defined.
const MAX_DEFINED_DEPTH: u32 = 4;

/// The float permission, for the float instructions that a pattern has matched.
impl Rules<'_> {
    pub(super) fn may_relax_all(&self, matched: &[Value]) -> bool {
        matched.iter().all(|&value| self.relaxed(value).is_some())
    }

    pub(super) fn may_assume_finite(&self, matched: &[Value]) -> bool {
        matched.iter().filter_map(|value| value.local()).all(|inst| !self.may_be_non_finite(inst))
    }
}

/// The conditions that the checks of the table rely on. Each may say no when it cannot tell.
impl Rules<'_> {
    /// Whether a boolean of constants is true in every lane.
    pub(super) fn holds(&self, term: &Term) -> bool {
        let lanes = self.compute(term, scalar::Type::Bool, Constants::Folded);
        lanes.is_some_and(|lanes| lanes.iter().all(|lane| lane.bits != 0))
    }

    /// Whether the ranges of two integers make this comparison true.
    pub(super) fn is_known(&self, op: Op, value: Value, limit: &Term) -> bool {
        let decide = || {
            let test = Comparison::new(op, value, value)?;
            let own = self.range(value, test.order)?;
            let other = match *limit {
                Term::Matched(other) if !self.is_constant(other) => {
                    self.range(other, test.order)?
                }
                _ => {
                    let lanes = self.compute(limit, self.lane_type(value)?, Constants::Folded)?;
                    let numbers = lanes.iter().map(|lane| match test.order {
                        Order::Signed => i128::from(lane.signed()),
                        _ => i128::from(lane.bits),
                    });
                    (numbers.clone().min()?, numbers.max()?)
                }
            };
            test.decide(outcomes_between(own, other))
        };
        decide() == Some(true)
    }

    /// Whether `value & mask` is zero.
    pub(super) fn lacks_bits(&self, value: Value, mask: &Term) -> bool {
        let (Some(ty), Some(bounds)) = (self.lane_type(value), self.bounds(value)) else {
            return false;
        };
        let lanes = self.compute(mask, ty, Constants::Folded);
        lanes.is_some_and(|lanes| lanes.iter().all(|lane| lane.bits & bounds.ones == 0))
    }

    pub(super) fn power_of_two(&self, constant: Value) -> bool {
        self.number(constant).is_some_and(Scalar::is_power_of_two)
    }

    pub(super) fn product_fits(&self, a: Value, b: Value) -> bool {
        let (Some(a), Some(b)) = (self.number(a), self.number(b)) else { return false };
        a.bits.checked_mul(b.bits).is_some_and(|product| product <= a.ty.mask())
    }

    pub(super) fn wider(&self, a: Value, b: Value) -> bool {
        self.lane_type(a).zip(self.lane_type(b)).is_some_and(|(a, b)| a.width() > b.width())
    }

    pub(super) fn whole(&self, value: Value) -> bool {
        const ROUNDINGS: [Glsl; 5] =
            [Glsl::Floor, Glsl::Ceil, Glsl::Trunc, Glsl::Round, Glsl::RoundEven];
        self.def(value, Op::ConvertSToF).or(self.def(value, Op::ConvertUToF)).is_some()
            || ROUNDINGS.iter().any(|&op| self.call::<1>(value, op).is_some())
    }

    /// Whether a value is certain to be defined wherever `witness` is.
    pub(super) fn defined(&self, value: Value, witness: Value) -> bool {
        self.is_defined_within(value, witness, MAX_DEFINED_DEPTH)
    }

    fn is_defined_within(&self, value: Value, witness: Value, depth: u32) -> bool {
        use Op::*;
        let Value::Local(inst) = value else { return !self.g.is_undef(value) };
        let keeps_definedness = |op| {
            is_comparison(op)
                || matches!(op, LogicalAnd | LogicalOr | LogicalNot | CompositeExtract)
                || matches!(op, IAdd | ISub | IMul | BitwiseAnd | FAdd | FSub | FMul | FNegate)
        };
        let is_witnessed =
            Comparison::of(self.f, witness).is_some_and(|test| test.a == value || test.b == value);
        let is_defined = |&arg: &Value| self.is_defined_within(arg, witness, depth - 1);
        is_witnessed
            || (self.legality.is_constant_load(self.f, self.g, inst)
                && self.legality.is_total(self.f, self.g, inst))
            || (depth > 0
                && keeps_definedness(self.f.op(inst))
                && self.legality.is_total(self.f, self.g, inst)
                && self.f.args(inst).iter().all(is_defined))
    }
}

/// The conditions that only say whether a rewrite is wanted. A new one is a method here.
impl Rules<'_> {
    pub(super) fn for_speed(&self) -> bool {
        self.goal != Goal::Size
    }

    /// Whether a select of constants may get a sibling with other constants, which takes more bytes.
    pub(super) fn may_copy(&self, select: Value) -> bool {
        self.for_speed() || self.sole(select).is_some()
    }

    /// Whether the instruction is certain to be computed in more than 16 bits.
    pub(super) fn is_wide(&self) -> bool {
        !self.may_be_half()
    }

    /// A condition that is needed only where the instruction may be computed in 16 bits.
    pub(super) fn if_half(&self, condition: &Term) -> bool {
        self.is_wide() || self.holds(condition)
    }

    pub(super) fn is_plain(&self, value: Value) -> bool {
        self.type_of(value).is_some_and(|ty| self.legality.is_plain_data(self.g, ty))
    }

    /// Whether a signed value may be shifted or masked. ESSL 1.00 has neither, and a branch can show
    /// the sign there too; but a value whose own bits show it comes from a language that has them.
    pub(super) fn may_shift(&self, value: Value) -> bool {
        let has_no_sign_bit =
            |ty: scalar::Type| self.bounds(value).is_some_and(|bounds| bounds.high < ty.sign_bit());
        !self.legality.features.only_essl_stages
            || self.lane_type(value).is_some_and(has_no_sign_bit)
    }
}
