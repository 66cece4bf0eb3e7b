//! The vocabulary of the rules: views of operands, and ways to give a result.

use super::{Outcome, Rewrite, Rules, becomes};
use crate::passes::simplify::constants;
use crate::prelude::*;
use spirula_analysis::{Mark, Operation};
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

    /// The type of each lane of a scalar or a vector.
    #[inline]
    pub(super) fn lane_type(&self, value: Value) -> Option<scalar::Type> {
        spirula_analysis::scalar_type(self.g, self.g.components(self.type_of(value)?).0)
    }

    #[inline]
    pub(super) fn int_type_of(&self, value: Value) -> Option<scalar::Type> {
        self.lane_type(value).filter(|ty| ty.is_int())
    }

    #[inline]
    pub(super) fn may_relax(&self, inst: Inst) -> bool {
        self.legality.may_relax_float(self.f, inst)
    }

    /// Whether constants show that infinities or NaNs may matter to an instruction: one of its
    /// operands is such a number, or something that has only constants was not folded.
    pub(super) fn may_be_non_finite(&self, inst: Inst) -> bool {
        let (_, operands) = Operation::of(self.f, self.g, inst);
        let is_suspect = |&operand: &Value| match operand {
            Value::Local(def) => self.unfolded.contains(def),
            _ => constants::scalars(self.g, operand)
                .is_some_and(|lanes| lanes.iter().any(|lane| !lane.is_finite())),
        };
        operands.iter().any(is_suspect) || operands.iter().all(|&it| self.is_constant(it))
    }

    /// Whether the instruction may be computed in 16 bits, where ordinary values overflow.
    pub(super) fn may_be_half(&self) -> bool {
        self.f.decor(self.inst).has(Decor::RELAXED_PRECISION)
            || self.g.traits(self.ty).has(Traits::FLOAT16)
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
        if found == op { args.try_into().ok() } else { None }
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
    pub(super) fn truth(&self, value: Value) -> Option<bool> {
        self.bits(value).map(|bits| bits != 0)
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
        Some(Rewrite::Value(self.g.splat_constant(self.ty, bits)))
    }

    /// Whether two values are integers whose types differ in signedness at most.
    pub(super) fn differ_in_sign(&self, a: Value, b: Value) -> bool {
        self.int_type_of(a).is_some_and(|ty| self.int_type_of(b) == Some(ty))
            && self.lane_count(a) == self.lane_count(b)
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
