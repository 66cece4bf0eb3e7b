//! Turns a local variable that only ever holds one constant into an initialized table.
//!
//! ```text
//! a = Variable                 a = Variable table
//! Store a table          =>    x = Load a[i]
//! x = Load a[i]
//! ```
//!
//! Front ends make such a variable for each use of a constant array, so equal tables are shared.

use crate::prelude::*;
use crate::tools::pointers::{derives, is_exact_access, is_only_read, typed_variables};

pub fn share_tables(f: &mut Function, g: &mut Globals, context: &mut Context) {
    let mut tables: FxHashMap<(Option<Type>, Value, Decor), Inst> = FxHashMap::default();
    for variable in typed_variables(f) {
        let mut content = f.as_variable(variable).initializer();
        let is_table = f.uses(variable).all(|found| match f.op(found.user) {
            _ if derives(f, found) => is_only_read(f, found.user),
            _ if !is_exact_access(f, g, &context.legality, found) => false,
            Op::Store => {
                let stored = f.as_store(found.user).object();
                *content.get_or_insert(stored) == stored
            }
            _ => true,
        });
        let is_constant = |value: &Value| value.global().is_some_and(|at| g[at].op.is_constant());
        let Some(content) = content.filter(|value| is_table && is_constant(value)) else {
            continue;
        };
        let stores: Vec<Inst> = f.users(variable).filter(|&user| f.op(user) == Op::Store).collect();
        stores.into_iter().for_each(|store| f.remove(store));
        let first = *tables.entry((f.ty(variable), content, f.decor(variable))).or_insert(variable);
        if first != variable {
            f.replace(variable, first);
        } else if f.as_variable(variable).initializer().is_none() {
            f.set_initializer(variable, content);
        }
    }
}
