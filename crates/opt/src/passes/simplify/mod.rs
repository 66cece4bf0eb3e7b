//! Folding, algebraic rules and value numbering.

pub(crate) mod chains;
mod components;
mod constants;
pub(crate) mod engine;
mod facts;
mod fold;
pub(crate) mod if_conversion;
mod joins;
mod loads;
mod numbering;
mod propagate;
mod regroup;
mod rules;
pub mod spec;
pub(crate) mod strength;

pub use components::remove_dead_components;
pub use if_conversion::convert_ifs;
pub use loads::reduce_load_size;
pub use propagate::propagate_constants;
pub use regroup::{regroup_floats, regroup_matrices};

use crate::prelude::*;
use engine::Work;
use spirula_analysis::Reach;

/// Folds, simplifies and numbers values, and deletes what that leaves unused. A branch may get a
/// constant condition, but the graph stays as it is.
pub fn simplify(f: &mut Function, g: &mut Globals, context: &mut Context) {
    let work = Work { rules: true, reach: Reach::Dominating };
    match context.settled.take() {
        Some(settled) => context.settled = Some(engine::resume(f, g, context, work, settled)),
        None => engine::run(f, g, context, work),
    }
}
