//! Keeps a value that a loop stores to one place in a register, and stores it once afterwards.
//!
//! ```text
//! for (i = 0; i < n; i++)          if (0 < n) s = dst[id];
//!     dst[id] += src[i];     =>    for (i = 0; i < n; i++) s += src[i];
//!                                  if (0 < n) dst[id] = s;
//! ```
//!
//! Every iteration must store there, so that no store is added. Private memory is left to drivers,
//! which keep it in registers where they can.

use super::toolkit::{
    self, Editor, Gate, LoopBody, LoopPass, Obstacle, Plan, Prologue, Replay, Survey,
};
use super::wording::Wording;
use crate::prelude::*;
use crate::tools::unused::remove_unused;
use spirula_analysis::{Access, Accesses, Address, Dependences, Effect, Loop, registers};
use std::fmt;

/// The most stores of a loop that are looked at. Each is compared with all accesses.
const MAX_STORES: usize = 16;

pub fn promote_stores(f: &mut Function, g: &mut Globals, context: &mut Context) {
    let pass = Promote { explain: context.options.explain, room: toolkit::Headroom::new(context) };
    toolkit::run(f, g, context, pass, u64::MAX);
}

struct Promote {
    explain: bool,
    room: toolkit::Headroom,
}

struct Promotion {
    gate: Option<Gate>,
    places: Vec<Kept>,
    latch: Block,
    /// The blocks that jump to the exit, each with the loop's block that it is, or comes from.
    ways_out: Vec<(Block, Block)>,
    /// The position of each block in the loop.
    positions: FxHashMap<Block, usize>,
    /// The places in words, under `--explain`.
    names: Vec<String>,
}

/// One place in memory.
struct Kept {
    pointer: Replay,
    /// Its loads and stores, in order.
    accesses: Vec<Inst>,
    /// The block of the test that decides whether it is stored to at all.
    gate: Option<Block>,
    registers: u32,
}

impl LoopPass for Promote {
    const NAME: &'static str = "promote-stores";
    const REFUSAL: &'static str = "keeps its store to one place";
    type Change = Promotion;

    fn begin_round(&mut self, _: &Survey) {
        self.room.begin_round();
    }

    fn plan(&mut self, survey: &Survey, header: Block) -> Result<Plan<Promotion>, Obstacle> {
        let (Survey { f, nest, .. }, ev) = (survey, survey.evolution());
        let id = nest.headed_by(header).ok_or(Obstacle::NotAsked)?;
        let own = nest.own_blocks(id).flat_map(|block| f.insts(block));
        let stores: Vec<Inst> =
            own.filter(|&inst| is_candidate(survey, id, inst)).take(MAX_STORES).collect();
        if stores.is_empty() {
            return Err(Obstacle::NotAsked);
        }
        // Another invocation may be waiting for the store, or be told to look at it.
        if survey.communicates(id) {
            return Err(Obstacle::Communicates);
        }
        let body = LoopBody::of(survey, header)?;
        let ways_out = ways_out(survey, id, &body).ok_or(Obstacle::WorkOnExit)?;
        let dependences = survey.dependences();
        let all = Accesses::new(&ev, dependences.accesses(id));
        let (mut places, mut obstacle): (Vec<Kept>, _) = (Vec::new(), Obstacle::NotAsked);
        for store in stores {
            if places.iter().any(|place| place.accesses.contains(&store)) {
                continue;
            }
            let more: u32 = places.iter().map(|place| place.registers).sum();
            let found = Kept::of(survey, &dependences, &all, id, store)
                .and_then(|it| self.room.check(survey, id, more + it.registers).map(|()| it));
            match found {
                // One behind another test has its turn in the next round.
                Ok(place) if places.first().is_some_and(|first| first.gate != place.gate) => {}
                Ok(place) => places.push(place),
                Err(why) => obstacle = why,
            }
        }
        let gate = places.first().ok_or(obstacle)?.gate;
        let gate = gate.map(|test| Gate::of(survey, id, test)).transpose()?;
        let name = |place: &Kept| Wording::new(ev, id).deed(place.accesses[0]).object;
        let change = Promotion {
            gate,
            latch: nest.latch(id).ok_or(Obstacle::Irregular)?,
            ways_out,
            positions: nest.blocks(id).iter().copied().zip(0..).collect(),
            names: places.iter().filter(|_| self.explain).map(name).collect(),
            places,
        };
        Ok(Plan { body, growth: 0, change })
    }

    fn apply(editor: &mut Editor, body: LoopBody, change: Promotion) {
        let (_, exit) = editor.isolate(&body);
        let reads = change.places.iter().any(|place| editor.f.op(place.accesses[0]) == Op::Load);
        let prologue = Prologue::new(editor, &body, change.gate.as_ref(), reads);
        let after = prologue.epilogue(editor, exit);
        for place in &change.places {
            change.promote(editor, place, &prologue, exit, after);
        }
        let Editor { f, g, legality, .. } = editor;
        let accesses = || change.places.iter().flat_map(|place| &place.accesses);
        let pointers = accesses().filter_map(|&at| f.as_access(at).pointer().local()).collect();
        accesses().for_each(|&inst| f.remove(inst));
        remove_unused(f, g, legality, pointers);
    }
}

