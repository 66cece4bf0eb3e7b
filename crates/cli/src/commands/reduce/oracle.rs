//! Decides whether a candidate is interesting: by the user's test, a crash or a miscompile.

use super::command_line::CommandLine;
use super::miscompile::Symptoms;
use super::process::{Outcome, Runner, is_crash};
use super::scratch::{Folder, Scratch, cannot_write};
use crate::args::{Args, Value};
use crate::failure::{Failure, Result};
use crate::input;
use regex_lite::Regex;
use spirula::printable;
use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::process::{Command, ExitStatus};

/// How much of a command's output is shown when the input is not interesting.
const SHOWN_LINES: usize = 10;
const SHOWN_COLUMNS: usize = 500;

enum Criterion {
    /// The command succeeds.
    Test,
    /// It crashes; once the input has been tried, in the same way as on that.
    Crash(Option<ExitStatus>),
    /// It fails with this message.
    Message(Regex),
    /// It writes a module that behaves differently.
    Miscompile(Symptoms),
}

pub enum Verdict {
    Interesting,
    /// With the reason.
    Boring(String),
    TimedOut,
    Interrupted,
}

pub struct Oracle<'a> {
    line: CommandLine,
    criterion: Criterion,
    runner: &'a Runner,
    scratch: Scratch,
    /// What the command printed on the input.
    first_output: String,
}

/// What a command did with a candidate.
struct Trial {
    outcome: Outcome,
    /// Its standard output and error, if they were asked for.
    output: String,
    /// What it wrote to `{out}`.
    compiled: Vec<u8>,
}

impl Value for Regex {
    fn read(text: &str) -> std::result::Result<Regex, String> {
        Regex::new(text).map_err(|error| error.to_string())
    }
}

impl<'a> Oracle<'a> {
    pub fn new(
        args: &Args,
        test: &[OsString],
        runner: &'a Runner,
        scratch: Scratch,
    ) -> Result<Oracle<'a>> {
        let pattern: Option<Regex> = args.value("--pattern")?;
        if pattern.is_some() && !args.has("--crashes") {
            return Err(args.usage_error("--pattern needs --crashes"));
        }
        let ways =
            (CommandLine::from_words(test), args.last("--crashes"), args.last("--miscompiles"));
        let (line, criterion) = match ways {
            (Some(line), None, None) => (line, Criterion::Test),
            (None, Some(given), None) => (
                CommandLine::parse(given, &["{}"])?,
                pattern.map_or(Criterion::Crash(None), Criterion::Message),
            ),
            (None, None, Some(given)) => (
                CommandLine::parse(given, &["{in}", "{out}"])?,
                Criterion::Miscompile(Symptoms::default()),
            ),
            _ => return Err(args.usage_error("give one of `-- TEST`, --crashes and --miscompiles")),
        };
        Ok(Oracle { line, criterion, runner, scratch, first_output: String::new() })
    }

    /// Tests the input, and notes how it fails: candidates must fail alike.
    pub fn calibrate(&mut self, words: &[u32]) -> Result<Verdict> {
        let trial = self.try_on(words, true)?;
        let verdict = self.judge(words, &trial);
        match (&mut self.criterion, trial.outcome) {
            (Criterion::Crash(way), Outcome::Ended(status)) => *way = Some(status),
            (Criterion::Miscompile(symptoms), _) => {
                *symptoms = symptoms.find(words, &trial.compiled).unwrap_or_default()
            }
            _ => {}
        }
        self.first_output = trial.output;
        Ok(verdict)
    }

    pub fn test(&self, words: &[u32]) -> Result<Verdict> {
        let trial = self.try_on(words, matches!(self.criterion, Criterion::Message(_)))?;
        Ok(self.judge(words, &trial))
    }

    /// Says why the input is not interesting.
    pub fn explain(&self, name: &str, verdict: Verdict) -> Failure {
        let why = if let Verdict::Boring(why) = &verdict { why } else { "the test timed out" };
        let mut failure = Failure::about(name, format_args!("the input is not interesting: {why}"));
        let lines: Vec<&str> = self.first_output.lines().collect();
        for line in &lines[lines.len().saturating_sub(SHOWN_LINES)..] {
            let start: String = line.chars().take(SHOWN_COLUMNS).collect();
            failure = failure.note(format_args!("  | {}", printable(&start)));
        }
        match self.scratch.isolates {
            true => failure.note("with --jobs above 1, each test runs in a folder of its own"),
            false => failure,
        }
    }

    fn try_on(&self, words: &[u32], keep_output: bool) -> Result<Trial> {
        let folder = self.scratch.folder()?;
        let compiled = folder.module.with_extension("out.spv");
        let written = fs::write(&folder.module, spirula::to_bytes(words));
        written.map_err(|error| cannot_write(&folder.module, error))?;
        let command = self.command(&folder, &compiled);
        let (outcome, output) = self.runner.run(command, keep_output).map_err(|error| {
            let cause = format!("cannot start the test: {error}");
            Failure::about(self.line.program().display(), cause)
        })?;
        Ok(Trial { outcome, output, compiled: input::read_bytes(&compiled).unwrap_or_default() })
    }

    fn command(&self, folder: &Folder, compiled: &Path) -> Command {
        let paths: &[(&str, &Path)] = match self.criterion {
            Criterion::Test => &[],
            Criterion::Crash(_) | Criterion::Message(_) => &[("{}", &folder.module)],
            Criterion::Miscompile(_) => &[("{in}", &folder.module), ("{out}", compiled)],
        };
        let mut command = match self.scratch.isolates {
            true => self.line.map_arguments(|word| folder.reach(word)).command(paths),
            false => self.line.command(paths),
        };
        command.args(paths.is_empty().then_some(&folder.module));
        if self.scratch.isolates {
            command.current_dir(&folder.root);
        }
        command
    }

    fn judge(&self, words: &[u32], trial: &Trial) -> Verdict {
        let status = match trial.outcome {
            Outcome::Ended(status) => status,
            Outcome::TimedOut => return Verdict::TimedOut,
            Outcome::Interrupted => return Verdict::Interrupted,
        };
        let ended = |more: &str| Verdict::Boring(format!("the test ended with {status}{more}"));
        match &self.criterion {
            Criterion::Test | Criterion::Miscompile(_) if !status.success() => ended(""),
            Criterion::Crash(_) | Criterion::Message(_) if status.success() => ended(""),
            Criterion::Crash(_) if !is_crash(status) => {
                ended(", which is no crash; to keep an error message, give --pattern")
            }
            Criterion::Crash(Some(way)) if *way != status => ended(", unlike on the input"),
            Criterion::Message(pattern) if !pattern.is_match(&trial.output) => {
                ended(", but printed no match of the pattern")
            }
            Criterion::Miscompile(_) if trial.compiled.is_empty() => {
                ended(", but wrote nothing to {out}")
            }
            Criterion::Miscompile(symptoms) => {
                let found = symptoms.find(words, &trial.compiled);
                found.map_or_else(Verdict::Boring, |_| Verdict::Interesting)
            }
            _ => Verdict::Interesting,
        }
    }
}
