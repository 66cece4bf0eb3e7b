//! Everything outside function bodies.

mod constants;
mod debug;
mod decorations;
mod header;
mod types;

pub use constants::Constant;
pub use header::{Directive, EntryPoint, Mode};
pub use types::{Shape, Traits};

use crate::changes::Journal;
use crate::location::Locations;
use crate::{Annotation, Global, Loc, Type, Value, Views};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;
use spirula_graph::EntityVec;
use spirula_spirv::{AddressingModel, Capability, ExtSet, Id, MemoryModel, Op, Version};
use std::hash::BuildHasher;
use std::ops::{Index, IndexMut};

/// A run of words in the module's pool: a name, or the parameters of a loop control.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    start: u32,
    length: u32,
}

impl Span {
    pub const EMPTY: Span = Span { start: 0, length: 0 };

    pub fn is_empty(self) -> bool {
        self.length == 0
    }
}

/// One module-scope instruction. Its operands are globals and literals. A function is a global too,
/// with the operands of `OpFunction`.
#[derive(Clone, Debug, PartialEq)]
pub struct GlobalData {
    pub op: Op,
    pub ty: Option<Type>,
    pub args: SmallVec<[Value; 3]>,
    pub annotations: Vec<Annotation>,
    /// From `OpName`; empty if it has none.
    pub name: Span,
    pub member_names: Vec<(u32, Span)>,
    pub loc: Loc,
    /// The id in the input; 0 if new.
    pub id: Id,
    /// A pointer type that other types may name before its definition.
    pub forward: bool,
    /// Written after the functions: graphs, and non-semantic instructions that name a function.
    pub trailing: bool,
    /// Interned by a pass: written only if something refers to it.
    pub(crate) on_demand: bool,
    pub(crate) removed: bool,
    pub(crate) traits: Traits,
    /// For an import, the set that it names.
    pub(crate) set: Option<ExtSet>,
}

impl GlobalData {
    pub fn new(op: Op, ty: Option<Type>, args: &[Value]) -> GlobalData {
        GlobalData {
            op,
            ty,
            args: SmallVec::from_slice(args),
            annotations: Vec::new(),
            name: Span::EMPTY,
            member_names: Vec::new(),
            loc: Loc::NONE,
            id: 0,
            forward: false,
            trailing: false,
            on_demand: false,
            removed: false,
            traits: Traits::NONE,
            set: None,
        }
    }

    /// The globals that it needs: its type, its operands and those of its decorations.
    pub fn references(&self) -> impl Iterator<Item = Global> + '_ {
        let decorations = self.annotations.iter().flat_map(|annotation| &annotation.args);
        self.ty
            .map(Type::global)
            .into_iter()
            .chain(self.args.iter().chain(decorations).filter_map(|arg| arg.global()))
    }

    /// Whether two globals with this opcode and equal operands mean the same.
    fn is_structural(&self) -> bool {
        match self.op {
            Op::TypeStruct | Op::TypeOpaque => false,
            Op::Constant
            | Op::ConstantTrue
            | Op::ConstantFalse
            | Op::ConstantNull
            | Op::ConstantComposite => true,
            Op::Undef | Op::ConstantCompositeReplicateEXT => true,
            op => self.ty.is_none() && op.is_type(),
        }
    }

    /// Whether it is a type that a module may declare only once, whatever decorates it.
    pub fn is_unique_type(&self) -> bool {
        use Op::*;
        self.ty.is_none()
            && self.is_structural()
            && !matches!(
                self.op,
                TypeArray | TypeRuntimeArray | TypePointer | TypeUntypedPointerKHR
            )
    }

    /// Whether interning may hand it out.
    fn stands_for(&self, op: Op, ty: Option<Type>, args: &[Value]) -> bool {
        let plain = self.annotations.is_empty() || self.is_unique_type();
        !self.removed && plain && self.op == op && self.ty == ty && self.args.as_slice() == args
    }
}

#[derive(Clone, Debug)]
pub struct Globals {
    pub version: Version,
    pub generator: u32,
    /// As declared; [`Globals::has_capability`] also sees those that they imply.
    pub capabilities: Vec<Capability>,
    pub extensions: Vec<String>,
    pub addressing_model: AddressingModel,
    pub memory_model: MemoryModel,
    pub entry_points: Vec<EntryPoint>,
    pub modes: Vec<Mode>,
    /// Header instructions without a field of their own, such as `OpSource`, in input order.
    pub directives: Vec<Directive>,
    pub(crate) data: EntityVec<Global, GlobalData>,
    pub(crate) locations: Locations,
    pub(crate) journal: Journal,
    /// From a hash of the definition, incremented on collision. Entries are checked on look-up, so
    /// editing or removing a global needs no update here.
    interned: FxHashMap<u64, Global>,
    /// The last answer of [`Globals::import_set`], whose search passes all other globals to reach an
    /// import that it has made. It is checked on look-up too.
    last_import: Option<Global>,
    words: Vec<u32>,
    /// The lists that a `Decor` numbers from 1.
    decor_lists: Vec<Vec<Annotation>>,
    known_decor_lists: FxHashMap<Vec<Annotation>, usize>,
}

