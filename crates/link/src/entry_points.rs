//! The names and the interfaces of entry points.

use crate::program::{Inst, Program, Section, Word};
use crate::{Error, Result};
use rustc_hash::{FxHashMap, FxHashSet};
use spirula_spirv::{ExecutionModel, Id, Op, StorageClass, Version};

pub fn check_names(program: &Program) -> Result {
    let mut seen = FxHashMap::default();
    for item in program[Section::EntryPoints].iter().filter(|it| it.head.op == Op::EntryPoint) {
        let (model, name) = (ExecutionModel(item.head.arg(0)), item.head.string(2));
        if let Some(first) = seen.insert((model, name.clone()), item) {
            let (first, second) = (program.name_of(first), program.name_of(item));
            let message =
                format!("both {first} and {second} have the {model} entry point `{name}`");
            return Err(Error::invalid(message));
        }
    }
    Ok(())
}

/// Lists each variable once, and adds those that an entry point reaches through other modules, or
/// that only the result's version asks for.
pub fn complete_interfaces(program: &mut Program) {
    let lists_all = program.header.version >= Version::new(1, 4);
    let uses = uses(program);
    let is_interface =
        |class| lists_all || matches!(class, StorageClass::Input | StorageClass::Output);
    let globals = program[Section::Globals].iter().map(|item| &item.head);
    let variables = globals.filter(|inst| inst.variable_class().is_some_and(is_interface));
    let variables: FxHashSet<Id> = variables.map(|inst| inst.id).collect();

    for item in program[Section::EntryPoints].iter_mut().filter(|it| it.head.op == Op::EntryPoint) {
        let entry = &mut item.head;
        let mut pending = vec![entry.arg(1)];
        let mut listed = FxHashSet::default();
        entry.args.retain(|word| word.id().is_none_or(|id| listed.insert(id)));
        let mut reached = FxHashSet::default();
        while let Some(id) = pending.pop() {
            if variables.contains(&id) && listed.insert(id) {
                entry.args.push(Word::Id(id));
            }
            pending.extend(uses.get(&id).into_iter().flatten().filter(|&&id| reached.insert(id)));
        }
    }
}

/// For each function, variable and constant that is or leads to one of the first two: those of them
/// that it names.
fn uses(program: &Program) -> FxHashMap<Id, Vec<Id>> {
    let sections = [Section::Globals, Section::Declarations, Section::Definitions];
    let items = || sections.iter().flat_map(|&section| &program[section]);
    let is_end = |inst: &Inst| inst.op == Op::Function || inst.variable_class().is_some();
    let mut nodes: FxHashSet<Id> =
        items().filter(|item| is_end(&item.head)).map(|item| item.head.id).collect();
    let mut uses = FxHashMap::default();
    for item in items().filter(|item| is_end(&item.head) || item.head.op.is_constant()) {
        let named = item.insts().flat_map(Inst::uses).filter(|id| nodes.contains(id));
        let mut named: Vec<Id> = named.collect();
        named.sort_unstable();
        named.dedup();
        if !named.is_empty() {
            nodes.insert(item.head.id);
            uses.insert(item.head.id, named);
        }
    }
    uses
}
