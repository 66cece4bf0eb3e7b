//! `spirula reduce`

mod capture;
mod command_line;
mod miscompile;
mod oracle;
mod process;
mod progress;
mod scratch;

use super::{Command, validate};
use crate::args::{Args, Flag, Value};
use crate::failure::{self, Result};
use crate::input::{self, Input};
use crate::{output, parallel};
use oracle::{Oracle, Verdict};
use process::Runner;
use progress::{Ending, Progress};
use scratch::Scratch;
use spirula::{ErrorKind, ReduceOptions, Reducer, TargetEnv, ValidateOptions};
use std::num::NonZeroUsize;
use std::path::Path;
use std::process::ExitCode;

pub static COMMAND: Command = Command {
    usage: "[OPTIONS] INPUT -o OUTPUT [-- TEST [ARGUMENTS...]]",
    about: "Shrinks INPUT while it stays interesting. TEST is run with the path of a candidate as its \
            last argument, and exit status 0 means interesting. --crashes and --miscompiles take the \
            place of TEST. No command goes through a shell.\n\
            OUTPUT always holds the best module so far, so the run can be stopped at any time.\n\
            Without --target-env, a module that is valid for Vulkan is kept so.",
    flags: &[FLAGS, validate::FLAGS],
    replaces_peer: true,
    ..Command::new("reduce", "Shrink a module while it still shows a bug", run)
};

const FLAGS: &[Flag] = &[
    Flag::value("-o", "FILE", "Where to write the result."),
    Flag::value(
        "--crashes",
        "'COMMAND {}'",
        "Interesting means that COMMAND crashes as it does on the input; {} is the candidate.",
    ),
    Flag::value(
        "--pattern",
        "REGEX",
        "With --crashes: COMMAND must fail, in any way, and print a match of REGEX.",
    ),
    Flag::value(
        "--miscompiles",
        "'COMMAND {in} {out}'",
        "Interesting means that COMMAND writes a module that `spirula verify` tells apart from \
         the candidate. Implies --keep-defined.",
    ),
    Flag::switch(
        "--keep-defined",
        "Add no use of OpUndef, and drop candidates in which the interpreter finds undefined \
         behaviour.",
    ),
    Flag::value(
        "--jobs",
        "N",
        "Run N tests at a time, each in a folder of its own. The result is the same for any N. \
         The default is one, in the current folder.",
    ),
    Flag::value(
        "--timeout",
        "SECONDS",
        "End a test that runs longer, with all its processes, and count it as not interesting.",
    ),
    Flag::value("--step-limit", "N", "Stop after N candidates. By default there is no limit."),
    Flag::value(
        "--target-function",
        "ID",
        "Change only the body of the function with this id, such as 4 or %4; 0 means all functions.",
    ),
    Flag::value(
        "--temp-file-prefix",
        "PREFIX",
        "How the paths of temporary files start. By default they are in the system's folder.",
    ),
    Flag::switch("--no-validation", "Validate neither the input nor the candidates."),
    Flag::switch(
        "--fail-on-validation-error",
        "Stop with an error if a reduction that should keep a module valid does not.",
    ),
];

fn run(args: Args) -> Result<ExitCode> {
    let (path, test) =
        args.operands.split_first().ok_or_else(|| args.usage_error("no input given"))?;
    let destination =
        args.path("-o").ok_or_else(|| args.usage_error("no output given: -o FILE"))?;
    let jobs = args.value("--jobs")?.map_or(1, NonZeroUsize::get);
    let runner = Runner::new(&args)?;
    let mut oracle = Oracle::new(&args, test, &runner, Scratch::new(&args, jobs > 1)?)?;
    let input = input::read_module(Path::new(path), args.target_env()?)?;
    let reducer = start(&args, &input)?;
    runner.catch_signals()?;
    match oracle.calibrate(&input.words)? {
        Verdict::Interesting => {}
        Verdict::Interrupted => return Ok(Ending::interrupted(&runner).status()),
        verdict => return Err(oracle.explain(&input.name, verdict)),
    }
    let mut session = Session { progress: Progress::new(&reducer), reducer, input, destination };
    let ending = session.search(&oracle, &runner, jobs);
    session.progress.clear();
    if !output::is_replaceable(destination) {
        session.save()?;
    }
    let ending = ending?;
    session.progress.summarize(&session.reducer, ending, destination);
    Ok(ending.status())
}

