//! Moves what uses an import to after that import's definition, where it cannot refer ahead.

use crate::program::{Inst, Item, Program, Section};
use crate::{Error, Result};
use rustc_hash::{FxHashMap, FxHashSet};
use spirula_spirv::{Id, Op};

pub fn sort(program: &mut Program) -> Result {
    let refuse =
        |what: String| Error::Unsupported(format!("{what}, which one module cannot express"));
    let all_uses = |item: &Item| item.insts().flat_map(Inst::uses).collect();
    sort_section(program, Section::Globals, all_uses).map_err(|modules| {
        refuse(format!("variables of {modules} are initialized with each other's addresses"))
    })?;
    // A call may name a later function, but a non-semantic instruction may not.
    let extended_uses = |item: &Item| {
        let extended = item.insts().filter(|inst| inst.op == Op::ExtInst);
        extended.flat_map(Inst::uses).filter(|&id| id != item.head.id).collect()
    };
    sort_section(program, Section::Definitions, extended_uses).map_err(|modules| {
        refuse(format!("functions of {modules} name each other in non-semantic instructions"))
    })
}

/// `needs` gives the ids that an item must follow. The error lists the modules of a circle.
fn sort_section(
    program: &mut Program,
    section: Section,
    needs: impl Fn(&Item) -> Vec<Id>,
) -> std::result::Result<(), String> {
    let items = std::mem::take(&mut program[section]);
    let defined = |at: usize| items[at].insts().map(|inst| inst.id);
    // The variables and functions that are still to come, and all that waits for one.
    let symbols = items.iter().filter(|item| item.head.can_link());
    let mut unplaced: FxHashSet<Id> = symbols.map(|item| item.head.id).collect();
    let mut waiting_for = FxHashMap::<Id, Vec<usize>>::default();
    let mut missing = vec![0_usize; items.len()];
    let mut order = Vec::with_capacity(items.len());
    for (at, item) in items.iter().enumerate() {
        for id in needs(item).into_iter().filter(|id| unplaced.contains(id)) {
            waiting_for.entry(id).or_default().push(at);
            missing[at] += 1;
        }
        if missing[at] != 0 {
            unplaced.extend(defined(at));
            continue;
        }
        let mut next = order.len();
        order.push(at);
        while let Some(&placed) = order.get(next) {
            let ids = defined(placed).filter(|id| unplaced.remove(id));
            for waiter in ids.filter_map(|id| waiting_for.remove(&id)).flatten() {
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
        return Err(modules.join(" and "));
    }
    let mut items: Vec<Option<Item>> = items.into_iter().map(Some).collect();
    program[section] = order.into_iter().filter_map(|at| items[at].take()).collect();
    Ok(())
}
