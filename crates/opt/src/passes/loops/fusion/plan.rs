//! Decides whether two loops can be fused.

use super::gap::{Delayed, Gap};
use super::obstacle::Obstacle;
use super::outline::Outline;
use crate::prelude::*;
use spirula_analysis::{
    Access, Accesses, Constructs, Costs, Dependences, Evolution, Loop, Pressure, Range,
    occupancy_step, registers,
};
use spirula_spirv::LoopControl;
use std::cell::OnceCell;

/// How many phis of the first loop are searched for a counter of the second.
const MAX_PHIS_COMPARED: usize = 32;

/// The most registers that a fused loop may need.
#[derive(Clone, Copy, Debug)]
pub enum Limit {
    /// In 32-bit values of any kind.
    Strict(u32),
    /// In the registers of the cost model; or as many as one of the two needs already.
    ByCost { most: u32, heeds_occupancy: bool },
}

pub struct Plan {
    pub first: Outline,
    pub second: Outline,
    /// The instructions between the loops that go behind the fused one, in order.
    pub delayed: Vec<Inst>,
    /// Counters of the second loop, each with an equal one of the first.
    pub twins: FxHashMap<Inst, Inst>,
    /// The loop control of the fused loop.
    pub control: u32,
    pub registers: u32,
}

pub struct Planner<'a> {
    pub dependences: Dependences<'a>,
    constructs: Arc<Constructs>,
    /// With the cost model that it counts by, if any.
    pressure: OnceCell<(Pressure, Option<Costs>)>,
    /// The most registers that cost no occupancy.
    step: OnceCell<u32>,
    limit: Limit,
}

impl<'a> Planner<'a> {
    pub fn new(ev: Evolution<'a>, limit: Limit) -> Planner<'a> {
        let (dependences, constructs) = (Dependences::new(ev), ev.f.constructs());
        Planner { dependences, constructs, pressure: OnceCell::new(), step: OnceCell::new(), limit }
    }

    /// `None` if the loops are no neighbours.
    pub fn plan(&self, loops: [Loop; 2]) -> Option<Result<Plan, Obstacle>> {
        let gap = Gap::between(&self.dependences.ev, &self.constructs, loops)?;
        Some(self.outlines(loops).and_then(|outlines| self.check(outlines, &gap)))
    }

    pub fn have_same_count(&self, loops: [Loop; 2]) -> bool {
        let [first, second] = loops.map(|id| self.dependences.trips(id));
        first.zip(second).is_some_and(|(a, b)| self.dependences.ev.same_count(&a.count, &b.count))
    }

    fn outlines(&self, loops: [Loop; 2]) -> Result<[Outline; 2], Obstacle> {
        let outline = |id| {
            Outline::of(&self.dependences, &self.constructs, id)
                .map_err(|what| Obstacle::Outline(id, what))
        };
        let (first, second) = (outline(loops[0])?, outline(loops[1])?);
        let is_alike = first.tests_last() == second.tests_last();
        if is_alike && self.have_same_count(loops) {
            Ok([first, second])
        } else {
            Err(Obstacle::Counts)
        }
    }

    fn check(&self, [first, second]: [Outline; 2], gap: &Gap) -> Result<Plan, Obstacle> {
        let ev = &self.dependences.ev;
        let control = fused_control(ev.f, [first.header, second.header])?;
        let between = gap.insts(ev.f).map(|(inst, _)| inst);
        let mut all = self.insts(first.id).chain(between).chain(self.insts(second.id));
        if let Some(inst) = all.find(|&inst| ev.legality.may_end_invocation(ev.f, ev.g, inst)) {
            return Err(Obstacle::Ends(inst));
        }
        let accesses = Accesses::new(ev, self.dependences.accesses(first.id));
        let delayed = gap.delay(&self.dependences, first.id, &accesses)?;
        self.check_values([first, second], &delayed)?;
        self.check_memory([first, second], &accesses, &delayed)?;
        let twins = self.twins(first.header, second.header);
        let registers = self.check_pressure([first, second], gap, &accesses, &delayed, &twins)?;
        Ok(Plan { first, second, delayed: delayed.insts, twins, control, registers })
    }

    fn insts(&self, id: Loop) -> impl Iterator<Item = Inst> + '_ {
        let Evolution { f, nest, .. } = self.dependences.ev;
        nest.blocks(id).iter().flat_map(|&block| f.insts(block))
    }

    /// The second loop may use nothing that is ready only once the first is done.
    fn check_values(&self, [first, second]: [Outline; 2], late: &Delayed) -> Result<(), Obstacle> {
        let (ev, f) = (&self.dependences.ev, self.dependences.ev.f);
        for user in self.insts(second.id) {
            let may_be_start = f.op(user) == Op::Phi && f.block_of(user) == second.header;
            for def in f.args(user).iter().filter_map(|arg| arg.local()) {
                if late.set.contains(&def) {
                    return Err(Obstacle::ResultBetween(def));
                }
                if ev.nest.defines(f, first.id, def.into())
                    && (may_be_start || !ev.is_invariant(first.id, def.into()))
                {
                    return Err(Obstacle::Result(def));
                }
            }
        }
        Ok(())
    }

