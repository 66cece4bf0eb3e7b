//! `spirula opt --pipeline`: the stages of one graphics pipeline, written all or none.

use super::{Job, Report, batch};
use crate::commands::given;
use crate::failure::{Failure, Result};
use crate::{input, output};
use spirula::{Handover, PipelineError, optimize_pipeline, printable};
use std::path::Path;
use std::process::ExitCode;

pub fn run(job: &Job, folder: &Path) -> Result<ExitCode> {
    // Given inputs and buffers are those of one module.
    let for_one_module = given::FLAGS.iter().map(|flag| flag.name);
    job.args
        .refuse(for_one_module.chain(["--jobs", "--time-report"]), "does not go with --pipeline")?;
    let (files, mut inputs) = (batch::plan(job, folder)?, Vec::new());
    for file in &files {
        inputs.push(input::read_module(file.input.readable()?, Some(job.options.target_env))?);
    }
    let modules: Vec<&[u32]> = inputs.iter().map(|input| &input.words[..]).collect();
    let blame = |PipelineError { module, error, .. }| match module {
        Some(index) => inputs[index].failure(&error),
        None => Failure::from(error),
    };
    let stages = optimize_pipeline(&modules, &*job.options_for(&modules)?).map_err(blame)?;
    let mut results = Vec::new();
    for (file, stage) in files.iter().zip(&stages) {
        output::create_parent(&file.output)?;
        results.push((file.output.as_path(), &stage.optimized.words[..]));
    }
    output::write_modules(&results)?;
    let (as_json, mut reports) = (job.args.has("--json"), Vec::new());
    for (input, stage) in inputs.iter().zip(&stages) {
        let report = Report { handover: stage.handover, ..job.report(input, &stage.optimized) };
        output::eprint(&report.warnings);
        output::print(&report.remarks)?;
        if let Some(handover) = stage.handover.filter(|_| !as_json) {
            output::print(&describe(&input.name, handover))?;
        }
        reports.push(Ok(report));
    }
    output::print(&batch::summary(&files, &reports, as_json))?;
    Ok(ExitCode::SUCCESS)
}

fn describe(name: &str, handover: Handover) -> String {
    let Handover { locations_before, locations_after, constants, duplicates, .. } = handover;
    format!(
        "{}: {locations_after} of {locations_before} output locations remain; {constants} constant, \
         {duplicates} duplicate\n",
        printable(name)
    )
}
