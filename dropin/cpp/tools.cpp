// Context and SpirvTools.

#include <utility>

#include "convert.hpp"

namespace spvtools {

namespace {

void ReleaseConsumer(void* data) noexcept { delete static_cast<MessageConsumer*>(data); }

struct Parsers {
  const HeaderParser& header;
  const InstructionParser& instruction;
};

spv_result_t OnHeader(void* data, spv_endianness_t byte_order, uint32_t magic, uint32_t version,
                      uint32_t generator, uint32_t bound, uint32_t schema) noexcept {
  const HeaderParser& call = static_cast<const Parsers*>(data)->header;
  return call ? call(byte_order, {magic, version, generator, bound, schema}) : SPV_SUCCESS;
}

spv_result_t OnInstruction(void* data, const spv_parsed_instruction_t* instruction) noexcept {
  const InstructionParser& call = static_cast<const Parsers*>(data)->instruction;
  return call ? call(*instruction) : SPV_SUCCESS;
}

}  // namespace

Context::Context(spv_target_env env) : context_(spvContextCreate(env)) {}
Context::~Context() { spvContextDestroy(context_); }
Context::Context(Context&& other) : context_(std::exchange(other.context_, nullptr)) {}

Context& Context::operator=(Context&& other) {
  spvContextDestroy(std::exchange(context_, std::exchange(other.context_, nullptr)));
  return *this;
}

spv_context& Context::CContext() { return context_; }
const spv_context& Context::CContext() const { return context_; }

void Context::SetMessageConsumer(MessageConsumer consumer) {
  auto* owned = new MessageConsumer(std::move(consumer));
  spirulaContextSetConsumer(context_, {owned, spirula::CallConsumer, ReleaseConsumer});
}

struct SpirvTools::Impl : Context {
  using Context::Context;
};

SpirvTools::SpirvTools(spv_target_env env) : impl_(std::make_unique<Impl>(env)) {}
SpirvTools::~SpirvTools() = default;

bool SpirvTools::IsValid() const { return impl_->CContext() != nullptr; }

void SpirvTools::SetMessageConsumer(MessageConsumer consumer) {
  impl_->SetMessageConsumer(std::move(consumer));
}

bool SpirvTools::Assemble(const char* text, size_t length, std::vector<uint32_t>* words,
                          uint32_t options) const {
  spv_binary binary = nullptr;
  const spv_result_t result = spvTextToBinaryWithOptions(impl_->CContext(), text, length, options,
                                                         words ? &binary : nullptr, nullptr);
  spirula::TakeWords(binary, words);
  return result == SPV_SUCCESS;
}

bool SpirvTools::Assemble(const std::string& text, std::vector<uint32_t>* words,
                          uint32_t options) const {
  return Assemble(text.data(), text.size(), words, options);
}

bool SpirvTools::Disassemble(const uint32_t* words, size_t word_count, std::string* text,
                             uint32_t options) const {
  spv_text listing = nullptr;
  const spv_result_t result = spvBinaryToText(impl_->CContext(), words, word_count, options,
                                              text ? &listing : nullptr, nullptr);
  const std::unique_ptr<spv_text_t, void (*)(spv_text)> owner(listing, spvTextDestroy);
  if (text && listing) text->assign(listing->str, listing->length);
  return result == SPV_SUCCESS;
}

bool SpirvTools::Disassemble(const std::vector<uint32_t>& words, std::string* text,
                             uint32_t options) const {
  return Disassemble(words.data(), words.size(), text, options);
}

bool SpirvTools::Validate(const uint32_t* words, size_t word_count,
                          spv_validator_options options) const {
  spv_const_binary_t binary{words, word_count};
  return spvValidateWithOptions(impl_->CContext(), options, &binary, nullptr) == SPV_SUCCESS;
}

bool SpirvTools::Validate(const uint32_t* words, size_t word_count) const {
  return Validate(words, word_count, nullptr);
}

bool SpirvTools::Validate(const std::vector<uint32_t>& words) const {
  return Validate(words.data(), words.size());
}

bool SpirvTools::Parse(const std::vector<uint32_t>& words, const HeaderParser& on_header,
                       const InstructionParser& on_instruction, spv_diagnostic* diagnostic) {
  Parsers parsers{on_header, on_instruction};
  return spvBinaryParse(impl_->CContext(), &parsers, words.data(), words.size(), OnHeader,
                        OnInstruction, diagnostic) == SPV_SUCCESS;
}

}  // namespace spvtools
