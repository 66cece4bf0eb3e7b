//! Types, and where their scalars lie in registers and in memory.

use crate::error::{Result, Stop};
use crate::qualifiers::Qualifiers;
use rustc_hash::FxHashMap;
use spirula_scalar::Type;
use spirula_spirv::{BuiltIn, Dim, FPRoundingMode, Op, StorageClass};

/// The index of the instruction that declares a type.
pub type TypeId = u32;

/// The specification's limit for structs. It bounds all recursion over types.
pub const MAX_TYPE_DEPTH: u32 = 255;

/// The distance between the addresses of two descriptors of an array, as a power of two.
pub const DESCRIPTOR_SHIFT: u32 = 32;

#[derive(Clone, Debug)]
pub enum Shape {
    Scalar {
        signed: bool,
    },
    Vector {
        element: TypeId,
        count: u32,
    },
    Matrix {
        element: TypeId,
        count: u32,
    },
    /// Without a count, a runtime array.
    Array {
        element: TypeId,
        count: Option<u32>,
        stride: u32,
    },
    Struct(Vec<Member>),
    Pointer {
        class: StorageClass,
        pointee: Option<TypeId>,
        stride: u32,
    },
    /// An image, with or without a sampler.
    Image(Image),
    /// A sampler, an acceleration structure, a buffer's descriptor or a kernel's event.
    Handle,
    RayQuery,
    Void,
    Unsupported(Op),
}

#[derive(Clone, Copy, Debug)]
pub struct Image {
    pub texel: TypeId,
    pub dim: Dim,
    pub arrayed: bool,
    pub storage: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Member {
    pub ty: TypeId,
    pub first_slot: u32,
    pub decorations: Decorations,
}

/// The decorations of an id or a member that bear on execution.
#[derive(Clone, Copy, Debug, Default)]
pub struct Decorations {
    pub set: u32,
    pub binding: u32,
    pub location: Option<u32>,
    pub component: u32,
    pub blend_index: u32,
    pub built_in: Option<BuiltIn>,
    pub spec_id: Option<u32>,
    pub offset: u32,
    /// Of an array, a pointer or a matrix.
    pub stride: u32,
    pub row_major: bool,
    pub block: bool,
    pub buffer_block: bool,
    pub non_writable: bool,
    pub qualifiers: Qualifiers,
    pub precise: bool,
    pub relaxed: bool,
    pub rounding: Option<FPRoundingMode>,
    pub saturates: bool,
    /// The index of the instruction that gives it a name for linking.
    pub linkage: Option<u32>,
    pub packed: bool,
    pub per_task: bool,
    pub per_view: bool,
    pub non_uniform: bool,
    pub uniform: bool,
}

/// A type. Those that it contains were declared before it, so only pointers form cycles.
#[derive(Clone, Debug)]
pub struct TypeInfo {
    pub shape: Shape,
    /// How many scalars a value has, saturating. Pointers and handles count as one.
    pub slots: u32,
    /// The type of the first of them.
    pub scalar: Type,
    pub depth: u32,
    /// For a block 1, and for an array of blocks their number.
    pub blocks: u32,
}

impl TypeInfo {
    /// In place of an opcode: the type is an array or a matrix without elements.
    pub const NO_LENGTH: Op = Op::SpecConstantOp;

    pub const fn leaf(shape: Shape, scalar: Type) -> TypeInfo {
        TypeInfo { shape, slots: 1, scalar, depth: 0, blocks: 0 }
    }

    pub const fn unsupported(op: Op) -> TypeInfo {
        TypeInfo { shape: Shape::Unsupported(op), slots: 0, scalar: Type::I32, depth: 0, blocks: 0 }
    }
}

/// How the scalars of a type are placed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Packing {
    /// One after the other, this power of two apart.
    Dense(u32),
    /// As the layout decorations say.
    Explicit,
}

impl Packing {
    pub const REGISTERS: Packing = Packing::Dense(0);
    pub const SHARED: Packing = Packing::Dense(3);
}

/// A type with all that is needed to place its scalars: a matrix gets its layout from the member
/// that holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct View {
    pub ty: TypeId,
    pub packing: Packing,
    matrix_stride: u32,
    row_major: bool,
}

impl View {
    pub fn new(ty: TypeId, packing: Packing) -> View {
        View { ty, packing, matrix_stride: 0, row_major: false }
    }
}

/// The elements of a vector, a matrix or an array.
pub struct Elements {
    pub view: View,
    pub stride: u64,
    pub count: Option<u32>,
}

