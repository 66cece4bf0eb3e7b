//! The optimizer.

mod constructors;
pub(crate) mod net;
mod observer;
mod options;
mod pass;
mod tune;
pub(crate) mod verify;

pub use constructors::Packing;
pub use observer::{Observer, Progress};
pub use options::OptimizeOptions;
pub use pass::{Pass, PassInfo};
pub use spirula_opt::LiveInputs;
pub use tune::Tune;

use crate::error::contain_panic;
use crate::validate::validate_module;
use crate::{Binary, Diagnostic, Error, ErrorKind, Result, Severity, SourceLocation};
use spirula_opt::Step;
use spirula_spirv::Module;
use std::collections::HashSet;
use verify::Verifier;

pub(crate) const LEGALIZE: &str = "--legalize-hlsl";

/// The result of [`optimize`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Optimized {
    /// The module.
    pub words: Vec<u32>,
    /// What could not be done as asked.
    pub warnings: Vec<Diagnostic>,
    /// What happened to each loop, and what sank from each block, if [`OptimizeOptions::explain`] is set.
    /// No two are equal.
    pub remarks: Vec<Remark>,
    /// What `--analyze-live-input` has found, if it was among the passes.
    pub live_inputs: Option<LiveInputs>,
}

/// What was done to a loop or a block, or what stood in the way.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Remark {
    /// The transformation, such as `fusion`.
    pub transformation: &'static str,
    /// What it is about: a `loop`, or for sinking a `block`.
    pub subject: &'static str,
    /// The function's name, or its id.
    pub function: String,
    /// The id of that block, or of the loop's header block, in the input.
    pub header: Option<u32>,
    /// Its place in the source.
    pub source: Option<SourceLocation>,
    /// Whether the transformation was made.
    pub applied: bool,
    /// What was done, or why not.
    pub message: String,
}

/// Validates a module, runs passes on it, and validates the result. The same input and options give
/// the same words.
///
/// ```
/// # let spv = include_bytes!("../../../../examples/lights.spv");
/// let mut options = spirula::OptimizeOptions::performance();
/// options.target_env = spirula::TargetEnv::VULKAN_1_1;
/// options.passes.push(spirula::Pass::strip_debug());
/// let optimized = spirula::optimize(spv, &options)?;
/// assert!(spirula::to_bytes(&optimized.words).len() < spv.len());
/// # Ok::<(), spirula::Error>(())
/// ```
pub fn optimize(module: &(impl Binary + ?Sized), options: &OptimizeOptions) -> Result<Optimized> {
    contain_panic(options.validate_input, || run(&module.to_words()?, options, &mut ()))
}

/// As [`optimize`], while `observer` hears of each pass.
pub fn optimize_observed(
    module: &(impl Binary + ?Sized),
    options: &OptimizeOptions,
    observer: &mut dyn Observer,
) -> Result<Optimized> {
    let mut adapter = observer::Adapter { observer, input_is_valid: options.validate_input };
    contain_panic(options.validate_input, || run(&module.to_words()?, options, &mut adapter))
}

pub(crate) fn run(
    words: &[u32],
    options: &OptimizeOptions,
    observer: &mut dyn spirula_opt::Observer,
) -> Result<Optimized> {
    observer.before("decode");
    let module = Module::parse(words).map_err(Error::malformed)?;
    if options.validate_input {
        observer.before("validate");
        validate_module(&module, &options.for_validator())?;
    }
    let steps: Vec<Step> = options.passes.iter().map(|pass| pass.0.clone()).collect();
    let mut outcome = run_checked(&module, &steps, options, observer)?;
    if options.validate_input && outcome.changed {
        observer.before("validate");
        net::check(&module, &steps, &outcome.words, options)?;
    }
    if options.verify {
        observer.before("verify");
        let verifier = Verifier { input: &module, steps: &steps, output: &outcome.words, options };
        outcome.warnings.extend(verifier.check()?);
    }
    Ok(Optimized {
        words: outcome.words,
        warnings: outcome.warnings.into_iter().map(warning).collect(),
        remarks: each_once(outcome.remarks.into_iter().map(remark)),
        live_inputs: outcome.live_inputs,
    })
}

