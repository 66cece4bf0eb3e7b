//! Turns specialization constants into ordinary ones, in place, so that no use has to change.

use super::Assignment;
use super::origins::Origins;
use crate::passes::simplify::fold::fold;
use crate::prelude::*;
use spirula_analysis::Floats;
use spirula_spirv::{BuiltIn, ExecutionMode};

/// Gives constants their final values, and folds the globals that follow from them: operations,
/// composites, array lengths and workgroup sizes. With `freeze_rest` the other constants get their
/// defaults; without, they stay open. Function bodies are left to the other passes.
pub fn specialize(
    module: &mut Module,
    assignments: &[Assignment],
    freeze_rest: bool,
) -> Result<(), Refusal> {
    let g = &mut module.globals;
    let origins = Origins::record(g);
    for assignment in assignments {
        assignment.set_default(g);
    }
    for assignment in assignments {
        freeze(g, assignment.global);
    }
    if freeze_rest {
        for_each_open(g, freeze);
    }
    for_each_open(g, fold_operation);
    update_workgroup_size(g)?;
    update_arrays(module, &origins)?;
    Ok(())
}

/// Gives every scalar specialization constant its default value for good.
pub fn freeze_all(module: &mut Module, _: &mut Context) -> Result<(), Refusal> {
    let origins = Origins::record(&module.globals);
    for_each_open(&mut module.globals, freeze);
    update_arrays(module, &origins)?;
    Ok(())
}

/// Folds each `OpSpecConstantOp` and `OpSpecConstantComposite` that depends on nothing open.
pub fn fold_operations(module: &mut Module, _: &mut Context) -> Result<(), Refusal> {
    let origins = Origins::record(&module.globals);
    for_each_open(&mut module.globals, fold_operation);
    update_arrays(module, &origins)?;
    Ok(())
}

/// Operands come before their users.
fn for_each_open(g: &mut Globals, edit: fn(&mut Globals, Global)) {
    let open = g.iter().filter(|(_, data)| data.op.is_spec_constant()).map(|(global, _)| global);
    for global in open.collect::<Vec<_>>() {
        edit(g, global);
    }
}

fn freeze(g: &mut Globals, global: Global) {
    let data = &mut g[global];
    data.op = match data.op {
        Op::SpecConstant => Op::Constant,
        Op::SpecConstantTrue => Op::ConstantTrue,
        Op::SpecConstantFalse => Op::ConstantFalse,
        _ => return,
    };
    data.annotations.retain(|annotation| annotation.kind != Decoration::SpecId);
    g.register(global);
}

fn fold_operation(g: &mut Globals, global: Global) {
    let data = &g[global];
    let is_closed = || data.args.iter().all(|&arg| g.constant(arg).is_some());
    let (op, args) = match data.op {
        Op::SpecConstantComposite if is_closed() => (Op::ConstantComposite, data.args.clone()),
        Op::SpecConstantCompositeReplicateEXT if is_closed() => {
            (Op::ConstantCompositeReplicateEXT, data.args.clone())
        }
        Op::SpecConstantOp => match evaluate(g, global) {
            Some(value) => (g[value].op, g[value].args.clone()),
            None => return,
        },
        _ => return,
    };
    (g[global].op, g[global].args) = (op, args);
    g.register(global);
}

/// The constant that an `OpSpecConstantOp` equals.
fn evaluate(g: &mut Globals, global: Global) -> Option<Global> {
    let (ty, args) = (g[global].ty?, g[global].args.clone());
    let (op, args) = (Op::lookup(args.first()?.word())?.op, &args[1..]);
    let deciding = |truth| args.iter().copied().find(|&arg| g.bool_value(arg) == Some(truth));
    let decided = match op {
        Op::LogicalAnd => deciding(false),
        Op::LogicalOr => deciding(true),
        _ => None,
    };
    let value = decided.or_else(|| fold(g, op, ty, args, Floats::Exact))?;
    value.global().filter(|&result| !g.is_undef(value) && g[result].ty == Some(ty))
}

