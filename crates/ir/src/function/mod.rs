//! One function: its instructions, their uses, and its blocks.

mod cache;
mod clone;
mod edges;
mod edit;
mod order;
mod prune;
mod records;
mod uses;

pub use clone::CloneMap;
pub use edit::At;
pub use records::Declare;
pub(crate) use records::RECORD_VALUE;
pub use uses::Use;

use crate::{Block, Decor, Global, Globals, Inst, Loc, Span, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirula_graph::{Dominators, Entity, EntityVec};
use spirula_spirv::{ExtSet, Glsl, Id, Op};
use std::sync::{Arc, OnceLock};
use uses::{Link, NO_SLOT};

#[derive(Clone, Copy, Debug)]
pub(crate) struct InstData {
    pub op: Op,
    /// A debug record: hidden from iterators, and absent from use lists.
    pub record: bool,
    /// For a record, the type of the value that it shows.
    pub ty: Option<Type>,
    /// The operands are `slots[start..start + length]`, with room for `capacity`.
    start: u32,
    length: u32,
    capacity: u32,
    first_use: u32,
    /// `None` once removed.
    pub block: Option<Block>,
    previous: Option<Inst>,
    next: Option<Inst>,
    pub decor: Decor,
    pub loc: Loc,
    /// The id in the input; 0 if new.
    pub id: Id,
}

/// What the merge instruction of a header block says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Merge {
    /// The merge block.
    pub block: Block,
    /// Present exactly for a loop.
    pub continue_target: Option<Block>,
    /// The `SelectionControl` or `LoopControl` mask.
    pub control: u32,
    /// The literals that follow a loop control, in [`Globals::words`].
    pub parameters: Span,
}

impl Merge {
    pub fn selection(block: Block) -> Merge {
        Merge { block, continue_target: None, control: 0, parameters: Span::EMPTY }
    }

    pub fn looping(block: Block, continue_target: Block) -> Merge {
        Merge { continue_target: Some(continue_target), ..Merge::selection(block) }
    }

    pub fn is_loop(self) -> bool {
        self.continue_target.is_some()
    }
}

#[derive(Debug, Default)]
pub(crate) struct BlockData {
    first: Option<Inst>,
    last: Option<Inst>,
    /// Each once, in the order of phi inputs.
    preds: SmallVec<[Block; 4]>,
    /// As the terminator lists them, so possibly repeated.
    succs: SmallVec<[Block; 4]>,
    merge: Option<Merge>,
    merge_of: Option<Block>,
    continue_of: Option<Block>,
    removed: bool,
    pub id: Id,
    /// For a copy, the id in the input of the block that it stems from.
    origin: Id,
}

/// The derived one copies the lists an element at a time, which is a third of the time to copy a function.
impl Clone for BlockData {
    #[inline]
    fn clone(&self) -> BlockData {
        let (preds, succs) = (edges::copy_of(&self.preds), edges::copy_of(&self.succs));
        BlockData { preds, succs, ..*self }
    }
}

/// A function in SSA form.
///
/// Between passes it is *pruned*: a block that the entry does not reach exists only because a live
/// construct needs it, and holds nothing but a terminator. See [`Function::prune_unreachable`].
#[derive(Clone, Debug)]
pub struct Function {
    /// Has the return type, the function control and type, the name and the decorations.
    pub global: Global,
    params: Vec<Inst>,
    pub(crate) insts: EntityVec<Inst, InstData>,
    pub(crate) blocks: EntityVec<Block, BlockData>,
    slots: Vec<Value>,
    /// Parallel to `slots`.
    links: Vec<Link>,
    /// What each replaced value became, if there are records.
    replacements: FxHashMap<Inst, Value>,
    /// The records that have named each value, or one that it replaced.
    observers: FxHashMap<Inst, SmallVec<[Inst; 2]>>,
    pub(crate) names: FxHashMap<Inst, Span>,
    pub(crate) block_names: FxHashMap<Block, Span>,
    has_records: bool,
    size: usize,
    edits: u64,
    graph_edits: u64,
    /// The input's order of blocks, until the graph changes.
    pub(crate) input_order: Vec<Block>,
    dominators: OnceLock<Arc<Dominators<Block>>>,
    structured_order: OnceLock<Arc<[Block]>>,
    cache: cache::Cache,
}

