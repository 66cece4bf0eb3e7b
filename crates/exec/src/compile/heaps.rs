//! Descriptor heaps. Each is one array of descriptors, which all have the same size.

use super::{Compiler, Value};
use crate::Binding;
use crate::error::Result;
use crate::program::{Resource, ResourceClass, Variable};
use crate::types::{Shape, TypeId, TypeInfo};
use spirula_scalar::Type;
use spirula_spirv::{BuiltIn, Inst, Op, Views, view};

impl Compiler<'_> {
    pub(super) fn heap(&mut self, variable: Inst, heap: BuiltIn) -> Result<Value> {
        let (binding, contents) = match heap {
            BuiltIn::SamplerHeapEXT => (Binding::SamplerHeap, None),
            _ => (Binding::ResourceHeap, self.heap_contents()?),
        };
        let types = &mut self.program.types;
        let element =
            contents.unwrap_or_else(|| types.add(TypeInfo::leaf(Shape::Handle, Type::I64)));
        let ty = types.add_runtime_array(element, 0);
        let pointer = self.temporary(self.ty(variable.type_id())?)?;
        let variable = Variable { id: variable.result_id(), ty, slot: pointer.slot };
        let class = ResourceClass::Opaque;
        self.program.resources.push(Resource { binding, class, is_output: false, variable });
        Ok(pointer)
    }

    /// What the made-up contents of all descriptors follow: the first buffer that the module takes
    /// from a heap, or else its first storage image.
    fn heap_contents(&mut self) -> Result<Option<TypeId>> {
        // The search is paid for like memory, which keeps it from taking quadratic time.
        self.spend(self.module.inst_count() as u32)?;
        let (module, types) = (self.module, &self.program.types);
        let is_buffer = |id| module.def(id).is_some_and(|def| def.op() == Op::BufferPointerEXT);
        let buffer = module.insts().find_map(|inst| match inst.op() {
            Op::BufferPointerEXT => {
                self.ty(module.def(inst.type_id())?.arg(view::TypePointer::POINTEE_TYPE)).ok()
            }
            Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR
                if is_buffer(inst.as_untyped_chain().base()) =>
            {
                self.ty(inst.as_untyped_chain().base_type()).ok()
            }
            _ => None,
        });
        let is_storage =
            |&ty: &TypeId| matches!(types[ty].shape, Shape::Image(image) if image.storage);
        Ok(buffer.or_else(|| (0..self.first_function as TypeId).find(is_storage)))
    }
}
