//! Loop-invariant code motion.
//!
//! ```text
//! for (i ...)                          s = exp2(u.x);
//!     a[i] *= exp2(u.x);       =>      for (i ...)
//!                                          a[i] *= s;
//! ```
//!
//! One walk decides how many loops each instruction can leave; operands come first, so it knows
//! where they will be. Then everything moves at once.

mod certain;

use super::toolkit::{self, Survey};
use super::wording::Wording;
use crate::Goal;
use crate::prelude::*;
use spirula_analysis::{
    Access, Accesses, Address, Conflict, Dependences, Effect, Evolution, Loop, Place, Pressure,
    registers,
};
use spirula_spirv::text::counted;

const NAME: &str = "licm";

/// Hoists all that it safely can.
pub fn hoist_all(f: &mut Function, g: &mut Globals, context: &mut Context) -> bool {
    hoist(f, g, context, None)
}

/// Hoists as long as loops stay within the register limit.
pub fn hoist_invariants(f: &mut Function, g: &mut Globals, context: &mut Context) -> bool {
    hoist(f, g, context, Some(context.options.max_registers))
}

fn hoist(f: &mut Function, g: &Globals, context: &mut Context, limit: Option<u32>) -> bool {
    if !toolkit::may_have_loops(f, &context.legality) {
        return false;
    }
    let survey = Survey::new(f, g, &context.legality);
    let mut planner = Planner {
        survey: &survey,
        dependences: &Dependences::new(survey.evolution()),
        limit,
        may_add_blocks: context.goal != Goal::Size,
        leaves: SideMap::sized(f.inst_limit()),
        facts: SideMap::default(),
        pressure: None,
    };
    let moves = planner.plan();
    let remarks = if context.options.explain { planner.remarks(&moves) } else { Vec::new() };
    let nest = survey.nest;
    for (id, applied, message) in remarks {
        context.remark(f, g, NAME, nest.header(id), applied, || message);
    }
    let mut preheaders: SideMap<Loop, Option<Block>> = SideMap::default();
    for &(inst, id) in &moves {
        let preheader = *preheaders[id].get_or_insert_with(|| toolkit::preheader(f, &nest, id));
        f.move_inst(inst, At::End(preheader));
    }
    !moves.is_empty()
}

/// Why an instruction with invariant operands stays in a loop.
#[derive(Clone, Copy, Debug)]
enum Obstacle {
    Overwritten(Conflict),
    Guarded,
    Registers,
    NoPreheader,
}

/// What is found out about a loop when it is first needed.
#[derive(Clone, Default)]
struct Facts {
    writes: Option<Accesses>,
    certain: Option<FxHashSet<Block>>,
    /// Its peak pressure, with what has been hoisted so far.
    peak: Option<u32>,
    /// The first instruction that each kind of obstacle held back.
    refusals: Vec<(Inst, Obstacle)>,
}

struct Planner<'a> {
    survey: &'a Survey<'a>,
    dependences: &'a Dependences<'a>,
    limit: Option<u32>,
    may_add_blocks: bool,
    /// The outermost loop that each instruction leaves.
    leaves: SideMap<Inst, Option<Loop>>,
    facts: SideMap<Loop, Facts>,
    pressure: Option<Pressure>,
}

