//! Operations on scalars and vectors, with operands that keep them defined.

use crate::Generator;
use crate::builder::Id;
use crate::interface::Stage;
use crate::types::{Scalar, Ty};

/// Floats are brought within this distance of zero before they are converted or stored.
const FLOAT_RANGE: i64 = 16;

impl Generator<'_, '_> {
    pub(crate) fn number(&mut self, scalar: Scalar, count: u32, depth: u32) -> Id {
        if self.choices.one_in(10) {
            let from = Scalar::random(self.choices);
            let value = self.value(&Ty::Basic(from, count), depth);
            return self.convert(value, from, scalar, count);
        }
        match scalar {
            Scalar::Bool => self.boolean(count, depth),
            Scalar::Int { .. } => self.integer(scalar, count, depth),
            Scalar::Float { .. } => self.float(scalar, count, depth),
        }
    }

    /// One of `ops` on fresh operands. A name without `Op` is of GLSL.std.450.
    fn any_of<const N: usize>(&mut self, ops: &[&str], ty: &Ty, depth: u32) -> Id {
        let operands: [Id; N] = self.values(ty, depth);
        match self.choices.pick(ops) {
            op if op.starts_with("Op") => self.op(op, ty, &operands),
            name => self.glsl(name, ty, &operands),
        }
    }

    fn with_constant(&mut self, op: &str, ty: &Ty, value: Id, constant: i64) -> Id {
        let constant = self.out.splat(ty, constant);
        self.op(op, ty, &[value, constant])
    }

    fn boolean(&mut self, count: u32, depth: u32) -> Id {
        let ty = &Ty::Basic(Scalar::Bool, count);
        match self.choices.below(10) {
            6 => self.any_of::<1>(&["OpLogicalNot"], ty, depth),
            7..9 => {
                let ops = ["OpLogicalAnd", "OpLogicalOr", "OpLogicalEqual", "OpLogicalNotEqual"];
                self.any_of::<2>(&ops, ty, depth)
            }
            9 if count == 1 => {
                let (vector, op) = (self.boolean(2, depth), self.choices.pick(&["OpAny", "OpAll"]));
                self.op(op, ty, &[vector])
            }
            kind => {
                let scalar = match kind {
                    5 => Scalar::random_float(self.choices),
                    _ => Scalar::random_int(self.choices),
                };
                let operands = self.values(&Ty::Basic(scalar, count), depth);
                self.compare(scalar, count, operands)
            }
        }
    }

    pub(crate) fn compare(&mut self, scalar: Scalar, count: u32, operands: [Id; 2]) -> Id {
        let relations =
            ["LessThan", "LessThanEqual", "GreaterThan", "GreaterThanEqual", "Equal", "NotEqual"];
        let relation = self.choices.index(relations.len());
        let prefix = match scalar {
            Scalar::Float { .. } => self.choices.pick(&["FOrd", "FOrd", "FUnord"]),
            _ if relation >= 4 => "I",
            _ => self.choices.pick(&["U", "S"]),
        };
        let op = format!("Op{prefix}{}", relations[relation]);
        self.op(&op, &Ty::Basic(Scalar::Bool, count), &operands)
    }

    fn integer(&mut self, scalar: Scalar, count: u32, depth: u32) -> Id {
        let ty = &Ty::Basic(scalar, count);
        match self.choices.below(16) {
            6..8 => self.any_of::<2>(&["OpBitwiseAnd", "OpBitwiseOr", "OpBitwiseXor"], ty, depth),
            8 => self.any_of::<1>(&["OpSNegate", "OpNot", "SAbs", "SSign"], ty, depth),
            9 => self.any_of::<2>(&["UMin", "UMax", "SMin", "SMax"], ty, depth),
            10..12 => self.divide(scalar, count, depth),
            12..14 => {
                let ([value, by], width) = (self.values(ty, depth), scalar.width());
                let by = match self.choices.one_in(3) {
                    true => self.with_constant("OpBitwiseAnd", ty, by, i64::from(width - 1)),
                    false => self.out.splat(ty, self.choices.pick(&[1, 2, 0, 4, width - 1]).into()),
                };
                let ops = ["OpShiftLeftLogical", "OpShiftRightLogical", "OpShiftRightArithmetic"];
                let op = self.choices.pick(&ops);
                self.op(op, ty, &[value, by])
            }
            5 => self.without_wrap(scalar, count, depth),
            14 if scalar.width() == 32 => self.bits(ty, depth),
            15 if *ty == Ty::UINT && self.converged() && self.has_subgroups() => {
                let (value, subgroup) = (self.value(ty, depth), self.out.uint(3));
                let text = self.out.instruction("OpGroupNonUniformIAdd", ty, &[subgroup]);
                self.out.value(&format!("{text} InclusiveScan {value}"))
            }
            _ => self.any_of::<2>(&["OpIAdd", "OpIAdd", "OpISub", "OpIMul"], ty, depth),
        }
    }

