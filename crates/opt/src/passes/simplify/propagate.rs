//! Sparse conditional constant propagation (Wegman and Zadeck). It assumes the best of a value until
//! shown otherwise, so it finds constants that flow round loops and past branches never taken.
//!
//! ```text
//! x = 1; while (c) { if (x != 1) x = 2; } use(x);   =>   while (c) { if (false) {} } use(1);
//! ```

use super::fold::{fold, may_fold};
use super::rules::trace_member;
use crate::prelude::*;
use crate::tools::unused::remove_unused;
use spirula_analysis::Floats;
use spirula_analysis::{Effect, Legality};
use spirula_graph::Dominators;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// How many inserts and constructions are followed back from an extract. Every extract asks, so a
/// long chain would be quadratic.
const MAX_TRACED: usize = 32;

/// What is known of a value. It only ever moves down this list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum State {
    #[default]
    Unseen,
    /// Also a specialization constant. An undefined value gives way to any other.
    Constant(Global),
    Varying,
}

/// The edges out of a block that can be taken.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Exits {
    #[default]
    None,
    Only(Block),
    All,
}

impl Exits {
    fn include(self, block: Block) -> bool {
        self == Exits::All || self == Exits::Only(block)
    }
}

struct Solver<'a> {
    f: &'a Function,
    g: &'a mut Globals,
    legality: &'a Legality,
    tree: &'a Dominators<Block>,
    states: SideMap<Inst, State>,
    exits: SideMap<Block, Exits>,
    queued: EntitySet<Block>,
    visited: EntitySet<Block>,
    /// By position in dominator order, so that a block usually sees all its inputs at once.
    blocks: BinaryHeap<Reverse<usize>>,
    /// Values whose state has changed since their users were visited.
    lowered: Vec<Inst>,
}

/// Replaces values that are constant on every path that can be taken. Like the simplifier, it
/// leaves branches with constant conditions in the graph.
pub fn propagate_constants(f: &mut Function, g: &mut Globals, context: &mut Context) {
    let tree = f.dominators();
    let mut solver = Solver {
        f,
        g,
        legality: &context.legality,
        tree: &tree,
        states: SideMap::sized(f.inst_limit()),
        exits: SideMap::sized(f.block_limit()),
        queued: EntitySet::sized(f.block_limit()),
        visited: EntitySet::sized(f.block_limit()),
        blocks: BinaryHeap::from([Reverse(0)]),
        lowered: Vec::new(),
    };
    solver.solve();
    let states = solver.states;
    let constant =
        |inst| if let State::Constant(value) = states[inst] { Some((inst, value)) } else { None };
    let constants: Vec<(Inst, Global)> = f.all_insts().filter_map(constant).collect();
    let mut orphans = Vec::new();
    for &(inst, value) in &constants {
        orphans.extend(f.args(inst).iter().filter_map(|arg| arg.local()));
        f.replace(inst, value);
    }
    remove_unused(f, g, &context.legality, orphans);
}

