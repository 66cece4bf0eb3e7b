//! What a run leaves behind.

use crate::Number;
use crate::events::Event;
use crate::hazards::Hazards;
use crate::inputs::{Dispatch, Inputs, Invocation};
use crate::memory::Memory;
use crate::program::{Field, Port, PortKey, Program};
use crate::types::{TypeId, byte_size};
use spirula_scalar::{Scalar, Type};
use spirula_spirv::Op;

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
    /// An output that is also an input, and so has a value in a program that never mentions it.
    Payload {
        invocation: usize,
        key: PortKey,
        ty: Type,
        initial: u64,
    },
    /// A part of the event with this number, which must be of this instruction.
    Event {
        invocation: usize,
        number: usize,
        op: Op,
        field: Field,
    },
    EventCount {
        invocation: usize,
    },
    /// An output of a whole patch or workgroup.
    Shared {
        team: usize,
        key: PortKey,
    },
    Memory {
        address: u64,
        ty: Type,
        signed: bool,
    },
}

impl Place {
    /// The invocation that it belongs to.
    pub fn invocation(self) -> Option<usize> {
        match self {
            Place::Discarded { invocation }
            | Place::Output { invocation, .. }
            | Place::Payload { invocation, .. }
            | Place::Event { invocation, .. }
            | Place::EventCount { invocation } => Some(invocation),
            Place::Shared { .. } | Place::Memory { .. } => None,
        }
    }
}

/// An invocation after its shader.
pub struct Finished {
    pub discarded: bool,
    /// Aligned with the program's outputs, or empty if it has none of its own.
    pub outputs: Vec<Option<u64>>,
    pub events: Vec<Event>,
}

pub struct Outcome<'a> {
    pub program: &'a Program,
    pub inputs: &'a Inputs<'a>,
    pub memory: Memory<'a>,
    pub invocations: Vec<Finished>,
    /// Of each patch or workgroup, aligned with the program's.
    pub shared_outputs: Vec<Vec<Option<u64>>>,
    /// Instructions, summed over invocations.
    pub executed: u64,
    pub steps: u64,
    /// By block.
    pub reached: Vec<bool>,
    pub hazards: Hazards,
    pub printed: Vec<String>,
    /// The size of the printed lines, the events and the outputs.
    pub held_bytes: u64,
}

impl<'a> Outcome<'a> {
    pub fn new(program: &'a Program, inputs: &'a Inputs<'a>, memory: Memory<'a>) -> Outcome<'a> {
        Outcome {
            program,
            inputs,
            memory,
            invocations: Vec::new(),
            shared_outputs: Vec::new(),
            executed: 0,
            steps: 0,
            reached: vec![false; program.blocks.len()],
            hazards: Hazards::default(),
            printed: Vec::new(),
            held_bytes: 0,
        }
    }

    /// Every stage output and event, and every scalar in memory that was written.
    pub fn places(&self) -> Vec<Place> {
        let (mut places, ports) = (Vec::new(), &self.program.outputs);
        for (invocation, finished) in self.invocations.iter().enumerate() {
            if self.program.stage.is_fragment() {
                places.push(Place::Discarded { invocation });
            }
            let ports = ports[..finished.outputs.len()].iter().filter(|_| !finished.discarded);
            places.extend(ports.map(|port| self.own_output(invocation, port)));
            for (number, event) in finished.events.iter().enumerate() {
                let operands = event.signal.operands.iter().map(|operand| operand.0);
                let outputs = self.program.outputs[..event.outputs.len()].iter();
                let outputs = outputs.map(|port| Field::Output(port.key));
                let fields = [Field::Happened].into_iter().chain(operands).chain(outputs);
                let op = event.signal.op;
                places.extend(fields.map(|field| Place::Event { invocation, number, op, field }));
            }
            places
                .extend(self.program.stage.has_events.then_some(Place::EventCount { invocation }));
        }
        for team in 0..self.shared_outputs.len() {
            places.extend(ports.iter().map(|port| Place::Shared { team, key: port.key }));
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

    fn own_output(&self, invocation: usize, port: &Port) -> Place {
        let key = port.key;
        if !matches!(key, PortKey::Data(..)) {
            return Place::Output { invocation, key };
        }
        let at = Invocation { dispatch: Dispatch::of(0), group: [0; 3], index: invocation as u32 };
        let Scalar { ty, bits } = self.inputs.port(self.program, port, at);
        Place::Payload { invocation, key, ty, initial: bits }
    }

    /// The index of an output among the program's. Of several with one key, the first.
    pub fn output(&self, key: PortKey) -> Option<usize> {
        let at = self.program.outputs.partition_point(|port| port.key < key);
        (self.program.outputs.get(at)?.key == key).then_some(at)
    }

    pub fn event(&self, invocation: usize, number: usize, op: Op) -> Option<&Event> {
        self.invocations.get(invocation)?.events.get(number).filter(|event| event.signal.op == op)
    }

    /// The value at a place, and whether it is signed.
    fn signed_value(&self, place: Place) -> Option<(Scalar, bool)> {
        let types = &self.program.types;
        let typed =
            |(ty, bits): (TypeId, u64)| (Scalar::new(types[ty].scalar, bits), types.is_signed(ty));
        let among = |outputs: &[Option<u64>], key| {
            let at = self.output(key)?;
            Some(typed((self.program.outputs[at].ty, (*outputs.get(at)?)?)))
        };
        match place {
            Place::Discarded { invocation } => {
                Some((Scalar::bool(self.invocations.get(invocation)?.discarded), false))
            }
            Place::Payload { key, ty, initial, .. } if self.output(key).is_none() => {
                Some((Scalar::new(ty, initial), false))
            }
            Place::Output { invocation, key } | Place::Payload { invocation, key, .. } => {
                let finished = self.invocations.get(invocation)?;
                among(&finished.outputs, key).filter(|_| !finished.discarded)
            }
            Place::Event { invocation, number, op, field } => {
                let event = self.event(invocation, number, op);
                match field {
                    Field::Happened => Some((Scalar::bool(event.is_some()), false)),
                    Field::Operand { .. } => event?.operand(field).map(typed),
                    Field::Output(key) => among(&event?.outputs, key),
                }
            }
            Place::EventCount { invocation } => {
                let count =
                    self.invocations.get(invocation).map_or(0, |finished| finished.events.len());
                Some((Scalar::new(Type::I32, count as u64), false))
            }
            Place::Shared { team, key } => among(self.shared_outputs.get(team)?, key),
            Place::Memory { address, ty, signed } => {
                Some((Scalar::new(ty, self.memory.peek(address, byte_size(ty))?), signed))
            }
        }
    }

    /// The value at a place; `None` if it is undefined.
    pub fn value(&self, place: Place) -> Option<Scalar> {
        self.signed_value(place).map(|(value, _)| value)
    }

    /// The value at a place, for showing.
    pub fn number(&self, place: Place) -> Option<Number> {
        self.signed_value(place).map(|(value, signed)| Number::of(value, signed))
    }
}
