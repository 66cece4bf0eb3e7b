//! What the stages of a module say about where it may run.

use crate::prelude::*;
use spirula_spirv::ExecutionModel;

/// Whether every entry point is of a stage that ESSL 1.00 has.
pub fn has_only_essl_stages(g: &Globals) -> bool {
    let stages = [ExecutionModel::Vertex, ExecutionModel::Fragment];
    !g.entry_points.is_empty() && g.entry_points.iter().all(|entry| stages.contains(&entry.model))
}
