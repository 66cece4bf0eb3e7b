//! The SPIR-V validator. Internal to spirula: no stable interface.
//!
//! It reads the decoded word stream, never the IR. `context` indexes the module once, `rules` has a
//! file or folder for each family of rules, and `dispatch` runs them in stages: a stage runs only
//! when what it relies on holds, so one fault is not reported again as its consequences.

#[macro_use]
mod diagnostic;
#[macro_use]
mod context;
#[macro_use]
mod operation;
mod dispatch;
mod options;
mod rules;

pub use diagnostic::Diagnostic;
pub use options::{DescriptorLayout, FlagError, Limits, Options};

/// What every family of rules imports.
mod prelude {
    pub(crate) use crate::context::{
        Chain, Concern, Contains, Cx, Decorated, EntryPoint, Ty, Variable,
    };
    pub(crate) use crate::diagnostic::{Check, Fault, Report};
    pub(crate) use spirula_spirv::*;
}

/// Checks a module against the SPIR-V specification and the rules of the target environment. An
/// error has at least one diagnostic.
pub fn validate(module: &spirula_spirv::Module, options: &Options) -> Result<(), Vec<Diagnostic>> {
    let mut report = diagnostic::Report::default();
    dispatch::run(&context::Cx::new(module, options), &mut report);
    report.finish()
}
