//! Why a word stream cannot be decoded.

use crate::{Id, Kind, Op};
use std::fmt;

/// Why a file is not SPIR-V, when nothing more is known of it.
pub const NO_MAGIC: &str = "it does not start with the magic number 0x07230203";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseError {
    /// The offset in words of the instruction at fault; 0 for the header.
    pub offset: usize,
    /// Its opcode, where that is known.
    pub op: Option<Op>,
    pub kind: ParseErrorKind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ParseErrorKind {
    NotSpirv,
    PartialWord,
    ShortHeader,
    TooLarge,
    UnknownVersion(u32),
    ZeroWordCount,
    PastEnd,
    UnknownOpcode(u32),
    UnknownEnumerant(Kind, u32),
    UnknownExtInst(u32),
    NotAnImport(Id),
    MissingOperand(Kind),
    ExtraOperands,
    UnterminatedString,
    ZeroId,
    Redefined(Id),
    NotANumberType(Id),
}

impl fmt::Display for ParseErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        use ParseErrorKind::*;
        match self {
            NotSpirv => write!(f, "not SPIR-V: {NO_MAGIC}"),
            PartialWord => {
                write!(f, "the size is not a multiple of 4 bytes; the module may be cut off")
            }
            ShortHeader => write!(f, "the module ends inside its five-word header"),
            TooLarge => write!(f, "the module is over the size limit of 1 GiB"),
            UnknownVersion(word) => {
                write!(f, "the version word {word:#010x} is not SPIR-V 1.0 to 1.6")
            }
            ZeroWordCount => write!(f, "an instruction has a word count of 0"),
            PastEnd => write!(f, "the instruction runs past the end; the module may be cut off"),
            UnknownOpcode(opcode) => write!(f, "opcode {opcode} is not in the SPIR-V grammar"),
            UnknownEnumerant(kind, value) => write!(f, "{value} is not a known {}", kind.name()),
            UnknownExtInst(number) => {
                write!(f, "its extended instruction set has no instruction {number}")
            }
            NotAnImport(id) => write!(f, "%{id} is not an earlier OpExtInstImport"),
            MissingOperand(kind) => write!(f, "an operand of kind {} is missing", kind.name()),
            ExtraOperands => write!(f, "it has more words than its operands take"),
            UnterminatedString => write!(f, "a string has no terminating zero"),
            ZeroId => write!(f, "0 is not a valid id"),
            Redefined(id) => write!(f, "%{id} is defined more than once"),
            NotANumberType(id) => write!(f, "%{id} gives no integer or float type to the literal"),
        }
    }
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.op, self.offset) {
            (Some(op), offset) => write!(f, "{op} at word {offset}: {}", self.kind),
            (None, 0) => self.kind.fmt(f),
            (None, offset) => write!(f, "at word {offset}: {}", self.kind),
        }
    }
}

impl std::error::Error for ParseError {}

impl From<ParseErrorKind> for ParseError {
    fn from(kind: ParseErrorKind) -> Self {
        ParseError { offset: 0, op: None, kind }
    }
}
