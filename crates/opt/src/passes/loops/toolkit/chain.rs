//! Builds code in front of a loop from copies of its iterations.
//!
//! A chain has an open end and the values that the loop's phis have there. Each step adds to it; the
//! last one says what becomes of the original loop.

use super::{Editor, LoopBody, decide, dedicate_exit, insert_preheader};
use crate::passes::loops::hints::Hints;
use crate::prelude::*;
use crate::tools::graph::edges::{divert, insert_phi_like, phis, set_undefined_inputs, wrap};
use spirula_analysis::{fold_scalar, known_scalar};

/// A conditional branch of the original loop, and the way that it goes.
pub type Known = (Inst, bool);

pub struct Chain<'a, 'b> {
    pub editor: &'a mut Editor<'b>,
    body: LoopBody,
    /// The header's phis, and their values at `tail`.
    phis: SmallVec<[Inst; 8]>,
    values: Args,
    /// The first and the last block of the chain.
    head: Block,
    tail: Block,
    /// Where the loop and all copies go when they end.
    exit: Block,
    /// Whether the loop has a merge instruction, which only a kernel may lack.
    is_declared: bool,
}

/// A new loop in a chain, between [`Chain::begin_loop`] and [`Chain::end_loop`].
pub struct NewLoop {
    pub header: Block,
    phis: SmallVec<[Inst; 8]>,
}

impl Editor<'_> {
    /// Gives a loop a preheader and an exit of its own, which it returns, and closes it.
    pub fn isolate(&mut self, body: &LoopBody) -> (Block, Block) {
        let (f, inside) = (&mut *self.f, |block| body.contains(block));
        // The block that was the exit may have got a preheader since.
        let mut targets = body.breaks.iter().flat_map(|&block| f.succs(block)).copied();
        let exit = f.merge(body.header).map(|merge| merge.block);
        let exit =
            exit.or_else(|| targets.find(|&block| !inside(block))).expect("a body has an exit");
        let preheader = insert_preheader(f, body.header, inside);
        let exit = dedicate_exit(f, body.header, exit, inside);
        super::close(f, self.g, self.legality, &body.blocks, inside, exit);
        (preheader, exit)
    }
}

impl<'a, 'b> Chain<'a, 'b> {
    pub fn new(editor: &'a mut Editor<'b>, mut body: LoopBody) -> Chain<'a, 'b> {
        let (head, exit) = editor.isolate(&body);
        if let Some(continues) = body.continues.take() {
            continues.remove(editor, &mut body, exit);
        }
        let f = &mut *editor.f;
        let tail = f.split_edge(head, body.header);
        let phis = phis(f, body.header);
        let values = phis.iter().map(|&phi| f.phi_input(phi, tail)).collect();
        let is_declared = f.is_loop_header(body.header);
        Chain { editor, body, phis, values, head, tail, exit, is_declared }
    }

    /// Where to add code at the open end.
    pub fn end(&self) -> At {
        At::End(self.tail)
    }

    /// Each phi of the loop's header with its value at the open end.
    pub fn state(&self) -> Vec<(Inst, Value)> {
        self.phis.iter().copied().zip(self.values.iter().copied()).collect()
    }

    /// Adds one iteration. What follows from constants is folded instead of copied.
    pub fn add_iteration(&mut self, known: impl IntoIterator<Item = Known>) {
        self.fold_constants();
        let (Editor { f, map, .. }, body) = (&mut *self.editor, &self.body);
        f.clone_blocks(&body.blocks, map);
        let (header, next) = (map.block(body.header), f.add_block());
        f.set_merge(header, None);
        f.redirect(map.block(body.latch), header, next);
        f.set_branch(std::mem::replace(&mut self.tail, next), header);
        self.values = self.phis.iter().map(|&at| map.value(f.phi_input(at, body.latch))).collect();
        self.decide_branches(known);
    }

    /// Maps the header's phis to their current values, and what these make constant to constants.
    fn fold_constants(&mut self) {
        let Editor { f, g, legality, map } = &mut *self.editor;
        map.clear();
        for (&phi, &value) in self.phis.iter().zip(&self.values) {
            map.set_value(phi, value);
            f.inherit(value, f.decor(phi));
        }
        let insts = self.body.blocks.iter().flat_map(|&block| f.insts(block));
        for inst in insts.skip(self.phis.len()) {
            let known = |value| known_scalar(g, map.value(value));
            let folded = match f.op(inst) {
                Op::Phi => {
                    let mut inputs = f.args(inst).iter().map(|&input| known(input));
                    inputs
                        .next()
                        .flatten()
                        .filter(|&first| inputs.all(|input| input == Some(first)))
                }
                _ => fold_scalar(f, g, legality, inst, known),
            };
            let ty = f.ty(inst).filter(|&ty| legality.is_plain_data(g, ty));
            if let Some((scalar, ty)) = folded.zip(ty) {
                map.set_value(inst, g.scalar_constant(ty, scalar.bits));
            }
        }
    }

    /// Decides the `known` branches in the latest iteration, and each `if` on a constant.
    fn decide_branches(&mut self, known: impl IntoIterator<Item = Known>) {
        let Editor { f, g, map, .. } = &mut *self.editor;
        for (branch, condition) in known {
            decide(f, g, map.block(f.block_of(branch)), condition);
        }
        for block in self.body.blocks.iter().map(|&block| map.block(block)) {
            let branch = f.terminator(block);
            if f.op(branch) == Op::BranchConditional
                && f.merge(block).is_some_and(|merge| !merge.is_loop())
                && let Some(condition) = g.bool_value(f.as_fork(branch).condition())
            {
                decide(f, g, block, condition);
            }
        }
    }

