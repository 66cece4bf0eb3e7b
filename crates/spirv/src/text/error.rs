//! A fault in text, with its place.

use std::fmt;
use std::ops::Range;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TextError {
    pub message: String,
    /// From 1.
    pub line: usize,
    /// From 1, in characters.
    pub column: usize,
    /// The characters at fault on that line; at least 1.
    pub width: usize,
    /// The line, without its ending.
    pub source_line: String,
}

impl TextError {
    /// `span` is in bytes, and starts and ends on character boundaries.
    pub(super) fn new(text: &str, span: Range<usize>, message: String) -> TextError {
        let before = &text[..span.start];
        let start = before.rfind('\n').map_or(0, |at| at + 1);
        TextError {
            message,
            line: before.bytes().filter(|&byte| byte == b'\n').count() + 1,
            column: before[start..].chars().count() + 1,
            width: text[span].lines().next().map_or(0, |line| line.chars().count()).max(1),
            source_line: text[start..].lines().next().unwrap_or("").to_owned(),
        }
    }
}

impl fmt::Display for TextError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}: {}", self.line, self.column, self.message)
    }
}

impl std::error::Error for TextError {}

/// A word from the input, quoted and short enough for a message.
pub(super) fn quote(word: &str) -> String {
    const SHOWN: usize = 60;
    match word.char_indices().nth(SHOWN) {
        Some((end, _)) => format!("`{}...`", &word[..end]),
        None => format!("`{word}`"),
    }
}
