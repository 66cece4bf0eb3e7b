//! Adding, changing, moving and removing instructions.

use super::Function;
use crate::{Args, Block, Decor, Globals, Inst, Loc, Span, Type, Value, ViewsAt};
use spirula_spirv::{Op, StorageClass};

/// A place for an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum At {
    Before(Inst),
    /// After a phi this means after all phis, and after a parameter the start of the entry block.
    After(Inst),
    /// After the block's phis.
    Start(Block),
    /// Before the block's terminator, or last if it has none yet.
    End(Block),
}

impl Function {
    /// The block of a place, and the node that follows it.
    #[inline]
    fn resolve(&self, at: At) -> (Block, Option<Inst>) {
        let start = |block| (block, self.nodes(block).find(|&inst| self.op(inst) != Op::Phi));
        match at {
            At::Before(inst) => (self.block_of(inst), Some(inst)),
            At::After(inst) if matches!(self.op(inst), Op::Phi | Op::FunctionParameter) => {
                start(self.block_of(inst))
            }
            At::After(inst) => (self.block_of(inst), self.insts[inst].next),
            At::Start(block) => start(block),
            At::End(block) => (block, self.try_terminator(block)),
        }
    }

    #[inline]
    pub(super) fn attach(&mut self, inst: Inst, block: Block, next: Option<Inst>) {
        let previous = match next {
            Some(next) => self.insts[next].previous.replace(inst),
            None => self.blocks[block].last.replace(inst),
        };
        match previous {
            Some(previous) => self.insts[previous].next = Some(inst),
            None => self.blocks[block].first = Some(inst),
        }
        let data = &mut self.insts[inst];
        (data.block, data.previous, data.next) = (Some(block), previous, next);
        self.size += usize::from(!data.record);
        self.edits += u64::from(!data.record);
    }

    #[inline]
    pub(super) fn detach(&mut self, inst: Inst) {
        let data = &mut self.insts[inst];
        let (Some(block), previous, next) = (data.block.take(), data.previous, data.next) else {
            return;
        };
        self.size -= usize::from(!data.record);
        self.edits += u64::from(!data.record);
        match previous {
            Some(previous) => self.insts[previous].next = next,
            None => self.blocks[block].first = next,
        }
        match next {
            Some(next) => self.insts[next].previous = previous,
            None => self.blocks[block].last = previous,
        }
    }

    /// Adds a node without operands, with the location of its neighbour.
    #[inline]
    pub(super) fn insert_node(&mut self, at: At, op: Op, ty: Option<Type>, record: bool) -> Inst {
        let (block, next) = self.resolve(at);
        let neighbour = match at {
            At::After(inst) => Some(inst),
            _ => next.or(self.blocks[block].last),
        };
        let inst = self.new_inst(op, ty, neighbour.map_or(Loc::NONE, |inst| self.loc(inst)));
        self.insts[inst].record = record;
        self.attach(inst, block, next);
        inst
    }

    /// Adds an instruction that is neither a phi nor a terminator. It takes the source location of
    /// its neighbour, and the decorations that follow its operands.
    #[inline]
    pub fn insert(&mut self, at: At, op: Op, ty: impl Into<Option<Type>>, args: &[Value]) -> Inst {
        debug_assert!(op != Op::Phi && !op.is_terminator());
        let inst = self.insert_node(at, op, ty.into(), false);
        self.store_first_args(inst, args);
        self.inherit_from(inst, args);
        inst
    }

    /// Appends any instruction to a block, for import and cloning.
    #[inline]
    pub(crate) fn append(
        &mut self,
        block: Block,
        op: Op,
        ty: Option<Type>,
        args: &[Value],
        loc: Loc,
    ) -> Inst {
        let inst = self.new_inst(op, ty, loc);
        self.attach(inst, block, None);
        self.store_first_args(inst, args);
        inst
    }

    /// Adds a phi without inputs after the block's other phis and before any record, for import.
    pub(crate) fn append_phi(&mut self, block: Block, ty: Option<Type>, loc: Loc) -> Inst {
        let phi = self.new_inst(Op::Phi, ty, loc);
        let last_phi = self.insts_reversed(block).next();
        self.attach(
            phi,
            block,
            last_phi.map_or(self.blocks[block].first, |last| self.insts[last].next),
        );
        phi
    }

    /// Adds a phi with one input per predecessor, in constant time. With no `inputs`, each is the
    /// phi itself until it is set.
    pub fn insert_phi(&mut self, block: Block, ty: Type, inputs: &[Value]) -> Inst {
        let first = self.blocks[block].first;
        let phi = self.new_inst(Op::Phi, Some(ty), first.map_or(Loc::NONE, |inst| self.loc(inst)));
        self.attach(phi, block, first);
        let count = self.preds(block).len();
        if inputs.is_empty() {
            self.store_args(phi, &Args::from_elem(phi.into(), count), count);
        } else {
            debug_assert_eq!(inputs.len(), count);
            self.store_args(phi, inputs, count);
        }
        phi
    }

