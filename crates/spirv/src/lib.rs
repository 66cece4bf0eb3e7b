//! The SPIR-V grammar, binary format and assembly text. Internal to spirula: no stable interface.
//!
//! [`Module`] decodes a word stream once, into instruction offsets, operand kinds and a table of
//! definitions. The validator, the disassembler, the interpreter and the IR import share it.

pub mod binary;
mod env;
pub mod grammar;
mod limits;
pub mod text;
pub mod view;

pub use binary::{Header, Id, Inst, Module, Operand, ParseError, Version};
pub use env::{Api, TargetEnv};
pub use grammar::names::*;
pub use limits::{DEFAULT_MAX_ID_BOUND, MAX_DECORATIONS};
pub use view::{Views, ViewsAt};
