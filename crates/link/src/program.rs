//! All modules as one, in a form that is easy to edit.

use crate::{Error, Input, Result};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use spirula_spirv::binary::string_from_words;
use spirula_spirv::{Decoration, Header, Id, Op, StorageClass};

/// A word after an instruction's opcode, result type and result id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Word {
    Id(Id),
    Literal(u32),
}

impl Word {
    pub fn value(self) -> u32 {
        let (Word::Id(value) | Word::Literal(value)) = self;
        value
    }

    pub fn id(self) -> Option<Id> {
        match self {
            Word::Id(id) => Some(id),
            Word::Literal(_) => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Inst {
    pub op: Op,
    /// 0 if it has none.
    pub ty: Id,
    /// 0 if it has none.
    pub id: Id,
    pub args: SmallVec<[Word; 4]>,
}

impl Inst {
    /// An instruction without a result.
    pub fn new(op: Op, args: impl IntoIterator<Item = Word>) -> Inst {
        Inst { op, ty: 0, id: 0, args: args.into_iter().collect() }
    }

    /// One argument word; 0 past the end.
    pub fn arg(&self, at: usize) -> u32 {
        self.args.get(at).map_or(0, |word| word.value())
    }

    /// The string that starts at an argument word.
    pub fn string(&self, at: usize) -> String {
        string_from_words(&Vec::from_iter(self.args.iter().skip(at).map(|word| word.value())))
    }

    /// The ids that it refers to, with its type.
    pub fn uses(&self) -> impl Iterator<Item = Id> {
        let ty = Some(self.ty).filter(|&ty| ty != 0);
        ty.into_iter().chain(self.args.iter().filter_map(|word| word.id()))
    }

    pub fn map_uses(&mut self, mut new: impl FnMut(Id) -> Id) {
        if self.ty != 0 {
            self.ty = new(self.ty);
        }
        for word in &mut self.args {
            if let Word::Id(id) = word {
                *id = new(*id);
            }
        }
    }

    /// The storage class, if it declares a variable.
    pub fn variable_class(&self) -> Option<StorageClass> {
        matches!(self.op, Op::Variable | Op::UntypedVariableKHR).then(|| StorageClass(self.arg(0)))
    }

    /// Whether it can be a symbol.
    pub fn can_link(&self) -> bool {
        self.op == Op::Function || self.variable_class().is_some()
    }

    /// What it says of its target or of a member of that, if it is a decoration.
    pub fn any_decoration(&self) -> Option<Decoration> {
        let of_member = (self.op == Op::MemberDecorate).then(|| Decoration(self.arg(2)));
        self.decoration().or(of_member)
    }

    pub fn marks_built_in_member(&self) -> bool {
        self.op == Op::MemberDecorate && self.any_decoration() == Some(Decoration::BuiltIn)
    }

    /// What it says of its whole target, if it is a decoration.
    pub fn decoration(&self) -> Option<Decoration> {
        let is_whole = matches!(self.op, Op::Decorate | Op::DecorateId | Op::DecorateString);
        is_whole.then(|| Decoration(self.arg(1)))
    }
}

pub fn is_pointer_type(op: Op) -> bool {
    matches!(op, Op::TypePointer | Op::TypeUntypedPointerKHR)
}

/// Instructions that stay together.
#[derive(Clone, Debug)]
pub struct Item {
    /// The index of the input that it comes from.
    pub module: usize,
    /// The `OpLine` that applies to it.
    pub line: Option<Inst>,
    pub head: Inst,
    /// The rest of a function or a graph, or the instructions that continue a long one.
    pub rest: Vec<Inst>,
}

impl Item {
    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        [&self.head].into_iter().chain(&self.rest)
    }
}

/// The parts of a module, in order. Names and decorations are in [`Facts`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Section {
    Capabilities,
    Extensions,
    Imports,
    MemoryModel,
    SamplerAddressing,
    EntryPoints,
    ExecutionModes,
    Strings,
    Sources,
    Processes,
    AliasScopes,
    Globals,
    Declarations,
    /// With the non-semantic instructions between them.
    Definitions,
    Graphs,
}

const SECTIONS: usize = Section::Graphs as usize + 1;

/// What is known of an id.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    /// The type of its value; 0 if it has none.
    pub ty: Id,
    /// Of it and of its members. The word for the target is 0, and the order is fixed, so
    /// that lists can be compared.
    pub names: Vec<Inst>,
    /// As `names`, with groups expanded, sorted, and each once.
    pub decorations: Vec<Inst>,
}

