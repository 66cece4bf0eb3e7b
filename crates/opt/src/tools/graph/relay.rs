//! Passes the early exits from inside a selection on through a flag.
//!
//! ```text
//! if (a) { if (b) break; x; }       if (a) { if (b) done = true; else x; }
//! y;                           =>   if (done) break;
//!                                   y;
//! ```

use crate::prelude::*;

/// Whether the `exits` from `selection` can be told from its other ends by their block.
pub(super) fn is_possible(f: &Function, selection: Block, exits: &[Block]) -> bool {
    f.merge(selection).is_some_and(|merge| {
        !merge.is_loop()
            && f.op(f.terminator(selection)) == Op::BranchConditional
            && f.continue_of(merge.block).is_none()
            && exits.iter().all(|&exit| !f.succs(exit).contains(&merge.block))
    })
}

/// Puts a block before `join` that the `exits` go to as well, and that sends them on to `target`. The
/// caller makes it the merge block of the selection.
pub(super) fn insert(
    f: &mut Function,
    g: &mut Globals,
    join: Block,
    exits: &[Block],
    target: Block,
) -> Block {
    let relay = f.split_preds(join, |_| true);
    let staying = f.preds(relay).len();
    let carried: Vec<(Inst, Vec<Value>)> = f
        .phis(target)
        .map(|phi| (phi, exits.iter().map(|&exit| f.phi_input(phi, exit)).collect()))
        .collect();
    exits.iter().for_each(|&exit| f.redirect(exit, target, relay));
    for phi in f.phis(relay).collect::<Vec<_>>() {
        let unused = f.ty(phi).map_or(phi.into(), |ty| g.undef(ty));
        (staying..f.preds(relay).len()).for_each(|index| f.set_arg(phi, index, unused));
    }
    let flags: Vec<Value> =
        (0..f.preds(relay).len()).map(|index| g.bool_constant(index >= staying)).collect();
    let done = f.insert_phi(relay, g.bool_type(), &flags);
    f.set_conditional(relay, done.into(), target, join);
    for (phi, values) in carried {
        let Some(ty) = f.ty(phi) else { continue };
        let inputs = [vec![g.undef(ty); staying], values].concat();
        let passed = f.insert_phi(relay, ty, &inputs);
        f.set_decor(passed, f.decor(phi));
        f.set_phi_input(phi, relay, passed);
    }
    relay
}
