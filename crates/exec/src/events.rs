//! Instructions that hand something to the rest of the pipeline: a vertex, a ray, a number of
//! workgroups; and calls of imported functions. Each invocation keeps a list of them with their
//! operands, and two modules must make the same list.

use crate::program::{PortKey, Slot};
use crate::types::TypeId;
use spirula_spirv::Op;
use std::rc::Rc;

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

/// Such an instruction, decoded.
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

pub struct Event {
    pub signal: Rc<Signal>,
    /// Aligned with the signal's.
    pub operands: Vec<Option<u64>>,
    /// Aligned with the program's, or empty if the instruction does not take them.
    pub outputs: Vec<Option<u64>>,
}

impl Event {
    /// The type and the bits of a scalar of an operand, if it is defined.
    pub fn operand(&self, field: Field) -> Option<(TypeId, u64)> {
        let all = &self.signal.operands;
        let at = all.binary_search_by_key(&field, |operand| operand.0).ok()?;
        Some((all[at].2, self.operands[at]?))
    }
}
