//! Images, and the instructions that involve other invocations or the host.

use super::opencl::subgroup_form;
use super::{Compiler, args_from};
use crate::error::{Result, Stop};
use crate::program::{Action, ImageAccess, Operation};
use crate::types::{Image, Shape};
use smallvec::SmallVec;
use spirula_spirv::{Class, Dim, Glsl, Id, ImageOperands, Inst, Kind, Op, Scope, Views, view};

impl Compiler<'_> {
    pub(super) fn image(&mut self, inst: Inst) -> Result<()> {
        let mut operands = inst.operands().peekable();
        let required = std::iter::from_fn(|| operands.next_if(|operand| operand.kind.is_id()));
        let ids: SmallVec<[Id; 3]> = required.map(|operand| operand.word()).collect();
        let mask = operands.next().filter(|operand| operand.kind == Kind::ImageOperands);
        let mut optional = SmallVec::new();
        for bit in
            (0..32).map(|bit| 1 << bit).filter(|bit| mask.is_some_and(|m| m.word() & bit != 0))
        {
            let count = ImageOperands(bit).info().map_or(0, |info| info.operands().len());
            for operand in operands.by_ref().take(count) {
                optional.push((bit, self.arg(operand.word())?));
            }
        }
        let ty = match inst.op() {
            Op::ImageTexelPointer => self.pointee(inst.as_image_access().image())?,
            _ => self.lookup(inst.arg(0))?.ty,
        };
        let mut image = match self.program.types[ty].shape {
            Shape::Image(image) => image,
            _ if inst.op() == Op::ImageSparseTexelsResident => {
                Image { texel: ty, dim: Dim::Buffer, arrayed: false, storage: false }
            }
            _ => return Err(Stop::unsupported(inst.op())),
        };
        let mut operation = self.operation(inst, 0, &ids)?;
        if self.program.stage.is_kernel {
            // The type of a kernel's image does not say what its texels are.
            image.texel = match inst.op() {
                Op::ImageWrite => self.lookup(inst.as_image_write().texel())?.ty,
                _ => self.ty(inst.type_id())?,
            };
        }
        if inst.op() == Op::ImageTexelPointer {
            // The pointer may be to a local copy of the image, and not to its descriptor.
            let handle = self.temporary(ty)?;
            self.load(inst.as_image_access().image(), handle)?;
            operation.args[0] = self.as_arg(handle);
        }
        self.emit(Action::Image(Box::new(ImageAccess { operation, image, optional })));
        Ok(())
    }

    /// Decodes barriers, derivatives and subgroup operations, and refuses everything else.
    pub(super) fn group(&mut self, inst: Inst) -> Result<()> {
        use Op::*;
        let op = inst.op();
        let scope = self
            .constant_scalar(inst.arg(view::GroupArithmetic::EXECUTION))
            .map(|scope| Scope(scope as u32));
        let in_fragment = self.program.stage.is_fragment();
        let has_operation = inst.operand(1).is_some_and(|o| o.kind == Kind::GroupOperation);
        if let Some(op) = subgroup_form(op) {
            let (literal, first) = if has_operation {
                (inst.arg(view::GroupArithmetic::OPERATION), view::GroupArithmetic::VALUE)
            } else {
                (0, 1)
            };
            let operation =
                Operation { op, ..self.operation(inst, literal, args_from(inst, first))? };
            if scope != Some(Scope::Subgroup) {
                return self.collective(operation, scope);
            }
            self.emit(Action::Group(operation));
            return Ok(());
        }
        let (literal, first) = match op {
            // A subgroup runs in lockstep anyway.
            ControlBarrier | GroupWaitEvents if scope == Some(Scope::Subgroup) => return Ok(()),
            ControlBarrier | GroupWaitEvents => {
                self.emit(Action::Barrier);
                return Ok(());
            }
            DemoteToHelperInvocation | IsHelperInvocationEXT => (0, 0),
            SubgroupBallotKHR
            | SubgroupFirstInvocationKHR
            | SubgroupReadInvocationKHR
            | SubgroupShuffleINTEL
            | SubgroupShuffleXorINTEL
            | SubgroupAllKHR
            | SubgroupAnyKHR
            | SubgroupAllEqualKHR => (0, 0),
            GroupNonUniformQuadAllKHR | GroupNonUniformQuadAnyKHR => (0, 0),
            _ if op.info().class == Class::Derivative && in_fragment => (0, 0),
            _ if !op.name().starts_with("OpGroupNonUniform") || scope != Some(Scope::Subgroup) => {
                return Err(Stop::unsupported(op));
            }
            _ if has_operation => {
                (inst.arg(view::GroupArithmetic::OPERATION), view::GroupArithmetic::VALUE)
            }
            _ => (0, 1),
        };
        let operation = self.operation(inst, literal, args_from(inst, first))?;
        self.emit(Action::Group(operation));
        Ok(())
    }

    pub(super) fn interpolate(&mut self, inst: Inst, number: Glsl) -> Result<()> {
        let (&input, place) =
            inst.as_ext_inst().operands().split_first().ok_or_else(Stop::malformed)?;
        let mut operation = self.operation(inst, number.0, place)?;
        let at_centre = self.temporary(self.ty(inst.type_id())?)?;
        self.load(input, at_centre)?;
        operation.args.insert(0, self.as_arg(at_centre));
        self.emit(Action::Group(operation));
        Ok(())
    }

    pub(super) fn print(&mut self, inst: Inst) -> Result<()> {
        let (&format, values) =
            inst.as_ext_inst().operands().split_first().ok_or_else(Stop::malformed)?;
        let format = self.def(format)?.string_arg(0);
        let args = values.iter().map(|&id| self.arg(id)).collect::<Result<_>>()?;
        self.emit(Action::Print(format.into(), args));
        Ok(())
    }
}
