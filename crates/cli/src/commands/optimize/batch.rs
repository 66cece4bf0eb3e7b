//! `spirula opt --out-dir`: many modules in one process.

use super::watch::Times;
use super::{Job, Report};
use crate::failure::{Failure, Result};
use crate::folders::{self, Found};
use crate::json;
use crate::{input, output, parallel, system};
use indicatif::ProgressBar;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

pub struct File {
    pub input: Found,
    pub output: PathBuf,
}

pub fn run(job: &Job, folder: &Path) -> Result<ExitCode> {
    let files = plan(job, folder)?;
    crate::heap::prepare_for_many();
    // Shown only on a terminal.
    let progress = ProgressBar::new(files.len() as u64);
    let results = parallel::map(parallel::jobs(job.args)?, &files, |file| {
        let result = optimize(job, file);
        progress.inc(1);
        result
    });
    progress.finish_and_clear();
    // Messages wait until now, so that their order does not depend on the threads.
    let mut times = Times::default();
    for result in &results {
        output::eprint(result.as_ref().map_or_else(Failure::text, |report| &report.warnings));
        if let Ok(report) = result {
            times.merge(&report.times);
            output::print(&report.remarks)?;
        }
    }
    times.print();
    output::print(&summary(&files, &results, job.args.has("--json")))?;
    Ok(if results.iter().all(Result::is_ok) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Pairs each input with its output.
pub fn plan(job: &Job, folder: &Path) -> Result<Vec<File>> {
    if job.args.operands.is_empty() {
        return Err(job.args.usage_error("--out-dir needs an input folder or file"));
    }
    let mut files = Vec::new();
    for operand in job.args.operands.iter().map(Path::new) {
        if !operand.is_dir() {
            let name = Path::new(operand.file_name().unwrap_or_default());
            let is_text = name.extension().is_some_and(|ending| ending == "spvasm");
            let name = if is_text { name.with_extension("spv") } else { name.to_owned() };
            files.push(File { input: Found::named(operand), output: folder.join(name) });
            continue;
        }
        let (before, earlier_results) = (files.len(), strictly_inside(folder, operand));
        for input in folders::modules_under(operand) {
            let relative = input.path.strip_prefix(operand).unwrap_or(&input.path);
            if !earlier_results.as_ref().is_some_and(|results| relative.starts_with(results)) {
                files.push(File { output: folder.join(relative), input });
            }
        }
        if files.len() == before {
            return Err(Failure::about(operand.display(), "it has no .spv files"));
        }
    }
    refuse_clashes(&files)?;
    Ok(files)
}

/// The path from `outer` down to `inner`, if both exist and are not the same.
fn strictly_inside(inner: &Path, outer: &Path) -> Option<PathBuf> {
    let (inner, outer) = (inner.canonicalize().ok()?, outer.canonicalize().ok()?);
    inner.strip_prefix(&outer).ok().filter(|_| inner != outer).map(Path::to_owned)
}

fn refuse_clashes(files: &[File]) -> Result {
    let mut sources = BTreeMap::new();
    for file in files.iter().filter(|file| file.input.readable().is_ok()) {
        if let Some(other) = sources.insert(system::name_key(&file.output), &file.input.path) {
            let [first, second] = [other, &file.input.path].map(|path| path.display());
            let cause = format!("both {first} and {second} would be written there");
            return Err(Failure::about(file.output.display(), cause));
        }
    }
    Ok(())
}

fn optimize(job: &Job, file: &File) -> Result<Report> {
    let done = job.optimize(file.input.readable()?)?;
    output::create_parent(&file.output)?;
    output::write_module(&file.output, &done.words)?;
    Ok(done.report)
}

pub fn summary(files: &[File], results: &[Result<Report>], as_json: bool) -> String {
    let reports = || results.iter().flatten();
    let (optimized, failed) = (reports().count(), results.len() - reports().count());
    let before: usize = reports().map(|report| report.bytes_before).sum();
    let after: usize = reports().map(|report| report.bytes_after).sum();
    if !as_json {
        return format!("{optimized} optimized, {failed} failed; {before} bytes became {after}\n");
    }
    let row = |(file, result): (&File, &Result<Report>)| {
        let (report, name) = (result.as_ref().ok(), input::name(&file.input.path));
        let mut row = json!({
            "input": file.input.path.display().to_string(),
            "output": report.map(|_| file.output.display().to_string()),
            "bytes_before": report.map(|report| report.bytes_before),
            "bytes_after": report.map(|report| report.bytes_after),
            "error": result.as_ref().err().map(|failure| failure.bare(Some(&name))),
        });
        if let Some(handover) = report.and_then(|report| report.handover) {
            row["outputs"] = json!({
                "locations_before": handover.locations_before,
                "locations_after": handover.locations_after,
                "constants": handover.constants,
                "duplicates": handover.duplicates,
            });
        }
        row
    };
    json::line(&json!({
        "optimized": optimized,
        "failed": failed,
        "bytes_before": before,
        "bytes_after": after,
        "files": Value::from_iter(files.iter().zip(results).map(row)),
    }))
}