/// Runs the steps. If a checkpoint is invalid, a second run checks each change since the one before.
fn run_checked(
    module: &Module,
    steps: &[Step],
    options: &OptimizeOptions,
    observer: &mut dyn spirula_opt::Observer,
) -> Result<spirula_opt::Outcome> {
    let run = |observer: &mut dyn spirula_opt::Observer, suspects| {
        let mut checker = Checker { observer, options, suspects, count: 0, valid: 0, broken: None };
        let outcome = spirula_opt::optimize(module, steps, &options.for_passes(), &mut checker);
        let error = |error| checker.broken.unwrap_or_else(|| failure(error));
        (outcome.map_err(error), checker.valid + 1..checker.count)
    };
    match run(observer, 0..0) {
        (Err(error), suspects)
            if options.validate_after_all && error.kind() == ErrorKind::Internal =>
        {
            Err(run(&mut (), suspects).0.err().unwrap_or(error))
        }
        (outcome, _) => outcome,
    }
}

pub(crate) fn warning(message: String) -> Diagnostic {
    Diagnostic { severity: Severity::Warning, ..Diagnostic::error(message) }
}

/// The copies that inlining and unrolling make of a loop all have its name, and mostly its fate.
pub(crate) fn each_once(remarks: impl Iterator<Item = Remark>) -> Vec<Remark> {
    let mut seen = HashSet::new();
    remarks.filter(|remark| seen.insert(remark.clone())).collect()
}

fn remark(remark: spirula_opt::Remark) -> Remark {
    let spirula_opt::Remark { pass, subject, function, header, source, applied, message } = remark;
    let source =
        source.map(|(file, line)| SourceLocation { file, line, column: 0, source_line: None });
    Remark { transformation: pass, subject, function, header, source, applied, message }
}

pub(crate) fn failure(error: spirula_opt::Error) -> Error {
    use {spirula_ir::Error as Ir, spirula_opt::Error as Opt};
    let (kind, word_offset) = match &error {
        Opt::Ir(Ir::Import { offset, .. }) => (ErrorKind::Unsupported, Some(*offset)),
        Opt::Ir(Ir::Limit(_)) | Opt::Refused { .. } => (ErrorKind::Unsupported, None),
        Opt::Ir(Ir::Broken(_)) | Opt::Stopped { .. } => (ErrorKind::Internal, None),
    };
    Error::with(kind, vec![Diagnostic { word_offset, ..Diagnostic::error(error.to_string()) }])
}

/// Validates at each checkpoint if that is asked for, and passes everything on.
struct Checker<'a> {
    observer: &'a mut dyn spirula_opt::Observer,
    options: &'a OptimizeOptions,
    /// The passes, counted from 1, whose changes are validated even between checkpoints.
    suspects: std::ops::Range<usize>,
    /// How many passes have run, and after how many the module was last found valid.
    count: usize,
    valid: usize,
    /// Why the run was stopped, in full.
    broken: Option<Error>,
}

impl spirula_opt::Observer for Checker<'_> {
    fn before(&mut self, pass: &'static str) {
        self.observer.before(pass);
    }

    fn after(&mut self, progress: &spirula_opt::Progress) -> Result<(), String> {
        if let Err(why) = self.observer.after(progress) {
            let message = format!("after {}: {why}", progress.pass);
            self.broken = Some(Error::new(ErrorKind::Stopped, message));
            return Err(why);
        }
        self.count += 1;
        let is_suspect = progress.changed && self.suspects.contains(&self.count);
        if !self.options.validate_after_all || !(progress.is_checkpoint || is_suspect) {
            return Ok(());
        }
        let words = progress.module.verify().map_err(Into::into).and_then(|()| progress.words());
        let validate = |words: Vec<u32>| net::validate_words(&words, &self.options.for_validator());
        let verdict = words.map_err(failure).and_then(validate);
        if verdict.is_ok() {
            self.valid = self.count;
        }
        verdict.map_err(|error| {
            let blame = format!("the module is invalid after {}", progress.pass);
            self.broken = Some(error.caused(ErrorKind::Internal, &blame));
            blame
        })
    }
}
