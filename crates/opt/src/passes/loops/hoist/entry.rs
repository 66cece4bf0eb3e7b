//! Wraps a loop that may not run in its own first test, which makes room for what must not run then.
//!
//! ```text
//! for (i = 0; i < n; i++)          if (0 < n) {
//!     a[i] *= u.x;          =>         s = u.x;
//!                                      for (i = 0; i < n; i++) a[i] *= s;
//!                                  }
//! ```
//!
//! The loop keeps its test at the top, so that it is still a `for` in a cross-compiler's output.

use crate::Budget;
use crate::passes::loops::toolkit::{self, Survey};
use crate::prelude::*;
use crate::tools::unused::remove_unused;
use spirula_analysis::{Constructs, Legality, Loop};

/// The most instructions up to the test, all of which are copied.
/// The copy costs code, whatever the hoisting saves.
const MAX_HEAD_SIZE: usize = 32;

/// A test that comes first in each iteration, and does nothing but leave when it fails.
#[derive(Clone)]
pub struct EntryTest {
    /// The straight run of blocks from the header to the test.
    head: SmallVec<[Block; 2]>,
    /// The edge on which the test fails.
    pub failing: (Block, Block),
    /// The value of the condition that takes it.
    fails_on: bool,
    /// The block from which that way reaches the merge block.
    last: Block,
    /// The positions of the loop's blocks among the constructs.
    span: std::ops::Range<u32>,
}

/// Whether there is room for a selection around each loop, which may double the nesting. A loop of one
/// block adds a level only once it is wrapped.
pub fn is_shallow(constructs: &Constructs, budget: &Budget) -> bool {
    budget.allows_depth(2 * constructs.greatest_depth() + 1)
}

impl EntryTest {
    pub fn of(survey: &Survey, id: Loop) -> Option<EntryTest> {
        let Survey { f, g, legality, ref nest, .. } = *survey;
        let header = nest.header(id);
        let merge = f.merge(header).filter(|_| legality.features.structured)?.block;
        let (mut head, mut test) = (SmallVec::from_elem(header, 1), header);
        while let &[next] = f.succs(test) {
            if f.preds(next).len() > 1 || f.merge(test).is_some_and(|merge| !merge.is_loop()) {
                return None;
            }
            head.push(next);
            test = next;
        }
        if f.op(f.terminator(test)) != Op::BranchConditional {
            return None;
        }
        let exit = *f.succs(test).iter().find(|&&succ| !nest.contains(id, succ))?;
        let is_empty =
            || f.preds(exit) == [test] && f.succs(exit) == [merge] && f.insts(exit).count() == 1;
        let last = if exit == merge { test } else { Some(exit).filter(|_| is_empty())? };

        let insts = head.iter().flat_map(|&block| f.insts(block)).skip(f.phis(header).count());
        let can_repeat = |(count, inst): (usize, Inst)| {
            let is_work = !matches!(f.op(inst), Op::Phi | Op::FunctionCall)
                && legality.can_delete(f, g, inst)
                && !legality.is_collective(f, g, inst);
            count < MAX_HEAD_SIZE
                && (is_work || matches!(f.op(inst), Op::Branch | Op::BranchConditional))
        };
        let constructs = survey.f.constructs();
        let span = constructs.position(header)..constructs.position(merge);
        let is_inside = |block| span.contains(&constructs.position(block));
        let fits = insts.enumerate().all(can_repeat)
            && toolkit::can_close(f, g, legality, &head, is_inside);
        let fails_on = f.succs(test)[0] == exit;
        fits.then_some(EntryTest { head, failing: (test, exit), fails_on, last, span })
    }

    /// Whether the block runs even if the first test fails.
    pub fn precedes(&self, block: Block) -> bool {
        self.head.contains(&block)
    }

    /// Makes `fork`, the preheader, branch on the first test. Returns the block behind that, which is
    /// the preheader then. No loop inside this one may have got new blocks since `constructs`.
    pub fn wrap(
        &self,
        f: &mut Function,
        g: &Globals,
        legality: &Legality,
        constructs: &Constructs,
        fork: Block,
    ) -> Block {
        let (header, (test, _)) = (self.head[0], self.failing);
        let inside = |block| self.span.contains(&constructs.position(block));
        let merge = f.merge(header).expect("the loop is structured").block;
        let join = toolkit::dedicate_exit(f, header, merge, inside);
        // Only values of the head can be used after the loop, other than by phis.
        toolkit::close(f, g, legality, &self.head, inside, join);

        let (first, copies) = self.copy_head(f, fork);
        let in_first =
            |value: Value| value.local().and_then(|def| first.get(&def)).map_or(value, |it| *it);
        let (condition, loc) = (in_first(f.arg(f.terminator(test), 0)), f.loc(f.terminator(test)));
        let skipped: Vec<(Inst, Value)> =
            f.phis(join).map(|phi| (phi, in_first(f.phi_input(phi, self.last)))).collect();
        toolkit::dedicate_exit(f, header, join, inside);
        let behind = f.split_edge(fork, header);
        let (if_true, if_false) = if self.fails_on { (join, behind) } else { (behind, join) };
        f.set_conditional(fork, condition, if_true, if_false);
        f.set_loc(f.terminator(fork), loc);
        f.set_merge(fork, Some(Merge::selection(join)));
        skipped.into_iter().for_each(|(phi, value)| f.set_phi_input(phi, fork, value));
        remove_unused(f, g, legality, copies);
        behind
    }

    /// Computes the head's first iteration in `fork`. Returns its values, and the new instructions.
    fn copy_head(&self, f: &mut Function, fork: Block) -> (FxHashMap<Inst, Value>, Vec<Inst>) {
        let mut first: FxHashMap<Inst, Value> =
            f.phis(self.head[0]).map(|phi| (phi, f.phi_input(phi, fork))).collect();
        let insts = self.head.iter().flat_map(|&block| f.insts(block)).skip(first.len());
        let mut copies: Vec<Inst> = insts.filter(|&inst| !f.op(inst).is_terminator()).collect();
        for inst in &mut copies {
            let copy_of =
                |&arg: &Value| arg.local().and_then(|def| first.get(&def)).map_or(arg, |it| *it);
            let args: Args = f.args(*inst).iter().map(copy_of).collect();
            let copy = f.insert_copy(At::End(fork), *inst);
            f.set_args(copy, &args);
            first.insert(std::mem::replace(inst, copy), copy.into());
        }
        (first, copies)
    }
}
