//! Gives types the [named views](view) of the grammar, so that `ty.as_type_image().sampled_type()`
//! is a [`Ty`] in turn.

use crate::prelude::*;

impl<'a> view::Instruction for Ty<'a> {
    type Value = Id;
    type Type = Ty<'a>;
    type List = &'a [u32];
    type Types = &'a [Id];

    #[inline]
    fn opcode(self) -> Op {
        self.op()
    }

    #[inline]
    fn word_count(self) -> usize {
        self.args().len()
    }

    #[inline]
    fn word_at(self, at: usize) -> u32 {
        self.arg(at)
    }

    #[inline]
    fn value_at(self, at: usize) -> Id {
        self.arg(at)
    }

    #[inline]
    fn type_at(self, at: usize) -> Ty<'a> {
        self.arg_ty(at)
    }

    #[inline]
    fn list_from(self, at: usize) -> &'a [u32] {
        self.args().get(at..).unwrap_or_default()
    }

    #[inline]
    fn types_from(self, at: usize) -> &'a [Id] {
        self.list_from(at)
    }
}
