//! The flags of `passes/control`.

use super::Pass;
use crate::driver::recipes::remove_everything_dead;
use crate::passes::control::merge_blocks;
use crate::tools::graph::{clean_graph, fold_branches};

pub const PASSES: &[Pass] = &[
    Pass::function(
        "--eliminate-dead-branches",
        fold_branches,
        "Folds branches on constants, and removes unreachable code and constructs that choose \
         nothing.",
    )
    .pruning(),
    Pass::function(
        "--cfg-cleanup",
        clean_graph,
        "Removes unreachable code, folds branches on constants, and joins blocks.",
    )
    .pruning(),
    Pass::function(
        "--merge-blocks",
        merge_blocks,
        "Joins each block to its only predecessor, when that has no other successor.",
    ),
    Pass::recipe(
        "--eliminate-dead-code-aggressive",
        remove_everything_dead,
        "Removes the instructions, selections, loops, functions and globals that no effect depends \
         on. Unused inputs and resources go too, unless they are preserved.",
    )
    .pruning(),
];
