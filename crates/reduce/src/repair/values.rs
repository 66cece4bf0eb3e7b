//! Mends references to ids that are gone.

use crate::prelude::*;

/// The ids that the draft defines now.
struct Defined {
    ids: FxHashSet<Id>,
    /// Ids from here up are constants that are made while this is in use.
    limit: Id,
}

impl Defined {
    fn of(editor: &Editor) -> Defined {
        let live = editor.draft.insts.iter().filter(|inst| !inst.removed);
        Defined { ids: live.map(|inst| inst.id).collect(), limit: editor.draft.next_id }
    }

    /// An id that the module never defined is not lost.
    fn has_lost(&self, editor: &Editor, id: Id) -> bool {
        let was_defined = || editor.is_new(id) || editor.base.position(id).is_some();
        id < self.limit && !self.ids.contains(&id) && was_defined()
    }
}

/// Gives each use of a lost value a constant. A user that cannot take one is lost in its turn.
pub fn fill_lost(editor: &mut Editor) {
    let mut defined = Defined::of(editor);
    let mut shrank = true;
    while std::mem::take(&mut shrank) {
        for at in 0..editor.draft.insts.len() {
            if editor[at].removed {
                continue;
            }
            fill_operands(editor, at, &defined);
            if editor[at].removed && editor[at].id != 0 {
                shrank |= defined.ids.remove(&editor[at].id);
            }
        }
    }
}

fn fill_operands(editor: &mut Editor, at: usize, defined: &Defined) {
    if editor[at].ty != 0 && defined.has_lost(editor, editor[at].ty) {
        return editor.remove(at);
    }
    for slot in 0..editor[at].args.len() {
        let id = editor[at].args.get(slot).and_then(|arg| arg.id());
        if id.is_some_and(|id| defined.has_lost(editor, id)) && !editor[at].is_mention(slot) {
            fill_operand(editor, at, slot);
        }
    }
}

/// Replaces an operand by a constant if it is a plain local value, and otherwise removes its user.
pub fn fill_operand(editor: &mut Editor, at: usize, slot: usize) {
    let (base, lost) = (editor.base, editor[at].arg(slot));
    let can_fill = base.is_local_value(lost) && !base.is_debug(&editor[at]);
    let filler = if can_fill { editor.filler(base.type_of(lost)) } else { None };
    match filler {
        Some(filler) => editor[at].args[slot] = Arg::Id(filler),
        None if editor[at].op.is_terminator() => editor.set_unreachable(at),
        None => editor.remove(at),
    }
}

/// Removes the names and decorations of lost ids, and takes them off lists.
pub fn drop_mentions(editor: &mut Editor) {
    let defined = Defined::of(editor);
    for at in 0..editor.draft.globals_end() {
        let inst = &editor[at];
        let mentioned = inst.ids().filter(|&(slot, _)| inst.is_mention(slot));
        let lost = mentioned.filter(|&(_, id)| defined.has_lost(editor, id));
        let slots: Vec<usize> = lost.map(|(slot, _)| slot).collect();
        let entry_words = match inst.op {
            Op::EntryPoint | Op::GroupDecorate => 1,
            Op::GroupMemberDecorate => 2,
            _ => 0,
        };
        for slot in slots.into_iter().rev() {
            editor[at].args.drain(slot..slot + entry_words);
            editor[at].removed |= entry_words == 0 || editor[at].args.len() == 1;
        }
    }
}
