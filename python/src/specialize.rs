//! Variants of a module.

use crate::arguments::{self, Key, Keywords, Scalar, optimize_options};
use crate::results::{number, record, unlocked};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use spirula::to_bytes;

#[pyclass(frozen, module = "spirula._native")]
pub struct Specializer(spirula::Specializer);

#[pymethods]
impl Specializer {
    #[new]
    fn new(py: Python, data: &[u8], flags: Vec<String>, unroll: bool) -> PyResult<Self> {
        let options = optimize_options(py, flags)?;
        let plain = unlocked(py, || spirula::Specializer::new(data, &options))?;
        Ok(Specializer(if unroll { plain.with_unrolling() } else { plain }))
    }

    fn constants<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let describe = |it: spirula::SpecConstant| {
            let default = number(py, it.default)?;
            record!(
                py,
                SpecConstant { id: it.id, name: it.name, width: it.width, default: default }
            )
        };
        self.0.constants().map(describe).collect()
    }

    #[pyo3(signature = (**keywords))]
    fn specialize(&self, py: Python, keywords: Option<Bound<PyDict>>) -> PyResult<Vec<u8>> {
        let given = Keywords(keywords);
        let values: Vec<(Key, Scalar)> = given.get("constants")?.unwrap_or_default();
        let (values, partial) = (arguments::constants(&values), given.get("partial")?);
        let words = unlocked(py, || match partial {
            Some(true) => self.0.specialize_partly(&values),
            _ => self.0.specialize(&values),
        })?;
        Ok(to_bytes(&words))
    }
}
