//! Control flow: each function's graph, its branches and phis, and the structured rules.

mod branches;
mod phis;
mod reconvergence;
mod selections;
mod structured;
mod switches;

pub(crate) use branches::check;

use crate::context::Function;
use crate::prelude::*;
use spirula_graph::{Digraph, Dominators};

/// The graph of a function's blocks. Nodes count from the function's first block.
pub(crate) struct Flow {
    /// The position in `Cx::blocks` of node 0.
    first: u32,
    graph: Digraph<u32>,
    /// `None` for a function of one block.
    dominators: Option<Dominators<u32>>,
    /// By node, what its merge instruction declares.
    headers: Vec<Header>,
}

#[derive(Clone, Copy, Default)]
struct Header {
    merge: Option<u32>,
    /// Only a loop has one.
    continue_target: Option<u32>,
}

impl Flow {
    /// Fails unless every block that the function names is its own.
    pub fn new(cx: &Cx, function: &Function) -> Check<Flow> {
        let (first, count) = (function.blocks.start as u32, function.blocks.len());
        let node = |inst: Inst, id: Id, role: &str| -> Check<u32> {
            let label = cx.def(id).filter(|def| def.op() == Op::Label);
            let node = label.and_then(|label| cx.block_at(label.index())?.checked_sub(first));
            node.filter(|&node| (node as usize) < count)
                .ok_or_else(|| fault!("the {role} %{id} is not a block of this function").at(inst))
        };
        let mut headers = Vec::with_capacity(count);
        let mut edges = Vec::with_capacity(2 * count);
        for (from, block) in (0..).zip(&cx.blocks[function.blocks.clone()]) {
            let last = cx.module.inst(block.terminator as usize);
            for target in targets(last) {
                let to = node(last, target, "branch target")?;
                if to == 0 {
                    return Err(fault!("no branch may go to the first block, %{target}").at(last));
                }
                edges.push((from, to));
            }
            let (merge, mut header) = (cx.module.inst(last.index() - 1), Header::default());
            if matches!(merge.op(), Op::SelectionMerge | Op::LoopMerge) {
                header.merge = Some(node(merge, merge.as_merge().merge_block(), "merge block")?);
            }
            if merge.op() == Op::LoopMerge {
                header.continue_target =
                    Some(node(merge, merge.as_loop_merge().continue_target(), "continue target")?);
            }
            headers.push(header);
        }
        let graph = Digraph::from_edges(count, edges.iter().copied());
        let dominators = (count > 1).then(|| Dominators::new(&graph, 0));
        Ok(Flow { first, graph, dominators, headers })
    }

    /// Whether a value of the block `def` may be used in the block `user`; both index `Cx::blocks`.
    #[inline]
    pub fn is_available(&self, def: u32, user: u32) -> bool {
        let (def, user) = (def.wrapping_sub(self.first), user.wrapping_sub(self.first));
        let tree = self.dominators.as_ref();
        tree.is_none_or(|tree| tree.dominates(def, user) || !tree.is_reachable(user))
    }

    fn nodes(&self) -> std::ops::Range<u32> {
        0..self.headers.len() as u32
    }

    fn label(&self, cx: &Cx, node: u32) -> Id {
        cx.label(self.first + node)
    }

    fn start<'a>(&self, cx: &Cx<'a>, node: u32) -> Inst<'a> {
        cx.module.inst(cx.blocks[(self.first + node) as usize].label as usize)
    }

    fn terminator<'a>(&self, cx: &Cx<'a>, node: u32) -> Inst<'a> {
        cx.module.inst(cx.blocks[(self.first + node) as usize].terminator as usize)
    }

    /// The rules that need the whole graph.
    pub fn check(&self, cx: &Cx, report: &mut Report) {
        let Some(dominators) = &self.dominators else { return };
        let predecessors = self.graph.reversed();
        phis::check(cx, self, &predecessors, report);
        report.add_global(self.block_order(cx, dominators).and_then(|()| {
            self.unique_merges(cx)?;
            if cx.has(Capability::Shader) {
                structured::check(cx, self)?;
            }
            reconvergence::check(cx, self, &predecessors)
        }));
    }

    fn block_order(&self, cx: &Cx, dominators: &Dominators<u32>) -> Check {
        for node in self.nodes() {
            if let Some(parent) = dominators.parent(node).filter(|&parent| parent > node) {
                let (block, parent) = (self.label(cx, node), self.label(cx, parent));
                let fault = fault!("the block %{block} comes before %{parent}, which dominates it");
                return Err(fault.at(self.start(cx, node)));
            }
        }
        Ok(())
    }

    fn unique_merges(&self, cx: &Cx) -> Check {
        let mut is_merge = vec![false; self.headers.len()];
        for (node, header) in (0..).zip(&self.headers) {
            if let Some(merge) = header.merge
                && std::mem::replace(&mut is_merge[merge as usize], true)
            {
                let fault = fault!("%{} is the merge block of two headers", self.label(cx, merge));
                return Err(fault.at(self.terminator(cx, node)));
            }
        }
        Ok(())
    }
}

/// The labels that a terminator branches to, in the order of its operands.
fn targets(inst: Inst<'_>) -> impl Iterator<Item = Id> {
    let skipped = match inst.op() {
        Op::Branch => 0,
        Op::BranchConditional | Op::Switch => 1,
        _ => usize::MAX,
    };
    inst.id_operands().skip(skipped)
}