impl Globals {
    pub(crate) fn new(version: Version, generator: u32) -> Globals {
        Globals {
            version,
            generator,
            capabilities: Vec::new(),
            extensions: Vec::new(),
            addressing_model: AddressingModel::Logical,
            memory_model: MemoryModel::GLSL450,
            entry_points: Vec::new(),
            modes: Vec::new(),
            directives: Vec::new(),
            data: EntityVec::default(),
            locations: Locations::default(),
            journal: Journal::default(),
            interned: FxHashMap::default(),
            last_import: None,
            // Room for the names of a small shader.
            words: Vec::with_capacity(256),
            decor_lists: Vec::new(),
            known_decor_lists: FxHashMap::default(),
        }
    }

    /// An upper bound on the index of any global, for side tables.
    pub fn limit(&self) -> usize {
        self.data.len()
    }

    /// Every global that is not removed, oldest first.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (Global, &GlobalData)> {
        self.data.iter().filter(|(_, data)| !data.removed)
    }

    /// Adds a distinct global: a variable, a struct, a function, a decorated type. Export sorts
    /// globals, so it may refer to any other, and any other may be edited to refer to it.
    pub fn add(&mut self, data: GlobalData) -> Global {
        self.journal.note_change();
        let global = self.data.push(GlobalData { id: 0, removed: false, on_demand: false, ..data });
        self.register(global);
        global
    }

    /// The undecorated type, constant or debug description with this definition, made if need be.
    /// One that nothing ends up using is not exported.
    pub fn intern(&mut self, op: Op, ty: Option<Type>, args: &[Value]) -> Global {
        self.probe(op, ty, args).unwrap_or_else(|key| {
            let global =
                self.data.push(GlobalData { on_demand: true, ..GlobalData::new(op, ty, args) });
            self.data[global].traits = self.compute_traits(global);
            self.interned.insert(key, global);
            global
        })
    }

    /// Makes room to intern every global, and as many as passes mostly add.
    pub(crate) fn reserve_interned(&mut self) {
        self.interned.reserve(self.data.len() + 16);
    }

    /// What [`Globals::intern`] would return, if it exists already.
    pub fn find(&self, op: Op, ty: Option<Type>, args: &[Value]) -> Option<Global> {
        self.probe(op, ty, args).ok()
    }

    /// The global with this definition, or the free key for it.
    fn probe(&self, op: Op, ty: Option<Type>, args: &[Value]) -> Result<Global, u64> {
        let mut key = FxBuildHasher.hash_one((op, ty, args));
        while let Some(&global) = self.interned.get(&key) {
            if self.data[global].stands_for(op, ty, args) {
                return Ok(global);
            }
            key = key.wrapping_add(1);
        }
        Err(key)
    }

    /// Derives a global's traits and offers it for interning. Call it after editing the operands or
    /// the opcode of a type or a constant.
    pub fn register(&mut self, global: impl Into<Global>) {
        let global = global.into();
        self.data[global].traits = self.compute_traits(global);
        let data = &self.data[global];
        if data.is_structural()
            && data.stands_for(data.op, data.ty, &data.args)
            && let Err(key) = self.probe(data.op, data.ty, &data.args)
        {
            self.interned.insert(key, global);
        }
    }

    /// Removes a global, with its names and decorations. Interface lists and debug information may
    /// still name it; nothing else may.
    pub fn remove(&mut self, global: impl Into<Global>) {
        let global = global.into();
        // One that was interned is written only if something uses it, and then that changes too.
        if !self.data[global].removed && !self.data[global].on_demand {
            self.journal.note_change();
        }
        self.data[global].removed = true;
    }

    pub fn is_removed(&self, global: impl Into<Global>) -> bool {
        self.data[global.into()].removed
    }

    /// Whether a pass interned it, so that it is exported only if used.
    pub fn is_on_demand(&self, global: Global) -> bool {
        self.data[global].on_demand
    }

    pub fn words(&self, span: Span) -> &[u32] {
        &self.words[span.start as usize..][..span.length as usize]
    }

    pub fn add_words(&mut self, words: &[u32]) -> Span {
        let span = Span { start: self.words.len() as u32, length: words.len() as u32 };
        self.words.extend_from_slice(words);
        span
    }

    /// A name as text; `None` for no name.
    pub fn text(&self, span: Span) -> Option<String> {
        (!span.is_empty()).then(|| spirula_spirv::binary::string_from_words(self.words(span)))
    }

    pub fn add_text(&mut self, text: &str) -> Span {
        let start = self.words.len() as u32;
        spirula_spirv::binary::push_string(&mut self.words, text.as_bytes());
        Span { start, length: self.words.len() as u32 - start }
    }

    /// The text of an `OpString` or `OpExtInstImport`.
    pub fn string(&self, global: Global) -> String {
        let words: Vec<u32> = self[global].args.iter().map(|arg| arg.word()).collect();
        spirula_spirv::binary::string_from_words(&words)
    }

    /// The set that an import names.
    #[inline]
    pub fn ext_set(&self, import: Value) -> Option<ExtSet> {
        self[import.global()?].set
    }

    /// The import of the set `name`, made if need be.
    pub fn import_set(&mut self, name: &str) -> Global {
        let set = Some(ExtSet::from_name(name));
        let is_it = |&import: &Global| {
            !self.is_removed(import) && self[import].set == set && self.string(import) == name
        };
        let existing = self.last_import.into_iter().chain(self.iter().map(|it| it.0)).find(is_it);
        let import = existing.unwrap_or_else(|| {
            let mut words = Vec::new();
            spirula_spirv::binary::push_string(&mut words, name.as_bytes());
            let args: Vec<_> = words.into_iter().map(Value::Literal).collect();
            self.data.push(GlobalData {
                set,
                on_demand: true,
                ..GlobalData::new(Op::ExtInstImport, None, &args)
            })
        });
        *self.last_import.insert(import)
    }

    /// For a module-scope extended instruction: its set and its number there.
    pub fn ext_inst(&self, global: Global) -> Option<(ExtSet, u32)> {
        let data = &self[global];
        if !matches!(data.op, Op::ExtInst | Op::ExtInstWithForwardRefsKHR) {
            return None;
        }
        let extended = data.as_ext_inst();
        Some((self.ext_set(extended.set())?, extended.instruction()))
    }

    /// Rewrites every global that a global, a decoration, a location or the header refers to.
    pub(crate) fn map_references(&mut self, map: &impl Fn(Global) -> Global) {
        self.journal.note_change();
        let map_all = |values: &mut [Value]| {
            for value in values {
                if let Value::Global(global) = value {
                    *global = map(*global);
                }
            }
        };
        for data in self.data.values_mut().filter(|data| !data.removed) {
            data.ty = data.ty.map(|ty| Type(map(ty.0)));
            map_all(&mut data.args);
            data.annotations.iter_mut().for_each(|annotation| map_all(&mut annotation.args));
        }
        self.decor_lists.iter_mut().flatten().for_each(|annotation| map_all(&mut annotation.args));
        self.known_decor_lists.clear();
        for entry in &mut self.entry_points {
            entry.function = map(entry.function);
            entry.condition = entry.condition.map(map);
            entry.interface.iter_mut().for_each(|variable| *variable = map(*variable));
        }
        for mode in &mut self.modes {
            mode.function = map(mode.function);
            map_all(&mut mode.args);
        }
        self.directives.iter_mut().for_each(|directive| map_all(&mut directive.args));
        self.locations.edit_all(|location| {
            location.line = location.line.map(|(file, line, column)| (map(file), line, column));
            location.debug_line = location.debug_line.map(|operands| operands.map(map));
            if let Some(scope) = &mut location.scope {
                (scope.scope, scope.inlined_at) = (map(scope.scope), scope.inlined_at.map(map));
            }
        });
        self.interned.clear();
        for global in self.data.keys() {
            self.register(global);
        }
    }
}

impl Index<Global> for Globals {
    type Output = GlobalData;

    #[inline]
    fn index(&self, global: Global) -> &GlobalData {
        &self.data[global]
    }
}

impl Index<Type> for Globals {
    type Output = GlobalData;

    #[inline]
    fn index(&self, ty: Type) -> &GlobalData {
        &self.data[ty.0]
    }
}

impl IndexMut<Type> for Globals {
    #[inline]
    fn index_mut(&mut self, ty: Type) -> &mut GlobalData {
        &mut self[ty.0]
    }
}

impl IndexMut<Global> for Globals {
    /// An interned type or constant is shared by all its users: to change it for one, add a copy.
    #[inline]
    fn index_mut(&mut self, global: Global) -> &mut GlobalData {
        self.journal.note_borrow(global, &self.data[global]);
        &mut self.data[global]
    }
}
