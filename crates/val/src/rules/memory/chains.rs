//! Instructions that compute with a pointer without going through it.

use super::pointer;
use crate::operation::*;
use crate::rules::limits;
use StorageClass as S;

pub(crate) fn chain(cx: &Cx, inst: Inst) -> Check {
    let Some(chain) = Chain::new(cx, inst) else { return Ok(()) };
    let result = cx.result_type(inst);
    let expected = if chain.is_untyped { Op::TypeUntypedPointerKHR } else { Op::TypePointer };
    ensure!(result.op() == expected, "the result type {result} is not an {expected}");
    let (base, class) = pointer(cx, chain.base, "base")?;
    if chain.is_untyped {
        untyped_base(cx, inst, &chain)?;
    } else {
        ensure!(!base.is_untyped_pointer(), "the base %{} must be a typed pointer", chain.base);
    }
    ensure!(
        result.arg(view::TypeAnyPointer::STORAGE_CLASS) == class.0,
        "the base points into the storage class {class}, but the result into {}",
        S(result.arg(view::TypeAnyPointer::STORAGE_CLASS))
    );
    let limit = cx.options.limits.access_chain_indexes;
    limits::at_most(chain.indexes.len(), limit, "the number of indexes", "access-chain-indexes")?;
    let mut selected = chain.base_type;
    for &index in chain.indexes {
        selected = step(cx, selected, index, class)?;
    }
    ensure!(
        chain.is_untyped || result.points_to(selected),
        "the indexes select a {selected}, but the result points to {}",
        result.pointee()
    );
    chain.element.map_or(Ok(()), |element| neighbour(cx, inst.op(), &chain, element, base, class))
}

/// The part of `composite` that `index` selects.
#[inline]
pub(super) fn step<'a>(
    cx: &'a Cx,
    composite: Ty<'a>,
    index: Id,
    class: StorageClass,
) -> Check<Ty<'a>> {
    let ty = cx.type_of(index);
    ensure!(ty.is_int(), "the index %{index} is not an integer scalar");
    if composite.is_struct() {
        let Some(member) = cx.int_constant(index) else {
            bail!("the index %{index} into the struct {composite} must be an OpConstant")
        };
        let count = composite.args().len();
        ensure!(
            member < count as u64,
            "the index {} is outside {composite}, which has {count} members",
            ty.extend(member)
        );
        return Ok(composite.arg_ty(member as usize));
    }
    let part = composite.element();
    ensure!(
        part.exists() && composite.op() != Op::TypeTensorARM,
        "the index %{index} is one too many: {composite} is not a composite"
    );
    if ty.is_signed() && cx.is_logical(class) && !cx.options.relaxes_pointers() {
        let value = cx.int_constant(index).map_or(0, |bits| ty.extend(bits));
        ensure!(value >= 0, "the index %{index} is negative");
    }
    Ok(part)
}

fn untyped_base(cx: &Cx, inst: Inst, chain: &Chain) -> Check {
    let stated = chain.base_type;
    ensure!(
        stated.exists() && !stated.is_pointer(),
        "the base type %{} must be a type, and not a pointer",
        inst.as_untyped_chain().base_type()
    );
    let is_blocks = |ty: Ty| ty.is_array() && ty.element().is_block();
    let actual =
        Variable::with_id(cx, chain.base).map_or(cx.type_of(chain.base).pointee(), |it| it.ty);
    ensure!(
        !actual.exists() || actual == stated || !(is_blocks(actual) || is_blocks(stated)),
        "an array of blocks cannot be reinterpreted, but the base is a {actual} and the base type is {stated}"
    );
    Ok(())
}

/// The rules of the chains that have an `Element` operand.
fn neighbour(cx: &Cx, op: Op, chain: &Chain, element: Id, base: Ty, class: StorageClass) -> Check {
    ensure!(cx.type_of(element).is_int(), "the element %{element} is not an integer scalar");
    ensure!(
        !chain.base_type.is_block()
            || !cx.is_logical(class)
            || op == Op::InBoundsPtrAccessChain
            || cx.int_constant(element).is_none_or(|at| at == 0),
        "with a pointer to a Block or BufferBlock, the element must be 0"
    );
    let is_laid_out = match class {
        S::Uniform | S::StorageBuffer | S::PhysicalStorageBuffer | S::PushConstant => true,
        S::Workgroup => cx.has(Capability::WorkgroupMemoryExplicitLayoutKHR),
        _ => false,
    };
    ensure!(
        !(is_laid_out && cx.has(Capability::Shader))
            || (chain.base_type.is_block() && cx.is_logical(class))
            || cx.is_decorated(base.id(), Decoration::ArrayStride)
            || cx.is_decorated(base.id(), Decoration::ArrayStrideIdEXT),
        "the base's type {base} needs an ArrayStride"
    );
    if cx.is_vulkan() && !chain.is_untyped {
        let vuid = match class {
            S::PhysicalStorageBuffer => return Ok(()),
            S::Workgroup => standalone!("Base-07651"),
            S::StorageBuffer => standalone!("Base-07652"),
            _ => standalone!("Base-07650"),
        };
        ensure!(
            cx.allows_variable_pointers(class),
            [vuid] "the declared capabilities allow no variable pointers into {class}"
        );
    }
    Ok(())
}

