//! OpenCL.std, and the core instructions that only kernels have.

use super::arithmetic::map;
use super::{Compiler, Value};
use crate::error::{Result, Stop};
use crate::program::{
    Action, Arg, Bound, Collective, Function, Index, Operation, Scalars, Transfer,
};
use crate::types::{Packing, Shape, byte_size};
use smallvec::smallvec;
use spirula_scalar::{Conversion, Type};
use spirula_spirv::{FPRoundingMode, Id, Inst, Op, OpenCl as Cl, Scope, StorageClass, Views, view};

/// The subgroup instruction that does what one of OpenCL's does in a subgroup.
pub fn subgroup_form(op: Op) -> Option<Op> {
    use Op::*;
    Some(match op {
        GroupAll => GroupNonUniformAll,
        GroupAny => GroupNonUniformAny,
        GroupBroadcast => GroupNonUniformBroadcast,
        GroupIAdd | GroupIAddNonUniformAMD => GroupNonUniformIAdd,
        GroupFAdd | GroupFAddNonUniformAMD => GroupNonUniformFAdd,
        GroupFMin | GroupFMinNonUniformAMD => GroupNonUniformFMin,
        GroupUMin | GroupUMinNonUniformAMD => GroupNonUniformUMin,
        GroupSMin | GroupSMinNonUniformAMD => GroupNonUniformSMin,
        GroupFMax | GroupFMaxNonUniformAMD => GroupNonUniformFMax,
        GroupUMax | GroupUMaxNonUniformAMD => GroupNonUniformUMax,
        GroupSMax | GroupSMaxNonUniformAMD => GroupNonUniformSMax,
        GroupIMulKHR => GroupNonUniformIMul,
        GroupFMulKHR => GroupNonUniformFMul,
        GroupBitwiseAndKHR => GroupNonUniformBitwiseAnd,
        GroupBitwiseOrKHR => GroupNonUniformBitwiseOr,
        GroupBitwiseXorKHR => GroupNonUniformBitwiseXor,
        GroupLogicalAndKHR => GroupNonUniformLogicalAnd,
        GroupLogicalOrKHR => GroupNonUniformLogicalOr,
        GroupLogicalXorKHR => GroupNonUniformLogicalXor,
        _ => return None,
    })
}

