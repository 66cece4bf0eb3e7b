//! A copy of a surveyed draft, being edited.
//!
//! Positions stay those of the survey until [`Editor::commit`], so edits do not disturb each other. An
//! edit need not mend uses, phis or names: `repair` does.

use crate::draft::{Arg, Args, Draft, Inst};
use crate::flow::{Block, Flow};
use crate::survey::Survey;
use rustc_hash::{FxHashMap, FxHashSet};
use spirula_spirv::{Id, Op};
use std::ops::Range;

pub struct Editor<'a> {
    pub base: &'a Survey,
    pub draft: Draft,
    /// The functions whose edges have changed.
    pub reshaped: FxHashSet<Id>,
    /// New instructions, each with the position that it goes before.
    inserted: Vec<(usize, Inst)>,
    /// What uses of an id become.
    aliases: FxHashMap<Id, Id>,
    /// The declarations that have been asked for.
    declared: FxHashMap<(Op, Id, Args), Id>,
}

impl<'a> Editor<'a> {
    pub fn new(base: &'a Survey) -> Editor<'a> {
        Editor {
            base,
            draft: Draft::clone(&base.draft),
            reshaped: FxHashSet::default(),
            inserted: Vec::new(),
            aliases: FxHashMap::default(),
            declared: FxHashMap::default(),
        }
    }

    /// Whether no edit has changed this instruction. Of two edits to one, the first wins.
    pub fn is_untouched(&self, at: usize) -> bool {
        self[at] == self.base[at]
    }

    /// Whether `id` was made by an edit.
    pub fn is_new(&self, id: Id) -> bool {
        id >= self.base.draft.next_id
    }

    pub fn remove(&mut self, at: usize) {
        self[at].removed = true;
    }

    pub fn remove_all(&mut self, range: Range<usize>) {
        range.for_each(|at| self.remove(at));
    }

    /// Changes the operation and the arguments of an instruction.
    pub fn rewrite(&mut self, at: usize, op: Op, args: impl IntoIterator<Item = Arg>) {
        (self[at].op, self[at].args) = (op, args.into_iter().collect());
    }

    pub fn insert(&mut self, before: usize, inst: Inst) {
        let tag = self.draft.fresh_tag();
        self.inserted.push((before, Inst { tag, ..inst }));
    }

    pub fn move_before(&mut self, at: usize, before: usize) {
        if !self[at].removed {
            self.inserted.push((before, self[at].clone()));
            self.remove(at);
        }
    }

    /// Removes an instruction, and makes the uses of its result use `new`.
    pub fn replace(&mut self, at: usize, new: Id) {
        let (old, new) = (self[at].id, self.resolve(new));
        if old != new {
            self.aliases.insert(old, new);
        }
        self.remove(at);
    }

    fn resolve(&self, mut id: Id) -> Id {
        while let Some(&next) = self.aliases.get(&id) {
            id = next;
        }
        id
    }

    /// Ends a block with `OpBranch`. A selection merge goes, since it needs a choice.
    pub fn set_branch(&mut self, flow: &Flow, block: Block, target: Id) {
        if let Some(at) = flow[block].terminator {
            self.rewrite(at, Op::Branch, [Arg::Id(target)]);
            self.reshaped.insert(flow.id);
        }
        if let Some(merge) = flow.selection_merge(block) {
            self.remove(merge.at);
        }
    }

    /// Replaces the terminator at this position, and any merge before it, by `OpUnreachable`.
    pub fn set_unreachable(&mut self, at: usize) {
        self.rewrite(at, Op::Unreachable, []);
        if let Some(merge) = at.checked_sub(1).filter(|&before| self[before].is_merge()) {
            self.remove(merge);
        }
    }

    /// The id of a global type or constant, which is added if the module lacks it.
    pub fn declare(&mut self, op: Op, ty: Id, args: impl IntoIterator<Item = Arg>) -> Id {
        let key = (op, ty, args.into_iter().collect::<Args>());
        if let Some(&id) = self.declared.get(&key) {
            return id;
        }
        let end = self.draft.globals_end();
        let is_same = |inst: &&Inst| (inst.op, inst.ty) == (op, ty) && inst.args == key.2;
        let found = self.draft.insts[..end].iter().filter(|inst| !inst.removed).find(is_same);
        let id = found.map(|inst| inst.id).unwrap_or_else(|| {
            let id = self.draft.fresh_id();
            self.insert(end, Inst::new(op, ty, id, key.2.clone()));
            id
        });
        self.declared.insert(key, id);
        id
    }

    /// A constant of a plain type: this number if it is an integer, and otherwise zero or one.
    pub fn constant(&mut self, ty: Id, value: u32) -> Id {
        let def = self.base.def(ty).map(|def| (def.op, def.arg(0)));
        let (width, bits) = match (def, value) {
            (Some((Op::TypeBool, _)), 0) => return self.declare(Op::ConstantFalse, ty, []),
            (Some((Op::TypeBool, _)), _) => return self.declare(Op::ConstantTrue, ty, []),
            (Some((Op::TypeInt, width)), _) | (Some((Op::TypeFloat, width)), 0) => {
                (width, u64::from(value))
            }
            (Some((Op::TypeFloat, 16)), _) => (16, 0x3c00),
            (Some((Op::TypeFloat, 32)), _) => (32, 1f32.to_bits().into()),
            (Some((Op::TypeFloat, _)), _) => (64, 1f64.to_bits()),
            _ => return self.declare(Op::ConstantNull, ty, []),
        };
        let words = [bits as u32, (bits >> 32) as u32];
        let words = words.into_iter().take(width.div_ceil(32) as usize);
        self.declare(Op::Constant, ty, words.map(Arg::Literal))
    }

    /// What stands in for a lost value of this type, if anything can.
    pub fn filler(&mut self, ty: Id) -> Option<Id> {
        self.base.is_plain(ty).then(|| self.constant(ty, 0))
    }

    /// Drops what is removed, places what is inserted, and rewrites the uses of what is replaced.
    pub fn commit(&mut self) {
        if self.inserted.is_empty() {
            self.draft.insts.retain(|inst| !inst.removed);
        } else {
            self.place_inserted();
        }
        if !self.aliases.is_empty() {
            self.apply_aliases();
        }
    }

    fn place_inserted(&mut self) {
        self.inserted.sort_by_key(|&(before, _)| before);
        let mut inserted = self.inserted.drain(..).peekable();
        let mut insts = Vec::with_capacity(self.draft.insts.len() + inserted.len());
        for (at, inst) in self.draft.insts.drain(..).enumerate() {
            while let Some((_, new)) = inserted.next_if(|&(before, _)| before == at) {
                insts.push(new);
            }
            insts.extend((!inst.removed).then_some(inst));
        }
        insts.extend(inserted.map(|(_, new)| new));
        self.draft.insts = insts;
    }

    fn apply_aliases(&mut self) {
        for at in 0..self.draft.insts.len() {
            for slot in 0..self[at].args.len() {
                if let Some(id) = self[at].args[slot].id().filter(|_| !self[at].is_mention(slot)) {
                    self[at].args[slot] = Arg::Id(self.resolve(id));
                }
            }
        }
        self.aliases.clear();
    }
}

impl std::ops::Index<usize> for Editor<'_> {
    type Output = Inst;

    fn index(&self, at: usize) -> &Inst {
        &self.draft.insts[at]
    }
}

impl std::ops::IndexMut<usize> for Editor<'_> {
    fn index_mut(&mut self, at: usize) -> &mut Inst {
        &mut self.draft.insts[at]
    }
}
