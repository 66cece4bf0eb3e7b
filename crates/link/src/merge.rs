//! Keeps one of all that is the same.

use crate::classes::{Classes, must_be_unique};
use crate::program::{Inst, Program, Section};
use rustc_hash::FxHashSet;
use spirula_spirv::{Decoration, Id, Op};

/// Gives what will be kept its final decorations. Returns each id that goes, with the one that stays.
pub fn prepare(program: &mut Program, classes: &Classes) -> Vec<(Id, Id)> {
    gather_decorations(program, classes);
    let apart = reconcile_decorations(program, classes);
    let mut repeats = classes.repeats();
    repeats.retain(|(id, _)| !apart.contains(id));
    repeats
}

pub fn merge(program: &mut Program, repeats: &[(Id, Id)]) {
    program.replace(repeats);
    for section in
        [Section::Capabilities, Section::Extensions, Section::Sources, Section::Processes]
    {
        program.remove_repeats(section);
    }
    remove_needless_announcements(program);
    repair_conversions(program);
}

/// Types that merge in spite of their decorations get the first decoration of each kind.
fn gather_decorations(program: &mut Program, classes: &Classes) {
    let unique = program[Section::Globals].iter().filter(|item| must_be_unique(item.head.op));
    for id in Vec::from_iter(unique.map(|item| item.head.id)) {
        let decorations = std::mem::take(&mut program.facts_mut(id).decorations);
        let kept = &mut program.facts_mut(classes.of(id)).decorations;
        let kinds: FxHashSet<_> = kept.iter().map(|inst| inst.decoration()).collect();
        kept.extend(decorations.into_iter().filter(|inst| !kinds.contains(&inst.decoration())));
    }
}

/// What is kept takes over the linkage of what merges into it, and the stricter demands on a
/// built-in. Returns the variables that must stay all the same: one cannot be two symbols.
fn reconcile_decorations(program: &mut Program, classes: &Classes) -> FxHashSet<Id> {
    use Decoration as D;
    let heads = program[Section::Globals].iter().map(|item| &item.head);
    let repeats = heads.filter(|it| classes.of(it.id) != it.id && !must_be_unique(it.op));
    let mut apart = FxHashSet::default();
    for id in Vec::from_iter(repeats.map(|inst| inst.id)) {
        let linkage = |id| program.facts(id).decoration(D::LinkageAttributes);
        if linkage(id).zip(linkage(classes.of(id))).is_some_and(|(own, other)| own != other) {
            apart.insert(id);
            continue;
        }
        let own = program.facts(id).decorations.clone();
        let kept = &mut program.facts_mut(classes.of(id)).decorations;
        kept.retain(|inst| {
            inst.any_decoration() != Some(D::RelaxedPrecision) || own.binary_search(inst).is_ok()
        });
        let is_inherited = |inst: &Inst| {
            matches!(inst.any_decoration(), Some(D::LinkageAttributes | D::Invariant | D::Volatile))
        };
        kept.extend(own.into_iter().filter(is_inherited));
        kept.sort();
        kept.dedup();
    }
    apart
}

/// A pointer type may be announced once, and only before its declaration.
fn remove_needless_announcements(program: &mut Program) {
    let mut known = FxHashSet::<Id>::default();
    program[Section::Globals].retain(|item| {
        if item.head.op == Op::TypeForwardPointer {
            return known.insert(item.head.arg(0));
        }
        known.insert(item.head.id);
        true
    });
}

/// `OpCopyLogical` and `OpBitcast` need two different types.
fn repair_conversions(program: &mut Program) {
    let Program { sections, facts, .. } = program;
    for inst in sections[Section::Definitions as usize].iter_mut().flat_map(|item| &mut item.rest) {
        if matches!(inst.op, Op::CopyLogical | Op::Bitcast)
            && facts[inst.arg(0) as usize].ty == inst.ty
        {
            inst.op = Op::CopyObject;
        }
    }
}
