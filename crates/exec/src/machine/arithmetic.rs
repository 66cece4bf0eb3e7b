//! Operations on registers, and how undefined values flow through them.

use crate::error::{Result, Stop};
use crate::inputs::{mix, unit};
use crate::program::registers::{Kernel, Mask, Registers, lanes};
use crate::program::{Arg, Function, Leeway, Move, Operation};
use smallvec::SmallVec;
use spirula_scalar::{self as scalar, Fault, Scalar, Scalars, Type, float, int};
use spirula_spirv::{Glsl, Op, view};

pub fn kernel_for(operation: &Operation) -> Option<Kernel> {
    macro_rules! kernels {
        ($($function:path, $ty:ident -> $result:ident: $($op:ident)*;)*) => {
            match (operation.op, &operation.args[..], operation.to.ty) {
                $($((Op::$op, [Arg { ty: Type::$ty, .. }, Arg { ty: Type::$ty, .. }], Type::$result) => {
                    Some(|registers, operation, mask| {
                        registers.ordinary(operation, mask, |a, b| {
                            let (a, b) = (Scalar::new(Type::$ty, a), Scalar::new(Type::$ty, b));
                            $function(Op::$op, a, b).ok().map(|value| value.bits)
                        })
                    })
                })*)*
                _ => None,
            }
        };
    }
    kernels! {
        int::binary, I32 -> I32: IAdd ISub IMul UDiv UMod SDiv SMod BitwiseAnd BitwiseOr BitwiseXor
            ShiftLeftLogical ShiftRightLogical ShiftRightArithmetic;
        int::compare, I32 -> Bool: IEqual INotEqual ULessThan ULessThanEqual UGreaterThan
            UGreaterThanEqual SLessThan SLessThanEqual SGreaterThan SGreaterThanEqual;
        float::binary, F32 -> F32: FAdd FSub FMul FDiv;
        float::compare, F32 -> Bool: FOrdLessThan FOrdLessThanEqual FOrdGreaterThan
            FOrdGreaterThanEqual;
    }
}

impl Function {
    /// One component of a result.
    #[inline]
    pub fn eval(self, op: Op, ty: Type, args: &[Scalar]) -> Result<Scalar, Fault> {
        match self {
            Function::Core => scalar::eval(op, ty, args),
            // The specification leaves falling edges undefined, but many shaders rely on the formula,
            // which every driver uses. It gives the same for the negated operands.
            Function::Glsl(Glsl::SmoothStep)
                if ty.is_float()
                    && matches!(args, [from, to, _] if from.to_f64() > to.to_f64()) =>
            {
                let negated = |at: usize| Scalar::from_f64(ty, -args[at].to_f64());
                scalar::eval_glsl(Glsl::SmoothStep, ty, &[0, 1, 2].map(negated))
            }
            Function::Glsl(number) => scalar::eval_glsl(number, ty, args),
            Function::OpenCl(number) => scalar::eval_opencl(number, ty, args),
            Function::OpenClStored(number) => scalar::eval_opencl_stored(number, ty, args),
            Function::Conversion(how) => how.eval(op, ty, *args.first().ok_or(Fault::NotHandled)?),
        }
    }

    /// All `len` components of a result that depends on whole vectors.
    #[inline]
    pub fn eval_whole(
        self,
        op: Op,
        ty: Type,
        len: usize,
        args: &[&[Scalar]],
    ) -> Result<Scalars, Fault> {
        match self {
            Function::Glsl(number) => scalar::eval_glsl_whole(number, ty, len, args),
            Function::OpenCl(number) => scalar::eval_opencl_whole(number, ty, len, args),
            _ => scalar::eval_whole(op, ty, len, args),
        }
    }
}

