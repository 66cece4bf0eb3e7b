//! Tells when `-O` cannot inline every call, before it spends the whole budget on trying.
//!
//! The copies of a function multiply along the paths of calls that lead to it. If those of one
//! function alone would pass the budget, calls stay whatever is done. More copies then only make the
//! module larger, and leave nothing for unrolling, so inlining gets a ration in the input's size.
//!
//! The paths are counted before cleaning, which may remove most of them. So the count is believed only
//! once a cleaned function has really outgrown the whole input.

use crate::prelude::*;
use crate::tools::budget::Budget;
use spirula_graph::Digraph;

/// Instructions of the ration for each of the input. That still takes the small functions, which come
/// first and gain the most from their callers' constants.
const FACTOR: u64 = 8;

/// Functions are named by their position in the module.
pub struct Ration {
    /// How many copies of a function there would be in the end.
    copies: SideMap<u32, u64>,
    /// The instructions of the budget before any inlining.
    budget: u64,
    /// The instructions of the input.
    size: u64,
    is_in_force: bool,
    left: u64,
}

impl Ration {
    /// `order` has callees first. `stays` says whether a function is kept whatever is inlined, and
    /// `is_copied` whether its calls can be inlined.
    pub fn new(
        module: &Module,
        budget: &Budget,
        calls: &Digraph<u32>,
        order: &[u32],
        stays: impl Fn(u32) -> bool,
        is_copied: impl Fn(u32) -> bool,
    ) -> Ration {
        let mut copies = SideMap::<u32, u64>::default();
        for &caller in order.iter().rev() {
            let instances = match is_copied(caller) {
                true => copies[caller].saturating_add(stays(caller).into()),
                false => 1,
            };
            for &callee in calls.successors(caller) {
                copies[callee] = copies[callee].saturating_add(instances);
            }
        }
        let size: usize = module.functions.iter().map(Function::size).sum();
        Ration {
            copies,
            budget: budget.instructions(),
            size: size as u64,
            is_in_force: false,
            left: size as u64 * FACTOR,
        }
    }

    /// Takes one copy of a cleaned function out of the ration, if that is in force and has room.
    #[must_use]
    pub fn spend(&mut self, function: u32, instructions: u64) -> bool {
        self.is_in_force |= instructions > self.size
            && instructions.saturating_mul(self.copies[function]) > self.budget;
        if self.is_in_force {
            let Some(left) = self.left.checked_sub(instructions) else { return false };
            self.left = left;
        }
        true
    }
}
