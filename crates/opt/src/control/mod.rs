//! Branches, blocks and dead code.

mod blocks;
mod branches;
mod dead_code;
mod exits;
mod loop_controls;
mod relay;
mod single_trip;

pub use blocks::{merge_blocks, merge_blocks_but_continues};
pub use dead_code::remove_dead_code;
pub use exits::shorten_exits;

pub(crate) use loop_controls::place_loop_controls;
pub(crate) use single_trip::{MAX_EXITS, dissolve_single_trips};

use crate::prelude::*;
use crate::{Driver, Error, Pass};

pub(crate) const PASSES: &[Pass] = &[
    Pass::recipe(
        "--eliminate-dead-branches",
        |driver| {
            let folded =
                driver.on_functions("--eliminate-dead-branches", branches::fold_branches)?;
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

/// Folds known branches, dissolves constructs that choose nothing, and joins plain blocks.
pub fn clean_graph(f: &mut Function, g: &mut Globals, context: &mut Context) -> bool {
    branches::fold_branches(f, g, context) | blocks::join_plain_blocks(f)
}

fn remove_everything_dead(driver: &mut Driver) -> Result<bool, Error> {
    const NAME: &str = "--eliminate-dead-code-aggressive";
    let mut changed = driver.pruned_input() | driver.on_functions(NAME, remove_dead_code)?;
    changed |= driver.on_module(NAME, crate::calls::remove_dead_functions)?;
    if driver.on_bodies(NAME, crate::memory::remove_unread_stores)? {
        changed = true;
        driver.on_functions(NAME, remove_dead_code)?;
    }
    Ok(changed | driver.on_module(NAME, crate::module::remove_dead_globals)?)
}
