//! What the branches that dominate a block have established.
//!
//! ```text
//! if (a < b) { if (a >= b) x(); }   =>   if (a < b) { if (false) x(); }
//! ```
//!
//! A branch teaches nothing if its other side only hangs or is `OpUnreachable`. Such a branch may be
//! deleted, here or by the driver, and a clamp that it had made needless would then be missed.

use super::numbering::{bits, mix};
use crate::prelude::*;
use crate::tools::comparison::{Comparison, Order};
use spirula_graph::Dominators;

/// How many of the innermost comparisons a query looks at. Every comparison asks, so deep nesting
/// would be quadratic.
const MAX_COMPARISONS: usize = 8;
/// How many parts of one condition are taken apart. Parts may be shared, so a short expression can
/// have exponentially many.
const MAX_PARTS: usize = 8;
/// How many definitions are searched for the phi that makes a comparison change in its loop. Every
/// branch asks, so the search must not cover the loop.
const MAX_VARYING_STEPS: usize = 16;

/// Follows a walk over the dominator tree in pre-order.
#[derive(Default)]
pub(super) struct Facts {
    /// Each with the block from which on it holds, outermost first, and a hash of all so far.
    comparisons: Vec<(Block, Comparison, u64)>,
    conditions: Vec<(Block, Inst)>,
    /// The members of `conditions`, and those of them that are true.
    known: EntitySet<Inst>,
    holding: EntitySet<Inst>,
    /// Made for the first branch. The graph does not change during a walk.
    ends: Option<Ends>,
}

/// Where the paths through a function end.
struct Ends {
    /// The blocks from which a path returns, or ends the invocation.
    finishing: EntitySet<Block>,
    /// The blocks of each loop that every path out of it runs, and its merge block. What holds there
    /// holds for the code after the loop only because the loop has ended.
    leaving: EntitySet<Block>,
    /// The header of the innermost loop around each block.
    loops: SideMap<Block, Option<Block>>,
}

impl Ends {
    fn new(f: &Function, tree: &Dominators<Block>) -> Ends {
        let mut ends = Ends {
            finishing: EntitySet::sized(f.block_limit()),
            leaving: EntitySet::default(),
            loops: SideMap::sized(f.block_limit()),
        };
        let mut work = Vec::new();
        for &block in tree.pre_order() {
            if f.succs(block).is_empty() && f.op(f.terminator(block)) != Op::Unreachable {
                work.push(block);
            }
            let left = f.merge_of(block).filter(|&header| f.is_loop_header(header));
            let around = tree.parent(left.unwrap_or(block)).and_then(|above| ends.loops[above]);
            ends.loops[block] = if f.is_loop_header(block) { Some(block) } else { around };
            let merge = f.merge(block).filter(|merge| merge.is_loop()).map(|merge| merge.block);
            // Outer loops come first, and one that has marked a block has marked those above it.
            let mut next = merge.filter(|&merge| tree.is_reachable(merge));
            while let Some(at) = next.filter(|&at| at != block && ends.leaving.insert(at)) {
                next = tree.parent(at);
            }
        }
        while let Some(block) = work.pop() {
            if ends.finishing.insert(block) {
                work.extend(f.preds(block));
            }
        }
        ends
    }

    /// Whether a test of a range in `block` may fail in every iteration of the loop around it. The
    /// loop could then hang, so what the test allows reaches the code after it only if it ends.
    fn may_only_hang(
        &self,
        f: &Function,
        tree: &Dominators<Block>,
        block: Block,
        test: Value,
    ) -> bool {
        let is_range = |it: Comparison| matches!(it.order, Order::Signed | Order::Unsigned);
        let Some(header) =
            self.loops[block].filter(|_| Comparison::of(f, test).is_some_and(is_range))
        else {
            return false;
        };
        let mut defs: SmallVec<[Inst; MAX_VARYING_STEPS]> = test.local().into_iter().collect();
        for at in 0..MAX_VARYING_STEPS {
            match defs.get(at) {
                None => break,
                Some(&def) if !tree.dominates(header, f.block_of(def)) => {}
                Some(&def) if f.op(def) == Op::Phi => return false,
                Some(&def) => defs.extend(f.args(def).iter().filter_map(|arg| arg.local())),
            }
        }
        true
    }

