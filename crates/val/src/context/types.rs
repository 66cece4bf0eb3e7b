//! Types, with the answers to the common questions worked out once.

use super::contains::{decorated_kind, own_kind};
use super::{Contains, Cx};
use spirula_spirv::*;

#[derive(Clone, Copy)]
pub(super) struct TypeInfo<'a> {
    id: Id,
    op: Op,
    /// The opcode of `scalar`.
    scalar_op: Op,
    args: &'a [u32],
    /// In `Cx::types`, and so always an earlier type or 0.
    element: u32,
    scalar: u32,
    /// In `Cx::types`; it may be a later type.
    pointee: u32,
    width: u32,
    count: u32,
    depth: u32,
    struct_depth: u32,
    contains: Contains,
    largest_scalar: u8,
    is_block: bool,
    /// `Block` and `BufferBlock`: on this struct, or on one that it holds with no array between.
    wraps: [bool; 2],
}

impl TypeInfo<'_> {
    pub const NONE: Self = TypeInfo {
        id: 0,
        op: Op::Nop,
        scalar_op: Op::Nop,
        args: &[],
        element: 0,
        scalar: 0,
        pointee: 0,
        width: 0,
        count: 0,
        depth: 0,
        struct_depth: 0,
        contains: Contains::NOTHING,
        largest_scalar: 0,
        is_block: false,
        wraps: [false; 2],
    };
}

impl<'a> Cx<'a> {
    pub(super) fn describe_type(&self, inst: Inst<'a>) -> TypeInfo<'a> {
        let (op, args) = (inst.op(), inst.args());
        let mut info = TypeInfo { id: inst.result_id(), op, args, ..TypeInfo::NONE };
        info.contains = own_kind(inst);
        match op {
            Op::TypeBool | Op::TypeInt | Op::TypeFloat => {
                (info.scalar, info.scalar_op) = (self.types.len() as u32, op);
                (info.width, info.count) = (inst.arg(0), 1);
            }
            Op::TypeVector
            | Op::TypeVectorIdEXT
            | Op::TypeMatrix
            | Op::TypeCooperativeMatrixKHR
            | Op::TypeCooperativeMatrixNV
            | Op::TypeTensorARM => {
                info.element = self.type_index(inst.arg(0));
                let element = &self.types[info.element as usize];
                (info.scalar, info.scalar_op) = (element.scalar, element.scalar_op);
                info.width = element.width;
                info.count = match op {
                    Op::TypeVector | Op::TypeMatrix => inst.as_type_vector().component_count(),
                    Op::TypeVectorIdEXT => {
                        self.earlier_length(inst.as_type_vector_id().component_count())
                    }
                    _ => 0,
                };
            }
            Op::TypeArray | Op::TypeRuntimeArray | Op::TypeNodePayloadArrayAMDX => {
                info.element = self.type_index(inst.arg(0));
            }
            _ => {}
        }
        info
    }

    /// The position in `Cx::types` of the type `id`; 0 if it is none.
    #[inline]
    fn type_index(&self, id: Id) -> u32 {
        self.slot_of(id).map(|slot| slot.ty).filter(|&at| self.ty_at(at).id() == id).unwrap_or(0)
    }

    /// Works out, parts first, what each type holds. Decorations have been indexed.
    pub(super) fn summarize_types(&mut self) {
        for at in 1..self.types.len() {
            let ty = self.ty_at(at as u32);
            // The stride of a typed pointer is not part of the layout of what holds it.
            if ty.op() == Op::TypePointer {
                let pointee = self.type_index(ty.arg(view::TypePointer::POINTEE_TYPE));
                let info = &mut self.types[at];
                (info.pointee, info.depth, info.largest_scalar) = (pointee, 1, 8);
                continue;
            }
            let mut info = self.types[at];
            info.depth = 1;
            let parts = match info.op {
                Op::TypeStruct => info.args,
                _ if ty.is_array() || info.element != 0 => &info.args[..1],
                _ => &[],
            };
            for &id in parts {
                let part = self.ty(id).info;
                // A part that is declared later can only be a forward pointer.
                let is_later = part.depth == 0 && part.id != 0;
                info.contains = info.contains | part.contains;
                info.largest_scalar =
                    info.largest_scalar.max(if is_later { 8 } else { part.largest_scalar });
                info.depth = info.depth.max(part.depth + 1);
                info.struct_depth = info.struct_depth.max(part.struct_depth);
                if ty.is_struct() {
                    info.wraps = [0, 1].map(|at| info.wraps[at] | part.wraps[at]);
                }
            }
            info.struct_depth += u32::from(ty.is_struct());
            for decorated in self.decorations_with_members(info.id) {
                let kind = decorated_kind(decorated.kind);
                info.contains = info.contains | kind;
                if ty.is_struct() && kind.meets(Contains::BLOCK) {
                    info.is_block = true;
                    info.wraps[usize::from(decorated.kind == Decoration::BufferBlock)] = true;
                }
            }
            if ty.is_number() {
                info.largest_scalar = info.width.div_ceil(8).min(128) as u8;
            } else if ty.is_pointer() {
                info.largest_scalar = 8;
            } else if ty.is_vector() && !matches!(info.count, 1..=4) {
                let kind =
                    if info.count == 0 { Contains::OPEN_VECTOR } else { Contains::LONG_VECTOR };
                info.contains = info.contains | kind;
            }
            self.types[at] = info;
        }
    }

    fn earlier_length(&self, id: Id) -> u32 {
        self.slot_of(id).and_then(|_| self.int_constant(id)).unwrap_or(0) as u32
    }

    #[inline]
    pub(super) fn ty_at(&self, at: u32) -> Ty<'_> {
        Ty { cx: self, info: &self.types[at as usize] }
    }

