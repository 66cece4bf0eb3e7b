//! The vocabulary in which families say what type a result or an operand has.

use crate::prelude::*;
use std::fmt;

// Kinds of scalar.
const BOOLEAN: u8 = 1;
const UNSIGNED: u8 = 2;
const SIGNED: u8 = 4;
const INTEGER: u8 = UNSIGNED | SIGNED;
const IEEE: u8 = 8;
/// BFloat16 and the small formats, which few instructions take.
const ENCODED: u8 = 16;

// Ways to arrange scalars.
const SCALAR: u8 = 1;
const VECTOR: u8 = 2;
const COOPERATIVE: u8 = 4;
const MATRIX: u8 = 8;

/// As a width or a count: any.
const FREE: u8 = 0;
/// As a width or a count: that of the result type.
const AS_RESULT: u8 = u8::MAX;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Base {
    Any,
    Numbers,
    Result,
    /// The scalar in the result type.
    Component,
    Of(Op),
    PointerTo(Op),
    /// An array of the numbers, of this length unless it is [`FREE`].
    Array(u8),
    /// A matrix with so many columns of the numbers.
    Columns(u8),
}

/// A set of types. Start from a constant and narrow it: `FLOATS.bits(32).count(3)`.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    base: Base,
    kinds: u8,
    forms: u8,
    /// Allowed widths, or-ed together: each is a power of two.
    widths: u8,
    count: u8,
    constant: bool,
}

const fn numbers(kinds: u8, forms: u8) -> Shape {
    Shape { base: Base::Numbers, kinds, forms, widths: FREE, count: FREE, constant: false }
}

const fn other(base: Base) -> Shape {
    Shape { base, ..numbers(0, 0) }
}

/// Not checked; also stands for a literal, and for the result of an instruction without one.
pub(crate) const ANY: Shape = other(Base::Any);
/// The result type itself.
pub(crate) const RESULT: Shape = other(Base::Result);
pub(crate) const COMPONENT: Shape = other(Base::Component);
pub(crate) const VOID: Shape = of(Op::TypeVoid);
pub(crate) const BOOL: Shape = numbers(BOOLEAN, SCALAR);
pub(crate) const INT: Shape = numbers(INTEGER, SCALAR);
pub(crate) const UINT: Shape = numbers(UNSIGNED, SCALAR);
pub(crate) const FLOAT: Shape = numbers(IEEE, SCALAR);
pub(crate) const NUMBER: Shape = numbers(INTEGER | IEEE, SCALAR);
pub(crate) const I32: Shape = INT.bits(32);
pub(crate) const U32: Shape = UINT.bits(32);
pub(crate) const F32: Shape = FLOAT.bits(32);
// The plurals are a scalar or a vector.
pub(crate) const BOOLS: Shape = numbers(BOOLEAN, SCALAR | VECTOR);
pub(crate) const INTS: Shape = numbers(INTEGER, SCALAR | VECTOR);
pub(crate) const UINTS: Shape = numbers(UNSIGNED, SCALAR | VECTOR);
pub(crate) const FLOATS: Shape = numbers(IEEE, SCALAR | VECTOR);
pub(crate) const NUMBERS: Shape = numbers(INTEGER | IEEE, SCALAR | VECTOR);
pub(crate) const FLOAT_MATRIX: Shape = numbers(IEEE, MATRIX);

/// Any type that `op` declares.
pub(crate) const fn of(op: Op) -> Shape {
    other(Base::Of(op))
}

/// An untyped pointer, or a pointer to a type that `op` declares.
pub(crate) const fn pointer_to(op: Op) -> Shape {
    other(Base::PointerTo(op))
}

impl Shape {
    /// With one of `widths`: `bits(16 | 32)`.
    pub const fn bits(self, widths: u8) -> Shape {
        Shape { widths, ..self }
    }

    /// Only vectors.
    pub const fn vector(self) -> Shape {
        Shape { forms: VECTOR, ..self }
    }

    /// With so many components: a scalar for 1, else a vector.
    pub const fn count(self, count: u8) -> Shape {
        Shape { forms: if count == 1 { SCALAR | VECTOR } else { VECTOR }, count, ..self }
    }

    pub const fn result_width(self) -> Shape {
        self.bits(AS_RESULT)
    }

    pub const fn result_count(self) -> Shape {
        Shape { count: AS_RESULT, ..self }
    }

    /// With the result's component count and width; the signedness may differ.
    pub const fn like_result(self) -> Shape {
        self.result_width().result_count()
    }

    pub const fn or_bool(self) -> Shape {
        Shape { kinds: self.kinds | BOOLEAN, ..self }
    }

    /// Floats may have any encoding.
    pub const fn or_encoded(self) -> Shape {
        Shape { kinds: self.kinds | ENCODED, ..self }
    }

    pub const fn or_cooperative(self) -> Shape {
        Shape { forms: self.forms | COOPERATIVE, ..self }
    }

    /// An array of these, of any length.
    pub const fn array(self) -> Shape {
        self.array_of(FREE)
    }

    pub const fn array_of(self, length: u8) -> Shape {
        Shape { base: Base::Array(length), ..self }
    }

    /// A matrix of `columns` of these.
    pub const fn columns(self, columns: u8) -> Shape {
        Shape { base: Base::Columns(columns), ..self }
    }

    /// The operand comes from a constant instruction.
    pub const fn constant(self) -> Shape {
        Shape { constant: true, ..self }
    }

