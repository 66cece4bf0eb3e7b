//! Access chains, and the operands of image instructions.

use super::{Outcome, Rewrite, Rules};
use crate::passes::simplify::chains;
use crate::prelude::*;
use spirula_spirv::{Class, ImageOperands};

impl Rules<'_> {
    pub(super) fn access_chain(&mut self) -> Outcome {
        match (self.f.args(self.inst), chains::join(self.f, self.g, self.inst)) {
            (_, Some((op, args))) => Some(Rewrite::Inst(op, args)),
            (&[base], None) => self.equals(base),
            _ => self.skip_sign_casts(),
        }
    }

    /// An index may have either signedness, and equal addresses are found more often without casts.
    fn skip_sign_casts(&self) -> Outcome {
        // A cast stays if the chain would have to take over its decorations.
        let decor = self.f.decor(self.inst);
        let uncast = |index| {
            let x = self.unary(index, Op::Bitcast)?;
            (self.differ_in_sign(x, index) && decor.inheriting(self.f.decor_of(index)) == decor)
                .then_some(x)
        };
        let args = self.f.args(self.inst);
        args.iter().find_map(|&arg| uncast(arg))?;
        let args = args.iter().map(|&arg| uncast(arg).unwrap_or(arg));
        Some(Rewrite::Inst(self.f.op(self.inst), args.collect()))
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
