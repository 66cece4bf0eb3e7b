//! Removes what the edits have left without a use.

use crate::prelude::*;
use crate::survey::count_uses;
use spirula_spirv::{BuiltIn, Decoration};
use std::ops::Range;

/// How much of what loses its last use goes too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cleanup {
    Nothing,
    /// Types, constants, global variables and the like.
    Declarations,
    /// Those, and functions and the instructions in them that have no effect.
    Code,
}

/// Whether an instruction outside functions is there only for its result.
pub fn is_declaration(inst: &Inst) -> bool {
    use Op::*;
    inst.op.is_type()
        || inst.op.is_constant()
        || matches!(inst.op, Undef | Variable | UntypedVariableKHR | DecorationGroup)
        || matches!(inst.op, String | ExtInstImport | ExtInst)
}

/// Counts references, so a cycle of phis that loses its last use stays for a later edit.
pub fn remove_unused(editor: &mut Editor, cleanup: Cleanup) {
    let mut counts = count_uses(&editor.draft.insts);
    let removable = removable(editor, cleanup);
    let mut removable_by_id: FxHashMap<Id, Range<usize>> = FxHashMap::default();
    let mut doomed = Vec::new();
    for range in removable {
        let id = editor[range.start].id;
        if counts.contains_key(&id) {
            removable_by_id.insert(id, range);
        } else if editor.is_new(id) || editor.base.use_count(id) > 0 {
            doomed.push(range);
        }
    }
    while let Some(range) = doomed.pop() {
        for at in range {
            if std::mem::replace(&mut editor[at].removed, true) {
                continue;
            }
            for id in editor[at].uses() {
                if *counts.entry(id).and_modify(|count| *count -= 1).or_default() == 0 {
                    doomed.extend(removable_by_id.remove(&id));
                }
            }
        }
    }
}

/// The instructions and whole functions that may go once they have no use.
fn removable(editor: &Editor, cleanup: Cleanup) -> Vec<Range<usize>> {
    let target = editor.base.options.target_function;
    let may_drop_globals = target.is_none() && cleanup >= Cleanup::Declarations;
    let workgroup_size = workgroup_size(editor);
    let globals = (0..editor.draft.globals_end()).filter(|&at| {
        let next = editor.draft.insts.get(at + 1);
        is_declaration(&editor[at])
            && (may_drop_globals || editor.is_new(editor[at].id))
            && Some(editor[at].id) != workgroup_size
            && !next.is_some_and(|next| editor.base.is_continuation(next))
    });
    let mut ranges: Vec<_> = globals.map(|at| at..at + 1).collect();
    if cleanup == Cleanup::Code {
        for function in editor.draft.functions() {
            if target.is_none_or(|target| target == editor[function.start].id) {
                let pure = function.clone().filter(|&at| editor.base.is_pure(&editor[at]));
                ranges.extend(pure.map(|at| at..at + 1));
                ranges.extend(target.is_none().then_some(function));
            }
        }
    }
    ranges
}

/// The constant that gives the size of a workgroup, which it does without a use.
fn workgroup_size(editor: &Editor) -> Option<Id> {
    let decorations = editor.draft.insts.iter().filter(|inst| inst.op == Op::Decorate);
    let size = [Arg::Literal(BuiltIn::WorkgroupSize.0)];
    let found = decorations
        .map(Views::as_decorate)
        .find(|it| it.decoration() == Decoration::BuiltIn && it.parameters() == size);
    Some(found?.target())
}
