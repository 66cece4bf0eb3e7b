//! The test-case reducer.

use crate::error::contain_panic;
use crate::validate::validate_module;
use crate::{Binary, Diagnostic, Error, ErrorKind, Result, Severity, ValidateOptions};
use spirula_reduce::{Search, Stop};
use spirula_spirv::Module;

/// The options of [`reduce`] and [`Reducer`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ReduceOptions {
    /// Whether the input and every candidate must be valid. On by default.
    pub validate: bool,
    /// The rules that they must keep.
    pub validator: ValidateOptions,
    /// Fail if a reduction that should keep a module valid does not. By default such a candidate is
    /// dropped.
    pub fail_on_validation_error: bool,
    /// Add no use of `OpUndef`, and drop candidates in which the interpreter finds undefined behaviour.
    pub keep_defined: bool,
    /// Change only the body of the function with this id.
    pub target_function: Option<u32>,
    /// Stop after this many candidates have been tested.
    pub step_limit: Option<u64>,
}

impl Default for ReduceOptions {
    fn default() -> Self {
        ReduceOptions {
            validate: true,
            validator: ValidateOptions::default(),
            fail_on_validation_error: false,
            keep_defined: false,
            target_function: None,
            step_limit: None,
        }
    }
}

/// The result of [`reduce`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reduced {
    /// The smallest interesting module that was found.
    pub words: Vec<u32>,
    /// How many candidates were tested.
    pub steps: u64,
    /// Whether every edit was tried. If not, the step limit ended the search.
    pub is_minimal: bool,
}

/// Shrinks a module while `is_interesting` holds of it. The test sees the input first, and never
/// sees a module twice. If the test itself panics, that panic reaches the caller.
///
/// ```
/// let module = include_bytes!("../../../examples/lights.spv");
/// let has_dot = |words: &[u32]| {
///     spirula::disassemble(words, &Default::default()).is_ok_and(|text| text.contains("OpDot"))
/// };
/// let reduced = spirula::reduce(module, &Default::default(), has_dot)?;
/// assert!(has_dot(&reduced.words) && reduced.words.len() < 100);
/// # Ok::<(), spirula::Error>(())
/// ```
pub fn reduce(
    module: &(impl Binary + ?Sized),
    options: &ReduceOptions,
    mut is_interesting: impl FnMut(&[u32]) -> bool,
) -> Result<Reduced> {
    let mut reducer = Reducer::new(module, options)?;
    if !is_interesting(reducer.best()) {
        return Err(Error::new(ErrorKind::NotInteresting, "the input is not interesting"));
    }
    while let [candidate] = reducer.candidates(1)?[..] {
        let verdict = is_interesting(candidate);
        reducer.report(&[verdict]);
    }
    let (steps, is_minimal) = (reducer.steps(), reducer.is_minimal());
    Ok(Reduced { words: reducer.best().to_vec(), steps, is_minimal })
}

/// The search of [`reduce`], for a caller that tests in parallel, saves progress or stops early.
///
/// If a module's verdict is always the same, the result does not depend on how many candidates are
/// asked for at a time.
///
/// ```
/// # let module = include_bytes!("../../../examples/lights.spv");
/// # let is_interesting = |words: &[u32]| words.len() > 500;
/// let mut reducer = spirula::Reducer::new(module, &Default::default())?;
/// loop {
///     let verdicts: Vec<bool> = reducer.candidates(4)?.into_iter().map(is_interesting).collect();
///     if verdicts.is_empty() {
///         break;
///     }
///     reducer.report(&verdicts);
/// }
/// assert!(is_interesting(reducer.best()));
/// # Ok::<(), spirula::Error>(())
/// ```
pub struct Reducer {
    search: Search,
    validator: spirula_val::Options,
    /// A panic leaves the search in no state to go on, but its best module is still good.
    failure: Option<Error>,
}

