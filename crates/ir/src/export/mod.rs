//! From the IR to words.
//!
//! Function bodies are written first, because they decide which interned globals are needed; the
//! sections are put in order at the end.

mod body;
mod globals;
mod header;
mod renumber;

use crate::{Annotation, Error, Global, Globals, Module, Span, Type, Value};
use rustc_hash::FxHashMap;
use spirula_graph::{EntitySet, SideMap};
use spirula_spirv::{Header, Id, Op};

/// Above this bound the input's ids are given up, since new ones could overflow.
const MAX_KEPT_BOUND: u32 = 1 << 31;

/// A little over the average, so that a section rarely has to grow.
const WORDS_PER_INSTRUCTION: usize = 5;

/// One section of the output.
#[derive(Default)]
struct Section {
    words: Vec<u32>,
    /// Where the open instruction starts.
    start: usize,
    /// An instruction that did not fit its 16-bit word count.
    too_long: Option<u32>,
}

impl Section {
    fn with_room(words: usize) -> Section {
        Section { words: Vec::with_capacity(words), ..Section::default() }
    }

    #[inline]
    fn begin(&mut self, op: Op) {
        self.start = self.words.len();
        self.words.push(op as u32);
    }

    #[inline]
    fn end(&mut self) {
        let length = self.words.len() - self.start;
        if length > 0xffff {
            self.too_long = Some(self.words[self.start]);
        }
        self.words[self.start] |= (length as u32) << 16;
    }

    #[inline]
    fn write(&mut self, op: Op, words: impl IntoIterator<Item = u32>) {
        self.begin(op);
        words.into_iter().for_each(|word| self.words.push(word));
        self.end();
    }
}

/// Gives out ids: the input's where there is one, else the next free one.
struct Ids<'a> {
    globals: &'a Globals,
    /// 0 until the global is first mentioned.
    of_global: SideMap<Global, Id>,
    next: Id,
    keep: bool,
    /// A removed global that is still in use.
    dangling: Option<Global>,
}

impl Ids<'_> {
    #[inline]
    fn fresh(&mut self) -> Id {
        self.next += 1;
        self.next - 1
    }

    #[inline]
    fn kept_or_fresh(&mut self, input_id: Id) -> Id {
        if self.keep && input_id != 0 { input_id } else { self.fresh() }
    }

    #[inline]
    fn global(&mut self, global: impl Into<Global>) -> Id {
        let global = global.into();
        match self.of_global[global] {
            0 => self.first_mention(global),
            id => id,
        }
    }

    #[inline(never)]
    fn first_mention(&mut self, global: Global) -> Id {
        if self.globals.is_removed(global) {
            self.dangling = Some(global);
        }
        self.of_global[global] = self.kept_or_fresh(self.globals[global].id);
        self.of_global[global]
    }

    /// The word for an operand outside a function.
    #[inline]
    fn word(&mut self, value: Value) -> u32 {
        value.global().map_or(value.word(), |global| self.global(global))
    }
}

struct Exporter<'a> {
    globals: &'a Globals,
    structured: bool,
    ids: Ids<'a>,
    imports: Section,
    strings: Section,
    names: Section,
    annotations: Section,
    definitions: Section,
    code: Section,
    trailing: Section,
    /// Globals that are written, or being written.
    written: EntitySet<Global>,
    /// Pointer types that have their `OpTypeForwardPointer`.
    announced: EntitySet<Global>,
    /// The `DebugInfoNone` of each debug import, for descriptions of what is gone.
    debug_nones: FxHashMap<Global, Id>,
    /// The `OpUndef` of each type that export itself needs, in order of need.
    undefs: Vec<(Type, Id)>,
    undef_of: FxHashMap<Type, Id>,
    /// The `OpLine` in force in `definitions`.
    line: Option<(Global, u32, u32)>,
}

