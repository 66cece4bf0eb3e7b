//! A module as a list of instructions that can be edited and written back word for word.

mod inst;

pub use inst::{Arg, Args, Inst, Tag};

use spirula_spirv::binary::HEADER_WORDS;
use spirula_spirv::{Header, Id, Module, Op, ParseError};
use std::ops::Range;

#[derive(Clone, Debug)]
pub struct Draft {
    pub header: Header,
    pub insts: Vec<Inst>,
    /// Above every id, also where the header's bound is wrong.
    pub next_id: Id,
    next_tag: Tag,
}

impl Draft {
    /// A module that does not match the grammar becomes opaque instructions, if its word counts add up.
    pub fn read(words: &[u32]) -> Result<Draft, ParseError> {
        let header = Header::read(words)?;
        let mut insts = match Module::parse(words) {
            Ok(module) => module.insts().map(Inst::decoded).collect(),
            Err(error) => split_opaque(&words[HEADER_WORDS..]).ok_or(error)?,
        };
        insts.iter_mut().zip(0..).for_each(|(inst, tag)| inst.tag = tag);
        let ids =
            insts.iter().flat_map(|inst| inst.ids().map(|(_, id)| id).chain([inst.ty, inst.id]));
        let next_id = ids.max().unwrap_or(0).saturating_add(1).max(header.bound);
        Ok(Draft { header, next_id, next_tag: insts.len() as Tag, insts })
    }

    pub fn words(&self) -> Vec<u32> {
        let mut words = Vec::with_capacity(HEADER_WORDS + self.insts.len() * 5);
        words.extend(self.header.words());
        self.insts.iter().for_each(|inst| inst.write(&mut words));
        words
    }

    pub fn fresh_id(&mut self) -> Id {
        let id = self.next_id;
        self.reserve_ids(id.saturating_add(1));
        id
    }

    /// Takes all ids below `bound` to be in use.
    pub fn reserve_ids(&mut self, bound: Id) {
        self.next_id = self.next_id.max(bound);
        self.header.bound = self.next_id;
    }

    pub fn fresh_tag(&mut self) -> Tag {
        self.next_tag = self.next_tag.wrapping_add(1);
        self.next_tag.wrapping_sub(1)
    }

    /// Where the first function starts.
    pub fn globals_end(&self) -> usize {
        self.insts.iter().position(|inst| inst.op == Op::Function).unwrap_or(self.insts.len())
    }

    /// Each function, from its `OpFunction` through its `OpFunctionEnd` if it has one.
    pub fn functions(&self) -> Vec<Range<usize>> {
        let (mut functions, mut open) = (Vec::new(), None);
        for (at, inst) in self.insts.iter().enumerate() {
            match inst.op {
                Op::Function => functions.extend(open.replace(at).map(|start| start..at)),
                Op::FunctionEnd => functions.extend(open.take().map(|start| start..at + 1)),
                _ => {}
            }
        }
        functions.extend(open.map(|start| start..self.insts.len()));
        functions
    }
}

fn split_opaque(mut words: &[u32]) -> Option<Vec<Inst>> {
    let mut insts = Vec::new();
    while let Some(&first) = words.first() {
        let (inst, rest) = words.split_at_checked((first as usize >> 16).max(1))?;
        insts.push(Inst::opaque(inst));
        words = rest;
    }
    Some(insts)
}
