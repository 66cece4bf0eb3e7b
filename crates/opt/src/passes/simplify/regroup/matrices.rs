//! Chooses where a vector enters a chain of matrices.
//!
//! ```text
//! desktop:  (A * B) * v   =>   A * (B * v)     32 multiplications in place of 80
//! mobile:   A * (B * v)   =>   (A * B) * v     for uniform A and B, which are multiplied once a draw
//! ```
//!
//! In a stage that decides depth the choice depends on the chain alone, not on what else uses its
//! parts. So two shaders that compute a position alike mostly still do; `docs/floats.md` has the limits.

use super::exact::before_abrupt_steps;
use super::{may_regroup, remark};
use crate::Tune;
use crate::prelude::*;
use spirula_analysis::{Costs, Loop, LoopNest};

/// The most products that one chain is split into. Matrices that are squared again and again would
/// otherwise double the code at each step.
const MAX_SPLITS: u32 = 8;
/// With more users than this, a product of two 4 by 4 matrices costs less than it saves.
const MAX_USERS: usize = 3;

/// A product of a matrix and a vector, either way round.
#[derive(Clone, Copy)]
struct Transform {
    op: Op,
    matrix: Value,
    vector: Value,
}

impl Transform {
    fn of(f: &Function, inst: Inst) -> Option<Transform> {
        match (f.op(inst), f.args(inst)) {
            (op @ Op::MatrixTimesVector, &[matrix, vector])
            | (op @ Op::VectorTimesMatrix, &[vector, matrix]) => {
                Some(Transform { op, matrix, vector })
            }
            _ => None,
        }
    }

    /// Two operands in the order of this product, given the one that is further from the vector.
    fn in_order(self, far: Value, near: Value) -> [Value; 2] {
        if self.op == Op::MatrixTimesVector { [far, near] } else { [near, far] }
    }
}

pub fn regroup_matrices(f: &mut Function, g: &mut Globals, context: &mut Context) {
    let is_transform = |&inst: &Inst| {
        Transform::of(f, inst).is_some() && may_regroup(f, g, &context.legality, inst)
    };
    let mut transforms: Vec<Inst> = Vec::new();
    for &block in f.dominators().pre_order() {
        transforms.extend(f.insts(block).filter(is_transform));
    }
    if transforms.is_empty() {
        return;
    }
    let is_mobile = context.options.tune == Some(Tune::Mobile);
    let mobile = is_mobile.then(|| Costs::new(f, g, &context.legality));
    let (nest, decides_depth) = (f.loops(), context.legality.features.decides_depth);
    // Elsewhere two copies of one chain may be grouped differently, and would then not tie.
    if !decides_depth {
        let exact = before_abrupt_steps(f, g, &context.legality);
        transforms.retain(|&inst| !exact.contains(inst));
    }
    let mut chains = Chains { f, g, context, mobile, nest: &nest, decides_depth, splits: 0 };
    for inst in transforms {
        chains.splits = 0;
        chains.split(inst);
        let has_joined = chains.join(inst).is_some();
        if chains.splits > 0 || has_joined {
            let message = match has_joined {
                true => "its uniform matrices are multiplied first",
                false => "its vector goes through one matrix after another",
            };
            remark(chains.f, chains.g, chains.context, inst, true, message);
        }
    }
}

struct Chains<'a> {
    f: &'a mut Function,
    g: &'a mut Globals,
    context: &'a mut Context,
    /// Where products of uniform matrices are free, what tells them from others.
    mobile: Option<Costs>,
    nest: &'a LoopNest,
    decides_depth: bool,
    /// In the current chain.
    splits: u32,
}

impl Chains<'_> {
    fn may_regroup(&self, inst: Inst) -> bool {
        may_regroup(self.f, self.g, &self.context.legality, inst)
    }

    fn loop_of(&self, inst: Inst) -> Option<Loop> {
        self.nest.loop_of(self.f.block_of(inst))
    }

    /// What a loop computes may be uniform, and yet not one value for the whole draw.
    fn is_free(&self, value: Value) -> bool {
        self.mobile.as_ref().is_some_and(|costs| costs.is_uniform(self.f, value))
            && value.local().is_none_or(|def| self.loop_of(def).is_none())
    }

    /// Whether a product of matrices goes once its users are split.
    fn is_worth_splitting(&self, product: Inst) -> bool {
        let f = &*self.f;
        let multiplies = |it| Transform::of(f, it).is_some() || f.op(it) == Op::MatrixTimesMatrix;
        f.users(product).nth(MAX_USERS).is_none() && f.users(product).all(multiplies)
    }

    /// `(A * B) * v` becomes `A * (B * v)`, and so on for `A` and `B`.
    fn split(&mut self, inst: Inst) -> Option<()> {
        let transform = Transform::of(self.f, inst)?;
        let product = self.f.def(transform.matrix, Op::MatrixTimesMatrix)?;
        if self.splits == MAX_SPLITS
            || !self.may_regroup(product)
            || self.is_free(transform.matrix)
            || self.loop_of(product) != self.loop_of(inst)
            || !(self.decides_depth || self.is_worth_splitting(product))
        {
            return None;
        }
        self.splits += 1;
        let &[left, right] = self.f.args(product) else { return None };
        let [far, near] = transform.in_order(left, right);
        // Between the two matrices a vector has a lane for each column of the left one.
        let lanes = self.g.member_count(self.f.type_of(self.g, left)?)?;
        let ty = self.g.vector_type(self.g.components(self.f.ty(inst)?).0, lanes);
        let args = transform.in_order(near, transform.vector);
        let inner = self.f.insert(At::Before(inst), transform.op, ty, &args);
        self.f.rewrite(inst, transform.op, &transform.in_order(far, inner.into()));
        self.remove_if_unused(product);
        self.split(inner);
        self.split(inst)
    }

    /// `A * (B * v)` becomes `(A * B) * v`, where that product is free. In a loop it would be so only
    /// if the driver hoisted it.
    fn join(&mut self, inst: Inst) -> Option<()> {
        let outer = Transform::of(self.f, inst)?;
        let first = outer.vector.local()?;
        let inner = Transform::of(self.f, first).filter(|inner| inner.op == outer.op)?;
        if !self.may_regroup(first)
            || self.loop_of(inst).is_some()
            || !self.is_free(outer.matrix)
            || !self.is_free(inner.matrix)
            || self.is_free(inner.vector)
        {
            return None;
        }
        let [left, right] = outer.in_order(outer.matrix, inner.matrix);
        let column = self.g.member_type(self.f.type_of(self.g, left)?, 0)?;
        let columns = self.g.member_count(self.f.type_of(self.g, right)?)?;
        let ty = self.g.intern_type(Op::TypeMatrix, &[column.operand(), Value::Literal(columns)]);
        let product = self.f.insert(At::Before(inst), Op::MatrixTimesMatrix, ty, &[left, right]);
        self.f.rewrite(inst, outer.op, &outer.in_order(product.into(), inner.vector));
        self.remove_if_unused(first);
        Some(())
    }

    fn remove_if_unused(&mut self, inst: Inst) {
        if !self.f.is_used(inst) {
            self.f.remove(inst);
        }
    }
}
