//! The types, variables and arguments of a kernel.
//!
//! Its pointers can be cast and counted in bytes, so its types have the layout of C and its
//! variables lie in memory, each in a [`Window`] of its own. Only a local variable that is just
//! loaded and stored stays in registers.

use super::variables::initializer;
use super::{Compiler, Value, globals};
use crate::Binding;
use crate::address::Address;
use crate::error::{Result, Stop};
use crate::program::{
    Action, Arg, Bound, Index, Port, PortKey, Resource, ResourceClass, Slot, Variable, Window,
};
use crate::stage::Outputs;
use crate::types::{Member, Packing, Shape, TypeId, TypeInfo, View, byte_size};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::smallvec;
use spirula_scalar::Type;
use spirula_spirv::{AddressingModel, Id, Inst, Op, StorageClass, Views, view};

/// The size of an argument in local memory, which the host chooses: more than any device has.
const LOCAL_ARGUMENT_BYTES: u64 = 1 << 20;

/// What is known of a kernel's module.
#[derive(Default)]
pub struct Facts {
    /// The size and the alignment of each type.
    sizes: FxHashMap<TypeId, [u64; 2]>,
    has_short_pointers: bool,
    /// The ids that are used as more than the pointer of a load or a store.
    escaping: FxHashSet<Id>,
    /// The type of the scalars in the first write to an image, since image types do not say.
    pub texel: Option<TypeId>,
}

