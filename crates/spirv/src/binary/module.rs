//! A decoded module: views of instructions and operands over the original words.

use super::{Header, string_from_words};
use crate::{ExtSet, Kind, Op, Views};
use rustc_hash::FxHashMap;

/// A result id. 0 is never valid, and stands for "none".
pub type Id = u32;

#[derive(Clone, Copy, Debug)]
pub(super) struct RawInst {
    pub offset: u32,
    pub type_id: Id,
    pub result_id: Id,
    pub first_operand: u32,
    pub operand_count: u16,
    pub word_count: u16,
    pub op: Op,
    /// Words before the first operand: the opcode, the result type and the result id.
    pub prefix: u8,
    /// For an extended instruction, its set.
    pub set: Option<ExtSet>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct RawOperand {
    /// In words from the start of the instruction.
    pub offset: u16,
    pub length: u16,
    pub kind: Kind,
}

/// Canonical ids, and those that an optimizer has left, are spread below their bound however few they
/// are. This is the largest bound that Vulkan allows.
const USUAL_BOUND: usize = 1 << 22;

/// Clearing this many entries of a table costs less than what hashing adds for each word.
const ENTRIES_PER_WORD: usize = 16;

/// Maps ids to instruction indices. Ids up to about the module's size in words are in a table and the
/// rest in a hash map, so memory follows the size of the input whatever ids it uses.
#[derive(Debug, Default)]
pub(super) struct Definitions {
    /// The index plus one; 0 if undefined.
    dense: Vec<u32>,
    sparse: FxHashMap<Id, u32>,
}

impl Definitions {
    pub fn new(bound: u32, words: usize) -> Self {
        let affordable = words.saturating_mul(ENTRIES_PER_WORD).min(USUAL_BOUND);
        let dense = (bound as usize).min(affordable.max(words + 1024));
        let sparse = if dense < bound as usize { words / 5 } else { 0 };
        Definitions {
            dense: vec![0; dense],
            sparse: FxHashMap::with_capacity_and_hasher(sparse, Default::default()),
        }
    }

    #[inline]
    pub fn get(&self, id: Id) -> Option<usize> {
        match self.dense.get(id as usize) {
            Some(entry) => (*entry as usize).checked_sub(1),
            None => self.get_sparse(id),
        }
    }

    /// Out of line, because `get` is inlined at hundreds of places and few modules come here.
    #[cold]
    fn get_sparse(&self, id: Id) -> Option<usize> {
        self.sparse.get(&id).map(|&index| index as usize)
    }

    /// Returns false if the id already had a definition.
    #[inline]
    pub fn insert(&mut self, id: Id, index: u32) -> bool {
        match self.dense.get_mut(id as usize) {
            Some(entry) => std::mem::replace(entry, index + 1) == 0,
            None => self.sparse.insert(id, index).is_none(),
        }
    }
}

/// A word stream in which every instruction matches the grammar and no id is defined twice or 0.
/// Nothing else is checked: an id may be undefined or above the bound, and the layout may be wrong.
#[derive(Debug)]
pub struct Module<'a> {
    pub header: Header,
    pub(super) words: &'a [u32],
    pub(super) insts: Vec<RawInst>,
    pub(super) operands: Vec<RawOperand>,
    pub(super) definitions: Definitions,
    pub(super) imports: FxHashMap<Id, ExtSet>,
}

impl<'a> Module<'a> {
    /// All words, with the header.
    pub fn words(&self) -> &'a [u32] {
        self.words
    }

    /// The number of instructions. Index side tables by [`Inst::index`], not by id.
    #[inline]
    pub fn inst_count(&self) -> usize {
        self.insts.len()
    }

    /// The instruction at `index`, which must be below [`Module::inst_count`].
    #[inline]
    pub fn inst(&self, index: usize) -> Inst<'_> {
        Inst { module: self, raw: &self.insts[index], index: index as u32 }
    }

    #[inline]
    pub fn insts(&self) -> impl DoubleEndedIterator<Item = Inst<'_>> + ExactSizeIterator + Clone {
        self.insts.iter().enumerate().map(|(index, raw)| Inst {
            module: self,
            raw,
            index: index as u32,
        })
    }

    /// The index of the instruction that defines `id`.
    #[inline]
    pub fn def_index(&self, id: Id) -> Option<usize> {
        self.definitions.get(id)
    }

    /// The instruction that defines `id`.
    #[inline]
    pub fn def(&self, id: Id) -> Option<Inst<'_>> {
        self.def_index(id).map(|index| self.inst(index))
    }

    /// The definition of the type of the value `id`.
    #[inline]
    pub fn type_of(&self, id: Id) -> Option<Inst<'_>> {
        self.def(self.def(id)?.type_id())
    }

    /// The set that the `OpExtInstImport` `id` names.
    #[inline]
    pub fn ext_set(&self, id: Id) -> Option<ExtSet> {
        self.imports.get(&id).copied()
    }
}

