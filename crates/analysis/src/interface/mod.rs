//! What passes between stages: where each input and output lies, and what the code does with it.
//!
//! A variable is taken apart into [`Leaf`]s, its scalars and built-ins, each with the [`Slot`] that
//! Vulkan gives it. An [`Access`] covers some of them. Two stages meet in a [`Footprint`].

mod accesses;
mod footprint;
mod layout;

pub use accesses::{Access, AccessKind, Indices, Piece};
pub use footprint::Footprint;
pub use layout::{
    Leaf, Qualifiers, Slot, StageVariable, acts_by_being_listed, causes_sample_shading,
};

use rustc_hash::FxHashMap;
use spirula_ir::{Global, Module};
use spirula_spirv::{Decoration, ExecutionModel, StorageClass};

/// Variables beyond this many leaves in all are left alone. Only those that overlap get so far, and
/// a short module could otherwise take gigabytes.
const MAX_TOTAL_LEAVES: usize = 1 << 16;

/// The inputs or the outputs of a module's entry points.
pub struct Interface {
    /// The stage of all entry points; `None` if there is none, or they differ.
    pub stage: Option<ExecutionModel>,
    /// In the order of the entry points' lists, each once.
    pub variables: Vec<StageVariable>,
    /// In the order of the functions.
    pub accesses: Vec<Access>,
}

impl Interface {
    pub fn inputs(module: &Module) -> Interface {
        Interface::new(module, StorageClass::Input)
    }

    pub fn outputs(module: &Module) -> Interface {
        Interface::new(module, StorageClass::Output)
    }

    pub fn new(module: &Module, class: StorageClass) -> Interface {
        let g = &module.globals;
        let (mut variables, mut numbers) = (Vec::new(), FxHashMap::<Global, usize>::default());
        let mut leaves = 0;
        for entry in &g.entry_points {
            let is_chosen = |&at: &Global| !g.is_removed(at) && g.variable_class(at) == Some(class);
            for global in entry.interface.iter().copied().filter(is_chosen) {
                let number = *numbers.entry(global).or_insert_with(|| {
                    let variable =
                        StageVariable::new(g, entry.model, global, leaves < MAX_TOTAL_LEAVES);
                    leaves += variable.leaves.len();
                    variables.push(variable);
                    variables.len() - 1
                });
                // Two stages may lay one variable out in two ways.
                variables[number].escapes |= variables[number].stage != entry.model;
            }
        }
        for (_, data) in g.iter().filter(|&(user, _)| g.debug_kind(user).is_none()) {
            for &number in data.references().filter_map(|used| numbers.get(&used)) {
                variables[number].escapes = true;
            }
        }
        let accesses = accesses::find(module, class, &numbers, &variables);
        let first = g.entry_points.first().map(|entry| entry.model);
        let stage = first.filter(|&model| g.entry_points.iter().all(|entry| entry.model == model));
        Interface { stage, variables, accesses }
    }

    /// The leaves that an access may touch.
    pub fn leaves<'a>(&'a self, access: &'a Access) -> impl Iterator<Item = &'a Leaf> {
        self.variables[access.variable].leaves_under(&access.indices).map(|(_, leaf)| leaf)
    }

    /// For each variable, its accesses.
    pub fn accesses_by_variable(&self) -> Vec<Vec<&Access>> {
        let mut lists = vec![Vec::new(); self.variables.len()];
        self.accesses.iter().for_each(|access| lists[access.variable].push(access));
        lists
    }

    /// All that is declared.
    pub fn declared(&self) -> Footprint {
        self.variables.iter().flat_map(|variable| &variable.leaves).map(|leaf| leaf.slot).collect()
    }

    /// All that the code may load.
    pub fn loaded(&self) -> Footprint {
        let reads = self.accesses.iter().filter(|access| access.kind != AccessKind::Store);
        let leaves = reads.flat_map(|access| self.leaves(access)).chain(self.read_without_code());
        leaves.map(|leaf| leaf.slot).collect()
    }

    /// The same, without the parts of loaded values that nothing looks at.
    pub fn used(&self, module: &Module) -> Footprint {
        let mut used: Footprint = self.read_without_code().map(|leaf| leaf.slot).collect();
        for access in self.accesses.iter().filter(|access| access.kind != AccessKind::Store) {
            for piece in access.pieces(module) {
                let leaves = self.variables[access.variable].leaves_under(&piece.indices);
                leaves.for_each(|(_, leaf)| used.add(leaf.slot));
            }
        }
        used
    }

    /// A passthrough geometry shader hands inputs on without an instruction.
    fn read_without_code(&self) -> impl Iterator<Item = &Leaf> {
        self.variables.iter().flat_map(|variable| {
            let is_read =
                |leaf: &&Leaf| variable.escapes || leaf.qualifiers.has(Decoration::PassthroughNV);
            variable.leaves.iter().filter(is_read)
        })
    }
}
