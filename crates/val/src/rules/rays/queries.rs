//! Ray queries.

use super::{RAY, SCENE, TRANSFORM, VEC3, check_flags};
use crate::operation::*;

pub(super) const QUERY: Shape = pointer_to(Op::TypeRayQueryKHR);

pub(super) fn check(it: &Operation) -> Check {
    check_types(it)?;
    ensure!(
        !it.op().name().starts_with("OpRayQuery")
            || matches!(
                it.cx.op_of(it.arg(0)),
                Op::Variable | Op::FunctionParameter | Op::AccessChain | Op::InBoundsAccessChain
            ),
        "RayQuery must be a variable, a parameter or an access chain"
    );
    Ok(())
}

fn check_types(it: &Operation) -> Check {
    use Op::*;
    let result = match it.op() {
        RayQueryInitializeKHR => {
            it.operands(0, &[QUERY, SCENE, I32, I32])?;
            check_flags(it, 2)?;
            return it.operands(4, &RAY);
        }
        RayQueryGenerateIntersectionKHR => return it.operands(0, &[QUERY, F32]),
        RayQueryTerminateKHR | RayQueryConfirmIntersectionKHR => ANY,
        RayQueryProceedKHR
        | RayQueryGetIntersectionFrontFaceKHR
        | RayQueryGetIntersectionCandidateAABBOpaqueKHR
        | RayQueryIsSphereHitNV
        | RayQueryIsLSSHitNV => BOOL,
        RayQueryGetRayFlagsKHR
        | RayQueryGetIntersectionTypeKHR
        | RayQueryGetIntersectionInstanceCustomIndexKHR
        | RayQueryGetIntersectionInstanceIdKHR
        | RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR
        | RayQueryGetIntersectionGeometryIndexKHR
        | RayQueryGetIntersectionPrimitiveIndexKHR
        | RayQueryGetIntersectionClusterIdNV => I32,
        RayQueryGetRayTMinKHR
        | RayQueryGetIntersectionTKHR
        | RayQueryGetIntersectionSphereRadiusNV
        | RayQueryGetIntersectionLSSHitValueNV => F32,
        RayQueryGetIntersectionBarycentricsKHR => F32.count(2),
        RayQueryGetIntersectionObjectRayDirectionKHR
        | RayQueryGetIntersectionObjectRayOriginKHR
        | RayQueryGetWorldRayDirectionKHR
        | RayQueryGetWorldRayOriginKHR
        | RayQueryGetIntersectionSpherePositionNV => VEC3,
        RayQueryGetIntersectionObjectToWorldKHR | RayQueryGetIntersectionWorldToObjectKHR => {
            TRANSFORM
        }
        RayQueryGetIntersectionTriangleVertexPositionsKHR => VEC3.array_of(3),
        RayQueryGetIntersectionLSSPositionsNV => VEC3.array_of(2),
        RayQueryGetIntersectionLSSRadiiNV => F32.array_of(2),
        _ => return Ok(()),
    };
    // The second operand, if any, chooses between the candidate and the committed intersection.
    it.signature(result, &[QUERY, I32.constant()])
}
