//! Loops: their nest, how integers evolve in them, and how often they run.

mod affine;
mod evaluate;
mod evolution;
mod nest;
mod relation;
mod trips;

pub use affine::{Affine, Term};
pub use evolution::{Counter, Evolution};
pub use nest::{Loop, LoopNest, code_size};
pub use relation::{Order, Relation};
pub use trips::{Comparison, Count, Trips};
