//! The operands of the actions that have many.

use super::{Arg, Operation, PortKey, Slot};
use crate::types::TypeId;
use spirula_spirv::Op;

/// A part of an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Field {
    /// That it took place.
    Happened,
    /// For a payload, the scalar is of what the operand points to.
    Operand { operand: u32, scalar: u32 },
    /// An output variable at that moment.
    Output(PortKey),
}

/// An instruction that is an [event](crate::events), decoded.
#[derive(Debug)]
pub struct Signal {
    pub op: Op,
    /// A call that may be dropped or merged with another gets its answer, and is no event.
    pub is_pure: bool,
    /// Sorted.
    pub operands: Vec<(Field, Slot, TypeId)>,
    /// The scalars that it gets back: a payload, whether a hit is accepted, or a call's result.
    pub replies: Vec<(Slot, TypeId)>,
}

/// Its components are dealt out to the lanes, row after row. Where that does not come out even,
/// the first ones are dealt again.
#[derive(Clone, Copy, Debug)]
pub struct Matrix {
    pub arg: Arg,
    pub rows: u32,
    pub columns: u32,
}

/// Where a matrix lies in memory.
#[derive(Clone, Copy, Debug)]
pub struct Storage {
    pub pointer: Slot,
    /// From one row or column to the next, in units of `unit` bytes.
    pub stride: Arg,
    pub unit: u64,
    /// In shared memory without a layout: the size of the array's scalars, which lie 8 bytes apart.
    pub spread: Option<u64>,
    pub column_major: bool,
}

#[derive(Clone, Debug)]
pub enum Cooperative {
    Load(Matrix, Storage),
    Store(Matrix, Storage),
    /// The last matrix is the first times the second, plus the third.
    MulAdd {
        matrices: [Matrix; 4],
        signed: [bool; 4],
        saturates: bool,
    },
}

/// A copy of `count` elements of `size` bytes. The first of each pair is the target's.
#[derive(Clone, Debug)]
pub struct Transfer {
    pub pointers: [Slot; 2],
    /// In elements.
    pub strides: [Arg; 2],
    pub count: Arg,
    pub size: u64,
    /// The workgroup makes one copy, and not each invocation its own.
    pub by_group: bool,
}

/// A subgroup instruction that spans the workgroup. `window` has the operand of each invocation.
#[derive(Clone, Debug)]
pub struct Collective {
    pub operation: Operation,
    pub window: u64,
}
