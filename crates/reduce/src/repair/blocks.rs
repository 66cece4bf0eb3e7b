//! Mends the functions whose edges have changed.

use super::values::fill_operand;
use crate::prelude::*;

/// Each reshaped function, as it is now and as it was.
fn reshaped<'a>(editor: &Editor<'a>) -> Vec<(Flow, &'a Flow)> {
    if editor.reshaped.is_empty() {
        return Vec::new();
    }
    let pair = |range: std::ops::Range<usize>| {
        let before = editor.base.function(*editor.reshaped.get(&editor[range.start].id)?)?;
        Some((Flow::new(&editor.draft.insts, range), before))
    };
    editor.draft.functions().into_iter().filter_map(pair).collect()
}

/// Removes the blocks that the edits cut off. A block that was unreachable already stays, but no
/// longer branches to one that is gone.
pub fn drop_cut_off(editor: &mut Editor) {
    for (flow, before) in reshaped(editor) {
        let is_lost = |label| {
            let now = flow.labelled(label).map(|block| flow.structure.is_reachable(block));
            let then = before.labelled(label).map(|block| before.structure.is_reachable(block));
            matches!((then, now), (Some(_), None) | (Some(true), Some(false)))
        };
        for data in flow.blocks().map(|block| &flow[block]) {
            if is_lost(data.label) {
                editor.remove_all(data.insts.clone());
            } else if let Some(end) = data.terminator {
                let start = end - usize::from(editor[end - 1].is_merge());
                if (start..=end).any(|at| editor[at].ids().any(|(_, id)| is_lost(id))) {
                    editor.set_unreachable(end);
                }
            }
        }
    }
}

/// Gives phis an input for each edge, replaces the operands that a new edge has made unavailable, and
/// keeps blocks after their dominators.
pub fn follow_edges(editor: &mut Editor) {
    for (flow, before) in reshaped(editor) {
        for block in flow.blocks() {
            for at in flow[block].insts.clone() {
                if editor[at].op == Op::Phi {
                    align_phi(editor, at, block, &flow, before);
                }
                fill_unavailable(editor, at, block, &flow, before);
            }
        }
        if !is_in_order(&flow) && is_in_order(before) {
            restore_order(editor, &flow);
        }
    }
}

fn is_in_order(flow: &Flow) -> bool {
    flow.blocks().all(|block| flow.dominators.parent(block) < Some(block))
}

/// Delays each block until its dominator has been written.
fn restore_order(editor: &mut Editor, flow: &Flow) {
    let (mut placed, mut waiting) =
        (FxHashSet::default(), FxHashMap::<Block, Vec<Block>>::default());
    for block in flow.blocks() {
        if let Some(parent) = flow.dominators.parent(block).filter(|up| !placed.contains(up)) {
            waiting.entry(parent).or_default().push(block);
            continue;
        }
        let mut ready = vec![block];
        while let Some(block) = ready.pop() {
            flow[block].insts.clone().for_each(|at| editor.move_before(at, flow.body().end));
            placed.insert(block);
            ready.extend(waiting.remove(&block).into_iter().flatten().rev());
        }
    }
}

fn align_phi(editor: &mut Editor, at: usize, block: Block, flow: &Flow, before: &Flow) {
    let label = flow[block].label;
    let stays = |parent| flow.has_edge(parent, label) || !before.has_edge(parent, label);
    let kept = editor[at].args.chunks_exact(2).filter(|pair| stays(pair[1].word()));
    let mut args: Vec<Arg> = kept.flatten().copied().collect();
    let parents = flow.preds(block).iter().map(|&pred| flow[pred].label);
    for parent in parents.filter(|&parent| !before.has_edge(parent, label)) {
        let Some(value) = editor.filler(editor[at].ty) else { return editor.remove(at) };
        args.extend([Arg::Id(value), Arg::Id(parent)]);
    }
    if args.is_empty() { editor.remove(at) } else { editor.rewrite(at, Op::Phi, args) }
}

fn fill_unavailable(editor: &mut Editor, at: usize, block: Block, flow: &Flow, before: &Flow) {
    let (base, is_phi) = (editor.base, editor[at].op == Op::Phi);
    for slot in 0..editor[at].args.len() {
        let Some(id) = editor[at].args.get(slot).and_then(|arg| arg.id()) else { continue };
        let definition = base.position(id).filter(|&position| base[position].ty != 0);
        let Some(definer) = definition.and_then(|position| before.block_at(position)) else {
            continue;
        };
        let user = if is_phi { editor[at].arg(slot + 1) } else { flow[block].label };
        let is_unavailable = |of: &Flow| {
            let blocks = of.labelled(before[definer].label).zip(of.labelled(user));
            blocks.is_some_and(|(definer, user)| !of.is_available(definer, user))
        };
        if is_unavailable(flow) && !is_unavailable(before) {
            fill_operand(editor, at, slot);
        }
    }
}
