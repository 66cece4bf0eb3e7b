//! What a kernel does with bytes, and with its whole workgroup.

use super::group::Combiner;
use super::{Machine, Subgroup};
use crate::address::Address;
use crate::error::{Result, Stop};
use crate::inputs::Inputs;
use crate::program::registers::lanes;
use crate::program::{Arg, Collective, Operation, Program, Slot, Transfer, Window};
use spirula_scalar::{Scalar, Type};
use spirula_spirv::{GroupOperation, Op, StorageClass};

impl Program {
    pub(super) fn window_at(&self, address: u64) -> Option<Window> {
        let number = address.checked_sub(Address::SHARED)? >> Address::WINDOW_SHIFT;
        self.windows.get((number % Address::WINDOWS) as usize).copied()
    }
}

impl Machine<'_, '_> {
    /// Fails unless `size` bytes from `address` are within one variable or buffer.
    fn within_bounds(&self, address: u64, size: u64) -> Result<()> {
        let left = match self.program.window_at(address) {
            Some(window) => window.size.saturating_sub(address % window.room()),
            None if self.inputs.region(address).is_some() && Inputs::element(address) == 0 => {
                self.inputs.bytes_left(address)
            }
            None if (Address::DEVICE..Address::RESOURCES).contains(&address) => {
                self.inputs.bytes_left(address)
            }
            None => 0,
        };
        if size > left {
            return Err(Stop::undefined("an access is outside its buffer or variable"));
        }
        Ok(())
    }

    pub(super) fn check_bounds(&self, subgroup: &Subgroup, pointer: Slot, size: u64) -> Result<()> {
        lanes(subgroup.control.mask)
            .try_for_each(|lane| self.within_bounds(subgroup.pointer(pointer, lane)?, size))
    }

    pub(super) fn forget_bytes(
        &mut self,
        subgroup: &Subgroup,
        pointer: Slot,
        size: u64,
    ) -> Result<()> {
        self.charge(size / 32)?;
        for lane in lanes(subgroup.control.mask) {
            self.outcome.memory.forget(subgroup.pointer(pointer, lane)?, size);
        }
        Ok(())
    }

    /// `OpGenericCastToPtrExplicit`, whose literal is the storage class.
    pub(super) fn cast_pointer(&self, subgroup: &mut Subgroup, operation: &Operation) {
        subgroup.registers.fill(operation.to, subgroup.control.mask, |registers, _, lane| {
            let address = registers.get(operation.arg(0).slot, lane)?;
            let class =
                self.program.window_at(address).map_or(StorageClass::CrossWorkgroup, |w| w.class);
            Some(if class.0 == operation.literal { address } else { 0 })
        });
    }

    pub(super) fn transfer(&mut self, subgroup: &Subgroup, transfer: &Transfer) -> Result<()> {
        let Transfer { pointers, strides, count, size, by_group } = *transfer;
        for lane in lanes(subgroup.writers()).filter(|lane| !by_group || subgroup.first + lane == 0)
        {
            let undefined = || Stop::undefined("a copy has an undefined size or stride");
            let number = |arg: Arg| subgroup.registers.get(arg.slot, lane).ok_or_else(undefined);
            let count = number(count)?;
            let mut sides = [(0, 0); 2];
            for (side, (pointer, stride)) in sides.iter_mut().zip(pointers.into_iter().zip(strides))
            {
                *side = (subgroup.pointer(pointer, lane)?, number(stride)?.saturating_mul(size));
                if count > 0 {
                    let span = side.1.saturating_mul(count - 1).saturating_add(size);
                    self.within_buffer(side.0, span)?;
                }
            }
            // With a stride of 0 the bounds do not limit the count.
            self.charge(count.saturating_mul(size.max(1)).min(1 << 40).div_ceil(16))?;
            let invocation = subgroup.first + lane;
            for (element, byte) in (0..count).flat_map(|at| (0..size).map(move |byte| (at, byte))) {
                let [to, from] =
                    sides.map(|(start, stride)| start.wrapping_add(element * stride + byte));
                let bits = self.read(from, Type::I8, invocation)?;
                self.write(to, Type::I8, invocation, bits)?;
            }
        }
        Ok(())
    }

    /// Like [`Self::within_bounds`], in a shader too.
    fn within_buffer(&self, address: u64, size: u64) -> Result<()> {
        if self.program.stage.is_kernel {
            return self.within_bounds(address, size);
        }
        if size > self.inputs.bytes_left(address) {
            return Err(Stop::undefined("a copy reaches past its buffer"));
        }
        Ok(())
    }

    pub(super) fn collective(&mut self, subgroup: &mut Subgroup, work: &Collective) -> Result<()> {
        let (operation, size) = (&work.operation, self.inputs.workgroup_size(self.program));
        let (to, invocations) = (operation.to, self.inputs.invocations(self.program));
        self.charge(u64::from(invocations) * u64::from(to.len))?;
        let memory = &self.outcome.memory;
        let operand_of = |invocation: u64, component: u32| {
            let address = work.window + (invocation << Address::INVOCATION_SHIFT);
            let bits =
                memory.peek(address + 8 * u64::from(component), crate::types::byte_size(to.ty));
            bits.map(|bits| Scalar::new(to.ty, bits))
        };
        let combiner = match operation.op {
            Op::GroupNonUniformAll => Combiner::of(Op::GroupNonUniformLogicalAnd, to.ty),
            Op::GroupNonUniformAny => Combiner::of(Op::GroupNonUniformLogicalOr, to.ty),
            op => Combiner::of(op, to.ty),
        };
        subgroup.registers.fill(to, subgroup.control.mask, |registers, component, lane| {
            let Some(combiner) = combiner else {
                // A broadcast, from the invocation with these coordinates.
                let id = operation.arg(1);
                let source = (0..id.len.min(3)).rev().try_fold(0, |index, axis| {
                    let side = u64::from(size[axis as usize]);
                    Some(index * side + registers.get(id.at(axis), lane).filter(|&at| at < side)?)
                });
                return Some(operand_of(source?, component)?.bits);
            };
            let end = match GroupOperation(operation.literal) {
                GroupOperation::InclusiveScan => subgroup.first + lane + 1,
                GroupOperation::ExclusiveScan => subgroup.first + lane,
                _ => invocations,
            };
            combiner.over((0..end).map(|other| operand_of(other.into(), component)))
        });
        Ok(())
    }
}
