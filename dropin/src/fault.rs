//! A failure as C sees it: a status, a position and a message.

use spirula::{Binary, Diagnostic, Error, ErrorKind, TextSpan};
use spirula_spirv::binary::HEADER_WORDS;

/// `spv_result_t`. A callback may return any value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Status(pub i32);

impl Status {
    pub const SUCCESS: Status = Status(0);
    pub const INTERNAL: Status = Status(-1);
    pub const INVALID_POINTER: Status = Status(-3);
    pub const INVALID_BINARY: Status = Status(-4);
    pub const INVALID_TEXT: Status = Status(-5);
    pub const INVALID_VALUE: Status = Status(-7);
    pub const INVALID_DIAGNOSTIC: Status = Status(-8);
    pub const INVALID_ID: Status = Status(-10);
    pub const INVALID_CFG: Status = Status(-11);
    pub const INVALID_LAYOUT: Status = Status(-12);
    pub const INVALID_CAPABILITY: Status = Status(-13);
    pub const INVALID_DATA: Status = Status(-14);
    pub const WRONG_VERSION: Status = Status(-16);
    pub const FUNCTION_VARIANTS: Status = Status(-17);

    /// For a module that breaks a rule of this family of the validator.
    fn of_rule(family: &str) -> Status {
        match family {
            "control" => Status::INVALID_CFG,
            "layout" => Status::INVALID_LAYOUT,
            "capabilities" => Status::INVALID_CAPABILITY,
            "ids" | "names" | "types" | "constants" | "functions" | "limits" => Status::INVALID_ID,
            "memory" | "decorations" | "block_layout" | "interfaces" | "misc" => Status::INVALID_ID,
            _ => Status::INVALID_DATA,
        }
    }
}

/// `spv_position_t`. In text, all three count from 0, and `column` and `index` count bytes. In a
/// binary, `index` counts instructions from 1, and is 0 for the module as a whole.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Position {
    pub line: usize,
    pub column: usize,
    pub index: usize,
}

#[derive(Debug)]
pub struct Fault {
    pub status: Status,
    pub position: Position,
    pub message: String,
    pub is_in_text: bool,
}

impl Fault {
    pub fn new(status: Status, message: impl Into<String>) -> Fault {
        Fault { status, position: Position::default(), message: message.into(), is_in_text: false }
    }

    /// An error of the assembler in `text`.
    pub fn in_text(error: &Error, text: &str) -> Fault {
        let span = error.diagnostics()[0].span.as_ref();
        let position = span.map(|span| text_position(span, text)).unwrap_or_default();
        Fault { position, is_in_text: true, ..Fault::from(error) }
    }

    /// An error about the module `words`.
    pub fn in_module(error: &Error, words: &[u32]) -> Fault {
        let mut fault = Fault::from(error);
        // The other kinds may speak of a module that a pass made.
        if matches!(error.kind(), ErrorKind::Invalid | ErrorKind::Malformed)
            && let Some(offset) = error.diagnostics()[0].word_offset
        {
            fault.position.index = instruction_number(words, offset);
        }
        fault
    }
}

impl From<&Error> for Fault {
    fn from(error: &Error) -> Fault {
        let all = error.diagnostics();
        // Clients expect one broken rule at a time. Other errors go on to give their causes.
        let (status, shown) = match (error.kind(), all[0].rule) {
            (ErrorKind::Invalid, Some(family)) => (Status::of_rule(family), &all[..1]),
            (ErrorKind::Invalid | ErrorKind::Malformed, _) => (Status::INVALID_BINARY, all),
            (ErrorKind::Syntax, _) => (Status::INVALID_TEXT, all),
            (ErrorKind::BadOption, _) => (Status::INVALID_VALUE, all),
            _ => (Status::INTERNAL, all),
        };
        Fault::new(status, shown.iter().map(wording).collect::<Vec<_>>().join("\n"))
    }
}

/// The validation layers take the VUID from the start of the message.
fn wording(diagnostic: &Diagnostic) -> String {
    let mut text = diagnostic.vuid.map(|vuid| format!("[{vuid}] ")).unwrap_or_default();
    text += &spirula::printable(&diagnostic.message);
    if let Some(instruction) = &diagnostic.instruction {
        text += &format!("\n  {}\n", spirula::printable(instruction));
    }
    text
}

fn text_position(span: &TextSpan, text: &str) -> Position {
    let line = span.line - 1;
    let column = span.source_line.chars().take(span.column - 1).map(char::len_utf8).sum();
    let line_start: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
    Position { line, column, index: line_start + column }
}

/// The number, from 1, of the instruction that starts at `offset`; 0 for the header.
pub fn instruction_number(words: &[u32], offset: usize) -> usize {
    let words = words.to_words().unwrap_or_default();
    let next = |&at: &usize| Some(at + (*words.get(at)? as usize >> 16).max(1));
    std::iter::successors(Some(HEADER_WORDS), next).take_while(|&at| at <= offset).count()
}