impl Solver<'_> {
    fn solve(&mut self) {
        let f = self.f;
        f.params().iter().for_each(|&param| self.states[param] = State::Varying);
        while let Some(Reverse(position)) = self.blocks.pop() {
            let block = self.tree.pre_order()[position];
            self.visited.insert(block);
            for inst in f.insts(block) {
                match f.op(inst) {
                    Op::Phi => (0..f.args(inst).len()).for_each(|at| self.visit_input(inst, at)),
                    _ => self.visit(inst),
                }
            }
            while let Some(inst) = self.lowered.pop() {
                for found in f.uses(inst) {
                    match f.op(found.user) {
                        _ if !self.visited.contains(f.block_of(found.user)) => {}
                        Op::Phi => self.visit_input(found.user, found.index),
                        _ => self.visit(found.user),
                    }
                }
            }
        }
    }

    fn state(&self, value: Value) -> State {
        match value {
            Value::Local(inst) => self.states[inst],
            Value::Global(global) if self.g.constant(value).is_some() => State::Constant(global),
            Value::Global(global) if self.g[global].op.is_spec_constant() => {
                State::Constant(global)
            }
            _ => State::Varying,
        }
    }

    fn meet(&self, a: State, b: State) -> State {
        let bits = |global: Global| self.g.scalar_bits(global.into());
        match (a, b) {
            (State::Unseen, other) | (other, State::Unseen) => other,
            (State::Constant(x), State::Constant(y)) => {
                if x == y || self.g.is_undef(y.into()) || (bits(x).is_some() && bits(x) == bits(y))
                {
                    a
                } else if self.g.is_undef(x.into()) {
                    b
                } else {
                    State::Varying
                }
            }
            _ => State::Varying,
        }
    }

    fn lower(&mut self, inst: Inst, state: State) {
        let old = self.states[inst];
        let new = match self.meet(old, state) {
            State::Constant(_) if !may_fold(self.f, self.g, self.legality, inst) => State::Varying,
            new => new,
        };
        self.states[inst] = new;
        // The users of a value that is seen for the first time are still to come, or are phis
        // behind edges that are.
        if new != old && old != State::Unseen {
            self.lowered.push(inst);
        }
    }

    fn visit_input(&mut self, phi: Inst, index: usize) {
        let block = self.f.block_of(phi);
        if self.exits[self.f.preds(block)[index]].include(block) {
            self.lower(phi, self.state(self.f.arg(phi, index)));
        }
    }

    fn visit(&mut self, inst: Inst) {
        if self.f.op(inst).is_terminator() {
            self.visit_terminator(inst);
        } else if self.states[inst] != State::Varying {
            let state = self.evaluate(inst).unwrap_or(State::Varying);
            self.lower(inst, state);
        }
    }

    fn evaluate(&mut self, inst: Inst) -> Option<State> {
        let (op, ty, args) = (self.f.op(inst), self.f.ty(inst)?, self.f.args(inst));
        let known = |arg: Value| match self.state(arg) {
            State::Constant(constant) => Some(Value::Global(constant)),
            _ => arg.local().is_none().then_some(arg),
        };
        let absorbing = |bits| {
            let is_absorbing = |&it: &Value| self.g.scalar_bits(it) == Some(bits);
            args.iter().filter_map(|&arg| known(arg)).find(is_absorbing).map(|_| bits)
        };
        let decided = match (op, args) {
            (Op::Select, &[condition, a, b]) => {
                match known(condition).and_then(|condition| self.g.bool_value(condition)) {
                    Some(holds) => return Some(self.state(if holds { a } else { b })),
                    None if known(condition).is_none() => {
                        return Some(self.meet(self.state(a), self.state(b)));
                    }
                    None => None,
                }
            }
            (Op::CompositeExtract, [composite, path @ ..]) => {
                let composite = known(*composite).unwrap_or(*composite);
                // Only a global is certain never to change, unseen by this instruction.
                if let (Value::Global(member), []) =
                    trace_member(self.f, self.g, composite, path, MAX_TRACED)
                    && self.g[member].ty == Some(ty)
                {
                    return Some(self.state(member.into()));
                }
                None
            }
            (Op::LogicalAnd | Op::BitwiseAnd | Op::IMul, _) => absorbing(0),
            (Op::LogicalOr, _) => absorbing(1),
            _ => None,
        };
        let value = match decided {
            Some(bits) => self.g.scalar_constant(ty, bits),
            // Nearly always some operand varies, and then nothing is collected.
            None if args.iter().any(|&arg| known(arg).is_none()) => return None,
            None => {
                let constants: Args = args.iter().filter_map(|&arg| known(arg)).collect();
                let effect = self.legality.effect(self.f, self.g, inst);
                if !matches!(effect, Effect::Pure | Effect::Partial) {
                    return None;
                }
                fold(self.g, op, ty, &constants, Floats::of(self.f, self.legality, inst))?
            }
        };
        value.global().filter(|&value| self.g[value].ty == Some(ty)).map(State::Constant)
    }

    fn visit_terminator(&mut self, inst: Inst) {
        let (f, block) = (self.f, self.f.block_of(inst));
        let old = self.exits[block];
        let new = match self.only_target(inst) {
            Some(target) if old == Exits::None || old == Exits::Only(target) => Exits::Only(target),
            _ => Exits::All,
        };
        if new == old {
            return;
        }
        self.exits[block] = new;
        for &succ in f.succs(block).iter().filter(|&&succ| new.include(succ) && !old.include(succ))
        {
            if self.visited.contains(succ) {
                let index = f.pred_index(succ, block).unwrap_or_default();
                f.phis(succ).for_each(|phi| self.visit_input(phi, index));
            } else if self.queued.insert(succ) {
                self.blocks.extend(self.tree.pre_order_index(succ).map(Reverse));
            }
        }
    }

    fn only_target(&self, terminator: Inst) -> Option<Block> {
        let (f, block) = (self.f, self.f.block_of(terminator));
        let State::Constant(selector) = self.state(*f.args(terminator).first()?) else {
            return None;
        };
        let bits = self.g.scalar_bits(selector.into())?;
        match f.op(terminator) {
            Op::BranchConditional => Some(f.succs(block)[usize::from(bits == 0)]),
            Op::Switch => {
                let unused = 64 - self.g.scalar_width(self.g[selector].ty?)?;
                let case = f.switch_cases(block).find(|case| case.0 << unused == bits << unused);
                Some(case.map_or(f.succs(block)[0], |case| case.1))
            }
            _ => None,
        }
    }
}
