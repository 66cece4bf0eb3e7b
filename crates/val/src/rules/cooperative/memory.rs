//! Loads and stores of cooperative matrices and vectors.

use super::{MATRIX, callback};
use crate::operation::*;
use crate::rules::memory::{Access, memory_operands};
use StorageClass as C;

const SHARED: &[C] = &[C::Workgroup, C::StorageBuffer, C::PhysicalStorageBuffer];

pub(crate) fn check(cx: &Cx, inst: Inst) -> Check {
    use Op::*;
    let it = operation!(cx, inst);
    let stores = inst.type_id() == 0;
    let object = |at, shape| if stores { it.operand(at, shape) } else { it.returns(shape) };
    // A store has its object as one more operand.
    let next = 1 + usize::from(stores);
    let mask_at = match it.op() {
        CooperativeMatrixLoadKHR | CooperativeMatrixStoreKHR => {
            object(1, MATRIX)?;
            check_khr(&it, next)?;
            next + 2
        }
        CooperativeMatrixLoadNV | CooperativeMatrixStoreNV => {
            object(1, of(TypeCooperativeMatrixNV))?;
            it.points_to(0, SHARED, NUMBERS.or_encoded())?;
            it.operands(next, &[INT, BOOL.constant()])?;
            next + 2
        }
        CooperativeVectorLoadNV | CooperativeVectorStoreNV => {
            object(2, of(TypeVectorIdEXT))?;
            super::vectors::check_buffer(&it, 0)?;
            next + 1
        }
        _ => {
            object(1, MATRIX)?;
            check_tensor_access(&it, stores)?;
            3
        }
    };
    memory_operands(cx, inst, mask_at, it.arg(0), if stores { Access::Write } else { Access::Read })
}

fn check_khr(it: &Operation, layout_at: usize) -> Check {
    let pointer = it.pointer(0, &[])?;
    ensure!(
        !it.cx.is_vulkan() || SHARED.contains(&C(pointer.arg(view::TypeAnyPointer::STORAGE_CLASS))),
        [standalone!("Pointer-08973")] "Pointer must point into one of the storage classes {SHARED:?}"
    );
    if !pointer.is_untyped_pointer() {
        it.expect(
            "what Pointer points to",
            pointer.pointee().without_arrays(),
            NUMBERS.or_encoded(),
        )?;
    }
    let width = if it.cx.is_strict() { I32 } else { INT };
    it.operands(layout_at, &[width.constant(), INT])?;
    let layout = it.cx.int_constant(it.arg(layout_at)).map(|at| CooperativeMatrixLayout(at as u32));
    if let Some(
        layout @ (CooperativeMatrixLayout::RowMajorKHR | CooperativeMatrixLayout::ColumnMajorKHR),
    ) = layout
    {
        ensure!(it.args.len() > layout_at + 1, "the layout {layout} needs a Stride");
    }
    let is_interleaved = matches!(
        layout,
        Some(
            CooperativeMatrixLayout::RowBlockedInterleavedARM
                | CooperativeMatrixLayout::ColumnBlockedInterleavedARM
        )
    );
    let stride = it.cx.int_constant(it.arg(layout_at + 1));
    ensure!(
        !is_interleaved
            || (it.cx.is_constant(it.arg(layout_at + 1))
                && matches!(stride, None | Some(1 | 2 | 4))),
        "an interleaved layout needs a constant Stride of 1, 2 or 4"
    );
    Ok(())
}

fn check_tensor_access(it: &Operation, stores: bool) -> Check {
    use TensorAddressingOperands as T;
    it.pointer(0, SHARED)?;
    it.operands(1, &[if stores { ANY } else { RESULT }, of(Op::TypeTensorLayoutNV)])?;
    let mut rest =
        it.inst.operands().skip_while(|operand| operand.kind != Kind::TensorAddressingOperands);
    let mut next = || rest.next().map_or(0, Operand::word);
    let mask = T(next());
    if mask.contains(T::TensorView) {
        it.value("TensorView", next(), of(Op::TypeTensorViewNV))?;
    }
    for bit in [T::DecodeFunc, T::DecodeVectorFunc].into_iter().filter(|&bit| mask.contains(bit)) {
        ensure!(!stores, "a store cannot have a {bit}");
        let function = callback(it.cx, next())?;
        let returned = function.arg_ty(view::TypeFunction::RETURN_TYPE);
        let parameter = |index| function.arg_ty(view::TypeFunction::PARAMETER_TYPES + index);
        if bit == T::DecodeFunc {
            it.expect("the return type of DecodeFunc", returned, COMPONENT)?;
        } else {
            ensure!(mask.contains(T::DecodeFunc), "{bit} also needs a DecodeFunc");
            ensure!(
                returned.is_vector()
                    && returned.scalar() == it.result.scalar()
                    && matches!(returned.count(), 0 | 2 | 4 | 8),
                "{bit} must return a vector of 2, 4 or 8 of the matrix's components"
            );
        }
        ensure!(
            parameter(0).storage_class() == Some(C::PhysicalStorageBuffer),
            "the first parameter of {bit} must be a pointer into PhysicalStorageBuffer"
        );
        for coordinates in [parameter(1), parameter(2)] {
            ensure!(
                I32.array().holds(coordinates)
                    && may_be_equal(
                        it.cx,
                        coordinates.arg(view::TypeArray::LENGTH),
                        it.ty(2).arg(view::TypeTensorLayout::DIM)
                    ),
                "the second and third parameters of {bit} must be arrays of 32-bit integers, one \
                 for each dimension of the tensor"
            );
        }
    }
    Ok(())
}
