//! Removal of unreachable code.

use super::Function;
use crate::{Block, Globals, Inst, Value};
use spirula_graph::EntitySet;
use spirula_spirv::Op;

impl Function {
    /// Removes the blocks that the entry does not reach, apart from what live constructs need: an
    /// unreachable merge block becomes `OpUnreachable`, and an unreachable continue target a branch
    /// to its header. A phi's input from an unreachable block is the phi itself.
    ///
    /// A pass that removes edges calls this once, at its end. Returns whether anything changed.
    pub fn prune_unreachable(&mut self, globals: &mut Globals) -> bool {
        let mut live = EntitySet::sized(self.block_limit());
        let mut reached = Vec::with_capacity(self.block_limit());
        self.flood(self.entry(), &mut live, &mut reached);
        if reached.len() == self.blocks().count() {
            return false;
        }
        let before = self.edits();
        let mut kept = live.clone();
        let mut skeleton = Vec::new();
        for &header in &reached {
            self.keep_lost_back_edge(header, &live, &mut kept, &mut skeleton);
        }
        for &block in &skeleton {
            self.empty_block(block);
            let terminator = self.terminator(block);
            match self.args(terminator).first().and_then(|&arg| self.ty(arg.local()?)) {
                Some(ty) if !self.succs(block).is_empty() => {
                    self.set_arg(terminator, 0, globals.undef(ty))
                }
                Some(_) => drop(self.set_terminator(block, Op::Unreachable, &[], &[])),
                None => {}
            }
        }
        let mut stubs: Vec<(Block, Option<Block>)> = Vec::new();
        for &header in reached.iter().chain(&skeleton) {
            let Some(merge) = self.merge(header) else { continue };
            stubs.extend(
                merge
                    .continue_target
                    .filter(|&target| kept.insert(target))
                    .map(|target| (target, Some(header))),
            );
            stubs.extend(kept.insert(merge.block).then_some((merge.block, None)));
        }
        for &(block, header) in &stubs {
            self.empty_block(block);
            self.set_merge(block, None);
            let op = if header.is_some() { Op::Branch } else { Op::Unreachable };
            if self.op(self.terminator(block)) != op || self.succs(block) != header.as_slice() {
                self.set_terminator(block, op, &[], header.as_slice());
            }
        }
        let doomed: Vec<Block> = self.blocks().filter(|&block| !kept.contains(block)).collect();
        for block in kept.iter() {
            self.drop_preds(block, |pred| !kept.contains(pred));
        }
        doomed.into_iter().for_each(|block| self.erase_block(block));
        for block in skeleton.into_iter().chain(stubs.into_iter().map(|stub| stub.0)) {
            self.forget_phi_inputs(block);
        }
        self.edits() != before
    }

    /// Adds to `seen` and `found` the blocks that `root` reaches without passing one in `seen`.
    fn flood(&self, root: Block, seen: &mut EntitySet<Block>, found: &mut Vec<Block>) {
        let mut next = found.len();
        found.extend(seen.insert(root).then_some(root));
        while let Some(&block) = found.get(next) {
            found.extend(self.succs(block).iter().filter(|&&succ| seen.insert(succ)));
            next += 1;
        }
    }

    /// A loop must keep its back edge. If its continue target is live but an endless inner loop cuts
    /// the rest of the continue construct off, the blocks of that rest stay, emptied.
    fn keep_lost_back_edge(
        &self,
        header: Block,
        live: &EntitySet<Block>,
        kept: &mut EntitySet<Block>,
        skeleton: &mut Vec<Block>,
    ) {
        let Some((exit, Some(target))) =
            self.merge(header).map(|merge| (merge.block, merge.continue_target))
        else {
            return;
        };
        if !live.contains(target) || self.preds(header).iter().all(|&pred| live.contains(pred)) {
            return;
        }
        let mut seen: rustc_hash::FxHashSet<Block> = [header, exit, target].into_iter().collect();
        let mut stack = vec![target];
        while let Some(block) = stack.pop() {
            skeleton.extend(kept.insert(block).then_some(block));
            let merges = self
                .merge(block)
                .into_iter()
                .flat_map(|merge| [Some(merge.block), merge.continue_target]);
            stack.extend(
                self.succs(block)
                    .iter()
                    .copied()
                    .chain(merges.flatten())
                    .filter(|&next| seen.insert(next)),
            );
        }
    }

    /// Removes all but the terminator.
    fn empty_block(&mut self, block: Block) {
        while let Some(inst) =
            self.blocks[block].first.filter(|&first| Some(first) != self.blocks[block].last)
        {
            self.remove(inst);
        }
    }

    fn forget_phi_inputs(&mut self, unreachable: Block) {
        let phis: Vec<Inst> =
            self.succs(unreachable).iter().flat_map(|&succ| self.phis(succ)).collect();
        for phi in phis {
            if self.phi_input(phi, unreachable) != Value::Local(phi) {
                self.set_phi_input(phi, unreachable, phi);
            }
        }
    }
}
