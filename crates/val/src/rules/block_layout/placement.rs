//! Offsets, strides, sizes and alignments, by the section "Offset and Stride Assignment" of Vulkan.
//!
//! Each struct is measured and checked once for each set of rules, members before their parents.

use crate::prelude::*;
use Decoration as D;
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Rules {
    Scalar,
    /// As GLSL's std430.
    Base,
    /// As GLSL's std140.
    Extended,
}

#[derive(Clone, Copy)]
struct Extent {
    /// Up to the last byte in use; 0 if not known.
    size: u64,
    alignment: u64,
    /// Bit `n` is set if a vector in it would straddle 16 bytes, were it placed at `n` modulo 16.
    straddles: u16,
}

/// What a member's decorations say of the matrices in it.
#[derive(Clone, Copy)]
struct Matrices {
    stride: u64,
    is_row_major: bool,
}

pub(super) struct Layouts<'a> {
    cx: &'a Cx<'a>,
    rules: Rules,
    is_in_heap: bool,
    /// The structs that have been checked.
    structs: FxHashMap<(Rules, Id), Extent>,
}

impl<'a> Layouts<'a> {
    pub fn new(cx: &'a Cx<'a>) -> Self {
        Layouts { cx, rules: Rules::Base, is_in_heap: false, structs: Default::default() }
    }

    pub fn check(&mut self, root: Ty<'a>, rules: Rules, class: StorageClass) -> Check {
        (self.rules, self.is_in_heap) = (rules, class == StorageClass::UniformConstant);
        self.measure(root).map_err(|fault| {
            fault.with_note(format_args!("{rules:?} alignment applies in {class}"))
        })
    }

    fn measure(&mut self, root: Ty<'a>) -> Check {
        let mut stack = vec![(root.without_arrays(), false)];
        while let Some((ty, has_members_done)) = stack.pop() {
            if !ty.is_struct() || self.structs.contains_key(&(self.rules, ty.id())) {
                continue;
            }
            if has_members_done {
                let extent = self.structure(ty);
                // A faulty struct is reported once.
                let known =
                    *extent.as_ref().unwrap_or(&Extent { size: 0, alignment: 1, straddles: 0 });
                self.structs.insert((self.rules, ty.id()), known);
                extent?;
            } else {
                stack.push((ty, true));
                let members =
                    ty.members().enumerate().filter(|&(at, _)| !self.is_passed_over(ty, at));
                stack.extend(members.map(|(_, member)| (member.without_arrays(), false)));
            }
        }
        let extent = self.extent(root, None)?;
        ensure!(
            extent.straddles & 1 == 0,
            "a vector in {root} improperly straddles a multiple of 16 bytes"
        );
        Ok(())
    }

    fn is_relaxed(&self) -> bool {
        self.cx.options.relax_block_layout || self.cx.is_vulkan_from(1)
    }

    fn aggregate_alignment(&self, alignment: u64) -> u64 {
        if self.rules == Rules::Extended { alignment.next_multiple_of(16) } else { alignment }
    }

    fn vector(&self, component: Ty, count: u32) -> Extent {
        let unit = u64::from(component.largest_scalar().max(1));
        let size = unit * u64::from(count);
        if self.rules == Rules::Scalar || count <= 1 {
            return Extent { size, alignment: unit, straddles: 0 };
        }
        // Without the relaxed layout, the alignment alone places a vector.
        let straddles = match size {
            _ if !self.is_relaxed() => 0,
            17.. => !1,
            _ => (!0u32 << (17 - size)) as u16,
        };
        Extent { size, alignment: unit * if count == 2 { 2 } else { 4 }, straddles }
    }

    /// The alignment that a member's own offset needs.
    fn member_alignment(&self, member: Ty, extent: Extent) -> u64 {
        let is_loose = self.is_relaxed() && member.is_vector();
        if is_loose { self.vector(member.element(), 1).alignment } else { extent.alignment }
    }

    fn descriptor(&self, ty: Ty) -> Option<crate::DescriptorLayout> {
        let options = self.cx.options;
        match ty.op() {
            Op::TypeSampler => options.sampler_descriptor_layout,
            Op::TypeImage | Op::TypeSampledImage => options.image_descriptor_layout,
            Op::TypeTensorARM => options.tensor_descriptor_layout,
            Op::TypeBufferEXT | Op::TypeAccelerationStructureKHR => {
                options.buffer_descriptor_layout
            }
            _ => None,
        }
    }

