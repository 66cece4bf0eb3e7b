//! Which pairs of iterations can make two subscripts equal.
//!
//! The candidates are kept as three ranges: of each iteration, and of their distance. Every
//! subscript narrows them. That is exact for a subscript without a counter (ZIV) and for strong and
//! weak-zero SIV; for the rest it gives the GCD test and Banerjee's bounds.

use std::ops::{Add, Mul, Sub};

/// More iterations than any loop runs. It keeps every product within an `i128`.
pub(super) const ENDLESS: i128 = 1 << 60;
/// How many times a subscript may wrap around before only the GCD test is left.
const MAX_LAPS: i128 = 4;

/// The integers from `low` to `high`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub low: i128,
    pub high: i128,
}

impl Range {
    pub(super) fn point(number: i128) -> Range {
        Range { low: number, high: number }
    }

    pub(super) fn up_to(high: i128) -> Range {
        Range { low: 0, high }
    }

    pub fn contains(self, number: i128) -> bool {
        (self.low..=self.high).contains(&number)
    }

    /// Its only member.
    pub fn single(self) -> Option<i128> {
        (self.low == self.high).then_some(self.low)
    }

    fn meet(self, other: Range) -> Option<Range> {
        let both = Range { low: self.low.max(other.low), high: self.high.min(other.high) };
        (both.low <= both.high).then_some(both)
    }

    fn hull(self, other: Range) -> Range {
        Range { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// The members that `factor` takes into `target`.
    fn scaling_into(self, factor: i128, target: Range) -> Option<Range> {
        if factor == 0 {
            return target.contains(0).then_some(self);
        }
        let (target, factor) = (target * factor.signum(), factor.abs());
        let low = -(-target.low).div_euclid(factor);
        self.meet(Range { low, high: target.high.div_euclid(factor) })
    }
}

impl Add for Range {
    type Output = Range;

    fn add(self, other: Range) -> Range {
        Range { low: self.low + other.low, high: self.high + other.high }
    }
}

impl Sub for Range {
    type Output = Range;

    fn sub(self, other: Range) -> Range {
        Range { low: self.low - other.high, high: self.high - other.low }
    }
}

impl Mul<i128> for Range {
    type Output = Range;

    fn mul(self, factor: i128) -> Range {
        Range::point(self.low * factor).hull(Range::point(self.high * factor))
    }
}

fn gcd(a: i128, b: i128) -> i128 {
    let (mut a, mut b) = (a.abs(), b.abs());
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}

/// A sum of unknowns, each with a coefficient.
#[derive(Clone, Copy, Debug)]
pub(super) struct Slack {
    /// `None` if an unknown has no useful limit.
    pub range: Option<Range>,
    /// The sum is a multiple of this.
    grain: i128,
}

impl Slack {
    pub const NONE: Slack = Slack { range: Some(Range { low: 0, high: 0 }), grain: 0 };

    /// With one more unknown.
    pub fn plus(self, coefficient: i128, unknown: Option<Range>) -> Slack {
        let unknown = unknown.filter(|unknown| unknown.high < 1 << 40);
        let range = self.range.zip(unknown).map(|(sum, unknown)| sum + unknown * coefficient);
        Slack { range, grain: gcd(self.grain, coefficient) }
    }

    pub fn minus(self, other: Slack) -> Slack {
        let range = self.range.zip(other.range).map(|(a, b)| a - b);
        Slack { range, grain: gcd(self.grain, other.grain) }
    }
}

/// `first × x - second × y + constant + slack = 0`, modulo 2 to the `width`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Equation {
    pub width: u32,
    pub first: i128,
    pub second: i128,
    pub constant: i128,
    pub slack: Slack,
}

/// A superset of the pairs of iterations `(x, y)` that are still in question.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pairs {
    x: Range,
    y: Range,
    /// `y - x`.
    pub distance: Range,
}

impl Pairs {
    /// All pairs up to two last iterations; `None` if either is negative.
    pub fn up_to(last_x: i128, last_y: i128) -> Option<Pairs> {
        let (x, y) = (Range::up_to(last_x), Range::up_to(last_y));
        (last_x >= 0 && last_y >= 0).then(|| Pairs { x, y, distance: y - x })
    }

