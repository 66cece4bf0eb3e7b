//! Comparing two modules in the interpreter.

use crate::arguments::{self, Key, Keywords, Scalar};
use crate::results::{Object, number, option_error, record, unlocked};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};
use spirula::{Binary, Binding, Difference, Verdict, Verification, VerifyOptions};
use std::num::NonZeroU32;

#[pyfunction]
#[pyo3(signature = (before, after, **keywords))]
pub fn verify<'py>(
    py: Python<'py>,
    before: &[u8],
    after: &[u8],
    keywords: Option<Bound<'py, PyDict>>,
) -> Object<'py> {
    let given = Keywords(keywords);
    let mut options = options(py, &given)?;
    let values: Vec<(Key, Scalar)> = given.get("constants")?.unwrap_or_default();
    let found = unlocked(py, || {
        let (before, after) = (before.to_words()?, after.to_words()?);
        options.spec_constants =
            spirula::resolve_constants(&[&before, &after], &arguments::constants(&values))?;
        spirula::verify(&*before, &*after, &options)
    })?;
    verification(py, &found)
}

fn options(py: Python, given: &Keywords) -> PyResult<VerifyOptions> {
    let mut options = VerifyOptions::default();
    given.set("entry", &mut options.entry)?;
    given.set("seed", &mut options.first_seed)?;
    given.set("seeds", &mut options.seeds)?;
    given.set("strict_floats", &mut options.strict_floats)?;
    given.set("values_only", &mut options.values_only)?;
    given.set("groups", &mut options.groups)?;
    given.set("workgroup_size", &mut options.workgroup_size)?;
    if let Some(millions) = given.get::<NonZeroU32>("effort")? {
        options.effort = u64::from(millions.get()) * 1_000_000;
    }
    if let Some(text) = given.get::<String>("overrides")?.filter(|text| !text.is_empty()) {
        let refused = |why| option_error(py, &format!("overrides: {why}"));
        options.overrides = text.parse().map_err(refused)?;
    }
    let buffers: Vec<(Place, Vec<u8>)> = given.get("buffers")?.unwrap_or_default();
    options.buffers = buffers.into_iter().map(|(place, bytes)| (place.0, bytes)).collect();
    let aliases: Vec<(Place, Place)> = given.get("aliases")?.unwrap_or_default();
    options.aliases = aliases.into_iter().map(|(first, second)| (first.0, second.0)).collect();
    for (name, values) in given.get::<Vec<(String, Vec<Scalar>)>>("inputs")?.unwrap_or_default() {
        options.inputs.push((name, values.into_iter().map(|value| value.0).collect()));
    }
    Ok(options)
}

/// Where a buffer is bound.
struct Place(Binding);

impl FromPyObject<'_, '_> for Place {
    type Error = PyErr;

    fn extract(place: Borrowed<PyAny>) -> PyResult<Place> {
        match (place.extract::<(u32, u32)>(), place.extract::<String>().as_deref()) {
            (Ok((set, binding)), _) => Ok(Place(Binding::Descriptor { set, binding })),
            (_, Ok("push")) => Ok(Place(Binding::PushConstants)),
            (_, Ok("record")) => Ok(Place(Binding::ShaderRecord)),
            _ => Err(PyTypeError::new_err(format!(
                "{:?} is not (set, binding), 'push' or 'record'",
                *place
            ))),
        }
    }
}

fn verification<'py>(py: Python<'py>, found: &Verification) -> Object<'py> {
    let (verdict, reason, difference) = match &found.verdict {
        Verdict::Same => ("same", None, None),
        Verdict::Differs(it) => ("differs", Some(it.to_string()), Some(difference(py, it)?)),
        Verdict::Inconclusive(why) => ("inconclusive", Some(why.clone()), None),
        _ => ("inconclusive", None, None),
    };
    record!(
        py,
        Verification {
            verdict: verdict,
            reason: reason,
            difference: difference,
            rests_on_little: found.rests_on_little(),
            advice: PyTuple::new(py, found.advice())?,
            seeds_compared: found.seeds_compared,
            seeds_dropped: found.seeds_dropped,
            values_compared: found.values_compared,
            blocks_reached: found.blocks_reached,
            blocks: found.blocks,
            executed_before: found.executed_before,
            executed_after: found.executed_after,
        }
    )
}

fn difference<'py>(py: Python<'py>, found: &Difference) -> Object<'py> {
    let constants = PyDict::new(py);
    for &(id, value) in &found.spec_constants {
        constants.set_item(id, number(py, value)?)?;
    }
    record!(
        py,
        Difference {
            output: &found.output,
            before: &found.before,
            after: &found.after,
            entry: &found.entry,
            seed: found.seed,
            constants: constants,
            overrides: found.overrides.to_string(),
        }
    )
}