    /// A fused iteration runs the first head, the second head, the first tail and the second tail.
    fn check_memory(
        &self,
        [first, second]: [Outline; 2],
        accesses: &Accesses,
        delayed: &Delayed,
    ) -> Result<(), Obstacle> {
        let ev @ &Evolution { f, nest, .. } = &self.dependences.ev;
        let is_in_tail = |of: Outline, access: &Access| {
            nest.dominators().strictly_dominates(of.test, f.block_of(access.inst))
        };
        let own = OnceCell::new();
        // Until the last store, a place may hold the first loop's value where it held the second's.
        let is_never_read = |store: &Access| {
            let own = own.get_or_init(|| Accesses::new(ev, self.dependences.accesses(second.id)));
            self.dependences.conflict(own, store, |other, _| !is_plain_store(f, other)).is_none()
        };
        for access in self.dependences.accesses(second.id) {
            let is_overtaken = |other: &Access, distances: Range| {
                let (other_in_tail, in_tail) =
                    (is_in_tail(first, other), is_in_tail(second, &access));
                // The first head also runs once after the last tail.
                let has_last_word = || {
                    is_plain_store(f, other)
                        && (other_in_tail || !in_tail)
                        && self.stores_throughout(second.id, &access)
                        && is_never_read(&access)
                };
                distances.low < i128::from(other_in_tail && !in_tail) && !has_last_word()
            };
            if let Some(conflict) = self.dependences.conflict(accesses, &access, is_overtaken) {
                return Err(Obstacle::Reversed(access.inst, conflict));
            }
            if let Some(conflict) =
                self.dependences.conflict(&delayed.accesses, &access, |_, _| true)
            {
                return Err(Obstacle::ReversedBetween(access.inst, conflict));
            }
        }
        Ok(())
    }

    /// Whether every iteration stores to one place, so that only the last store there counts.
    fn stores_throughout(&self, id: Loop, access: &Access) -> bool {
        let (ev, f) = (&self.dependences.ev, self.dependences.ev.f);
        is_plain_store(f, access)
            && ev.nest.runs_every_iteration(id, f.block_of(access.inst))
            && ev.is_invariant(id, f.as_store(access.inst).pointer())
    }

    fn twins(&self, first: Block, second: Block) -> FxHashMap<Inst, Inst> {
        let (ev, f) = (&self.dependences.ev, self.dependences.ev.f);
        let counter = |phi| Some((phi, ev.counter(phi)?));
        let known: Vec<_> = f.phis(first).take(MAX_PHIS_COMPARED).filter_map(counter).collect();
        let twin = |phi| {
            let own = ev.counter(phi)?;
            let (twin, _) = known.iter().find(|(twin, other)| {
                (f.ty(*twin), f.decor(*twin)) == (f.ty(phi), f.decor(phi))
                    && ev.same_value(own.start, other.start)
                    && ev.equal(&own.step, &other.step)
            })?;
            Some((phi, *twin))
        };
        f.phis(second).filter_map(twin).collect()
    }

    fn check_pressure(
        &self,
        loops: [Outline; 2],
        gap: &Gap,
        accesses: &Accesses,
        delayed: &Delayed,
        twins: &FxHashMap<Inst, Inst>,
    ) -> Result<u32, Obstacle> {
        let Evolution { f, g, legality, nest } = self.dependences.ev;
        let (pressure, costs) = self.pressure.get_or_init(|| match self.limit {
            Limit::Strict(_) => (Pressure::new(f, g), None),
            Limit::ByCost { .. } => {
                let costs = Costs::new(f, g, legality);
                (costs.pressure(f, g), Some(costs))
            }
        });
        let registers = |inst| match costs {
            Some(costs) => costs.registers(f, g, inst),
            None => registers(f, g, inst),
        };
        let [first, second] = loops.map(|outline| pressure.of_loop(nest.blocks(outline.id)));
        let advanced = gap.insts(f).map(|(inst, _)| inst).filter(|inst| {
            !delayed.set.contains(inst) && pressure.is_live_into(*inst, loops[1].header)
        });
        let carried = f.phis(loops[1].header).filter(|phi| !twins.contains_key(phi));
        let more = advanced.chain(carried).map(registers).sum();
        let needed = first.fused(second, more).peak;
        let limit = match self.limit {
            Limit::Strict(limit) => limit,
            Limit::ByCost { most, heeds_occupancy } => {
                let step = *self.step.get_or_init(|| occupancy_step(pressure.peak()));
                let is_too_dear =
                    heeds_occupancy && needed > step && !self.reads_back(accesses, loops[1].id);
                if is_too_dear { step.min(most) } else { most }.max(first.peak).max(second.peak)
            }
        };
        if needed <= limit { Ok(needed) } else { Err(Obstacle::Registers { needed, limit }) }
    }

    /// Whether the second loop reads what the first has `written`. Fusion then saves loads, and often an
    /// array. Otherwise it saves only a counter and a test, which are not worth occupancy.
    fn reads_back(&self, written: &Accesses, second: Loop) -> bool {
        let is_met = |load| self.dependences.conflict(written, &load, |it, _| it.writes).is_some();
        self.dependences.accesses(second).filter(|access| !access.writes).any(is_met)
    }
}

fn is_plain_store(f: &Function, access: &Access) -> bool {
    f.op(access.inst) == Op::Store && !access.ordered
}

/// Keeps a hint to unroll or not to. Promises about dependences do not hold for the fused loop.
fn fused_control(f: &Function, headers: [Block; 2]) -> Result<u32, Obstacle> {
    const UNROLLING: u32 = LoopControl::Unroll.0 | LoopControl::DontUnroll.0;
    const COUNTED: u32 = LoopControl::PartialCount.0 | LoopControl::PeelCount.0;
    let [first, second] = headers.map(|header| f.merge(header).map_or(0, |merge| merge.control));
    match first | second {
        both if both & COUNTED != 0 || both & UNROLLING == UNROLLING => Err(Obstacle::Hints),
        both => Ok(both & UNROLLING),
    }
}
