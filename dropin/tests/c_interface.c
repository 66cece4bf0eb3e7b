// Every function of libspirv.h, called from C.

#include <string.h>

#include "check.h"

static spv_binary Assemble(spv_const_context context, const char* text) {
  spv_binary binary = NULL;
  CHECK(spvTextToBinary(context, text, strlen(text), &binary, NULL) == SPV_SUCCESS);
  return binary;
}

static bool Shows(spv_const_context context, spv_binary binary, uint32_t options, const char* part) {
  spv_text text = NULL;
  CHECK(!spvBinaryToText(context, binary->code, binary->wordCount, options, &text, NULL));
  CHECK(strlen(text->str) == text->length);
  const bool found = strstr(text->str, part) != NULL;
  spvTextDestroy(text);
  return found;
}

static void TestEnvironments(void) {
  CHECK(strstr(spvSoftwareVersionString(), "2026.4"));
  CHECK(strstr(spvSoftwareVersionDetailsString(), "spirula"));
  CHECK(!strcmp(spvTargetEnvDescription(SPV_ENV_VULKAN_1_1_SPIRV_1_4),
                "SPIR-V 1.4 (under Vulkan 1.1 semantics)"));
  spv_target_env env = SPV_ENV_MAX;
  CHECK(spvParseTargetEnv("opencl2.1embedded", &env) && env == SPV_ENV_OPENCL_EMBEDDED_2_1);
  CHECK(!spvParseTargetEnv("vulkan9", &env) && env == SPV_ENV_UNIVERSAL_1_0);
  CHECK(spvParseVulkanEnv(1 << 22 | 1 << 12, 0x10500, &env) && env == SPV_ENV_VULKAN_1_2);
  CHECK(!spvParseVulkanEnv(2 << 22, 0x10000, &env));
  CHECK(!spvContextCreate(SPV_ENV_MAX));
}

static void TestAssembler(spv_const_context context) {
  spv_binary binary = Assemble(context, "; no instructions");
  CHECK(binary->wordCount == 5 && binary->code[1] == 0x10000 && binary->code[2] == 0x70000);
  spvBinaryDestroy(binary);

  const char numbered[] = "%40 = OpTypeVoid";
  spv_diagnostic diagnostic = (spv_diagnostic)&binary;  // Whatever was there is not read.
  CHECK(!spvTextToBinaryWithOptions(context, numbered, sizeof numbered,
                                    SPV_TEXT_TO_BINARY_OPTION_PRESERVE_NUMERIC_IDS, &binary,
                                    &diagnostic));
  CHECK(!diagnostic && binary->code[6] == 40);

  const char bad[] = "OpNop\n  OpCapability Shadr";
  spv_binary untouched = binary;
  CHECK(spvTextToBinary(context, bad, strlen(bad), &binary, &diagnostic) == SPV_ERROR_INVALID_TEXT);
  CHECK(binary == untouched && diagnostic->isTextSource && strstr(diagnostic->error, "Shadr"));
  CHECK(diagnostic->position.line == 1 && diagnostic->position.column == 15);
  CHECK(diagnostic->position.index == 21);
  spvDiagnosticDestroy(diagnostic);
  spvBinaryDestroy(binary);
}

