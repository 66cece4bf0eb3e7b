//! Views and constructors of types.

use crate::{Global, GlobalData, Globals, Type, Types, Value, Views};
use spirula_spirv::{Op, StorageClass};

/// What a type is, one level deep.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape<'a> {
    Void,
    Bool,
    Int {
        width: u32,
        signed: bool,
    },
    /// An IEEE 754 binary float. Other encodings, such as bfloat16, are [`Shape::Other`].
    Float {
        width: u32,
    },
    Vector {
        element: Type,
        count: u32,
    },
    Matrix {
        column: Type,
        count: u32,
    },
    /// `length` is a constant or a specialization constant.
    Array {
        element: Type,
        length: Global,
    },
    RuntimeArray {
        element: Type,
    },
    Struct {
        members: Types<'a>,
    },
    /// `pointee` is `None` for an untyped pointer.
    Pointer {
        class: StorageClass,
        pointee: Option<Type>,
    },
    Other,
}

/// What a type is or contains, at any depth, without following pointers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traits(u16);

impl Traits {
    pub const NONE: Traits = Traits(0);
    /// An image, a sampler, or any other type that is not made of numbers, booleans and pointers.
    pub const OPAQUE: Traits = Traits(1);
    /// A pointer other than a buffer device address.
    pub const POINTER: Traits = Traits(1 << 1);
    /// A `PhysicalStorageBuffer` pointer.
    pub const ADDRESS: Traits = Traits(1 << 2);
    pub const INT8: Traits = Traits(1 << 3);
    pub const INT16: Traits = Traits(1 << 4);
    pub const FLOAT16: Traits = Traits(1 << 5);
    pub const RUNTIME_ARRAY: Traits = Traits(1 << 6);
    /// An array whose length is a specialization constant.
    pub const SPEC_LENGTH: Traits = Traits(1 << 7);
    /// A cooperative matrix or vector, a float that is not IEEE 754, or an unusual width or length.
    pub const EXOTIC: Traits = Traits(1 << 8);
    pub const FLOAT: Traits = Traits(1 << 9);

    pub const fn or(self, other: Traits) -> Traits {
        Traits(self.0 | other.0)
    }

    /// Whether it has any of `other`.
    #[inline]
    pub const fn has(self, other: Traits) -> bool {
        self.0 & other.0 != 0
    }
}

impl Globals {
    /// The type that a global or an operand is; `None` if it is anything else.
    pub fn as_type(&self, operand: impl Into<Value>) -> Option<Type> {
        operand.into().global().filter(|&global| self[global].op.is_type()).map(Type)
    }

    /// Every type that is not removed, oldest first.
    pub fn types(&self) -> impl DoubleEndedIterator<Item = (Type, &GlobalData)> {
        self.iter().filter(|(_, data)| data.op.is_type()).map(|(global, data)| (Type(global), data))
    }