    /// Whether `id` is a type.
    #[inline]
    pub fn is_type(&self, id: Id) -> bool {
        self.ty(id).exists()
    }

    /// The type that `id` declares.
    #[inline]
    pub fn ty(&self, id: Id) -> Ty<'_> {
        let ty = self.ty_at(self.slot_of(id).map_or(0, |slot| slot.ty));
        if ty.id() == id { ty } else { self.ty_at(0) }
    }

    /// The type of the value `id`.
    #[inline]
    pub fn type_of(&self, id: Id) -> Ty<'_> {
        let ty = self.ty_at(self.slot_of(id).map_or(0, |slot| slot.ty));
        if ty.id() == id { self.ty_at(0) } else { ty }
    }

    #[inline]
    pub fn result_type(&self, inst: Inst) -> Ty<'_> {
        self.ty_at(if inst.type_id() == 0 { 0 } else { self.slots[inst.index()].ty })
    }

    /// The type of the value in an argument word.
    #[inline]
    pub fn arg_type(&self, inst: Inst, at: usize) -> Ty<'_> {
        self.type_of(inst.arg(at))
    }

    /// Every declared type, in the module's order.
    pub fn types(&self) -> impl ExactSizeIterator<Item = Ty<'_>> {
        self.types[1..].iter().map(|info| Ty { cx: self, info })
    }
}

/// A type, or "no type", of which every predicate is false. Equal when the ids are. Prints as its id.
#[derive(Clone, Copy)]
pub(crate) struct Ty<'a> {
    cx: &'a Cx<'a>,
    info: &'a TypeInfo<'a>,
}

impl PartialEq for Ty<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.id() == other.id()
    }
}

impl std::fmt::Display for Ty<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        if self.exists() { write!(f, "%{}", self.id()) } else { f.write_str("(no type)") }
    }
}

impl<'a> Ty<'a> {
    pub fn id(self) -> Id {
        self.info.id
    }

    pub fn exists(self) -> bool {
        self.info.id != 0
    }

    /// `Nop` for no type.
    pub fn op(self) -> Op {
        self.info.op
    }

