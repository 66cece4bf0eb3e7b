//! What a caller can choose, and what can go wrong.

use spirula_spirv::{Id, ParseError};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The rules that the input and every candidate must keep; `None` to reduce an invalid module.
    pub validator: Option<spirula_val::Options>,
    /// Fail when a reduction that should keep a module valid does not.
    pub fail_on_validation_error: bool,
    /// Add no use of `OpUndef`, and drop candidates in which the interpreter finds undefined behaviour.
    pub keep_defined: bool,
    /// Change only the body of this function.
    pub target_function: Option<Id>,
    /// The most candidates to test.
    pub step_limit: Option<u64>,
}

#[derive(Clone, Debug)]
pub enum Error {
    /// The input cannot be split into instructions.
    Malformed(ParseError),
    /// This module, the input, breaks a rule.
    Invalid(Vec<u32>),
    /// The target function is not a function with a body.
    NoSuchFunction(Id),
    /// The input has undefined behaviour on every seed, so it cannot be kept defined.
    Undefined(String),
    /// A reduction made this invalid module, and the options ask to fail.
    InvalidCandidate { reduction: &'static str, words: Vec<u32> },
}
