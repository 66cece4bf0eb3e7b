//! Removes everything that no effect depends on: values, stores to variables that are never read,
//! and whole selections and loops.
//!
//! Liveness spreads from effects to their operands and to the constructs around them. The header of
//! a construct that stays dead branches straight to its merge block.
//!
//! One sweep goes backwards through the function. It finds most instructions marked by their users
//! already, and need not ask what they do.

use crate::prelude::*;
use crate::tools::graph::blocks_backwards;
use spirula_analysis::{Constructs, Effect, Legality, Root};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum State {
    /// Neither marked nor reached by the sweep.
    #[default]
    Ahead,
    /// The sweep has gone past it, and nothing needs it so far.
    Passed,
    Live,
}

struct Marker<'a> {
    f: &'a Function,
    /// Absent when every branch is live.
    constructs: Option<Arc<Constructs>>,
    states: SideMap<Inst, State>,
    /// How many instructions are live, without parameters.
    count: usize,
    /// What has become live behind the sweep.
    work: Vec<Inst>,
    /// Blocks whose construct is known to be live.
    placed: EntitySet<Block>,
    /// Blocks whose incoming branches are marked.
    joined: EntitySet<Block>,
    /// Lists of what becomes live with an instruction: a variable's stores, a header's branches.
    first_dependent: SideMap<Inst, Option<Inst>>,
    next_dependent: SideMap<Inst, Option<Inst>>,
}

pub fn remove_dead_code(f: &mut Function, g: &mut Globals, context: &mut Context) {
    let legality = &context.legality;
    let has_constructs = legality.features.structured && f.blocks().any(|at| f.merge(at).is_some());
    let mut marker = Marker {
        f,
        constructs: has_constructs.then(|| f.constructs()),
        states: SideMap::sized(f.inst_limit()),
        count: 0,
        work: Vec::new(),
        joined: EntitySet::sized(f.block_limit()),
        placed: EntitySet::sized(f.block_limit()),
        first_dependent: SideMap::default(),
        next_dependent: SideMap::default(),
    };
    f.blocks().for_each(|block| marker.seed_terminator(block));
    marker.sweep(g, legality);
    if marker.count == f.size() {
        return;
    }
    let states = marker.states;
    let is_live = |inst| states[inst] == State::Live;
    crate::tools::mirrors::show_dead_variables(f, g, |variable| !is_live(variable));
    let is_dead = |&inst: &Inst| !is_live(inst) && f.op(inst) != Op::FunctionParameter;
    let mut headers = Vec::new();
    for inst in f.all_insts().filter(is_dead).collect::<Vec<_>>() {
        match f.op(inst).is_terminator() {
            true => {
                headers.extend(f.merge(f.block_of(inst)).map(|at| (f.block_of(inst), at.block)))
            }
            false => f.remove(inst),
        }
    }
    if !headers.is_empty() {
        f.skip_constructs(headers.iter().map(|at| at.0));
    }
    for &(header, merge) in &headers {
        f.set_merge(header, None);
        f.set_branch(header, merge);
    }
    if !headers.is_empty() {
        f.prune_unreachable(g);
    }
}

