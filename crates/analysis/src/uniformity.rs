//! Which values are the same for all invocations that compute them together.
//!
//! "All" is the whole workgroup or draw, so the answer serves barriers, subgroup operations and
//! derivatives alike. Divergence starts at inputs and at memory that can change, and spreads three
//! ways: to users; to the phis where the arms of a divergent branch meet; and to uses after a loop
//! that invocations leave in different iterations.

use crate::{Address, Analyses, Constructs, Effect, Legality, Root};
use spirula_graph::{Digraph, Dominators, Entity, EntitySet, SideMap};
use spirula_ir::{Block, Function, Globals, Inst, Value, ViewsAt};
use spirula_spirv::{BuiltIn, Decoration, Op, StorageClass};
use std::sync::Arc;

/// Something that can differ between invocations.
#[derive(Clone, Copy)]
enum Fact {
    /// A result, or the choice of a terminator.
    Value(Inst),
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
        let mut this = Uniformity {
            constructs: f.constructs(),
            inst_limit: f.inst_limit(),
            block_limit: f.block_limit(),
            divergent: EntitySet::default(),
        };
        // The last node is the source of all divergence.
        let source = (this.inst_limit + 2 * this.block_limit) as u32;
        let mut edges = Vec::with_capacity(2 * f.size());
        let mut depend = |on: Option<Fact>, fact: Fact| {
            edges.push((on.map_or(source, |on| this.node(on)), this.node(fact)))
        };
        for inst in f.all_insts() {
            if is_source(inst) {
                depend(None, Fact::Value(inst));
                continue;
            }
            for def in f.args(inst).iter().filter_map(|arg| arg.local()) {
                let left = this.loops_left(f, f.block_of(def), f.block_of(inst));
                left.for_each(|header| depend(Some(Fact::Exit(header)), Fact::Value(inst)));
                depend(Some(Fact::Value(def)), Fact::Value(inst));
            }
        }
        this.control_dependences(f, legality.features.structured, &mut depend);
        let graph = Digraph::from_edges(source as usize + 1, edges.iter().copied());
        graph.extend_post_order(source, &mut this.divergent, &mut Vec::new());
        this
    }

    /// Whether all invocations that run `block` together see the same `value` there.
    pub fn is_uniform(&self, f: &Function, g: &Globals, value: Value, block: Block) -> bool {
        let Value::Local(def) = value else { return !g.is_undef(value) };
        let is_known = |block: Block| block.index() < self.block_limit;
        def.index() < self.inst_limit
            && is_known(block)
            && is_known(f.block_of(def))
            && !self.diverges(Fact::Value(def))
            && !self
                .loops_left(f, f.block_of(def), block)
                .any(|header| self.diverges(Fact::Exit(header)))
    }

    /// Whether an instruction that is no newer than the snapshot is uniform where it stands.
    pub(crate) fn is_defined_uniformly(&self, inst: Inst) -> bool {
        !self.diverges(Fact::Value(inst))
    }

    /// Whether all invocations that run the block's immediate dominator together go on to run the
    /// block together, or none does.
    pub fn is_entered_together(&self, f: &Function, dominator: Block, block: Block) -> bool {
        let mut left = self.loops_left(f, dominator, block);
        block.index() < self.block_limit
            && !self.diverges(Fact::Path(block))
            && !left.any(|header| self.diverges(Fact::Exit(header)))
    }

    fn diverges(&self, fact: Fact) -> bool {
        self.divergent.contains(self.node(fact))
    }

    fn node(&self, fact: Fact) -> u32 {
        (match fact {
            Fact::Value(inst) => inst.index(),
            Fact::Path(block) => self.inst_limit + block.index(),
            Fact::Exit(header) => self.inst_limit + self.block_limit + header.index(),
        }) as u32
    }

    /// The headers of the loops around `from` that are not around `to`.
    fn loops_left(&self, f: &Function, from: Block, to: Block) -> impl Iterator<Item = Block> {
        let innermost =
            if f.is_loop_header(from) { Some(from) } else { self.constructs.enclosing_loop(from) };
        std::iter::successors(innermost, |&header| self.constructs.enclosing_loop(header))
            .take_while(move |&header| !self.constructs.contains(f, header, to))
    }

    fn control_dependences(
        &self,
        f: &Function,
        structured: bool,
        depend: &mut impl FnMut(Option<Fact>, Fact),
    ) {
        let dominators = f.dominators();
        let (mut paths, mut exits) = (Climb::new(&dominators), Climb::new(&dominators));
        for &block in dominators.reverse_post_order() {
            let (mut entries, mut closes_cycle) = (0, false);
            for &pred in f.preds(block).iter().filter(|&&pred| dominators.is_reachable(pred)) {
                if self.constructs.position(pred) >= self.constructs.position(block) {
                    closes_cycle = true;
                    continue;
                }
                entries += 1;
                let branch = Some(Fact::Value(f.terminator(pred)));
                depend(branch, Fact::Path(block));
                paths.from(pred, dominators.parent(block), block, |on| {
                    depend(Some(Fact::Path(on)), Fact::Path(block))
                });
                for header in self.loops_left(f, pred, block) {
                    depend(branch, Fact::Exit(header));
                    exits.from(pred, Some(header), header, |on| {
                        depend(Some(Fact::Path(on)), Fact::Exit(header))
                    });
                }
            }
            for phi in f.phis(block) {
                if closes_cycle && !(structured && f.is_loop_header(block)) {
                    // Nothing says where invocations meet again in an unstructured cycle. A
                    // kernel's loop is one even with a merge instruction.
                    depend(None, Fact::Value(phi));
                } else if entries > 1 {
                    depend(Some(Fact::Path(block)), Fact::Value(phi));
                }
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