/// A plain store of a scalar or a vector to an invariant place that other invocations can see.
fn is_candidate(survey: &Survey, id: Loop, inst: Inst) -> bool {
    use StorageClass as S;
    let Survey { f, g, legality, .. } = *survey;
    if f.op(inst) != Op::Store {
        return false;
    }
    let (pointer, object) = (f.as_store(inst).pointer(), f.as_store(inst).object());
    let class = f.type_of(g, pointer).and_then(|ty| g.storage_class(ty));
    let is_shared = matches!(
        class,
        Some(S::StorageBuffer | S::Uniform | S::PhysicalStorageBuffer)
            | Some(S::Workgroup | S::CrossWorkgroup)
    );
    is_shared
        && f.type_of(g, object).is_some_and(|ty| survey.is_number(ty))
        && survey.evolution().is_invariant(id, pointer)
        && legality.is_plain_access(f, g, inst)
}

/// `None` if a way out does more than jump to the exit, since that code would run before the store.
fn ways_out(survey: &Survey, id: Loop, body: &LoopBody) -> Option<Vec<(Block, Block)>> {
    let Survey { f, g, legality, ref nest, .. } = *survey;
    let is_idle = |block| {
        let is_pure = |inst| matches!(legality.effect(f, g, inst), Effect::Pure | Effect::Phi);
        f.preds(block).len() == 1
            && f.succs(block).len() == 1
            && !body.contains(f.succs(block)[0])
            && f.insts_reversed(block).skip(1).all(is_pure)
    };
    let way = |(source, target)| match body.contains(target) {
        true => is_idle(target).then_some((target, source)),
        false => Some((source, source)),
    };
    let ways: Vec<_> = nest.exits(f, id).map(way).collect::<Option<_>>()?;
    (!ways.is_empty() && ways.iter().all(|way| body.breaks().contains(&way.0))).then_some(ways)
}

impl Kept {
    fn of(
        survey: &Survey,
        dependences: &Dependences,
        all: &Accesses,
        id: Loop,
        store: Inst,
    ) -> Result<Kept, Obstacle> {
        let (Survey { f, g, legality, nest, .. }, ev) = (survey, &dependences.ev);
        let pointer = f.as_store(store).pointer();
        let is_there = |inst| {
            matches!(f.op(inst), Op::Load | Op::Store)
                && ev.same_value(f.as_access(inst).pointer(), pointer)
        };
        let access = Access::of(ev, store, Some(id)).ok_or(Obstacle::NotAsked)?;
        if dependences.conflict(all, &access, |other, _| !is_there(other.inst)).is_some() {
            return Err(Obstacle::MayOverlap);
        }
        let accesses: Vec<Inst> = survey.insts(id).filter(|&inst| is_there(inst)).collect();
        let gate = Gate::before(survey, id, f.block_of(store))?;
        let is_seen = legality.stores_always_happen(&Address::of(f, g, pointer));
        for &inst in &accesses {
            let (block, is_store) = (f.block_of(inst), f.op(inst) == Op::Store);
            let is_gated = |test| nest.dominators().strictly_dominates(test, block);
            if !gate.is_none_or(is_gated) || (is_store && !nest.runs_every_iteration(id, block)) {
                return Err(Obstacle::Conditional);
            }
            if !is_store && !is_seen {
                return Err(Obstacle::HelperStore);
            }
            if legality.is_convergent(f, g, inst) {
                return Err(Obstacle::Immovable);
            }
            // A conversion with a rounding mode may be used by nothing but its store.
            let value = if is_store { f.as_store(inst).object().local() } else { Some(inst) };
            if value.is_some_and(|value| f.decor(value).has_others()) {
                return Err(Obstacle::NotAsked);
            }
        }
        let registers = f.as_store(store).object().local().map_or(0, |at| registers(f, g, at));
        let pointer = Replay::of_reached(survey, id, &[pointer], |_| false)?;
        Ok(Kept { pointer, accesses, gate, registers })
    }
}

impl Promotion {
    fn promote(
        &self,
        editor: &mut Editor,
        place: &Kept,
        before: &Prologue,
        exit: Block,
        after: At,
    ) {
        let f = &mut *editor.f;
        let stores = || place.accesses.iter().copied().filter(|&inst| f.op(inst) == Op::Store);
        let last_store = stores().last().expect("a place is found by its store");
        let ty = f.type_of(editor.g, f.as_store(last_store).object()).expect("a value has a type");
        let first = (f.op(place.accesses[0]) == Op::Load).then(|| {
            let pointer = before.replay(f, &place.pointer)[0];
            let load = f.insert_copy(before.end(), place.accesses[0]);
            f.set_arg(load, 0, pointer);
            // It stands in for other loads too.
            f.set_decor(load, f.decor(load).without(Decor::RELAXED_PRECISION));
            load.into()
        });
        let phi = before.carry(editor, ty, first);
        let f = &mut *editor.f;
        // Stores run in every iteration, so the order of the blocks tells which one ran last.
        let mut values: Vec<(usize, Value)> = vec![(0, phi.into())];
        let current = |values: &[(usize, Value)]| values[values.len() - 1].1;
        for &inst in &place.accesses {
            match f.op(inst) {
                Op::Load => f.replace(inst, current(&values)),
                _ => values.push((self.positions[&f.block_of(inst)], f.as_store(inst).object())),
            }
        }
        f.set_phi_input(phi, self.latch, current(&values));
        let result = f.insert_phi(exit, ty, &[]);
        for &(pred, source) in &self.ways_out {
            let done = values.partition_point(|value| value.0 <= self.positions[&source]);
            f.set_phi_input(result, pred, current(&values[..done]));
        }
        let pointer = place.pointer.emit(f, after, Vec::new())[0];
        let store = f.insert_copy(after, last_store);
        f.set_arg(store, 0, pointer);
        f.set_arg(store, 1, result);
    }
}

impl fmt::Display for Promotion {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "keeps {} in registers, and stores once afterwards", self.names.join(" and "))
    }
}
