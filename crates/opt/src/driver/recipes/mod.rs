//! The recipes: tables of passes, with the reason for each ordering.

mod dead;
mod function;
pub(crate) mod legalize;
mod optimize;
mod rolled;
mod script;
mod variants;

pub use dead::{remove_everything_dead, remove_unused_outputs};
pub use optimize::optimize_for;
pub use variants::Template;
