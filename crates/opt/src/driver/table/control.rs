//! The flags of `passes/control`.

use super::Pass;
use crate::driver::recipes::remove_everything_dead;
use crate::passes::control::merge_blocks;
use crate::tools::graph::{clean_graph, fold_branches};

pub const PASSES: &[Pass] = &[
    Pass::recipe(
        "--eliminate-dead-branches",
        |driver| {
            let folded = driver.on_functions("--eliminate-dead-branches", fold_branches)?;
            Ok(folded || driver.pruned_input())
        },
        "Folds branches on constants, and removes unreachable code and constructs that choose \
         nothing.",
    ),
    Pass::recipe(
        "--cfg-cleanup",
        |driver| Ok(driver.on_functions("--cfg-cleanup", clean_graph)? || driver.pruned_input()),
        "Removes unreachable code, folds branches on constants, and joins blocks.",
    ),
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
    ),
];
