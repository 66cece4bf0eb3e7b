//! Does once what several values have in common: on the arms of a select or a phi, or across the
//! lanes of a vector. None of this changes a bit of the result.
//!
//! ```text
//! c ? a + x : b + x       =>   (c ? a : b) + x
//! vec2(a.x * 2, a.y * 3)  =>   a * vec2(2, 3)
//! ```

use super::{Outcome, Rewrite, Rules};
use crate::passes::simplify::components::is_lanewise;
use crate::prelude::*;
use spirula_analysis::Effect;

impl Rules<'_> {
    /// The first of several distinct instructions that only this one uses, if all are the same pure
    /// operation and differ in nothing but operands.
    fn alike(&self, values: &[Value]) -> Option<Inst> {
        let (f, first) = (&*self.f, values.first()?.local()?);
        let signature = |inst| (f.op(inst), f.ty(inst), f.decor(inst), f.args(inst).len());
        let is_alike =
            |value: &Value| value.local().is_some_and(|inst| signature(inst) == signature(first));
        let is_free = |inst| f.single_use(inst).is_some() && !self.needs_wide_operand(inst);
        (values[1..].iter().all(is_alike)
            && values.iter().filter_map(|value| value.local()).all(is_free)
            && f.decor(first).without(Decor::RELAXED_PRECISION) == Decor::NONE
            && self.legality.effect(f, self.g, first) == Effect::Pure
            && !self.legality.is_convergent(f, self.g, first))
        .then_some(first)
    }

    /// Whether a `RelaxedPrecision` result is made from all the bits of an integer, as in an unpack,
    /// a conversion or a count of bits. New code on its operands would be relaxed too, and lose some.
    fn needs_wide_operand(&self, inst: Inst) -> bool {
        let is_relaxed = |value| self.f.decor_of(value).has(Decor::RELAXED_PRECISION);
        let is_wide = |&arg: &Value| self.int_type_of(arg).is_some() && !is_relaxed(arg);
        is_relaxed(inst.into())
            && self.f.args(inst).iter().any(is_wide)
            && !(self.int_type_of(inst.into()).is_some() && is_lanewise(self.f, self.g, inst))
    }

    /// One operand of each of these instructions.
    fn column(&self, values: &[Value], index: usize) -> Args {
        values
            .iter()
            .filter_map(|value| value.local())
            .map(|inst| self.f.arg(inst, index))
            .collect()
    }

    /// The plain type that all values have.
    fn common_type(&self, values: &[Value]) -> Option<Type> {
        let ty =
            self.type_of(*values.first()?).filter(|&ty| self.legality.is_plain_data(self.g, ty))?;
        values.iter().all(|&value| self.type_of(value) == Some(ty)).then_some(ty)
    }

    /// For instructions that are alike but for one operand: the first, and that operand's position.
    fn one_difference(&self, values: &[Value]) -> Option<(Inst, usize)> {
        let first = self.alike(values)?;
        let args = self.f.args(first);
        let differs = |&index: &usize| {
            let mut others = values[1..].iter().filter_map(|value| value.local());
            others.any(|inst| self.f.arg(inst, index) != args[index])
        };
        let mut differing = (0..args.len()).filter(differs);
        differing.next().filter(|_| differing.next().is_none()).map(|index| (first, index))
    }

    pub(super) fn select_operands(&mut self, condition: Value, a: Value, b: Value) -> Outcome {
        let (first, index) = self.one_difference(&[a, b])?;
        let choices = self.column(&[a, b], index);
        let (ty, lanes) = (self.common_type(&choices)?, self.lane_count(condition));
        let fits = match lanes {
            1 => {
                self.legality.can_select(self.g, ty)
                    && self.g.components(ty).1 <= self.lane_count(a)
            }
            _ => is_lanewise(self.f, self.g, first) && self.lane_count(choices[0]) == lanes,
        };
        let is_number = self.g.scalar_width(self.g.components(ty).0).is_some();
        (fits && is_number && self.is_here(&[a, b])).then(|| {
            let mut args = Args::from_slice(self.f.args(first));
            args[index] = self.emit(Op::Select, ty, &[condition, choices[0], choices[1]]);
            Rewrite::Inst(self.f.op(first), args)
        })
    }

    /// Whether these instructions are in the current block, so that no work moves into a loop.
    fn is_here(&self, values: &[Value]) -> bool {
        let block = self.f.block_of(self.inst);
        values.iter().all(|value| value.local().is_some_and(|inst| self.f.block_of(inst) == block))
    }

    pub(super) fn phi_of_operands(&mut self) -> Outcome {
        let (block, inputs) = (self.f.block_of(self.inst), self.f.args(self.inst));
        let (first, index) = self.one_difference(inputs)?;
        let ends_its_arm = |(input, &pred): (&Value, &Block)| {
            input.local().is_some_and(|input| self.f.block_of(input) == pred)
                && !self.tree.dominates(block, pred)
        };
        let choices = self.column(inputs, index);
        let ty = self.common_type(&choices)?;
        let is_narrow = self.g.scalar_width(self.g.components(ty).0).is_some()
            && self.g.components(ty).1 <= self.g.components(self.ty).1;
        let is_ready = is_narrow
            && !self.f.is_loop_header(block)
            && !self.f.decor(self.inst).has_others()
            && inputs.iter().zip(self.f.preds(block)).all(ends_its_arm);
        is_ready.then(|| {
            let mut args = Args::from_slice(self.f.args(first));
            args[index] = self.f.insert_phi(block, ty, &choices).into();
            Rewrite::Value(self.f.insert(At::Start(block), self.f.op(first), self.ty, &args).into())
        })
    }

    /// A vector constructed from one operation per lane.
    pub(super) fn vectorize(&mut self) -> Outcome {
        let lanes = Args::from_slice(self.f.args(self.inst));
        let first = self.alike(&lanes).filter(|&first| is_lanewise(self.f, self.g, first))?;
        if lanes.len() != self.g.components(self.ty).1 as usize || !self.is_here(&lanes) {
            return None;
        }
        let (mut op, mut args) = (self.f.op(first), Args::from_slice(self.f.args(first)));
        let skipped = if op == Op::ExtInst { 2 } else { 0 };
        let mut columns: Vec<Args> = (0..args.len()).map(|at| self.column(&lanes, at)).collect();
        let is_uniform = |column: &Args| column.iter().all(|&value| value == column[0]);
        if !columns[..skipped].iter().all(is_uniform) {
            return None;
        }
        let mut vectors = skipped..args.len();
        if op == Op::FMul
            && let Some(factor) = columns.iter().rposition(is_uniform)
        {
            columns.swap(factor, 1);
            (op, args[1], vectors) = (Op::VectorTimesScalar, columns[1][0], 0..1);
        }
        let types: Vec<Type> =
            vectors.clone().map(|at| self.common_type(&columns[at])).collect::<Option<_>>()?;
        let added = vectors.clone().filter(|&at| !self.is_free_vector(&columns[at])).count();
        (added < lanes.len()).then(|| {
            for (at, element) in vectors.zip(types) {
                let ty = self.g.vector_type(element, lanes.len() as u32);
                args[at] = self.emit(Op::CompositeConstruct, ty, &columns[at]);
            }
            Rewrite::Inst(op, args)
        })
    }

    /// Whether a vector of these scalars takes no more instructions than it leaves unused.
    fn is_free_vector(&self, scalars: &[Value]) -> bool {
        let source = |&scalar: &Value| self.extracted_lane(self.sole(scalar)?).map(|it| it.0);
        scalars.iter().all(|&scalar| self.is_constant(scalar))
            || (source(&scalars[0]).is_some()
                && scalars.iter().all(|it| source(it) == source(&scalars[0])))
    }

    /// One lane of an operation whose operands' lanes are at hand.
    pub(super) fn scalarize(&mut self, vector: Value, index: u32) -> Outcome {
        let inner = self.alike(&[vector]).filter(|&inner| is_lanewise(self.f, self.g, inner))?;
        let mut args = Args::from_slice(self.f.args(inner));
        let mut missing = None;
        for (at, arg) in args.iter_mut().enumerate() {
            if self.lane_count(*arg) > 1 {
                match self.lane(*arg, index).scalar {
                    Some(scalar) => *arg = scalar,
                    None if missing.is_none() => missing = Some(at),
                    // A second extract would cost more than the one that goes.
                    None => return None,
                }
            }
        }
        if !self.is_here(&[vector]) {
            return None;
        }
        if let Some(at) = missing {
            let element = self.g.components(self.common_type(&[args[at]])?).0;
            args[at] = self.emit(Op::CompositeExtract, element, &[args[at], Value::Literal(index)]);
        }
        let op = self.f.op(inner);
        Some(Rewrite::Inst(if op == Op::VectorTimesScalar { Op::FMul } else { op }, args))
    }
}
