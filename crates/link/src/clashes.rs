//! Refuses an entry point that gets one place twice, from modules that know nothing of each other.

use crate::classes::{Classes, block_of, is_built_in, is_one_for_each_entry_point};
use crate::groups::Groups;
use crate::program::{Definitions, Inst, Item, Program, Section};
use crate::reach::Reach;
use crate::symbols::Binding;
use crate::{Error, Options, Result};
use rustc_hash::{FxHashMap, FxHashSet};
use spirula_spirv::{BuiltIn, Decoration, ExecutionModel, Id, Op, StorageClass};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Place {
    /// The Workgroup blocks of an entry point all start at one address.
    WorkgroupBlocks,
    /// With its bank, if it is a push constant.
    Only(StorageClass, Option<u32>),
    BuiltIn(StorageClass, BuiltIn),
    Location {
        class: StorageClass,
        location: u32,
        component: u32,
        index: u32,
        is_patch: bool,
    },
}

impl Place {
    fn complaint(self) -> String {
        let place = match self {
            Place::WorkgroupBlocks => {
                return "are Workgroup blocks, and would overlap; if they should, export one and \
                        import it in the other module"
                    .into();
            }
            Place::Only(class, _) => format!("the {class} variable"),
            Place::BuiltIn(class, built_in) => format!("the {class} built-in {built_in}"),
            Place::Location { class, location, .. } => {
                format!("the {class} at location {location}")
            }
        };
        format!("are each {place}; to be one, they need the same type, decorations and names")
    }
}

fn places(program: &Program, definitions: &Definitions, variable: &Inst) -> Vec<Place> {
    let Some(class) = variable.variable_class() else { return Vec::new() };
    let facts = program.facts(variable.id);
    let value = |kind| facts.decoration(kind).map(|inst| inst.arg(2));
    let block = definitions.def(block_of(definitions, variable));
    let of_block = block.map_or(&[][..], |block| &program.facts(block.id).decorations);
    match class {
        StorageClass::Workgroup
            if of_block.iter().any(|inst| inst.decoration() == Some(Decoration::Block)) =>
        {
            vec![Place::WorkgroupBlocks]
        }
        StorageClass::Input | StorageClass::Output => {
            let members = of_block.iter().filter(|inst| inst.marks_built_in_member());
            let built_ins = members.map(|inst| inst.arg(3)).chain(value(Decoration::BuiltIn));
            let location = value(Decoration::Location).map(|location| Place::Location {
                class,
                location,
                component: value(Decoration::Component).unwrap_or(0),
                index: value(Decoration::Index).unwrap_or(0),
                is_patch: value(Decoration::Patch).is_some(),
            });
            built_ins.map(|it| Place::BuiltIn(class, BuiltIn(it))).chain(location).collect()
        }
        _ if is_one_for_each_entry_point(class) => {
            vec![Place::Only(class, value(Decoration::BankNV))]
        }
        _ => Vec::new(),
    }
}

/// The modules that share a Workgroup block by a symbol. Each means its own blocks to overlap that.
pub fn sharing_blocks(program: &Program, bindings: &[Binding]) -> Groups {
    let (definitions, mut modules) = (program.definitions(), Groups::new(program.inputs.len()));
    for binding in bindings {
        if let Some(dropped) = definitions.item(binding.dropped)
            && let Some(kept) = definitions.item(binding.kept)
            && places(program, &definitions, &kept.head) == [Place::WorkgroupBlocks]
        {
            modules.join(dropped.module as u32, kept.module as u32);
        }
    }
    modules
}