impl Reducer {
    /// Takes the module to be interesting: test it first.
    pub fn new(module: &(impl Binary + ?Sized), options: &ReduceOptions) -> Result<Reducer> {
        let validator = options.validator.to_internal();
        let inner = spirula_reduce::Options {
            validator: options.validate.then(|| validator.clone()),
            fail_on_validation_error: options.fail_on_validation_error,
            keep_defined: options.keep_defined,
            target_function: options.target_function,
            step_limit: options.step_limit,
        };
        let search = contain_panic(true, || {
            Search::new(&module.to_words()?, inner).map_err(|error| explain(error, &validator))
        })?;
        Ok(Reducer { search, validator, failure: None })
    }

    /// From one to `count` modules to test next; none once the search has ended.
    pub fn candidates(&mut self, count: usize) -> Result<Vec<&[u32]>> {
        if let Some(failure) = &self.failure {
            return Err(failure.clone());
        }
        let (search, validator) = (&mut self.search, &self.validator);
        let found = contain_panic(true, move || {
            Ok(Search::candidates(search, count).map_err(|error| explain(error, validator)))
        });
        found.inspect_err(|panic| self.failure = Some(panic.clone()))?
    }

    /// Says of each of the last candidates, in their order, whether it is interesting. If that fails,
    /// the next call of [`Reducer::candidates`] says so.
    pub fn report(&mut self, verdicts: &[bool]) {
        if self.failure.is_none() {
            let reported = contain_panic(true, || {
                self.search.report(verdicts);
                Ok(())
            });
            self.failure = reported.err();
        }
    }

    /// The smallest interesting module so far.
    pub fn best(&self) -> &[u32] {
        self.search.best()
    }

    /// The number of instructions in [`Reducer::best`].
    pub fn instructions(&self) -> usize {
        self.search.instructions()
    }

    /// How many verdicts the search has used. Those on candidates that it tested ahead and then did
    /// not need are not counted.
    pub fn steps(&self) -> u64 {
        self.search.steps()
    }

    /// The name of the reduction in progress, for display.
    pub fn reduction(&self) -> &str {
        self.search.reduction()
    }

    /// Whether the search has ended because every edit was tried.
    pub fn is_minimal(&self) -> bool {
        self.search.stop() == Some(Stop::Minimal)
    }

    /// What was asked for but cannot be done for this module.
    pub fn warnings(&self) -> Vec<Diagnostic> {
        let warning = |why| Diagnostic {
            severity: Severity::Warning,
            ..Diagnostic::error(format!("undefined behaviour will go unnoticed: {why}"))
        };
        self.search.unchecked().map(warning).into_iter().collect()
    }
}

impl std::fmt::Debug for Reducer {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Reducer")
            .field("instructions", &self.instructions())
            .field("steps", &self.steps())
            .finish_non_exhaustive()
    }
}

fn explain(error: spirula_reduce::Error, validator: &spirula_val::Options) -> Error {
    use spirula_reduce::Error as Cause;
    match error {
        Cause::Malformed(error) => Error::malformed(error),
        Cause::NoSuchFunction(id) => Error::new(
            ErrorKind::BadOption,
            format!("the target function %{id} is not a function with a body"),
        ),
        Cause::Undefined(why) => Error::new(
            ErrorKind::UndefinedBehaviour,
            format!("it cannot be kept defined, because every run of it has {why}"),
        ),
        Cause::Invalid(words) => faults(&words, validator),
        Cause::InvalidCandidate { reduction, words } => {
            let cause = format!("the reduction `{reduction}` made an invalid module");
            let mut diagnostics = vec![Diagnostic::error(cause)];
            diagnostics.extend_from_slice(faults(&words, validator).diagnostics());
            Error::with(ErrorKind::Internal, diagnostics)
        }
    }
}

/// What is wrong with a module that is known to be invalid.
fn faults(words: &[u32], validator: &spirula_val::Options) -> Error {
    let module = Module::parse(words).map_err(Error::malformed);
    let result = module.and_then(|module| validate_module(&module, validator));
    result.err().unwrap_or_else(|| Error::new(ErrorKind::Invalid, "the module is invalid"))
}
