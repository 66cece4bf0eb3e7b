//! Pointers, loads, stores and atomics.
//!
//! An access chain that leaves its array is harmless until it is used: it gives an undefined
//! pointer, whose bits keep the index and the array's length for the message.

use super::{Machine, Subgroup};
use crate::error::{Result, Stop};
use crate::program::registers::{Mask, lanes};
use crate::program::{Bound, Index, Move, Operation, Slot};
use crate::races::Access;
use crate::types::{DESCRIPTOR_SHIFT, byte_size};
use spirula_scalar::{Scalar, Type, eval, eval_glsl};
use spirula_spirv::text::counted;
use spirula_spirv::{Glsl, Op};

fn out_of_range(index: i64, length: u64) -> u64 {
    let index = index.clamp(i32::MIN.into(), i32::MAX.into()) as u32;
    u64::from(index) << 32 | (length + 1).min(u32::MAX.into())
}

#[cold]
fn bad_pointer(bits: u64) -> Stop {
    match (bits as u32).checked_sub(1) {
        Some(length) => {
            let index = (bits >> 32) as i32;
            Stop::undefined(format_args!(
                "index {index} is out of range for {}",
                counted(length, "element")
            ))
        }
        None => Stop::undefined("an access through a null or undefined pointer or index"),
    }
}

impl Subgroup {
    /// The value of a pointer that is about to be used.
    #[inline]
    pub(super) fn pointer(&self, slot: Slot, lane: u32) -> Result<u64> {
        let usable = self.registers.get(slot, lane).filter(|&bits| bits != 0);
        usable.ok_or_else(|| bad_pointer(self.registers.raw(slot, lane)))
    }

    /// The running lanes whose writes to memory take effect.
    pub(super) fn writers(&self) -> Mask {
        self.control.mask & !self.helpers
    }

    pub(super) fn load_handles(&mut self, to: Slot, pointer: Slot, len: u32) -> Result<()> {
        for lane in lanes(self.control.mask) {
            let first = self.pointer(pointer, lane)?;
            for at in 0..len {
                let handle = first.wrapping_add(u64::from(at) << DESCRIPTOR_SHIFT);
                self.registers.set(to + at, lane, Some(handle));
            }
        }
        Ok(())
    }
}

impl Machine<'_, '_> {
    #[inline]
    pub(super) fn chain(
        &self,
        subgroup: &mut Subgroup,
        to: Slot,
        base: Slot,
        indices: &[Index],
        offset: u64,
    ) {
        let (mask, registers) = (subgroup.control.mask, &mut subgroup.registers);
        let mut undefined = registers.undefined(base) & mask;
        for lane in lanes(mask) {
            let start = registers.raw(base, lane);
            let follow = |pointer: u64, step: &Index| {
                let index = registers.scalar(step.value, 0, lane).ok_or(0u64)?.signed();
                let (array, distance) =
                    (pointer.wrapping_add(step.offset), (index as u64).wrapping_mul(step.stride));
                let length = match step.bound {
                    Bound::Count(count) => count.into(),
                    Bound::EndOfBuffer => {
                        self.inputs.bytes_left(array).div_ceil(step.stride.max(1))
                    }
                    Bound::None => return Ok(array.wrapping_add(distance)),
                };
                let inside = (index as u64) < length;
                if inside {
                    Ok(array.wrapping_add(distance))
                } else {
                    Err(out_of_range(index, length))
                }
            };
            let end = if undefined >> lane & 1 == 0 {
                indices.iter().try_fold(start, follow)
            } else {
                Err(start)
            };
            undefined |= Mask::from(end.is_err()) << lane;
            registers.set_raw(to, lane, end.map_or_else(|why| why, |end| end.wrapping_add(offset)));
        }
        registers.mark(to, mask, undefined);
    }

    /// A load or a store through a pointer to registers, which `assignment` turns into a move.
    #[inline]
    pub(super) fn local(
        &self,
        subgroup: &mut Subgroup,
        pointer: Slot,
        len: u32,
        assignment: impl Fn(Slot) -> Move,
    ) -> Result<()> {
        for lane in lanes(subgroup.control.mask) {
            let slot = subgroup.pointer(pointer, lane)?;
            if slot.saturating_add(len.into()) > self.program.slots.into() {
                return Err(bad_pointer(0));
            }
            let (Move { to, from, .. }, registers) =
                (assignment(slot as Slot), &mut subgroup.registers);
            (0..len).for_each(|at| registers.set(to + at, lane, registers.get(from + at, lane)));
        }
        Ok(())
    }

    /// Whether races are tracked and this address is raced for.
    #[inline]
    fn is_raced(&mut self, address: u64, invocation: u32, access: Access) -> bool {
        self.settings.races.as_mut().is_some_and(|races| races.note(address, invocation, access))
    }

    #[inline]
    pub(super) fn read(&mut self, address: u64, ty: Type, invocation: u32) -> Result<Option<u64>> {
        let bits = self.outcome.memory.read(address, byte_size(ty))?;
        let raced = self.is_raced(address, invocation, Access::Read);
        Ok(bits.filter(|_| !raced).map(|bits| bits & ty.mask()))
    }

