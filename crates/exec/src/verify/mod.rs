//! Runs two modules on the same made-up inputs, and compares what they leave behind.
//!
//! The second module may refine the first: where the first is undefined, anything will do.

mod compare;
mod explain;
mod seeds;

use crate::compile::entry_points;
use crate::error::Stop;
use crate::{Error, ErrorKind, Number, VerifyOptions};
use seeds::Trial;
use spirula_spirv::{Inst, Module};
use std::fmt;

/// Whether two modules behaved alike.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Verdict {
    /// No difference was found. That is evidence, not proof.
    Same,
    /// The second module did something that the first does not allow.
    Differs(Difference),
    /// Nothing could be compared, for this reason.
    Inconclusive(String),
}

/// The first difference that was found.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Difference {
    /// The entry point's name.
    pub entry: String,
    /// With the constants, all that is needed to see it again.
    pub seed: u64,
    /// The specialization constants that did not have their defaults, by `SpecId`.
    pub spec_constants: Vec<(u32, Number)>,
    /// What differs, such as `color[2] of invocation 1`.
    pub output: String,
    /// Its value in the first module, as text.
    pub before: String,
    /// Its value in the second module, as text.
    pub after: String,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Difference { output, before, after, seed, .. } = self;
        write!(f, "{output}: {before} before, {after} after (seed {seed})")
    }
}

/// The result of `verify`. The counts are over all entry points, and over the seeds that were compared.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Verification {
    /// The result.
    pub verdict: Verdict,
    /// Seeds on which both modules ran.
    pub seeds_compared: u32,
    /// Seeds on which the first module is undefined or runs away.
    pub seeds_dropped: u32,
    /// Compared seeds with differences that rounding or a data race explains.
    pub seeds_explained: u32,
    /// Scalars that the first module gave a defined value.
    pub values_compared: u64,
    /// Instructions, without labels, merges and debug instructions.
    pub executed_before: u64,
    /// The same for the second module.
    pub executed_after: u64,
    /// The first module's blocks that ran.
    pub blocks_reached: u32,
    /// The first module's blocks that have a path from an entry point.
    pub blocks: u32,
}

impl Verification {
    fn new() -> Verification {
        Verification {
            verdict: Verdict::Same,
            seeds_compared: 0,
            seeds_dropped: 0,
            seeds_explained: 0,
            values_compared: 0,
            executed_before: 0,
            executed_after: 0,
            blocks_reached: 0,
            blocks: 0,
        }
    }
}

/// An entry point.
#[derive(Clone, Copy)]
struct Side<'a> {
    entry: Inst<'a>,
    /// What messages call its module.
    label: &'static str,
}

impl Side<'_> {
    fn describe(self, stop: &Stop) -> Error {
        labelled(self.label, stop.describe(self.entry.module()))
    }
}

fn labelled(label: &str, error: Error) -> Error {
    Error { message: format!("{label}{}", error.message), ..error }
}

const BEFORE: &str = "before: ";
const AFTER: &str = "after: ";

/// Tests whether `after` does what `before` does.
pub fn verify(before: &[u32], after: &[u32], options: &VerifyOptions) -> Verification {
    let mut report = Verification::new();
    report.verdict = modules(before, after, options, &mut report)
        .unwrap_or_else(|error| Verdict::Inconclusive(error.message));
    report
}

fn modules(
    before: &[u32],
    after: &[u32],
    options: &VerifyOptions,
    report: &mut Verification,
) -> Result<Verdict, Error> {
    let before = Module::parse(before).map_err(|error| labelled(BEFORE, error.into()))?;
    let after = Module::parse(after).map_err(|error| labelled(AFTER, error.into()))?;
    let entries = entry_points(&before, options.entry.as_deref());
    let mut verdict = Ok(Verdict::Same);
    for entry in entries.map_err(|stop| labelled(BEFORE, stop.describe(&before)))? {
        let name = entry.string_arg(2);
        let named = entry_points(&after, Some(&name)).unwrap_or_default();
        let alike: Vec<_> =
            named.into_iter().filter(|other| other.arg(0) == entry.arg(0)).collect();
        let &[other] = &alike[..] else {
            let fault = if alike.is_empty() { "missing" } else { "declared twice" };
            let message = format!("{AFTER}the entry point {name:?} is {fault}");
            return Err(Error { kind: ErrorKind::BadOption, message });
        };
        let sides = [Side { entry, label: BEFORE }, Side { entry: other, label: AFTER }];
        match Trial::new(sides[0], Some(sides[1]), options).run(report) {
            Ok(Some(difference)) => return Ok(Verdict::Differs(difference)),
            Ok(None) => {}
            Err(error) => verdict = verdict.and(Err(error)),
        }
    }
    verdict
}

/// Succeeds if, on each of these seeds, every chosen entry point runs to its end without undefined
/// behaviour and writes no undefined value to a buffer or an image. The seeds of `options` are not
/// used.
pub fn check_defined(words: &[u32], seeds: &[u64], options: &VerifyOptions) -> Result<(), Error> {
    let module = Module::parse(words)?;
    let entries = entry_points(&module, options.entry.as_deref());
    for entry in entries.map_err(|stop| stop.describe(&module))? {
        Trial::new(Side { entry, label: "" }, None, options).check_defined(seeds)?;
    }
    Ok(())
}
