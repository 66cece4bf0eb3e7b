//! What each storage class allows: in which execution models, to be written, to hold narrow types.

use crate::prelude::*;
use crate::rules::scopes::RAY_MODELS;
use Capability as C;
use ExecutionModel as M;
use StorageClass as S;

const COMPUTE: &[M] = &[M::GLCompute, M::TaskNV, M::MeshNV, M::TaskEXT, M::MeshEXT];
const TRACERS: &[M] = &[M::RayGenerationKHR, M::ClosestHitKHR, M::MissKHR];

/// `user` is an instruction of a function that uses a global variable in `class`.
pub(crate) fn check_use(cx: &Cx, user: Inst, class: StorageClass) -> Check {
    let (models, vuid): (&[M], _) = match class {
        S::Output if cx.is_vulkan() => {
            let lacks_outputs = |model: &&M| **model == M::GLCompute || RAY_MODELS.contains(model);
            if let Some(model) = cx.models(user).iter().find(lacks_outputs) {
                bail!([standalone!("None-04644")] "the execution model {model} has no storage class Output")
            }
            return Ok(());
        }
        S::Workgroup if cx.is_vulkan() => (COMPUTE, standalone!("None-04645")),
        S::TileImageEXT if cx.is_vulkan() => (&[M::Fragment], standalone!("None-08720")),
        S::RayPayloadKHR => (TRACERS, standalone!("RayPayloadKHR-04698")),
        S::IncomingRayPayloadKHR => (
            &[M::AnyHitKHR, M::ClosestHitKHR, M::MissKHR],
            standalone!("IncomingRayPayloadKHR-04699"),
        ),
        S::HitAttributeKHR => (
            &[M::IntersectionKHR, M::AnyHitKHR, M::ClosestHitKHR],
            standalone!("HitAttributeKHR-04701"),
        ),
        S::CallableDataKHR => (
            &[M::RayGenerationKHR, M::ClosestHitKHR, M::MissKHR, M::CallableKHR],
            standalone!("CallableDataKHR-04704"),
        ),
        S::IncomingCallableDataKHR => {
            (&[M::CallableKHR], standalone!("IncomingCallableDataKHR-04705"))
        }
        S::ShaderRecordBufferKHR => (RAY_MODELS, standalone!("ShaderRecordBufferKHR-07119")),
        S::HitObjectAttributeNV | S::HitObjectAttributeEXT => (TRACERS, ""),
        S::TaskPayloadWorkgroupEXT => (&[M::TaskEXT, M::MeshEXT], ""),
        _ => return Ok(()),
    };
    only_in!(cx, user, models, [cx.vuid(vuid)] "the storage class {class}");
    Ok(())
}

/// `inst` stores through `pointer`.
pub(super) fn writable(cx: &Cx, inst: Inst, pointer: Id, class: StorageClass) -> Check {
    match class {
        S::UniformConstant | S::Input | S::PushConstant | S::ShaderRecordBufferKHR => {
            bail!("the storage class {class} is read-only")
        }
        S::HitAttributeKHR => {
            let vuid = cx.vuid(standalone!("HitAttributeKHR-04703"));
            only_in!(cx, inst, &[M::IntersectionKHR], [vuid] "a store to {class}");
        }
        S::Uniform if cx.is_vulkan() => {
            let root = Variable::with_id(cx, cx.root(pointer));
            ensure!(
                !root.is_some_and(|root| cx.is_decorated(root.resource().id(), Decoration::Block)),
                [standalone!("Uniform-06925")] "a Block in the storage class Uniform is read-only"
            );
        }
        _ => {}
    }
    Ok(())
}

/// The capabilities that put 8-bit and 16-bit types in a storage class.
pub(super) fn narrow_storage(class: StorageClass) -> [Option<Capability>; 2] {
    match class {
        S::StorageBuffer | S::PhysicalStorageBuffer => {
            [Some(C::StorageBuffer8BitAccess), Some(C::StorageBuffer16BitAccess)]
        }
        S::Uniform => [
            Some(C::UniformAndStorageBuffer8BitAccess),
            Some(C::UniformAndStorageBuffer16BitAccess),
        ],
        S::PushConstant => [Some(C::StoragePushConstant8), Some(C::StoragePushConstant16)],
        S::Input | S::Output => [None, Some(C::StorageInputOutput16)],
        S::Workgroup => [
            Some(C::WorkgroupMemoryExplicitLayout8BitAccessKHR),
            Some(C::WorkgroupMemoryExplicitLayout16BitAccessKHR),
        ],
        _ => [None, None],
    }
}

/// The fewest bytes that a shader can access in `class`.
pub(super) fn smallest_access(cx: &Cx, class: StorageClass) -> i64 {
    match narrow_storage(class).map(|capability| capability.is_some_and(|it| cx.has(it))) {
        [true, _] => 1,
        _ if cx.has(C::Int8) => 1,
        [_, true] => 2,
        _ if cx.has_any(&[C::Int16, C::Float16]) => 2,
        _ => 4,
    }
}
