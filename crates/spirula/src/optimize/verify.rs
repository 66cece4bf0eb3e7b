//! Compares the result of passes with their input, and finds the pass at fault.

use super::{OptimizeOptions, failure};
use crate::{Difference, Error, ErrorKind, Result, Verdict, Verification, VerifyOptions};
use spirula_opt::{Observer, Progress, Step};
use spirula_spirv::Module;

pub(super) struct Verifier<'a> {
    pub input: &'a Module<'a>,
    pub steps: &'a [Step],
    pub output: &'a [u32],
    pub options: &'a OptimizeOptions,
}

impl Verifier<'_> {
    /// Returns warnings about what could not be compared. A pass whose purpose is to change the
    /// meaning is left out, and the passes on each side of it are compared on their own.
    pub fn check(&self) -> Result<Vec<String>> {
        let (mut warnings, mut first) = (Vec::new(), 0);
        for stretch in self.steps.chunk_by(|a, b| a.pass().keeps_meaning && b.pass().keeps_meaning)
        {
            let (pass, end) = (stretch[0].pass(), first + stretch.len());
            let gap = match pass.keeps_meaning {
                true => self.compare(first, end)?,
                false => {
                    Some(format!("not verified: {} may change what the module does", pass.flag))
                }
            };
            warnings.extend(gap);
            first = end;
        }
        Ok(warnings)
    }

    /// The module after the first `count` steps.
    fn after(&self, count: usize) -> Result<Vec<u32>> {
        match count {
            0 => Ok(self.input.words().to_vec()),
            _ if count == self.steps.len() => Ok(self.output.to_vec()),
            _ => self.replay(count, &mut ()),
        }
    }

    fn replay(&self, count: usize, observer: &mut dyn Observer) -> Result<Vec<u32>> {
        let options = self.options.for_passes();
        let outcome = spirula_opt::optimize(self.input, &self.steps[..count], &options, observer);
        Ok(outcome.map_err(failure)?.words)
    }

    /// Checks the steps from `first` up to `end`, and gives a warning if that shows little.
    fn compare(&self, first: usize, end: usize) -> Result<Option<String>> {
        let (before, after) = (self.after(first)?, self.after(end)?);
        let mut options = self.options.verifier.clone();
        options.strict_floats |= self.options.strict_floats;
        let found = spirula_exec::verify(&before, &after, &options);
        let Verdict::Differs(difference) = found.verdict else { return Ok(doubt(&found)) };
        let options = difference.replay(&options);
        let mut earlier = Count(0);
        self.replay(first, &mut earlier)?;
        let mut search = Search { before: &before, options, skipped: earlier.0, found: None };
        let replayed = self.replay(end, &mut search);
        let (pass, difference) = match search.found {
            Some(found) => found,
            None => replayed.map(|_| ("writing the module", difference))?,
        };
        let message = format!("{pass} changed what the module does: {difference}");
        Err(Error::new(ErrorKind::Internal, message))
    }
}

/// The warning for a comparison that found no difference, if that shows little.
pub(crate) fn doubt(found: &Verification) -> Option<String> {
    let (reached, blocks) = (found.blocks_reached, found.blocks);
    let gap = match &found.verdict {
        Verdict::Inconclusive(why) => format!("not verified: {why}"),
        _ if found.rests_on_little() => {
            format!("verified on little evidence: {reached} of {blocks} blocks ran")
        }
        _ => return None,
    };
    Some([vec![gap], found.advice()].concat().join("; "))
}

/// Counts passes, with the parts of recipes.
struct Count(usize);

impl Observer for Count {
    fn after(&mut self, _: &Progress) -> Result<(), String> {
        self.0 += 1;
        Ok(())
    }
}

/// Stops at the first pass after which the module differs from `before`.
struct Search<'a> {
    before: &'a [u32],
    options: VerifyOptions,
    /// How many more passes belong to the steps that made `before`.
    skipped: usize,
    found: Option<(&'static str, Difference)>,
}

impl Observer for Search<'_> {
    fn after(&mut self, progress: &Progress) -> Result<(), String> {
        if self.skipped > 0 || !progress.changed {
            self.skipped = self.skipped.saturating_sub(1);
            return Ok(());
        }
        let words = progress.words().map_err(|error| error.to_string())?;
        match spirula_exec::verify(self.before, &words, &self.options).verdict {
            Verdict::Differs(difference) => {
                self.found = Some((progress.pass, difference));
                Err("the module differs".into())
            }
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::{ErrorKind, OptimizeOptions, Optimized, Pass, Result, optimize};
    use spirula_ir::{Function, Globals};
    use spirula_opt::{Context, Pass as Row, Step};
    use spirula_spirv::Op;

    /// Exchanges the operands of each instruction with this opcode.
    fn swap(function: &mut Function, op: Op) {
        for inst in function.all_insts().filter(|&inst| function.op(inst) == op).collect::<Vec<_>>()
        {
            function.set_args(inst, &[function.arg(inst, 1), function.arg(inst, 0)]);
        }
    }

    fn wrong(function: &mut Function, _: &mut Globals, _: &mut Context) {
        swap(function, Op::FSub);
    }

    static RIGHT: Row = Row::function("--right", |function, _, _| swap(function, Op::FAdd), "");
    static WRONG: Row = Row::function("--wrong", wrong, "");
    static MEANT: Row = Row::function("--meant", wrong, "").changing_meaning();
    static RECIPE: Row =
        Row::recipe("--recipe", |driver| driver.on_functions("its part", wrong), "");

    fn verified(rows: &[&'static Row]) -> Result<Optimized> {
        let passes = rows.iter().map(|row| Pass(Step::new(row, None).unwrap())).collect();
        let options = OptimizeOptions { passes, verify: true, ..Default::default() };
        optimize(include_bytes!("../../../../examples/lights.spv"), &options)
    }

    #[test]
    fn the_first_pass_at_fault_is_named() {
        let cases: [(&[&Row], _); 4] = [
            (&[&RIGHT, &WRONG, &RIGHT], "--wrong"),
            (&[&RIGHT, &RECIPE], "its part"),
            (&[&MEANT, &RIGHT, &WRONG], "--wrong"),
            (&[&WRONG, &MEANT], "--wrong"),
        ];
        for (rows, culprit) in cases {
            let error = verified(rows).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Internal);
            let message = &error.diagnostics()[0].message;
            assert!(message.starts_with(&format!("{culprit} changed what")), "{message}");
        }
    }

    #[test]
    fn an_intended_change_is_only_a_warning() {
        assert_eq!(verified(&[&RIGHT]).unwrap().warnings, []);
        let warnings = verified(&[&RIGHT, &MEANT, &RIGHT]).unwrap().warnings;
        assert_eq!(warnings.len(), 1);
        assert_eq!(warnings[0].message, "not verified: --meant may change what the module does");
    }
}
