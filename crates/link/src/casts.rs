//! Casts pointers around calls whose import has other pointer types than its definition.
//!
//! LLVM's pointers have no pointee, so its translators guess one in each module.

use crate::Result;
use crate::classes::Classes;
use crate::program::{Definitions, Inst, Program, Section, Word, is_pointer_type};
use crate::symbols::Binding;
use rustc_hash::FxHashMap;
use spirula_spirv::{Id, Op};

/// Whether both types are pointers, into one storage class: `OpBitcast` cannot change that.
pub fn is_possible(definitions: &Definitions, from: Id, to: Id) -> bool {
    let class = |id| definitions.def(id).filter(|ty| is_pointer_type(ty.op)).map(|ty| ty.arg(0));
    class(from).is_some() && class(from) == class(to)
}

pub fn insert(program: &mut Program, classes: &Classes, bindings: &[Binding]) -> Result {
    let signatures = changed_signatures(program, classes, bindings);
    if signatures.is_empty() {
        return Ok(());
    }
    let mut functions = std::mem::take(&mut program[Section::Definitions]);
    for function in &mut functions {
        for inst in std::mem::take(&mut function.rest) {
            match signatures.get(&inst.arg(0)).filter(|_| inst.op == Op::FunctionCall) {
                Some(types) => cast_call(program, classes, inst, types, &mut function.rest)?,
                None => function.rest.push(inst),
            }
        }
    }
    program[Section::Definitions] = functions;
    Ok(())
}

/// For each function that gives way to one of another type: that one's result and parameter types.
fn changed_signatures(
    program: &Program,
    classes: &Classes,
    bindings: &[Binding],
) -> FxHashMap<Id, Vec<Id>> {
    let definitions = program.definitions();
    let signature = |id| {
        let function = definitions.def(id).filter(|def| def.op == Op::Function)?;
        definitions.def(function.arg(1))
    };
    let changed = |binding: &Binding| {
        let (old, new) = (signature(binding.dropped)?, signature(binding.kept)?);
        (classes.of(old.id) != classes.of(new.id)).then(|| (binding.dropped, new.uses().collect()))
    };
    bindings.iter().filter_map(changed).collect()
}

fn cast_call(
    program: &mut Program,
    classes: &Classes,
    mut call: Inst,
    types: &[Id],
    out: &mut Vec<Inst>,
) -> Result {
    let cast = |ty, id, value| Inst { ty, id, ..Inst::new(Op::Bitcast, [Word::Id(value)]) };
    let differ = |a, b| classes.of(a) != classes.of(b);
    for (argument, &ty) in call.args.iter_mut().zip(types).skip(1) {
        if differ(program.facts(argument.value()).ty, ty) {
            let id = program.new_id(ty)?;
            out.push(cast(ty, id, argument.value()));
            *argument = Word::Id(id);
        }
    }
    match types.first() {
        Some(&ty) if differ(call.ty, ty) => {
            let id = program.new_id(ty)?;
            let result = cast(call.ty, call.id, id);
            out.extend([Inst { ty, id, ..call }, result]);
        }
        _ => out.push(call),
    }
    Ok(())
}
