//! What `-O` does to the loops that remain after unrolling, fusion and hoisting. Each part adds
//! code, so `-Os` has none of them.

use super::function::{CLEAN, CLEAN_MEMORY, UNROLL, is_for_speed};
use super::script::Part::{self, If, IfChangedBy, Run};
use crate::passes::loops::{division, jam, masks, reuse, small, stores};

/// Comes before hoisting, whose tests around the inner loops would keep them from being fused.
/// An outer loop of as many trips as copies no longer repeats.
pub const JAM: Part = If(
    is_for_speed,
    &[IfChangedBy(
        &[Run("unroll and jam", jam::jam)],
        &[CLEAN, CLEAN_MEMORY, IfChangedBy(&[UNROLL], &[CLEAN])],
    )],
);

/// Comes after hoisting and if-conversion: what is left in a loop then is its real work.
pub const SHARE_WORK: Part = If(
    is_for_speed,
    &[
        IfChangedBy(
            &[
                // First: a store that has left the loop is in the way of no load.
                Run("promote stores", stores::promote_stores),
                Run("reuse loads", reuse::reuse_loads),
                // After reuse, which compares indices, and cannot see through a new counter.
                Run("reduce divisions", division::reduce_divisions),
            ],
            &[CLEAN],
        ),
        // Last: the others make a loop small enough, and find nothing in its copies.
        IfChangedBy(&[Run("unroll small loops", small::unroll_small)], &[CLEAN, CLEAN_MEMORY]),
    ],
);

/// Comes after all unrolling, which makes the offsets constant.
pub const SPLIT_OFFSETS: Part =
    IfChangedBy(&[Run("split masked offsets", masks::split_masked_offsets)], &[CLEAN]);
