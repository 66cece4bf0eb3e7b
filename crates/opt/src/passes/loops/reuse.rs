//! Keeps what one iteration has read for the next, which would read it again.
//!
//! ```text
//! for (i = 0; i < n; i++)                      if (0 < n) p = f(a[0]);
//!     b[i] = f(a[i + 1]) - f(a[i]);      =>    for (i = 0; i < n; i++) {
//!                                                  q = f(a[i + 1]);  b[i] = q - p;  p = q;
//!                                              }
//! ```
//!
//! The first value is one that the first iteration reads anyway. A wider window is a chain of pairs.

use super::toolkit::{
    self, Editor, Gate, Headroom, LoopBody, LoopPass, Obstacle, Plan, Prologue, Replay, Survey,
    driver_may_unroll,
};
use crate::prelude::*;
use crate::tools::unused::remove_unused;
use spirula_analysis::{
    Access, Accesses, Affine, Effect, Evolution, Loop, Term, registers, same_computation,
};
use spirula_spirv::text::counted;
use std::fmt;

/// The most reads of a loop that are compared with each other: a window of 5 by 5, and a few more.
const MAX_READS: usize = 32;
/// How many instructions one comparison looks at.
const FUEL: u32 = 24;
/// How far the same work on two values is followed, and how many users are tried at each step.
const MAX_STEPS: usize = 8;

pub fn reuse_loads(f: &mut Function, g: &mut Globals, context: &mut Context) {
    let pass = Reuse { room: Headroom::new(context) };
    toolkit::run(f, g, context, pass, u64::MAX);
}

struct Reuse {
    room: Headroom,
}

struct Window {
    gate: Option<Gate>,
    latch: Block,
    pairs: Vec<Pair>,
}

/// `later` has the value that `earlier` had in the iteration before.
struct Pair {
    later: Inst,
    earlier: Inst,
    /// Computes `later` for the first iteration.
    first: Replay,
}

impl LoopPass for Reuse {
    const NAME: &'static str = "reuse-loads";
    const REFUSAL: &'static str = "reads again what the iteration before has read";
    type Change = Window;

    fn begin_round(&mut self, _: &Survey) {
        self.room.begin_round();
    }

    fn plan(&mut self, survey: &Survey, header: Block) -> Result<Plan<Window>, Obstacle> {
        let (Survey { f, g, legality, nest, .. }, ev) = (survey, survey.evolution());
        // Around an inner loop, the values would hold registers for long and save little.
        let id = survey.innermost(header).ok_or(Obstacle::NotAsked)?;
        let mut reads = repeated_reads(survey, id);
        if reads.is_empty() {
            return Err(Obstacle::NotAsked);
        }
        if survey.insts(id).any(|inst| legality.may_end_invocation(f, g, inst)) {
            return Err(Obstacle::Communicates);
        }
        let dependences = survey.dependences();
        let writes = Accesses::new(&ev, dependences.accesses(id).filter(|access| access.writes));
        let is_steady = |read| {
            Access::of(&ev, read, Some(id))
                .is_none_or(|read| dependences.conflict(&writes, &read, |_, _| true).is_none())
        };
        reads.retain(|&(later, earlier)| is_steady(later) && is_steady(earlier));

        let (mut pairs, mut gate, mut more) = (Vec::new(), None, 0);
        let mut obstacle = Obstacle::MayOverlap;
        for (read, earlier) in reads {
            let (later, earlier) = widen(survey, id, read, earlier);
            let found = Gate::before(survey, id, f.block_of(later)).and_then(|test| {
                self.room.check(survey, id, more + registers(f, g, later))?;
                Ok((test, Replay::of_reached(survey, id, &[later.into()], |at| at == read)?))
            });
            match found {
                // One behind another test has its turn in the next round.
                Ok((test, _)) if *gate.get_or_insert(test) != test => {}
                Ok((_, first)) => {
                    more += registers(f, g, later);
                    pairs.push(Pair { later, earlier, first });
                }
                Err(why) => obstacle = why,
            }
        }
        let gate = gate.ok_or(obstacle)?.map(|test| Gate::of(survey, id, test)).transpose()?;
        let latch = nest.latch(id).ok_or(Obstacle::Irregular)?;
        let growth = pairs.iter().map(|pair| pair.first.size()).sum();
        Ok(Plan {
            body: LoopBody::of(survey, header)?,
            growth,
            change: Window { gate, latch, pairs },
        })
    }

    fn apply(editor: &mut Editor, body: LoopBody, window: Window) {
        let prologue = Prologue::new(editor, &body, window.gate.as_ref(), true);
        let mut phis = Vec::new();
        for pair in &window.pairs {
            let first = prologue.replay(editor.f, &pair.first)[0];
            let ty = editor.f.ty(pair.later).expect("a value has a type");
            let phi = prologue.carry(editor, ty, Some(first));
            editor.f.set_phi_input(phi, window.latch, pair.earlier);
            phis.push(phi);
        }
        // Only now, since the later value of one pair may be the earlier one of another.
        let Editor { f, g, legality, .. } = editor;
        window.pairs.iter().zip(phis).for_each(|(pair, phi)| f.replace_uses(pair.later, phi));
        remove_unused(f, g, legality, window.pairs.iter().map(|pair| pair.later).collect());
    }
}