    /// Of a result that wraps neither as a signed nor as an unsigned number.
    pub(crate) fn promise_no_wrap(&mut self, result: Id) {
        self.require_extension("SPV_KHR_no_integer_wrap_decoration", 4);
        self.out.decorate(result, self.choices.pick(&["NoSignedWrap", "NoUnsignedWrap"]));
    }

    /// On an operand that a mask has made small, or that a branch has found so.
    fn without_wrap(&mut self, scalar: Scalar, count: u32, depth: u32) -> Id {
        let ty = &Ty::Basic(scalar, count);
        let op = self.choices.pick(&["OpIAdd", "OpIMul", "OpShiftLeftLogical"]);
        let (value, by) = (self.value(ty, depth), self.choices.between(1, 4).into());
        let promised = |this: &mut Self, small: Id| {
            let result = this.with_constant(op, ty, small, by);
            this.promise_no_wrap(result);
            result
        };
        if count == 1 && self.choices.one_in(2) {
            let limit = self.out.splat(ty, 8);
            let is_small = self.op("OpULessThan", &Ty::BOOL, &[value, limit]);
            return self.choose(ty, is_small, |this| promised(this, value));
        }
        let small = self.with_constant("OpBitwiseAnd", ty, value, 7);
        promised(self, small)
    }

    fn has_subgroups(&self) -> bool {
        self.interface.minor >= 3 && matches!(self.interface.stage, Stage::Compute { .. })
    }

    fn bits(&mut self, ty: &Ty, depth: u32) -> Id {
        let field = [17, 16].map(|limit| self.out.uint(self.choices.below(limit)));
        let [a, b] = self.values(ty, depth);
        match self.choices.below(4) {
            0 => self.op("OpBitFieldUExtract", ty, &[a, field[0], field[1]]),
            1 => self.op("OpBitFieldSExtract", ty, &[a, field[0], field[1]]),
            2 => self.op("OpBitFieldInsert", ty, &[a, b, field[0], field[1]]),
            _ => {
                let ops = ["OpBitCount", "OpBitReverse", "FindILsb", "FindUMsb", "FindSMsb"];
                self.any_of::<1>(&ops, ty, 0)
            }
        }
    }

    /// By a constant, by a value that is made odd, or by one that a branch has tested.
    fn divide(&mut self, scalar: Scalar, count: u32, depth: u32) -> Id {
        let ty = &Ty::Basic(scalar, count);
        let ops: &[&str] = match scalar.is_signed() {
            true => &["OpSDiv", "OpSRem", "OpSMod"],
            false => &["OpUDiv", "OpUMod"],
        };
        let (op, [value, divisor]) = (self.choices.pick(ops), self.values(ty, depth));
        match self.choices.below(4) {
            2 => {
                let small = self.with_constant("OpBitwiseAnd", ty, divisor, 15);
                let odd = self.with_constant("OpBitwiseOr", ty, small, 1);
                self.op(op, ty, &[value, odd])
            }
            3 if count == 1 => {
                let small = self.with_constant("OpBitwiseAnd", ty, divisor, 3);
                let usable = self.convert(small, scalar, Scalar::Bool, 1);
                self.choose(ty, usable, |this| this.op(op, ty, &[value, small]))
            }
            _ => {
                let divisor = self.choices.pick(&[2, 1, 3, 4, 7, 8, 16, -2, -3]);
                self.with_constant(op, ty, value, divisor)
            }
        }
    }

    fn float(&mut self, scalar: Scalar, count: u32, depth: u32) -> Id {
        let ty = &Ty::Basic(scalar, count);
        match self.choices.below(16) {
            3 if scalar == Scalar::FLOAT => self.rounded_by_addition(ty, depth),
            4 if scalar == Scalar::FLOAT => {
                // In the range of 16 bits, as a driver may use those.
                let operands = self.values::<2>(ty, depth).map(|value| self.tame(value, ty));
                let op = self.choices.pick(&["OpFAdd", "OpFMul"]);
                let result = self.op(op, ty, &operands);
                self.out.decorate(result, "RelaxedPrecision");
                result
            }
            5 => self.any_of::<1>(&["OpFNegate", "FAbs", "Floor", "Fract", "FSign"], ty, depth),
            6 => self.any_of::<2>(&["FMin", "FMax", "NMin", "Step"], ty, depth),
            7 => self.any_of::<3>(&["FMix", "Fma"], ty, depth),
            8 => {
                let [value, divisor] = self.values(ty, depth);
                let size = self.glsl("FAbs", ty, &[divisor]);
                let positive = self.with_constant("OpFAdd", ty, size, 1);
                match self.choices.below(3) {
                    0 => self.with_constant("OpFDiv", ty, value, 4),
                    1 => self.op("OpFDiv", ty, &[value, positive]),
                    _ => self.glsl("Sqrt", ty, &[positive]),
                }
            }
            9 if scalar.width() < 64 => self.any_of::<1>(&["Sin", "Cos", "Tanh"], ty, depth),
            10..12 => self.linear_algebra(scalar, count, depth),
            12..15 if scalar == Scalar::FLOAT && self.converged() => self.across_quad(count, depth),
            _ => {
                let result = self.any_of::<2>(&["OpFAdd", "OpFSub", "OpFMul"], ty, depth);
                if self.choices.one_in(10) {
                    self.out.decorate(result, "NoContraction");
                }
                result
            }
        }
    }

