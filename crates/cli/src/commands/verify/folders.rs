//! `spirula verify` on two folders: each module against the one with the same relative path.

use super::{Comparison, word_and_status};
use crate::failure::{Failure, Result};
use crate::folders::{Found, modules_under};
use crate::json;
use crate::wording::counted;
use crate::{output, parallel};
use serde_json::{Value, json};
use spirula::{Verdict, Verification, printable};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

pub fn run(comparison: &Comparison, folders: [&Path; 2]) -> Result<ExitCode> {
    // A module that only one folder has is reported as one that cannot be read in the other.
    let mut found = BTreeMap::<PathBuf, Vec<Found>>::new();
    for folder in folders {
        let modules = modules_under(folder);
        if modules.is_empty() {
            return Err(Failure::about(folder.display(), "it has no .spv files"));
        }
        for module in modules {
            let name = module.path.strip_prefix(folder).unwrap_or(&module.path);
            found.entry(name.to_owned()).or_default().push(module);
        }
    }
    let names = Vec::from_iter(found.keys());
    let paths = |name: &Path| folders.map(|folder| folder.join(name));
    let results = parallel::map(parallel::jobs(comparison.args)?, &names, |&name| {
        found[name].iter().try_for_each(|module| module.readable().map(drop))?;
        let [before, after] = paths(name);
        comparison.of([&before, &after])
    });
    let (summary, mut rows) = (Summary::of(&results), Vec::new());
    for (name, result) in names.iter().zip(&results) {
        let ([before, after], shown) = (paths(name), name.display().to_string());
        match result {
            _ if comparison.args.has("--json") => {
                let mut fields = vec![("module", Value::from(shown))];
                match result {
                    Ok(found) => fields.extend(comparison.json(found, [&before, &after])),
                    Err(failure) => fields.push(("error", failure.bare(None).into())),
                }
                rows.push(Value::from_iter(fields));
            }
            Ok(found) if found.verdict == Verdict::Same && !found.rests_on_little() => {}
            Ok(found) => {
                let text = comparison.text(found, [&before, &after]);
                let indented = text.trim_end().replace('\n', "\n  ");
                output::print(&format!("{}: {indented}\n", printable(&shown)))?;
            }
            Err(failure) => output::eprint(failure.text()),
        }
    }
    output::print(&match comparison.args.has("--json") {
        true => json::line(&summary.json(rows)),
        false => summary.text(),
    })?;
    Ok(summary.status().into())
}

#[derive(Default)]
struct Summary {
    /// By exit status: the same, different and inconclusive.
    verdicts: [usize; 3],
    on_little: usize,
    failed: usize,
}

impl Summary {
    fn of(results: &[Result<Verification>]) -> Summary {
        let mut summary = Summary::default();
        for result in results {
            match result {
                Ok(found) => {
                    summary.verdicts[usize::from(word_and_status(found).1)] += 1;
                    summary.on_little += usize::from(found.rests_on_little());
                }
                Err(_) => summary.failed += 1,
            }
        }
        summary
    }

    fn status(&self) -> u8 {
        match self.verdicts {
            [_, differs, _] if differs > 0 => 1,
            [_, _, 0] if self.failed == 0 => 0,
            _ => 2,
        }
    }

    fn text(&self) -> String {
        let Summary { verdicts: [same, differs, inconclusive], on_little, failed } = *self;
        format!(
            "{}: {same} same ({on_little} on little evidence), {differs} different, \
             {inconclusive} inconclusive, {failed} failed\n",
            counted(same + differs + inconclusive + failed, "module")
        )
    }

    fn json(&self, rows: Vec<Value>) -> Value {
        json!({
            "same": self.verdicts[0],
            "rests_on_little": self.on_little,
            "differs": self.verdicts[1],
            "inconclusive": self.verdicts[2],
            "failed": self.failed,
            "files": rows,
        })
    }
}
