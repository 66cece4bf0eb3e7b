//! Takes integer divisions by an invariant out of loops. No GPU divides integers: a driver makes some
//! twenty instructions of each, and shares none of them between iterations.
//!
//! | The dividend | Becomes | File |
//! |---|---|---|
//! | counts up by one | a counter for the remainder, and one for the quotient | `counters` |
//! | is any other `uint` | a product with a reciprocal that is made once | `reciprocal` |
//!
//! The loop may not have divided at all, so the code in front of it never divides by zero.

mod counters;
mod reciprocal;

use super::toolkit::{
    self, Editor, Headroom, LoopBody, LoopPass, Obstacle, Plan, Prologue, Replay, Survey,
    driver_may_unroll, is_known_to_driver,
};
use crate::Tune;
use crate::prelude::*;
use crate::tools::emit::Emit;
use spirula_analysis::{Dependences, Loop};
use spirula_spirv::text::counted;
use std::fmt;

/// The most divisions of a loop that are looked at in one round.
const MAX_DIVISIONS: usize = 16;
/// More than either form has in instructions.
const GROWTH_EACH: u64 = 32;

/// `--loop-reduce-division`: both forms.
pub fn reduce_all_divisions(f: &mut Function, g: &mut Globals, context: &mut Context) {
    let pass = Reduce { by_reciprocal: true, room: Headroom::new(context) };
    toolkit::run(f, g, context, pass, u64::MAX);
}

/// For the recipes. A mobile driver makes the reciprocal of a uniform divisor once for a whole
/// dispatch, and its own product is shorter than ours.
pub fn reduce_divisions(f: &mut Function, g: &mut Globals, context: &mut Context) {
    let by_reciprocal = context.options.tune == Some(Tune::Desktop);
    let pass = Reduce { by_reciprocal, room: Headroom::new(context) };
    toolkit::run(f, g, context, pass, u64::MAX);
}

struct Reduce {
    by_reciprocal: bool,
    room: Headroom,
}

struct Reduction {
    latch: Block,
    groups: Vec<Group>,
}

/// The quotients and remainders of one dividend and one divisor, which share their work.
struct Group {
    /// In the order of the loop.
    members: SmallVec<[Inst; 2]>,
    ty: Type,
    is_signed: bool,
    form: Form,
    /// Gives the divisor, and for counters then the first dividend.
    before: Replay,
}

#[derive(Clone, Copy)]
enum Form {
    Counters { may_wrap: bool },
    Reciprocal,
}

impl LoopPass for Reduce {
    const NAME: &'static str = "reduce-division";
    const REFUSAL: &'static str = "keeps its division by an invariant";
    type Change = Reduction;

    fn begin_round(&mut self, _: &Survey) {
        self.room.begin_round();
    }

    fn plan(&mut self, survey: &Survey, header: Block) -> Result<Plan<Reduction>, Obstacle> {
        let (f, nest) = (survey.f, &survey.nest);
        let id = nest.headed_by(header).ok_or(Obstacle::NotAsked)?;
        let own = nest.own_blocks(id).flat_map(|block| f.insts(block));
        let divisions: SmallVec<[Inst; 4]> =
            own.filter(|&inst| is_candidate(survey, id, inst)).take(MAX_DIVISIONS).collect();
        if divisions.is_empty() {
            return Err(Obstacle::NotAsked);
        }
        let dependences = survey.dependences();
        let (mut groups, mut obstacle): (Vec<Group>, _) = (Vec::new(), Obstacle::NotAsked);
        for inst in divisions {
            // The first member runs in every iteration, so it dominates the others.
            let is_alike = |group: &&mut Group| {
                let mut operands = f.args(group.members[0]).iter().zip(f.args(inst));
                group.is_signed == is_signed(f.op(inst))
                    && operands.all(|(&a, &b)| dependences.ev.same_value(a, b))
            };
            if let Some(group) = groups.iter_mut().find(is_alike) {
                group.members.push(inst);
                continue;
            }
            // Each form holds two or three values, where the division needed as many for a moment.
            let more = 2 * groups.len() as u32;
            let group = self.group(survey, &dependences, id, inst);
            match group.and_then(|group| self.room.check(survey, id, more).map(|()| group)) {
                Ok(group) => groups.push(group),
                Err(why) => obstacle = why,
            }
        }
        groups.first().ok_or(obstacle)?;
        let (growth, latch) = (GROWTH_EACH * groups.len() as u64, nest.latch(id));
        let change = Reduction { latch: latch.ok_or(Obstacle::Irregular)?, groups };
        Ok(Plan { body: LoopBody::of(survey, header)?, growth, change })
    }

