//! Trip counts.
//!
//! A count is the number of *back edges* taken. The blocks up to the test run once more: the body of
//! a `for` loop runs `count` times, and that of a `do`-`while` loop `count + 1` times.

use super::{Affine, Evolution, Loop, Order, Relation};
use smallvec::SmallVec;
use spirula_ir::{Block, Value, ViewsAt};
use spirula_spirv::Op;

/// The most iterations that are run to find a count that has no formula. Every such loop pays for
/// them at each analysis.
const MAX_EVALUATED: u64 = 1024;
/// The most parts that one condition is taken apart into. Parts may be shared, so a short
/// expression can have exponentially many.
const MAX_CLAUSES: usize = 8;

/// `start + iteration × step` compared with `bound`. Both forms are invariant; `step` is not 0.
#[derive(Clone, Debug)]
pub struct Comparison {
    pub start: Affine,
    pub step: i64,
    pub relation: Relation,
    pub bound: Affine,
    /// The operands of the instruction that compares.
    pub counter_value: Value,
    pub bound_value: Value,
}

#[derive(Clone, Debug)]
pub enum Count {
    Constant(u64),
    /// The loop goes on while this holds.
    Symbolic(Comparison),
}

/// The test that limits a loop.
#[derive(Clone, Debug)]
pub struct Trips {
    /// Runs once in each iteration, and ends in a conditional branch.
    pub test: Block,
    /// Its successor outside the loop.
    pub exit: Block,
    /// Its successor inside the loop.
    pub stay: Block,
    /// How often the test passes before it fails.
    pub count: Count,
    /// Whether nothing else makes this branch leave, as the other half of an `&&` would.
    pub decides: bool,
    /// Whether it also is the only way out. If not, `count` is an upper bound.
    pub exact: bool,
    /// A constant that the number of back edges never exceeds.
    pub most: Option<u64>,
}

impl Count {
    pub fn comparison(&self) -> Option<&Comparison> {
        if let Count::Symbolic(test) = self { Some(test) } else { None }
    }
}

impl Trips {
    /// The number of back edges taken, if it is always the same.
    pub fn constant(&self) -> Option<u64> {
        match self.count {
            Count::Constant(count) if self.exact => Some(count),
            _ => None,
        }
    }
}

impl Comparison {
    /// Whether it is `<`, `<=`, `>` or `>=`, and the counter moves towards the bound.
    pub fn approaches(&self) -> bool {
        match self.relation.order {
            Order::Less | Order::LessEqual => self.step > 0,
            Order::Greater | Order::GreaterEqual => self.step < 0,
            Order::Equal | Order::NotEqual => false,
        }
    }

    /// Whether it is `<` or `>` with a step of one towards the bound, so that it cannot wrap.
    pub fn meets_bound(&self) -> bool {
        self.approaches() && self.relation.is_strict() && self.step.unsigned_abs() == 1
    }
}

