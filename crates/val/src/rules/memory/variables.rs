//! Variables: their place, their initializer, and the types that their storage class can hold.

use super::{classes, vulkan_variables};
use crate::prelude::*;
use Capability as C;
use StorageClass as S;

pub(crate) fn variable(cx: &Cx, inst: Inst) -> Check {
    let Some(variable) = Variable::new(cx, inst) else { return Ok(()) };
    let Variable { class, ty, .. } = variable;
    let pointer = cx.result_type(inst);
    let expected =
        if inst.op() == Op::Variable { Op::TypePointer } else { Op::TypeUntypedPointerKHR };
    ensure!(pointer.op() == expected, "the result type {pointer} is not an {expected}");
    ensure!(
        !matches!(class, S::Generic | S::PhysicalStorageBuffer),
        "a variable cannot be in the storage class {class}"
    );
    ensure!(
        (class == S::Function) == cx.function_at(inst.index()).is_some(),
        "variables have the storage class Function inside functions, and only there"
    );
    ensure!(
        pointer.arg(view::TypeAnyPointer::STORAGE_CLASS) == class.0,
        "the storage class is {class}, but the result type has {}",
        S(pointer.arg(view::TypeAnyPointer::STORAGE_CLASS))
    );
    if inst.op() != Op::Variable {
        untyped(variable)?;
    }
    if let Some(id) = variable.initializer {
        initializer(cx, variable, id)?;
    }
    if ty.contains(Contains::POINTER) {
        held_pointer(cx, variable)?;
    }
    if ty.contains(cx.storage_only()) {
        narrow(cx, variable)?;
    }
    if class != S::Function {
        global(cx, variable)?;
    }
    if cx.is_vulkan() { vulkan_variables::check(cx, variable) } else { Ok(()) }
}

fn untyped(Variable { inst, class, ty, .. }: Variable) -> Check {
    if let Some(id) = inst.as_untyped_variable().data_type() {
        ensure!(ty.exists(), "the data type %{id} is not a type");
    }
    ensure!(
        ty.exists() || !matches!(class, S::Function | S::Private | S::Workgroup),
        "an untyped variable in the storage class {class} needs a data type"
    );
    Ok(())
}

fn initializer(cx: &Cx, variable: Variable, id: Id) -> Check {
    let is_global = Variable::with_id(cx, id).is_some_and(|other| other.class != S::Function);
    ensure!(
        is_global || cx.is_constant(id),
        "the initializer %{id} is neither a constant nor a global variable"
    );
    let (actual, Variable { class, ty, .. }) = (cx.type_of(id), variable);
    ensure!(actual == ty, "the initializer has the type {actual}, but the variable holds a {ty}");
    let may_have_one = match class {
        S::Input
        | S::TaskPayloadWorkgroupEXT
        | S::HitObjectAttributeNV
        | S::HitObjectAttributeEXT => false,
        S::PushConstant => !cx.is_strict(),
        _ => true,
    };
    ensure!(may_have_one, "a variable in the storage class {class} cannot have an initializer");
    ensure!(
        cx.linkage(variable.id()) != Some(LinkageType::Import),
        "a variable with the linkage type Import cannot have an initializer"
    );
    Ok(())
}

fn held_pointer(cx: &Cx, Variable { class, ty, .. }: Variable) -> Check {
    if !cx.is_logical(S::Function) || cx.options.relaxes_pointers() {
        return Ok(());
    }
    ensure!(
        !ty.contains(Contains::FIXED_POINTER),
        "a variable can hold logical pointers only into StorageBuffer and Workgroup"
    );
    for (kind, target) in
        [(Contains::STORAGE_POINTER, S::StorageBuffer), (Contains::WORKGROUP_POINTER, S::Workgroup)]
    {
        ensure!(
            !ty.contains(kind) || cx.allows_variable_pointers(target),
            "holding a logical pointer needs variable pointers, which the declared capabilities do \
             not allow in {target}"
        );
    }
    ensure!(
        matches!(class, S::Function | S::Private),
        "a variable that holds a logical pointer must be in the storage class Function or Private"
    );
    Ok(())
}

