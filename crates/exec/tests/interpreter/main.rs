//! Small shaders with results that were worked out from the specification.

mod control;
mod cooperative;
mod fragments;
mod hazards;
mod images;
mod kernels;
mod memory;
mod rays;
mod search;
mod stages;
mod subgroups;
mod support;
mod undefined;
mod verify;