impl Facts {
    pub fn decoration(&self, kind: Decoration) -> Option<&Inst> {
        self.decorations.iter().find(|inst| inst.decoration() == Some(kind))
    }

    pub fn undecorate(&mut self, kind: Decoration) {
        self.decorations.retain(|inst| inst.decoration() != Some(kind));
    }
}

pub struct Program<'a> {
    pub inputs: &'a [Input<'a>],
    pub header: Header,
    pub sections: [Vec<Item>; SECTIONS],
    /// By id. Every id that an instruction uses is below its length.
    pub facts: Vec<Facts>,
}

impl Program<'_> {
    pub fn name_of(&self, item: &Item) -> &str {
        &self.inputs[item.module].name
    }

    /// For messages: its name if it has one, and its module.
    pub fn describe(&self, item: &Item) -> String {
        let name = self.facts(item.head.id).names.iter().rfind(|inst| inst.op == Op::Name);
        match name.map(|inst| inst.string(1)).filter(|name| !name.is_empty()) {
            Some(name) => format!("`{name}` of {}", self.name_of(item)),
            None => format!("an unnamed {} of {}", item.head.op, self.name_of(item)),
        }
    }

    /// The value of an integer constant, if it fits a word and cannot be specialized.
    pub fn fixed_value(&self, definitions: &Definitions, id: Id) -> Option<u32> {
        let def = definitions.def(id)?;
        let is_fixed = matches!(def.op, Op::Constant | Op::ConstantNull | Op::SpecConstant)
            && self.facts(id).decoration(Decoration::SpecId).is_none();
        (is_fixed && def.arg(1) == 0).then(|| def.arg(0))
    }

    pub fn facts(&self, id: Id) -> &Facts {
        &self.facts[id as usize]
    }

    pub fn facts_mut(&mut self, id: Id) -> &mut Facts {
        &mut self.facts[id as usize]
    }

    pub fn new_id(&mut self, ty: Id) -> Result<Id> {
        let id = Id::try_from(self.facts.len())
            .map_err(|_| Error::Unsupported("ID overflow: the modules have 2^32 ids".into()))?;
        self.facts.push(Facts { ty, ..Facts::default() });
        Ok(id)
    }

    /// The item that starts with each id's definition.
    pub fn definitions(&self) -> Definitions<'_> {
        let mut items = vec![None; self.facts.len()];
        for item in self.sections.iter().flatten().filter(|item| item.head.id != 0) {
            items[item.head.id as usize] = Some(item);
        }
        Definitions(items)
    }

    /// Removes the item of each first id, and has its users use the second, which must stay.
    pub fn replace(&mut self, pairs: &[(Id, Id)]) {
        let mut new: Vec<Id> = (0..).take(self.facts.len()).collect();
        for &(old, kept) in pairs {
            new[old as usize] = kept;
            let names = std::mem::take(self.facts_mut(old)).names;
            if self.facts(kept).names.is_empty() {
                self.facts_mut(kept).names = names;
            }
        }
        let new = |id: Id| new[id as usize];
        for items in &mut self.sections {
            items.retain(|item| new(item.head.id) == item.head.id);
            for Item { line, head, rest, .. } in items {
                line.iter_mut().chain([head]).chain(rest).for_each(|inst| inst.map_uses(new));
            }
        }
        for facts in &mut self.facts {
            facts.ty = new(facts.ty);
            facts.decorations.iter_mut().for_each(|inst| inst.map_uses(new));
        }
    }

    /// Keeps the first of equal items.
    pub fn remove_repeats(&mut self, section: Section) {
        let mut seen = FxHashSet::default();
        self[section].retain(|item| seen.insert(Vec::from_iter(item.insts().cloned())));
    }
}

impl std::ops::Index<Section> for Program<'_> {
    type Output = Vec<Item>;

    fn index(&self, section: Section) -> &Vec<Item> {
        &self.sections[section as usize]
    }
}

impl std::ops::IndexMut<Section> for Program<'_> {
    fn index_mut(&mut self, section: Section) -> &mut Vec<Item> {
        &mut self.sections[section as usize]
    }
}

pub struct Definitions<'a>(Vec<Option<&'a Item>>);

impl<'a> Definitions<'a> {
    pub fn item(&self, id: Id) -> Option<&'a Item> {
        *self.0.get(id as usize)?
    }

    pub fn def(&self, id: Id) -> Option<&'a Inst> {
        self.item(id).map(|item| &item.head)
    }
}
