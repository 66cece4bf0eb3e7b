//! The code that a copy of a loop consists of, and whether it can be copied.

use super::continues::Continues;
use super::{Obstacle, Survey, can_close};
use crate::prelude::*;
use crate::tools::budget::{Budget, Bulk, MAX_PHI_INPUTS};
use crate::tools::graph::edges::is_left_early;
use spirula_analysis::{Count, Trips, code_size};
use std::cell::OnceCell;

/// The most constructs that a transformation puts around a block: one for `continue`, and one to
/// choose between the copies or to break out of them.
const ADDED_DEPTH: u32 = 2;

/// A loop with everything up to the one block where its ways out meet. Unlike the natural loop, it
/// includes the blocks that only lead to a `break` or a `return`.
pub struct LoopBody {
    pub header: Block,
    /// The header first, and definitions before uses.
    pub blocks: Vec<Block>,
    pub size: u64,
    pub(super) inside: FxHashSet<Block>,
    pub(super) latch: Block,
    /// The blocks that jump to the exit.
    pub(super) breaks: SmallVec<[Block; 2]>,
    /// Whether one of them lies in a switch, and not in the code that [`Continues`] wraps.
    pub breaks_from_switch: bool,
    pub(super) continues: Option<Continues>,
    has_pointer_phi: bool,
    is_unique: bool,
    /// Whether it holds an instruction that is convergent or awaits others, once that has been asked.
    pub(super) is_convergent: OnceCell<bool>,
}

/// A conditional branch that ends a loop.
#[derive(Clone, Copy, Debug)]
pub struct Test {
    pub branch: Inst,
    /// The value of its condition that goes on with the loop.
    pub stays_on: bool,
    /// How often it passes before it fails, if that is always the same.
    pub passes: Option<u64>,
}

impl Test {
    pub fn of(f: &Function, trips: &Trips) -> Test {
        let passes = match trips.count {
            Count::Constant(count) if trips.decides => Some(count),
            _ => None,
        };
        let stays_on = f.succs(trips.test)[0] == trips.stay;
        Test { branch: f.terminator(trips.test), stays_on, passes }
    }

    pub fn passing(self) -> (Inst, bool) {
        (self.branch, self.stays_on)
    }

    pub fn failing(self) -> (Inst, bool) {
        (self.branch, !self.stays_on)
    }

    /// Its outcome in an iteration that is known to pass it.
    pub fn known_in(self, iteration: u64) -> Option<(Inst, bool)> {
        (iteration < self.passes?).then(|| self.passing())
    }
}

impl LoopBody {
    /// Takes time in the size of the loop.
    pub fn of(survey: &Survey, header: Block) -> Result<LoopBody, Obstacle> {
        let Survey { f, g, legality, .. } = *survey;
        let (blocks, exit) = match legality.features.structured {
            true => f
                .merge(header)
                .map(|to| (survey.f.constructs().blocks(f, header).to_vec(), to.block)),
            false => unstructured_blocks(survey, header),
        }
        .ok_or(Obstacle::Irregular)?;
        let inside: FxHashSet<Block> = blocks.iter().copied().collect();
        let from_inside = |block| f.preds(block).iter().copied().filter(|at| inside.contains(at));
        let mut latches = from_inside(header);
        let latch = latches.next().filter(|_| latches.next().is_none());
        let is_sealed = |&block: &Block| {
            let roles = [f.merge_of(block), f.continue_of(block)];
            // In a kernel, a merge instruction may name any block.
            let mut named = f
                .merge(block)
                .into_iter()
                .flat_map(|to| to.continue_target.into_iter().chain([to.block]));
            f.preds(block).iter().chain(roles.iter().flatten()).all(|at| inside.contains(at))
                && named.all(|to| to != header && inside.contains(&to))
        };
        let latch =
            latch.filter(|_| blocks[1..].iter().all(is_sealed)).ok_or(Obstacle::Irregular)?;
        if !can_close(f, g, legality, &blocks, |block| inside.contains(&block)) {
            return Err(Obstacle::Escapes);
        }
        let continue_target = f.merge(header).and_then(|merge| merge.continue_target);
        let joins = [header, exit].into_iter().chain(continue_target);
        let mut phi_types = joins.flat_map(|block| f.phis(block)).filter_map(|phi| f.ty(phi));
        // Without structure, the code on a way out may be where the invocations of all iterations
        // meet again, and they would not in its copies.
        let may_gather = |block| {
            let is_in_loop = |id| survey.nest.contains(id, block);
            !legality.features.structured && !survey.nest.headed_by(header).is_some_and(is_in_loop)
        };
        let is_unique = |&block: &Block| {
            f.insts(block).any(|at| {
                !legality.can_duplicate(f, at)
                    || (may_gather(block) && legality.is_collective(f, g, at))
            })
        };
        let mut body = LoopBody {
            header,
            size: code_size(f, &blocks).into(),
            latch,
            breaks: from_inside(exit).collect(),
            breaks_from_switch: false,
            continues: None,
            has_pointer_phi: phi_types.any(|ty| !legality.can_phi(g, ty)),
            is_unique: blocks.iter().any(is_unique),
            is_convergent: OnceCell::new(),
            blocks,
            inside,
        };
        if legality.features.structured {
            body.continues = Continues::find(survey, &body)?;
            let is_wrapped = |block| body.continues.as_ref().is_some_and(|it| it.wraps(block));
            body.breaks_from_switch =
                body.breaks.iter().any(|&at| !is_wrapped(at) && body.is_in_switch(survey, at));
        }
        Ok(body)
    }

