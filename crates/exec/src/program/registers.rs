//! The registers of one subgroup.

use super::{Arg, Move, Operation, Slot};
use spirula_scalar::Scalar;
use std::cell::Cell;

/// One bit for each lane.
pub type Mask = u32;

pub const SUBGROUP_SIZE: u32 = Mask::BITS;

/// Runs a common operation on 32-bit operands, and says whether that was all. If an operand is
/// undefined or a lane has no result, the general way must redo it.
pub type Kernel = fn(&mut Registers, &Operation, Mask) -> bool;

/// The lanes of a mask, ascending.
#[inline(always)]
pub fn lanes(mut mask: Mask) -> impl Iterator<Item = u32> + Clone {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros());
        mask &= mask.wrapping_sub(1);
        lane
    })
}

pub struct Registers {
    /// All lanes of slot 0, then of slot 1, and so on.
    bits: Vec<u64>,
    /// For each slot, the lanes in which it is undefined.
    undefined: Vec<Mask>,
    width: usize,
    all: Mask,
}

impl Registers {
    /// Everything starts undefined.
    pub fn new(slots: u32, width: u32) -> Registers {
        Registers {
            bits: vec![0; slots as usize * width as usize],
            undefined: vec![!0; slots as usize],
            width: width as usize,
            all: Mask::MAX >> (Mask::BITS - width),
        }
    }

    pub fn all(&self) -> Mask {
        self.all
    }

    /// The bits of a register, even if it is undefined.
    #[inline(always)]
    pub fn raw(&self, slot: Slot, lane: u32) -> u64 {
        self.bits[slot as usize * self.width + lane as usize]
    }

    #[inline(always)]
    pub fn set_raw(&mut self, slot: Slot, lane: u32, bits: u64) {
        self.bits[slot as usize * self.width + lane as usize] = bits;
    }

    #[inline(always)]
    pub fn undefined(&self, slot: Slot) -> Mask {
        self.undefined[slot as usize]
    }

    /// Within `mask`, makes exactly the lanes of `undefined` undefined.
    #[inline(always)]
    pub fn mark(&mut self, slot: Slot, mask: Mask, undefined: Mask) {
        let lanes = &mut self.undefined[slot as usize];
        *lanes = *lanes & !mask | undefined & mask;
    }

    #[inline(always)]
    pub fn get(&self, slot: Slot, lane: u32) -> Option<u64> {
        (self.undefined(slot) >> lane & 1 == 0).then(|| self.raw(slot, lane))
    }

    #[inline(always)]
    pub fn set(&mut self, slot: Slot, lane: u32, bits: Option<u64>) {
        self.set_raw(slot, lane, bits.unwrap_or(0));
        self.mark(slot, 1 << lane, if bits.is_some() { 0 } else { !0 });
    }

    #[inline(always)]
    pub fn scalar(&self, arg: Arg, component: u32, lane: u32) -> Option<Scalar> {
        self.get(arg.at(component), lane).map(|bits| Scalar::new(arg.ty, bits))
    }

    /// Sets each component of `to` in each lane of `mask`.
    #[inline]
    pub fn fill(
        &mut self,
        to: Arg,
        mask: Mask,
        mut value: impl FnMut(&Self, u32, u32) -> Option<u64>,
    ) {
        for component in 0..to.len {
            for lane in lanes(mask) {
                let bits = value(self, component, lane);
                self.set(to.slot + component, lane, bits);
            }
        }
    }

    /// The lanes of `mask` in which a boolean is true.
    #[inline]
    pub fn true_lanes(&self, slot: Slot, mask: Mask) -> Mask {
        let row = &self.bits[slot as usize * self.width..][..self.width];
        mask & row.iter().rev().fold(0, |found, &bits| found << 1 | (bits & 1) as Mask)
    }

    #[inline]
    pub fn copy(&mut self, Move { to, from, len }: Move, mask: Mask) {
        for component in 0..len {
            self.mark(to + component, mask, self.undefined(from + component));
            self.combine([to + component, from + component, 0], mask, |bits, _| Some(bits));
        }
    }

    /// Computes the bits of one slot from two others, and says whether every lane had a result.
    #[inline(always)]
    pub fn combine(
        &mut self,
        slots: [Slot; 3],
        mask: Mask,
        operation: impl Fn(u64, u64) -> Option<u64>,
    ) -> bool {
        let cells = Cell::from_mut(&mut self.bits[..]).as_slice_of_cells();
        let row = |slot: Slot| &cells[slot as usize * self.width..][..self.width];
        let (to, a, b) = (row(slots[0]), row(slots[1]), row(slots[2]));
        let mut complete = true;
        let mut compute = |lane: usize| {
            let bits = operation(a[lane].get(), b[lane].get());
            complete &= bits.is_some();
            to[lane].set(bits.unwrap_or(0));
        };
        if mask == self.all {
            (0..self.width).for_each(compute);
        } else {
            lanes(mask).for_each(|lane| compute(lane as usize));
        }
        complete
    }
}
