//! Operands, and the intrusive list of uses of each local value.

use super::Function;
use crate::{Global, Inst, Value};

pub(super) const NO_SLOT: u32 = u32::MAX;

/// The place of one operand slot in the use list of the value that it holds.
#[derive(Clone, Copy, Debug)]
pub(super) struct Link {
    user: Inst,
    previous: u32,
    next: u32,
}

/// One operand of one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Use {
    pub user: Inst,
    /// Its position in [`Function::args`]; for a phi also the position of the predecessor.
    pub index: usize,
}

impl Function {
    /// The uses of a local value, in no meaningful order. Debug information is never a use.
    #[inline]
    pub fn uses(&self, inst: Inst) -> impl Iterator<Item = Use> + '_ {
        let mut slot = self.insts[inst].first_use;
        std::iter::from_fn(move || {
            let link = self.links.get(slot as usize)?;
            let index = (slot - self.insts[link.user].start) as usize;
            slot = link.next;
            Some(Use { user: link.user, index })
        })
    }

    /// The user of each use, so possibly repeated.
    #[inline]
    pub fn users(&self, inst: Inst) -> impl Iterator<Item = Inst> + '_ {
        self.uses(inst).map(|found| found.user)
    }

    #[inline]
    pub fn is_used(&self, inst: Inst) -> bool {
        self.insts[inst].first_use != NO_SLOT
    }

    /// The only use, if there is exactly one.
    #[inline]
    pub fn single_use(&self, inst: Inst) -> Option<Use> {
        let mut uses = self.uses(inst);
        uses.next().filter(|_| uses.next().is_none())
    }

    /// The block in which a use needs its value: for a phi, the predecessor.
    #[inline]
    pub fn use_block(&self, found: Use) -> crate::Block {
        let block = self.block_of(found.user);
        if self.op(found.user) == spirula_spirv::Op::Phi {
            self.preds(block)[found.index]
        } else {
            block
        }
    }

    #[inline]
    fn link(&mut self, slot: u32) {
        if let Value::Local(def) = self.slots[slot as usize] {
            let next = std::mem::replace(&mut self.insts[def].first_use, slot);
            let link = &mut self.links[slot as usize];
            (link.previous, link.next) = (NO_SLOT, next);
            if let Some(next) = self.links.get_mut(next as usize) {
                next.previous = slot;
            }
        }
    }

    #[inline]
    fn unlink(&mut self, slot: u32) {
        if let Value::Local(def) = self.slots[slot as usize] {
            let Link { previous, next, .. } = self.links[slot as usize];
            match self.links.get_mut(previous as usize) {
                Some(previous) => previous.next = next,
                None => self.insts[def].first_use = next,
            }
            if let Some(next) = self.links.get_mut(next as usize) {
                next.previous = previous;
            }
        }
    }

    #[inline]
    pub(super) fn unlink_args(&mut self, inst: Inst) {
        let data = &self.insts[inst];
        if !data.record {
            (data.start..data.start + data.length).for_each(|slot| self.unlink(slot));
        }
    }

    #[inline]
    pub fn set_arg(&mut self, inst: Inst, index: usize, value: impl Into<Value>) {
        let data = &self.insts[inst];
        debug_assert!(data.block.is_some() && !data.record);
        assert!(index < data.length as usize);
        let slot = data.start + index as u32;
        self.unlink(slot);
        self.slots[slot as usize] = value.into();
        self.link(slot);
        self.edits += 1;
    }

    /// Replaces all operands. A phi must keep one per predecessor.
    pub fn set_args(&mut self, inst: Inst, args: &[Value]) {
        self.unlink_args(inst);
        self.store_args(inst, args, args.len());
    }

    /// Writes and links the operands of an instruction that has none linked.
    #[inline]
    pub(super) fn store_args(&mut self, inst: Inst, args: &[Value], room: usize) {
        let data = &mut self.insts[inst];
        data.length = args.len() as u32;
        if data.length > data.capacity {
            (data.start, data.capacity) = (self.slots.len() as u32, room as u32);
            let end = self.slots.len() + room;
            self.slots.extend_from_slice(args);
            if room > args.len() {
                self.slots.resize(end, Value::Literal(0));
            }
            self.links.resize(end, Link { user: inst, previous: NO_SLOT, next: NO_SLOT });
        } else {
            self.slots[data.start as usize..][..args.len()].copy_from_slice(args);
        }
        if data.record {
            args.iter().for_each(|&arg| self.observe(inst, arg));
        } else {
            (data.start..data.start + data.length).for_each(|slot| self.link(slot));
        }
        self.edits += 1;
    }

    /// Writes and links the operands of a new instruction that is not a record. It takes them one by
    /// one, which for two or three is quicker than copying them first.
    #[inline]
    pub(super) fn store_first_args(&mut self, inst: Inst, args: &[Value]) {
        self.claim_slots(inst, args.len());
        args.iter().for_each(|&arg| self.fill_slot(inst, arg));
    }

    /// Gives a new instruction that is not a record the next `count` slots. The caller fills each with
    /// [`Function::fill_slot`] before any other edit.
    #[inline]
    pub(crate) fn claim_slots(&mut self, inst: Inst, count: usize) {
        let data = &mut self.insts[inst];
        (data.start, data.length) = (self.slots.len() as u32, count as u32);
        data.capacity = data.length;
        self.edits += 1;
    }

    #[inline(always)]
    pub(crate) fn fill_slot(&mut self, user: Inst, arg: Value) {
        let (slot, mut next) = (self.links.len() as u32, NO_SLOT);
        if let Value::Local(def) = arg {
            next = std::mem::replace(&mut self.insts[def].first_use, slot);
            if let Some(next) = self.links.get_mut(next as usize) {
                next.previous = slot;
            }
        }
        self.slots.push(arg);
        self.links.push(Link { user, previous: NO_SLOT, next });
    }

    /// Appends an operand, in amortized constant time.
    pub(super) fn push_arg(&mut self, inst: Inst, value: Value) {
        let data = &mut self.insts[inst];
        if data.length < data.capacity {
            let slot = data.start + data.length;
            data.length += 1;
            self.slots[slot as usize] = value;
            self.link(slot);
        } else {
            let mut args = crate::Args::from_slice(self.args(inst));
            args.push(value);
            self.unlink_args(inst);
            self.store_args(inst, &args, args.len().next_power_of_two().max(2));
        }
    }

    /// Removes an operand by moving the last one into its place.
    pub(super) fn swap_remove_arg(&mut self, inst: Inst, index: usize) {
        let last = self.insts[inst].start + self.insts[inst].length - 1;
        self.set_arg(inst, index, self.slots[last as usize]);
        self.unlink(last);
        self.insts[inst].length -= 1;
    }

    /// Makes every use of `old` use `new`; debug information follows, and so do the decorations
    /// that must. `old` stays in its block.
    pub fn replace_uses(&mut self, old: Inst, new: impl Into<Value>) {
        let new = new.into();
        if new == old.into() {
            return;
        }
        self.inherit(new, self.decor(old));
        let mut slot = std::mem::replace(&mut self.insts[old].first_use, NO_SLOT);
        while let Some(link) = self.links.get(slot as usize) {
            let next = link.next;
            self.slots[slot as usize] = new;
            self.link(slot);
            slot = next;
        }
        if self.has_records {
            self.redirect_records(old, new);
        }
        self.edits += 1;
    }

    /// Makes the uses of `old` that `choose` accepts use `new`.
    pub fn replace_uses_if(
        &mut self,
        old: Inst,
        new: impl Into<Value>,
        mut choose: impl FnMut(&Function, Use) -> bool,
    ) {
        let new = new.into();
        let chosen: smallvec::SmallVec<[Use; 8]> =
            self.uses(old).filter(|&found| choose(self, found)).collect();
        chosen.into_iter().for_each(|found| self.replace_use(found, new));
    }

    /// Makes one use take `new`, which stands in for its value there.
    pub fn replace_use(&mut self, found: Use, new: Value) {
        self.inherit(new, self.decor_of(self.arg(found.user, found.index)));
        self.set_arg(found.user, found.index, new);
    }

    /// Rewrites every global operand and type.
    pub fn map_globals(&mut self, map: &impl Fn(Global) -> Global) {
        let mut changed = false;
        let mut apply =
            |global: &mut Global| changed |= std::mem::replace(global, map(*global)) != *global;
        for value in self.slots.iter_mut().chain(self.replacements.values_mut()) {
            if let Value::Global(global) = value {
                apply(global);
            }
        }
        self.insts.values_mut().filter_map(|data| data.ty.as_mut()).for_each(|ty| apply(&mut ty.0));
        self.edits += u64::from(changed);
    }

    /// Makes every use of a global, debug information too, use another value. Globals have no use
    /// lists, so this walks the function: replace many at once.
    pub fn replace_global_uses(&mut self, map: impl Fn(Global) -> Option<Value>) {
        for inst in self.insts.keys() {
            let data = &self.insts[inst];
            let record = data.record;
            let length = if data.block.is_some() { data.length } else { 0 };
            for slot in data.start..data.start + length {
                let Some(new) = self.slots[slot as usize].global().and_then(&map) else { continue };
                self.slots[slot as usize] = new;
                self.edits += 1;
                if record { self.observe(inst, new) } else { self.link(slot) }
            }
        }
    }
}
