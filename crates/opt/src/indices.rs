//! Keeps negative constants out of access chains.
//!
//! Such an index is invalid even in code that never runs, and any pass that folds can make one:
//! `if (i > 0) x = a[i - 1]`, unrolled. So it is put right here, once, before export.

use crate::prelude::*;

/// Gives each negative constant index an unsigned type. Indices are read as signed whatever their
/// type, so the meaning stays.
pub fn hide_negative(f: &mut Function, g: &mut Globals) {
    use Op::*;
    let first_index = |inst| match f.op(inst) {
        AccessChain | InBoundsAccessChain => Some((inst, 1)),
        PtrAccessChain | InBoundsPtrAccessChain => Some((inst, 2)),
        UntypedAccessChainKHR | UntypedInBoundsAccessChainKHR => Some((inst, 2)),
        UntypedPtrAccessChainKHR | UntypedInBoundsPtrAccessChainKHR => Some((inst, 3)),
        _ => None,
    };
    let mut negative = Vec::new();
    for (inst, first) in f.all_insts().filter_map(first_index) {
        for (at, &index) in f.args(inst).iter().enumerate().skip(first) {
            if let Some(number @ ..0) = g.signed_value(index)
                && let Some(Shape::Int { width, signed: true }) =
                    f.type_of(g, index).map(|ty| g.shape(ty))
                && f.ty(inst).is_some_and(|ty| !g.traits(ty).has(Traits::ADDRESS))
            {
                negative.push((inst, at, width, number));
            }
        }
    }
    for (inst, at, width, number) in negative {
        let ty = g.int_type(width, false);
        f.set_arg(inst, at, g.scalar_constant(ty, number as u64));
    }
}
