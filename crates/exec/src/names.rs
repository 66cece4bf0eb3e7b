//! The names of places, as the shader's source would spell them.

use crate::Binding;
use crate::address::Address;
use crate::compile::globals;
use crate::inputs::Inputs;
use crate::machine::texel_name;
use crate::outcome::{Outcome, Place};
use crate::program::{Field, Port, PortKey};
use crate::types::{Packing, Shape, TypeId, Types, View};
use rustc_hash::FxHashMap;
use spirula_spirv::{Id, Module, Op, Views};

pub struct Names<'a> {
    module: &'a Module<'a>,
    /// By id and member; none is empty.
    names: FxHashMap<(Id, Option<u32>), String>,
}

impl<'a> Names<'a> {
    pub fn new(module: &'a Module<'a>) -> Names<'a> {
        let named = globals(module).filter_map(|inst| match inst.op() {
            Op::Name => Some(((inst.as_name().target(), None), inst.as_name().name())),
            Op::MemberName => {
                let named = inst.as_member_name();
                Some(((named.structure_type(), Some(named.member())), named.name()))
            }
            _ => None,
        });
        Names { module, names: named.filter(|(_, name)| !name.is_empty()).collect() }
    }

    pub fn of(&self, id: Id) -> Option<&str> {
        self.names.get(&(id, None)).map(String::as_str)
    }

    /// The name of a place of a run of this module.
    pub fn place(&self, outcome: &Outcome, place: Place) -> String {
        let output = |key| match outcome.output(key) {
            Some(at) => self.port(&outcome.program.types, &outcome.program.outputs[at]),
            None => format!("{key:?}"),
        };
        match place {
            Place::Discarded { .. } => "discarded".into(),
            Place::Output { key, .. }
            | Place::Payload { key, .. }
            | Place::Shared { team: 0, key } => output(key),
            Place::Shared { team, key } => format!("{} of workgroup {team}", output(key)),
            Place::EventCount { .. } => "the number of events".into(),
            Place::Event { invocation, number, op, field } => {
                let event = format!("{}#{number}", op.name().trim_start_matches("Op"));
                match field {
                    Field::Happened => event,
                    Field::Output(key) => format!("{event}.{}", output(key)),
                    Field::Operand { operand, scalar } => {
                        let mut specs =
                            op.info().operands().iter().filter(|spec| !spec.name().is_empty());
                        let name = specs.nth(operand as usize).map_or("", |spec| spec.name());
                        let name = match operand.checked_sub(1) {
                            Some(argument) if op == Op::FunctionCall => {
                                format!("Argument{argument}")
                            }
                            _ => name.replace(' ', ""),
                        };
                        let second = Field::Operand { operand, scalar: 1 };
                        let has_several =
                            outcome.event(invocation, number, op).is_some_and(|event| {
                                event.signal.operands.iter().any(|other| other.0 == second)
                            });
                        let index = if has_several { format!("[{scalar}]") } else { String::new() };
                        format!("{event}.{name}{index}")
                    }
                }
            }
            Place::Memory { address, .. } => self.memory(outcome.inputs, address),
        }
    }

    /// Appends a step into a composite, and says whether it is a member with a name.
    fn step(&self, path: &mut String, types: &Types, ty: TypeId, index: u64) -> bool {
        // The struct around a kernel's buffer is not the module's.
        if !types.is_declared(ty) {
            path.extend(
                matches!(types[ty].shape, Shape::Array { .. }).then(|| format!("[{index}]")),
            );
            return false;
        }
        let member =
            self.names.get(&(self.module.inst(ty as usize).result_id(), Some(index as u32)));
        *path += &match (&types[ty].shape, member) {
            (Shape::Struct(_), Some(name)) => format!(".{name}"),
            (Shape::Struct(_), None) => format!(".{index}"),
            _ => format!("[{index}]"),
        };
        member.is_some()
    }

    fn port(&self, types: &Types, port: &Port) -> String {
        let (variable, mut path, mut named) = (port.variable, String::new(), false);
        let view = View::new(variable.ty, Packing::REGISTERS);
        types.scalar_at(view, (port.slot - variable.slot).into(), |ty, index| {
            named |= self.step(&mut path, types, ty, index);
        });
        let element = |counted_from_1: u32| {
            counted_from_1.checked_sub(1).map_or(String::new(), |index| format!("[{index}]"))
        };
        match (self.of(variable.id), port.key) {
            (Some(name), _) => format!("{name}{path}"),
            (None, _) if named => path.trim_start_matches('.').into(),
            (None, PortKey::BuiltIn(built_in, index)) => {
                format!("{built_in}{}[{}]", element(index >> 16), index & 0xffff)
            }
            (None, PortKey::Location { element: index, location, component, .. }) => {
                format!("location{location}{}[{component}]", element(index))
            }
            (None, PortKey::Data(class, _)) => format!("{class}{path}"),
        }
    }

    /// The name of the descriptor or the device buffer at an address.
    pub fn descriptor(&self, inputs: &Inputs, address: u64) -> String {
        let Some(region) = inputs.region(address) else {
            return format!("the buffer at address {address:#x}");
        };
        let (binding, variable) = (region.resource.binding, region.resource.variable);
        let mut name = binding.to_string();
        if variable.ty != region.ty {
            name += &format!(" element {}", Inputs::element(address));
        }
        self.of(variable.id).map_or(name.clone(), |own| format!("{own} ({name})"))
    }

    fn memory(&self, inputs: &Inputs, address: u64) -> String {
        let (types, offset) = (inputs.types, address & Address::OFFSET_MASK);
        let Some(region) = inputs.region(address) else { return format!("address {address:#x}") };
        let (variable, mut path, mut named) = (region.resource.variable, String::new(), false);
        if variable.ty != region.ty {
            path += &format!("[{}]", Inputs::element(address));
        }
        let found =
            inputs.scalar_at(address, |ty, index| named |= self.step(&mut path, types, ty, index));
        if matches!(types[region.ty].shape, Shape::Image(_)) {
            path += &texel_name(offset);
        } else if found.is_none() {
            (path, named) = (format!("+{offset}"), false);
        }
        match (self.of(variable.id), region.resource.binding) {
            (Some(name), _) => format!("{name}{path}"),
            (None, _) if named && variable.ty == region.ty => path.trim_start_matches('.').into(),
            (None, Binding::Descriptor { set, binding }) => {
                format!("set{set}_binding{binding}{path}")
            }
            (None, Binding::PushConstants) => format!("push_constants{path}"),
            (None, other) => format!("{other}{path}"),
        }
    }
}
