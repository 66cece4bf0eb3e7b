//! Access chains, loads, stores and atomics.

use super::{Compiler, Value, args_from};
use crate::error::{Result, Stop};
use crate::inputs::DESCRIPTORS_PER_RUNTIME_ARRAY;
use crate::program::{Action, Bound, Index, Scalars, Slot};
use crate::stage::Home;
use crate::types::{DESCRIPTOR_SHIFT, Packing, Shape, TypeId, View, byte_size};
use smallvec::{SmallVec, smallvec};
use spirula_spirv::{Id, Inst, Op, Views, view};

const DESCRIPTORS: Packing = Packing::Dense(DESCRIPTOR_SHIFT);

impl Compiler<'_> {
    /// The view of `ty` through a pointer of which only the type is known.
    pub(super) fn plain_view(&self, pointer: Value, ty: TypeId) -> Result<View> {
        let Shape::Pointer { class, .. } = self.program.types[pointer.ty].shape else {
            return Err(Stop::malformed());
        };
        let packing = match self.program.stage.home(class) {
            Home::Private | Home::Input | Home::Output | Home::Payload => Packing::REGISTERS,
            Home::Workgroup | Home::SharedOutput => Packing::SHARED,
            Home::Descriptors => DESCRIPTORS,
            Home::Memory => Packing::Explicit,
        };
        self.program.types.supported(ty).map(|_| View::new(ty, packing))
    }

    /// The view of `ty` through `pointer`.
    pub(super) fn view(&self, pointer: Value, ty: TypeId) -> Result<View> {
        match pointer.view {
            Some(view) if view.ty == ty => Ok(view),
            Some(view) => self.program.types.supported(ty).map(|_| View::new(ty, view.packing)),
            None => self.plain_view(pointer, ty),
        }
    }

    /// The value of `id`, for a place that remembers only its type.
    pub(super) fn escaping(&mut self, id: Id) -> Result<Value> {
        let value = self.value(id)?;
        match value.view {
            Some(view) if view != self.plain_view(value, view.ty)? => {
                Err(Stop::unsupported("a variable pointer into a matrix or a shared block"))
            }
            _ => Ok(value),
        }
    }

    pub(super) fn layout(&mut self, view: View) -> Result<Scalars> {
        if let Some(scalars) = self.layouts.get(&view) {
            return Ok(scalars.clone());
        }
        self.spend(self.len(view.ty))?;
        let (types, mut scalars) = (&self.program.types, Vec::new());
        types.for_each_scalar(view, 0, &mut |offset, ty| scalars.push((offset, types[ty].scalar)));
        Ok(self.layouts.entry(view).or_insert(scalars.into()).clone())
    }

    pub(super) fn memory(&mut self, inst: Inst) -> Result<()> {
        use Op::*;
        match inst.op() {
            Load => {
                let result = self.result(inst)?;
                self.load(inst.as_load().pointer(), result)
            }
            Store => {
                let value = self.escaping(inst.as_store().object())?;
                self.store(inst.as_store().pointer(), value)
            }
            CopyMemory => {
                let copy = inst.as_copy_memory();
                let ty = self.pointee(copy.source()).or_else(|_| self.pointee(copy.target()))?;
                let value = self.temporary(ty)?;
                self.load(copy.source(), value)?;
                self.store(copy.target(), value)
            }
            AccessChain | InBoundsAccessChain => self.chain(inst, 0, false),
            PtrAccessChain | InBoundsPtrAccessChain => self.chain(inst, 0, true),
            UntypedAccessChainKHR | UntypedInBoundsAccessChainKHR => self.chain(inst, 1, false),
            UntypedPtrAccessChainKHR | UntypedInBoundsPtrAccessChainKHR => {
                self.chain(inst, 1, true)
            }
            ArrayLength => self.array_length(inst, 0),
            UntypedArrayLengthKHR => self.array_length(inst, 1),
            ImageTexelPointer => self.image(inst),
            CopyMemorySized => self.transfer(inst),
            PtrDiff => self.pointer_difference(inst),
            _ => self.cooperative(inst),
        }
    }

    /// Comes before an access to `scalars`. The chains of a shader check their indices instead.
    pub(super) fn check_bounds(&mut self, pointer: Slot, scalars: &Scalars) {
        if let (true, Some(&(offset, ty))) = (self.program.stage.is_kernel, scalars.last()) {
            self.emit(Action::CheckBounds { pointer, size: offset + byte_size(ty) });
        }
    }

    /// The distance between the elements that `pointer` points among.
    pub(super) fn element_stride(&self, pointer: Value, view: View) -> Result<u64> {
        match (view.packing, &self.program.types[pointer.ty].shape) {
            (Packing::Dense(shift), _) => Ok(u64::from(self.len(view.ty)) << shift),
            _ if self.program.stage.is_kernel => Ok(self.size_of(view.ty)),
            (_, &Shape::Pointer { stride, .. }) => Ok(stride.into()),
            _ => Err(Stop::malformed()),
        }
    }

    /// The slot that a pointer is known to name, if `len` slots from it exist.
    fn known_slot(&self, pointer: Value, len: u32) -> Option<Slot> {
        let fits = |slot: &u64| slot.saturating_add(len.into()) <= self.program.slots.into();
        pointer.known.filter(fits).map(|slot| slot as Slot)
    }

    pub(super) fn load(&mut self, id: Id, into: Value) -> Result<()> {
        let pointer = self.lookup(id)?;
        let (view, to, len) = (self.view(pointer, into.ty)?, into.slot, self.len(into.ty));
        if let (Packing::REGISTERS, Some(from)) = (view.packing, self.known_slot(pointer, len)) {
            self.copy(to, from, len);
            return Ok(());
        }
        let pointer = self.in_slots(pointer)?.slot;
        let action = match view.packing {
            Packing::REGISTERS => Action::LoadLocal { to, pointer, len },
            DESCRIPTORS => Action::LoadHandles { to, pointer, len },
            _ => {
                let scalars = self.layout(view)?;
                self.check_bounds(pointer, &scalars);
                Action::Load { to, pointer, scalars }
            }
        };
        self.emit(action);
        Ok(())
    }

    pub(super) fn store(&mut self, id: Id, value: Value) -> Result<()> {
        let pointer = self.lookup(id)?;
        let (view, from, len) = (self.view(pointer, value.ty)?, value.slot, self.len(value.ty));
        if let (Packing::REGISTERS, Some(to)) = (view.packing, self.known_slot(pointer, len)) {
            self.copy(to, from, len);
            return Ok(());
        }
        let pointer = self.in_slots(pointer)?.slot;
        let action = match view.packing {
            Packing::REGISTERS => Action::StoreLocal { from, pointer, len },
            DESCRIPTORS => return Err(Stop::unsupported("a store to a descriptor")),
            _ => {
                let scalars = self.layout(view)?;
                self.check_bounds(pointer, &scalars);
                Action::Store { from, pointer, scalars }
            }
        };
        self.emit(action);
        Ok(())
    }

    /// The pointer that is argument `at`, and its view. Untyped forms have the type before it.
    fn base(&mut self, inst: Inst, at: usize) -> Result<(Value, View)> {
        let ty = if at == 0 { self.pointee(inst.arg(0))? } else { self.ty(inst.arg(0))? };
        let base = self.lookup(inst.arg(at))?;
        Ok((base, self.view(base, ty)?))
    }

    fn chain(&mut self, inst: Inst, base_at: usize, has_element: bool) -> Result<()> {
        let (base, mut view) = self.base(inst, base_at)?;
        let (mut indices, mut offset) = (SmallVec::new(), 0u64);
        if has_element {
            let stride = self.element_stride(base, view)?;
            let value = self.arg(inst.arg(base_at + 1))?;
            indices.push(Index { value, offset, stride, bound: Bound::None });
        }
        for &id in args_from(inst, base_at + 1 + usize::from(has_element)) {
            let types = &self.program.types;
            if let Some((child, at)) = self.constant_scalar(id).and_then(|n| types.child(view, n)) {
                (view, offset) = (child, offset.wrapping_add(at));
                continue;
            }
            let elements = types.elements(view).ok_or_else(Stop::malformed)?;
            let bound = match elements.count {
                // As in C, a pointer may pass the end of an inner array.
                _ if self.program.stage.is_kernel && view.packing == Packing::Explicit => {
                    Bound::None
                }
                Some(count) => Bound::Count(count),
                None if elements.stride >> DESCRIPTOR_SHIFT == 0 => Bound::EndOfBuffer,
                None => Bound::Count(DESCRIPTORS_PER_RUNTIME_ARRAY),
            };
            indices.push(Index { value: self.arg(id)?, offset, stride: elements.stride, bound });
            (view, offset) = (elements.view, 0);
        }
        let ty = self.ty(inst.type_id())?;
        if !matches!(self.program.types[ty].shape, Shape::Pointer { .. }) {
            return Err(Stop::malformed());
        }
        let mut result = Value { ty, view: Some(view), ..base };
        if !indices.is_empty() || (base.known.is_none() && offset != 0) {
            let (to, base) = (self.allocate(1)?, self.in_slots(base)?.slot);
            self.emit(Action::Chain { to, base, indices, offset });
            (result.slot, result.known) = (to, None);
        }
        result.known = result.known.map(|known| known.wrapping_add(offset));
        self.values[inst.index()] = Some(result);
        Ok(())
    }

    fn array_length(&mut self, inst: Inst, base_at: usize) -> Result<()> {
        let (base, view) = self.base(inst, base_at)?;
        let types = &self.program.types;
        let (array, offset) =
            types.child(view, inst.arg(base_at + 1).into()).ok_or_else(Stop::malformed)?;
        let stride = types.elements(array).ok_or_else(Stop::malformed)?.stride;
        let (pointer, to) = (self.in_slots(base)?.slot, self.operation(inst, 0, &[])?.to.slot);
        self.program.asks_array_length = true;
        self.emit(Action::ArrayLength { to, pointer, offset, stride });
        Ok(())
    }

    pub(super) fn atomic(&mut self, inst: Inst) -> Result<()> {
        let exchanges =
            matches!(inst.op(), Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak);
        let id = inst.as_atomic().pointer();
        let mut ids: SmallVec<[Id; 3]> = smallvec![id];
        let values =
            if exchanges { view::AtomicCompareExchange::VALUE } else { view::AtomicStore::VALUE };
        ids.extend_from_slice(args_from(inst, values));
        let (pointer, operation) = (self.lookup(id)?, self.operation(inst, 0, &ids)?);
        let packing = self.plain_view(pointer, pointer.ty)?.packing;
        if packing == Packing::REGISTERS || operation.to.len > 1 || operation.arg(1).len > 1 {
            return Err(Stop::unsupported("atomics on private memory or on vectors"));
        }
        let ty = if operation.to.slot == 0 { operation.arg(1).ty } else { operation.to.ty };
        self.check_bounds(operation.arg(0).slot, &[(0, ty)].into());
        let module = self.module;
        let used = self.used.get_or_insert_with(|| {
            let code = module.insts().skip(self.first_function);
            code.filter(|inst| inst.ext_inst().is_none_or(|(set, _)| !set.is_debug_info()))
                .flat_map(Inst::id_operands)
                .collect()
        });
        let result_used = used.contains(&inst.result_id());
        self.emit(Action::Atomic { operation, result_used });
        Ok(())
    }
}
