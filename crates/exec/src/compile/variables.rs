//! Variables, and the keys by which two modules' interfaces are matched.

use super::{Compiler, Value};
use crate::Binding;
use crate::error::{Result, Stop};
use crate::memory::Address;
use crate::program::{Action, Move, Port, PortKey, Resource, ResourceClass, Variable};
use crate::types::{Decorations, Packing, Shape, TypeId, Types, View};
use spirula_spirv::{Inst, Op, StorageClass};

/// The most bytes of shared memory; each scalar takes eight.
const MAX_SHARED_BYTES: u64 = 1 << 31;

/// The id of a variable's initializer, or 0.
fn initializer(variable: Inst) -> u32 {
    variable.arg(if variable.op() == Op::Variable { 1 } else { 2 })
}

impl Compiler<'_> {
    /// The type of what a variable holds.
    fn contents(&self, variable: Inst) -> Result<TypeId> {
        let contents = match self.program.types[self.ty(variable.type_id())?].shape {
            Shape::Pointer { pointee: Some(pointee), .. } => pointee,
            Shape::Pointer { .. } if variable.arg(1) != 0 => self.ty(variable.arg(1))?,
            _ => return Err(Stop::unsupported("a variable without a type")),
        };
        self.program.types.supported(contents).map(|_| contents)
    }

    /// Lists `variable` if it is a supported resource. Others are reported where they are used.
    pub(super) fn declare_resource(&mut self, variable: Inst) {
        let Ok(ty) = self.contents(variable) else { return };
        let single = self.program.types.without_arrays(ty);
        let opaque = matches!(self.program.types[single].shape, Shape::Image(_) | Shape::Handle);
        let block = self.module.inst(single as usize).result_id();
        let writable = self.decorated(block).buffer_block;
        let Decorations { set, binding, non_writable, .. } = self.decorated(variable.result_id());
        let descriptor = Binding::Descriptor { set, binding };
        let (binding, class) = match StorageClass(variable.arg(0)) {
            StorageClass::PushConstant => (Binding::PushConstants, ResourceClass::Uniform),
            StorageClass::Uniform if !writable => (descriptor, ResourceClass::Uniform),
            StorageClass::Uniform | StorageClass::StorageBuffer => {
                (descriptor, ResourceClass::Storage)
            }
            StorageClass::UniformConstant if opaque => (descriptor, ResourceClass::Opaque),
            _ => return,
        };
        let first_member = self.decorations.get(&(block, Some(0)));
        let is_output = class == ResourceClass::Storage
            && !(non_writable || first_member.is_some_and(|member| member.non_writable));
        let variable = Variable { id: variable.result_id(), ty, slot: 0 };
        self.resource_of.insert(variable.id, self.program.resources.len());
        self.program.resources.push(Resource { binding, class, is_output, variable });
    }

    /// An output with an initializer is written even if no function mentions it.
    pub(super) fn initialized_outputs(&mut self) -> Result<()> {
        for id in self.source.entry.id_operands().skip(1) {
            let def = self.def(id)?;
            let is_output = def.op() == Op::Variable && def.arg(0) == StorageClass::Output.0;
            if is_output && initializer(def) != 0 {
                self.lookup(id)?;
            }
        }
        Ok(())
    }

    /// Finds room for a variable's contents. The move initializes them, from slot 0 if undefined.
    fn in_registers(&mut self, variable: Inst) -> Result<(Value, Move)> {
        let contents = self.temporary(self.contents(variable)?)?;
        let start = match initializer(variable) {
            0 => Move { to: contents.slot, from: 0, len: self.len(contents.ty) },
            id if self.constant(id).is_some() => self.assignment(contents, id)?,
            _ => return Err(Stop::unsupported("an initializer that is not a constant")),
        };
        let ty = self.ty(variable.type_id())?;
        Ok((Value { ty, slot: 0, view: None, known: Some(contents.slot.into()) }, start))
    }

    pub(super) fn local_variable(&mut self, variable: Inst) -> Result<()> {
        let (pointer, start) = self.in_registers(variable)?;
        self.values[variable.index()] = Some(pointer);
        self.emit(match start.from {
            0 => Action::Forget { to: start.to, len: start.len },
            _ => Action::Copy(start),
        });
        Ok(())
    }

    pub(super) fn global_variable(&mut self, variable: Inst) -> Result<Value> {
        let (ty, contents) = (self.ty(variable.type_id())?, self.contents(variable)?);
        let id = variable.result_id();
        if let Some(&index) = self.resource_of.get(&id) {
            let pointer = self.temporary(ty)?;
            self.program.resources[index].variable.slot = pointer.slot;
            return Ok(pointer);
        }
        match StorageClass(variable.arg(0)) {
            StorageClass::Workgroup => self.shared_variable(variable, ty, contents),
            class @ (StorageClass::Private | StorageClass::Input | StorageClass::Output) => {
                let (pointer, start) = self.in_registers(variable)?;
                self.program.variables.push(start);
                let decorations = self.decorated(id);
                let ports = match class {
                    StorageClass::Input => &mut self.program.inputs,
                    StorageClass::Output => &mut self.program.outputs,
                    _ => return Ok(pointer),
                };
                let variable = Variable { id, ty: contents, slot: start.to };
                let types = &self.program.types;
                let mut lister = PortLister { types, ports, variable, slot: start.to, location: 0 };
                lister.decorated(contents, decorations, false);
                Ok(pointer)
            }
            class => Err(Stop::unsupported(format_args!("this {class} variable"))),
        }
    }

    fn shared_variable(&mut self, variable: Inst, ty: TypeId, contents: TypeId) -> Result<Value> {
        // Shared blocks have explicit layouts and all overlap.
        let (packing, address) = if self.program.types[contents].blocks > 0 {
            (Packing::Explicit, Address::SHARED)
        } else {
            let address = Address::SHARED + self.shared_bytes;
            self.shared_bytes += u64::from(self.len(contents)) * 8;
            (Packing::Dense(3), address)
        };
        if self.shared_bytes > MAX_SHARED_BYTES {
            return Err(Stop::memory_limit(MAX_SHARED_BYTES));
        }
        let view = View::new(contents, packing);
        if initializer(variable) != 0 {
            let scalars = self.layout(view)?;
            self.program.zeroed.push((address, scalars));
        }
        Ok(Value { ty, slot: 0, view: Some(view), known: Some(address) })
    }
}