static void TestDisassembler(spv_const_context context) {
  static const struct {
    uint32_t option;
    const char* effect;
  } cases[] = {
      {SPV_BINARY_TO_TEXT_OPTION_COLOR, "\033["},
      {SPV_BINARY_TO_TEXT_OPTION_INDENT, "      OpCapability"},
      {SPV_BINARY_TO_TEXT_OPTION_SHOW_BYTE_OFFSET, "; 0x00000014"},
      {SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES, "%float"},
      {SPV_BINARY_TO_TEXT_OPTION_COMMENT, "; Annotations"},
      {SPV_BINARY_TO_TEXT_OPTION_NESTED_INDENT, "  OpReturn"},
  };
  spv_binary binary = Assemble(context, kShader);
  for (size_t at = 0; at < sizeof cases / sizeof *cases; ++at) {
    CHECK(!Shows(context, binary, SPV_BINARY_TO_TEXT_OPTION_NONE, cases[at].effect));
    CHECK(Shows(context, binary, cases[at].option, cases[at].effect));
  }
  CHECK(Shows(context, binary, 0, "; Bound"));
  CHECK(!Shows(context, binary, SPV_BINARY_TO_TEXT_OPTION_NO_HEADER, "; Bound"));

  binary->code[5] |= 0xffff;
  CHECK(Shows(context, binary, SPV_BINARY_TO_TEXT_OPTION_HANDLE_UNKNOWN_OPCODES, "OpUnknown"));
  spv_text text = NULL;
  spv_diagnostic diagnostic = NULL;
  CHECK(spvBinaryToText(context, binary->code, binary->wordCount, 0, &text, &diagnostic) ==
        SPV_ERROR_INVALID_BINARY);
  CHECK(!text && !diagnostic->isTextSource && diagnostic->position.index == 1);
  spvDiagnosticDestroy(diagnostic);
  spvBinaryDestroy(binary);

  binary = Assemble(context,
                    "%f = OpFunction %t None %u %a = OpLabel OpBranch %b %c = OpLabel OpReturn"
                    " %b = OpLabel OpBranch %c OpFunctionEnd");
  CHECK(!Shows(context, binary, 0, "OpReturn\nOpFunctionEnd"));
  CHECK(Shows(context, binary, SPV_BINARY_TO_TEXT_OPTION_REORDER_BLOCKS, "OpReturn\nOpFunctionEnd"));
  spvBinaryDestroy(binary);
}

static spv_result_t OnHeader(void* seen, spv_endianness_t byte_order, uint32_t magic,
                             uint32_t version, uint32_t generator, uint32_t bound, uint32_t schema) {
  const uint32_t one = 1;
  CHECK(byte_order == (*(const char*)&one ? SPV_ENDIANNESS_LITTLE : SPV_ENDIANNESS_BIG));
  CHECK(magic == 0x07230203 && version == 0x10000 && generator == 0x70000);
  CHECK(bound == 3 && schema == 0);
  ++*(int*)seen;
  return SPV_SUCCESS;
}

static spv_result_t OnInstruction(void* seen, const spv_parsed_instruction_t* instruction) {
  ++*(int*)seen;
  if (strcmp(spvOpcodeString(instruction->opcode), "Constant")) return SPV_SUCCESS;
  CHECK(instruction->num_words == 5 && instruction->words[3] == 0xfffffffe);
  CHECK(instruction->type_id == 1 && instruction->result_id == 2);
  CHECK(instruction->ext_inst_type == SPV_EXT_INST_TYPE_NONE && instruction->num_operands == 3);
  CHECK(instruction->operands[1].type == SPV_OPERAND_TYPE_RESULT_ID);
  const spv_parsed_operand_t* number = &instruction->operands[2];
  CHECK(number->type == SPV_OPERAND_TYPE_TYPED_LITERAL_NUMBER);
  CHECK(number->offset == 3 && number->num_words == 2);
  CHECK(number->number_kind == SPV_NUMBER_SIGNED_INT && number->number_bit_width == 64);
  CHECK(number->fp_encoding == SPV_FP_ENCODING_UNKNOWN);
  return SPV_REQUESTED_TERMINATION;
}

static void TestParser(spv_const_context context) {
  spv_binary binary = Assemble(context, "%long = OpTypeInt 64 1 %x = OpConstant %long -2 OpNop");
  int seen = 0;
  spv_diagnostic diagnostic = NULL;
  CHECK(spvBinaryParse(context, &seen, binary->code, binary->wordCount, OnHeader, OnInstruction,
                       &diagnostic) == SPV_REQUESTED_TERMINATION);
  CHECK(seen == 3 && !diagnostic);
  CHECK(!spvBinaryParse(context, NULL, binary->code, binary->wordCount, NULL, NULL, NULL));
  spvBinaryDestroy(binary);

  CHECK(!strcmp(spvOpcodeString(9), "unknown"));
  CHECK(spvOperandIsConcrete(SPV_OPERAND_TYPE_ID));
  CHECK(!spvOperandIsConcrete(SPV_OPERAND_TYPE_OPTIONAL_ID));
  CHECK(spvOperandIsConcreteMask(SPV_OPERAND_TYPE_LOOP_CONTROL));
  CHECK(!spvOperandIsConcreteMask(SPV_OPERAND_TYPE_BUILT_IN));
}

