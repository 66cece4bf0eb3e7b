//! Hit objects and invocation reordering, in their NV and EXT forms.

use super::queries::QUERY;
use super::{PAYLOADS, SCENE, TRACERS, TRANSFORM, VEC3, ray, trace};
use crate::operation::*;
use Op::*;

const ATTRIBUTES: &[StorageClass] =
    &[StorageClass::HitObjectAttributeNV, StorageClass::HitObjectAttributeEXT];

pub(super) fn check(it: &Operation) -> Check {
    let op = it.op();
    let moves = || op.name().contains("Motion");
    // Where the optional reordering hint is, in the instructions that reorder.
    let mut hint_at = None;
    match op {
        ReorderThreadWithHintNV | ReorderThreadWithHintEXT => return reorder(it, 0),
        ReorderThreadWithHitObjectNV | ReorderThreadWithHitObjectEXT => hint_at = Some(1),
        HitObjectTraceRayNV
        | HitObjectTraceRayMotionNV
        | HitObjectTraceRayEXT
        | HitObjectTraceRayMotionEXT => _ = trace(it, 1, moves())?,
        HitObjectTraceReorderExecuteEXT | HitObjectTraceMotionReorderExecuteEXT => {
            hint_at = Some(trace(it, 1, moves())?);
        }
        HitObjectExecuteShaderNV | HitObjectExecuteShaderEXT => it.variable(1, PAYLOADS)?,
        HitObjectReorderExecuteShaderEXT => {
            it.variable(1, PAYLOADS)?;
            hint_at = Some(2);
        }
        HitObjectRecordHitNV | HitObjectRecordHitMotionNV => {
            it.operands(1, &[SCENE, I32, I32, I32, U32, U32, U32])?;
            it.variable(ray(it, 8, moves())?, ATTRIBUTES)?;
        }
        HitObjectRecordHitWithIndexNV | HitObjectRecordHitWithIndexMotionNV => {
            it.operands(1, &[SCENE, I32, I32, I32, U32, U32])?;
            it.variable(ray(it, 7, moves())?, ATTRIBUTES)?;
        }
        HitObjectRecordMissNV | HitObjectRecordMissMotionNV => {
            it.operand(1, U32)?;
            ray(it, 2, moves())?;
        }
        HitObjectRecordMissEXT | HitObjectRecordMissMotionEXT => {
            it.operands(1, &[I32, U32])?;
            ray(it, 3, moves())?;
        }
        HitObjectRecordFromQueryEXT => {
            it.operands(1, &[QUERY, I32, ANY, U32])?;
            it.variable(3, ATTRIBUTES)?;
        }
        HitObjectGetAttributesNV | HitObjectGetAttributesEXT => it.variable(1, ATTRIBUTES)?,
        HitObjectSetShaderBindingTableRecordIndexEXT => it.operand(1, I32)?,
        HitObjectRecordEmptyNV | HitObjectRecordEmptyEXT => {}
        _ => match property(op) {
            Some(shape) => it.returns(shape)?,
            None => return Ok(()),
        },
    }
    let object = if op.name().ends_with("NV") { TypeHitObjectNV } else { TypeHitObjectEXT };
    it.operand(0, pointer_to(object))?;

    only_in!(it.cx, it.inst, TRACERS, "{op}");
    hint_at.map_or(Ok(()), |at| reorder(it, at))
}

fn reorder(it: &Operation, hint_at: usize) -> Check {
    ensure!(it.args.len() != hint_at + 1, "Hint and Bits must be given together");
    only_in!(it.cx, it.inst, &[ExecutionModel::RayGenerationKHR], "{}", it.op());
    it.rest(hint_at, I32)
}

/// The result of an instruction that reads one property of a hit object.
fn property(op: Op) -> Option<Shape> {
    Some(match op {
        HitObjectIsEmptyNV
        | HitObjectIsHitNV
        | HitObjectIsMissNV
        | HitObjectIsEmptyEXT
        | HitObjectIsHitEXT
        | HitObjectIsMissEXT
        | HitObjectIsSphereHitNV
        | HitObjectIsLSSHitNV => BOOL,
        HitObjectGetHitKindNV
        | HitObjectGetHitKindEXT
        | HitObjectGetPrimitiveIndexNV
        | HitObjectGetPrimitiveIndexEXT
        | HitObjectGetGeometryIndexNV
        | HitObjectGetGeometryIndexEXT
        | HitObjectGetInstanceIdNV
        | HitObjectGetInstanceIdEXT
        | HitObjectGetInstanceCustomIndexNV
        | HitObjectGetInstanceCustomIndexEXT
        | HitObjectGetShaderBindingTableRecordIndexNV
        | HitObjectGetShaderBindingTableRecordIndexEXT
        | HitObjectGetRayFlagsEXT
        | HitObjectGetClusterIdNV => I32,
        HitObjectGetCurrentTimeNV
        | HitObjectGetCurrentTimeEXT
        | HitObjectGetRayTMinNV
        | HitObjectGetRayTMinEXT
        | HitObjectGetRayTMaxNV
        | HitObjectGetRayTMaxEXT
        | HitObjectGetSphereRadiusNV => F32,
        HitObjectGetObjectRayOriginNV
        | HitObjectGetObjectRayOriginEXT
        | HitObjectGetObjectRayDirectionNV
        | HitObjectGetObjectRayDirectionEXT
        | HitObjectGetWorldRayOriginNV
        | HitObjectGetWorldRayOriginEXT
        | HitObjectGetWorldRayDirectionNV
        | HitObjectGetWorldRayDirectionEXT
        | HitObjectGetSpherePositionNV => VEC3,
        HitObjectGetObjectToWorldNV
        | HitObjectGetObjectToWorldEXT
        | HitObjectGetWorldToObjectNV
        | HitObjectGetWorldToObjectEXT => TRANSFORM,
        HitObjectGetShaderRecordBufferHandleNV | HitObjectGetShaderRecordBufferHandleEXT => {
            I32.count(2)
        }
        HitObjectGetIntersectionTriangleVertexPositionsEXT => VEC3.array_of(3),
        HitObjectGetLSSPositionsNV => VEC3.array_of(2),
        HitObjectGetLSSRadiiNV => F32.array_of(2),
        _ => return None,
    })
}
