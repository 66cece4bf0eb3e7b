//! The flags of `passes/calls`.

use super::Pass;
use crate::passes::calls::{
    Policy, inline, merge_returns, remove_dead_functions, remove_dont_inline, wrap_kills,
};

pub const PASSES: &[Pass] = &[
    Pass::module(
        "--inline-entry-points-exhaustive",
        |module, context| inline(module, context, Policy::Plain),
        "Inlines every call, early returns included. A call stays if the function is DontInline or \
         recursive, if it would put a kill into a continue construct, or past the limit on growth. \
         Returns that only a switch with one case can express need --merge-return first.",
    ),
    Pass::module(
        "--inline-entry-points-opaque",
        |module, context| inline(module, context, Policy::Opaque),
        "Inlines the calls that pass or return an image, a sampler or another handle.",
    ),
    Pass::function("--merge-return", merge_returns, "Gives each function a single return.")
        .pruning(),
    Pass::module(
        "--wrap-opkill",
        wrap_kills,
        "Moves each kill that can run inside a continue construct into a function of its own, so \
         that the function around it can be inlined.",
    ),
    Pass::module(
        "--remove-dont-inline",
        remove_dont_inline,
        "Clears DontInline from all functions.",
    ),
    Pass::module(
        "--eliminate-dead-functions",
        remove_dead_functions,
        "Removes the functions that no entry point or exported function reaches.",
    ),
];