impl Compiler<'_> {
    pub(super) fn opencl(&mut self, inst: Inst, number: Cl) -> Result<()> {
        let ids = inst.as_ext_inst().operands();
        let action = match number {
            Cl::prefetch => return Ok(()),
            Cl::printf => return self.printf(inst),
            _ if (Cl::vloadn..=Cl::vstorea_halfn_r).contains(&number) => {
                return self.vector_access(inst, number);
            }
            Cl::fract | Cl::modf | Cl::sincos | Cl::frexp | Cl::lgamma_r | Cl::remquo => {
                return self.with_stored_result(inst, number);
            }
            // Its last operand is the condition.
            Cl::select if self.arg(*ids.last().ok_or_else(Stop::malformed)?)?.len == 1 => {
                return self.scalar_select(inst);
            }
            Cl::shuffle | Cl::shuffle2 => Action::Whole,
            _ if (Cl::cross..=Cl::fast_normalize).contains(&number) => Action::Whole,
            _ => map,
        };
        let exact = matches!(
            number,
            Cl::fabs
                | Cl::ceil
                | Cl::floor
                | Cl::rint
                | Cl::round
                | Cl::trunc
                | Cl::fmin
                | Cl::fmax
                | Cl::fclamp
                | Cl::copysign
                | Cl::sign
                | Cl::step
                | Cl::select
                | Cl::bitselect
                | Cl::shuffle
                | Cl::shuffle2
        );
        let operation = self.operation(inst, Function::OpenCl(number).literal(), ids)?;
        self.emit_rounded(inst, operation, action, exact)
    }

    fn with_stored_result(&mut self, inst: Inst, number: Cl) -> Result<()> {
        let (&pointer, ids) =
            inst.as_ext_inst().operands().split_last().ok_or_else(Stop::malformed)?;
        let operation = self.operation(inst, Function::OpenCl(number).literal(), ids)?;
        let ty = self.pointee(pointer)?;
        let stored = self.temporary(ty)?;
        let (literal, to) = (Function::OpenClStored(number).literal(), self.as_arg(stored));
        self.emit(map(Operation { literal, to, ..operation.clone() }));
        self.emit_rounded(inst, operation, map, false)?;
        self.store(pointer, stored)
    }

    /// Unlike that of vectors, it tests all bits.
    fn scalar_select(&mut self, inst: Inst) -> Result<()> {
        let operation = self.operation(inst, 0, inst.as_ext_inst().operands())?;
        let [a, b, test] = [0, 1, 2].map(|at| operation.arg(at));
        let zero = Arg { slot: self.literal(0)?, ..test };
        let condition = self.compute(Op::INotEqual, 0, Type::Bool, &[test, zero])?;
        let args = smallvec![condition, b, a];
        self.emit(Action::Select(Operation { op: Op::Select, args, ..operation }));
        Ok(())
    }

    /// Emits a component-wise step of an instruction that takes several.
    pub(super) fn compute(&mut self, op: Op, literal: u32, ty: Type, args: &[Arg]) -> Result<Arg> {
        let to = Arg { slot: self.allocate(args[0].len)?, len: args[0].len, ty };
        self.emit(map(Operation { op, literal, to, args: args.into() }));
        Ok(to)
    }

    /// The `vload` and `vstore` instructions.
    fn vector_access(&mut self, inst: Inst, number: Cl) -> Result<()> {
        let loads =
            matches!(number, Cl::vloadn | Cl::vload_half | Cl::vload_halfn | Cl::vloada_halfn);
        let (value, first) = match loads {
            true => (self.operation(inst, 0, &[])?.to, view::ExtInst::OPERANDS),
            false => (self.arg(inst.arg(view::ExtInst::OPERANDS))?, view::ExtInst::OPERANDS + 1),
        };
        let ty = if number <= Cl::vstoren { value.ty } else { Type::F16 };
        let count =
            if number >= Cl::vloada_halfn { value.len.next_power_of_two() } else { value.len };
        let (size, pointer) = (byte_size(ty), self.allocate(1)?);
        let (index, base) = (self.arg(inst.arg(first))?, self.arg(inst.arg(first + 1))?.slot);
        let index =
            Index { value: index, offset: 0, stride: size * u64::from(count), bound: Bound::None };
        self.emit(Action::Chain { to: pointer, base, indices: smallvec![index], offset: 0 });
        self.spend(value.len)?;
        let scalars: Scalars = (0..value.len.into()).map(|at| (at * size, ty)).collect();
        self.check_bounds(pointer, &scalars);
        if loads && ty == value.ty {
            self.emit(Action::Load { to: value.slot, pointer, scalars });
        } else if loads {
            let halves = Arg { slot: self.allocate(value.len)?, ty, ..value };
            self.emit(Action::Load { to: halves.slot, pointer, scalars });
            self.emit(map(Operation {
                op: Op::FConvert,
                literal: 0,
                to: value,
                args: smallvec![halves],
            }));
        } else {
            // The mode follows the value, the offset and the pointer.
            let rounding = inst.as_ext_inst().operands().get(3).map(|&mode| FPRoundingMode(mode));
            let literal = Function::Conversion(Conversion { rounding, saturates: false }).literal();
            let from = if ty == value.ty {
                value
            } else {
                self.compute(Op::FConvert, literal, ty, &[value])?
            };
            self.emit(Action::Store { from: from.slot, pointer, scalars });
        }
        Ok(())
    }

    /// The text in the constant variable that a pointer was cast from, or is the start of.
    fn string_at(&self, mut pointer: Id) -> Option<String> {
        // Compilers write one or two steps.
        for _ in 0..8 {
            let def = self.module.def(pointer)?;
            if matches!(def.op(), Op::Variable | Op::UntypedVariableKHR) {
                let bytes = self.constant(super::variables::initializer(def))?.iter();
                let bytes: Vec<_> =
                    bytes.map_while(|byte| byte.filter(|&b| b != 0)).map(|b| b as u8).collect();
                return Some(String::from_utf8_lossy(&bytes).into());
            }
            pointer = def.id_operands().find(|&id| self.module.type_of(id).is_some())?;
        }
        None
    }

    fn printf(&mut self, inst: Inst) -> Result<()> {
        let unknown = || Stop::unsupported("this string in printf");
        let (&format, values) =
            inst.as_ext_inst().operands().split_first().ok_or_else(Stop::malformed)?;
        let (mut format, mut numbers) = (self.string_at(format).ok_or_else(unknown)?, Vec::new());
        self.spend(format.len() as u32)?;
        for &id in values {
            let ty = self.module.type_of(id).filter(|ty| ty.op() == Op::TypePointer);
            if ty.is_none_or(|ty| {
                ty.as_type_pointer().storage_class() != StorageClass::UniformConstant
            }) {
                numbers.push(id);
                continue;
            }
            let text = self.string_at(id).ok_or_else(unknown)?;
            self.spend((format.len() + text.len()) as u32)?;
            format = format.replacen("%s", &text.replace('%', "%%"), 1);
        }
        let args = numbers.into_iter().map(|id| self.arg(id)).collect::<Result<_>>()?;
        self.emit(Action::Print(format.trim_end_matches('\n').into(), args));
        let success = self.literal(0)?;
        self.gather(inst, [(success, 1)])
    }

    /// A pointer to memory that has a layout.
    fn byte_pointer(&mut self, id: Id) -> Result<Value> {
        let pointer = self.value(id)?;
        match pointer.view.map_or(self.plain_view(pointer, pointer.ty), Ok)?.packing {
            Packing::Explicit => Ok(pointer),
            Packing::Dense(_) => Err(Stop::unsupported("copying bytes of memory without a layout")),
        }
    }

    /// `OpCopyMemorySized` and `OpGroupAsyncCopy`.
    pub(super) fn transfer(&mut self, inst: Inst) -> Result<()> {
        let by_group = inst.op() == Op::GroupAsyncCopy;
        let [to, from, count, stride] = [0, 1, 2, 3].map(|at| inst.arg(at + usize::from(by_group)));
        let (target, source) = (self.byte_pointer(to)?, self.byte_pointer(from)?);
        let one = Arg { slot: self.literal(1)?, len: 1, ty: Type::I64 };
        let (mut size, mut strides) = (1, [one; 2]);
        if by_group {
            let element = self.pointee(to)?;
            size = self.size_of(element);
            // The stride is that of the global side.
            let shape = &self.program.types[target.ty].shape;
            let gathers = matches!(shape, Shape::Pointer { class: StorageClass::Workgroup, .. });
            strides[usize::from(gathers)] = self.arg(stride)?;
            self.gather(inst, [(one.slot, 1)])?;
        }
        let (pointers, count) = ([target.slot, source.slot], self.arg(count)?);
        self.emit(Action::Transfer(Box::new(Transfer {
            pointers,
            strides,
            count,
            size,
            by_group,
        })));
        Ok(())
    }

    /// One of OpenCL's group instructions, as `op` over a whole workgroup. Each invocation leaves
    /// its operand in a window, and between two barriers reads those of the others.
    pub(super) fn collective(&mut self, operation: Operation, scope: Option<Scope>) -> Result<()> {
        let value = operation.arg(0);
        if scope != Some(Scope::Workgroup) || !self.program.stage.is_kernel || value.len > 16 {
            return Err(Stop::unsupported("a group instruction of this scope"));
        }
        let window = self.window(StorageClass::Function, 8 * u64::from(value.len))?;
        let pointer = self.allocate(1)?;
        self.own_part(pointer, window)?;
        let scalars = (0..value.len.into()).map(|at| (8 * at, value.ty)).collect();
        self.emit(Action::Store { from: value.slot, pointer, scalars });
        self.emit(Action::Barrier);
        self.emit(Action::Collective(Box::new(Collective { operation, window })));
        self.emit(Action::Barrier);
        Ok(())
    }

    pub(super) fn pointer_difference(&mut self, inst: Inst) -> Result<()> {
        let (pointer, ty) = (self.lookup(inst.arg(0))?, self.pointee(inst.arg(0))?);
        let stride = self.element_stride(pointer, self.view(pointer, ty)?)?;
        let stride = Arg { slot: self.literal(stride)?, len: 1, ty: Type::I64 };
        let operation = self.operation(inst, 0, inst.args())?;
        let bytes = self.compute(Op::ISub, 0, Type::I64, &[operation.arg(0), operation.arg(1)])?;
        let elements = self.compute(Op::SDiv, 0, Type::I64, &[bytes, stride])?;
        self.emit(map(Operation { op: Op::SConvert, args: smallvec![elements], ..operation }));
        Ok(())
    }
}