// Whether the module is invalid, with `part` in the message.
static bool Breaks(spv_target_env env, const char* text, spv_validator_options options,
                   const char* part) {
  spv_context context = spvContextCreate(env);
  spv_binary binary = Assemble(context, text);
  spv_const_binary_t lent = {binary->code, binary->wordCount};
  spv_diagnostic diagnostic = NULL;
  const spv_result_t result = spvValidateWithOptions(context, options, &lent, &diagnostic);
  CHECK((result == SPV_SUCCESS) == (diagnostic == NULL));
  const bool broken = diagnostic && strstr(diagnostic->error, part);
  spvDiagnosticDestroy(diagnostic);
  spvBinaryDestroy(binary);
  spvContextDestroy(context);
  return broken;
}

static void TestValidator(spv_const_context context) {
  spv_binary binary = Assemble(context, kShader);
  spv_const_binary_t lent = {binary->code, binary->wordCount};
  CHECK(spvValidate(context, &lent, NULL) == SPV_SUCCESS);
  binary->code[1] = 0x10100;
  CHECK(spvValidate(context, &lent, NULL) == SPV_ERROR_WRONG_VERSION);
  spvBinaryDestroy(binary);

  binary = Assemble(context, kNoLocalSize);
  spv_diagnostic diagnostic = NULL;
  CHECK(spvValidateBinary(context, binary->code, binary->wordCount, &diagnostic) ==
        SPV_ERROR_INVALID_DATA);
  CHECK(strstr(diagnostic->error, "[VUID-StandaloneSpirv-None-10685] ") == diagnostic->error);
  CHECK(diagnostic->position.index == 3);
  spvDiagnosticDestroy(diagnostic);
  spvBinaryDestroy(binary);

  spv_validator_options options = spvValidatorOptionsCreate();
  CHECK(Breaks(SPV_ENV_VULKAN_1_0, kNoLocalSize, options, "GLCompute %start"));
  spvValidatorOptionsSetFriendlyNames(options, false);
  CHECK(Breaks(SPV_ENV_VULKAN_1_0, kNoLocalSize, options, "GLCompute %1"));
  spvValidatorOptionsSetUniversalLimit(options, spv_validator_limit_max_struct_members, 1);
  CHECK(Breaks(SPV_ENV_VULKAN_1_0, kShader, options, "members"));
  spvValidatorOptionsDestroy(options);
}

static void CheckRelaxes(void (*set)(spv_validator_options, bool), spv_target_env env,
                         const char* text) {
  spv_validator_options options = spvValidatorOptionsCreate();
  set(options, true);
  CHECK(!Breaks(env, text, options, ""));
  set(options, false);
  CHECK(Breaks(env, text, options, ""));
  spvValidatorOptionsDestroy(options);
}

static void CheckLaysOut(void (*set)(spv_validator_options, uint32_t, uint32_t), const char* text) {
  spv_validator_options options = spvValidatorOptionsCreate();
  set(options, 16, 4);
  CHECK(Breaks(SPV_ENV_VULKAN_1_3, text, options, "stride"));
  set(options, 0, 0);
  CHECK(!Breaks(SPV_ENV_VULKAN_1_3, text, options, ""));
  spvValidatorOptionsDestroy(options);
}

