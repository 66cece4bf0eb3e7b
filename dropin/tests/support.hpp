// What the C++ tests share.

#ifndef SPIRULA_TESTS_SUPPORT_HPP_
#define SPIRULA_TESTS_SUPPORT_HPP_

#include <spirv-tools/linker.hpp>
#include <spirv-tools/optimizer.hpp>

#include "check.h"

using Words = std::vector<uint32_t>;

inline Words Assemble(const std::string& text, spv_target_env env = SPV_ENV_VULKAN_1_0) {
  Words words;
  CHECK(spvtools::SpirvTools(env).Assemble(text, &words));
  return words;
}

inline bool Has(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

inline bool Shows(const Words& words, const std::string& part) {
  std::string text;
  CHECK(spvtools::SpirvTools(SPV_ENV_UNIVERSAL_1_6).Disassemble(words, &text));
  return Has(text, part);
}

// A consumer that appends each message to `heard`.
inline spvtools::MessageConsumer Into(std::string* heard) {
  return [=](spv_message_level_t level, const char* source, const spv_position_t&,
             const char* message) {
    CHECK(level == SPV_MSG_ERROR && source);
    *heard += message;
  };
}

// Each thread calls these.
void TestTools();
void TestLinker();
void TestOptimizer();
void TestFactories();

#endif
