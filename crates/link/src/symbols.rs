//! Matches imports with definitions.

use crate::casts;
use crate::classes::Classes;
use crate::program::{Definitions, Inst, Item, Program, Section, Word};
use crate::{Error, Options, Result};
use rustc_hash::FxHashMap;
use spirula_spirv::{Capability, Decoration, Id, LinkageType, Op};
use std::collections::BTreeMap;

/// An import or a second definition, and what takes its place.
pub struct Binding {
    pub dropped: Id,
    pub kept: Id,
}

#[derive(Clone, Copy)]
struct Symbol<'a> {
    item: &'a Item,
    linkage: LinkageType,
}

impl Symbol<'_> {
    fn is_function(self) -> bool {
        self.item.head.op == Op::Function
    }

    /// The type of a function, or the pointer type of a variable.
    fn ty(self) -> Id {
        if self.is_function() { self.item.head.arg(1) } else { self.item.head.ty }
    }
}

struct Resolver<'a> {
    program: &'a Program<'a>,
    definitions: Definitions<'a>,
    classes: &'a Classes,
    options: &'a Options,
    bindings: Vec<Binding>,
    faults: Vec<String>,
}

/// Reports every symbol that is at fault, not only the first.
pub fn resolve(program: &Program, classes: &Classes, options: &Options) -> Result<Vec<Binding>> {
    // By the words of the name, which need not be UTF-8.
    let mut by_name = BTreeMap::<&[Word], (String, Vec<Symbol>)>::new();
    for item in program.sections.iter().flatten() {
        if let Some(inst) = program.facts(item.head.id).decoration(Decoration::LinkageAttributes)
            && let [_, _, name @ .., linkage] = &inst.args[..]
            && item.head.can_link()
        {
            let symbols =
                &mut by_name.entry(name).or_insert_with(|| (inst.string(2), Vec::new())).1;
            symbols.push(Symbol { item, linkage: LinkageType(linkage.value()) });
        }
    }
    let (definitions, bindings, faults) = (program.definitions(), Vec::new(), Vec::new());
    let mut resolver = Resolver { program, definitions, classes, options, bindings, faults };
    for (name, symbols) in by_name.values() {
        let with = |linkage| symbols.iter().find(|symbol| symbol.linkage == linkage);
        let weak = || symbols.iter().find(|symbol| symbol.linkage != LinkageType::Import);
        match with(LinkageType::Export).or_else(weak) {
            Some(&definition) => resolver.defined(name, definition, symbols),
            None => resolver.undefined(name, symbols),
        }
    }
    if resolver.faults.is_empty() {
        Ok(resolver.bindings)
    } else {
        Err(Error::Invalid(resolver.faults))
    }
}

