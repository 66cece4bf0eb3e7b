//! The validator.

use crate::{Binary, Diagnostic, Error, ErrorKind, Result, SourceLocation, TargetEnv};
use spirula_spirv::Module;
use spirula_spirv::text::{Names, format_inst};
use spirula_val::FlagError;
use std::ops::Range;

/// How many instructions a diagnostic shows on each side of the one at fault.
const NEIGHBOURS: usize = 2;

/// The options of [`validate`]: a target environment, and any of `spirv-val`'s flags.
///
/// ```
/// let options = spirula::ValidateOptions::new(spirula::TargetEnv::VULKAN_1_2)
///     .with_flag("--scalar-block-layout")?
///     .with_flag("--max-struct-depth=16")?;
/// # Ok::<(), spirula::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ValidateOptions(spirula_val::Options);

impl ValidateOptions {
    /// The rules of this environment, with nothing relaxed.
    pub fn new(target_env: TargetEnv) -> Self {
        ValidateOptions(spirula_val::Options { env: target_env.0, ..Default::default() })
    }

    /// Whether to check the rules of the specifications that `spirv-val` does not enforce, as
    /// `--strict` does. Some modules that compilers write and drivers run break them.
    ///
    /// ```
    /// let options = spirula::ValidateOptions::default();
    /// assert_eq!(options.clone().with_strict(true), options.with_flag("--strict")?);
    /// # Ok::<(), spirula::Error>(())
    /// ```
    pub fn with_strict(mut self, strict: bool) -> Self {
        self.0.strict = strict;
        self
    }

    /// Applies `--flag` or `--flag=VALUE`.
    pub fn with_flag(mut self, flag: &str) -> Result<Self> {
        let (name, mut value) =
            flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)));
        let message = match self.0.apply_flag(name, || value.take()) {
            Ok(()) if value.is_none() => return Ok(self),
            Ok(()) => format!("{name} takes no value"),
            Err(FlagError::Unknown) => format!("the validator has no flag {name}"),
            Err(FlagError::Value(wanted)) => format!("{flag}: expected {wanted}"),
        };
        Err(Error::new(ErrorKind::BadOption, message))
    }

    pub(crate) fn to_internal(&self) -> spirula_val::Options {
        self.0.clone()
    }
}

/// Checks a module against the SPIR-V specification and the rules of the target environment.
pub fn validate(module: &(impl Binary + ?Sized), options: &ValidateOptions) -> Result<()> {
    validate_module(&Module::parse(&module.to_words()?).map_err(Error::malformed)?, &options.0)
}

pub(crate) fn validate_module(module: &Module, options: &spirula_val::Options) -> Result<()> {
    spirula_val::validate(module, options).map_err(|faults| {
        let names = Names::new(module);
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
