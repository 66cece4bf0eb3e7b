//! Loop fission: splits a loop that needs too many registers.
//!
//! ```text
//! for (i ...) {                 for (i ...) a[i] = f(i);
//!     a[i] = f(i);       =>     for (i ...) b[i] = g(i);
//!     b[i] = g(i);
//! }
//! ```
//!
//! A round splits each such loop once, inner loops first. The halves are looked at in the next.

mod body;
mod groups;
mod split;

use super::toolkit;
use super::wording::Wording;
use crate::prelude::*;
use crate::tools::budget::{Budget, Bulk};
use body::{Member, Members};
use spirula_analysis::{Constructs, Dependences, Evolution, Loop, Pressure};
use spirula_spirv::text::counted;

const NAME: &str = "fission";
/// How many places to cut a loop are weighed.
/// Each costs a walk over the loop.
const MAX_CUTS: usize = 8;
/// Both halves compute what they share, so a function may grow: to this many times its size.
const MAX_GROWTH: usize = 8;

struct Plan {
    body: Members,
    /// What the first loop keeps, and what the second does.
    halves: [EntitySet<Member>; 2],
    peaks: [u32; 2],
}

/// Why a loop stays whole.
#[derive(Clone, Copy, Debug)]
enum Obstacle {
    /// What is odd about the loop, as a predicate.
    Outline(&'static str),
    /// This instruction may end the invocation.
    Ends(Inst),
    Crowded,
    /// Whether the loop goes on depends on this instruction, which only one half can have.
    Steers(Inst),
    OneStatement,
    /// The first access must precede the second, and that closes a cycle.
    Cycle(Inst, Inst),
    Growth,
    Budget,
}

pub fn split_loops(f: &mut Function, g: &mut Globals, context: &mut Context) {
    let max_size = f.size() * MAX_GROWTH;
    let (limit, explain) = (context.number().unwrap_or(u32::MAX), context.options.explain);
    let mut search = Search { limit, max_size, explain, ..Search::default() };
    let mut map = CloneMap::default();
    while toolkit::may_have_loops(f, &context.legality) {
        let nest = f.loops();
        if nest.is_empty() || nest.has_irreducible_cycle() {
            break;
        }
        let dependences = Dependences::new(Evolution::new(f, g, &context.legality, &nest));
        let plans = search.round(&dependences, &mut context.budget);
        drop(dependences);
        for (header, applied, message) in search.remarks.drain(..).rev() {
            context.remark(f, g, NAME, header, applied, || message);
        }
        if plans.is_empty() {
            break;
        }
        let first_new = f.block_limit();
        plans.iter().rev().for_each(|plan| split::split(f, plan, &mut map));
        f.prune_unreachable(g);
        toolkit::join_blocks(f, first_new);
    }
}

#[derive(Default)]
struct Search {
    limit: u32,
    max_size: usize,
    /// Headers.
    refused: EntitySet<Block>,
    explain: bool,
    remarks: Vec<(Block, bool, String)>,
}

impl Search {
    /// Plans for loops of which none holds another, last first.
    fn round(&mut self, dependences: &Dependences, budget: &mut Budget) -> Vec<Plan> {
        let Evolution { f, g, nest, .. } = dependences.ev;
        let (constructs, pressure) = (f.constructs(), Pressure::new(f, g));
        let mut plans: Vec<Plan> = Vec::new();
        // The headers of the loops around those that are split.
        let mut busy = EntitySet::default();
        for id in nest.loops().rev() {
            let header = nest.header(id);
            if self.refused.contains(header) || busy.contains(header) {
                continue;
            }
            let peak = pressure.of_loop(nest.blocks(id)).peak;
            if peak <= self.limit {
                continue;
            }
            let plan = match f.size() <= self.max_size {
                true => plan(dependences, &constructs, &pressure, id),
                false => Err(Obstacle::Growth),
            };
            let plan = plan.and_then(|plan| {
                let is_paid = budget.spend(Bulk::of(f, plan.body.blocks.iter().copied()));
                is_paid.then_some(plan).ok_or(Obstacle::Budget)
            });
            if self.explain {
                let message = explain(Wording::new(dependences.ev, id), peak, &plan);
                self.remarks.push((header, plan.is_ok(), message));
            }
            match plan {
                Ok(plan) => {
                    let by_nest = std::iter::successors(nest.parent(id), |&id| nest.parent(id));
                    let outer = |&block: &Block| constructs.enclosing_loop(block);
                    let around = std::iter::successors(outer(&header), outer);
                    for block in around.chain(by_nest.map(|id| nest.header(id))) {
                        busy.insert(block);
                    }
                    plans.push(plan);
                }
                Err(_) => drop(self.refused.insert(header)),
            }
        }
        plans
    }
}

fn plan(
    dependences: &Dependences,
    constructs: &Constructs,
    pressure: &Pressure,
    id: Loop,
) -> Result<Plan, Obstacle> {
    let (ev, f) = (&dependences.ev, dependences.ev.f);
    let body = Members::of(ev, constructs, id).map_err(Obstacle::Outline)?;
    let groups = groups::groups(dependences, id, &body)?;
    let weigh = |cut: usize| {
        let (first, second) = groups.split_at(cut);
        let halves = [first, second].map(|half| body.slice(f, half.iter().flatten().copied()));
        let peaks = halves.each_ref().map(|half| {
            pressure.peak_without(f, ev.g, ev.nest.blocks(id), &left_out(f, &body, half))
        });
        (cut.abs_diff(groups.len() / 2), halves, peaks)
    };
    let cuts = (1..groups.len()).step_by(groups.len().div_ceil(MAX_CUTS + 1));
    let best = cuts.map(weigh).min_by_key(|&(off_centre, _, [a, b])| (a.max(b), off_centre));
    let (_, halves, peaks) = best.ok_or(Obstacle::OneStatement)?;
    Ok(Plan { body, halves, peaks })
}

/// The values that a half neither computes nor uses.
fn left_out(f: &Function, body: &Members, half: &EntitySet<Member>) -> Vec<Inst> {
    let values = |member| {
        let inst = body.inst(member);
        f.args(inst).iter().filter_map(|arg| arg.local()).chain([inst])
    };
    let kept: FxHashSet<Inst> = half.iter().flat_map(values).collect();
    let mut gone: Vec<Inst> = body.all().flat_map(values).filter(|it| !kept.contains(it)).collect();
    gone.sort_unstable();
    gone.dedup();
    gone
}

fn explain(wording: Wording, peak: u32, plan: &Result<Plan, Obstacle>) -> String {
    let why = match *plan {
        Ok(Plan { peaks: [first, second], .. }) => {
            return format!("split: it needed {peak} registers, its halves {first} and {second}");
        }
        Err(Obstacle::Outline(what)) => format!("it {what}"),
        Err(Obstacle::Ends(inst)) => {
            format!("it {}, which nothing may move past", wording.deed(inst))
        }
        Err(Obstacle::Crowded) => "it has too many accesses to compare".into(),
        Err(Obstacle::Steers(inst)) => {
            format!("an exit or a `continue` depends on {}", wording.result(inst))
        }
        Err(Obstacle::OneStatement) => "all that it does is one computation".into(),
        Err(Obstacle::Cycle(from, to)) => format!(
            "its statements depend on each other in a cycle: one {} before another {}",
            wording.deed(from),
            wording.deed(to)
        ),
        Err(Obstacle::Budget) => Budget::SPENT.into(),
        Err(Obstacle::Growth) => format!("the function has grown {MAX_GROWTH} times over"),
    };
    format!("not split, at {}: {why}", counted(peak, "register"))
}
