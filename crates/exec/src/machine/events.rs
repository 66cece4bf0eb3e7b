//! Records [events](crate::events), and answers those that expect an answer.
//!
//! No other shader runs. What a trace or a call leaves in its payload is made up like an input, anew
//! for each event, and then moved a little by a smooth function of the operands. What the payload
//! held before is recorded but moves nothing, since it is often undefined in part, and an optimizer
//! may put any value there. The result of an imported function follows from its operands alone.

use super::rays::{angle, of_wave, wave};
use super::{Machine, Subgroup};
use crate::error::Result;
use crate::events::Event;
use crate::program::registers::lanes;
use crate::program::{Field, PortKey, Signal};
use spirula_scalar::{Scalar, Type};
use spirula_spirv::{BuiltIn, Op};
use std::rc::Rc;

impl Machine<'_, '_> {
    pub(super) fn signal(&mut self, subgroup: &mut Subgroup, signal: &Rc<Signal>) -> Result<()> {
        use Op::*;
        let is_vertex = matches!(signal.op, EmitVertex | EmitStreamVertex);
        let takes_outputs = is_vertex || signal.op == ReportIntersectionKHR;
        let ports = if takes_outputs { &self.program.outputs[..] } else { &[] };
        let mask = match signal.op {
            // Their operands are taken from the first invocation of the workgroup.
            SetMeshOutputsEXT | EmitMeshTasksEXT if subgroup.first > 0 => 0,
            SetMeshOutputsEXT | EmitMeshTasksEXT => subgroup.control.mask & 1,
            _ => subgroup.control.mask,
        };
        let scalars = signal.operands.len() + signal.replies.len() + ports.len();
        self.charge(scalars as u64)?;
        if signal.is_pure {
            lanes(mask).for_each(|lane| self.reply(subgroup, signal, lane));
            return Ok(());
        }
        self.hold(scalars, mask.count_ones())?;
        subgroup.events.resize_with(subgroup.present.count_ones() as usize, Vec::new);
        for lane in lanes(mask) {
            let get = |slot| subgroup.registers.get(slot, lane);
            let operands = signal.operands.iter().map(|operand| get(operand.1)).collect();
            let outputs = ports.iter().map(|port| get(port.slot)).collect();
            if !signal.replies.is_empty() {
                self.reply(subgroup, signal, lane);
            }
            subgroup.events[lane as usize].push(Event {
                signal: signal.clone(),
                operands,
                outputs,
            });
        }
        if is_vertex {
            ports.iter().for_each(|port| subgroup.registers.mark(port.slot, mask, !0));
        }
        Ok(())
    }

    fn reply(&self, subgroup: &mut Subgroup, signal: &Signal, lane: u32) {
        let (types, registers) = (&self.program.types, &mut subgroup.registers);
        let (reports, calls) =
            (signal.op == Op::ReportIntersectionKHR, signal.op == Op::FunctionCall);
        let sent = signal.operands.len() - if reports || calls { 0 } else { signal.replies.len() };
        let operands = signal.operands[..sent].iter().map(|&(_, slot, ty)| {
            registers.get(slot, lane).map(|bits| Scalar::new(types[ty].scalar, bits))
        });
        let angle = angle(self.inputs.seed, operands);
        if calls {
            for (index, &(slot, ty)) in (0..).zip(&signal.replies) {
                registers.set(
                    slot,
                    lane,
                    angle.map(|angle| of_wave(types[ty].scalar, wave(angle, index))),
                );
            }
            return;
        }
        let number = subgroup.events[lane as usize].len() as u32;
        for (index, &(slot, ty)) in (0..).zip(&signal.replies) {
            let base = self.inputs.reply(self.program, ty, index, number, subgroup.first + lane);
            let moved = angle.map(|angle| moved(base, wave(angle, index.into())));
            registers.set(slot, lane, moved.map(|value| value.bits));
        }
        // An accepted hit shortens the ray.
        if reports
            && let Some(&(Field::Operand { .. }, hit, _)) = signal.operands.first()
            && registers.get(signal.replies[0].0, lane) == Some(1)
        {
            let key = PortKey::BuiltIn(BuiltIn::RayTmaxKHR, 0);
            for port in self.program.inputs.iter().filter(|port| port.key == key) {
                registers.set(port.slot, lane, registers.get(hit, lane));
            }
        }
    }
}

fn moved(base: Scalar, wave: f64) -> Scalar {
    match base.ty {
        // It may be a pointer.
        Type::I64 => base,
        // Shaders use these as flags, and test them for equality.
        ty if ty.is_float() && [0.0, 1.0].contains(&base.to_f64().abs()) => base,
        ty if ty.is_float() => Scalar::from_f64(ty, base.to_f64() + 0.1 * wave),
        ty => Scalar::new(ty, base.bits ^ u64::from(wave > 0.75)),
    }
}
