//! Gives the same names to the types that a symbol joins, so that they can merge.
//!
//! Reflection reads names, so they keep structs and specialization constants apart. But the type of
//! an import must become that of its definition, whatever the two modules call its parts.

use crate::classes::{Classes, is_built_in, is_provided_from_outside};
use crate::groups::Groups;
use crate::program::{Definitions, Inst, Item, Program, Section};
use crate::symbols::Binding;
use crate::{Error, Result};
use rustc_hash::{FxHashMap, FxHashSet};
use spirula_spirv::{Id, Op};
use std::cmp::{Reverse, max_by_key};

/// `tied` has the types that must merge, and gains those of `bindings`.
pub fn unify(
    program: &mut Program,
    shapes: &Classes,
    bindings: &[Binding],
    tied: &mut Groups,
) -> Result {
    let definitions = program.definitions();
    let names = |item: &Item| &program.facts(item.head.id).names;
    let globals = program[Section::Globals].iter();
    let items = globals.filter(|it| it.head.op == Op::TypeStruct || it.head.op.is_spec_constant());

    tie(program, &definitions, shapes, bindings, tied);
    let mut groups = tied.clone();
    let reflected = reflected_structs(program, &definitions, bindings);
    let rank = |item: &Item| (reflected.contains(&item.head.id), !names(item).is_empty());
    let conflict =
        |a, b| rank(a) == (true, true) && rank(b) == (true, true) && names(a) != names(b);
    let mut chosen = FxHashMap::default();
    for item in items.clone() {
        let best = chosen.entry(groups.first(item.head.id)).or_insert(item);
        if rank(item) > rank(best) {
            *best = item;
        } else if conflict(item, *best) {
            return Err(Error::Unsupported(format!(
                "a symbol makes one type of the structs {} and {}, but they or their members have \
                 different names, and reflection reads both; give them the same names",
                program.describe(best),
                program.describe(item)
            )));
        }
    }

    // What is equal already stays so, unless symbols tie it to two names that reflection reads. A
    // stripped module may have many structs that differ in nothing else.
    let mut firsts = FxHashMap::default();
    for item in items.clone() {
        let id = item.head.id;
        let equal = *firsts.entry((shapes.of(id), names(item))).or_insert(id);
        let [a, b] = [equal, id].map(|id| chosen[&groups.first(id)]);
        if !conflict(a, b) && groups.join(equal, id) {
            let best = max_by_key(a, b, |it| (rank(it), Reverse(it.head.id)));
            chosen.insert(groups.first(id), best);
        }
    }

    let mut renamed = Vec::new();
    for item in items {
        let best = chosen[&groups.first(item.head.id)];
        if names(item) != names(best) {
            renamed.push((item.head.id, names(best).clone()));
        }
    }
    for (id, names) in renamed {
        program.facts_mut(id).names = names;
    }
    Ok(())
}

/// Gives each variable without names those of its twin, and of the twin's types.
pub fn lend(
    program: &mut Program,
    shapes: &Classes,
    twins: &[Binding],
    tied: &mut Groups,
) -> Result {
    if twins.is_empty() {
        return Ok(());
    }
    for twin in twins {
        program.facts_mut(twin.dropped).names = program.facts(twin.kept).names.clone();
    }
    unify(program, shapes, twins, tied)
}

/// Walks the types of both sides of each binding in step, and joins what stands in the same place.
fn tie(
    program: &Program,
    definitions: &Definitions,
    shapes: &Classes,
    bindings: &[Binding],
    groups: &mut Groups,
) {
    // A signature is taken apart, since casts bridge the parameters that differ.
    let types = |symbol| {
        let def = definitions.def(symbol)?;
        if def.op == Op::Function { definitions.def(def.arg(1)) } else { Some(def) }
    };
    let parts = |id| {
        let item = definitions.item(id)?;
        let is_part = item.head.op.is_type() || item.head.op.is_constant();
        is_part.then(|| item.insts().chain(&program.facts(id).decorations).flat_map(Inst::uses))
    };
    let mut pending: Vec<(Id, Id)> = Vec::new();
    for binding in bindings {
        if let (Some(dropped), Some(kept)) = (types(binding.dropped), types(binding.kept)) {
            pending.extend(dropped.uses().zip(kept.uses()));
        }
    }
    while let Some((a, b)) = pending.pop() {
        if shapes.of(a) == shapes.of(b)
            && let (Some(of_a), Some(of_b)) = (parts(a), parts(b))
            && groups.join(a, b)
        {
            pending.extend(of_a.zip(of_b));
        }
    }
}

/// The structs in the resources, inputs and outputs that stay, except blocks of built-ins.
fn reflected_structs(
    program: &Program,
    definitions: &Definitions,
    bindings: &[Binding],
) -> FxHashSet<Id> {
    let dropped: FxHashSet<Id> = bindings.iter().map(|binding| binding.dropped).collect();
    let variables = program[Section::Globals].iter().map(|item| &item.head).filter(|inst| {
        inst.variable_class().is_some()
            && !dropped.contains(&inst.id)
            && is_provided_from_outside(program, definitions, inst)
    });
    let mut pending: Vec<Id> = variables.flat_map(Inst::uses).collect();
    let (mut seen, mut structs) = (FxHashSet::default(), FxHashSet::default());
    while let Some(id) = pending.pop() {
        if let Some(item) = definitions.item(id)
            && item.head.op.is_type()
            && seen.insert(id)
        {
            if item.head.op == Op::TypeStruct && !is_built_in(program, definitions, &item.head) {
                structs.insert(id);
            }
            pending.extend(item.insts().flat_map(Inst::uses));
        }
    }
    structs
}
