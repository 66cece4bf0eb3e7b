//! The global variables and built-in constants that a function reaches.

use crate::program::{Inst, Program, Section};
use spirula_graph::{Digraph, EntitySet};
use spirula_spirv::{Decoration, Id, Op};

pub struct Reach(spirula_graph::Reach<Id, Id>);

impl Reach {
    pub fn new(program: &Program) -> Reach {
        let sections = [Section::Globals, Section::Definitions];
        let heads = sections.iter().flat_map(|&it| &program[it]).map(|item| &item.head);
        let is_target = |inst: &Inst| {
            let is_built_in = program.facts(inst.id).decoration(Decoration::BuiltIn).is_some();
            inst.variable_class().is_some() || (inst.op.is_constant() && is_built_in)
        };
        let may_lead = |inst: &Inst| inst.op == Op::Function || inst.op.is_constant();
        let targets: EntitySet<Id> =
            heads.clone().filter(|inst| is_target(inst)).map(|inst| inst.id).collect();
        let nodes: EntitySet<Id> =
            heads.filter(|it| is_target(it) || may_lead(it)).map(|inst| inst.id).collect();

        let (count, definitions) = (program.facts.len(), program.definitions());
        let graph = Digraph::build(count, |id: Id, named| {
            if let Some(item) = definitions.item(id).filter(|_| nodes.contains(id)) {
                named.extend(item.insts().flat_map(Inst::uses).filter(|&id| nodes.contains(id)));
            }
        });
        Reach(spirula_graph::Reach::new(&graph, |id| targets.contains(id).then_some(id)))
    }

    /// The targets among `roots` and those that they reach, in ascending order.
    pub fn targets_of(&self, roots: impl IntoIterator<Item = Id>) -> Vec<Id> {
        let mut found = self.0.items(roots);
        found.sort_unstable();
        found
    }
}