impl Evolution<'_> {
    /// The test that gives the tightest known limit. Takes time in the blocks of the loop.
    pub fn trips(&self, id: Loop) -> Option<Trips> {
        let (mut best, mut exits): (Option<Trips>, u32) = (None, 0);
        let rank = |trips: &Trips| {
            (
                trips.most.unwrap_or(u64::MAX),
                matches!(trips.count, Count::Symbolic(_)),
                !trips.decides,
            )
        };
        for (test, exit) in self.nest.exits(self.f, id) {
            exits += 1;
            let branch = self.f.terminator(test);
            if self.f.op(branch) != Op::BranchConditional
                || !self.nest.runs_every_iteration(id, test)
            {
                continue;
            }
            let stays = self.f.succs(test)[0] != exit;
            let stay = self.f.succs(test)[usize::from(!stays)];
            let clauses = self.clauses(self.f.as_fork(branch).condition(), stays);
            for &(condition, stays) in &clauses {
                let Some((count, most)) = self.count(id, condition, stays) else { continue };
                let decides = clauses.len() == 1;
                let trips = Trips { test, exit, stay, count, decides, exact: false, most };
                if best.as_ref().is_none_or(|best| rank(&trips) < rank(best)) {
                    best = Some(trips);
                }
            }
        }
        best.map(|best| Trips { exact: best.decides && exits == 1, ..best })
    }

    /// Conditions with the values that they all have exactly when `condition` is `wanted`.
    pub fn clauses(&self, condition: Value, wanted: bool) -> SmallVec<[(Value, bool); 2]> {
        let mut clauses: SmallVec<[(Value, bool); 2]> = smallvec::smallvec![(condition, wanted)];
        let mut at = 0;
        for _ in 0..MAX_CLAUSES {
            let Some(&(condition, wanted)) = clauses.get(at) else { break };
            let parts = condition.local().map(|inst| (self.f.op(inst), self.f.args(inst), wanted));
            let both = match parts {
                Some((Op::LogicalNot, &[inner], _)) => {
                    clauses[at] = (inner, !wanted);
                    continue;
                }
                Some((Op::LogicalAnd, &[a, b], true) | (Op::LogicalOr, &[a, b], false)) => {
                    Some([(a, wanted), (b, wanted)])
                }
                Some((Op::Phi, ..)) => self.short_circuit(condition, wanted),
                _ => None,
            };
            match both {
                Some([first, second]) => {
                    clauses[at] = first;
                    clauses.push(second);
                }
                None => at += 1,
            }
        }
        clauses
    }

    /// The halves of an `&&` or `||` that was compiled to a branch and a phi.
    fn short_circuit(&self, phi: Value, wanted: bool) -> Option<[(Value, bool); 2]> {
        let (f, phi) = (self.f, phi.local()?);
        let join = f.block_of(phi);
        let fork = self.nest.dominators().parent(join).filter(|_| f.preds(join).len() == 2)?;
        let (skip, branch) = (f.pred_index(join, fork)?, f.terminator(fork));
        if f.op(branch) != Op::BranchConditional || self.nest.headed_by(join).is_some() {
            return None;
        }
        let (first, skips_on) = (f.as_fork(branch).condition(), f.succs(fork)[0] == join);
        let skipped = f.arg(phi, skip);
        // For `a || b` a front end branches on `!a` and passes `a` on.
        let is_negation = f.def(first, Op::LogicalNot).is_some_and(|not| f.arg(not, 0) == skipped);
        let on_skip = match skipped == first {
            true => skips_on,
            false if is_negation => !skips_on,
            false => self.g.bool_value(skipped)?,
        };
        (on_skip != wanted).then(|| [(first, !skips_on), (f.arg(phi, 1 - skip), wanted)])
    }

    /// Reads `condition == wanted` as a comparison of a counter of the loop with an invariant.
    pub fn comparison(&self, id: Loop, condition: Value, wanted: bool) -> Option<Comparison> {
        let inst = condition.local()?;
        let (mut relation, &[mut a, mut b]) = (Relation::of(self.f.op(inst))?, self.f.args(inst))
        else {
            return None;
        };
        let (mut counter, mut bound) = (self.linear(id, a)?, self.linear(id, b)?);
        if counter.1 == 0 {
            (counter, bound, a, b, relation) = (bound, counter, b, a, relation.swapped());
        }
        (counter.1 != 0 && bound.1 == 0).then(|| Comparison {
            start: counter.0,
            step: counter.1,
            relation: if wanted { relation } else { relation.negated() },
            bound: bound.0,
            counter_value: a,
            bound_value: b,
        })
    }

    /// How often `condition` is `stays` before it first is not, and a constant limit for that.
    pub fn count(&self, id: Loop, condition: Value, stays: bool) -> Option<(Count, Option<u64>)> {
        let constant = |count| (Count::Constant(count), Some(count));
        let Some(test) = self.comparison(id, condition, stays) else {
            return self.evaluate(id, condition, stays, MAX_EVALUATED).map(constant);
        };
        if let Some((from, to)) = self.known_ends(&test) {
            return test.relation.passes(test.start.width, from, test.step, to).map(constant);
        }
        Some(match self.count_range(&test) {
            Some((least, most)) if least == most => constant(most),
            range => (Count::Symbolic(test), range.map(|range| range.1)),
        })
    }

    /// A constant start and bound that give the same outcomes as the comparison's own.
    pub fn known_ends(&self, test: &Comparison) -> Option<(i64, i64)> {
        let Comparison { start, relation, bound, .. } = test;
        match (start.as_constant(), bound.as_constant()) {
            (Some(start), Some(bound)) => Some((start, bound)),
            _ if relation.is_equality() => self.difference(bound, start).map(|gap| (0, gap)),
            _ => None,
        }
    }

    /// The range of a form as the relation reads it, if it does not wrap.
    fn read_range(&self, form: &Affine, relation: Relation) -> Option<(i128, i128)> {
        let (low, high) = self.range(form)?;
        let first = relation.read(low, form.width);
        let last = first.checked_add(high.checked_sub(low)?)?;
        (last <= relation.domain(form.width).1).then_some((first, last))
    }

    /// Whether the test fails before the counter wraps, whatever the symbols are.
    pub fn never_wraps(&self, test: &Comparison) -> bool {
        let (least, most) = test.relation.domain(test.bound.width);
        let overshoot = i128::from(test.step)
            - i128::from(test.relation.is_strict()) * i128::from(test.step.signum());
        let (low, high) = self.read_range(&test.bound, test.relation).unwrap_or((least, most));
        test.approaches() && low + overshoot >= least && high + overshoot <= most
    }

    /// The least and the greatest count of a symbolic test.
    fn count_range(&self, test: &Comparison) -> Option<(u64, u64)> {
        let (relation, width) = (test.relation, test.start.width);
        let gap = self.sum(test.bound.clone(), &test.start, -1).times(test.step.signum());
        let gap = self.read_range(&gap, Relation { signed: false, ..relation });
        let stride = i128::from(test.step.unsigned_abs());
        match relation.order {
            Order::Equal => return Some((0, 1)),
            Order::NotEqual => {
                return gap.filter(|_| stride == 1).map(|gap| (gap.0 as u64, gap.1 as u64));
            }
            _ if !self.never_wraps(test) => return None,
            _ => {}
        }
        let count = |gap: i128| {
            let count = (gap - i128::from(relation.is_strict())).div_euclid(stride) + 1;
            count.clamp(0, u64::MAX.into()) as u64
        };
        let ends =
            self.read_range(&test.start, relation).zip(self.read_range(&test.bound, relation));
        let by_ends = ends.map(|(start, bound)| match test.step > 0 {
            true => (bound.0 - start.1, bound.1 - start.0),
            false => (start.0 - bound.1, start.1 - bound.0),
        });
        // Once the first test has passed, the distance is the modular difference. It is that from
        // the start if the true difference cannot be a whole lap less.
        let by_gap = gap.map(|(low, high)| {
            let is_true = by_ends.is_some_and(|(least, _)| least > high - (1 << width));
            (if is_true { low } else { -1 }, high)
        });
        let (least, most) = match (by_ends, by_gap) {
            (Some(a), Some(b)) => (a.0.max(b.0), a.1.min(b.1)),
            (a, b) => a.or(b)?,
        };
        Some((count(least), count(most)))
    }

    /// A constant that the count is never below.
    pub fn least_count(&self, count: &Count) -> u64 {
        match count {
            Count::Constant(count) => *count,
            Count::Symbolic(test) => self.count_range(test).map_or(0, |range| range.0),
        }
    }

    /// Whether two counts are certainly equal, also if their counters wrap.
    pub fn same_count(&self, a: &Count, b: &Count) -> bool {
        let (a, b) = match (a, b) {
            (Count::Constant(a), Count::Constant(b)) => return a == b,
            (Count::Symbolic(a), Count::Symbolic(b)) => (a, b),
            _ => return false,
        };
        let equal = |a, b| self.equal(a, b);
        let alike = a.relation == b.relation && a.step == b.step;
        if alike && equal(&a.start, &b.start) && equal(&a.bound, &b.bound) {
            return true;
        }
        // Up from one end, and down from the other.
        let mirrored = a.relation == b.relation.swapped() && a.meets_bound() && b.meets_bound();
        if mirrored && equal(&a.start, &b.bound) && equal(&a.bound, &b.start) {
            return true;
        }
        self.count_form(a).zip(self.count_form(b)).is_some_and(|(a, b)| self.equal(&a, &b))
    }

    /// A symbolic count as a form, read unsigned: for steps of one, if the counter is known to start
    /// on the right side of the bound.
    pub fn count_form(&self, test: &Comparison) -> Option<Affine> {
        let gap = self.sum(test.bound.clone(), &test.start, -1).times(test.step);
        if test.step.unsigned_abs() != 1 {
            return None;
        }
        if test.relation.order == Order::NotEqual {
            return Some(gap);
        }
        let range = |form: &Affine| {
            self.read_range(form, test.relation).unwrap_or(test.relation.domain(form.width))
        };
        let (start, bound, extra) =
            (range(&test.start), range(&test.bound), !test.relation.is_strict());
        let least_gap = if test.step > 0 { bound.0 - start.1 } else { start.0 - bound.1 };
        (self.never_wraps(test) && least_gap + i128::from(extra) >= 0)
            .then(|| gap.plus(extra.into()))
    }
}
