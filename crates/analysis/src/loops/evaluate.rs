//! Trip counts by running the few instructions that a loop's test depends on.

use super::{Evolution, Loop};
use crate::Legality;
use smallvec::SmallVec;
use spirula_ir::{Function, Globals, Inst, Type, Value};
use spirula_scalar::Scalar;
use spirula_spirv::{Glsl, Op};

/// The most instructions that a test may depend on.
const MAX_SLICE: usize = 24;

/// The type of a boolean, an integer or an IEEE float.
#[inline]
pub fn scalar_type(g: &Globals, ty: Type) -> Option<spirula_scalar::Type> {
    match (g[ty].op, g[ty].args.as_slice()) {
        (Op::TypeFloat, &[width]) => spirula_scalar::Type::float(width.word()),
        (Op::TypeInt, &[width, _]) => spirula_scalar::Type::int(width.word()),
        (Op::TypeBool, _) => Some(spirula_scalar::Type::Bool),
        _ => None,
    }
}

/// A scalar constant.
#[inline]
pub fn known_scalar(g: &Globals, value: Value) -> Option<Scalar> {
    let data = &g[value.global()?];
    let bits = match (data.op, data.args.as_slice()) {
        (Op::Constant, &[low]) => low.word().into(),
        (Op::Constant, &[low, high]) => u64::from(high.word()) << 32 | u64::from(low.word()),
        (Op::ConstantTrue, _) => 1,
        (Op::ConstantFalse | Op::ConstantNull, _) => 0,
        _ => return None,
    };
    Some(Scalar::new(scalar_type(g, data.ty?)?, bits))
}

/// The result of a scalar instruction, if `known` gives all its operands and it is defined for them.
pub fn fold_scalar(
    f: &Function,
    g: &Globals,
    legality: &Legality,
    inst: Inst,
    known: impl Fn(Value) -> Option<Scalar>,
) -> Option<Scalar> {
    let glsl = f.glsl(g, inst);
    let operands = glsl.map_or(f.args(inst), |glsl| glsl.1);
    let args: SmallVec<[Scalar; 4]> =
        operands.iter().map(|&arg| known(arg)).collect::<Option<_>>()?;
    let ty = scalar_type(g, f.ty(inst)?)?;
    let has_floats = ty.is_float() || args.iter().any(|arg| arg.ty.is_float());
    let result = match glsl {
        // A decoration may make a conversion saturate.
        _ if f.decor(inst).has_others() => return None,
        _ if has_floats && !legality.may_relax_float(f, inst) => return None,
        // Other functions are left to the simplifier, which knows their domains.
        Some((which, _))
            if !has_floats || matches!(which, Glsl::FAbs | Glsl::FMin | Glsl::FMax) =>
        {
            spirula_scalar::eval_glsl(which, ty, &args).ok()?
        }
        Some(_) => return None,
        None if f.op(inst) == Op::CopyObject => *args.first()?,
        None => spirula_scalar::eval(f.op(inst), ty, &args).ok()?,
    };
    Some(result).filter(|result| !ty.is_float() || result.to_f64().is_finite())
}

/// The instructions that a value depends on, operands first.
#[derive(Default)]
struct Slice {
    insts: SmallVec<[(Inst, Scalar); 8]>,
    /// Each header phi's place in `insts`, and its input from the back edge.
    phis: SmallVec<[(usize, Value); 2]>,
}

impl Slice {
    fn get(&self, g: &Globals, value: Value) -> Option<Scalar> {
        match value {
            Value::Local(inst) => self.insts.iter().find(|it| it.0 == inst).map(|it| it.1),
            _ => known_scalar(g, value),
        }
    }
}

impl Evolution<'_> {
    /// Adds `value` to the slice, with what it is in the first iteration.
    fn gather(&self, id: Loop, value: Value, slice: &mut Slice, depth: usize) -> Option<()> {
        if slice.get(self.g, value).is_some() {
            return Some(());
        }
        let inst = value.local().filter(|_| slice.insts.len() + depth < MAX_SLICE)?;
        let first = if self.f.op(inst) == Op::Phi {
            let (_, start, next) = self.recurrence(inst).filter(|found| found.0 == id)?;
            self.gather(id, start, slice, depth + 1)?;
            slice.phis.push((slice.insts.len(), next));
            slice.get(self.g, start)?
        } else {
            let operands = self.f.glsl(self.g, inst).map_or(self.f.args(inst), |glsl| glsl.1);
            operands.iter().try_for_each(|&arg| self.gather(id, arg, slice, depth + 1))?;
            fold_scalar(self.f, self.g, self.legality, inst, |arg| slice.get(self.g, arg))?
        };
        slice.insts.push((inst, first));
        Some(())
    }

    /// In how many iterations `condition` is `stays` before it first is not, if in at most `limit`.
    pub(super) fn evaluate(
        &self,
        id: Loop,
        condition: Value,
        stays: bool,
        limit: u64,
    ) -> Option<u64> {
        let (f, g, mut slice) = (self.f, self.g, Slice::default());
        self.gather(id, condition, &mut slice, 0)?;
        if slice.get(g, condition)? != Scalar::bool(stays) {
            return Some(0);
        }
        let mut gathered = 0;
        while let Some(&(_, next)) = slice.phis.get(gathered) {
            self.gather(id, next, &mut slice, 0)?;
            gathered += 1;
        }
        for count in 1..=limit {
            let nexts: SmallVec<[Scalar; 2]> =
                slice.phis.iter().map(|phi| slice.get(g, phi.1)).collect::<Option<_>>()?;
            let mut moved = false;
            for (&(at, _), next) in slice.phis.iter().zip(nexts) {
                moved |= std::mem::replace(&mut slice.insts[at].1, next) != next;
            }
            if !moved {
                return None;
            }
            for at in 0..slice.insts.len() {
                let inst = slice.insts[at].0;
                if f.op(inst) != Op::Phi {
                    slice.insts[at].1 =
                        fold_scalar(f, g, self.legality, inst, |arg| slice.get(g, arg))?;
                }
                if condition == inst.into() && slice.insts[at].1 != Scalar::bool(stays) {
                    return Some(count);
                }
            }
        }
        None
    }
}