    /// Those that may solve the equation; `None` if none does.
    pub fn narrow(self, equation: &Equation) -> Option<Pairs> {
        let &Equation { width, first, second, constant, slack } = equation;
        let (modulus, grain) = (1 << width, gcd(gcd(first, second), slack.grain));
        if constant % gcd(grain, modulus) != 0 {
            return None;
        }
        let Some(slack) = slack.range else { return Some(self) };
        let sum = self.x * first - self.y * second + slack + Range::point(constant);
        let laps = Range { low: i128::MIN, high: i128::MAX }.scaling_into(modulus, sum)?;
        if laps.high - laps.low >= MAX_LAPS {
            return Some(self);
        }
        (laps.low..=laps.high)
            .map(|lap| lap * modulus - constant)
            .filter(|&total| grain == 0 || total % grain == 0)
            .filter_map(|total| self.solve(first, second, Range::point(total) - slack))
            .reduce(|a, b| Pairs {
                x: a.x.hull(b.x),
                y: a.y.hull(b.y),
                distance: a.distance.hull(b.distance),
            })
    }

    /// Those for which `a × x - b × y` may lie in `target`, over the integers.
    fn solve(self, a: i128, b: i128, target: Range) -> Option<Pairs> {
        let x = self.x.scaling_into(a, target + self.y * b)?;
        let y = self.y.scaling_into(b, x * a - target)?;
        let x = x.scaling_into(a, target + y * b)?;
        let distance = (self.distance.meet(y - x)?)
            .scaling_into(b, x * (a - b) - target)?
            .scaling_into(a, y * (a - b) - target)?;
        Some(Pairs { x: x.meet(y - distance)?, y: y.meet(x + distance)?, distance })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn distances(last: i128, width: u32, subscripts: &[[i128; 3]]) -> Option<Range> {
        let narrow = |pairs: Pairs, &[first, second, constant]: &[i128; 3]| {
            pairs.narrow(&Equation { width, first, second, constant, slack: Slack::NONE })
        };
        Some(subscripts.iter().try_fold(Pairs::up_to(last, last)?, narrow)?.distance)
    }

    #[test]
    fn the_classic_tests_are_exact() {
        assert_eq!(distances(9, 32, &[[0, 0, 1]]), None, "a[1] and a[0]");
        assert_eq!(distances(9, 32, &[[1, 1, 2]]), Some(Range::point(2)), "a[x + 2] and a[y]");
        assert_eq!(distances(9, 32, &[[1, 1, 10]]), None, "a[x + 10] and a[y]");
        assert_eq!(distances(9, 32, &[[1, 0, 0]]), Some(Range::up_to(9)), "a[x] and a[0]");
        assert_eq!(distances(9, 32, &[[2, 1, 0]]), Some(Range::up_to(4)), "a[2x] and a[y]");
        assert_eq!(distances(ENDLESS, 32, &[[2, 4, 1]]), None, "a[2x + 1] and a[4y]");
        assert_eq!(distances(9, 32, &[[1, 1, 0], [1, 1, 1]]), None, "a[x][x + 1] and a[y][y]");
    }

    #[test]
    fn no_solution_is_lost_when_subscripts_wrap() {
        let small = || -5..=5i128;
        for (first, second) in small().flat_map(|a| small().map(move |b| (a, b))) {
            for (constant, last, spread) in
                (-16..16).flat_map(|c| [(c, 3, 0), (c, 9, 0), (c, 6, 2)])
            {
                let slack =
                    Slack::NONE.plus(3 * i128::from(spread > 0), Some(Range::up_to(spread)));
                let equation = Equation { width: 5, first, second, constant, slack };
                let found = Pairs::up_to(last, last).unwrap().narrow(&equation);
                for (x, y) in (0..=last).flat_map(|x| (0..=last).map(move |y| (x, y))) {
                    let solves = |s| (first * x - second * y + constant + 3 * s) % 32 == 0;
                    let kept = found.is_some_and(|pairs| {
                        pairs.x.contains(x) && pairs.y.contains(y) && pairs.distance.contains(y - x)
                    });
                    assert!(kept || !(0..=spread).any(solves), "({x}, {y}) solves {equation:?}");
                }
            }
        }
    }

    #[test]
    fn the_largest_numbers_do_not_overflow() {
        let (least, most) = (i64::MIN.into(), i64::MAX.into());
        assert!(distances(ENDLESS, 64, &[[least, most, least], [1, most, most]]).is_some());
    }
}
