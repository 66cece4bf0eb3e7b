//! The grammar under the numbers that `libspirv.h` gives it.
//!
//! Those numbers change between releases of SPIRV-Tools. These are the ones of 2026.4.

use crate::boundary::c_string;
use spirula_spirv::grammar::Category;
use spirula_spirv::{ExtSet, FPEncoding, Kind, Op};
use std::ffi::{CString, c_char};
use std::sync::LazyLock;

/// Defines a function from variants to numbers, and for the tests the C name of each number.
macro_rules! numbering {
    (
        fn $function:ident($type:ident), $names:ident;
        $($($variant:ident)|+ => $name:ident = $value:literal,)*
    ) => {
        pub fn $function(of: $type) -> u32 {
            match of {
                $($($type::$variant)|+ => $value,)*
            }
        }

        #[cfg(test)]
        pub const $names: &[(&str, u32)] = &[$((stringify!($name), $value)),*];
    };
}

numbering! {
    fn operand_type(Kind), OPERAND_TYPES;
    // No decoded operand has these kinds.
    MemorySemantics | Scope => NONE = 0,
    PairIdRefIdRef | PairIdRefLiteralInteger | PairLiteralIntegerIdRef => NONE = 0,
    IdRef => ID = 1,
    IdResultType => TYPE_ID = 2,
    IdResult => RESULT_ID = 3,
    IdMemorySemantics => MEMORY_SEMANTICS_ID = 4,
    IdScope => SCOPE_ID = 5,
    LiteralInteger => LITERAL_INTEGER = 6,
    LiteralExtInstInteger => EXTENSION_INSTRUCTION_NUMBER = 7,
    LiteralSpecConstantOpInteger => SPEC_CONSTANT_OP_NUMBER = 8,
    LiteralContextDependentNumber => TYPED_LITERAL_NUMBER = 9,
    LiteralFloat => LITERAL_FLOAT = 10,
    LiteralString => LITERAL_STRING = 11,
    SourceLanguage => SOURCE_LANGUAGE = 12,
    ExecutionModel => EXECUTION_MODEL = 13,
    AddressingModel => ADDRESSING_MODEL = 14,
    MemoryModel => MEMORY_MODEL = 15,
    ExecutionMode => EXECUTION_MODE = 16,
    StorageClass => STORAGE_CLASS = 17,
    Dim => DIMENSIONALITY = 18,
    SamplerAddressingMode => SAMPLER_ADDRESSING_MODE = 19,
    SamplerFilterMode => SAMPLER_FILTER_MODE = 20,
    ImageFormat => SAMPLER_IMAGE_FORMAT = 21,
    ImageChannelOrder => IMAGE_CHANNEL_ORDER = 22,
    ImageChannelDataType => IMAGE_CHANNEL_DATA_TYPE = 23,
    FPRoundingMode => FP_ROUNDING_MODE = 24,
    LinkageType => LINKAGE_TYPE = 25,
    AccessQualifier => ACCESS_QUALIFIER = 26,
    FunctionParameterAttribute => FUNCTION_PARAMETER_ATTRIBUTE = 27,
    Decoration => DECORATION = 28,
    BuiltIn => BUILT_IN = 29,
    GroupOperation => GROUP_OPERATION = 30,
    KernelEnqueueFlags => KERNEL_ENQ_FLAGS = 31,
    KernelProfilingInfo => KERNEL_PROFILING_INFO = 32,
    Capability => CAPABILITY = 33,
    FPEncoding => FPENCODING = 34,
    ImageOperands => IMAGE = 35,
    FPFastMathMode => FP_FAST_MATH_MODE = 36,
    SelectionControl => SELECTION_CONTROL = 37,
    LoopControl => LOOP_CONTROL = 38,
    FunctionControl => FUNCTION_CONTROL = 39,
    MemoryAccess => MEMORY_ACCESS = 40,
    FragmentShadingRate => FRAGMENT_SHADING_RATE = 41,
    DebugInfoInfoFlags => DEBUG_INFO_FLAGS = 56,
    DebugInfoBaseTypeAttributeEncoding => DEBUG_BASE_TYPE_ATTRIBUTE_ENCODING = 57,
    DebugInfoCompositeType => DEBUG_COMPOSITE_TYPE = 58,
    DebugInfoTypeQualifier => DEBUG_TYPE_QUALIFIER = 59,
    DebugInfoOperation => DEBUG_OPERATION = 60,
    OpenClDebugInfoFlags => CLDEBUG100_DEBUG_INFO_FLAGS = 61,
    OpenClDebugBaseTypeAttributeEncoding => CLDEBUG100_DEBUG_BASE_TYPE_ATTRIBUTE_ENCODING = 62,
    OpenClDebugCompositeType => CLDEBUG100_DEBUG_COMPOSITE_TYPE = 63,
    OpenClDebugTypeQualifier => CLDEBUG100_DEBUG_TYPE_QUALIFIER = 64,
    OpenClDebugOperation => CLDEBUG100_DEBUG_OPERATION = 65,
    OpenClDebugImportedEntity => CLDEBUG100_DEBUG_IMPORTED_ENTITY = 66,
    FPDenormMode => FPDENORM_MODE = 67,
    FPOperationMode => FPOPERATION_MODE = 68,
    QuantizationModes => QUANTIZATION_MODES = 69,
    OverflowModes => OVERFLOW_MODES = 70,
    RayFlags => RAY_FLAGS = 71,
    RayQueryIntersection => RAY_QUERY_INTERSECTION = 72,
    RayQueryCommittedIntersectionType => RAY_QUERY_COMMITTED_INTERSECTION_TYPE = 73,
    RayQueryCandidateIntersectionType => RAY_QUERY_CANDIDATE_INTERSECTION_TYPE = 74,
    PackedVectorFormat => PACKED_VECTOR_FORMAT = 75,
    CooperativeMatrixOperands => COOPERATIVE_MATRIX_OPERANDS = 77,
    CooperativeMatrixLayout => COOPERATIVE_MATRIX_LAYOUT = 79,
    CooperativeMatrixUse => COOPERATIVE_MATRIX_USE = 80,
    InitializationModeQualifier => INITIALIZATION_MODE_QUALIFIER = 81,
    HostAccessQualifier => HOST_ACCESS_QUALIFIER = 82,
    LoadCacheControl => LOAD_CACHE_CONTROL = 83,
    StoreCacheControl => STORE_CACHE_CONTROL = 84,
    NamedMaximumNumberOfRegisters => NAMED_MAXIMUM_NUMBER_OF_REGISTERS = 85,
    RawAccessChainOperands => RAW_ACCESS_CHAIN_OPERANDS = 86,
    TensorClampMode => TENSOR_CLAMP_MODE = 88,
    CooperativeMatrixReduce => COOPERATIVE_MATRIX_REDUCE = 89,
    TensorAddressingOperands => TENSOR_ADDRESSING_OPERANDS = 90,
    MatrixMultiplyAccumulateOperands => MATRIX_MULTIPLY_ACCUMULATE_OPERANDS = 91,
    CooperativeVectorMatrixLayout => COOPERATIVE_VECTOR_MATRIX_LAYOUT = 93,
    ComponentType => COMPONENT_TYPE = 94,
    ClspvReflectionKernelPropertyFlags => KERNEL_PROPERTY_FLAGS = 95,
    ShaderDebugBuildIdentifierFlags => SHDEBUG100_BUILD_IDENTIFIER_FLAGS = 96,
    ShaderDebugBaseTypeAttributeEncoding => SHDEBUG100_DEBUG_BASE_TYPE_ATTRIBUTE_ENCODING = 97,
    ShaderDebugCompositeType => SHDEBUG100_DEBUG_COMPOSITE_TYPE = 98,
    ShaderDebugImportedEntity => SHDEBUG100_DEBUG_IMPORTED_ENTITY = 99,
    ShaderDebugInfoFlags => SHDEBUG100_DEBUG_INFO_FLAGS = 100,
    ShaderDebugOperation => SHDEBUG100_DEBUG_OPERATION = 101,
    ShaderDebugTypeQualifier => SHDEBUG100_DEBUG_TYPE_QUALIFIER = 102,
    TensorOperands => TENSOR_OPERANDS = 103,
    GatherModes => GATHER_MODES = 107,
}

