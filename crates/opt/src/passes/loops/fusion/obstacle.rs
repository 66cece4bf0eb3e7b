//! Why two loops stay apart.

use crate::passes::loops::wording::Wording;
use crate::prelude::*;
use spirula_analysis::{Conflict, Count, Dependences, Effect, Loop, Range};
use spirula_spirv::text::counted;

#[derive(Clone, Copy, Debug)]
pub enum Obstacle {
    /// What is odd about this loop, as a predicate.
    Outline(Loop, &'static str),
    /// They may run a different number of tests, or of bodies.
    Counts,
    Hints,
    /// This instruction may end the invocation.
    Ends(Inst),
    BranchBetween,
    /// The second loop uses this result of the first.
    Result(Inst),
    /// The second loop uses this value, which lies between them and waits for the first.
    ResultBetween(Inst),
    /// This access of the second loop would overtake one of the first.
    Reversed(Inst, Conflict),
    /// This access of the second loop would overtake one between them that waits for the first.
    ReversedBetween(Inst, Conflict),
    Registers {
        needed: u32,
        limit: u32,
    },
}

impl Obstacle {
    /// As a remark on the second loop.
    pub fn explain(self, dependences: &Dependences, loops: [Loop; 2]) -> String {
        let [first, second] = loops.map(|id| Wording::new(dependences.ev, id));
        let why = match self {
            Obstacle::Outline(id, what) if id == loops[0] => format!("the first loop {what}"),
            Obstacle::Outline(_, what) => format!("this loop {what}"),
            Obstacle::Counts => unequal_counts(dependences, loops),
            Obstacle::Hints => "their unrolling hints would be lost".into(),
            Obstacle::Ends(inst) => {
                format!("the code {}, which nothing may move past", second.deed(inst))
            }
            Obstacle::BranchBetween => "a branch or loop between them depends on the first".into(),
            Obstacle::Result(inst) => {
                format!("it needs {}, a result of the first loop", first.result(inst))
            }
            Obstacle::ResultBetween(inst) => {
                format!("it needs {}, which depends on the whole first loop", second.result(inst))
            }
            Obstacle::Reversed(inst, Conflict::With(other, distances)) => {
                reversed(dependences, [(first, other), (second, inst)], distances)
            }
            Obstacle::ReversedBetween(inst, Conflict::With(other, _)) => format!(
                "it {}, and code that must run between the two {}",
                second.deed(inst),
                second.deed(other)
            ),
            Obstacle::Reversed(_, Conflict::Crowded)
            | Obstacle::ReversedBetween(_, Conflict::Crowded) => {
                "they have too many accesses to compare".into()
            }
            Obstacle::Registers { needed, limit } => {
                format!("the fused loop would need {needed} registers, and the limit is {limit}")
            }
        };
        format!("not fused with {}: {why}", first.loop_name())
    }
}

fn unequal_counts(dependences: &Dependences, loops: [Loop; 2]) -> String {
    let trips = loops.map(|id| {
        let trips = dependences.trips(id)?;
        let Count::Constant(count) = trips.count else { return None };
        Some(i128::from(count) + i128::from(dependences.ev.nest.latch(id) == Some(trips.test)))
    });
    match trips {
        [Some(first), Some(second)] if first == second => {
            "one tests before its body and the other after it".into()
        }
        [Some(first), Some(second)] => {
            format!("the first loop runs {} and this one {second}", counted(first, "time"))
        }
        _ => "their trip counts may differ".into(),
    }
}

fn reversed(dependences: &Dependences, accesses: [(Wording, Inst); 2], distances: Range) -> String {
    let ev = &dependences.ev;
    let [first, second] = accesses.map(|(wording, inst)| wording.deed(inst));
    let is_plain = |&(_, inst): &(_, Inst)| {
        matches!(ev.legality.effect(ev.f, ev.g, inst), Effect::Load | Effect::Store)
    };
    if !accesses.iter().all(is_plain) {
        return format!("it {second}, and must wait while the first loop {first}");
    }
    let when = match distances.single() {
        Some(0) => format!("{}s after that test", first.verb),
        Some(distance) => format!("{}s {} later", first.verb, counted(-distance, "iteration")),
        None => format!("may {} later", first.verb),
    };
    let alias =
        if first.object == second.object { "".into() } else { format!(" as {}", first.object) };
    format!("iteration i {second}, which the first loop {when}{alias}")
}
