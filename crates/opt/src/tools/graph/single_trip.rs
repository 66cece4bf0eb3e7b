//! Removes constructs that choose nothing and never repeat: a selection or switch with one target,
//! and a loop that never takes its back edge.
//!
//! Their early exits become ordinary selections, with the code that follows an exit in the other arm:
//!
//! ```text
//! switch (0) { default:
//!   if (a) { x; break; }   =>    if (a) { x } else { y }
//!   y; }
//! ```
//!
//! Code that several paths lead to cannot move into one arm. The exits before it first go through a
//! flag: see [`super::relay`].

use super::relay;
use crate::Budget;
use crate::prelude::*;
use spirula_analysis::Constructs;
use spirula_graph::Dominators;

/// The most early exits that become nested selections. Each adds a level or two, and Direct3D 11 allows
/// only 64.
pub const MAX_EXITS: usize = 16;

/// Each round dissolves the constructs whose inner ones are settled.
const MAX_ROUNDS: usize = 8;

/// Whether a branch to only `target` would take the back edge from a loop: `block` ends its
/// continue construct, and `target` is its merge block.
pub(super) fn drops_back_edge(f: &Function, block: Block, target: Block) -> bool {
    f.merge_of(target).is_some_and(|header| f.succs(block).contains(&header))
}

/// Whether the block is one that exists only to be named by a merge instruction.
fn is_stub(f: &Function, block: Block) -> bool {
    f.preds(block).is_empty() && block != f.entry()
}

/// The block whose back edge is never taken, if the loop has one.
fn dead_latch(f: &Function, g: &Globals, header: Block, merge: Merge) -> Option<Block> {
    let leaves = |&pred: &Block| {
        let taken = || g.bool_value(f.arg(f.terminator(pred), 0));
        match *f.succs(pred) {
            [yes, no] if [yes, no] == [header, merge.block] => taken() == Some(false),
            [yes, no] if [yes, no] == [merge.block, header] => taken() == Some(true),
            _ => Some(pred) == merge.continue_target && is_stub(f, pred),
        }
    };
    f.preds(header).iter().copied().find(leaves)
}

fn is_single_trip(f: &Function, g: &Globals, header: Block) -> bool {
    f.merge(header).is_some_and(|merge| match merge.is_loop() {
        true => dead_latch(f, g, header, merge).is_some(),
        false => f.succs(header).len() == 1,
    })
}

pub fn dissolve_single_trips(f: &mut Function, g: &mut Globals, context: &Context) {
    if !context.legality.features.structured {
        return;
    }
    let budget = &context.budget;
    for round in 1.. {
        if !f.blocks().any(|block| is_single_trip(f, g, block)) {
            return;
        }
        let before = f.edits();
        let (constructs, tree) = (f.constructs(), f.dominators());
        let mut pass = Dissolver {
            first_new: f.block_limit(),
            constructs: &constructs,
            tree: &tree,
            budget,
            deepest: SideMap::sized(f.block_limit()),
            moved: EntitySet::default(),
            postponed: false,
        };
        for &header in constructs.order().iter().rev() {
            if is_single_trip(f, g, header) {
                pass.dissolve(f, g, header);
            }
            pass.pass_depth_on(header);
        }
        if f.edits() != before {
            f.prune_unreachable(g);
        }
        if !pass.postponed || round == MAX_ROUNDS {
            return;
        }
    }
}

/// The predecessors of a merge block. It may head a loop, whose back edge is no way in.
fn ways_into(f: &Function, constructs: &Constructs, merge: Block) -> impl Iterator<Item = Block> {
    let is_back_edge = move |pred| f.is_loop_header(merge) && constructs.contains(f, merge, pred);
    f.preds(merge).iter().copied().filter(move |&pred| !is_back_edge(pred))
}

/// Whether what follows a choice can move into it: only one path may lead there.
fn is_plain(f: &Function, constructs: &Constructs, choice: Block) -> bool {
    let Some(own) = f.merge(choice) else { return true };
    let is_plain_edge = |pred: Block| pred == choice || f.succs(pred).len() == 1;
    let entering = || ways_into(f, constructs, own.block);
    !own.is_loop()
        && f.op(f.terminator(choice)) == Op::BranchConditional
        && entering().count() <= 1
        && entering().all(is_plain_edge)
}

