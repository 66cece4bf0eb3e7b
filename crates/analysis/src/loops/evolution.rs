//! Scalar evolution: integers as affine forms.
//!
//! Nothing is cached, so answers stay right while instructions are edited. Instead each query has a
//! fixed amount of fuel; what lies beyond it stays a symbol, which is always correct.

use super::{Affine, Loop, LoopNest, Term};
use crate::{Effect, Legality, same_computation};
use spirula_ir::{Function, Globals, Inst, Shape, Value, ViewsAt};
use spirula_spirv::{Glsl, Op};

/// How many instructions one query looks at. It also bounds the depth of recursion.
const FUEL: u32 = 40;
/// A longer sum stays a symbol. Each operation copies its terms, so the bound keeps that cheap.
const MAX_TERMS: usize = 8;

/// A header phi that changes by the same amount in each iteration.
#[derive(Clone, Debug)]
pub struct Counter {
    pub owner: Loop,
    /// Its value on entry.
    pub start: Value,
    /// Invariant in the loop.
    pub step: Affine,
}

#[derive(Clone, Copy)]
pub struct Evolution<'a> {
    pub f: &'a Function,
    pub g: &'a Globals,
    pub legality: &'a Legality,
    pub nest: &'a LoopNest,
}

fn spend(fuel: &mut u32) -> Option<()> {
    *fuel = fuel.checked_sub(1)?;
    Some(())
}

impl<'a> Evolution<'a> {
    pub fn new(
        f: &'a Function,
        g: &'a Globals,
        legality: &'a Legality,
        nest: &'a LoopNest,
    ) -> Self {
        Evolution { f, g, legality, nest }
    }

    /// The width of an integer scalar.
    pub fn width(&self, value: Value) -> Option<u32> {
        match self.g.shape(self.f.type_of(self.g, value)?) {
            Shape::Int { width: width @ 8..=64, .. } => Some(width),
            _ => None,
        }
    }

    /// The form of an integer scalar that is not undefined. It holds wherever the value is available.
    pub fn affine(&self, value: Value) -> Option<Affine> {
        self.form(value, &mut { FUEL })
    }

    /// Describes a phi of a loop header, if it is a counter.
    pub fn counter(&self, phi: Inst) -> Option<Counter> {
        self.counter_within(phi, &mut { FUEL })
    }

    fn form(&self, value: Value, fuel: &mut u32) -> Option<Affine> {
        let width = self.width(value).filter(|_| !self.g.is_undef(value))?;
        let analysed = match value.local() {
            Some(inst) => self.form_of_inst(inst, width, fuel),
            None => self.g.signed_value(value).map(|number| Affine::number(width, number)),
        };
        let analysed = analysed.filter(|form| form.terms.len() <= MAX_TERMS);
        Some(analysed.unwrap_or_else(|| Affine::term(width, Term::Symbol(value))))
    }

    fn form_of_inst(&self, inst: Inst, width: u32, fuel: &mut u32) -> Option<Affine> {
        spend(fuel)?;
        let (op, args) = (self.f.op(inst), self.f.args(inst));
        if op == Op::Phi {
            if self.nest.headed_by(self.f.block_of(inst)).is_none() {
                return self.common_form(args, fuel);
            }
            let Counter { owner, start, step } = self.counter_within(inst, fuel)?;
            let travelled = self.product(&Affine::term(width, Term::Iteration(owner)), &step)?;
            return Some(self.sum(self.form(start, fuel)?, &travelled, 1));
        }
        let mut arg = |at: usize| self.form(args[at], fuel).filter(|form| form.width == width);
        match op {
            Op::IAdd => Some(self.sum(arg(0)?, &arg(1)?, 1)),
            Op::ISub => Some(self.sum(arg(0)?, &arg(1)?, -1)),
            Op::IMul => self.product(&arg(0)?, &arg(1)?),
            Op::SNegate => Some(arg(0)?.times(-1)),
            Op::Not => Some(arg(0)?.times(-1).plus(-1)),
            Op::Bitcast | Op::CopyObject => arg(0),
            Op::ShiftLeftLogical => {
                let by = self
                    .g
                    .int_value(self.f.as_shift(inst).shift())
                    .filter(|&by| by < width.into())?;
                Some(arg(0)?.times(1 << by))
            }
            _ => None,
        }
    }

    /// The form that all inputs of a phi share, as when each arm of an `if` steps the counter. Most
    /// phis have none, so the attempt leaves some fuel for the rest of the query.
    fn common_form(&self, inputs: &[Value], fuel: &mut u32) -> Option<Affine> {
        let (&first, others) = inputs.split_first()?;
        let reserve = if others.is_empty() { 0 } else { *fuel / 3 };
        *fuel -= reserve;
        let common = self.form(first, fuel).filter(|first| {
            let is_same =
                |form: Affine| (form.constant, &form.terms) == (first.constant, &first.terms);
            others.iter().all(|&other| self.form(other, fuel).is_some_and(is_same))
        });
        *fuel += reserve;
        common
    }

