//! Blocks and edges. Only this file changes predecessor lists, and it keeps phis aligned with them.
//!
//! A phi's input for a new predecessor is the phi itself, until the caller sets it.

use super::{BlockData, Function, Merge};
use crate::{Args, Block, Inst, Loc, Value};
use smallvec::SmallVec;
use spirula_spirv::Op;

type Blocks = SmallVec<[Block; 4]>;

/// For the usual one or two blocks, a call of `memcpy` would be most of the cost.
#[inline]
pub(super) fn copy_of(blocks: &[Block]) -> Blocks {
    match *blocks {
        [] => Blocks::new(),
        [only] => Blocks::from_buf_and_len([only; 4], 1),
        [a, b] => Blocks::from_buf_and_len([a, b, b, b], 2),
        _ => Blocks::from_slice(blocks),
    }
}

fn distinct(blocks: &[Block]) -> Blocks {
    let mut sorted = copy_of(blocks);
    sorted.sort_unstable();
    sorted.dedup();
    sorted
}

impl Function {
    #[inline]
    pub(super) fn touch_graph(&mut self) {
        self.graph_edits += 1;
        self.input_order.clear();
        self.dominators.take();
        self.structured_order.take();
    }

    /// An empty block. It needs a terminator before the pass ends.
    pub fn add_block(&mut self) -> Block {
        self.touch_graph();
        self.blocks.push(BlockData::default())
    }

    /// The position of `pred` among the predecessors of `block`, and so among its phis' inputs.
    #[inline]
    pub fn pred_index(&self, block: Block, pred: Block) -> Option<usize> {
        self.preds(block).iter().position(|&found| found == pred)
    }

    /// A phi's input from one of its block's predecessors.
    pub fn phi_input(&self, phi: Inst, pred: Block) -> Value {
        self.arg(phi, self.pred_index(self.block_of(phi), pred).expect("a predecessor of the phi"))
    }

    pub fn set_phi_input(&mut self, phi: Inst, pred: Block, value: impl Into<Value>) {
        let index = self.pred_index(self.block_of(phi), pred).expect("a predecessor of the phi");
        self.set_arg(phi, index, value);
    }

    /// The one value that a phi takes, apart from itself.
    pub fn trivial_phi_value(&self, phi: Inst) -> Option<Value> {
        let mut inputs = self.args(phi).iter().copied().filter(|&input| input != phi.into());
        inputs.next().filter(|&first| inputs.all(|input| input == first))
    }

    fn for_each_phi(&mut self, block: Block, mut edit: impl FnMut(&mut Function, Inst)) {
        let mut next = self.blocks[block].first;
        while let Some(phi) = next.filter(|&inst| self.op(inst) == Op::Phi) {
            next = self.insts[phi].next;
            edit(self, phi);
        }
    }

    /// Gives each phi of `block` the same input from `pred` as it has from `like`.
    pub fn copy_phi_inputs(&mut self, block: Block, like: Block, pred: Block) {
        if let (Some(from), Some(to)) = (self.pred_index(block, like), self.pred_index(block, pred))
        {
            self.for_each_phi(block, |f, phi| f.set_arg(phi, to, f.arg(phi, from)));
        }
    }

    fn add_pred(&mut self, block: Block, pred: Block) {
        self.blocks[block].preds.push(pred);
        self.for_each_phi(block, |f, phi| f.push_arg(phi, phi.into()));
    }

    fn remove_pred_at(&mut self, block: Block, index: usize) {
        self.blocks[block].preds.swap_remove(index);
        self.for_each_phi(block, |f, phi| f.swap_remove_arg(phi, index));
    }

    fn remove_pred(&mut self, block: Block, pred: Block) {
        if let Some(index) = self.pred_index(block, pred) {
            self.remove_pred_at(block, index);
        }
    }