    fn apply(editor: &mut Editor, body: LoopBody, change: Reduction) {
        let prologue = Prologue::new(editor, &body, None, false);
        // All of these first: a dividend may be computed from another group's result.
        let starts: Vec<Args> =
            change.groups.iter().map(|group| prologue.replay(editor.f, &group.before)).collect();
        for (group, start) in change.groups.iter().zip(starts) {
            match group.form {
                Form::Counters { may_wrap } => {
                    counters::count(editor, &prologue, change.latch, group, &start, may_wrap)
                }
                Form::Reciprocal => reciprocal::multiply(editor, &prologue, group, start[0]),
            }
        }
    }
}

fn is_signed(op: Op) -> bool {
    matches!(op, Op::SDiv | Op::SRem | Op::SMod)
}

/// A scalar division of a value that changes by one that does not, and that no driver knows.
fn is_candidate(survey: &Survey, id: Loop, inst: Inst) -> bool {
    let (Survey { f, g, .. }, ev) = (survey, survey.evolution());
    if !is_signed(f.op(inst)) && !matches!(f.op(inst), Op::UDiv | Op::UMod) {
        return false;
    }
    let (dividend, divisor) = (f.arg(inst, 0), f.as_division(inst).divisor());
    !is_known_to_driver(survey, divisor)
        && ev.width(inst.into()).is_some()
        && [dividend, divisor].iter().all(|&operand| f.type_of(g, operand) == f.ty(inst))
        && !f.decor(inst).has_others()
        && ev.is_invariant(id, divisor)
        && !ev.is_invariant(id, dividend)
}

impl Reduce {
    fn group(
        &self,
        survey: &Survey,
        dependences: &Dependences,
        id: Loop,
        inst: Inst,
    ) -> Result<Group, Obstacle> {
        let (f, header, block) = (survey.f, survey.nest.header(id), survey.f.block_of(inst));
        let (dividend, divisor) = (f.arg(inst, 0), f.as_division(inst).divisor());
        let (ty, is_signed) = (f.ty(inst).ok_or(Obstacle::NotAsked)?, is_signed(f.op(inst)));
        let is_shader_word =
            survey.legality.features.structured && dependences.ev.width(dividend) == Some(32);
        let form = match counters::may_wrap(dependences, id, dividend, block, is_signed) {
            Some(may_wrap) => Form::Counters { may_wrap },
            None if is_signed || !is_shader_word => {
                return Err(Obstacle::NotCounted);
            }
            None if !self.by_reciprocal => return Err(Obstacle::DesktopOnly),
            None if driver_may_unroll(survey, id, dependences.trips(id)) => {
                return Err(Obstacle::DriverUnrolls);
            }
            None => Form::Reciprocal,
        };
        // Otherwise the new work might outweigh a division that seldom runs.
        if !survey.nest.runs_every_iteration(id, block) {
            return Err(Obstacle::Conditional);
        }
        // An undefined value could pass the test for zero, and then be zero.
        if survey.may_be_undefined(divisor) {
            return Err(Obstacle::UndefinedDivisor);
        }
        let before = match form {
            Form::Counters { .. } => Replay::of(survey, header, &[divisor, dividend]),
            Form::Reciprocal => Replay::of(survey, header, &[divisor]),
        };
        let before = before.map_err(|_| Obstacle::Immovable)?;
        Ok(Group { members: smallvec::smallvec![inst], ty, is_signed, form, before })
    }
}

impl Group {
    fn number(&self, emit: &mut Emit, number: i64) -> Value {
        emit.g.scalar_constant(self.ty, number as u64)
    }

    /// `value RELATION number ? if_true : if_false`.
    fn choose(&self, emit: &mut Emit, test: (Op, Value, i64), arms: [Value; 2]) -> Value {
        let (boolean, number) = (emit.g.bool_type(), self.number(emit, test.2));
        let holds = emit.op(test.0, boolean, &[test.1, number]);
        emit.op(Op::Select, self.ty, &[holds, arms[0], arms[1]])
    }

    /// The divisor, or 1 for 0.
    fn nonzero(&self, emit: &mut Emit, divisor: Value) -> Value {
        let one = self.number(emit, 1);
        self.choose(emit, (Op::IEqual, divisor, 0), [one, divisor])
    }
}

impl fmt::Display for Reduction {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let parts = [(false, "by counters"), (true, "by a reciprocal that is made once")];
        let parts = parts.into_iter().filter_map(|(by_reciprocal, how)| {
            let is_such = |it: &&Group| matches!(it.form, Form::Reciprocal) == by_reciprocal;
            let count: usize = self.groups.iter().filter(is_such).map(|it| it.members.len()).sum();
            (count > 0).then(|| format!("{} {how}", counted(count, "division")))
        });
        write!(f, "replaced {}", parts.collect::<Vec<_>>().join(", and "))
    }
}
