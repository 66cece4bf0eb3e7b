//! The global variables and built-in constants that a function reaches.
//!
//! Many entry points may share a large call tree. So callees come first, and a function takes over
//! their lists in place of the calls: a walk then passes over what adds nothing.

use crate::program::{Inst, Program, Section};
use rustc_hash::FxHashSet;
use spirula_graph::{Digraph, EntitySet};
use spirula_spirv::{Decoration, Id, Op};

/// Each user copies a list, so a longer one is referred to instead.
const MAX_COPIED: usize = 64;

pub struct Reach {
    /// By id: targets that it reaches, and the ids in whose lists the others are.
    lists: Vec<Vec<Id>>,
    targets: EntitySet<Id>,
}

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
        let (mut seen, mut order) = (EntitySet::sized(count), Vec::new());
        nodes.iter().for_each(|id| graph.extend_post_order(id, &mut seen, &mut order));

        // Until an id has its list, as in a recursion, its users copy a reference to it.
        let mut lists = vec![Vec::new(); count];
        nodes.iter().for_each(|id| lists[id as usize].push(id));
        for id in order {
            let mut list = Vec::from_iter(targets.contains(id).then_some(id));
            for &named in graph.successors(id) {
                match &lists[named as usize] {
                    short if short.len() <= MAX_COPIED => list.extend(short),
                    _ => list.push(named),
                }
            }
            list.sort_unstable();
            list.dedup();
            list.shrink_to_fit();
            lists[id as usize] = list;
        }
        Reach { lists, targets }
    }

    /// The targets among `roots` and those that they reach, in ascending order.
    pub fn targets_of(&self, roots: impl IntoIterator<Item = Id>) -> Vec<Id> {
        let mut pending = Vec::from_iter(roots);
        let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
        while let Some(id) = pending.pop() {
            if seen.insert(id) {
                found.extend(self.targets.contains(id).then_some(id));
                pending.extend(self.lists.get(id as usize).into_iter().flatten());
            }
        }
        found.sort_unstable();
        found
    }
}