impl Planner<'_> {
    /// Each instruction that moves, operands first, with the outermost loop that it leaves.
    fn plan(&mut self) -> Vec<(Inst, Loop)> {
        let Evolution { f, g, legality, nest } = self.dependences.ev;
        let mut moves = Vec::new();
        for &block in nest.children(None).flat_map(|id| nest.blocks(id)) {
            for inst in f.insts(block) {
                self.leaves[inst] = self.outermost(inst, block);
                moves.extend(self.leaves[inst].map(|id| (inst, id)));
            }
        }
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

    /// Whether a value will be available before the loop.
    fn is_outside(&self, id: Loop, value: Value) -> bool {
        let Evolution { f, nest, .. } = self.dependences.ev;
        let left = || value.local().and_then(|def| self.leaves[def]);
        !nest.defines(f, id, value) || left().is_some_and(|left| nest.encloses(left, id))
    }

    fn outermost(&mut self, inst: Inst, block: Block) -> Option<Loop> {
        let ev = self.dependences.ev;
        let Evolution { f, g, legality, nest } = ev;
        let is_invariant = |this: &Self, id| f.args(inst).iter().all(|&it| this.is_outside(id, it));
        let innermost = nest.loop_of(block).filter(|&id| is_invariant(self, id))?;
        let mut load = match legality.effect(f, g, inst) {
            _ if legality.can_sink(f, g, inst) => None,
            Effect::Load | Effect::ImageRead if !legality.is_convergent(f, g, inst) => {
                Some(Access::of(&ev, inst, None).filter(|access| !access.writes)?)
            }
            _ => return None,
        };
        // An extra load from shared memory could race with another invocation's store.
        let is_private = |load: &Access| matches!(&load.place, Place::At(at) if at.is_private());
        let is_harmless = load.as_ref().is_none_or(is_private)
            && (legality.is_total(f, g, inst)
                || self.stays_in_bounds(inst, nest.header(innermost)));
        let (mut left, mut from) = (None, block);
        for id in std::iter::successors(Some(innermost), |&id| nest.parent(id)) {
            if left.is_some() && !is_invariant(self, id) {
                break;
            }
            load = load.and_then(|_| Access::of(&ev, inst, Some(id)));
            let obstacle = (load.as_ref().and_then(|load| self.overwritten(id, load)))
                .or_else(|| {
                    (!is_harmless && !self.is_certain(id, from)).then_some(Obstacle::Guarded)
                })
                .or_else(|| self.lacks_preheader(id).then_some(Obstacle::NoPreheader))
                .or_else(|| (!self.take_registers(id, inst)).then_some(Obstacle::Registers));
            if let Some(obstacle) = obstacle {
                self.refuse(id, inst, obstacle);
                break;
            }
            (left, from) = (Some(id), nest.header(id));
        }
        left
    }

    /// Whether it is a load or an access chain whose indices cannot be out of range in `block`.
    fn stays_in_bounds(&self, inst: Inst, block: Block) -> bool {
        let Evolution { f, g, legality, .. } = self.dependences.ev;
        let address = match f.op(inst) {
            Op::Load => Address::of(f, g, f.arg(inst, 0)),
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

    fn is_certain(&mut self, id: Loop, block: Block) -> bool {
        let certain = &mut self.facts[id].certain;
        certain
            .get_or_insert_with(|| certain::certain_blocks(self.dependences, id))
            .contains(&block)
    }

    fn lacks_preheader(&self, id: Loop) -> bool {
        let Evolution { f, nest, .. } = self.dependences.ev;
        !self.may_add_blocks && nest.entering(f, id).is_none_or(|block| f.succs(block).len() > 1)
    }

    /// Counts the result as live throughout the loop, in place of operands that only it uses.
    fn take_registers(&mut self, id: Loop, inst: Inst) -> bool {
        let Evolution { f, g, nest, .. } = self.dependences.ev;
        let Some(limit) = self.limit else { return true };
        let pressure = self.pressure.get_or_insert_with(|| Pressure::new(f, g));
        let peak =
            self.facts[id].peak.get_or_insert_with(|| pressure.of_loop(nest.blocks(id)).peak);
        let operands = f.args(inst).iter().filter_map(|arg| arg.local());
        let spent = operands.filter(|&def| f.single_use(def).is_some());
        let freed = spent.map(|def| registers(f, g, def)).sum();
        let needed = (*peak + registers(f, g, inst)).saturating_sub(freed);
        let fits = needed <= limit.max(*peak);
        if fits {
            *peak = needed;
        }
        fits
    }

    fn refuse(&mut self, id: Loop, inst: Inst, obstacle: Obstacle) {
        let kind = std::mem::discriminant;
        let refusals = &mut self.facts[id].refusals;
        if refusals.iter().all(|known| kind(&known.1) != kind(&obstacle)) {
            refusals.push((inst, obstacle));
        }
    }

    fn remarks(&self, moves: &[(Inst, Loop)]) -> Vec<(Loop, bool, String)> {
        let Evolution { f, nest, .. } = self.dependences.ev;
        let mut hoisted: SideMap<Loop, u32> = SideMap::default();
        for &(inst, outermost) in moves {
            std::iter::successors(nest.loop_of(f.block_of(inst)), |&id| nest.parent(id))
                .take_while(|&id| nest.encloses(outermost, id))
                .for_each(|id| hoisted[id] += 1);
        }
        let of_loop = |id| {
            let done = (hoisted[id] > 0).then(|| counted(hoisted[id], "invariant instruction"));
            let refusals = self.facts[id].refusals.iter();
            let reasons: Vec<_> =
                refusals.map(|&(inst, why)| self.explain(id, inst, why)).collect();
            let refused =
                (!reasons.is_empty()).then(|| format!("not hoisted: {}", reasons.join("; ")));
            [
                done.map(|done| (id, true, format!("hoisted {done}"))),
                refused.map(|it| (id, false, it)),
            ]
        };
        nest.loops().flat_map(of_loop).flatten().collect()
    }

    fn explain(&self, id: Loop, inst: Inst, obstacle: Obstacle) -> String {
        let wording = Wording::new(self.dependences.ev, id);
        let why = match obstacle {
            Obstacle::Overwritten(Conflict::With(write, _)) => {
                format!("may change, since the loop {}", wording.deed(write))
            }
            Obstacle::Overwritten(Conflict::Crowded) => {
                "has too many stores to be checked against".into()
            }
            Obstacle::Guarded => {
                "does not run each time the loop is entered, and may be unsafe otherwise".into()
            }
            Obstacle::Registers => {
                format!("would take the loop past {}", counted(self.limit.unwrap_or(0), "register"))
            }
            Obstacle::NoPreheader => "would need a new block".into(),
        };
        format!("{} {why}", wording.result(inst))
    }
}
