//! Code before and after a loop that runs only if the first iteration reaches a certain block.
//!
//! ```text
//! entered = 0 < n;
//! if (entered) before;
//! for (i = 0; i < n; i++) ...
//! if (entered) after;
//! ```
//!
//! So an access that leaves the loop runs on no path that had none. The loop itself stays as it is.

use super::{Editor, LoopBody, Obstacle, Replay, Survey, insert_preheader};
use crate::prelude::*;
use spirula_analysis::Loop;

/// The test that the first iteration must pass.
pub struct Gate {
    condition: Replay,
    stays_on: bool,
}

impl Gate {
    /// The block whose test alone may keep the first iteration from `block`; `None` if nothing can.
    /// The caller has seen to it that nothing in the loop ends the invocation.
    pub fn before(survey: &Survey, id: Loop, block: Block) -> Result<Option<Block>, Obstacle> {
        let (f, nest) = (survey.f, &survey.nest);
        if !nest.runs_every_iteration(id, block) {
            return Err(Obstacle::Conditional);
        }
        if survey.certain(id).runs(block) {
            return Ok(None);
        }
        let sources = nest.exits(f, id).map(|(source, _)| source);
        let mut earlier = sources.filter(|&source| !nest.dominators().dominates(block, source));
        let Some(test) = earlier.next() else { return Ok(None) };
        let is_only_test = earlier.next().is_none()
            && nest.runs_every_iteration(id, test)
            && f.op(f.terminator(test)) == Op::BranchConditional;
        if is_only_test { Ok(Some(test)) } else { Err(Obstacle::Conditional) }
    }

    /// For a block from [`Gate::before`].
    pub fn of(survey: &Survey, id: Loop, test: Block) -> Result<Gate, Obstacle> {
        let (f, nest) = (survey.f, &survey.nest);
        let condition = f.as_fork(f.terminator(test)).condition();
        let condition = Replay::for_branch(survey, nest.header(id), &[condition])?;
        Ok(Gate { condition, stays_on: nest.contains(id, f.succs(test)[0]) })
    }
}

/// A place for code in front of a loop.
pub struct Prologue {
    header: Block,
    /// Where the code goes.
    block: Block,
    /// The only way into the loop.
    join: Block,
    /// Each phi of the header with its first value.
    state: Vec<(Inst, Value)>,
    /// The gate's condition in the first iteration, and the value that passes.
    entered: Option<(Value, bool)>,
}

impl Prologue {
    /// With `is_needed` false, only [`Prologue::epilogue`] makes use of the gate.
    pub fn new(
        editor: &mut Editor,
        body: &LoopBody,
        gate: Option<&Gate>,
        is_needed: bool,
    ) -> Prologue {
        let (f, header) = (&mut *editor.f, body.header);
        let fork = insert_preheader(f, header, |block| body.contains(block));
        let state: Vec<_> = f.phis(header).map(|phi| (phi, f.phi_input(phi, fork))).collect();
        let entered = gate
            .map(|gate| (gate.condition.emit(f, At::End(fork), state.clone())[0], gate.stays_on));
        let (block, join) = only_if(editor, fork, entered.filter(|_| is_needed));
        Prologue { header, block, join, state, entered }
    }

    pub fn end(&self) -> At {
        At::End(self.block)
    }

    /// Computes values of the first iteration.
    pub fn replay(&self, f: &mut Function, replay: &Replay) -> Args {
        replay.emit(f, self.end(), self.state.clone())
    }

    /// Adds a phi to the header. It starts as `first`, a value of the prologue, or as zero. Its input
    /// from the back edge is left to the caller.
    pub fn carry(&self, editor: &mut Editor, ty: Type, first: Option<Value>) -> Inst {
        let Editor { f, g, .. } = editor;
        let mut zero = || g.splat_constant(ty, 0);
        let start = match first {
            Some(first) if self.block != self.join => {
                let joined = f.insert_phi(self.join, ty, &[zero(), zero()]);
                f.set_phi_input(joined, self.block, first);
                joined.into()
            }
            _ => first.unwrap_or_else(zero),
        };
        let phi = f.insert_phi(self.header, ty, &[start, start]);
        if let Some(Value::Local(first)) = first {
            f.carry(phi, f.decor(first));
        }
        phi
    }

    /// A place for code after `exit`, a block of the loop's own that ends in a plain branch.
    pub fn epilogue(&self, editor: &mut Editor, exit: Block) -> At {
        At::End(only_if(editor, exit, self.entered).0)
    }
}

/// Adds an empty `if` to a block that ends in a plain branch. Returns its arm and its merge block.
fn only_if(editor: &mut Editor, fork: Block, condition: Option<(Value, bool)>) -> (Block, Block) {
    let Some((condition, wanted)) = condition else { return (fork, fork) };
    let f = &mut *editor.f;
    let join = f.split_edge(fork, f.succs(fork)[0]);
    let arm = f.split_edge(fork, join);
    let (if_true, if_false) = if wanted { (arm, join) } else { (join, arm) };
    f.set_conditional(fork, condition, if_true, if_false);
    f.set_merge(fork, editor.legality.features.structured.then(|| Merge::selection(join)));
    (arm, join)
}
