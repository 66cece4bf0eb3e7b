//! The flags of `passes/loops`.

use super::{Argument, Pass};
use crate::passes::loops::{
    division, fission, fusion, hoist, jam, masks, partial, peel, reuse, selects, sink, small,
    stores, unroll, unswitch,
};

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
        "--loop-unroll-small",
        small::unroll_all_small,
        "Unrolls small loops without a hint by up to 5, unless a driver may unroll them fully.",
    ),
    Pass::function(
        "--loop-unroll-and-jam",
        jam::jam_all,
        "Unrolls an outer loop whose iterations repeat the reads of its inner loop, and then \
         fuses loops as -O does.",
    ),
    Pass::function(
        "--loop-reduce-division",
        division::reduce_all_divisions,
        "Replaces integer division by an invariant with counters, or with a reciprocal that is \
         made before the loop.",
    ),
    Pass::function(
        "--loop-promote-stores",
        stores::promote_stores,
        "Keeps what each iteration stores to one place in a register, and stores it after the loop.",
    ),
    Pass::function(
        "--loop-reuse-loads",
        reuse::reuse_loads,
        "Keeps what one iteration has read for the next, which would read it again.",
    ),
    Pass::function(
        "--loop-decide-selects",
        selects::decide_selects,
        "Decides the selects that repeat a loop's test, as an iterator's do, so that the loop has \
         a counter.",
    ),
    Pass::function(
        "--split-masked-offsets",
        masks::split_masked_offsets,
        "Turns an index like (4 * i + 1) & 63 into ((4 * i) & 63) + 1, so that a driver can join \
         neighbouring loads.",
    ),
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
