//! The two ways in which a fault reaches the caller: a diagnostic to own, or a call to a consumer.

use crate::boundary::{Out, c_string, string};
use crate::fault::{Fault, Position, Status};
use std::ffi::{CString, c_char, c_void};
use std::io::Write;

/// `spv_diagnostic_t`
#[repr(C)]
pub struct Diagnostic {
    pub position: Position,
    pub error: *mut c_char,
    pub is_in_text: bool,
}

pub type DiagnosticOut<'a> = Out<'a, Option<Box<Diagnostic>>>;

impl Diagnostic {
    pub fn new(fault: Fault) -> Box<Diagnostic> {
        let error = c_string(fault.message).into_raw();
        Box::new(Diagnostic { position: fault.position, error, is_in_text: fault.is_in_text })
    }
}

impl Drop for Diagnostic {
    fn drop(&mut self) {
        // SAFETY: only a diagnostic from `new` is dropped (rule 1), and it owns this string.
        drop(unsafe { CString::from_raw(self.error) });
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvDiagnosticCreate(
    position: Option<&Position>,
    message: *const c_char,
) -> Box<Diagnostic> {
    // SAFETY: rule 2.
    let fault = Fault::new(Status::SUCCESS, unsafe { string(message) });
    Diagnostic::new(Fault { position: position.copied().unwrap_or_default(), ..fault })
}

#[unsafe(no_mangle)]
pub extern "C" fn spvDiagnosticDestroy(_: Option<Box<Diagnostic>>) {}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvDiagnosticPrint(diagnostic: Option<&Diagnostic>) -> Status {
    let Some(diagnostic) = diagnostic else { return Status::INVALID_DIAGNOSTIC };
    let place = match diagnostic.position {
        Position { line, column, .. } if diagnostic.is_in_text => {
            format!("{}: {}: ", line.saturating_add(1), column.saturating_add(1))
        }
        Position { index: 0, .. } => String::new(),
        Position { index, .. } => format!("{index}: "),
    };
    // SAFETY: rule 2. The caller may have filled the struct itself.
    let line = format!("error: {place}{}\n", unsafe { string(diagnostic.error) });
    // With standard error closed, there is nowhere to say so.
    _ = std::io::stderr().write_all(line.as_bytes());
    Status::SUCCESS
}

/// `SPV_MSG_ERROR`, the only level that is sent. Some clients fail on a message of any level.
const ERROR_LEVEL: u32 = 2;

/// `spv_message_consumer`
pub type PlainConsumer = unsafe extern "C" fn(u32, *const c_char, &Position, *const c_char);

/// `spirula_consumer`: a C++ closure, which this owns if there is a `release`.
#[repr(C)]
pub struct Closure {
    pub data: *mut c_void,
    pub call: unsafe extern "C" fn(*mut c_void, u32, *const c_char, &Position, *const c_char),
    pub release: Option<unsafe extern "C" fn(*mut c_void)>,
}

impl Drop for Closure {
    fn drop(&mut self) {
        if let Some(release) = self.release {
            // SAFETY: rule 5; this is the last use of `data`.
            unsafe { release(self.data) }
        }
    }
}

#[derive(Default)]
pub enum Consumer {
    #[default]
    Nobody,
    Plain(PlainConsumer),
    Closure(Closure),
}

impl Consumer {
    pub fn tell(&self, fault: Fault) {
        // Never null: clients make a `std::string` of it.
        let source = c"input".as_ptr();
        let (position, message) = (fault.position, c_string(fault.message));
        match self {
            Consumer::Nobody => {}
            // SAFETY: rule 5, and both strings outlive the call.
            Consumer::Plain(call) => unsafe {
                call(ERROR_LEVEL, source, &position, message.as_ptr())
            },
            // SAFETY: the same.
            Consumer::Closure(closure) => unsafe {
                (closure.call)(closure.data, ERROR_LEVEL, source, &position, message.as_ptr())
            },
        }
    }
}
