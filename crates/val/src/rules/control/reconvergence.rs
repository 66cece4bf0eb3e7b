//! Under `MaximallyReconvergesKHR`, paths may join only where a construct says that they do.

use super::Flow;
use crate::prelude::*;
use spirula_graph::Digraph;

pub(super) fn check(cx: &Cx, flow: &Flow, predecessors: &Digraph<u32>) -> Check {
    let applies = cx.has_extension("SPV_KHR_maximal_reconvergence")
        && cx.entry_point_reaching(flow.start(cx, 0), Concern::Reconverges).is_some();
    if !applies {
        return Ok(());
    }
    let mut may_join = vec![false; flow.nodes().len()];
    for (node, header) in (0..).zip(&flow.headers) {
        let last = flow.terminator(cx, node);
        if last.op() == Op::BranchConditional
            && last.as_branch_conditional().true_label()
                == last.as_branch_conditional().false_label()
        {
            return Err(fault!("with maximal reconvergence, the two targets must differ").at(last));
        }
        let cases = if last.op() == Op::Switch { flow.graph.successors(node) } else { &[] };
        let declared =
            [header.merge, header.continue_target, header.continue_target.and(Some(node))];
        for &join in declared.iter().flatten().chain(cases) {
            may_join[join as usize] = true;
        }
    }
    for node in flow.nodes().filter(|&node| !may_join[node as usize]) {
        if predecessors.successors(node).windows(2).any(|pair| pair[0] != pair[1]) {
            let fault = fault!(
                "with maximal reconvergence, only loop headers, merge blocks, continue targets and \
                 switch targets may have several predecessors"
            );
            return Err(fault.at(flow.start(cx, node)));
        }
    }
    Ok(())
}
