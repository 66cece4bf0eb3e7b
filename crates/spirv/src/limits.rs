//! Limits that the validator and the optimizer must agree on.

/// The id bound that every implementation must accept.
pub const DEFAULT_MAX_ID_BOUND: u32 = 0x3f_ffff;

/// The most decorations that are expanded from groups, which multiply decorations by targets.
pub const MAX_DECORATIONS: usize = 1 << 22;
