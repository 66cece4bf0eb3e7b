//! The flags of `passes/module`.

use super::{Argument, Pass};
use crate::passes::module::{
    amd, canonical_ids, capabilities, dead, duplicates, memory_model, precision, reconvergence,
    strip, untyped,
};

pub const PASSES: &[Pass] = &[
    Pass::module(
        "--eliminate-dead-const",
        |module, context| {
            dead::remove_dead(module, context, dead::Kind::Constants);
            Ok(())
        },
        "Removes unused constants.",
    ),
    Pass::module(
        "--eliminate-dead-variables",
        |module, context| {
            dead::remove_dead(module, context, dead::Kind::Variables);
            Ok(())
        },
        "Removes the module-scope variables that neither code nor an entry point names.",
    ),
    Pass::module(
        "--remove-duplicates",
        duplicates::remove_all_duplicates,
        "Removes repeated capabilities, extensions, imports and decorations, and merges equal types \
         and constants.",
    ),
    Pass::module(
        "--unify-const",
        |module, _| {
            duplicates::merge(module, duplicates::Kind::Constants);
            Ok(())
        },
        "Merges equal constants.",
    ),
    Pass::module(
        "--flatten-decorations",
        // Import has expanded the groups; this change makes export write them so.
        |module, _| {
            module.had_decoration_groups = false;
            Ok(())
        },
        "Replaces decoration groups by plain decorations.",
    ),
    Pass::module(
        "--strip-debug",
        strip::strip_debug,
        "Removes names, source text, lines and debug information.",
    ),
    Pass::module(
        "--strip-nonsemantic",
        strip::strip_non_semantic,
        "Removes non-semantic instructions, DebugPrintf among them, and HLSL reflection.",
    )
    .changing_meaning(),
    Pass::module("--strip-reflect", strip::strip_non_semantic, "The same as --strip-nonsemantic.")
        .changing_meaning(),
    Pass::module(
        "--compact-ids",
        strip::compact_ids,
        "Numbers the ids of the output from 1, without gaps.",
    ),
    Pass::module(
        "--canonicalize-ids",
        canonical_ids::canonicalize_ids,
        "Chooses ids by hashing names and definitions, so that modules compress better together. \
         Run it last, but before --strip-debug.",
    ),
    Pass::module(
        "--trim-capabilities",
        capabilities::trim_capabilities,
        "Removes capabilities that nothing needs, and the extensions that only they needed.",
    ),
    Pass::module(
        "--amd-ext-to-khr",
        amd::replace_amd_extensions,
        "Replaces SPV_AMD_shader_ballot, SPV_AMD_gcn_shader and SPV_AMD_shader_trinary_minmax by \
         core and Khronos instructions. The first needs SPIR-V 1.3.",
    ),
    Pass::module(
        "--upgrade-memory-model",
        memory_model::upgrade_memory_model,
        "Changes the memory model from GLSL450 to Vulkan: Coherent and Volatile become operands of \
         the accesses that they apply to. Needs SPIR-V 1.3.",
    ),
    Pass::module(
        "--convert-to-untyped",
        untyped::convert_to_untyped,
        "Makes the pointers into buffers, push constants and explicitly laid out workgroup memory \
         untyped.",
    ),
    Pass::module(
        "--modify-maximal-reconvergence",
        reconvergence::modify_reconvergence,
        "Adds the MaximallyReconvergesKHR execution mode to every entry point, or removes it.",
    )
    .taking(Argument { name: "add|remove", required: true, check: reconvergence::check_argument })
    .changing_meaning(),
    Pass::function(
        "--relax-float-ops",
        precision::relax_floats,
        "Decorates every operation on 32-bit floats with RelaxedPrecision.",
    )
    .changing_meaning(),
    Pass::module(
        "--convert-relaxed-to-half",
        precision::convert_to_half,
        "Does RelaxedPrecision arithmetic in 16 bits, and removes all those decorations. Promote \
         variables first, for fewer conversions.",
    )
    .changing_meaning(),
];
