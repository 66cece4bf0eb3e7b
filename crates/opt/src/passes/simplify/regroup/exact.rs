//! The values whose last bit may show, although no decoration says so.
//!
//! `floor(x * w / n)` is off by one if the quotient rounds otherwise, and `fract(sin(a * b * c) * 4e4)`
//! becomes other noise. A depth pass and a colour pass that compute one position in two modules
//! flicker if they disagree, and few shaders declare it `Invariant`.

use crate::prelude::*;
use crate::tools::comparison::is_comparison;
use spirula_analysis::{Address, Legality};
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

/// Whether the result jumps where an operand changes by one bit.
fn is_abrupt(f: &Function, g: &Globals, inst: Inst) -> bool {
    use {Glsl as G, Op::*};
    // Two computed values tie when they are copies of one expression, as in a search for the element
    // that gave a maximum. A long product meets a constant only by chance.
    let may_tie = |operands: &[Value]| operands.iter().all(|operand| operand.local().is_some());
    match f.op(inst) {
        ConvertFToS | ConvertFToU | Bitcast | FMod | FRem => true,
        FOrdEqual | FUnordEqual | FOrdNotEqual | FUnordNotEqual => true,
        // These keep a value for another invocation to compare.
        AtomicFMinEXT | AtomicFMaxEXT | AtomicExchange | AtomicStore => true,
        op if is_comparison(op) => may_tie(f.args(inst)),
        ExtInst => f.glsl(g, inst).is_some_and(|(op, operands)| {
            matches!(op, G::Floor | G::Ceil | G::Trunc | G::Round | G::RoundEven | G::Fract)
                || matches!(op, G::Modf | G::ModfStruct | G::Frexp | G::FrexpStruct)
                || (op == G::Step && may_tie(operands))
        }),
        _ => false,
    }
}

/// The float instructions of a function that an abrupt one is computed from, also through memory.
pub(super) fn before_abrupt_steps(
    f: &Function,
    g: &Globals,
    legality: &Legality,
) -> EntitySet<Inst> {
    let class_of = |pointer| Address::of(f, g, pointer).class;
    let mut stores: FxHashMap<StorageClass, Vec<Inst>> = FxHashMap::default();
    for store in f.all_insts().filter(|&inst| f.op(inst) == Op::Store) {
        stores.entry(class_of(f.as_store(store).pointer())).or_default().push(store);
    }
    let mut found = EntitySet::sized(f.inst_limit());
    let mut work: Vec<Inst> = f.all_insts().filter(|&inst| is_abrupt(f, g, inst)).collect();
    while let Some(inst) = work.pop() {
        // A load may see any store to its kind of memory, from this invocation or another.
        if f.op(inst) == Op::Load && !legality.is_constant_load(f, g, inst) {
            work.extend(stores.remove(&class_of(f.as_load(inst).pointer())).unwrap_or_default());
        }
        for def in f.args(inst).iter().filter_map(|arg| arg.local()) {
            if f.ty(def).is_some_and(|ty| g.traits(ty).has(Traits::FLOAT)) && found.insert(def) {
                work.push(def);
            }
        }
    }
    found
}
