//! Keeps one of all that is the same.

use crate::classes::{Classes, must_be_unique};
use crate::program::{Program, Section};
use rustc_hash::FxHashSet;
use spirula_spirv::{Id, Op};

pub fn merge(program: &mut Program, classes: &Classes) {
    gather_decorations(program, classes);
    program.replace(&classes.repeats());
    for section in
        [Section::Capabilities, Section::Extensions, Section::Sources, Section::Processes]
    {
        program.remove_repeats(section);
    }
    remove_needless_announcements(program);
    repair_logical_copies(program);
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

/// `OpCopyLogical` needs two different types.
fn repair_logical_copies(program: &mut Program) {
    let Program { sections, facts, .. } = program;
    for inst in sections[Section::Definitions as usize].iter_mut().flat_map(|item| &mut item.rest) {
        if inst.op == Op::CopyLogical && facts[inst.arg(0) as usize].ty == inst.ty {
            inst.op = Op::CopyObject;
        }
    }
}
