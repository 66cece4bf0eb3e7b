//! One instruction of a draft.

use smallvec::SmallVec;
use spirula_spirv::{Id, Op, Views, view};

/// One word after an instruction's result id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arg {
    Id(Id),
    Literal(u32),
}

impl Arg {
    pub fn id(self) -> Option<Id> {
        if let Arg::Id(id) = self { Some(id) } else { None }
    }

    pub fn word(self) -> u32 {
        let (Arg::Id(word) | Arg::Literal(word)) = self;
        word
    }
}

pub type Args = SmallVec<[Arg; 4]>;

/// Names an instruction from one draft to the next, whether or not it has an id.
pub type Tag = u32;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inst {
    pub op: Op,
    /// The result type; 0 if it has none.
    pub ty: Id,
    /// The result; 0 if it has none.
    pub id: Id,
    pub args: Args,
    pub tag: Tag,
    /// It only holds its place until the editor commits.
    pub removed: bool,
}

/// Gives it the named views of the grammar.
impl<'a> view::Instruction for &'a Inst {
    type Value = Id;
    type Type = Id;
    type List = &'a [Arg];
    type Types = &'a [Arg];

    fn opcode(self) -> Op {
        self.op
    }

    fn word_count(self) -> usize {
        self.args.len()
    }

    fn word_at(self, at: usize) -> u32 {
        self.arg(at)
    }

    fn value_at(self, at: usize) -> Id {
        self.arg(at)
    }

    fn type_at(self, at: usize) -> Id {
        self.arg(at)
    }

    fn list_from(self, at: usize) -> &'a [Arg] {
        self.args.get(at..).unwrap_or_default()
    }

    fn types_from(self, at: usize) -> &'a [Arg] {
        self.list_from(at)
    }
}

impl Inst {
    pub fn new(op: Op, ty: Id, id: Id, args: impl IntoIterator<Item = Arg>) -> Inst {
        Inst { op, ty, id, args: args.into_iter().collect(), tag: 0, removed: false }
    }

    pub(super) fn decoded(inst: spirula_spirv::Inst) -> Inst {
        let mut decoded = Inst::new(inst.op(), inst.type_id(), inst.result_id(), []);
        for operand in inst.operands() {
            let wrap = if operand.kind.is_id() { Arg::Id } else { Arg::Literal };
            decoded.args.extend(operand.words.iter().copied().map(wrap));
        }
        decoded
    }

    /// Words that are not decoded, and are written back as they are.
    pub(super) fn opaque(words: &[u32]) -> Inst {
        Inst::new(Op::Nop, 0, 0, words.iter().copied().map(Arg::Literal))
    }

    pub fn is_opaque(&self) -> bool {
        self.op == Op::Nop && !self.args.is_empty()
    }

    pub(super) fn write(&self, words: &mut Vec<u32>) {
        let start = words.len();
        if !self.is_opaque() {
            words.push(self.op as u32);
            words.extend([self.ty, self.id].into_iter().filter(|&id| id != 0));
            words[start] |= ((words.len() - start + self.args.len()) as u32) << 16;
        }
        words.extend(self.args.iter().map(|arg| arg.word()));
    }

    /// One argument word; 0 past the end.
    pub fn arg(&self, slot: usize) -> u32 {
        self.args.get(slot).map_or(0, |arg| arg.word())
    }

    /// The ids among its arguments, each with its slot.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = (usize, Id)> + Clone + '_ {
        self.args.iter().enumerate().filter_map(|(slot, arg)| Some((slot, arg.id()?)))
    }

    /// The ids that it needs, with its type. What it only describes or lists is left out.
    pub fn uses(&self) -> impl Iterator<Item = Id> + '_ {
        let needed = self.ids().filter(|&(slot, _)| !self.is_mention(slot)).map(|(_, id)| id);
        needed.chain((self.ty != 0).then_some(self.ty))
    }

    /// Whether the id in `slot` is only described or listed, which does not keep it alive.
    pub fn is_mention(&self, slot: usize) -> bool {
        match self.op {
            Op::EntryPoint => slot > view::EntryPoint::FUNCTION,
            Op::GroupDecorate | Op::GroupMemberDecorate => slot >= view::GroupDecorate::TARGETS,
            Op::Name | Op::MemberName | Op::TypeForwardPointer => true,
            _ => slot == view::Decorate::TARGET && self.is_decoration(),
        }
    }

    pub fn is_decoration(&self) -> bool {
        use Op::*;
        matches!(self.op, Decorate | DecorateId | DecorateString) || self.is_member_decoration()
    }

    pub fn is_member_decoration(&self) -> bool {
        use Op::*;
        matches!(self.op, MemberDecorate | MemberDecorateString | MemberDecorateIdEXT)
    }

    pub fn is_merge(&self) -> bool {
        matches!(self.op, Op::SelectionMerge | Op::LoopMerge)
    }

    /// The target of a conditional branch that names one label twice.
    pub fn doubled_target(&self) -> Option<Id> {
        if self.op != Op::BranchConditional {
            return None;
        }
        let branch = self.as_branch_conditional();
        (branch.true_label() == branch.false_label()).then_some(branch.true_label())
    }

    /// The labels that a terminator branches to, each with its slot.
    pub fn targets(&self) -> impl DoubleEndedIterator<Item = (usize, Id)> + Clone + '_ {
        let first = match self.op {
            Op::Branch => 0,
            Op::BranchConditional | Op::Switch => view::Fork::CONDITION + 1,
            _ => usize::MAX,
        };
        self.ids().filter(move |&(slot, _)| slot >= first)
    }
}
