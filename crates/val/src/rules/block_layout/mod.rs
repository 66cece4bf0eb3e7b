//! Explicit layouts in Vulkan: which types must have one, which must not, and by which rules.

mod placement;

use crate::prelude::*;
use Capability as C;
use StorageClass as S;
use placement::{Layouts, Rules};

pub(crate) fn check_module(cx: &Cx, report: &mut Report) {
    if !cx.is_vulkan() || cx.options.skip_block_layout {
        return;
    }
    let mut layouts = Layouts::new(cx);
    let end =
        if cx.has_any(&[C::UntypedPointersKHR, C::PhysicalStorageBufferAddresses, C::AbortKHR]) {
            cx.module.inst_count()
        } else {
            cx.globals_end
        };
    for inst in cx.insts(0..end) {
        if let Some((ty, class, rules)) = laid_out(cx, inst) {
            report.add(inst, layouts.check(ty, rules, class));
        }
    }
}

/// The type to which `inst` gives an explicit layout.
fn laid_out<'a>(cx: &'a Cx<'a>, inst: Inst<'a>) -> Option<(Ty<'a>, StorageClass, Rules)> {
    let own = Variable::new(cx, inst);
    // A pointer whose type no variable vouches for.
    let is_unbound = |id| {
        cx.type_of(id).is_untyped_pointer() || cx.type_of(id).contains(Contains::BUFFER_POINTER)
    };
    let (pointer, ty) = match inst.op() {
        Op::Variable | Op::UntypedVariableKHR => {
            let variable = own.filter(|it| it.class != S::Workgroup || it.ty.is_block())?;
            (variable.id(), variable.ty)
        }
        Op::BufferPointerEXT | Op::ConvertUToPtr => {
            (inst.result_id(), cx.result_type(inst).pointee())
        }
        Op::Load if is_unbound(inst.as_load().pointer()) => {
            (inst.as_load().pointer(), cx.result_type(inst))
        }
        Op::Store if is_unbound(inst.as_store().pointer()) => {
            (inst.as_store().pointer(), cx.type_of(inst.as_store().object()))
        }
        Op::AbortKHR => {
            return Some((cx.ty(inst.as_abort().message_type()), S::Function, Rules::Scalar));
        }
        Op::UntypedArrayLengthKHR => {
            let length = inst.as_untyped_array_length();
            (length.pointer(), cx.ty(length.structure_type()))
        }
        _ => Chain::new(cx, inst)
            .filter(|it| it.is_untyped || is_unbound(it.base))
            .map(|it| (it.base, it.base_type))?,
    };
    let class = cx.type_of(pointer).storage_class()?;
    let root = own.or_else(|| Variable::with_id(cx, cx.root(pointer)));
    if class == S::UniformConstant {
        return root.filter(|root| root.is_heap(cx)).and(Some((
            ty,
            class,
            rules(cx, class, false)?,
        )));
    }
    // An array of blocks is an array of descriptors.
    let element = ty.without_arrays();
    let is_block =
        element.passes_as(Decoration::Block) || element.passes_as(Decoration::BufferBlock);
    let ty = if is_block { element } else { ty };
    // Through an untyped pointer, spirv-val knows a BufferBlock only as the type of the access.
    let block =
        root.filter(|_| !cx.type_of(pointer).is_untyped_pointer()).map_or(ty, Variable::resource);
    Some((ty, class, rules(cx, class, cx.is_decorated(block.id(), Decoration::BufferBlock))?))
}

/// `None` for a storage class without an explicit layout.
fn rules(cx: &Cx, class: StorageClass, is_buffer_block: bool) -> Option<Rules> {
    let options = cx.options;
    let is_scalar = match class {
        S::Workgroup if cx.has(C::WorkgroupMemoryExplicitLayoutKHR) => {
            options.workgroup_scalar_block_layout
        }
        S::Uniform
        | S::UniformConstant
        | S::StorageBuffer
        | S::PhysicalStorageBuffer
        | S::PushConstant => options.scalar_block_layout,
        // spirv-val does not check the layout of shader records, and modules rely on that.
        S::ShaderRecordBufferKHR if cx.is_strict() => options.scalar_block_layout,
        _ => return None,
    };
    Some(if is_scalar {
        Rules::Scalar
    } else if class == S::Uniform && !is_buffer_block && !options.uniform_buffer_standard_layout {
        Rules::Extended
    } else {
        Rules::Base
    })
}

/// In Vulkan, a variable has a layout only in a storage class that needs one.
pub(crate) fn without_layout(cx: &Cx, variable: Variable) -> Check {
    let Variable { class, ty, .. } = variable;
    let is_forbidden = match class {
        S::Function | S::Private => cx.is_version_from(5),
        // spirv-val lets an untyped variable be an array of blocks.
        S::Workgroup if variable.inst.op() != Op::Variable && !cx.is_strict() => {
            !variable.resource().is_block()
        }
        S::Workgroup => !cx.is_decorated(ty.id(), Decoration::Block),
        S::UniformConstant => !variable.is_heap(cx),
        _ => false,
    };
    ensure!(
        !(is_forbidden && ty.contains(Contains::LAYOUT)),
        [standalone!("None-10684")]
        "the storage class {class} has no explicit layout, but {ty} has offsets, strides or a block decoration"
    );
    Ok(())
}
