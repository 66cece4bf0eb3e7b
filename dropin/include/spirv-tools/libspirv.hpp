// Classes that own the objects of libspirv.h. Its rules hold here too.
//
// Each class is one pointer, as in SPIRV-Tools 2026.4. An exception that leaves a callback ends the
// program.

#ifndef INCLUDE_SPIRV_TOOLS_LIBSPIRV_HPP_
#define INCLUDE_SPIRV_TOOLS_LIBSPIRV_HPP_

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "libspirv.h"

namespace spvtools {

// Takes the level, the source, the position and the message. An empty one hears nothing.
using MessageConsumer =
    std::function<void(spv_message_level_t, const char*, const spv_position_t&, const char*)>;

// The callbacks of SpirvTools::Parse. Either may be empty.
using HeaderParser = std::function<spv_result_t(spv_endianness_t, const spv_parsed_header_t&)>;
using InstructionParser = std::function<spv_result_t(const spv_parsed_instruction_t&)>;

class Context {
 public:
  explicit Context(spv_target_env env);
  ~Context();
  Context(Context&& other);
  Context& operator=(Context&& other);

  // For the C functions. Null after a move, or if `env` was no environment.
  spv_context& CContext();
  const spv_context& CContext() const;

  // It hears from Link, and from each C function that is given no place for a diagnostic.
  void SetMessageConsumer(MessageConsumer consumer);

 private:
  spv_context context_;
};

// The assembler, the disassembler, the parser and the validator. Where one returns false, the
// consumer has heard why.
class SpirvTools {
 public:
  explicit SpirvTools(spv_target_env env);
  ~SpirvTools();
  SpirvTools(SpirvTools&&) = delete;
  SpirvTools& operator=(SpirvTools&&) = delete;

  // Whether `env` was an environment.
  bool IsValid() const;
  void SetMessageConsumer(MessageConsumer consumer);

  enum {
    kDefaultAssembleOption = SPV_TEXT_TO_BINARY_OPTION_NONE,
    kDefaultDisassembleOption =
        SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES | SPV_BINARY_TO_TEXT_OPTION_NO_HEADER
  };

  bool Assemble(const char* text, size_t length, std::vector<uint32_t>* words,
                uint32_t options = kDefaultAssembleOption) const;
  bool Assemble(const std::string& text, std::vector<uint32_t>* words,
                uint32_t options = kDefaultAssembleOption) const;

  bool Disassemble(const uint32_t* words, size_t word_count, std::string* text,
                   uint32_t options = kDefaultDisassembleOption) const;
  bool Disassemble(const std::vector<uint32_t>& words, std::string* text,
                   uint32_t options = kDefaultDisassembleOption) const;

  bool Validate(const uint32_t* words, size_t word_count, spv_validator_options options) const;
  bool Validate(const uint32_t* words, size_t word_count) const;
  bool Validate(const std::vector<uint32_t>& words) const;

  // As spvBinaryParse. With a place for a diagnostic, the consumer hears nothing.
  bool Parse(const std::vector<uint32_t>& words, const HeaderParser& on_header,
             const InstructionParser& on_instruction, spv_diagnostic* diagnostic = nullptr);

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

namespace detail {

// Owns a C object, and converts to its handle. It can be moved but not copied.
template <typename Object, Object* (*Create)(), void (*Destroy)(Object*)>
class Owner {
 public:
  Owner() : object_(Create()) {}
  operator Object*() const { return object_.get(); }

