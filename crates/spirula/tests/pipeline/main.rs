//! What passes between stages: whole pipelines, and the passes over one side of an interface.

mod chains;
mod forwarding;
mod one_side;
mod pruning;
mod support;
mod wrong;
