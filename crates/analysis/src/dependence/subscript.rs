//! Indices as functions of the iteration, and how far iterations go.

use super::equation::{ENDLESS, Equation, Range, Slack};
use super::{Access, Dependences, Place};
use crate::{Affine, Count, Loop, Term};
use spirula_ir::{Block, Value};
use spirula_spirv::Op;

/// `stride × iteration + fixed + varying`, modulo 2 to the `width`.
#[derive(Clone, Debug)]
pub(super) struct Subscript {
    width: u32,
    stride: i64,
    /// The same throughout the loop.
    fixed: Affine,
    /// The counters of inner loops, and values that change in unknown ways.
    varying: Slack,
    /// Whether only counters vary.
    regular: bool,
}

/// What is known about the indices of one access.
#[derive(Clone, Debug)]
pub(super) struct Subscripts {
    /// For each index: itself, and for `x & 15` also `x` in four bits.
    pub forms: Vec<(Option<Subscript>, Option<Subscript>)>,
    /// The most iterations that its loop can run before an index is out of bounds.
    pub most_in_bounds: i128,
}

impl Dependences<'_> {
    pub(super) fn subscripts<'s>(&self, access: &'s Access) -> &'s Subscripts {
        access.subscripts.get_or_init(|| {
            let unmasked = |index| {
                let (inner, width) = self.unmask(index)?;
                Some(Subscript { width, ..self.subscript(access, inner)? })
            };
            let indices = access.indices().iter();
            let forms: Vec<_> =
                indices.map(|&index| (self.subscript(access, index), unmasked(index))).collect();
            // Valid indices are not negative, so one that is used in every iteration cannot wrap.
            let most_in_bounds = (forms.iter().filter_map(|form| form.0.as_ref()))
                .filter(|form| form.regular && form.stride != 0 && form.width >= 32)
                .map(|form| (1 << (form.width - 1)) / i128::from(form.stride).abs() + 1)
                .min()
                .filter(|_| matches!(access.place, Place::At(_)) && self.is_unconditional(access));
            Subscripts { forms, most_in_bounds: most_in_bounds.unwrap_or(ENDLESS) }
        })
    }

    /// Reads an index as the low bits of another value.
    pub(super) fn unmask(&self, index: Value) -> Option<(Value, u32)> {
        let (f, g) = (self.ev.f, self.ev.g);
        let inst = index.local()?;
        let (inner, modulus) = match (f.op(inst), f.args(inst)) {
            (Op::BitwiseAnd, &[inner, mask]) => (inner, g.int_value(mask)?.checked_add(1)?),
            (Op::UMod, &[inner, modulus]) => (inner, g.int_value(modulus)?),
            _ => return None,
        };
        modulus.is_power_of_two().then(|| (inner, modulus.ilog2()))
    }

    fn subscript(&self, access: &Access, index: Value) -> Option<Subscript> {
        let mut fixed = self.ev.affine(index)?;
        let (width, block) = (fixed.width, self.ev.f.block_of(access.inst));
        let (mut stride, mut varying, mut regular) = (0, Slack::NONE, true);
        if let Some(id) = access.within {
            fixed.terms.retain(|&mut (term, coefficient)| {
                if self.ev.is_invariant_form(id, &Affine::term(width, term)) {
                    return true;
                }
                if term == Term::Iteration(id) {
                    stride = coefficient;
                } else {
                    varying = varying.plus(coefficient.into(), self.extent(term, width, block));
                    regular &= term.symbol().is_none()
                        && term
                            .iteration()
                            .is_some_and(|inner| self.ev.nest.contains(inner, block));
                }
                false
            });
        }
        Some(Subscript { width, stride, fixed, varying, regular })
    }

    /// What holds when two subscripts are equal. `block` is where one of them is used.
    pub(super) fn equation(&self, a: &Subscript, b: &Subscript, block: Block) -> Option<Equation> {
        let full_width = a.fixed.width;
        if full_width != b.fixed.width {
            return None;
        }
        let gap = self.ev.sum(a.fixed.clone(), &b.fixed, -1);
        let slack = gap.terms.iter().fold(a.varying.minus(b.varying), |slack, &(term, factor)| {
            slack.plus(factor.into(), self.extent(term, full_width, block))
        });
        Some(Equation {
            width: a.width.min(b.width),
            first: a.stride.into(),
            second: b.stride.into(),
            constant: gap.constant.into(),
            slack,
        })
    }

    /// A limit for an integer in `block`, if it is never negative there.
    pub fn greatest(&self, value: Value, block: Block) -> Option<u64> {
        let form = self.ev.affine(value)?;
        let sum = form.terms.iter().fold(Slack::NONE, |sum, &(term, factor)| {
            sum.plus(factor.into(), self.extent(term, form.width, block))
        });
        let Range { low, high } = sum.range? + Range::point(form.constant.into());
        (low >= 0 && high < 1 << (form.width - 1)).then_some(high as u64)
    }

    /// The values that a term can have in `block`.
    fn extent(&self, term: Term, width: u32, block: Block) -> Option<Range> {
        match term {
            Term::Iteration(id) => Some(Range::up_to(self.last_iteration(id, block).max(0))),
            _ => self.ev.range(&Affine::term(width, term)).map(|(low, high)| Range { low, high }),
        }
    }

    /// The highest iteration of the loop that `block` can see; -1 if it never runs.
    pub fn last_iteration(&self, id: Loop, block: Block) -> i128 {
        let Some(trips) = self.trips(id) else { return ENDLESS };
        let most = match (trips.most, &trips.count) {
            (Some(most), _) => most.into(),
            (None, Count::Symbolic(test)) if self.ev.never_wraps(test) => {
                let (least, most) = test.relation.domain(test.start.width);
                let start = test.start.as_constant();
                let start = start.map(|start| test.relation.read(start.into(), test.start.width));
                let room = match test.step > 0 {
                    true => most - start.unwrap_or(least),
                    false => start.unwrap_or(most) - least,
                };
                room / i128::from(test.step).abs()
            }
            (None, _) => ENDLESS,
        };
        let nest = self.ev.nest;
        let past_test =
            nest.contains(id, block) && nest.dominators().strictly_dominates(trips.test, block);
        most.min(ENDLESS) - i128::from(past_test)
    }

    /// Whether the access runs in every whole iteration of its loop, or else in none.
    fn is_unconditional(&self, access: &Access) -> bool {
        let (nest, mut block) = (self.ev.nest, self.ev.f.block_of(access.inst));
        let Some(outer) = access.within else { return false };
        for id in std::iter::successors(nest.loop_of(block), |&id| nest.parent(id)) {
            if !nest.latch(id).is_some_and(|latch| nest.dominators().dominates(block, latch)) {
                return false;
            }
            if id == outer {
                return true;
            }
            let is_steady = match self.trips(id).filter(|trips| trips.exact).map(|it| &it.count) {
                Some(Count::Constant(_)) => true,
                Some(Count::Symbolic(test)) => [&test.start, &test.bound]
                    .into_iter()
                    .all(|form| self.ev.is_invariant_form(outer, form)),
                None => false,
            };
            if !is_steady {
                return false;
            }
            block = nest.header(id);
        }
        false
    }
}
