//! Ends a case at once if it falls through into one that has become empty.
//!
//! ```text
//! default: a; case 1: break;    =>    default: a; break; case 1: break;
//! ```
//!
//! naga moves the default behind the cases, and so loses its way into one. That does no harm in the
//! input if the case does nothing, but the case also passes on the values of phis.

use crate::prelude::*;
use crate::tools::graph::close::{can_close, close};
use crate::tools::graph::join::has_role;
use spirula_analysis::Legality;

pub fn skip_empty_cases(f: &mut Function, g: &Globals, legality: &Legality, switches: &[Block]) {
    for &header in switches {
        // From the last, so that a run of empty cases is passed whole.
        for case in f.succs(header)[1..].iter().rev().copied().collect::<Vec<_>>() {
            let falls = |&pred: &Block| pred != header && f.succs(pred).len() == 1;
            let Some(merge) = exit_of_empty_case(f, case) else { continue };
            let falling: Vec<Block> = f.preds(case).iter().copied().filter(falls).collect();
            if !falling.is_empty() && pass_values_on(f, g, legality, case, merge) {
                falling.into_iter().for_each(|pred| bypass(f, pred, case, merge));
            }
        }
    }
}

/// Where a case that is only a `break` or a `continue` goes.
fn exit_of_empty_case(f: &Function, case: Block) -> Option<Block> {
    let &[exit] = f.succs(case) else { return None };
    let is_empty = || f.insts(case).all(|inst| matches!(f.op(inst), Op::Phi | Op::Branch));
    let leaves = has_role(f, exit) && !f.is_loop_header(exit) && !f.is_loop_header(case);
    (leaves && !has_role(f, case) && is_empty()).then_some(exit)
}

/// Makes the phis of `merge` the only users of those of `case`, and returns whether they are. Later
/// code can use them directly if the case is the only way out of its switch.
fn pass_values_on(
    f: &mut Function,
    g: &Globals,
    legality: &Legality,
    case: Block,
    merge: Block,
) -> bool {
    let is_case = |block| block == case;
    if f.preds(merge) == [case] && can_close(f, g, legality, &[case], is_case) {
        close(f, g, legality, &[case], is_case, merge);
    }
    f.phis(case).all(|phi| f.uses(phi).all(|found| is_case(f.use_block(found))))
}

fn bypass(f: &mut Function, pred: Block, case: Block, merge: Block) {
    let from_pred = |phi| {
        let value = f.phi_input(phi, case);
        let passing = f.def(value, Op::Phi).filter(|&it| f.block_of(it) == case);
        (phi, passing.map_or(value, |it| f.phi_input(it, pred)))
    };
    let inputs: Vec<(Inst, Value)> = f.phis(merge).map(from_pred).collect();
    f.redirect(pred, case, merge);
    inputs.into_iter().for_each(|(phi, value)| f.set_phi_input(phi, pred, value));
}
