//! The middle layer: one folder for each subject. No folder imports another.

pub mod calls;
pub mod control;
pub mod export;
pub mod interface;
pub mod loops;
pub mod memory;
pub mod module;
pub mod readers;
pub mod repair;
pub mod simplify;
