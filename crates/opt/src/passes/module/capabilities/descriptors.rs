//! The capabilities for arrays of descriptors.

use crate::prelude::{FxHashMap, FxHashSet, Op, StorageClass};
use spirula_spirv::{Capability as C, Class, Dim, Id, Inst, Module, Views, view};

const UNIFORM_BUFFERS: [C; 2] =
    [C::UniformBufferArrayDynamicIndexing, C::UniformBufferArrayNonUniformIndexing];
const STORAGE_BUFFERS: [C; 2] =
    [C::StorageBufferArrayDynamicIndexing, C::StorageBufferArrayNonUniformIndexing];
const SAMPLED_IMAGES: [C; 2] =
    [C::SampledImageArrayDynamicIndexing, C::SampledImageArrayNonUniformIndexing];
const STORAGE_IMAGES: [C; 2] =
    [C::StorageImageArrayDynamicIndexing, C::StorageImageArrayNonUniformIndexing];
const UNIFORM_TEXELS: [C; 2] =
    [C::UniformTexelBufferArrayDynamicIndexing, C::UniformTexelBufferArrayNonUniformIndexing];
const STORAGE_TEXELS: [C; 2] =
    [C::StorageTexelBufferArrayDynamicIndexing, C::StorageTexelBufferArrayNonUniformIndexing];
const ATTACHMENTS: [C; 2] =
    [C::InputAttachmentArrayDynamicIndexing, C::InputAttachmentArrayNonUniformIndexing];
const TENSORS: [C; 2] =
    [C::StorageTensorArrayDynamicIndexingARM, C::StorageTensorArrayNonUniformIndexingARM];

const EVERY_KIND: &[[C; 2]] = &[
    UNIFORM_BUFFERS,
    STORAGE_BUFFERS,
    SAMPLED_IMAGES,
    STORAGE_IMAGES,
    UNIFORM_TEXELS,
    STORAGE_TEXELS,
    ATTACHMENTS,
    TENSORS,
];

/// What the module's arrays of descriptors may need. Any index that is not a plain constant may be
/// non-uniform: front ends differ in where they say so.
pub(super) fn indexing(module: &Module) -> FxHashSet<C> {
    let mut needs = FxHashSet::default();
    // The depth of each array, and what a computed index into it needs.
    let mut arrays: FxHashMap<Id, (usize, &[[C; 2]])> = FxHashMap::default();
    for inst in module.insts() {
        match inst.op() {
            // Its type is in each access, and may be a heap of descriptors.
            Op::UntypedVariableKHR => {
                needs.extend(EVERY_KIND.as_flattened().iter().chain(&[C::RuntimeDescriptorArray]));
            }
            Op::Variable => {
                let pointee = module
                    .def(inst.type_id())
                    .and_then(|ty| module.def(ty.arg(view::TypePointer::POINTEE_TYPE)));
                let is_array = |ty: &Inst| matches!(ty.op(), Op::TypeArray | Op::TypeRuntimeArray);
                // Only an invalid type could hold one that does not precede it.
                let element = |ty: &Inst| {
                    if !is_array(ty) {
                        return None;
                    }
                    module
                        .def(ty.as_type_any_array().element_type())
                        .filter(|it| it.index() < ty.index())
                };
                let levels: Vec<Inst> = std::iter::successors(pointee, element).collect();
                let Some((&element, levels @ [_, ..])) = levels.split_last() else { continue };
                if levels.iter().any(|ty| ty.op() == Op::TypeRuntimeArray) {
                    needs.insert(C::RuntimeDescriptorArray);
                }
                let kinds = kinds(inst.as_variable().storage_class(), element);
                arrays.insert(inst.result_id(), (levels.len(), kinds));
            }
            _ if inst.ext_inst().is_some_and(|(set, _)| set.is_debug_info()) => {}
            op if op.info().class == Class::Annotation => {}
            _ => {
                for (depth, kinds) in inst.id_operands().filter_map(|id| arrays.get(&id)) {
                    if !picks_constant_element(inst, *depth) {
                        needs.extend(kinds.as_flattened());
                    }
                }
            }
        }
    }
    needs
}

fn picks_constant_element(user: Inst, depth: usize) -> bool {
    let is_constant = |&id: &Id| user.module().def(id).is_some_and(|def| def.op() == Op::Constant);
    matches!(user.op(), Op::AccessChain | Op::InBoundsAccessChain)
        && user
            .as_access_chain()
            .indexes()
            .get(..depth)
            .is_some_and(|indices| indices.iter().all(is_constant))
}

fn kinds(class: StorageClass, element: Inst) -> &'static [[C; 2]] {
    let image = match (class, element.op()) {
        // It may be a `BufferBlock`.
        (StorageClass::Uniform, _) => return &[UNIFORM_BUFFERS, STORAGE_BUFFERS],
        (StorageClass::StorageBuffer, _) => return &[STORAGE_BUFFERS],
        (_, Op::TypeSampler) => return &[SAMPLED_IMAGES],
        (_, Op::TypeImage) => Some(element),
        (_, Op::TypeSampledImage) => {
            element.module().def(element.as_type_sampled_image().image_type())
        }
        (StorageClass::UniformConstant, _) => None,
        _ => return &[],
    };
    // Before texel buffers and attachments had capabilities, those of images stood for them.
    let image = image.filter(|image| image.op() == Op::TypeImage).map(Views::as_type_image);
    match image.map(|image| (image.dim(), image.sampled())) {
        Some((Dim::SubpassData, _)) => &[ATTACHMENTS, SAMPLED_IMAGES, STORAGE_IMAGES],
        Some((Dim::Buffer, 1)) => &[UNIFORM_TEXELS, SAMPLED_IMAGES],
        Some((Dim::Buffer, 2)) => &[STORAGE_TEXELS, STORAGE_IMAGES],
        Some((_, 1)) => &[SAMPLED_IMAGES],
        Some((_, 2)) => &[STORAGE_IMAGES],
        _ => EVERY_KIND,
    }
}
