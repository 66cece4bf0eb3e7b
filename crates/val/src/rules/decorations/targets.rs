//! What sort of thing each decoration may be on.

use crate::prelude::*;
use Decoration as D;
use StorageClass as S;

pub(super) fn check(cx: &Cx, it: &Decorated, target: Inst) -> Check {
    if it.member.is_some() { on_member(cx, it) } else { on_id(cx, it, target) }
}

/// Whether spirv-val checks the target also where a group applies the decoration.
pub(super) fn holds_through_groups(it: &Decorated) -> bool {
    match it.kind {
        D::Uniform | D::UniformId | D::NoSignedWrap | D::NoUnsignedWrap => true,
        D::RelaxedPrecision | D::Location | D::NonWritable | D::NonReadable => true,
        kind => matches!(kind, D::Block | D::BufferBlock) && it.member.is_none(),
    }
}

fn on_member(cx: &Cx, it: &Decorated) -> Check {
    let kind = it.kind;
    let is_for_ids = matches!(
        kind,
        D::SpecId
            | D::Block
            | D::BufferBlock
            | D::ArrayStride
            | D::ArrayStrideIdEXT
            | D::GLSLShared
            | D::GLSLPacked
            | D::CPacked
            | D::Aliased
            | D::Constant
            | D::Uniform
            | D::UniformId
            | D::SaturatedConversion
            | D::Index
            | D::Binding
            | D::DescriptorSet
            | D::FuncParamAttr
            | D::FPRoundingMode
            | D::FPFastMathMode
            | D::LinkageAttributes
            | D::NoContraction
            | D::InputAttachmentIndex
            | D::Alignment
            | D::MaxByteOffset
            | D::AlignmentId
            | D::MaxByteOffsetId
            | D::NoSignedWrap
            | D::NoUnsignedWrap
            | D::NonUniform
            | D::RestrictPointer
            | D::AliasedPointer
            | D::CounterBuffer
    );
    ensure!(!is_for_ids, "{kind} cannot decorate a member of a struct");
    if kind == D::BuiltIn {
        let builtin = BuiltIn(it.value());
        ensure!(
            !matches!(builtin, BuiltIn::SamplerHeapEXT | BuiltIn::ResourceHeapEXT)
                || !(cx.is_vulkan() || cx.is_strict()),
            "the built-in {builtin} cannot be a member"
        );
    }
    if kind == D::OffsetIdEXT {
        described_by_id(cx, it)?;
    }
    Ok(())
}

