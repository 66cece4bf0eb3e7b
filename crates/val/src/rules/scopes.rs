//! Scope operands.

use crate::operation::*;
use ExecutionModel as M;

/// The execution models whose invocations form workgroups.
const WORKGROUP_MODELS: &[M] =
    &[M::GLCompute, M::TessellationControl, M::TaskEXT, M::MeshEXT, M::TaskNV, M::MeshNV];

pub(crate) const RAY_MODELS: &[M] = &[
    M::RayGenerationKHR,
    M::IntersectionKHR,
    M::AnyHitKHR,
    M::ClosestHitKHR,
    M::MissKHR,
    M::CallableKHR,
];

/// The value of a scope or memory semantics operand, if it is known before specialization.
pub(crate) fn control_word(cx: &Cx, id: Id, what: &str) -> Check<Option<u32>> {
    let ty = cx.type_of(id);
    ensure!(ty.is_int32(), "the {what} %{id} must be a 32-bit integer, not {ty}");
    let value = cx.int_constant(id);
    if value.is_none() && cx.has(Capability::Shader) {
        ensure!(
            cx.is_constant(id) && cx.has(Capability::CooperativeMatrixNV),
            "in a shader the {what} %{id} must be an OpConstant"
        );
    }
    Ok(value.map(|value| value as u32))
}

pub(crate) fn scope(cx: &Cx, id: Id) -> Check<Option<Scope>> {
    let Some(scope) = control_word(cx, id, "scope")?.map(Scope) else { return Ok(None) };
    ensure!(scope.info().is_some(), "%{id} is {scope}, which is not a scope");
    Ok(Some(scope))
}

pub(crate) fn execution_scope(cx: &Cx, inst: Inst, id: Id) -> Check {
    let Some(scope) = scope(cx, id)?.filter(|&scope| scope != Scope::Subgroup) else {
        return Ok(());
    };
    let op = inst.op();
    let rotates = op == Op::GroupNonUniformRotateKHR;
    if op.info().class == Class::NonUniform || rotates {
        let vuid = if cx.is_vulkan() { standalone!("None-04642") } else { "" };
        ensure!(
            rotates && scope == Scope::Workgroup && !cx.is_vulkan_from(1),
            [vuid] "the execution scope must be Subgroup, not {scope}"
        );
    }
    if cx.is_vulkan() {
        let vuid = match op {
            Op::ControlBarrierArriveEXT | Op::ControlBarrierWaitEXT => {
                standalone!("OpControlBarrierArriveEXT-13553")
            }
            _ => standalone!("None-04636"),
        };
        ensure!(
            scope == Scope::Workgroup,
            [vuid] "the execution scope must be Workgroup or Subgroup, not {scope}"
        );
        let vuid = match op {
            Op::ControlBarrier => standalone!("OpControlBarrier-04682"),
            _ => standalone!("None-04637"),
        };
        only_in!(cx, inst, WORKGROUP_MODELS, [vuid] "the execution scope Workgroup");
    }
    Ok(())
}

pub(crate) fn memory_scope(cx: &Cx, inst: Inst, id: Id) -> Check {
    let it = operation!(cx, inst);
    let Some(scope) = scope(cx, id)? else { return Ok(()) };
    match scope {
        Scope::QueueFamily => it.needs(Capability::VulkanMemoryModel, "the scope QueueFamily")?,
        Scope::Device if cx.has(Capability::VulkanMemoryModel) => it.needs(
            Capability::VulkanMemoryModelDeviceScope,
            "in the Vulkan memory model, the scope Device",
        )?,
        _ if !cx.is_vulkan() => {}
        Scope::CrossDevice => {
            bail!([standalone!("None-04638")] "Vulkan has no memory scope CrossDevice")
        }
        Scope::Subgroup => ensure!(
            cx.is_vulkan_from(1)
                || cx.has_any(&[
            Capability::SubgroupBallotKHR,
            Capability::SubgroupVoteKHR,
            Capability::GroupNonUniform,
            Capability::GroupNonUniformPartitionedEXT,
            ]),
            [standalone!("SubgroupVoteKHR-07951")]
            "in Vulkan 1.0 the memory scope Subgroup needs SubgroupBallotKHR or SubgroupVoteKHR"
        ),
        Scope::ShaderCallKHR => {
            only_in!(cx, inst, RAY_MODELS, [standalone!("None-04640")] "the memory scope {scope}");
        }
        Scope::Workgroup => {
            let vuid = standalone!("None-07321");
            only_in!(cx, inst, WORKGROUP_MODELS, [vuid] "the memory scope {scope}");
            ensure!(
                cx.memory_model != MemoryModel::GLSL450
                    || !cx.models(inst).contains(&M::TessellationControl),
                [standalone!("ExecutionModel-07320")]
                "tessellation control has the memory scope Workgroup only in the Vulkan memory model"
            );
        }
        _ => {}
    }
    Ok(())
}
