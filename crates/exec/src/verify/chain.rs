//! Compares two versions of a chain of stages, as a whole.
//!
//! Built-ins, captured outputs, memory and all of the last stage's outputs must agree. Any other
//! output may differ, and is then undefined for the second version of the next stage.

use super::trial::Trial;
use super::wires::{Feed, Wires};
use super::{AFTER, BEFORE, Side, labelled};
use crate::compile::entry_points;
use crate::{Error, Verdict, Verification, VerifyOptions};
use spirula_spirv::{ExecutionModel, Module};
use std::cell::RefCell;

/// Takes each stage before and after, in the order in which they run, each with one entry point.
/// Gives a report for each, up to the first whose verdict is not [`Verdict::Same`]. Before the
/// rasterizer, floats must agree bit for bit.
pub fn verify_chain(stages: &[[&[u32]; 2]], options: &VerifyOptions) -> Vec<Verification> {
    let (mut reports, mut wires) = (Vec::new(), Wires::default());
    for (position, &pair) in stages.iter().enumerate() {
        let (mut report, is_last) = (Verification::new(), position + 1 == stages.len());
        let onward = (!is_last).then(RefCell::default);
        report.verdict = stage(pair, &wires, onward.as_ref(), options, &mut report)
            .unwrap_or_else(|error| Verdict::Inconclusive(error.message));
        let goes_on = report.verdict == Verdict::Same;
        reports.push(report);
        match onward {
            Some(onward) if goes_on => wires = onward.into_inner(),
            _ => break,
        }
    }
    reports
}

fn stage(
    [before, after]: [&[u32]; 2],
    wires: &Wires,
    onward: Option<&RefCell<Wires>>,
    options: &VerifyOptions,
    report: &mut Verification,
) -> Result<Verdict, Error> {
    let before = Module::parse(before).map_err(|error| labelled(BEFORE, error.into()))?;
    let after = Module::parse(after).map_err(|error| labelled(AFTER, error.into()))?;
    let side = |module, label, is_second| {
        let entries = entry_points(module, None);
        let entry = entries.map_err(|stop| labelled(label, stop.describe(module)))?[0];
        Ok::<_, Error>(Side { entry, label, feed: Some(Feed { wires, is_second }) })
    };
    let (before, after) = (side(&before, BEFORE, false)?, side(&after, AFTER, true)?);
    let is_fragment = ExecutionModel(before.entry.arg(0)) == ExecutionModel::Fragment;
    let strict_floats = options.strict_floats || !is_fragment;
    let options = VerifyOptions { strict_floats, ..options.clone() };
    let mut trial = Trial::new(before, after, &options);
    trial.onward = onward;
    Ok(trial.run(1, report)?.difference.map_or(Verdict::Same, Verdict::Differs))
}
