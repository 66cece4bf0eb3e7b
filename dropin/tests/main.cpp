// Runs all tests on eight threads at once, and prints nothing. With an argument, it runs the
// functions that print.

#include <thread>

#include "support.hpp"

namespace {

// Objects that every thread uses, and none changes.
struct Shared {
  spvtools::SpirvTools tools{SPV_ENV_VULKAN_1_0};
  spvtools::Optimizer optimizer{SPV_ENV_VULKAN_1_0};
  spvtools::OptimizerOptions options;
  const Words input = Assemble(kShader);
};

void RunAll(const Shared& shared, Words& optimized) {
  const Words& input = shared.input;
  CHECK(shared.optimizer.Run(input.data(), input.size(), &optimized, shared.options));
  CHECK(shared.tools.Validate(optimized) && optimized.size() < input.size());
  TestCInterface();
  TestTools();
  TestLinker();
  TestOptimizer();
  TestFactories();
}

}  // namespace

int main(int argc, char**) {
  if (argc > 1) {
    PrintFromC();
    return 0;
  }
  Shared shared;
  shared.optimizer.RegisterPerformancePasses();
  std::vector<Words> results(8);
  std::vector<std::thread> threads;
  for (size_t at = 0; at < results.size(); ++at) {
    threads.emplace_back([&, at] { RunAll(shared, results[at]); });
  }
  for (std::thread& thread : threads) thread.join();
  for (const Words& result : results) CHECK(result == results[0]);
}
