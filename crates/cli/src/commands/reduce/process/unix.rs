//! On Unix a test is a process group, and signals ask to stop.

use nix::errno::Errno;
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use signal_hook::consts::{SIGHUP, TERM_SIGNALS};
use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

/// A process, with all that it starts.
pub struct Tree {
    pub root: Child,
}

impl Tree {
    pub fn spawn(command: &mut Command) -> io::Result<Tree> {
        Ok(Tree { root: command.process_group(0).spawn()? })
    }

    /// The root's id names its group, and goes to no other process while the group has a member.
    pub fn end(mut self) -> io::Result<()> {
        // This fails only if the group is empty.
        let _ = killpg(Pid::from_raw(self.root.id() as i32), Signal::SIGKILL);
        self.root.kill()?;
        self.root.wait().map(drop)
    }
}

/// The command that takes the arguments of `test`, after that has failed to start with `error`.
/// The system runs no script without `#!`, but a shell does. It does not interpret the arguments.
pub fn second_try(test: &Command, error: io::Error) -> io::Result<Command> {
    if error.raw_os_error() != Some(Errno::ENOEXEC as i32) {
        return Err(error);
    }
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", r#"exec "$0" "$@""#]).arg(test.get_program());
    Ok(shell)
}

/// From here on, a signal that asks to stop only stores its number in `caught`.
pub fn catch_signals(caught: &Arc<AtomicUsize>) -> io::Result<()> {
    TERM_SIGNALS.iter().copied().chain(hang_up()).try_for_each(|signal| {
        signal_hook::flag::register_usize(signal, caught.clone(), signal as _).map(drop)
    })
}

/// SIGHUP, unless it is ignored, as under `nohup`. Safe code cannot ask that, but a child inherits it.
fn hang_up() -> Option<i32> {
    let probe = Command::new("/bin/sh").args(["-c", "kill -HUP $$"]).output();
    let is_ignored = probe.is_ok_and(|probe| probe.status.success());
    (!is_ignored).then_some(SIGHUP)
}

/// Whether a process died of a signal, or a shell reports so of its command.
pub fn died(status: ExitStatus) -> bool {
    status.code().is_none_or(|code| code > 128)
}
