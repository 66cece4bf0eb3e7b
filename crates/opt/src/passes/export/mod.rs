//! Restores rules of SPIR-V that any pass may break. The driver runs these before each export.

pub mod constant_operands;
pub mod loop_controls;
pub mod wide_phis;
