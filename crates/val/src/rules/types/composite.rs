//! Vector, matrix, array and struct types.

use crate::prelude::*;
use Capability as C;

const RUNTIME_ARRAY: &str = standalone!("OpTypeRuntimeArray-04680");

pub(super) fn vector(cx: &Cx, ty: Ty) -> Check {
    let component = ty.element();
    ensure!(
        component.is_scalar() || (component.is_pointer() && cx.has(C::MaskedGatherScatterINTEL)),
        "the component type %{} is not a scalar type",
        ty.arg(view::TypeVector::COMPONENT_TYPE)
    );
    if ty.op() == Op::TypeVectorIdEXT {
        ensure!(
            component.is_number() || cx.has(C::LongVectorEXT),
            "a cooperative vector must hold numbers"
        );
        return length(cx, ty, "component count");
    }
    let count = ty.count();
    let any_count = count > 0 && cx.has_any(&[C::LongVectorEXT, C::VectorAnyINTEL]);
    let vuid = if cx.is_vulkan() { standalone!("None-12295") } else { "" };
    match count {
        2..=4 => {}
        _ if any_count => {}
        8 | 16 => ensure!(
            cx.has(C::Vector16),
            [vuid] "a vector of {count} components needs the capability Vector16 or LongVectorEXT"
        ),
        _ => bail!([vuid] "a vector has 2, 3 or 4 components, not {count}"),
    }
    Ok(())
}

pub(super) fn matrix(ty: Ty) -> Check {
    let column = ty.element();
    ensure!(
        column.is_vector() && column.is_floats(),
        "the column type %{} is not a float vector",
        ty.arg(view::TypeVector::COMPONENT_TYPE)
    );
    ensure!(matches!(ty.count(), 2..=4), "a matrix has 2, 3 or 4 columns, not {}", ty.count());
    Ok(())
}

/// The length of an array or a vector: an integer constant whose value, or default, is at least 1.
fn length(cx: &Cx, whole: Ty, what: &str) -> Check {
    let id = whole.arg(view::TypeArray::LENGTH);
    let ty = cx.type_of(id);
    ensure!(
        cx.is_constant(id) && ty.is_int(),
        "the {what} %{id} is not an integer scalar constant"
    );
    ensure!(!whole.is_vector() || ty.width() == 32, "the {what} %{id} must have 32 bits");
    // spirv-val looks at no default, nor at the sign of a vector's length.
    let value = if cx.is_strict() { cx.int_default(id) } else { cx.int_constant(id) };
    let is_lax = whole.is_vector() && !cx.is_strict();
    if let Some(value) = value.filter(|_| ty.width() <= 64) {
        let is_negative = !is_lax && ty.is_signed() && ty.extend(value) < 0;
        ensure!(
            value > 0 && !is_negative,
            "the {what} must be at least 1, not {}",
            ty.extend(value)
        );
    }
    Ok(())
}

pub(super) fn array(cx: &Cx, ty: Ty) -> Check {
    let element = ty.element();
    ensure!(
        element.exists(),
        "the element type %{} is not a type",
        ty.arg(view::TypeArray::ELEMENT_TYPE)
    );
    ensure!(!element.is_void(), "the element type cannot be void");
    if cx.has(C::Shader) && element.is_block() {
        ensure!(
            !cx.is_decorated(ty.id(), Decoration::ArrayStride)
                && !cx.is_decorated(ty.id(), Decoration::ArrayStrideIdEXT),
            "an array of Block or BufferBlock structs cannot have a stride"
        );
    }
    ensure!(
        !cx.is_vulkan() || element.op() != Op::TypeRuntimeArray,
        [RUNTIME_ARRAY] "a runtime array cannot be the element of an array"
    );
    if ty.op() == Op::TypeArray { length(cx, ty, "length") } else { Ok(()) }
}

fn built_in_members(cx: &Cx, ty: Ty) -> usize {
    let all = cx.decorations_with_members(ty.id()).chunk_by(|a, b| a.member == b.member);
    all.filter(|same| {
        same[0].member.is_some() && same.iter().any(|it| it.kind == Decoration::BuiltIn)
    })
    .count()
}

pub(super) fn structure(cx: &Cx, ty: Ty) -> Check {
    let count = ty.args().len();
    for (at, member) in ty.members().enumerate() {
        ensure!(member.exists(), "the member type %{} is not a type", ty.arg(at));
        ensure!(!member.is_void(), "a member cannot have the void type");
        ensure!(
            !(member.is_struct() && member.contains(Contains::BUILT_IN)),
            "{member} has built-in members, so it cannot be a member of another struct"
        );
        ensure!(
            !(member.contains(Contains::BLOCK) && ty.is_block()),
            "the member type {member} nests a Block or BufferBlock inside another"
        );
        if member.op() == Op::TypeRuntimeArray && cx.is_vulkan() {
            ensure!(at + 1 == count, [RUNTIME_ARRAY] "only the last member may be a runtime array");
            ensure!(
                ty.is_block(),
                [RUNTIME_ARRAY] "a struct with a runtime array must be a Block or BufferBlock"
            );
        }
    }
    if ty.contains(Contains::BUILT_IN) {
        let built_in = built_in_members(cx, ty);
        ensure!(
            built_in == 0 || built_in >= count,
            "all members must be built-ins or none, but {built_in} of {count} are"
        );
    }
    if cx.is_vulkan() && !cx.options.before_hlsl_legalization {
        let (forbidden, vuid) = if cx.has(C::DescriptorHeapEXT) {
            (Contains::NON_DESCRIPTOR, standalone!("DescriptorHeapEXT-11482"))
        } else {
            (Contains::IMAGE, standalone!("None-04667"))
        };
        ensure!(
            !ty.contains(forbidden) || (cx.has(C::BindlessTextureNV) && ty.contains(Contains::IMAGE)),
            [vuid] "a struct cannot contain this opaque type"
        );
    }
    Ok(())
}
