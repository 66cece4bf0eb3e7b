// Context, SpirvTools and the classes of options.

#include "support.hpp"

using namespace spvtools;

// What clients that were built against Khronos's headers assume.
static_assert(sizeof(Context) == sizeof(void*) && sizeof(SpirvTools) == sizeof(void*));
static_assert(sizeof(ValidatorOptions) == sizeof(void*));
static_assert(sizeof(Optimizer) == sizeof(void*) && sizeof(Optimizer::PassToken) == sizeof(void*));

namespace {

void TestContext() {
  std::string heard;
  const auto alive = std::make_shared<int>();
  Context first(SPV_ENV_VULKAN_1_0);
  first.SetMessageConsumer([alive, hear = Into(&heard)](auto&&... all) { hear(all...); });
  Context second(std::move(first));
  Context third(SPV_ENV_VULKAN_1_1);
  third = std::move(second);
  CHECK(!first.CContext() && !second.CContext());

  // The consumer has moved too. It hears only what has no other place to go.
  const spv_context handle = static_cast<const Context&>(third).CContext();
  spv_diagnostic diagnostic = nullptr;
  CHECK(spvValidateBinary(handle, nullptr, 0, &diagnostic) && diagnostic && heard.empty());
  spvDiagnosticDestroy(diagnostic);
  CHECK(spvValidateBinary(handle, nullptr, 0, nullptr) && Has(heard, "magic"));

  third.SetMessageConsumer(nullptr);
  CHECK(alive.use_count() == 1);
  CHECK(spvValidateBinary(handle, nullptr, 0, nullptr) == SPV_ERROR_INVALID_BINARY);
  first.SetMessageConsumer([alive](auto&&...) {});
  CHECK(alive.use_count() == 1);
}

void TestText() {
  std::string heard, text = "untouched";
  SpirvTools tools(SPV_ENV_VULKAN_1_1);
  tools.SetMessageConsumer(Into(&heard));
  CHECK(tools.IsValid() && !SpirvTools(SPV_ENV_MAX).IsValid());

  Words words{1};
  CHECK(!tools.Assemble("OpNope", &words) && words == Words{1} && Has(heard, "OpNope"));
  CHECK(!tools.Disassemble(words, &text) && text == "untouched");
  heard.clear();
  CHECK(tools.Assemble("%7 = OpTypeVoid and more", 15, &words) && words[1] == 0x10300);
  CHECK(tools.Disassemble(words, &text) && text == "%void = OpTypeVoid\n");
  CHECK(tools.Disassemble(words.data(), words.size(), &text, SPV_BINARY_TO_TEXT_OPTION_NO_HEADER));
  CHECK(text == "%1 = OpTypeVoid\n" && heard.empty());
}

void TestParse() {
  std::string heard;
  SpirvTools tools(SPV_ENV_VULKAN_1_0);
  tools.SetMessageConsumer(Into(&heard));
  Words words = Assemble("%1 = OpTypeVoid %2 = OpTypeBool"), seen;
  const HeaderParser on_header = [&](spv_endianness_t, const spv_parsed_header_t& header) {
    seen.push_back(header.bound);
    return SPV_SUCCESS;
  };
  const InstructionParser on_instruction = [&](const spv_parsed_instruction_t& instruction) {
    seen.push_back(instruction.result_id);
    return SPV_SUCCESS;
  };
  CHECK(tools.Parse(words, on_header, on_instruction) && seen == Words({3, 1, 2}));
  words.pop_back();
  seen.clear();
  CHECK(!tools.Parse(words, nullptr, on_instruction) && seen == Words{1} && !heard.empty());
}

bool IsValid(spv_target_env env, const char* text, const ValidatorOptions& options) {
  const Words words = Assemble(text, env);
  return SpirvTools(env).Validate(words.data(), words.size(), options);
}

void CheckRelaxes(void (ValidatorOptions::*set)(bool), spv_target_env env, const char* text) {
  ValidatorOptions options;
  (options.*set)(true);
  CHECK(IsValid(env, text, options));
}

void CheckLaysOut(void (ValidatorOptions::*set)(uint32_t, uint32_t), const char* text) {
  ValidatorOptions options;
  (options.*set)(16, 4);
  CHECK(!IsValid(SPV_ENV_VULKAN_1_3, text, options));
}

void TestValidate() {
  std::string heard;
  SpirvTools tools(SPV_ENV_VULKAN_1_0);
  tools.SetMessageConsumer(Into(&heard));
  CHECK(tools.Validate(Assemble(kShader)) && heard.empty());
  const Words bad = Assemble(kNoLocalSize);
  CHECK(!tools.Validate(bad.data(), bad.size()) && heard.rfind("[VUID-", 0) == 0);

  ValidatorOptions made;
  made.SetFriendlyNames(false);
  ValidatorOptions options = std::move(made);
  CHECK(!tools.Validate(bad.data(), bad.size(), options) && Has(heard, "GLCompute %1"));
  options.SetUniversalLimit(spv_validator_limit_max_id_bound, 5);
  CHECK(!IsValid(SPV_ENV_VULKAN_1_0, kShader, options));

  using V = ValidatorOptions;
  const spv_target_env old = SPV_ENV_VULKAN_1_0, newer = SPV_ENV_VULKAN_1_2;
  CheckRelaxes(&V::SetRelaxBlockLayout, old, kRelaxedBlock);
  CheckRelaxes(&V::SetScalarBlockLayout, old, kScalarBlock);
  CheckRelaxes(&V::SetSkipBlockLayout, old, kScalarBlock);
  CheckRelaxes(&V::SetUniformBufferStandardLayout, old, kStandardUniform);
  CheckRelaxes(&V::SetWorkgroupScalarBlockLayout, newer, kScalarWorkgroup);
  CheckRelaxes(&V::SetBeforeHlslLegalization, old, kPointerVariable);
  CheckRelaxes(&V::SetRelaxLogicalPointer, old, kPointerVariable);
  CheckRelaxes(&V::SetRelaxStructStore, old, kStructStore);
  CheckRelaxes(&V::SetAllowLocalSizeId, newer, kLocalSizeId);
  CheckRelaxes(&V::SetAllowOffsetTextureOperand, old, kTextureOffset);
  CheckRelaxes(&V::SetAllowVulkan32BitBitwise, old, kNarrowBitCount);
  CheckLaysOut(&V::SetBufferDescriptorLayout, kBufferHeap);
  CheckLaysOut(&V::SetImageDescriptorLayout, kImageHeap);
  CheckLaysOut(&V::SetSamplerDescriptorLayout, kSamplerHeap);
  CheckLaysOut(&V::SetTensorDescriptorLayout, kTensorHeap);
}

// Nothing reads these options, so this shows only that they link and do not leak.
void TestToolOptions() {
  ReducerOptions reducer;
  reducer.set_fail_on_validation_error(true);
  reducer.set_step_limit(1);
  reducer.set_target_function(2);
  FuzzerOptions fuzzer;
  fuzzer.enable_all_passes();
  fuzzer.enable_fuzzer_pass_validation();
  fuzzer.enable_replay_validation();
  fuzzer.set_random_seed(3);
  fuzzer.set_replay_range(-4);
  fuzzer.set_shrinker_step_limit(5);
  CHECK(spv_reducer_options(reducer) && spv_fuzzer_options(fuzzer));
}

}  // namespace

void TestTools() {
  TestContext();
  TestText();
  TestParse();
  TestValidate();
  TestToolOptions();
}