/// Gives each scalar of a stage input or output its location and component, as Vulkan counts them.
struct PortLister<'a> {
    types: &'a Types,
    ports: &'a mut Vec<Port>,
    variable: Variable,
    slot: u32,
    location: u32,
}

impl PortLister<'_> {
    fn decorated(&mut self, ty: TypeId, decorations: Decorations, flat: bool) {
        self.location = decorations.location.unwrap_or(self.location);
        self.list(ty, &Decorations { flat: flat || decorations.flat, ..decorations });
    }

    fn list(&mut self, ty: TypeId, decorations: &Decorations) {
        let types = self.types;
        match types[ty].shape {
            _ if types[ty].slots == 0 => {}
            _ if decorations.built_in.is_some() => self.scalars(ty, decorations),
            Shape::Struct(ref members) => {
                for member in members {
                    self.decorated(member.ty, member.decorations, decorations.flat);
                }
            }
            Shape::Matrix { element, count } | Shape::Array { element, count: Some(count), .. } => {
                (0..count).for_each(|_| self.list(element, decorations));
            }
            _ => self.scalars(ty, decorations),
        }
    }

    /// Lists a built-in, or a scalar or vector that starts a location.
    fn scalars(&mut self, ty: TypeId, decorations: &Decorations) {
        let Decorations { built_in, blend_index, flat, .. } = *decorations;
        let (types, mut next) = (self.types, decorations.component % 4);
        types.for_each_scalar(View::new(ty, Packing::REGISTERS), 0, &mut |index, ty| {
            let (location, component) = (self.location.wrapping_add(next / 4), next % 4);
            let key = match built_in {
                Some(built_in) => PortKey::BuiltIn(built_in, index as u32),
                None => PortKey::Location { location, component, blend_index },
            };
            self.ports.push(Port { key, slot: self.slot, ty, flat, variable: self.variable });
            self.slot += 1;
            next += types[ty].scalar.width().div_ceil(32);
        });
        self.location = self.location.wrapping_add(next.div_ceil(4));
    }
}
