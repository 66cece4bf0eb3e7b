//! The C interface: the functions of `include/spirv-tools/libspirv.h`, and those of `cpp/bridge.h`,
//! on which the C++ classes stand. The headers say what each one does.
//!
//! # The caller's part
//!
//! Every `unsafe` block here rests on these rules, which C cannot state in types.
//!
//! 1. A handle is null, or came from the function that creates it and has not been destroyed.
//! 2. An array is null, or has the stated length and does not change during the call. A string
//!    without a length is null or ends in a zero.
//! 3. A place for a result is null or can be written. It need not be initialized.
//! 4. While a function changes or destroys a handle, no other call uses it. Any number of threads
//!    may read one: there is no other shared state.
//! 5. A callback can be called with the data that came with it for as long as it is registered, on
//!    the thread of the call. It returns, and does not change the handle that calls it.
//!
//! Under these rules a handle is an `Option` of a reference or a `Box`, so most functions are safe
//! Rust. Enumerations arrive as integers, because C may pass any value.

#![allow(non_snake_case, reason = "the names are those of the C interface")]

mod boundary;
mod context;
mod diagnostic;
mod env;
mod fault;
mod grammar;
mod link;
mod optimizer;
mod parse;
mod text;
mod tool_options;
mod validate;

#[cfg(test)]
mod tests;
