//! Operands that must be the same in all invocations that run an instruction together.
//!
//! A descriptor index without `NonUniform`, an index into push constants and a value decorated
//! `Uniform` are uniform only where they stand: behind the test that picked one value, or in one
//! iteration of a loop. Fewer invocations may run such an instruction together, but never others.
//! `NonUniform` lifts that only in a module with the capability for that kind of descriptor.

use super::Legality;
use super::memory::descriptor_arrays;
use spirula_ir::{Function, Globals, Inst, Traits, Type, Value, Views, ViewsAt};
use spirula_spirv::{Capability, Decoration, Dim, Op, StorageClass};

/// How many definitions of a pointer or a handle are looked at. One with more counts as picked.
const MAX_STEPS: u32 = 16;

/// An access chain of any form.
struct Chain<'a> {
    base: Value,
    /// What `base` points to.
    ty: Option<Type>,
    /// Whether the first index steps from one `ty` to another.
    has_element: bool,
    indices: &'a [Value],
}

impl Chain<'_> {
    fn of<'a>(f: &'a Function, g: &Globals, inst: Inst) -> Option<Chain<'a>> {
        let (is_typed, has_element) = match f.op(inst) {
            Op::AccessChain | Op::InBoundsAccessChain => (true, false),
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => (true, true),
            Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR => (false, false),
            Op::UntypedPtrAccessChainKHR | Op::UntypedInBoundsPtrAccessChainKHR => (false, true),
            _ => return None,
        };
        let (&base, indices) = f.args(inst).get(usize::from(!is_typed)..)?.split_first()?;
        let ty = match is_typed {
            true => f.type_of(g, base).and_then(|ty| g.pointee(ty)),
            false => f.as_untyped_chain(inst).base_type(),
        };
        Some(Chain { base, ty, has_element, indices })
    }

    /// Whether one of the indices that must be uniform is computed.
    fn picks(&self, g: &Globals, class: StorageClass) -> bool {
        let count = match class {
            StorageClass::UniformConstant | StorageClass::PushConstant => self.indices.len(),
            _ => (self.ty.and_then(|ty| descriptor_arrays(g, ty)))
                .map_or(0, |arrays| arrays + usize::from(self.has_element)),
        };
        self.indices.iter().take(count).any(|index| index.local().is_some())
    }

    /// Whether the module lets invocations pick different descriptors of this kind.
    fn may_diverge(&self, g: &Globals, class: StorageClass) -> bool {
        let needed = self.ty.and_then(|ty| capability_to_diverge(g, class, g.without_arrays(ty)));
        needed.is_none_or(|needed| g.capabilities.contains(&needed))
    }
}

/// `None` for a descriptor that needs none, such as an acceleration structure.
fn capability_to_diverge(g: &Globals, class: StorageClass, element: Type) -> Option<Capability> {
    use Capability as C;
    let image = match g[element].op {
        Op::TypeSampler => return Some(C::SampledImageArrayNonUniformIndexing),
        Op::TypeSampledImage => g[element].as_type_sampled_image().image_type()?,
        Op::TypeImage => element,
        _ if class == StorageClass::UniformConstant => return None,
        _ if class == StorageClass::Uniform && g.has_decoration(element, Decoration::Block) => {
            return Some(C::UniformBufferArrayNonUniformIndexing);
        }
        _ => return Some(C::StorageBufferArrayNonUniformIndexing),
    };
    if g[image].op != Op::TypeImage {
        return None;
    }
    let image = g[image].as_type_image();
    let is_storage = image.sampled() == 2;
    Some(match (image.dim(), is_storage) {
        (Dim::SubpassData, _) => C::InputAttachmentArrayNonUniformIndexing,
        (Dim::Buffer, true) => C::StorageTexelBufferArrayNonUniformIndexing,
        (Dim::Buffer, false) => C::UniformTexelBufferArrayNonUniformIndexing,
        (_, true) => C::StorageImageArrayNonUniformIndexing,
        (_, false) => C::SampledImageArrayNonUniformIndexing,
    })
}

/// One search through the definitions of a pointer or a handle.
struct Search {
    /// The operand that it starts from is `NonUniform`.
    is_marked: bool,
    fuel: u32,
}

impl Legality {
    /// Whether it is right only if some operand, or its result, is uniform where it stands.
    pub(super) fn relies_on_uniformity(&self, f: &Function, g: &Globals, inst: Inst) -> bool {
        let decor = f.decor(inst);
        let is_promised = decor.has_others()
            && (g.decor_has(decor, Decoration::Uniform)
                || g.decor_has(decor, Decoration::UniformId));
        if is_promised {
            return true;
        }
        match f.op(inst) {
            Op::FunctionCall if self.summary(f, inst).relies_on_uniformity => true,
            // These only pass a value on. Its users are asked for themselves.
            Op::Phi | Op::FunctionParameter => false,
            _ if Chain::of(f, g, inst).is_some() => self.is_picked(f, g, inst.into()),
            _ => f.args(inst).iter().any(|&arg| self.is_picked(f, g, arg)),
        }
    }

    /// Whether a pointer or a handle may stem from an index that must be uniform.
    pub fn is_picked(&self, f: &Function, g: &Globals, value: Value) -> bool {
        // Only the operand's own mark counts, and `NonUniform` does nothing for push constants.
        let is_marked = |def| {
            f.decor(def).is_non_uniform()
                && f.ty(def).and_then(|ty| g.storage_class(ty)) != Some(StorageClass::PushConstant)
        };
        self.variables.any_to_pick && {
            let is_marked = value.local().is_some_and(is_marked);
            self.is_picked_within(f, g, value, &mut Search { is_marked, fuel: MAX_STEPS })
        }
    }

    fn is_picked_within(
        &self,
        f: &Function,
        g: &Globals,
        value: Value,
        search: &mut Search,
    ) -> bool {
        use StorageClass as S;
        let Some((def, ty)) = value.local().and_then(|def| Some((def, f.ty(def)?))) else {
            return false;
        };
        let class = match g.storage_class(ty) {
            Some(it @ (S::UniformConstant | S::Uniform | S::StorageBuffer | S::Image)) => it,
            Some(S::PushConstant) => S::PushConstant,
            None if g.traits(ty).has(Traits::OPAQUE) => S::UniformConstant,
            _ => return false,
        };
        if class != S::PushConstant && !self.variables.any_descriptor_array {
            return false;
        }
        let Some(rest) = search.fuel.checked_sub(1) else { return true };
        search.fuel = rest;
        if let Some(chain) = Chain::of(f, g, def) {
            return (chain.picks(g, class) && !(search.is_marked && chain.may_diverge(g, class)))
                || self.is_picked_within(f, g, chain.base, search);
        }
        let from_descriptor = || {
            f.type_of(g, f.as_load(def).pointer()).and_then(|ty| g.storage_class(ty))
                == Some(S::UniformConstant)
        };
        let is_derived = match f.op(def) {
            Op::Load => from_descriptor(),
            Op::CopyObject | Op::Bitcast | Op::SampledImage | Op::Image => true,
            Op::ImageTexelPointer | Op::UntypedImageTexelPointerEXT => true,
            Op::BufferPointerEXT | Op::RawAccessChainNV => true,
            // A parameter, a phi, a select, or what a variable held: it may be any.
            _ => false,
        };
        if !is_derived {
            return !search.is_marked;
        }
        f.args(def).iter().any(|&arg| self.is_picked_within(f, g, arg, search))
    }
}
