//! Instructions and accesses in the words of a remark.

use crate::prelude::*;
use spirula_analysis::{Access, Address, Affine, Effect, Evolution, Loop, Place, Term};

/// How many loads deep an index is spelled out. A remark should fit a line.
const MAX_DEPTH: u32 = 2;

/// What an instruction does: `read`, and `` `a[i + 1]` ``.
pub struct Deed {
    pub verb: &'static str,
    pub object: String,
}

impl std::fmt::Display for Deed {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}s {}", self.verb, self.object)
    }
}

/// `i` counts the iterations of one loop from 0, `j` and `k` those of the loops in it.
#[derive(Clone, Copy)]
pub struct Wording<'a> {
    ev: Evolution<'a>,
    subject: Option<Loop>,
}

impl<'a> Wording<'a> {
    pub fn new(ev: Evolution<'a>, subject: Loop) -> Wording<'a> {
        Wording { ev, subject: Some(subject) }
    }

    /// For a remark that is about no loop, and so numbers all counters by depth.
    pub fn outside_loops(ev: Evolution<'a>) -> Wording<'a> {
        Wording { ev, subject: None }
    }

    /// How another remark would name the loop.
    pub fn loop_name(&self) -> String {
        let id = self.subject.and_then(|id| self.ev.f.block_input_id(self.ev.nest.header(id)));
        id.map_or("an earlier loop".into(), |id| format!("loop %{id}"))
    }

    pub fn deed(&self, inst: Inst) -> Deed {
        let Evolution { f, g, legality, .. } = self.ev;
        let effect = legality.effect(f, g, inst);
        let pointed =
            || format!("`{}`", self.address(&Address::of(f, g, f.as_access(inst).pointer()), 0));
        let texel = || match Access::of(&self.ev, inst, None).map(|access| access.place) {
            Some(Place::Texel { image, .. }) => format!("a texel of `{}`", self.address(&image, 0)),
            _ => "a texel".into(),
        };
        let (verb, object) = match effect {
            Effect::Load => ("read", pointed()),
            Effect::Store | Effect::Copy => ("write", pointed()),
            Effect::Atomic => ("atomically update", pointed()),
            Effect::ImageRead => ("read", texel()),
            Effect::ImageWrite => ("write", texel()),
            Effect::Call => {
                ("call", format!("`{}`", self.name(f.as_function_call(inst).function())))
            }
            _ => ("run", f.op(inst).name().into()),
        };
        Deed { verb, object }
    }

    /// A result, as a noun.
    pub fn result(&self, inst: Inst) -> String {
        let Evolution { f, g, .. } = self.ev;
        let address = |pointer| self.address(&Address::of(f, g, pointer), 0);
        match f.op(inst) {
            Op::Load => format!("the load of `{}`", address(f.as_load(inst).pointer())),
            Op::AccessChain | Op::InBoundsAccessChain => {
                format!("the address of `{}`", address(inst.into()))
            }
            op if f.name(inst).is_empty() && f.input_id(inst).is_none() => format!("an {op}"),
            op => format!("`{}` ({op})", self.name(inst.into())),
        }
    }

    fn name(&self, value: Value) -> String {
        let Evolution { f, g, .. } = self.ev;
        let (name, id) = match value {
            Value::Local(inst) => (f.name(inst), f.input_id(inst)),
            Value::Global(global) => (g[global].name, Some(g[global].id).filter(|&id| id != 0)),
            Value::Literal(word) => return word.to_string(),
        };
        let name = g.text(name).filter(|name| !name.is_empty());
        name.unwrap_or_else(|| id.map_or("?".into(), |id| format!("%{id}")))
    }

    fn address(&self, address: &Address, depth: u32) -> String {
        let Evolution { f, g, .. } = self.ev;
        let mut text = self.name(address.root.value());
        let mut ty = f.type_of(g, address.root.value()).and_then(|pointer| g.pointee(pointer));
        for &index in &address.path {
            let member = g.int_value(index).map_or(0, |member| member as u32);
            let names = ty.map_or(&[][..], |ty| &g[ty].member_names);
            text = match names.iter().find(|name| name.0 == member).and_then(|it| g.text(it.1)) {
                // GLSL writes the members of a block without a name on their own.
                Some(name) if text.starts_with('%') && !text.contains('[') => name,
                Some(name) => format!("{text}.{name}"),
                None => format!("{text}[{}]", self.index(index, depth)),
            };
            ty = ty.and_then(|ty| g.member_type(ty, member));
        }
        text
    }

    fn index(&self, index: Value, depth: u32) -> String {
        let Some(Affine { constant, terms, .. }) = self.ev.affine(index) else {
            return self.name(index);
        };
        let terms = terms.iter().map(|&(term, factor)| match factor.unsigned_abs() {
            1 => (factor < 0, self.term(term, depth)),
            size => (factor < 0, format!("{size} * {}", self.term(term, depth))),
        });
        let mut parts: Vec<(bool, String)> = terms.collect();
        if constant != 0 || parts.is_empty() {
            parts.push((constant < 0, constant.unsigned_abs().to_string()));
        }
        parts.sort_by_key(|part| part.0);
        parts.iter().fold(String::new(), |text, (negative, part)| match (&*text, negative) {
            ("", false) => part.clone(),
            ("", true) => format!("-{part}"),
            (_, false) => format!("{text} + {part}"),
            (_, true) => format!("{text} - {part}"),
        })
    }

    fn term(&self, term: Term, depth: u32) -> String {
        let Evolution { f, g, nest, .. } = self.ev;
        let counter = |id| {
            let inward = self.subject.filter(|&subject| nest.encloses(subject, id));
            let letter = inward.and_then(|outer| {
                ["i", "j", "k"].get((nest.depth(id) - nest.depth(outer)) as usize)
            });
            letter.map_or_else(|| format!("i{}", nest.depth(id)), |&letter| letter.into())
        };
        let symbol = |value| match f.def(value, Op::Load).filter(|_| depth < MAX_DEPTH) {
            Some(load) => self.address(&Address::of(f, g, f.as_load(load).pointer()), depth + 1),
            None => self.name(value),
        };
        match term {
            Term::Symbol(value) => symbol(value),
            Term::Iteration(id) => counter(id),
            Term::Strided(id, value) => format!("{} * {}", symbol(value), counter(id)),
        }
    }
}