    /// Uses up the original blocks for one more iteration, after which no step may copy them.
    pub fn add_original(&mut self, known: impl IntoIterator<Item = Known>) {
        self.fold_constants();
        let (Editor { f, map, .. }, body) = (&mut *self.editor, &self.body);
        self.values = self.phis.iter().map(|&at| map.value(f.phi_input(at, body.latch))).collect();
        let insts = body.blocks.iter().flat_map(|&block| f.insts(block));
        let folded: Vec<Inst> = insts.filter(|&inst| map.has_value(inst)).collect();
        folded.into_iter().for_each(|inst| f.replace(inst, map.value(inst.into())));
        map.clear();
        let next = f.add_block();
        f.set_merge(body.header, None);
        f.redirect(body.latch, body.header, next);
        f.set_branch(std::mem::replace(&mut self.tail, next), body.header);
        self.decide_branches(known);
    }

    /// Starts a loop at the open end. The state becomes the phis of its header.
    pub fn begin_loop(&mut self) -> NewLoop {
        let f = &mut *self.editor.f;
        let header = f.add_block();
        f.set_branch(std::mem::replace(&mut self.tail, header), header);
        let branch = f.set_terminator(header, Op::Unreachable, &[], &[]);
        f.set_loc(branch, f.loc(f.terminator(self.body.header)));
        let state = self.phis.iter().zip(&self.values);
        let phis: SmallVec<[Inst; 8]> =
            state.map(|(&phi, &value)| insert_phi_like(f, header, phi, &[value])).collect();
        self.values = phis.iter().map(|&phi| phi.into()).collect();
        self.tail = f.add_block();
        f.set_branch(header, self.tail);
        NewLoop { header, phis }
    }

    /// Makes the open end the back edge of `new`, and returns its source.
    fn close_loop(&mut self, new: &NewLoop, merge: Block, hints: Hints) -> Block {
        let Editor { f, g, .. } = &mut *self.editor;
        let latch = f.add_block();
        f.set_branch(self.tail, latch);
        f.set_branch(latch, new.header);
        for (&phi, &value) in new.phis.iter().zip(&self.values) {
            f.set_phi_input(phi, latch, value);
        }
        f.set_merge(
            new.header,
            self.is_declared.then(|| hints.on(g, Merge::looping(merge, latch))),
        );
        latch
    }

    /// Ends `new` so that it runs while `guard`, which its header computes, is `stays_on`. Then the
    /// original loop takes over, unless an iteration has left. Returns the source of the back edge.
    pub fn hand_over(&mut self, new: NewLoop, guard: Value, stays_on: bool, hints: Hints) -> Block {
        let (stop, first) = (self.editor.f.add_block(), self.editor.f.succs(new.header)[0]);
        let latch = self.close_loop(&new, stop, hints);
        let f = &mut *self.editor.f;
        let (if_true, if_false) = if stays_on { (first, stop) } else { (stop, first) };
        f.set_conditional(new.header, guard, if_true, if_false);
        self.tail = f.add_block();
        f.set_branch(stop, self.tail);
        self.values = new.phis.iter().map(|&phi| phi.into()).collect();
        let breaks = self.resume(hints);
        if !breaks.is_empty() {
            let Editor { f, g, legality, .. } = &mut *self.editor;
            divert(f, g, &breaks, self.exit, stop);
            f.set_merge(stop, legality.features.structured.then(|| Merge::selection(self.exit)));
        }
        latch
    }

    /// After [`Chain::hand_over`]: says which value a phi of the original loop starts with.
    pub fn restart(&mut self, phi: Inst, value: Value) {
        self.editor.f.set_phi_input(phi, self.tail, value);
    }

    /// Ends the chain in the original loop, which runs the remaining iterations.
    pub fn finish_with_loop(mut self, hints: Hints) {
        if !self.resume(hints).is_empty() {
            self.enclose();
        }
    }

    /// Enters the original loop, and returns the blocks of the chain that leave for the exit. If
    /// there are any, the loop gets another merge block.
    fn resume(&mut self, hints: Hints) -> Vec<Block> {
        let (Editor { f, g, .. }, body) = (&mut *self.editor, &self.body);
        f.set_branch(self.tail, body.header);
        for (&phi, &value) in self.phis.iter().zip(&self.values) {
            f.set_phi_input(phi, self.tail, value);
        }
        let merge = f.merge(body.header).map(|merge| hints.on(g, merge));
        f.set_merge(body.header, merge);
        let is_break = |&block: &Block| !body.contains(block) && !f.preds(block).is_empty();
        let breaks: Vec<Block> = f.preds(self.exit).iter().copied().filter(is_break).collect();
        if !breaks.is_empty() {
            dedicate_exit(f, body.header, self.exit, |block| body.contains(block));
        }
        breaks
    }

    /// Ends the chain, after [`Chain::add_original`], as the loop `new` in place of the original.
    pub fn finish_as_loop(mut self, new: NewLoop, hints: Hints) {
        self.close_loop(&new, self.exit, hints);
    }

    /// Ends the chain after [`Chain::add_original`], which is known to leave. `is_straight` says
    /// that no jump to the exit needs a construct.
    pub fn finish(mut self, is_straight: bool) {
        let Editor { f, g, .. } = &mut *self.editor;
        f.set_branch(self.tail, self.exit);
        set_undefined_inputs(f, g, self.exit, self.tail);
        if !is_straight {
            self.enclose();
        }
    }

    /// Gives the jumps to the exit a construct to break out of.
    fn enclose(&mut self) {
        let Editor { f, g, legality, .. } = &mut *self.editor;
        if legality.features.structured {
            wrap(f, g, self.head, self.exit, self.body.breaks_from_switch);
        }
    }
}
