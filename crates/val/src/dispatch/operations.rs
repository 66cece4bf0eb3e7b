//! The families that check operations on values.

use crate::operation::specialized_op;
use crate::prelude::*;
use crate::rules::*;

/// Every instruction that is not about the module's structure, control flow or memory.
#[inline]
pub(super) fn check(cx: &Cx, inst: Inst) -> Check {
    use Op::*;
    let op = if inst.op() == SpecConstantOp { specialized_op(inst) } else { inst.op() };
    if is_checked_only_strictly(op) && !cx.is_strict() {
        return Ok(());
    }
    let family = match op {
        ExtInst | ExtInstWithForwardRefsKHR => extended::check,
        TypeImage => images::check_image_type,
        TypeSampledImage => images::check_sampled_image_type,
        TypeGraphARM => graphs::check_type,
        ImageTexelPointer | UntypedImageTexelPointerEXT => images::check,
        SDot | UDot | SUDot | SDotAccSat | UDotAccSat | SUDotAccSat => dot_products::check_integer,
        FDot2MixAcc32VALVE | FDot2MixAcc16VALVE | FDot4MixAcc32VALVE => {
            dot_products::check_mixed_float
        }
        GroupNonUniformRotateKHR => subgroups::check,
        EmitMeshTasksEXT | SetMeshOutputsEXT | WritePackedPrimitiveIndices4x8NV => {
            primitives::check
        }
        CooperativeMatrixMulAddKHR
        | CooperativeMatrixMulAddNV
        | CooperativeMatrixLengthKHR
        | CooperativeMatrixLengthNV
        | CooperativeMatrixGetCoordinateEXT
        | CooperativeMatrixConvertUseEXT
        | CooperativeMatrixTransposeNV
        | CooperativeMatrixReduceEXT
        | CooperativeMatrixPerElementOpEXT => cooperative::check_matrices,
        CooperativeMatrixLoadKHR
        | CooperativeMatrixStoreKHR
        | CooperativeMatrixLoadNV
        | CooperativeMatrixStoreNV
        | CooperativeMatrixLoadTensorNV
        | CooperativeMatrixStoreTensorNV
        | CooperativeVectorLoadNV
        | CooperativeVectorStoreNV => cooperative::check_memory,
        CooperativeVectorMatrixMulNV
        | CooperativeVectorMatrixMulAddNV
        | CooperativeVectorOuterProductAccumulateNV
        | CooperativeVectorReduceSumAccumulateNV => cooperative::check_vectors,
        BitCastArrayQCOM
        | CompositeConstructCoopMatQCOM
        | CompositeExtractCoopMatQCOM
        | ExtractSubArrayQCOM => cooperative::check_arrays,
        CreateTensorLayoutNV
        | TensorLayoutSetDimensionNV
        | TensorLayoutSetStrideNV
        | TensorLayoutSliceNV
        | TensorLayoutSetClampValueNV
        | TensorLayoutSetBlockSizeNV
        | CreateTensorViewNV
        | TensorViewSetDimensionNV
        | TensorViewSetStrideNV
        | TensorViewSetClipNV => tensors::check_addressing,
        ReadClockKHR
        | IsHelperInvocationEXT
        | DemoteToHelperInvocation
        | ConstantFunctionPointerINTEL
        | BeginInvocationInterlockEXT
        | EndInvocationInterlockEXT
        | PredicatedLoadINTEL
        | PredicatedStoreINTEL => misc::check,
        _ if (UCountLeadingZerosINTEL..=UMul32x16INTEL).contains(&op) => {
            arithmetic::check_integer_function
        }
        _ => match op.info().class {
            Class::Arithmetic => arithmetic::check,
            Class::Bit => bitwise::check,
            Class::RelationalAndLogical => logical::check,
            Class::Conversion => conversions::check,
            Class::Composite => composites::check,
            Class::Image => images::check,
            Class::Derivative => derivatives::check,
            Class::Primitive => primitives::check,
            Class::Atomic => atomics::check,
            Class::Barrier => barriers::check,
            Class::NonUniform => subgroups::check,
            Class::Group => groups::check,
            Class::Pipe => pipes::check,
            Class::Tensor => tensors::check,
            Class::Miscellaneous => misc::check,
            Class::Reserved => rays::check,
            _ => return Ok(()),
        },
    };
    family(cx, inst)
}

/// The instructions whose operands and execution models spirv-val does not check.
#[inline]
fn is_checked_only_strictly(op: Op) -> bool {
    use Op::*;
    op >= SizeOf
        && (matches!(
            op,
            SizeOf
                | FreezeKHR
                | ArithmeticFenceEXT
                | BitwiseFunctionINTEL
                | ImageBoxFilterQCOM
                | SubgroupBallotKHR
                | SubgroupFirstInvocationKHR
                | SubgroupReadInvocationKHR
                | SubgroupAllKHR
                | SubgroupAnyKHR
                | SubgroupAllEqualKHR
                | GroupNonUniformQuadAllKHR
                | GroupNonUniformQuadAnyKHR
                | GroupNonUniformPartitionEXT
                | TraceRayMotionNV
                | IgnoreIntersectionNV
                | TerminateRayNV
                | WritePackedPrimitiveIndices4x8NV
                | HitObjectRecordHitMotionNV
                | HitObjectRecordHitWithIndexMotionNV
                | HitObjectRecordMissMotionNV
        ) || (UCountLeadingZerosINTEL..=UMul32x16INTEL).contains(&op)
            || (GroupIMulKHR..=GroupLogicalXorKHR).contains(&op))
}

/// Rules that span the module.
pub(super) fn check_module(cx: &Cx, uses: &ids::Uses, report: &mut Report) {
    builtins::check_module(cx, uses, report);
    debug::check_module(cx, report);
    graphs::check_module(cx, report);
    for decorated in cx.all_decorations() {
        if decorated.kind == Decoration::CooperativeMatrixTransposeEXT
            && (cx.is_strict() || (cx.is_direct(decorated) && decorated.member.is_none()))
            && cx.op_of(decorated.target) != Op::DecorationGroup
        {
            report.add(
                cx.module.inst(decorated.inst as usize),
                cooperative::check_transposition(cx, decorated),
            );
        }
    }
    for entry in &cx.entry_points {
        report.add(entry.inst, primitives::check_mesh_outputs(cx, entry));
    }
}
