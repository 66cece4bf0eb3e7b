// The optimizer, and a factory for each pass.

#ifndef INCLUDE_SPIRV_TOOLS_OPTIMIZER_HPP_
#define INCLUDE_SPIRV_TOOLS_OPTIMIZER_HPP_

#include <memory>
#include <ostream>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "libspirv.hpp"

namespace spvtools {

namespace opt {
class Pass;
// Two uint32_t: the set, then the binding. It is only declared here because clients define it.
struct DescriptorSetAndBinding;
}  // namespace opt

// An spv_optimizer_t: see libspirv.h for how its list of passes lives.
class Optimizer {
 public:
  // What a factory returns.
  struct PassToken {
    struct Impl;
    std::unique_ptr<Impl> impl_;

    PassToken(std::unique_ptr<Impl> impl);
    // spirula has no opt::Pass. This leaves `pass` with the caller, and makes Run fail.
    PassToken(std::unique_ptr<opt::Pass>&& pass);
    ~PassToken();
    PassToken(PassToken&& other);
    PassToken& operator=(PassToken&& other);
  };

  explicit Optimizer(spv_target_env env);
  ~Optimizer();
  Optimizer(Optimizer&&) = delete;
  Optimizer& operator=(Optimizer&&) = delete;

  // ---- Settings

  void SetTargetEnv(spv_target_env env);
  // It hears why a function here returns false, and nothing else.
  void SetMessageConsumer(MessageConsumer consumer);
  const MessageConsumer& consumer() const;
  // Where a run writes the module before each pass and after the last, and the time of each pass.
  // Null turns it off.
  Optimizer& SetPrintAll(std::ostream* out);
  Optimizer& SetTimeReport(std::ostream* out);
  Optimizer& SetValidateAfterAll(bool on);

  // ---- Passes. With `preserve_interface`, those of that call keep unused inputs and outputs.

  Optimizer& RegisterPass(PassToken&& pass);

  Optimizer& RegisterPerformancePasses();  // -O
  Optimizer& RegisterPerformancePasses(bool preserve_interface);
  Optimizer& RegisterSizePasses();  // -Os
  Optimizer& RegisterSizePasses(bool preserve_interface);
  Optimizer& RegisterLegalizationPasses();  // --legalize-hlsl
  Optimizer& RegisterLegalizationPasses(bool preserve_interface);

  bool RegisterPassFromFlag(const std::string& flag);
  bool RegisterPassFromFlag(const std::string& flag, bool preserve_interface);
  bool RegisterPassesFromFlags(const std::vector<std::string>& flags);
  bool RegisterPassesFromFlags(const std::vector<std::string>& flags, bool preserve_interface);
  // Whether it is -O, -Os, or a word after two dashes. There need be no such pass.
  bool FlagHasValidForm(const std::string& flag) const;

  // The registered flags, without two leading dashes. They last until the list changes.
  std::vector<const char*> GetPassNames() const;

  // ---- Running. `words` may point into `optimized`, which is untouched on failure.

