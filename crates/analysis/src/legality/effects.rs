//! What each instruction does besides giving its result. Anything unlisted may do anything.

use spirula_ir::{Function, Globals, Inst};
use spirula_spirv::{Class, ExtSet, Glsl, Op, OpenCl};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// The result follows from the operands. No operands make it undefined behaviour, though some may
    /// give an undefined value.
    Pure,
    /// Pure, but undefined behaviour for some operands: a division, a dynamic index.
    Partial,
    /// Reads or queries an image that no shader can write; needs a valid descriptor.
    Sample,
    /// Like [`Effect::Sample`], and also reads the neighbouring invocations, as derivatives do.
    Quad,
    /// Has no effect, but the result depends on which invocations are active.
    Subgroup,
    /// Has no effect, but reads state that changes: a ray query, a clock, a cooperative load.
    Observe,
    Phi,
    /// A variable or a parameter.
    Declaration,
    Load,
    Store,
    /// `OpCopyMemory`.
    Copy,
    ImageRead,
    ImageWrite,
    Atomic,
    /// A control or memory barrier, or an interlock.
    Barrier,
    /// Visible outside, but touches no memory: DebugPrintf.
    Print,
    Call,
    Terminator,
    Unknown,
}

/// The effect of a core instruction; [`Effect::Unknown`] for `OpExtInst`.
#[inline]
pub fn effect_of_op(op: Op) -> Effect {
    use Op::*;
    match op {
        Load => Effect::Load,
        Store => Effect::Store,
        CopyMemory => Effect::Copy,
        Phi => Effect::Phi,
        Variable | UntypedVariableKHR | FunctionParameter => Effect::Declaration,
        FunctionCall => Effect::Call,

        Undef
        | CopyObject
        | CopyLogical
        | Transpose
        | VectorShuffle
        | CompositeConstruct
        | CompositeExtract
        | CompositeInsert
        | CompositeConstructReplicateEXT
        | SNegate
        | FNegate
        | IAdd
        | FAdd
        | ISub
        | FSub
        | IMul
        | FMul
        | FDiv
        | FRem
        | FMod
        | VectorTimesScalar
        | MatrixTimesScalar
        | VectorTimesMatrix
        | MatrixTimesVector
        | MatrixTimesMatrix
        | OuterProduct
        | Dot
        | IAddCarry
        | ISubBorrow
        | UMulExtended
        | SMulExtended
        | SDot
        | UDot
        | SUDot
        | SDotAccSat
        | UDotAccSat
        | SUDotAccSat
        | FmaKHR
        | ConvertSToF
        | ConvertUToF
        | UConvert
        | SConvert
        | FConvert
        | QuantizeToF16
        | SatConvertSToU
        | SatConvertUToS
        | ConvertPtrToU
        | ConvertUToPtr
        | PtrCastToGeneric
        | GenericCastToPtr
        | GenericCastToPtrExplicit
        | Bitcast
        | ShiftRightLogical
        | ShiftRightArithmetic
        | ShiftLeftLogical
        | BitwiseOr
        | BitwiseXor
        | BitwiseAnd
        | Not
        | BitFieldInsert
        | BitFieldSExtract
        | BitFieldUExtract
        | BitReverse
        | BitCount
        | Any
        | All
        | IsNan
        | IsInf
        | IsFinite
        | IsNormal
        | SignBitSet
        | LessOrGreater
        | Ordered
        | Unordered
        | LogicalEqual
        | LogicalNotEqual
        | LogicalOr
        | LogicalAnd
        | LogicalNot
        | Select
        | IEqual
        | INotEqual
        | UGreaterThan
        | SGreaterThan
        | UGreaterThanEqual
        | SGreaterThanEqual
        | ULessThan
        | SLessThan
        | ULessThanEqual
        | SLessThanEqual
        | FOrdEqual
        | FUnordEqual
        | FOrdNotEqual
        | FUnordNotEqual
        | FOrdLessThan
        | FUnordLessThan
        | FOrdGreaterThan
        | FUnordGreaterThan
        | FOrdLessThanEqual
        | FUnordLessThanEqual
        | FOrdGreaterThanEqual
        | FUnordGreaterThanEqual
        | PtrEqual
        | PtrNotEqual
        | SampledImage
        | Image
        | ImageSparseTexelsResident
        | ExpectKHR
        | SizeOf
        | CooperativeMatrixLengthKHR
        | CooperativeMatrixLengthNV => Effect::Pure,

        UDiv
        | SDiv
        | UMod
        | SRem
        | SMod
        | ConvertFToU
        | ConvertFToS
        | VectorExtractDynamic
        | VectorInsertDynamic
        | AccessChain
        | InBoundsAccessChain
        | PtrAccessChain
        | InBoundsPtrAccessChain
        | UntypedAccessChainKHR
        | UntypedInBoundsAccessChainKHR
        | UntypedPtrAccessChainKHR
        | UntypedInBoundsPtrAccessChainKHR
        | RawAccessChainNV
        | ImageTexelPointer
        | ArrayLength
        | UntypedArrayLengthKHR
        | PtrDiff
        | ConvertUToAccelerationStructureKHR => Effect::Partial,

        ImageSampleExplicitLod
        | ImageSampleDrefExplicitLod
        | ImageSampleProjExplicitLod
        | ImageSampleProjDrefExplicitLod
        | ImageFetch
        | ImageSparseSampleExplicitLod
        | ImageSparseSampleDrefExplicitLod
        | ImageSparseFetch
        | ImageGather
        | ImageDrefGather
        | ImageSparseGather
        | ImageSparseDrefGather
        | ImageQueryFormat
        | ImageQueryOrder
        | ImageQuerySizeLod
        | ImageQuerySize
        | ImageQueryLevels
        | ImageQuerySamples
        | FragmentMaskFetchAMD
        | FragmentFetchAMD => Effect::Sample,

        ImageSampleImplicitLod
        | ImageSampleDrefImplicitLod
        | ImageSampleProjImplicitLod
        | ImageSampleProjDrefImplicitLod
        | ImageSparseSampleImplicitLod
        | ImageSparseSampleDrefImplicitLod
        | ImageQueryLod
        | ImageSampleFootprintNV
        | DPdx
        | DPdy
        | Fwidth
        | DPdxFine
        | DPdyFine
        | FwidthFine
        | DPdxCoarse
        | DPdyCoarse
        | FwidthCoarse => Effect::Quad,

        SubgroupBallotKHR
        | SubgroupFirstInvocationKHR
        | SubgroupAllKHR
        | SubgroupAnyKHR
        | SubgroupAllEqualKHR
        | SubgroupReadInvocationKHR
        | GroupNonUniformRotateKHR
        | CooperativeMatrixMulAddKHR
        | CooperativeMatrixMulAddNV => Effect::Subgroup,

        IsHelperInvocationEXT
        | ReadClockKHR
        | CooperativeMatrixLoadKHR
        | CooperativeMatrixLoadNV => Effect::Observe,
        ImageRead | ImageSparseRead => Effect::ImageRead,
        ImageWrite => Effect::ImageWrite,
        ControlBarrier
        | MemoryBarrier
        | BeginInvocationInterlockEXT
        | EndInvocationInterlockEXT => Effect::Barrier,
        AtomicFAddEXT | AtomicFMinEXT | AtomicFMaxEXT => Effect::Atomic,
        _ if op.is_terminator() => Effect::Terminator,
        ExtInst => Effect::Unknown,
        _ => match op.info().class {
            Class::Atomic => Effect::Atomic,
            Class::NonUniform => Effect::Subgroup,
            _ if op.info().has_result && op.name().starts_with("OpRayQueryGet") => Effect::Observe,
            _ => Effect::Unknown,
        },
    }
}

pub(super) fn effect_of_extended(f: &Function, g: &Globals, inst: Inst) -> Effect {
    let Some((set, number, args)) = f.ext_inst(g, inst) else { return Effect::Unknown };
    let takes_pointer = || {
        args.iter().any(|&arg| f.type_of(g, arg).is_some_and(|ty| g.storage_class(ty).is_some()))
    };
    match set {
        ExtSet::Glsl => match Glsl(number) {
            Glsl::Modf | Glsl::Frexp => Effect::Unknown,
            Glsl::InterpolateAtCentroid | Glsl::InterpolateAtSample | Glsl::InterpolateAtOffset => {
                Effect::Quad
            }
            _ => Effect::Pure,
        },
        ExtSet::OpenCl if OpenCl(number) != OpenCl::printf && !takes_pointer() => Effect::Partial,
        ExtSet::AmdTrinaryMinMax => Effect::Pure,
        ExtSet::AmdBallot => Effect::Subgroup,
        ExtSet::AmdGcn | ExtSet::AmdVertexParameter => Effect::Observe,
        _ if set.is_non_semantic() && !takes_pointer() => Effect::Print,
        _ => Effect::Unknown,
    }
}
