//! A constant decorated `WorkgroupSize` overrides the size of every entry point of its module, so it
//! must not reach those of the other modules.

use crate::classes::Classes;
use crate::program::{Definitions, Inst, Item, Program, Section, Word};
use crate::reach::Reach;
use crate::{Error, Result};
use rustc_hash::{FxHashMap, FxHashSet};
use spirula_spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, Id, Op};

fn constants<'a>(program: &'a Program) -> impl Iterator<Item = &'a Item> {
    program[Section::Globals].iter().filter(|item| {
        let built_in = program.facts(item.head.id).decoration(Decoration::BuiltIn);
        item.head.op.is_constant()
            && built_in.is_some_and(|it| it.arg(2) == BuiltIn::WorkgroupSize.0)
    })
}

/// For each module, a constant that outlasts merging and equals its own but for names; 0 if it has
/// none.
pub fn declared(program: &Program, shapes: &Classes, classes: &Classes) -> Vec<Id> {
    let mut sizes = vec![0; program.inputs.len()];
    constants(program).for_each(|item| sizes[item.module] = classes.of(shapes.of(item.head.id)));
    sizes
}

/// The three numbers of a constant; its id if it is not a plain composite.
fn parts(definitions: &Definitions, size: Id) -> Vec<Word> {
    match definitions.def(size) {
        // Freezing leaves the second, with parts that are fixed.
        Some(def) if matches!(def.op, Op::ConstantComposite | Op::SpecConstantComposite) => {
            def.args.to_vec()
        }
        _ => vec![Word::Id(size)],
    }
}

fn states_size(mode: &Inst) -> bool {
    matches!(ExecutionMode(mode.arg(1)), ExecutionMode::LocalSize | ExecutionMode::LocalSizeId)
}

/// Code that reads its module's constant would be misled in a workgroup of another size.
pub fn check_readers(program: &Program, reach: &Reach, shapes: &Classes, sizes: &[Id]) -> Result {
    let definitions = program.definitions();
    let values = |words: &[Word]| {
        let value = |id| {
            program.fixed_value(&definitions, id).map_or(Word::Id(shapes.of(id)), Word::Literal)
        };
        Vec::from_iter(words.iter().map(|&word| word.id().map_or(word, value)))
    };
    let constants: FxHashMap<Id, &Item> = constants(program).map(|it| (it.head.id, it)).collect();
    let modes = program[Section::ExecutionModes].iter().map(|item| &item.head);
    let stated: FxHashMap<Id, &[Word]> =
        modes.filter(|it| states_size(it)).map(|it| (it.arg(0), &it.args[2..])).collect();
    for entry in program[Section::EntryPoints].iter().filter(|it| has_workgroups(&it.head)) {
        let function = entry.head.arg(1);
        let actual = match (sizes[entry.module], stated.get(&function)) {
            (0, None) => continue,
            (0, Some(words)) => values(words),
            (size, _) => values(&parts(&definitions, size)),
        };
        let mut read = reach.targets_of([function]).into_iter().filter_map(|id| constants.get(&id));
        if let Some(other) = read.find(|it| values(&parts(&definitions, it.head.id)) != actual) {
            return Err(Error::Unsupported(format!(
                "the entry point `{}` of {} reads the WorkgroupSize of {}, which is not its own size",
                entry.head.string(2),
                program.name_of(entry),
                program.name_of(other)
            )));
        }
    }
    Ok(())
}

/// Keeps the decoration where all entry points agree on it, and else gives each a `LocalSize`.
/// `sizes` has the constant of each module.
pub fn confine(program: &mut Program, sizes: &[Id]) -> Result {
    let entries = program[Section::EntryPoints].iter().filter(|item| has_workgroups(&item.head));
    let entries: Vec<Item> = entries.cloned().collect();
    let first = entries.first().map(|entry| sizes[entry.module]);
    let first = first.or_else(|| sizes.iter().copied().find(|&size| size != 0)).unwrap_or(0);
    let odd_one = entries.iter().find(|entry| sizes[entry.module] != first);
    if let Some(odd_one) = odd_one {
        state_sizes(program, &entries, sizes).map_err(|entry| {
            let other = if sizes[entry.module] == first { odd_one } else { &entries[0] };
            Error::Unsupported(format!(
                "the WorkgroupSize of {} can be specialized, and would also apply to the entry \
                 point `{}` of {}; compile with LocalSizeId, or freeze it first with \
                 `opt --freeze-spec-const --fold-spec-const-op-composite`",
                program.name_of(entry),
                other.head.string(2),
                program.name_of(other)
            ))
        })?;
    }
    for id in Vec::from_iter(constants(program).map(|item| item.head.id)) {
        if odd_one.is_some() || id != first {
            program.facts_mut(id).undecorate(Decoration::BuiltIn);
        }
    }
    Ok(())
}

fn has_workgroups(entry: &Inst) -> bool {
    use ExecutionModel as M;
    entry.op == Op::EntryPoint
        && matches!(
            ExecutionModel(entry.arg(0)),
            M::GLCompute | M::Kernel | M::TaskNV | M::MeshNV | M::TaskEXT | M::MeshEXT
        )
}

/// The error is an entry point whose size is not fixed.
fn state_sizes<'a>(
    program: &mut Program,
    entries: &'a [Item],
    sizes: &[Id],
) -> std::result::Result<(), &'a Item> {
    let definitions = program.definitions();
    let (mut functions, mut modes) = (FxHashSet::default(), Vec::new());
    for entry in entries.iter().filter(|entry| sizes[entry.module] != 0) {
        let function = entry.head.arg(1);
        let mode = Word::Literal(ExecutionMode::LocalSize.0);
        let mut head = Inst::new(Op::ExecutionMode, [Word::Id(function), mode]);
        for part in parts(&definitions, sizes[entry.module]) {
            let value = program.fixed_value(&definitions, part.value()).ok_or(entry)?;
            head.args.push(Word::Literal(value));
        }
        if functions.insert(function) {
            modes.push(Item { module: entry.module, line: None, head, rest: Vec::new() });
        }
    }
    program[Section::ExecutionModes]
        .retain(|item| !(states_size(&item.head) && functions.contains(&item.head.arg(0))));
    program[Section::ExecutionModes].extend(modes);
    Ok(())
}
