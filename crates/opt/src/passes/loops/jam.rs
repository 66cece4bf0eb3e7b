//! Unroll-and-jam: several iterations of an outer loop share one run of its inner loop.
//!
//! ```text
//! for (r = 0; r < 64; r++) {              for (r = 0; r < 64; r += 2) {
//!     for (k = 0; k < n; k++)                 for (k = 0; k < n; k++) {
//!         s += a[r][k] * b[k];      =>            x = b[k];  s += a[r][k] * x;  t += a[r + 1][k] * x;
//!     c[r] = s;                               }
//! }                                           c[r] = s;  c[r + 1] = t;
//!                                         }
//! ```
//!
//! This pass unrolls, which is always right, and fusion jams, which it proves right itself. The
//! questions here only foresee fusion's answer, so that no loop is copied in vain.

use super::fusion::fuse_by_cost;
use super::hints::Hints;
use super::partial;
use super::toolkit::{self, Editor, Headroom, LoopBody, LoopPass, Obstacle, Plan, Survey};
use crate::prelude::*;
use spirula_analysis::{Access, Accesses, Count, Dependences, Loop, Range, Touch, work};
use spirula_spirv::text::counted;
use std::fmt;

/// The most instructions of a nest. Four copies of it still fit a small instruction cache.
const MAX_SIZE: usize = 256;
/// The copies must share at least one part in this many of the inner loop's work.
const MIN_SHARE: u32 = 4;

/// `--loop-unroll-and-jam`.
pub fn jam_all(f: &mut Function, g: &mut Globals, context: &mut Context) {
    jam_with(f, g, context, true);
}

/// For the recipes.
pub fn jam(f: &mut Function, g: &mut Globals, context: &mut Context) {
    jam_with(f, g, context, partial::allows_remainder(context));
}

fn jam_with(f: &mut Function, g: &mut Globals, context: &mut Context, with_remainder: bool) {
    let (before, pass) = (f.edits(), Jam { with_remainder, room: Headroom::new(context) });
    toolkit::run(f, g, context, pass, u64::MAX);
    if f.edits() != before {
        fuse_by_cost(f, g, context);
    }
}

struct Jam {
    with_remainder: bool,
    room: Headroom,
}

struct Jamming {
    unrolling: partial::Change,
    shared_reads: usize,
}

/// A loop with one loop in it.
#[derive(Clone, Copy)]
struct Nest<'a> {
    survey: &'a Survey<'a>,
    outer: Loop,
    inner: Loop,
}

impl LoopPass for Jam {
    const NAME: &'static str = "unroll-and-jam";
    const REFUSAL: &'static str = "not unrolled to share the reads of its inner loop";
    type Change = Jamming;

    fn begin_round(&mut self, _: &Survey) {
        self.room.begin_round();
    }

    fn plan(&mut self, survey: &Survey, header: Block) -> Result<Plan<Jamming>, Obstacle> {
        let nest = Nest::at(survey, header).ok_or(Obstacle::NotAsked)?;
        let (f, g, Nest { outer, inner, .. }) = (survey.f, survey.g, nest);
        let shared = nest.shared();
        let (mut saved, mut total, mut shared_reads) = (0, 0, 0);
        for inst in survey.insts(inner) {
            // An invariant is hoisted anyway.
            if !survey.evolution().is_invariant(inner, inst.into()) {
                total += work(f, g, inst);
                saved += if shared.contains(&inst) { work(f, g, inst) } else { 0 };
                shared_reads += usize::from(shared.contains(&inst) && survey.reads_memory(inst));
            }
        }
        if shared_reads == 0 || saved * MIN_SHARE < total {
            return Err(Obstacle::NotAsked);
        }
        let dependences = survey.dependences();
        nest.check_counts(&dependences)?;
        nest.check_values()?;
        nest.check_memory(&dependences)?;
        let trips = dependences.trips(outer).ok_or(Obstacle::NoCounter)?;
        let each = nest.registers_of_copy(&shared);
        let fits = |factor: u32| self.room.check(survey, inner, (factor - 1) * each);
        let Plan { body, growth, change } =
            partial::plan_untested(survey, outer, trips, self.with_remainder, fits)?;
        Ok(Plan { body, growth, change: Jamming { unrolling: change, shared_reads } })
    }

    fn apply(editor: &mut Editor, body: LoopBody, change: Jamming) {
        change.unrolling.apply(editor, body);
    }
}

