//! The one place that says what a pass may do with an instruction.

mod effects;
mod features;
mod memory;
mod opcodes;
mod summary;
mod variables;

pub use effects::Effect;
pub use features::Features;
pub use memory::{Address, Root, Touch};
pub use opcodes::{Mark, effect_of_op};

use crate::CallGraph;
use spirula_graph::SideMap;
use spirula_ir::{Decor, Function, Global, Globals, Inst, Module, Shape, Traits, Type, Value};
use spirula_spirv::{Op, StorageClass, Version};
use summary::Summary;
use variables::Variables;

/// How far away an earlier, equal instruction may be and still stand in for a later one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    Never,
    SameBlock,
    /// It dominates the later one, and every loop around it is also around the later one. Then all
    /// invocations that reach the later one ran the earlier one together.
    SameIteration,
    /// It dominates the later one.
    Dominating,
}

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
            variables: Variables::new(g, &features),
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

    /// Whether it must keep its set of active invocations: it may not move to, or be copied into,
    /// blocks that another set of invocations runs.
    pub fn is_convergent(&self, f: &Function, g: &Globals, inst: Inst) -> bool {
        match self.effect(f, g, inst) {
            Effect::Quad
            | Effect::Subgroup
            | Effect::Observe
            | Effect::Barrier
            | Effect::Unknown => true,
            Effect::Call => self.summary(f, inst).convergent,
            // A gather with a bias takes derivatives.
            Effect::Sample => {
                let mask = f.args(inst).iter().find_map(|arg| arg.literal());
                mask.is_some_and(|mask| mask & spirula_spirv::ImageOperands::Bias.0 != 0)
            }
            _ => f.ty(inst).is_some_and(|ty| {
                matches!(g[ty].op, Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV)
            }),
        }
    }

    /// Whether it may move from inside a loop construct to after it, as far as descriptors go.
    /// Invocations leave at different times, so an index that is uniform in an iteration, as in a
    /// "waterfall" loop, need not be afterwards.
    pub fn can_leave_loop(&self, f: &Function, g: &Globals, inst: Inst) -> bool {
        let mut work: smallvec::SmallVec<[Value; 8]> = f.args(inst).into();
        work.push(inst.into());
        while let Some(value) = work.pop() {
            let Some((def, ty)) = value.local().and_then(|def| Some((def, f.ty(def)?))) else {
                continue;
            };
            if g.storage_class(ty).is_some() {
                if Address::of(f, g, value).has_uniform_index(f, g) {
                    return false;
                }
            } else if g.traits(ty).has(Traits::OPAQUE) {
                match f.op(def) {
                    Op::Load | Op::SampledImage | Op::Image => work.extend_from_slice(f.args(def)),
                    _ => return false,
                }
            }
        }
        true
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
            && self.is_read_only(f, g, &Address::of(f, g, f.arg(inst, 0)))
    }

    /// Whether it gives the same result wherever its operands are available, and has no effect. Then
    /// it may move to any block that runs only if its own did, or that always leads to its own.
    pub fn can_sink(&self, f: &Function, g: &Globals, inst: Inst) -> bool {
        let is_timeless = match self.effect(f, g, inst) {
            Effect::Pure | Effect::Partial | Effect::Sample => true,
            Effect::Load => self.is_constant_load(f, g, inst),
            _ => false,
        };
        is_timeless && !self.is_convergent(f, g, inst)
    }

    /// Whether it may also run where it did not before: [`Legality::can_sink`], and no operand can
    /// make it undefined behaviour. A load of a descriptor, or through one, stays behind its guard
    /// only if an index is not constant; Vulkan requires statically used descriptors to be valid.
    pub fn can_speculate(&self, f: &Function, g: &Globals, inst: Inst) -> bool {
        self.can_sink(f, g, inst) && self.is_total(f, g, inst)
    }

    /// Whether running it is never undefined behaviour, whatever its operands that are not constant.
    pub fn is_total(&self, f: &Function, g: &Globals, inst: Inst) -> bool {
        let args = f.args(inst);
        let divisor_avoids = |also_minus_one: bool| {
            let safe = |value| {
                g.signed_value(value).is_some_and(|by| by != 0 && !(also_minus_one && by == -1))
            };
            match g.constant(args[1]) {
                Some(spirula_ir::Constant::Composite(parts)) => parts.iter().copied().all(safe),
                _ => safe(args[1]),
            }
        };
        match f.op(inst) {
            Op::UDiv | Op::UMod => divisor_avoids(false),
            Op::SDiv | Op::SRem | Op::SMod => divisor_avoids(true),
            Op::AccessChain | Op::InBoundsAccessChain => {
                self.is_in_bounds(f, g, &Address::of(f, g, inst.into()))
            }
            Op::Load => self.is_in_bounds(f, g, &Address::of(f, g, args[0])),
            _ => {
                self.effect(f, g, inst) == Effect::Pure
                    && !f.decor(inst).has(Decor::NO_SIGNED_WRAP.with(Decor::NO_UNSIGNED_WRAP))
            }
        }
    }

    /// Whether an address is certain to be valid: a variable, and constant indices within its type.
    /// An element of a descriptor array is not, since it may be unbound.
    pub fn is_in_bounds(&self, f: &Function, g: &Globals, address: &Address) -> bool {
        self.is_in_bounds_given(f, g, address, |index| g.int_value(index))
    }

    /// The same, where `greatest` knows a limit for an index that is never negative.
    pub fn is_in_bounds_given(
        &self,
        f: &Function,
        g: &Globals,
        address: &Address,
        greatest: impl Fn(Value) -> Option<u64>,
    ) -> bool {
        let step = |ty, &index: &Value| {
            let index = u32::try_from(greatest(index)?).ok()?;
            (index < g.member_count(ty)?).then(|| g.member_type(ty, index))?
        };
        let root = f.type_of(g, address.root.value()).and_then(|ty| g.pointee(ty));
        let picks_descriptor =
            address.class == StorageClass::UniformConstant || address.descriptor_depth(f, g) > 0;
        matches!(address.root, Root::Local(_) | Root::Global(_))
            && (address.path.is_empty() || !picks_descriptor)
            && root.and_then(|root| address.path.iter().try_fold(root, step)).is_some()
    }

    /// Whether it may be copied, with each invocation running one of the copies where it ran the
    /// original. A convergent instruction also needs the same invocations to stay together.
    pub fn can_duplicate(&self, f: &Function, inst: Inst) -> bool {
        !matches!(
            f.op(inst),
            Op::BeginInvocationInterlockEXT
                | Op::EndInvocationInterlockEXT
                | Op::Variable
                | Op::UntypedVariableKHR
        )
    }

    /// When an earlier instruction with the same opcode, type and operands may stand in for it.
    /// Loads of writable memory are not covered: they depend on the stores in between.
    pub fn can_merge(&self, f: &Function, g: &Globals, inst: Inst) -> Reach {
        let reach = match self.effect(f, g, inst) {
            Effect::Phi => Reach::SameBlock,
            Effect::Quad => Reach::SameIteration,
            Effect::Pure | Effect::Partial | Effect::Sample if self.is_convergent(f, g, inst) => {
                Reach::SameBlock
            }
            Effect::Pure | Effect::Partial | Effect::Sample => Reach::Dominating,
            Effect::Load if self.is_constant_load(f, g, inst) => Reach::Dominating,
            _ => Reach::Never,
        };
        if self.stays_with_users(f, g, inst) { reach.min(Reach::SameBlock) } else { reach }
    }

    /// Whether its result must be used in its own block: a sampled image, or an image or sampler
    /// loaded from a descriptor. Passes may break this for a while; the driver restores it.
    pub fn stays_with_users(&self, f: &Function, g: &Globals, inst: Inst) -> bool {
        let is_handle = || {
            f.ty(inst).is_some_and(|ty| {
                matches!(g[ty].op, Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage)
            })
        };
        let from_descriptor = || {
            f.type_of(g, f.arg(inst, 0)).and_then(|ty| g.storage_class(ty))
                == Some(StorageClass::UniformConstant)
        };
        f.op(inst) == Op::SampledImage
            || (f.op(inst) == Op::Load && is_handle() && from_descriptor())
    }

    /// The decorations for one instruction that stands in for two equal ones; `None` if they may
    /// not be merged. Promises that only one made are dropped, and restrictions of either are kept.
    pub fn merged_decor(&self, a: Decor, b: Decor) -> Option<Decor> {
        const PROMISES: Decor =
            Decor::RELAXED_PRECISION.with(Decor::NO_SIGNED_WRAP).with(Decor::NO_UNSIGNED_WRAP);
        let same_others = a.without(Decor::FLAGS) == b.without(Decor::FLAGS);
        same_others.then(|| a.with(b).without(PROMISES).with(a.only(b).only(PROMISES)))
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
