//! The SPIR-V interpreter, and the comparison of two modules. Internal to spirula: no stable
//! interface.
//!
//! It reads modules from their words and shares only scalar arithmetic with the optimizer, so that
//! one mistake cannot hide in both. An invalid module gives an error or meaningless values, never a
//! panic.
//!
//! `compile` turns an entry point into a flat `program`; `inputs` makes up what it reads; the
//! `machine` runs it over a sparse `memory` and leaves an `outcome`, which [`run`] lists and
//! [`verify`] compares, on the inputs that `search` finds.
//!
//! The `spirula` crate re-exports the options and the results, which are plain data. They are part
//! of its stable interface.

mod address;
mod compile;
mod error;
mod events;
mod hazards;
mod inputs;
mod machine;
mod memory;
mod names;
mod options;
mod outcome;
mod overrides;
mod program;
mod qualifiers;
mod races;
mod report;
mod run;
mod search;
mod stage;
mod trace;
mod types;
mod values;
mod verify;

pub use error::{Error, ErrorKind};
pub use options::{RunLimits, RunOptions, VerifyOptions};
pub use overrides::Overrides;
pub use report::{Difference, Help, Unreached, Verdict, Verification};
pub use run::{Output, Run, run};
pub use values::{Binding, Number};
pub use verify::{check_defined, find_defined, verify, verify_chain};
