//! The binary format: an index over a word stream, and helpers to write one.

mod decode;
mod error;
mod header;
mod layouts;
mod module;
mod source;
mod string;

pub use error::{NO_MAGIC, ParseError, ParseErrorKind};
pub use header::{
    GENERATOR, HEADER_WORDS, Header, MAGIC, Version, bytes_from_words, is_binary, words_from_bytes,
};
pub use module::{Id, Inst, Module, Operand};
pub use source::SourcePosition;
pub use string::{push_string, string_bytes, string_from_words, string_word_count};
