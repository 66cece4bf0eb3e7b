//! Changes two neighbouring stages together.
//!
//! [`Values`] knows which outputs of a stage are constant and which are equal. The next stage then
//! reads less (`forward`), and what it does not read goes from the first (`prune`).

mod forward;
mod prune;
mod values;

pub use forward::{merge_duplicates, take_constants};
pub use prune::{remove_unread_outputs, stop_writing};
pub use values::Values;