    /// Whether the branch of `from` must stay for the sake of the side that does not lead `to`.
    fn is_a_real_choice(&self, f: &Function, from: Block, to: Block) -> bool {
        !self.leaving.contains(to)
            && f.succs(from).iter().all(|&side| side == to || self.finishing.contains(side))
    }
}

impl Facts {
    pub fn enter(&mut self, f: &Function, g: &Globals, tree: &Dominators<Block>, block: Block) {
        while self.comparisons.pop_if(|fact| !tree.dominates(fact.0, block)).is_some() {}
        while let Some((_, inst)) = self.conditions.pop_if(|fact| !tree.dominates(fact.0, block)) {
            self.known.remove(inst);
            self.holding.remove(inst);
        }
        if let &[pred] = f.preds(block)
            && let (branch, &[if_true, if_false]) = (f.terminator(pred), f.succs(pred))
            && f.op(branch) == Op::BranchConditional
            && if_true != if_false
            && self.ends.get_or_insert_with(|| Ends::new(f, tree)).is_a_real_choice(f, pred, block)
        {
            self.assume(f, g, tree, block, f.as_fork(branch).condition(), block == if_true);
        }
    }

    fn assume(
        &mut self,
        f: &Function,
        g: &Globals,
        tree: &Dominators<Block>,
        block: Block,
        condition: Value,
        holds: bool,
    ) {
        let mut parts: SmallVec<[(Value, bool); 4]> = smallvec::smallvec![(condition, holds)];
        for _ in 0..MAX_PARTS {
            let Some((part, holds)) = parts.pop() else { break };
            if self.ends.as_ref().is_some_and(|ends| ends.may_only_hang(f, tree, block, part)) {
                continue;
            }
            let Some(inst) = part.local().filter(|&inst| self.known.insert(inst)) else { continue };
            self.conditions.push((block, inst));
            if holds {
                self.holding.insert(inst);
            }
            match (f.op(inst), f.args(inst), holds) {
                (Op::LogicalNot, &[a], _) => parts.push((a, !holds)),
                (Op::LogicalAnd, &[a, b], true) | (Op::LogicalOr, &[a, b], false) => {
                    parts.extend([(a, holds), (b, holds)])
                }
                (Op::Select, &[c, a, b], _) if g.bool_value(b) == Some(!holds) => {
                    parts.extend([(c, true), (a, holds)])
                }
                (Op::Select, &[c, a, b], _) if g.bool_value(a) == Some(!holds) => {
                    parts.extend([(c, false), (b, holds)])
                }
                _ => {
                    if let Some(test) = Comparison::of(f, part) {
                        self.add_comparison(block, if holds { test } else { test.negated() });
                    }
                }
            }
        }
    }

    fn add_comparison(&mut self, block: Block, test: Comparison) {
        let relation = (test.order as u64) << 40 | u64::from(test.outcomes) << 48;
        let signature = mix(mix(self.signature(), bits(test.a) | relation), bits(test.b));
        self.comparisons.push((block, test, signature));
    }

    pub fn is_empty(&self) -> bool {
        self.conditions.is_empty()
    }

    /// The value of a boolean here.
    #[inline]
    pub fn condition(&self, value: Value) -> Option<bool> {
        let inst = value.local().filter(|&inst| self.known.contains(inst))?;
        Some(self.holding.contains(inst))
    }

    /// A hash of the comparisons that are true here.
    pub fn signature(&self) -> u64 {
        self.comparisons.last().map_or(0, |fact| fact.2)
    }

    /// Comparisons that are true here.
    pub fn comparisons(&self) -> impl Iterator<Item = Comparison> + '_ {
        self.comparisons.iter().rev().take(MAX_COMPARISONS).map(|fact| fact.1)
    }
}
