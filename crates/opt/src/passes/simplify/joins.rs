//! Blocks where the two sides of one branch meet.

use crate::prelude::*;
use spirula_graph::Dominators;

/// The branch that decides from which of its two predecessors a block is reached.
#[derive(Clone, Copy)]
pub(super) struct Choice {
    pub header: Block,
    pub condition: Value,
    /// The position of the predecessor that a true condition leads to.
    true_index: usize,
}

impl Choice {
    pub fn before(f: &Function, tree: &Dominators<Block>, join: Block) -> Option<Choice> {
        let header = tree.parent(join)?;
        let (preds @ &[_, _], &[if_true, if_false]) = (f.preds(join), f.succs(header)) else {
            return None;
        };
        let leads = |succ: Block, index: usize| match succ == join {
            true => preds[index] == header,
            false => f.preds(succ).len() == 1 && tree.dominates(succ, preds[index]),
        };
        let true_index =
            (0..2).find(|&index| leads(if_true, index) && leads(if_false, 1 - index))?;
        let branch = f.terminator(header);
        (f.op(branch) == Op::BranchConditional).then(|| Choice {
            header,
            condition: f.as_fork(branch).condition(),
            true_index,
        })
    }

    /// A phi's inputs for a true and for a false condition.
    pub fn inputs(self, f: &Function, phi: Inst) -> [Value; 2] {
        [f.arg(phi, self.true_index), f.arg(phi, 1 - self.true_index)]
    }
}
