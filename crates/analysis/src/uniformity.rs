//! Which values are the same for all invocations that compute them together.
//!
//! "All" is the whole workgroup or draw, so the answer serves barriers, subgroup operations and
//! derivatives alike. Divergence starts at inputs and at memory that can change, and spreads three
//! ways: to users; to the phis where the arms of a divergent branch meet; and to uses after a loop
//! that invocations leave in different iterations.

use crate::{Address, Analyses, Constructs, Effect, Legality, Root};
use spirula_graph::{Dominators, Entity, EntitySet, SideMap};
use spirula_ir::{Block, Function, Globals, Inst, Value, ViewsAt};
use spirula_spirv::{BuiltIn, Decoration, Op, StorageClass};
use std::sync::Arc;

/// Something that can differ between invocations.
#[derive(Clone, Copy)]
enum Fact {
    /// A result, or the operands of an instruction without one.
    Value(Inst),
    /// The choice of the block's terminator.
    Branch(Block),
    /// Whether and how control gets from the block's immediate dominator to the block.
    Path(Block),
    /// In which iteration control leaves the loop with this header.
    Exit(Block),
}

/// A snapshot: instructions added later count as divergent.
#[derive(Clone, Debug)]
pub struct Uniformity {
    constructs: Arc<Constructs>,
    inst_limit: usize,
    block_limit: usize,
    divergent: EntitySet<u32>,
}

/// Finds what diverges. A value passes that on through its list of uses. Any other dependence is
/// noted, but only while both its facts are still uniform, which few are.
struct Solver<'a> {
    f: &'a Function,
    found: Uniformity,
    /// For each fact about a block, the position in `dependents` of the last that waits for it.
    waiting: Vec<Option<u32>>,
    /// Each with the one before it in its list.
    dependents: Vec<(Fact, Option<u32>)>,
    work: Vec<Fact>,
}

impl Uniformity {
    /// Parameters and the results of calls count as divergent.
    pub fn new(f: &Function, g: &Globals, legality: &Legality) -> Uniformity {
        Uniformity::from_sources(f, legality, |inst| is_source(f, g, legality, inst))
    }

    /// Where divergence starts at the instructions that `is_source` picks.
    pub(crate) fn from_sources(
        f: &Function,
        legality: &Legality,
        is_source: impl Fn(Inst) -> bool,
    ) -> Uniformity {
        let (inst_limit, block_limit) = (f.inst_limit(), f.block_limit());
        let divergent = EntitySet::sized(inst_limit + 3 * block_limit);
        let mut solver = Solver {
            f,
            found: Uniformity { constructs: f.constructs(), inst_limit, block_limit, divergent },
            waiting: vec![None; 3 * block_limit],
            dependents: Vec::new(),
            work: Vec::new(),
        };
        let mut undecided = Vec::new();
        for inst in f.all_insts() {
            if solver.found.diverges(Fact::Value(inst)) {
                continue;
            } else if is_source(inst) {
                solver.diverge(Fact::Value(inst));
            } else if !f.args(inst).is_empty() {
                undecided.push(inst);
            }
        }
        solver.follow_control(legality.features.structured);
        solver.follow_loop_exits(&undecided);
        solver.found
    }

    /// Whether all invocations that run `block` together see the same `value` there.
    pub fn is_uniform(&self, f: &Function, g: &Globals, value: Value, block: Block) -> bool {
        let Value::Local(def) = value else { return !g.is_undef(value) };
        let is_known = |block: Block| block.index() < self.block_limit;
        def.index() < self.inst_limit
            && is_known(block)
            && is_known(f.block_of(def))
            && !self.diverges(Fact::Value(def))
            && !loops_left(f, &self.constructs, f.block_of(def), block)
                .any(|header| self.diverges(Fact::Exit(header)))
    }

    /// Whether an instruction that is no newer than the snapshot is uniform where it stands.
    #[inline]
    pub(crate) fn is_defined_uniformly(&self, inst: Inst) -> bool {
        !self.diverges(Fact::Value(inst))
    }

    /// Whether all invocations that run the block's immediate dominator together go on to run the
    /// block together, or none does.
    pub fn is_entered_together(&self, f: &Function, dominator: Block, block: Block) -> bool {
        let mut left = loops_left(f, &self.constructs, dominator, block);
        block.index() < self.block_limit
            && !self.diverges(Fact::Path(block))
            && !left.any(|header| self.diverges(Fact::Exit(header)))
    }

    #[inline]
    fn diverges(&self, fact: Fact) -> bool {
        self.divergent.contains(self.node(fact) as u32)
    }

    #[inline]
    fn node(&self, fact: Fact) -> usize {
        match fact {
            Fact::Value(inst) => inst.index(),
            Fact::Branch(block) => self.inst_limit + 3 * block.index(),
            Fact::Path(block) => self.inst_limit + 3 * block.index() + 1,
            Fact::Exit(header) => self.inst_limit + 3 * header.index() + 2,
        }
    }
}

/// The headers of the loops around `from` that are not around `to`.
fn loops_left(
    f: &Function,
    constructs: &Constructs,
    from: Block,
    to: Block,
) -> impl Iterator<Item = Block> {
    let innermost =
        if f.is_loop_header(from) { Some(from) } else { constructs.enclosing_loop(from) };
    std::iter::successors(innermost, |&header| constructs.enclosing_loop(header))
        .take_while(move |&header| !constructs.contains(f, header, to))
}

