//! What a run leaves behind.

use crate::Number;
use crate::hazards::Hazards;
use crate::inputs::Inputs;
use crate::memory::Memory;
use crate::program::{PortKey, Program};
use crate::types::byte_size;
use spirula_scalar::{Scalar, Type};
use spirula_spirv::ExecutionModel;

/// A scalar that the world outside a shader can see. It means the same for any two programs that
/// ran on the same inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    /// Whether a fragment was killed, demoted, or a helper from the start.
    Discarded {
        invocation: usize,
    },
    Output {
        invocation: usize,
        key: PortKey,
    },
    Memory {
        address: u64,
        ty: Type,
        signed: bool,
    },
}

impl Place {
    /// The vertex or fragment that it belongs to.
    pub fn invocation(self) -> Option<usize> {
        match self {
            Place::Discarded { invocation } | Place::Output { invocation, .. } => Some(invocation),
            Place::Memory { .. } => None,
        }
    }
}

/// A vertex or a fragment after its shader.
pub struct Finished {
    pub discarded: bool,
    /// Aligned with the program's outputs.
    pub outputs: Vec<Option<u64>>,
}

pub struct Outcome<'a> {
    pub program: &'a Program,
    pub inputs: &'a Inputs<'a>,
    pub memory: Memory<'a>,
    pub invocations: Vec<Finished>,
    /// Instructions, summed over invocations.
    pub executed: u64,
    pub steps: u64,
    /// By block.
    pub reached: Vec<bool>,
    pub hazards: Hazards,
    pub printed: Vec<String>,
    pub printed_bytes: u64,
}

impl<'a> Outcome<'a> {
    pub fn new(program: &'a Program, inputs: &'a Inputs<'a>, memory: Memory<'a>) -> Outcome<'a> {
        Outcome {
            program,
            inputs,
            memory,
            invocations: Vec::new(),
            executed: 0,
            steps: 0,
            reached: vec![false; program.blocks.len()],
            hazards: Hazards::default(),
            printed: Vec::new(),
            printed_bytes: 0,
        }
    }

    /// Every stage output, and every scalar in memory that was written.
    pub fn places(&self) -> Vec<Place> {
        let mut places = Vec::new();
        for (invocation, finished) in self.invocations.iter().enumerate() {
            if self.program.model == ExecutionModel::Fragment {
                places.push(Place::Discarded { invocation });
            }
            let ports = self.program.outputs.iter().filter(|_| !finished.discarded);
            places.extend(ports.map(|port| Place::Output { invocation, key: port.key }));
        }
        let (types, mut done) = (self.inputs.types, 0);
        for byte in self.memory.written() {
            if byte < done {
                continue;
            }
            let (address, ty, signed) = match self.inputs.scalar_at(byte, |_, _| {}) {
                Some((address, ty)) => (address, types[ty].scalar, types.is_signed(ty)),
                None => (byte & !3, Type::I32, false),
            };
            places.push(Place::Memory { address, ty, signed });
            done = address + byte_size(ty);
        }
        places
    }

    /// The index of an output among the program's. Of several with one key, the first.
    pub fn output(&self, key: PortKey) -> Option<usize> {
        let at = self.program.outputs.partition_point(|port| port.key < key);
        (self.program.outputs.get(at)?.key == key).then_some(at)
    }

    /// The value at a place; `None` if it is undefined.
    pub fn value(&self, place: Place) -> Option<Scalar> {
        match place {
            Place::Discarded { invocation } => {
                Some(Scalar::bool(self.invocations.get(invocation)?.discarded))
            }
            Place::Output { invocation, key } => {
                let finished =
                    self.invocations.get(invocation).filter(|finished| !finished.discarded)?;
                let at = self.output(key)?;
                let ty = self.program.types[self.program.outputs[at].ty].scalar;
                Some(Scalar::new(ty, finished.outputs[at]?))
            }
            Place::Memory { address, ty, .. } => {
                Some(Scalar::new(ty, self.memory.peek(address, byte_size(ty))?))
            }
        }
    }

    /// The value at a place, for showing.
    pub fn number(&self, place: Place) -> Option<Number> {
        let signed = match place {
            Place::Discarded { .. } => false,
            Place::Output { key, .. } => {
                self.program.types.is_signed(self.program.outputs[self.output(key)?].ty)
            }
            Place::Memory { signed, .. } => signed,
        };
        Some(Number::of(self.value(place)?, signed))
    }
}
