// Link.

#include "spirv-tools/linker.hpp"

#include "convert.hpp"

namespace spvtools {

spv_result_t Link(const Context& context, const uint32_t* const* modules, const size_t* word_counts,
                  size_t module_count, std::vector<uint32_t>* linked,
                  const LinkerOptions& options) {
  const std::vector<std::string> files = options.GetInFiles();
  const std::vector<const char*> names = spirula::Pointers(files);
  const bool has_function_variants = options.GetHasFnVarCapabilities() ||
                                     !options.GetFnVarTargetsCsv().empty() ||
                                     !options.GetFnVarArchitecturesCsv().empty();
  const spirula_link_options plain{options.GetCreateLibrary(),
                                   options.GetAllowPartialLinkage(),
                                   options.GetUseHighestVersion(),
                                   options.GetAllowPtrTypeMismatch(),
                                   has_function_variants,
                                   names.data(),
                                   names.size()};
  spv_binary binary = nullptr;
  const spv_result_t result = spirulaLink(context.CContext(), modules, word_counts, module_count,
                                          &plain, linked ? &binary : nullptr);
  spirula::TakeWords(binary, linked);
  return result;
}

spv_result_t Link(const Context& context, const std::vector<std::vector<uint32_t>>& modules,
                  std::vector<uint32_t>* linked, const LinkerOptions& options) {
  std::vector<const uint32_t*> starts;
  std::vector<size_t> word_counts;
  for (const std::vector<uint32_t>& words : modules) {
    starts.push_back(words.data());
    word_counts.push_back(words.size());
  }
  return Link(context, starts.data(), word_counts.data(), modules.size(), linked, options);
}

}  // namespace spvtools