    /// A header phi's loop, and its inputs on entry and from the back edge.
    pub fn recurrence(&self, phi: Inst) -> Option<(Loop, Value, Value)> {
        let header = self.f.block_of(phi);
        let owner = self.nest.headed_by(header).filter(|_| self.f.op(phi) == Op::Phi)?;
        let (mut start, mut next) = (None, None);
        for (&pred, &input) in self.f.preds(header).iter().zip(self.f.args(phi)) {
            let slot = if self.nest.contains(owner, pred) { &mut next } else { &mut start };
            if *slot.get_or_insert(input) != input {
                return None;
            }
        }
        Some((owner, start?, next?))
    }

    fn counter_within(&self, phi: Inst, fuel: &mut u32) -> Option<Counter> {
        let width = self.width(phi.into())?;
        let (owner, start, next) = self.recurrence(phi)?;
        Some(Counter { owner, start, step: self.offset(next, phi, owner, width, fuel)? })
    }

    /// `value - phi`, if that is invariant.
    fn offset(
        &self,
        value: Value,
        phi: Inst,
        id: Loop,
        width: u32,
        fuel: &mut u32,
    ) -> Option<Affine> {
        let inst = value.local().filter(|_| self.width(value) == Some(width))?;
        if inst == phi {
            return Some(Affine::number(width, 0));
        }
        spend(fuel).filter(|_| self.nest.defines(self.f, id, value))?;
        match (self.f.op(inst), self.f.args(inst)) {
            (Op::Bitcast | Op::CopyObject, &[source]) => self.offset(source, phi, id, width, fuel),
            (op @ (Op::IAdd | Op::ISub), &[a, b]) => {
                let (moving, fixed) = match self.is_invariant(id, b) {
                    true => (a, b),
                    false if op == Op::IAdd && self.is_invariant(id, a) => (b, a),
                    false => return None,
                };
                let rest = self.offset(moving, phi, id, width, fuel)?;
                Some(self.sum(rest, &self.form(fixed, fuel)?, if op == Op::IAdd { 1 } else { -1 }))
            }
            (Op::Phi, [first, others @ ..])
                if self.nest.headed_by(self.f.block_of(inst)).is_none() =>
            {
                let offset = self.offset(*first, phi, id, width, fuel)?;
                let agrees = |&other| {
                    self.offset(other, phi, id, width, fuel)
                        .is_some_and(|it| self.equal(&it, &offset))
                };
                others.iter().all(agrees).then_some(offset)
            }
            _ => None,
        }
    }

    /// `a + factor × b`, for forms of one width.
    pub fn sum(&self, a: Affine, b: &Affine, factor: i64) -> Affine {
        let mut sum = a.plus(b.constant.wrapping_mul(factor));
        for &(term, coefficient) in &b.terms {
            let coefficient = coefficient.wrapping_mul(factor);
            match sum.terms.iter_mut().find(|known| self.same_term(known.0, term)) {
                Some(known) => known.1 = known.1.wrapping_add(coefficient),
                None => sum.terms.push((term, coefficient)),
            }
        }
        sum.times(1)
    }

    /// Whether two forms are certainly equal.
    pub fn equal(&self, a: &Affine, b: &Affine) -> bool {
        self.difference(a, b) == Some(0)
    }

    /// `a - b`, if that is a constant.
    pub fn difference(&self, a: &Affine, b: &Affine) -> Option<i64> {
        if a.width == b.width { self.sum(a.clone(), b, -1).as_constant() } else { None }
    }

    fn product(&self, a: &Affine, b: &Affine) -> Option<Affine> {
        let linear_part = b.clone().plus(b.constant.wrapping_neg());
        let mut product = self.sum(a.clone().times(b.constant), &linear_part, a.constant);
        for (x, y) in a.terms.iter().flat_map(|x| b.terms.iter().map(move |y| (x, y))) {
            let ((Term::Iteration(id), Term::Symbol(by)) | (Term::Symbol(by), Term::Iteration(id))) =
                (x.0, y.0)
            else {
                return None;
            };
            if !self.is_invariant(id, by) {
                return None;
            }
            let term = Term::Strided(id, by);
            product = self.sum(product, &Affine::term(a.width, term), x.1.wrapping_mul(y.1));
        }
        Some(product)
    }

    fn same_term(&self, a: Term, b: Term) -> bool {
        a.iteration() == b.iteration()
            && match (a.symbol(), b.symbol()) {
                (Some(a), Some(b)) => self.same_value(a, b),
                (a, b) => a == b,
            }
    }

