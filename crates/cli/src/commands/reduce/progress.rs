//! The progress line and the summary, on standard error.

use super::oracle::Verdict;
use super::process::Runner;
use crate::output;
use crate::wording::counted;
use indicatif::{ProgressBar, ProgressStyle};
use spirula::{Reducer, printable};
use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, Instant};

/// How often a log gets a line. A terminal's one line is rewritten after every test.
const LOG_INTERVAL: Duration = Duration::from_secs(5);

/// Why the search stopped.
#[derive(Clone, Copy)]
pub enum Ending {
    Minimal,
    StepLimit,
    Interrupted { signal: u8 },
}

impl Ending {
    pub fn interrupted(runner: &Runner) -> Ending {
        Ending::Interrupted { signal: runner.signal().unwrap_or(0) }
    }

    /// After a signal, as a shell reports it.
    pub fn status(self) -> ExitCode {
        match self {
            Ending::Interrupted { signal } => (128 + signal).into(),
            _ => ExitCode::SUCCESS,
        }
    }
}

pub struct Progress {
    first_size: usize,
    /// With that of the input.
    tests: usize,
    timeouts: usize,
    start: Instant,
    last_logged: Instant,
    /// Hidden unless standard error is a terminal.
    line: ProgressBar,
}

impl Progress {
    pub fn new(reducer: &Reducer) -> Progress {
        let start = Instant::now();
        let style =
            ProgressStyle::with_template("{wide_msg}").expect("the template is well formed");
        Progress {
            first_size: reducer.instructions(),
            tests: 1,
            timeouts: 0,
            start,
            last_logged: start,
            line: ProgressBar::no_length().with_style(style),
        }
    }

    pub fn count(&mut self, verdicts: &[Verdict]) {
        self.tests += verdicts.len();
        self.timeouts += verdicts.iter().filter(|found| matches!(found, Verdict::TimedOut)).count();
    }

    fn figures(&self, reducer: &Reducer) -> String {
        let Progress { first_size, tests, timeouts, .. } = self;
        let late = if *timeouts > 0 { format!(" ({timeouts} timed out)") } else { String::new() };
        let (size, seconds) = (reducer.instructions(), self.start.elapsed().as_secs_f64());
        let (size, tests) = (counted(size, "instruction"), counted(tests, "test"));
        format!("{first_size} to {size}, {tests}{late}, {seconds:.1} s")
    }

    pub fn show(&mut self, reducer: &Reducer) {
        let line = format!("{}: {}", self.figures(reducer), reducer.reduction());
        if !self.line.is_hidden() {
            self.line.set_message(line);
        } else if self.last_logged.elapsed() >= LOG_INTERVAL {
            output::eprint(&format!("{line}\n"));
            self.last_logged = Instant::now();
        }
    }

    pub fn clear(&self) {
        self.line.finish_and_clear();
    }

    pub fn summarize(&self, reducer: &Reducer, ending: Ending, destination: &Path) {
        let why = match ending {
            Ending::Minimal => "no edit gives a smaller interesting module",
            Ending::StepLimit => "the step limit is reached",
            Ending::Interrupted { .. } => "interrupted",
        };
        let name = printable(&destination.display().to_string());
        output::eprint(&format!("{name}: {}\nstopped: {why}\n", self.figures(reducer)));
    }
}
