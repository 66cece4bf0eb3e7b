//! Source locations and debug descriptions.

use crate::{Global, Globals, Loc, Location, Scope, Value};
use spirula_spirv::ShaderDebug;

/// Positions among the operands of a variable's description, global or local.
const LINE: usize = 5;
const PARENT: usize = 7;
const GLOBAL_STORAGE: usize = 9;
const GLOBAL_FLAGS: usize = 10;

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
    pub fn edit_locations(&mut self, edit: impl FnMut(&mut Location)) {
        self.locations.edit_all(edit);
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
        let is_whole = args.len() > GLOBAL_FLAGS;
        let kind = self.debug_kind(description).filter(|_| is_whole)?;
        args[GLOBAL_STORAGE].global().filter(|_| kind == ShaderDebug::DebugGlobalVariable)
    }

    /// Turns a description that has a [`Globals::described_variable`] into a `DebugLocalVariable`.
    /// It keeps its scope, so every function still sees it.
    pub fn describe_as_local(&mut self, description: Global) {
        let args = &mut self[description].args;
        args[1] = Value::Literal(ShaderDebug::DebugLocalVariable.0);
        args[PARENT + 1] = args[GLOBAL_FLAGS];
        args.truncate(PARENT + 2);
    }

    /// Whether the local `variable`, in the inlined call that `home` is in, may exist at `place`.
    pub(crate) fn may_be_in_scope(&self, variable: Global, home: Loc, place: Loc) -> bool {
        let operand = |description: Global, at: usize| self[description].args.get(at)?.global();
        let (Some(scope), Some(home), Some(start)) =
            (operand(variable, PARENT), self.location(home).scope, self.location(place).scope)
        else {
            return true;
        };
        if self.debug_kind(scope) == Some(ShaderDebug::DebugCompilationUnit) {
            return true;
        }
        let declared = self[variable].args[LINE];
        let declared = declared.literal().map(u64::from).or_else(|| self.int_value(declared));
        let line = self.location(place).debug_line.and_then(|it| self.int_value(it[1].into()));
        let is_ahead = line.zip(declared).is_some_and(|(line, declared)| line < declared);
        if home.inlined_at == start.inlined_at && is_ahead {
            return false;
        }
        let outer = |&Scope { scope, inlined_at }: &Scope| match self.debug_kind(scope)? {
            ShaderDebug::DebugLexicalBlock => Some(Scope { scope: operand(scope, 5)?, inlined_at }),
            ShaderDebug::DebugLexicalBlockDiscriminator => {
                Some(Scope { scope: operand(scope, 4)?, inlined_at })
            }
            _ => {
                Some(Scope { scope: operand(inlined_at?, 3)?, inlined_at: operand(inlined_at?, 4) })
            }
        };
        let mut around = std::iter::successors(Some(start), outer).enumerate();
        around.any(|(depth, it)| depth == MAX_SCOPES || it == Scope { scope, ..home })
    }

    /// The file and line of a location, for messages.
    pub fn source_line(&self, loc: Loc) -> Option<(String, u32)> {
        let location = self.location(loc);
        if let Some([source, line, ..]) = location.debug_line {
            let file = self[source].args.get(2)?.global()?;
            return Some((self.string(file), self.int_value(line.into())? as u32));
        }
        location.line.map(|(file, line, _)| (self.string(file), line))
    }
}
