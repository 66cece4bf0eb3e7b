//! Passes over the globals of a whole module.

mod dead;
mod duplicates;
mod strip;

pub use dead::{remove_dangling_descriptions, remove_dead_globals};
pub use duplicates::merge_duplicates;

use crate::Pass;

pub(crate) const PASSES: &[Pass] = &[
    Pass::module(
        "--eliminate-dead-const",
        |module, context| Ok(dead::remove_dead(module, context, dead::Kind::Constants)),
        "Removes unused constants.",
    ),
    Pass::module(
        "--eliminate-dead-variables",
        |module, context| Ok(dead::remove_dead(module, context, dead::Kind::Variables)),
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
        |module, _| Ok(duplicates::merge(module, duplicates::Kind::Constants)),
        "Merges equal constants.",
    ),
    Pass::module(
        "--flatten-decorations",
        // Import has expanded the groups; reporting that makes export write them so.
        |module, _| Ok(std::mem::take(&mut module.had_decoration_groups)),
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
];