/// Writes a known size into `LocalSize`, which the `WorkgroupSize` built-in overrides, but which
/// reflection tools read.
fn update_workgroup_size(g: &mut Globals) -> Result<(), Refusal> {
    let is_size =
        |global| g.decoration_value(global, Decoration::BuiltIn) == Some(BuiltIn::WorkgroupSize.0);
    let built_in =
        g.iter().find(|&(global, data)| data.op == Op::ConstantComposite && is_size(global));
    let built_in = built_in.map(|(_, data)| data.args.clone());
    for index in 0..g.modes.len() {
        let mode = &g.modes[index];
        let size = match (mode.mode, &built_in) {
            (ExecutionMode::LocalSize | ExecutionMode::LocalSizeId, Some(size)) => size.as_slice(),
            (ExecutionMode::LocalSizeId, None) => mode.args.as_slice(),
            _ => continue,
        };
        if size.iter().any(|&extent| g.int_value(extent) == Some(0)) {
            return Err(Refusal("the workgroup size would be zero".into()));
        }
        let literal = |&extent: &Value| Some(Value::Literal(g.int_value(extent)? as u32));
        if mode.mode == ExecutionMode::LocalSize
            && let Some(literals) = size.iter().map(literal).collect()
        {
            g.modes[index].args = literals;
        }
    }
    Ok(())
}

/// Tells the types that their lengths are known, and checks that the module agrees with those.
fn update_arrays(module: &mut Module, origins: &Origins) -> Result<(), Refusal> {
    let g = &mut module.globals;
    let open = g.types().filter(|&(ty, _)| g.traits(ty).has(Traits::SPEC_LENGTH)).map(|(ty, _)| ty);
    let open: EntitySet<Type> = open.collect();
    for ty in open.iter() {
        g.register(ty);
        if let Shape::Array { length, .. } = g.shape(ty)
            && let Some(value) = g.signed_value(length.into())
        {
            let is_signed = g[length]
                .ty
                .is_some_and(|ty| matches!(g.shape(ty), Shape::Int { signed: true, .. }));
            if value == 0 || (is_signed && value < 0) {
                let which = origins.describe(module, ty, length);
                return Err(Refusal(format!("an array would have the length {value}: {which}")));
            }
        }
    }
    if open.iter().next().is_none() {
        return Ok(());
    }
    let g = &module.globals;
    let count =
        |ty: Option<Type>| ty.filter(|&ty| open.contains(ty)).and_then(|ty| g.member_count(ty));
    let check_members = |ty, given: usize| match count(ty) {
        Some(count) if count as usize != given => {
            Err(Refusal(format!("an array of length {count} would be built from {given} elements")))
        }
        _ => Ok(()),
    };
    let check_path = |ty, path: &[Value]| {
        let step = |ty: Option<Type>, index: u32| match count(ty) {
            Some(count) if index >= count => Err(Refusal(format!(
                "element {index} would be taken from an array of length {count}"
            ))),
            _ => Ok(ty.and_then(|ty| g.member_type(ty, index))),
        };
        path.iter().map(|index| index.word()).try_fold(ty, step).map(drop)
    };
    for (_, data) in g.iter() {
        if matches!(data.op, Op::ConstantComposite | Op::SpecConstantComposite) {
            check_members(data.ty, data.args.len())?;
        }
    }
    for f in &module.functions {
        for inst in f.all_insts() {
            match (f.op(inst), f.args(inst)) {
                (Op::CompositeConstruct, members) => check_members(f.ty(inst), members.len())?,
                (Op::CompositeExtract, [whole, path @ ..])
                | (Op::CompositeInsert, [_, whole, path @ ..]) => {
                    check_path(f.type_of(g, *whole), path)?
                }
                _ => {}
            }
        }
    }
    Ok(())
}
