// Between the types of C++ and of C.
//
// Every callback is noexcept, since an exception must not unwind through Rust.

#ifndef SPIRULA_CONVERT_HPP_
#define SPIRULA_CONVERT_HPP_

#include "bridge.h"
#include "spirv-tools/libspirv.hpp"

namespace spirula {

inline void CallConsumer(void* data, spv_message_level_t level, const char* source,
                         const spv_position_t* position, const char* message) noexcept {
  const auto& consumer = *static_cast<const spvtools::MessageConsumer*>(data);
  if (consumer) consumer(level, source, *position, message);
}

// Moves the result of a C function to `words`. A failure gives none, and then `words` is untouched.
inline void TakeWords(spv_binary binary, std::vector<uint32_t>* words) {
  const std::unique_ptr<spv_binary_t, void (*)(spv_binary)> owner(binary, spvBinaryDestroy);
  if (binary) words->assign(binary->code, binary->code + binary->wordCount);
}

// The pointers last as long as `strings`.
inline std::vector<const char*> Pointers(const std::vector<std::string>& strings) {
  std::vector<const char*> pointers(strings.size());
  for (size_t at = 0; at < strings.size(); ++at) pointers[at] = strings[at].c_str();
  return pointers;
}

}  // namespace spirula

#endif
