//! What a pass tells the records when it changes the code in a way that they cannot see.
//!
//! A record that simply vanished with its block would leave the variable's previous value on show.
//! So where code that did run is skipped, its variables become undefined.

use super::salvage::MAX_MEMBERS;
use super::{GONE, VARIABLE};
use crate::{At, Block, Function, Globals, Inst, Type, Value};
use spirula_graph::EntitySet;
use spirula_spirv::ShaderDebug;

impl Function {
    /// The `DebugValue`s that show `inst`.
    fn records_of(&self, inst: Inst) -> Vec<Inst> {
        let candidates = self.observers.get(&inst).into_iter().flatten().copied();
        let shows = |&record: &Inst| !self.is_removed(record) && self.shown(record) == inst.into();
        let mut records: Vec<Inst> = candidates.filter(shows).collect();
        records.sort_unstable();
        records.dedup();
        records
    }

    /// Makes the records of `inst` in the blocks that `choose` picks show `new`, or nothing.
    pub fn replace_in_records(
        &mut self,
        inst: Inst,
        new: Option<Inst>,
        choose: impl Fn(Block) -> bool,
    ) {
        for record in self.records_of(inst) {
            if choose(self.block_of(record)) {
                self.show(record, new.map_or(GONE, Value::Local));
            }
        }
    }

    /// Says that the members of `inst` that `is_wrong` picks are not those of the source.
    pub fn hide_members(&mut self, g: &Globals, inst: Inst, is_wrong: impl Fn(u32) -> bool) {
        let Some(ty) = self.ty(inst) else { return };
        let count = g.member_count(ty).filter(|&count| count <= MAX_MEMBERS);
        for record in self.records_of(inst) {
            let Some(count) = count else {
                self.show(record, GONE);
                continue;
            };
            for index in (0..count).rev().filter(|&index| is_wrong(index)) {
                let member = g.member_type(ty, index).unwrap_or(ty);
                self.insert_member_record(At::After(record), record, &[index], member, GONE);
            }
        }
    }

    /// Call it before the types that `is_changed` picks lose the shape that the source gave them.
    pub fn hide_types(&mut self, g: &mut Globals, is_changed: impl Fn(Type) -> bool) {
        self.salvage_records(g);
        for record in self.records().collect::<Vec<_>>() {
            let shows_changed =
                |f: &Function| f.type_of(g, f.shown(record)).is_some_and(&is_changed);
            match self.record_kind(record) {
                ShaderDebug::DebugValue if shows_changed(self) => self.show(record, GONE),
                ShaderDebug::DebugDeclare if shows_changed(self) => self.detach(record),
                _ => {}
            }
        }
    }

    /// Moves the records of `from` to the start of `to`, which runs exactly when `from` did.
    pub fn move_records(&mut self, from: Block, to: Block) {
        if !self.has_records {
            return;
        }
        let records: Vec<Inst> = self.nodes(from).filter(|&it| self.insts[it].record).collect();
        let next = self.nodes(to).nth(self.phis(to).count());
        for record in records {
            self.detach(record);
            self.attach(record, to, next);
        }
    }

    /// Makes what `from` assigns undefined at the start of `to`, where control goes on without it.
    pub(in crate::function) fn skip_block(&mut self, from: Block, to: Block) {
        let is_value = |&node: &Inst| {
            self.insts[node].record && self.record_kind(node) == ShaderDebug::DebugValue
        };
        for record in self.nodes(from).filter(is_value).collect::<Vec<_>>() {
            self.show(record, GONE);
        }
        self.move_records(from, to);
    }

    /// Call it before the headers of dead constructs are made to branch to their merge blocks.
    pub fn skip_constructs(&mut self, headers: impl Iterator<Item = Block>) {
        if !self.has_records {
            return;
        }
        let (headers, mut end): (EntitySet<Block>, Option<Block>) = (headers.collect(), None);
        for &block in self.structured_order().iter() {
            end.take_if(|end| *end == block);
            match end {
                Some(end) => self.skip_block(block, end),
                None if headers.contains(block) => end = self.merge(block).map(|it| it.block),
                None => {}
            }
        }
    }

    /// Moves all of an arm but its terminator in front of `branch`, to run on every path. Only the
    /// records of the arm's own variables go along: the others would show an assignment that may not
    /// have happened.
    pub fn speculate_block(&mut self, g: &Globals, arm: Block, branch: Inst) {
        let is_moved = |&node: &Inst| match self.insts[node].record {
            true => self.arg(node, VARIABLE).global().is_some_and(|variable| {
                !g.may_be_in_scope(variable, self.loc(node), self.loc(branch))
            }),
            false => !self.op(node).is_terminator(),
        };
        for node in self.nodes(arm).filter(is_moved).collect::<smallvec::SmallVec<[Inst; 16]>>() {
            self.move_inst(node, At::Before(branch));
        }
    }
}
