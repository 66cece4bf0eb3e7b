//! Bit casts, which may regroup lanes and so are not in the table.
//!
//! A cast between signed and unsigned is never folded into arithmetic, although SPIR-V allows that: naga
//! reads an operation's signedness from its types, and the cast costs nothing on a GPU.

use super::{Outcome, Rules, becomes};
use crate::prelude::*;

impl Rules<'_> {
    pub(super) fn bitcast(&mut self) -> Outcome {
        let a = self.arg(0);
        if self.type_of(a)? == self.ty {
            return self.equals(a);
        }
        let x = self.unary(a, Op::Bitcast)?;
        // SPIRV-Cross loses the signedness in a cast that also packs or unpacks lanes.
        let is_simple =
            self.type_of(x)? == self.ty || self.lane_count(x) == self.lane_count(self.inst.into());
        let is_number = self.legality.is_plain_data(self.g, self.type_of(x)?);
        if is_simple && is_number { becomes(Op::Bitcast, &[x]) } else { None }
    }
}
