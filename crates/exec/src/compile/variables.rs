//! Variables, and where they are kept.

use super::{Compiler, Value};
use crate::Binding;
use crate::address::Address;
use crate::error::{Result, Stop};
use crate::program::{Action, Move, Preset, Resource, ResourceClass, Variable};
use crate::stage::Home;
use crate::types::{Decorations, Packing, Shape, TypeId, View};
use spirula_spirv::{BuiltIn, Id, Inst, Op, StorageClass, Views, view};

/// The most bytes of shared memory; each scalar takes eight.
const MAX_SHARED_BYTES: u64 = 1 << 31;

/// The id of a variable's initializer, or 0.
pub fn initializer(variable: Inst) -> u32 {
    variable.arg(match variable.op() {
        Op::Variable => view::Variable::INITIALIZER,
        _ => view::UntypedVariable::INITIALIZER,
    })
}

impl Compiler<'_> {
    /// The type of what a variable holds.
    pub(super) fn contents(&self, variable: Inst) -> Result<TypeId> {
        let stated = variable.arg(view::UntypedVariable::DATA_TYPE);
        let contents = match self.program.types[self.ty(variable.type_id())?].shape {
            Shape::Pointer { pointee: Some(pointee), .. } => pointee,
            Shape::Pointer { .. } if stated != 0 => self.ty(stated)?,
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
        let (binding, class) = match variable.as_any_variable().storage_class() {
            StorageClass::PushConstant => (Binding::PushConstants, ResourceClass::Uniform),
            StorageClass::ShaderRecordBufferKHR => (Binding::ShaderRecord, ResourceClass::Uniform),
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

    /// An initializer acts even if no function mentions its variable: an output is written, and a shared
    /// block overlaps the others.
    pub(super) fn initialized_interface(&mut self) -> Result<()> {
        for id in self.source.entry.id_operands().skip(1) {
            let def = self.def(id)?;
            let is_seen = matches!(def.op(), Op::Variable | Op::UntypedVariableKHR)
                && matches!(
                    def.as_any_variable().storage_class(),
                    StorageClass::Output | StorageClass::Workgroup
                );
            if is_seen && initializer(def) != 0 {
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
        // The type of a kernel's pointer says memory.
        let view = self.program.stage.is_kernel.then(|| View::new(contents.ty, Packing::REGISTERS));
        Ok((Value { ty, slot: 0, view, known: Some(contents.slot.into()) }, start))
    }

    pub(super) fn local_variable(&mut self, variable: Inst) -> Result<()> {
        if self.lives_in_memory(variable) {
            return self.variable_in_memory(variable);
        }
        let (pointer, start) = self.in_registers(variable)?;
        self.values[variable.index()] = Some(pointer);
        self.emit(match start.from {
            0 => Action::Forget { to: start.to, len: start.len },
            _ => Action::Copy(start),
        });
        Ok(())
    }

    pub(super) fn global_variable(&mut self, variable: Inst) -> Result<Value> {
        let (id, class) = (variable.result_id(), variable.as_any_variable().storage_class());
        let built_in = self.decorated(id).built_in;
        if let Some(heap @ (BuiltIn::ResourceHeapEXT | BuiltIn::SamplerHeapEXT)) = built_in {
            return self.heap(variable, heap);
        }
        let (ty, contents) = (self.ty(variable.type_id())?, self.contents(variable)?);
        if let Some(&index) = self.resource_of.get(&id) {
            let pointer = self.temporary(ty)?;
            self.program.resources[index].variable.slot = pointer.slot;
            return Ok(pointer);
        }
        let home = match self.program.stage.home(class) {
            // Older compilers declare a kernel's built-ins as constants.
            Home::Memory if built_in.is_some() => Home::Input,
            home => home,
        };
        match home {
            Home::Workgroup => self.shared_variable(variable, ty, contents),
            Home::SharedOutput => self.shared_output(variable, ty, contents),
            Home::Private | Home::Input | Home::Output | Home::Payload => {
                let (pointer, start) = self.in_registers(variable)?;
                self.program.variables.push(start);
                if home != Home::Private {
                    let ports = self.ports(Variable { id, ty: contents, slot: start.to }, class);
                    self.program.inputs.extend(ports.iter().filter(|_| home != Home::Output));
                    self.program.outputs.extend(ports.iter().filter(|_| home != Home::Input));
                }
                Ok(pointer)
            }
            Home::Descriptors | Home::Memory => {
                Err(Stop::unsupported(format_args!("this {class} variable")))
            }
        }
    }

    fn shared_variable(&mut self, variable: Inst, ty: TypeId, contents: TypeId) -> Result<Value> {
        // Shared blocks have explicit layouts and all overlap.
        let (packing, address) = if self.program.types[contents].blocks > 0 {
            (Packing::Explicit, Address::SHARED)
        } else {
            let address = self.next_shared;
            self.shared_scalars += u64::from(self.len(contents));
            self.next_shared += u64::from(self.len(contents)) * 8 + Address::SHARED_GAP;
            (Packing::SHARED, address)
        };
        if self.shared_scalars * 8 > MAX_SHARED_BYTES || self.next_shared > Address::SHARED_OUTPUTS
        {
            return Err(Stop::memory_limit(MAX_SHARED_BYTES));
        }
        let view = View::new(contents, packing);
        self.preset(address, view, initializer(variable))?;
        Ok(Value { ty, slot: 0, view: Some(view), known: Some(address) })
    }

    fn shared_output(&mut self, variable: Inst, ty: TypeId, contents: TypeId) -> Result<Value> {
        self.spend(self.len(contents))?;
        let (id, slot) = (variable.result_id(), self.shared_outputs);
        self.shared_outputs += self.len(contents);
        let ports = self
            .ports(Variable { id, ty: contents, slot }, variable.as_any_variable().storage_class());
        self.program.outputs.extend(ports);
        let (address, view) =
            (Address::SHARED_OUTPUTS + 8 * u64::from(slot), View::new(contents, Packing::SHARED));
        self.preset(address, view, initializer(variable))?;
        Ok(Value { ty, slot: 0, view: Some(view), known: Some(address) })
    }

    /// Gives a variable in memory its initializer, unless that is 0.
    pub(super) fn preset(&mut self, address: u64, view: View, initializer: Id) -> Result<()> {
        if initializer == 0 {
            return Ok(());
        }
        self.spend(self.len(view.ty))?;
        let scalars = self.layout(view)?;
        let range = self.constants.get(&initializer).cloned();
        let range =
            range.ok_or_else(|| Stop::unsupported("an initializer that is not a constant"))?;
        self.program.presets.extend(scalars.iter().zip(&self.pool[range]).filter_map(
            |(&(offset, ty), &bits)| {
                Some(Preset { address: address.wrapping_add(offset), ty, bits: bits? })
            },
        ));
        Ok(())
    }
}
