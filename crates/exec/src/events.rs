//! Instructions that hand something to the rest of the pipeline: a vertex, a ray, a number of
//! workgroups; and calls of imported functions. Each invocation keeps a list of them with their
//! operands, and two modules must make the same list.

use crate::program::{Field, Signal};
use crate::types::TypeId;
use std::rc::Rc;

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
