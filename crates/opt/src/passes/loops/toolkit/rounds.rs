//! Applies a transformation to all loops of a function in linear time.
//!
//! A round surveys the function once, plans for loops that do not overlap, inner ones first, and
//! only then edits. Later loops are edited first: closing a loop rewrites uses after it, so no plan
//! is outdated by an earlier edit.

use super::{LoopBody, Obstacle, Survey, counts_in_variable};
use crate::Budget;
use crate::passes::loops::remarks::describe_loop;
use crate::prelude::*;
use spirula_analysis::Legality;
use spirula_graph::Entity;
use std::fmt::Display;

/// A nest takes a round or two per level, and a loop one per condition that is taken out of it.
const MAX_ROUNDS: usize = 48;

pub struct Editor<'a> {
    pub f: &'a mut Function,
    pub g: &'a mut Globals,
    pub legality: &'a Legality,
    pub map: &'a mut CloneMap,
}

pub struct Plan<Change> {
    pub body: LoopBody,
    /// The most instructions that it adds.
    pub growth: u64,
    pub change: Change,
}

pub trait LoopPass {
    /// The pass's name in remarks, and the start of a refusal.
    const NAME: &'static str;
    const REFUSAL: &'static str;
    /// Displays as what was done.
    type Change: Display;

    fn begin_round(&mut self, _survey: &Survey) {}

    fn plan(&mut self, survey: &Survey, header: Block) -> Result<Plan<Self::Change>, Obstacle>;

    fn apply(editor: &mut Editor, body: LoopBody, change: Self::Change);

    /// Whether the user asked for this loop in particular, and should hear of a limit.
    fn was_requested(_f: &Function, _g: &Globals, _header: Block) -> bool {
        false
    }
}

/// A test that costs next to nothing, for the many functions without loops.
pub fn may_have_loops(f: &Function, legality: &Legality) -> bool {
    f.blocks().any(|block| match legality.features.structured {
        true => f.is_loop_header(block),
        false => f.preds(block).len() > 1,
    })
}

/// Runs rounds until one finds nothing to do. They add at most `allowance` instructions in all,
/// and those come out of the module's budget too.
pub fn run<P: LoopPass>(
    f: &mut Function,
    g: &mut Globals,
    context: &mut Context,
    mut pass: P,
    mut allowance: u64,
) {
    let (mut map, mut changed) = (CloneMap::default(), EntitySet::default());
    let old_blocks = f.block_limit();
    for _ in 0..MAX_ROUNDS {
        if !may_have_loops(f, &context.legality) {
            break;
        }
        let (plans, refusals) = plan_round(
            &Survey::new(f, g, &context.legality),
            &mut pass,
            &mut allowance,
            &mut context.budget,
        );
        if plans.is_empty() {
            let is_news = |&(header, why): &Refused| {
                !why.means_done() || (header.index() < old_blocks && !changed.contains(header))
            };
            refusals
                .into_iter()
                .rev()
                .filter(is_news)
                .for_each(|refusal| report::<P>(f, g, context, refusal));
            break;
        }
        for Plan { body, change, .. } in plans.iter().rev() {
            context.remark(f, g, P::NAME, body.header, true, || change.to_string());
            changed.insert(body.header);
        }
        // Closing a loop must find the records of its values.
        f.salvage_records(g);
        let first_new = f.block_limit();
        let mut editor = Editor { f, g, legality: &context.legality, map: &mut map };
        plans.into_iter().for_each(|plan| P::apply(&mut editor, plan.body, plan.change));
        f.prune_unreachable(g);
        join_blocks(f, first_new);
    }
    if changed.iter().next().is_some() {
        crate::tools::graph::dissolve_single_trips(f, g, context);
    }
}

type Refused = (Block, Obstacle);

fn plan_round<P: LoopPass>(
    survey: &Survey,
    pass: &mut P,
    allowance: &mut u64,
    budget: &mut Budget,
) -> (Vec<Plan<P::Change>>, Vec<Refused>) {
    pass.begin_round(survey);
    let (nest, mut plans, mut refusals) = (&survey.nest, Vec::new(), Vec::new());
    // The headers of the loops that change, and of those around them.
    let mut busy: EntitySet<Block> = EntitySet::default();
    for header in survey.headers().into_iter().rev() {
        if busy.contains(header) {
            continue;
        }
        match pass.plan(survey, header) {
            Ok(plan) if plan.body.blocks.iter().any(|&block| busy.contains(block)) => {}
            Ok(plan) if plan.growth > *allowance => {
                refusals.push((header, Obstacle::FunctionBudget))
            }
            Ok(plan) => {
                if let Err(obstacle) = plan.body.pay(survey, plan.growth, budget) {
                    refusals.push((header, obstacle));
                    continue;
                }
                *allowance -= plan.growth;
                let around = std::iter::successors(nest.loop_of(header), |&id| nest.parent(id));
                for block in around.map(|id| nest.header(id)).chain([header]) {
                    busy.insert(block);
                }
                plans.push(plan);
            }
            Err(Obstacle::NotAsked) => {}
            Err(Obstacle::NoCounter | Obstacle::NoCounterCondition)
                if nest
                    .headed_by(header)
                    .is_some_and(|id| counts_in_variable(survey.f, nest, id)) =>
            {
                refusals.push((header, Obstacle::CounterInVariable))
            }
            Err(obstacle) => refusals.push((header, obstacle)),
        }
    }
    (plans, refusals)
}

fn report<P: LoopPass>(f: &Function, g: &Globals, context: &mut Context, (header, why): Refused) {
    context.remark(f, g, P::NAME, header, false, || format!("{}: {why}", P::REFUSAL));
    if why.is_limit() && P::was_requested(f, g, header) {
        context.warn(format!("{} is {}: {why}", describe_loop(f, g, header), P::REFUSAL));
    }
}

/// Removes the seams between new blocks, and between those and their neighbours.
pub fn join_blocks(f: &mut Function, first_new: usize) {
    let mut is_fresh: EntitySet<Block> = f.blocks().filter(|at| at.index() >= first_new).collect();
    for &block in f.dominators().reverse_post_order() {
        let &[pred] = f.preds(block) else { continue };
        let is_plain = f.merge_of(block).is_none()
            && f.continue_of(block).is_none()
            && f.op(f.terminator(pred)) == Op::Branch
            && !f.is_loop_header(pred)
            && (f.continue_of(pred).is_none() || f.merge(block).is_none());
        if is_plain && (is_fresh.contains(block) || is_fresh.contains(pred)) {
            f.merge_into_pred(block);
            is_fresh.insert(pred);
        }
    }
}
