//! Cooperative matrix and tensor types, whose shapes are constants.

use crate::prelude::*;
use Capability as C;

/// The value, where known, of an operand that must be an integer scalar constant.
fn integer(cx: &Cx, id: Id, what: &str) -> Check<Option<u64>> {
    ensure!(
        cx.is_constant(id) && cx.type_of(id).is_int(),
        "the {what} %{id} is not an integer scalar constant"
    );
    Ok(cx.int_constant(id))
}

pub(super) fn matrix(cx: &Cx, inst: Inst) -> Check {
    let matrix = inst.as_type_cooperative_matrix();
    let component = cx.ty(matrix.component_type());
    ensure!(
        component.is_number(),
        "the component type %{} is not a numerical scalar",
        matrix.component_type()
    );
    let needed = match component.encoding() {
        Some(FPEncoding::BFloat16KHR) => Some(C::BFloat16CooperativeMatrixKHR),
        Some(FPEncoding::Float8E4M3EXT | FPEncoding::Float8E5M2EXT) => {
            Some(C::Float8CooperativeMatrixEXT)
        }
        _ => None,
    };
    if let Some(needed) = needed {
        ensure!(cx.has(needed), "the component type {component} needs the capability {needed}");
    }
    for (&id, what) in inst.args()[view::TypeCooperativeMatrix::SCOPE..].iter().zip([
        "scope",
        "row count",
        "column count",
        "use",
    ]) {
        integer(cx, id, what)?;
    }
    let Some(scope) = cx.int_constant(matrix.scope()).map(|scope| Scope(scope as u32)) else {
        return Ok(());
    };
    ensure!(
        matches!(scope, Scope::Workgroup | Scope::Subgroup),
        [cx.vuid(standalone!("Scope-12243"))] "the scope must be Workgroup or Subgroup, not {scope}"
    );
    if scope == Scope::Workgroup {
        for entry in &cx.entry_points {
            ensure!(
                [ExecutionMode::LocalSize, ExecutionMode::LocalSizeId]
                    .iter()
                    .any(|&it| cx.has_mode(entry, it)),
                "with a matrix of Workgroup scope, the entry point %{} needs LocalSize or LocalSizeId",
                entry.function
            );
        }
        let sizes =
            cx.entry_points.iter().filter_map(|entry| cx.mode(entry, ExecutionMode::LocalSizeId));
        for &id in sizes.flat_map(|mode| mode.as_execution_mode().parameters()) {
            ensure!(
                cx.module.def_index(id) < Some(inst.index()),
                "a matrix of Workgroup scope must be declared after the workgroup size %{id}"
            );
        }
    }
    Ok(())
}

pub(super) fn tensor(cx: &Cx, ty: Ty) -> Check {
    ensure!(
        ty.element().is_scalar(),
        "the element type %{} is not a scalar type",
        ty.arg(view::TypeTensor::ELEMENT_TYPE)
    );
    let Some(rank) = ty.as_type_tensor().rank() else { return Ok(()) };
    let rank = integer(cx, rank, "rank")?;
    ensure!(rank != Some(0), "the rank must be above 0");
    let Some(shape) = ty.as_type_tensor().shape() else { return Ok(()) };
    ensure!(cx.is_constant(shape), "the shape %{shape} is not a constant");
    let array = cx.type_of(shape);
    let lengths_differ = rank.zip(array.array_length()).is_some_and(|(a, b)| a != b);
    ensure!(
        array.op() == Op::TypeArray && array.element().is_int() && !lengths_differ,
        "the shape %{shape} must be an array of as many integers as the rank"
    );
    for &size in
        cx.def(shape).filter(|def| def.op() == Op::ConstantComposite).map_or(&[][..], Inst::args)
    {
        ensure!(cx.int_constant(size) != Some(0), "each size in the shape must be above 0");
    }
    Ok(())
}

pub(super) fn tensor_addressing(cx: &Cx, ty: Ty) -> Check {
    let int32 = |id: Id, what: &str| -> Check<Option<u64>> {
        ensure!(cx.type_of(id).is_int32(), "the {what} %{id} is not a 32-bit integer");
        Ok(cx.int_constant(id))
    };
    let dimensions = int32(ty.arg(view::TypeTensorLayout::DIM), "number of dimensions")?;
    ensure!(dimensions.is_none_or(|n| matches!(n, 1..=5)), "there must be 1 to 5 dimensions");
    if ty.op() == Op::TypeTensorLayoutNV {
        let id = ty.as_type_tensor_layout().clamp_mode();
        let mode = int32(id, "clamp mode")?;
        ensure!(
            mode.is_none_or(|mode| TensorClampMode(mode as u32).info().is_some()),
            "%{id} is not a TensorClampMode"
        );
        return Ok(());
    }
    let id = ty.as_type_tensor_view().has_dimensions();
    ensure!(cx.type_of(id).is_bool(), "HasDimensions, %{id}, is not a Boolean");
    let permutation = ty.as_type_tensor_view().permutation();
    let count = permutation.len() as u64;
    ensure!(
        dimensions.is_none_or(|n| n == count),
        "the permutation needs one value for each dimension"
    );
    let mut seen = 0u8;
    for &id in permutation {
        if let Some(value) = int32(id, "permutation value")? {
            ensure!(
                value < count.min(5) && seen >> value & 1 == 0,
                "the values are not a permutation of the dimensions"
            );
            seen |= 1 << value;
        }
    }
    Ok(())
}
