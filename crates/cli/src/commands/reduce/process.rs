//! Runs one test, and leaves none of its processes behind.

use super::capture::Capture;
use crate::args::Args;
use crate::failure::{Failure, Result};
use signal_hook::consts::TERM_SIGNALS;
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
        TERM_SIGNALS.iter().copied().chain(hang_up()).try_for_each(|signal| {
            let caught =
                signal_hook::flag::register_usize(signal, self.signal.clone(), signal as _);
            caught.map(drop).map_err(|error| Failure::about("cannot catch signals", error))
        })
    }

    pub fn signal(&self) -> Option<u8> {
        Some(self.signal.load(Ordering::Relaxed) as u8).filter(|&signal| signal != 0)
    }

    /// Also gives the end of what the test printed, if that is to be kept.
    pub fn run(&self, command: Command, keep_output: bool) -> io::Result<(Outcome, String)> {
        let (mut child, capture) = match start(&command, keep_output) {
            #[cfg(unix)]
            Err(error) if error.raw_os_error() == Some(nix::errno::Errno::ENOEXEC as i32) => {
                start(&through_shell(&command), keep_output)?
            }
            started => started?,
        };
        let outcome = self.watch(&mut child);
        kill_group(&mut child)?;
        child.wait()?;
        Ok((outcome?, capture.map(Capture::finish).unwrap_or_default()))
    }

    fn watch(&self, child: &mut Child) -> io::Result<Outcome> {
        let start = Instant::now();
        loop {
            std::thread::sleep((start.elapsed() / POLL_FRACTION).clamp(MIN_POLL, MAX_POLL));
            if let Some(status) = child.try_wait()? {
                return Ok(Outcome::Ended(status));
            } else if self.signal().is_some() {
                return Ok(Outcome::Interrupted);
            } else if self.timeout.is_some_and(|timeout| start.elapsed() >= timeout) {
                return Ok(Outcome::TimedOut);
            }
        }
    }
}

/// Starts a copy of `test` in a process group of its own. The copy holds the pipe's writing end,
/// which must be closed here for the pipe to end with the test.
fn start(test: &Command, keep_output: bool) -> io::Result<(Child, Option<Capture>)> {
    let mut command = with_arguments_of(Command::new(test.get_program()), test);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let capture = keep_output.then(|| Capture::attach(&mut command)).transpose()?;
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    Ok((command.spawn()?, capture))
}

/// Adds the arguments of `test`, and takes its folder.
fn with_arguments_of(mut command: Command, test: &Command) -> Command {
    command.args(test.get_args());
    if let Some(folder) = test.get_current_dir() {
        command.current_dir(folder);
    }
    command
}

/// The system runs no script without `#!`, but a shell does. It does not interpret the arguments.
#[cfg(unix)]
fn through_shell(test: &Command) -> Command {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", r#"exec "$0" "$@""#]).arg(test.get_program());
    with_arguments_of(shell, test)
}

/// SIGHUP, unless it is ignored, as under `nohup`. Safe code cannot ask that, but a child inherits it.
#[cfg(unix)]
fn hang_up() -> Option<i32> {
    let probe = Command::new("/bin/sh").args(["-c", "kill -HUP $$"]).output();
    let is_ignored = probe.is_ok_and(|probe| probe.status.success());
    (!is_ignored).then_some(signal_hook::consts::SIGHUP)
}

#[cfg(not(unix))]
fn hang_up() -> Option<i32> {
    None
}

/// The child's id names its group, and goes to no other process while the group has a member.
#[cfg(unix)]
fn kill_group(child: &mut Child) -> io::Result<()> {
    use nix::sys::signal::{Signal, killpg};
    // This fails only if the group is empty.
    let _ = killpg(nix::unistd::Pid::from_raw(child.id() as i32), Signal::SIGKILL);
    child.kill()
}

#[cfg(not(unix))]
fn kill_group(child: &mut Child) -> io::Result<()> {
    // Only a process that still runs leads to its children.
    if child.try_wait()?.is_some() {
        return Ok(());
    }
    Command::new("taskkill").args(["/F", "/T", "/PID", &child.id().to_string()]).output()?;
    child.kill()
}

/// Whether a process died of a signal or an exception, a shell reports so of its command, or it
/// panicked as Rust programs do.
pub fn is_crash(status: ExitStatus) -> bool {
    const PANIC: i32 = 101;
    status.code().is_none_or(|code| code == PANIC || !(0..=128).contains(&code))
}
