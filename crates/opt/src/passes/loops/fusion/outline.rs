//! The few blocks of a loop that fusion rewires.

use crate::passes::loops::toolkit::counts_in_variable;
use crate::prelude::*;
use spirula_analysis::{Constructs, Dependences, Loop};

/// The construct that a body needs around it once its `continue`s are breaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wrapper {
    Switch,
    /// Only a loop can be left from within a switch.
    Loop,
}

/// A loop with one exit. The blocks up to the test are its *head*, the rest its *tail*.
#[derive(Clone, Copy, Debug)]
pub struct Outline {
    pub id: Loop,
    pub header: Block,
    pub test: Block,
    /// The test's successor in the loop.
    pub stay: Block,
    pub latch: Block,
    pub wrapper: Option<Wrapper>,
}

impl Outline {
    /// The error completes "the loop ...".
    pub fn of(
        dependences: &Dependences,
        constructs: &Constructs,
        id: Loop,
    ) -> Result<Outline, &'static str> {
        let (f, nest) = (dependences.ev.f, dependences.ev.nest);
        if f.merge(nest.header(id)).is_some() && !dependences.ev.legality.features.structured {
            return Err("has a merge block in a module where that promises nothing");
        }
        let trips = match dependences.trips(id) {
            Some(trips) if trips.exact => trips,
            _ if nest.exits(f, id).count() > 1 => return Err("has more than one exit"),
            Some(_) => return Err("tests more than its counter"),
            None if counts_in_variable(f, nest, id) => {
                return Err(
                    "still has its counter in a Function variable; put --ssa-rewrite first",
                );
            }
            None => return Err("has an unknown trip count"),
        };
        let (header, latch) = (nest.header(id), nest.latch(id).ok_or("has several back edges")?);
        if nest.loop_of(latch) != Some(id) {
            return Err("has its back edge in an inner loop");
        }
        let mut outline =
            Outline { id, header, test: trips.test, stay: trips.stay, latch, wrapper: None };
        let Some(Merge { block: merge, continue_target: Some(target), .. }) = f.merge(header)
        else {
            return Ok(outline);
        };
        let is_empty = |block| f.insts(block).count() == 1 && f.succs(block) == [merge];
        if trips.exit != merge && !is_empty(trips.exit) {
            return Err("has code between its test and its `break`");
        }
        outline.wrapper = outline.wrapper_for(f, constructs, target);
        let is_taken = outline.wrapper.is_some() && f.merge_of(target).is_some();
        if is_taken || !outline.has_plain_head(f, constructs) {
            return Err("has its test or its `continue` tangled with another branch");
        }
        Ok(outline)
    }

    /// Whether it has no tail, as a `do`-`while` loop.
    pub fn tests_last(&self) -> bool {
        self.test == self.latch
    }

    /// Whether header and test stay structured when the one loses its merge and the other its exit.
    fn has_plain_head(&self, f: &Function, constructs: &Constructs) -> bool {
        let Outline { header, test, stay, .. } = *self;
        let is_outermost = constructs.enclosing(test) == Some(header)
            && (self.tests_last() || constructs.continuing(test) != Some(header));
        test == header
            || (f.succs(header).len() == 1
                && is_outermost
                && f.merge(test).is_none_or(|merge| merge.block == stay))
    }

    fn wrapper_for(&self, f: &Function, constructs: &Constructs, target: Block) -> Option<Wrapper> {
        let falls_in = |pred| {
            let is_outermost = constructs.enclosing(pred) == Some(self.header);
            pred == self.test || pred == self.header || (is_outermost && f.succs(pred).len() == 1)
        };
        let is_in_switch = |&pred: &Block| {
            constructs.enclosing_breakable(pred) != Some(self.header)
                || f.op(f.terminator(pred)) == Op::Switch
        };
        match f.preds(target) {
            _ if target == self.header => None,
            &[pred] if falls_in(pred) => None,
            preds if preds.iter().any(is_in_switch) => Some(Wrapper::Loop),
            _ => Some(Wrapper::Switch),
        }
    }
}
