// The pass factories. What each flag does is tested with the passes themselves.

#include "support.hpp"

using namespace spvtools;

// As DXC defines it.
struct spvtools::opt::DescriptorSetAndBinding {
  uint32_t set;
  uint32_t binding;
};

namespace {

using Token = Optimizer::PassToken;

const std::pair<Token (*)(), const char*> kPlain[] = {
    {CreateInlineExhaustivePass, "inline-entry-points-exhaustive"},
    {CreateInlineOpaquePass, "inline-entry-points-opaque"},
    {CreateMergeReturnPass, "merge-return"},
    {CreateWrapOpKillPass, "wrap-opkill"},
    {CreateRemoveDontInlinePass, "remove-dont-inline"},
    {CreateEliminateDeadFunctionsPass, "eliminate-dead-functions"},
    {CreatePrivateToLocalPass, "private-to-local"},
    {CreateLocalAccessChainConvertPass, "convert-local-access-chains"},
    {CreateSSARewritePass, "ssa-rewrite"},
    {CreateLocalMultiStoreElimPass, "eliminate-local-multi-store"},
    {CreateLocalSingleStoreElimPass, "eliminate-local-single-store"},
    {CreateLocalSingleBlockLoadStoreElimPass, "eliminate-local-single-block"},
    {CreateCopyPropagateArraysPass, "copy-propagate-arrays"},
    {CreateSimplificationPass, "simplify-instructions"},
    {CreateInsertExtractElimPass, "eliminate-insert-extract"},
    {CreateRedundancyEliminationPass, "redundancy-elimination"},
    {CreateLocalRedundancyEliminationPass, "local-redundancy-elimination"},
    {CreateCCPPass, "ccp"},
    {CreateIfConversionPass, "if-conversion"},
    {CreateVectorDCEPass, "vector-dce"},
    {CreateDeadInsertElimPass, "eliminate-dead-inserts"},
    {CreateCombineAccessChainsPass, "combine-access-chains"},
    {CreateStrengthReductionPass, "strength-reduction"},
    {CreateFreezeSpecConstantValuePass, "freeze-spec-const"},
    {CreateFoldSpecConstantOpAndCompositePass, "fold-spec-const-op-composite"},
    {CreateDeadBranchElimPass, "eliminate-dead-branches"},
    {CreateCFGCleanupPass, "cfg-cleanup"},
    {CreateBlockMergePass, "merge-blocks"},
    {CreateAggressiveDCEPass, "eliminate-dead-code-aggressive"},
    {CreateLoopInvariantCodeMotionPass, "loop-invariant-code-motion"},
    {CreateCodeSinkingPass, "code-sink"},
    {CreateLoopPeelingPass, "loop-peeling"},
    {CreateLoopUnswitchPass, "loop-unswitch"},
    {CreateDescriptorScalarReplacementPass, "descriptor-scalar-replacement"},
    {CreateDescriptorArrayScalarReplacementPass, "descriptor-array-scalar-replacement"},
    {CreateDescriptorCompositeScalarReplacementPass, "descriptor-composite-scalar-replacement"},
    {CreateLegalizeMultidimArrayPass, "legalize-multidim-array"},
    {CreateReplaceDescArrayAccessUsingVarIndexPass, "replace-desc-array-access-using-var-index"},
    {CreateSplitCombinedImageSamplerPass, "split-combined-image-sampler"},
    {CreateResolveBindingConflictsPass, "resolve-binding-conflicts"},
    {CreateEliminateDeadMembersPass, "eliminate-dead-members"},
    {CreateGraphicsRobustAccessPass, "graphics-robust-access"},
    {CreateRemoveUnusedInterfaceVariablesPass, "remove-unused-interface-variables"},
    {CreateEliminateDeadInputComponentsSafePass, "eliminate-dead-input-components"},
    {CreateEliminateDeadInputComponentsPass, "eliminate-dead-input-components-all-stages"},
    {CreateEliminateDeadOutputComponentsPass, "eliminate-dead-output-components"},
    {CreateInterfaceVariableScalarReplacementPass, "split-interface-variables"},
    {CreateSpreadVolatileSemanticsPass, "spread-volatile-semantics"},
    {CreateEliminateDeadConstantPass, "eliminate-dead-const"},
    {CreateDeadVariableEliminationPass, "eliminate-dead-variables"},
    {CreateRemoveDuplicatesPass, "remove-duplicates"},
    {CreateUnifyConstantPass, "unify-const"},
    {CreateFlattenDecorationPass, "flatten-decorations"},
    {CreateStripDebugInfoPass, "strip-debug"},
    {CreateStripNonSemanticInfoPass, "strip-nonsemantic"},
    {CreateStripReflectInfoPass, "strip-reflect"},
    {CreateCompactIdsPass, "compact-ids"},
    {CreateCanonicalizeIdsPass, "canonicalize-ids"},
    {CreateTrimCapabilitiesPass, "trim-capabilities"},
    {CreateAmdExtToKhrPass, "amd-ext-to-khr"},
    {CreateUpgradeMemoryModelPass, "upgrade-memory-model"},
    {CreateConvertToUntypedPass, "convert-to-untyped"},
    {CreateRelaxFloatOpsPass, "relax-float-ops"},
    {CreateConvertRelaxedToHalfPass, "convert-relaxed-to-half"},
    {CreateFixStorageClassPass, "fix-storage-class"},
    {CreateFixFuncCallArgumentsPass, "fix-func-call-param"},
    {CreateInterpolateFixupPass, "interpolate-fixup"},
    {CreateOpExtInstWithForwardReferenceFixupPass, "fix-opextinst-opcodes"},
    {CreateInvocationInterlockPlacementPass, "place-invocation-interlock"},
    {CreateReplaceInvalidOpcodePass, "replace-invalid-opcode"},
    {CreateWorkaround1209Pass, "workaround-1209"},
    {CreateNullPass, "null"},
    {CreatePropagateLineInfoPass, "null"},
    {CreateRedundantLineInfoElimPass, "null"},
};

// Runs one pass, whose flag must be `name`. It must say nothing, and give a valid module.
Words After(Token pass, const std::string& name, Words words) {
  std::string heard;
  Optimizer optimizer(SPV_ENV_VULKAN_1_1);
  optimizer.SetMessageConsumer(Into(&heard));
  optimizer.RegisterPass(std::move(pass));
  const bool ran = optimizer.Run(words.data(), words.size(), &words);
  if (!heard.empty()) fprintf(stderr, "%s: %s\n", name.c_str(), heard.c_str());
  CHECK(ran && heard.empty() && optimizer.GetPassNames().back() == name);
  return words;
}

bool Refuses(Token pass, const Words& input, const std::string& why) {
  std::string heard;
  Optimizer optimizer(SPV_ENV_VULKAN_1_1);
  optimizer.SetMessageConsumer(Into(&heard));
  optimizer.RegisterPass(std::move(pass));
  Words words;
  return !optimizer.Run(input.data(), input.size(), &words) && words.empty() && Has(heard, why);
}

void TestArguments(const Words& shader) {
  const auto leaves = [&](Token pass, const char* name, const char* part) {
    return Shows(After(std::move(pass), name, shader), part);
  };
  CHECK(leaves(CreateAggressiveDCEPass(true), "eliminate-dead-code-aggressive", "idle_in"));
  CHECK(!leaves(CreateAggressiveDCEPass(false), "eliminate-dead-code-aggressive", "idle_in"));
  CHECK(!leaves(CreateLoopUnrollPass(true), "loop-unroll", "OpLoopMerge"));
  CHECK(leaves(CreateLoopUnrollPass(false, 2), "loop-unroll-partial=2", "OpLoopMerge"));
  CHECK(After(CreateLoopUnrollPass(false), "null", shader) == shader);
  CHECK(leaves(CreateModifyMaximalReconvergencePass(true), "modify-maximal-reconvergence=add",
               "MaximallyReconverges"));
  CHECK(leaves(CreateStructPackingPass("Block", "std430"), "struct-packing=Block:std430",
               "1 Offset 4"));
  CHECK(leaves(CreateSwitchDescriptorSetPass(1, 6), "switch-descriptorset=1:6", "DescriptorSet 6"));
  After(CreateModifyMaximalReconvergencePass(false), "modify-maximal-reconvergence=remove", shader);
  After(CreateScalarReplacementPass(), "scalar-replacement=0", shader);
  After(CreateReduceLoadSizePass(), "reduce-load-size=0.9", shader);
  After(CreateLoopFissionPass(0), "loop-fission=1", shader);
  After(CreateLoopFusionPass(SIZE_MAX), "loop-fusion=4294967295", shader);
  After(CreateConvertToSampledImagePass({{4, 5}, {6, 7}}), "convert-to-sampled-image=4:5 6:7",
        shader);
  After(CreateConvertToSampledImagePass({}), "null", shader);
  CHECK(Refuses(CreateStructPackingPass("Block", "tight"), shader, "tight"));
}

void TestSpecConstants(const Words& shader) {
  using Texts = std::unordered_map<uint32_t, std::string>;
  using Literals = std::unordered_map<uint32_t, Words>;
  const std::string flag = "set-spec-const-default-value=";
  CHECK(Shows(After(CreateSetSpecConstantDefaultValuePass(Texts{{7, "-3"}}), flag + "7:-3", shader),
              "OpSpecConstant %int -3"));
  CHECK(Shows(After(CreateSetSpecConstantDefaultValuePass(Literals{{7, {0xfffffffe}}}),
                    flag + "7:[4294967294]", shader),
              "OpSpecConstant %int -2"));
  After(CreateSetSpecConstantDefaultValuePass(Literals{}), "null", shader);
  CHECK(Refuses(CreateSetSpecConstantDefaultValuePass(Texts{{7, "many"}}), shader, "many"));
}

// The steps with which glslang trims a stage to the one after it.
void TestAcrossStages(const Words& fragment) {
  Words vertex = Assemble(
      "OpCapability Shader OpMemoryModel Logical GLSL450"
      " OpEntryPoint Vertex %main \"main\" %read %unread"
      " OpName %read \"read\" OpName %unread \"unread\""
      " OpDecorate %read Location 3 OpDecorate %unread Location 5"
      " %void = OpTypeVoid %fn = OpTypeFunction %void %float = OpTypeFloat 32"
      " %p = OpTypePointer Output %float %one = OpConstant %float 1"
      " %read = OpVariable %p Output %unread = OpVariable %p Output"
      " %main = OpFunction %void None %fn %entry = OpLabel"
      " OpStore %read %one OpStore %unread %one OpReturn OpFunctionEnd");
  std::unordered_set<uint32_t> locations{20}, built_ins;
  // It is made before the sets are filled.
  Token removal = CreateEliminateDeadOutputStoresPass(&locations, &built_ins);
  After(CreateAnalyzeLiveInputPass(&locations, &built_ins), "analyze-live-input", fragment);
  CHECK(locations == std::unordered_set<uint32_t>({3, 20}));
  // The rasterizer reads PointSize, ClipDistance and CullDistance.
  CHECK(built_ins == std::unordered_set<uint32_t>({1, 3, 4}));

  vertex = After(std::move(removal), "eliminate-dead-output-stores", vertex);
  CHECK(Shows(vertex, "OpStore %read") && !Shows(vertex, "OpStore %unread"));
  vertex = After(CreateAggressiveDCEPass(false, true), "remove-unused-outputs", vertex);
  CHECK(Shows(vertex, "%read") && !Shows(vertex, "%unread"));
  CHECK(Refuses(CreateAnalyzeLiveInputPass(nullptr, &built_ins), fragment, "null"));
}

// A pass that has to leave something undone warns on the command line, but not here.
void TestSilence() {
  std::string text = kShader;
  text.replace(text.find("%int 4"), 6, "%int 40000");
  CHECK(Shows(After(CreateLoopUnrollPass(true), "loop-unroll", Assemble(text)), "OpLoopMerge"));
}

}  // namespace

void TestFactories() {
  const Words shader = Assemble(kShader);
  for (const auto& [create, name] : kPlain) After(create(), name, shader);
  TestArguments(shader);
  TestSpecConstants(shader);
  TestAcrossStages(shader);
  TestSilence();
}
