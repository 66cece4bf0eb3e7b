//! What the recipes do to one function, and why in this order.

use super::rolled;
use super::script::Part::{self, All, If, IfChangedBy, Run, WhileChangedBy};
use crate::passes::{control, loops, memory, readers, simplify};
use crate::prelude::*;
use crate::tools::graph;

/// The most rounds of clean-up, and of unrolling with its clean-up. A round uncovers one more level
/// of nested aggregates or loops and costs a walk over the function, so a limit keeps the time linear.
const MAX_ROUNDS: usize = 8;

const GRAPH: Part = Run("clean graph", graph::clean_graph);
const SPLIT: Part = Run("split aggregates", memory::split_aggregates);
const PROMOTE: Part = Run("promote", memory::promote);
const SIMPLIFY: Part = Run("simplify", simplify::simplify);
pub const DEAD_CODE: Part = Run("dead code", control::remove_dead_code);
pub const PROPAGATE: Part = Run("propagate constants", simplify::propagate_constants);
pub const UNROLL: Part = Run("unroll", loops::unroll_by_cost);
pub const MERGE_BLOCKS: Part = Run("merge blocks", control::merge_blocks_but_continues);

/// Turns variables into values and simplifies, until that uncovers nothing more.
pub const CLEAN: Part = All(&[
    // First: a store on a path that is never taken would cost a phi.
    GRAPH,
    // Before promotion, which then sees each member as a variable of its own.
    SPLIT,
    PROMOTE,
    // After promotion: the rules see through values, and not through memory.
    SIMPLIFY,
    // Simplifying makes conditions and indices constant, which lets those three go on.
    WhileChangedBy(&[GRAPH, SPLIT, PROMOTE], &[SIMPLIFY], MAX_ROUNDS - 1),
    // Has work only if the rounds ran out.
    GRAPH,
    // Once is enough: the simplifier deletes what it leaves unused itself.
    DEAD_CODE,
]);

/// For the memory that promotion has left.
pub const CLEAN_MEMORY: Part = IfChangedBy(
    &[
        Run("forward loads", memory::forward_loads),
        // After forwarding, which takes away the loads that kept a store alive.
        Run("dead stores", memory::remove_dead_stores),
    ],
    // Dead code first, so that no variable is split or promoted for an unused load.
    &[DEAD_CODE, CLEAN],
);

const HOIST: Part = IfChangedBy(&[Run("hoist invariants", loops::hoist_invariants)], &[CLEAN]);

const LOOPS: &[Part] = &[
    // The simplifier misses only the constants that go round a loop, and those may be bounds.
    IfChangedBy(&[PROPAGATE], &[CLEAN]),
    // Before all that counts trips: a bound that is loaded inside its loop gives no count.
    IfChangedBy(&[Run("hoist bounds", loops::hoist_bounds)], &[CLEAN]),
    // The copies of an outer loop may give inner ones constant bounds, and arrays constant indices.
    WhileChangedBy(
        &[UNROLL, Run("loop counters", loops::simplify_counters)],
        &[CLEAN, CLEAN_MEMORY],
        MAX_ROUNDS,
    ),
    // After unrolling: a fused loop might be too large for that. What the first loop stored can then be
    // forwarded to the second.
    IfChangedBy(&[Run("fuse loops", loops::fuse_by_cost)], &[CLEAN, CLEAN_MEMORY]),
    rolled::JAM,
    // Last: hoisted code would stand between two loops, and take registers that fusion needs.
    HOIST,
];

const SETTLE: &[Part] = &[
    Run("join same ends", control::join_same_ends),
    // A select of invariants can leave its loop, which the branch could not.
    IfChangedBy(
        &[Run("convert ifs", simplify::convert_ifs)],
        &[CLEAN, If(may_have_loops, &[HOIST])],
    ),
    Run("dead components", simplify::remove_dead_components),
    // Has work if dead code went last: a rule may have waited for a value to lose a use.
    SIMPLIFY,
    // After the simplifier, which may give an undefined value whatever value suits it.
    Run("define values", readers::define_early),
];

/// Puts float products in a cheaper order.
const REGROUP: Part = IfChangedBy(
    &[
        // Only for a known kind of GPU: each order is much slower on one of them.
        If(is_tuned, &[Run("regroup matrices", simplify::regroup_matrices)]),
        // Not for size: it may add instructions to save lanes.
        If(is_for_speed, &[Run("regroup floats", simplify::regroup_floats)]),
    ],
    // The factors that a loop does not change are together now, and can leave it.
    &[CLEAN, If(may_have_loops, &[HOIST])],
);

/// Comes last: cleaning would undo the forms that other tools need.
const TIDY: Part = All(&[
    // Before blocks go: it puts stores on the edges into a loop's phis.
    Run("keep loops plain", readers::keep_loops_plain),
    Run("shorten exits", control::shorten_exits),
    MERGE_BLOCKS,
]);

/// `-O` and `-Os`.
pub const OPTIMIZE: &[Part] = &[
    CLEAN,
    CLEAN_MEMORY,
    // After promotion: a front end copies a record into a variable before it picks members.
    IfChangedBy(&[Run("load used members", readers::load_used_members)], &[CLEAN]),
    If(may_have_loops, LOOPS),
    // After unrolling: an array whose indices have become constant is gone, and needs no table.
    Run("share tables", memory::share_tables),
    // Late: these go by what is still computed, and until here that shrinks. What they remove lets
    // the earlier passes find more, so they repeat until a second run of the recipe would find nothing.
    WhileChangedBy(SETTLE, &[CLEAN, CLEAN_MEMORY], MAX_ROUNDS),
    If(
        may_have_loops,
        &[
            // After if-conversion, which makes the selects. The loop may then have a count.
            IfChangedBy(
                &[Run("decide selects", loops::selects::decide_selects)],
                &[CLEAN, All(LOOPS)],
            ),
            rolled::SHARE_WORK,
        ],
    ),
    rolled::SPLIT_OFFSETS,
    // After hoisting, which shows what is invariant; and after if-conversion, which joins blocks.
    REGROUP,
    // After if-conversion, since it makes arms dearer, so that fewer branches would go.
    Run("sink", loops::sink),
    GRAPH,
    TIDY,
];

/// The little that an optimized function needs once some of its operands have become constants.
pub const FOLLOW_CONSTANTS: &[Part] =
    &[CLEAN, If(may_have_loops, &[IfChangedBy(&[PROPAGATE], &[CLEAN])]), TIDY];

fn is_tuned(_: &Function, _: &Globals, context: &Context) -> bool {
    context.options.tune.is_some()
}

pub(super) fn is_for_speed(_: &Function, _: &Globals, context: &Context) -> bool {
    context.goal == crate::Goal::Speed
}

fn may_have_loops(f: &Function, _: &Globals, context: &Context) -> bool {
    loops::toolkit::may_have_loops(f, &context.legality)
}