struct Dissolver<'a> {
    /// As of the start of the round.
    constructs: &'a Constructs,
    tree: &'a Dominators<Block>,
    budget: &'a Budget,
    /// For each header that the round has reached, how deep the blocks of its construct are at most.
    deepest: SideMap<Block, u32>,
    first_new: usize,
    /// Headers whose construct is not what `constructs` has.
    moved: EntitySet<Block>,
    postponed: bool,
}

impl Dissolver<'_> {
    fn dissolve(&mut self, f: &mut Function, g: &mut Globals, header: Block) {
        let Some(merge) = f.merge(header) else { return };
        if merge.is_loop() {
            self.unloop(f, g, header, merge);
        } else if f.op(f.terminator(header)) == Op::Branch {
            self.dissolve_selection(f, header, merge.block);
        } else {
            self.dissolve_switch(f, g, header, merge.block);
        }
    }

    fn pass_depth_on(&mut self, block: Block) {
        if let Some(outer) = self.constructs.enclosing(block) {
            let depth = self.deepest[block].max(self.constructs.depth(block));
            self.deepest[outer] = self.deepest[outer].max(depth);
        }
    }

    fn dissolve_switch(&mut self, f: &mut Function, g: &mut Globals, header: Block, merge: Block) {
        let Some(choices) = self.choices(f, header, f.preds(merge)) else { return };
        if choices.len() > 1
            && !self.budget.allows_depth(self.deepest[header] + choices.len() as u32)
        {
            return;
        }
        self.deepest[header] += choices.len().saturating_sub(1) as u32;
        let joined: Vec<Block> =
            choices.iter().copied().filter(|&it| !is_plain(f, self.constructs, it)).collect();
        if joined.is_empty() {
            f.set_branch(header, f.succs(header)[0]);
            return self.nest(f, header, merge, choices);
        }
        // A selection around one that has just got its flag waits for the next round.
        let mut latest = None;
        for selection in joined {
            let holds_latest = latest.is_some_and(|it| self.constructs.contains(f, selection, it));
            if !holds_latest && self.pass_exits_on(f, g, selection, merge).is_some() {
                latest = Some(selection);
                self.moved.insert(header);
                self.postponed = true;
            }
        }
    }

    /// Makes the exits to `merge` from inside a selection into one exit after it.
    fn pass_exits_on(
        &mut self,
        f: &mut Function,
        g: &mut Globals,
        selection: Block,
        merge: Block,
    ) -> Option<()> {
        let join = f.merge(selection)?.block;
        let is_inside = |&exit: &Block| self.constructs.contains(f, selection, exit);
        let exits: Vec<Block> = f.preds(merge).iter().copied().filter(is_inside).collect();
        // The exits will seem to lead to `join`, so no value from inside may be used there or later,
        // other than through a phi.
        let keeps_dominance =
            self.tree.parent(join) == Some(selection) && exits.len() < f.preds(merge).len();
        if !keeps_dominance || !relay::is_possible(f, selection, &exits) {
            return None;
        }
        let mut choices = self.choices(f, selection, &[&exits, f.preds(join)].concat())?;
        choices.retain(|&choice| choice != selection);
        if !choices.iter().all(|&choice| is_plain(f, self.constructs, choice)) {
            return None;
        }
        choices.push(selection);
        let relay = relay::insert(f, g, join, &exits, merge);
        self.nest(f, selection, relay, choices);
        Some(())
    }

    /// A selection can be left only from its own level, so its first conditional exit can take the
    /// merge over.
    fn dissolve_selection(&mut self, f: &mut Function, header: Block, merge: Block) {
        let exits = ways_into(f, self.constructs, merge);
        let is_conditional = |&exit: &Block| f.succs(exit).len() > 1 && f.merge(exit).is_none();
        let first = exits.filter(is_conditional).min_by_key(|&exit| self.constructs.position(exit));
        f.set_merge(header, None);
        if let Some(first) = first {
            f.set_merge(first, Some(Merge::selection(merge)));
            self.moved.insert(header);
        }
    }

    /// The blocks that must head a selection for `exits` to leave the construct of `header` without a
    /// `break`, innermost and last first; `None` if they are too many.
    fn choices(&mut self, f: &Function, header: Block, exits: &[Block]) -> Option<Vec<Block>> {
        let mut choices = Vec::new();
        if exits.len() > MAX_EXITS + 1 {
            return None;
        }
        for &exit in exits {
            if f.succs(exit).len() > 1 && !choices.contains(&exit) {
                choices.push(exit);
            }
            self.around(f, header, exit, |outer| {
                choices.extend((!choices.contains(&outer)).then_some(outer));
                choices.len() <= 2 * MAX_EXITS
            })?;
        }
        choices.sort_unstable_by_key(|&choice| std::cmp::Reverse(self.constructs.position(choice)));
        Some(choices)
    }

    /// Shows `accept` the headers between `block` and `header`. Fails if it does, or if that part
    /// of the function has changed in this round.
    fn around(
        &mut self,
        f: &Function,
        header: Block,
        mut block: Block,
        mut accept: impl FnMut(Block) -> bool,
    ) -> Option<()> {
        while block != header {
            if spirula_graph::Entity::index(block) >= self.first_new || self.moved.contains(block) {
                self.postponed = true;
                return None;
            }
            block = self.constructs.enclosing(block)?;
            if block != header && f.merge(block).is_some() && !accept(block) {
                return None;
            }
        }
        Some(())
    }

    /// Gives each of `choices` a merge block that gathers the exits behind it.
    fn nest(&mut self, f: &mut Function, header: Block, merge: Block, choices: Vec<Block>) {
        for (at, &choice) in choices.iter().enumerate() {
            let own = match at + 1 == choices.len() {
                true => merge,
                false => {
                    let is_behind = |&exit: &Block| self.is_behind(f, exit, choice);
                    let behind: Vec<Block> =
                        f.preds(merge).iter().copied().filter(is_behind).collect();
                    f.split_preds(merge, |exit| behind.contains(&exit))
                }
            };
            let control = f.merge(choice).map_or(0, |old| old.control);
            f.set_merge(choice, Some(Merge { control, ..Merge::selection(own) }));
            self.moved.insert(choice);
        }
        if !choices.is_empty() {
            self.moved.insert(header);
        }
    }

    /// Whether every path to `block` passes `choice`. Apart from whole constructs, the blocks
    /// between them have one predecessor each. A construct that changed in this round may have new
    /// blocks, so it is passed whole.
    fn is_behind(&self, f: &Function, mut block: Block, choice: Block) -> bool {
        let start = self.constructs.position(choice);
        while block != choice && self.constructs.position(block) > start {
            let earlier =
                |&&pred: &&Block| self.constructs.position(pred) < self.constructs.position(block);
            let whole = f
                .merge_of(block)
                .filter(|&header| self.moved.contains(header) || f.preds(block).len() != 1);
            match whole.or_else(|| f.preds(block).iter().find(earlier).copied()) {
                Some(previous) => block = previous,
                None => return false,
            }
        }
        block == choice
    }

    /// Turns a loop that never repeats into a switch, for the next round.
    fn unloop(
        &mut self,
        f: &mut Function,
        g: &mut Globals,
        header: Block,
        merge: Merge,
    ) -> Option<()> {
        let (latch, target) = (dead_latch(f, g, header, merge)?, merge.continue_target?);
        // With more exits the switch would stay, and a loop is the form that the source had.
        if f.preds(merge.block).len() > MAX_EXITS {
            return None;
        }
        // Only a loop can be left from inside a switch.
        for &exit in f.preds(merge.block) {
            let mut depth = 0;
            let is_if = |block: Block| f.op(f.terminator(block)) != Op::Switch;
            if !is_if(exit) {
                return None;
            }
            self.around(f, header, exit, |outer| {
                depth += 1;
                is_if(outer) && depth <= 2 * MAX_EXITS
            })?;
        }
        match *f.preds(target) {
            _ if target == header => {}
            [] => {}
            [pred] if f.succs(pred).iter().all(|&succ| succ == target || succ == merge.block) => {
                if f.merge(pred).is_some() && pred != header {
                    return None;
                }
                self.around(f, header, pred, |_| false)?;
            }
            _ => return None,
        }
        if f.succs(header).len() > 1 && !f.succs(header).contains(&merge.block) {
            return None;
        }
        f.set_merge(header, None);
        if is_stub(f, latch) {
            f.remove_block(latch);
        } else {
            f.set_branch(latch, merge.block);
        }
        let body = f.split_block(f.terminator(header));
        f.set_terminator(header, Op::Switch, &[g.u32_constant(0)], &[body]);
        f.set_merge(header, Some(Merge::selection(merge.block)));
        crate::tools::ssa::remove_trivial_phis(f, f.phis(header).collect());
        self.moved.insert(header);
        self.postponed = true;
        Some(())
    }
}
