//! The library's results and errors as the classes that the package defines in Python.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use spirula::{Diagnostic, Error, ErrorKind, Number};

pub type Object<'py> = PyResult<Bound<'py, PyAny>>;

/// An instance of the package's dataclass of this name.
macro_rules! record {
    ($py:expr, $class:ident { $($field:ident: $value:expr),* $(,)? }) => {{
        let fields = pyo3::types::PyDict::new($py);
        $(fields.set_item(stringify!($field), $value)?;)*
        $crate::results::class($py, stringify!($class))?.call((), Some(&fields))
    }};
}
pub(crate) use record;

pub fn class<'py>(py: Python<'py>, name: &str) -> Object<'py> {
    py.import("spirula")?.getattr(name)
}

/// Runs `work` with the GIL released, and raises its error.
pub fn unlocked<T: Send>(
    py: Python,
    work: impl FnOnce() -> spirula::Result<T> + Send,
) -> PyResult<T> {
    py.detach(work).map_err(|error| raise(py, &error))
}

pub fn raise(py: Python, error: &Error) -> PyErr {
    let name = match error.kind() {
        ErrorKind::BadOption => "OptionError",
        ErrorKind::Syntax => "AssemblyError",
        ErrorKind::Malformed => "MalformedModuleError",
        ErrorKind::Invalid => "InvalidModuleError",
        ErrorKind::Unsupported => "UnsupportedError",
        ErrorKind::UndefinedBehaviour => "UndefinedBehaviourError",
        ErrorKind::Internal => "InternalError",
        _ => "Error",
    };
    let exception = || {
        let diagnostics = error.diagnostics().iter().map(|it| diagnostic(py, it));
        class(py, name)?.call1((error.to_string(), diagnostics.collect::<PyResult<Vec<_>>>()?))
    };
    exception().map_or_else(|failure| failure, PyErr::from_value)
}

pub fn option_error(py: Python, message: &str) -> PyErr {
    let exception = class(py, "OptionError").and_then(|class| class.call1((message,)));
    exception.map_or_else(|failure| failure, PyErr::from_value)
}

fn diagnostic<'py>(py: Python<'py>, fault: &Diagnostic) -> Object<'py> {
    let source = fault.source.as_ref().map(|it| {
        record!(
            py,
            SourceLocation {
                file: &it.file,
                line: it.line,
                column: it.column,
                source_line: &it.source_line,
            }
        )
    });
    let span = fault.span.as_ref().map(|it| {
        record!(
            py,
            TextSpan {
                line: it.line,
                column: it.column,
                width: it.width,
                source_line: &it.source_line,
            }
        )
    });
    record!(
        py,
        Diagnostic {
            message: &fault.message,
            rule: fault.rule,
            vuid: fault.vuid,
            word_offset: fault.word_offset,
            instruction: &fault.instruction,
            before: PyTuple::new(py, &fault.before)?,
            after: PyTuple::new(py, &fault.after)?,
            source: source.transpose()?,
            span: span.transpose()?,
        }
    )
}

pub fn warnings(found: &[Diagnostic]) -> Vec<String> {
    found.iter().map(Diagnostic::to_string).collect()
}

pub fn number(py: Python<'_>, number: Number) -> Object<'_> {
    match number {
        Number::Bool(value) => value.into_bound_py_any(py),
        Number::Signed(value) => value.into_bound_py_any(py),
        Number::Unsigned(value) | Number::Bits(value) => value.into_bound_py_any(py),
        Number::Float(value) => value.into_bound_py_any(py),
        Number::Double(value) => value.into_bound_py_any(py),
        _ => Err(pyo3::exceptions::PyTypeError::new_err(format!("{number} has no Python type"))),
    }
}