    /// The words of its declaration after the result id.
    pub fn args(self) -> &'a [u32] {
        self.info.args
    }

    /// One word of [`Ty::args`]; 0 past the end.
    pub fn arg(self, at: usize) -> u32 {
        self.args().get(at).copied().unwrap_or(0)
    }

    /// The type that an argument names: a member, an image's sampled type, a parameter.
    pub fn arg_ty(self, at: usize) -> Ty<'a> {
        self.cx.ty(self.arg(at))
    }

    /// The component of a vector, cooperative matrix or tensor, a column, or an array's element.
    #[inline]
    pub fn element(self) -> Ty<'a> {
        match self.info.element {
            0 if self.is_array() => self.arg_ty(0),
            element => self.cx.ty_at(element),
        }
    }

    /// A scalar itself, or the scalar in a vector, matrix, cooperative matrix or tensor.
    pub fn scalar(self) -> Ty<'a> {
        self.cx.ty_at(self.info.scalar)
    }

    /// The opcode of [`Ty::scalar`].
    pub fn scalar_op(self) -> Op {
        self.info.scalar_op
    }

    /// The bits in [`Ty::scalar`]; 0 for a Boolean.
    pub fn width(self) -> u32 {
        self.info.width
    }

    /// 1 for a scalar, a vector's components, a matrix's columns; 0 otherwise or if not yet known.
    pub fn count(self) -> u32 {
        self.info.count
    }

    /// Whether [`Ty::scalar`] is an integer with signedness 1.
    pub fn is_signed(self) -> bool {
        self.scalar_op() == Op::TypeInt && self.scalar().as_type_int().signedness() != 0
    }

    /// Whether [`Ty::scalar`] is an integer with signedness 0.
    pub fn is_unsigned(self) -> bool {
        self.scalar_op() == Op::TypeInt && self.scalar().as_type_int().signedness() == 0
    }

    /// The encoding of a float [`Ty::scalar`] that is not IEEE 754.
    pub fn encoding(self) -> Option<FPEncoding> {
        if self.scalar_op() != Op::TypeFloat {
            return None;
        }
        self.scalar().as_type_float().floating_point_encoding()
    }

    /// The number that the bits of an integer of this type stand for.
    pub fn extend(self, bits: u64) -> i64 {
        let unused = if self.is_signed() { 64 - self.width().clamp(1, 64) } else { 0 };
        (bits << unused) as i64 >> unused
    }

    pub fn is_void(self) -> bool {
        self.op() == Op::TypeVoid
    }

    pub fn is_bool(self) -> bool {
        self.op() == Op::TypeBool
    }

    pub fn is_int(self) -> bool {
        self.op() == Op::TypeInt
    }

    pub fn is_float(self) -> bool {
        self.op() == Op::TypeFloat
    }

    pub fn is_int32(self) -> bool {
        self.is_int() && self.width() == 32
    }

    /// An integer or float scalar.
    pub fn is_number(self) -> bool {
        self.is_int() || self.is_float()
    }

    pub fn is_scalar(self) -> bool {
        self.is_number() || self.is_bool()
    }

    /// `OpTypeVector` or `OpTypeVectorIdEXT`.
    pub fn is_vector(self) -> bool {
        matches!(self.op(), Op::TypeVector | Op::TypeVectorIdEXT)
    }

    pub fn is_scalar_or_vector(self) -> bool {
        self.is_scalar() || self.is_vector()
    }

    /// An integer scalar or vector.
    pub fn is_ints(self) -> bool {
        self.scalar_op() == Op::TypeInt && self.is_scalar_or_vector()
    }

    /// A float scalar or vector.
    pub fn is_floats(self) -> bool {
        self.scalar_op() == Op::TypeFloat && self.is_scalar_or_vector()
    }

    pub fn is_matrix(self) -> bool {
        self.op() == Op::TypeMatrix
    }

    pub fn is_cooperative_matrix(self) -> bool {
        matches!(self.op(), Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV)
    }

    pub fn is_struct(self) -> bool {
        self.op() == Op::TypeStruct
    }

    /// With a length or without.
    pub fn is_array(self) -> bool {
        matches!(self.op(), Op::TypeArray | Op::TypeRuntimeArray)
    }

    /// The length of an `OpTypeArray`, unless it is a specialization constant.
    pub fn array_length(self) -> Option<u64> {
        if self.op() != Op::TypeArray {
            return None;
        }
        self.cx.int_constant(self.as_type_array().length())
    }

    /// The innermost element of nested arrays; any other type itself.
    pub fn without_arrays(self) -> Ty<'a> {
        let mut ty = self;
        while ty.is_array() {
            ty = ty.element();
        }
        ty
    }

    /// A struct's members; none for any other type.
    pub fn members(self) -> impl DoubleEndedIterator<Item = Ty<'a>> + ExactSizeIterator + Clone {
        let members = if self.is_struct() { self.args() } else { &[] };
        members.iter().map(move |&id| self.cx.ty(id))
    }

    /// Typed or untyped.
    pub fn is_pointer(self) -> bool {
        matches!(self.op(), Op::TypePointer | Op::TypeUntypedPointerKHR)
    }

    pub fn is_untyped_pointer(self) -> bool {
        self.op() == Op::TypeUntypedPointerKHR
    }

    pub fn storage_class(self) -> Option<StorageClass> {
        self.is_pointer().then(|| self.as_type_any_pointer().storage_class())
    }

    /// No type unless it is a typed pointer.
    #[inline]
    pub fn pointee(self) -> Ty<'a> {
        self.cx.ty_at(self.info.pointee)
    }

    /// Whether it is a typed pointer to `pointee`.
    pub fn points_to(self, pointee: Ty) -> bool {
        self.op() == Op::TypePointer && self.arg(view::TypePointer::POINTEE_TYPE) == pointee.id()
    }

    /// A struct decorated with `Block` or `BufferBlock`.
    pub fn is_block(self) -> bool {
        self.info.is_block
    }

    /// Whether the type of a buffer has the decoration `kind`, `Block` or `BufferBlock`.
    /// spirv-val also takes the decoration from a struct inside it.
    pub fn passes_as(self, kind: Decoration) -> bool {
        self.info.wraps[usize::from(kind == Decoration::BufferBlock)]
            && (self.is_block() || !self.cx.is_strict())
    }

    /// A type that a descriptor heap can hold.
    pub fn is_descriptor(self) -> bool {
        self.contains(Contains::DESCRIPTOR) && !self.is_struct() && !self.is_array()
    }

    /// The bytes in the widest number or pointer in it; 0 if it has none.
    pub fn largest_scalar(self) -> u32 {
        self.info.largest_scalar.into()
    }

    /// Whether any of `kinds` occurs in it.
    pub fn contains(self, kinds: Contains) -> bool {
        self.info.contains.meets(kinds)
    }

    /// How deeply composites nest in it; 1 for a type without parts.
    pub fn depth(self) -> u32 {
        self.info.depth
    }

    pub fn struct_depth(self) -> u32 {
        self.info.struct_depth
    }
}