impl Function {
    /// A declaration. Its first block, if it gets one, is its entry.
    pub fn new(global: Global) -> Function {
        Function {
            global,
            params: Vec::new(),
            insts: EntityVec::default(),
            blocks: EntityVec::default(),
            slots: Vec::new(),
            links: Vec::new(),
            replacements: FxHashMap::default(),
            observers: FxHashMap::default(),
            names: FxHashMap::default(),
            block_names: FxHashMap::default(),
            has_records: false,
            size: 0,
            edits: 0,
            graph_edits: 0,
            input_order: Vec::new(),
            dominators: OnceLock::new(),
            structured_order: OnceLock::new(),
            cache: cache::Cache::default(),
        }
    }

    pub fn has_body(&self) -> bool {
        !self.blocks.is_empty()
    }

    /// The entry block: it never changes, has no predecessors, and holds the variables.
    #[inline]
    pub fn entry(&self) -> Block {
        Block::new(0)
    }

    /// Parameters count as defined in the entry block, but are not among its instructions.
    pub fn params(&self) -> &[Inst] {
        &self.params
    }

    /// The number of instructions, without parameters, labels, merges and debug information.
    pub fn size(&self) -> usize {
        self.size
    }

    /// An upper bound on the index of any instruction, for side tables.
    pub fn inst_limit(&self) -> usize {
        self.insts.len()
    }

    /// An upper bound on the index of any block, for side tables.
    pub fn block_limit(&self) -> usize {
        self.blocks.len()
    }

    /// Grows with every change to the code. An analysis made at the same count is still right.
    pub fn edits(&self) -> u64 {
        self.edits + self.graph_edits
    }

    /// Grows with every change to blocks, edges or merges, and to which blocks end in a switch.
    pub fn graph_edits(&self) -> u64 {
        self.graph_edits
    }

    #[inline]
    pub fn op(&self, inst: Inst) -> Op {
        self.insts[inst].op
    }

    /// The result type.
    #[inline]
    pub fn ty(&self, inst: Inst) -> Option<Type> {
        self.insts[inst].ty
    }

    /// The operands after the result type and id, without branch targets and phi parents. A switch
    /// has its selector and then the words of its case literals.
    #[inline]
    pub fn args(&self, inst: Inst) -> &[Value] {
        let data = &self.insts[inst];
        &self.slots[data.start as usize..][..data.length as usize]
    }

    /// An operand that the instruction must have.
    #[inline]
    pub fn arg(&self, inst: Inst, index: usize) -> Value {
        self.args(inst)[index]
    }

    #[inline]
    pub fn decor(&self, inst: Inst) -> Decor {
        self.insts[inst].decor
    }

    #[inline]
    pub fn loc(&self, inst: Inst) -> Loc {
        self.insts[inst].loc
    }

    /// The id in the input, for messages.
    pub fn input_id(&self, inst: Inst) -> Option<Id> {
        Some(self.insts[inst].id).filter(|&id| id != 0)
    }

    /// The id of the block's label in the input, for messages.
    pub fn block_input_id(&self, block: Block) -> Option<Id> {
        Some(self.blocks[block].id).filter(|&id| id != 0)
    }

    /// The same, or for a copy that of its original.
    pub fn block_origin_id(&self, block: Block) -> Option<Id> {
        self.block_input_id(block).or(Some(self.blocks[block].origin).filter(|&id| id != 0))
    }

    /// From `OpName`; empty if it has none.
    pub fn name(&self, inst: Inst) -> Span {
        self.names.get(&inst).copied().unwrap_or_default()
    }

