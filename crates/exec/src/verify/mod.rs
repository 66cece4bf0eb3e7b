//! Runs two modules on the same made-up inputs, and compares what they leave behind.
//!
//! The second module may refine the first: where the first is undefined, anything will do.

mod budget;
mod chain;
mod compare;
mod explain;
mod exports;
mod session;
mod slices;
mod trial;
mod wires;

pub use chain::verify_chain;

use crate::compile::{Source, compile, entry_name, entry_points};
use crate::error::Stop;
use crate::program::Program;
use crate::report::{Verdict, Verification};
use crate::{Error, ErrorKind, Number, RunLimits, VerifyOptions};
use exports::MAX_EXPORTS;
use rustc_hash::FxHashMap;
use slices::Slicer;
use spirula_spirv::{Inst, Module, Op, view};
use trial::Trial;
use wires::Feed;

/// An entry point, or the decoration that exports a function.
#[derive(Clone, Copy)]
struct Side<'a> {
    entry: Inst<'a>,
    /// What messages call its module.
    label: &'static str,
    /// What the stage before hands on, if it is part of a chain.
    feed: Option<Feed<'a>>,
}

impl<'a> Side<'a> {
    fn alone(entry: Inst<'a>, label: &'static str) -> Side<'a> {
        Side { entry, label, feed: None }
    }

    fn compile(
        self,
        spec_constants: &[(u32, Number)],
        limits: RunLimits,
        jitter: bool,
    ) -> Result<Program, Stop> {
        let (module, entry) = (self.entry.module(), self.entry);
        let mut program = compile(Source { module, entry, spec_constants, limits, jitter })?;
        self.feed.into_iter().for_each(|feed| feed.connect(&mut program));
        Ok(program)
    }

    /// About how many steps take as long as decoding it.
    fn decoding_steps(self) -> u64 {
        4 * self.entry.module().inst_count() as u64
    }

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
    let mut exports = exports::in_both([&before, &after], options.entry.as_deref());
    let entries = match entry_points(&before, options.entry.as_deref()) {
        Err(_) if (1..=MAX_EXPORTS).contains(&exports.len()) => Vec::new(),
        entries => entries.map_err(|stop| labelled(BEFORE, stop.describe(&before)))?,
    };
    exports.truncate(MAX_EXPORTS);
    let count = entries.len() + exports.len();
    let slicers = Slicer::new(&before, entries.len()).zip(Slicer::new(&after, entries.len()));
    let slicers = slicers.map(<[Slicer; 2]>::from);
    let mut compare = |pair: [Inst; 2]| {
        if let Some(slicers) = slicers.as_ref().filter(|_| pair[0].op() == Op::EntryPoint)
            && let Some(extended) = slices::confirm(slicers, pair, options, count, report)
        {
            *report = extended;
            return Ok(None);
        }
        let sides = [Side::alone(pair[0], BEFORE), Side::alone(pair[1], AFTER)];
        Trial::new(sides[0], sides[1], options).run(count, report).map(|it| it.difference)
    };
    let mut verdict = Ok(Verdict::Same);
    let key = |entry: Inst| (entry_name(entry), entry.arg(view::EntryPoint::EXECUTION_MODEL));
    let mut others = FxHashMap::<_, Vec<Inst>>::default();
    for other in entry_points(&after, None).unwrap_or_default() {
        others.entry(key(other)).or_default().push(other);
    }
    for &entry in &entries {
        let alike = others.get(&key(entry)).map_or(&[][..], Vec::as_slice);
        let &[other] = alike else {
            let name = entry_name(entry);
            let fault = if alike.is_empty() { "missing" } else { "declared twice" };
            let message = format!("{AFTER}the entry point {name:?} is {fault}");
            return Err(Error { kind: ErrorKind::BadOption, message });
        };
        match compare([entry, other]) {
            Ok(Some(difference)) => return Ok(Verdict::Differs(difference)),
            Ok(None) => {}
            Err(error) => verdict = verdict.and(Err(error)),
        }
    }
    for pair in exports {
        match compare(pair) {
            Ok(Some(difference)) => return Ok(Verdict::Differs(difference)),
            Err(error) if entries.is_empty() => verdict = verdict.and(Err(error)),
            // A helper may expect arguments that cannot be made up. The entry points decide then.
            _ => {}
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
        let side = Side::alone(entry, "");
        Trial::new(side, side, options).check_defined(seeds)?;
    }
    Ok(())
}

/// Searches for inputs that [`check_defined`] accepts and on which the module writes something. Gives
/// `options` narrowed to one such run, with its seed as the first, for each entry point that has any.
pub fn find_defined(words: &[u32], options: &VerifyOptions) -> Vec<VerifyOptions> {
    let Ok(module) = Module::parse(words) else { return Vec::new() };
    let entries = entry_points(&module, options.entry.as_deref()).unwrap_or_default();
    let find = |&entry: &Inst| {
        let side = Side::alone(entry, "");
        let finding = Trial::new(side, side, options).run(entries.len(), &mut Verification::new());
        let input = finding.ok()?.defined?;
        Some(VerifyOptions {
            entry: Some(entry_name(entry)),
            first_seed: input.seed,
            spec_constants: [options.spec_constants.clone(), input.constants].concat(),
            overrides: options.overrides.with(&input.overrides),
            ..options.clone()
        })
    };
    entries.iter().filter_map(find).collect()
}
