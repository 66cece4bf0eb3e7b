// The linker, as `spirula link` has it.

#ifndef INCLUDE_SPIRV_TOOLS_LINKER_HPP_
#define INCLUDE_SPIRV_TOOLS_LINKER_HPP_

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "libspirv.hpp"

namespace spvtools {

// The getters return copies, since a client may bring its own definitions of them.
// cppcheck-suppress-begin returnByReference
class LinkerOptions {
  // Clients lay this class out themselves, so the types and their order are fixed.
  bool keeps_exports_ = false;
  bool verifies_ids_ = false;
  bool keeps_imports_ = false;
  bool mixes_versions_ = false;
  bool mixes_pointers_ = false;
  std::string variant_targets_;
  std::string variant_architectures_;
  bool has_variant_capabilities_ = false;
  std::vector<std::string> names_;

 public:
  // Exports stay, so that the result can be linked again.
  void SetCreateLibrary(bool on) { keeps_exports_ = on; }
  bool GetCreateLibrary() const { return keeps_exports_; }

  // An import that no module exports stays an import.
  void SetAllowPartialLinkage(bool on) { keeps_imports_ = on; }
  bool GetAllowPartialLinkage() const { return keeps_imports_; }

  // The modules may differ in their version, and the result has the newest.
  void SetUseHighestVersion(bool on) { mixes_versions_ = on; }
  bool GetUseHighestVersion() const { return mixes_versions_; }

  // An imported function may differ from the exported one in what its parameters point to.
  void SetAllowPtrTypeMismatch(bool on) { mixes_pointers_ = on; }
  bool GetAllowPtrTypeMismatch() const { return mixes_pointers_; }

  // spirula checks the ids either way.
  void SetVerifyIds(bool on) { verifies_ids_ = on; }
  bool GetVerifyIds() const { return verifies_ids_; }

  // What messages call the modules, in their order.
  void SetInFiles(std::vector<std::string> names) { names_ = std::move(names); }
  std::vector<std::string> GetInFiles() const { return names_; }

  // Function variants. With any of these set, Link fails with SPV_ERROR_FNVAR.
  void SetFnVarTargetsCsv(std::string csv) { variant_targets_ = std::move(csv); }
  std::string GetFnVarTargetsCsv() const { return variant_targets_; }
  void SetFnVarArchitecturesCsv(std::string csv) { variant_architectures_ = std::move(csv); }
  std::string GetFnVarArchitecturesCsv() const { return variant_architectures_; }
  void SetHasFnVarCapabilities(bool on) { has_variant_capabilities_ = on; }
  bool GetHasFnVarCapabilities() const { return has_variant_capabilities_; }
};
// cppcheck-suppress-end returnByReference

// Joins modules into `linked`, which may be one of them. On failure it is untouched, and the
// context's consumer hears why.
spv_result_t Link(const Context& context, const std::vector<std::vector<uint32_t>>& modules,
                  std::vector<uint32_t>* linked, const LinkerOptions& options = LinkerOptions());
spv_result_t Link(const Context& context, const uint32_t* const* modules, const size_t* word_counts,
                  size_t module_count, std::vector<uint32_t>* linked,
                  const LinkerOptions& options = LinkerOptions());

}  // namespace spvtools

#endif
