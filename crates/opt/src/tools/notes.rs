//! Removes the non-semantic instructions that speak of something that is gone.

use crate::prelude::*;

/// Removes the extended instructions that `doomed` picks, and those that use their results.
pub fn remove_notes(f: &mut Function, doomed: impl Fn(&Function, Inst) -> bool) {
    let is_extended = |op| matches!(op, Op::ExtInst | Op::ExtInstWithForwardRefsKHR);
    let mut work: Vec<Inst> =
        f.all_insts().filter(|&inst| is_extended(f.op(inst)) && doomed(f, inst)).collect();
    while let Some(inst) = work.pop() {
        f.remove(inst);
        work.extend(f.users(inst).filter(|&user| is_extended(f.op(user))));
    }
}

/// After globals are removed: removes the non-semantic instructions that speak of them. Debug
/// information stays, and export makes it say that they are gone.
pub fn remove_dangling_descriptions(module: &mut Module) {
    let g = &mut module.globals;
    let is_note = |g: &Globals, global| {
        g.ext_inst(global).is_some_and(|(set, _)| set.is_non_semantic() && !set.is_debug_info())
    };
    let notes: Vec<Global> = g.iter().map(|at| at.0).filter(|&at| is_note(g, at)).collect();
    let mut users: FxHashMap<Global, Vec<Global>> = FxHashMap::default();
    for &note in &notes {
        g[note].references().for_each(|used| users.entry(used).or_default().push(note));
    }
    let is_dangling = |&note: &Global| g[note].references().any(|used| g.is_removed(used));
    let mut work: Vec<Global> = notes.into_iter().filter(is_dangling).collect();
    if work.is_empty() {
        return;
    }
    while let Some(note) = work.pop() {
        g.remove(note);
        work.extend(users.remove(&note).into_iter().flatten());
    }
    for f in &mut module.functions {
        remove_notes(f, |f, inst| {
            f.args(inst).iter().filter_map(|arg| arg.global()).any(|used| g.is_removed(used))
        });
    }
}