/// The reads of every iteration that repeat one of the iteration before, each with that one.
fn repeated_reads(survey: &Survey, id: Loop) -> Vec<(Inst, Inst)> {
    let (Survey { f, nest, .. }, ev) = (survey, survey.evolution());
    let blocks = nest.own_blocks(id).filter(|&block| nest.runs_every_iteration(id, block));
    let insts = blocks.flat_map(|block| f.insts(block));
    let reads: SmallVec<[Inst; 8]> =
        insts.filter(|&inst| is_read(survey, inst)).take(MAX_READS).collect();
    if reads.len() < 2 || driver_may_unroll(survey, id, ev.trips(id).as_ref()) {
        return Vec::new();
    }
    let mut shift = Shift { ev, id, forms: FxHashMap::default() };
    let mut pairs = Vec::new();
    for &later in &reads {
        let mut others = reads.iter().copied().filter(|&other| other != later);
        let earlier = others.find(|&other| shift.operands_follow(later, other, &mut { FUEL }));
        let varies = || !f.args(later).iter().all(|&arg| ev.is_invariant(id, arg));
        pairs.extend(earlier.filter(|_| varies()).map(|earlier| (later, earlier)));
    }
    pairs
}

/// A plain read of a buffer, of shared memory or of an image that no shader writes.
fn is_read(survey: &Survey, inst: Inst) -> bool {
    let Survey { f, g, legality, .. } = *survey;
    let is_plain = match legality.effect(f, g, inst) {
        Effect::Load => survey.reads_memory(inst) && legality.is_plain_access(f, g, inst),
        Effect::Sample => legality.can_sink(f, g, inst),
        _ => false,
    };
    is_plain && can_carry(survey, inst) && f.is_used(inst)
}

fn can_carry(survey: &Survey, inst: Inst) -> bool {
    let Survey { f, g, legality, .. } = *survey;
    f.ty(inst).is_some_and(|ty| survey.is_number(ty))
        && !f.decor(inst).has_others()
        && !legality.is_convergent(f, g, inst)
}

/// Follows a pair through the work that is done alike on both, so that this is kept too.
fn widen(survey: &Survey, id: Loop, mut later: Inst, mut earlier: Inst) -> (Inst, Inst) {
    let (Survey { f, g, legality, nest, .. }, ev) = (survey, survey.evolution());
    let is_certain = |inst| nest.runs_every_iteration(id, f.block_of(inst));
    for _ in 0..MAX_STEPS {
        // With another user, both the value and the result would have to be kept.
        let Some(user) = f.single_use(later).map(|found| found.user) else { break };
        let can_keep = legality.can_sink(f, g, user)
            && can_carry(survey, user)
            && is_certain(user)
            && registers(f, g, user) <= registers(f, g, later);
        let follows = |a: Value, b: Value| {
            (a, b) == (later.into(), earlier.into())
                || (ev.same_value(a, b) && ev.is_invariant(id, a))
        };
        let is_twin = |&twin: &Inst| {
            f.decor(twin) == f.decor(user)
                && same_computation(f, user, twin, follows)
                && is_certain(twin)
        };
        match f.users(earlier).take(MAX_STEPS).find(is_twin).filter(|_| can_keep) {
            Some(twin) => (later, earlier) = (user, twin),
            None => break,
        }
    }
    (later, earlier)
}

/// Compares values of one iteration with those of the iteration before.
struct Shift<'a> {
    ev: Evolution<'a>,
    id: Loop,
    /// An integer's form, and its form in the next iteration.
    forms: FxHashMap<Value, Option<(Affine, Affine)>>,
}

impl Shift<'_> {
    fn operands_follow(&mut self, later: Inst, earlier: Inst, fuel: &mut u32) -> bool {
        let f = self.ev.f;
        f.decor(later) == f.decor(earlier)
            && same_computation(f, later, earlier, |a, b| self.follows(a, b, fuel))
    }

    /// Whether `later` is always what `earlier` was in the iteration before.
    fn follows(&mut self, later: Value, earlier: Value, fuel: &mut u32) -> bool {
        let Evolution { f, g, legality, nest } = self.ev;
        let inside = |value: Value| value.local().filter(|_| nest.defines(f, self.id, value));
        let (Some(a), Some(b)) = (inside(later), inside(earlier)) else {
            return later == earlier && !g.is_undef(later);
        };
        let Some(left) = fuel.checked_sub(1) else { return false };
        *fuel = left;
        for value in [later, earlier] {
            self.forms.entry(value).or_insert_with(|| stepped(&self.ev, self.id, value));
        }
        match (&self.forms[&later], &self.forms[&earlier]) {
            (Some((_, next)), Some((form, _))) => {
                next.constant == form.constant && self.ev.equal(next, form)
            }
            _ => {
                f.op(a) != Op::Undef
                    && legality.can_sink(f, g, a)
                    && self.operands_follow(a, b, fuel)
            }
        }
    }
}

/// The form of an integer that only the loop's counters change, and its form one iteration on.
fn stepped(ev: &Evolution, id: Loop, value: Value) -> Option<(Affine, Affine)> {
    let form = ev.affine(value)?;
    let mut next = form.clone();
    for &(term, factor) in &form.terms {
        next = match term {
            Term::Iteration(owner) if owner == id => next.plus(factor),
            Term::Strided(owner, by) if owner == id => {
                ev.sum(next, &Affine::term(form.width, Term::Symbol(by)), factor)
            }
            _ if ev.is_invariant_form(id, &Affine::term(form.width, term)) => next,
            _ => return None,
        };
    }
    Some((form, next))
}

impl fmt::Display for Window {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let values = counted(self.pairs.len(), "value");
        write!(f, "keeps {values} for the next iteration, in place of reading again")
    }
}