    /// The block of an instruction that is not removed.
    #[inline]
    pub fn block_of(&self, inst: Inst) -> Block {
        debug_assert!(!self.is_removed(inst), "{inst:?} is removed");
        self.insts[inst].block.unwrap_or(self.entry())
    }

    /// A removed instruction keeps its opcode, type and operands, for reading only.
    #[inline]
    pub fn is_removed(&self, inst: Inst) -> bool {
        self.insts[inst].block.is_none()
    }

    /// The type of a local or global value.
    #[inline]
    pub fn type_of(&self, globals: &Globals, value: Value) -> Option<Type> {
        match value {
            Value::Local(inst) => self.ty(inst),
            Value::Global(global) => globals[global].ty,
            Value::Literal(_) => None,
        }
    }

    /// The instruction that defines `value`, if it is local and has this opcode.
    #[inline]
    pub fn def(&self, value: Value, op: Op) -> Option<Inst> {
        value.local().filter(|&inst| self.op(inst) == op)
    }

    /// For an extended instruction: its set, its number there, and its own operands.
    #[inline]
    pub fn ext_inst(&self, globals: &Globals, inst: Inst) -> Option<(ExtSet, u32, &[Value])> {
        match (self.op(inst), self.args(inst)) {
            (Op::ExtInst, [import, number, rest @ ..]) => {
                Some((globals.ext_set(*import)?, number.word(), rest))
            }
            _ => None,
        }
    }

    /// For a GLSL.std.450 instruction: which one, and its own operands.
    #[inline]
    pub fn glsl(&self, globals: &Globals, inst: Inst) -> Option<(Glsl, &[Value])> {
        let (set, number, args) = self.ext_inst(globals, inst)?;
        (set == ExtSet::Glsl).then_some((Glsl(number), args))
    }

