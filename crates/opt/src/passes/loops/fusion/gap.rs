//! The code between two loops.
//!
//! Its blocks move in front of the first loop as they are. The instructions that must wait for that
//! loop are taken out of them, and go behind the second.

use super::obstacle::Obstacle;
use crate::prelude::*;
use spirula_analysis::{Access, Accesses, Constructs, Dependences, Evolution, Loop};

/// The blocks between two loops in order, each with whether it runs exactly once.
pub struct Gap(Vec<(Block, bool)>);

/// What must come after the first loop.
#[derive(Default)]
pub struct Delayed {
    pub insts: Vec<Inst>,
    pub set: FxHashSet<Inst>,
    pub accesses: Accesses,
}

impl Gap {
    /// `None` unless the second loop runs exactly when the first has.
    pub fn between(ev: &Evolution, constructs: &Constructs, loops: [Loop; 2]) -> Option<Gap> {
        let (f, nest) = (ev.f, ev.nest);
        let [start, end] = loops.map(|id| nest.header(id));
        if constructs.enclosing(start) != constructs.enclosing(end) {
            return None;
        }
        let mut block = match f.merge(start) {
            Some(merge) => merge.block,
            None => nest.exits(f, loops[0]).next()?.1,
        };
        let mut blocks = Vec::new();
        let mut is_merge = f.merge(start).is_some();
        loop {
            let mut entries = f.preds(block).iter().filter(|&&pred| {
                nest.headed_by(block).is_none_or(|headed| !nest.contains(headed, pred))
            });
            let is_sealed = is_merge || (f.merge_of(block).is_none() && entries.nth(1).is_none());
            if !is_sealed || f.continue_of(block).is_some_and(|header| header != block) {
                return None;
            }
            if block == end {
                return Some(Gap(blocks));
            }
            blocks.push((block, nest.headed_by(block).is_none() && !f.is_loop_header(block)));
            (block, is_merge) = match (f.merge(block), f.succs(block)) {
                (Some(merge), _)
                    if ev.legality.features.structured && constructs.is_closed(f, block) =>
                {
                    blocks.extend(constructs.blocks(f, block)[1..].iter().map(|&it| (it, false)));
                    (merge.block, true)
                }
                (None, &[next]) if nest.headed_by(block).is_none() => (next, false),
                _ => return None,
            };
        }
    }

    pub fn insts<'a>(&'a self, f: &'a Function) -> impl Iterator<Item = (Inst, bool)> + 'a {
        self.0.iter().flat_map(|&(block, once)| f.insts(block).map(move |inst| (inst, once)))
    }

    /// Finds what depends on the first loop, whose accesses are given.
    pub fn delay(
        &self,
        dependences: &Dependences,
        first: Loop,
        accesses: &Accesses,
    ) -> Result<Delayed, Obstacle> {
        let (ev, f) = (&dependences.ev, dependences.ev.f);
        let mut delayed = Delayed::default();
        for (inst, once) in self.insts(f) {
            let is_late = |&arg: &Value| {
                ev.nest.defines(f, first, arg)
                    || arg.local().is_some_and(|def| delayed.set.contains(&def))
            };
            let access = Access::of(ev, inst, None);
            let clashes = |others| {
                let conflict = |access| dependences.conflict(others, access, |_, _| true);
                access.as_ref().and_then(conflict).is_some()
            };
            if !(f.args(inst).iter().any(is_late)
                || clashes(accesses)
                || clashes(&delayed.accesses))
            {
                continue;
            }
            let is_join = f.op(inst) == Op::Phi && f.args(inst).len() > 1;
            if !once || is_join || f.op(inst).is_terminator() {
                return Err(Obstacle::BranchBetween);
            }
            delayed.insts.push(inst);
            delayed.set.insert(inst);
            access.into_iter().for_each(|access| delayed.accesses.push(ev, access));
        }
        Ok(delayed)
    }
}
