//! What is true of each opcode, whatever its operands: from its class in the grammar where all of a
//! class agree, and otherwise from one table. A test holds that nothing is left out.

use super::Effect;
use Mark::*;
use spirula_spirv::Class;
use spirula_spirv::Op::{self, *};

/// A property of an opcode besides its [`Effect`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    /// Its two operands may be exchanged without changing a bit of the result, NaNs aside.
    Commutative,
    /// It makes a pointer from a base and indices.
    Indexes,
    /// It is made for untyped pointers, so it takes no type from a pointer.
    Untyped,
    /// Only stages with derivatives have it.
    Derivative,
    /// Invocations may come out of it in other subgroups than they went in.
    Repacks,
}

#[rustfmt::skip]
const TABLE: &[(Effect, &[Mark], &[Op])] = &[
    (Effect::Phi, &[], &[Phi]),
    (Effect::Declaration, &[], &[Variable, FunctionParameter]),
    (Effect::Declaration, &[Untyped], &[UntypedVariableKHR]),
    (Effect::Call, &[], &[FunctionCall]),
    (Effect::Load, &[], &[Load]),
    (Effect::Store, &[], &[Store]),
    (Effect::Copy, &[], &[CopyMemory]),
    (Effect::Terminator, &[], &[
        Branch, BranchConditional, Switch, Return, ReturnValue, Unreachable, Kill,
        TerminateInvocation, TerminateRayKHR, IgnoreIntersectionKHR, EmitMeshTasksEXT, AbortKHR,
    ]),
    (Effect::Pure, &[Commutative], &[
        IAdd, IMul, FAdd, FMul, Dot, BitwiseAnd, BitwiseOr, BitwiseXor, LogicalAnd, LogicalOr,
        LogicalEqual, LogicalNotEqual, IEqual, INotEqual, FOrdEqual, FUnordEqual, FOrdNotEqual,
        FUnordNotEqual,
    ]),
    (Effect::Pure, &[], &[
        Undef, CopyObject, CopyLogical, Transpose, VectorShuffle, CompositeConstruct,
        CompositeExtract, CompositeInsert, CompositeConstructReplicateEXT, SNegate, FNegate, ISub,
        FSub, FDiv, FRem, FMod, VectorTimesScalar, MatrixTimesScalar, VectorTimesMatrix,
        MatrixTimesVector, MatrixTimesMatrix, OuterProduct, IAddCarry, ISubBorrow, UMulExtended,
        SMulExtended, SDot, UDot, SUDot, SDotAccSat, UDotAccSat, SUDotAccSat, FmaKHR, ConvertSToF,
        ConvertUToF, UConvert, SConvert, FConvert, QuantizeToF16, SatConvertSToU, SatConvertUToS,
        ConvertPtrToU, ConvertUToPtr, PtrCastToGeneric, GenericCastToPtr, GenericCastToPtrExplicit,
        Bitcast, ShiftRightLogical, ShiftRightArithmetic, ShiftLeftLogical, Not, BitFieldInsert,
        BitFieldSExtract, BitFieldUExtract, BitReverse, BitCount, Any, All, IsNan, IsInf, IsFinite,
        IsNormal, SignBitSet, LessOrGreater, Ordered, Unordered, LogicalNot, Select, UGreaterThan,
        SGreaterThan, UGreaterThanEqual, SGreaterThanEqual, ULessThan, SLessThan, ULessThanEqual,
        SLessThanEqual, FOrdLessThan, FUnordLessThan, FOrdGreaterThan, FUnordGreaterThan,
        FOrdLessThanEqual, FUnordLessThanEqual, FOrdGreaterThanEqual, FUnordGreaterThanEqual,
        PtrEqual, PtrNotEqual, SampledImage, Image, ImageSparseTexelsResident, ExpectKHR, SizeOf,
        CooperativeMatrixLengthKHR, CooperativeMatrixLengthNV,
    ]),
    (Effect::Partial, &[Indexes], &[
        AccessChain, InBoundsAccessChain, PtrAccessChain, InBoundsPtrAccessChain, RawAccessChainNV,
    ]),
    (Effect::Partial, &[Indexes, Untyped], &[
        UntypedAccessChainKHR, UntypedInBoundsAccessChainKHR, UntypedPtrAccessChainKHR,
        UntypedInBoundsPtrAccessChainKHR,
    ]),
    (Effect::Partial, &[Untyped], &[UntypedArrayLengthKHR]),
    (Effect::Partial, &[], &[
        UDiv, SDiv, UMod, SRem, SMod, ConvertFToU, ConvertFToS, VectorExtractDynamic,
        VectorInsertDynamic, ImageTexelPointer, ArrayLength, PtrDiff,
        ConvertUToAccelerationStructureKHR,
    ]),
    (Effect::Sample, &[], &[
        ImageSampleExplicitLod, ImageSampleDrefExplicitLod, ImageSampleProjExplicitLod,
        ImageSampleProjDrefExplicitLod, ImageFetch, ImageSparseSampleExplicitLod,
        ImageSparseSampleDrefExplicitLod, ImageSparseFetch, ImageGather, ImageDrefGather,
        ImageSparseGather, ImageSparseDrefGather, ImageQueryFormat, ImageQueryOrder,
        ImageQuerySizeLod, ImageQuerySize, ImageQueryLevels, ImageQuerySamples,
        FragmentMaskFetchAMD, FragmentFetchAMD, ImageSparseSampleProjExplicitLod,
        ImageSparseSampleProjDrefExplicitLod,
    ]),
    (Effect::Quad, &[Derivative], &[
        ImageSampleImplicitLod, ImageSampleDrefImplicitLod, ImageSampleProjImplicitLod,
        ImageSampleProjDrefImplicitLod, ImageSparseSampleImplicitLod,
        ImageSparseSampleDrefImplicitLod, ImageSparseSampleProjImplicitLod,
        ImageSparseSampleProjDrefImplicitLod, ImageQueryLod, DPdx, DPdy, Fwidth, DPdxFine, DPdyFine,
        FwidthFine, DPdxCoarse, DPdyCoarse, FwidthCoarse,
    ]),
    // It takes derivatives only if it has no level of detail.
    (Effect::Quad, &[], &[ImageSampleFootprintNV]),
    (Effect::ImageRead, &[], &[ImageRead, ImageSparseRead]),
    (Effect::ImageWrite, &[], &[ImageWrite]),
    (Effect::Subgroup, &[], &[
        SubgroupBallotKHR, SubgroupFirstInvocationKHR, SubgroupAllKHR, SubgroupAnyKHR,
        SubgroupAllEqualKHR, SubgroupReadInvocationKHR, GroupNonUniformRotateKHR,
        CooperativeMatrixMulAddKHR, CooperativeMatrixMulAddNV,
    ]),
    (Effect::Observe, &[], &[
        IsHelperInvocationEXT, CooperativeMatrixLoadKHR, CooperativeMatrixLoadNV,
        RayQueryGetIntersectionTypeKHR, RayQueryGetIntersectionTriangleVertexPositionsKHR,
        RayQueryGetIntersectionClusterIdNV, RayQueryGetIntersectionSpherePositionNV,
        RayQueryGetIntersectionSphereRadiusNV, RayQueryGetIntersectionLSSPositionsNV,
        RayQueryGetIntersectionLSSRadiiNV, RayQueryGetIntersectionLSSHitValueNV,
        RayQueryIsSphereHitNV, RayQueryIsLSSHitNV, RayQueryGetRayTMinKHR, RayQueryGetRayFlagsKHR,
        RayQueryGetIntersectionTKHR, RayQueryGetIntersectionInstanceCustomIndexKHR,
        RayQueryGetIntersectionInstanceIdKHR,
        RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR,
        RayQueryGetIntersectionGeometryIndexKHR, RayQueryGetIntersectionPrimitiveIndexKHR,
        RayQueryGetIntersectionBarycentricsKHR, RayQueryGetIntersectionFrontFaceKHR,
        RayQueryGetIntersectionCandidateAABBOpaqueKHR, RayQueryGetIntersectionObjectRayDirectionKHR,
        RayQueryGetIntersectionObjectRayOriginKHR, RayQueryGetWorldRayDirectionKHR,
        RayQueryGetWorldRayOriginKHR, RayQueryGetIntersectionObjectToWorldKHR,
        RayQueryGetIntersectionWorldToObjectKHR,
    ]),
    (Effect::Barrier, &[], &[
        ControlBarrier, MemoryBarrier, BeginInvocationInterlockEXT, EndInvocationInterlockEXT,
    ]),
    // A loop may wait for the clock, and a profiler times the accesses between two readings.
    (Effect::Unknown, &[], &[ReadClockKHR]),
    (Effect::Unknown, &[Repacks], &[
        TraceRayKHR, ExecuteCallableKHR, HitObjectTraceRayMotionNV, HitObjectTraceRayNV,
        HitObjectExecuteShaderNV, ReorderThreadWithHitObjectNV, ReorderThreadWithHintNV,
        HitObjectReorderExecuteShaderEXT, HitObjectTraceReorderExecuteEXT,
        HitObjectTraceMotionReorderExecuteEXT, ReorderThreadWithHintEXT,
        ReorderThreadWithHitObjectEXT, HitObjectTraceRayEXT, HitObjectTraceRayMotionEXT,
        HitObjectExecuteShaderEXT, ReportIntersectionKHR, TraceRayMotionNV, ExecuteCallableNV,
        TraceNV, TraceMotionNV,
    ]),
    (Effect::Unknown, &[Untyped], &[
        UntypedPrefetchKHR, UntypedGroupAsyncCopyKHR, UntypedImageTexelPointerEXT,
        UntypedVariableLengthArrayINTEL,
    ]),
    // Not instructions of a block in the IR.
    (Effect::Unknown, &[], &[
        Function, FunctionEnd, Label, LoopMerge, SelectionMerge, TypeNodePayloadArrayAMDX,
        ConstantStringAMDX, SpecConstantStringAMDX, SamplerImageAddressingModeNV,
    ]),
    // Hit objects, and changes to ray queries.
    (Effect::Unknown, &[], &[
        RayQueryInitializeKHR, RayQueryTerminateKHR, RayQueryGenerateIntersectionKHR,
        RayQueryConfirmIntersectionKHR, RayQueryProceedKHR, HitObjectRecordHitMotionNV,
        HitObjectRecordHitWithIndexMotionNV, HitObjectRecordMissMotionNV,
        HitObjectGetWorldToObjectNV, HitObjectGetObjectToWorldNV, HitObjectGetObjectRayDirectionNV,
        HitObjectGetObjectRayOriginNV, HitObjectGetShaderRecordBufferHandleNV,
        HitObjectGetShaderBindingTableRecordIndexNV, HitObjectRecordEmptyNV, HitObjectRecordHitNV,
        HitObjectRecordHitWithIndexNV, HitObjectRecordMissNV, HitObjectGetCurrentTimeNV,
        HitObjectGetAttributesNV, HitObjectGetHitKindNV, HitObjectGetPrimitiveIndexNV,
        HitObjectGetGeometryIndexNV, HitObjectGetInstanceIdNV, HitObjectGetInstanceCustomIndexNV,
        HitObjectGetWorldRayDirectionNV, HitObjectGetWorldRayOriginNV, HitObjectGetRayTMaxNV,
        HitObjectGetRayTMinNV, HitObjectIsEmptyNV, HitObjectIsHitNV, HitObjectIsMissNV,
        HitObjectRecordFromQueryEXT, HitObjectRecordMissEXT, HitObjectRecordMissMotionEXT,
        HitObjectGetIntersectionTriangleVertexPositionsEXT, HitObjectGetRayFlagsEXT,
        HitObjectSetShaderBindingTableRecordIndexEXT, HitObjectRecordEmptyEXT,
        HitObjectGetCurrentTimeEXT, HitObjectGetAttributesEXT, HitObjectGetHitKindEXT,
        HitObjectGetPrimitiveIndexEXT, HitObjectGetGeometryIndexEXT, HitObjectGetInstanceIdEXT,
        HitObjectGetInstanceCustomIndexEXT, HitObjectGetObjectRayOriginEXT,
        HitObjectGetObjectRayDirectionEXT, HitObjectGetWorldRayDirectionEXT,
        HitObjectGetWorldRayOriginEXT, HitObjectGetObjectToWorldEXT, HitObjectGetWorldToObjectEXT,
        HitObjectGetRayTMaxEXT, HitObjectGetClusterIdNV, HitObjectGetRayTMinEXT,
        HitObjectGetShaderBindingTableRecordIndexEXT, HitObjectGetShaderRecordBufferHandleEXT,
        HitObjectIsEmptyEXT, HitObjectIsHitEXT, HitObjectIsMissEXT, HitObjectGetSpherePositionNV,
        HitObjectGetSphereRadiusNV, HitObjectGetLSSPositionsNV, HitObjectGetLSSRadiiNV,
        HitObjectIsSphereHitNV, HitObjectIsLSSHitNV,
    ]),
    // Cooperative matrices and vectors, and their layouts.
    (Effect::Unknown, &[], &[
        CooperativeMatrixStoreKHR, CompositeConstructCoopMatQCOM, CompositeExtractCoopMatQCOM,
        CooperativeVectorMatrixMulNV, CooperativeVectorOuterProductAccumulateNV,
        CooperativeVectorReduceSumAccumulateNV, CooperativeVectorMatrixMulAddNV,
        CooperativeMatrixConvertUseEXT, CooperativeVectorLoadNV, CooperativeVectorStoreNV,
        CooperativeMatrixStoreNV, CooperativeMatrixGetCoordinateEXT, CooperativeMatrixReduceEXT,
        CooperativeMatrixLoadTensorNV, CooperativeMatrixStoreTensorNV,
        CooperativeMatrixPerElementOpEXT, CreateTensorLayoutNV, TensorLayoutSetDimensionNV,
        TensorLayoutSetStrideNV, TensorLayoutSliceNV, TensorLayoutSetClampValueNV,
        CreateTensorViewNV, TensorViewSetDimensionNV, TensorViewSetStrideNV, TensorViewSetClipNV,
        TensorLayoutSetBlockSizeNV, CooperativeMatrixTransposeNV,
    ]),
    // No pass gains from knowing more of these.
    (Effect::Unknown, &[], &[
        Nop, CopyMemorySized, GenericPtrMemSemantics, LifetimeStart, LifetimeStop,
        NamedBarrierInitialize, MemoryNamedBarrier, ColorAttachmentReadEXT, DepthAttachmentReadEXT,
        StencilAttachmentReadEXT, BitcastExtractEXT, ImageSampleWeightedQCOM, ImageBoxFilterQCOM,
        ImageBlockMatchSSDQCOM, ImageBlockMatchSADQCOM, BitCastArrayQCOM,
        ImageBlockMatchWindowSSDQCOM, ImageBlockMatchWindowSADQCOM, ImageBlockMatchGatherSSDQCOM,
        ImageBlockMatchGatherSADQCOM, ExtractSubArrayQCOM, ImageGatherQCOM,
        AllocateNodePayloadsAMDX, EnqueueNodePayloadsAMDX, FinishWritingNodePayloadAMDX,
        NodePayloadArrayLengthAMDX, IsNodePayloadValidAMDX, BufferPointerEXT, PoisonKHR, FreezeKHR,
        SetMeshOutputsEXT, WritePackedPrimitiveIndices4x8NV, FetchMicroTriangleVertexPositionNV,
        FetchMicroTriangleVertexBarycentricNV, IgnoreIntersectionNV, TerminateRayNV,
        DemoteToHelperInvocation, ConvertUToImageNV, ConvertUToSamplerNV, ConvertImageToUNV,
        ConvertSamplerToUNV, ConvertUToSampledImageNV, ConvertSampledImageToUNV,
        UCountLeadingZerosINTEL, UCountTrailingZerosINTEL, AbsISubINTEL, AbsUSubINTEL, IAddSatINTEL,
        UAddSatINTEL, IAverageINTEL, UAverageINTEL, IAverageRoundedINTEL, UAverageRoundedINTEL,
        ISubSatINTEL, USubSatINTEL, IMul32x16INTEL, UMul32x16INTEL, AssumeTrueKHR,
        VariableLengthArrayINTEL, SaveMemoryINTEL, RestoreMemoryINTEL, LoopControlINTEL,
        CompositeConstructContinuedINTEL, ConvertFToBF16INTEL, ConvertBF16ToFINTEL,
        ControlBarrierArriveEXT, ControlBarrierWaitEXT, ArithmeticFenceEXT, BitwiseFunctionINTEL,
        ConditionalCopyObjectINTEL, PredicatedLoadINTEL, PredicatedStoreINTEL, RoundFToTF32INTEL,
        MaskedGatherINTEL, MaskedScatterINTEL, ConvertHandleToImageINTEL,
        ConvertHandleToSamplerINTEL, ConvertHandleToSampledImageINTEL, FDot2MixAcc32VALVE,
        FDot2MixAcc16VALVE, FDot4MixAcc32VALVE,
    ]),
];

