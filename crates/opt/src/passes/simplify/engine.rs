//! The simplifier's walk. Blocks are visited in dominator order, so the operands of an instruction
//! are final when its rules run; only loop phis see values that come later, and a worklist settles
//! them afterwards. The graph is never edited.

use super::facts::Facts;
use super::if_conversion::cost;
use super::numbering::{self, Numbering, mix};
use super::rules::{self, Inserts, Rewrite, Rules};
use crate::Goal;
use crate::prelude::*;
use crate::tools::context::Settled;
use crate::tools::unused::is_disposable;
use spirula_analysis::{Effect, Legality, Reach};
use spirula_graph::{Dominators, Entity};
use std::hash::BuildHasher;

/// How often the walk repeats because a loop phi went away.
/// Each covers the function, and a chain of loops could give up one phi a walk.
const MAX_WALKS: usize = 4;
/// Bounds the rewrites of one run, in case rules should ever undo each other.
const REWRITES_PER_INSTRUCTION: usize = 32;

/// How far up the dominator tree a value that two branches compute may move.
const MAX_HOISTED_LEVELS: usize = 8;
/// What such a value may cost, if it then also runs on paths that did not need it.
const MAX_SPECULATED_COST: u32 = 2;
/// How many instructions after a branch are searched for an access that every way makes.
const MAX_WAY_LENGTH: usize = 64;

/// How many users of a value are in its signature. Rules ask whether it has one, or only a few.
const USERS_IN_SIGNATURE: usize = 3;

/// What a run does.
#[derive(Clone, Copy)]
pub struct Work {
    /// Fold, apply the algebraic rules and delete what is unused.
    pub rules: bool,
    /// How far an equal instruction is looked for.
    pub reach: Reach,
}

struct Engine<'a> {
    f: &'a mut Function,
    g: &'a mut Globals,
    legality: &'a Legality,
    goal: Goal,
    work: Work,
    tree: &'a Dominators<Block>,
    numbering: Numbering,
    facts: Facts,
    inserts: Inserts,
    /// See [`Rules::unfolded`].
    unfolded: EntitySet<Inst>,
    settled: Settled,
    /// A hash of the current block, and of the facts that hold there.
    surroundings: u64,
    /// The instruction to visit next in the current block.
    cursor: Option<Inst>,
    /// Instructions that have lost a use.
    orphans: Vec<Inst>,
    fuel: usize,
}

pub fn run(f: &mut Function, g: &mut Globals, context: &Context, work: Work) {
    resume(f, g, context, work, Settled::default());
}

/// Takes what the last run on this function has returned.
pub fn resume(
    f: &mut Function,
    g: &mut Globals,
    context: &Context,
    work: Work,
    settled: Settled,
) -> Settled {
    let tree = f.dominators();
    let mut engine = Engine {
        numbering: Numbering::new(f),
        fuel: (f.size() + 8) * REWRITES_PER_INSTRUCTION,
        f,
        g,
        legality: &context.legality,
        goal: context.goal,
        work,
        tree: &tree,
        facts: Facts::default(),
        inserts: Inserts::default(),
        unfolded: EntitySet::default(),
        settled,
        surroundings: 0,
        cursor: None,
        orphans: Vec::new(),
    };
    engine.settled.reserve(engine.f);
    for _ in 0..MAX_WALKS {
        let start = engine.f.edits();
        tree.pre_order().iter().for_each(|&block| engine.visit_block(block));
        if engine.f.edits() == start || !work.rules || !engine.settle_loop_phis() {
            break;
        }
        engine.numbering.clear();
        engine.inserts = Inserts::default();
    }
    engine.settled
}

