//! Lifts a branch on an invariant out of a loop, with a copy of the loop for each way.
//!
//! ```text
//! for (...) {                      if (c) for (...) { a(); d(); }
//!   if (c) a(); else b();    =>    else   for (...) { b(); d(); }
//!   d();
//! }
//! ```

use super::toolkit::{self, Editor, LoopBody, LoopPass, Obstacle, Plan, Replay, Survey, Test};
use crate::prelude::*;
use spirula_analysis::Loop;
use spirula_spirv::text::counted;
use std::fmt;

/// The most instructions that lifting one branch may copy. The saving is one branch in each
/// iteration, which counts for little in a larger loop.
const MAX_GROWTH: u64 = 2000;
/// What all copies in a function may add up to, besides its own size. Each branch doubles a loop.
const BUDGET: u64 = 4000;

/// `--loop-unswitch`.
pub fn unswitch(f: &mut Function, g: &mut Globals, context: &mut Context) {
    toolkit::run(f, g, context, Unswitch, BUDGET + f.size() as u64);
}

struct Unswitch;

struct Lifting {
    block: Block,
    condition: Replay,
    /// For each of its targets, the first position that has the same one.
    ways: Vec<usize>,
    /// The number of distinct targets.
    count: usize,
}

impl LoopPass for Unswitch {
    const NAME: &'static str = "unswitch";
    const REFUSAL: &'static str = "not unswitched";
    type Change = Lifting;

    fn plan(&mut self, survey: &Survey, header: Block) -> Result<Plan<Lifting>, Obstacle> {
        let id = survey.nest.headed_by(header).ok_or(Obstacle::NotAsked)?;
        let (f, mut obstacle) = (survey.f, Obstacle::NoInvariantCondition);
        let mut body = None;
        let branches = survey.inner_branches(id, Op::BranchConditional);
        for block in branches.chain(survey.inner_branches(id, Op::Switch)) {
            let condition = f.arg(f.terminator(block), 0);
            if survey.g.constant(condition).is_some()
                || !survey.evolution().is_invariant(id, condition)
            {
                continue;
            }
            let whole = body.take().map_or_else(|| LoopBody::to_copy(survey, header), Ok)?;
            match Lifting::of(survey, id, &whole, block) {
                Ok((change, growth)) => return Ok(Plan { body: whole, growth, change }),
                Err(found) => (obstacle, body) = (found, Some(whole)),
            }
        }
        Err(obstacle)
    }

    fn apply(editor: &mut Editor, body: LoopBody, Lifting { block, condition, ways, .. }: Lifting) {
        let (fork, exit) = editor.isolate(&body);
        let Editor { f, g, legality, map } = editor;
        let entry = f.split_edge(fork, body.header);
        let branch = f.terminator(block);
        let (op, mut args) = (f.op(branch), Args::from_slice(f.args(branch)));
        args[view::Fork::CONDITION] = condition.emit(f, At::End(fork), Vec::new())[0];
        // A merge block of its own is part of each copy, and so is a preheader.
        let merge = toolkit::dedicate_exit(f, body.header, exit, |block| body.contains(block));
        let blocks: Vec<Block> = [entry].into_iter().chain(body.blocks).chain([merge]).collect();
        let mut succs = vec![entry];
        for &way in &ways[1..] {
            succs.push(succs.get(way).copied().unwrap_or_else(|| {
                map.clear();
                f.clone_blocks(&blocks, map);
                take_way(f, g, map.block(block), way);
                map.block(entry)
            }));
        }
        take_way(f, g, block, 0);
        f.set_terminator(fork, op, &args, &succs);
        f.set_merge(fork, legality.features.structured.then(|| Merge::selection(exit)));
    }
}

/// Leaves a block only its successor at `position`. A switch stays one, for its breaks.
fn take_way(f: &mut Function, g: &mut Globals, block: Block, position: usize) {
    let target = f.succs(block)[position];
    match f.op(f.terminator(block)) {
        Op::Switch => drop(f.set_terminator(block, Op::Switch, &[g.u32_constant(0)], &[target])),
        _ => toolkit::decide(f, g, block, position == 0),
    }
}

impl Lifting {
    /// With the number of instructions that it copies.
    fn of(
        survey: &Survey,
        id: Loop,
        body: &LoopBody,
        block: Block,
    ) -> Result<(Lifting, u64), Obstacle> {
        let f = survey.f;
        let (branch, targets, mut first) =
            (f.terminator(block), f.succs(block), FxHashMap::default());
        let ways =
            targets.iter().zip(0..).map(|(&to, at)| *first.entry(to).or_insert(at)).collect();
        let growth = (first.len() as u64 - 1) * body.size;
        if growth > MAX_GROWTH {
            return Err(Obstacle::TooLarge { size: growth, limit: MAX_GROWTH });
        }
        // A conditional fall-through needs no merge only while its target is a case.
        let is_entered_by_choice = |&way: &Block| {
            f.merge_of(way).is_none()
                && f.preds(way).iter().any(|&at| at != block && f.succs(at).len() > 1)
        };
        if f.op(branch) == Op::Switch && targets.iter().any(is_entered_by_choice) {
            return Err(Obstacle::Irregular);
        }
        let operand = &f.args(branch)[..1];
        let condition = match is_certain_to_run(survey, id, block) {
            true => Replay::of(survey, body.header, operand),
            false => Replay::for_branch(survey, body.header, operand),
        }?;
        survey.check_convergence(body, operand[0], block)?;
        Ok((Lifting { block, condition, ways, count: first.len() }, growth))
    }
}

/// Whether the first iteration runs the block: any way out before it is a test that passes, and
/// no call before it ends the invocation.
fn is_certain_to_run(survey: &Survey, id: Loop, block: Block) -> bool {
    let (f, nest) = (survey.f, &survey.nest);
    let passes_first = |from: Block| {
        let test = survey.evolution().trips(id).map(|trips| Test::of(f, &trips));
        test.and_then(|test| test.known_in(0)).is_some_and(|known| known.0 == f.terminator(from))
    };
    let mut earlier = nest.exits(f, id).filter(|exit| !nest.dominators().dominates(block, exit.0));
    nest.runs_every_iteration(id, block)
        && earlier.all(|exit| passes_first(exit.0))
        && survey.certain(id).runs(block)
}

impl fmt::Display for Lifting {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "lifted an invariant branch out, making {}", counted(self.count, "loop"))
    }
}
