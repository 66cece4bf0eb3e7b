// What the C++ classes need of the Rust crate beyond libspirv.h: closures, and passes without a C
// form. It is not installed, and may change with any release. No pointer here may be null unless
// that is said.

#ifndef SPIRULA_BRIDGE_H_
#define SPIRULA_BRIDGE_H_

#include "spirv-tools/libspirv.h"

#ifdef __cplusplus
extern "C" {
#endif

// The receiver calls `release`, unless that is null, once it is done with `data`.
typedef struct {
  void* data;
  void (*call)(void* data, spv_message_level_t level, const char* source,
               const spv_position_t* position, const char* message);
  void (*release)(void* data);
} spirula_consumer;

// With null `data`, there is no stream.
typedef struct {
  void* data;
  void (*write)(void* data, const char* text, size_t length);
} spirula_stream;

// A null set makes the run fail. `copy` returns the size of the set, however little room it has.
typedef struct {
  void* locations;
  void* built_ins;
  void (*insert)(void* set, uint32_t member);
  size_t (*copy)(void* set, uint32_t* members, size_t room);
} spirula_live_sets;

typedef struct {
  bool create_library;
  bool allow_partial_linkage;
  bool use_highest_version;
  bool allow_pointer_mismatch;
  bool has_function_variants;
  const char* const* names;
  size_t name_count;
} spirula_link_options;

// These two take a null context.
void spirulaContextSetConsumer(spv_context context, spirula_consumer consumer);
spv_result_t spirulaLink(spv_const_context context, const uint32_t* const* modules,
                         const size_t* word_counts, size_t module_count,
                         const spirula_link_options* options, spv_binary* linked);

void spirulaOptimizerSetConsumer(spv_optimizer_t* optimizer, spirula_consumer consumer);
void spirulaOptimizerSetTargetEnv(spv_optimizer_t* optimizer, spv_target_env env);
void spirulaOptimizerSetValidateAfterAll(spv_optimizer_t* optimizer, bool on);
void spirulaOptimizerSetPrintAll(spv_optimizer_t* optimizer, spirula_stream stream);
void spirulaOptimizerSetTimeReport(spv_optimizer_t* optimizer, spirula_stream stream);

bool spirulaOptimizerCheckFlagForm(const spv_optimizer_t* optimizer, const char* flag);
// Null past the last.
const char* spirulaOptimizerPassName(const spv_optimizer_t* optimizer, size_t index);

// These cannot fail. A bad flag or value makes the run fail.
void spirulaOptimizerAddPass(spv_optimizer_t* optimizer, const char* flag, bool preserve_interface);
void spirulaOptimizerAddPassWithNumber(spv_optimizer_t* optimizer, const char* flag, double number);
void spirulaOptimizerAddNullPass(spv_optimizer_t* optimizer);
void spirulaOptimizerAddForeignPass(spv_optimizer_t* optimizer);
void spirulaOptimizerAddLiveInputAnalysis(spv_optimizer_t* optimizer, spirula_live_sets sets);
void spirulaOptimizerAddOutputStoreRemoval(spv_optimizer_t* optimizer, spirula_live_sets sets);

#ifdef __cplusplus
}
#endif

#endif
