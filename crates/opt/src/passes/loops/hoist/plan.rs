//! Decides how many loops each instruction leaves.

use super::entry::{self, EntryTest};
use super::room::{Limit, Room, Shortage};
use crate::Budget;
use crate::passes::loops::toolkit::{Certain, Survey};
use crate::prelude::*;
use spirula_analysis::{
    Access, Accesses, Address, Conflict, Dependences, Evolution, Loop, LoopNest, Place, Touch,
};

/// Why an instruction with invariant operands stays in a loop.
#[derive(Clone, Copy, Debug)]
pub enum Obstacle {
    Overwritten(Conflict),
    Guarded,
    Registers(Shortage),
    NoPreheader,
}

/// What is found out about a loop when it is first needed.
#[derive(Clone, Default)]
pub struct Facts {
    writes: Option<Accesses>,
    /// Its entry test if it has one, with what is certain once that has passed.
    entry: Option<Option<(EntryTest, Certain)>>,
    /// The first instruction that each kind of obstacle held back.
    pub refusals: Vec<(Inst, Obstacle)>,
}

/// Where an instruction that leaves a loop may stand.
enum Exit {
    BeforeLoop,
    BehindTest,
}

#[derive(Clone, Copy)]
struct Candidate {
    inst: Inst,
    /// Its block, or the header of the last loop that it has left.
    from: Block,
    /// Whether no operands that it can have make it undefined behaviour, or a race.
    is_total: bool,
}

impl Candidate {
    /// Whether it may run wherever what is `certain` in the loop does.
    fn may_run_on_entry<'a>(
        self,
        survey: &Survey,
        id: Loop,
        certain: impl Fn() -> &'a Certain,
    ) -> bool {
        let (Survey { f, g, legality, .. }, header) = (survey, survey.nest.header(id));
        // On the way to an inner loop's `break`, each invocation may be there at another time.
        let keeps_company = || {
            !legality.is_convergent(f, g, self.inst)
                || self.from == header
                || survey.f.constructs().enclosing_loop(self.from) == Some(header)
        };
        let is_accessed = |address: &Address| certain().accesses(g, address);
        (self.is_total && legality.can_lose_guard(f, g, self.inst, is_accessed))
            || (certain().runs(self.from) && keeps_company())
    }
}

/// The loops that an instruction in `block` leaves on its way out of `outermost`, inner ones first.
pub fn loops_left(nest: &LoopNest, block: Block, outermost: Loop) -> impl Iterator<Item = Loop> {
    std::iter::successors(nest.loop_of(block), |&id| nest.parent(id))
        .take_while(move |&id| nest.encloses(outermost, id))
}

pub struct Planner<'a> {
    survey: &'a Survey<'a>,
    pub dependences: &'a Dependences<'a>,
    limit: Option<Limit>,
    may_add_blocks: bool,
    /// The outermost loop that each instruction leaves.
    leaves: SideMap<Inst, Option<Loop>>,
    /// The instructions that leave that loop only as far as behind its entry test.
    behind_test: EntitySet<Inst>,
    /// The loops that get such a test.
    pub wrapped: EntitySet<Loop>,
    pub facts: SideMap<Loop, Facts>,
    /// `None` while registers do not count.
    room: Option<Room<'a>>,
    budget: &'a Budget,
    is_shallow: Option<bool>,
}

