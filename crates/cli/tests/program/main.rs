//! Tests that run the program as users do. One binary, so that it links once.

mod conventions;
mod inputs;
mod outputs;
mod support;
mod validate;
