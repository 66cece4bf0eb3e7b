//! Puts the factors of float products in a cheaper order. `docs/floats.md` says what that changes.

mod dots;
mod exact;
mod matrices;
mod products;

pub use matrices::regroup_matrices;

use crate::Remark;
use crate::prelude::*;
use crate::tools::context::function_name;
use exact::before_abrupt_steps;
use products::Plan;
use spirula_analysis::{Costs, Features, Legality};
use std::cell::OnceCell;

enum Change {
    Reorder(Plan),
    ScaleAfterwards(SmallVec<[Inst; 2]>),
}

pub fn regroup_floats(f: &mut Function, g: &mut Globals, context: &mut Context) {
    let features @ Features { decides_depth, .. } = context.legality.features;
    if features.strict_floats
        || features.long_vectors
        || (decides_depth && !context.options.explain)
    {
        return;
    }
    let mut changes = find_changes(f, g, &context.legality);
    let exact = OnceCell::new();
    changes.retain(|&(inst, ref change)| {
        let is_exact = |&inst: &Inst| {
            exact.get_or_init(|| before_abrupt_steps(f, g, &context.legality)).contains(inst)
        };
        // In `a * b / c >= 1` it is a part of the product that ties with `c`.
        let may_show = !decides_depth
            && match change {
                Change::Reorder(plan) => plan.operations.iter().any(is_exact),
                Change::ScaleAfterwards(_) => is_exact(&inst),
            };
        let (applies, message) = match change {
            _ if decides_depth => (false, "other shaders may need the same position or depth"),
            _ if may_show => (false, "it is rounded or tested later, so its last bit may show"),
            Change::Reorder(_) => (true, "its cheaper factors are multiplied first"),
            Change::ScaleAfterwards(_) => (true, "it is normalized after the dot product"),
        };
        remark(f, g, context, inst, applies, message);
        applies
    });
    // Products first: their plans name values that the other change replaces.
    changes.sort_by_key(|(_, change)| matches!(change, Change::ScaleAfterwards(_)));
    for (inst, change) in changes {
        // It went with an unused product that it fed.
        if f.is_removed(inst) {
            continue;
        }
        match change {
            Change::Reorder(plan) => plan.apply(f, g, &context.legality, inst),
            Change::ScaleAfterwards(normalized) => dots::scale_afterwards(f, inst, &normalized),
        }
    }
}

/// The changes by which some GPU gains and none loses.
fn find_changes(f: &Function, g: &Globals, legality: &Legality) -> Vec<(Inst, Change)> {
    // Many functions have no candidate, and then need no analysis.
    let cell = OnceCell::new();
    let analyses = || cell.get_or_init(|| (Costs::new(f, g, legality), f.loops()));
    let mut changes = Vec::new();
    for inst in f.all_insts() {
        if products::ends_long_product(f, g, legality, inst) {
            let (costs, nest) = analyses();
            let plan = products::better_plan(f, g, legality, costs, nest, inst);
            changes.extend(plan.map(|plan| (inst, Change::Reorder(plan))));
        } else if f.op(inst) == Op::Dot {
            let mut normalized = dots::normalized_operands(f, g, legality, inst);
            // A vector that is normalized before a loop, or once for a draw, costs nothing here.
            normalized.retain(|&mut operand| {
                let (costs, nest) = analyses();
                nest.loop_of(f.block_of(operand)) == nest.loop_of(f.block_of(inst))
                    && !costs.is_uniform(f, operand.into())
            });
            if !normalized.is_empty() {
                changes.push((inst, Change::ScaleAfterwards(normalized)));
            }
        }
    }
    changes
}

/// Whether an operation may take part. In 16 bits the order of factors is often chosen against
/// overflow, which ordinary values reach there.
fn may_regroup(f: &Function, g: &Globals, legality: &Legality, inst: Inst) -> bool {
    let is_wide = |ty| legality.is_plain_data(g, ty) && !g.traits(ty).has(Traits::FLOAT16);
    legality.may_relax_float(f, inst)
        && !f.decor(inst).has(Decor::RELAXED_PRECISION)
        && f.ty(inst).is_some_and(is_wide)
}

/// Under `--explain`, says what became of the product `inst`.
fn remark(
    f: &Function,
    g: &Globals,
    context: &mut Context,
    inst: Inst,
    applied: bool,
    message: &str,
) {
    if !context.options.explain {
        return;
    }
    let name = f.input_id(inst).map_or("a product".into(), |id| format!("%{id}"));
    context.remarks.push(Remark {
        pass: "regroup",
        subject: "block",
        function: function_name(f, g),
        header: f.block_origin_id(f.block_of(inst)),
        source: g.source_line(f.loc(inst)),
        applied,
        message: format!(
            "{} {name}: {message}",
            if applied { "regrouped" } else { "did not regroup" }
        ),
    });
}
