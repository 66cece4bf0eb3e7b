//! Removes structured constructs, or makes them simpler.

use super::{Edit, Reduction};
use crate::flow::Merge;
use crate::prelude::*;

/// Leaves only the header, which branches to the merge block.
pub static CONSTRUCT_TO_BLOCK: Reduction =
    Reduction::new("construct-to-block", |survey| headers(survey, |_| true), skip_constructs);

/// Makes the body run at most once.
///
/// ```text
/// while (c) { a; if (d) break; b; }   =>   if (c) { a; if (d) {} b; }
/// ```
pub static LOOP_TO_SELECTION: Reduction = Reduction::new(
    "loop-to-selection",
    |survey| headers(survey, |merge| merge.continue_target.is_some()),
    |editor, edits| {
        for (flow, header, merge) in constructs(editor.base, edits) {
            open_loop(editor, flow, header, merge);
        }
    },
);

fn headers(survey: &Survey, wanted: fn(&Merge) -> bool) -> Vec<Edit> {
    let merges = survey.blocks().filter_map(|(flow, block, _)| flow[block].merge);
    merges.filter(wanted).map(|merge| Edit::at(merge.at)).collect()
}

fn constructs<'a>(
    survey: &'a Survey,
    edits: &[Edit],
) -> impl Iterator<Item = (&'a Flow, Block, Merge)> {
    let headers = edits.iter().filter_map(|edit| survey.block_at(edit.at));
    headers.filter_map(|(flow, header)| Some((flow, header, flow[header].merge?)))
}

fn skip_constructs(editor: &mut Editor, edits: &[Edit]) {
    for (flow, header, merge) in constructs(editor.base, edits) {
        editor.remove(merge.at);
        editor.set_branch(flow, header, flow[merge.block].label);
    }
}

fn open_loop(editor: &mut Editor, flow: &Flow, header: Block, merge: Merge) {
    editor.reshaped.insert(flow.id);
    let exits = [merge.block, header].into_iter().chain(merge.continue_target);
    for target in exits {
        // The merge block and the continue target may be headers of other loops.
        let is_inside = |&block: &Block| flow.is_back_edge(block, target) == (target == header);
        for block in flow.preds(target).iter().copied().filter(is_inside) {
            if flow.structure.is_reachable(block)
                && !stays_legal(flow, header, merge, block, target)
            {
                leave_innermost(editor, flow, block, target);
            }
        }
    }
    place_selection_merge(editor, flow, header, merge);
}

/// Whether an edge to a loop's continue target is also legal to an ordinary block: it is the last
/// step of the body, and from no nested construct.
fn stays_legal(flow: &Flow, header: Block, merge: Merge, from: Block, to: Block) -> bool {
    let is_outermost =
        from == header || (flow[from].enclosing == Some(header) && flow[from].merge.is_none());
    let only_exits = flow.succs(from).iter().all(|&succ| succ == to || succ == merge.block);
    to != header && is_outermost && only_exits
}

/// Sends the edges from `block` to `target` to the end of the innermost construct around them.
fn leave_innermost(editor: &mut Editor, flow: &Flow, block: Block, target: Block) {
    let innermost = flow[block].merge.or_else(|| flow[flow[block].enclosing?].merge);
    let Some((merge, at)) = innermost.zip(flow[block].terminator) else { return };
    let (old, new) = (Arg::Id(flow[target].label), flow[merge.block].label);
    editor[at].args.iter_mut().filter(|arg| **arg == old).for_each(|arg| *arg = Arg::Id(new));
    if let Some(only) = editor[at].doubled_target()
        && (flow[block].merge.is_none() || !editor.base.allows_equal_targets)
    {
        editor.set_branch(flow, block, only);
    }
}

/// The merge goes on the loop's test if it starts with one, and otherwise on a test that is true.
fn place_selection_merge(editor: &mut Editor, flow: &Flow, header: Block, merge: Merge) {
    let (exit, at) = (flow[merge.block].label, merge.at + 1);
    editor.rewrite(merge.at, Op::SelectionMerge, [Arg::Id(exit), Arg::Literal(0)]);
    if editor[at].op != Op::Branch {
        return;
    }
    let first = editor[at].arg(0);
    let test = flow.labelled(first).filter(|&first| flow[first].merge.is_none());
    let test = test.filter(|&test| flow.preds(test) == [header]).and_then(|b| flow[b].terminator);
    match test.filter(|&test| editor[test].op == Op::BranchConditional) {
        _ if first == exit => editor.remove(merge.at),
        Some(test) => editor.move_before(merge.at, test),
        None => {
            let boolean = editor.declare(Op::TypeBool, 0, []);
            let always = editor.declare(Op::ConstantTrue, boolean, []);
            editor.rewrite(at, Op::BranchConditional, [always, first, exit].map(Arg::Id));
        }
    }
}
