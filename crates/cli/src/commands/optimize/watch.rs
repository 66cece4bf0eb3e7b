//! `--print-all` and `--time-report`.

use crate::output;
use spirula::{DisassembleOptions, Observer, Progress};
use std::time::{Duration, Instant};

/// The time that each pass took in all, and how often it ran, in order of first appearance.
#[derive(Default)]
pub struct Times(Vec<(&'static str, Duration, usize)>);

impl Times {
    fn add(&mut self, name: &'static str, time: Duration, runs: usize) {
        match self.0.iter_mut().find(|row| row.0 == name) {
            Some(row) => *row = (name, row.1 + time, row.2 + runs),
            None => self.0.push((name, time, runs)),
        }
    }

    pub fn merge(&mut self, other: &Times) {
        other.0.iter().for_each(|&(name, time, runs)| self.add(name, time, runs));
    }

    /// Prints nothing if nothing was timed.
    pub fn print(&self) {
        if self.0.is_empty() {
            return;
        }
        let total: Duration = self.0.iter().map(|row| row.1).sum();
        let mut text = format!("{:40}{:>8}{:>12}{:>8}\n", "pass", "runs", "wall ms", "share");
        for &(name, time, runs) in &self.0 {
            let (millis, share) = (time.as_secs_f64() * 1e3, time.div_duration_f64(total) * 100.0);
            text += &format!("{name:40}{runs:8}{millis:12.3}{share:7.1}%\n");
        }
        output::eprint(&format!("{text}{:48}{:12.3}\n", "total", total.as_secs_f64() * 1e3));
    }
}

pub struct Watch {
    /// The module's latest text, if it is to be printed.
    listing: Option<String>,
    /// Whether it has not been printed yet.
    is_new: bool,
    timed: bool,
    running: Option<(&'static str, Instant)>,
    times: Times,
}

fn listing(words: &[u32]) -> String {
    let mut options = DisassembleOptions::default();
    (options.header, options.indent, options.replace_controls) = (false, false, true);
    spirula::disassemble(words, &options).unwrap_or_else(|error| format!("; {error}\n"))
}

impl Watch {
    pub fn new(words: &[u32], print_all: bool, timed: bool) -> Watch {
        Watch {
            listing: print_all.then(|| listing(words)),
            is_new: true,
            timed,
            running: None,
            times: Times::default(),
        }
    }

    fn stop(&mut self) {
        if let Some((name, start)) = self.running.take() {
            self.times.add(name, start.elapsed(), 1);
        }
    }

    pub fn finish(mut self) -> Times {
        self.stop();
        self.times
    }
}

impl Observer for Watch {
    fn before(&mut self, pass: &'static str) {
        self.stop();
        if let Some(listing) = &self.listing {
            match pass.trim_start_matches('-') {
                "decode" | "validate" | "import" | "verify" => {}
                "export" => output::eprint(&format!("; IR after last pass\n{listing}\n")),
                // A recipe has hundreds of parts, and most change nothing.
                _ if !self.is_new && !pass.starts_with('-') => {}
                name => {
                    self.is_new = false;
                    output::eprint(&format!("; IR before pass {name}\n{listing}\n"));
                }
            }
        }
        self.running = self.timed.then(|| (pass, Instant::now()));
    }

    fn after(&mut self, progress: &Progress) -> Result<(), String> {
        self.stop();
        if let Some(text) = self.listing.as_mut().filter(|_| progress.is_checkpoint()) {
            self.is_new = true;
            *text = listing(&progress.words().map_err(|error| error.to_string())?);
        }
        Ok(())
    }
}
