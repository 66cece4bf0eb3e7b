//! The values whose last bit may show, although no decoration says so.
//!
//! `floor(x * w / n)` is off by one if the quotient rounds otherwise, and `fract(sin(a * b * c) * 4e4)`
//! becomes other noise. A depth pass and a colour pass that compute one position in two modules
//! flicker if they disagree, and few shaders declare it `Invariant`.

use crate::prelude::*;
use spirula_spirv::{ExecutionMode, ExecutionModel, Glsl};

/// Whether the module has a stage that makes positions or depths, or feeds one that does.
pub(super) fn decides_depth(g: &Globals) -> bool {
    use ExecutionModel as M;
    let is_before_raster = |model| {
        matches!(model, M::Vertex | M::TessellationControl | M::TessellationEvaluation)
            || matches!(model, M::Geometry | M::TaskEXT | M::MeshEXT | M::TaskNV | M::MeshNV)
    };
    g.entry_points.iter().any(|entry| is_before_raster(entry.model))
        || g.has_mode(ExecutionMode::DepthReplacing)
}

/// Whether the result jumps where an operand changes by one bit. Ordered comparisons do too, but the
/// values that meet exactly there are sums and counters, which are not regrouped.
fn is_abrupt(f: &Function, g: &Globals, inst: Inst) -> bool {
    use {Glsl as G, Op::*};
    match f.op(inst) {
        ConvertFToS | ConvertFToU | Bitcast | FMod | FRem => true,
        FOrdEqual | FUnordEqual | FOrdNotEqual | FUnordNotEqual => true,
        ExtInst => f.glsl(g, inst).is_some_and(|(op, _)| {
            matches!(op, G::Floor | G::Ceil | G::Trunc | G::Round | G::RoundEven | G::Fract)
                || matches!(op, G::Modf | G::ModfStruct | G::Frexp | G::FrexpStruct)
        }),
        _ => false,
    }
}

/// The float instructions of a function that an abrupt one is computed from.
pub(super) fn before_abrupt_steps(f: &Function, g: &Globals) -> EntitySet<Inst> {
    let mut found = EntitySet::sized(f.inst_limit());
    let mut work: Vec<Inst> = f.all_insts().filter(|&inst| is_abrupt(f, g, inst)).collect();
    while let Some(inst) = work.pop() {
        for def in f.args(inst).iter().filter_map(|arg| arg.local()) {
            if f.ty(def).is_some_and(|ty| g.traits(ty).has(Traits::FLOAT)) && found.insert(def) {
                work.push(def);
            }
        }
    }
    found
}
