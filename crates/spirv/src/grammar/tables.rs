//! The generated tables, and the short constructors that their rows are written with.

use super::info::{
    Category, Enumerant, KindInfo, OpInfo, OperandSpec, Quantifier as Q, Requirements,
};
use super::names::{Capability as C, Class, Kind as K, Op};

/// A span of one of the pools: start and length.
#[derive(Clone, Copy, Debug)]
pub(super) struct S(u32, u16);

impl S {
    #[inline]
    pub(super) fn of<T>(self, pool: &'static [T]) -> &'static [T] {
        &pool[self.0 as usize..][..self.1 as usize]
    }

    pub(super) fn text(self) -> &'static str {
        &TEXT[self.0 as usize..][..self.1 as usize]
    }
}

/// In `ROW_OF_OPCODE`: no such opcode.
const N: u16 = u16::MAX;

const fn o(kind: K, quantifier: Q, name: S) -> OperandSpec {
    OperandSpec { kind, quantifier, name }
}

const fn r(first: u8, last: u8, capabilities: S, extensions: S) -> Requirements {
    Requirements { first, last, capabilities, extensions }
}

const fn e(value: u32, name: S, operands: S, requires: Requirements) -> Enumerant {
    Enumerant { value, name, operands, requires }
}

const fn k(kind: K, category: Category, name: S, enumerants: S, names: S) -> KindInfo {
    KindInfo { kind, category, name, enumerants, names }
}

const fn i(
    op: Op,
    class: Class,
    has_type: bool,
    has_result: bool,
    name: S,
    operands: S,
    requires: Requirements,
) -> OpInfo {
    OpInfo { op, class, has_type, has_result, name, operands, requires }
}

include!("generated/tables.rs");
