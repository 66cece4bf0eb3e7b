//! The vocabulary of the rules: views of operands, and ways to give a result.

use super::{Outcome, Rewrite, Rules, becomes};
use crate::passes::simplify::constants;
use crate::passes::simplify::fold::{self, Floats};
use crate::prelude::*;
use spirula_analysis::Mark;
use spirula_scalar::{self as scalar, Scalar};
use spirula_spirv::Glsl;

impl Rules<'_> {
    #[inline]
    pub(super) fn arg(&self, index: usize) -> Value {
        self.f.arg(self.inst, index)
    }

    /// The instruction's two operands, as [`Rules::binary`] gives them.
    #[inline]
    pub(super) fn operands(&self) -> Option<(Value, Value)> {
        self.binary(self.inst.into(), self.f.op(self.inst))
    }

    #[inline]
    pub(super) fn type_of(&self, value: Value) -> Option<Type> {
        self.f.type_of(self.g, value)
    }

    #[inline]
    pub(super) fn is_vector(&self, ty: Type) -> bool {
        self.g[ty].op == Op::TypeVector
    }

    /// The number of lanes of a vector; 1 for any other value.
    #[inline]
    pub(super) fn lane_count(&self, value: Value) -> u32 {
        self.type_of(value).map_or(1, |ty| self.g.components(ty).1)
    }

    /// The type of each lane of an integer scalar or vector.
    #[inline]
    pub(super) fn int_type_of(&self, value: Value) -> Option<scalar::Type> {
        spirula_analysis::scalar_type(self.g, self.g.components(self.type_of(value)?).0)
            .filter(|ty| ty.is_int())
    }

    #[inline]
    pub(super) fn may_relax(&self, inst: Inst) -> bool {
        self.legality.may_relax_float(self.f, inst)
    }

    /// The definition of a value, if it has this opcode and no decoration changes its meaning.
    #[inline]
    pub(super) fn def(&self, value: Value, op: Op) -> Option<Inst> {
        self.f.def(value, op).filter(|&inst| !self.f.decor(inst).has_others())
    }

    #[inline]
    pub(super) fn unary(&self, value: Value, op: Op) -> Option<Value> {
        self.def(value, op).map(|inst| self.f.arg(inst, 0))
    }

    /// The operands of a definition, with a constant on the right if they commute.
    #[inline]
    pub(super) fn binary(&self, value: Value, op: Op) -> Option<(Value, Value)> {
        let &[a, b] = self.f.args(self.def(value, op)?) else { return None };
        let is_reversed =
            a.global().is_some() && Mark::Commutative.is_on(op) && !self.is_constant(b);
        Some(if is_reversed { (b, a) } else { (a, b) })
    }

    /// A value that is a float computation which may be regrouped.
    #[inline]
    pub(super) fn relaxed(&self, value: Value) -> Option<Value> {
        self.may_relax(value.local()?).then_some(value)
    }

    /// The operands of a GLSL.std.450 definition.
    pub(super) fn call<const N: usize>(&self, value: Value, op: Glsl) -> Option<[Value; N]> {
        let (found, args) = self.f.glsl(self.g, self.def(value, Op::ExtInst)?)?;
        (found == op).then(|| args.try_into().ok())?
    }

    /// A local value with one user, so that bypassing it there leaves it unused.
    #[inline]
    pub(super) fn sole(&self, value: Value) -> Option<Value> {
        let mut users = self.f.users(value.local()?);
        let first = users.next()?;
        users.all(|user| user == first).then_some(value)
    }

    /// Whether it is a constant, and not undefined.
    #[inline]
    pub(super) fn is_constant(&self, value: Value) -> bool {
        value.global().is_some_and(|global| match self.g[global].op {
            Op::Constant | Op::ConstantTrue | Op::ConstantFalse => true,
            Op::Undef => false,
            _ => self.g.constant(value).is_some(),
        })
    }

    /// A scalar constant, or the value of every lane of a vector constant.
    #[inline]
    pub(super) fn number(&self, value: Value) -> Option<Scalar> {
        constants::splatted(self.g, value.global()?)
    }

    #[inline]
    pub(super) fn bits(&self, value: Value) -> Option<u64> {
        self.number(value).map(|number| number.bits)
    }

    #[inline]
    pub(super) fn int(&self, value: Value) -> Option<i64> {
        self.number(value).map(Scalar::signed)
    }

    #[inline]
    pub(super) fn real(&self, value: Value) -> Option<f64> {
        self.number(value).map(Scalar::to_f64)
    }

    #[inline]
    pub(super) fn truth(&self, value: Value) -> Option<bool> {
        self.bits(value).map(|bits| bits != 0)
    }

    /// An operation on constants, with the instruction's result type.
    pub(super) fn fold(&mut self, op: Op, args: &[Value]) -> Option<Value> {
        fold::fold(self.g, op, self.ty, args, Floats::Any)
    }

    /// A constant of the instruction's result type with these bits in every lane.
    pub(super) fn splat(&mut self, bits: u64) -> Value {
        self.g.splat_constant(self.ty, bits)
    }

    /// Adds an instruction before the current one.
    pub(super) fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.f.insert(At::Before(self.inst), op, ty, args).into()
    }

    /// The result is `value`. An integer may differ in signedness.
    pub(super) fn equals(&self, value: Value) -> Outcome {
        if self.type_of(value)? == self.ty {
            Some(Rewrite::Value(value))
        } else if !matches!(self.f.op(self.inst), Op::Bitcast | Op::Phi)
            && self.differ_in_sign(value, self.inst.into())
        {
            becomes(Op::Bitcast, &[value])
        } else {
            None
        }
    }

    /// The result has these bits in every lane.
    pub(super) fn equals_bits(&mut self, bits: u64) -> Outcome {
        Some(Rewrite::Value(self.splat(bits)))
    }

    /// Whether two values are integers whose types differ in signedness at most.
    pub(super) fn differ_in_sign(&self, a: Value, b: Value) -> bool {
        self.int_type_of(a).is_some_and(|ty| self.int_type_of(b) == Some(ty))
            && self.lane_count(a) == self.lane_count(b)
    }

    /// The instruction becomes a GLSL.std.450 one, of the same import as `like`.
    pub(super) fn becomes_call(&self, like: Value, op: Glsl, args: &[Value]) -> Outcome {
        let head = [self.f.arg(like.local()?, 0), Value::Literal(op.0)];
        Some(Rewrite::Inst(Op::ExtInst, head.iter().chain(args).copied().collect()))
    }
}

/// Tries a pattern on two operands that commute.
#[inline]
pub(super) fn either<T>(
    a: Value,
    b: Value,
    mut pattern: impl FnMut(Value, Value) -> Option<T>,
) -> Option<T> {
    pattern(a, b).or_else(|| pattern(b, a))
}

/// The other of two operands that commute, if one is `known`.
#[inline]
pub(super) fn other((a, b): (Value, Value), known: Value) -> Option<Value> {
    either(a, b, |a, b| (a == known).then_some(b))
}
