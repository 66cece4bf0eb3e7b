//! The flags of the recipes.

use super::Pass;
use crate::Goal;
use crate::driver::recipes::{legalize, optimize_for};

pub const PASSES: &[Pass] = &[
    Pass::recipe(
        "-O",
        |driver| optimize_for(driver, Goal::Speed),
        "Optimizes for speed: inlines all calls, turns variables into values, simplifies, optimizes \
         loops, and removes what is dead.",
    )
    .pruning(),
    Pass::recipe(
        "-Os",
        |driver| optimize_for(driver, Goal::Size),
        "Optimizes for size: like -O, but inlines and unrolls only where the module shrinks or a \
         call could not stay.",
    )
    .pruning(),
    Pass::recipe(
        "--legalize-hlsl",
        legalize::legalize,
        "Makes the output of an HLSL front end valid for Vulkan: inlines, unrolls and simplifies \
         until every resource is used straight from its descriptor. Fails, naming the resource, if \
         that cannot be done. Implies --before-hlsl-legalization.",
    )
    .pruning(),
];
