//! The algebraic rules. Those that treat every lane alike are data, in the [`table`]; those on
//! vectors, aggregates, phis and memory are code, by subject.
//!
//! A rule looks at one instruction and at the definitions of its operands, and names what is to
//! stand in its place. Rules do not make the code longer, and one that has added an instruction must
//! succeed.

mod aggregate;
mod bounds;
mod common;
mod compare;
mod convert;
mod geometry;
mod inserts;
mod lanes;
mod matching;
mod matrix;
mod memory;
mod phi;
mod select;
mod table;
mod vector;

pub(super) use inserts::Inserts;
pub(super) use phi::only_input;

pub(super) use aggregate::trace_member;

use super::facts::Facts;
use super::fold;
use crate::Goal;
use crate::prelude::*;
use crate::tools::comparison::is_comparison;
use spirula_analysis::{Floats, Legality};
use spirula_graph::{Dominators, Entity};

/// What stands in the place of an instruction.
#[derive(Debug)]
pub(super) enum Rewrite {
    /// A value of the same type.
    Value(Value),
    /// Another operation, with the same result type.
    Inst(Op, Args),
}

/// `None` where no rule applies.
type Outcome = Option<Rewrite>;

fn becomes(op: Op, args: &[Value]) -> Outcome {
    Some(Rewrite::Inst(op, Args::from_slice(args)))
}

/// One instruction under the rules.
pub(super) struct Rules<'a> {
    pub f: &'a mut Function,
    pub g: &'a mut Globals,
    pub legality: &'a Legality,
    pub goal: Goal,
    pub facts: &'a Facts,
    /// What is computed from constants alone and yet was not folded, such as `1.0 / 0.0`.
    pub unfolded: &'a EntitySet<Inst>,
    pub tree: &'a Dominators<Block>,
    pub inst: Inst,
    /// The type of its result.
    pub ty: Type,
}

impl Rules<'_> {
    #[inline]
    pub fn apply(&mut self) -> Outcome {
        let op = self.f.op(self.inst);
        match op {
            Op::Load | Op::Variable | Op::FunctionCall => return None,
            Op::Phi => return self.phi(),
            _ if self.f.decor(self.inst).has_others() => return None,
            Op::AccessChain | Op::InBoundsAccessChain => return self.access_chain(),
            Op::CopyObject => return self.equals(self.arg(0)),
            _ => {}
        }
        if !self.legality.is_plain_data(self.g, self.ty) {
            return self.on_special_type(op);
        }
        if self.f.args(self.inst).iter().all(|arg| arg.local().is_none()) {
            let floats = Floats::of(self.f, self.legality, self.inst);
            if let Some(value) = fold::fold(self.g, op, self.ty, self.f.args(self.inst), floats) {
                return self.equals(value);
            }
        }
        self.on_plain_data(op)
    }

    /// Pointers, images and storage-only numbers, which can only be passed on.
    fn on_special_type(&mut self, op: Op) -> Outcome {
        match op {
            Op::CompositeExtract => self.extract(),
            Op::Select => self.core_table(op),
            Op::Bitcast => self.equals(self.unary(self.arg(0), Op::Bitcast)?),
            Op::Image => self.equals(self.f.arg(self.def(self.arg(0), Op::SampledImage)?, 0)),
            _ => None,
        }
    }

    fn on_plain_data(&mut self, op: Op) -> Outcome {
        use Op::*;
        match op {
            Undef => Some(Rewrite::Value(self.g.undef(self.ty))),
            CompositeExtract | CompositeConstruct | CompositeInsert | VectorShuffle
                if self.legality.features.long_vectors =>
            {
                None
            }
            CompositeExtract => self.extract(),
            CompositeConstruct if self.is_vector(self.ty) => {
                self.rebuild_vector().or_else(|| self.vectorize())
            }
            CompositeInsert | VectorShuffle if self.is_vector(self.ty) => self.rebuild_vector(),
            CompositeInsert => self.insert(),
            CompositeConstruct => self.construct().or_else(|| self.construct_transposed()),
            VectorTimesMatrix | MatrixTimesVector | MatrixTimesMatrix
                if self.may_relax(self.inst) =>
            {
                self.matrix_product(op)
            }
            VectorExtractDynamic | VectorInsertDynamic => self.dynamic_lane(op),
            CopyLogical => self.copy_logical(),
            Transpose => self.equals(self.unary(self.arg(0), Transpose)?),
            Bitcast => self.bitcast(),
            Any | All => self.equals(self.splatted(self.arg(0))?),
            Dot => self.across_lanes(op),
            FMul | FNegate => self.core_table(op).or_else(|| self.across_lanes(op)),
            Select => self.core_table(op).or_else(|| self.select()),
            ExtInst => {
                let (function, _) = self.f.glsl(self.g, self.inst)?;
                self.glsl_table(function).or_else(|| self.across_lanes(op))
            }
            _ if is_comparison(op) => self.decided_comparison().or_else(|| self.core_table(op)),
            _ => self.core_table(op).or_else(|| self.constant_image_offset(op)),
        }
    }
}

/// The decorations of an instruction after a rewrite, which may bypass some of its operands.
pub(super) fn decor_after(f: &Function, inst: Inst, rewrite: &Rewrite, first_new: usize) -> Decor {
    let kept = match rewrite {
        Rewrite::Value(value) => std::slice::from_ref(value),
        Rewrite::Inst(_, args) => args.as_slice(),
    };
    let is_kept = |arg: &Value| {
        let mut new = (first_new..f.inst_limit()).map(Inst::new);
        kept.contains(arg) || new.any(|new| f.args(new).contains(arg))
    };
    let bypassed = f.args(inst).iter().filter(|arg| arg.local().is_some() && !is_kept(arg));
    bypassed.fold(f.decor(inst), |decor, &arg| decor.bypassing(f.decor_of(arg)))
}