    /// Drops the edges into `block` from the predecessors that `doomed` picks, in one sweep. The
    /// caller removes those predecessors' own successor lists.
    pub(super) fn drop_preds(&mut self, block: Block, doomed: impl Fn(Block) -> bool) {
        for index in (0..self.preds(block).len()).rev() {
            if doomed(self.preds(block)[index]) {
                self.remove_pred_at(block, index);
            }
        }
    }

    /// Makes `new` the source of all edges that leave `old`, keeping their phi inputs.
    fn move_out_edges(&mut self, old: Block, new: Block) {
        let succs = std::mem::take(&mut self.blocks[old].succs);
        for &succ in &succs {
            if let Some(index) = self.pred_index(succ, old) {
                self.blocks[succ].preds[index] = new;
            }
        }
        self.blocks[new].succs = succs;
        self.touch_graph();
    }

    /// Sets a block's successors. Edges that stay keep their phi inputs.
    pub(crate) fn set_succs(&mut self, block: Block, succs: &[Block]) {
        if self.succs(block) == succs {
            return;
        }
        // Nearly every call is for a new block, or changes one plain branch.
        match (self.succs(block), succs) {
            (&[], &[new]) => self.add_pred(new, block),
            (&[], &[a, b]) if a != b => {
                self.add_pred(a.min(b), block);
                self.add_pred(a.max(b), block);
            }
            (&[old], &[]) => self.remove_pred(old, block),
            (&[old], &[new]) => {
                self.remove_pred(old, block);
                self.add_pred(new, block);
            }
            (old, new) => {
                let (old, new) = (distinct(old), distinct(new));
                old.iter()
                    .filter(|succ| new.binary_search(succ).is_err())
                    .for_each(|&succ| self.remove_pred(succ, block));
                new.iter()
                    .filter(|succ| old.binary_search(succ).is_err())
                    .for_each(|&succ| self.add_pred(succ, block));
            }
        }
        self.blocks[block].succs = copy_of(succs);
        self.touch_graph();
    }

    /// Gives a block a terminator, in place of any that it has. Its merge stays as it is.
    pub fn set_terminator(
        &mut self,
        block: Block,
        op: Op,
        args: &[Value],
        succs: &[Block],
    ) -> Inst {
        debug_assert!(op.is_terminator());
        self.set_succs(block, succs);
        match self.try_terminator(block) {
            Some(inst) => {
                // A switch can be left by a break, so it is another kind of construct than an if.
                self.graph_edits += u64::from((self.op(inst) == Op::Switch) != (op == Op::Switch));
                self.insts[inst].op = op;
                self.set_args(inst, args);
                inst
            }
            None => {
                let loc = self.blocks[block].last.map_or(Loc::NONE, |last| self.loc(last));
                self.append(block, op, None, args, loc)
            }
        }
    }

    /// Ends a block with `OpBranch`. A selection merge goes, since it needs a choice.
    pub fn set_branch(&mut self, block: Block, target: Block) -> Inst {
        if !self.is_loop_header(block) {
            self.set_merge(block, None);
        }
        self.set_terminator(block, Op::Branch, &[], &[target])
    }

    /// Ends a block with `OpBranchConditional`.
    pub fn set_conditional(
        &mut self,
        block: Block,
        condition: Value,
        if_true: Block,
        if_false: Block,
    ) -> Inst {
        self.set_terminator(block, Op::BranchConditional, &[condition], &[if_true, if_false])
    }

    /// Sends all of `from`'s edges to `old` to `new` instead.
    pub fn redirect(&mut self, from: Block, old: Block, new: Block) {
        if old == new || !self.succs(from).contains(&old) {
            return;
        }
        self.remove_pred(old, from);
        if !self.succs(from).contains(&new) {
            self.add_pred(new, from);
        }
        self.retarget(from, old, new);
    }

    fn retarget(&mut self, from: Block, old: Block, new: Block) {
        self.blocks[from]
            .succs
            .iter_mut()
            .filter(|succ| **succ == old)
            .for_each(|succ| *succ = new);
        self.touch_graph();
    }

