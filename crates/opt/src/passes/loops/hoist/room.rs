//! How many registers hoisting may take in each loop.
//!
//! A hoisted value is live throughout its loop. That is free up to the function's next loss of
//! occupancy. Only a value that saves much work for each of its registers is worth going past it.

use crate::Tune;
use crate::passes::loops::toolkit::Survey;
use crate::prelude::*;
use spirula_analysis::{Loop, occupancy_step};
use std::cell::OnceCell;

/// The least work in each iteration that a register must save to be worth occupancy: a load, a
/// transcendental function, or more than the multiplication and addition that make one instruction.
const DEAR_WORK: u32 = 3;
/// Mobile GPUs lose occupancy sooner, and take uniform expressions out of loops themselves.
const DEAR_WORK_ON_MOBILE: u32 = 8;
/// An operand with more uses is taken to stay live.
const MAX_USES_COUNTED: usize = 16;

/// What the options say about registers.
#[derive(Clone, Copy)]
pub struct Limit {
    pub registers: u32,
    pub tune: Option<Tune>,
}

/// The limit that an instruction would pass.
#[derive(Clone, Copy, Debug)]
pub enum Shortage {
    /// `--max-registers`.
    Limit(u32),
    Occupancy(u32),
}

/// The pressure in a loop takes two walks over the function, so it is not asked for until a move adds
/// to it. Uniform values do not, and nor do those that free their operands.
pub struct Room<'a> {
    survey: &'a Survey<'a>,
    limit: Limit,
    moves: Vec<(Inst, Loop)>,
    step: OnceCell<u32>,
    /// Each loop's peak pressure before hoisting.
    peaks: SideMap<Loop, Option<u32>>,
    /// What has been hoisted so far adds to that.
    added: SideMap<Loop, i32>,
    /// How many uses of a value have not left the loop.
    uses_left: FxHashMap<(Loop, Inst), usize>,
    /// The invariants that are worth occupancy, and those that they are computed from.
    dear: OnceCell<EntitySet<Inst>>,
}

impl<'a> Room<'a> {
    /// `moves` is all that could be hoisted, operands first.
    pub fn new(survey: &'a Survey<'a>, limit: Limit, moves: &[(Inst, Loop)]) -> Room<'a> {
        let (step, peaks, added, uses_left, dear) = Default::default();
        Room { survey, limit, moves: moves.to_vec(), step, peaks, added, uses_left, dear }
    }

    /// Forgets what has been taken.
    pub fn clear(&mut self) {
        (self.added, self.uses_left) = Default::default();
    }

    /// Counts the result as live throughout the loop, in place of the operands that it is the last
    /// to use.
    pub fn take(&mut self, id: Loop, inst: Inst) -> Result<(), Shortage> {
        let (Survey { f, g, .. }, costs) = (self.survey, self.survey.costs());
        let mut operands: SmallVec<[Inst; 4]> =
            f.args(inst).iter().filter_map(|arg| arg.local()).collect();
        operands.sort_unstable();
        let mut change = costs.registers(f, g, inst) as i32;
        for uses in operands.chunk_by(|a, b| a == b) {
            if *self.uses_left(id, uses[0]) == uses.len() {
                change -= costs.registers(f, g, uses[0]) as i32;
            }
        }
        let added = self.added[id].saturating_add(change);
        if change > 0 {
            self.check(id, inst, added)?;
        }
        self.added[id] = added;
        for def in operands {
            let left = self.uses_left(id, def);
            *left = left.saturating_sub(1);
        }
        Ok(())
    }

    /// Whether `inst` may bring the loop to `added` more registers than it had.
    fn check(&mut self, id: Loop, inst: Inst, added: i32) -> Result<(), Shortage> {
        let (survey, pressure) = (self.survey, self.survey.pressure());
        let peak = || pressure.of_loop(survey.nest.blocks(id)).peak;
        let needed = self.peaks[id].get_or_insert_with(peak).saturating_add_signed(added);
        if needed > self.limit.registers {
            return Err(Shortage::Limit(self.limit.registers));
        }
        let step = *self.step.get_or_init(|| occupancy_step(pressure.peak()));
        let least =
            if self.limit.tune == Some(Tune::Mobile) { DEAR_WORK_ON_MOBILE } else { DEAR_WORK };
        let dear = || self.dear.get_or_init(|| find_dear(survey, &self.moves, least));
        if needed > step && !dear().contains(inst) {
            return Err(Shortage::Occupancy(step));
        }
        Ok(())
    }

    fn uses_left(&mut self, id: Loop, def: Inst) -> &mut usize {
        let count = || match self.survey.f.uses(def).take(MAX_USES_COUNTED + 1).count() {
            count if count > MAX_USES_COUNTED => usize::MAX,
            count => count,
        };
        self.uses_left.entry((id, def)).or_insert_with(count)
    }
}

fn find_dear(survey: &Survey, moves: &[(Inst, Loop)], least: u32) -> EntitySet<Inst> {
    let (Survey { f, g, nest, .. }, costs) = (survey, survey.costs());
    let operands = |inst| f.args(inst).iter().filter_map(|arg| arg.local());
    // The work of an invariant, and of the invariants that nothing else needs.
    let mut saved: SideMap<Inst, u32> = SideMap::default();
    for &(inst, _) in moves {
        let own = operands(inst).filter(|&def| f.single_use(def).is_some());
        saved[inst] = own.map(|def| saved[def]).fold(costs.work(f, g, inst), u32::saturating_add);
    }
    let (mut dear, mut prices) = (EntitySet::default(), SideMap::<Loop, Option<u32>>::default());
    for &(inst, outermost) in moves.iter().rev() {
        let id = nest.loop_of(f.block_of(inst)).unwrap_or(outermost);
        let pays =
            |price: u32| saved[inst] >= price.saturating_mul(costs.registers(f, g, inst).max(1));
        // The price takes a walk over the loop.
        let mut price = || *prices[id].get_or_insert_with(|| price_of_register(survey, id));
        if dear.contains(inst) || (pays(least) && pays(price())) {
            dear.insert(inst);
            operands(inst).for_each(|def| _ = dear.insert(def));
        }
    }
    dear
}

/// One more register costs a share of the occupancy, and so must save a like share of the loop's work.
/// A third of it will do, since occupancy matters only while the loop waits for memory.
fn price_of_register(survey: &Survey, id: Loop) -> u32 {
    let Survey { f, g, nest, .. } = survey;
    let insts = nest.own_blocks(id).flat_map(|block| f.insts(block));
    let work = insts.map(|inst| survey.costs().work(f, g, inst)).fold(0, u32::saturating_add);
    work / 3 / occupancy_step(survey.pressure().of_loop(nest.blocks(id)).peak)
}