fn narrow(cx: &Cx, variable: Variable) -> Check {
    let Variable { class, ty, .. } = variable;
    let is_buffer =
        class == S::Uniform && cx.is_decorated(variable.resource().id(), Decoration::BufferBlock);
    let capabilities = classes::narrow_storage(if is_buffer { S::StorageBuffer } else { class });
    let [bytes, halves] = capabilities;
    for (kind, bits, storage, full) in [
        (Contains::INT8, 8, bytes, C::Int8),
        (Contains::INT16, 16, halves, C::Int16),
        (Contains::FLOAT16, 16, halves, C::Float16),
    ] {
        let needed = storage.unwrap_or(full);
        ensure!(
            !ty.contains(kind) || cx.has_any(&[needed, full]),
            "{bits}-bit types in {class} need the capability {needed}"
        );
    }
    Ok(())
}

fn global(cx: &Cx, variable: Variable) -> Check {
    let Variable { class, ty, .. } = variable;
    if ty.contains(Contains::BOOL) {
        match class {
            S::Input | S::Output => ensure!(
                ty.contains(Contains::BUILT_IN) || cx.is_decorated(variable.id(), Decoration::BuiltIn),
                [cx.vuid(standalone!("Input-07290"))] "a Boolean in the storage class {class} must be a built-in"
            ),
            S::Uniform
            | S::StorageBuffer
            | S::PushConstant
            | S::ShaderRecordBufferKHR
            | S::AtomicCounter
            | S::TileAttachmentQCOM
            | S::DeviceOnlyALTERA
            | S::HostOnlyALTERA
            | S::CodeSectionINTEL
            | S::Image => {
                bail!(
                    "a Boolean has no representation in memory, so it cannot be in the storage class {class}"
                )
            }
            _ => {}
        }
    }
    ensure!(
        class == S::Private || !ty.contains(Contains::COOPERATIVE_MATRIX),
        "a cooperative matrix can only be in the storage class Function or Private"
    );
    ensure!(
        class == S::Private
            || !ty.contains(Contains::VECTOR_BY_ID)
            || cx.has(C::LongVectorEXT)
            || !(cx.is_vulkan() || cx.is_strict()),
        "a cooperative vector can only be in the storage class Function or Private"
    );
    ensure!(
        !ty.contains(Contains::TINY_FLOAT) || class == S::Private,
        "a float of fewer than 8 bits cannot be in the storage class {class}"
    );
    tile(cx, variable)
}

fn tile(cx: &Cx, variable: Variable) -> Check {
    let (class, resource) = (variable.class, variable.resource());
    let dimensionality = (resource.op() == Op::TypeImage).then(|| resource.as_type_image().dim());
    if class == S::TileImageEXT {
        ensure!(
            dimensionality == Some(Dim::TileImageDataEXT),
            [cx.vuid(standalone!("None-08724"))] "the storage class {class} is only for tile images"
        );
    } else if class == S::TileAttachmentQCOM {
        // spirv-val does not look into arrays.
        let dimensionality = dimensionality.filter(|_| cx.is_strict() || !variable.ty.is_array());
        ensure!(
            dimensionality.is_none() || resource.as_type_image().sampled() != 0,
            [cx.vuid(standalone!("OpTypeImage-10694"))] "an image in {class} must have Sampled 1 or 2"
        );
        ensure!(
            dimensionality.is_none_or(|it| it == Dim::Dim2D),
            [cx.vuid(standalone!("OpTypeImage-10693"))] "an image in {class} must have the dimensionality 2D"
        );
        ensure!(
            [Decoration::DescriptorSet, Decoration::Binding].iter().all(|&kind| cx.is_decorated(variable.id(), kind)),
            [cx.vuid(standalone!("TileAttachmentQCOM-10695"))] "a variable in {class} needs a DescriptorSet and a Binding"
        );
    }
    Ok(())
}