    /// Sets or removes a block's merge instruction.
    pub fn set_merge(&mut self, header: Block, merge: Option<Merge>) {
        let old = std::mem::replace(&mut self.blocks[header].merge, merge);
        if old == merge {
            return;
        }
        if let Some(old) = old {
            self.blocks[old.block].merge_of.take_if(|of| *of == header);
            if let Some(target) = old.continue_target {
                self.blocks[target].continue_of.take_if(|of| *of == header);
            }
        }
        if let Some(new) = merge {
            self.blocks[new.block].merge_of = Some(header);
            if let Some(target) = new.continue_target {
                self.blocks[target].continue_of = Some(header);
            }
        }
        self.touch_graph();
    }

    /// Moves `first` (not a phi) and all after it into a new block, which the old one branches to.
    /// A selection merge moves with the terminator. A loop merge stays, so the caller must give the
    /// new block a merge of its own if its branch needs one. Takes time in the number moved.
    pub fn split_block(&mut self, first: Inst) -> Block {
        debug_assert!(self.op(first) != Op::Phi);
        let (old, new) = (self.block_of(first), self.add_block());
        let previous = self.insts[first].previous.take();
        self.blocks[new].first = Some(first);
        self.blocks[new].last = std::mem::replace(&mut self.blocks[old].last, previous);
        match previous {
            Some(previous) => self.insts[previous].next = None,
            None => self.blocks[old].first = None,
        }
        self.claim_nodes(Some(first), new);
        self.move_out_edges(old, new);
        if let Some(merge) = self.merge(old).filter(|merge| !merge.is_loop()) {
            self.set_merge(old, None);
            self.set_merge(new, Some(merge));
        }
        let branch = self.set_branch(old, new);
        self.set_loc(branch, self.loc(first));
        new
    }

    fn claim_nodes(&mut self, mut next: Option<Inst>, block: Block) {
        while let Some(inst) = next {
            self.insts[inst].block = Some(block);
            next = self.insts[inst].next;
        }
    }

    /// Puts a new block on the edges from `from` to `to`.
    pub fn split_edge(&mut self, from: Block, to: Block) -> Block {
        let middle = self.add_block();
        let index = self.pred_index(to, from).expect("an edge to split");
        self.blocks[to].preds[index] = middle;
        self.retarget(from, to, middle);
        self.blocks[middle].preds.push(from);
        self.blocks[middle].succs.push(to);
        self.append(middle, Op::Branch, None, &[], self.loc(self.terminator(from)));
        middle
    }

    /// Makes the predecessors that `choose` picks reach `block` through one new block, which gets a
    /// phi wherever their inputs differ. Merges and continue targets stay as they are.
    pub fn split_preds(&mut self, block: Block, choose: impl Fn(Block) -> bool) -> Block {
        let new = self.add_block();
        let chosen: Vec<(usize, Block)> =
            self.preds(block).iter().copied().enumerate().filter(|at| choose(at.1)).collect();
        self.blocks[new].preds = chosen.iter().map(|at| at.1).collect();
        chosen.iter().for_each(|&(_, pred)| self.retarget(pred, block, new));
        let loc = self.blocks[block].first.map_or(Loc::NONE, |first| self.loc(first));
        self.append(new, Op::Branch, None, &[], loc);
        self.blocks[new].succs.push(block);
        self.add_pred(block, new);
        let last = self.preds(block).len() - 1;
        self.for_each_phi(block, |f, phi| {
            let inputs: Args = chosen.iter().map(|&(index, _)| f.arg(phi, index)).collect();
            let (Some(&first), Some(ty)) = (inputs.first(), f.ty(phi)) else { return };
            let mut joined = first;
            if inputs.iter().any(|&input| input != first) {
                let inner = f.insert_phi(new, ty, &inputs);
                f.carry(inner, f.decor(phi));
                joined = inner.into();
            }
            f.set_arg(phi, last, joined);
        });
        chosen.iter().rev().for_each(|&(index, _)| self.remove_pred_at(block, index));
        new
    }

