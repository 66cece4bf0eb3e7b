//! Loop transformations.

mod arrays;
mod cost;
mod counters;
mod fission;
mod fusion;
mod hints;
mod hoist;
mod partial;
mod peel;
mod remarks;
mod sink;
pub mod toolkit;
mod unroll;
mod unswitch;
mod wording;

pub use counters::simplify_counters;
pub use fusion::fuse_by_cost;
pub use hoist::{hoist_bounds, hoist_invariants};
pub use remarks::{function_name, source_line};
pub use sink::sink;
pub use unroll::unroll_by_cost;

use crate::{Argument, Pass};

pub(crate) const PASSES: &[Pass] = &[
    Pass::function(
        "--loop-invariant-code-motion",
        hoist::hoist_all,
        "Moves invariant arithmetic, access chains, and loads that the loop cannot overwrite as \
         far out of loops as is safe.",
    ),
    Pass::function(
        "--loop-fusion",
        fusion::fuse,
        "Fuses neighbouring loops of equal trip count, where no dependence is reversed and the \
         fused loop needs at most N registers.",
    )
    .taking(Argument::POSITIVE),
    Pass::function(
        "--loop-fission",
        fission::split_loops,
        "Splits the loops that need more than N registers, keeping every dependence.",
    )
    .taking(Argument::POSITIVE),
    Pass::function(
        "--code-sink",
        sink::sink_all,
        "Moves pure values, access chains, and loads that nothing can overwrite to the latest \
         block that dominates their uses, but into no loop.",
    ),
    Pass::function(
        "--loop-unroll",
        unroll::unroll_hinted,
        "Fully unrolls the loops that have an Unroll hint and a known trip count. A loop of more \
         than 4096 trips is left, with a warning.",
    ),
    Pass::function(
        "--loop-unroll-partial",
        partial::unroll_partially,
        "Unrolls the loops that have an Unroll hint by a factor of N, whatever their trip count. \
         PartialCount and PeelCount hints are followed too.",
    )
    .taking(Argument::POSITIVE),
    Pass::function(
        "--loop-peeling",
        peel::peel,
        "Peels first or last iterations off a loop where that settles a condition on its counter.",
    ),
    Pass::function(
        "--loop-unswitch",
        unswitch::unswitch,
        "Lifts an if or a switch on an invariant out of a loop, with a copy of the loop for \
         each way.",
    ),
];
