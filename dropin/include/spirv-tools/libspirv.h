// spirula's C interface, with the names, values and layouts of SPIRV-Tools 2026.4.
//
// - Whatever is created is the caller's until it is destroyed. Destroying null does nothing, and so
//   does setting an option of null.
// - Any number of threads may use one object at a time, as long as none changes it.
// - A function that fails leaves its result untouched. One that succeeds says nothing.
// - A callback must return: it may not throw, or leave by longjmp.
// - A module may be in either byte order. Its size is counted in words.

#ifndef INCLUDE_SPIRV_TOOLS_LIBSPIRV_H_
#define INCLUDE_SPIRV_TOOLS_LIBSPIRV_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The libraries choose their exports when they are linked. Clients use these names all the same.
#define SPIRV_TOOLS_EXPORT
#define SPIRV_TOOLS_LOCAL

#define SPV_BIT(shift) (1 << (shift))
#define SPV_FORCE_16_BIT_ENUM(name) SPV_FORCE_16BIT_##name = 0x7fff
#define SPV_FORCE_32_BIT_ENUM(name) SPV_FORCE_32BIT_##name = 0x7fffffff

#ifdef __cplusplus
extern "C" {
#endif

// ---- Versions and target environments

// The release of SPIRV-Tools that this stands in for, and the same with spirula's own version.
const char* spvSoftwareVersionString(void);
const char* spvSoftwareVersionDetailsString(void);

typedef enum {
  SPV_ENV_UNIVERSAL_1_0 = 0,
  SPV_ENV_UNIVERSAL_1_1 = 2,
  SPV_ENV_UNIVERSAL_1_2 = 10,
  SPV_ENV_UNIVERSAL_1_3 = 17,
  SPV_ENV_UNIVERSAL_1_4 = 20,
  SPV_ENV_UNIVERSAL_1_5 = 22,
  SPV_ENV_UNIVERSAL_1_6 = 24,

  SPV_ENV_VULKAN_1_0 = 1,
  SPV_ENV_VULKAN_1_1 = 18,
  SPV_ENV_VULKAN_1_1_SPIRV_1_4 = 21,
  SPV_ENV_VULKAN_1_2 = 23,
  SPV_ENV_VULKAN_1_3 = 25,
  SPV_ENV_VULKAN_1_4 = 26,

  SPV_ENV_OPENCL_1_2 = 11,
  SPV_ENV_OPENCL_2_0 = 13,
  SPV_ENV_OPENCL_2_1 = 3,
  SPV_ENV_OPENCL_2_2 = 4,
  SPV_ENV_OPENCL_EMBEDDED_1_2 = 12,
  SPV_ENV_OPENCL_EMBEDDED_2_0 = 14,
  SPV_ENV_OPENCL_EMBEDDED_2_1 = 15,
  SPV_ENV_OPENCL_EMBEDDED_2_2 = 16,

  SPV_ENV_OPENGL_4_0 = 5,
  SPV_ENV_OPENGL_4_1 = 6,
  SPV_ENV_OPENGL_4_2 = 7,
  SPV_ENV_OPENGL_4_3 = 8,
  SPV_ENV_OPENGL_4_5 = 9,

  // No function accepts these two.
  SPV_ENV_WEBGPU_0 = 19,
  SPV_ENV_MAX = 27
} spv_target_env;

// Such as "SPIR-V 1.3 (under Vulkan 1.1 semantics)"; empty for no environment.
const char* spvTargetEnvDescription(spv_target_env env);

// Reads a value of --target-env. For any other text, gives SPV_ENV_UNIVERSAL_1_0 and false.
bool spvParseTargetEnv(const char* name, spv_target_env* env);

// Finds the oldest Vulkan environment that has both versions. The first is packed as by
// VK_MAKE_API_VERSION, the second as in a module's header.
bool spvParseVulkanEnv(uint32_t vulkan_version, uint32_t spirv_version, spv_target_env* env);

// ---- Results and diagnostics

typedef enum spv_result_t {
  SPV_SUCCESS = 0,

  // Something is wrong with the call.
  SPV_ERROR_INVALID_POINTER = -3,
  SPV_ERROR_INVALID_VALUE = -7,
  SPV_ERROR_INVALID_DIAGNOSTIC = -8,
  SPV_ERROR_FNVAR = -17,

  // The input cannot be read or linked.
  SPV_ERROR_INVALID_BINARY = -4,
  SPV_ERROR_INVALID_TEXT = -5,

  // The module breaks a rule. Which of these is given depends on the rule's family.
  SPV_ERROR_INVALID_ID = -10,
  SPV_ERROR_INVALID_CFG = -11,
  SPV_ERROR_INVALID_LAYOUT = -12,
  SPV_ERROR_INVALID_CAPABILITY = -13,
  SPV_ERROR_INVALID_DATA = -14,
  SPV_ERROR_WRONG_VERSION = -16,

  // A fault of spirula's, or any failure of the optimizer.
  SPV_ERROR_INTERNAL = -1,

  // These come back only if a callback of the parser returns them.
  SPV_UNSUPPORTED = 1,
  SPV_END_OF_STREAM = 2,
  SPV_WARNING = 3,
  SPV_FAILED_MATCH = 4,
  SPV_REQUESTED_TERMINATION = 5,
  SPV_ERROR_OUT_OF_MEMORY = -2,
  SPV_ERROR_INVALID_TABLE = -6,
  SPV_ERROR_INVALID_LOOKUP = -9,
  SPV_ERROR_MISSING_EXTENSION = -15,

  SPV_FORCE_32_BIT_ENUM(spv_result_t)
} spv_result_t;

// In text, all three count from 0, and `index` is the offset in bytes. In a binary, `index` is the
// number of the instruction, from 1, or 0 for the module as a whole.
typedef struct spv_position_t {
  size_t line, column, index;
} spv_position_t, *spv_position;

// A function that is given a place for one sets it to null on success, and to a new diagnostic on
// failure. If the broken rule has a Vulkan id, `error` starts with "[VUID-...] ".
typedef struct spv_diagnostic_t {
  spv_position_t position;
  char* error;
  bool isTextSource;
} spv_diagnostic_t, *spv_diagnostic;

// Copies both arguments.
spv_diagnostic spvDiagnosticCreate(spv_position position, const char* message);
void spvDiagnosticDestroy(spv_diagnostic diagnostic);
// Writes to standard error.
spv_result_t spvDiagnosticPrint(spv_diagnostic diagnostic);

// spirula sends only SPV_MSG_ERROR.
typedef enum spv_message_level_t {
  SPV_MSG_FATAL = 0,
  SPV_MSG_INTERNAL_ERROR = 1,
  SPV_MSG_ERROR = 2,
  SPV_MSG_WARNING = 3,
  SPV_MSG_INFO = 4,
  SPV_MSG_DEBUG = 5
} spv_message_level_t;

// No argument is null, and none outlasts the call.
typedef void (*spv_message_consumer)(spv_message_level_t level, const char* source,
                                     const spv_position_t* position, const char* message);

// ---- Contexts and buffers

typedef struct spv_context_t spv_context_t, *spv_context;
typedef const spv_context_t* spv_const_context;

// Null if `env` is no environment.
spv_context spvContextCreate(spv_target_env env);
void spvContextDestroy(spv_context context);

// Words that the caller lends.
typedef struct spv_const_binary_t {
  const uint32_t* code;
  const size_t wordCount;
} spv_const_binary_t, *spv_const_binary;

// Words and text that a function hands out. A zero follows the text, and is not in its length.
typedef struct spv_binary_t {
  uint32_t* code;
  size_t wordCount;
} spv_binary_t, *spv_binary;

typedef struct spv_text_t {
  const char* str;
  size_t length;
} spv_text_t, *spv_text;

void spvBinaryDestroy(spv_binary binary);
void spvTextDestroy(spv_text text);

// ---- The assembler and the disassembler. The options are flags of `spirula as` and `spirula dis`.

typedef enum spv_text_to_binary_options_t {
  SPV_TEXT_TO_BINARY_OPTION_NONE = 0x1,
  SPV_TEXT_TO_BINARY_OPTION_PRESERVE_NUMERIC_IDS = 0x2,
  SPV_FORCE_32_BIT_ENUM(spv_text_to_binary_options_t)
} spv_text_to_binary_options_t;

// The text ends after `length` bytes, or at an earlier zero. The module gets the newest version that
// the context's environment takes, and is not validated.
spv_result_t spvTextToBinary(spv_const_context context, const char* text, size_t length,
                             spv_binary* binary, spv_diagnostic* diagnostic);
spv_result_t spvTextToBinaryWithOptions(spv_const_context context, const char* text, size_t length,
                                        uint32_t options, spv_binary* binary,
                                        spv_diagnostic* diagnostic);

typedef enum spv_binary_to_text_options_t {
  SPV_BINARY_TO_TEXT_OPTION_NONE = 0x1,
  SPV_BINARY_TO_TEXT_OPTION_PRINT = 0x2,  // To standard output; `text` is not used.
  SPV_BINARY_TO_TEXT_OPTION_COLOR = 0x4,
  SPV_BINARY_TO_TEXT_OPTION_INDENT = 0x8,
  SPV_BINARY_TO_TEXT_OPTION_SHOW_BYTE_OFFSET = 0x10,
  SPV_BINARY_TO_TEXT_OPTION_NO_HEADER = 0x20,
  SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES = 0x40,
  SPV_BINARY_TO_TEXT_OPTION_COMMENT = 0x80,
  SPV_BINARY_TO_TEXT_OPTION_NESTED_INDENT = 0x100,
  SPV_BINARY_TO_TEXT_OPTION_REORDER_BLOCKS = 0x200,
  SPV_BINARY_TO_TEXT_OPTION_HANDLE_UNKNOWN_OPCODES = 0x400,
  SPV_FORCE_32_BIT_ENUM(spv_binary_to_text_options_t)
} spv_binary_to_text_options_t;

spv_result_t spvBinaryToText(spv_const_context context, const uint32_t* words, size_t word_count,
                             uint32_t options, spv_text* text, spv_diagnostic* diagnostic);

// ---- The parser

#include "spirula-parser.h"

typedef spv_result_t (*spv_parsed_header_fn_t)(void* user_data, spv_endianness_t byte_order,
                                               uint32_t magic, uint32_t version, uint32_t generator,
                                               uint32_t id_bound, uint32_t schema);
typedef spv_result_t (*spv_parsed_instruction_fn_t)(void* user_data,
                                                    const spv_parsed_instruction_t* instruction);

// Calls back for the header and for each instruction, up to the first that does not decode. Either
// callback may be null. One that does not return SPV_SUCCESS ends the walk: its result is returned,
// without a diagnostic.
spv_result_t spvBinaryParse(spv_const_context context, void* user_data, const uint32_t* words,
                            size_t word_count, spv_parsed_header_fn_t on_header,
                            spv_parsed_instruction_fn_t on_instruction, spv_diagnostic* diagnostic);

// The name without "Op", or "unknown".
const char* spvOpcodeString(uint32_t opcode);
// False for SPV_OPERAND_TYPE_NONE and for the patterns of operands.
bool spvOperandIsConcrete(spv_operand_type_t type);
bool spvOperandIsConcreteMask(spv_operand_type_t type);

// ---- The validator. Each option is the flag of `spirula val` that is named after it.

typedef struct spv_validator_options_t spv_validator_options_t, *spv_validator_options;
typedef const spv_validator_options_t* spv_const_validator_options;

// All three report the first broken rule. Null options are the defaults.
spv_result_t spvValidate(spv_const_context context, spv_const_binary binary,
                         spv_diagnostic* diagnostic);
spv_result_t spvValidateBinary(spv_const_context context, const uint32_t* words, size_t word_count,
                               spv_diagnostic* diagnostic);
spv_result_t spvValidateWithOptions(spv_const_context context, spv_const_validator_options options,
                                    spv_const_binary binary, spv_diagnostic* diagnostic);

spv_validator_options spvValidatorOptionsCreate(void);
void spvValidatorOptionsDestroy(spv_validator_options options);

// Whether messages call ids by names, and not by numbers. On at first; the rest are off.
void spvValidatorOptionsSetFriendlyNames(spv_validator_options options, bool on);

// The layout of blocks.
void spvValidatorOptionsSetRelaxBlockLayout(spv_validator_options options, bool on);
void spvValidatorOptionsSetScalarBlockLayout(spv_validator_options options, bool on);
void spvValidatorOptionsSetSkipBlockLayout(spv_validator_options options, bool on);
void spvValidatorOptionsSetUniformBufferStandardLayout(spv_validator_options options, bool on);
void spvValidatorOptionsSetWorkgroupScalarBlockLayout(spv_validator_options options, bool on);

// What front ends write before legalization.
void spvValidatorOptionsSetBeforeHlslLegalization(spv_validator_options options, bool on);
void spvValidatorOptionsSetRelaxLogicalPointer(spv_validator_options options, bool on);
void spvValidatorOptionsSetRelaxStoreStruct(spv_validator_options options, bool on);

// What features of a Vulkan device allow.
void spvValidatorOptionsSetAllowLocalSizeId(spv_validator_options options, bool on);
void spvValidatorOptionsSetAllowOffsetTextureOperand(spv_validator_options options, bool on);
void spvValidatorOptionsSetAllowVulkan32BitBitwise(spv_validator_options options, bool on);

// Descriptors in a heap, in bytes. A size of 0, or an alignment that is no power of two, unsets it.
void spvValidatorOptionsSetBufferDescriptorLayout(spv_validator_options options, uint32_t size,
                                                  uint32_t alignment);
void spvValidatorOptionsSetImageDescriptorLayout(spv_validator_options options, uint32_t size,
                                                 uint32_t alignment);
void spvValidatorOptionsSetSamplerDescriptorLayout(spv_validator_options options, uint32_t size,
                                                   uint32_t alignment);
void spvValidatorOptionsSetTensorDescriptorLayout(spv_validator_options options, uint32_t size,
                                                  uint32_t alignment);

typedef enum {
  spv_validator_limit_max_struct_members = 0,
  spv_validator_limit_max_struct_depth = 1,
  spv_validator_limit_max_local_variables = 2,
  spv_validator_limit_max_global_variables = 3,
  spv_validator_limit_max_switch_branches = 4,
  spv_validator_limit_max_function_args = 5,
  spv_validator_limit_max_control_flow_nesting_depth = 6,
  spv_validator_limit_max_access_chain_indexes = 7,
  spv_validator_limit_max_id_bound = 8
} spv_validator_limit;

void spvValidatorOptionsSetUniversalLimit(spv_validator_options options, spv_validator_limit limit,
                                          uint32_t most);

// ---- The optimizer

typedef struct spv_optimizer_options_t spv_optimizer_options_t, *spv_optimizer_options;
typedef const spv_optimizer_options_t* spv_const_optimizer_options;

static const uint32_t kDefaultMaxIdBound = 0x3FFFFF;

spv_optimizer_options spvOptimizerOptionsCreate(void);
void spvOptimizerOptionsDestroy(spv_optimizer_options options);

// Whether the input and the result are validated. On at first.
void spvOptimizerOptionsSetRunValidator(spv_optimizer_options options, bool on);
// Takes a copy.
void spvOptimizerOptionsSetValidatorOptions(spv_optimizer_options options,
                                            spv_validator_options validator);
// A result that would pass it is renumbered. If that is not enough, the run fails with "ID overflow".
void spvOptimizerOptionsSetMaxIdBound(spv_optimizer_options options, uint32_t bound);
// Keep resources and specialization constants that nothing uses.
void spvOptimizerOptionsSetPreserveBindings(spv_optimizer_options options, bool on);
void spvOptimizerOptionsSetPreserveSpecConstants(spv_optimizer_options options, bool on);

// A list of passes. It can run any number of times. The first pass that is registered after a
// successful run starts a new list.
typedef struct spv_optimizer_t spv_optimizer_t;

spv_optimizer_t* spvOptimizerCreate(spv_target_env env);
void spvOptimizerDestroy(spv_optimizer_t* optimizer);
// Who hears why a flag or a run fails. At first, and with null, nobody does.
void spvOptimizerSetMessageConsumer(spv_optimizer_t* optimizer, spv_message_consumer consumer);

// -O, -Os and --legalize-hlsl.
void spvOptimizerRegisterPerformancePasses(spv_optimizer_t* optimizer);
void spvOptimizerRegisterSizePasses(spv_optimizer_t* optimizer);
void spvOptimizerRegisterLegalizationPasses(spv_optimizer_t* optimizer);

// Passes as `spirula opt` names them, with any value after `=`. The first bad one gives false, and
// those before it stay registered.
bool spvOptimizerRegisterPassFromFlag(spv_optimizer_t* optimizer, const char* flag);
bool spvOptimizerRegisterPassesFromFlags(spv_optimizer_t* optimizer, const char** flags,
                                         size_t count);
// These passes run as under --preserve-interface.
bool spvOptimizerRegisterPassesFromFlagsWhilePreservingTheInterface(spv_optimizer_t* optimizer,
                                                                    const char** flags,
                                                                    size_t count);

// Null options are the defaults.
spv_result_t spvOptimizerRun(spv_optimizer_t* optimizer, const uint32_t* words, size_t word_count,
                             spv_binary* optimized, spv_optimizer_options options);

// ---- Options of the reducer and the fuzzer. They can be filled, but no function takes them.

typedef struct spv_reducer_options_t spv_reducer_options_t, *spv_reducer_options;
typedef const spv_reducer_options_t* spv_const_reducer_options;

spv_reducer_options spvReducerOptionsCreate(void);
void spvReducerOptionsDestroy(spv_reducer_options options);
void spvReducerOptionsSetFailOnValidationError(spv_reducer_options options, bool on);
void spvReducerOptionsSetStepLimit(spv_reducer_options options, uint32_t steps);
void spvReducerOptionsSetTargetFunction(spv_reducer_options options, uint32_t id);

typedef struct spv_fuzzer_options_t spv_fuzzer_options_t, *spv_fuzzer_options;
typedef const spv_fuzzer_options_t* spv_const_fuzzer_options;

spv_fuzzer_options spvFuzzerOptionsCreate(void);
void spvFuzzerOptionsDestroy(spv_fuzzer_options options);
void spvFuzzerOptionsEnableAllPasses(spv_fuzzer_options options);
void spvFuzzerOptionsEnableFuzzerPassValidation(spv_fuzzer_options options);
void spvFuzzerOptionsEnableReplayValidation(spv_fuzzer_options options);
void spvFuzzerOptionsSetRandomSeed(spv_fuzzer_options options, uint32_t seed);
void spvFuzzerOptionsSetReplayRange(spv_fuzzer_options options, int32_t range);
void spvFuzzerOptionsSetShrinkerStepLimit(spv_fuzzer_options options, uint32_t steps);

#ifdef __cplusplus
}
#endif

#endif
