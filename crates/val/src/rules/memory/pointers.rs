//! Which instructions may make and take logical pointers, and comparisons of pointers.

use super::pointer;
use crate::operation::*;

/// `inst` has a result that points into `class`.
#[inline]
pub(crate) fn logical_result(cx: &Cx, inst: Inst, class: StorageClass) -> Check {
    use Op::*;
    let op = inst.op();
    if matches!(op, Variable | AccessChain)
        || !cx.is_logical(class)
        || cx.options.relaxes_pointers()
    {
        return Ok(());
    }
    match op {
        InBoundsAccessChain | FunctionParameter | CopyObject | Undef => {}
        ImageTexelPointer | UntypedImageTexelPointerEXT | RawAccessChainNV | BufferPointerEXT => {}
        UntypedVariableKHR | UntypedAccessChainKHR | UntypedInBoundsAccessChainKHR => {}
        AllocateNodePayloadsAMDX => {}

        Select
        | Phi
        | Function
        | FunctionCall
        | PtrAccessChain
        | UntypedPtrAccessChainKHR
        | Load
        | ConstantNull => ensure!(
            cx.allows_variable_pointers(class),
            "{op} makes a variable pointer, which the declared capabilities do not allow in {class}"
        ),
        _ => bail!("the result of {op} cannot be a logical pointer"),
    }
    Ok(())
}

/// The instructions of extensions that take logical pointers.
fn takes_pointers(op: Op) -> bool {
    const TAKERS: [&str; 14] = [
        "Atomic",
        "Cooperative",
        "RayQuery",
        "HitObject",
        "Reorder",
        "TraceRay",
        "TraceMotion",
        "ExecuteCallableKHR",
        "EmitMeshTasks",
        "AMDX",
        "TexelPointer",
        "ExtInst",
        "Predicated",
        "GraphEntry",
    ];
    TAKERS.iter().any(|part| op.name().contains(part))
}

/// For the instructions whose types would allow a pointer, but that may not take a logical one.
pub(crate) fn logical_operands(cx: &Cx, inst: Inst) -> Check {
    let values = inst.operand_heads().filter(|head| head.0 == Kind::IdRef).map(|head| head.2);
    for id in values.filter(|&id| cx.op_of(id) != Op::Function) {
        let class = cx.type_of(id).storage_class();
        ensure!(
            !class.is_some_and(|class| cx.is_logical(class))
                || cx.options.relaxes_pointers()
                || takes_pointers(inst.op()),
            "the logical pointer %{id} cannot be an operand of {}",
            inst.op()
        );
    }
    Ok(())
}

/// `OpPtrEqual`, `OpPtrNotEqual` and `OpPtrDiff`.
pub(crate) fn comparison(cx: &Cx, inst: Inst) -> Check {
    let it = operation!(cx, inst);
    it.returns(if it.op() == Op::PtrDiff { INT } else { BOOL })?;
    let (left, class) = pointer(cx, it.arg(0), "operand")?;
    let (right, other) = pointer(cx, it.arg(1), "operand")?;
    if it.op() == Op::PtrDiff || !(left.is_untyped_pointer() || right.is_untyped_pointer()) {
        it.same_type(0, 1)?;
    }
    ensure!(
        class == other,
        "the operands point into different storage classes, {class} and {other}"
    );
    ensure!(
        class != StorageClass::PhysicalStorageBuffer,
        "pointers into {class} cannot be compared"
    );
    ensure!(
        !cx.is_logical(class) || cx.allows_variable_pointers(class),
        "comparing logical pointers needs variable pointers, which the declared capabilities do \
         not allow in {class}"
    );
    Ok(())
}
