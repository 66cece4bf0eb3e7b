//! Typed indices, graph orders and dominators. Internal to spirula: no stable interface.
//!
//! Knows nothing of SPIR-V. Nothing here recurses, so any depth is safe.

mod bits;
mod digraph;
mod dominators;
mod entity;
mod reach;

pub use bits::EntitySet;
pub use digraph::Digraph;
pub use dominators::Dominators;
pub use entity::{Entity, EntityVec, SideMap};
pub use reach::Reach;
