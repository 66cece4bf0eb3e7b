//! One file or folder for each family of rules. Its name is the `rule` of its diagnostics.

// The module's structure.
pub(crate) mod ids;

// Operations on values.