    /// Adds a `Function` variable that holds a `ty`.
    pub fn insert_variable(&mut self, globals: &mut Globals, ty: Type) -> Inst {
        let pointer = globals.pointer_type(StorageClass::Function, ty);
        self.insert(
            At::Start(self.entry()),
            Op::Variable,
            pointer,
            &[Value::Literal(StorageClass::Function.0)],
        )
    }

    /// Gives a typed variable an initializer, in place of any that it has.
    pub fn set_initializer(&mut self, variable: Inst, value: Value) {
        let class = self.as_variable(variable).storage_class();
        self.set_args(variable, &[Value::Literal(class.0), value]);
    }

    /// Adds a copy of an instruction, with its decorations and location.
    pub fn insert_copy(&mut self, at: At, original: Inst) -> Inst {
        let args = Args::from_slice(self.args(original));
        let copy = self.insert(at, self.op(original), self.ty(original), &args);
        (self.insts[copy].decor, self.insts[copy].loc) = (self.decor(original), self.loc(original));
        copy
    }

    /// Appends a parameter. The caller keeps the function's type and its callers in step.
    pub fn add_param(&mut self, ty: Type) -> Inst {
        self.insert_param(self.params.len(), ty)
    }

    /// As [`Function::add_param`], at any position.
    pub fn insert_param(&mut self, index: usize, ty: Type) -> Inst {
        let param = self.new_inst(Op::FunctionParameter, Some(ty), Loc::NONE);
        self.insts[param].block = Some(self.entry());
        self.params.insert(index, param);
        self.edits += 1;
        param
    }

    /// Removes an unused parameter. The caller keeps the function's type and its callers in step.
    pub fn remove_param(&mut self, index: usize) {
        let param = self.params.remove(index);
        self.insts[param].block = None;
        self.edits += 1;
    }

    /// Changes the operation in place; the type and the uses stay, and the decorations obey their
    /// rules for replacement. A phi may not become anything else, nor a terminator.
    pub fn rewrite(&mut self, inst: Inst, op: Op, args: &[Value]) {
        debug_assert!(![op, self.op(inst)].iter().any(|op| *op == Op::Phi || op.is_terminator()));
        // An index has a mark of its own, which may be for another array. On the chain it would ask
        // for non-uniform indexing of this one, which the device may lack.
        let is_chain = |op| matches!(op, Op::AccessChain | Op::InBoundsAccessChain);
        let sources = if is_chain(op) && is_chain(self.op(inst)) { 1 } else { usize::MAX };
        let old: Args = self.args(inst).iter().take(sources).copied().collect();
        self.insts[inst].op = op;
        self.insts[inst].decor = self.decor(inst).rewritten();
        self.inherit_from(inst, &old);
        self.inherit_from(inst, &args[..sources.min(args.len())]);
        self.set_args(inst, args);
    }

    pub fn set_type(&mut self, inst: Inst, ty: Type) {
        self.insts[inst].ty = Some(ty);
        self.edits += 1;
    }

    #[inline]
    pub fn set_decor(&mut self, inst: Inst, decor: Decor) {
        self.edits += u64::from(self.insts[inst].decor != decor);
        self.insts[inst].decor = decor;
    }

    pub fn set_loc(&mut self, inst: Inst, loc: Loc) {
        self.insts[inst].loc = loc;
    }

    pub fn set_name(&mut self, inst: Inst, name: Span) {
        if name.is_empty() {
            self.names.remove(&inst);
        } else {
            self.names.insert(inst, name);
        }
    }

    /// Removes the names of all values and blocks.
    pub fn clear_names(&mut self) {
        self.names.clear();
        self.block_names.clear();
    }

    /// Moves an instruction that is neither a phi nor a terminator.
    pub fn move_inst(&mut self, inst: Inst, to: At) {
        debug_assert!(self.op(inst) != Op::Phi && !self.op(inst).is_terminator());
        let (block, next) = self.resolve(to);
        if next != Some(inst) {
            self.detach(inst);
            self.attach(inst, block, next);
        }
    }

    /// Removes an instruction that is not a terminator; does nothing if it is removed already. Its
    /// users must be gone by the end of the pass.
    #[inline]
    pub fn remove(&mut self, inst: Inst) {
        debug_assert!(!self.op(inst).is_terminator() && self.op(inst) != Op::FunctionParameter);
        if !self.is_removed(inst) {
            self.unlink_args(inst);
            self.detach(inst);
        }
    }

    /// Makes every use of `inst` use `new`, and removes `inst`.
    #[inline]
    pub fn replace(&mut self, inst: Inst, new: impl Into<Value>) {
        let new = new.into();
        debug_assert!(new != inst.into());
        self.remove(inst);
        self.replace_uses(inst, new);
    }
}
