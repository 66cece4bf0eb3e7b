//! Merges globals that have the same definition and decorations.

use crate::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Constants,
    /// Types too, but not structs: reflection tells those apart by name.
    Anonymous,
    /// Structs too, if they and their members have the same names.
    All,
}

#[derive(PartialEq, Eq, Hash)]
struct Definition<'a> {
    op: Op,
    ty: Option<Global>,
    args: SmallVec<[Value; 4]>,
    annotations: Vec<Annotation>,
    /// For a struct: its name, then each member's.
    names: Vec<(Option<u32>, &'a [u32])>,
}

fn reflected_names(g: &Globals, global: Global) -> Vec<(Option<u32>, &[u32])> {
    let data = &g[global];
    if data.op != Op::TypeStruct {
        return Vec::new();
    }
    let members = data.member_names.iter().map(|&(member, name)| (Some(member), g.words(name)));
    let mut names: Vec<_> = members.chain([(None, g.words(data.name))]).collect();
    names.sort_unstable();
    names
}

fn may_merge(g: &Globals, global: Global, kind: Kind) -> bool {
    let data = &g[global];
    match data.op {
        Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse => false,
        Op::SpecConstantComposite | Op::SpecConstantOp | Op::Undef => data.annotations.is_empty(),
        op if op.is_constant() => !op.is_spec_constant() && data.annotations.is_empty(),
        // Merging its operands can make it equal to another.
        _ if data.is_unique_type() => true,
        _ if kind == Kind::Constants => false,
        Op::TypeStruct => kind == Kind::All,
        Op::ExtInstImport | Op::String => true,
        op => op.is_type() && op != Op::TypeOpaque && !data.forward,
    }
}

/// The form of [`merge`] that recipes use.
pub fn merge_duplicates(module: &mut Module, _: &mut Context) -> Result<(), Refusal> {
    merge(module, Kind::Anonymous);
    Ok(())
}

pub fn merge(module: &mut Module, kind: Kind) {
    let g = &module.globals;
    let mut firsts: FxHashMap<Definition, Global> = FxHashMap::default();
    // Most globals are constants of one word, which have a key that is quicker to make.
    let mut first_words: FxHashMap<(Option<Global>, Value), Global> = FxHashMap::default();
    let is_word = |data: &GlobalData| data.op == Op::Constant && data.args.len() == 1;
    let candidates: Vec<_> = g.iter().filter(|at| may_merge(g, at.0, kind)).collect();
    let words = candidates.iter().filter(|at| is_word(at.1)).count();
    first_words.reserve(words);
    firsts.reserve(candidates.len() - words);
    let mut originals: SideMap<Global, Option<Global>> = SideMap::default();
    let mut duplicates = Vec::new();
    for (global, data) in candidates {
        let original = |used: Global| originals[used].unwrap_or(used);
        let ty = data.ty.map(|ty| original(ty.global()));
        let first = if is_word(data) {
            *first_words.entry((ty, data.args[0])).or_insert(global)
        } else {
            let mut args = SmallVec::<[Value; 4]>::from_slice(&data.args);
            for arg in &mut args {
                *arg = arg.global().map_or(*arg, |used| original(used).into());
            }
            let mut annotations = Vec::new();
            if !data.annotations.is_empty() && !data.is_unique_type() {
                annotations.clone_from(&data.annotations);
                annotations.sort();
            }
            let names = reflected_names(g, global);
            *firsts
                .entry(Definition { op: data.op, ty, args, annotations, names })
                .or_insert(global)
        };
        if first != global {
            originals[global] = Some(first);
            duplicates.push(global);
        }
    }
    if duplicates.is_empty() {
        return;
    }
    duplicates.into_iter().for_each(|duplicate| module.globals.remove(duplicate));
    module.replace_globals(|global| originals[global].unwrap_or(global));
    // A logical copy or a bitcast must be between different types.
    for f in &mut module.functions {
        let is_plain = |&inst: &Inst| {
            matches!(f.op(inst), Op::CopyLogical | Op::Bitcast)
                && f.ty(inst) == f.type_of(&module.globals, f.arg(inst, 0))
        };
        for copy in f.all_insts().filter(is_plain).collect::<Vec<_>>() {
            f.rewrite(copy, Op::CopyObject, &[f.arg(copy, 0)]);
        }
    }
}

/// Keeps the first of equal items.
fn keep_first<T: Clone + Eq + std::hash::Hash>(items: &mut Vec<T>) {
    let mut seen = FxHashSet::default();
    if items.len() > 1 {
        items.retain(|item| seen.insert(item.clone()));
    }
}

pub fn remove_all_duplicates(module: &mut Module, _: &mut Context) -> Result<(), Refusal> {
    let g = &mut module.globals;
    keep_first(&mut g.capabilities);
    keep_first(&mut g.extensions);
    for global in g.iter().map(|at| at.0).collect::<Vec<_>>() {
        keep_first(&mut g[global].annotations);
    }
    merge(module, Kind::All);
    Ok(())
}
