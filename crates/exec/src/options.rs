//! What a caller can choose.

use crate::Overrides;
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

/// What ends a runaway shader.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct RunLimits {
    /// For one run. A step is about one instruction of one subgroup.
    pub steps: u64,
    /// For the registers, and again for the buffers and images that a run touches.
    pub memory_bytes: u64,
}

impl Default for RunLimits {
    fn default() -> RunLimits {
        RunLimits { steps: 30_000_000, memory_bytes: 1 << 30 }
    }
}

/// The options of `run`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RunOptions {
    /// The entry point's name; needed if there are several.
    pub entry: Option<String>,
    /// Makes up every input that is not given below.
    pub seed: u64,
    /// The workgroups to dispatch. By default, one that the seed picks.
    pub groups: Option<[u32; 3]>,
    /// The size of a workgroup, for a kernel that does not fix it. By default, the seed picks it.
    pub workgroup_size: Option<[u32; 3]>,
    /// Values by `SpecId`.
    pub spec_constants: Vec<(u32, Number)>,
    /// The bytes of buffers.
    pub buffers: Vec<(Binding, Vec<u8>)>,
    /// The scalars of stage inputs, by variable name or location: those of the first invocation,
    /// then of the second, repeated as needed.
    pub inputs: Vec<(String, Vec<Number>)>,
    /// Pairs of bindings that are one buffer, as in a dispatch in place.
    pub aliases: Vec<(Binding, Binding)>,
    /// What ends a runaway shader.
    pub limits: RunLimits,
}

/// The options of `verify`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct VerifyOptions {
    /// The entry point's name; by default, all of them.
    pub entry: Option<String>,
    /// The first seed to try; the others follow it.
    pub first_seed: u64,
    /// How many seeds to compare on. Dropped ones are replaced. If more than one is asked for, a
    /// search for inputs that reach and show more of the first module follows.
    pub seeds: u32,
    /// About how many steps the comparison may take; that of a full subgroup counts for several. The
    /// default takes about two seconds. It grows in proportion with more than eight seeds, and does
    /// not bound a single seed, or a run under a limit of steps that is above the default.
    pub effort: u64,
    /// Search only for unreached blocks, and for no longer than the seeds took. This is for callers
    /// that compare thousands of small modules.
    pub quick: bool,
    /// Compare floats bit for bit, and accept no rounding as an explanation.
    pub strict_floats: bool,
    /// Start the storage buffers that are not read-only as zeros, as most test harnesses do.
    pub clear_outputs: bool,
    /// Compare only what the modules write. Otherwise it is also a difference if the second uses a
    /// descriptor that the first does not, or has an operand that must be uniform and is not.
    pub values_only: bool,
    /// Pairs of bindings that are one buffer, as in a dispatch in place.
    pub aliases: Vec<(Binding, Binding)>,
    /// The workgroups to dispatch. By default, one that the seed or the search picks.
    pub groups: Option<[u32; 3]>,
    /// The size of a workgroup, for a kernel that does not fix it. By default, the seed picks it.
    pub workgroup_size: Option<[u32; 3]>,
    /// The bytes of buffers.
    pub buffers: Vec<(Binding, Vec<u8>)>,
    /// The scalars of stage inputs, as in [`RunOptions::inputs`].
    pub inputs: Vec<(String, Vec<Number>)>,
    /// Those of a difference, to see it again. Places that a module lacks are skipped.
    pub overrides: Overrides,
    /// Values by `SpecId`, for whichever module has that constant. The other constants that both
    /// modules have vary with the seed, and the rest keep their defaults.
    pub spec_constants: Vec<(u32, Number)>,
    /// What ends a runaway shader.
    pub limits: RunLimits,
}

/// As text, in which a NaN equals itself. That lets the options of the optimizer hold these.
impl PartialEq for VerifyOptions {
    fn eq(&self, other: &VerifyOptions) -> bool {
        format!("{self:?}") == format!("{other:?}")
    }
}

impl Eq for VerifyOptions {}

impl Default for VerifyOptions {
    fn default() -> VerifyOptions {
        VerifyOptions {
            entry: None,
            first_seed: 0,
            seeds: crate::verify::USUAL_SEEDS,
            effort: 40_000_000,
            quick: false,
            strict_floats: false,
            clear_outputs: false,
            values_only: false,
            aliases: Vec::new(),
            groups: None,
            workgroup_size: None,
            buffers: Vec::new(),
            inputs: Vec::new(),
            overrides: Overrides::default(),
            spec_constants: Vec::new(),
            limits: RunLimits::default(),
        }
    }
}