impl Engine<'_> {
    fn visit_block(&mut self, block: Block) {
        if self.work.rules {
            self.facts.enter(self.f, self.g, self.tree, block);
            self.surroundings = mix(self.facts.signature(), block.index() as u64);
        }
        self.cursor = self.f.first_inst(block);
        while let Some(inst) = self.cursor {
            self.cursor = self.f.next_inst(inst);
            self.visit(inst);
        }
    }

    #[inline]
    fn visit(&mut self, inst: Inst) {
        if !self.facts.is_empty() && self.f.op(inst) != Op::Phi {
            self.use_known_conditions(inst);
        }
        let Some(ty) = self.f.ty(inst) else { return };
        if self.work.rules {
            if self.is_dead(inst) {
                self.orphans.push(inst);
                return self.sweep();
            }
            if !self.inserts.is_empty() && self.f.op(inst) == Op::CompositeExtract {
                self.skip_inserts(inst);
            }
        } else if let Some(original) = self.copied_value(inst) {
            return self.replace(inst, original);
        }
        let hash = numbering::hash(self.f, self.g, inst);
        if self.work.rules {
            if self.fuel > 0 && self.is_restless(inst, hash) && self.apply_rules(inst, ty) {
                self.fuel -= 1;
                debug_assert!(self.fuel > 0, "the rules for {:?} cycle", self.f.op(inst));
                return;
            }
            if self.follows_from_constants(inst) {
                self.unfolded.insert(inst);
            }
            if self.f.op(inst) == Op::CompositeInsert {
                self.inserts.note(self.f, self.g, inst, ty);
            }
        }
        if let Some(earlier) = self.numbering.enter(self.f, self.g, inst, hash) {
            self.merge(earlier, inst, hash);
        }
    }

    /// Whether the rules may find something that they did not find the last time.
    #[inline]
    fn is_restless(&mut self, inst: Inst, hash: u32) -> bool {
        let (f, g) = (&*self.f, &*self.g);
        let users = f.users(inst).take(USERS_IN_SIGNATURE);
        let users = users.fold(0, |sum, user| sum + user.index() as u64 + 1);
        let state = mix(self.surroundings ^ users, u64::from(hash));
        let signature = mix(state, rustc_hash::FxBuildHasher.hash_one(f.decor(inst))) >> 32;
        // The rules of a phi look at the graph, and at values that the walk has not reached.
        self.settled.is_restless(f, g, inst, signature as u32) || f.op(inst) == Op::Phi
    }

    #[cold]
    fn skip_inserts(&mut self, extract: Inst) {
        if let Some(insert) = self.inserts.shortcut(self.f, extract) {
            self.orphans.extend(self.f.as_composite_extract(extract).composite().local());
            self.f.set_arg(extract, view::CompositeExtract::COMPOSITE, insert);
            self.sweep();
        }
    }

    #[inline]
    fn follows_from_constants(&self, inst: Inst) -> bool {
        let (f, g) = (&*self.f, &*self.g);
        let is_fixed = |&arg: &Value| match arg {
            Value::Local(def) => self.unfolded.contains(def),
            Value::Global(global) => g[global].ty.is_none() || g.constant(arg).is_some(),
            Value::Literal(_) => true,
        };
        f.args(inst).iter().all(is_fixed)
            && matches!(self.legality.effect(f, g, inst), Effect::Pure | Effect::Partial)
    }

    /// A copy, and a phi with one input, have the number of that value.
    fn copied_value(&self, inst: Inst) -> Option<Value> {
        let value = match self.f.op(inst) {
            Op::CopyObject if !self.f.decor(inst).has_others() => self.f.arg(inst, 0),
            Op::Phi => rules::only_input(self.f, self.g, self.tree, inst)?,
            _ => return None,
        };
        (self.f.type_of(self.g, value) == self.f.ty(inst)).then_some(value)
    }

    #[inline]
    fn use_known_conditions(&mut self, inst: Inst) {
        if self.f.args(inst).iter().all(|&arg| self.facts.condition(arg).is_none()) {
            return;
        }
        for index in 0..self.f.args(inst).len() {
            if let Some(holds) = self.facts.condition(self.f.arg(inst, index)) {
                self.f.set_arg(inst, index, self.g.bool_constant(holds));
            }
        }
    }

    /// Returns whether a rule applied. The walk then resumes at what the rule has added.
    #[inline(never)]
    fn apply_rules(&mut self, inst: Inst, ty: Type) -> bool {
        let first_new = self.f.inst_limit();
        let (legality, goal, facts, tree) = (self.legality, self.goal, &self.facts, self.tree);
        let (f, g, unfolded) = (&mut *self.f, &mut *self.g, &self.unfolded);
        let mut rules = Rules { f, g, legality, goal, facts, unfolded, tree, inst, ty };
        // In an ill-typed module a rule can lead back to the instruction itself.
        let is_new =
            |rewrite: &Rewrite| !matches!(*rewrite, Rewrite::Value(it) if it == inst.into());
        let Some(rewrite) = rules.apply().filter(is_new) else {
            debug_assert_eq!(first_new, self.f.inst_limit(), "a failed rule left code behind");
            return false;
        };
        let old_args = Args::from_slice(self.f.args(inst));
        let decor = rules::decor_after(self.f, inst, &rewrite, first_new);
        for new in (first_new..self.f.inst_limit()).map(Inst::new) {
            self.f.carry(new, decor);
        }
        let earlier = std::iter::successors(Some(inst), |&at| self.f.previous_inst(at));
        self.cursor = earlier.take_while(|&at| at == inst || at.index() >= first_new).last();
        match rewrite {
            Rewrite::Value(value) => self.replace(inst, value),
            Rewrite::Inst(op, args) => {
                self.f.set_decor(inst, decor);
                self.f.rewrite(inst, op, &args);
                self.settled.forget(inst);
                self.orphans.extend(old_args.iter().filter_map(|arg| arg.local()));
                self.sweep();
            }
        }
        true
    }

    fn merge(&mut self, earlier: Inst, inst: Inst, hash: u32) {
        let (f, g) = (&*self.f, &*self.g);
        let reach = self.legality.can_merge(f, g, inst).min(self.work.reach);
        let (from, to) = (f.block_of(earlier), f.block_of(inst));
        let Some(decor) = f.decor(earlier).merged(f.decor(inst)) else {
            return;
        };
        if !self.numbering.reaches(f, self.tree, reach, from, to) {
            let Some(above) =
                self.place_for_both(earlier, inst).filter(|_| reach == Reach::Dominating)
            else {
                return;
            };
            self.f.move_inst(earlier, At::End(above));
        }
        self.f.set_decor(earlier, decor);
        self.numbering.enter(self.f, self.g, earlier, hash);
        self.replace(inst, earlier.into());
    }

    /// The header of a selection above both `earlier` and `later`, where one copy can serve
    /// both. Their operands are the same, and so are available there.
    fn place_for_both(&self, earlier: Inst, later: Inst) -> Option<Block> {
        let (f, g, tree, to) = (&*self.f, &*self.g, self.tree, self.f.block_of(later));
        let ancestors = std::iter::successors(Some(f.block_of(earlier)), |&at| tree.parent(at));
        let above = ancestors.take(MAX_HOISTED_LEVELS + 1).find(|&at| tree.dominates(at, to))?;
        let is_near = tree.depth(to) - tree.depth(above) <= MAX_HOISTED_LEVELS as u32;
        // On the other side of the branch or after it, nearly every path computes the value anyway.
        let is_certain =
            tree.parent(to) == Some(above) && tree.parent(f.block_of(earlier)) == Some(above);
        let pays = self.goal == Goal::Size
            || is_certain
            || (is_near && cost(f, g, earlier) <= MAX_SPECULATED_COST);
        let is_selection = f.merge(above).is_some_and(|merge| !merge.is_loop());
        let is_safe = || {
            self.legality.can_speculate(f, g, earlier)
                || (self.legality.can_anticipate(f, g, earlier)
                    && f.succs(above).iter().all(|&way| self.leads_to(way, [earlier, later])))
        };
        (self.work.rules && pays && is_selection && is_safe()).then_some(above)
    }

    /// Whether every invocation that enters `block` goes straight on to run one of `goals`.
    fn leads_to(&self, block: Block, goals: [Inst; 2]) -> bool {
        let (f, g) = (&*self.f, &*self.g);
        let next = |&inst: &Inst| match (f.next_inst(inst), f.succs(f.block_of(inst))) {
            (None, &[only]) => f.first_inst(only),
            (next, _) => next,
        };
        std::iter::successors(f.first_inst(block), next)
            .take(MAX_WAY_LENGTH)
            .take_while(|&inst| !self.legality.may_end_invocation(f, g, inst))
            .any(|inst| goals.contains(&inst))
    }

    fn replace(&mut self, inst: Inst, value: Value) {
        self.step_over(inst);
        self.orphans.extend(self.f.args(inst).iter().filter_map(|arg| arg.local()));
        self.f.replace(inst, value);
        self.sweep();
    }

    /// Keeps the cursor off an instruction that is about to go.
    fn step_over(&mut self, inst: Inst) {
        if self.cursor == Some(inst) {
            self.cursor = self.f.next_inst(inst);
        }
    }

    #[inline]
    fn is_dead(&self, inst: Inst) -> bool {
        !self.f.is_used(inst) && is_disposable(self.f, self.g, self.legality, inst)
    }

    fn sweep(&mut self) {
        while let Some(inst) = self.orphans.pop() {
            if self.is_dead(inst) {
                self.step_over(inst);
                self.orphans.extend(self.f.args(inst).iter().filter_map(|arg| arg.local()));
                self.f.remove(inst);
            } else {
                self.settled.disturb(inst);
            }
        }
    }

    /// Removes the phis that became trivial behind the walk. Returns whether there were any.
    fn settle_loop_phis(&mut self) -> bool {
        let (f, tree) = (&*self.f, self.tree);
        let has_back_edge =
            |&&block: &&Block| f.preds(block).iter().any(|&pred| tree.dominates(block, pred));
        let headers = tree.pre_order().iter().filter(has_back_edge);
        let mut worklist: Vec<Inst> = headers.flat_map(|&block| f.phis(block)).collect();
        let mut settled = false;
        while let Some(phi) = worklist.pop() {
            if !self.f.is_removed(phi)
                && let Some(value) = rules::only_input(self.f, self.g, tree, phi)
            {
                worklist.extend(self.f.users(phi).filter(|&user| self.f.op(user) == Op::Phi));
                self.replace(phi, value);
                settled = true;
            }
        }
        settled
    }
}
