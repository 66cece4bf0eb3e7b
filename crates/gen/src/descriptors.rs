//! Buffers and textures, alone and in arrays. Most are used in one place only, so that a run in which
//! that place is not reached leaves them untouched.

use crate::Generator;
use crate::builder::{Id, list};
use crate::interface::{MEMORY_DECORATIONS, Stage};
use crate::types::{Scalar, Ty};
use crate::uniformity::TABLE_LENGTH;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    UniformBuffer,
    ReadOnlyBuffer,
    /// Each invocation has its own part, so only compute shaders use one.
    WritableBuffer,
    CombinedTexture,
    /// With a sampler in a binding of its own.
    SeparateTexture,
}

#[derive(Clone, Copy)]
pub struct Resource {
    kind: Kind,
    is_array: bool,
    variable: Id,
    class: &'static str,
    /// The type behind one descriptor.
    ty: Id,
}

/// Which descriptor of a resource an access uses.
#[derive(Clone, Copy, PartialEq)]
enum Element {
    Only,
    Uniform(Id),
    NonUniform(Id),
}

impl Generator<'_, '_> {
    /// An integer from any kind of resource.
    pub(crate) fn read_resource(&mut self) -> Id {
        if self.interface.minor >= 3 && self.choices.one_in(8) {
            return self.read_at_address();
        }
        match self.element_choice() {
            Element::Uniform(index) => self.read_table(index),
            element => self.read(element),
        }
    }

    /// From an array that needs a uniform index.
    pub(crate) fn read_table(&mut self, index: Id) -> Id {
        if let Some(lookup) = self.lookup.filter(|_| self.choices.one_in(2)) {
            return self.out.emit("OpFunctionCall", &Ty::UINT, &[lookup, index]);
        }
        match self.choices.one_in(4) {
            true => self.read_push_constant(index),
            false => self.read(Element::Uniform(index)),
        }
    }

    /// One word by two pointers that differ only in `NonUniform`. The plain one is used where `index`
    /// is uniform, and the other in the `else` or after the `if`.
    pub(crate) fn read_both_ways(&mut self, index: Id, is_uniform: Id) {
        let element = Element::NonUniform(index);
        let kind = self.choices.pick(&[Kind::UniformBuffer, Kind::ReadOnlyBuffer]);
        let Resource { variable, class, .. } = self.resource(kind, element);
        let zeros = vec![self.out.uint(0); if kind == Kind::UniformBuffer { 3 } else { 2 }];
        let pointer = self.out.pointer(class, &Ty::UINT);
        let chain = format!("OpAccessChain {pointer} {variable} {index} {}", list(&zeros));
        let read = |this: &mut Self, pointer: Id| {
            let value = this.out.emit("OpLoad", &Ty::UINT, &[pointer]);
            this.accumulate(value);
        };
        let read_marked = |this: &mut Self| {
            let marked = this.out.value(&chain);
            this.mark(marked, element, true);
            read(this, marked);
        };
        let early = self.choices.one_in(2).then(|| self.out.value(&chain));
        let read_plain = |this: &mut Self| {
            let plain = early.unwrap_or_else(|| this.out.value(&chain));
            read(this, plain);
        };
        if self.choices.one_in(2) {
            self.if_else(is_uniform, read_plain, read_marked);
        } else {
            self.only_if(is_uniform, read_plain);
            read_marked(self);
        }
    }

    pub(crate) fn write_resource(&mut self, value: Id) {
        if self.interface.minor >= 3 && self.choices.one_in(2) {
            return self.write_at_address(value);
        }
        let element = self.element_choice();
        let resource = self.resource(Kind::WritableBuffer, element);
        let pointer = self.word_in(resource, element);
        if self.choices.one_in(4) {
            let (device, relaxed) = (self.out.uint(1), self.out.uint(0));
            self.out.emit("OpAtomicIAdd", &Ty::UINT, &[pointer, device, relaxed, value]);
        } else {
            self.out.store(pointer, value);
        }
    }

    fn element_choice(&mut self) -> Element {
        match self.choices.below(3) {
            0 => Element::Only,
            1 => Element::Uniform(self.uniform_index()),
            _ => Element::NonUniform(self.varying_index()),
        }
    }

