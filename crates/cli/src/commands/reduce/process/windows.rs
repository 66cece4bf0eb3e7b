//! On Windows a test is a job object, and the console's events ask to stop.
#![allow(unsafe_code)]

use std::io;
use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::process::{Child, Command, ExitStatus};
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};
use windows_sys::Win32::Foundation::{
    ERROR_BAD_EXE_FORMAT, ERROR_EXE_MACHINE_TYPE_MISMATCH, HANDLE, NTSTATUS, STATUS_CONTROL_C_EXIT,
    TRUE,
};
use windows_sys::Win32::System::Console::{CTRL_BREAK_EVENT, CTRL_C_EVENT, SetConsoleCtrlHandler};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION,
    JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE, JOBOBJECT_BASIC_ACCOUNTING_INFORMATION,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectBasicAccountingInformation,
    JobObjectExtendedLimitInformation, QueryInformationJobObject, SetInformationJobObject,
    TerminateJobObject,
};
use windows_sys::Win32::System::Threading::{CREATE_NEW_PROCESS_GROUP, CREATE_SUSPENDED};
use windows_sys::core::BOOL;

/// How long to wait for processes that have been told to end. One that hangs in a driver never does.
const PATIENCE: Duration = Duration::from_secs(5);

#[link(name = "ntdll")]
unsafe extern "system" {
    /// `ResumeThread` needs the handle of the first thread, which the standard library keeps to itself.
    fn NtResumeProcess(process: HANDLE) -> NTSTATUS;
}

/// A process, with all that it starts. They also end if we are killed.
pub struct Tree {
    pub root: Child,
    job: OwnedHandle,
}

impl Tree {
    pub fn spawn(command: &mut Command) -> io::Result<Tree> {
        let job = new_job()?;
        // Suspended, it starts nothing before it is in the job. In a group of its own it ignores
        // Ctrl-C, so a batch file asks no question, and an interrupted test gives no verdict.
        let mut root =
            command.creation_flags(CREATE_SUSPENDED | CREATE_NEW_PROCESS_GROUP).spawn()?;
        if let Err(error) = start_in(&job, &root) {
            root.kill()?;
            return Err(error);
        }
        Ok(Tree { root, job })
    }

    /// Returns once the processes are gone: until then, their files and folder cannot be removed.
    pub fn end(mut self) -> io::Result<()> {
        // SAFETY: the handle is open.
        check(unsafe { TerminateJobObject(self.job.as_raw_handle(), 1) })?;
        let start = Instant::now();
        while (self.root.try_wait()?.is_none() || self.processes()? > 0)
            && start.elapsed() < PATIENCE
        {
            std::thread::sleep(Duration::from_millis(1));
        }
        Ok(())
    }

    fn processes(&self) -> io::Result<u32> {
        let mut counts = JOBOBJECT_BASIC_ACCOUNTING_INFORMATION::default();
        let (job, class) = (self.job.as_raw_handle(), JobObjectBasicAccountingInformation);
        let (size, place) = (size_of_val(&counts) as u32, (&raw mut counts).cast());
        // SAFETY: the handle is open, and `counts` has the type and the size of that class.
        check(unsafe { QueryInformationJobObject(job, class, place, size, null_mut()) })?;
        Ok(counts.ActiveProcesses)
    }
}

fn new_job() -> io::Result<OwnedHandle> {
    // SAFETY: both arguments are optional, and the result is null or a handle that only we have.
    let job = unsafe { HandleOrNull::from_raw_handle(CreateJobObjectW(null(), null())) };
    let job = OwnedHandle::try_from(job).map_err(|_| io::Error::last_os_error())?;
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    // The second keeps a test that crashes from waiting in a dialog box.
    limits.BasicLimitInformation.LimitFlags =
        JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
    let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
    let place = (&raw const limits).cast();
    // SAFETY: the handle is open, and `limits` has the type and the size of that class.
    check(unsafe { SetInformationJobObject(job.as_raw_handle(), class, place, size) })?;
    Ok(job)
}

fn start_in(job: &OwnedHandle, suspended: &Child) -> io::Result<()> {
    // SAFETY: both handles are open.
    check(unsafe { AssignProcessToJobObject(job.as_raw_handle(), suspended.as_raw_handle()) })?;
    // SAFETY: the handle is open.
    match unsafe { NtResumeProcess(suspended.as_raw_handle()) } {
        0.. => Ok(()),
        status => Err(io::Error::other(format!("it stays suspended, with status {status:#x}"))),
    }
}

fn check(succeeded: BOOL) -> io::Result<()> {
    if succeeded == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// There is none: no shell here knows what runs a script.
pub fn second_try(_: &Command, error: io::Error) -> io::Result<Command> {
    match error.raw_os_error().map(|code| code as u32) {
        Some(ERROR_BAD_EXE_FORMAT | ERROR_EXE_MACHINE_TYPE_MISMATCH) => Err(io::Error::other(
            "it is no program or batch file; give a script its interpreter, as in `python test.py`",
        )),
        _ => Err(error),
    }
}

static CAUGHT: OnceLock<Arc<AtomicUsize>> = OnceLock::new();

/// From here on, an event that asks to stop only stores the number of its Unix signal in `caught`.
pub fn catch_signals(caught: &Arc<AtomicUsize>) -> io::Result<()> {
    CAUGHT.get_or_init(|| caught.clone());
    // SAFETY: the handler has the signature that is asked for, and lives as long as the process.
    check(unsafe { SetConsoleCtrlHandler(Some(on_event), TRUE) })
}

/// Runs on a thread of its own.
extern "system" fn on_event(event: u32) -> BOOL {
    const SIGHUP: usize = 1;
    const SIGINT: usize = 2;
    let is_key = event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT;
    if let Some(caught) = CAUGHT.get() {
        caught.store(if is_key { SIGINT } else { SIGHUP }, Ordering::Relaxed);
    }
    // If the console is closing, the process ends as soon as this returns.
    if !is_key {
        std::thread::sleep(PATIENCE);
    }
    TRUE
}

/// Whether a process died of an exception, called C's `abort`, or a Unix shell reports a signal.
pub fn died(status: ExitStatus) -> bool {
    const ABORT: i32 = 3;
    status.code().is_some_and(|code| {
        code != STATUS_CONTROL_C_EXIT && (code == ABORT || !(0..=128).contains(&code))
    })
}