    /// The types among a type's operands: what it holds, points to, takes or returns.
    pub fn part_types(&self, ty: Type) -> impl Iterator<Item = Type> + '_ {
        self[ty].args.iter().filter_map(|&operand| self.as_type(operand))
    }

    /// As [`Globals::intern`], for a type.
    pub fn intern_type(&mut self, op: Op, args: &[Value]) -> Type {
        debug_assert!(op.is_type());
        Type(self.intern(op, None, args))
    }

    /// As [`Globals::find`], for a type.
    pub fn find_type(&self, op: Op, args: &[Value]) -> Option<Type> {
        self.find(op, None, args).map(Type)
    }

    /// As [`Globals::add`], for a type.
    pub fn add_type(&mut self, data: GlobalData) -> Type {
        Type(self.add(data))
    }

    #[inline]
    pub fn shape(&self, ty: Type) -> Shape<'_> {
        use Value::{Global as G, Literal as L};
        let data = &self[ty];
        match (data.op, data.args.as_slice()) {
            (Op::TypeVoid, _) => Shape::Void,
            (Op::TypeBool, _) => Shape::Bool,
            (Op::TypeInt, &[L(width), L(signed)]) => Shape::Int { width, signed: signed != 0 },
            (Op::TypeFloat, &[L(width)]) => Shape::Float { width },
            (Op::TypeVector, &[G(element), L(count)]) => {
                Shape::Vector { element: Type(element), count }
            }
            (Op::TypeMatrix, &[G(column), L(count)]) => {
                Shape::Matrix { column: Type(column), count }
            }
            (Op::TypeArray, &[G(element), G(length)]) => {
                Shape::Array { element: Type(element), length }
            }
            (Op::TypeRuntimeArray, &[G(element)]) => Shape::RuntimeArray { element: Type(element) },
            (Op::TypeStruct, members) => Shape::Struct { members: Types(members) },
            (Op::TypePointer, &[L(class), G(to)]) => {
                Shape::Pointer { class: StorageClass(class), pointee: Some(Type(to)) }
            }
            (Op::TypeUntypedPointerKHR, &[L(class)]) => {
                Shape::Pointer { class: StorageClass(class), pointee: None }
            }
            _ => Shape::Other,
        }
    }

    #[inline]
    pub fn traits(&self, ty: Type) -> Traits {
        self[ty].traits
    }

    pub(super) fn compute_traits(&self, global: Global) -> Traits {
        let data = &self[global];
        if data.ty.is_some() {
            return Traits::NONE;
        }
        let of_pointer = |class| match class {
            StorageClass::PhysicalStorageBuffer => Traits::ADDRESS,
            _ => Traits::POINTER,
        };
        // A forward pointer is defined after its users, so its own traits are not yet stored.
        let of_part = |part: Type| self.storage_class(part).map_or(self.traits(part), of_pointer);
        match self.shape(Type(global)) {
            Shape::Void | Shape::Bool | Shape::Int { width: 32 | 64, .. } => Traits::NONE,
            Shape::Int { width: 8, .. } => Traits::INT8,
            Shape::Int { width: 16, .. } => Traits::INT16,
            Shape::Float { width: 16 } => Traits::FLOAT16.or(Traits::FLOAT),
            Shape::Float { width: 32 | 64 } => Traits::FLOAT,
            Shape::Int { .. } | Shape::Float { .. } => Traits::EXOTIC,
            Shape::Vector { element, count } | Shape::Matrix { column: element, count } => {
                // 16 is the longest vector of any capability but `LongVectorEXT`.
                let is_usual = (2..=16).contains(&count);
                of_part(element).or(if is_usual { Traits::NONE } else { Traits::EXOTIC })
            }
            Shape::Array { element, length } if self[length].op == Op::Constant => of_part(element),
            Shape::Array { element, .. } => of_part(element).or(Traits::SPEC_LENGTH),
            Shape::RuntimeArray { element } => of_part(element).or(Traits::RUNTIME_ARRAY),
            Shape::Struct { members } => members.iter().map(of_part).fold(Traits::NONE, Traits::or),
            Shape::Pointer { class, .. } => of_pointer(class),
            Shape::Other => match data.op {
                Op::TypeFloat
                | Op::TypeCooperativeMatrixKHR
                | Op::TypeCooperativeMatrixNV
                | Op::TypeVectorIdEXT => Traits::EXOTIC.or(Traits::FLOAT),
                _ => Traits::OPAQUE,
            },
        }
    }

    /// The number of members of a struct, vector, matrix or array of constant length.
    pub fn member_count(&self, ty: Type) -> Option<u32> {
        match self.shape(ty) {
            Shape::Vector { count, .. } | Shape::Matrix { count, .. } => Some(count),
            Shape::Array { length, .. } => self.int_value(length.into())?.try_into().ok(),
            Shape::Struct { members } => Some(members.len() as u32),
            _ => None,
        }
    }

    /// The type of a member. Only a struct's index is looked at and checked.
    pub fn member_type(&self, ty: Type, index: u32) -> Option<Type> {
        match self.shape(ty) {
            Shape::Vector { element, .. }
            | Shape::Array { element, .. }
            | Shape::RuntimeArray { element } => Some(element),
            Shape::Matrix { column, .. } => Some(column),
            Shape::Struct { members } => members.get(index as usize),
            _ => match self[ty].op {
                Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV => {
                    self[ty].as_type_cooperative_matrix().component_type()
                }
                Op::TypeVectorIdEXT => self[ty].as_type_vector_id().component_type(),
                _ => None,
            },
        }
    }

    /// A vector's component type and count, or the type itself and 1.
    #[inline]
    pub fn components(&self, ty: Type) -> (Type, u32) {
        let data = &self[ty];
        match (data.op, data.args.as_slice()) {
            (Op::TypeVector, &[Value::Global(element), Value::Literal(count)]) => {
                (Type(element), count)
            }
            _ => (ty, 1),
        }
    }

    /// What a typed pointer type points to.
    #[inline]
    pub fn pointee(&self, pointer: Type) -> Option<Type> {
        let data = &self[pointer];
        if data.op == Op::TypePointer { data.as_type_pointer().pointee_type() } else { None }
    }

    /// The storage class of a pointer type.
    #[inline]
    pub fn storage_class(&self, pointer: Type) -> Option<StorageClass> {
        let data = &self[pointer];
        let is_pointer = matches!(data.op, Op::TypePointer | Op::TypeUntypedPointerKHR);
        is_pointer.then(|| data.as_type_any_pointer().storage_class())
    }

    /// The storage class of a module-scope variable; `None` for any other global.
    #[inline]
    pub fn variable_class(&self, global: Global) -> Option<StorageClass> {
        let data = &self[global];
        matches!(data.op, Op::Variable | Op::UntypedVariableKHR)
            .then(|| data.as_any_variable().storage_class())
    }

    /// The type inside any number of arrays.
    pub fn without_arrays(&self, mut ty: Type) -> Type {
        while let Shape::Array { element, .. } | Shape::RuntimeArray { element } = self.shape(ty) {
            ty = element;
        }
        ty
    }

    pub fn void_type(&mut self) -> Type {
        self.intern_type(Op::TypeVoid, &[])
    }

    pub fn bool_type(&mut self) -> Type {
        self.intern_type(Op::TypeBool, &[])
    }

    pub fn int_type(&mut self, width: u32, signed: bool) -> Type {
        self.intern_type(Op::TypeInt, &[Value::Literal(width), Value::Literal(signed.into())])
    }

    pub fn float_type(&mut self, width: u32) -> Type {
        self.intern_type(Op::TypeFloat, &[Value::Literal(width)])
    }

    /// A vector type, or `element` itself for a count of 1.
    pub fn vector_type(&mut self, element: Type, count: u32) -> Type {
        if count == 1 {
            element
        } else {
            self.intern_type(Op::TypeVector, &[element.operand(), Value::Literal(count)])
        }
    }

    pub fn pointer_type(&mut self, class: StorageClass, pointee: Type) -> Type {
        self.intern_type(Op::TypePointer, &[Value::Literal(class.0), pointee.operand()])
    }
}
