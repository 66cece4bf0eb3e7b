// The pass factories: each names a flag.

#include <algorithm>
#include <limits>

#include "token.hpp"

namespace spvtools {

struct opt::DescriptorSetAndBinding {
  uint32_t set;
  uint32_t binding;
};

namespace {

using Token = Optimizer::PassToken;
using Set = std::unordered_set<uint32_t>;

Token Flag(const std::string& flag, bool preserve_interface = false) {
  return Token::Impl::Make([=](spv_optimizer_t* optimizer) {
    spirulaOptimizerAddPass(optimizer, flag.c_str(), preserve_interface);
  });
}

Token FlagWithNumber(const char* flag, double number) {
  return Token::Impl::Make([=](spv_optimizer_t* optimizer) {
    spirulaOptimizerAddPassWithNumber(optimizer, flag, number);
  });
}

// The flags take 1 to 2^32 - 1. No loop is under the first or over the last.
Token FlagWithRegisters(const char* flag, size_t registers) {
  const size_t most = std::numeric_limits<uint32_t>::max();
  return FlagWithNumber(flag, static_cast<double>(std::clamp<size_t>(registers, 1, most)));
}

Token FlagWithList(const char* flag, const std::string& list) {
  return list.empty() ? CreateNullPass() : Flag(flag + ('=' + list));
}

std::string Pair(uint32_t key, const std::string& value) {
  return std::to_string(key) + ':' + value;
}

void Append(std::string& list, char separator, const std::string& item) {
  list += list.empty() ? item : separator + item;
}

void Insert(void* set, uint32_t member) noexcept { static_cast<Set*>(set)->insert(member); }

size_t Copy(void* set, uint32_t* members, size_t room) noexcept {
  const Set& all = *static_cast<const Set*>(set);
  std::copy_n(all.begin(), std::min(room, all.size()), members);
  return all.size();
}

Token WithSets(void (*add)(spv_optimizer_t*, spirula_live_sets), Set* locations, Set* built_ins) {
  return Token::Impl::Make(
      [=](spv_optimizer_t* optimizer) { add(optimizer, {locations, built_ins, Insert, Copy}); });
}

}  // namespace

// Calls
Token CreateInlineExhaustivePass() { return Flag("--inline-entry-points-exhaustive"); }
Token CreateInlineOpaquePass() { return Flag("--inline-entry-points-opaque"); }
Token CreateMergeReturnPass() { return Flag("--merge-return"); }
Token CreateWrapOpKillPass() { return Flag("--wrap-opkill"); }
Token CreateRemoveDontInlinePass() { return Flag("--remove-dont-inline"); }
Token CreateEliminateDeadFunctionsPass() { return Flag("--eliminate-dead-functions"); }

// Memory
Token CreatePrivateToLocalPass() { return Flag("--private-to-local"); }
Token CreateLocalAccessChainConvertPass() { return Flag("--convert-local-access-chains"); }
Token CreateSSARewritePass() { return Flag("--ssa-rewrite"); }
Token CreateLocalMultiStoreElimPass() { return Flag("--eliminate-local-multi-store"); }
Token CreateLocalSingleStoreElimPass() { return Flag("--eliminate-local-single-store"); }
Token CreateLocalSingleBlockLoadStoreElimPass() { return Flag("--eliminate-local-single-block"); }
Token CreateCopyPropagateArraysPass() { return Flag("--copy-propagate-arrays"); }

// Simplification
Token CreateSimplificationPass() { return Flag("--simplify-instructions"); }
Token CreateInsertExtractElimPass() { return Flag("--eliminate-insert-extract"); }
Token CreateRedundancyEliminationPass() { return Flag("--redundancy-elimination"); }
Token CreateLocalRedundancyEliminationPass() { return Flag("--local-redundancy-elimination"); }
Token CreateCCPPass() { return Flag("--ccp"); }
Token CreateIfConversionPass() { return Flag("--if-conversion"); }
Token CreateVectorDCEPass() { return Flag("--vector-dce"); }
Token CreateDeadInsertElimPass() { return Flag("--eliminate-dead-inserts"); }
Token CreateCombineAccessChainsPass() { return Flag("--combine-access-chains"); }
Token CreateStrengthReductionPass() { return Flag("--strength-reduction"); }
Token CreateFreezeSpecConstantValuePass() { return Flag("--freeze-spec-const"); }
Token CreateFoldSpecConstantOpAndCompositePass() { return Flag("--fold-spec-const-op-composite"); }

// Control flow and dead code
Token CreateDeadBranchElimPass() { return Flag("--eliminate-dead-branches"); }
Token CreateCFGCleanupPass() { return Flag("--cfg-cleanup"); }
Token CreateBlockMergePass() { return Flag("--merge-blocks"); }
Token CreateAggressiveDCEPass() { return Flag("--eliminate-dead-code-aggressive"); }

// Loops
Token CreateLoopInvariantCodeMotionPass() { return Flag("--loop-invariant-code-motion"); }
Token CreateCodeSinkingPass() { return Flag("--code-sink"); }
Token CreateLoopPeelingPass() { return Flag("--loop-peeling"); }
Token CreateLoopUnswitchPass() { return Flag("--loop-unswitch"); }

// Resources
Token CreateDescriptorScalarReplacementPass() { return Flag("--descriptor-scalar-replacement"); }
Token CreateDescriptorArrayScalarReplacementPass() {
  return Flag("--descriptor-array-scalar-replacement");
}
Token CreateDescriptorCompositeScalarReplacementPass() {
  return Flag("--descriptor-composite-scalar-replacement");
}
Token CreateLegalizeMultidimArrayPass() { return Flag("--legalize-multidim-array"); }
Token CreateReplaceDescArrayAccessUsingVarIndexPass() {
  return Flag("--replace-desc-array-access-using-var-index");
}
Token CreateSplitCombinedImageSamplerPass() { return Flag("--split-combined-image-sampler"); }
Token CreateResolveBindingConflictsPass() { return Flag("--resolve-binding-conflicts"); }
Token CreateEliminateDeadMembersPass() { return Flag("--eliminate-dead-members"); }
Token CreateGraphicsRobustAccessPass() { return Flag("--graphics-robust-access"); }

// Inputs and outputs
Token CreateRemoveUnusedInterfaceVariablesPass() {
  return Flag("--remove-unused-interface-variables");
}
Token CreateEliminateDeadInputComponentsSafePass() {
  return Flag("--eliminate-dead-input-components");
}
Token CreateEliminateDeadInputComponentsPass() {
  return Flag("--eliminate-dead-input-components-all-stages");
}
Token CreateEliminateDeadOutputComponentsPass() {
  return Flag("--eliminate-dead-output-components");
}
Token CreateInterfaceVariableScalarReplacementPass() { return Flag("--split-interface-variables"); }
Token CreateSpreadVolatileSemanticsPass() { return Flag("--spread-volatile-semantics"); }

// The whole module
Token CreateEliminateDeadConstantPass() { return Flag("--eliminate-dead-const"); }
Token CreateDeadVariableEliminationPass() { return Flag("--eliminate-dead-variables"); }
Token CreateRemoveDuplicatesPass() { return Flag("--remove-duplicates"); }
Token CreateUnifyConstantPass() { return Flag("--unify-const"); }
Token CreateFlattenDecorationPass() { return Flag("--flatten-decorations"); }
Token CreateStripDebugInfoPass() { return Flag("--strip-debug"); }
Token CreateStripNonSemanticInfoPass() { return Flag("--strip-nonsemantic"); }
Token CreateStripReflectInfoPass() { return Flag("--strip-reflect"); }
Token CreateCompactIdsPass() { return Flag("--compact-ids"); }
Token CreateCanonicalizeIdsPass() { return Flag("--canonicalize-ids"); }
Token CreateTrimCapabilitiesPass() { return Flag("--trim-capabilities"); }
Token CreateAmdExtToKhrPass() { return Flag("--amd-ext-to-khr"); }
Token CreateUpgradeMemoryModelPass() { return Flag("--upgrade-memory-model"); }
Token CreateConvertToUntypedPass() { return Flag("--convert-to-untyped"); }
Token CreateRelaxFloatOpsPass() { return Flag("--relax-float-ops"); }
Token CreateConvertRelaxedToHalfPass() { return Flag("--convert-relaxed-to-half"); }

// Repairs
Token CreateFixStorageClassPass() { return Flag("--fix-storage-class"); }
Token CreateFixFuncCallArgumentsPass() { return Flag("--fix-func-call-param"); }
Token CreateInterpolateFixupPass() { return Flag("--interpolate-fixup"); }
Token CreateOpExtInstWithForwardReferenceFixupPass() { return Flag("--fix-opextinst-opcodes"); }
Token CreateInvocationInterlockPlacementPass() { return Flag("--place-invocation-interlock"); }
Token CreateReplaceInvalidOpcodePass() { return Flag("--replace-invalid-opcode"); }
Token CreateWorkaround1209Pass() { return Flag("--workaround-1209"); }

Token CreateNullPass() { return Token::Impl::Make(spirulaOptimizerAddNullPass); }
Token CreatePropagateLineInfoPass() { return CreateNullPass(); }
Token CreateRedundantLineInfoElimPass() { return CreateNullPass(); }

Token CreateAggressiveDCEPass(bool preserve_interface) {
  return CreateAggressiveDCEPass(preserve_interface, false);
}

Token CreateAggressiveDCEPass(bool preserve_interface, bool remove_outputs) {
  return Flag(remove_outputs ? "--remove-unused-outputs" : "--eliminate-dead-code-aggressive",
              preserve_interface);
}

Token CreateScalarReplacementPass(uint32_t most_members) {
  return FlagWithNumber("--scalar-replacement", most_members);
}

Token CreateReduceLoadSizePass(double used_share) {
  return FlagWithNumber("--reduce-load-size", used_share);
}

Token CreateLoopFissionPass(size_t registers) {
  return FlagWithRegisters("--loop-fission", registers);
}

Token CreateLoopFusionPass(size_t registers) {
  return FlagWithRegisters("--loop-fusion", registers);
}

Token CreateLoopUnrollPass(bool fully, int factor) {
  if (fully) return Flag("--loop-unroll");
  return factor < 2 ? CreateNullPass() : FlagWithNumber("--loop-unroll-partial", factor);
}

Token CreateModifyMaximalReconvergencePass(bool add) {
  return Flag(std::string("--modify-maximal-reconvergence=") + (add ? "add" : "remove"));
}

Token CreateStructPackingPass(const char* name, const char* rule) {
  return Flag(std::string("--struct-packing=") + (name ? name : "") + ':' + (rule ? rule : ""));
}

Token CreateSwitchDescriptorSetPass(uint32_t from, uint32_t to) {
  return Flag("--switch-descriptorset=" + Pair(from, std::to_string(to)));
}

Token CreateConvertToSampledImagePass(
    const std::vector<opt::DescriptorSetAndBinding>& descriptors) {
  std::string list;
  for (const auto& it : descriptors) Append(list, ' ', Pair(it.set, std::to_string(it.binding)));
  return FlagWithList("--convert-to-sampled-image", list);
}

Token CreateSetSpecConstantDefaultValuePass(
    const std::unordered_map<uint32_t, std::string>& values) {
  std::string list;
  for (const auto& [id, text] : values) Append(list, ' ', Pair(id, text));
  return FlagWithList("--set-spec-const-default-value", list);
}

Token CreateSetSpecConstantDefaultValuePass(
    const std::unordered_map<uint32_t, std::vector<uint32_t>>& values) {
  std::string list;
  for (const auto& [id, words] : values) {
    std::string numbers;
    for (uint32_t word : words) Append(numbers, ',', std::to_string(word));
    Append(list, ' ', Pair(id, '[' + numbers + ']'));
  }
  return FlagWithList("--set-spec-const-default-value", list);
}

Token CreateAnalyzeLiveInputPass(Set* locations, Set* built_ins) {
  return WithSets(spirulaOptimizerAddLiveInputAnalysis, locations, built_ins);
}

Token CreateEliminateDeadOutputStoresPass(Set* locations, Set* built_ins) {
  return WithSets(spirulaOptimizerAddOutputStoreRemoval, locations, built_ins);
}

}  // namespace spvtools
