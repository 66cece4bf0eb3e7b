//! Constants and specialization constants.

use crate::operation::specialized_op;
use crate::prelude::*;
use crate::rules::types;

pub(crate) fn check(cx: &Cx, inst: Inst) -> Check {
    use Op::*;
    let ty = cx.result_type(inst);
    match inst.op() {
        ConstantTrue | ConstantFalse | SpecConstantTrue | SpecConstantFalse => {
            ensure!(ty.is_bool(), "the result type {ty} is not the Boolean type")
        }
        Constant | SpecConstant => types::literal(ty, inst.args())?,
        ConstantComposite | SpecConstantComposite => composite(cx, inst, false)?,
        ConstantCompositeReplicateEXT | SpecConstantCompositeReplicateEXT => {
            composite(cx, inst, true)?
        }
        ConstantSampler => ensure!(ty.op() == TypeSampler, "the result type {ty} is not a sampler"),
        ConstantNull => ensure!(!ty.contains(Contains::NO_NULL), "the type {ty} has no null value"),
        SpecConstantOp => operation(cx, inst)?,
        ConstantSizeOfEXT => {
            ensure!(
                ty.is_int() && matches!(ty.width(), 32 | 64),
                "the result type {ty} is not an integer of 32 or 64 bits"
            );
            ensure!(
                cx.ty(inst.arg(0)).is_descriptor(),
                "%{} is not a descriptor type",
                inst.arg(0)
            );
        }
        ConstantDataKHR | SpecConstantDataKHR => data(cx, inst)?,
        _ => {}
    }
    ensure!(
        !ty.contains(cx.storage_only()),
        "{ty} has an 8- or 16-bit type that the declared capabilities allow only in storage, not in constants"
    );
    Ok(())
}

fn is_constant_or_undefined(cx: &Cx, id: Id) -> bool {
    cx.is_constant(id) || matches!(cx.op_of(id), Op::Undef | Op::PoisonKHR)
}

fn composite(cx: &Cx, inst: Inst, replicated: bool) -> Check {
    let ty = cx.result_type(inst);
    let count = match ty.op() {
        Op::TypeVector | Op::TypeMatrix | Op::TypeVectorIdEXT => {
            Some(u64::from(ty.count())).filter(|&n| n > 0)
        }
        Op::TypeArray => ty.array_length(),
        // spirv-val has no rule for this composite.
        Op::TypeRuntimeArray if !cx.is_strict() => return Ok(()),
        Op::TypeStruct => Some(ty.args().len() as u64),
        Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV => Some(1),
        Op::TypeTensorARM if ty.args().len() == 3 => {
            shape(cx, ty).first().and_then(|&size| cx.int_constant(size))
        }
        _ => bail!("the result type {ty} is not a composite"),
    };
    let given = inst.args().len();
    if let Some(count) = count.filter(|_| !replicated && !cx.has(Capability::LongCompositesINTEL)) {
        ensure!(given as u64 == count, "{ty} needs {count} constituents, not {given}");
    }
    for (at, &id) in inst.args().iter().enumerate() {
        let is_address = cx.op_of(id) == Op::Variable && cx.addressing != AddressingModel::Logical;
        ensure!(
            is_constant_or_undefined(cx, id) || is_address,
            "the constituent %{id} is not a constant"
        );
        ensure!(
            !cx.op_of(id).is_spec_constant() || inst.op().is_spec_constant(),
            "the constituent %{id} is a specialization constant, so the composite must be one too"
        );
        let actual = cx.type_of(id);
        let fits = match ty.op() {
            Op::TypeStruct if replicated => ty.members().all(|member| member == actual),
            Op::TypeStruct => ty.arg_ty(at) == actual,
            Op::TypeTensorARM => is_slice_of(cx, actual, ty),
            _ => ty.element() == actual,
        };
        ensure!(
            fits,
            "the constituent %{id} has the type {actual}, which does not fit its place in {ty}"
        );
    }
    Ok(())
}

