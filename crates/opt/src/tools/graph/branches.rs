//! Folds branches whose outcome is known, and removes the code that they cut off.

use super::single_trip;
use crate::prelude::*;

/// The only block that `block` can branch to, if its terminator lists several.
fn known_target(f: &Function, g: &Globals, block: Block) -> Option<Block> {
    let (first, rest) = f.succs(block).split_first().filter(|succs| !succs.1.is_empty())?;
    if rest.iter().all(|succ| succ == first) {
        return Some(*first);
    }
    let terminator = f.terminator(block);
    let selector = f.as_fork(terminator).condition();
    let bits = g.scalar_bits(selector)?;
    if f.op(terminator) == Op::BranchConditional {
        return Some(if bits != 0 { *first } else { rest[0] });
    }
    let unused = 64 - g.scalar_width(f.type_of(g, selector)?)?;
    let case = f.switch_cases(block).find(|case| case.0 << unused == bits << unused);
    Some(case.map_or(*first, |case| case.1))
}

/// Whether a case is entered by a conditional fall-through, which only a switch allows.
fn has_conditional_fall_through(f: &Function, header: Block, merge: Block) -> bool {
    let falls = |&pred: &Block| pred != header && f.succs(pred).len() > 1;
    let is_fallen_into = |&case: &Block| {
        case != merge && f.continue_of(case).is_none() && f.preds(case).iter().any(falls)
    };
    f.succs(header).iter().any(is_fallen_into)
}

pub fn fold_branches(f: &mut Function, g: &mut Globals, context: &mut Context) {
    let before = f.edits();
    let known = f.blocks().filter_map(|block| Some((block, known_target(f, g, block)?)));
    for (block, target) in known.collect::<Vec<_>>() {
        let is_switch = f.op(f.terminator(block)) == Op::Switch;
        match f.merge(block) {
            _ if !context.legality.features.structured => {
                f.set_merge(block, None);
                f.set_branch(block, target);
            }
            Some(merge) if is_switch => {
                if !has_conditional_fall_through(f, block, merge.block) {
                    let selector = g.u32_constant(0);
                    f.set_terminator(block, Op::Switch, &[selector], &[target]);
                }
            }
            // A loop keeps its back edge until the loop itself goes.
            _ if single_trip::drops_back_edge(f, block, target) => {}
            // A selection keeps its merge for `single_trip`, which always removes or moves it.
            _ => _ = f.set_terminator(block, Op::Branch, &[], &[target]),
        }
    }
    if f.edits() != before {
        f.prune_unreachable(g);
    }
    single_trip::dissolve_single_trips(f, g, context);
}
