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

/// How the result of an instruction depends on the last bit of an operand.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Jump {
    Never,
    /// Where it meets a constant. A long product does that only by chance.
    AtConstant,
    Anywhere,
}

/// Two computed values tie when they are copies of one expression, as in a search for the element
/// that gave a maximum.
fn may_tie(operands: &[Value]) -> bool {
    operands.iter().filter(|operand| operand.local().is_some()).count() > 1
}

fn jump_of(f: &Function, g: &Globals, inst: Inst) -> Jump {
    use {Glsl as G, Op::*};
    let test = |operands| if may_tie(operands) { Jump::Anywhere } else { Jump::AtConstant };
    let width = |value| f.type_of(g, value).and_then(|ty| g.scalar_width(g.components(ty).0));
    match f.op(inst) {
        ConvertFToS | ConvertFToU | Bitcast | FMod | FRem | QuantizeToF16 => Jump::Anywhere,
        FConvert if width(inst.into()) < width(f.arg(inst, 0)) => Jump::Anywhere,
        FOrdEqual | FUnordEqual | FOrdNotEqual | FUnordNotEqual => Jump::Anywhere,
        // These keep a value for another invocation to compare.
        AtomicFMinEXT | AtomicFMaxEXT | AtomicExchange | AtomicStore => Jump::Anywhere,
        op if is_comparison(op) => test(f.args(inst)),
        ExtInst => match f.glsl(g, inst) {
            Some((G::Floor | G::Ceil | G::Trunc | G::Round | G::RoundEven | G::Fract, _))
            | Some((G::Modf | G::ModfStruct | G::Frexp | G::FrexpStruct, _))
            | Some((G::PackHalf2x16 | G::PackUnorm2x16 | G::PackSnorm2x16, _))
            | Some((G::PackUnorm4x8 | G::PackSnorm4x8, _)) => Jump::Anywhere,
            Some((G::Step, operands)) => test(operands),
            Some((G::FSign | G::FaceForward, _)) => Jump::AtConstant,
            _ => Jump::Never,
        },
        _ => Jump::Never,
    }
}

/// Whether a tie of its operands makes it a constant, so that `a - b >= 0` or `a / b >= 1` is `a >= b`.
/// Any operation may, but those listed.
fn may_cancel(f: &Function, g: &Globals, inst: Inst) -> bool {
    use {Glsl as G, Op::*};
    let is_quotient = |&operand: &Value| f.def(operand, FDiv).is_some();
    match (f.op(inst), f.glsl(g, inst)) {
        // `a * (1 / b)` is a quotient too.
        (FMul | VectorTimesScalar, _) => {
            may_tie(f.args(inst)) && f.args(inst).iter().any(is_quotient)
        }
        // These only choose among their operands.
        (Phi | Select | CompositeConstruct | CompositeInsert | VectorShuffle, _) => false,
        (_, Some((G::FMin | G::FMax | G::FClamp | G::NMin | G::NMax | G::NClamp, _))) => false,
        // These add up the lanes of one operand, even if the other is a constant.
        (Dot | MatrixTimesVector | VectorTimesMatrix | MatrixTimesMatrix, _) => true,
        (_, Some((G::Cross | G::Determinant | G::Reflect | G::Refract, _))) => true,
        _ => may_tie(f.args(inst)),
    }
}

/// The float instructions of a function that an abrupt one is computed from, also through memory.
pub(super) fn before_abrupt_steps(
    f: &Function,
    g: &Globals,
    legality: &Legality,
) -> EntitySet<Inst> {
    let (mut abrupt, mut tests) = (Vec::new(), Vec::new());
    for inst in f.all_insts() {
        match jump_of(f, g, inst) {
            Jump::Never => {}
            Jump::AtConstant => tests.push(inst),
            Jump::Anywhere => abrupt.push(inst),
        }
    }
    let tested = sources(f, g, legality, tests);
    abrupt.extend(f.all_insts().filter(|&inst| tested.contains(inst) && may_cancel(f, g, inst)));
    sources(f, g, legality, abrupt)
}

/// The float instructions that those in `work` are computed from.
fn sources(f: &Function, g: &Globals, legality: &Legality, mut work: Vec<Inst>) -> EntitySet<Inst> {
    let class_of = |pointer| Address::of(f, g, pointer).class;
    let mut stores: FxHashMap<StorageClass, Vec<Inst>> = FxHashMap::default();
    for inst in f.all_insts() {
        let class = match f.op(inst) {
            Op::Store | Op::CopyMemory => class_of(f.arg(inst, 0)),
            Op::ImageWrite => StorageClass::Image,
            _ => continue,
        };
        stores.entry(class).or_default().push(inst);
    }
    let mut found = EntitySet::sized(f.inst_limit());
    while let Some(inst) = work.pop() {
        // A read may see any store to its kind of memory, from this invocation or another.
        let read = match f.op(inst) {
            Op::Load if legality.is_constant_load(f, g, inst) => None,
            Op::Load | Op::AtomicLoad => Some(class_of(f.arg(inst, 0))),
            Op::CopyMemory => Some(class_of(f.arg(inst, 1))),
            Op::ImageRead => Some(StorageClass::Image),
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