impl Solver<'_> {
    #[inline]
    fn mark(&mut self, fact: Fact) {
        if self.found.divergent.insert(self.found.node(fact) as u32) {
            self.work.push(fact);
        }
    }

    /// Marks a fact, and all that is known to depend on it.
    fn diverge(&mut self, fact: Fact) {
        let f = self.f;
        self.mark(fact);
        while let Some(fact) = self.work.pop() {
            if let Fact::Value(inst) = fact {
                f.users(inst).for_each(|user| self.mark(Fact::Value(user)));
                if !f.is_used(inst) && f.op(inst).is_terminator() {
                    self.mark(Fact::Branch(f.block_of(inst)));
                }
                continue;
            }
            let mut next = *self.waiting_for(fact);
            while let Some((dependent, earlier)) = next.map(|at| self.dependents[at as usize]) {
                self.mark(dependent);
                next = earlier;
            }
        }
    }

    fn waiting_for(&mut self, fact: Fact) -> &mut Option<u32> {
        &mut self.waiting[self.found.node(fact) - self.found.inst_limit]
    }

    /// Says that `fact` diverges if `on` does, which is about a block.
    #[inline]
    fn depend(&mut self, on: Fact, fact: Fact) {
        if self.found.diverges(fact) {
            return;
        } else if self.found.diverges(on) {
            return self.diverge(fact);
        }
        let position = self.dependents.len() as u32;
        let earlier = self.waiting_for(on).replace(position);
        self.dependents.push((fact, earlier));
    }

    /// Makes each instruction depend on the loops that its operands come out of.
    fn follow_loop_exits(&mut self, insts: &[Inst]) {
        let (f, constructs) = (self.f, self.found.constructs.clone());
        for &inst in insts {
            if self.found.diverges(Fact::Value(inst)) {
                continue;
            }
            for def in f.args(inst).iter().filter_map(|arg| arg.local()) {
                for header in loops_left(f, &constructs, f.block_of(def), f.block_of(inst)) {
                    self.depend(Fact::Exit(header), Fact::Value(inst));
                }
            }
        }
    }

    fn follow_control(&mut self, structured: bool) {
        let (f, constructs) = (self.f, self.found.constructs.clone());
        let dominators = f.dominators();
        let (mut paths, mut exits) = (Climb::new(&dominators), Climb::new(&dominators));
        for &block in dominators.reverse_post_order() {
            let (mut entries, mut closes_cycle) = (0, false);
            for &pred in f.preds(block).iter().filter(|&&pred| dominators.is_reachable(pred)) {
                if constructs.position(pred) >= constructs.position(block) {
                    closes_cycle = true;
                    continue;
                }
                entries += 1;
                self.depend(Fact::Branch(pred), Fact::Path(block));
                if !self.found.diverges(Fact::Path(block)) {
                    paths.from(pred, dominators.parent(block), block, |on| {
                        self.depend(Fact::Path(on), Fact::Path(block))
                    });
                }
                for header in loops_left(f, &constructs, pred, block) {
                    self.depend(Fact::Branch(pred), Fact::Exit(header));
                    exits.from(pred, Some(header), header, |on| {
                        self.depend(Fact::Path(on), Fact::Exit(header))
                    });
                }
            }
            if closes_cycle && !(structured && f.is_loop_header(block)) {
                // Nothing says where invocations meet again in an unstructured cycle. A kernel's
                // loop is one even with a merge instruction.
                f.phis(block).for_each(|phi| self.diverge(Fact::Value(phi)));
            } else if entries > 1 {
                f.phis(block).for_each(|phi| self.depend(Fact::Path(block), Fact::Value(phi)));
            }
        }
    }
}

/// Walks up the dominator tree, skipping what the walks for the same owner have just seen.
struct Climb<'a> {
    dominators: &'a Dominators<Block>,
    seen_for: SideMap<Block, Option<Block>>,
}

impl<'a> Climb<'a> {
    fn new(dominators: &'a Dominators<Block>) -> Climb<'a> {
        Climb { dominators, seen_for: SideMap::default() }
    }

    fn from(&mut self, start: Block, top: Option<Block>, owner: Block, visit: impl FnMut(Block)) {
        std::iter::successors(Some(start), |&block| self.dominators.parent(block))
            .take_while(|&at| Some(at) != top && self.seen_for[at].replace(owner) != Some(owner))
            .for_each(visit);
    }
}

/// Whether the result can differ although the local operands do not.
fn is_source(f: &Function, g: &Globals, legality: &Legality, inst: Inst) -> bool {
    let follows_operands = match legality.effect(f, g, inst) {
        // Their coordinates may be relative to the fragment.
        _ if matches!(f.op(inst), Op::FragmentMaskFetchAMD | Op::FragmentFetchAMD) => false,
        Effect::Pure | Effect::Partial | Effect::Sample => {
            f.op(inst) != Op::Undef && legality.can_sink(f, g, inst)
        }
        Effect::Phi | Effect::Terminator => true,
        Effect::Load => {
            legality.is_constant_load(f, g, inst)
                && is_common_memory(g, &Address::of(f, g, f.as_load(inst).pointer()))
        }
        _ => false,
    };
    !follows_operands || f.args(inst).iter().any(|&arg| g.is_undef(arg))
}

/// Whether all invocations see the same memory at this read-only address.
pub(crate) fn is_common_memory(g: &Globals, address: &Address) -> bool {
    use StorageClass as S;
    match (address.class, address.root) {
        (S::Uniform | S::UniformConstant | S::StorageBuffer | S::PushConstant, _) => true,
        (S::Input, Root::Global(variable)) => matches!(
            g.decoration_value(variable, Decoration::BuiltIn).map(BuiltIn),
            Some(
                BuiltIn::WorkgroupId
                    | BuiltIn::NumWorkgroups
                    | BuiltIn::WorkgroupSize
                    | BuiltIn::NumSubgroups
            )
        ),
        _ => false,
    }
}
