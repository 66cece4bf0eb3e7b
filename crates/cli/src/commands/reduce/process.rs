//! Runs one test, and ends it with all its processes at a time-out or a signal.

use crate::args::Args;
use crate::failure::{Failure, Result};
use signal_hook::consts::TERM_SIGNALS;
use std::io;
use std::process::{Child, Command, ExitStatus};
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
        TERM_SIGNALS.iter().try_for_each(|&signal| {
            let caught =
                signal_hook::flag::register_usize(signal, self.signal.clone(), signal as _);
            caught.map(drop).map_err(|error| Failure::about("cannot catch signals", error))
        })
    }

    pub fn signal(&self) -> Option<u8> {
        Some(self.signal.load(Ordering::Relaxed) as u8).filter(|&signal| signal != 0)
    }

    pub fn run(&self, command: &mut Command) -> io::Result<Outcome> {
        let (start, mut child) = (Instant::now(), spawn_group(command)?);
        let outcome = loop {
            std::thread::sleep((start.elapsed() / POLL_FRACTION).clamp(MIN_POLL, MAX_POLL));
            if let Some(status) = child.try_wait()? {
                return Ok(Outcome::Ended(status));
            } else if self.signal().is_some() {
                break Outcome::Interrupted;
            } else if self.timeout.is_some_and(|timeout| start.elapsed() >= timeout) {
                break Outcome::TimedOut;
            }
        };
        kill_group(&mut child)?;
        child.wait().map(|_| outcome)
    }
}

#[cfg(unix)]
fn spawn_group(command: &mut Command) -> io::Result<Child> {
    std::os::unix::process::CommandExt::process_group(command, 0).spawn()
}

/// The child has not been waited for, so its id still names its group.
#[cfg(unix)]
fn kill_group(child: &mut Child) -> io::Result<()> {
    use nix::sys::signal::{Signal, killpg};
    // This fails only if the child has left its group, or has just ended.
    let _ = killpg(nix::unistd::Pid::from_raw(child.id() as i32), Signal::SIGKILL);
    child.kill()
}

#[cfg(not(unix))]
fn spawn_group(command: &mut Command) -> io::Result<Child> {
    command.spawn()
}

#[cfg(not(unix))]
fn kill_group(child: &mut Child) -> io::Result<()> {
    Command::new("taskkill").args(["/F", "/T", "/PID", &child.id().to_string()]).output()?;
    child.kill()
}

/// Whether a process died of a signal or an exception, a shell reports so of its command, or it
/// panicked as Rust programs do.
pub fn is_crash(status: ExitStatus) -> bool {
    const PANIC: i32 = 101;
    status.code().is_none_or(|code| code == PANIC || !(0..=128).contains(&code))
}
