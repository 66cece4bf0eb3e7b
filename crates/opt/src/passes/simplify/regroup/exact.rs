//! The values whose last bit may show, although no decoration says so.
//!
//! `floor(x * w / n)` is off by one if the quotient rounds otherwise, and `fract(sin(a * b * c) * 4e4)`
//! becomes other noise. A depth pass and a colour pass that compute one position in two modules
//! flicker if they disagree, and few shaders declare it `Invariant`.

use crate::prelude::*;
use crate::tools::comparison::is_comparison;
use spirula_analysis::{Address, Legality};
use spirula_spirv::{Capability, ExecutionMode, ExecutionModel, Glsl};

/// Whether the module has a stage that makes positions or depths, or feeds one that does. A library
/// may be linked into one.
pub(super) fn decides_depth(g: &Globals) -> bool {
    use ExecutionModel as M;
    let is_before_raster = |model| {
        matches!(model, M::Vertex | M::TessellationControl | M::TessellationEvaluation)
            || matches!(model, M::Geometry | M::TaskEXT | M::MeshEXT | M::TaskNV | M::MeshNV)
    };
    g.entry_points.iter().any(|entry| is_before_raster(entry.model))
        || g.has_mode(ExecutionMode::DepthReplacing)
        || g.has_capability(Capability::Linkage)
}

/// Whether its result may jump when the last bit of an operand changes. A comparison with a constant
/// counts too, since `a - b >= 0` and `a / b >= 1` tie when `a` and `b` are copies of one expression.
fn is_abrupt(f: &Function, g: &Globals, inst: Inst) -> bool {
    use {Glsl as G, Op::*};
    let width = |value| f.type_of(g, value).and_then(|ty| g.scalar_width(g.components(ty).0));
    match f.op(inst) {
        ConvertFToS | ConvertFToU | Bitcast | FMod | FRem | QuantizeToF16 => true,
        // A cooperative matrix has no width here.
        FConvert => width(inst.into()).is_none_or(|to| Some(to) < width(f.arg(inst, 0))),
        GroupNonUniformAllEqual | SubgroupAllEqualKHR => true,
        // These keep a value for another invocation to compare.
        AtomicFAddEXT | AtomicFMinEXT | AtomicFMaxEXT | AtomicExchange | AtomicStore => true,
        // These compare a depth.
        ImageSampleDrefImplicitLod | ImageSampleDrefExplicitLod | ImageDrefGather => true,
        ImageSampleProjDrefImplicitLod | ImageSampleProjDrefExplicitLod => true,
        ImageSparseSampleDrefImplicitLod | ImageSparseSampleDrefExplicitLod => true,
        ImageSparseDrefGather => true,
        ExtInst => f.glsl(g, inst).is_some_and(|(op, _)| {
            matches!(op, G::Floor | G::Ceil | G::Trunc | G::Round | G::RoundEven | G::Fract)
                || matches!(op, G::Modf | G::ModfStruct | G::Frexp | G::FrexpStruct)
                || matches!(op, G::PackHalf2x16 | G::PackUnorm2x16 | G::PackSnorm2x16)
                || matches!(op, G::PackUnorm4x8 | G::PackSnorm4x8)
                || matches!(op, G::Step | G::FSign | G::FaceForward)
        }),
        FOrdEqual | FUnordEqual | FOrdNotEqual | FUnordNotEqual => true,
        op => is_comparison(op),
    }
}

/// The float instructions of a function that an abrupt one is computed from, also through memory.
pub(super) fn before_abrupt_steps(
    f: &Function,
    g: &Globals,
    legality: &Legality,
) -> EntitySet<Inst> {
    use StorageClass as S;
    let mut work: Vec<Inst> = f.all_insts().filter(|&inst| is_abrupt(f, g, inst)).collect();
    let takes_pointer = |inst| {
        let first = f.args(inst).first().and_then(|&arg| f.type_of(g, arg));
        first.is_some_and(|ty| g.storage_class(ty).is_some())
    };
    // Buffers, addresses and images may all be one memory.
    let class_of = |pointer| match Address::of(f, g, pointer).class {
        S::Uniform | S::StorageBuffer | S::PhysicalStorageBuffer => S::Image,
        class => class,
    };
    let mut stores: FxHashMap<StorageClass, Vec<Inst>> = FxHashMap::default();
    for inst in f.all_insts() {
        let class = match f.op(inst) {
            Op::ImageWrite => S::Image,
            _ if f.ty(inst).is_none() && takes_pointer(inst) => class_of(f.arg(inst, 0)),
            _ => continue,
        };
        stores.entry(class).or_default().push(inst);
    }
    let mut found = EntitySet::sized(f.inst_limit());
    while let Some(inst) = work.pop() {
        // A read may see any store to its kind of memory, from this invocation or another.
        let read = match f.op(inst) {
            Op::Load if legality.is_constant_load(f, g, inst) => None,
            Op::CopyMemory => Some(class_of(f.arg(inst, 1))),
            Op::ImageRead | Op::ImageSparseRead => Some(S::Image),
            _ if f.ty(inst).is_some() && takes_pointer(inst) => Some(class_of(f.arg(inst, 0))),
            _ => None,
        };
        work.extend(read.and_then(|class| stores.remove(&class)).unwrap_or_default());
        for def in f.args(inst).iter().filter_map(|arg| arg.local()) {
            if f.ty(def).is_some_and(|ty| g.traits(ty).has(Traits::FLOAT)) && found.insert(def) {
                work.push(def);
            }
        }
    }
    found
}