static void TestValidatorOptions(void) {
  const spv_target_env old = SPV_ENV_VULKAN_1_0, newer = SPV_ENV_VULKAN_1_2;
  CheckRelaxes(spvValidatorOptionsSetRelaxBlockLayout, old, kRelaxedBlock);
  CheckRelaxes(spvValidatorOptionsSetScalarBlockLayout, old, kScalarBlock);
  CheckRelaxes(spvValidatorOptionsSetSkipBlockLayout, old, kScalarBlock);
  CheckRelaxes(spvValidatorOptionsSetUniformBufferStandardLayout, old, kStandardUniform);
  CheckRelaxes(spvValidatorOptionsSetWorkgroupScalarBlockLayout, newer, kScalarWorkgroup);
  CheckRelaxes(spvValidatorOptionsSetBeforeHlslLegalization, old, kPointerVariable);
  CheckRelaxes(spvValidatorOptionsSetRelaxLogicalPointer, old, kPointerVariable);
  CheckRelaxes(spvValidatorOptionsSetRelaxStoreStruct, old, kStructStore);
  CheckRelaxes(spvValidatorOptionsSetAllowLocalSizeId, newer, kLocalSizeId);
  CheckRelaxes(spvValidatorOptionsSetAllowOffsetTextureOperand, old, kTextureOffset);
  CheckRelaxes(spvValidatorOptionsSetAllowVulkan32BitBitwise, old, kNarrowBitCount);
  CheckLaysOut(spvValidatorOptionsSetBufferDescriptorLayout, kBufferHeap);
  CheckLaysOut(spvValidatorOptionsSetImageDescriptorLayout, kImageHeap);
  CheckLaysOut(spvValidatorOptionsSetSamplerDescriptorLayout, kSamplerHeap);
  CheckLaysOut(spvValidatorOptionsSetTensorDescriptorLayout, kTensorHeap);
}

// A C consumer has no data of its own.
static _Thread_local char heard[200];

static void Hear(spv_message_level_t level, const char* source, const spv_position_t* position,
                 const char* message) {
  CHECK(level == SPV_MSG_ERROR && source && position);
  snprintf(heard, sizeof heard, "%s", message);
}

// Whether `text` has `part` once it is optimized. The run must succeed, and say nothing.
static bool Leaves(spv_optimizer_t* optimizer, spv_optimizer_options options,
                   spv_const_context context, const char* text, const char* part) {
  spv_binary input = Assemble(context, text), output = NULL;
  heard[0] = 0;
  CHECK(!spvOptimizerRun(optimizer, input->code, input->wordCount, &output, options) && !heard[0]);
  const bool found = Shows(context, output, 0, part);
  spvBinaryDestroy(input);
  spvBinaryDestroy(output);
  return found;
}

static bool Refuses(spv_optimizer_t* optimizer, spv_optimizer_options options,
                    spv_const_context context, const char* text, const char* why) {
  spv_binary input = Assemble(context, text), output = NULL;
  const spv_result_t result =
      spvOptimizerRun(optimizer, input->code, input->wordCount, &output, options);
  spvBinaryDestroy(input);
  return result == SPV_ERROR_INTERNAL && !output && strstr(heard, why);
}

// Each registration after a run starts a new list.
static void TestOptimizer(spv_const_context context) {
  spv_optimizer_t* optimizer = spvOptimizerCreate(SPV_ENV_VULKAN_1_0);
  spvOptimizerSetMessageConsumer(optimizer, Hear);
  CHECK(Leaves(optimizer, NULL, context, kShader, "OpFunctionCall"));
  spvOptimizerRegisterPerformancePasses(optimizer);
  CHECK(!Leaves(optimizer, NULL, context, kShader, "OpFunctionCall"));
  CHECK(Leaves(optimizer, NULL, context, kShader, "GLSL.std.450"));
  spvOptimizerRegisterSizePasses(optimizer);
  CHECK(!Leaves(optimizer, NULL, context, kShader, "OpFunctionCall"));
  spvOptimizerRegisterLegalizationPasses(optimizer);
  CHECK(!Leaves(optimizer, NULL, context, kPointerVariable, "OpVariable"));

  CHECK(!spvOptimizerRegisterPassFromFlag(optimizer, "--no-such") && strstr(heard, "--no-such"));
  CHECK(spvOptimizerRegisterPassFromFlag(optimizer, "--strip-debug"));
  CHECK(!Leaves(optimizer, NULL, context, kShader, "OpName"));
  const char* flags[] = {"--eliminate-dead-code-aggressive", "--compact-ids"};
  CHECK(spvOptimizerRegisterPassesFromFlagsWhilePreservingTheInterface(optimizer, flags, 2));
  CHECK(Leaves(optimizer, NULL, context, kShader, "idle_in"));
  CHECK(spvOptimizerRegisterPassesFromFlags(optimizer, flags, 2));
  CHECK(!Leaves(optimizer, NULL, context, kShader, "idle_in"));

  spv_optimizer_options options = spvOptimizerOptionsCreate();
  CHECK(!Leaves(optimizer, options, context, kShader, "Binding"));
  spvOptimizerOptionsSetPreserveBindings(options, true);
  CHECK(Leaves(optimizer, options, context, kShader, "Binding"));
  CHECK(!Leaves(optimizer, options, context, kShader, "SpecId"));
  spvOptimizerOptionsSetPreserveSpecConstants(options, true);
  CHECK(Leaves(optimizer, options, context, kShader, "SpecId"));

  CHECK(Refuses(optimizer, options, context, kScalarBlock, "offset"));
  spv_validator_options validator = spvValidatorOptionsCreate();
  spvValidatorOptionsSetScalarBlockLayout(validator, true);
  spvOptimizerOptionsSetValidatorOptions(options, validator);
  spvValidatorOptionsDestroy(validator);
  CHECK(Leaves(optimizer, options, context, kScalarBlock, "Offset 4"));
  CHECK(Refuses(optimizer, options, context, kNoLocalSize, "[VUID-"));
  spvOptimizerOptionsSetRunValidator(options, false);
  CHECK(Leaves(optimizer, options, context, kNoLocalSize, "OpEntryPoint"));
  spvOptimizerOptionsSetMaxIdBound(options, 8);
  CHECK(Refuses(optimizer, options, context, kShader, "ID overflow"));
  spvOptimizerOptionsDestroy(options);
  spvOptimizerDestroy(optimizer);
}

