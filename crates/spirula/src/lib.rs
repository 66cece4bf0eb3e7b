//! A SPIR-V optimizer, validator, assembler, interpreter and test-case reducer.
//!
//! Every function takes a module as words or bytes (see [`Binary`]) and returns words or an
//! [`Error`] with structured [`Diagnostic`]s. The library does no I/O and starts no threads, and it
//! returns a panic of its own code as an error.

#![warn(missing_docs)]

mod binary;
mod env;
mod error;
mod exec;
mod flags;
mod inspect;
#[doc(hidden)]
pub mod internal;
mod link;
mod optimize;
#[cfg(test)]
mod panics;
mod pipeline;
mod reduce;
mod specialize;
mod text;
mod validate;

pub use binary::{Binary, is_binary, to_bytes};
pub use env::TargetEnv;
pub use error::{
    Diagnostic, Error, ErrorKind, Result, Severity, SourceLocation, TextSpan, printable,
};
pub use exec::{
    Binding, Difference, Help, Number, Output, Overrides, Run, RunLimits, RunOptions, Unreached,
    Verdict, Verification, VerifyOptions, run, verify,
};
pub use inspect::{FunctionStatistics, LoopStatistics, control_flow_graph, statistics};
pub use link::{LinkOptions, link};
pub use optimize::{
    LiveInputs, Observer, OptimizeOptions, Optimized, Packing, Pass, PassInfo, Progress, Remark,
    Tune, optimize, optimize_observed,
};
pub use pipeline::{Handover, PipelineError, PipelineStage, optimize_pipeline};
pub use reduce::{ReduceOptions, Reduced, Reducer, reduce};
pub use specialize::{SpecConstant, SpecKey, Specializer, resolve_constants};
pub use text::{
    AssembleOptions, DisassembleOptions, assemble, disassemble, disassemble_to_bytes, from_hex,
    stated_version,
};
pub use validate::{DescriptorKind, Limit, Relaxation, ValidateOptions, validate};

/// Compiles the examples in the manual.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/library.md")]
#[doc = include_str!("../../../docs/specialization.md")]
struct Manual;

#[test]
fn options_and_results_cross_threads() {
    fn shared<T: Send + Sync>() {}
    shared::<(AssembleOptions, DisassembleOptions, ValidateOptions, OptimizeOptions)>();
    shared::<(RunOptions, VerifyOptions, ReduceOptions, LinkOptions, Specializer)>();
    shared::<(PipelineStage, PipelineError)>();
    shared::<(Error, Optimized, Run, Verification, Reduced)>();
}