  bool Run(const uint32_t* words, size_t word_count, std::vector<uint32_t>* optimized,
           spv_optimizer_options options) const;
  bool Run(const uint32_t* words, size_t word_count, std::vector<uint32_t>* optimized,
           const ValidatorOptions& validator, bool skip_validation) const;
  bool Run(const uint32_t* words, size_t word_count, std::vector<uint32_t>* optimized) const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

// ---- Factories without arguments. `spirula opt --help` describes the flag that each stands for.

// Calls
Optimizer::PassToken CreateInlineExhaustivePass();  // --inline-entry-points-exhaustive
Optimizer::PassToken CreateInlineOpaquePass();  // --inline-entry-points-opaque
Optimizer::PassToken CreateMergeReturnPass();  // --merge-return
Optimizer::PassToken CreateWrapOpKillPass();  // --wrap-opkill
Optimizer::PassToken CreateRemoveDontInlinePass();  // --remove-dont-inline
Optimizer::PassToken CreateEliminateDeadFunctionsPass();  // --eliminate-dead-functions

// Memory
Optimizer::PassToken CreatePrivateToLocalPass();  // --private-to-local
Optimizer::PassToken CreateLocalAccessChainConvertPass();  // --convert-local-access-chains
Optimizer::PassToken CreateSSARewritePass();  // --ssa-rewrite
Optimizer::PassToken CreateLocalMultiStoreElimPass();  // --eliminate-local-multi-store
Optimizer::PassToken CreateLocalSingleStoreElimPass();  // --eliminate-local-single-store
Optimizer::PassToken CreateLocalSingleBlockLoadStoreElimPass();  // --eliminate-local-single-block
Optimizer::PassToken CreateCopyPropagateArraysPass();  // --copy-propagate-arrays

// Simplification
Optimizer::PassToken CreateSimplificationPass();  // --simplify-instructions
Optimizer::PassToken CreateInsertExtractElimPass();  // --eliminate-insert-extract
Optimizer::PassToken CreateRedundancyEliminationPass();  // --redundancy-elimination
Optimizer::PassToken CreateLocalRedundancyEliminationPass();  // --local-redundancy-elimination
Optimizer::PassToken CreateCCPPass();  // --ccp
Optimizer::PassToken CreateIfConversionPass();  // --if-conversion
Optimizer::PassToken CreateVectorDCEPass();  // --vector-dce
Optimizer::PassToken CreateDeadInsertElimPass();  // --eliminate-dead-inserts
Optimizer::PassToken CreateCombineAccessChainsPass();  // --combine-access-chains
Optimizer::PassToken CreateStrengthReductionPass();  // --strength-reduction
Optimizer::PassToken CreateFreezeSpecConstantValuePass();  // --freeze-spec-const
Optimizer::PassToken CreateFoldSpecConstantOpAndCompositePass();  // --fold-spec-const-op-composite

// Control flow and dead code
Optimizer::PassToken CreateDeadBranchElimPass();  // --eliminate-dead-branches
Optimizer::PassToken CreateCFGCleanupPass();  // --cfg-cleanup
Optimizer::PassToken CreateBlockMergePass();  // --merge-blocks
Optimizer::PassToken CreateAggressiveDCEPass();  // --eliminate-dead-code-aggressive

// Loops
Optimizer::PassToken CreateLoopInvariantCodeMotionPass();  // --loop-invariant-code-motion
Optimizer::PassToken CreateCodeSinkingPass();  // --code-sink
Optimizer::PassToken CreateLoopPeelingPass();  // --loop-peeling
Optimizer::PassToken CreateLoopUnswitchPass();  // --loop-unswitch

// Resources
Optimizer::PassToken CreateDescriptorScalarReplacementPass();  // --descriptor-scalar-replacement
// --descriptor-array-scalar-replacement
Optimizer::PassToken CreateDescriptorArrayScalarReplacementPass();
// --descriptor-composite-scalar-replacement
Optimizer::PassToken CreateDescriptorCompositeScalarReplacementPass();
Optimizer::PassToken CreateLegalizeMultidimArrayPass();  // --legalize-multidim-array
// --replace-desc-array-access-using-var-index
Optimizer::PassToken CreateReplaceDescArrayAccessUsingVarIndexPass();
Optimizer::PassToken CreateSplitCombinedImageSamplerPass();  // --split-combined-image-sampler
Optimizer::PassToken CreateResolveBindingConflictsPass();  // --resolve-binding-conflicts
Optimizer::PassToken CreateEliminateDeadMembersPass();  // --eliminate-dead-members
Optimizer::PassToken CreateGraphicsRobustAccessPass();  // --graphics-robust-access

// Inputs and outputs
// --remove-unused-interface-variables
Optimizer::PassToken CreateRemoveUnusedInterfaceVariablesPass();
// --eliminate-dead-input-components
Optimizer::PassToken CreateEliminateDeadInputComponentsSafePass();
// --eliminate-dead-input-components-all-stages
Optimizer::PassToken CreateEliminateDeadInputComponentsPass();
// --eliminate-dead-output-components
Optimizer::PassToken CreateEliminateDeadOutputComponentsPass();
Optimizer::PassToken CreateInterfaceVariableScalarReplacementPass();  // --split-interface-variables
Optimizer::PassToken CreateSpreadVolatileSemanticsPass();  // --spread-volatile-semantics

// The whole module
Optimizer::PassToken CreateEliminateDeadConstantPass();  // --eliminate-dead-const
Optimizer::PassToken CreateDeadVariableEliminationPass();  // --eliminate-dead-variables
Optimizer::PassToken CreateRemoveDuplicatesPass();  // --remove-duplicates
Optimizer::PassToken CreateUnifyConstantPass();  // --unify-const
Optimizer::PassToken CreateFlattenDecorationPass();  // --flatten-decorations
Optimizer::PassToken CreateStripDebugInfoPass();  // --strip-debug
Optimizer::PassToken CreateStripNonSemanticInfoPass();  // --strip-nonsemantic
Optimizer::PassToken CreateStripReflectInfoPass();  // --strip-reflect
Optimizer::PassToken CreateCompactIdsPass();  // --compact-ids
Optimizer::PassToken CreateCanonicalizeIdsPass();  // --canonicalize-ids
Optimizer::PassToken CreateTrimCapabilitiesPass();  // --trim-capabilities
Optimizer::PassToken CreateAmdExtToKhrPass();  // --amd-ext-to-khr
Optimizer::PassToken CreateUpgradeMemoryModelPass();  // --upgrade-memory-model
Optimizer::PassToken CreateConvertToUntypedPass();  // --convert-to-untyped
Optimizer::PassToken CreateRelaxFloatOpsPass();  // --relax-float-ops
Optimizer::PassToken CreateConvertRelaxedToHalfPass();  // --convert-relaxed-to-half

// Repairs
Optimizer::PassToken CreateFixStorageClassPass();  // --fix-storage-class
Optimizer::PassToken CreateFixFuncCallArgumentsPass();  // --fix-func-call-param
Optimizer::PassToken CreateInterpolateFixupPass();  // --interpolate-fixup
Optimizer::PassToken CreateOpExtInstWithForwardReferenceFixupPass();  // --fix-opextinst-opcodes
Optimizer::PassToken CreateInvocationInterlockPlacementPass();  // --place-invocation-interlock
Optimizer::PassToken CreateReplaceInvalidOpcodePass();  // --replace-invalid-opcode
Optimizer::PassToken CreateWorkaround1209Pass();  // --workaround-1209

// These do nothing.
Optimizer::PassToken CreateNullPass();
Optimizer::PassToken CreatePropagateLineInfoPass();
Optimizer::PassToken CreateRedundantLineInfoElimPass();

// ---- Factories with arguments. A bad value makes Run fail.

// --eliminate-dead-code-aggressive, or with `remove_outputs` --remove-unused-outputs
Optimizer::PassToken CreateAggressiveDCEPass(bool preserve_interface);
Optimizer::PassToken CreateAggressiveDCEPass(bool preserve_interface, bool remove_outputs);

// --scalar-replacement=N, where 0 is no limit
Optimizer::PassToken CreateScalarReplacementPass(uint32_t most_members = 0);
// --reduce-load-size=X
Optimizer::PassToken CreateReduceLoadSizePass(double used_share = 0.9);
// --loop-fission=N and --loop-fusion=N
Optimizer::PassToken CreateLoopFissionPass(size_t registers);
Optimizer::PassToken CreateLoopFusionPass(size_t registers);
// --loop-unroll, or else --loop-unroll-partial=N, which does nothing for a factor below 2
Optimizer::PassToken CreateLoopUnrollPass(bool fully, int factor = 0);
// --modify-maximal-reconvergence=add|remove
Optimizer::PassToken CreateModifyMaximalReconvergencePass(bool add);
// --struct-packing=NAME:RULE
Optimizer::PassToken CreateStructPackingPass(const char* name, const char* rule);
// --switch-descriptorset=FROM:TO
Optimizer::PassToken CreateSwitchDescriptorSetPass(uint32_t from, uint32_t to);
// --convert-to-sampled-image="SET:BINDING ..."
Optimizer::PassToken CreateConvertToSampledImagePass(
    const std::vector<opt::DescriptorSetAndBinding>& descriptors);

// --set-spec-const-default-value, by SpecId: as text, or as the words of the literal, low one first.
Optimizer::PassToken CreateSetSpecConstantDefaultValuePass(
    const std::unordered_map<uint32_t, std::string>& values);
Optimizer::PassToken CreateSetSpecConstantDefaultValuePass(
    const std::unordered_map<uint32_t, std::vector<uint32_t>>& values);

// Run the first on a stage, and then the second on the stage before it. The first adds to the sets
// and the second reads them, both during Run, so the sets must last until then.
Optimizer::PassToken CreateAnalyzeLiveInputPass(std::unordered_set<uint32_t>* locations,
                                                std::unordered_set<uint32_t>* built_ins);
Optimizer::PassToken CreateEliminateDeadOutputStoresPass(std::unordered_set<uint32_t>* locations,
                                                         std::unordered_set<uint32_t>* built_ins);

}  // namespace spvtools

#endif