    /// `precise (x + 1000) - 1000`, which drops low bits of `x`. Regrouping changes most results too
    /// little to tell from rounding, but not this one. The rules leave larger terms alone anyway.
    fn rounded_by_addition(&mut self, ty: &Ty, depth: u32) -> Id {
        let (value, big) = (self.value(ty, depth), self.out.splat(ty, 1000));
        let small = self.tame(value, ty);
        ["OpFAdd", "OpFSub"].into_iter().fold(small, |value, op| {
            let result = self.out.emit(op, ty, &[value, big]);
            self.out.decorate(result, "NoContraction");
            result
        })
    }

    fn linear_algebra(&mut self, scalar: Scalar, count: u32, depth: u32) -> Id {
        let ty = &Ty::Basic(scalar, count);
        if count == 1 {
            let vector = Ty::Basic(scalar, self.choices.between(2, 4));
            let operands: [Id; 2] = self.values(&vector, depth);
            return self.op("OpDot", ty, &operands);
        }
        let vector = self.value(ty, depth);
        if scalar != Scalar::FLOAT || count == 4 || self.choices.one_in(2) {
            let factor = self.value(&Ty::Basic(scalar, 1), depth);
            return self.op("OpVectorTimesScalar", ty, &[vector, factor]);
        }
        let matrix = self.value(&Ty::Matrix(count), depth);
        match self.choices.one_in(2) {
            true => self.op("OpVectorTimesMatrix", ty, &[vector, matrix]),
            false => self.op("OpMatrixTimesVector", ty, &[matrix, vector]),
        }
    }

    /// In a fragment shader, a derivative or a sample that needs one.
    fn across_quad(&mut self, count: u32, depth: u32) -> Id {
        let ty = &Ty::Basic(Scalar::FLOAT, count);
        let Stage::Fragment { texture, texture_type, .. } = self.interface.stage else {
            return self.value(ty, depth);
        };
        if count < 4 {
            let value = self.value(ty, depth);
            return self.out.emit(self.choices.pick(&["OpDPdx", "OpDPdy"]), ty, &[value]);
        }
        let at = self.value(&Ty::Basic(Scalar::FLOAT, 2), depth);
        let image = self.out.value(&format!("OpLoad {texture_type} {texture}"));
        self.out.emit("OpImageSampleImplicitLod", ty, &[image, at])
    }

    /// Keeps floats from growing without bound in a loop.
    pub(crate) fn tame(&mut self, value: Id, ty: &Ty) -> Id {
        if !matches!(ty, Ty::Basic(Scalar::Float { .. }, _)) {
            return value;
        }
        let [low, high] = [-FLOAT_RANGE, FLOAT_RANGE].map(|limit| self.out.splat(ty, limit));
        self.glsl("NClamp", ty, &[value, low, high])
    }

    pub(crate) fn convert(&mut self, value: Id, from: Scalar, to: Scalar, count: u32) -> Id {
        use Scalar::*;
        let (source, ty) = (&Ty::Basic(from, count), &Ty::Basic(to, count));
        match (from, to) {
            _ if from == to => value,
            (Bool, _) => {
                let [one, zero] = [1, 0].map(|value| self.out.splat(ty, value));
                self.op("OpSelect", ty, &[value, one, zero])
            }
            (_, Bool) => {
                let op = if matches!(from, Int { .. }) { "OpINotEqual" } else { "OpFOrdLessThan" };
                let zero = self.out.splat(source, 0);
                self.op(op, ty, &[value, zero])
            }
            (Int { .. }, Int { .. }) if from.width() == to.width() => {
                self.op("OpBitcast", ty, &[value])
            }
            (Int { signed: false, .. }, Int { signed: false, .. }) => {
                self.op("OpUConvert", ty, &[value])
            }
            (Int { .. }, Int { .. }) => self.op("OpSConvert", ty, &[value]),
            (Int { signed, .. }, Float { .. }) => {
                let small = self.with_constant("OpBitwiseAnd", source, value, FLOAT_RANGE - 1);
                self.op(if signed { "OpConvertSToF" } else { "OpConvertUToF" }, ty, &[small])
            }
            (Float { .. }, _) => {
                let small = self.tame(value, source);
                let op = if matches!(to, Int { .. }) { "OpConvertFToS" } else { "OpFConvert" };
                self.op(op, ty, &[small])
            }
        }
    }
}
