//! The names and the interfaces of entry points.

use crate::program::{Program, Section, Word};
use crate::reach::Reach;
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
pub fn complete_interfaces(program: &mut Program, reach: &Reach) {
    let lists_all = program.header.version >= Version::new(1, 4);
    let is_interface =
        |class| lists_all || matches!(class, StorageClass::Input | StorageClass::Output);
    let globals = program[Section::Globals].iter().map(|item| &item.head);
    let variables = globals.filter(|inst| inst.variable_class().is_some_and(is_interface));
    let variables: FxHashSet<Id> = variables.map(|inst| inst.id).collect();

    for item in program[Section::EntryPoints].iter_mut().filter(|it| it.head.op == Op::EntryPoint) {
        let entry = &mut item.head;
        let mut listed = FxHashSet::default();
        entry.args.retain(|word| word.id().is_none_or(|id| listed.insert(id)));
        let reached = reach.targets_of([entry.arg(1)]).into_iter();
        let missing = reached.filter(|id| variables.contains(id) && !listed.contains(id));
        entry.args.extend(missing.map(Word::Id));
    }
}
