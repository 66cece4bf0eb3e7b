//! The recipes: sequences of passes.

mod body;
mod dead;
pub(crate) mod legalize;
mod optimize;
mod variants;

pub use body::Body;
pub use dead::remove_everything_dead;
pub use optimize::optimize_for;
pub use variants::Template;