/// The effect of the opcodes of a class that [`TABLE`] leaves out; `None` if it must list them all.
fn effect_of_class(class: Class) -> Option<Effect> {
    use Class as C;
    Some(match class {
        C::Atomic => Effect::Atomic,
        C::NonUniform => Effect::Subgroup,
        // These declare things, outside any block. An extended instruction depends on its set.
        C::Debug | C::Annotation | C::ModeSetting | C::TypeDeclaration => Effect::Unknown,
        C::ConstantCreation | C::Extension => Effect::Unknown,
        // These act on state that no pass models.
        C::Primitive | C::Group | C::Pipe | C::DeviceSideEnqueue => Effect::Unknown,
        C::Tensor | C::Graph | C::Vendor => Effect::Unknown,
        _ => return None,
    })
}

/// One more than the greatest opcode that [`TABLE`] may list.
const OPCODE_LIMIT: usize = 7000;

/// For each opcode that [`TABLE`] lists: its effect, and a bit for each of its marks.
static LISTED: [(Option<Effect>, u8); OPCODE_LIMIT] = {
    let mut listed = [(None, 0); OPCODE_LIMIT];
    let mut rows = TABLE;
    while let [(effect, marks, ops), later_rows @ ..] = rows {
        let (mut marks, mut ops, mut bits) = (*marks, *ops, 0);
        while let [mark, rest @ ..] = marks {
            (bits, marks) = (bits | 1 << *mark as u8, rest);
        }
        while let [op, rest @ ..] = ops {
            assert!(listed[*op as usize].0.is_none(), "an opcode is in two rows");
            (listed[*op as usize], ops) = ((Some(*effect), bits), rest);
        }
        rows = later_rows;
    }
    listed
};