    fn read(&mut self, element: Element) -> Id {
        use Kind::*;
        let writable = match self.interface.stage {
            Stage::Compute { .. } => WritableBuffer,
            Stage::Fragment { .. } => CombinedTexture,
        };
        let kinds = [
            UniformBuffer,
            UniformBuffer,
            ReadOnlyBuffer,
            writable,
            CombinedTexture,
            SeparateTexture,
        ];
        let kind = self.choices.pick(&kinds);
        let resource = self.resource(kind, element);
        if matches!(kind, CombinedTexture | SeparateTexture) {
            return self.sample(resource, element);
        }
        let pointer = self.word_in(resource, element);
        self.out.emit("OpLoad", &Ty::UINT, &[pointer])
    }

    /// An earlier one or a new one.
    fn resource(&mut self, kind: Kind, element: Element) -> Resource {
        self.require_indexing(kind, element);
        let is_array = element != Element::Only;
        let earlier = self.resources.iter().rfind(|it| (it.kind, it.is_array) == (kind, is_array));
        if let Some(&earlier) = earlier.filter(|_| !self.choices.one_in(2)) {
            return earlier;
        }
        let (class, ty) = self.descriptor_type(kind);
        let length = self.out.uint(TABLE_LENGTH);
        let whole = match is_array {
            false => ty,
            true if self.choices.one_in(4) => {
                self.require_extension("SPV_EXT_descriptor_indexing", 5);
                self.out.capabilities.insert("RuntimeDescriptorArray");
                self.out.intern(format!("OpTypeRuntimeArray {ty}"))
            }
            true => self.out.intern(format!("OpTypeArray {ty} {length}")),
        };
        let variable = self.new_binding(class, whole);
        if kind == Kind::WritableBuffer {
            let aliasing = self.choices.pick(&["", "", "Restrict", "Aliased"]);
            let decorations = [aliasing, self.choices.pick(&MEMORY_DECORATIONS)];
            for decoration in decorations.into_iter().filter(|name| !name.is_empty()) {
                self.out.decorate(variable, decoration);
            }
        }
        let resource = Resource { kind, is_array, variable, class, ty };
        self.resources.push(resource);
        resource
    }

    fn new_binding(&mut self, class: &'static str, ty: Id) -> Id {
        let binding = self.interface.next_binding;
        self.interface.next_binding += 1;
        let mut declarer = self.interface.declarer(&mut self.out);
        let variable = declarer.global(class, ty, None);
        declarer.bind(variable, binding);
        variable
    }

    fn descriptor_type(&mut self, kind: Kind) -> (&'static str, Id) {
        let element = match kind {
            Kind::CombinedTexture => return ("UniformConstant", self.texture_types()[1]),
            Kind::SeparateTexture => return ("UniformConstant", self.texture_types()[0]),
            Kind::UniformBuffer => Ty::Basic(Scalar::UINT, 4),
            Kind::ReadOnlyBuffer | Kind::WritableBuffer => Ty::UINT,
        };
        let mut declarer = self.interface.declarer(&mut self.out);
        let block = declarer.block(element, kind == Kind::WritableBuffer);
        (block.class, block.pointer)
    }

    /// Without and with a sampler. The texels are integers, which compare exactly.
    fn texture_types(&mut self) -> [Id; 2] {
        let uint = self.out.ty(&Ty::UINT);
        let image = self.out.intern(format!("OpTypeImage {uint} 2D 0 0 0 1 Unknown"));
        [image, self.out.intern(format!("OpTypeSampledImage {image}"))]
    }

    fn require_indexing(&mut self, kind: Kind, element: Element) {
        let [dynamic, non_uniform] = match kind {
            Kind::UniformBuffer => {
                ["UniformBufferArrayDynamicIndexing", "UniformBufferArrayNonUniformIndexing"]
            }
            Kind::ReadOnlyBuffer | Kind::WritableBuffer => {
                ["StorageBufferArrayDynamicIndexing", "StorageBufferArrayNonUniformIndexing"]
            }
            Kind::CombinedTexture | Kind::SeparateTexture => {
                ["SampledImageArrayDynamicIndexing", "SampledImageArrayNonUniformIndexing"]
            }
        };
        self.out.capabilities.extend((element != Element::Only).then_some(dynamic));
        if let Element::NonUniform(_) = element {
            self.require_extension("SPV_EXT_descriptor_indexing", 5);
            self.out.capabilities.extend(["ShaderNonUniform", non_uniform]);
        }
    }

