//! Variables, loads and stores.

pub(crate) mod chains;
mod copies;
pub(crate) mod forward;
mod private;
pub(crate) mod promote;
pub(crate) mod split;
pub(crate) mod stores;
mod tables;
mod timeline;

pub use forward::forward_loads;
pub use private::{private_to_local, remove_unread_stores};
pub use promote::promote;
pub use split::split_aggregates;
pub use stores::remove_dead_stores;
pub use tables::share_tables;
