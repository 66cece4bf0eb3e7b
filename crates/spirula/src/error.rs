//! Errors and diagnostics.

use spirula_spirv::ParseError;
use spirula_spirv::text::TextError;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// The result of the library's functions.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What kind of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An option or a flag is unknown, or has a bad value.
    BadOption,
    /// Assembly text or a hex dump does not parse.
    Syntax,
    /// The words are not SPIR-V, or do not match its grammar.
    Malformed,
    /// The module breaks a rule of the specification or of the target environment.
    Invalid,
    /// The module may be valid, but the operation cannot handle it or it is past a stated limit.
    Unsupported,
    /// A shader that was run has undefined behaviour.
    UndefinedBehaviour,
    /// The module to reduce does not pass the test.
    NotInteresting,
    /// A check found a fault in spirula's own result. Please report it.
    Internal,
    /// An [`Observer`](crate::Observer) stopped the run.
    Stopped,
}

/// A failure, with at least one diagnostic. `Display` prints them all.
#[derive(Clone, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    diagnostics: Vec<Diagnostic>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Error {
        Error::with(kind, vec![Diagnostic::error(message)])
    }

    /// `diagnostics` must not be empty.
    pub(crate) fn with(kind: ErrorKind, diagnostics: Vec<Diagnostic>) -> Error {
        Error { kind, diagnostics }
    }

    /// An error of another kind, whose first diagnostic says what these faults come from.
    pub(crate) fn caused(mut self, kind: ErrorKind, cause: impl Into<String>) -> Error {
        self.diagnostics.insert(0, Diagnostic::error(cause));
        Error { kind, ..self }
    }

    // These two are not `From`, which would make the internal types public.
    pub(crate) fn malformed(error: ParseError) -> Error {
        let word_offset = (error.offset != 0).then_some(error.offset);
        let diagnostic = Diagnostic { word_offset, ..Diagnostic::error(error.to_string()) };
        Error::with(ErrorKind::Malformed, vec![diagnostic])
    }

    pub(crate) fn syntax(error: TextError) -> Error {
        let TextError { message, line, column, width, source_line } = error;
        let span = Some(TextSpan { line, column, width, source_line });
        Error::with(ErrorKind::Syntax, vec![Diagnostic { span, ..Diagnostic::error(message) }])
    }

    /// What kind of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The faults that were found, in order.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (index, diagnostic) in self.diagnostics.iter().enumerate() {
            write!(f, "{}{diagnostic}", if index == 0 { "" } else { "\n" })?;
        }
        Ok(())
    }
}

/// Readable, because `unwrap` and a failing `main` or build script show this form.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind)
    }
}

impl std::error::Error for Error {}

/// Runs `work`, and turns a panic into an error. Every public function that reads a module goes
/// through this. The host's panic hook still runs.
///
/// Passes may rely on what validation guarantees, so a panic on a module that was not `validated`
/// is blamed on the module. Code that has to cope with any module passes `true`.
pub(crate) fn contain_panic<T>(validated: bool, work: impl FnOnce() -> Result<T>) -> Result<T> {
    #[cfg(test)]
    let work = || crate::panics::trip(work);
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let cause = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic");
        Err(match validated {
            true => Error::new(
                ErrorKind::Internal,
                format!("internal error; please report it: {cause}"),
            ),
            false => Error::new(
                ErrorKind::Unsupported,
                format!("the module was not validated, and is probably invalid: {cause}"),
            ),
        })
    })
}

/// How serious a diagnostic is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// The operation failed.
    Error,
    /// The operation succeeded, but did not do all that was asked.
    Warning,
}

/// One message, with whatever is known of its place. The wording may change between releases.
///
/// `Display` prints the message on one line and its context on further ones, with control
/// characters escaped. The fields hold text from the input as it is.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// How serious it is.
    pub severity: Severity,
    /// What is wrong, in one sentence.
    pub message: String,
    /// The family of validation rules, such as `memory`.
    pub rule: Option<&'static str>,
    /// The Vulkan valid usage id of the rule.
    pub vuid: Option<&'static str>,
    /// The offset in words of the instruction at fault.
    pub word_offset: Option<usize>,
    /// The instruction at fault, as assembly.
    pub instruction: Option<String>,
    /// The instructions just before it.
    pub before: Vec<String>,
    /// The instructions just after it.
    pub after: Vec<String>,
    /// The place in the shader's source, if the module has debug information.
    pub source: Option<SourceLocation>,
    /// The place in assembly text or a hex dump.
    pub span: Option<TextSpan>,
}

/// A place in the source from which a module was compiled.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct SourceLocation {
    /// The file's name as the module has it.
    pub file: String,
    /// From 1.
    pub line: u32,
    /// From 1; 0 if unknown.
    pub column: u32,
    /// The line's text, if the module embeds its source.
    pub source_line: Option<String>,
}

/// A run of characters on one line of text input.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TextSpan {
    /// From 1.
    pub line: usize,
    /// From 1, in characters.
    pub column: usize,
    /// In characters; at least 1.
    pub width: usize,
    /// The whole line, without its ending.
    pub source_line: String,
}

impl Diagnostic {
    /// An error without a place. Add fields with `Diagnostic { .., ..Diagnostic::error(text) }`.
    pub(crate) fn error(message: impl Into<String>) -> Diagnostic {
        Diagnostic {
            severity: Severity::Error,
            message: message.into(),
            rule: None,
            vuid: None,
            word_offset: None,
            instruction: None,
            before: Vec::new(),
            after: Vec::new(),
            source: None,
            span: None,
        }
    }
}

/// The most characters of a context line that are shown.
const MAX_SHOWN: usize = 160;

fn clipped(line: &str) -> String {
    match line.char_indices().nth(MAX_SHOWN) {
        Some((end, _)) => printable(&line[..end]) + "...",
        None => printable(line),
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(span) = &self.span {
            write!(f, "{}:{}: ", span.line, span.column)?;
        }
        f.write_str(&printable(&self.message))?;
        if let Some(name) = self.vuid.or(self.rule) {
            write!(f, " [{name}]")?;
        }
        if let Some(span) = &self.span {
            span.underline(f)?;
        }
        if let Some(source) = &self.source {
            write!(f, "\n  at {}:{}", clipped(&source.file), source.line)?;
            if let Some(line) = &source.source_line {
                write!(f, ": {}", clipped(line.trim()))?;
            }
        }
        let lines = [(' ', &*self.before), ('>', self.instruction.as_slice()), (' ', &self.after)];
        for (mark, lines) in lines {
            lines.iter().try_for_each(|line| write!(f, "\n  {mark} {}", clipped(line)))?;
        }
        Ok(())
    }
}

impl TextSpan {
    /// The line with carets under the span. Of a long line, only the part around the span.
    fn underline(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let skipped = self.column.saturating_sub(MAX_SHOWN / 2 + 1);
        let shown: String = self.source_line.replace('\t', " ").chars().skip(skipped).collect();
        let lead: String = shown.chars().take(self.column.saturating_sub(skipped + 1)).collect();
        let (gutter, lead) = (self.line.to_string().len(), printable(&lead).chars().count());
        write!(f, "\n {} | {}", self.line, clipped(&shown))?;
        write!(f, "\n {:gutter$} | {:lead$}{}", "", "", "^".repeat(self.width.min(MAX_SHOWN / 2)))
    }
}

/// `text` with its control characters escaped, so that it stays one line of text on a terminal.
pub fn printable(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for letter in text.chars() {
        match letter.is_control() {
            true => out.extend(letter.escape_debug()),
            false => out.push(letter),
        }
    }
    out
}