    /// The value of an id that gives an offset or a stride, unless only the device knows it.
    fn value(&self, id: Id) -> Option<u64> {
        match self.cx.def(id)? {
            def if def.op() == Op::ConstantSizeOfEXT => {
                let layout = self.descriptor(self.cx.ty(def.arg(0)))?;
                Some(u64::from(layout.size).next_multiple_of(layout.alignment.into()))
            }
            _ => self.cx.int_constant(id),
        }
    }

    /// spirv-val does not look at a member whose offset only the device knows.
    fn is_passed_over(&self, parent: Ty, at: usize) -> bool {
        let cx = self.cx;
        let by_id = || cx.member_decoration(parent.id(), at as u32, D::OffsetIdEXT);
        cx.has(Capability::DescriptorHeapEXT)
            && !cx.is_strict()
            && by_id().is_some_and(|id| self.value(id).is_none())
    }

    /// A type that is not an array. Structs in it have been measured.
    fn leaf(&self, ty: Ty, matrices: Option<Matrices>) -> Check<Extent> {
        let unknown = Extent { size: 0, alignment: 1, straddles: 0 };
        Ok(match (ty.op(), matrices) {
            (Op::TypeStruct, _) => {
                self.structs.get(&(self.rules, ty.id())).copied().unwrap_or(unknown)
            }
            (Op::TypeMatrix, Some(Matrices { stride, is_row_major })) => {
                let (columns, rows) = (ty.count(), ty.element().count());
                let (count, length) = if is_row_major { (rows, columns) } else { (columns, rows) };
                let line = self.vector(ty.scalar(), length);
                let alignment = self.aggregate_alignment(line.alignment);
                ensure!(
                    stride % alignment == 0,
                    "the stride {stride} of the matrix {ty} is not a multiple of its alignment, {alignment}"
                );
                ensure!(
                    stride >= line.size,
                    "the stride {stride} of the matrix {ty} is less than the {} bytes of its vectors",
                    line.size
                );
                let last = if is_row_major { line.size } else { stride };
                Extent { size: u64::from(count - 1) * stride + last, alignment, straddles: 0 }
            }
            _ if ty.is_vector() => self.vector(ty.element(), ty.count()),
            _ if ty.is_number() || ty.is_pointer() => self.vector(ty, 1),
            _ => match self.descriptor(ty) {
                Some(it) => {
                    Extent { size: it.size.into(), alignment: it.alignment.into(), ..unknown }
                }
                None => self.bindless_handle(ty).map_or(unknown, |size| Extent {
                    size,
                    alignment: size,
                    ..unknown
                }),
            },
        })
    }

    /// The bytes in an image or sampler that is stored as a number.
    fn bindless_handle(&self, ty: Ty) -> Option<u64> {
        let bits = self.cx.bindless_bits.filter(|_| ty.contains(Contains::IMAGE))?;
        Some(u64::from(bits / 8).max(1))
    }

    fn extent(&self, ty: Ty, matrices: Option<Matrices>) -> Check<Extent> {
        let levels = std::iter::successors(Some(ty), |ty| Some(ty.element()));
        let arrays: smallvec::SmallVec<[Ty; 4]> = levels.take_while(|ty| ty.is_array()).collect();
        let mut leaf = self.leaf(ty.without_arrays(), matrices)?;
        // Only a vector that is itself a member can straddle.
        if ty.is_array() && ty.without_arrays().is_vector() {
            leaf.straddles = 0;
        }
        arrays.into_iter().rev().try_fold(leaf, |element, array| self.array(array, element))
    }

