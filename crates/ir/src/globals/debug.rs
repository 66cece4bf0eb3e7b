//! Source locations and debug descriptions.

use crate::{Global, Globals, Loc, Location, Scope, Value};
use spirula_spirv::ShaderDebug;
use spirula_spirv::view::{
    DebugGlobalVariable, DebugInlinedAt, DebugLexicalBlock, DebugLexicalBlockDiscriminator,
    DebugLocalVariable, DebugSource, ExtInst,
};

/// How many scopes and inlined calls around a place are looked at. Invalid ones may form a cycle.
const MAX_SCOPES: usize = 256;

impl Globals {
    #[inline]
    pub fn location(&self, loc: Loc) -> Location {
        self.locations.get(loc)
    }

    pub fn intern_location(&mut self, location: Location) -> Loc {
        self.locations.intern(location)
    }

    /// Edits the location of every instruction at once.
    pub fn edit_locations(&mut self, mut edit: impl FnMut(&mut Location)) {
        self.locations.edit_all(|location| {
            let old = *location;
            edit(location);
            if *location != old {
                self.journal.note_change();
            }
        });
    }

    /// Which debug description a global is. The debug sets number the instructions that they share
    /// alike, so one enumeration serves for all.
    pub fn debug_kind(&self, global: Global) -> Option<ShaderDebug> {
        self.ext_inst(global)
            .filter(|(set, _)| set.is_debug_info())
            .map(|(_, number)| ShaderDebug(number))
    }

    /// The variable that a `DebugGlobalVariable` describes.
    pub fn described_variable(&self, description: Global) -> Option<Global> {
        let args = &self[description].args;
        let is_whole = args.len() > DebugGlobalVariable::FLAGS;
        let kind = self.debug_kind(description).filter(|_| is_whole)?;
        args[DebugGlobalVariable::VARIABLE]
            .global()
            .filter(|_| kind == ShaderDebug::DebugGlobalVariable)
    }

    /// Turns a description that has a [`Globals::described_variable`] into a `DebugLocalVariable`.
    /// It keeps its scope, so every function still sees it.
    pub fn describe_as_local(&mut self, description: Global) {
        let args = &mut self[description].args;
        args[ExtInst::INSTRUCTION] = Value::Literal(ShaderDebug::DebugLocalVariable.0);
        args[DebugLocalVariable::FLAGS] = args[DebugGlobalVariable::FLAGS];
        args.truncate(DebugLocalVariable::ARG_NUMBER);
    }

    /// Whether the local `variable`, in the inlined call that `home` is in, may exist at `place`.
    pub(crate) fn may_be_in_scope(&self, variable: Global, home: Loc, place: Loc) -> bool {
        // By position, since an invalid description may be of any kind and length.
        let operand = |description: Global, at: usize| self[description].args.get(at)?.global();
        let (Some(scope), Some(home), Some(start)) = (
            operand(variable, DebugLocalVariable::PARENT),
            self.location(home).scope,
            self.location(place).scope,
        ) else {
            return true;
        };
        if self.debug_kind(scope) == Some(ShaderDebug::DebugCompilationUnit) {
            return true;
        }
        let declared = self[variable].args[DebugLocalVariable::LINE];
        let declared = declared.literal().map(u64::from).or_else(|| self.int_value(declared));
        let line =
            self.location(place).debug_line.and_then(|[_, start, ..]| self.int_value(start.into()));
        let is_ahead = line.zip(declared).is_some_and(|(line, declared)| line < declared);
        if home.inlined_at == start.inlined_at && is_ahead {
            return false;
        }
        let outer = |&Scope { scope, inlined_at }: &Scope| match self.debug_kind(scope)? {
            ShaderDebug::DebugLexicalBlock => {
                Some(Scope { scope: operand(scope, DebugLexicalBlock::PARENT)?, inlined_at })
            }
            ShaderDebug::DebugLexicalBlockDiscriminator => Some(Scope {
                scope: operand(scope, DebugLexicalBlockDiscriminator::PARENT)?,
                inlined_at,
            }),
            _ => Some(Scope {
                scope: operand(inlined_at?, DebugInlinedAt::SCOPE)?,
                inlined_at: operand(inlined_at?, DebugInlinedAt::INLINED),
            }),
        };
        let mut around = std::iter::successors(Some(start), outer).enumerate();
        around.any(|(depth, it)| depth == MAX_SCOPES || it == Scope { scope, ..home })
    }

    /// The file and line of a location, for messages.
    pub fn source_line(&self, loc: Loc) -> Option<(String, u32)> {
        let location = self.location(loc);
        if let Some([source, line, ..]) = location.debug_line {
            let file = self[source].args.get(DebugSource::FILE)?.global()?;
            return Some((self.string(file), self.int_value(line.into())? as u32));
        }
        location.line.map(|(file, line, _)| (self.string(file), line))
    }
}