numbering! {
    fn extended_set(ExtSet), EXTENDED_SETS;
    Unknown => NONE = 0,
    Glsl => GLSL_STD_450 = 1,
    OpenCl => OPENCL_STD = 2,
    AmdVertexParameter => SPV_AMD_SHADER_EXPLICIT_VERTEX_PARAMETER = 3,
    AmdTrinaryMinMax => SPV_AMD_SHADER_TRINARY_MINMAX = 4,
    AmdGcn => SPV_AMD_GCN_SHADER = 5,
    AmdBallot => SPV_AMD_SHADER_BALLOT = 6,
    DebugInfo => DEBUGINFO = 7,
    OpenClDebug => OPENCL_DEBUGINFO_100 = 8,
    ClspvReflection => NONSEMANTIC_CLSPVREFLECTION = 9,
    GraphDebug => NONSEMANTIC_GRAPH_DEBUGINFO = 10,
    ShaderDebug => NONSEMANTIC_SHADER_DEBUGINFO_100 = 11,
    VkspReflection => NONSEMANTIC_VKSPREFLECTION = 12,
    Tosa => TOSA_001000_1 = 13,
    ArmMotionEngine => ARM_MOTION_ENGINE_100 = 14,
    ArmExperimentalMl => ARM_EXPERIMENTAL_ML_OPERATIONS = 15,
    DebugPrintf => NONSEMANTIC_DEBUGPRINTF = 16,
    DebugBreak | OtherNonSemantic => NONSEMANTIC_UNKNOWN = 17,
}

