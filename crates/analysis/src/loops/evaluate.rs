//! Trip counts by running the few instructions that a loop's test depends on.

use super::{Evolution, Loop};
use crate::{Floats, Operation, fold_scalar, known_scalar};
use smallvec::SmallVec;
use spirula_ir::{Globals, Inst, Value};
use spirula_scalar::Scalar;
use spirula_spirv::{Glsl, Op};

/// The most instructions that a test may depend on.
const MAX_SLICE: usize = 24;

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
    /// The value of an instruction in one iteration. A count must also hold where the loop still runs
    /// on the device, so it rests on no function that devices approximate, on no float that must keep
    /// its bits, and on none that is not finite.
    fn step(&self, inst: Inst, slice: &Slice) -> Option<Scalar> {
        let (f, g) = (self.f, self.g);
        let result = fold_scalar(f, g, self.legality, inst, |arg| slice.get(g, arg))?;
        let (operation, operands) = Operation::of(f, g, inst);
        let is_float = |&arg: &Value| slice.get(g, arg).is_some_and(|it| it.ty.is_float());
        if !result.ty.is_float() && !operands.iter().any(is_float) {
            return Some(result);
        }
        let is_basic = matches!(
            operation,
            Operation::Core(_) | Operation::Glsl(Glsl::FAbs | Glsl::FMin | Glsl::FMax)
        );
        let is_relaxed = Floats::of(f, self.legality, inst) == Floats::Any;
        (is_basic && is_relaxed && result.is_finite()).then_some(result)
    }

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
            let (_, operands) = Operation::of(self.f, self.g, inst);
            operands.iter().try_for_each(|&arg| self.gather(id, arg, slice, depth + 1))?;
            self.step(inst, slice)?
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
                    slice.insts[at].1 = self.step(inst, &slice)?;
                }
                if condition == inst.into() && slice.insts[at].1 != Scalar::bool(stays) {
                    return Some(count);
                }
            }
        }
        None
    }
}
