//! The reducer's search, one step at a time. The loop is in Python, where the test's exceptions and
//! Ctrl-C need no help to pass.

use crate::arguments::Keywords;
use crate::results::{raise, unlocked, warnings};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use spirula::{ReduceOptions, TargetEnv, ValidateOptions, to_bytes};

#[pyclass(module = "spirula._native")]
pub struct Reducer(spirula::Reducer);

#[pymethods]
impl Reducer {
    #[new]
    #[pyo3(signature = (data, flags, **keywords))]
    fn new(
        py: Python,
        data: &[u8],
        flags: Vec<String>,
        keywords: Option<Bound<PyDict>>,
    ) -> PyResult<Self> {
        let (given, mut options) = (Keywords(keywords), ReduceOptions::default());
        given.set("validate", &mut options.validate)?;
        given.set("keep_defined", &mut options.keep_defined)?;
        given.set("target_function", &mut options.target_function)?;
        given.set("step_limit", &mut options.step_limit)?;
        let names_env = flags.iter().any(|flag| flag.starts_with("--target-env"));
        options.validator =
            ValidateOptions::default().with_flags(flags).map_err(|error| raise(py, &error))?;
        unlocked(py, || {
            if options.validate && !names_env {
                options.validator = keeping_vulkan(data, options.validator);
            }
            spirula::Reducer::new(data, &options).map(Reducer)
        })
    }

    fn warnings(&self) -> Vec<String> {
        warnings(&self.0.warnings())
    }

    /// The module to test next, until the search ends.
    fn candidate(&mut self, py: Python) -> PyResult<Option<Vec<u8>>> {
        unlocked(py, || Ok(self.0.candidates(1)?.first().map(|words| to_bytes(words))))
    }

    fn report(&mut self, py: Python, is_interesting: bool) {
        py.detach(|| self.0.report(&[is_interesting]));
    }

    fn best(&self) -> Vec<u8> {
        to_bytes(self.0.best())
    }
}

/// The rules of the oldest Vulkan that takes the module, if one does. A driver may do anything with
/// a module that breaks them, so the bug would easily turn into another.
fn keeping_vulkan(data: &[u8], given: ValidateOptions) -> ValidateOptions {
    (TargetEnv::all().filter(|env| env.name().starts_with("vulkan")))
        .map(|env| given.clone().with_target_env(env))
        .find(|stricter| spirula::validate(data, stricter).is_ok())
        .unwrap_or(given)
}