    #[inline]
    pub(super) fn write(
        &mut self,
        address: u64,
        ty: Type,
        invocation: u32,
        bits: Option<u64>,
    ) -> Result<()> {
        let raced = self.is_raced(address, invocation, Access::Write);
        self.outcome.memory.write(address, byte_size(ty), bits.filter(|_| !raced))
    }

    pub(super) fn load(
        &mut self,
        subgroup: &mut Subgroup,
        to: Slot,
        pointer: Slot,
        scalars: &[(u64, Type)],
    ) -> Result<()> {
        for (slot, &(offset, ty)) in (to..).zip(scalars) {
            // Lanes often read the same address.
            let mut last = (0, None);
            for lane in lanes(subgroup.control.mask) {
                let start = subgroup.pointer(pointer, lane)?;
                if start != last.0 || self.settings.races.is_some() {
                    last =
                        (start, self.read(start.wrapping_add(offset), ty, subgroup.first + lane)?);
                }
                subgroup.registers.set(slot, lane, last.1);
            }
        }
        Ok(())
    }

    pub(super) fn store(
        &mut self,
        subgroup: &Subgroup,
        from: Slot,
        pointer: Slot,
        scalars: &[(u64, Type)],
    ) -> Result<()> {
        for lane in lanes(subgroup.writers()) {
            let start = subgroup.pointer(pointer, lane)?;
            for (slot, &(offset, ty)) in (from..).zip(scalars) {
                let bits = subgroup.registers.get(slot, lane);
                self.write(start.wrapping_add(offset), ty, subgroup.first + lane, bits)?;
            }
        }
        Ok(())
    }

    pub(super) fn array_length(
        &self,
        subgroup: &mut Subgroup,
        to: Slot,
        pointer: Slot,
        offset: u64,
        stride: u64,
    ) -> Result<()> {
        for lane in lanes(subgroup.control.mask) {
            let array = subgroup.pointer(pointer, lane)?.wrapping_add(offset);
            subgroup.registers.set(to, lane, self.inputs.bytes_left(array).checked_div(stride));
        }
        Ok(())
    }

    /// Lanes take their turns in ascending order.
    pub(super) fn atomic(
        &mut self,
        subgroup: &mut Subgroup,
        operation: &Operation,
        result_used: bool,
    ) -> Result<()> {
        use Op::*;
        let (op, to) = (operation.op, operation.to);
        let ty = if op == AtomicStore { operation.arg(1).ty } else { to.ty };
        let access = match op {
            AtomicLoad => Access::Read,
            AtomicStore | AtomicExchange | AtomicCompareExchange | AtomicCompareExchangeWeak => {
                Access::Write
            }
            _ if result_used => Access::Write,
            _ => Access::Commuting(op),
        };
        for lane in lanes(subgroup.control.mask) {
            let address = subgroup.pointer(operation.arg(0).slot, lane)?;
            let raced = self.is_raced(address, subgroup.first + lane, access);
            let old = self.outcome.memory.read(address, byte_size(ty))?.filter(|_| !raced);
            let [value, comparator] =
                [1, 2].map(|at| subgroup.registers.scalar(operation.arg(at), 0, lane));
            let new = updated(op, old.map(|bits| Scalar::new(ty, bits)), value, comparator)?;
            if op != AtomicLoad && subgroup.writers() >> lane & 1 != 0 {
                let new = new.filter(|_| !raced).map(|value| value.bits);
                self.outcome.memory.write(address, byte_size(ty), new)?;
            }
            if op != AtomicStore {
                subgroup.registers.set(to.slot, lane, old);
            }
        }
        Ok(())
    }
}

/// What an atomic leaves in memory.
fn updated(
    op: Op,
    old: Option<Scalar>,
    value: Option<Scalar>,
    comparator: Option<Scalar>,
) -> Result<Option<Scalar>> {
    use Op::*;
    let one = old.map(|old| Scalar::new(old.ty, 1));
    let core = |op, value: Option<Scalar>| eval(op, old?.ty, &[old?, value?]).ok();
    let glsl = |number| eval_glsl(number, old?.ty, &[old?, value?]).ok();
    Ok(match op {
        AtomicLoad => old,
        AtomicStore | AtomicExchange => value,
        AtomicCompareExchange | AtomicCompareExchangeWeak => old
            .zip(comparator)
            .and_then(|(old, expected)| if old == expected { value } else { Some(old) }),
        AtomicIIncrement => core(IAdd, one),
        AtomicIDecrement => core(ISub, one),
        AtomicIAdd => core(IAdd, value),
        AtomicISub => core(ISub, value),
        AtomicFAddEXT => core(FAdd, value),
        AtomicAnd => core(BitwiseAnd, value),
        AtomicOr => core(BitwiseOr, value),
        AtomicXor => core(BitwiseXor, value),
        AtomicSMin => glsl(Glsl::SMin),
        AtomicUMin => glsl(Glsl::UMin),
        AtomicFMinEXT => glsl(Glsl::NMin),
        AtomicSMax => glsl(Glsl::SMax),
        AtomicUMax => glsl(Glsl::UMax),
        AtomicFMaxEXT => glsl(Glsl::NMax),
        _ => return Err(Stop::unsupported(op)),
    })
}
