//! Tells whether an edit has changed a module, so that no pass has to say.
//!
//! Functions count their edits. Globals are edited through `&mut`, which says nothing of what was
//! done, so each one is compared with a copy from before it was first borrowed that way.

use crate::{Directive, EntryPoint, Global, GlobalData, Globals, Mode, Module};
use rustc_hash::FxHashMap;
use spirula_spirv::{AddressingModel, Capability, Id, MemoryModel, Version};

/// What is known of the edits to the globals.
#[derive(Clone, Debug, Default)]
pub(crate) struct Journal {
    edits: u64,
    /// The borrowed globals as they were. `None` outside [`Module::watch`], and once a change is
    /// certain.
    originals: Option<FxHashMap<Global, GlobalData>>,
}

impl Journal {
    pub fn note_change(&mut self) {
        self.edits += 1;
        self.originals = None;
    }

    #[inline]
    pub fn note_borrow(&mut self, global: Global, data: &GlobalData) {
        self.edits += 1;
        if let Some(originals) = &mut self.originals {
            originals.entry(global).or_insert_with(|| data.clone());
        }
    }
}

/// The public fields, whose edits nothing counts, and the counters of the functions.
#[derive(PartialEq)]
struct Outline {
    versions: (Version, u32),
    models: (AddressingModel, MemoryModel),
    capabilities: Vec<Capability>,
    extensions: Vec<String>,
    entry_points: Vec<EntryPoint>,
    modes: Vec<Mode>,
    directives: Vec<Directive>,
    export: (bool, bool, Id),
    /// Each with its count of edits, and of names, which are no part of its code.
    functions: Vec<(Global, u64, usize)>,
}

impl Outline {
    fn of(module: &Module) -> Outline {
        // Without `..`, so that a new field cannot be forgotten here.
        let Module { globals: g, functions, compact_ids, had_decoration_groups, id_bound } = module;
        Outline {
            versions: (g.version, g.generator),
            models: (g.addressing_model, g.memory_model),
            capabilities: g.capabilities.clone(),
            extensions: g.extensions.clone(),
            entry_points: g.entry_points.clone(),
            modes: g.modes.clone(),
            directives: g.directives.clone(),
            export: (*compact_ids, *had_decoration_groups, *id_bound),
            functions: functions
                .iter()
                .map(|f| (f.global, f.edits(), f.names.len() + f.block_names.len()))
                .collect(),
        }
    }
}

impl Globals {
    /// Grows when a global may have been added, edited or removed, and when [`Module::watch`] sees
    /// any change. Interning does not count: it changes nothing that is there.
    pub fn edits(&self) -> u64 {
        self.journal.edits
    }
}

impl Module {
    /// Runs `edit`, and also returns whether the module has changed. Takes time in the size of the
    /// header and the number of functions.
    pub fn watch<T>(&mut self, edit: impl FnOnce(&mut Module) -> T) -> (T, bool) {
        let (outline, edits) = (Outline::of(self), self.globals.edits());
        self.globals.journal.originals = Some(FxHashMap::default());
        let result = edit(self);
        // A module that was replaced as a whole has no originals either.
        let originals = self.globals.journal.originals.take();
        let is_same = |(&global, old): (&Global, &GlobalData)| self.globals[global] == *old;
        let changed = !originals.is_some_and(|originals| originals.iter().all(is_same))
            || Outline::of(self) != outline;
        self.globals.journal.edits =
            if changed { edits.max(self.globals.edits()) + 1 } else { edits };
        (result, changed)
    }
}

#[cfg(test)]
mod tests {
    use crate::{Global, GlobalData, Location, Module, Span};
    use spirula_spirv::{Capability, Decoration, Op};

    const TEXT: &str = r#"
        OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main"
        %file = OpString "a.comp"
        OpName %entry "entry"
        OpName %uint "uint"
        %void = OpTypeVoid
        %uint = OpTypeInt 32 0
        %fn = OpTypeFunction %void
        %main = OpFunction %void None %fn
        %entry = OpLabel
        OpLine %file 1 1
        OpReturn
        OpFunctionEnd"#;

    type Edit = fn(&mut Module, Global);

    fn import() -> Module {
        let words = spirula_spirv::text::assemble(TEXT).unwrap();
        Module::import(&spirula_spirv::Module::parse(&words).unwrap()).unwrap()
    }

    /// `edit` is also given the integer type.
    fn changes(edit: Edit) -> bool {
        let mut module = import();
        let uint = module.globals.int_type(32, false).global();
        let before = module.globals.edits();
        let ((), changed) = module.watch(|module| edit(module, uint));
        assert_eq!(module.globals.edits() > before, changed);
        changed
    }

    #[test]
    fn each_kind_of_change_is_seen() {
        let edits: [Edit; 12] = [
            |m, uint| m.globals[uint].name = Span::EMPTY,
            |m, _| {
                let ty = m.globals.void_type();
                m.globals[ty].op = Op::TypeBool;
            },
            |m, uint| m.globals.set_decoration(uint, Decoration::RelaxedPrecision, &[]),
            |m, uint| m.globals.remove(uint),
            |m, _| _ = m.globals.add(GlobalData::new(Op::TypeStruct, None, &[])),
            |m, _| m.globals.capabilities.push(Capability::Int64),
            |m, _| m.globals.entry_points[0].name = Span::EMPTY,
            |m, _| m.globals.edit_locations(|location| *location = Location::default()),
            |m, _| m.functions[0].clear_names(),
            |m, _| _ = m.functions[0].add_block(),
            |m, _| m.compact_ids = true,
            |m, _| *m = import(),
        ];
        for (at, edit) in edits.into_iter().enumerate() {
            assert!(changes(edit), "edit {at}");
        }
    }

    #[test]
    fn an_edit_that_leaves_all_as_it_was_is_no_change() {
        let edits: [Edit; 5] = [
            |m, uint| m.globals[uint].annotations.clear(),
            |m, _| m.globals.extensions.clear(),
            |m, _| m.globals.edit_locations(|_| {}),
            |m, _| _ = m.globals.u32_constant(7),
            |m, _| {
                let unused = m.globals.bool_type();
                m.globals.remove(unused);
            },
        ];
        for (at, edit) in edits.into_iter().enumerate() {
            assert!(!changes(edit), "edit {at}");
        }
    }
}
