//! Loop fusion.
//!
//! ```text
//! for (i = 0; i < n; i++) a[i] = f(i);          for (i = 0; i < n; i++) {
//! for (j = 0; j < n; j++) sum += a[j];    =>        a[i] = f(i);
//!                                                   sum += a[i];
//!                                               }
//! ```
//!
//! A round plans pairs that share no loop, on one set of analyses, and then joins them all. So a run
//! of loops halves in each round, and the inner loops of a fused pair meet in the next.

mod gap;
mod join;
mod obstacle;
mod outline;
mod plan;

use super::toolkit;
use super::wording::Wording;
use crate::Goal;
use crate::prelude::*;
use plan::{Limit, Plan, Planner};
use spirula_analysis::{Evolution, Loop};
use spirula_spirv::text::counted;

const NAME: &str = "fusion";
/// How many of the loops that follow one are tried as its partner.
const MAX_PARTNERS: usize = 3;

/// Fuses while the fused loop needs at most the flag's number of registers.
pub fn fuse(f: &mut Function, g: &mut Globals, context: &mut Context) {
    fuse_within(f, g, context, Limit::Strict(context.number().unwrap_or(u32::MAX)));
}

/// Fuses where that costs no occupancy, or saves memory traffic. For size it always pays.
pub fn fuse_by_cost(f: &mut Function, g: &mut Globals, context: &mut Context) {
    let (most, heeds_occupancy) = (context.options.max_registers, context.goal != Goal::Size);
    fuse_within(f, g, context, Limit::ByCost { most, heeds_occupancy });
}

fn fuse_within(f: &mut Function, g: &mut Globals, context: &mut Context, limit: Limit) {
    let first_new = f.block_limit();
    let mut search = Search { explain: context.options.explain, ..Search::default() };
    while toolkit::may_have_loops(f, &context.legality) {
        let nest = f.loops();
        if nest.loops().len() < 2 || nest.has_irreducible_cycle() {
            break;
        }
        let plans =
            search.round(&Planner::new(Evolution::new(f, g, &context.legality, &nest), limit));
        for (header, applied, message) in search.remarks.drain(..) {
            context.remark(f, g, NAME, header, applied, || message);
        }
        if plans.is_empty() {
            break;
        }
        plans.iter().for_each(|plan| join::join(f, g, &context.legality, plan));
    }
    if f.block_limit() > first_new {
        toolkit::join_blocks(f, first_new);
        crate::tools::graph::dissolve_single_trips(f, g, context);
    }
}

#[derive(Default)]
struct Search {
    /// Pairs of headers. Growing by fusion never takes an obstacle away.
    refused: FxHashSet<[Block; 2]>,
    explain: bool,
    remarks: Vec<(Block, bool, String)>,
}

impl Search {
    /// In program order, outer loops first.
    fn round(&mut self, planner: &Planner) -> Vec<Plan> {
        let nest = planner.dependences.ev.nest;
        let mut plans: Vec<Plan> = Vec::new();
        for first in nest.loops() {
            let taken = plans.last().map(|plan| plan.second.id);
            if taken.is_some_and(|taken| first <= taken || nest.encloses(taken, first)) {
                continue;
            }
            let partners =
                std::iter::successors(nest.next_sibling(first), |&id| nest.next_sibling(id));
            let mut partners = partners.take(MAX_PARTNERS).enumerate();
            plans.extend(partners.find_map(|(skipped, second)| {
                self.try_pair(planner, [first, second], skipped == 0)
            }));
        }
        plans
    }

    fn try_pair(&mut self, planner: &Planner, loops: [Loop; 2], is_next: bool) -> Option<Plan> {
        let ev = planner.dependences.ev;
        let headers = loops.map(|id| ev.nest.header(id));
        let wants_reason = self.explain && is_next;
        if self.refused.contains(&headers) {
            return None;
        }
        if !wants_reason && !planner.have_same_count(loops) {
            // A pair that becomes adjacent later has a remark to come.
            self.refused.extend((!self.explain).then_some(headers));
            return None;
        }
        match planner.plan(loops)? {
            Ok(plan) => {
                if self.explain {
                    let first = Wording::new(ev, loops[0]).loop_name();
                    let needs = counted(plan.registers, "register");
                    self.remarks.push((
                        headers[1],
                        true,
                        format!("fused with {first}; together they need {needs}"),
                    ));
                }
                Some(plan)
            }
            Err(obstacle) => {
                self.refused.insert(headers);
                if wants_reason {
                    let message = obstacle.explain(&planner.dependences, loops);
                    self.remarks.push((headers[1], false, message));
                }
                None
            }
        }
    }
}
