// Optimizer and PassToken.

#include <sstream>

#include "support.hpp"

using namespace spvtools;

// Stands in for the private class of SPIRV-Tools.
class spvtools::opt::Pass {};

namespace {

// Runs in place. The run must succeed.
Words Optimized(const Optimizer& optimizer, const char* text = kShader) {
  Words words = Assemble(text);
  CHECK(optimizer.Run(words.data(), words.size(), &words));
  return words;
}

std::string Names(const Optimizer& optimizer) {
  std::string names;
  for (const char* name : optimizer.GetPassNames()) names += std::string(name) + ';';
  return names;
}

// Each registration after a run starts a new list.
void TestRecipes() {
  std::string heard;
  Optimizer optimizer(SPV_ENV_VULKAN_1_0);
  optimizer.SetMessageConsumer(Into(&heard));
  optimizer.SetValidateAfterAll(true);
  const auto keeps_input = [](const Optimizer& ready, const std::string& names) {
    const Words words = Optimized(ready);
    CHECK(Names(ready) == names && !Shows(words, "OpFunctionCall"));
    return Shows(words, "idle_in");
  };
  CHECK(!keeps_input(optimizer.RegisterPerformancePasses(), "-O;"));
  CHECK(keeps_input(optimizer.RegisterPerformancePasses(true), "-O;"));
  CHECK(!keeps_input(optimizer.RegisterSizePasses(), "-Os;"));
  CHECK(keeps_input(optimizer.RegisterSizePasses(true), "-Os;"));
  CHECK(!keeps_input(optimizer.RegisterLegalizationPasses(), "legalize-hlsl;"));
  CHECK(keeps_input(optimizer.RegisterLegalizationPasses(true), "legalize-hlsl;"));
  CHECK(optimizer.RegisterPassFromFlag("-O") && !keeps_input(optimizer, "-O;"));
  CHECK(optimizer.RegisterPassFromFlag("-O", true) && keeps_input(optimizer, "-O;"));
  CHECK(optimizer.RegisterPassesFromFlags({"-Os"}, true) && keeps_input(optimizer, "-Os;"));

  // The setting is each pass's own.
  optimizer.RegisterSizePasses(true).RegisterPass(CreateCompactIdsPass());
  CHECK(keeps_input(optimizer, "-Os;compact-ids;"));
  optimizer.RegisterSizePasses(true).RegisterPass(CreateAggressiveDCEPass());
  CHECK(!keeps_input(optimizer, "-Os;eliminate-dead-code-aggressive;"));
  CHECK(heard.empty());
}

void TestFlags() {
  std::string heard;
  Optimizer optimizer(SPV_ENV_VULKAN_1_0);
  CHECK(optimizer.consumer());
  optimizer.SetMessageConsumer(Into(&heard));
  optimizer.consumer()(SPV_MSG_ERROR, "", {}, "direct");
  CHECK(optimizer.FlagHasValidForm("--anything") && heard == "direct");
  CHECK(!optimizer.FlagHasValidForm("-O3") && Has(heard, "-O3"));
  CHECK(!optimizer.RegisterPassesFromFlags(
      {"--ccp", "--loop-peeling-threshold=5", "--loop-fusion=many", "--strip-debug"}));
  CHECK(Has(heard, "many") && Names(optimizer) == "ccp;");
}

void TestFailures() {
  std::string heard;
  Optimizer optimizer(SPV_ENV_UNIVERSAL_1_0);
  optimizer.SetMessageConsumer(Into(&heard));
  optimizer.RegisterPass(CreateStripDebugInfoPass());
  CHECK(!Shows(Optimized(optimizer, kNoLocalSize), "OpName"));

  optimizer.SetTargetEnv(SPV_ENV_VULKAN_1_0);
  const Words input = Assemble(kNoLocalSize);
  Words words = input;
  const ValidatorOptions validator;
  CHECK(!optimizer.Run(words.data(), words.size(), &words, validator, false));
  CHECK(words == input && heard.rfind("[VUID-", 0) == 0);
  CHECK(optimizer.Run(words.data(), words.size(), &words, validator, true) && words != input);

  auto foreign = std::make_unique<opt::Pass>();
  optimizer.RegisterPass(std::move(foreign));
  CHECK(!optimizer.Run(words.data(), words.size(), &words) && Has(heard, "private classes"));
}

void TestOptions() {
  Optimizer optimizer(SPV_ENV_VULKAN_1_0);
  optimizer.RegisterPass(CreateAggressiveDCEPass());
  OptimizerOptions options;
  Words words;
  const auto run = [&](const char* text) {
    const Words input = Assemble(text);
    return optimizer.Run(input.data(), input.size(), &words, options);
  };
  options.set_preserve_bindings(true);
  CHECK(run(kShader) && Shows(words, "Binding") && !Shows(words, "SpecId"));
  options.set_preserve_spec_constants(true);
  CHECK(run(kShader) && Shows(words, "SpecId"));
  ValidatorOptions validator;
  validator.SetScalarBlockLayout(true);
  options.set_validator_options(validator);
  CHECK(run(kScalarBlock) && !run(kNoLocalSize));
  options.set_run_validator(false);
  CHECK(run(kNoLocalSize));
  options.set_max_id_bound(8);
  CHECK(!run(kShader));
}

void TestTokens() {
  Optimizer::PassToken first = CreateStripDebugInfoPass();
  Optimizer::PassToken second(std::move(first));
  Optimizer::PassToken third = CreateNullPass();
  third = std::move(second);
  Optimizer optimizer(SPV_ENV_VULKAN_1_0);
  optimizer.RegisterPass(Optimizer::PassToken(std::move(third)));
  CHECK(Names(optimizer) == "strip-debug;");
}

void TestStreams() {
  std::ostringstream modules, times;
  Optimizer optimizer(SPV_ENV_VULKAN_1_0);
  optimizer.RegisterPass(CreateStripDebugInfoPass()).SetPrintAll(&modules).SetTimeReport(&times);
  Optimized(optimizer);
  const std::string printed = modules.str(), timed = times.str();
  const size_t last = printed.find("; IR after last pass\nOpCapability Shader\n");
  CHECK(printed.rfind("; IR before pass strip-debug\n", 0) == 0 && last != std::string::npos);
  CHECK(Has(printed.substr(0, last), "OpName") && !Has(printed.substr(last), "OpName"));
  CHECK(Has(timed, "strip-debug") && Has(timed, " ms\n"));

  Optimized(optimizer.SetPrintAll(nullptr).SetTimeReport(nullptr));
  CHECK(modules.str() == printed && times.str() == timed);
}

}  // namespace

void TestOptimizer() {
  TestRecipes();
  TestFlags();
  TestFailures();
  TestOptions();
  TestTokens();
  TestStreams();
}
