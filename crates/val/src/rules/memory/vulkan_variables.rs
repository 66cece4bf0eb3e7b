//! What Vulkan allows a variable to be, by its storage class.

use crate::prelude::*;
use crate::rules::block_layout;
use Decoration as D;
use StorageClass as S;

const RUNTIME_ARRAY: &str = standalone!("OpTypeRuntimeArray-04680");

pub(super) fn check(cx: &Cx, variable: Variable) -> Check {
    let Variable { class, ty, .. } = variable;
    if !ty.exists() {
        ensure!(
            class == S::UniformConstant,
            [standalone!("OpUntypedVariableKHR-11167")] "an untyped variable in {class} needs a data type"
        );
        ensure!(
            variable.is_heap(cx),
            [standalone!("OpUntypedVariableKHR-11347")] "an untyped variable needs a data type unless it is a heap"
        );
        return invariant(cx, variable);
    }
    if ty.contains(Contains::RUNTIME_ARRAY) {
        runtime_array(cx, variable)?;
    }
    if ty.contains(Contains::LONG_VECTOR | Contains::OPEN_VECTOR) {
        long_vector(variable)?;
    }
    if ty.contains(Contains::LAYOUT) {
        block_layout::without_layout(cx, variable)?;
    }
    invariant(cx, variable)?;
    if class == S::Function {
        return Ok(());
    }
    if let Some(id) = variable.initializer {
        ensure!(
            matches!(class, S::Output | S::Private | S::Workgroup),
            [standalone!("OpVariable-04651")] "a variable in the storage class {class} cannot have an initializer"
        );
        ensure!(
            class != S::Workgroup || cx.op_of(id) == Op::ConstantNull,
            [standalone!("OpVariable-04734")] "the initializer of a Workgroup variable must be an OpConstantNull"
        );
    }

    held_type(cx, variable)?;
    bound(cx, variable)
}

fn invariant(cx: &Cx, variable: Variable) -> Check {
    let members = cx.decorations_with_members(variable.ty.id());
    let mut all = cx.decorations(variable.id()).iter().chain(members);
    ensure!(
        matches!(variable.class, S::Input | S::Output) || !all.any(|it| it.kind == D::Invariant),
        [standalone!("Invariant-04677")] "only inputs and outputs can be Invariant"
    );
    Ok(())
}

fn held_type(cx: &Cx, variable: Variable) -> Check {
    let (Variable { class, ty, .. }, resource) = (variable, variable.resource());
    let is_block = || resource.passes_as(D::Block);
    let is_buffer_block = || resource.passes_as(D::BufferBlock);
    match class {
        S::UniformConstant if cx.options.will_be_legalized => {}
        S::UniformConstant => ensure!(
            variable.is_heap(cx) || resource.is_descriptor() || resource.op() == Op::TypeSampledImage,
            [standalone!("UniformConstant-04655")]
            "a variable in {class} must be an image, a sampler, an acceleration structure, a tensor, or an array of one of them"
        ),
        S::Uniform | S::StorageBuffer => {
            ensure!(
                resource.is_struct(),
                [standalone!("Uniform-06807")] "a variable in {class} must be a struct or an array of structs"
            );
            if class == S::Uniform {
                ensure!(is_block() || is_buffer_block(), [standalone!("Uniform-06676")] "{resource} must be a Block or BufferBlock");
            } else {
                ensure!(is_block() && !is_buffer_block(), [standalone!("PushConstant-06675")] "in {class}, {resource} must be a Block");
            }
            // `types` has this rule for an array of structs that have the decoration themselves.
            ensure!(
                resource.is_block() || !(ty.is_array() && cx.is_decorated(ty.id(), D::ArrayStride)),
                [standalone!("None-10684")] "an array of buffers cannot have a stride"
            );
        }
        S::PushConstant => {
            ensure!(ty.is_struct(), [standalone!("PushConstant-06808")] "a variable in {class} must be a struct");
            ensure!(is_block(), [standalone!("PushConstant-06675")] "in {class}, {ty} must be a Block");
        }
        S::Workgroup if variable.inst.op() != Op::Variable => ensure!(
            resource.is_block(),
            [standalone!("None-10684")] "an untyped variable in {class} must be a Block"
        ),
        S::Input | S::Output => {
            ensure!(!ty.contains(Contains::BFLOAT16), [standalone!("OpTypeFloat-10370")] "an {class} cannot have a BFloat16 type");
            ensure!(
                !ty.contains(Contains::FLOAT8 | Contains::TINY_FLOAT),
                [standalone!("OpTypeFloat-10823")] "an {class} cannot have a float type of 8 bits or fewer"
            );
        }
        _ => {}
    }
    Ok(())
}

fn runtime_array(cx: &Cx, Variable { class, ty, .. }: Variable) -> Check {
    if ty.op() == Op::TypeRuntimeArray {
        ensure!(
            cx.has(Capability::RuntimeDescriptorArray),
            [RUNTIME_ARRAY] "a variable that is a runtime array needs the capability RuntimeDescriptorArray"
        );
        ensure!(
            matches!(class, S::StorageBuffer | S::Uniform | S::UniformConstant),
            [RUNTIME_ARRAY] "a variable in the storage class {class} cannot be a runtime array"
        );
    } else if ty.members().any(|member| member.op() == Op::TypeRuntimeArray) {
        ensure!(
            matches!(class, S::StorageBuffer | S::Uniform),
            [RUNTIME_ARRAY] "a struct with a runtime array cannot be in the storage class {class}"
        );
        ensure!(
            class == S::Uniform || cx.is_decorated(ty.id(), D::Block),
            [RUNTIME_ARRAY] "in {class}, a struct with a runtime array must be a Block"
        );
    }
    Ok(())
}

fn long_vector(Variable { class, ty, .. }: Variable) -> Check {
    let is_laid_out = match class {
        S::Function | S::Private => false,
        S::Workgroup => ty.is_block(),
        S::Uniform | S::StorageBuffer | S::PushConstant | S::ShaderRecordBufferKHR => true,
        _ => {
            ensure!(
                !ty.contains(Contains::LONG_VECTOR),
                [standalone!("Type-12297")] "a vector of more than 4 components cannot be in the storage class {class}"
            );
            false
        }
    };
    ensure!(
        !(is_laid_out && ty.contains(Contains::OPEN_VECTOR)),
        [standalone!("Function-12294")] "a vector whose length is a specialization constant cannot have an explicit layout"
    );
    Ok(())
}

fn bound(cx: &Cx, variable: Variable) -> Check {
    if matches!(variable.class, S::Uniform | S::UniformConstant | S::StorageBuffer)
        && !variable.is_heap(cx)
        && (!cx.options.before_hlsl_legalization || cx.is_strict())
    {
        for kind in [D::DescriptorSet, D::Binding] {
            ensure!(
                cx.is_decorated(variable.id(), kind),
                [standalone!("UniformConstant-06677")] "the resource %{} needs a {kind}", variable.id()
            );
        }
    }
    Ok(())
}
