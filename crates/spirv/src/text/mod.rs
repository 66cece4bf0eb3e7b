//! Assembly text, in the syntax of Khronos's tools.
//!
//! [`assemble`] and [`disassemble`] use the default options, which is what tests want. For messages,
//! build [`Names`] once and call [`format_inst`].

mod assembler;
mod blocks;
mod disassembler;
mod error;
mod float;
mod hex;
mod ids;
mod lexer;
mod names;
mod number;
mod printer;

pub use assembler::{AssembleOptions, assemble, assemble_with, commented_version};
pub use disassembler::{DisassembleOptions, disassemble, disassemble_module, disassemble_with};
pub use error::TextError;
pub use float::FloatFormat;
pub use hex::words_from_hex;
pub use names::Names;
pub use number::{NumberError, NumberType};
pub use printer::format_inst;

/// "1 step" or "2 steps", for messages.
pub fn counted(count: impl std::fmt::Display, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}
