//! Khronos's grammars as static tables. Nothing is built or relocated at start-up.

mod info;
pub mod names;
mod tables;

pub use info::{
    Category, Enumerant, OpInfo, OperandSpec, Quantifier, Requirements, generator_name,
};