#[inline]
fn classify(op: Op) -> Option<Effect> {
    LISTED.get(op as usize).and_then(|row| row.0).or_else(|| effect_of_class(op.info().class))
}

/// The effect of a core instruction; [`Effect::Unknown`] for `OpExtInst`.
#[inline]
pub fn effect_of_op(op: Op) -> Effect {
    classify(op).unwrap_or(Effect::Unknown)
}

impl Mark {
    #[inline]
    pub fn is_on(self, op: Op) -> bool {
        LISTED.get(op as usize).is_some_and(|row| row.1 & 1 << self as u8 != 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use spirula_spirv::Kind;

    #[test]
    fn every_opcode_is_classified() {
        let missing: Vec<Op> = Op::all().filter(|&op| classify(op).is_none()).collect();
        assert_eq!(missing, [], "these need a row");
    }

    #[test]
    fn the_table_agrees_with_the_grammar() {
        use Effect as E;
        for op in Op::all() {
            let (info, effect) = (op.info(), effect_of_op(op));
            let takes = |kind| info.operands().iter().any(|operand| operand.kind == kind);
            let only_gives_result = matches!(
                effect,
                E::Pure | E::Partial | E::Sample | E::Quad | E::Subgroup | E::Observe
            );
            assert_eq!(effect == E::Terminator, op.is_terminator(), "{op}");
            assert!(
                !only_gives_result || (info.has_result && !takes(Kind::IdMemorySemantics)),
                "{op}"
            );
            if matches!(effect, E::Pure | E::Partial) {
                assert!(
                    ![Kind::IdScope, Kind::MemoryAccess, Kind::ImageOperands]
                        .into_iter()
                        .any(takes),
                    "{op}"
                );
            }
            assert!(!Commutative.is_on(op) || info.operands().len() == 2, "{op}");
            assert!(info.class != Class::Derivative || Derivative.is_on(op), "{op}");
        }
    }
}