/// The ids of a tensor's sizes; none if they are not known.
fn shape<'a>(cx: &Cx<'a>, tensor: Ty) -> &'a [Id] {
    let shape =
        cx.def(tensor.arg(view::TypeTensor::SHAPE)).filter(|def| def.op() == Op::ConstantComposite);
    shape.map_or(&[], Inst::args)
}

/// Whether `part` is `tensor` without its outermost dimension.
fn is_slice_of(cx: &Cx, part: Ty, tensor: Ty) -> bool {
    let Some(rank) = cx.int_constant(tensor.arg(view::TypeTensor::RANK)) else { return true };
    if rank <= 1 {
        return part == tensor.element();
    }
    let mut sizes = shape(cx, part).iter().zip(shape(cx, tensor).iter().skip(1));
    part.op() == Op::TypeTensorARM
        && part.element() == tensor.element()
        && cx.int_constant(part.arg(view::TypeTensor::RANK)).is_none_or(|own| own == rank - 1)
        && sizes
            .all(|(&a, &b)| cx.int_constant(a).zip(cx.int_constant(b)).is_none_or(|(a, b)| a == b))
}

fn data(cx: &Cx, inst: Inst) -> Check {
    let ty = cx.result_type(inst);
    ensure!(
        ty.op() == Op::TypeArray && ty.element().is_int(),
        "the result type {ty} is not an array of integer scalars"
    );
    ensure!(
        !cx.is_decorated(ty.id(), Decoration::ArrayStride),
        "the result type {ty} cannot have a stride"
    );
    let given = inst.args().len() as u64;
    ensure!(given > 0, "there must be at least one word of data");
    if let Some(length) = ty.array_length() {
        let words = length.saturating_mul(ty.element().width().into()).div_ceil(32);
        ensure!(given == words, "{ty} takes {words} words of data, not {given}");
    }
    Ok(())
}

/// Which operations may be folded at specialization. Their own families check their operands.
fn operation(cx: &Cx, inst: Inst) -> Check {
    use Op::*;
    let op = specialized_op(inst);
    let needed = match op {
        SConvert
        | FConvert
        | SNegate
        | Not
        | IAdd
        | ISub
        | IMul
        | UDiv
        | SDiv
        | UMod
        | SRem
        | SMod
        | ShiftRightLogical
        | ShiftRightArithmetic
        | ShiftLeftLogical
        | BitwiseOr
        | BitwiseXor
        | BitwiseAnd
        | VectorShuffle
        | CompositeExtract
        | CompositeInsert
        | LogicalOr
        | LogicalAnd
        | LogicalNot
        | LogicalEqual
        | LogicalNotEqual
        | Select
        | IEqual
        | INotEqual
        | ULessThan
        | SLessThan
        | UGreaterThan
        | SGreaterThan
        | ULessThanEqual
        | SLessThanEqual
        | UGreaterThanEqual
        | SGreaterThanEqual
        | CooperativeMatrixLengthKHR
        | CooperativeMatrixLengthNV => None,
        UConvert if cx.is_version_from(4) || cx.has_extension("SPV_AMD_gpu_shader_int16") => None,
        QuantizeToF16 => Some(self::Capability::Shader),
        UConvert
        | ConvertFToS
        | ConvertSToF
        | ConvertFToU
        | ConvertUToF
        | ConvertPtrToU
        | ConvertUToPtr
        | GenericCastToPtr
        | PtrCastToGeneric
        | Bitcast
        | FNegate
        | FAdd
        | FSub
        | FMul
        | FDiv
        | FRem
        | FMod
        | AccessChain
        | InBoundsAccessChain
        | PtrAccessChain
        | InBoundsPtrAccessChain
        | UntypedAccessChainKHR
        | UntypedInBoundsAccessChainKHR
        | UntypedPtrAccessChainKHR
        | UntypedInBoundsPtrAccessChainKHR => Some(self::Capability::Kernel),
        _ => bail!("{op} cannot be the operation of a specialization constant"),
    };
    if let Some(needed) = needed {
        ensure!(cx.has(needed), "{op} in a specialization constant needs the capability {needed}");
    }
    Ok(())
}