impl Module {
    /// Writes the module. If its ids would pass `max_id_bound` they are compacted first.
    pub fn export(&self, max_id_bound: u32) -> Result<Vec<u32>, Error> {
        let mut words = Exporter::new(self).run(self)?;
        if self.compact_ids || words[3] > max_id_bound {
            renumber::compact(&mut words)?;
        }
        if words[3] > max_id_bound {
            let bound = words[3];
            // Clients of SPIRV-Tools know this failure by its first two words.
            return Err(Error::Limit(format!(
                "ID overflow: the result needs a bound of {bound}, over the limit of {max_id_bound}"
            )));
        }
        Ok(words)
    }
}

impl<'a> Exporter<'a> {
    fn new(module: &'a Module) -> Self {
        let globals = &module.globals;
        let keep = module.id_bound <= MAX_KEPT_BOUND;
        let next = if keep { module.id_bound } else { 1 };
        Exporter {
            globals,
            structured: globals.is_structured(),
            ids: Ids {
                globals,
                of_global: SideMap::sized(globals.limit()),
                next,
                keep,
                dangling: None,
            },
            imports: Section::default(),
            strings: Section::default(),
            names: Section::default(),
            annotations: Section::default(),
            definitions: Section::with_room(globals.limit() * WORDS_PER_INSTRUCTION),
            code: Section::default(),
            trailing: Section::default(),
            written: EntitySet::sized(globals.limit()),
            announced: EntitySet::default(),
            debug_nones: FxHashMap::default(),
            undefs: Vec::new(),
            undef_of: FxHashMap::default(),
            line: None,
        }
    }

    fn run(mut self, module: &Module) -> Result<Vec<u32>, Error> {
        // Labels, merges and the function's own instructions come on top.
        let insts = module.functions.iter().map(|function| function.size() * 9 / 8 + 4);
        self.code = Section::with_room(insts.sum::<usize>() * WORDS_PER_INSTRUCTION);
        for definitions in [false, true] {
            for function in
                module.functions.iter().filter(|function| function.has_body() == definitions)
            {
                self.function(function);
            }
        }
        let for_globals = || Section::with_room(module.globals.limit() * WORDS_PER_INSTRUCTION);
        let local_names = std::mem::replace(&mut self.names, for_globals());
        let local_annotations = std::mem::replace(&mut self.annotations, for_globals());
        let [features, modes, sources, processed] = self.header();
        self.all_globals();
        if let Some(global) = self.ids.dangling {
            let data = &self.globals[global];
            return Err(Error::Broken(format!(
                "a removed {} (%{}) is still in use",
                data.op, data.id
            )));
        }
        let sections = [
            features,
            self.imports,
            modes,
            self.strings,
            sources,
            self.names,
            local_names,
            processed,
            self.annotations,
            local_annotations,
            self.definitions,
            self.code,
            self.trailing,
        ];
        if let Some(info) = sections.iter().find_map(|section| Op::lookup(section.too_long?)) {
            return Err(Error::Limit(format!(
                "an {} would pass the limit of 65535 words",
                info.op
            )));
        }
        let header = Header {
            version: self.globals.version,
            generator: self.globals.generator,
            bound: self.ids.next,
            schema: 0,
        };
        let mut words = Vec::with_capacity(
            sections.iter().map(|section| section.words.len()).sum::<usize>() + 5,
        );
        words.extend(header.words());
        sections.iter().for_each(|section| words.extend_from_slice(&section.words));
        Ok(words)
    }

    fn name(&mut self, id: Id, name: Span) {
        if !name.is_empty() {
            self.names
                .write(Op::Name, [id].into_iter().chain(self.globals.words(name).iter().copied()));
        }
    }

    fn annotation(&mut self, id: Id, annotation: &Annotation) {
        let args = annotation.args.iter().map(|&arg| self.ids.word(arg));
        self.annotations.write(
            annotation.op,
            [id].into_iter().chain(annotation.member).chain([annotation.kind.0]).chain(args),
        );
    }

    fn undef(&mut self, ty: Type) -> Id {
        *self.undef_of.entry(ty).or_insert_with(|| {
            self.ids.global(ty);
            self.undefs.push((ty, self.ids.fresh()));
            self.ids.next - 1
        })
    }
}
