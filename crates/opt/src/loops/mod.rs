//! Loop transformations.

mod arrays;
mod cost;
mod counters;
mod hints;
mod partial;
mod peel;
mod remarks;
pub mod toolkit;
mod unroll;
mod unswitch;

pub use counters::simplify_counters;
pub use unroll::unroll_by_cost;

use crate::{Argument, Pass};

pub(crate) const PASSES: &[Pass] = &[
    Pass::function(
        "--loop-unroll",
        unroll::unroll_hinted,
        "Fully unroll the loops that have an Unroll hint and a known trip count. A loop of more \
         than 4096 trips is left, with a warning.",
    ),
    Pass::function(
        "--loop-unroll-partial",
        partial::unroll_partially,
        "Unroll the loops that have an Unroll hint by a factor of N, whatever their trip count. \
         PartialCount and PeelCount hints are followed too.",
    )
    .taking(Argument::POSITIVE),
    Pass::function(
        "--loop-peeling",
        peel::peel,
        "Peel first or last iterations off a loop where that settles a condition on its counter.",
    ),
    Pass::function(
        "--loop-unswitch",
        unswitch::unswitch,
        "Lift an if or a switch on an invariant out of a loop, with a copy of the loop for each way.",
    ),
];
