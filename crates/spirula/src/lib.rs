//! A SPIR-V optimizer, validator, assembler, interpreter and test-case reducer.
//!
//! Every function takes a module as words or bytes (see [`Binary`]) and returns words or an
//! [`Error`] with structured [`Diagnostic`]s. The library does no I/O and starts no threads.

#![warn(missing_docs)]

mod binary;
mod env;
mod error;
mod exec;
mod inspect;
mod optimize;
mod reduce;
mod specialize;
mod text;
mod validate;

pub use binary::{Binary, to_bytes};
pub use env::TargetEnv;
pub use error::{Diagnostic, Error, ErrorKind, Result, Severity, SourceLocation, TextSpan};
pub use exec::{
    Binding, Difference, Help, Number, Output, Overrides, Run, RunLimits, RunOptions, Unreached,
    Verdict, Verification, VerifyOptions, run, verify,
};
pub use optimize::{OptimizeOptions, Optimized, Pass, PassInfo, Remark, optimize};
pub use reduce::{ReduceOptions, Reduced, Reducer, reduce};
pub use specialize::{SpecConstant, SpecKey, Specializer};
pub use text::{AssembleOptions, DisassembleOptions, assemble, disassemble, from_hex};
pub use validate::{ValidateOptions, validate};

/// Compiles the examples in the manual.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/library.md")]
#[doc = include_str!("../../../docs/specialization.md")]
struct Manual;

/// For the `spirula` program alone: not part of the interface, and free to change.
#[doc(hidden)]
pub mod internal {
    pub use crate::error::printable;
    pub use crate::inspect::{FunctionStatistics, LoopStatistics, control_flow_graph, statistics};
    pub use crate::optimize::optimize_observed;
    pub use crate::specialize::resolve_constants;
    pub use crate::text::{disassemble_to_bytes, states_version};
    pub use spirula_opt::{Observer, Progress};
    pub use spirula_spirv::binary::{NO_MAGIC, is_binary};
    pub use spirula_spirv::text::counted;
}

#[test]
fn options_and_results_cross_threads() {
    fn shared<T: Send + Sync>() {}
    shared::<(AssembleOptions, DisassembleOptions, ValidateOptions, OptimizeOptions)>();
    shared::<(RunOptions, VerifyOptions, ReduceOptions, Specializer)>();
    shared::<(Error, Optimized, Run, Verification, Reduced)>();
}
