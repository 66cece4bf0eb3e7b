//! A phi has one input for each predecessor of its block, defined where that edge starts.

use super::Flow;
use crate::prelude::*;
use spirula_graph::Digraph;

pub(super) fn check(cx: &Cx, flow: &Flow, predecessors: &Digraph<u32>, report: &mut Report) {
    // By node: the block that it was last found to precede, and the last phi that named it.
    let mut marks = Vec::new();
    for node in flow.nodes() {
        let body = cx.insts(flow.start(cx, node).index() + 1..flow.terminator(cx, node).index());
        let mut phis = body
            .take_while(|inst| matches!(inst.op(), Op::Phi | Op::Line | Op::NoLine | Op::ExtInst))
            .filter(|inst| inst.op() == Op::Phi)
            .peekable();
        if phis.peek().is_none() {
            continue;
        }
        marks.resize(flow.nodes().len(), (0, 0));
        let mut count = 0;
        for &from in predecessors.successors(node) {
            count += usize::from(std::mem::replace(&mut marks[from as usize].0, node) != node);
        }
        for phi in phis {
            report.add(phi, inputs(cx, flow, phi, node, count, &mut marks));
        }
    }
}

fn inputs(
    cx: &Cx,
    flow: &Flow,
    phi: Inst,
    node: u32,
    count: usize,
    marks: &mut [(u32, usize)],
) -> Check {
    let given = phi.args().len() / 2;
    ensure!(given == count, "the phi has {given} inputs, but its block has {count} predecessors");
    for &[value, parent] in phi.args().as_chunks().0 {
        let label = cx.def(parent).filter(|def| def.op() == Op::Label);
        let Some(from) = label.and_then(|label| cx.block_at(label.index())) else {
            bail!("the phi's parent %{parent} is not a block")
        };
        let mark = marks.get_mut(from.wrapping_sub(flow.first) as usize);
        let Some((_, last_phi)) = mark.filter(|mark| mark.0 == node) else {
            bail!("%{parent} is not a predecessor of the phi's block")
        };
        let again = std::mem::replace(last_phi, phi.index()) == phi.index();
        ensure!(!again, "the phi has two inputs from %{parent}");
        if let Some(def) = cx.module.def_index(value).and_then(|def| cx.block_at(def)) {
            ensure!(
                flow.is_available(def, from),
                "the definition of the input %{value} does not dominate its parent block %{parent}"
            );
        }
    }
    Ok(())
}
