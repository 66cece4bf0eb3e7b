//! The validator.

mod options;

pub use options::{DescriptorKind, Limit, Relaxation, ValidateOptions};

use crate::error::contain_panic;
use crate::{Binary, Diagnostic, Error, ErrorKind, Result, SourceLocation};
use spirula_spirv::Module;
use spirula_spirv::text::{Names, format_inst};
use std::ops::Range;

/// How many instructions a diagnostic shows on each side of the one at fault.
const NEIGHBOURS: usize = 2;

/// Checks a module against the SPIR-V specification and the rules of the target environment.
pub fn validate(module: &(impl Binary + ?Sized), options: &ValidateOptions) -> Result<()> {
    contain_panic(true, || {
        validate_module(&Module::parse(&module.to_words()?).map_err(Error::malformed)?, &options.0)
    })
}

pub(crate) fn validate_module(module: &Module, options: &spirula_val::Options) -> Result<()> {
    spirula_val::validate(module, options).map_err(|faults| {
        let names = if options.numeric_ids { Names::default() } else { Names::new(module) };
        let diagnostics = faults.iter().map(|fault| describe(module, &names, fault));
        Error::with(ErrorKind::Invalid, diagnostics.collect())
    })
}

fn describe(module: &Module, names: &Names, fault: &spirula_val::Diagnostic) -> Diagnostic {
    let message = fault.message_with(|id| names.format(id));
    let placeless =
        Diagnostic { rule: Some(fault.rule), vuid: fault.vuid, ..Diagnostic::error(message) };
    let Some(at) = fault.inst else { return placeless };
    let inst = module.inst(at);
    let lines = |range: Range<usize>| range.map(|at| format_inst(module.inst(at), names)).collect();
    Diagnostic {
        word_offset: Some(inst.offset()),
        instruction: Some(format_inst(inst, names)),
        before: lines(at.saturating_sub(NEIGHBOURS)..at),
        after: lines(at + 1..module.inst_count().min(at + 1 + NEIGHBOURS)),
        source: inst.source_position().map(|it| SourceLocation {
            file: it.file,
            line: it.line,
            column: it.column,
            source_line: it.text,
        }),
        ..placeless
    }
}