/// A result, with `None` for an undefined one.
fn settle<T>(operation: &Operation, result: Result<T, Fault>) -> Result<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(Fault::UndefinedValue) => Ok(None),
        Err(Fault::DivisionByZero) => Err(Stop::undefined("division by zero")),
        Err(Fault::DivisionOverflow) => Err(Stop::undefined("a signed division overflows")),
        Err(Fault::NotHandled) => Err(match operation.function() {
            Function::Glsl(number) => {
                Stop::unsupported(format_args!("this use of GLSL.std.450 {number}"))
            }
            Function::OpenCl(number) | Function::OpenClStored(number) => {
                Stop::unsupported(format_args!("this use of OpenCL.std {number}"))
            }
            _ => Stop::unsupported(format_args!("this use of {}", operation.op)),
        }),
    }
}

/// The result of an operation that has an undefined operand. It is defined if the other operand
/// decides it, since optimizers turn `a && b` from a branch into an instruction.
fn with_undefined(op: Op, operands: [Option<Scalar>; 2]) -> Result<Option<u64>> {
    let known = operands[0].or(operands[1]);
    Ok(match op {
        Op::UDiv | Op::SDiv | Op::UMod | Op::SRem | Op::SMod => match operands[1] {
            None => return Err(Stop::undefined("division by an undefined value")),
            Some(Scalar { bits: 0, .. }) => return Err(Stop::undefined("division by zero")),
            Some(_) => None,
        },
        Op::LogicalAnd | Op::BitwiseAnd | Op::IMul => known.filter(|value| value.bits == 0),
        Op::LogicalOr | Op::BitwiseOr => known.filter(|value| value.bits == value.ty.mask()),
        _ => None,
    }
    .map(|value| value.bits))
}

impl Registers {
    #[inline(always)]
    fn ordinary(
        &mut self,
        operation: &Operation,
        mask: Mask,
        f: impl Fn(u64, u64) -> Option<u64>,
    ) -> bool {
        let (to, a, b) = (operation.to, operation.arg(0), operation.arg(1));
        (0..to.len).all(|component| {
            let slots = [to.slot + component, a.at(component), b.at(component)];
            self.mark(slots[0], mask, 0);
            (self.undefined(slots[1]) | self.undefined(slots[2])) & mask == 0
                && self.combine(slots, mask, &f)
        })
    }

    pub(super) fn map(&mut self, operation: &Operation, mask: Mask) -> Result<()> {
        let (to, args) = (operation.to, &operation.args[..operation.args.len().min(4)]);
        let (function, mut operands) = (operation.function(), [Scalar::default(); 4]);
        for component in 0..to.len {
            let undefined = args.iter().fold(0, |all, arg| all | self.undefined(arg.at(component)));
            for lane in lanes(mask & undefined) {
                let operands = [0, 1].map(|at| self.scalar(operation.arg(at), component, lane));
                self.set(to.slot + component, lane, with_undefined(operation.op, operands)?);
            }
            for lane in lanes(mask & !undefined) {
                for (operand, arg) in operands.iter_mut().zip(args) {
                    *operand = Scalar::new(arg.ty, self.raw(arg.at(component), lane));
                }
                let result = function.eval(operation.op, to.ty, &operands[..args.len()]);
                self.set(
                    to.slot + component,
                    lane,
                    settle(operation, result)?.map(|value| value.bits),
                );
            }
        }
        Ok(())
    }

    pub(super) fn pair(&mut self, operation: &Operation, second: Type, mask: Mask) -> Result<()> {
        let (to, len) = (operation.to.slot, operation.arg(0).len);
        for (component, lane) in (0..len).flat_map(|at| lanes(mask).map(move |lane| (at, lane))) {
            let [a, b] = [0, 1].map(|at| self.scalar(operation.arg(at), component, lane));
            let result = match (operation.glsl(), a, b) {
                (Some(number), Some(a), _) => scalar::eval_glsl_pair(number, second, a),
                (None, Some(a), Some(b)) => scalar::eval_pair(operation.op, a, b),
                _ => Err(Fault::UndefinedValue),
            };
            let pair = settle(operation, result)?;
            self.set(to + component, lane, pair.map(|pair| pair[0].bits));
            self.set(to + len + component, lane, pair.map(|pair| pair[1].bits));
        }
        Ok(())
    }