impl Resolver<'_> {
    fn defined(&mut self, name: &str, definition: Symbol, symbols: &[Symbol]) {
        let kept = definition.item.head.id;
        for &symbol in symbols.iter().filter(|symbol| symbol.item.head.id != kept) {
            let (here, there) =
                (self.program.name_of(symbol.item), self.program.name_of(definition.item));
            let verb = if symbol.linkage == LinkageType::Import { "imports" } else { "defines" };
            if symbol.linkage == LinkageType::Export {
                self.faults.push(format!("`{name}` is exported by both {there} and {here}"));
            } else if let Some(how) = self.mismatch(symbol, definition) {
                self.faults.push(format!("{here} {verb} `{name}`, but {there} defines it {how}"));
            } else {
                self.bindings.push(Binding { dropped: symbol.item.head.id, kept });
            }
        }
    }

    /// Imports that agree become one.
    fn undefined(&mut self, name: &str, imports: &[Symbol]) {
        let mut firsts = FxHashMap::default();
        for &import in imports {
            let id = import.item.head.id;
            // OpenCL's compilers import built-in variables, which the driver provides.
            let is_built_in = self.program.facts(id).decoration(Decoration::BuiltIn).is_some();
            if !is_built_in && !self.options.allow_partial_linkage {
                let module = self.program.name_of(import.item);
                self.faults.push(format!("{module} imports `{name}`, which no module exports"));
            }
            let first = *firsts.entry(self.classes.of(import.ty())).or_insert(import);
            if first.item.head.id != id && self.mismatch(import, first).is_none() {
                self.bindings.push(Binding { dropped: id, kept: first.item.head.id });
            }
        }
    }

    /// How `definition` differs, if it cannot stand in for `symbol`.
    fn mismatch(&self, symbol: Symbol, definition: Symbol) -> Option<String> {
        match (symbol.is_function(), definition.is_function()) {
            (true, false) => Some("as a variable".into()),
            (false, true) => Some("as a function".into()),
            (true, true) => self.signature_mismatch(symbol.ty(), definition.ty()),
            (false, false) => self.variable_mismatch(&symbol.item.head, &definition.item.head),
        }
    }

    fn signature_mismatch(&self, wanted: Id, found: Id) -> Option<String> {
        let signature = |id| self.definitions.def(id).filter(|ty| ty.op == Op::TypeFunction);
        let (Some(wanted), Some(found)) = (signature(wanted), signature(found)) else {
            return Some("with another type".into());
        };
        if wanted.args.len() != found.args.len() {
            return Some("with another number of parameters".into());
        }
        for (at, (wanted, found)) in wanted.uses().zip(found.uses()).enumerate() {
            let can_cast = casts::is_possible(&self.definitions, wanted, found);
            if self.classes.of(wanted) == self.classes.of(found)
                || (can_cast && self.options.allow_pointer_mismatch)
            {
                continue;
            }
            let place = if at == 0 { "its result".into() } else { format!("parameter {at}") };
            let hint = if can_cast { "; --allow-pointer-mismatch casts the pointer" } else { "" };
            return Some(format!("with another type for {place}{hint}"));
        }
        None
    }

    fn variable_mismatch(&self, wanted: &Inst, found: &Inst) -> Option<String> {
        let types = |variable: &Inst| {
            let data = if variable.op == Op::UntypedVariableKHR { variable.arg(1) } else { 0 };
            (self.classes.of(variable.ty), self.classes.of(data))
        };
        if types(wanted) != types(found) {
            return Some("with another type or storage class".into());
        }
        let alignment = |id| Alignment::of(self.program, &self.definitions, id);
        let (needed, given) = (alignment(wanted.id), alignment(found.id));
        let class = |alignment: &Alignment| alignment.specialized.map(|id| self.classes.of(id));
        if (needed.specialized.is_some() && class(&needed) != class(&given))
            || (given.specialized.is_some() && needed.fixed > given.fixed)
        {
            return Some(
                "with another alignment, and specialization decides which is larger".into(),
            );
        }

        // Neither can be dropped: a device may take the resource only with it.
        for kind in [Decoration::NonWritable, Decoration::NonReadable] {
            let has = |id| self.program.facts(id).decoration(kind).is_some();
            if has(found.id) && !has(wanted.id) {
                return Some(format!("as {kind}; decorate both alike"));
            }
        }

        let given = &self.program.facts(found.id).decorations;
        let is_given = |inst: &Inst| {
            given.binary_search(inst).is_ok() || {
                let wanted = self.by_value(inst);
                given.iter().any(|other| self.by_value(other) == wanted)
            }
        };
        let needed = self.program.facts(wanted.id).decorations.iter();
        let mut binding = needed.filter(|inst| inst.decoration().is_some_and(|it| !may_differ(it)));
        let kind = binding.find(|inst| !is_given(inst))?.decoration()?;
        Some(format!("without the same {kind} decoration"))
    }

    /// The words of a decoration, in a form that does not depend on its module's ids.
    fn by_value(&self, decoration: &Inst) -> Vec<Word> {
        let value = |&word: &Word| {
            let Word::Id(id) = word else { return word };
            let fixed = self.program.fixed_value(&self.definitions, id);
            fixed.map_or(Word::Id(self.classes.of(id)), Word::Literal)
        };
        let mut words: Vec<Word> = decoration.args.iter().map(value).collect();
        if decoration.decoration() == Some(Decoration::MaxByteOffsetId) {
            words[1] = Word::Literal(Decoration::MaxByteOffset.0);
        }
        words
    }
}

/// What `Alignment` and `AlignmentId` say of an id.
struct Alignment {
    /// 0 if there is none.
    fixed: u32,
    /// The constant, if its value is not known.
    specialized: Option<Id>,
}

