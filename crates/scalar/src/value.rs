//! Scalar types and values.

use crate::{f16_from_f64, f64_from_f16, narrow};
use spirula_spirv::FPEncoding;

/// A scalar type. Integers have no signedness: that belongs to the operation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Type {
    Bool,
    I8,
    I16,
    #[default]
    I32,
    I64,
    F16,
    F32,
    F64,
    BF16,
    /// A float with 4 bits of exponent and 3 of fraction; the next five are named likewise.
    E4M3,
    E5M2,
    E2M3,
    E3M2,
    E2M1,
    /// A power of two, without a sign.
    E8M0,
    /// A signed byte that counts 64ths.
    MxInt8,
}

impl Type {
    /// The integer type of this width.
    pub const fn int(width: u32) -> Option<Type> {
        match width {
            8 => Some(Type::I8),
            16 => Some(Type::I16),
            32 => Some(Type::I32),
            64 => Some(Type::I64),
            _ => None,
        }
    }

    /// The IEEE 754 type of this width. An `OpTypeFloat` with an encoding operand is not one.
    pub const fn float(width: u32) -> Option<Type> {
        match width {
            16 => Some(Type::F16),
            32 => Some(Type::F32),
            64 => Some(Type::F64),
            _ => None,
        }
    }

    /// The type of an `OpTypeFloat` with these operands: its width, and maybe an encoding.
    pub fn of_float_operands(operands: &[u32]) -> Option<Type> {
        let &[width, encoding] = operands else { return Type::float(*operands.first()?) };
        let ty = match FPEncoding(encoding) {
            FPEncoding::BFloat16KHR => Type::BF16,
            FPEncoding::Float8E4M3EXT => Type::E4M3,
            FPEncoding::Float8E5M2EXT => Type::E5M2,
            FPEncoding::Float6E2M3EXT => Type::E2M3,
            FPEncoding::Float6E3M2EXT => Type::E3M2,
            FPEncoding::Float4E2M1EXT => Type::E2M1,
            FPEncoding::Float8UnsignedE8M0EXT => Type::E8M0,
            FPEncoding::MXInt8EXT => Type::MxInt8,
            _ => return None,
        };
        (ty.width() == width).then_some(ty)
    }

    /// In bits; 1 for a boolean.
    #[inline(always)]
    pub const fn width(self) -> u32 {
        match self {
            Type::Bool => 1,
            Type::E2M1 => 4,
            Type::E2M3 | Type::E3M2 => 6,
            Type::I8 | Type::E4M3 | Type::E5M2 | Type::E8M0 | Type::MxInt8 => 8,
            Type::I16 | Type::F16 | Type::BF16 => 16,
            Type::I32 | Type::F32 => 32,
            Type::I64 | Type::F64 => 64,
        }
    }

    /// The bits that a value of this type can have set.
    #[inline(always)]
    pub const fn mask(self) -> u64 {
        u64::MAX >> (64 - self.width())
    }

    #[inline(always)]
    pub const fn sign_bit(self) -> u64 {
        1 << (self.width() - 1)
    }

    #[inline(always)]
    pub const fn is_int(self) -> bool {
        matches!(self, Type::I8 | Type::I16 | Type::I32 | Type::I64)
    }

    #[inline(always)]
    pub const fn is_float(self) -> bool {
        !self.is_int() && !matches!(self, Type::Bool)
    }

    /// Whether it is a float type that is declared with an encoding.
    pub const fn is_narrow(self) -> bool {
        self.is_float() && !matches!(self, Type::F16 | Type::F32 | Type::F64)
    }

    /// The bits of a float type's fraction.
    pub const fn fraction_bits(self) -> u32 {
        match self {
            Type::E8M0 => 0,
            Type::E2M1 => 1,
            Type::E5M2 | Type::E3M2 => 2,
            Type::E4M3 | Type::E2M3 => 3,
            Type::MxInt8 => 6,
            Type::BF16 => 7,
            Type::F16 => 10,
            Type::F32 => 23,
            _ => 52,
        }
    }
}

/// A value. Bits above the type's width are zero, also for negative integers, whose literals in a
/// module are sign-extended instead.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Scalar {
    pub ty: Type,
    pub bits: u64,
}

impl Scalar {
    /// Keeps the bits that fit.
    #[inline(always)]
    pub const fn new(ty: Type, bits: u64) -> Scalar {
        Scalar { ty, bits: bits & ty.mask() }
    }

    #[inline(always)]
    pub const fn bool(value: bool) -> Scalar {
        Scalar { ty: Type::Bool, bits: value as u64 }
    }

    /// The value of the float type `ty` that is nearest to `value`.
    #[inline(always)]
    pub fn from_f64(ty: Type, value: f64) -> Scalar {
        let bits = match ty {
            Type::F32 if value.is_nan() => 0x7fc0_0000,
            Type::F32 => u64::from((value as f32).to_bits()),
            Type::F16 => u64::from(f16_from_f64(value)),
            _ if ty.is_narrow() => narrow::encode(ty, value),
            _ if value.is_nan() => 0x7ff8 << 48,
            _ => value.to_bits(),
        };
        Scalar::new(ty, bits)
    }

    /// The exact value of a float.
    #[inline(always)]
    pub fn to_f64(self) -> f64 {
        match self.ty {
            Type::F32 => f64::from(f32::from_bits(self.bits as u32)),
            Type::F16 => f64_from_f16(self.bits as u16),
            ty if ty.is_narrow() => narrow::decode(ty, self.bits),
            _ => f64::from_bits(self.bits),
        }
    }

    /// The value of an integer read as two's complement.
    #[inline(always)]
    pub const fn signed(self) -> i64 {
        let unused = 64 - self.ty.width();
        (self.bits << unused) as i64 >> unused
    }

    /// Whether it is a float too small to be normal, and not zero.
    pub const fn is_denormal(self) -> bool {
        let magnitude = self.bits & !self.ty.sign_bit();
        self.ty.is_float() && magnitude != 0 && magnitude >> self.ty.fraction_bits() == 0
    }

    /// False for an infinity and a NaN.
    pub fn is_finite(self) -> bool {
        !self.ty.is_float() || self.to_f64().is_finite()
    }

    /// Whether an unsigned integer, or the magnitude of a normal float, is a power of two.
    pub fn is_power_of_two(self) -> bool {
        match self.ty.is_float() {
            true => {
                self.bits.trailing_zeros() >= self.ty.fraction_bits() && self.to_f64().is_normal()
            }
            false => self.bits.is_power_of_two(),
        }
    }
}

/// Why an operation has no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The operation may run, but its result is undefined.
    UndefinedValue,
    /// Undefined behaviour.
    DivisionByZero,
    /// Undefined behaviour: the most negative integer divided by -1.
    DivisionOverflow,
    /// This function does not know the operation, or the operands do not fit it.
    NotHandled,
}

/// `value`, unless the specification leaves the result undefined.
#[inline(always)]
pub(crate) fn unless<T>(undefined: bool, value: T) -> Result<T, Fault> {
    if undefined { Err(Fault::UndefinedValue) } else { Ok(value) }
}
