//! The module `spirula._native`. The package around it has the signatures and the documentation
//! that users see, and hands over modules as `bytes`, which no other thread can change.
//!
//! Every call into the library is made with the GIL released.

#![cfg(feature = "extension")]

mod arguments;
mod reduce;
mod results;
mod specialize;
mod verify;

use arguments::{Keywords, optimize_options};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use results::{unlocked, warnings};
use spirula::{AssembleOptions, DisassembleOptions, LinkOptions, ValidateOptions, to_bytes};

/// The result, and the warnings.
#[pyfunction]
fn optimize(py: Python, data: &[u8], flags: Vec<String>) -> PyResult<(Vec<u8>, Vec<String>)> {
    let options = optimize_options(py, flags)?;
    let optimized = unlocked(py, || spirula::optimize(data, &options))?;
    Ok((to_bytes(&optimized.words), warnings(&optimized.warnings)))
}

#[pyfunction]
fn validate(py: Python, data: &[u8], flags: Vec<String>) -> PyResult<()> {
    unlocked(py, || spirula::validate(data, &ValidateOptions::default().with_flags(flags)?))
}

#[pyfunction]
#[pyo3(signature = (text, **keywords))]
fn assemble(py: Python, text: &str, keywords: Option<Bound<PyDict>>) -> PyResult<Vec<u8>> {
    let (given, mut options) = (Keywords(keywords), AssembleOptions::default());
    options.target_env = given.target_env(py)?;
    given.set("preserve_numeric_ids", &mut options.preserve_numeric_ids)?;
    unlocked(py, || Ok(to_bytes(&spirula::assemble(text, &options)?)))
}

#[pyfunction]
#[pyo3(signature = (data, **keywords))]
fn disassemble(py: Python, data: &[u8], keywords: Option<Bound<PyDict>>) -> PyResult<String> {
    let (given, mut options) = (Keywords(keywords), DisassembleOptions::default());
    given.set("header", &mut options.header)?;
    given.set("indent", &mut options.indent)?;
    given.set("friendly_names", &mut options.friendly_names)?;
    given.set("color", &mut options.color)?;
    given.set("comments", &mut options.comments)?;
    given.set("offsets", &mut options.offsets)?;
    given.set("nested_indent", &mut options.nested_indent)?;
    given.set("reorder_blocks", &mut options.reorder_blocks)?;
    given.set("unknown_opcodes", &mut options.unknown_opcodes)?;
    unlocked(py, || spirula::disassemble(data, &options))
}

#[pyfunction]
#[pyo3(signature = (modules, **keywords))]
fn link(py: Python, modules: Vec<Vec<u8>>, keywords: Option<Bound<PyDict>>) -> PyResult<Vec<u8>> {
    let (given, mut options) = (Keywords(keywords), LinkOptions::default());
    options.target_env = given.target_env(py)?.unwrap_or_default();
    given.set("create_library", &mut options.create_library)?;
    given.set("allow_partial_linkage", &mut options.allow_partial_linkage)?;
    given.set("allow_pointer_mismatch", &mut options.allow_pointer_mismatch)?;
    given.set("use_highest_version", &mut options.use_highest_version)?;
    given.set("max_id_bound", &mut options.max_id_bound)?;
    given.set("names", &mut options.names)?;
    unlocked(py, || Ok(to_bytes(&spirula::link(&modules, &options)?)))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        assemble, disassemble, link, optimize, reduce::Reducer, specialize::Specializer, validate,
        verify::verify,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// A panic becomes an exception with its message, and standard error is not ours to write to.
    /// The extension has a standard library of its own, so no other code shares the hook.
    #[pymodule_init]
    fn silence_panics() {
        if std::env::var_os("RUST_BACKTRACE").is_none() {
            std::panic::set_hook(Box::new(|_| {}));
        }
    }
}