#[derive(Debug, Default)]
pub struct Types {
    by_index: Vec<TypeInfo>,
    /// How many of them, at the end, no instruction declares.
    added: usize,
    /// For each struct whose offsets do not ascend: the indices of its members, sorted by offset.
    by_offset: FxHashMap<TypeId, Vec<usize>>,
}

impl std::ops::Index<TypeId> for Types {
    type Output = TypeInfo;

    fn index(&self, ty: TypeId) -> &TypeInfo {
        static UNDECLARED: TypeInfo = TypeInfo::unsupported(Op::Nop);
        self.by_index.get(ty as usize).unwrap_or(&UNDECLARED)
    }
}

impl Types {
    /// `ty` must be above all that were declared so far.
    pub fn declare(&mut self, ty: TypeId, info: TypeInfo) {
        self.by_index.resize(ty as usize, TypeInfo::unsupported(Op::Nop));
        self.push(info);
    }

    fn push(&mut self, info: TypeInfo) -> TypeId {
        let ty = self.by_index.len() as TypeId;
        if let Shape::Struct(members) = &info.shape
            && !members.is_sorted_by_key(|member| member.decorations.offset)
        {
            let mut order: Vec<usize> = (0..members.len()).collect();
            order.sort_by_key(|&index| members[index].decorations.offset);
            self.by_offset.insert(ty, order);
        }
        self.by_index.push(info);
        ty
    }

    /// Makes a type that the module lacks, after all of its own were declared.
    pub fn add(&mut self, info: TypeInfo) -> TypeId {
        self.added += 1;
        self.push(info)
    }

    pub fn add_runtime_array(&mut self, element: TypeId, stride: u32) -> TypeId {
        let shape = Shape::Array { element, count: None, stride };
        self.add(TypeInfo { shape, slots: u32::MAX, ..self[element] })
    }

    pub fn is_declared(&self, ty: TypeId) -> bool {
        (ty as usize) < self.by_index.len() - self.added
    }

    pub fn supported(&self, ty: TypeId) -> Result<&TypeInfo> {
        match self[ty].shape {
            Shape::Unsupported(Op::Nop) => Err(Stop::malformed()),
            Shape::Unsupported(TypeInfo::NO_LENGTH) => Err(Stop::undefined(
                "the specialization constants make a length 0, negative or undefined",
            )),
            Shape::Unsupported(op) => Err(Stop::unsupported(format_args!("this {op}"))),
            _ => Ok(&self[ty]),
        }
    }

    pub fn is_signed(&self, ty: TypeId) -> bool {
        matches!(self[ty].shape, Shape::Scalar { signed: true })
    }

    /// The size of a scalar in bytes. A boolean takes a word.
    pub fn scalar_size(&self, ty: TypeId) -> u64 {
        byte_size(self[ty].scalar)
    }

    /// What an array of arrays holds; any other type itself.
    pub fn without_arrays(&self, mut ty: TypeId) -> TypeId {
        while let Shape::Array { element, .. } = self[ty].shape {
            ty = element;
        }
        ty
    }

    pub fn elements(&self, view: View) -> Option<Elements> {
        let size = self.scalar_size(view.ty);
        let matrix_stride = u64::from(view.matrix_stride);
        let (element, count, explicit) = match self[view.ty].shape {
            Shape::Vector { element, count } => {
                (element, Some(count), if view.row_major { matrix_stride } else { size })
            }
            Shape::Matrix { element, count } => {
                (element, Some(count), if view.row_major { size } else { matrix_stride })
            }
            Shape::Array { element, count, stride: 0 } => {
                (element, count, u64::from(self[element].blocks) << DESCRIPTOR_SHIFT)
            }
            Shape::Array { element, count, stride } => (element, count, stride.into()),
            _ => return None,
        };
        let stride = match view.packing {
            Packing::Dense(shift) => u64::from(self[element].slots) << shift,
            Packing::Explicit => explicit,
        };
        // Only the columns of a row-major matrix are strided, and a scalar has no layout.
        let plain = match self[element].shape {
            Shape::Vector { .. } => !view.row_major,
            ref shape => matches!(shape, Shape::Scalar { .. }),
        };
        let view =
            if plain { View::new(element, view.packing) } else { View { ty: element, ..view } };
        Some(Elements { view, stride, count })
    }

    fn member(&self, member: &Member, packing: Packing) -> (View, u64) {
        let Decorations { offset, stride, row_major, .. } = member.decorations;
        let mut view = View::new(member.ty, packing);
        if let Packing::Dense(shift) = packing {
            return (view, u64::from(member.first_slot) << shift);
        }
        if matches!(self[self.without_arrays(member.ty)].shape, Shape::Matrix { .. }) {
            (view.matrix_stride, view.row_major) = (stride, row_major);
        }
        (view, offset.into())
    }