    /// Vulkan needs `NonUniform` on the operand of the access. Front ends differ on the steps to it.
    fn mark(&mut self, id: Id, element: Element, is_operand: bool) -> Id {
        if matches!(element, Element::NonUniform(_)) && (is_operand || !self.choices.one_in(2)) {
            self.out.decorate(id, "NonUniform");
        }
        id
    }

    fn element_index(&mut self, element: Element) -> Option<Id> {
        match element {
            Element::Only => None,
            Element::NonUniform(index) if self.choices.one_in(2) => {
                let copy = self.out.emit("OpCopyObject", &Ty::UINT, &[index]);
                Some(self.mark(copy, element, true))
            }
            Element::Uniform(index) | Element::NonUniform(index) => Some(index),
        }
    }

    /// A pointer to one descriptor.
    fn descriptor(&mut self, resource: Resource, element: Element) -> Id {
        let Some(index) = self.element_index(element) else { return resource.variable };
        let Resource { class, ty, variable, .. } = resource;
        let pointer = self.out.intern(format!("OpTypePointer {class} {ty}"));
        let chain = self.out.value(&format!("OpAccessChain {pointer} {variable} {index}"));
        self.mark(chain, element, false)
    }

    /// The index of one of the first few words in this invocation's part of a buffer.
    pub(crate) fn own_word(&mut self) -> Id {
        let at = if self.choices.one_in(3) { self.index(2) } else { self.out.uint(0) };
        match self.interface.results[0].first {
            Some(first) => self.out.emit("OpIAdd", &Ty::UINT, &[first, at]),
            None => at,
        }
    }

    /// A pointer to an integer in a buffer, by one access chain or two.
    fn word_in(&mut self, resource: Resource, element: Element) -> Id {
        let (base, mut indices) = match self.choices.one_in(3) {
            true => (self.descriptor(resource, element), Vec::new()),
            false => (resource.variable, Vec::from_iter(self.element_index(element))),
        };
        indices.push(self.out.uint(0));
        match resource.kind {
            Kind::UniformBuffer => {
                indices.extend([1, 2].map(|n| self.out.uint(self.choices.below(n))))
            }
            Kind::ReadOnlyBuffer => indices.push(self.out.uint(self.choices.below(2))),
            _ => indices.push(self.own_word()),
        }
        let pointer = self.out.pointer(resource.class, &Ty::UINT);
        let chain = self.out.value(&format!("OpAccessChain {pointer} {base} {}", list(&indices)));
        self.mark(chain, element, true)
    }

    /// One component of a sample or of a texel.
    fn sample(&mut self, resource: Resource, element: Element) -> Id {
        let [image_type, sampled_type] = self.texture_types();
        let (fetches, is_combined) =
            (self.choices.one_in(3), resource.kind == Kind::CombinedTexture);
        let pointer = self.descriptor(resource, element);
        let mut handle = self.out.value(&format!("OpLoad {} {pointer}", resource.ty));
        if fetches == is_combined {
            self.mark(handle, element, false);
            let text = match is_combined {
                true => format!("OpImage {image_type} {handle}"),
                false => format!("OpSampledImage {sampled_type} {handle} {}", self.sampler()),
            };
            handle = self.out.value(&text);
        }
        self.mark(handle, element, true);
        let scalar = if fetches { Scalar::Int { width: 32, signed: true } } else { Scalar::FLOAT };
        let at = self.out.splat(&Ty::Basic(scalar, 2), self.choices.below(2).into());
        let lod = format!("Lod {}", self.out.splat(&Ty::Basic(scalar, 1), 0));
        let has_quad = matches!(self.interface.stage, Stage::Fragment { .. }) && self.converged();
        let (op, lod) = match fetches {
            true => ("OpImageFetch", lod.as_str()),
            false if has_quad && self.choices.one_in(2) => ("OpImageSampleImplicitLod", ""),
            false => ("OpImageSampleExplicitLod", lod.as_str()),
        };
        let text = self.out.instruction(op, &Ty::Basic(Scalar::UINT, 4), &[handle, at]);
        let texel = self.out.value(&format!("{text} {lod}"));
        self.part(texel, &Ty::UINT, 0)
    }

    fn sampler(&mut self) -> Id {
        let ty = self.out.intern("OpTypeSampler".into());
        let variable = self.new_binding("UniformConstant", ty);
        self.out.value(&format!("OpLoad {ty} {variable}"))
    }
}
