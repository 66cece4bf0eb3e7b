//! Moves a global that uses an imported variable to after that variable's definition.

use crate::program::{Inst, Item, Program, Section};
use crate::{Error, Result};
use rustc_hash::{FxHashMap, FxHashSet};
use spirula_spirv::Id;

pub fn sort_globals(program: &mut Program) -> Result {
    let items = std::mem::take(&mut program[Section::Globals]);
    // The variables that are still to come, and all that waits for one.
    let variables = items.iter().filter(|item| item.head.variable_class().is_some());
    let mut unplaced: FxHashSet<Id> = variables.map(|item| item.head.id).collect();
    let mut waiting_for = FxHashMap::<Id, Vec<usize>>::default();
    let mut missing = vec![0_usize; items.len()];
    let mut order = Vec::with_capacity(items.len());
    for (at, item) in items.iter().enumerate() {
        for id in item.insts().flat_map(Inst::uses).filter(|id| unplaced.contains(id)) {
            waiting_for.entry(id).or_default().push(at);
            missing[at] += 1;
        }
        if missing[at] != 0 {
            unplaced.insert(item.head.id);
            continue;
        }
        let mut next = order.len();
        order.push(at);
        while let Some(&placed) = order.get(next) {
            let id = items[placed].head.id;
            unplaced.remove(&id);
            for waiter in waiting_for.remove(&id).unwrap_or_default() {
                missing[waiter] -= 1;
                if missing[waiter] == 0 {
                    order.push(waiter);
                }
            }
            next += 1;
        }
    }
    if order.len() < items.len() {
        let stuck = items.iter().zip(&missing).filter(|(_, missing)| **missing != 0);
        let mut modules: Vec<&str> = stuck.map(|(item, _)| program.name_of(item)).collect();
        modules.dedup();
        return Err(Error::Unsupported(format!(
            "variables of {} are initialized with each other's addresses, which one module \
             cannot express",
            modules.join(" and ")
        )));
    }
    let mut items: Vec<Option<Item>> = items.into_iter().map(Some).collect();
    program[Section::Globals] = order.into_iter().filter_map(|at| items[at].take()).collect();
    Ok(())
}
