//! The values whose last bit may show, although no decoration says so.
//!
//! `floor(x * w / n)` is off by one if the quotient rounds otherwise, and `fract(sin(a * b * c) * 4e4)`
//! becomes other noise. A depth pass and a colour pass that compute one position in two modules
//! flicker if they disagree, and few shaders declare it `Invariant`.

use crate::prelude::*;
use spirula_analysis::{Address, Legality, Touch};
use spirula_spirv::{Capability, Glsl};

/// Whether a small change in a float operand is known to make only a small change in what it gives
/// or stores. Whatever is not listed may show the last bit: `floor`, a comparison, a call, an atomic.
fn is_smooth(f: &Function, g: &Globals, inst: Inst) -> bool {
    use Op::*;
    let width = |value| f.type_of(g, value).and_then(|ty| g.scalar_width(g.components(ty).0));
    let gives_floats = f.ty(inst).is_some_and(|ty| g.traits(ty).has(Traits::FLOAT));
    match f.op(inst) {
        Store | ImageWrite | ControlBarrier | MemoryBarrier => true,
        // Read as an integer, a float shows its bits.
        Load | ImageRead => gives_floats,
        Phi | Select | CopyObject | CopyLogical | VectorShuffle | Transpose => true,
        CompositeConstruct | CompositeExtract | CompositeInsert => true,
        VectorExtractDynamic | VectorInsertDynamic => true,
        FNegate | FAdd | FSub | FMul | FDiv | Dot | OuterProduct => true,
        VectorTimesScalar | VectorTimesMatrix => true,
        MatrixTimesScalar | MatrixTimesVector | MatrixTimesMatrix => true,
        DPdx | DPdy | Fwidth | DPdxFine | DPdyFine | FwidthFine => true,
        DPdxCoarse | DPdyCoarse | FwidthCoarse => true,
        GroupNonUniformFAdd | GroupNonUniformFMin | GroupNonUniformFMax => true,
        GroupNonUniformShuffle | GroupNonUniformShuffleXor | GroupNonUniformBroadcast => true,
        // A GPU rounds a coordinate to a fraction of a texel that is far above its last bit.
        ImageSampleImplicitLod | ImageSampleExplicitLod => gives_floats,
        ImageSampleProjImplicitLod | ImageSampleProjExplicitLod => gives_floats,
        // A cooperative matrix has no width here.
        FConvert => width(inst.into()).is_some_and(|to| Some(to) > width(f.arg(inst, 0))),
        ExtInst => f.glsl(g, inst).is_some_and(|(op, _)| SMOOTH_FUNCTIONS.contains(&op)),
        _ => false,
    }
}

#[rustfmt::skip]
const SMOOTH_FUNCTIONS: &[Glsl] = &[
    Glsl::FAbs, Glsl::FMin, Glsl::FMax, Glsl::FClamp, Glsl::NMin, Glsl::NMax,
    Glsl::NClamp, Glsl::FMix, Glsl::SmoothStep, Glsl::Fma,
    Glsl::Sin, Glsl::Cos, Glsl::Tan, Glsl::Asin, Glsl::Acos, Glsl::Atan,
    Glsl::Atan2, Glsl::Sinh, Glsl::Cosh, Glsl::Tanh,
    Glsl::Pow, Glsl::Exp, Glsl::Log, Glsl::Exp2, Glsl::Log2, Glsl::Sqrt,
    Glsl::InverseSqrt, Glsl::Radians, Glsl::Degrees,
    Glsl::Length, Glsl::Distance, Glsl::Cross, Glsl::Normalize, Glsl::Reflect,
];

/// The stores of a function that no read has been matched with yet, by the kind of their memory.
struct Stores(FxHashMap<StorageClass, Vec<Inst>>);

impl Stores {
    fn new(f: &Function, g: &Globals) -> Stores {
        let mut stores: FxHashMap<StorageClass, Vec<Inst>> = FxHashMap::default();
        for inst in f.all_insts() {
            let class = match f.op(inst) {
                Op::Store => memory_of(f, g, f.as_store(inst).pointer()),
                Op::ImageWrite => StorageClass::Image,
                _ => continue,
            };
            stores.entry(class).or_default().push(inst);
        }
        Stores(stores)
    }

    fn take_all(&mut self) -> Vec<Inst> {
        self.0.drain().flat_map(|(_, stores)| stores).collect()
    }

    /// A read may see any store to its kind of memory, from this invocation or another.
    fn take_seen_by(
        &mut self,
        f: &Function,
        g: &Globals,
        legality: &Legality,
        inst: Inst,
    ) -> Vec<Inst> {
        let class = match legality.touch(f, g, inst) {
            _ if matches!(f.op(inst), Op::Store | Op::ImageWrite) => return Vec::new(),
            _ if legality.is_constant_load(f, g, inst) => return Vec::new(),
            Touch::Nothing | Touch::Store(_) | Touch::ImageWrite => return Vec::new(),
            Touch::Load(pointer) => memory_of(f, g, pointer),
            Touch::ImageRead => StorageClass::Image,
            Touch::Reads | Touch::Shared | Touch::Everything => return self.take_all(),
        };
        self.0.remove(&class).unwrap_or_default()
    }
}

/// Buffers, addresses and images may all be one memory. So may all that a kernel's pointers reach.
fn memory_of(f: &Function, g: &Globals, pointer: Value) -> StorageClass {
    use StorageClass as S;
    match Address::of(f, g, pointer).class {
        class @ (S::Function | S::Workgroup) if !g.has_capability(Capability::Kernel) => class,
        class @ (S::Private | S::Input | S::Output | S::UniformConstant) => class,
        _ => S::Image,
    }
}

/// The float instructions of a function that an abrupt one is computed from, also through memory.
pub(super) fn before_abrupt_steps(
    f: &Function,
    g: &Globals,
    legality: &Legality,
) -> EntitySet<Inst> {
    let mut work: Vec<Inst> = f.all_insts().filter(|&inst| !is_smooth(f, g, inst)).collect();
    let mut stores = Stores::new(f, g);
    // A caller may do anything with what is stored.
    if !g.entry_points.iter().any(|entry| entry.function == f.global) {
        work.extend(stores.take_all());
    }
    let mut found = EntitySet::sized(f.inst_limit());
    while let Some(inst) = work.pop() {
        work.extend(stores.take_seen_by(f, g, legality, inst));
        for def in f.args(inst).iter().filter_map(|arg| arg.local()) {
            if f.ty(def).is_some_and(|ty| g.traits(ty).has(Traits::FLOAT)) && found.insert(def) {
                work.push(def);
            }
        }
    }
    found
}
