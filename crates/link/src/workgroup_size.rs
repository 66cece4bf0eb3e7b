//! A constant decorated `WorkgroupSize` overrides the size of every entry point of its module, so it
//! must not reach those of the other modules.

use crate::classes::Classes;
use crate::program::{Inst, Item, Program, Section, Word};
use crate::{Error, Result};
use rustc_hash::FxHashSet;
use spirula_spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, Id, Op};

fn constants<'a>(program: &'a Program) -> impl Iterator<Item = &'a Item> {
    program[Section::Globals].iter().filter(|item| {
        let built_in = program.facts(item.head.id).decoration(Decoration::BuiltIn);
        item.head.op.is_constant()
            && built_in.is_some_and(|it| it.arg(2) == BuiltIn::WorkgroupSize.0)
    })
}

/// What the constant of each module is about to be merged with; 0 if it has none.
pub fn declared(program: &Program, classes: &Classes) -> Vec<Id> {
    let mut sizes = vec![0; program.inputs.len()];
    constants(program).for_each(|item| sizes[item.module] = classes.of(item.head.id));
    sizes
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
                 point `{}` of {}; freeze it first, or compile with LocalSizeId",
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
    let with_op = |id, op| definitions.def(id).filter(|def| def.op == op);
    let (mut functions, mut modes) = (FxHashSet::default(), Vec::new());
    for entry in entries.iter().filter(|entry| sizes[entry.module] != 0) {
        let size = with_op(sizes[entry.module], Op::ConstantComposite).ok_or(entry)?;
        let function = entry.head.arg(1);
        let mode = Word::Literal(ExecutionMode::LocalSize.0);
        let mut head = Inst::new(Op::ExecutionMode, [Word::Id(function), mode]);
        for part in &size.args {
            head.args.push(Word::Literal(with_op(part.value(), Op::Constant).ok_or(entry)?.arg(0)));
        }
        if functions.insert(function) {
            modes.push(Item { module: entry.module, line: None, head, rest: Vec::new() });
        }
    }
    program[Section::ExecutionModes].retain(|item| {
        let mode = ExecutionMode(item.head.arg(1));
        let is_size = matches!(mode, ExecutionMode::LocalSize | ExecutionMode::LocalSizeId);
        !(is_size && functions.contains(&item.head.arg(0)))
    });
    program[Section::ExecutionModes].extend(modes);
    Ok(())
}
