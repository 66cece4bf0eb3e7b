//! The bottom layer: what a pass is told, and the editing tools that passes share.

pub mod budget;
pub mod comparison;
pub mod context;
pub mod emit;
pub mod global_pointers;
pub mod graph;
pub mod live_inputs;
pub mod loads;
pub mod long_chains;
pub mod masks;
pub mod mirrors;
pub mod notes;
pub mod opaque;
pub mod options;
pub mod pointers;
pub mod ssa;
pub mod unused;
pub mod variables;
pub mod zeros;