    /// Whether two values are one, or the same computation on the same values: a bound that is
    /// loaded twice from memory that nothing writes, say.
    pub fn same_value(&self, a: Value, b: Value) -> bool {
        self.same_within(a, b, &mut { FUEL })
    }

    fn same_within(&self, a: Value, b: Value, fuel: &mut u32) -> bool {
        let (f, g) = (self.f, self.g);
        match (a, b) {
            _ if a == b => !g.is_undef(a),
            (Value::Local(a), Value::Local(b)) => {
                // Nothing is merged here, so each must do for the other with its own decorations.
                f.op(a) == f.op(b)
                    && f.decor(a).is_interchangeable(f.decor(b))
                    && spend(fuel).is_some()
                    && self.is_timeless(a)
                    && same_computation(f, a, b, |a, b| self.same_within(a, b, fuel))
            }
            _ => {
                f.type_of(g, a) == f.type_of(g, b)
                    && g.scalar_bits(a).is_some_and(|bits| g.scalar_bits(b) == Some(bits))
            }
        }
    }

    /// Whether the same operands always give the same result.
    fn is_timeless(&self, inst: Inst) -> bool {
        let (f, g) = (self.f, self.g);
        f.op(inst) != Op::Undef
            && self.legality.effect(f, g, inst) != Effect::Sample
            && self.legality.can_sink(f, g, inst)
    }

    /// Whether the value is the same in every iteration: it is defined outside the loop, or
    /// computed inside from such values alone. In that case it is not available before the loop.
    pub fn is_invariant(&self, id: Loop, value: Value) -> bool {
        self.invariant_within(id, value, &mut { FUEL })
    }

    fn invariant_within(&self, id: Loop, value: Value, fuel: &mut u32) -> bool {
        match value.local().filter(|_| self.nest.defines(self.f, id, value)) {
            None => !self.g.is_undef(value),
            Some(inst) => {
                self.f.op(inst) != Op::Phi
                    && spend(fuel).is_some()
                    && self.f.args(inst).iter().all(|&arg| self.invariant_within(id, arg, fuel))
                    && self.is_timeless(inst)
            }
        }
    }

    /// Whether the form has the same value throughout one run of the loop.
    pub fn is_invariant_form(&self, id: Loop, form: &Affine) -> bool {
        form.terms.iter().all(|(term, _)| {
            term.iteration().is_none_or(|other| !self.nest.encloses(id, other))
                && term.symbol().is_none_or(|value| self.is_invariant(id, value))
        })
    }

    /// Splits an integer into its value in the loop's first iteration and a constant step, which is
    /// 0 for an invariant.
    pub fn linear(&self, id: Loop, value: Value) -> Option<(Affine, i64)> {
        let mut form = self.affine(value)?;
        let step = form.coefficient(id);
        form.terms.retain(|term| term.0 != Term::Iteration(id));
        self.is_invariant_form(id, &form).then_some((form, step))
    }

    /// The least and the greatest value of a form made of symbols with evident limits, such as
    /// `x % 5` or `x & 3`. The form is congruent to a number in that range.
    pub fn range(&self, form: &Affine) -> Option<(i128, i128)> {
        let constant = i128::from(form.constant);
        form.terms.iter().try_fold((constant, constant), |(low, high), &(term, coefficient)| {
            let Term::Symbol(symbol) = term else { return None };
            let far = i128::from(self.limit(symbol)?).checked_mul(coefficient.into())?;
            Some((low.checked_add(far.min(0))?, high.checked_add(far.max(0))?))
        })
    }

    /// The greatest unsigned value of a symbol.
    fn limit(&self, symbol: Value) -> Option<u64> {
        let (f, g, inst) = (self.f, self.g, symbol.local()?);
        let either = |a, b| g.int_value(a).or(g.int_value(b));
        let width = self.width(symbol)?;
        match (f.op(inst), f.args(inst)) {
            (Op::UMod, &[_, by]) => g.int_value(by)?.checked_sub(1),
            (Op::BitwiseAnd, &[a, b]) => either(a, b),
            (Op::ShiftRightLogical, &[_, by]) => {
                (u64::MAX >> (64 - width)).checked_shr(g.int_value(by)?.try_into().ok()?)
            }
            (Op::Select, &[_, a, b]) => Some(g.int_value(a)?.max(g.int_value(b)?)),
            _ => match f.glsl(g, inst)? {
                (Glsl::UMin, &[a, b]) => either(a, b),
                // A clamp whose limits cross is undefined.
                (Glsl::UClamp, &[_, low, high]) if g.int_value(low)? <= g.int_value(high)? => {
                    g.int_value(high)
                }
                (Glsl::SClamp, &[_, low, high])
                    if (0..=g.signed_value(high)?).contains(&g.signed_value(low)?) =>
                {
                    g.int_value(high)
                }
                _ => None,
            },
        }
    }
}
