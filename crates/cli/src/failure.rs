//! Why a command stopped, and how that reaches the user.

use spirula::{Diagnostic, Severity, printable};
use std::fmt::Display;

pub type Result<T = ()> = std::result::Result<T, Failure>;

#[derive(Debug)]
pub enum Failure {
    /// Whole lines for standard error, safe for a terminal.
    Message(String),
    /// The reader of the output went away, which needs no message.
    ClosedPipe,
}

impl Failure {
    pub fn new(message: impl Display) -> Failure {
        Failure::Message(format!("error: {}\n", printable(&message.to_string())))
    }

    /// A fault of the file `name`.
    pub fn about(name: impl Display, cause: impl Display) -> Failure {
        Failure::new(format_args!("{name}: {cause}"))
    }

    /// What the library found wrong with the file `name`.
    pub fn library(name: impl Display, error: &spirula::Error) -> Failure {
        Failure::Message(error.diagnostics().iter().map(|found| render(&name, found)).collect())
    }

    /// Adds lines of our own text.
    pub fn note(mut self, note: impl Display) -> Failure {
        if let Failure::Message(text) = &mut self {
            *text += note.to_string().trim_end();
            text.push('\n');
        }
        self
    }

    /// Says in which file the fault is.
    pub fn inside(self, name: impl Display) -> Failure {
        let place = format!("error: {}: ", printable(&name.to_string()));
        Failure::Message(self.text().replacen("error: ", &place, 1))
    }

    pub fn text(&self) -> &str {
        match self {
            Failure::Message(text) => text,
            Failure::ClosedPipe => "",
        }
    }

    /// The text for a JSON field: without `error:`, nor the name of a file that another field has.
    pub fn bare(&self, name: Option<&str>) -> String {
        let place = name.map(|name| format!("{}:", printable(name)));
        let bare = |line: &'_ str| match line.strip_prefix("error: ") {
            Some(rest) => {
                let unnamed = place.as_ref().and_then(|place| rest.strip_prefix(place));
                unnamed.unwrap_or(rest).trim_start().to_owned()
            }
            None => line.to_owned(),
        };
        self.text().lines().map(bare).collect::<Vec<_>>().join("\n")
    }
}

/// For errors that concern no file, such as a bad option.
impl From<spirula::Error> for Failure {
    fn from(error: spirula::Error) -> Failure {
        Failure::Message(format!("error: {error}\n"))
    }
}

/// A diagnostic about the file `name`, as whole lines.
pub fn render(name: impl Display, diagnostic: &Diagnostic) -> String {
    let level = if diagnostic.severity == Severity::Warning { "warning" } else { "error" };
    // Editors recognise `name:line:column:`.
    let gap = if diagnostic.span.is_some() { "" } else { " " };
    format!("{level}: {}:{gap}{diagnostic}\n", printable(&name.to_string()))
}