impl<'a> Planner<'a> {
    pub fn new(
        survey: &'a Survey<'a>,
        dependences: &'a Dependences<'a>,
        limit: Option<Limit>,
        may_add_blocks: bool,
        budget: &'a Budget,
    ) -> Planner<'a> {
        Planner {
            survey,
            dependences,
            limit,
            may_add_blocks,
            budget,
            leaves: SideMap::sized(survey.f.inst_limit()),
            behind_test: EntitySet::default(),
            wrapped: EntitySet::default(),
            facts: SideMap::default(),
            room: None,
            is_shallow: None,
        }
    }

    /// Each instruction that moves, operands first, with the outermost loop that it leaves. With
    /// `only` some blocks, no loop is wrapped: that would keep it from being fused.
    pub fn plan(&mut self, only: Option<&EntitySet<Block>>) -> Vec<(Inst, Loop)> {
        let Evolution { f, g, legality, nest } = self.dependences.ev;
        let (mut moves, invariants) = self.first_walk(only);
        // What an instruction is worth depends on the invariants that it leads to, so registers count
        // only once all of those are known.
        if let Some(limit) = self.limit.filter(|_| !moves.is_empty()) {
            let mut room = Room::new(self.survey, limit, &moves);
            let fits = moves.iter().all(|&(inst, outermost)| {
                let mut left = loops_left(nest, f.block_of(inst), outermost);
                left.all(|id| room.take(id, inst).is_ok())
            });
            if !fits {
                self.room = Some(room);
                moves = self.walk_again(&invariants);
            }
        }
        // A test costs a branch and a phi for each result. A read of a resource is worth that; an
        // address or a division is not. An address comes before its read, hence the second walk.
        let worthy: EntitySet<Loop> = (self.moves_behind_tests(&moves))
            .filter(|&(inst, _)| only.is_none() && legality.reads_resource(f, g, inst))
            .map(|(_, id)| id)
            .collect();
        if self.moves_behind_tests(&moves).any(|(_, id)| !worthy.contains(id)) {
            for id in nest.loops().filter(|&id| !worthy.contains(id)) {
                self.facts[id].entry = Some(None);
            }
            moves = self.walk_again(&invariants);
        }
        self.wrapped = self.moves_behind_tests(&moves).map(|(_, id)| id).collect();
        moves
    }

    fn moves_behind_tests(&self, moves: &[(Inst, Loop)]) -> impl Iterator<Item = (Inst, Loop)> {
        moves.iter().copied().filter(|&(inst, _)| self.behind_test.contains(inst))
    }

    /// The tests that the plan needs.
    pub fn into_entry_tests(mut self) -> FxHashMap<Loop, EntryTest> {
        let test = |id| Some((id, self.facts[id].entry.take()??.0));
        self.wrapped.iter().filter_map(test).collect()
    }

    /// The moves, and all instructions whose operands are invariant in their innermost loop.
    fn first_walk(&mut self, only: Option<&EntitySet<Block>>) -> (Vec<(Inst, Loop)>, Vec<Inst>) {
        let Evolution { f, nest, .. } = self.dependences.ev;
        let (mut moves, mut invariants) = (Vec::new(), Vec::new());
        let blocks = nest.children(None).flat_map(|id| nest.blocks(id));
        for &block in blocks.filter(|&&block| only.is_none_or(|only| only.contains(block))) {
            let Some(innermost) = nest.loop_of(block) else { continue };
            for inst in f.insts(block) {
                let is_fixed = matches!(f.op(inst), Op::Phi | Op::Branch);
                if !is_fixed && self.is_invariant(innermost, inst) {
                    invariants.push(inst);
                    self.leaves[inst] = self.outermost(inst, block);
                    moves.extend(self.leaves[inst].map(|id| (inst, id)));
                }
            }
        }
        (self.without_idle_handles(moves), invariants)
    }

    /// A later walk has more obstacles, so nothing else has become invariant.
    fn walk_again(&mut self, invariants: &[Inst]) -> Vec<(Inst, Loop)> {
        let Evolution { f, nest, .. } = self.dependences.ev;
        nest.loops().for_each(|id| self.facts[id].refusals.clear());
        self.behind_test = EntitySet::default();
        if let Some(room) = &mut self.room {
            room.clear();
        }
        let mut moves = Vec::new();
        for &inst in invariants {
            self.leaves[inst] = self.outermost(inst, f.block_of(inst));
            moves.extend(self.leaves[inst].map(|id| (inst, id)));
        }
        self.without_idle_handles(moves)
    }

    fn without_idle_handles(&mut self, mut moves: Vec<(Inst, Loop)>) -> Vec<(Inst, Loop)> {
        let Evolution { f, g, legality, .. } = self.dependences.ev;
        // An image or a sampler moves only to serve a user that does.
        for &(inst, _) in moves.iter().rev() {
            let is_wanted = || f.users(inst).any(|user| self.leaves[user].is_some());
            if legality.stays_with_users(f, g, inst) && !is_wanted() {
                self.leaves[inst] = None;
            }
        }
        moves.retain(|&(inst, _)| self.leaves[inst].is_some());
        moves
    }

    /// Whether all operands will be available before the loop.
    #[inline]
    fn is_invariant(&self, id: Loop, inst: Inst) -> bool {
        let Evolution { f, nest, .. } = self.dependences.ev;
        f.args(inst).iter().filter_map(|arg| arg.local()).all(|def| {
            !nest.contains(id, f.block_of(def))
                || self.leaves[def].is_some_and(|left| nest.encloses(left, id))
        })
    }

    fn outermost(&mut self, inst: Inst, block: Block) -> Option<Loop> {
        let ev = self.dependences.ev;
        let Evolution { f, g, legality, nest } = ev;
        let innermost = nest.loop_of(block).filter(|&id| self.is_invariant(id, inst))?;
        let mut load = match legality.can_sink(f, g, inst) {
            true => None,
            false if !matches!(legality.touch(f, g, inst), Touch::Load(_) | Touch::ImageRead) => {
                return None;
            }
            false if legality.is_collective(f, g, inst) => return None,
            false => Some(Access::of(&ev, inst, None)?),
        };
        // An extra load from shared memory could race with another invocation's store.
        let is_private = |load: &Access| matches!(&load.place, Place::At(at) if at.is_private());
        let is_total = load.as_ref().is_none_or(is_private)
            && (legality.is_total(f, g, inst)
                || self.stays_in_bounds(inst, nest.header(innermost)));
        let (mut left, mut from) = (None, block);
        for id in std::iter::successors(Some(innermost), |&id| nest.parent(id)) {
            if left.is_some() && !self.is_invariant(id, inst) {
                break;
            }
            load = load.and_then(|_| Access::of(&ev, inst, Some(id)));
            match self.leave(Candidate { inst, from, is_total }, id, load.as_ref()) {
                Ok(Exit::BeforeLoop) => (left, from) = (Some(id), nest.header(id)),
                Ok(Exit::BehindTest) => {
                    self.behind_test.insert(inst);
                    return Some(id);
                }
                Err(obstacle) => {
                    self.refuse(id, inst, obstacle);
                    break;
                }
            }
        }
        left
    }

    /// Takes an instruction out of one more loop. `load` is what it reads, if that can change.
    fn leave(&mut self, it: Candidate, id: Loop, load: Option<&Access>) -> Result<Exit, Obstacle> {
        if let Some(obstacle) = load.and_then(|load| self.overwritten(id, load)) {
            return Err(obstacle);
        }
        let survey = self.survey;
        let exit = if it.may_run_on_entry(survey, id, || survey.certain(id)) {
            Exit::BeforeLoop
        } else {
            let entered = self.once_entered(id);
            if !entered.is_some_and(|entered| it.may_run_on_entry(survey, id, || entered)) {
                return Err(Obstacle::Guarded);
            }
            Exit::BehindTest
        };
        if self.lacks_preheader(id) {
            return Err(Obstacle::NoPreheader);
        }
        if let Some(room) = &mut self.room {
            room.take(id, it.inst).map_err(Obstacle::Registers)?;
        }
        Ok(exit)
    }

    /// What is certain behind the loop's entry test; `None` if it cannot get one.
    fn once_entered(&mut self, id: Loop) -> Option<&Certain> {
        let (survey, budget) = (self.survey, self.budget);
        let has_room = self.may_add_blocks
            && *self
                .is_shallow
                .get_or_insert_with(|| entry::is_shallow(&survey.f.constructs(), budget));
        let entry = self.facts[id].entry.get_or_insert_with(|| {
            let test = if has_room { EntryTest::of(survey, id)? } else { return None };
            let certain = Certain::of(&survey.evolution(), id, Some(test.failing));
            Some((test, certain))
        });
        entry.as_ref().map(|entry| &entry.1)
    }

    /// Whether it is a load or an access chain whose indices cannot be out of range in `block`.
    fn stays_in_bounds(&self, inst: Inst, block: Block) -> bool {
        let Evolution { f, g, legality, .. } = self.dependences.ev;
        let address = match f.op(inst) {
            Op::Load => Address::of(f, g, f.as_load(inst).pointer()),
            Op::AccessChain | Op::InBoundsAccessChain => Address::of(f, g, inst.into()),
            _ => return false,
        };
        legality.is_in_bounds_given(f, g, &address, |index| self.dependences.greatest(index, block))
            && !address.path.iter().any(|&index| self.survey.may_be_undefined(index))
    }

    fn overwritten(&mut self, id: Loop, load: &Access) -> Option<Obstacle> {
        let dependences = self.dependences;
        let writes = self.facts[id].writes.get_or_insert_with(|| {
            Accesses::new(&dependences.ev, dependences.accesses(id).filter(|access| access.writes))
        });
        dependences.conflict(writes, load, |_, _| true).map(Obstacle::Overwritten)
    }

    fn lacks_preheader(&self, id: Loop) -> bool {
        let Evolution { f, nest, .. } = self.dependences.ev;
        !self.may_add_blocks && nest.entering(f, id).is_none_or(|block| f.succs(block).len() > 1)
    }

    fn refuse(&mut self, id: Loop, inst: Inst, obstacle: Obstacle) {
        let kind = std::mem::discriminant;
        let refusals = &mut self.facts[id].refusals;
        if refusals.iter().all(|known| kind(&known.1) != kind(&obstacle)) {
            refusals.push((inst, obstacle));
        }
    }
}