/// The `spv_fp_encoding_t` of the last operand of an `OpTypeFloat`.
pub fn float_encoding(encoding: u32) -> u32 {
    match FPEncoding(encoding) {
        FPEncoding::BFloat16KHR => 4,
        FPEncoding::Float8E4M3EXT => 5,
        FPEncoding::Float8E5M2EXT => 6,
        FPEncoding::Float6E2M3EXT => 7,
        FPEncoding::Float6E3M2EXT => 8,
        FPEncoding::Float4E2M1EXT => 9,
        FPEncoding::Float8UnsignedE8M0EXT => 10,
        FPEncoding::MXInt8EXT => 11,
        _ => 0,
    }
}

fn kind_of(value: u32) -> Option<Kind> {
    Kind::all().find(|&kind| value != 0 && operand_type(kind) == value)
}

#[unsafe(no_mangle)]
pub extern "C" fn spvOperandIsConcrete(value: u32) -> bool {
    kind_of(value).is_some()
}

#[unsafe(no_mangle)]
pub extern "C" fn spvOperandIsConcreteMask(value: u32) -> bool {
    // These masks are only ever the value of a constant, and never an operand.
    const IN_CONSTANTS: [Kind; 5] = [
        Kind::KernelProfilingInfo,
        Kind::RayFlags,
        Kind::ShaderDebugInfoFlags,
        Kind::ShaderDebugBuildIdentifierFlags,
        Kind::ClspvReflectionKernelPropertyFlags,
    ];
    kind_of(value)
        .is_some_and(|it| it.category() == Category::BitEnum && !IN_CONSTANTS.contains(&it))
}

#[unsafe(no_mangle)]
pub extern "C" fn spvOpcodeString(opcode: u32) -> *const c_char {
    /// By ascending opcode. The grammar's own names do not end in a zero.
    static NAMES: LazyLock<Vec<(u32, CString)>> = LazyLock::new(|| {
        Op::all().map(|op| (op as u32, c_string(&op.name()["Op".len()..]))).collect()
    });
    let found = NAMES.binary_search_by_key(&opcode, |row| row.0);
    found.map_or(c"unknown", |at| &NAMES[at].1).as_ptr()
}
