//! The range and the possible bits of an integer, from its definition and from dominating branches.

use super::Rules;
use crate::prelude::*;
use crate::tools::comparison::{EQUAL, GREATER, LESS, Order};
use spirula_scalar::Scalar;
use spirula_spirv::Glsl;

/// How many definitions deep a query looks. Nothing is cached, and most operations follow two
/// operands, so the cost doubles with every level.
const MAX_DEPTH: u32 = 3;

/// What holds for every lane of an integer, read as unsigned.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bounds {
    pub low: u64,
    pub high: u64,
    /// The bits that may be set.
    pub ones: u64,
}

impl Bounds {
    /// Lets the range and the bits tighten each other.
    fn new(low: u64, high: u64, ones: u64) -> Bounds {
        let ones = ones & u64::MAX.checked_shr(high.leading_zeros()).unwrap_or(0);
        Bounds { low, high: high.min(ones), ones }
    }

    fn range(low: u64, high: u64) -> Bounds {
        Bounds::new(low, high, u64::MAX)
    }

    /// All bits from the lowest that may be set.
    fn alignment(self) -> u64 {
        self.ones | self.ones.wrapping_neg()
    }
}

impl Rules<'_> {
    pub(super) fn bounds(&self, value: Value) -> Option<Bounds> {
        let mask = self.int_type_of(value)?.mask();
        let own = self.bounds_within(value, mask, MAX_DEPTH);
        let (low, high) = self.narrow(value, Order::Unsigned, (own.low.into(), own.high.into()));
        Some(Bounds::new(low as u64, high as u64, own.ones))
    }

    /// The least and the greatest value, as `order` reads it.
    pub(super) fn range(&self, value: Value, order: Order) -> Option<(i128, i128)> {
        let (lane, bounds) = (self.int_type_of(value)?, self.bounds(value)?);
        let unsigned = (bounds.low.into(), bounds.high.into());
        if order != Order::Signed {
            return Some(unsigned);
        }
        let (sign, signed) = (lane.sign_bit(), |bits| i128::from(Scalar::new(lane, bits).signed()));
        let (low, high) = match (bounds.low < sign) == (bounds.high < sign) {
            true => (bounds.low, bounds.high),
            false => (sign, sign - 1),
        };
        Some(self.narrow(value, order, (signed(low), signed(high))))
    }

    /// Applies the comparisons with constants that are known to hold. Contradictory ones guard code
    /// that never runs, and are ignored.
    fn narrow(&self, value: Value, order: Order, range: (i128, i128)) -> (i128, i128) {
        let (mut low, mut high) = range;
        for fact in self.facts.comparisons().filter(|fact| fact.a == value) {
            let applies = fact.order == order || fact.order == Order::Either;
            let Some(limit) = self.number(fact.b).filter(|_| applies) else { continue };
            let limit: i128 =
                if order == Order::Signed { limit.signed().into() } else { limit.bits.into() };
            let gap = i128::from(fact.outcomes & EQUAL == 0);
            if fact.outcomes & LESS == 0 || low == limit {
                low = low.max(limit + gap);
            }
            if fact.outcomes & GREATER == 0 || high == limit {
                high = high.min(limit - gap);
            }
        }
        if low <= high { (low, high) } else { range }
    }

    fn bounds_within(&self, value: Value, mask: u64, depth: u32) -> Bounds {
        let derived = match value {
            Value::Local(inst) if depth > 0 => self.derive_bounds(inst, mask, depth - 1),
            _ => self.bits(value).map(|bits| Bounds { low: bits, high: bits, ones: bits }),
        };
        derived.unwrap_or(Bounds { low: 0, high: mask, ones: mask })
    }

    fn derive_bounds(&self, inst: Inst, mask: u64, depth: u32) -> Option<Bounds> {
        let args = self.f.args(inst);
        let of = |index: usize| self.bounds_within(args[index], mask, depth);
        let width = u64::from(mask.count_ones());
        let amount = || self.bits(self.f.as_shift(inst).shift()).filter(|&amount| amount < width);
        let fitting = |high: Option<u64>| high.filter(|&high| high <= mask);
        Some(match self.f.op(inst) {
            _ if self.f.decor(inst).has_others() => return None,
            Op::BitwiseAnd => {
                let (a, b) = (of(0), of(1));
                Bounds::new(0, a.high.min(b.high), a.ones & b.ones)
            }
            Op::BitwiseOr => {
                let (a, b) = (of(0), of(1));
                Bounds::new(a.low.max(b.low), mask, a.ones | b.ones)
            }
            Op::BitwiseXor => Bounds::new(0, mask, of(0).ones | of(1).ones),
            Op::ShiftLeftLogical => {
                let by = amount()?;
                Bounds::new(0, mask, of(0).ones << by)
            }
            Op::ShiftRightLogical => {
                let (by, a) = (amount()?, of(0));
                Bounds::new(a.low >> by, a.high >> by, a.ones >> by)
            }
            Op::IAdd => {
                let (a, b) = (of(0), of(1));
                let ones = a.alignment() | b.alignment();
                match fitting(a.high.checked_add(b.high)) {
                    Some(high) => Bounds::new(a.low + b.low, high, ones),
                    None => Bounds::new(0, mask, ones),
                }
            }
            Op::IMul => {
                let (a, b) = (of(0), of(1));
                let ones = a.alignment().wrapping_mul(b.alignment()).wrapping_neg();
                match fitting(a.high.checked_mul(b.high)) {
                    Some(high) => Bounds::new(a.low * b.low, high, ones),
                    None => Bounds::new(0, mask, ones),
                }
            }
            Op::UDiv => {
                let (by, a) =
                    (self.bits(args[view::Division::DIVISOR])?, of(view::Division::DIVIDEND));
                Bounds::range(a.low.checked_div(by)?, a.high / by)
            }
            // A remainder by zero can be anything.
            Op::UMod => {
                let by = of(view::Division::DIVISOR);
                if by.low == 0 {
                    return None;
                }
                Bounds::range(0, by.high.checked_sub(1)?)
            }
            Op::Select => {
                let (a, b) = (of(view::Select::IF_TRUE), of(view::Select::IF_FALSE));
                Bounds::new(a.low.min(b.low), a.high.max(b.high), a.ones | b.ones)
            }
            Op::Bitcast if self.differ_in_sign(args[0], inst.into()) => of(0),
            Op::UConvert => {
                let source = self.int_type_of(args[0])?.mask();
                let bounds = self.bounds_within(args[0], source, depth);
                if bounds.high > mask {
                    return None;
                }
                bounds
            }
            Op::BitCount => Bounds::range(0, self.int_type_of(args[0])?.width().into()),
            Op::BitFieldUExtract => {
                // So can a field that does not fit.
                let field = self.f.as_bit_field_extract(inst);
                let count = self.bits(field.count()).filter(|&count| count < width)?;
                let offset = self.bounds_within(
                    field.offset(),
                    self.int_type_of(field.offset())?.mask(),
                    depth,
                );
                if offset.high > width - count {
                    return None;
                }
                Bounds::range(0, (1 << count) - 1)
            }
            Op::ExtInst => match self.f.glsl(self.g, inst)? {
                (Glsl::UMin, [_, _]) => {
                    let (a, b) = (of(2), of(3));
                    Bounds::range(a.low.min(b.low), a.high.min(b.high))
                }
                (Glsl::UMax, [_, _]) => {
                    let (a, b) = (of(2), of(3));
                    Bounds::range(a.low.max(b.low), a.high.max(b.high))
                }
                (op @ (Glsl::UClamp | Glsl::SClamp), &[_, low, high]) => {
                    let (low, high) = (self.bits(low)?, self.bits(high)?);
                    let limit = if op == Glsl::SClamp { mask >> 1 } else { mask };
                    if low > high || high > limit {
                        return None;
                    }
                    Bounds::range(low, high)
                }
                _ => return None,
            },
            _ => return None,
        })
    }
}
