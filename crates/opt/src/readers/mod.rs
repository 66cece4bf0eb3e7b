//! Forms for the tools that read a module next: SPIRV-Cross, naga and drivers.
//!
//! Each of these would be valid without. `docs/readers.md` says which reader needs what.

mod back_edges;
mod plain_for;
mod records;
mod signs;
mod undefined;

pub use back_edges::order_loop_phis;
pub use plain_for::{has_only_essl_stages, keep_loops_plain};
pub use records::load_used_members;
pub use signs::match_signedness;
pub use undefined::define_values;
