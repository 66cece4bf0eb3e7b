//! The universal limits of the specification, and spirula's own limit on the nesting of types.

use crate::prelude::*;

/// How deeply composite types may nest, arrays included, unless `--max-struct-depth` is higher.
const MAX_TYPE_DEPTH: u32 = 1024;

/// `flag` is the option that sets the limit, without `--max-`.
#[inline]
pub(crate) fn at_most(count: usize, limit: u32, what: &str, flag: &str) -> Check {
    ensure!(count <= limit as usize, "{what} is {count}, over the limit of {limit} (--max-{flag})");
    Ok(())
}

pub(crate) fn header(cx: &Cx) -> Check {
    let bound = cx.module.header.bound as usize;
    at_most(bound, cx.options.limits.id_bound, "the id bound", "id-bound")?;
    own_limit(
        cx.all_decorations().len() >= MAX_DECORATIONS,
        "the number of decorations",
        MAX_DECORATIONS,
    )
}

/// A limit that the specification does not have.
fn own_limit(is_passed: bool, what: &str, limit: usize) -> Check {
    ensure!(!is_passed, "{what} is over the limit of {limit}");
    Ok(())
}

pub(crate) fn declared_type(cx: &Cx, ty: Ty) -> Check {
    let limits = &cx.options.limits;
    let count = ty.args().len();
    if ty.is_struct() {
        at_most(count, limits.struct_members, "the number of members", "struct-members")?;
        let depth = ty.struct_depth() as usize;
        at_most(depth, limits.struct_depth, "the nesting of structs", "struct-depth")?;
    } else if ty.op() == Op::TypeFunction {
        at_most(count - 1, limits.function_args, "the number of parameters", "function-args")?;
    }
    Ok(())
}

pub(crate) fn type_depth(cx: &Cx) -> Check {
    let limit = MAX_TYPE_DEPTH.max(cx.options.limits.struct_depth.saturating_add(2));
    let deep = cx.types().find(|ty| ty.depth() > limit).and_then(|ty| cx.def(ty.id()));
    deep.map_or(Ok(()), |inst| {
        own_limit(true, "the nesting of types", limit as usize).map_err(|fault| fault.at(inst))
    })
}

pub(crate) fn variables(cx: &Cx) -> Check {
    let limits = &cx.options.limits;
    let is_variable = |inst: &Inst| matches!(inst.op(), Op::Variable | Op::UntypedVariableKHR);
    if cx.globals_end > limits.global_variables as usize {
        let globals = cx.globals().filter(is_variable).count();
        at_most(
            globals,
            limits.global_variables,
            "the number of global variables",
            "global-variables",
        )?;
    }
    let large = cx.functions.iter().filter(|f| f.insts.len() > limits.local_variables as usize);
    for function in large {
        let locals = cx.insts(function.insts.clone()).filter(is_variable).count();
        at_most(locals, limits.local_variables, "the number of local variables", "local-variables")
            .map_err(|fault| fault.at(cx.module.inst(function.insts.start)))?;
    }
    Ok(())
}
