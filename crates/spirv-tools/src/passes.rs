//! The names of the passes.

macro_rules! passes {
    ($($variant:ident $(= $constructor:ident)?,)*) => {
        /// A pass for [`Optimizer::register_pass`](crate::opt::Optimizer::register_pass).
        #[derive(Clone, Copy, Debug)]
        pub enum Passes {
            $(#[doc = passes!(@doc $($constructor)?)] $variant,)*
        }

        impl Passes {
            pub(crate) fn to_spirula(self) -> Option<spirula::Pass> {
                match self {
                    $(Passes::$variant => passes!(@pass $($constructor)?),)*
                }
            }
        }
    };
    (@doc) => { "Changes nothing, as in SPIRV-Tools." };
    (@doc $constructor:ident) => { concat!("[`spirula::Pass::", stringify!($constructor), "`]") };
    (@pass) => { None };
    (@pass $constructor:ident) => { Some(spirula::Pass::$constructor()) };
}

passes! {
    AggressiveDCE = eliminate_dead_code_aggressive,
    AmdExtToKhr = amd_ext_to_khr,
    BlockMerge = merge_blocks,
    ConditionalConstantPropagation = ccp,
    CFGCleanup = cfg_cleanup,
    CodeSinking = code_sink,
    CombineAccessChains = combine_access_chains,
    CompactIds = compact_ids,
    ConvertRelaxedToHalf = convert_relaxed_to_half,
    CopyPropagateArrays = copy_propagate_arrays,
    DeadBranchElim = eliminate_dead_branches,
    DeadInsertElim = eliminate_dead_inserts,
    DeadVariableElimination = eliminate_dead_variables,
    DescriptorScalarReplacement = descriptor_scalar_replacement,
    EliminateDeadConstant = eliminate_dead_const,
    EliminateDeadFunctions = eliminate_dead_functions,
    EliminateDeadMembers = eliminate_dead_members,
    FixStorageClass = fix_storage_class,
    FlattenDecoration = flatten_decorations,
    FoldSpecConstantOpAndComposite = fold_spec_const_op_composite,
    FreezeSpecConstantValue = freeze_spec_const,
    GraphicsRobustAccess = graphics_robust_access,
    IfConversion = if_conversion,
    InlineExhaustive = inline_entry_points_exhaustive,
    InlineOpaque = inline_entry_points_opaque,
    InsertExtractElim = eliminate_insert_extract,
    InterpolateFixup = interpolate_fixup,
    LocalAccessChainConvert = convert_local_access_chains,
    LocalMultiStoreElim = eliminate_local_multi_store,
    LocalRedundancyElimination = local_redundancy_elimination,
    LocalSingleBlockLoadStoreElim = eliminate_local_single_block,
    LocalSingleStoreElim = eliminate_local_single_store,
    LoopInvariantCodeMotion = loop_invariant_code_motion,
    LoopPeeling = loop_peeling,
    LoopUnswitch = loop_unswitch,
    MergeReturn = merge_return,
    Null,
    PrivateToLocal = private_to_local,
    PropagateLineInfo,
    ReduceLoadSize = reduce_load_size,
    RedundancyElimination = redundancy_elimination,
    RedundantLineInfoElim,
    RelaxFloatOps = relax_float_ops,
    RemoveDuplicates = remove_duplicates,
    RemoveUnusedInterfaceVariables = remove_unused_interface_variables,
    ReplaceInvalidOpcode = replace_invalid_opcode,
    Simplification = simplify_instructions,
    SSARewrite = ssa_rewrite,
    StrengthReduction = strength_reduction,
    StripDebugInfo = strip_debug,
    StripNonSemanticInfo = strip_nonsemantic,
    UnifyConstant = unify_const,
    UpgradeMemoryModel = upgrade_memory_model,
    VectorDCE = vector_dce,
    Workaround1209 = workaround_1209,
    WrapOpKill = wrap_opkill,
}
