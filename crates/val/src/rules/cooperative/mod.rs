//! Cooperative matrices and vectors.

mod arrays;
mod matrices;
mod memory;
mod vectors;

pub(crate) use arrays::check as check_arrays;
pub(crate) use matrices::check as check_matrices;
pub(crate) use memory::check as check_memory;
pub(crate) use vectors::check as check_vectors;

use crate::operation::*;

const MATRIX: Shape = of(Op::TypeCooperativeMatrixKHR);

// Arguments of a cooperative matrix type. The NV type has no use.
const SCOPE: usize = view::TypeCooperativeMatrixKHR::SCOPE;
const ROWS: usize = view::TypeCooperativeMatrixKHR::ROWS;
const COLUMNS: usize = view::TypeCooperativeMatrixKHR::COLUMNS;
const USE: usize = view::TypeCooperativeMatrixKHR::MATRIX_USE;

fn use_of(cx: &Cx, matrix: Ty) -> Option<CooperativeMatrixUse> {
    cx.int_constant(matrix.arg(USE)).map(|value| CooperativeMatrixUse(value as u32))
}

/// spirv-val compares the arguments of two matrix types only if both have 32 bits.
fn are_compared(cx: &Cx, ids: [Id; 2]) -> bool {
    cx.is_strict() || ids.iter().all(|&id| cx.type_of(id).is_int32())
}

/// Checks that an argument of one matrix type equals an argument of another.
fn agree(cx: &Cx, (a, a_at): (Ty, usize), (b, b_at): (Ty, usize)) -> Check {
    let name = |at: usize| ["component type", "scope", "rows", "columns", "use"][at];
    let ids = [a.arg(a_at), b.arg(b_at)];
    ensure!(
        !are_compared(cx, ids) || may_be_equal(cx, ids[0], ids[1]),
        "the {} of {a} must equal the {} of {b}",
        name(a_at),
        name(b_at)
    );
    Ok(())
}

fn same_size(cx: &Cx, a: Ty, b: Ty, transposed: bool) -> Check {
    let (rows, columns) = if transposed { (COLUMNS, ROWS) } else { (ROWS, COLUMNS) };
    agree(cx, (a, SCOPE), (b, SCOPE))?;
    agree(cx, (a, ROWS), (b, rows))?;
    agree(cx, (a, COLUMNS), (b, columns))
}

/// Two matrices that may differ only in their component types.
pub(crate) fn same_layout(cx: &Cx, a: Ty, b: Ty) -> Check {
    same_size(cx, a, b, false)?;
    agree(cx, (a, USE), (b, USE))
}

/// The operand and result of a conversion, which extensions allow to change use and to transpose.
pub(crate) fn converted_layout(it: &Operation) -> Check {
    use CooperativeMatrixUse as U;
    let (cx, source, result) = (it.cx, it.ty(0), it.result);
    let decorated = cx.is_decorated(it.inst.result_id(), Decoration::CooperativeMatrixTransposeEXT);
    let transposes = decorated || it.op() == Op::CooperativeMatrixTransposeNV;
    same_size(cx, source, result, transposes)?;
    ensure!(
        it.op() != Op::CooperativeMatrixConvertUseEXT || source.arg(USE) != result.arg(USE),
        "the conversion must change the use"
    );
    if !are_compared(cx, [source.arg(USE), result.arg(USE)]) {
        return Ok(());
    }
    let (Some(from), Some(to)) = (use_of(cx, source), use_of(cx, result)) else { return Ok(()) };
    let is_factor = |usage| matches!(usage, U::MatrixAKHR | U::MatrixBKHR);
    let from_accumulator = from == U::MatrixAccumulatorKHR && is_factor(to);
    let to_accumulator = to == U::MatrixAccumulatorKHR && is_factor(from);
    let both_ways = cx.has(Capability::CooperativeMatrixConversionsEXT);
    let allowed = match it.op() {
        Op::CooperativeMatrixTransposeNV => from_accumulator && to == U::MatrixBKHR,
        _ if transposes => from_accumulator,
        op if from == to => op != Op::CooperativeMatrixConvertUseEXT,
        _ if from_accumulator => both_ways || cx.has(Capability::CooperativeMatrixConversionsNV),
        _ => to_accumulator && both_ways,
    };
    ensure!(allowed, "this conversion cannot take a matrix from the use {from} to {to}");
    Ok(())
}

/// Only a conversion of a matrix can transpose it.
pub(crate) fn check_transposition(cx: &Cx, decorated: &Decorated) -> Check {
    use Op::*;
    let converts = matches!(
        cx.op_of(decorated.target),
        ConvertFToU
            | ConvertFToS
            | ConvertSToF
            | ConvertUToF
            | UConvert
            | SConvert
            | FConvert
            | CooperativeMatrixConvertUseEXT
    );
    ensure!(
        converts && MATRIX.holds(cx.type_of(decorated.target)),
        "{} is only for a conversion of a cooperative matrix",
        decorated.kind
    );
    Ok(())
}

/// The type of the function that the instruction calls back.
fn callback<'a>(cx: &'a Cx, id: Id) -> Check<Ty<'a>> {
    match cx.def(id).filter(|def| def.op() == Op::Function) {
        Some(function) => Ok(cx.ty(function.as_function().function_type())),
        None => bail!("%{id} must be a function"),
    }
}