    /// Appends `block` to its only predecessor, which has no other successor. The predecessor takes
    /// over its merge instruction and its roles as merge block and continue target; the caller has
    /// checked that these do not clash. Takes time in the size of `block`.
    pub fn merge_into_pred(&mut self, block: Block) {
        let &[pred] = self.preds(block) else { panic!("{block:?} needs exactly one predecessor") };
        self.for_each_phi(block, |f, phi| f.replace(phi, f.arg(phi, 0)));
        // `block` heads no loop, and the promises of a former one need not hold for that of `pred`.
        let control = self.insts(block).find(|&inst| self.op(inst) == Op::LoopControlINTEL);
        if let Some(control) = control {
            self.remove(control);
        }
        let branch = self.terminator(pred);
        self.unlink_args(branch);
        self.detach(branch);
        let data = &mut self.blocks[block];
        let (first, last) = (data.first.take(), data.last.take());
        data.preds.clear();
        data.removed = true;
        self.claim_nodes(first, pred);
        let previous = std::mem::replace(&mut self.blocks[pred].last, last);
        match previous {
            Some(previous) => self.insts[previous].next = first,
            None => self.blocks[pred].first = first,
        }
        if let Some(first) = first {
            self.insts[first].previous = previous;
        }
        self.move_out_edges(block, pred);
        if let Some(merge) = self.merge(block) {
            self.set_merge(block, None);
            self.set_merge(pred, Some(merge));
        }
        self.move_roles(block, pred);
    }

    /// Makes `new` the merge block and the continue target wherever `old` is.
    pub fn move_roles(&mut self, old: Block, new: Block) {
        for header in [self.merge_of(old), self.continue_of(old)].into_iter().flatten() {
            let swap = |block| if block == old { new } else { block };
            let merge = self.merge(header).map(|merge| Merge {
                block: swap(merge.block),
                continue_target: merge.continue_target.map(swap),
                ..merge
            });
            self.set_merge(header, merge);
        }
    }

    /// Gives a loop a new continue target if its own is also that of an inner loop. That is legal
    /// where the inner loop's header is the block, but [`Function::continue_of`] names one loop.
    pub fn separate_continue_targets(&mut self) {
        let shared = |header: Block| {
            let merge = self.merge(header)?;
            let target = merge.continue_target.filter(|&target| target != header)?;
            (self.merge(target)?.continue_target == Some(target)).then_some((header, merge, target))
        };
        let loops: Vec<_> = self.blocks().filter_map(shared).collect();
        let Some(dominators) = loops.first().map(|_| self.dominators()) else { return };
        for (header, merge, target) in loops {
            let new = self.split_preds(target, |pred| !dominators.dominates(target, pred));
            self.set_merge(header, Some(Merge { continue_target: Some(new), ..merge }));
            self.blocks[target].continue_of = Some(target);
        }
    }

    /// Removes a block with its instructions and the edges that leave it. Edges into it, uses of its
    /// values and merges that name it must be gone by the end of the pass. For a debugger, the
    /// variables that it assigns are undefined in its successor.
    pub fn remove_block(&mut self, block: Block) {
        if let (true, &[next]) = (self.has_records, self.succs(block)) {
            self.skip_block(block, next);
        }
        self.set_succs(block, &[]);
        self.erase_block(block);
    }

    /// Removes a block whose successors no longer list it.
    pub(super) fn erase_block(&mut self, block: Block) {
        self.set_merge(block, None);
        self.blocks[block].last = None;
        let mut next = self.blocks[block].first.take();
        while let Some(inst) = next {
            self.unlink_args(inst);
            let data = &mut self.insts[inst];
            (data.block, data.previous, next) = (None, None, data.next);
            self.size -= usize::from(!data.record);
            self.edits += u64::from(!data.record);
        }
        self.blocks[block].succs.clear();
        self.blocks[block].removed = true;
        self.touch_graph();
    }
}
