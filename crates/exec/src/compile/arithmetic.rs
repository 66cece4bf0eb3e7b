//! The instructions inside a block: the table of all of them, and those that work on values.

use super::events::is_event;
use super::{Compiler, Value};
use crate::error::{Result, Stop};
use crate::machine::kernel_for;
use crate::program::{Action, Arg, Function, Leeway, Operation, Slot};
use crate::types::{Decorations, Shape, TypeId};
use spirula_scalar::{Conversion, Type};
use spirula_spirv::{Class, ExtSet, FPRoundingMode, Glsl, Id, Inst, Op, OpenCl, Views};

/// How many units in the last place a float result may be moved to imitate another rounding.
const JITTER_ULPS: f64 = 4.0;

impl Compiler<'_> {
    pub(super) fn instruction(&mut self, inst: Inst) -> Result<()> {
        use Op::*;
        let op = inst.op();
        match op {
            Nop
            | MemoryBarrier
            | LifetimeStart
            | LifetimeStop
            | AssumeTrueKHR
            | BeginInvocationInterlockEXT
            | EndInvocationInterlockEXT => Ok(()),
            Phi | Undef => self.result(inst).map(drop),
            Variable | UntypedVariableKHR => self.local_variable(inst),
            FunctionCall => self.call(inst),
            CopyObject | CopyLogical | ExpectKHR => self.same_value(inst),
            Bitcast | ConvertPtrToU | ConvertUToPtr | ConvertUToAccelerationStructureKHR => {
                self.reinterpret(inst)
            }
            PtrCastToGeneric | GenericCastToPtr | BufferPointerEXT => self.reinterpret(inst),
            GenericCastToPtrExplicit => {
                let cast = inst.as_generic_cast_to_ptr_explicit();
                let operation = self.operation(inst, cast.storage().0, &[cast.pointer()])?;
                self.emit(Action::CastPointer(operation));
                Ok(())
            }
            SizeOf => {
                let ty = self.pointee(inst.arg(0))?;
                let size = self.literal(self.size_of(ty))?;
                self.gather(inst, [(size, 1)])
            }
            GroupAsyncCopy => self.transfer(inst),
            CooperativeMatrixMulAddKHR
            | CooperativeMatrixLengthKHR
            | CooperativeMatrixLoadNV
            | CooperativeMatrixStoreNV
            | CooperativeMatrixMulAddNV
            | CooperativeMatrixLengthNV => self.cooperative(inst),
            FDot2MixAcc32VALVE | FDot2MixAcc16VALVE | FDot4MixAcc32VALVE => {
                self.apply(inst, Action::Whole)
            }
            CompositeExtract => self.extract(inst),
            CompositeInsert => self.insert(inst),
            CompositeConstruct | CompositeConstructReplicateEXT => self.construct(inst),
            VectorShuffle => self.shuffle(inst),
            Transpose => self.transpose(inst),
            VectorExtractDynamic | VectorInsertDynamic => self.apply(inst, Action::Component),
            Select => {
                let select = inst.as_select();
                self.escaping(select.if_true()).and(self.escaping(select.if_false()))?;
                self.apply(inst, Action::Select)
            }
            IAddCarry | ISubBorrow | UMulExtended | SMulExtended => {
                let operation = self.operation(inst, 0, inst.args())?;
                self.pair(operation.to.ty, operation)
            }
            Any | All | Dot | OuterProduct | VectorTimesMatrix | MatrixTimesVector
            | MatrixTimesMatrix => self.apply(inst, Action::Whole),
            SDot | UDot | SUDot => self.integer_dot(inst, 2),
            SDotAccSat | UDotAccSat | SUDotAccSat => self.integer_dot(inst, 3),
            PtrEqual | PtrNotEqual => {
                let op = if op == PtrEqual { IEqual } else { INotEqual };
                self.apply(inst, |operation| map(Operation { op, ..operation }))
            }
            ExtInst => match inst.ext_inst() {
                Some((ExtSet::Glsl, number)) => self.glsl(inst, Glsl(number)),
                Some((ExtSet::OpenCl, number)) => self.opencl(inst, OpenCl(number)),
                Some((ExtSet::DebugPrintf, _)) => self.print(inst),
                _ => {
                    let set = self.def(inst.as_ext_inst().set())?.string_arg(0);
                    Err(Stop::unsupported(format_args!("the instruction set {set:?}")))
                }
            },
            _ => match op.info().class {
                Class::Arithmetic
                | Class::Bit
                | Class::RelationalAndLogical
                | Class::Conversion
                    if inst.operands().all(|operand| operand.kind.is_id()) =>
                {
                    self.apply(inst, map)
                }
                Class::Memory => self.memory(inst),
                Class::Atomic => self.atomic(inst),
                Class::Image => self.image(inst),
                _ if is_event(op) => self.event(inst),
                _ if op.name().starts_with("OpRayQuery") => self.ray_query(inst),
                _ => self.group(inst),
            },
        }
    }

    /// Emits `inst` as an operation on all its arguments.
    fn apply(&mut self, inst: Inst, action: impl FnOnce(Operation) -> Action) -> Result<()> {
        let Decorations { rounding, saturates, .. } = self.decorated(inst.result_id());
        let converts = inst.op().info().class == Class::Conversion;
        let function = match converts && (saturates || rounding.is_some()) {
            true => Function::Conversion(Conversion { rounding, saturates }),
            false => Function::Core,
        };
        let operation = self.operation(inst, function.literal(), inst.args())?;
        // A few units in the last place of such a type are most of its value.
        let exact = converts && operation.to.ty.is_narrow()
            || matches!(
                inst.op(),
                Op::Select
                    | Op::FNegate
                    | Op::VectorExtractDynamic
                    | Op::VectorInsertDynamic
                    | Op::ConvertSToF
                    | Op::ConvertUToF
                    | Op::QuantizeToF16
            );
        self.emit_rounded(inst, operation, action, exact)
    }

    pub(super) fn emit_rounded(
        &mut self,
        inst: Inst,
        operation: Operation,
        action: impl FnOnce(Operation) -> Action,
        exact: bool,
    ) -> Result<()> {
        let to = operation.to;
        self.emit(action(operation));
        self.round(inst, to, exact)
    }

    /// Follows the step that computes `to` with its jitter, if that is asked for.
    pub(super) fn round(&mut self, inst: Inst, to: Arg, exact: bool) -> Result<()> {
        if !to.ty.is_float() {
            return Ok(());
        }
        let decorations = self.decorated(inst.result_id());
        let is_directed = decorations.rounding.is_some_and(|mode| mode != FPRoundingMode::RTE);
        if is_directed && inst.op().info().class != Class::Conversion {
            return Err(Stop::unsupported("a rounding mode on arithmetic"));
        }
        if self.source.jitter && !decorations.precise && (!exact || decorations.relaxed) {
            let precision = if decorations.relaxed { Type::F16 } else { to.ty };
            let relative_error = JITTER_ULPS / (1u64 << precision.fraction_bits()) as f64;
            self.emit(Action::Jitter(
                to,
                Leeway { relative_error, keeps_specials: self.keeps_specials },
            ));
        }
        Ok(())
    }

    /// Makes the result of `inst` share the slots of a part of `whole`. That is safe because a
    /// value cannot be recomputed between an instruction that reads it and a use of that
    /// instruction's result.
    fn alias(&mut self, inst: Inst, whole: Value, offset: u32) -> Result<()> {
        let ty = self.ty(inst.type_id())?;
        if offset.saturating_add(self.len(ty)) > self.len(whole.ty) {
            return Err(Stop::malformed());
        }
        self.values[inst.index()] = Some(Value { ty, slot: whole.slot + offset, ..whole });
        Ok(())
    }

    fn same_value(&mut self, inst: Inst) -> Result<()> {
        let value = self.value(inst.arg(0))?;
        self.alias(inst, value, 0)
    }

    fn reinterpret(&mut self, inst: Inst) -> Result<()> {
        let (value, ty) = (self.value(inst.arg(0))?, self.ty(inst.type_id())?);
        let [from, to] = [value.ty, ty].map(|ty| self.program.types[ty].scalar.width());
        match inst.op() {
            _ if from == to => self.alias(inst, Value { view: None, known: None, ..value }, 0),
            Op::ConvertUToPtr if self.program.stage.is_kernel => {
                Err(Stop::unsupported("a pointer that is made from fewer than 64 bits"))
            }
            Op::Bitcast | Op::ConvertUToAccelerationStructureKHR => {
                let operation =
                    Operation { op: Op::Bitcast, ..self.operation(inst, 0, inst.args())? };
                self.emit_rounded(inst, operation, Action::Whole, true)
            }
            _ => self.apply(inst, |operation| map(Operation { op: Op::UConvert, ..operation })),
        }
    }

    fn extract(&mut self, inst: Inst) -> Result<()> {
        let extract = inst.as_composite_extract();
        let whole = self.value(extract.composite())?;
        let (_, offset) = self.program.types.part(whole.ty, extract.indexes())?;
        self.alias(inst, whole, offset)
    }

    fn insert(&mut self, inst: Inst) -> Result<()> {
        let result = self.result(inst)?;
        let insert = inst.as_composite_insert();
        let (ty, offset) = self.program.types.part(result.ty, insert.indexes())?;
        let part = Value { ty, slot: result.slot + offset, ..result };
        for (to, id) in [(result, insert.composite()), (part, insert.object())] {
            let assignment = self.assignment(to, id)?;
            self.emit(Action::Copy(assignment));
        }
        Ok(())
    }

    /// Fills the result of `inst` from runs of slots.
    pub(super) fn gather(
        &mut self,
        inst: Inst,
        runs: impl IntoIterator<Item = (Slot, u32)>,
    ) -> Result<()> {
        let result = self.result(inst)?;
        let (mut to, end) = (result.slot, result.slot + self.len(result.ty));
        let mut runs = runs.into_iter().peekable();
        while let Some((from, mut len)) = runs.next() {
            while let Some((_, more)) = runs.next_if(|&(next, _)| from != 0 && next == from + len) {
                len += more;
            }
            if len > end - to {
                return Err(Stop::malformed());
            }
            self.copy(to, from, len);
            to += len;
        }
        Ok(())
    }

    fn construct(&mut self, inst: Inst) -> Result<()> {
        let parts = inst.args().iter().map(|&id| self.escaping(id)).collect::<Result<Vec<_>>>()?;
        let runs: Vec<_> = parts.iter().map(|part| (part.slot, self.len(part.ty))).collect();
        let ty = self.ty(inst.type_id())?;
        let replicates = inst.op() != Op::CompositeConstruct || self.matrix_size(ty).is_some();
        let count = match runs[..] {
            [(_, len @ 1..)] if replicates => (self.len(ty) / len) as usize,
            _ => runs.len(),
        };
        self.gather(inst, runs.into_iter().cycle().take(count))
    }

    fn shuffle(&mut self, inst: Inst) -> Result<()> {
        let shuffle = inst.as_vector_shuffle();
        let (a, b) = (self.arg(shuffle.vector_1())?, self.arg(shuffle.vector_2())?);
        let source = |pick: u32| match pick.checked_sub(a.len) {
            None => a.at(pick),
            Some(pick) if pick < b.len => b.at(pick),
            Some(_) => 0,
        };
        self.gather(inst, shuffle.components().iter().map(|&pick| (source(pick), 1)))
    }

    fn transpose(&mut self, inst: Inst) -> Result<()> {
        let matrix = self.value(inst.arg(0))?;
        let Shape::Matrix { element, count: columns } = self.program.types[matrix.ty].shape else {
            return Err(Stop::malformed());
        };
        let rows = self.len(element);
        let source = |at| (matrix.slot + at % columns * rows + at / columns, 1);
        self.gather(inst, (0..rows * columns).map(source))
    }

    /// Emits an operation whose result holds two values as long as its first operand.
    fn pair(&mut self, second: Type, operation: Operation) -> Result<()> {
        if operation.to.len != 2 * operation.arg(0).len {
            return Err(Stop::malformed());
        }
        self.emit(Action::Pair(operation, second));
        Ok(())
    }

    fn integer_dot(&mut self, inst: Inst, operands: usize) -> Result<()> {
        let mut operation = self.operation(inst, 0, &inst.args()[..operands])?;
        for packed in operation.args.iter_mut().take(2).filter(|arg| arg.len == 1) {
            let to = Arg { slot: self.allocate(4)?, len: 4, ty: Type::I8 };
            let args = [std::mem::replace(packed, to)].into_iter().collect();
            self.emit(Action::Whole(Operation { op: Op::Bitcast, literal: 0, to, args }));
        }
        self.emit(Action::Whole(operation));
        Ok(())
    }

    fn glsl(&mut self, inst: Inst, number: Glsl) -> Result<()> {
        use Glsl as G;
        let ids = inst.as_ext_inst().operands();
        let action = match number {
            G::Modf | G::Frexp => return self.pair_through_pointer(inst, number),
            G::InterpolateAtCentroid | G::InterpolateAtSample | G::InterpolateAtOffset => {
                return self.interpolate(inst, number);
            }
            G::ModfStruct | G::FrexpStruct => {
                let (second, _) = self.program.types.part(self.ty(inst.type_id())?, &[1])?;
                let operation = self.operation(inst, number.0, ids)?;
                return self.pair(self.program.types[second].scalar, operation);
            }
            G::Determinant | G::MatrixInverse => Action::Whole,
            _ if (G::PackSnorm4x8..=G::Refract).contains(&number) => Action::Whole,
            _ => map,
        };
        let exact = matches!(
            number,
            G::Round
                | G::RoundEven
                | G::Trunc
                | G::Floor
                | G::Ceil
                | G::FAbs
                | G::FSign
                | G::Step
                | G::FMin
                | G::FMax
                | G::FClamp
                | G::NMin
                | G::NMax
                | G::NClamp
                | G::PackDouble2x32
                | G::UnpackHalf2x16
        );
        let operation = self.operation(inst, number.0, ids)?;
        self.emit_rounded(inst, operation, action, exact)
    }

    fn pair_through_pointer(&mut self, inst: Inst, number: Glsl) -> Result<()> {
        let &[x, pointer] = inst.as_ext_inst().operands() else { return Err(Stop::malformed()) };
        let (x, ty) = (self.arg(x)?, self.ty(inst.type_id())?);
        let second = self.pointee(pointer)?;
        if self.len(ty) != x.len || self.len(second) != x.len {
            return Err(Stop::malformed());
        }
        let to = Arg { slot: self.allocate(2 * x.len)?, len: 2 * x.len, ty: x.ty };
        let operation = Operation { op: Op::ExtInst, literal: number.0, to, args: [x][..].into() };
        self.pair(self.program.types[second].scalar, operation)?;
        let first = Value { ty, slot: to.slot, view: None, known: None };
        self.values[inst.index()] = Some(first);
        self.store(pointer, Value { ty: second, slot: to.slot + x.len, ..first })
    }

    /// The type that the pointer `id` is declared to point to.
    pub(super) fn pointee(&mut self, id: Id) -> Result<TypeId> {
        let pointer = self.lookup(id)?;
        match (pointer.view, &self.program.types[pointer.ty].shape) {
            (_, &Shape::Pointer { pointee: Some(pointee), .. }) => Ok(pointee),
            (Some(view), _) => Ok(view.ty),
            _ => Err(Stop::unsupported("this use of an untyped pointer")),
        }
    }
}

pub(super) fn map(mut operation: Operation) -> Action {
    if matches!(operation.op, Op::VectorTimesScalar | Op::MatrixTimesScalar) {
        // A cooperative matrix may hold integers.
        operation.op = if operation.to.ty.is_int() { Op::IMul } else { Op::FMul };
    }
    let kernel = kernel_for(&operation);
    Action::Map(operation, kernel)
}
