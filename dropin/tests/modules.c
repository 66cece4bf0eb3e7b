// The modules that check.h describes.

#include "check.h"

const char kShader[] =
    "OpCapability Shader\n"
    "%glsl = OpExtInstImport \"GLSL.std.450\"\n"
    "OpMemoryModel Logical GLSL450\n"
    "OpEntryPoint Fragment %main \"main\" %in %idle_in %out\n"
    "OpExecutionMode %main OriginUpperLeft\n"
    "OpName %main \"main\" OpName %idle_in \"idle_in\" OpName %Block \"Block\"\n"
    "OpDecorate %in Location 3 OpDecorate %idle_in Location 5 OpDecorate %out Location 0\n"
    "OpDecorate %Block Block OpMemberDecorate %Block 0 Offset 0\n"
    "OpMemberDecorate %Block 1 Offset 64\n"
    "OpDecorate %idle_buffer DescriptorSet 1 OpDecorate %idle_buffer Binding 2\n"
    "OpDecorate %idle_constant SpecId 7\n"
    "%void = OpTypeVoid %bool = OpTypeBool %int = OpTypeInt 32 1 %float = OpTypeFloat 32\n"
    "%Block = OpTypeStruct %float %float\n"
    "%to_void = OpTypeFunction %void %to_float = OpTypeFunction %float\n"
    "%input = OpTypePointer Input %float %output = OpTypePointer Output %float\n"
    "%uniform = OpTypePointer Uniform %Block\n"
    "%zero = OpConstant %int 0 %one = OpConstant %int 1 %four = OpConstant %int 4\n"
    "%idle_constant = OpSpecConstant %int 9\n"
    "%in = OpVariable %input Input %idle_in = OpVariable %input Input\n"
    "%out = OpVariable %output Output %idle_buffer = OpVariable %uniform Uniform\n"
    "%read = OpFunction %float None %to_float\n"
    "%read_entry = OpLabel %value = OpLoad %float %in OpReturnValue %value\n"
    "OpFunctionEnd\n"
    "%main = OpFunction %void None %to_void\n"
    "%entry = OpLabel %start = OpFunctionCall %float %read OpBranch %header\n"
    "%header = OpLabel\n"
    "%i = OpPhi %int %zero %entry %next %body %x = OpPhi %float %start %entry %square %body\n"
    "%more = OpSLessThan %bool %i %four\n"
    "OpLoopMerge %exit %body Unroll OpBranchConditional %more %body %exit\n"
    "%body = OpLabel %square = OpFMul %float %x %x %next = OpIAdd %int %i %one OpBranch %header\n"
    "%exit = OpLabel OpStore %out %x OpReturn\n"
    "OpFunctionEnd\n";

#define ENTRY(interface) \
  " OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main \"main\" " interface
#define TYPES                                                                      \
  " %void = OpTypeVoid %fn = OpTypeFunction %void %uint = OpTypeInt 32 0"          \
  " %float = OpTypeFloat 32 %v3 = OpTypeVector %float 3 %eight = OpConstant %uint 8 "
#define MAIN(body) \
  " %main = OpFunction %void None %fn %entry = OpLabel " body " OpReturn OpFunctionEnd"
#define COMPUTE(needs, interface, decorations, globals, body) \
  "OpCapability Shader " needs ENTRY(interface)               \
  " OpExecutionMode %main LocalSize 1 1 1 " decorations TYPES globals MAIN(body)

const char kNoLocalSize[] = "OpCapability Shader" ENTRY("OpName %main \"start\"") TYPES MAIN("");
const char kLocalSizeId[] = "OpCapability Shader" ENTRY(
    "OpExecutionModeId %main LocalSizeId %eight %eight %eight") TYPES MAIN("");

// A block with a float, and then a member of type %second.
#define PLACED(offset) \
  " OpDecorate %S Block OpMemberDecorate %S 0 Offset 0 OpMemberDecorate %S 1 Offset " offset
#define BOUND " OpDecorate %v DescriptorSet 0 OpDecorate %v Binding 0 "
#define BLOCK(second, class)                                                            \
  "%second = " second " %S = OpTypeStruct %float %second %p = OpTypePointer " class " %S" \
  " %v = OpVariable %p " class

const char kRelaxedBlock[] =
    COMPUTE("", "", PLACED("4") BOUND, BLOCK("OpTypeVector %float 2", "Uniform"), "");
const char kScalarBlock[] =
    COMPUTE("", "", PLACED("4") BOUND, BLOCK("OpTypeVector %float 4", "Uniform"), "");
const char kStandardUniform[] =
    COMPUTE("", "", PLACED("16") BOUND "OpDecorate %second ArrayStride 4",
            BLOCK("OpTypeArray %float %eight", "Uniform"), "");
const char kScalarWorkgroup[] =
    COMPUTE("OpCapability WorkgroupMemoryExplicitLayoutKHR"
            " OpExtension \"SPV_KHR_workgroup_memory_explicit_layout\"",
            "%v", PLACED("4"), BLOCK("OpTypeVector %float 4", "Workgroup"), "");

const char kPointerVariable[] =
    COMPUTE("", "", "", "%p = OpTypePointer Private %float %pp = OpTypePointer Function %p",
            "%v = OpVariable %pp Function");
const char kStructStore[] =
    COMPUTE("", "", "",
            "%A = OpTypeStruct %uint %B = OpTypeStruct %uint %p = OpTypePointer Function %A"
            " %b = OpConstantComposite %B %eight",
            "%v = OpVariable %p Function OpStore %v %b");
const char kTextureOffset[] =
    COMPUTE("OpCapability ImageGatherExtended OpCapability Sampled1D", "", BOUND,
            "%v4 = OpTypeVector %float 4 %T = OpTypeImage %float 1D 0 0 0 1 Unknown"
            " %p = OpTypePointer UniformConstant %T %v = OpVariable %p UniformConstant",
            "%image = OpLoad %T %v %texel = OpImageFetch %v4 %image %eight Offset %eight");
const char kNarrowBitCount[] =
    COMPUTE("OpCapability Int16", "", "", "%short = OpTypeInt 16 0 %x = OpConstant %short 5",
            "%bits = OpBitCount %uint %x");

// An array of descriptors in a heap, 8 bytes apart.
#define HEAP(capability, extension, heap, descriptor)                                      \
  COMPUTE("OpCapability UntypedPointersKHR OpCapability DescriptorHeapEXT " capability     \
          " OpExtension \"SPV_KHR_untyped_pointers\""                                      \
          " OpExtension \"SPV_EXT_descriptor_heap\" " extension,                           \
          "%heap", "OpDecorate %heap BuiltIn " heap " OpDecorateId %A ArrayStrideIdEXT %eight", \
          "%D = " descriptor " %A = OpTypeRuntimeArray %D"                                 \
          " %p = OpTypeUntypedPointerKHR UniformConstant"                                  \
          " %heap = OpUntypedVariableKHR %p UniformConstant",                              \
          "%at = OpUntypedAccessChainKHR %p %A %heap %eight")

const char kBufferHeap[] = HEAP("", "", "ResourceHeapEXT", "OpTypeBufferEXT StorageBuffer");
const char kImageHeap[] = HEAP("", "", "ResourceHeapEXT", "OpTypeImage %float 2D 0 0 0 1 Unknown");
const char kSamplerHeap[] = HEAP("", "", "SamplerHeapEXT", "OpTypeSampler");
const char kTensorHeap[] = HEAP("OpCapability TensorsARM", "OpExtension \"SPV_ARM_tensors\"",
                                "ResourceHeapEXT", "OpTypeTensorARM %float");
