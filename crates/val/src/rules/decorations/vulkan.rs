//! Vulkan's rules for decorations, mostly by the storage class of their target.

use crate::prelude::*;
use Decoration as D;
use StorageClass as S;

const WITH_LOCATIONS: &[S] = &[
    S::Input,
    S::Output,
    S::RayPayloadKHR,
    S::IncomingRayPayloadKHR,
    S::HitAttributeKHR,
    S::HitObjectAttributeNV,
    S::HitObjectAttributeEXT,
    S::CallableDataKHR,
    S::IncomingCallableDataKHR,
    S::ShaderRecordBufferKHR,
    S::TileImageEXT,
];

pub(super) fn exists(cx: &Cx, kind: Decoration) -> Check {
    ensure!(
        !(matches!(kind, D::GLSLShared | D::GLSLPacked) && cx.is_vulkan()),
        [standalone!("GLSLShared-04669")] "Vulkan has no decoration {kind}"
    );
    Ok(())
}

pub(super) fn check(cx: &Cx, it: &Decorated, target: Inst, is_direct: bool) -> Check {
    if !cx.is_vulkan() {
        return Ok(());
    }
    let kind = it.kind;
    exists(cx, kind)?;
    if let Some(class) = cx.result_type(target).storage_class().filter(|_| is_direct) {
        storage_class(kind, class)?;
    }
    match kind {
        D::FPRoundingMode => ensure!(
            matches!(FPRoundingMode(it.value()), FPRoundingMode::RTE | FPRoundingMode::RTZ),
            [standalone!("FPRoundingMode-04675")] "the rounding mode must be RTE or RTZ"
        ),

        D::PerVertexKHR if is_direct && it.member.is_none() => ensure!(
            cx.result_type(target).is_pointer(),
            [standalone!("PerVertexKHR-06777")] "{kind} is only for an input, which {it} is not"
        ),
        D::Location | D::Component => {
            let held = cx.result_type(target).pointee();
            let is_builtin = match it.member {
                Some(member) => {
                    cx.is_strict() && cx.member_decoration(it.target, member, D::BuiltIn).is_some()
                }
                None => {
                    cx.is_decorated(it.target, D::BuiltIn)
                        || (held.is_struct() && held.contains(Contains::BUILT_IN))
                }
            };
            ensure!(
                !is_builtin,
                [standalone!("Location-04915")] "the built-in {it} cannot have a {kind}"
            );
            if kind == D::Component {
                component(cx, it, target)?;
            }
        }
        _ => {}
    }
    Ok(())
}

fn storage_class(kind: Decoration, class: StorageClass) -> Check {
    let (classes, vuid): (&[S], _) = match kind {
        D::Location => (WITH_LOCATIONS, standalone!("Location-06672")),
        D::Component => (&[S::Input, S::Output], standalone!("Location-06672")),
        D::Index => (&[S::Output], ""),
        D::Binding | D::DescriptorSet => (
            &[S::StorageBuffer, S::Uniform, S::UniformConstant, S::TileAttachmentQCOM],
            standalone!("DescriptorSet-06491"),
        ),
        D::InputAttachmentIndex => {
            (&[S::UniformConstant], standalone!("InputAttachmentIndex-06678"))
        }
        D::Flat | D::NoPerspective | D::Centroid | D::Sample => {
            (&[S::Input, S::Output], standalone!("Flat-04670"))
        }
        D::PerVertexKHR => (&[S::Input], standalone!("PerVertexKHR-06777")),
        _ => return Ok(()),
    };
    ensure!(classes.contains(&class), [vuid] "{kind} is for the storage classes {classes:?}, not {class}");
    Ok(())
}

fn component(cx: &Cx, it: &Decorated, target: Inst) -> Check {
    let ty = match it.member {
        Some(member) => cx.ty(it.target).arg_ty(member as usize),
        None => Variable::new(cx, target)
            .map_or(cx.result_type(target).pointee(), |variable| variable.ty),
    };
    let (ty, first) = (ty.without_arrays(), it.value());
    ensure!(
        ty.is_ints() || ty.is_floats(),
        [standalone!("Component-10583")] "Component is for numerical scalars and vectors, and arrays of them, not {ty}"
    );
    ensure!(first <= 3, [standalone!("Component-04920")] "the component {first} is above 3");
    let (words, vuid) = if ty.width() == 64 {
        ensure!(ty.count() <= 2, [standalone!("Component-07703")] "a 64-bit vector of more than 2 components cannot have a Component");
        ensure!(first % 2 == 0, [standalone!("Component-04923")] "a 64-bit type cannot start at the component {first}");
        (2 * ty.count(), standalone!("Component-04922"))
    } else {
        (ty.count(), standalone!("Component-04921"))
    };
    ensure!(words <= 4 - first, [vuid] "{words} components from {first} on do not fit in a location");
    Ok(())
}