impl Alignment {
    fn of(program: &Program, definitions: &Definitions, id: Id) -> Alignment {
        let operand = |kind| program.facts(id).decoration(kind).map(|inst| inst.arg(2));
        let constant = operand(Decoration::AlignmentId);
        let value = constant.and_then(|id| program.fixed_value(definitions, id));
        let fixed = operand(Decoration::Alignment).max(value).unwrap_or(0);
        Alignment { fixed, specialized: constant.filter(|_| value.is_none()) }
    }
}

/// Whether code that was compiled with this decoration on a variable is still right without it.
/// An [`Alignment`] has rules of its own.
fn may_differ(kind: Decoration) -> bool {
    use Decoration as D;
    matches!(
        kind,
        D::LinkageAttributes
            | D::Alignment
            | D::AlignmentId
            | D::Constant
            | D::NonWritable
            | D::NonReadable
            | D::Restrict
            | D::RelaxedPrecision
            | D::UserSemantic
            | D::UserTypeGOOGLE
    )
}

/// What a variable keeps only if all modules that use it were compiled to allow that.
const CONCESSIONS: [Decoration; 3] =
    [Decoration::RelaxedPrecision, Decoration::Restrict, Decoration::Constant];

/// Replaces what is dropped. A variable gets the largest alignment that a module relies on.
pub fn bind(program: &mut Program, bindings: &[Binding]) {
    let definitions = program.definitions();
    let mut raised = FxHashMap::<Id, u32>::default();
    let mut withdrawn = Vec::new();
    for &Binding { dropped, kept } in bindings {
        if definitions.def(kept).is_some_and(|def| def.variable_class().is_some()) {
            let lacks = |&kind: &Decoration| program.facts(dropped).decoration(kind).is_none();
            withdrawn.extend(CONCESSIONS.into_iter().filter(lacks).map(|kind| (kept, kind)));
        }
        let [needed, given] = [dropped, kept].map(|id| Alignment::of(program, &definitions, id));
        if needed.fixed > given.fixed {
            let largest = raised.entry(kept).or_default();
            *largest = needed.fixed.max(*largest);
        }
    }
    for (kept, alignment) in raised {
        let facts = program.facts_mut(kept);
        facts.undecorate(Decoration::Alignment);
        facts.undecorate(Decoration::AlignmentId);
        let words = [0, Decoration::Alignment.0, alignment].map(Word::Literal);
        facts.decorations.push(Inst::new(Op::Decorate, words));
        facts.decorations.sort();
    }
    for (kept, kind) in withdrawn {
        program.facts_mut(kept).undecorate(kind);
    }
    program.replace(&Vec::from_iter(bindings.iter().map(|it| (it.dropped, it.kept))));
}

/// Unless the result is a library, removes its exports and what only linking needs.
pub fn hide(program: &mut Program, options: &Options) {
    if options.create_library {
        return;
    }
    let mut has_imports = false;
    for facts in &mut program.facts {
        let linkage = facts.decoration(Decoration::LinkageAttributes).and_then(|it| it.args.last());
        if options.allow_partial_linkage && linkage == Some(&Word::Literal(LinkageType::Import.0)) {
            has_imports = true;
        } else {
            facts.undecorate(Decoration::LinkageAttributes);
        }
    }
    program[Section::Extensions].retain(|item| {
        !matches!(&*item.head.string(0), "SPV_KHR_linkonce_odr" | "SPV_AMD_weak_linkage")
    });
    // Only the capability lets a module go without entry points.
    let has_entry_point = !program[Section::EntryPoints].is_empty()
        || program[Section::Graphs].iter().any(|item| item.head.op == Op::GraphEntryPointARM);
    program[Section::Capabilities].retain_mut(|item| {
        let is_for_linking = item.head.op == Op::Capability
            && matches!(
                Capability(item.head.arg(0)),
                Capability::Linkage | Capability::WeakLinkageAMD
            );
        if is_for_linking {
            item.head.args[0] = Word::Literal(Capability::Linkage.0);
        }
        !is_for_linking || has_imports || !has_entry_point
    });
    program.remove_repeats(Section::Capabilities);
}