/// An id, with or without the `%` that a listing shows.
struct Id(u32);

impl Value for Id {
    fn read(text: &str) -> std::result::Result<Id, String> {
        let id = text.strip_prefix('%').unwrap_or(text).parse();
        id.map(Id)
            .map_err(|_| "expected an id such as %4, as `spirula dis --raw-id` shows it".into())
    }
}

fn start(args: &Args, input: &Input) -> Result<Reducer> {
    let mut options = ReduceOptions::default();
    options.validate = !args.has("--no-validation");
    options.fail_on_validation_error = args.has("--fail-on-validation-error");
    if options.fail_on_validation_error && !options.validate {
        return Err(args.usage_error("--fail-on-validation-error contradicts --no-validation"));
    }
    options.validator = validator(args, &input.words)?;
    options.keep_defined = args.has("--keep-defined") || args.has("--miscompiles");
    options.target_function =
        args.value("--target-function")?.map(|Id(id)| id).filter(|&id| id != 0);
    options.step_limit = args.value("--step-limit")?;
    let reducer = Reducer::new(&input.words, &options).map_err(|error| match error.kind() {
        ErrorKind::Invalid => input.failure(&error).note("--no-validation reduces it as it is"),
        _ => input.failure(&error),
    })?;
    for warning in reducer.warnings() {
        output::eprint(&failure::render(&input.name, &warning));
    }
    Ok(reducer)
}

/// A driver may do anything with a module that Vulkan forbids, so a bug would easily turn into
/// another. Unless told otherwise, keep to the oldest Vulkan that accepts the input, if one does.
fn validator(args: &Args, words: &[u32]) -> Result<ValidateOptions> {
    let given = validate::options(args)?;
    if args.target_env()?.is_some() || args.has("--no-validation") {
        return Ok(given);
    }
    for env in TargetEnv::all().filter(|env| env.name().starts_with("vulkan")) {
        let stricter = given.clone().with_flag(&format!("--target-env={env}"))?;
        if spirula::validate(words, &stricter).is_ok() {
            return Ok(stricter);
        }
    }
    Ok(given)
}

struct Session<'a> {
    reducer: Reducer,
    input: Input,
    destination: &'a Path,
    progress: Progress,
}

impl Session<'_> {
    fn search(&mut self, oracle: &Oracle, runner: &Runner, jobs: usize) -> Result<Ending> {
        let mut saved = Vec::new();
        loop {
            self.checkpoint(&mut saved)?;
            if runner.signal().is_some() {
                return Ok(Ending::interrupted(runner));
            }
            let candidates = self.reducer.candidates(jobs);
            let candidates = candidates.map_err(|error| self.input.failure(&error))?;
            if candidates.is_empty() {
                self.checkpoint(&mut saved)?;
                let is_minimal = self.reducer.is_minimal();
                return Ok(if is_minimal { Ending::Minimal } else { Ending::StepLimit });
            }
            let verdicts = parallel::map(jobs, &candidates, |words| oracle.test(words));
            let verdicts = verdicts.into_iter().collect::<Result<Vec<Verdict>>>()?;
            self.progress.count(&verdicts);
            let is_interesting = |verdict| matches!(verdict, &Verdict::Interesting);
            self.reducer.report(&Vec::from_iter(verdicts.iter().map(is_interesting)));
        }
    }

    /// Saves the best module if it is not the one in `saved`. A pipe gets only the last.
    fn checkpoint(&mut self, saved: &mut Vec<u32>) -> Result {
        if saved != self.reducer.best() && output::is_replaceable(self.destination) {
            self.save()?;
            self.reducer.best().clone_into(saved);
        }
        self.progress.show(&self.reducer);
        Ok(())
    }

    fn save(&self) -> Result {
        output::write_module(self.destination, self.reducer.best())
    }
}
