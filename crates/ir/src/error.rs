//! Why a module cannot enter or leave the IR.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// The input is malformed, or uses a form that the IR cannot hold.
    Import {
        /// The position of the instruction at fault, in words.
        offset: usize,
        message: String,
    },
    /// The result does not fit the binary format or the id limit.
    Limit(String),
    /// An invariant of the IR is broken: a pass is at fault, or the input was invalid.
    Broken(String),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Error::Import { offset, message } => write!(f, "at word {offset}: {message}"),
            Error::Limit(message) | Error::Broken(message) => f.write_str(message),
        }
    }
}

impl std::error::Error for Error {}
