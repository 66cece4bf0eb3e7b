//! A comparison as the set of outcomes that make it true, so that negating, swapping and combining
//! are operations on bits.

use crate::prelude::*;

pub const LESS: u8 = 1;
pub const EQUAL: u8 = 2;
pub const GREATER: u8 = 4;
const UNORDERED: u8 = 8;

/// How the operands are ordered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Signed,
    Unsigned,
    /// Integers that are only tested for equality.
    Either,
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Comparison {
    pub a: Value,
    pub b: Value,
    pub order: Order,
    pub outcomes: u8,
}

/// In opcode order, from `OpIEqual` on.
const OPS: [(Op, Order, u8); 22] = [
    (Op::IEqual, Order::Either, EQUAL),
    (Op::INotEqual, Order::Either, LESS | GREATER),
    (Op::UGreaterThan, Order::Unsigned, GREATER),
    (Op::SGreaterThan, Order::Signed, GREATER),
    (Op::UGreaterThanEqual, Order::Unsigned, GREATER | EQUAL),
    (Op::SGreaterThanEqual, Order::Signed, GREATER | EQUAL),
    (Op::ULessThan, Order::Unsigned, LESS),
    (Op::SLessThan, Order::Signed, LESS),
    (Op::ULessThanEqual, Order::Unsigned, LESS | EQUAL),
    (Op::SLessThanEqual, Order::Signed, LESS | EQUAL),
    (Op::FOrdEqual, Order::Float, EQUAL),
    (Op::FUnordEqual, Order::Float, EQUAL | UNORDERED),
    (Op::FOrdNotEqual, Order::Float, LESS | GREATER),
    (Op::FUnordNotEqual, Order::Float, LESS | GREATER | UNORDERED),
    (Op::FOrdLessThan, Order::Float, LESS),
    (Op::FUnordLessThan, Order::Float, LESS | UNORDERED),
    (Op::FOrdGreaterThan, Order::Float, GREATER),
    (Op::FUnordGreaterThan, Order::Float, GREATER | UNORDERED),
    (Op::FOrdLessThanEqual, Order::Float, LESS | EQUAL),
    (Op::FUnordLessThanEqual, Order::Float, LESS | EQUAL | UNORDERED),
    (Op::FOrdGreaterThanEqual, Order::Float, GREATER | EQUAL),
    (Op::FUnordGreaterThanEqual, Order::Float, GREATER | EQUAL | UNORDERED),
];

#[inline]
fn row(op: Op) -> Option<&'static (Op, Order, u8)> {
    OPS.get((op as usize).wrapping_sub(Op::IEqual as usize))
}

#[inline]
pub fn is_comparison(op: Op) -> bool {
    row(op).is_some()
}

/// How two integers can compare, given the least and the greatest value of each.
pub fn outcomes_between(a: (i128, i128), b: (i128, i128)) -> u8 {
    let outcomes = [(a.0 < b.1, LESS), (a.0 <= b.1 && b.0 <= a.1, EQUAL), (a.1 > b.0, GREATER)];
    outcomes.iter().filter(|it| it.0).fold(0, |all, it| all | it.1)
}

impl Comparison {
    /// With a constant operand on the right; `None` if `op` is no comparison.
    #[inline]
    pub fn new(op: Op, a: Value, b: Value) -> Option<Comparison> {
        let &(_, order, outcomes) = row(op)?;
        let is_reversed = a.global().is_some() && b.local().is_some();
        Some(Comparison { a, b, order, outcomes }.swapped_if(is_reversed))
    }

    /// The comparison that defines a value, as [`Comparison::new`] gives it.
    #[inline]
    pub fn of(f: &Function, value: Value) -> Option<Comparison> {
        let inst = value.local()?;
        let &[a, b] = f.args(inst) else { return None };
        Comparison::new(f.op(inst), a, b).filter(|_| !f.decor(inst).has_others())
    }

    fn swapped_if(self, swap: bool) -> Comparison {
        let mirrored = (self.outcomes & LESS) << 2 | (self.outcomes & GREATER) >> 2;
        let outcomes = self.outcomes & (EQUAL | UNORDERED) | mirrored;
        if swap { Comparison { a: self.b, b: self.a, outcomes, ..self } } else { self }
    }

    /// Every outcome that its operands can have.
    pub fn all(self) -> u8 {
        LESS | EQUAL | GREATER | if self.order == Order::Float { UNORDERED } else { 0 }
    }

    pub fn negated(self) -> Comparison {
        Comparison { outcomes: self.outcomes ^ self.all(), ..self }
    }

    /// `other` with the operands of `self` in their order, and an order that suits both.
    pub fn align(self, other: Comparison) -> Option<Comparison> {
        let other = other.swapped_if(other.a != self.a);
        let order = match (self.order, other.order) {
            (Order::Either, order) | (order, Order::Either) => order,
            (a, b) if a == b => a,
            _ => return None,
        };
        ((self.a, self.b) == (other.a, other.b)).then_some(Comparison { order, ..other })
    }

    /// Its value, if the operands can only have these outcomes.
    pub fn decide(self, possible: u8) -> Option<bool> {
        let (can_hold, can_fail) = (possible & self.outcomes != 0, possible & !self.outcomes != 0);
        (can_hold != can_fail).then_some(can_hold)
    }

    /// The instruction that tests exactly these outcomes.
    pub fn op(self) -> Option<Op> {
        let is_integer = self.order != Order::Float;
        let suits = |order| order == self.order || (order == Order::Either && is_integer);
        OPS.iter().find(|row| row.2 == self.outcomes && suits(row.1)).map(|row| row.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_is_in_opcode_order() {
        assert!(OPS.iter().all(|entry| row(entry.0) == Some(entry)));
    }
}
