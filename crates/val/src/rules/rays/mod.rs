//! Ray tracing pipelines, ray queries and hit objects.

mod hit_objects;
mod queries;

use super::misc::handle_shape;
use crate::operation::*;
use ExecutionModel as M;
use StorageClass as C;

const SCENE: Shape = of(Op::TypeAccelerationStructureKHR);
const VEC3: Shape = F32.count(3);
const TRANSFORM: Shape = VEC3.columns(4);
/// Origin, least distance, direction and greatest distance.
const RAY: [Shape; 4] = [VEC3, F32, VEC3, F32];
const PAYLOADS: &[C] = &[C::RayPayloadKHR, C::IncomingRayPayloadKHR];
/// The execution models that can start a ray.
const TRACERS: &[M] = &[M::RayGenerationKHR, M::ClosestHitKHR, M::MissKHR];

/// Takes any of the instructions that the grammar classes as reserved.
pub(crate) fn check(cx: &Cx, inst: Inst) -> Check {
    use Op::*;
    let it = operation!(cx, inst);
    if cx.has_extension("SPV_KHR_maximal_reconvergence") && repacks(it.op()) {
        ensure!(
            cx.entry_point_reaching(inst, Concern::Reconverges).is_none(),
            [cx.vuid(standalone!("MaximallyReconvergesKHR-09565"))]
            "{} may regroup invocations, so it cannot be used with MaximallyReconvergesKHR", it.op()
        );
    }
    let models: &[M] = match it.op() {
        TraceRayKHR | TraceRayMotionNV => {
            trace(&it, 0, it.op() == TraceRayMotionNV)?;
            TRACERS
        }
        ExecuteCallableKHR => {
            it.operand(0, U32)?;
            it.variable(1, &[C::CallableDataKHR, C::IncomingCallableDataKHR])?;
            &[M::RayGenerationKHR, M::ClosestHitKHR, M::MissKHR, M::CallableKHR]
        }
        ReportIntersectionKHR => {
            it.signature(BOOL, &[F32, U32])?;
            &[M::IntersectionKHR]
        }
        IgnoreIntersectionKHR | TerminateRayKHR | IgnoreIntersectionNV | TerminateRayNV => {
            &[M::AnyHitKHR]
        }
        ConvertUToAccelerationStructureKHR => {
            return it.signature(SCENE, &[handle_shape(it.ty(0))]);
        }
        _ => return queries::check(&it).and_then(|()| hit_objects::check(&it)),
    };
    only_in!(cx, inst, models, "{}", it.op());
    Ok(())
}

/// Vulkan's invocation repack instructions.
fn repacks(op: Op) -> bool {
    let has = |part| op.name().contains(part);
    matches!(
        op,
        Op::TraceRayKHR | Op::TraceRayMotionNV | Op::ExecuteCallableKHR | Op::ReportIntersectionKHR
    ) || has("Reorder")
        || (has("EXT") && (has("Trace") || has("Execute")))
}

/// The operands of a trace, from the acceleration structure at `at` to the payload. Returns the
/// position after them.
fn trace(it: &Operation, at: usize, has_time: bool) -> Check<usize> {
    // The instructions on hit objects, which come first, take their table indexes unsigned.
    let index = if at == 0 { I32 } else { U32 };
    it.operands(at, &[SCENE, I32, index, index, index, index])?;
    check_flags(it, at + 1)?;
    let payload = ray(it, at + 6, has_time)?;
    it.variable(payload, PAYLOADS)?;
    Ok(payload + 1)
}

/// Returns the position after the ray and its time.
fn ray(it: &Operation, at: usize, has_time: bool) -> Check<usize> {
    it.operands(at, &RAY)?;
    if has_time {
        it.operand(at + RAY.len(), F32)?;
    }
    Ok(at + RAY.len() + usize::from(has_time))
}

fn check_flags(it: &Operation, at: usize) -> Check {
    let flags = RayFlags(it.cx.int_constant(it.arg(at)).unwrap_or(0) as u32);
    if flags.contains(RayFlags::ForceOpacityMicromap2StateKHR) {
        let what = "the ray flag ForceOpacityMicromap2StateKHR";
        it.needs(Capability::RayTracingOpacityMicromapKHR, what)?;
    }
    Ok(())
}
