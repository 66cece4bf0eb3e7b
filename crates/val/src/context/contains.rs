//! A summary of what is in a type, so that no rule has to walk it.

use spirula_spirv::*;

/// Kinds of type that occur in a type, itself included. Pointers are not followed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Contains(u32);

impl Contains {
    pub const NOTHING: Self = Self(0);
    pub const BOOL: Self = Self(1);
    pub const INT8: Self = Self(1 << 1);
    pub const INT16: Self = Self(1 << 2);
    /// IEEE half precision.
    pub const FLOAT16: Self = Self(1 << 3);
    pub const BFLOAT16: Self = Self(1 << 4);
    pub const FLOAT8: Self = Self(1 << 5);
    /// A float of fewer than 8 bits.
    pub const TINY_FLOAT: Self = Self(1 << 6);
    pub const INT: Self = Self(1 << 7);
    pub const FLOAT64: Self = Self(1 << 8);
    pub const RUNTIME_ARRAY: Self = Self(1 << 9);
    pub const BUFFER_POINTER: Self = Self(1 << 10);
    /// An image, a sampler or a sampled image.
    pub const IMAGE: Self = Self(1 << 11);
    pub const ACCELERATION_STRUCTURE: Self = Self(1 << 12);
    /// Any opaque type, the two above included.
    pub const OPAQUE: Self = Self(1 << 13);
    pub const COOPERATIVE_MATRIX: Self = Self(1 << 14);
    pub const MATRIX: Self = Self(1 << 15);
    pub const TENSOR: Self = Self(1 << 16);
    /// A type that a descriptor heap can hold.
    pub const DESCRIPTOR: Self = Self(1 << 17);
    /// An opaque type that a descriptor heap cannot hold.
    pub const NON_DESCRIPTOR: Self = Self(1 << 18);
    /// A type that `OpConstantNull` cannot have.
    pub const NO_NULL: Self = Self(1 << 19);
    /// A vector of more than 4 components.
    pub const LONG_VECTOR: Self = Self(1 << 20);
    /// A vector whose length is a specialization constant.
    pub const OPEN_VECTOR: Self = Self(1 << 21);
    /// A struct with `BuiltIn` members.
    pub const BUILT_IN: Self = Self(1 << 22);
    /// A struct decorated with `Block` or `BufferBlock`.
    pub const BLOCK: Self = Self(1 << 23);
    /// A decoration of an explicit layout: an offset, a stride or a block.
    pub const LAYOUT: Self = Self(1 << 24);

    /// Of the pointers, those into `StorageBuffer`, those into `Workgroup`, and the rest.
    pub const STORAGE_POINTER: Self = Self(1 << 25);
    pub const WORKGROUP_POINTER: Self = Self(1 << 26);
    pub const FIXED_POINTER: Self = Self(1 << 27);
    /// An `OpTypeVectorIdEXT`: a cooperative vector, unless the module has long vectors.
    pub const VECTOR_BY_ID: Self = Self(1 << 28);
    /// A pointer, typed or untyped, into any storage class but `PhysicalStorageBuffer`.
    pub const POINTER: Self =
        Self::STORAGE_POINTER.or(Self::WORKGROUP_POINTER).or(Self::FIXED_POINTER);

    pub const fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl std::ops::BitOr for Contains {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.or(other)
    }
}

/// What a type declaration is by itself, without its parts and decorations.
pub(super) fn own_kind(inst: Inst) -> Contains {
    use Contains as C;
    use Op::*;
    const DESCRIPTOR: Contains = C::OPAQUE.or(C::DESCRIPTOR).or(C::NO_NULL);
    match (inst.op(), inst.args()) {
        (TypeBool, _) => C::BOOL,
        (TypeInt, [8, _]) => C::INT | C::INT8,
        (TypeInt, [16, _]) => C::INT | C::INT16,
        (TypeInt, _) => C::INT,
        (TypeFloat, [16]) => C::FLOAT16,
        (TypeFloat, [16, _]) => C::BFLOAT16,
        (TypeFloat, [8, ..]) => C::FLOAT8,
        (TypeFloat, [..8, ..]) => C::TINY_FLOAT,
        (TypeFloat, [64, ..]) => C::FLOAT64,
        (TypeFloat | TypeVector | TypeArray | TypeStruct, _) => C::NOTHING,
        (TypeVectorIdEXT, _) => C::VECTOR_BY_ID,
        (TypeMatrix, _) => C::MATRIX,
        (TypeRuntimeArray, _) => C::RUNTIME_ARRAY | C::NO_NULL,
        (TypePointer | TypeUntypedPointerKHR, _) => {
            match inst.as_type_any_pointer().storage_class() {
                StorageClass::PhysicalStorageBuffer => C::BUFFER_POINTER | C::NO_NULL,
                StorageClass::StorageBuffer => C::STORAGE_POINTER,
                StorageClass::Workgroup => C::WORKGROUP_POINTER,
                _ => C::FIXED_POINTER,
            }
        }
        (TypeImage | TypeSampler, _) => C::IMAGE | DESCRIPTOR,
        (TypeSampledImage, _) => C::IMAGE | C::OPAQUE | C::NON_DESCRIPTOR | C::NO_NULL,
        (TypeAccelerationStructureKHR, _) => C::ACCELERATION_STRUCTURE | DESCRIPTOR,
        (TypeBufferEXT, _) => DESCRIPTOR,
        (TypeCooperativeMatrixKHR | TypeCooperativeMatrixNV, _) => C::COOPERATIVE_MATRIX,
        (TypeTensorARM, [_, _, _]) => C::TENSOR | C::DESCRIPTOR,
        (TypeTensorARM, _) => C::TENSOR | C::DESCRIPTOR | C::NO_NULL,
        (TypeEvent | TypeDeviceEvent | TypeReserveId | TypeQueue, _) => {
            C::OPAQUE | C::NON_DESCRIPTOR
        }
        (TypeOpaque | TypePipe | TypePipeStorage | TypeNamedBarrier, _)
        | (TypeRayQueryKHR | TypeHitObjectNV | TypeHitObjectEXT, _) => {
            C::OPAQUE | C::NON_DESCRIPTOR | C::NO_NULL
        }
        _ => C::NO_NULL,
    }
}

/// What a decoration on a type, or on one of its members, makes it.
pub(super) fn decorated_kind(kind: Decoration) -> Contains {
    use Decoration as D;
    match kind {
        D::Block | D::BufferBlock => Contains::BLOCK | Contains::LAYOUT,
        D::Offset | D::OffsetIdEXT | D::ArrayStride | D::ArrayStrideIdEXT | D::MatrixStride => {
            Contains::LAYOUT
        }
        D::BuiltIn => Contains::BUILT_IN,
        _ => Contains::NOTHING,
    }
}
