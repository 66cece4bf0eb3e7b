//! One file or folder for each family of rules. Its name is the `rule` of its diagnostics.

// The module's structure.
pub(crate) mod block_layout;
pub(crate) mod capabilities;
pub(crate) mod constants;
pub(crate) mod control;
pub(crate) mod decorations;
pub(crate) mod environment;
pub(crate) mod extensions;
pub(crate) mod functions;
pub(crate) mod ids;
pub(crate) mod interfaces;
pub(crate) mod layout;
pub(crate) mod limits;
pub(crate) mod memory;
pub(crate) mod modes;
pub(crate) mod names;
pub(crate) mod narrow;
pub(crate) mod types;

// Operations on values.
pub(crate) mod arithmetic;
pub(crate) mod atomics;
pub(crate) mod barriers;
pub(crate) mod bitwise;
pub(crate) mod builtins;
pub(crate) mod composites;
pub(crate) mod conversions;
pub(crate) mod cooperative;
pub(crate) mod debug;
pub(crate) mod derivatives;
pub(crate) mod dot_products;
pub(crate) mod extended;
pub(crate) mod graphs;
pub(crate) mod groups;
pub(crate) mod images;
pub(crate) mod logical;
pub(crate) mod misc;
pub(crate) mod pipes;
pub(crate) mod primitives;
pub(crate) mod rays;
pub(crate) mod scopes;
pub(crate) mod semantics;
pub(crate) mod subgroups;
pub(crate) mod tensors;