    /// Every block, oldest first. For an order with a meaning see [`Function::dominators`] and
    /// [`Function::structured_order`].
    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = Block> + '_ {
        self.blocks.iter().filter(|(_, data)| !data.removed).map(|(block, _)| block)
    }

    pub fn is_block_removed(&self, block: Block) -> bool {
        self.blocks[block].removed
    }

    /// Every instruction and parameter, oldest first: the quickest walk when order does not matter.
    pub fn all_insts(&self) -> impl DoubleEndedIterator<Item = Inst> + '_ {
        self.insts
            .iter()
            .filter(|(_, data)| data.block.is_some() && !data.record)
            .map(|(inst, _)| inst)
    }

    /// Those of [`Function::all_insts`] that are no older than `first`.
    pub fn insts_from(&self, first: Inst) -> impl Iterator<Item = Inst> + '_ {
        let is_shown = |&inst: &Inst| !self.is_removed(inst) && !self.insts[inst].record;
        (first.index()..self.inst_limit()).map(Inst::new).filter(is_shown)
    }

    /// A block's instructions in order: phis first, the terminator last. To edit while walking, use
    /// [`Function::first_inst`] and [`Function::next_inst`].
    #[inline]
    pub fn insts(&self, block: Block) -> impl Iterator<Item = Inst> + '_ {
        std::iter::successors(self.first_inst(block), |&inst| self.next_inst(inst))
    }

    /// A block's instructions from last to first.
    #[inline]
    pub fn insts_reversed(&self, block: Block) -> impl Iterator<Item = Inst> + '_ {
        std::iter::successors(self.skip_records_back(self.blocks[block].last), |&inst| {
            self.previous_inst(inst)
        })
    }

    #[inline]
    pub fn first_inst(&self, block: Block) -> Option<Inst> {
        self.skip_records(self.blocks[block].first)
    }

    /// The next instruction in the block. Read it before removing or moving `inst`.
    #[inline]
    pub fn next_inst(&self, inst: Inst) -> Option<Inst> {
        self.skip_records(self.insts[inst].next)
    }

    #[inline]
    pub fn previous_inst(&self, inst: Inst) -> Option<Inst> {
        self.skip_records_back(self.insts[inst].previous)
    }

    #[inline]
    fn skip_records(&self, mut at: Option<Inst>) -> Option<Inst> {
        while self.has_records && self.insts[at?].record {
            at = self.insts[at?].next;
        }
        at
    }

    #[inline]
    fn skip_records_back(&self, mut at: Option<Inst>) -> Option<Inst> {
        while self.has_records && self.insts[at?].record {
            at = self.insts[at?].previous;
        }
        at
    }

    /// A block's instructions and records in order.
    #[inline]
    pub(crate) fn nodes(&self, block: Block) -> impl Iterator<Item = Inst> + '_ {
        std::iter::successors(self.blocks[block].first, |&inst| self.insts[inst].next)
    }

    #[inline]
    pub fn phis(&self, block: Block) -> impl Iterator<Item = Inst> + '_ {
        // Records never come before a phi.
        self.nodes(block).take_while(|&inst| self.op(inst) == Op::Phi)
    }

    /// The terminator of a finished block.
    #[inline]
    pub fn terminator(&self, block: Block) -> Inst {
        debug_assert!(self.try_terminator(block).is_some(), "{block:?} has no terminator");
        self.blocks[block].last.expect("a finished block ends in a terminator")
    }

    #[inline]
    pub(crate) fn try_terminator(&self, block: Block) -> Option<Inst> {
        self.blocks[block].last.filter(|&last| self.op(last).is_terminator())
    }

    /// Each predecessor once, in the order of phi inputs.
    #[inline]
    pub fn preds(&self, block: Block) -> &[Block] {
        &self.blocks[block].preds
    }

    /// The terminator's targets, with repeats: true then false, or the default and then the cases.
    #[inline]
    pub fn succs(&self, block: Block) -> &[Block] {
        &self.blocks[block].succs
    }

    /// The literal and the target of each case of a block that ends in a switch. Literals are as
    /// encoded: narrow signed ones are sign-extended to 32 bits.
    pub fn switch_cases(&self, block: Block) -> impl Iterator<Item = (u64, Block)> + '_ {
        let (words, targets) = (&self.args(self.terminator(block))[1..], &self.succs(block)[1..]);
        let literals = words.chunks((words.len() / targets.len().max(1)).max(1));
        let bits = |words: &[Value]| {
            words.iter().rev().fold(0, |bits, word| bits << 32 | u64::from(word.word()))
        };
        literals.map(bits).zip(targets.iter().copied())
    }

    /// The merge instruction of a header.
    #[inline]
    pub fn merge(&self, block: Block) -> Option<Merge> {
        self.blocks[block].merge
    }

    /// The header whose merge block this is.
    #[inline]
    pub fn merge_of(&self, block: Block) -> Option<Block> {
        self.blocks[block].merge_of
    }

    /// The loop header whose continue target this is.
    #[inline]
    pub fn continue_of(&self, block: Block) -> Option<Block> {
        self.blocks[block].continue_of
    }

    /// Whether the block has an `OpLoopMerge`.
    #[inline]
    pub fn is_loop_header(&self, block: Block) -> bool {
        self.merge(block).is_some_and(Merge::is_loop)
    }

    /// The function's variables.
    pub fn variables(&self) -> impl Iterator<Item = Inst> + '_ {
        self.insts(self.entry())
            .filter(|&inst| matches!(self.op(inst), Op::Variable | Op::UntypedVariableKHR))
    }

    #[inline]
    fn new_inst(&mut self, op: Op, ty: Option<Type>, loc: Loc) -> Inst {
        self.insts.push(InstData {
            op,
            record: false,
            ty,
            start: 0,
            length: 0,
            capacity: 0,
            first_use: NO_SLOT,
            block: None,
            previous: None,
            next: None,
            decor: Decor::NONE,
            loc,
            id: 0,
        })
    }

    /// Makes room for more instructions and operands.
    pub fn reserve(&mut self, insts: usize, operands: usize) {
        self.insts.reserve(insts);
        self.slots.reserve(operands);
        self.links.reserve(operands);
    }
}
