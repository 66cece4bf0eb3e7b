//! Source locations and debug descriptions.

use crate::{Global, Globals, Loc, Location};
use spirula_spirv::ShaderDebug;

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