pub(crate) fn raw_chain(cx: &Cx, inst: Inst) -> Check {
    use RawAccessChainOperands as R;
    let it = operation!(cx, inst);
    it.signature(of(Op::TypePointer), &[ANY, INT.constant(), I32, I32])?;
    let (class, pointee) =
        (S(it.result.arg(view::TypeAnyPointer::STORAGE_CLASS)), it.result.pointee());
    ensure!(
        matches!(class, S::StorageBuffer | S::PhysicalStorageBuffer | S::Uniform),
        "the result must point into StorageBuffer, PhysicalStorageBuffer or Uniform, not {class}"
    );
    ensure!(
        !(pointee.is_array() || pointee.is_matrix() || pointee.is_struct()),
        "the result cannot point to an array, a matrix or a struct"
    );
    let robustness = inst.as_raw_access_chain().raw_access_chain_operands();
    ensure!(
        !robustness.contains(R::RobustnessPerComponentNV | R::RobustnessPerElementNV),
        "robustness is either per component or per element"
    );
    ensure!(robustness.0 == 0 || class != S::PhysicalStorageBuffer, "{class} has no robustness");
    ensure!(
        !robustness.contains(R::RobustnessPerElementNV)
            || cx.int_constant(inst.as_raw_access_chain().byte_stride()) != Some(0),
        "robustness per element needs a stride above 0"
    );
    Ok(())
}

/// `OpArrayLength` and `OpUntypedArrayLengthKHR`.
pub(crate) fn array_length(cx: &Cx, inst: Inst) -> Check {
    operation!(cx, inst).returns(UINT.bits(32 | 64))?;
    let is_untyped = inst.op() != Op::ArrayLength;
    let at = usize::from(is_untyped);
    let (base, class) = pointer(cx, inst.arg(at), "operand")?;
    ensure!(
        !is_untyped || base.is_untyped_pointer(),
        "%{} is not an untyped pointer",
        inst.arg(at)
    );
    let holder = if is_untyped {
        cx.ty(inst.as_untyped_array_length().structure_type())
    } else {
        base.pointee()
    };
    ensure!(holder.is_struct(), "the array must be in a struct, and {holder} is not one");
    ensure!(
        holder.members().next_back().is_some_and(|last| last.op() == Op::TypeRuntimeArray),
        "the last member of {holder} is not a runtime array"
    );
    let member = inst.arg(at + 1) as usize;
    ensure!(member + 1 == holder.args().len(), "member {member} is not the last of {holder}");
    ensure!(
        !(cx.is_vulkan() && class == S::Uniform && cx.is_decorated(holder.id(), Decoration::Block)),
        [standalone!("OpArrayLength-11805")] "a runtime array in a uniform block has no length to ask for"
    );
    Ok(())
}

pub(crate) fn buffer_pointer(cx: &Cx, inst: Inst) -> Check {
    ensure!(
        matches!(cx.result_type(inst).storage_class(), Some(S::Uniform | S::StorageBuffer)),
        "the result must be a pointer into Uniform or StorageBuffer"
    );
    let (buffer, _) = pointer(cx, inst.arg(0), "buffer")?;
    let root = Variable::with_id(cx, cx.root(inst.arg(0)));
    let may_be_heap = cx.op_of(cx.root(inst.arg(0))) != Op::BufferPointerEXT
        && (buffer.is_untyped_pointer() || !cx.is_strict());
    let is_resource = |root: Variable| {
        cx.decoration(root.id(), Decoration::BuiltIn) == Some(BuiltIn::ResourceHeapEXT.0)
    };
    ensure!(
        root.map_or(may_be_heap, is_resource),
        "the buffer must be an untyped pointer into the built-in ResourceHeapEXT"
    );
    Ok(())
}
