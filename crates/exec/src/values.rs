//! Scalars and bindings, as a user names them.

use spirula_scalar::{Scalar, Type};
use std::fmt;

/// A scalar as a user gives or reads it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Number {
    /// A boolean.
    Bool(bool),
    /// A signed integer of any width.
    Signed(i64),
    /// An unsigned integer of any width.
    Unsigned(u64),
    /// A float of up to 32 bits.
    Float(f32),
    /// A float of 64 bits.
    Double(f64),
    /// A bit pattern for a scalar of any type; never an output.
    Bits(u64),
}

impl Number {
    pub(crate) fn of(value: Scalar, signed: bool) -> Number {
        match value.ty {
            Type::Bool => Number::Bool(value.bits != 0),
            Type::F64 => Number::Double(value.to_f64()),
            ty if ty.is_float() => Number::Float(value.to_f64() as f32),
            _ if signed => Number::Signed(value.signed()),
            _ => Number::Unsigned(value.bits),
        }
    }

    /// Itself, or `bits` in place of an infinity or a NaN, which no decimal text gives again.
    #[doc(hidden)]
    pub fn or_bits(self, bits: u64) -> Number {
        match self {
            Number::Float(value) if !value.is_finite() => Number::Bits(bits),
            Number::Double(value) if !value.is_finite() => Number::Bits(bits),
            _ => self,
        }
    }

    /// Whether [`Number::to_scalar`] keeps its value, but for the rounding of a float.
    pub(crate) fn fits(self, ty: Type, signed: bool) -> bool {
        let scalar = self.to_scalar(ty);
        let whole = if signed { i128::from(scalar.signed()) } else { scalar.bits.into() };
        let fits_real = |value: f64| match ty.is_float() {
            true => scalar.to_f64().is_finite() || !value.is_finite(),
            false => whole as f64 == value,
        };
        match self {
            Number::Bool(_) => ty == Type::Bool,
            Number::Bits(bits) => ty == Type::Bool || scalar.bits == bits,
            Number::Signed(_) | Number::Unsigned(_) if ty.is_float() => scalar.to_f64().is_finite(),
            Number::Signed(value) => whole == value.into(),
            Number::Unsigned(value) => whole == value.into(),
            Number::Float(value) => fits_real(value.into()),
            Number::Double(value) => fits_real(value),
        }
    }

    /// Converts as a cast would.
    pub(crate) fn to_scalar(self, ty: Type) -> Scalar {
        let (bits, real) = match self {
            Number::Bits(bits) if ty != Type::Bool => return Scalar::new(ty, bits),
            Number::Bool(value) => (value.into(), u8::from(value).into()),
            Number::Signed(value) => (value as u64, value as f64),
            Number::Unsigned(value) | Number::Bits(value) => (value, value as f64),
            Number::Float(value) => (value as i64 as u64, value.into()),
            Number::Double(value) => (value as i64 as u64, value),
        };
        match ty {
            Type::Bool => Scalar::bool(real != 0.0),
            _ if ty.is_float() => Scalar::from_f64(ty, real),
            _ => Scalar::new(ty, bits),
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Number::Bool(value) => write!(f, "{value}"),
            Number::Signed(value) => write!(f, "{value}"),
            Number::Unsigned(value) => write!(f, "{value}"),
            Number::Float(value) => write!(f, "{value:?}"),
            Number::Double(value) => write!(f, "{value:?}"),
            Number::Bits(value) => write!(f, "{value:#x}"),
        }
    }
}

/// Where a module expects a buffer or an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Binding {
    /// A descriptor, or an array of them.
    Descriptor {
        /// The descriptor set.
        set: u32,
        /// The binding within it.
        binding: u32,
    },
    /// The push constant block.
    PushConstants,
    /// The record of a ray tracing shader in the binding table.
    ShaderRecord,
    /// The heap of image and buffer descriptors.
    ResourceHeap,
    /// The heap of samplers.
    SamplerHeap,
}

impl fmt::Display for Binding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Binding::Descriptor { set, binding } => write!(f, "set {set} binding {binding}"),
            Binding::PushConstants => f.write_str("the push constants"),
            Binding::ShaderRecord => f.write_str("the shader record"),
            Binding::ResourceHeap => f.write_str("the resource heap"),
            Binding::SamplerHeap => f.write_str("the sampler heap"),
        }
    }
}
