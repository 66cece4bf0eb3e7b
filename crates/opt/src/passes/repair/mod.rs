//! Passes that repair what front ends emit, or avoid what drivers get wrong.

pub(crate) mod call_arguments;
pub(crate) mod forward_references;
pub(crate) mod handles;
pub(crate) mod interlock;
pub(crate) mod interpolants;
pub(crate) mod leftovers;
pub(crate) mod stage_opcodes;
pub(crate) mod storage_classes;
pub(crate) mod unreachable_in_loops;