impl Marker<'_> {
    #[inline]
    fn mark(&mut self, inst: Inst) {
        if std::mem::replace(&mut self.states[inst], State::Live) == State::Passed {
            self.work.push(inst);
        }
    }

    fn depend(&mut self, inst: Inst, on: Inst) {
        if self.states[on] == State::Live {
            return self.mark(inst);
        }
        self.next_dependent[inst] = self.first_dependent[on].replace(inst);
    }

    fn seed_terminator(&mut self, block: Block) {
        let (f, terminator) = (self.f, self.f.terminator(block));
        let Some(constructs) = &self.constructs else { return self.mark(terminator) };
        match (f.merge(block), constructs.enclosing(block)) {
            // A loop that cannot end stays: what follows it is unreachable.
            (Some(merge), _) if merge.is_loop() && f.preds(merge.block).is_empty() => {
                self.mark(terminator)
            }
            (Some(_), _) => {}
            (None, _) if f.succs(block).is_empty() && f.op(terminator) != Op::Unreachable => {
                self.mark(terminator)
            }
            (None, _) if f.succs(block).len() < 2 => {}
            (None, Some(header)) => self.depend(terminator, f.terminator(header)),
            (None, None) => self.mark(terminator),
        }
    }

    #[inline]
    fn seed(&mut self, g: &Globals, legality: &Legality, inst: Inst) {
        let f = self.f;
        match legality.effect(f, g, inst) {
            Effect::Pure
            | Effect::Partial
            | Effect::Phi
            | Effect::Declaration
            | Effect::Terminator => {}
            Effect::Store | Effect::Copy => match Root::of(f, g, f.as_access(inst).pointer()) {
                Root::Local(variable) if legality.is_plain_access(f, g, inst) => {
                    self.depend(inst, variable)
                }
                _ => self.mark(inst),
            },
            _ if legality.can_delete(f, g, inst) => {}
            _ => self.mark(inst),
        }
    }

    fn sweep(&mut self, g: &Globals, legality: &Legality) {
        let f = self.f;
        // The phis of a loop are left to the worklist. What follows the loop then marks the values of
        // its body through them, before the sweep gets there.
        for phi in f.blocks().filter(|&at| f.is_loop_header(at)).flat_map(|at| f.phis(at)) {
            self.states[phi] = State::Passed;
        }
        for block in blocks_backwards(f, &f.dominators()) {
            let (mut is_needed, is_loop) = (false, f.is_loop_header(block));
            for inst in f.insts_reversed(block).take_while(|&it| !is_loop || f.op(it) != Op::Phi) {
                if self.states[inst] != State::Live {
                    self.seed(g, legality, inst);
                }
                if self.states[inst] == State::Live {
                    self.spread_from(inst);
                    is_needed = true;
                } else {
                    self.states[inst] = State::Passed;
                }
            }
            if is_needed {
                self.place(block);
            }
            while let Some(inst) = self.work.pop() {
                self.spread_from(inst);
                self.place(f.block_of(inst));
            }
        }
    }

    /// Marks what a live instruction needs, apart from the branches that lead to its block.
    #[inline(always)]
    fn spread_from(&mut self, inst: Inst) {
        let (f, op) = (self.f, self.f.op(inst));
        self.count += 1;
        for def in f.args(inst).iter().filter_map(|arg| arg.local()) {
            self.mark(def);
        }
        if matches!(op, Op::Variable | Op::Phi | Op::Branch | Op::BranchConditional | Op::Switch) {
            self.mark_dependents(inst);
        }
    }

    /// Marks a variable's stores, the branches that decide which input a phi takes, and those of a
    /// header's construct.
    fn mark_dependents(&mut self, inst: Inst) {
        let (f, block) = (self.f, self.f.block_of(inst));
        let mut dependent = self.first_dependent[inst];
        while let Some(next) = dependent {
            self.mark(next);
            dependent = self.next_dependent[next];
        }
        match (f.op(inst), f.merge(block)) {
            _ if self.constructs.is_none() => {}
            (Op::Phi, _) => self.mark_edges_into(block),
            (Op::Variable, _) | (_, None) => {}
            // Each break and continue decides what else of the construct runs.
            (_, Some(merge)) => {
                self.mark_edges_into(merge.block);
                merge.continue_target.into_iter().for_each(|target| self.mark_edges_into(target));
            }
        }
    }

    /// Marks the branches that decide whether `block` runs.
    #[inline]
    fn place(&mut self, block: Block) {
        let (f, Some(constructs)) = (self.f, &self.constructs) else { return };
        if self.placed.insert(block) {
            let own_loop = f.is_loop_header(block).then_some(block);
            for header in [constructs.enclosing(block), own_loop].into_iter().flatten() {
                self.mark(f.terminator(header));
            }
        }
    }

    fn mark_edges_into(&mut self, block: Block) {
        if self.joined.insert(block) {
            self.f.preds(block).iter().for_each(|&pred| self.mark(self.f.terminator(pred)));
        }
    }
}
