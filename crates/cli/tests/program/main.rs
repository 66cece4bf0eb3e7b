//! Tests that run the program as users do. One binary, so that it links once.

mod conventions;
mod inputs;
mod inspect;
mod interpreter;
mod limits;
mod link;
mod long_runs;
mod optimize;
mod outputs;
mod pipeline;
mod reduce;
mod stand_in;
mod support;
mod validate;
mod windows;
