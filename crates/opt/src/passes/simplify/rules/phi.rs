//! Phis.

use super::{Outcome, Rules};
use crate::passes::simplify::joins::Choice;
use crate::prelude::*;
use spirula_graph::Dominators;

/// How many phis that feed each other are looked at together. Each of them repeats the search.
const MAX_WEB: usize = 8;

/// The one value that a phi can take, directly or through other phis, if it is available there.
pub(in crate::passes::simplify) fn only_input(
    f: &Function,
    g: &Globals,
    tree: &Dominators<Block>,
    phi: Inst,
) -> Option<Value> {
    let is_available = |value: &Value| {
        value.local().is_none_or(|def| tree.strictly_dominates(f.block_of(def), f.block_of(phi)))
    };
    let mut web: SmallVec<[Inst; MAX_WEB]> = smallvec::smallvec![phi];
    let (mut only, mut undefined, mut next) = (None, None, 0);
    while let Some(&member) = web.get(next) {
        next += 1;
        for &input in f.args(member) {
            match f.def(input, Op::Phi) {
                _ if only == Some(input) => {}
                _ if g.is_undef(input) => undefined = Some(input),
                Some(inner) if web.contains(&inner) => {}
                Some(inner) if !is_available(&input) => {
                    // Large phis are not scanned again for each of their users.
                    if web.len() >= MAX_WEB || f.args(inner).len() > MAX_WEB {
                        return None;
                    }
                    web.push(inner);
                }
                _ if only.is_some() => return None,
                _ => only = Some(input),
            }
        }
    }
    only.or(undefined).filter(is_available)
}

impl Rules<'_> {
    pub(super) fn phi(&mut self) -> Outcome {
        match only_input(self.f, self.g, self.tree, self.inst) {
            Some(value) => self.equals(value),
            None => self.remembered_condition().or_else(|| self.phi_of_operands()),
        }
    }

    /// A boolean that only records which way a branch went.
    fn remembered_condition(&self) -> Outcome {
        if self.g[self.ty].op != Op::TypeBool {
            return None;
        }
        let choice = Choice::before(self.f, self.tree, self.f.block_of(self.inst))?;
        let [if_true, if_false] = choice.inputs(self.f, self.inst);
        let is = |input, truth| input == choice.condition || self.truth(input) == Some(truth);
        if is(if_true, true) && is(if_false, false) { self.equals(choice.condition) } else { None }
    }
}
