//! Gives naga the blocks that a front end would: each with one job.

use crate::loops::toolkit::insert_preheader;
use crate::prelude::*;
use spirula_analysis::Constructs;

/// Gives the header of a loop a block before it, if it is also the merge block of another construct.
/// naga would place what follows the loop one construct too far out.
pub fn separate_loop_headers(f: &mut Function) {
    let is_shared = |&block: &Block| f.is_loop_header(block) && f.merge_of(block).is_some();
    let headers: Vec<Block> = f.blocks().filter(is_shared).collect();
    if headers.is_empty() {
        return;
    }
    let constructs = Constructs::new(f);
    for header in headers {
        let is_back = |pred| constructs.position(pred) >= constructs.position(header);
        insert_preheader(f, header, is_back);
    }
}

/// Ends a case at once if it falls through into one that has become empty.
///
/// ```text
/// default: a; case 1: break;    =>    default: a; break; case 1: break;
/// ```
///
/// naga moves the default behind the cases, and so loses its way into one. That does no harm in the
/// input if the case does nothing, but the case now also passes on the values of phis.
pub fn skip_empty_cases(f: &mut Function) {
    let is_switch = |&block: &Block| f.op(f.terminator(block)) == Op::Switch;
    for header in f.blocks().filter(is_switch).collect::<Vec<_>>() {
        let Some(Merge { block: merge, .. }) = f.merge(header) else { continue };
        // From the last, so that a run of empty cases is passed whole.
        for case in f.succs(header)[1..].iter().rev().copied().collect::<Vec<_>>() {
            if f.preds(case).len() > 1 && only_passes_values(f, case, merge) {
                let falls = |&pred: &Block| pred != header && f.succs(pred).len() == 1;
                for pred in f.preds(case).iter().copied().filter(falls).collect::<Vec<_>>() {
                    bypass(f, pred, case, merge);
                }
            }
        }
    }
}

fn only_passes_values(f: &Function, case: Block, merge: Block) -> bool {
    let is_passed_on = |inst| f.uses(inst).all(|found| f.use_block(found) == case);
    f.succs(case) == [merge]
        && f.merge_of(case).is_none()
        && f.continue_of(case).is_none()
        && f.insts(case)
            .all(|inst| matches!(f.op(inst), Op::Phi | Op::Branch) && is_passed_on(inst))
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
