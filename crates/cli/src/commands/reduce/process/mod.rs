//! Runs one test, and leaves none of its processes behind.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod native;

use super::capture::Capture;
use crate::args::Args;
use crate::failure::{Failure, Result};
use native::Tree;
use std::io;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

/// A test is looked at after a small part of the time that it has run, within these limits.
const POLL_FRACTION: u32 = 16;
const MIN_POLL: Duration = Duration::from_millis(1);
const MAX_POLL: Duration = Duration::from_millis(20);

pub enum Outcome {
    Ended(ExitStatus),
    TimedOut,
    Interrupted,
}

pub struct Runner {
    timeout: Option<Duration>,
    /// The signal that has asked us to stop; 0 if none.
    signal: Arc<AtomicUsize>,
}

impl Runner {
    pub fn new(args: &Args) -> Result<Runner> {
        let duration = |seconds| {
            let duration = Duration::try_from_secs_f64(seconds).ok().filter(|time| !time.is_zero());
            duration.ok_or_else(|| Failure::about("--timeout", "expected seconds above 0"))
        };
        let timeout = args.value("--timeout")?.map(duration).transpose()?;
        Ok(Runner { timeout, signal: Arc::default() })
    }

    /// From here on Ctrl-C only asks to stop, so that tests are ended and their files removed.
    pub fn catch_signals(&self) -> Result {
        native::catch_signals(&self.signal)
            .map_err(|error| Failure::about("cannot catch signals", error))
    }

    pub fn signal(&self) -> Option<u8> {
        Some(self.signal.load(Ordering::Relaxed) as u8).filter(|&signal| signal != 0)
    }

    /// Also gives the end of what the test printed, if that is to be kept.
    pub fn run(&self, command: Command, keep_output: bool) -> io::Result<(Outcome, String)> {
        let start = |program| start(program, &command, keep_output);
        let (mut tree, capture) = start(Command::new(command.get_program()))
            .or_else(|error| start(native::second_try(&command, error)?))?;
        let outcome = self.watch(&mut tree.root);
        tree.end()?;
        Ok((outcome?, capture.map(Capture::finish).unwrap_or_default()))
    }

    fn watch(&self, child: &mut Child) -> io::Result<Outcome> {
        let start = Instant::now();
        loop {
            std::thread::sleep((start.elapsed() / POLL_FRACTION).clamp(MIN_POLL, MAX_POLL));
            let status = child.try_wait()?;
            // On Windows the test gets Ctrl-Break too, and its status is then no verdict.
            if self.signal().is_some() {
                return Ok(Outcome::Interrupted);
            } else if let Some(status) = status {
                return Ok(Outcome::Ended(status));
            } else if self.timeout.is_some_and(|timeout| start.elapsed() >= timeout) {
                return Ok(Outcome::TimedOut);
            }
        }
    }
}

/// Starts `command` with the arguments of `test`, in its folder. `command` holds the pipe's writing
/// end, which must be closed here for the pipe to end with the test.
fn start(
    mut command: Command,
    test: &Command,
    keep_output: bool,
) -> io::Result<(Tree, Option<Capture>)> {
    command.args(test.get_args());
    if let Some(folder) = test.get_current_dir() {
        command.current_dir(folder);
    }
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let capture = keep_output.then(|| Capture::attach(&mut command)).transpose()?;
    Ok((Tree::spawn(&mut command)?, capture))
}

/// Whether a process died of a signal or an exception, or panicked as Rust programs do.
pub fn is_crash(status: ExitStatus) -> bool {
    const PANIC: i32 = 101;
    status.code() == Some(PANIC) || native::died(status)
}
