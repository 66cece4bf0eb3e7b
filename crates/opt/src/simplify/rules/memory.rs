//! Access chains, and the operands of image instructions.

use super::{Outcome, Rewrite, Rules};
use crate::prelude::*;
use spirula_spirv::{Class, ImageOperands};

/// Joining longer chains would copy the same indices over and over.
const MAX_JOINED_INDICES: usize = 16;

impl Rules<'_> {
    pub(super) fn access_chain(&mut self) -> Outcome {
        let [base, indices @ ..] = self.f.args(self.inst) else { return None };
        if indices.is_empty() {
            return self.equals(*base);
        }
        let is_chain =
            |&inner: &Inst| matches!(self.f.op(inner), Op::AccessChain | Op::InBoundsAccessChain);
        let Some(inner) = base.local().filter(is_chain) else { return self.skip_sign_casts() };
        let prefix = self.f.args(inner);
        if self.f.decor(inner).has_others() || prefix.len() + indices.len() > MAX_JOINED_INDICES {
            return None;
        }
        let op = if self.f.op(inner) == self.f.op(self.inst) {
            self.f.op(inner)
        } else {
            Op::AccessChain
        };
        Some(Rewrite::Inst(op, prefix.iter().chain(indices).copied().collect()))
    }

    /// An `Offset` that is constant becomes a `ConstOffset`, which Vulkan allows in more places.
    pub(super) fn constant_image_offset(&mut self, op: Op) -> Outcome {
        use ImageOperands as I;
        let args = self.f.args(self.inst);
        let at = args.iter().position(|arg| arg.literal().is_some())?;
        let mask = I(args[at].word());
        if !mask.contains(I::Offset)
            || mask.contains(I::ConstOffset)
            || op.info().class != Class::Image
        {
            return None;
        }
        let sizes = [(I::Bias, 1), (I::Lod, 1), (I::Grad, 2)];
        let skipped: usize = sizes.iter().filter(|it| mask.contains(it.0)).map(|it| it.1).sum();
        self.is_constant(*args.get(at + 1 + skipped)?).then(|| {
            let mut args = Args::from_slice(args);
            args[at] = Value::Literal(mask.0 ^ I::Offset.0 ^ I::ConstOffset.0);
            Rewrite::Inst(op, args)
        })
    }
}
