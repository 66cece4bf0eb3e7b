//! The flags of `passes/loops`.

use super::{Argument, Pass};
use crate::passes::loops::{fission, fusion, hoist, partial, peel, sink, unroll, unswitch};

pub const PASSES: &[Pass] = &[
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