impl Compiler<'_> {
    pub(super) fn survey_kernel(&mut self) {
        let (module, facts) = (self.module, &mut self.kernel);
        let model = globals(module).find(|inst| inst.op() == Op::MemoryModel);
        facts.has_short_pointers = model
            .is_some_and(|m| m.as_memory_model().addressing_model() == AddressingModel::Physical32);
        for inst in module.insts().skip(self.first_function) {
            let accesses = matches!(inst.op(), Op::Load | Op::Store);
            if inst.ext_inst().is_none_or(|(set, _)| !set.is_debug_info()) {
                facts.escaping.extend(inst.id_operands().skip(accesses.into()));
            }
            if inst.op() == Op::ImageWrite && facts.texel.is_none() {
                facts.texel = module
                    .type_of(inst.as_image_write().texel())
                    .and_then(|ty| match ty.op() {
                        Op::TypeVector => module.def_index(ty.as_type_vector().component_type()),
                        _ => Some(ty.index()),
                    })
                    .map(|index| index as TypeId);
            }
        }
    }

    /// The size and the alignment of a type.
    fn size(&self, ty: TypeId) -> [u64; 2] {
        // What is missing is a pointer that is declared later.
        self.kernel.sizes.get(&ty).copied().unwrap_or([8; 2])
    }

    pub(super) fn size_of(&self, ty: TypeId) -> u64 {
        self.size(ty)[0]
    }

    /// Gives a type the strides and offsets of C.
    pub(super) fn lay_out(&mut self, inst: Inst, mut info: TypeInfo) -> Result<TypeInfo, Op> {
        // A pointer always takes eight bytes here, which would move whatever follows it.
        let is_pointer =
            |id: &Id| self.module.def(*id).is_some_and(|ty| ty.op() == Op::TypePointer);
        let is_aggregate = matches!(inst.op(), Op::TypeStruct | Op::TypeArray);
        if self.kernel.has_short_pointers && is_aggregate && inst.args().iter().any(is_pointer) {
            return Err(inst.op());
        }
        let narrow = |bytes: u64| u32::try_from(bytes).map_err(|_| inst.op());
        let size = match &mut info.shape {
            Shape::Vector { count, .. } => {
                [byte_size(info.scalar) * u64::from(count.next_power_of_two()); 2]
            }
            Shape::Array { element, count, stride } => {
                let [each, alignment] = self.size(*element);
                *stride = narrow(each)?;
                [each * u64::from(count.unwrap_or(0)), alignment]
            }
            Shape::Struct(members) => {
                let (packed, mut end, mut widest) =
                    (self.decorated(inst.result_id()).packed, 0u64, 1);
                for member in members {
                    let [size, alignment] = self.size(member.ty);
                    let alignment = if packed { 1 } else { alignment };
                    member.decorations.offset = narrow(end.next_multiple_of(alignment))?;
                    end = u64::from(member.decorations.offset) + size;
                    widest = widest.max(alignment);
                }
                [end.next_multiple_of(widest), widest]
            }
            Shape::Pointer { pointee, stride, .. } => {
                *stride = narrow(pointee.map_or(1, |pointee| self.size_of(pointee)))?;
                [8; 2]
            }
            _ => [byte_size(info.scalar); 2],
        };
        narrow(size[0])?;
        self.kernel.sizes.insert(inst.index() as TypeId, size);
        Ok(info)
    }

    /// The address of a new window; that of the first invocation's, if each has its own.
    pub(super) fn window(&mut self, class: StorageClass, size: u64) -> Result<u64> {
        let window = Window { class, size };
        let number = self.program.windows.len() as u64;
        if size > window.room() / 2 || number >= Address::WINDOWS {
            return Err(Stop::unsupported("kernel variables of this size or number"));
        }
        self.program.windows.push(window);
        let lasts = !matches!(class, StorageClass::Function | StorageClass::Workgroup);
        Ok(if lasts { Address::LASTING } else { Address::SHARED } | number << Address::WINDOW_SHIFT)
    }

    /// Points `to` at the invocation's own part of a window.
    pub(super) fn own_part(&mut self, to: Slot, window: u64) -> Result<()> {
        if self.program.invocation == 0 {
            self.program.invocation = self.allocate(1)?;
        }
        let value = Arg { slot: self.program.invocation, len: 1, ty: Type::I32 };
        let stride = 1 << Address::INVOCATION_SHIFT;
        let index = Index { value, offset: 0, stride, bound: Bound::None };
        let base = self.literal(window)?;
        self.emit(Action::Chain { to, base, indices: smallvec![index], offset: 0 });
        Ok(())
    }

    /// Makes the address of a global variable a constant, as other constants may be made from it.
    /// One that is not supported is reported where it is used.
    pub(super) fn declare_kernel_variable(&mut self, variable: Inst) -> Result<()> {
        let (id, class) = (variable.result_id(), variable.as_any_variable().storage_class());
        let is_input = class == StorageClass::Input || self.decorated(id).built_in.is_some();
        let Ok(contents) = self.contents(variable) else { return Ok(()) };
        let start = initializer(variable);
        let is_known = start == 0 || self.constant(start).is_some();
        if is_input || class == StorageClass::Private || !is_known {
            return Ok(());
        }
        let address = self.window(class, self.size_of(contents))?;
        self.preset(address, View::new(contents, Packing::Explicit), start)?;
        self.constants.insert(id, self.pool.len()..self.pool.len() + 1);
        self.pool.push(Some(address));
        Ok(())
    }

    /// The value of a constant access chain with these operands.
    pub(super) fn constant_chain(&self, ids: &[Id], has_element: bool) -> Option<u64> {
        let (&base, mut ids) = ids.split_first()?;
        let pointee =
            self.ty(self.module.type_of(base)?.arg(view::TypePointer::POINTEE_TYPE)).ok()?;
        let index = |id: Id| {
            let ty = self.program.types[self.ty(self.module.def(id)?.type_id()).ok()?].scalar;
            Some(spirula_scalar::Scalar::new(ty, self.constant_scalar(id)?).signed() as u64)
        };
        let (mut address, mut view) =
            (self.constant_scalar(base)?, View::new(pointee, Packing::Explicit));
        if has_element {
            address =
                address.wrapping_add(index(*ids.first()?)?.wrapping_mul(self.size_of(pointee)));
            ids = &ids[1..];
        }
        for &id in ids {
            let (child, offset) = match self.program.types.elements(view) {
                Some(elements) => (elements.view, index(id)?.wrapping_mul(elements.stride)),
                None => self.program.types.child(view, index(id)?)?,
            };
            (view, address) = (child, address.wrapping_add(offset));
        }
        Some(address)
    }

    pub(super) fn lives_in_memory(&self, variable: Inst) -> bool {
        self.kernel.escaping.contains(&variable.result_id())
    }

    pub(super) fn variable_in_memory(&mut self, variable: Inst) -> Result<()> {
        let size = self.size_of(self.contents(variable)?);
        let (pointer, window) =
            (self.result(variable)?, self.window(StorageClass::Function, size)?);
        self.own_part(pointer.slot, window)?;
        if initializer(variable) == 0 {
            self.emit(Action::ForgetBytes { pointer: pointer.slot, size });
            return Ok(());
        }
        let start = self.value(initializer(variable))?;
        self.store(variable.result_id(), start)
    }

    /// Makes the entry point's arguments inputs. A buffer or an image is a resource, and the
    /// argument's position its binding; of a value, the position is its location.
    pub(super) fn kernel_arguments(&mut self, parameters: &[(Id, Value)]) -> Result<()> {
        for (position, &(id, value)) in (0..).zip(parameters) {
            let (binding, slot) = (Binding::Descriptor { set: 0, binding: position }, value.slot);
            let (class, ty, is_output) = match self.program.types[value.ty].shape {
                Shape::Pointer { class: StorageClass::Workgroup, .. } => {
                    let window = self.window(StorageClass::Workgroup, LOCAL_ARGUMENT_BYTES)?;
                    self.program.constants.push((slot, window));
                    continue;
                }
                // A struct is passed by value through a pointer to the invocation's own copy.
                Shape::Pointer {
                    class: StorageClass::Function, pointee: Some(pointee), ..
                } => {
                    self.program.types.supported(pointee)?;
                    let contents = self.temporary(pointee)?;
                    self.value_argument(position, id, contents);
                    let window = self.window(StorageClass::Function, self.size_of(pointee))?;
                    self.own_part(slot, window)?;
                    self.store(id, contents)?;
                    continue;
                }
                Shape::Pointer { class, pointee, .. } => {
                    let writable = class != StorageClass::UniformConstant;
                    let ty = self.buffer_of(pointee);
                    (ResourceClass::Storage, ty, writable && !self.decorated(id).non_writable)
                }
                Shape::Image(_) | Shape::Handle => (ResourceClass::Opaque, value.ty, false),
                _ => {
                    self.value_argument(position, id, value);
                    continue;
                }
            };
            let variable = Variable { id, ty, slot };
            self.program.resources.push(Resource { binding, class, is_output, variable });
        }
        Ok(())
    }

    fn value_argument(&mut self, location: u32, id: Id, value: Value) {
        let ports = self.value_ports(location, id, value);
        self.program.inputs.extend(ports);
    }

    /// Makes what an exported function returns an output, but for pointers: two modules place their
    /// variables differently.
    pub(super) fn exported_result(&mut self, function: Id, result: Value) {
        let mut ports = self.value_ports(0, function, result);
        ports.retain(|port| matches!(self.program.types[port.ty].shape, Shape::Scalar { .. }));
        if !ports.is_empty() {
            (self.program.stage.outputs, self.program.outputs) = (Outputs::Own, ports);
        }
    }

    fn value_ports(&self, location: u32, id: Id, value: Value) -> Vec<Port> {
        let (variable, mut ports) = (Variable { id, ty: value.ty, slot: value.slot }, Vec::new());
        let view = View::new(value.ty, Packing::REGISTERS);
        self.program.types.for_each_scalar(view, 0, &mut |index, ty| {
            let component = index as u32;
            let key = PortKey::Location { location, component, blend_index: 0, element: 0 };
            ports.push(Port {
                key,
                slot: value.slot + component,
                ty,
                qualifiers: Default::default(),
                variable,
            });
        });
        ports
    }

    /// A block with a runtime array of `element`, or of bytes if that has no size.
    fn buffer_of(&mut self, element: Option<TypeId>) -> TypeId {
        let sized = element.filter(|&ty| self.len(ty) > 0);
        let stride = sized.map_or(1, |ty| self.size_of(ty) as u32);
        let types = &mut self.program.types;
        let byte = TypeInfo::leaf(Shape::Scalar { signed: false }, Type::I8);
        let element = sized.unwrap_or_else(|| types.add(byte));
        let array = types.add_runtime_array(element, stride);
        let members = vec![Member { ty: array, first_slot: 0, decorations: Default::default() }];
        types.add(TypeInfo { shape: Shape::Struct(members), blocks: 1, ..types[array] })
    }
}
