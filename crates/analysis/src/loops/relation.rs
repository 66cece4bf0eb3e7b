//! Integer comparisons, and when a wrapping counter first fails one.

use spirula_spirv::Op;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relation {
    pub order: Order,
    /// False for equality.
    pub signed: bool,
}

const OPS: [(Op, Order, bool); 10] = [
    (Op::IEqual, Order::Equal, false),
    (Op::INotEqual, Order::NotEqual, false),
    (Op::ULessThan, Order::Less, false),
    (Op::ULessThanEqual, Order::LessEqual, false),
    (Op::UGreaterThan, Order::Greater, false),
    (Op::UGreaterThanEqual, Order::GreaterEqual, false),
    (Op::SLessThan, Order::Less, true),
    (Op::SLessThanEqual, Order::LessEqual, true),
    (Op::SGreaterThan, Order::Greater, true),
    (Op::SGreaterThanEqual, Order::GreaterEqual, true),
];

impl Relation {
    pub fn of(op: Op) -> Option<Relation> {
        OPS.iter().find(|row| row.0 == op).map(|&(_, order, signed)| Relation { order, signed })
    }

    pub fn op(self) -> Op {
        let signed = self.signed && !self.is_equality();
        OPS.iter()
            .find(|row| (row.1, row.2) == (self.order, signed))
            .map_or(Op::IEqual, |row| row.0)
    }

    /// What holds exactly when this does not.
    pub fn negated(self) -> Relation {
        let order = match self.order {
            Order::Equal => Order::NotEqual,
            Order::NotEqual => Order::Equal,
            Order::Less => Order::GreaterEqual,
            Order::LessEqual => Order::Greater,
            Order::Greater => Order::LessEqual,
            Order::GreaterEqual => Order::Less,
        };
        Relation { order, ..self }
    }

    /// The same test with its operands exchanged.
    pub fn swapped(self) -> Relation {
        let order = match self.order {
            Order::Less => Order::Greater,
            Order::LessEqual => Order::GreaterEqual,
            Order::Greater => Order::Less,
            Order::GreaterEqual => Order::LessEqual,
            equality => equality,
        };
        Relation { order, ..self }
    }

    pub fn is_equality(self) -> bool {
        matches!(self.order, Order::Equal | Order::NotEqual)
    }

    /// Whether it is `<` or `>`.
    pub fn is_strict(self) -> bool {
        matches!(self.order, Order::Less | Order::Greater)
    }

    /// The least and the greatest integer of this width, as it reads them.
    pub fn domain(self, width: u32) -> (i128, i128) {
        let least = if self.signed { -(1 << (width - 1)) } else { 0 };
        (least, least + (1 << width) - 1)
    }

    /// The number that it reads in the low bits of `bits`.
    pub fn read(self, bits: i128, width: u32) -> i128 {
        let least = self.domain(width).0;
        (bits - least).rem_euclid(1 << width) + least
    }

    /// How many of `start`, `start + step`, ... stand in this relation to `bound` before the first
    /// that does not, with wrap-around. `None` if all do.
    pub fn passes(self, width: u32, start: i64, step: i64, bound: i64) -> Option<u64> {
        let (least, most) = self.domain(width);
        let (modulus, bound) = (1i128 << width, self.read(bound.into(), width));
        // The values that fail: a run that may wrap.
        let (first, count) = match self.order {
            Order::Equal => (bound + 1, modulus - 1),
            Order::NotEqual => (bound, 1),
            Order::Less => (bound, most - bound + 1),
            Order::LessEqual => (bound + 1, most - bound),
            Order::Greater => (least, bound - least + 1),
            Order::GreaterEqual => (least, bound - least),
        };
        let low = (first - i128::from(start)).rem_euclid(modulus);
        match count {
            0 => None,
            _ if low == 0 || low + count > modulus => Some(0),
            _ => {
                let step = i128::from(step).rem_euclid(modulus);
                first_hit(step as u128, modulus as u128, low as u128, (low + count - 1) as u128)
                    .map(|hit| hit as u64)
            }
        }
    }
}

/// The least `n` with `low <= n * step % modulus <= high`, for `0 < low <= high < modulus <= 2^64`.
/// It recurses as Euclid's algorithm does, so under a hundred deep.
fn first_hit(step: u128, modulus: u128, low: u128, high: u128) -> Option<u128> {
    if step == 0 {
        return None;
    }
    let direct = low.div_ceil(step);
    if direct * step <= high {
        return Some(direct);
    }
    // The range lies between two multiples of `step`: find the first lap that shifts one into it.
    let laps = first_hit(modulus % step, step, step - high % step, step - low % step)?;
    Some((laps * modulus + low).div_ceil(step))
}

#[cfg(test)]
mod tests {
    use super::*;
    use spirula_scalar::{Scalar, Type, int};

    #[test]
    fn counts_agree_with_running_the_loop_at_eight_bits() {
        let byte = |bits: i64| Scalar::new(Type::int(8).unwrap(), bits as u64);
        for (op, ..) in OPS {
            for start in [0, 1, 5, 126, 127, -128, -3, -1] {
                for step in [0, 1, -1, 2, 3, -7, 12, 100, -128] {
                    for bound in [0, 1, 4, 100, 126, 127, -128, -127, -2, -1] {
                        let holds = |n: i64| int::compare(op, byte(start + n * step), byte(bound));
                        let ran = (0..256).find(|&n| holds(n).unwrap().bits == 0).map(|n| n as u64);
                        let counted = Relation::of(op).unwrap().passes(8, start, step, bound);
                        assert_eq!(counted, ran, "{op:?} from {start} by {step} to {bound}");
                    }
                }
            }
        }
    }

    #[test]
    fn counts_wrap_at_sixty_four_bits() {
        let passes = Relation::of(Op::INotEqual).unwrap().passes(64, 0, 3, 1);
        assert_eq!(passes.map(|n| n.wrapping_mul(3)), Some(1));
    }
}
