//! Lets a debugger see a variable that was a copy and is never read, such as an array passed by value.
//!
//! ```text
//! DebugDeclare x p                DebugDeclare x q
//! Store p (Load q)          =>
//! ```
//!
//! It does so only if `q` cannot change while the source variable `x` exists.

use super::pointers::{all_uses, derives, typed_variables};
use crate::prelude::*;
use spirula_analysis::Constructs;
use std::cell::OnceCell;

/// The most copies of copies that are followed. Each declared variable repeats the walk, and copies
/// may form a cycle.
const MAX_COPIES: usize = 8;
/// The most uses of an original that are checked: it may have any number of copies.
const MAX_USES: usize = 1024;
/// The most source variables that one original stands for: each gets a record at each of its stores.
const MAX_MIRRORS: usize = 16;

/// Call it before the variables that `is_dead` picks are removed with their stores.
pub fn show_dead_variables(f: &mut Function, g: &Globals, is_dead: impl Fn(Inst) -> bool) {
    if !f.has_records() || !g.is_structured() {
        return;
    }
    let (mut declares, order) = (f.declares(), OnceCell::new());
    for variable in typed_variables(f).into_iter().filter(|&it| is_dead(it)) {
        for declare in declares.remove(&variable).unwrap_or_default() {
            let mut holder = variable;
            for _ in 0..MAX_COPIES {
                let Some(store) = only_store(f, holder).filter(|_| is_dead(holder)) else { break };
                match order.get_or_init(|| Order::new(f)).original(f, g, store, declare) {
                    Some(original) => holder = original,
                    None => {
                        f.record_value(g, At::Before(store), declare, f.as_store(store).object());
                        break;
                    }
                }
            }
            let mirrors = declares.entry(holder).or_default();
            if !is_dead(holder) && mirrors.len() < MAX_MIRRORS {
                mirrors.push(declare);
                f.move_declare(declare, holder);
            }
        }
    }
}

fn is_write(f: &Function, found: Use) -> bool {
    f.op(found.user) != Op::Load && !derives(f, found)
}

/// The one write to a variable, if that stores all of it.
fn only_store(f: &Function, variable: Inst) -> Option<Inst> {
    let (mut store, mut seen) = (None, 0);
    let is_single = all_uses(f, variable, |found| {
        seen += 1;
        seen <= MAX_USES && (!is_write(f, found) || store.replace(found.user).is_none())
    });
    let is_single = is_single && f.as_variable(variable).initializer().is_none();
    store.filter(|&it| {
        is_single && f.op(it) == Op::Store && f.as_store(it).pointer() == variable.into()
    })
}

struct Order {
    constructs: Arc<Constructs>,
    positions: SideMap<Inst, u32>,
}

impl Order {
    fn new(f: &Function) -> Order {
        let (constructs, mut positions) = (f.constructs(), SideMap::sized(f.inst_limit()));
        let insts = constructs.order().iter().flat_map(|&block| f.insts(block));
        insts.zip(1..).for_each(|(inst, position)| positions[inst] = position);
        Order { constructs, positions }
    }

    /// The local variable that `store` copies, if it keeps that value for as long as the declared
    /// one can be seen.
    fn original(&self, f: &Function, g: &Globals, store: Inst, declare: Declare) -> Option<Inst> {
        let load = f.def(f.as_store(store).object(), Op::Load)?;
        let original = f.def(f.as_load(load).pointer(), Op::Variable)?;
        let born = f.inst_after(declare)?;
        let loop_of = |inst| {
            let block = f.block_of(inst);
            f.is_loop_header(block).then_some(block).or(self.constructs.enclosing_loop(block))
        };
        let is_harmless = |write: Inst| {
            self.positions[write] < self.positions[load]
                || (self.positions[write] >= self.positions[born]
                    && !f.may_be_seen_at(g, declare, write))
        };
        let mut seen = 0;
        let is_stable = all_uses(f, original, |found| {
            seen += 1;
            seen <= MAX_USES && (!is_write(f, found) || is_harmless(found.user))
        });
        // A write that comes around a loop must find the variable declared anew.
        (is_stable && loop_of(load) == loop_of(born)).then_some(original)
    }
}
