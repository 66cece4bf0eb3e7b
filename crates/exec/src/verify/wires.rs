//! What travels from one stage of a chain to the next.
//!
//! The runs of a stage show which of its outputs are constant, which are equal, and which the second
//! module fails to deliver. The next stage gets made-up inputs that are bound by just that. So no
//! primitive has to be assembled, and the search can steer each stage into all of its code.

use crate::inputs::mix;
use crate::outcome::{Outcome, Place};
use crate::program::{Field, Move, Port, PortKey, Program};
use spirula_scalar::Scalar;
use spirula_spirv::Decoration;
use std::collections::BTreeMap;

/// Devices have far fewer locations, so the bits from here up are free to tell inputs apart.
const LOCATION_BITS: u32 = 16;

/// One scalar between two stages, for all vertices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Wire {
    location: u32,
    component: u32,
    is_patch: bool,
}

impl Wire {
    fn of(port: &Port) -> Option<Wire> {
        let PortKey::Location { location, component, .. } = port.key else { return None };
        Some(Wire { location, component, is_patch: port.qualifiers.has(Decoration::Patch) })
    }
}

/// The defined values that the first module has put on a wire.
#[derive(Clone, Copy, Debug, Default)]
struct Seen {
    first: Option<Scalar>,
    varies: bool,
    /// Over all values, each with its run and vertex.
    fingerprint: u64,
    /// Whether the second module has ever put something else there.
    is_lost: bool,
}

#[derive(Debug, Default)]
pub struct Wires {
    seen: BTreeMap<Wire, Seen>,
    runs: u64,
}

/// The output at a place, and a number for its vertex within the run.
fn output_at<'a>(outcome: &Outcome<'a>, place: Place) -> Option<(&'a Port, u64)> {
    let (key, owner, event) = match place {
        Place::Output { invocation, key } => (key, invocation, 0),
        Place::Event { invocation, number, field: Field::Output(key), .. } => {
            (key, invocation, number)
        }
        Place::Shared { team, key } => (key, team, 0),
        _ => return None,
    };
    let PortKey::Location { element, .. } = key else { return None };
    let port = &outcome.program.outputs[outcome.output(key)?];
    Some((port, mix(mix(owner as u64, event as u64), element.into())))
}

impl Wires {
    /// Notes a run of the first module.
    pub fn observe(&mut self, outcome: &Outcome, places: &[Place]) {
        self.runs += 1;
        for wire in outcome.program.outputs.iter().filter_map(Wire::of) {
            self.seen.entry(wire).or_default();
        }
        for &place in places {
            if let Some((port, vertex)) = output_at(outcome, place)
                && let Some(value) = outcome.value(place)
                && let Some(seen) = Wire::of(port).and_then(|wire| self.seen.get_mut(&wire))
            {
                seen.varies |= *seen.first.get_or_insert(value) != value;
                let hash = mix(mix(mix(self.runs, vertex), value.ty as u64), value.bits);
                seen.fingerprint = seen.fingerprint.wrapping_add(hash);
            }
        }
    }

    /// Notes that the modules differ at a place. Returns whether only the next stage can see that.
    pub fn lose(&mut self, outcome: &Outcome, place: Place) -> bool {
        let port = output_at(outcome, place).map(|(port, _)| port);
        let wire = port.filter(|port| !port.qualifiers.has(Decoration::Offset)).and_then(Wire::of);
        let Some(wire) = wire else { return false };
        self.seen.entry(wire).or_default().is_lost = true;
        true
    }
}

/// What one module of the next stage gets.
#[derive(Clone, Copy)]
pub struct Feed<'a> {
    pub wires: &'a Wires,
    pub is_second: bool,
}

impl Feed<'_> {
    /// Binds the program's inputs. One that is taken off its list starts as undefined.
    pub fn connect(self, program: &mut Program) {
        let mut firsts = BTreeMap::new();
        for (&wire, seen) in &self.wires.seen {
            match seen.varies {
                true => _ = firsts.entry(seen.fingerprint).or_insert(wire),
                false => program.constant_inputs.extend(seen.first),
            }
        }
        for mut port in std::mem::take(&mut program.inputs) {
            let Some(seen) = Wire::of(&port).and_then(|wire| self.wires.seen.get(&wire)) else {
                program.inputs.push(port);
                continue;
            };
            let Some(value) = seen.first.filter(|_| !(seen.is_lost && self.is_second)) else {
                continue;
            };
            if !seen.varies && value.ty == program.types[port.ty].scalar {
                program.constants.push((program.slots, value.bits));
                program.variables.push(Move { to: port.slot, from: program.slots, len: 1 });
                program.slots += 1;
                continue;
            }
            // Equal outputs give equal inputs only if they are interpolated alike.
            if let PortKey::Location { location, component, .. } = &mut port.key
                && let Some(first) = firsts.get(&seen.fingerprint)
            {
                *location = first.location.wrapping_add(port.qualifiers.number() << LOCATION_BITS);
                *component = first.component;
            }
            program.inputs.push(port);
        }
    }
}
