//! Takes `continue` out of a loop, since a copy of an iteration has no continue target.
//!
//! ```text
//! a;                       a;
//! if (p) continue;         switch (0) { default:
//! if (q) break;      =>      if (p) break;
//! b;                         if (q) { broke = true; break; }
//!                            b; }
//!                          if (broke) break;
//! ```

use super::{Editor, LoopBody, Obstacle, Survey, can_close, close};
use crate::prelude::*;
use crate::tools::graph::edges::{divert, insert_preheader, wrap};
use std::ops::Range;

/// The part of a loop from the first construct with a `continue` up to the continue target.
pub(super) struct Continues {
    /// Its place in [`LoopBody::blocks`]. If it starts at the header, only the header's branch is in it.
    range: Range<usize>,
    wrapped: FxHashSet<Block>,
    leaves_switch: bool,
}

impl Continues {
    /// `None` if the loop runs straight into its continue target.
    pub fn find(survey: &Survey, body: &LoopBody) -> Result<Option<Continues>, Obstacle> {
        let (f, constructs, header) = (survey.f, survey.f.constructs(), body.header);
        let merge = f.merge(header).ok_or(Obstacle::Irregular)?;
        let target = merge.continue_target.ok_or(Obstacle::Irregular)?;
        let forks = |block: Block| matches!(*f.succs(block), [a, b] if a != b && a != merge.block && b != merge.block);
        let place = |block| (constructs.position(block) - constructs.position(header)) as usize;
        if target == header || f.preds(target).is_empty() {
            return if forks(header) { Err(Obstacle::Irregular) } else { Ok(None) };
        }
        let outermost = |block: Block| {
            let around = |&block: &Block| constructs.enclosing(block).filter(|&at| at != header);
            let inner = Some(block).filter(|&block| block != header);
            std::iter::successors(inner, around).last().unwrap_or(header)
        };
        let end = place(target);
        let jumps = || f.preds(target).iter().copied().filter(|&pred| place(pred) < end);
        let is_plain = |block: Block| {
            outermost(block) == block
                && !forks(block)
                && (block == header || f.merge(block).is_none())
        };
        if !forks(header) && jumps().count() == 1 && jumps().all(is_plain) {
            return Ok(None);
        }
        let first = jumps().map(|jump| place(outermost(jump))).min().filter(|_| !forks(header));
        let range = first.unwrap_or(0)..end;
        let blocks = &body.blocks[range.clone()];
        let wrapped: FxHashSet<Block> = blocks.iter().copied().collect();
        let breaks = || body.breaks.iter().copied().filter(|block| wrapped.contains(block));
        if breaks().next().is_some() {
            body.check_diversion()?;
            let inner = &blocks[usize::from(range.start == 0)..];
            if !can_close(f, survey.g, survey.legality, inner, |block| wrapped.contains(&block)) {
                return Err(Obstacle::Escapes);
            }
        }
        let leaves_switch = jumps().chain(breaks()).any(|jump| body.is_in_switch(survey, jump));
        Ok(Some(Continues { range, wrapped, leaves_switch }))
    }

    pub fn wraps(&self, block: Block) -> bool {
        self.wrapped.contains(&block)
    }

    /// Wraps the part in a construct that runs once. The loop must be closed, with `exit` its own.
    pub fn remove(mut self, editor: &mut Editor, body: &mut LoopBody, exit: Block) {
        let Editor { f, g, legality, .. } = editor;
        let target = body.blocks[self.range.end];
        if self.range.start == 0 {
            self.split_header(f, body, target);
        }
        let blocks = &body.blocks[self.range.clone()];
        let start = insert_preheader(f, blocks[0], |pred| self.wraps(pred));
        let stop = f.split_preds(target, |pred| self.wraps(pred));
        let mut after: SmallVec<[Block; 3]> = smallvec::smallvec![stop];
        let breaks: Vec<Block> =
            f.preds(exit).iter().copied().filter(|&at| self.wraps(at)).collect();
        let first_new = f.block_limit();
        if !breaks.is_empty() {
            close(f, g, legality, blocks, |block| self.wraps(block), stop);
            // Recomputed values must not run after a break.
            let first = f.insts(stop).find(|&inst| f.op(inst) != Op::Phi);
            first.map(|first| f.split_block(first));
            divert(f, g, &breaks, exit, stop);
        }
        wrap(f, g, start, stop, self.leaves_switch);
        after.extend((first_new..f.block_limit()).map(spirula_graph::Entity::new));
        body.inside.extend(after.iter().copied().chain([start]));
        body.blocks.splice(self.range.end..self.range.end, after);
        body.blocks.insert(self.range.start, start);
    }

    /// Gives the header's branch a block of its own, and a merge if it chooses between two arms.
    fn split_header(&mut self, f: &mut Function, body: &mut LoopBody, target: Block) {
        let branch = f.split_block(f.terminator(body.header));
        let mut added: SmallVec<[Block; 2]> = smallvec::smallvec![branch];
        if f.succs(branch).len() == 2 && !f.succs(branch).contains(&target) {
            let never = f.add_block();
            f.set_terminator(never, Op::Unreachable, &[], &[]);
            f.set_merge(branch, Some(Merge::selection(never)));
            added.push(never);
        }
        self.wrapped.remove(&body.header);
        self.wrapped.extend(&added);
        self.range = 1..self.range.end + added.len();
        body.inside.extend(&added);
        body.blocks.splice(1..1, added);
    }
}
