// Optimizer and PassToken.

#include "convert.hpp"
#include "token.hpp"

namespace spvtools {

namespace {

void Write(void* stream, const char* text, size_t length) noexcept {
  static_cast<std::ostream*>(stream)->write(text, static_cast<std::streamsize>(length));
}

}  // namespace

Optimizer::PassToken::PassToken(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Optimizer::PassToken::PassToken(std::unique_ptr<opt::Pass>&&)
    : PassToken(Impl::Make(spirulaOptimizerAddForeignPass)) {}
Optimizer::PassToken::~PassToken() = default;
Optimizer::PassToken::PassToken(PassToken&&) = default;
Optimizer::PassToken& Optimizer::PassToken::operator=(PassToken&&) = default;

struct Optimizer::Impl {
  spv_optimizer_t* handle;
  // Clients call what consumer() returns without a test, so it is never empty.
  MessageConsumer consumer;
};

Optimizer::Optimizer(spv_target_env env) : impl_(new Impl{spvOptimizerCreate(env), nullptr}) {
  SetMessageConsumer(nullptr);
  spirulaOptimizerSetConsumer(impl_->handle, {&impl_->consumer, spirula::CallConsumer, nullptr});
}

Optimizer::~Optimizer() { spvOptimizerDestroy(impl_->handle); }

void Optimizer::SetTargetEnv(spv_target_env env) {
  spirulaOptimizerSetTargetEnv(impl_->handle, env);
}

void Optimizer::SetMessageConsumer(MessageConsumer consumer) {
  if (!consumer) consumer = [](auto&&...) {};
  impl_->consumer = std::move(consumer);
}

const MessageConsumer& Optimizer::consumer() const { return impl_->consumer; }

Optimizer& Optimizer::SetPrintAll(std::ostream* out) {
  spirulaOptimizerSetPrintAll(impl_->handle, {out, Write});
  return *this;
}

Optimizer& Optimizer::SetTimeReport(std::ostream* out) {
  spirulaOptimizerSetTimeReport(impl_->handle, {out, Write});
  return *this;
}

Optimizer& Optimizer::SetValidateAfterAll(bool on) {
  spirulaOptimizerSetValidateAfterAll(impl_->handle, on);
  return *this;
}

Optimizer& Optimizer::RegisterPass(PassToken&& pass) {
  if (pass.impl_) pass.impl_->add_to(impl_->handle);
  return *this;
}

Optimizer& Optimizer::RegisterPerformancePasses() { return RegisterPerformancePasses(false); }
Optimizer& Optimizer::RegisterSizePasses() { return RegisterSizePasses(false); }
Optimizer& Optimizer::RegisterLegalizationPasses() { return RegisterLegalizationPasses(false); }

Optimizer& Optimizer::RegisterPerformancePasses(bool preserve_interface) {
  spirulaOptimizerAddPass(impl_->handle, "-O", preserve_interface);
  return *this;
}

Optimizer& Optimizer::RegisterSizePasses(bool preserve_interface) {
  spirulaOptimizerAddPass(impl_->handle, "-Os", preserve_interface);
  return *this;
}

Optimizer& Optimizer::RegisterLegalizationPasses(bool preserve_interface) {
  spirulaOptimizerAddPass(impl_->handle, "--legalize-hlsl", preserve_interface);
  return *this;
}

bool Optimizer::RegisterPassFromFlag(const std::string& flag) {
  return RegisterPassFromFlag(flag, false);
}

bool Optimizer::RegisterPassFromFlag(const std::string& flag, bool preserve_interface) {
  return RegisterPassesFromFlags({flag}, preserve_interface);
}

bool Optimizer::RegisterPassesFromFlags(const std::vector<std::string>& flags) {
  return RegisterPassesFromFlags(flags, false);
}

bool Optimizer::RegisterPassesFromFlags(const std::vector<std::string>& flags,
                                        bool preserve_interface) {
  const auto add = preserve_interface
                       ? spvOptimizerRegisterPassesFromFlagsWhilePreservingTheInterface
                       : spvOptimizerRegisterPassesFromFlags;
  return add(impl_->handle, spirula::Pointers(flags).data(), flags.size());
}

bool Optimizer::FlagHasValidForm(const std::string& flag) const {
  return spirulaOptimizerCheckFlagForm(impl_->handle, flag.c_str());
}

std::vector<const char*> Optimizer::GetPassNames() const {
  std::vector<const char*> names;
  while (const char* name = spirulaOptimizerPassName(impl_->handle, names.size())) {
    names.push_back(name);
  }
  return names;
}

bool Optimizer::Run(const uint32_t* words, size_t word_count, std::vector<uint32_t>* optimized,
                    spv_optimizer_options options) const {
  spv_binary binary = nullptr;
  const spv_result_t result =
      spvOptimizerRun(impl_->handle, words, word_count, optimized ? &binary : nullptr, options);
  spirula::TakeWords(binary, optimized);
  return result == SPV_SUCCESS;
}

bool Optimizer::Run(const uint32_t* words, size_t word_count, std::vector<uint32_t>* optimized,
                    const ValidatorOptions& validator, bool skip_validation) const {
  OptimizerOptions options;
  options.set_validator_options(validator);
  options.set_run_validator(!skip_validation);
  return Run(words, word_count, optimized, options);
}

bool Optimizer::Run(const uint32_t* words, size_t word_count,
                    std::vector<uint32_t>* optimized) const {
  return Run(words, word_count, optimized, nullptr);
}

}  // namespace spvtools