    /// The index, the view and the offset of the last member of a struct that starts at or before `offset`.
    fn member_at(&self, view: View, members: &[Member], offset: u64) -> Option<(u64, View, u64)> {
        let is_before = |member: &Member| self.member(member, view.packing).1 <= offset;
        let index = match self.by_offset.get(&view.ty).filter(|_| view.packing == Packing::Explicit)
        {
            Some(order) => {
                order[order.partition_point(|&at| is_before(&members[at])).checked_sub(1)?]
            }
            None => members.partition_point(is_before).checked_sub(1)?,
        };
        let (child, at) = self.member(&members[index], view.packing);
        Some((index as u64, child, at))
    }

    /// A member or an element and its offset, if it is known to exist.
    pub fn child(&self, view: View, index: u64) -> Option<(View, u64)> {
        if let Shape::Struct(members) = &self[view.ty].shape {
            return Some(self.member(members.get(usize::try_from(index).ok()?)?, view.packing));
        }
        let elements = self.elements(view)?;
        (index < elements.count?.into())
            .then(|| (elements.view, index.wrapping_mul(elements.stride)))
    }

    /// The type and the first slot of a part of a value.
    pub fn part(&self, ty: TypeId, path: &[u32]) -> Result<(TypeId, u32)> {
        let (mut view, mut slot) = (View::new(ty, Packing::REGISTERS), 0);
        for &index in path {
            let (child, offset) = self.child(view, index.into()).ok_or_else(Stop::malformed)?;
            (view, slot) = (child, slot + offset as u32);
        }
        Ok((view.ty, slot))
    }

    /// Visits the offset and the type of each scalar, in the order of a value's slots.
    pub fn for_each_scalar(&self, view: View, offset: u64, visit: &mut dyn FnMut(u64, TypeId)) {
        match self[view.ty].shape {
            _ if self[view.ty].slots == 0 => {}
            Shape::Scalar { .. } | Shape::Pointer { .. } | Shape::Image(_) | Shape::Handle => {
                visit(offset, view.ty)
            }
            _ => {
                for (child, at) in (0..).map_while(|index| self.child(view, index)) {
                    self.for_each_scalar(child, offset.wrapping_add(at), visit);
                }
            }
        }
    }

    /// The offset and the type of the scalar that covers `offset`. `path` sees each composite on
    /// the way, with the index taken in it.
    pub fn scalar_at(
        &self,
        mut view: View,
        offset: u64,
        mut path: impl FnMut(TypeId, u64),
    ) -> Option<(u64, TypeId)> {
        let mut rest = offset;
        loop {
            let (index, child, at) = if let Shape::Struct(members) = &self[view.ty].shape {
                self.member_at(view, members, rest)?
            } else if let Some(Elements { view: child, stride, count }) = self.elements(view) {
                let across = view.row_major && matches!(self[view.ty].shape, Shape::Matrix { .. });
                let within =
                    if across { rest.checked_rem(view.matrix_stride.into())? } else { rest };
                let index = within.checked_div(stride)?;
                if count.is_some_and(|count| index >= count.into()) {
                    return None;
                }
                (index, child, index * stride)
            } else {
                return (rest < self.scalar_size(view.ty)).then_some((offset - rest, view.ty));
            };
            path(view.ty, index);
            (view, rest) = (child, rest - at);
        }
    }

    /// The bytes that a type spans, and the stride of the runtime array that follows them, or 0.
    pub fn extent(&self, mut view: View) -> (u64, u64) {
        let mut size = 0u64;
        loop {
            let (child, at) = if let Shape::Struct(members) = &self[view.ty].shape {
                let Some((_, child, at)) = self.member_at(view, members, u64::MAX) else {
                    return (size, 0);
                };
                (child, at)
            } else if let Some(Elements { view, stride, count }) = self.elements(view) {
                let Some(count) = count else { return (size, stride) };
                (view, stride.saturating_mul(u64::from(count) - 1))
            } else {
                return (size.saturating_add(self.scalar_size(view.ty)), 0);
            };
            (view, size) = (child, size.saturating_add(at));
        }
    }
}

/// The size of a scalar in memory. A boolean takes a word.
pub fn byte_size(ty: Type) -> u64 {
    if ty == Type::Bool { 4 } else { u64::from(ty.width().div_ceil(8)) }
}
