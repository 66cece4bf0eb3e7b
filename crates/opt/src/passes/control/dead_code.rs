//! Removes everything that no effect depends on: values, stores to variables that are never read,
//! and whole selections and loops.
//!
//! Liveness spreads from effects to their operands and to the constructs around them. The header of
//! a construct that stays dead branches straight to its merge block.
//!
//! One sweep goes from the youngest instruction to the oldest. Users are mostly younger than their
//! operands, so it finds most instructions marked already, and need not ask what they do.

use crate::prelude::*;
use spirula_analysis::{Constructs, Effect, Legality, Root};
use spirula_graph::Entity;

struct Marker<'a> {
    f: &'a Function,
    /// Absent when every branch is live.
    constructs: Option<Arc<Constructs>>,
    live: EntitySet<Inst>,
    /// How many instructions are live, without parameters.
    count: usize,
    /// The index that the sweep has come down to.
    swept: usize,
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
        live: EntitySet::sized(f.inst_limit()),
        count: 0,
        swept: usize::MAX,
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
    let live = marker.live;
    crate::tools::mirrors::show_dead_variables(f, g, |variable| !live.contains(variable));
    let is_dead = |&inst: &Inst| !live.contains(inst) && f.op(inst) != Op::FunctionParameter;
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
        if self.live.insert(inst) && inst.index() >= self.swept {
            self.work.push(inst);
        }
    }

    fn depend(&mut self, inst: Inst, on: Inst) {
        if self.live.contains(on) {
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
        for inst in self.f.all_insts().rev() {
            self.swept = inst.index();
            let mut next = Some(inst);
            if !self.live.contains(inst) {
                self.seed(g, legality, inst);
                next = self.work.pop();
            }
            while let Some(live) = next {
                self.spread_from(live);
                next = self.work.pop();
            }
        }
    }

    #[inline]
    fn spread_from(&mut self, inst: Inst) {
        let f = self.f;
        self.count += usize::from(f.op(inst) != Op::FunctionParameter && !f.is_removed(inst));
        for def in f.args(inst).iter().filter_map(|arg| arg.local()) {
            self.mark(def);
        }
        let mut dependent = self.first_dependent[inst];
        while let Some(next) = dependent {
            self.mark(next);
            dependent = self.next_dependent[next];
        }
        if self.constructs.is_some() {
            self.mark_control(inst);
        }
    }

    /// Marks the branches that decide whether `inst` runs, and which input a phi takes.
    #[inline]
    fn mark_control(&mut self, inst: Inst) {
        let (f, block) = (self.f, self.f.block_of(inst));
        if self.placed.insert(block) {
            let around =
                self.constructs.as_ref().and_then(|constructs| constructs.enclosing(block));
            let own_loop = f.is_loop_header(block).then_some(block);
            for header in [around, own_loop].into_iter().flatten() {
                self.mark(f.terminator(header));
            }
        }
        if f.op(inst) == Op::Phi {
            self.mark_edges_into(block);
        } else if matches!(f.op(inst), Op::Branch | Op::BranchConditional | Op::Switch)
            && let Some(merge) = f.merge(block)
        {
            // Each break and continue decides what else of the construct runs.
            self.mark_edges_into(merge.block);
            merge.continue_target.into_iter().for_each(|target| self.mark_edges_into(target));
        }
    }

    fn mark_edges_into(&mut self, block: Block) {
        if self.joined.insert(block) {
            self.f.preds(block).iter().for_each(|&pred| self.mark(self.f.terminator(pred)));
        }
    }
}