    /// For a loop whose code will exist more than once.
    pub fn to_copy(survey: &Survey, header: Block) -> Result<LoopBody, Obstacle> {
        Some(LoopBody::of(survey, header)?).filter(|body| !body.is_unique).ok_or(Obstacle::Unique)
    }

    /// Pays for copies that have `growth` instructions in all.
    pub fn pay(&self, survey: &Survey, growth: u64, budget: &mut Budget) -> Result<(), Obstacle> {
        let (f, copies) = (survey.f, growth.div_ceil(self.size.max(1)));
        if survey.legality.features.structured {
            let depth =
                |&block| survey.f.constructs().depth(block) + u32::from(block == self.header);
            if !budget.allows_depth(self.blocks.iter().map(depth).max().unwrap_or(0) + ADDED_DEPTH)
            {
                return Err(Obstacle::TooDeep);
            }
        }
        if copies == 0 {
            return Ok(());
        }
        let exits = self.breaks.len() as u64;
        if (copies + 1) * exits > MAX_PHI_INPUTS as u64 {
            return Err(Obstacle::TooManyExits);
        }
        // Each way out gives an input to each phi there, and every value that escapes gets one.
        let escapes = |&inst: &Inst| f.users(inst).any(|user| !self.contains(f.block_of(user)));
        let escaping = self.blocks.iter().flat_map(|&block| f.insts(block)).filter(escapes).count();
        let phis = f.merge(self.header).map_or(0, |merge| f.phis(merge.block).count());
        let mut bulk = Bulk::of(f, self.blocks.iter().copied());
        bulk.operands += exits * (escaping + phis) as u64;
        if budget.spend(bulk.times(copies)) { Ok(()) } else { Err(Obstacle::ModuleBudget) }
    }

    /// Whether a jump out of the loop can be passed on by a flag.
    pub fn check_diversion(&self) -> Result<(), Obstacle> {
        if self.has_pointer_phi { Err(Obstacle::PointerPhi) } else { Ok(()) }
    }

    pub fn contains(&self, block: Block) -> bool {
        self.inside.contains(&block)
    }

    /// Whether a jump from the block leaves a switch inside the loop.
    pub(super) fn is_in_switch(&self, survey: &Survey, block: Block) -> bool {
        survey.f.op(survey.f.terminator(block)) == Op::Switch
            || (block != self.header
                && survey.f.constructs().enclosing_breakable(block) != Some(self.header))
    }

    /// The blocks that jump to the exit.
    pub fn breaks(&self) -> &[Block] {
        &self.breaks
    }

    /// The number of ways out of one iteration, the loop's test included.
    pub fn exits(&self) -> u64 {
        self.breaks.len() as u64
    }

    /// Whether the code runs straight to the exit once the test is decided in every iteration, so
    /// that copies of it need no construct to break out of.
    pub fn leaves_only_by(&self, survey: &Survey, test: Option<Test>) -> bool {
        let f = survey.f;
        let (Some(test), &[source]) = (test, &self.breaks[..]) else {
            return self.breaks.is_empty();
        };
        let block = f.block_of(test.branch);
        let leads_out = source == block
            || (source == f.succs(block)[usize::from(test.stays_on)]
                && f.preds(source) == [block]
                && f.succs(source).len() == 1);
        leads_out && !is_left_early(f, block) && self.is_on_spine(survey, block)
    }

    /// Whether the one jump to the exit is a plain branch that lies in no inner construct.
    pub fn ends_plainly(&self, survey: &Survey) -> bool {
        let is_plain =
            |&block: &Block| survey.f.succs(block).len() == 1 && self.is_on_spine(survey, block);
        self.breaks.len() <= 1 && self.breaks.iter().all(is_plain)
    }

    /// Whether the block lies in no construct inside the loop, also after [`Continues`] has added one.
    fn is_on_spine(&self, survey: &Survey, block: Block) -> bool {
        !self.continues.as_ref().is_some_and(|continues| continues.wraps(block))
            && (block == self.header || survey.f.constructs().enclosing(block) == Some(self.header))
    }
}

/// Without structure: what the header reaches before its merge block, or else its first exit.
fn unstructured_blocks(survey: &Survey, header: Block) -> Option<(Vec<Block>, Block)> {
    let (f, dominators) = (survey.f, survey.nest.dominators());
    // A second back edge may lie behind the merge block, where it would pass for a way in.
    survey.nest.latch(survey.nest.headed_by(header)?)?;
    let declared = f.merge(header).map(|merge| merge.block);
    let exit = declared
        .or_else(|| Some(survey.nest.exits(f, survey.nest.headed_by(header)?).next()?.1))?;
    let (mut blocks, mut next) = (vec![header], 0);
    let mut seen: FxHashSet<Block> = [header, exit].into_iter().collect();
    while let Some(&block) = blocks.get(next) {
        if !dominators.dominates(header, block) {
            return None;
        }
        blocks.extend(f.succs(block).iter().filter(|&&succ| seen.insert(succ)));
        next += 1;
    }
    blocks.sort_by_key(|&block| dominators.pre_order_index(block));
    let has_exit = exit != header && blocks.iter().any(|&block| f.succs(block).contains(&exit));
    (has_exit && !survey.nest.has_irreducible_cycle()).then_some((blocks, exit))
}
