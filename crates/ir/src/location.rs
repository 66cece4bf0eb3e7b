//! Source locations: what `OpLine`, `DebugLine` and `DebugScope` say about an instruction.

use crate::Global;
use rustc_hash::FxHashMap;

/// An interned [`Location`]. The default is "none".
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Loc(u32);

impl Loc {
    pub const NONE: Loc = Loc(0);
}

impl spirula_graph::Entity for Loc {
    fn new(index: usize) -> Loc {
        Loc(index as u32)
    }

    fn index(self) -> usize {
        self.0 as usize
    }
}

/// The operands of `DebugScope`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scope {
    pub scope: Global,
    pub inlined_at: Option<Global>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Location {
    /// From `OpLine`: the file's string, the line and the column.
    pub line: Option<(Global, u32, u32)>,
    /// From `DebugLine`: the source, and constants for the first and last line and column.
    pub debug_line: Option<[Global; 5]>,
    pub scope: Option<Scope>,
}

impl Location {
    /// The globals that it names.
    pub fn globals(&self) -> impl Iterator<Item = Global> + use<> {
        let scope = self
            .scope
            .into_iter()
            .flat_map(|scope| [Some(scope.scope), scope.inlined_at])
            .flatten();
        self.line
            .map(|line| line.0)
            .into_iter()
            .chain(self.debug_line.into_iter().flatten())
            .chain(scope)
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Locations {
    /// `Loc(n)` is at `n - 1`.
    all: Vec<Location>,
    known: FxHashMap<Location, Loc>,
}

impl Locations {
    pub fn get(&self, loc: Loc) -> Location {
        self.all.get((loc.0 as usize).wrapping_sub(1)).copied().unwrap_or_default()
    }

    pub fn intern(&mut self, location: Location) -> Loc {
        if location == Location::default() {
            return Loc::NONE;
        }
        *self.known.entry(location).or_insert_with(|| {
            self.all.push(location);
            Loc(self.all.len() as u32)
        })
    }

    /// Edits every location in place. Two handles may then mean the same location.
    pub fn edit_all(&mut self, edit: impl FnMut(&mut Location)) {
        self.all.iter_mut().for_each(edit);
        self.known.clear();
    }
}