    /// Any undefined component makes all of the result undefined.
    pub(super) fn whole(&mut self, operation: &Operation, mask: Mask) -> Result<()> {
        const MAX_COMPONENTS: u32 = 64;
        let (to, args) = (operation.to, &operation.args[..]);
        if args.iter().any(|arg| arg.len > MAX_COMPONENTS) || to.len > MAX_COMPONENTS {
            return Err(Stop::malformed());
        }
        let slots = args.iter().flat_map(|arg| arg.slot..arg.slot + arg.len);
        let undefined = slots.fold(0, |all, slot| all | self.undefined(slot));
        (to.slot..to.slot + to.len).for_each(|slot| self.mark(slot, mask, !0));
        let mut operands: SmallVec<[Scalars; 3]> = args.iter().map(|_| Scalars::new()).collect();
        for lane in lanes(mask & !undefined) {
            for (all, arg) in operands.iter_mut().zip(args) {
                all.clear();
                all.extend(
                    (0..arg.len).map(|at| Scalar::new(arg.ty, self.raw(arg.slot + at, lane))),
                );
            }
            let slices: SmallVec<[&[Scalar]; 3]> = operands.iter().map(|all| &all[..]).collect();
            let result =
                operation.function().eval_whole(operation.op, to.ty, to.len as usize, &slices);
            for (slot, value) in (to.slot..).zip(settle(operation, result)?.iter().flatten()) {
                self.set(slot, lane, Some(value.bits));
            }
        }
        Ok(())
    }

    /// An undefined condition matters only where the two values differ.
    pub(super) fn select(&mut self, operation: &Operation, mask: Mask) {
        let [condition, a, b] = [0, 1, 2].map(|at| operation.arg(at));
        for component in 0..operation.to.len {
            let [to, condition, a, b] =
                [operation.to, condition, a, b].map(|arg| arg.at(component));
            let first = self.true_lanes(condition, mask);
            self.copy(Move { to, from: a, len: 1 }, first);
            self.copy(Move { to, from: b, len: 1 }, mask & !first);
            for lane in lanes(mask & self.undefined(condition)) {
                self.set(
                    to,
                    lane,
                    self.get(a, lane).filter(|&bits| self.get(b, lane) == Some(bits)),
                );
            }
        }
    }

    pub(super) fn component(&mut self, operation: &Operation, mask: Mask) -> Result<()> {
        let inserts = operation.op == Op::VectorInsertDynamic;
        let (vector, index) = (operation.arg(0), operation.arg(1 + usize::from(inserts)));
        for lane in lanes(mask) {
            let index = self.get(index.slot, lane).filter(|&index| index < vector.len.into());
            let outside = || Stop::undefined("a vector's index is out of range or undefined");
            let index = index.ok_or_else(outside)? as u32;
            self.fill(operation.to, 1 << lane, |registers, component, lane| {
                let from = match inserts {
                    true if component == index => {
                        operation.arg(view::VectorInsertDynamic::COMPONENT).slot
                    }
                    true => vector.at(component),
                    false => vector.at(index),
                };
                registers.get(from, lane)
            });
        }
        Ok(())
    }

    /// Replaces a float result by one that another implementation might give.
    pub(super) fn jitter(&mut self, arg: Arg, leeway: Leeway, noise: &mut u64, mask: Mask) {
        self.fill(arg, mask, |registers, component, lane| {
            *noise = mix(*noise, 0);
            let x = registers.scalar(arg, component, lane)?.to_f64();
            let nearby = match x {
                _ if x.is_finite() && x != 0.0 => {
                    x * (1.0 + leeway.relative_error * (2.0 * unit(*noise) - 1.0))
                }
                _ if leeway.keeps_specials || noise.is_multiple_of(2) => x,
                0.0 => -x,
                _ => [0.0, 1.0, -1.0, 1e4][(*noise >> 1) as usize % 4],
            };
            Some(Scalar::from_f64(arg.ty, nearby).bits)
        });
    }
}
