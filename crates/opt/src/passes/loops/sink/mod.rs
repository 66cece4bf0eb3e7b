//! Moves values down to where they are needed.
//!
//! ```text
//! x = u.scale * 2;             if (c) {
//! if (c) use(x);        =>         x = u.scale * 2;
//!                                  use(x);
//!                              }
//! ```
//!
//! Users move before their operands, so a whole expression follows in one walk.

mod hazards;
mod ranges;
mod remarks;

use crate::prelude::*;
use hazards::Hazards;
use remarks::Outcomes;
use spirula_analysis::{Address, Costs, Evolution, Legality, Liveness, LoopNest};
use std::cell::OnceCell;

/// How far up the dominator tree a block above all uses is looked for.
const MAX_CLIMB: usize = 64;
/// How many instructions after a load are searched for one of a neighbouring element.
const NEIGHBOUR_WINDOW: usize = 32;
/// How many elements a driver reads in one access.
const WIDEST_ACCESS: u64 = 4;

/// Why a value stays although only a later block needs it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Obstacle {
    Fixed,
    Overwritten,
    Near,
    LeavesLoop,
    SeenByOthers,
    Registers,
    SharedHandle,
    Neighbour,
    Latency,
}

/// Sinks all that it safely can.
pub fn sink_all(f: &mut Function, g: &mut Globals, context: &mut Context) {
    sink_values(f, g, context, false);
}

/// For the recipes. It also leaves the reads that a GPU is better off starting early, or together.
pub fn sink(f: &mut Function, g: &mut Globals, context: &mut Context) {
    sink_values(f, g, context, true);
}

fn sink_values(f: &mut Function, g: &Globals, context: &mut Context, heeds_latency: bool) {
    if f.succs(f.entry()).is_empty() {
        return;
    }
    let nest = f.loops();
    if nest.has_irreducible_cycle() {
        return;
    }
    let legality = &context.legality;
    let hazards = Hazards::new(g, legality, &nest);
    let (liveness, costs) = Default::default();
    let sinker = Sinker { g, legality, nest: &nest, hazards, heeds_latency, liveness, costs };
    let dominators = nest.dominators();
    let mut last_arrival: SideMap<Block, Option<Inst>> = SideMap::default();
    let mut remarks = Vec::new();
    for &block in dominators.reverse_post_order().iter().rev() {
        let is_leaf = dominators.subtree(block).len() == 1;
        let mut next = f.previous_inst(f.terminator(block)).filter(|_| !is_leaf);
        let mut outcomes = Outcomes::default();
        while let Some(inst) = next.filter(|&inst| f.op(inst) != Op::Phi) {
            next = f.previous_inst(inst);
            let Some(target) = sinker.latest_block(f, inst) else { continue };
            let verdict = sinker.check(f, inst, target);
            if verdict.is_ok() {
                let at = last_arrival[target].replace(inst).map_or(At::Start(target), At::Before);
                f.move_inst(inst, at);
            }
            outcomes.add(inst, verdict);
        }
        if context.options.explain {
            remarks.push(outcomes.remarks(Evolution::new(f, g, legality, &nest), block));
        }
    }
    context.remarks.extend(remarks.into_iter().rev().flatten());
}

struct Sinker<'a> {
    g: &'a Globals,
    legality: &'a Legality,
    nest: &'a LoopNest,
    hazards: Hazards<'a>,
    heeds_latency: bool,
    /// One snapshot serves throughout: each move would outdate the cached one.
    liveness: OnceCell<Arc<Liveness>>,
    costs: OnceCell<Costs>,
}