// Nothing in C reads these options, so this shows only that they link and do not leak.
static void TestToolOptions(void) {
  spv_reducer_options reducer = spvReducerOptionsCreate();
  spv_fuzzer_options fuzzer = spvFuzzerOptionsCreate();
  CHECK(reducer && fuzzer);
  spvReducerOptionsSetFailOnValidationError(reducer, true);
  spvReducerOptionsSetStepLimit(reducer, 1);
  spvReducerOptionsSetTargetFunction(reducer, 2);
  spvReducerOptionsDestroy(reducer);
  spvFuzzerOptionsEnableAllPasses(fuzzer);
  spvFuzzerOptionsEnableFuzzerPassValidation(fuzzer);
  spvFuzzerOptionsEnableReplayValidation(fuzzer);
  spvFuzzerOptionsSetRandomSeed(fuzzer, 3);
  spvFuzzerOptionsSetReplayRange(fuzzer, -4);
  spvFuzzerOptionsSetShrinkerStepLimit(fuzzer, 5);
  spvFuzzerOptionsDestroy(fuzzer);
}

void TestCInterface(void) {
  spv_context context = spvContextCreate(SPV_ENV_VULKAN_1_0);
  TestEnvironments();
  TestAssembler(context);
  TestDisassembler(context);
  TestParser(context);
  TestValidator(context);
  TestValidatorOptions();
  TestOptimizer(context);
  TestToolOptions();
  spvContextDestroy(context);
}

void PrintFromC(void) {
  spv_context context = spvContextCreate(SPV_ENV_VULKAN_1_0);
  spv_binary binary = Assemble(context, "OpNop");
  const uint32_t options = SPV_BINARY_TO_TEXT_OPTION_PRINT | SPV_BINARY_TO_TEXT_OPTION_NO_HEADER;
  printf("before\n");
  CHECK(!spvBinaryToText(context, binary->code, binary->wordCount, options, NULL, NULL));
  printf("after\n");
  spvBinaryDestroy(binary);
  spvContextDestroy(context);

  spv_position_t position = {1, 2, 3};
  spv_diagnostic diagnostic = spvDiagnosticCreate(&position, "message");
  CHECK(spvDiagnosticPrint(diagnostic) == SPV_SUCCESS);
  diagnostic->isTextSource = true;
  CHECK(spvDiagnosticPrint(diagnostic) == SPV_SUCCESS);
  spvDiagnosticDestroy(diagnostic);
  CHECK(spvDiagnosticPrint(NULL) == SPV_ERROR_INVALID_DIAGNOSTIC);
}