 private:
  struct Deleter {
    void operator()(Object* object) const { Destroy(object); }
  };
  std::unique_ptr<Object, Deleter> object_;
};

}  // namespace detail

// In the four classes of options, each method is the C function that it calls.

class ValidatorOptions : public detail::Owner<spv_validator_options_t, spvValidatorOptionsCreate,
                                              spvValidatorOptionsDestroy> {
 public:
  void SetFriendlyNames(bool on) { spvValidatorOptionsSetFriendlyNames(*this, on); }

  void SetRelaxBlockLayout(bool on) { spvValidatorOptionsSetRelaxBlockLayout(*this, on); }
  void SetScalarBlockLayout(bool on) { spvValidatorOptionsSetScalarBlockLayout(*this, on); }
  void SetSkipBlockLayout(bool on) { spvValidatorOptionsSetSkipBlockLayout(*this, on); }
  void SetUniformBufferStandardLayout(bool on) {
    spvValidatorOptionsSetUniformBufferStandardLayout(*this, on);
  }
  void SetWorkgroupScalarBlockLayout(bool on) {
    spvValidatorOptionsSetWorkgroupScalarBlockLayout(*this, on);
  }

  void SetBeforeHlslLegalization(bool on) {
    spvValidatorOptionsSetBeforeHlslLegalization(*this, on);
  }
  void SetRelaxLogicalPointer(bool on) { spvValidatorOptionsSetRelaxLogicalPointer(*this, on); }
  void SetRelaxStructStore(bool on) { spvValidatorOptionsSetRelaxStoreStruct(*this, on); }

  void SetAllowLocalSizeId(bool on) { spvValidatorOptionsSetAllowLocalSizeId(*this, on); }
  void SetAllowOffsetTextureOperand(bool on) {
    spvValidatorOptionsSetAllowOffsetTextureOperand(*this, on);
  }
  void SetAllowVulkan32BitBitwise(bool on) {
    spvValidatorOptionsSetAllowVulkan32BitBitwise(*this, on);
  }

  void SetBufferDescriptorLayout(uint32_t size, uint32_t alignment) {
    spvValidatorOptionsSetBufferDescriptorLayout(*this, size, alignment);
  }
  void SetImageDescriptorLayout(uint32_t size, uint32_t alignment) {
    spvValidatorOptionsSetImageDescriptorLayout(*this, size, alignment);
  }
  void SetSamplerDescriptorLayout(uint32_t size, uint32_t alignment) {
    spvValidatorOptionsSetSamplerDescriptorLayout(*this, size, alignment);
  }
  void SetTensorDescriptorLayout(uint32_t size, uint32_t alignment) {
    spvValidatorOptionsSetTensorDescriptorLayout(*this, size, alignment);
  }

  void SetUniversalLimit(spv_validator_limit limit, uint32_t most) {
    spvValidatorOptionsSetUniversalLimit(*this, limit, most);
  }
};

class OptimizerOptions : public detail::Owner<spv_optimizer_options_t, spvOptimizerOptionsCreate,
                                              spvOptimizerOptionsDestroy> {
 public:
  void set_max_id_bound(uint32_t bound) { spvOptimizerOptionsSetMaxIdBound(*this, bound); }
  void set_preserve_bindings(bool on) { spvOptimizerOptionsSetPreserveBindings(*this, on); }
  void set_preserve_spec_constants(bool on) {
    spvOptimizerOptionsSetPreserveSpecConstants(*this, on);
  }
  void set_run_validator(bool on) { spvOptimizerOptionsSetRunValidator(*this, on); }
  void set_validator_options(const ValidatorOptions& validator) {
    spvOptimizerOptionsSetValidatorOptions(*this, validator);
  }
};

class ReducerOptions : public detail::Owner<spv_reducer_options_t, spvReducerOptionsCreate,
                                            spvReducerOptionsDestroy> {
 public:
  void set_fail_on_validation_error(bool on) {
    spvReducerOptionsSetFailOnValidationError(*this, on);
  }
  void set_step_limit(uint32_t steps) { spvReducerOptionsSetStepLimit(*this, steps); }
  void set_target_function(uint32_t id) { spvReducerOptionsSetTargetFunction(*this, id); }
};

class FuzzerOptions
    : public detail::Owner<spv_fuzzer_options_t, spvFuzzerOptionsCreate, spvFuzzerOptionsDestroy> {
 public:
  void enable_all_passes() { spvFuzzerOptionsEnableAllPasses(*this); }
  void enable_fuzzer_pass_validation() { spvFuzzerOptionsEnableFuzzerPassValidation(*this); }
  void enable_replay_validation() { spvFuzzerOptionsEnableReplayValidation(*this); }
  void set_random_seed(uint32_t seed) { spvFuzzerOptionsSetRandomSeed(*this, seed); }
  void set_replay_range(int32_t range) { spvFuzzerOptionsSetReplayRange(*this, range); }
  void set_shrinker_step_limit(uint32_t steps) {
    spvFuzzerOptionsSetShrinkerStepLimit(*this, steps);
  }
};

}  // namespace spvtools

#endif
