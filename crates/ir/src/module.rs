//! A whole module.

use crate::{Function, Global, Globals};
use spirula_graph::SideMap;
use spirula_spirv::Id;

#[derive(Clone, Debug)]
pub struct Module {
    pub globals: Globals,
    /// Declarations and definitions, in the order in which they are written.
    pub functions: Vec<Function>,
    /// Export renumbers all ids from 1, in order of first appearance.
    pub compact_ids: bool,
    /// The input had decoration groups, which import expanded.
    pub had_decoration_groups: bool,
    /// Above every id of the input; new ids start here.
    pub id_bound: Id,
}

impl Module {
    /// For each function's global, its position in `functions`.
    pub fn function_positions(&self) -> SideMap<Global, Option<u32>> {
        let mut positions = SideMap::default();
        for (position, function) in self.functions.iter().enumerate() {
            positions[function.global] = Some(position as u32);
        }
        positions
    }

    /// Removes the functions that `keep` rejects, with their execution modes.
    pub fn retain_functions(&mut self, mut keep: impl FnMut(&Function) -> bool) {
        let globals = &mut self.globals;
        self.functions.retain(|function| {
            let kept = keep(function);
            if !kept {
                globals.remove(function.global);
            }
            kept
        });
        let mut modes = std::mem::take(&mut globals.modes);
        modes.retain(|mode| !globals.is_removed(mode.function));
        globals.modes = modes;
    }

    /// Replaces globals by others everywhere, in one walk over the module: globals have no use lists.
    pub fn replace_globals(&mut self, map: impl Fn(Global) -> Global) {
        self.globals.map_references(&map);
        self.functions.iter_mut().for_each(|function| function.map_globals(&map));
    }
}
