//! The scalar identities of `spirula-rules`, and what their generated matcher calls: views of operands
//! here, and then [`conditions`], [`constants`] and [`build`].

mod build;
mod conditions;
mod constants;

use super::Rules;
use crate::prelude::*;
use spirula_analysis::Operation;
use spirula_scalar::{self as scalar, Scalar};
use spirula_spirv::Glsl;

#[allow(unused_variables, non_snake_case, clippy::all)]
mod generated {
    use super::super::{Outcome, Rules};
    use super::Term::*;
    use super::constants::Constants;
    use crate::prelude::{Op, Value};
    use spirula_analysis::Operation::{Core, Glsl as Extended};
    use spirula_spirv::Glsl;

    include!(concat!(env!("OUT_DIR"), "/table.rs"));
}

/// A rule's result or condition, once its pattern has matched.
#[derive(Clone, Copy)]
enum Term<'t> {
    Matched(Value),
    /// This number in every lane; 0 or 1 for a boolean.
    Number(f64),
    /// The number of bits in a lane.
    Width,
    /// An operation whose operands have the type of its result.
    Apply(Op, &'t [Term<'t>]),
    /// A comparison or a conversion, whose operands have the type of this value.
    Across(Op, Value, &'t [Term<'t>]),
    /// A GLSL.std.450 instruction, of the same import as this value.
    Call(Glsl, Value, &'t [Term<'t>]),
    /// A term of constants alone, which is evaluated now.
    Computed(&'t Term<'t>),
}

/// What a pattern's first tests ask of a value.
#[derive(Clone, Copy)]
struct Operand {
    value: Value,
    /// The opcode that defines it. Any kind of constant is `OpConstant`.
    op: Op,
    /// The number in every lane, or else a NaN. Patterns have only small numbers, which are exact here.
    number: f64,
    truth: Option<bool>,
}

impl Operand {
    const NONE: Operand =
        Operand { value: Value::Literal(0), op: Op::Nop, number: f64::NAN, truth: None };

    #[inline]
    fn is(self, number: f64) -> bool {
        self.number == number
    }

    #[inline]
    fn is_either(self, a: Op, b: Op) -> bool {
        self.op == a || self.op == b
    }
}

impl Rules<'_> {
    #[inline]
    fn operand(&self, value: Value) -> Operand {
        match value {
            Value::Local(inst) => {
                Operand { value, op: self.f.op(inst), number: f64::NAN, truth: None }
            }
            _ => self.global_operand(value),
        }
    }

    fn global_operand(&self, value: Value) -> Operand {
        match self.number_of_one_word(value) {
            Some(number) => Operand { value, op: Op::Constant, number, truth: None },
            None => self.other_global_operand(value),
        }
    }

    /// A 32-bit scalar constant, which most global operands are.
    #[inline]
    fn number_of_one_word(&self, value: Value) -> Option<f64> {
        let data = &self.g[value.global()?];
        let (Op::Constant, &[word]) = (data.op, data.args.as_slice()) else { return None };
        match self.g.shape(data.ty?) {
            Shape::Float { width: 32 } => Some(f32::from_bits(word.word()).into()),
            Shape::Int { width: 32, .. } => Some((word.word() as i32).into()),
            _ => None,
        }
    }

    #[inline(never)]
    fn other_global_operand(&self, value: Value) -> Operand {
        let (number, truth) = match self.number(value) {
            Some(Scalar { ty: scalar::Type::Bool, bits }) => (f64::NAN, Some(bits != 0)),
            Some(number) if number.ty.is_int() => (number.signed() as f64, None),
            Some(number) => (number.to_f64(), None),
            None if self.is_constant(value) => (f64::NAN, None),
            None => {
                let op = if self.g.is_undef(value) { Op::Undef } else { Op::Nop };
                return Operand { value, op, number: f64::NAN, truth: None };
            }
        };
        Operand { value, op: Op::Constant, number, truth }
    }

    /// The operands of the instruction under the rules, after the first `skipped`.
    #[inline(always)]
    fn root_operands<const N: usize>(&self, skipped: usize) -> Option<[Operand; N]> {
        let values: &[Value; N] = self.f.args(self.inst).get(skipped..)?.try_into().ok()?;
        let mut operands = [Operand::NONE; N];
        for (operand, &value) in operands.iter_mut().zip(values) {
            *operand = self.operand(value);
        }
        Some(operands)
    }

    #[inline]
    fn operands_of<const N: usize>(&self, value: Value, op: Operation) -> Option<[Value; N]> {
        match op {
            Operation::Core(op) => self.f.args(self.def(value, op)?).try_into().ok(),
            Operation::Glsl(op) => self.call(value, op),
        }
    }

    /// The operands of an `op`, and then those of a `swapped`, the other way round.
    #[inline]
    fn either_order(
        &self,
        value: Value,
        op: Operation,
        swapped: Operation,
    ) -> impl Iterator<Item = [Value; 2]> + use<> {
        let straight = self.operands_of(value, op);
        let reversed = if swapped == op { straight } else { self.operands_of(value, swapped) };
        straight.into_iter().chain(reversed.map(|[a, b]| [b, a]))
    }
}