impl<'a> Nest<'a> {
    fn at(survey: &'a Survey<'a>, header: Block) -> Option<Nest<'a>> {
        let (f, g, nest) = (survey.f, survey.g, &survey.nest);
        let outer = nest.headed_by(header)?;
        let inner =
            nest.children(Some(outer)).next().filter(|&it| nest.next_sibling(it).is_none())?;
        survey.innermost(nest.header(inner))?;
        let is_fit = Hints::of(f, g, header).leave_open()
            && nest.dominators().dominates(nest.header(inner), nest.latch(outer)?)
            && survey.insts(outer).nth(MAX_SIZE).is_none();
        is_fit.then_some(Nest { survey, outer, inner })
    }

    /// The instructions that give the same results in each iteration of the outer loop, if the nest
    /// does not write what they read.
    fn shared(&self) -> FxHashSet<Inst> {
        let (Survey { f, g, legality, nest, .. }, ev) = (self.survey, self.survey.evolution());
        let mut shared = FxHashSet::default();
        for inst in self.survey.insts(self.outer) {
            let is_shared = |value: Value| {
                !nest.defines(f, self.outer, value)
                    || value.local().is_some_and(|def| shared.contains(&def))
            };
            let is_same = match f.op(inst) {
                Op::Phi => ev.counter(inst).is_some_and(|counter| {
                    counter.owner == self.inner
                        && is_shared(counter.start)
                        && ev.is_invariant_form(self.outer, &counter.step)
                }),
                _ => {
                    let is_load = || matches!(legality.touch(f, g, inst), Touch::Load(_));
                    f.args(inst).iter().all(|&arg| is_shared(arg))
                        && (legality.can_sink(f, g, inst) || is_load())
                }
            };
            if is_same {
                shared.insert(inst);
            }
        }
        shared
    }

    /// Both loops have one exit, and the inner one runs equally often each time.
    fn check_counts(&self, dependences: &Dependences) -> Result<(), Obstacle> {
        let exact = |id| dependences.trips(id).filter(|it| it.exact).ok_or(Obstacle::UnevenNest);
        let (_, trips) = (exact(self.outer)?, exact(self.inner)?);
        let is_steady = |form| dependences.ev.is_invariant_form(self.outer, form);
        match &trips.count {
            Count::Symbolic(test) if !is_steady(&test.start) || !is_steady(&test.bound) => {
                Err(Obstacle::UnevenNest)
            }
            _ if toolkit::driver_may_unroll(self.survey, self.inner, Some(trips)) => {
                Err(Obstacle::NotAsked)
            }
            _ => Ok(()),
        }
    }

    fn is_after_inner(&self, inst: Inst) -> bool {
        let (nest, block) = (&self.survey.nest, self.survey.f.block_of(inst));
        !nest.contains(self.inner, block)
            && nest.dominators().dominates(nest.header(self.inner), block)
    }

    /// The next inner loop must be able to start before this one has ended. Fusion moves only straight
    /// code behind a loop.
    fn check_values(&self) -> Result<(), Obstacle> {
        let (Survey { f, nest, .. }, ev) = (self.survey, self.survey.evolution());
        let is_late = |at| self.is_after_inner(at) || !nest.contains(self.outer, f.block_of(at));
        let is_free = |phi| ev.counter(phi).is_some() || f.users(phi).all(is_late);
        let stays = |block: &Block| nest.contains(self.outer, *block);
        let is_straight = |block| f.succs(block).iter().filter(|&to| stays(to)).count() == 1;
        if !f.phis(nest.header(self.outer)).all(is_free) {
            return Err(Obstacle::Carried);
        }
        if nest.own_blocks(self.outer).all(is_straight) {
            Ok(())
        } else {
            Err(Obstacle::NotStraight)
        }
    }

    fn check_memory(&self, dependences: &Dependences) -> Result<(), Obstacle> {
        let Survey { f, nest, .. } = self.survey;
        if self.survey.communicates(self.outer) {
            return Err(Obstacle::Communicates);
        }
        let all = Accesses::new(&dependences.ev, dependences.accesses(self.outer));
        // What comes before the inner loop keeps its order, and so does what comes after it.
        let side = |access: &Access| {
            let is_inside = nest.contains(self.inner, f.block_of(access.inst));
            (!is_inside).then(|| self.is_after_inner(access.inst))
        };
        let is_reordered = |access: Access| {
            let forbids = |other: &Access, distances: Range| {
                (side(&access).is_none() || side(&access) != side(other))
                    && (distances.low, distances.high) != (0, 0)
            };
            dependences.conflict(&all, &access, forbids).is_some()
        };
        match dependences.accesses(self.outer).filter(|access| access.writes).any(is_reordered) {
            true => Err(Obstacle::Carried),
            false => Ok(()),
        }
    }

    /// What each further copy keeps alive in the inner loop: its own phis and reads there, and what it
    /// has computed before.
    fn registers_of_copy(&self, shared: &FxHashSet<Inst>) -> u32 {
        let Survey { f, g, nest, .. } = self.survey;
        let is_alive = |&inst: &Inst| match nest.contains(self.inner, f.block_of(inst)) {
            true => f.op(inst) == Op::Phi || self.survey.reads_memory(inst),
            false => self.survey.pressure().is_live_into(inst, nest.header(self.inner)),
        };
        let own = self.survey.insts(self.outer).filter(|inst| !shared.contains(inst));
        own.filter(is_alive).map(|inst| self.survey.costs().registers(f, g, inst)).sum()
    }
}

impl fmt::Display for Jamming {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let reads = counted(self.shared_reads, "read");
        write!(f, "{}, so that the copies of its inner loop can share {reads}", self.unrolling)
    }
}
