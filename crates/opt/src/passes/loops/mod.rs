//! Loop transformations.

mod arrays;
mod cost;
mod counters;
pub(crate) mod division;
pub(crate) mod fission;
pub(crate) mod fusion;
mod hints;
pub(crate) mod hoist;
pub(crate) mod jam;
pub(crate) mod masks;
pub(crate) mod partial;
pub(crate) mod peel;
mod remarks;
pub(crate) mod reuse;
pub(crate) mod selects;
pub(crate) mod sink;
pub(crate) mod small;
pub(crate) mod stores;
pub mod toolkit;
pub(crate) mod unroll;
pub(crate) mod unswitch;
mod wording;

pub use counters::simplify_counters;
pub use fusion::fuse_by_cost;
pub use hoist::{hoist_bounds, hoist_invariants};
pub use remarks::{function_name, source_line};
pub use sink::sink;
pub use unroll::unroll_by_cost;
