//! Passes over the globals of a whole module.

pub(crate) mod amd;
pub(crate) mod canonical_ids;
pub(crate) mod capabilities;
pub(crate) mod dead;
pub(crate) mod duplicates;
pub(crate) mod memory_model;
pub(crate) mod precision;
mod qualifiers;
pub(crate) mod reconvergence;
pub(crate) mod strip;
pub(crate) mod untyped;
mod words;

pub use dead::remove_dead_globals;
pub use duplicates::merge_duplicates;
