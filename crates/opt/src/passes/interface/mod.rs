//! Passes over descriptors, stage inputs and outputs, and buffer layouts.

pub(crate) mod across;
mod alignments;
pub(crate) mod bindings;
pub(crate) mod combine_samplers;
pub(crate) mod dead_members;
pub(crate) mod dead_outputs;
pub(crate) mod dynamic_index;
pub(crate) mod entry_points;
pub(crate) mod flatten_arrays;
pub(crate) mod packing;
pub(crate) mod robust;
pub(crate) mod split_descriptors;
pub(crate) mod split_samplers;
pub(crate) mod split_varyings;
pub(crate) mod unused_tails;
pub(crate) mod volatile;
mod whole_loads;
