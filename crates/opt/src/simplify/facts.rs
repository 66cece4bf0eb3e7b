//! What the branches that dominate a block have established.
//!
//! ```text
//! if (a < b) { if (a >= b) x(); }   =>   if (a < b) { if (false) x(); }
//! ```

use super::comparison::Comparison;
use crate::prelude::*;
use spirula_graph::Dominators;

/// How many of the innermost comparisons a query looks at.
const MAX_COMPARISONS: usize = 8;
/// How many parts of one condition are taken apart.
const MAX_PARTS: usize = 8;

/// Follows a walk over the dominator tree in pre-order.
#[derive(Default)]
pub(super) struct Facts {
    /// Each with the block from which on it holds, outermost first.
    comparisons: Vec<(Block, Comparison)>,
    conditions: Vec<(Block, Inst)>,
    /// The members of `conditions`, and those of them that are true.
    known: EntitySet<Inst>,
    holding: EntitySet<Inst>,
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
        {
            self.assume(f, g, block, f.arg(branch, 0), block == if_true);
        }
    }

    fn assume(&mut self, f: &Function, g: &Globals, block: Block, condition: Value, holds: bool) {
        let mut parts: SmallVec<[(Value, bool); 4]> = smallvec::smallvec![(condition, holds)];
        for _ in 0..MAX_PARTS {
            let Some((part, holds)) = parts.pop() else { break };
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
                _ => self.comparisons.extend(
                    Comparison::of(f, part)
                        .map(|it| (block, if holds { it } else { it.negated() })),
                ),
            }
        }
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

    /// Comparisons that are true here.
    pub fn comparisons(&self) -> impl Iterator<Item = Comparison> + '_ {
        self.comparisons.iter().rev().take(MAX_COMPARISONS).map(|fact| fact.1)
    }
}
