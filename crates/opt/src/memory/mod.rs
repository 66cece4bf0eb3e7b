//! Variables, loads and stores.

mod chains;
mod copies;
mod forward;
mod mirrors;
pub(crate) mod pointers;
mod private;
mod promote;
mod split;
mod stores;
mod tables;
mod timeline;

pub use forward::forward_loads;
pub(crate) use mirrors::show_dead_variables;
pub use private::{private_to_local, remove_unread_stores};
pub use promote::promote;
pub use split::split_aggregates;
pub use stores::remove_dead_stores;
pub use tables::share_tables;

use crate::prelude::*;
use crate::{Argument, Pass};

pub(crate) const PASSES: &[Pass] = &[
    Pass::module(
        "--private-to-local",
        private_to_local,
        "Moves each Private variable into the function that uses it, if that runs only once.",
    ),
    Pass::function(
        "--scalar-replacement",
        split::split_up_to_limit,
        "Splits local structs and arrays of at most N members (default 100; 0 for no limit) into one \
         variable for each member.",
    )
    .taking(Argument::OPTIONAL_NUMBER),
    Pass::function(
        "--convert-local-access-chains",
        chains::convert_chains,
        "Replaces accesses to known parts of local variables by inserts and extracts.",
    ),
    Pass::function("--ssa-rewrite", promote, "Promotes local variables to SSA values."),
    Pass::function("--eliminate-local-multi-store", promote, "The same as --ssa-rewrite."),
    Pass::function(
        "--eliminate-local-single-store",
        |f, g, context| promote::promote_within(f, g, context, promote::Scope::SingleStore),
        "Promotes the local variables that are stored once.",
    ),
    Pass::function(
        "--eliminate-local-single-block",
        |f, g, context| {
            forward::forward_within(f, g, context, forward::Scope::LocalsInBlock)
                | remove_dead_stores(f, g, context)
        },
        "Within each block, forwards the values of local variables and removes overwritten stores.",
    ),
    Pass::function(
        "--copy-propagate-arrays",
        |f, g, context| forward::forward_within(f, g, context, forward::Scope::Locals) | stores::remove_unread_variables(f, g, context),
        "Makes reads of a local copy read the original, where neither has changed since the copy, \
         and removes the copies that are no longer read.",
    ),
];

/// The function's variables, apart from untyped ones, oldest first.
fn typed_variables(f: &Function) -> Vec<Inst> {
    let mut variables: Vec<Inst> = f.variables().filter(|&at| f.op(at) == Op::Variable).collect();
    variables.sort_unstable();
    variables
}
