//! Errors and messages.

use spirula::{ErrorKind, Severity};
use std::fmt;

/// The status codes of SPIRV-Tools.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
#[repr(i32)]
pub enum SpirvResult {
    Success = 0,
    Unsupported = 1,
    EndOfStream = 2,
    Warning = 3,
    FailedMatch = 4,
    RequestedTermination = 5,
    InternalError = -1,
    OutOfMemory = -2,
    InvalidPointer = -3,
    InvalidBinary = -4,
    InvalidText = -5,
    InvalidTable = -6,
    InvalidValue = -7,
    InvalidDiagnostic = -8,
    InvalidLookup = -9,
    InvalidId = -10,
    InvalidCfg = -11,
    InvalidLayout = -12,
    InvalidCapability = -13,
    InvalidData = -14,
    MissingExtension = -15,
    WrongVersion = -16,
}

impl fmt::Display for SpirvResult {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

impl std::error::Error for SpirvResult {}

/// A failure.
#[derive(Debug, PartialEq)]
pub struct Error {
    /// What kind of thing went wrong.
    pub inner: SpirvResult,
    /// The first fault. Any others are in its notes.
    pub diagnostic: Option<Diagnostic>,
}

impl Error {
    pub(crate) fn from_spirula(error: &spirula::Error) -> Error {
        let first = error.diagnostics().first();
        let inner = match (error.kind(), first.and_then(|fault| fault.rule)) {
            (ErrorKind::BadOption, _) => SpirvResult::InvalidValue,
            (ErrorKind::Syntax, _) => SpirvResult::InvalidText,
            (ErrorKind::Malformed, _) => SpirvResult::InvalidBinary,
            (ErrorKind::Invalid, Some("ids")) => SpirvResult::InvalidId,
            (ErrorKind::Invalid, Some("control")) => SpirvResult::InvalidCfg,
            (ErrorKind::Invalid, Some("layout")) => SpirvResult::InvalidLayout,
            (ErrorKind::Invalid, Some("capabilities")) => SpirvResult::InvalidCapability,
            (ErrorKind::Invalid, _) => SpirvResult::InvalidData,
            (ErrorKind::Unsupported, _) => SpirvResult::Unsupported,
            _ => SpirvResult::InternalError,
        };
        let diagnostic = first.map(|first| {
            let mut diagnostic = Diagnostic::from(Message::from_spirula(first));
            diagnostic.is_text = first.span.is_some();
            let others = error.diagnostics()[1..].iter().map(|other| format!("\n{other}"));
            diagnostic.notes.extend(others);
            diagnostic
        });
        Error { inner, diagnostic }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Some(Diagnostic { line, column, message, notes, is_text, .. }) = &self.diagnostic
        else {
            return write!(f, "{}", self.inner);
        };
        if *is_text {
            write!(f, "{}:{}: ", line + 1, column + 1)?;
        }
        write!(f, "{message}{}{notes}", if notes.is_empty() { "" } else { "\n" })
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(&self.inner)
    }
}

/// A fault, and its place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// In assembly text, from 0.
    pub line: usize,
    /// In assembly text, from 0.
    pub column: usize,
    /// In a binary: the offset in words of the instruction at fault.
    pub index: usize,
    /// What is wrong.
    pub message: String,
    /// The instructions or the line of text around the fault.
    pub notes: String,
    /// Whether the fault is in assembly text.
    pub is_text: bool,
}

impl From<String> for Diagnostic {
    fn from(message: String) -> Self {
        Diagnostic { line: 0, column: 0, index: 0, message, notes: String::new(), is_text: false }
    }
}

impl From<Message> for Diagnostic {
    fn from(Message { line, column, index, message, notes, .. }: Message) -> Self {
        Diagnostic { line, column, index, message, notes, is_text: false }
    }
}

/// How serious a message is. Only `Error` and `Warning` are given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
#[repr(C)]
pub enum MessageLevel {
    Fatal,
    InternalError,
    Error,
    Warning,
    Info,
    Debug,
}

/// What the optimizer reports. The fields without a word here are those of [`Diagnostic`].
#[derive(Debug)]
#[allow(missing_docs)]
pub struct Message {
    /// How serious it is.
    pub level: MessageLevel,
    /// The shader's source file, if the module has debug information.
    pub source: Option<String>,
    pub line: usize,
    pub column: usize,
    pub index: usize,
    pub message: String,
    pub notes: String,
}

impl Message {
    pub(crate) fn from_spirula(found: &spirula::Diagnostic) -> Message {
        let is_warning = found.severity == Severity::Warning;
        let vuid = found.vuid.map(|vuid| format!("[{vuid}] ")).unwrap_or_default();
        let shown = found.to_string();
        Message {
            level: if is_warning { MessageLevel::Warning } else { MessageLevel::Error },
            source: found.source.as_ref().map(|source| source.file.clone()),
            line: found.span.as_ref().map_or(0, |span| span.line - 1),
            column: found.span.as_ref().map_or(0, |span| span.column - 1),
            index: found.word_offset.unwrap_or(0),
            message: vuid + &found.message,
            notes: shown.split_once('\n').map_or("", |(_, context)| context).into(),
        }
    }
}

/// Receives the optimizer's messages. A closure that takes a [`Message`] is one.
pub trait MessageCallback {
    /// Called for each message, in order.
    fn on_message(&mut self, msg: Message);
}

impl<F: FnMut(Message)> MessageCallback for F {
    fn on_message(&mut self, msg: Message) {
        self(msg);
    }
}