    fn array(&self, ty: Ty, element: Extent) -> Check<Extent> {
        let alignment = self.aggregate_alignment(element.alignment);
        let literal = self.cx.decoration(ty.id(), D::ArrayStride).map(u64::from);
        let by_id = self.cx.decoration(ty.id(), D::ArrayStrideIdEXT);
        ensure!(
            literal.is_some()
                || by_id.is_some()
                || ty.element().is_block()
                || (ty.element().is_descriptor() && !self.is_in_heap),
            "the array {ty} needs an ArrayStride"
        );
        let Some(stride) = literal.or_else(|| self.value(by_id?)) else {
            return Ok(Extent { size: 0, alignment, ..element });
        };
        ensure!(stride > 0, "the stride of the array {ty} must be above 0");
        ensure!(
            stride % alignment == 0,
            "the stride {stride} of the array {ty} is not a multiple of its alignment, {alignment}"
        );
        ensure!(
            stride >= element.size,
            "the stride {stride} of the array {ty} is less than the {} bytes of an element",
            element.size
        );
        let length = ty.array_length();
        let offsets = (0..length.unwrap_or(1).min(16)).map(|at| at * (stride % 16));
        let straddles =
            offsets.fold(0, |all, offset| all | element.straddles.rotate_right(offset as u32));
        let size = length.map_or(0, |length| {
            length
                .saturating_sub(1)
                .saturating_mul(stride)
                .saturating_add(element.size)
                .min(1 << 62)
        });
        Ok(Extent { size, alignment, straddles })
    }

    /// A member's offset, where known, and its extent.
    fn member(&self, parent: Ty, at: usize, ty: Ty) -> Check<(Option<u64>, Extent)> {
        let decorations = self.cx.member_decorations(parent.id(), at as u32);
        let get = |kind| decorations.iter().find(|it| it.kind == kind).map(Decorated::value);
        let (literal, by_id) = (get(D::Offset), get(D::OffsetIdEXT));
        // glslang gives no offset to the counter of a buffer that is passed to a function.
        let is_counter = self.cx.options.will_be_legalized && parent.members().len() == 1;
        ensure!(
            literal.or(by_id).is_some() || is_counter,
            "member {at} of {parent} needs an Offset"
        );
        let mut matrices = None;
        if ty.without_arrays().is_matrix() {
            let is_row_major = get(D::RowMajor).is_some();
            ensure!(
                is_row_major || get(D::ColMajor).is_some(),
                "the matrix in member {at} of {parent} needs RowMajor or ColMajor"
            );
            let Some(stride) = get(D::MatrixStride) else {
                bail!("the matrix in member {at} of {parent} needs a MatrixStride")
            };
            matrices = Some(Matrices { stride: stride.into(), is_row_major });
        }
        // spirv-val takes the highest offset for one that is not known.
        let literal = literal.filter(|&offset| offset != u32::MAX || self.cx.is_strict());
        Ok((literal.map(u64::from).or_else(|| self.value(by_id?)), self.extent(ty, matrices)?))
    }

    fn structure(&self, ty: Ty) -> Check<Extent> {
        let mut whole = Extent { size: 0, alignment: 1, straddles: 0 };
        let mut members = Vec::with_capacity(ty.args().len());
        for (at, member) in ty.members().enumerate().filter(|&(at, _)| !self.is_passed_over(ty, at))
        {
            let (offset, extent) = self.member(ty, at, member)?;
            // The relaxed layout does not lower the alignment of a struct, but spirv-val lets it.
            let alignment = if self.cx.is_strict() {
                extent.alignment
            } else {
                self.member_alignment(member, extent)
            };
            whole.alignment = whole.alignment.max(alignment);
            members.extend(offset.map(|offset| (offset, at, member, extent)));
        }
        members.sort_by_key(|member| member.0);
        let mut free = 0;
        for (position, &(offset, at, member, extent)) in members.iter().enumerate() {
            let alignment = self.member_alignment(member, extent);
            ensure!(
                offset % alignment == 0,
                "member {at} of {ty} has the offset {offset}, which is not a multiple of its alignment, {alignment}"
            );
            ensure!(
                offset >= free,
                "member {at} of {ty} has the offset {offset}, but the member before it takes the bytes up to {free}"
            );
            ensure!(
                member.op() != Op::TypeRuntimeArray || position + 1 == members.len(),
                [standalone!("OpTypeRuntimeArray-04680")] "the runtime array in {ty} must have the highest offset"
            );
            whole.size = offset + extent.size;
            whole.straddles |= extent.straddles.rotate_right((offset % 16) as u32);
            let is_padded =
                self.rules != Rules::Scalar && (member.is_struct() || member.is_array());
            free =
                if is_padded { whole.size.next_multiple_of(extent.alignment) } else { whole.size };
        }
        whole.alignment = self.aggregate_alignment(whole.alignment);
        Ok(whole)
    }
}