impl Sinker<'_> {
    fn check(&self, f: &Function, inst: Inst, target: Block) -> Result<(), Obstacle> {
        self.may_move(f, inst, target)?;
        if !self.legality.stays_with_users(f, self.g, inst) {
            self.check_registers(f, inst, target)?;
        }
        if self.heeds_latency && self.precedes_neighbour(f, inst) {
            return Err(Obstacle::Neighbour);
        }
        Ok(())
    }

    /// Whether it loads a computed element of an array, and a load that stays reads one next to it.
    fn precedes_neighbour(&self, f: &Function, inst: Inst) -> bool {
        let element = |inst: Inst| {
            let mut array = Address::of(f, self.g, f.arg(f.def(inst.into(), Op::Load)?, 0));
            let index = array.path.pop().filter(|index| index.local().is_some())?;
            Some((array, index))
        };
        let Some((array, index)) = element(inst) else { return false };
        let ev = Evolution::new(f, self.g, self.legality, self.nest);
        let later = std::iter::successors(f.next_inst(inst), |&inst| f.next_inst(inst));
        (later.take(NEIGHBOUR_WINDOW).filter_map(element))
            .filter(|(other, _)| *other == array)
            .filter_map(|(_, other)| ev.difference(&ev.affine(index)?, &ev.affine(other)?))
            .any(|gap| gap.unsigned_abs() < WIDEST_ACCESS)
    }

    /// The last block that dominates all uses and lies in no further loop, if that is another one.
    fn latest_block(&self, f: &Function, inst: Inst) -> Option<Block> {
        let (home, dominators) = (f.block_of(inst), self.nest.dominators());
        let (mut first, mut last) = (usize::MAX, 0);
        for found in f.uses(inst) {
            let block = Some(f.use_block(found)).filter(|&block| block != home)?;
            let index = dominators.pre_order_index(block)?;
            (first, last) = (first.min(index), last.max(index));
        }
        let (&first, last) = (dominators.pre_order().get(first)?, dominators.pre_order()[last]);
        let mut block = std::iter::successors(Some(first), |&block| dominators.parent(block))
            .take(MAX_CLIMB)
            .find(|&block| dominators.dominates(block, last))?;
        // A cross-compiler prints a continue target as the increment of its `for`.
        if block != home && (f.continue_of(block).is_some() || is_empty_shared_case(f, block)) {
            block = dominators.parent(block)?;
        }
        while let Some(id) = self.nest.loop_of(block).filter(|&id| !self.nest.contains(id, home)) {
            block = dominators.parent(self.nest.header(id))?;
        }
        (block != home).then_some(block)
    }

    fn may_move(&self, f: &Function, inst: Inst, target: Block) -> Result<(), Obstacle> {
        let is_arithmetic = || {
            let operands = f.args(inst).iter().filter_map(|&arg| f.type_of(self.g, arg));
            operands.chain(f.ty(inst)).all(|ty| self.legality.is_plain_data(self.g, ty))
        };
        let home = self.nest.loop_of(f.block_of(inst));
        // A pointer or a handle cannot be carried out of a loop in a phi.
        if home.is_some_and(|id| !self.nest.contains(id, target)) && !is_arithmetic() {
            return Err(Obstacle::LeavesLoop);
        }
        self.hazards.check(f, inst, target)?;
        if self.heeds_latency && self.is_better_early(f, inst, target) {
            return Err(Obstacle::Latency);
        }
        Ok(())
    }

    /// A read that starts early is done by the time that it is needed. So one of a resource moves only
    /// into a branch, which may skip it, and one of an input is too cheap even for that.
    fn is_better_early(&self, f: &Function, inst: Inst, target: Block) -> bool {
        if self.legality.reads_resource(f, self.g, inst) {
            let constructs = f.constructs();
            return constructs.depth(target) <= constructs.depth(f.block_of(inst));
        }
        f.op(inst) == Op::Load
            && Address::of(f, self.g, f.as_load(inst).pointer()).class == StorageClass::Input
    }
}

/// Whether the block is a case that does nothing and that another falls into. While it stays empty,
/// the fall-through can become a `break`, which naga needs to write WGSL.
fn is_empty_shared_case(f: &Function, block: Block) -> bool {
    // It is asked for each value, so the block's phis are not walked.
    let end = f.terminator(block);
    f.op(end) == Op::Branch
        && f.previous_inst(end).is_none_or(|last| f.op(last) == Op::Phi)
        && f.preds(block).len() > 1
        && f.merge_of(block).is_none()
        && f.preds(block).iter().any(|&pred| f.op(f.terminator(pred)) == Op::Switch)
}
