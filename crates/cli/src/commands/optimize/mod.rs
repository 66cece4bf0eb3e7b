//! `spirula opt`

mod batch;
mod explain;
pub mod flags;
mod pipeline;
mod watch;

use super::run::spec_values;
use super::{Command, given, validate};
use crate::args::Args;
use crate::failure::{Result, render};
use crate::input::Input;
use crate::{input, json, output};
use spirula::{
    Handover, OptimizeOptions, Optimized, optimize_observed, printable, resolve_constants,
};
use std::borrow::Cow;
use std::path::Path;
use std::process::ExitCode;
use watch::{Times, Watch};

pub static COMMAND: Command = Command {
    usage: "[PASSES] [OPTIONS] [INPUT] -o FILE | INPUT... --out-dir FOLDER",
    about: "Passes run in the order given, and may repeat. Most users want -O for speed or -Os for \
            size. Without INPUT, or with `-`, standard input is read.",
    flags: &[flags::FLAGS, flags::SHARED, flags::FOR_VERIFY, given::FLAGS, validate::FLAGS],
    more_flags: flags::passes,
    replaces_peer: true,
    ..Command::new("opt", "Optimize a module, or a folder of them", run)
};

fn run(mut args: Args) -> Result<ExitCode> {
    flags::expand_configs(&mut args)?;
    quiet_panics();
    json::or_error(&args, optimize(&args))
}

fn optimize(args: &Args) -> Result<ExitCode> {
    let job = Job { options: flags::options(args)?, explain: explain::format(args)?, args };
    match args.has("--out-dir") {
        true => args.refuse(["-o", "--print-all"], "does not go with --out-dir")?,
        false => args.refuse(["--json", "--jobs", "--pipeline"], "needs --out-dir")?,
    }
    if let Some(folder) = args.path("--out-dir") {
        let run = if args.has("--pipeline") { pipeline::run } else { batch::run };
        return run(&job, folder);
    }
    let (path, out) = (args.input()?, args.path("-o"));
    let prints = job.options.explain || args.has("--analyze-live-input");
    if out.is_none() && !prints && !job.options.verify {
        return Err(args.usage_error("say where the result goes: -o FILE, or --out-dir FOLDER"));
    }
    crate::heap::prepare_for(path);
    let done = crate::heap::reusing_blocks(|| job.optimize(path));
    let done = done.map_err(|failure| match path.is_dir() {
        true => failure.note("it is a folder: use --out-dir"),
        false => failure,
    })?;
    output::eprint(&done.report.warnings);
    done.report.times.print();
    let stdout_is_taken = prints && out.is_some_and(output::is_stdout);
    out.map_or(Ok(()), |out| output::write_module(out, &done.words))?;
    output::report(&done.report.remarks, stdout_is_taken)?;
    Ok(ExitCode::SUCCESS)
}

/// The library reports a panic as an error, so its text is only for those who ask for a backtrace.
fn quiet_panics() {
    if !cfg!(debug_assertions) && std::env::var_os("RUST_BACKTRACE").is_none() {
        std::panic::set_hook(Box::new(|_| {}));
    }
}

/// What to do to each module.
struct Job<'a> {
    args: &'a Args,
    options: OptimizeOptions,
    explain: explain::Format,
}

struct Done {
    words: Vec<u32>,
    report: Report,
}

/// What there is to say about one module. The texts are whole lines.
struct Report {
    bytes_before: usize,
    bytes_after: usize,
    warnings: String,
    remarks: String,
    times: Times,
    /// For a stage of a pipeline.
    handover: Option<Handover>,
}

impl Job<'_> {
    fn optimize(&self, path: &Path) -> Result<Done> {
        let input = input::read_module(path, Some(self.options.target_env))?;
        let mut watch =
            Watch::new(&input.words, self.args.has("--print-all"), self.args.has("--time-report"));
        let options = self.options_for(&[&input.words]).map_err(|it| it.inside(&input.name))?;
        let result = optimize_observed(&input.words, &options, &mut watch);
        let mut result = result.map_err(|error| input.failure(&error))?;
        // Builds that call spirv-opt take any output for a failure. They never pass --verify, whose
        // warnings say what it could not check.
        if self.args.stands_in && !options.verify {
            result.warnings.clear();
        }
        let report = Report { times: watch.finish(), ..self.report(&input, &result) };
        Ok(Done { words: result.words, report })
    }

    /// With the values of `--spec`, whose names are those of these modules.
    fn options_for(&self, modules: &[&[u32]]) -> Result<Cow<'_, OptimizeOptions>> {
        let (values, mut options) = (spec_values(self.args)?, Cow::Borrowed(&self.options));
        if !values.is_empty() {
            options.to_mut().verifier.spec_constants = resolve_constants(modules, &values)?;
        }
        Ok(options)
    }

    fn report(&self, input: &Input, result: &Optimized) -> Report {
        // Alone, the list is bare, so that a shell can hand it on.
        let live_inputs =
            result.live_inputs.as_ref().map(|live| match self.args.has("--out-dir") {
                true => format!("{}: {live}\n", printable(&input.name)),
                false => format!("{live}\n"),
            });
        Report {
            bytes_before: input.words.len() * 4,
            bytes_after: result.words.len() * 4,
            warnings: result.warnings.iter().map(|warning| render(&input.name, warning)).collect(),
            remarks: (self.explain)(&input.name, &result.remarks)
                + &live_inputs.unwrap_or_default(),
            times: Times::default(),
            handover: None,
        }
    }
}
