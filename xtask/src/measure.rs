//! What a process costs.

use crate::Result;
use std::process::{Command, Stdio};

#[derive(Clone, Copy, Default)]
pub struct Usage {
    /// User and system CPU time.
    pub seconds: f64,
    pub peak_mib: f64,
}

/// The least that `command` takes in `runs` runs; `None` if it fails.
pub fn fastest(command: &mut Command, runs: usize) -> Result<Option<Usage>> {
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let usages: Option<Vec<Usage>> = (0..runs).map(|_| once(command)).collect::<Result<_>>()?;
    Ok(usages.and_then(|all| all.into_iter().min_by(|a, b| a.seconds.total_cmp(&b.seconds))))
}

/// The standard library cannot report a child's resource usage.
#[cfg(unix)]
#[allow(unsafe_code)]
fn once(command: &mut Command) -> Result<Option<Usage>> {
    let child = command.spawn().map_err(|error| format!("cannot start {command:?}: {error}"))?;
    let (pid, mut status) = (child.id() as libc::pid_t, 0);
    // SAFETY: `rusage` is plain integers, both pointers are valid, and nothing else waits for `pid`.
    let (waited, usage) = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        (libc::wait4(pid, &mut status, 0, &mut usage), usage)
    };
    if waited != pid {
        return Err(std::io::Error::last_os_error().into());
    }
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    let units_per_mib = if cfg!(target_os = "macos") { 1024.0 * 1024.0 } else { 1024.0 };
    Ok((status == 0).then(|| Usage {
        seconds: seconds(usage.ru_utime) + seconds(usage.ru_stime),
        peak_mib: usage.ru_maxrss as f64 / units_per_mib,
    }))
}

#[cfg(not(unix))]
fn once(_: &mut Command) -> Result<Option<Usage>> {
    Err("measuring CPU time and memory needs a Unix system".into())
}
