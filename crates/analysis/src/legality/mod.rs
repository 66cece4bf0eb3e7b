//! The one place that says what a pass may do with an instruction.

mod effects;
mod features;
mod memory;
mod motion;
mod offsets;
mod opcodes;
mod overlap;
mod passing;
mod summary;
mod uniform;
mod variables;

pub use effects::Effect;
pub use features::Features;
pub use memory::{Address, Root, Touch};
pub use motion::Reach;
pub(crate) use offsets::IndexPairs;
pub use opcodes::{Mark, effect_of_op};

use crate::CallGraph;
use spirula_graph::SideMap;
use spirula_ir::{Decor, Function, Global, Globals, Inst, Module, Shape, Traits, Type, ViewsAt};
use spirula_spirv::{Op, StorageClass, Version};
use summary::Summary;
use variables::Variables;

/// Facts about a whole module. They stay true while passes change function bodies; a pass that
/// changes variables, decorations or what a function may do needs a new one afterwards.
#[derive(Clone, Debug)]
pub struct Legality {
    pub features: Features,
    variables: Variables,
    summaries: SideMap<Global, Summary>,
}

impl Legality {
    /// With nothing known about calls: see [`Legality::summarize`].
    pub fn new(g: &Globals, strict_floats: bool) -> Legality {
        let features = Features::new(g, strict_floats);
        Legality {
            features,
            variables: Variables::new(g, &features, false),
            summaries: SideMap::default(),
        }
    }

    /// Learns what each called function does.
    pub fn summarize_all(&mut self, module: &Module) {
        if module.functions.len() > 1 {
            let graph = CallGraph::new(module);
            let called: spirula_graph::EntitySet<u32> =
                graph.calls.edges().map(|edge| edge.1).collect();
            for position in
                graph.all_bottom_up().into_iter().filter(|&position| called.contains(position))
            {
                self.summarize(&module.functions[position as usize], &module.globals);
            }
        }
    }

    /// Whether it may go once nothing uses its result.
    pub fn can_delete(&self, f: &Function, g: &Globals, inst: Inst) -> bool {
        use Effect::*;
        match self.effect(f, g, inst) {
            Pure | Partial | Sample | Quad | Subgroup | Observe | Phi => true,
            Declaration => f.op(inst) != Op::FunctionParameter,
            Load => self.is_plain_access(f, g, inst),
            ImageRead => self.is_plain_image_access(f, inst),
            Call => !self.summary(f, inst).writes && !self.summary(f, inst).acts,
            Store | Copy | ImageWrite | Atomic | Barrier | Print | Terminator | Unknown => false,
        }
    }

    /// Whether what follows it in its block may never run.
    #[inline]
    pub fn may_end_invocation(&self, f: &Function, g: &Globals, inst: Inst) -> bool {
        match self.effect(f, g, inst) {
            Effect::Call => self.summary(f, inst).acts,
            effect => effect == Effect::Unknown,
        }
    }

    /// Whether it is a plain load from memory that nothing writes.
    pub fn is_constant_load(&self, f: &Function, g: &Globals, inst: Inst) -> bool {
        f.op(inst) == Op::Load
            && self.is_plain_access(f, g, inst)
            && self.is_read_only(f, g, &Address::of(f, g, f.as_load(inst).pointer()))
    }

    /// Whether it may be copied, with each invocation running one of the copies where it ran the
    /// original. A convergent instruction also needs the same invocations to stay together.
    pub fn can_duplicate(&self, f: &Function, inst: Inst) -> bool {
        !matches!(
            f.op(inst),
            Op::BeginInvocationInterlockEXT
                | Op::EndInvocationInterlockEXT
                | Op::LoopControlINTEL
                | Op::Variable
                | Op::UntypedVariableKHR
        )
    }

    /// Whether its result must be used in its own block: a sampled image, or a handle loaded from a
    /// descriptor. Passes may break this for a while; the driver restores it.
    pub fn stays_with_users(&self, f: &Function, g: &Globals, inst: Inst) -> bool {
        let is_handle = || {
            f.ty(inst).is_some_and(|ty| {
                matches!(g[ty].op, Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage)
                    || g[ty].op == Op::TypeAccelerationStructureKHR
            })
        };
        let from_descriptor = || {
            f.type_of(g, f.as_load(inst).pointer()).and_then(|ty| g.storage_class(ty))
                == Some(StorageClass::UniformConstant)
        };
        f.op(inst) == Op::SampledImage
            || (f.op(inst) == Op::Load && is_handle() && from_descriptor())
    }

    /// Whether the type is made of numbers and booleans with full use: it can have constants, be
    /// built, taken apart and be undefined.
    #[inline]
    pub fn is_plain_data(&self, g: &Globals, ty: Type) -> bool {
        const SPECIAL: Traits = Traits::OPAQUE
            .or(Traits::POINTER)
            .or(Traits::ADDRESS)
            .or(Traits::RUNTIME_ARRAY)
            .or(Traits::EXOTIC);
        !g.traits(ty).has(SPECIAL.or(self.features.storage_only)) && g[ty].op != Op::TypeVoid
    }

    /// Whether a phi, and the undefined value for a path that sets nothing, may have this type.
    pub fn can_phi(&self, g: &Globals, ty: Type) -> bool {
        let mut barred = Traits::OPAQUE.or(Traits::RUNTIME_ARRAY).or(self.features.storage_only);
        if !self.features.physical_addressing {
            barred = barred.or(Traits::POINTER);
        }
        !g.traits(ty).has(barred) && g[ty].op != Op::TypeVoid
    }

    /// Whether `OpSelect` with a scalar condition may have this type. Before SPIR-V 1.4 a vector
    /// needs a vector of conditions.
    pub fn can_select(&self, g: &Globals, ty: Type) -> bool {
        let simple = g.scalar_width(ty).is_some() || matches!(g.shape(ty), Shape::Pointer { .. });
        self.can_phi(g, ty)
            && !g.traits(ty).has(Traits::EXOTIC)
            && (simple || g.version >= Version::new(1, 4))
    }

    /// Whether a float instruction may be rewritten in ways that can change its bits, as far as
    /// Vulkan allows: no NaN, infinity or signed zero is assumed to matter, and it may be regrouped.
    #[inline]
    pub fn may_relax_float(&self, f: &Function, inst: Inst) -> bool {
        let decor = f.decor(inst);
        !self.features.strict_floats && !decor.has(Decor::NO_CONTRACTION) && !decor.has_others()
    }
}
