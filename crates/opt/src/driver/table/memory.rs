//! The flags of `passes/memory`.

use super::{Argument, Pass};
use crate::passes::memory::{
    chains, forward, private_to_local, promote, remove_dead_stores, split, stores,
};

pub const PASSES: &[Pass] = &[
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
            forward::forward_within(f, g, context, forward::Scope::LocalsInBlock);
            remove_dead_stores(f, g, context);
        },
        "Within each block, forwards the values of local variables and removes overwritten stores.",
    ),
    Pass::function(
        "--copy-propagate-arrays",
        |f, g, context| {
            forward::forward_within(f, g, context, forward::Scope::Locals);
            stores::remove_unread_variables(f, g, context);
        },
        "Makes reads of a local copy read the original, where neither has changed since the copy, \
         and removes the copies that are no longer read.",
    ),
];
