//! Python's values as the library's options.

use crate::results::{option_error, raise};
use pyo3::conversion::FromPyObjectOwned;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyInt};
use spirula::{Number, OptimizeOptions, Pass, SpecKey, TargetEnv};

/// The keyword arguments of a call. `None` stands for the library's default.
pub struct Keywords<'py>(pub Option<Bound<'py, PyDict>>);

impl<'py> Keywords<'py> {
    pub fn get<T: FromPyObjectOwned<'py>>(&self, name: &str) -> PyResult<Option<T>> {
        let Some(keywords) = &self.0 else { return Ok(None) };
        let Some(value) = keywords.get_item(name)?.filter(|it| !it.is_none()) else {
            return Ok(None);
        };
        value.extract().map(Some).map_err(|error: T::Error| {
            let (py, error): (_, PyErr) = (value.py(), error.into());
            let message = format!("{name}: {}", error.value(py));
            match error.is_instance_of::<PyTypeError>(py) {
                true => PyTypeError::new_err(message),
                false => option_error(py, &message),
            }
        })
    }

    pub fn set<T: FromPyObjectOwned<'py>>(&self, name: &str, field: &mut T) -> PyResult<()> {
        if let Some(value) = self.get(name)? {
            *field = value;
        }
        Ok(())
    }

    pub fn target_env(&self, py: Python) -> PyResult<Option<TargetEnv>> {
        let name: Option<String> = self.get("target_env")?;
        name.map(|name| name.parse()).transpose().map_err(|error| raise(py, &error))
    }
}

pub fn optimize_options(py: Python, flags: Vec<String>) -> PyResult<OptimizeOptions> {
    let options = OptimizeOptions::default().with_flags(flags).map_err(|it| raise(py, &it))?;
    let report = match options.explain {
        true => Some("--explain"),
        false => options.passes.iter().map(Pass::flag).find(|&it| it == "--analyze-live-input"),
    };
    match report {
        Some(flag) => {
            Err(option_error(py, &format!("{flag} prints a report: give it to `spirula opt`")))
        }
        None => Ok(options),
    }
}

/// A `bool`, an `int`, a `float`, or what converts to one, as NumPy's scalars do.
pub struct Scalar(pub Number);

impl FromPyObject<'_, '_> for Scalar {
    type Error = PyErr;

    fn extract(value: Borrowed<PyAny>) -> PyResult<Scalar> {
        let number = (value.extract().map(Number::Bool))
            .or_else(|_| value.extract().map(Number::Unsigned))
            .or_else(|_| value.extract().map(Number::Signed));
        match number {
            Ok(number) => Ok(Scalar(number)),
            // As a float it could round into the range of an integer type.
            Err(_) if value.is_instance_of::<PyInt>() => {
                Err(option_error(value.py(), "an int does not fit in 64 bits"))
            }
            Err(_) => value.extract().map(|it| Scalar(Number::Double(it))).map_err(|_| {
                PyTypeError::new_err(format!("{:?} is not a bool, an int or a float", *value))
            }),
        }
    }
}

/// Names a specialization constant.
pub enum Key {
    Id(u32),
    Name(String),
}

impl FromPyObject<'_, '_> for Key {
    type Error = PyErr;

    fn extract(key: Borrowed<PyAny>) -> PyResult<Key> {
        (key.extract().map(Key::Name))
            .or_else(|_| key.extract().map(Key::Id))
            .map_err(|_| PyTypeError::new_err(format!("{:?} is not a name or a SpecId", *key)))
    }
}

pub fn constants(values: &[(Key, Scalar)]) -> Vec<(SpecKey<'_>, Number)> {
    let keyed = values.iter().map(|(key, value)| match key {
        Key::Id(id) => (SpecKey::Id(*id), value.0),
        Key::Name(name) => (SpecKey::Name(name), value.0),
    });
    keyed.collect()
}
