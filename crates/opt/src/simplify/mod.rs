//! Folding, algebraic rules and value numbering.

mod comparison;
mod engine;
mod facts;
mod fold;
mod numbering;
mod rules;

use crate::Pass;
use crate::prelude::*;
use engine::Work;
use spirula_analysis::Reach;

pub(crate) const PASSES: &[Pass] = &[
    Pass::function(
        "--simplify-instructions",
        simplify,
        "Folds constants, applies algebraic identities, shortens chains of extracts, inserts and \
         shuffles, uses what dominating branches imply, and shares equal values.",
    ),
    Pass::function("--eliminate-insert-extract", simplify, "The same as --simplify-instructions."),
    Pass::function(
        "--redundancy-elimination",
        |f, g, context| engine::run(f, g, context, Work { rules: false, reach: Reach::Dominating }),
        "Replaces an instruction by an equal one that dominates it. Loads from read-only memory \
         count too.",
    ),
    Pass::function(
        "--local-redundancy-elimination",
        |f, g, context| engine::run(f, g, context, Work { rules: false, reach: Reach::SameBlock }),
        "Replaces an instruction by an equal one earlier in its block.",
    ),
];

/// Folds, simplifies and numbers values, and deletes what that leaves unused. A branch may get a
/// constant condition, but the graph stays as it is.
pub fn simplify(f: &mut Function, g: &mut Globals, context: &mut Context) -> bool {
    engine::run(f, g, context, Work { rules: true, reach: Reach::Dominating })
}