/// One instruction. "Arguments" are its words after the opcode, the result type and the result id;
/// "operands" are the same words, grouped and classified by the grammar.
#[derive(Clone, Copy)]
pub struct Inst<'a> {
    module: &'a Module<'a>,
    raw: &'a RawInst,
    index: u32,
}

impl<'a> Inst<'a> {
    #[inline]
    pub fn op(self) -> Op {
        self.raw.op
    }

    /// Its position among the module's instructions.
    #[inline]
    pub fn index(self) -> usize {
        self.index as usize
    }

    /// Its position in the module, in words.
    #[inline]
    pub fn offset(self) -> usize {
        self.raw.offset as usize
    }

    /// The result type; 0 if it has none.
    #[inline]
    pub fn type_id(self) -> Id {
        self.raw.type_id
    }

    /// The result id; 0 if it has none.
    #[inline]
    pub fn result_id(self) -> Id {
        self.raw.result_id
    }

    /// All its words.
    #[inline]
    pub fn words(self) -> &'a [u32] {
        &self.module.words[self.offset()..][..usize::from(self.raw.word_count)]
    }

    #[inline]
    pub fn args(self) -> &'a [u32] {
        &self.words()[usize::from(self.raw.prefix)..]
    }

    /// One argument word; 0 past the end.
    #[inline]
    pub fn arg(self, at: usize) -> u32 {
        let at = at.saturating_add(self.raw.prefix.into());
        if at < self.raw.word_count.into() { self.module.words[self.offset() + at] } else { 0 }
    }

    /// The string that starts at an argument word.
    pub fn string_arg(self, at: usize) -> String {
        string_from_words(self.args().get(at..).unwrap_or(&[]))
    }

    /// Its operands. Pairs are flattened, the parameters of an enumerant follow it, and extended
    /// instructions and `OpSpecConstantOp` have the operands of the operation that they name.
    #[inline]
    pub fn operands(
        self,
    ) -> impl DoubleEndedIterator<Item = Operand<'a>> + ExactSizeIterator + Clone {
        let words = self.words();
        self.raw_operands().iter().map(move |raw| Operand {
            kind: raw.kind,
            offset: usize::from(raw.offset),
            words: &words[usize::from(raw.offset)..][..usize::from(raw.length)],
        })
    }

    pub fn operand(self, at: usize) -> Option<Operand<'a>> {
        self.operands().nth(at)
    }

    /// The ids among its operands; not the result type.
    #[inline]
    pub fn id_operands(self) -> impl Iterator<Item = Id> + Clone {
        self.operand_heads().filter(|(kind, ..)| kind.is_id()).map(|(.., word)| word)
    }

    /// The kind, offset and first word of each operand: cheaper than [`Inst::operands`].
    #[inline]
    pub fn operand_heads(self) -> impl Iterator<Item = (Kind, usize, u32)> + Clone {
        let words = self.words();
        self.raw_operands().iter().map(move |raw| {
            let offset = usize::from(raw.offset);
            (raw.kind, offset, words[offset])
        })
    }

    #[inline]
    fn raw_operands(self) -> &'a [RawOperand] {
        &self.module.operands[self.raw.first_operand as usize..]
            [..usize::from(self.raw.operand_count)]
    }

    /// For an extended instruction: its set and its number there.
    #[inline]
    pub fn ext_inst(self) -> Option<(ExtSet, u32)> {
        Some((self.raw.set?, self.as_ext_inst().instruction()))
    }

    #[inline]
    pub fn module(self) -> &'a Module<'a> {
        self.module
    }
}

impl std::fmt::Debug for Inst<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "%{} = {} %{} {:?}", self.result_id(), self.op(), self.type_id(), self.args())
    }
}

/// One operand: at least one word.
#[derive(Clone, Copy, Debug)]
pub struct Operand<'a> {
    pub kind: Kind,
    /// In words from the start of the instruction.
    pub offset: usize,
    pub words: &'a [u32],
}

impl Operand<'_> {
    /// The first word: the whole of an id, an enumerant or a mask.
    #[inline]
    pub fn word(self) -> u32 {
        self.words[0]
    }

    /// The low 64 bits of a literal number.
    pub fn bits(self) -> u64 {
        u64::from(self.words[0]) | u64::from(self.words.get(1).copied().unwrap_or(0)) << 32
    }

    pub fn string(self) -> String {
        string_from_words(self.words)
    }
}