fn on_id(cx: &Cx, it: &Decorated, target: Inst) -> Check {
    use Op::*;
    let (kind, op, ty) = (it.kind, target.op(), cx.ty(it.target));
    let is_variable = matches!(op, Variable | UntypedVariableKHR);
    let (fits, expected) = match kind {
        D::RelaxedPrecision => (!ty.exists(), "a value, a function or a member, not a type"),
        D::RowMajor | D::ColMajor | D::MatrixStride | D::OffsetIdEXT => {
            (false, "a member of a struct")
        }
        D::SpecId => (
            matches!(
                op,
                SpecConstant
                    | SpecConstantTrue
                    | SpecConstantFalse
                    | SpecConstantDataKHR
                    | SpecConstantStringAMDX
            ),
            "a scalar specialization constant",
        ),
        D::Block | D::BufferBlock | D::GLSLShared | D::GLSLPacked | D::CPacked => {
            (ty.is_struct(), "a struct type")
        }
        D::ArrayStride => (ty.is_array() || ty.is_pointer(), "an array or pointer type"),
        D::BuiltIn
            if BuiltIn(it.value()) == BuiltIn::WorkgroupSize
                && cx.has(self::Capability::Shader) =>
        {
            (op.is_constant() || cx.has(self::Capability::TileShadingQCOM), "a constant")
        }
        D::Location if target.op() == Op::UntypedVariableKHR => (false, "a typed variable"),
        D::BuiltIn
        | D::Invariant
        | D::Constant
        | D::Location
        | D::Index
        | D::Binding
        | D::DescriptorSet
        | D::InputAttachmentIndex => (is_variable, "a variable"),
        D::NoPerspective
        | D::Flat
        | D::Patch
        | D::Centroid
        | D::Sample
        | D::Restrict
        | D::Aliased
        | D::Volatile
        | D::Coherent
        | D::NonWritable
        | D::NonReadable
        | D::XfbBuffer
        | D::XfbStride
        | D::Component
        | D::Stream
        | D::RestrictPointer
        | D::AliasedPointer
        | D::PerPrimitiveEXT => (
            cx.result_type(target).is_pointer()
                && (is_variable
                    || matches!(op, FunctionParameter | RawAccessChainNV | BufferPointerEXT)),
            "a variable or a pointer parameter",
        ),
        D::UTFEncodedKHR | D::ArrayStrideIdEXT => (ty.is_array(), "an array type"),
        D::Uniform | D::UniformId => {
            (target.type_id() != 0 && !cx.result_type(target).is_void(), "an object")
        }
        D::NoSignedWrap | D::NoUnsignedWrap => (
            matches!(
                op,
                IAdd | ISub
                    | IMul
                    | ShiftLeftLogical
                    | SNegate
                    | ExtInst
                    | ExtInstWithForwardRefsKHR
            ),
            "integer addition, subtraction, multiplication, negation or a left shift",
        ),
        _ => return Ok(()),
    };
    ensure!(fits, "{kind} can decorate only {expected}, and {it} is an {op}");
    match kind {
        D::NonWritable | D::NonReadable => restricted_access(cx, it, target),
        D::ArrayStrideIdEXT => described_by_id(cx, it),
        _ => Ok(()),
    }
}

/// An offset or a stride that depends on the size of a descriptor.
fn described_by_id(cx: &Cx, it: &Decorated) -> Check {
    let (kind, id) = (it.kind, it.value());
    ensure!(
        cx.type_of(id).is_int32(),
        "the operand %{id} of {kind} is not a 32-bit integer scalar"
    );
    ensure!(kind == D::OffsetIdEXT || cx.int_constant(id) != Some(0), "a stride cannot be 0");
    let ty = cx.ty(it.target);
    ensure!(
        ty.contains(Contains::DESCRIPTOR | Contains::IMAGE),
        "{kind} is only for types that contain descriptors"
    );
    Ok(())
}

fn restricted_access(cx: &Cx, it: &Decorated, target: Inst) -> Check {
    let (kind, pointer) = (it.kind, cx.result_type(target));
    let held = Variable::new(cx, target).map_or(pointer.pointee(), |variable| variable.ty);
    let resource = if held.is_array() { held.element() } else { held };
    let is_private =
        kind == D::NonWritable && cx.is_version_from(4) && target.op() != Op::FunctionParameter;
    let fits = match S(pointer.arg(view::TypeAnyPointer::STORAGE_CLASS)) {
        _ if target.op() == Op::RawAccessChainNV => true,
        S::Uniform if target.op() == Op::BufferPointerEXT => kind != D::NonWritable,
        S::Function | S::Private if is_private => true,
        S::TileAttachmentQCOM => true,
        _ if !resource.exists() => true,
        S::StorageBuffer => {
            target.op() == Op::BufferPointerEXT || cx.is_decorated(resource.id(), D::Block)
        }
        S::Uniform => resource.is_block(),
        S::UniformConstant => {
            resource.op() == Op::TypeTensorARM
                || (resource.op() == Op::TypeImage && resource.as_type_image().sampled() == 2)
        }
        _ => false,
    };
    ensure!(
        fits || cx.options.will_be_legalized,
        "{kind} is for storage images, tensors and buffers{}",
        if is_private { ", and for Function and Private variables" } else { "" }
    );
    Ok(())
}