    pub(super) fn wants_constant(self) -> bool {
        self.constant
    }

    pub(super) fn is_any(self) -> bool {
        self.base == Base::Any
    }

    /// Whether `ty` is in the set, for a shape that does not refer to a result type.
    pub fn holds(self, ty: Ty) -> bool {
        self.admits(ty, ty)
    }

    #[inline(always)]
    pub(super) fn admits(self, ty: Ty, result: Ty) -> bool {
        if self.base == Base::Result { ty == result } else { self.admits_other(ty, result) }
    }

    fn admits_other(self, ty: Ty, result: Ty) -> bool {
        match self.base {
            Base::Result => ty == result,
            Base::Numbers => self.admits_numbers(ty, result),
            Base::Any => true,
            Base::Component => ty == result.scalar(),
            Base::Of(op) => ty.op() == op,
            Base::PointerTo(op) => ty.is_untyped_pointer() || ty.pointee().op() == op,
            Base::Array(length) => {
                ty.op() == Op::TypeArray
                    && (length == FREE || ty.array_length().is_none_or(|n| n == length.into()))
                    && self.admits_numbers(ty.element(), result)
            }
            Base::Columns(columns) => {
                ty.is_matrix()
                    && ty.count() == columns.into()
                    && self.admits_numbers(ty.element(), result)
            }
        }
    }

    fn admits_numbers(self, ty: Ty, result: Ty) -> bool {
        let form = match ty.op() {
            Op::TypeBool | Op::TypeInt | Op::TypeFloat => SCALAR,
            Op::TypeVector | Op::TypeVectorIdEXT => VECTOR,
            Op::TypeMatrix => MATRIX,
            Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV => COOPERATIVE,
            _ => return false,
        };
        let kind = match (ty.scalar_op(), ty.scalar().args()) {
            (Op::TypeFloat, [_]) => IEEE,
            (Op::TypeFloat, _) => ENCODED,
            (Op::TypeInt, [_, 0]) => UNSIGNED,
            (Op::TypeInt, _) => SIGNED,
            (Op::TypeBool, _) => BOOLEAN,
            _ => return false,
        };
        let width = match self.widths {
            FREE => true,
            AS_RESULT => ty.width() == result.width(),
            widths => ty.width().is_power_of_two() && ty.width() & u32::from(widths) != 0,
        };
        let count = match self.count {
            FREE => true,
            AS_RESULT => same_count(ty, result),
            count => may_have_count(ty, count.into()),
        };
        self.forms & form != 0 && self.kinds & kind != 0 && width && count
    }

    fn describe_numbers(self, f: &mut fmt::Formatter) -> fmt::Result {
        let words = |mask: u8, names: &[(u8, &str)]| {
            let named = names.iter().filter(|(bits, _)| mask & bits == *bits);
            named.map(|&(_, name)| name).collect::<Vec<_>>().join(" or ")
        };
        let forms = [
            (SCALAR, "scalar"),
            (VECTOR, "vector"),
            (MATRIX, "matrix"),
            (COOPERATIVE, "cooperative matrix"),
        ];
        write!(f, "a {}", words(if self.count == 1 { SCALAR } else { self.forms }, &forms))?;
        if !matches!(self.count, FREE | 1 | AS_RESULT) {
            write!(f, " with {} components", self.count)?;
        }
        f.write_str(" of ")?;
        if !matches!(self.widths, FREE | AS_RESULT) {
            let widths = [(8, "8-bit"), (16, "16-bit"), (32, "32-bit"), (64, "64-bit")];
            write!(f, "{} ", words(self.widths, &widths))?;
        }
        let integer = if self.kinds & SIGNED == 0 { "unsigned integer" } else { "integer" };
        let float = if self.kinds & ENCODED == 0 { "IEEE float" } else { "float" };
        let kinds = [(UNSIGNED, integer), (IEEE, float), (BOOLEAN, "Boolean")];
        write!(f, "{} type", words(self.kinds, &kinds))?;
        f.write_str(match (self.count, self.widths) {
            (AS_RESULT, AS_RESULT) => " with the result's component count and width",
            (AS_RESULT, _) => " with the result's component count",
            (_, AS_RESULT) => " with the result's component width",
            _ => "",
        })
    }
}

/// Completes "must be ...".
impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.base {
            Base::Any => return f.write_str("anything"),
            Base::Result => return f.write_str("of the result type"),
            Base::Component => return f.write_str("of the result's component type"),
            Base::Of(op) => return write!(f, "an {op}"),
            Base::PointerTo(op) => return write!(f, "a pointer to an {op}"),
            Base::Array(FREE) => f.write_str("an array whose elements are each ")?,
            Base::Array(length) => write!(f, "an array of {length} elements, each ")?,
            Base::Columns(columns) => write!(f, "a matrix of {columns} columns, each ")?,
            Base::Numbers => {}
        }
        self.describe_numbers(f)
    }
}

/// A vector whose length is a specialization constant may have any count.
pub(crate) fn may_have_count(ty: Ty, count: u32) -> bool {
    ty.count() == count || (ty.count() == 0 && ty.is_vector())
}

/// Whether two scalars or vectors have equally many components. Two lengths that are specialization
/// constants pass, and so do two cooperative matrices: their dimensions are a rule of their own.
pub(crate) fn same_count(a: Ty, b: Ty) -> bool {
    a.count() == b.count() && (a.count() != 0 || a.op() == b.op())
}
