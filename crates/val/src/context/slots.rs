//! What is known of each instruction, in a table that the walk over all operands reads directly.

use spirula_spirv::Op;

/// In a [`Slot`]: no such thing.
pub(crate) const NONE: u32 = u32::MAX;

/// What a result is to those that use it. It settles the usual uses without a look at the definition.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// A value for which dominance is the only rule on uses.
    Plain,
    /// Any type but that of a function.
    Type,
    Label,
    GlobalVariable,
    /// Anything else, or no result.
    Other,
}

#[derive(Clone, Copy)]
pub(crate) struct Slot {
    /// In `Cx::types`: the type that it declares, or else the type of its result.
    pub(super) ty: u32,
    /// In `Cx::functions`.
    pub function: u32,
    /// In `Cx::blocks`.
    pub block: u32,
    /// In `Cx::decorations`: the first that applies to its result.
    pub(super) decorations: u32,
    pub op: Op,
    pub role: Role,
    /// Whether it has no result type, or one that was declared earlier and has [`Role::Type`].
    pub has_usual_type: bool,
}

impl Slot {
    /// Whether this earlier value is certainly in scope at `user`. `dominates` is asked about two
    /// positions in `Cx::blocks`.
    #[inline]
    pub fn reaches(&self, user: &Slot, dominates: impl Fn(u32, u32) -> bool) -> bool {
        self.function == NONE
            || (self.function == user.function
                && (self.block == user.block
                    || self.block == NONE
                    || dominates(self.block, user.block)))
    }
}