/// Pairs each variable that has no names with an equal one that has, if an entry point would
/// otherwise get their place twice. Equal variables without names all get the same twin.
pub fn stripped_twins(program: &Program, reach: &Reach, shapes: &Classes) -> Vec<Binding> {
    let definitions = program.definitions();
    let has_names = |id| definitions.def(id).is_some() && !program.facts(id).names.is_empty();
    let (mut named, mut stripped) = (FxHashSet::default(), Vec::new());
    for inst in program[Section::Globals].iter().map(|item| &item.head) {
        if places(program, &definitions, inst).is_empty()
            || is_built_in(program, &definitions, inst)
        {
            continue;
        }
        if has_names(inst.id) || has_names(block_of(&definitions, inst)) {
            named.insert(inst.id);
        } else {
            stripped.push(inst.id);
        }
    }
    if named.is_empty() || stripped.is_empty() {
        return Vec::new();
    }
    let mut twins = FxHashMap::default();
    for entry in &program[Section::EntryPoints] {
        let reached = reach.targets_of(entry.head.uses()).into_iter();
        let (with, without): (Vec<Id>, Vec<Id>) = reached.partition(|id| named.contains(id));
        let wanted: FxHashSet<Id> = without.into_iter().map(|id| shapes.of(id)).collect();
        for id in with.into_iter().filter(|&id| wanted.contains(&shapes.of(id))) {
            twins.entry(shapes.of(id)).or_insert(id);
        }
    }
    let pair = |dropped| Some(Binding { dropped, kept: *twins.get(&shapes.of(dropped))? });
    stripped.into_iter().filter_map(pair).collect()
}

/// `repeats` has the variables that are about to merge into another.
pub fn check(
    program: &Program,
    reach: &Reach,
    repeats: &[(Id, Id)],
    mut sharing: Groups,
    options: &Options,
) -> Result {
    let definitions = program.definitions();
    let mut claims = FxHashMap::<Id, (&Item, Vec<Place>)>::default();
    for item in program[Section::Globals].iter().filter(|it| it.head.variable_class().is_some()) {
        claims.insert(item.head.id, (item, places(program, &definitions, &item.head)));
    }
    let merged: FxHashMap<Id, Id> =
        repeats.iter().copied().filter(|(id, _)| claims.contains_key(id)).collect();
    let kept = |item: &Item| merged.get(&item.head.id).copied().unwrap_or(item.head.id);
    let mut clash = |roots: Vec<Id>, only_blocks: bool| {
        let reached =
            Vec::from_iter(reach.targets_of(roots).iter().filter_map(|id| claims.get(id)));
        // One module may take a place twice, as OpenGL's aliased attributes do. So the module with
        // the most variables in a place is its host, and no other may add one.
        let mut held = FxHashMap::<(Place, usize), FxHashSet<Id>>::default();
        let mut hosts = FxHashMap::<Place, (usize, &Item)>::default();
        for &&(item, ref places) in &reached {
            for &place in places {
                let own = held.entry((place, item.module)).or_default();
                own.insert(kept(item));
                if hosts.get(&place).is_none_or(|&(count, _)| own.len() > count) {
                    hosts.insert(place, (own.len(), item));
                }
            }
        }
        for &(item, ref places) in reached {
            for &place in places {
                let (_, host) = hosts[&place];
                let is_foreign = if place == Place::WorkgroupBlocks {
                    sharing.first(host.module as u32) != sharing.first(item.module as u32)
                } else {
                    !only_blocks && !held[&(place, host.module)].contains(&kept(item))
                };
                if is_foreign {
                    let (first, second) = (program.describe(host), program.describe(item));
                    return Some(format!("{first} and {second}, which {}", place.complaint()));
                }
            }
        }
        None
    };

    let entries = program[Section::EntryPoints].iter().map(|item| &item.head);
    let entries = entries.filter(|entry| entry.op == Op::EntryPoint);
    for entry in entries.clone() {
        // A kernel may have a built-in several times.
        let is_kernel = ExecutionModel(entry.arg(0)) == ExecutionModel::Kernel;
        if let Some(what) = clash(entry.uses().collect(), is_kernel) {
            let name = entry.string(2);
            return Err(Error::Unsupported(format!("the entry point `{name}` uses both {what}")));
        }
    }
    if options.create_library {
        // A later link takes the library for one module, whose blocks are meant to overlap.
        let ids = program.sections.iter().flatten().map(|item| item.head.id);
        let is_symbol =
            |&id: &Id| program.facts(id).decoration(Decoration::LinkageAttributes).is_some();
        let unfinished = entries.filter(|_| options.allow_partial_linkage).flat_map(Inst::uses);
        if let Some(what) = clash(ids.filter(is_symbol).chain(unfinished).collect(), true) {
            return Err(Error::Unsupported(format!("a user of the library can reach both {what}")));
        }
    }
    Ok(())
}
