//! Arithmetic on SPIR-V scalars. Internal to spirula: no stable interface.
//!
//! The constant folder and the interpreter share this crate and nothing else. Every operation gives
//! a value or a [`Fault`], and the same bits on every machine: floats round to nearest even, keep
//! denormals, and go through `libm`; a NaN that an operation computes is the positive quiet one.
//!
//! | Operations | Function |
//! |---|---|
//! | component-wise core instructions | [`eval`] |
//! | component-wise GLSL.std.450 | [`eval_glsl`] |
//! | component-wise with two results | [`eval_pair`], [`eval_glsl_pair`] |
//! | over whole vectors and matrices | [`eval_whole`], [`eval_glsl_whole`] |
//! | OpenCL.std | [`eval_opencl`], [`eval_opencl_stored`], [`eval_opencl_whole`] |
//! | conversions with a rounding mode or saturation | [`Conversion`] |
//!
//! Operands of the wrong number or type give [`Fault::NotHandled`], never a panic.

mod convert;
pub mod float;
mod glsl;
mod half;
pub mod int;
mod matrix;
mod narrow;
mod opencl;
mod ops;
mod pack;
mod value;
mod whole;

pub use convert::Conversion;
pub use glsl::{eval_glsl, eval_glsl_pair};
pub use half::{f16_from_f64, f64_from_f16};
pub use opencl::{eval_opencl, eval_opencl_stored, eval_opencl_whole};
pub use ops::{eval, eval_pair};
pub use value::{Fault, Scalar, Type};
pub use whole::{Scalars, eval_glsl_whole, eval_whole};
