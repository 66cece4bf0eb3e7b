//! Deletes the instructions that an edit has left without a use.

use crate::prelude::*;
use spirula_analysis::{Effect, Legality, effect_of_op};

/// Whether it goes once unused. Variables are left to the passes that know their debug records.
pub fn is_disposable(f: &Function, g: &Globals, legality: &Legality, inst: Inst) -> bool {
    !f.is_removed(inst)
        && effect_of_op(f.op(inst)) != Effect::Declaration
        && legality.can_delete(f, g, inst)
}

/// Removes those of `candidates` that are unused, and then what only they used.
pub fn remove_unused(
    f: &mut Function,
    g: &Globals,
    legality: &Legality,
    mut candidates: Vec<Inst>,
) {
    while let Some(inst) = candidates.pop() {
        if !f.is_used(inst) && is_disposable(f, g, legality, inst) {
            candidates.extend(f.args(inst).iter().filter_map(|arg| arg.local()));
            f.remove(inst);
        }
    }
}
