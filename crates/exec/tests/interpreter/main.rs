//! Small shaders with results that were worked out from the specification.

mod control;
mod fragments;
mod hazards;
mod images;
mod memory;
mod subgroups;
mod support;
mod undefined;
mod verify;
