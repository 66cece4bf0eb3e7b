//! Functions, their parameters, and calls.

use crate::context::Function;
use crate::prelude::*;
use crate::rules::types;
use StorageClass as S;

pub(crate) fn definition(cx: &Cx, inst: Inst) -> Check {
    let id = inst.as_function().function_type();
    let (result, signature) = (cx.result_type(inst), cx.ty(id));
    ensure!(signature.op() == Op::TypeFunction, "%{id} is not a function type");
    let returned = signature.as_type_function().return_type();
    ensure!(result == returned, "the result type is {result}, but {signature} returns {returned}");
    let Some(function) = cx.function_of(inst) else { return Ok(()) };
    let (actual, expected) = (parameters(cx, function).count(), signature.args().len() - 1);
    // Modules with too few parameters exist, and spirv-val accepts them.
    ensure!(
        actual == expected || (actual < expected && !cx.is_strict()),
        "the function has {actual} parameters, but {signature} has {expected}"
    );
    for (parameter, &expected) in
        parameters(cx, function).zip(signature.as_type_function().parameter_types())
    {
        if parameter.type_id() != expected {
            let fault = fault!("the function's type gives this parameter the type %{expected}");
            return Err(fault.at(parameter));
        }
    }
    let is_import = cx.linkage(function.id) == Some(LinkageType::Import);
    ensure!(
        is_import || !function.blocks.is_empty(),
        "a function without a body needs the linkage type Import"
    );
    ensure!(
        !is_import || function.blocks.is_empty(),
        "a function with the linkage type Import cannot have a body"
    );
    Ok(())
}

pub(crate) fn parameters<'a>(
    cx: &Cx<'a>,
    function: &Function,
) -> impl Iterator<Item = Inst<'a>> + use<'a> {
    let header = cx.insts(function.insts.clone()).take_while(|inst| inst.op() != Op::Label);
    header.filter(|inst| inst.op() == Op::FunctionParameter)
}

pub(crate) fn call(cx: &Cx, inst: Inst) -> Check {
    let id = inst.as_function_call().function();
    let Some(callee) = cx.def(id).filter(|def| def.op() == Op::Function) else {
        bail!("%{id} is not a function")
    };
    ensure!(
        cx.entry_points_of(id).next().is_none(),
        "%{id} is an entry point, and cannot be called"
    );
    let (result, returned) = (cx.result_type(inst), cx.result_type(callee));
    ensure!(result == returned, "the result type is {result}, but %{id} returns {returned}");
    let arguments = inst.as_function_call().arguments();
    let Some((_, expected)) = cx.ty(callee.as_function().function_type()).args().split_first()
    else {
        return Ok(());
    };
    ensure!(
        arguments.len() == expected.len(),
        "%{id} takes {} arguments, not {}",
        expected.len(),
        arguments.len()
    );
    for (&argument, &expected) in arguments.iter().zip(expected) {
        let (actual, expected) = (cx.type_of(argument), cx.ty(expected));
        ensure!(
            actual == expected || legalizes_to(cx, actual, expected),
            "the argument %{argument} has the type {actual}, but the parameter has {expected}"
        );
        if let Some(class) = expected.storage_class()
            && cx.addressing == AddressingModel::Logical
            && !cx.options.relaxes_pointers()
        {
            logical_argument(cx, argument, class)?;
        }
    }
    Ok(())
}

/// HLSL front ends pass pointers of another storage class, or to a type with another layout.
fn legalizes_to(cx: &Cx, argument: Ty, parameter: Ty) -> bool {
    let has_no_more_decorations = |argument: Ty, parameter: Ty| {
        let given = cx.decorations_with_members(argument.id());
        let mut wanted = cx.decorations_with_members(parameter.id()).iter();
        wanted
            .all(|a| given.iter().any(|b| (a.member, a.kind, a.args) == (b.member, b.kind, b.args)))
    };
    cx.options.before_hlsl_legalization
        && argument.pointee().exists()
        && types::match_logically(
            cx,
            argument.pointee(),
            parameter.pointee(),
            has_no_more_decorations,
        )
}

fn logical_argument(cx: &Cx, argument: Id, class: StorageClass) -> Check {
    let is_variable_pointer = cx.allows_variable_pointers(class);
    let is_resource = matches!(class, S::UniformConstant | S::TileImageEXT | S::TileAttachmentQCOM);
    ensure!(
        is_variable_pointer
            || is_resource
            || matches!(class, S::Function | S::Private | S::Workgroup | S::AtomicCounter),
        "the argument %{argument} points into the storage class {class}, which the declared \
         capabilities do not allow in a call"
    );
    ensure!(
        is_variable_pointer
            || is_resource
            || matches!(
                cx.op_of(argument),
                Op::Variable | Op::UntypedVariableKHR | Op::FunctionParameter
            ),
        "the pointer argument %{argument} must be a variable or a parameter"
    );
    Ok(())
}

/// Vulkan forbids cycles in the call graph of an entry point.
pub(crate) fn recursion(cx: &Cx) -> Check {
    let mut seen = spirula_graph::EntitySet::default();
    let mut order = Vec::new();
    let roots = cx.entry_points.iter().filter_map(|entry| cx.function_index(entry.function));
    roots.for_each(|root| cx.calls.extend_post_order(root, &mut seen, &mut order));
    // Without a cycle, a function comes after all that it calls.
    seen.clear();
    for function in order {
        if cx.calls.successors(function).iter().any(|&callee| !seen.contains(callee)) {
            let function = &cx.functions[function as usize];
            let fault =
                fault!([standalone!("None-04634")] "the function %{} is recursive", function.id);
            return Err(fault.at(cx.module.inst(function.insts.start)));
        }
        seen.insert(function);
    }
    Ok(())
}
