// What the C and the C++ tests share. `cargo xtask dropin-test` builds and runs them.

#ifndef SPIRULA_TESTS_CHECK_H_
#define SPIRULA_TESTS_CHECK_H_

#include <spirv-tools/libspirv.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition)                                                      \
  do {                                                                        \
    if (!(condition)) {                                                       \
      fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition); \
      abort();                                                                \
    }                                                                         \
  } while (0)

#ifdef __cplusplus
extern "C" {
#endif

// Valid for Vulkan, with a call, a loop, and an input, a binding and a constant that nothing uses.
extern const char kShader[];
// Valid, except in Vulkan: its third instruction breaks a rule that has a VUID.
extern const char kNoLocalSize[];

// Each is invalid in Vulkan 1.0 unless the rule that it is named after is relaxed.
extern const char kRelaxedBlock[], kScalarBlock[], kStandardUniform[], kPointerVariable[],
    kStructStore[], kTextureOffset[], kNarrowBitCount[];
// The same in Vulkan 1.2.
extern const char kScalarWorkgroup[], kLocalSizeId[];
// Each is valid in Vulkan 1.3 unless its kind of descriptor is larger than 8 bytes.
extern const char kBufferHeap[], kImageHeap[], kSamplerHeap[], kTensorHeap[];

// Each thread calls these.
void TestCInterface(void);
// Prints what the caller compares.
void PrintFromC(void);

#ifdef __cplusplus
}
#endif

#endif
