//! Builds the result of a rule.
//!
//! A rule speaks of one lane. Here its terms get their types, and it fails if a value has other lanes
//! or another signedness than its place allows.

use super::constants::Constants;
use super::{Rules, Term};
use crate::passes::simplify::constants::{from_scalars, scalars};
use crate::passes::simplify::rules::{Outcome, Rewrite};
use crate::prelude::*;
use crate::tools::comparison::Comparison;
use spirula_analysis::scalar_type;
use spirula_graph::Entity;

/// Nothing is added until the whole result is known to fit.
struct Plan {
    origin: Constants,
    /// The instructions to add, which will get the function's next indices.
    steps: SmallVec<[(Op, Type, Args); 2]>,
}

impl Rules<'_> {
    pub(super) fn build(&mut self, result: &Term, origin: Constants) -> Outcome {
        let mut plan = Plan { origin, steps: SmallVec::new() };
        match *result {
            Term::Matched(value) => self.equals(value),
            Term::Computed(_) => self.plan_value(&mut plan, result, self.ty).map(Rewrite::Value),
            _ => {
                let (op, args) = self.plan_instruction(&mut plan, result, self.ty)?;
                for (op, ty, args) in plan.steps {
                    self.emit(op, ty, &args);
                }
                Some(Rewrite::Inst(op, args))
            }
        }
    }

    /// A constant or a new instruction, of this type.
    fn plan_value(&mut self, plan: &mut Plan, term: &Term, ty: Type) -> Option<Value> {
        if let Term::Computed(inner) = term {
            let (element, count) = self.g.components(ty);
            return match self.compute(inner, scalar_type(self.g, element)?, plan.origin)?[..] {
                [number] => Some(self.g.splat_constant(ty, number.bits)),
                ref lanes if lanes.len() == count as usize => Some(from_scalars(self.g, ty, lanes)),
                _ => None,
            };
        }
        let (op, args) = self.plan_instruction(plan, term, ty)?;
        let inst = Inst::new(self.f.inst_limit() + plan.steps.len());
        plan.steps.push((op, ty, args));
        Some(inst.into())
    }

    fn plan_instruction(&mut self, plan: &mut Plan, term: &Term, ty: Type) -> Option<(Op, Args)> {
        let mut args = Args::new();
        let (op, operand_type, operands) = match *term {
            Term::Apply(op, operands) => (op, ty, operands),
            Term::Across(op, like, operands) => (op, self.type_of(like)?, operands),
            Term::Call(op, like, operands) => {
                args.extend([self.f.as_ext_inst(like.local()?).set(), Value::Literal(op.0)]);
                (Op::ExtInst, ty, operands)
            }
            _ => return None,
        };
        if self.g.components(operand_type).1 != self.g.components(ty).1 {
            return None;
        }
        for (at, operand) in operands.iter().enumerate() {
            let wanted = match (op, at) {
                (Op::VectorTimesScalar, 1) if self.is_vector(ty) => self.g.components(ty).0,
                (Op::VectorTimesScalar, 1) | (Op::MatrixTimesScalar, _) => return None,
                _ => operand_type,
            };
            args.push(match *operand {
                Term::Matched(value) if self.fits(value, op, at, wanted) => value,
                // Before SPIR-V 1.4 a select of vectors has its one condition in every lane.
                Term::Matched(lanes) if (op, at) == (Op::Select, view::Select::CONDITION) => {
                    self.splatted(lanes).filter(|&scalar| self.fits(scalar, op, at, wanted))?
                }
                // Only a value that exists can be the condition of a select.
                _ if (op, at) == (Op::Select, view::Select::CONDITION) => return None,
                _ => self.plan_value(plan, operand, wanted)?,
            });
        }
        // The sign of an infinity must not come to rest on that of a zero, which Vulkan does not keep:
        // glslang folds `1.0 / -0.0` to plus infinity.
        if let (Op::FDiv, [_, Term::Computed(_)], &[_, divisor]) = (op, operands, &args[..])
            && scalars(self.g, divisor)?.iter().any(|lane| lane.to_f64() == 0.0)
        {
            return None;
        }
        // A comparison has its constant on the right, where the readers of loops look for it.
        if let &[a, b] = &args[..]
            && let Some(test) = Comparison::new(op, a, b)
        {
            return Some((test.op()?, Args::from_slice(&[test.a, test.b])));
        }
        Some((op, args))
    }

    /// Whether a value may be operand `at` of an `op` whose operands should have the type `wanted`.
    fn fits(&self, value: Value, op: Op, at: usize, wanted: Type) -> bool {
        let Some(ty) = self.type_of(value) else { return false };
        let ((element, lanes), (wanted_element, wanted_lanes)) =
            (self.g.components(ty), self.g.components(wanted));
        match (op, at) {
            (Op::Select, view::Select::CONDITION) => {
                lanes == wanted_lanes || (lanes == 1 && self.legality.can_select(self.g, wanted))
            }
            _ if ty == wanted => true,
            (Op::Select | Op::UDiv | Op::UMod, _) => false,
            (Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic, 1) => {
                lanes == wanted_lanes
            }
            // Integers may differ in signedness.
            _ => {
                let lane = scalar_type(self.g, element).filter(|it| it.is_int());
                lanes == wanted_lanes
                    && lane.is_some()
                    && lane == scalar_type(self.g, wanted_element)
            }
        }
    }
}
