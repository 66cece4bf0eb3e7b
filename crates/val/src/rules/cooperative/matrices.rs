//! Operations on cooperative matrices.

use super::{COLUMNS, MATRIX, ROWS, SCOPE, agree, callback, converted_layout, use_of};
use crate::operation::*;
use CooperativeMatrixUse as Use;

pub(crate) fn check(cx: &Cx, inst: Inst) -> Check {
    use Op::*;
    let it = operation!(cx, inst);
    match it.op() {
        CooperativeMatrixMulAddKHR => multiply_add(&it, MATRIX),
        CooperativeMatrixMulAddNV => multiply_add(&it, of(TypeCooperativeMatrixNV)),
        CooperativeMatrixLengthKHR | CooperativeMatrixLengthNV => {
            let khr = it.op() == CooperativeMatrixLengthKHR;
            it.returns(U32)?;
            it.expect(
                "Type",
                cx.ty(it.arg(0)),
                if khr { MATRIX } else { of(TypeCooperativeMatrixNV) },
            )
        }
        CooperativeMatrixGetCoordinateEXT => it.signature(I32.count(2), &[MATRIX, I32]),
        CooperativeMatrixConvertUseEXT | CooperativeMatrixTransposeNV => {
            keeps_components(&it)?;
            converted_layout(&it)
        }
        CooperativeMatrixReduceEXT => reduce(&it),
        _ => per_element(&it),
    }
}

fn keeps_components(it: &Operation) -> Check {
    it.signature(MATRIX, &[MATRIX])?;
    let (from, to) = (it.ty(0).scalar(), it.result.scalar());
    ensure!(
        (it.op() == Op::CooperativeMatrixTransposeNV && !it.cx.is_strict())
            || from == to
            || (from.is_int() && to.is_int() && from.width() == to.width()),
        "the components of Matrix and the result may differ only in signedness"
    );
    Ok(())
}

fn multiply_add(it: &Operation, matrix: Shape) -> Check {
    it.signature(matrix, &[matrix; 3])?;
    let (cx, [a, b, c], d) = (it.cx, [0, 1, 2].map(|at| it.ty(at)), it.result);
    let accumulator = Use::MatrixAccumulatorKHR;
    let uses = [(a, Use::MatrixAKHR), (b, Use::MatrixBKHR), (c, accumulator), (d, accumulator)];
    // spirv-val does not check the result's.
    for &(ty, wanted) in &uses[..3 + usize::from(cx.is_strict())] {
        ensure!(
            use_of(cx, ty).is_none_or(|actual| actual == wanted),
            "{ty} must have the use {wanted}"
        );
    }
    let equal: [&[_]; 4] = [
        &[(a, SCOPE), (b, SCOPE), (c, SCOPE), (d, SCOPE)],
        &[(a, ROWS), (c, ROWS), (d, ROWS)],
        &[(b, COLUMNS), (c, COLUMNS), (d, COLUMNS)],
        &[(a, COLUMNS), (b, ROWS)],
    ];
    for group in equal {
        for (at, &first) in group.iter().enumerate() {
            group[at + 1..].iter().try_for_each(|&second| agree(cx, first, second))?;
        }
    }
    Ok(())
}

fn reduce(it: &Operation) -> Check {
    use CooperativeMatrixReduce as R;
    keeps_components(it)?;
    let (cx, source, result) = (it.cx, it.ty(0), it.result);
    agree(cx, (source, SCOPE), (result, SCOPE))?;
    for ty in [source, result] {
        let is_accumulator =
            use_of(cx, ty).is_none_or(|actual| actual == Use::MatrixAccumulatorKHR);
        ensure!(is_accumulator, "{ty} must have the use MatrixAccumulatorKHR");
    }
    match R(it.arg(view::CooperativeMatrixReduce::REDUCE)) {
        R::Row => agree(cx, (source, ROWS), (result, ROWS))?,
        R::Column => agree(cx, (source, COLUMNS), (result, COLUMNS))?,
        R::CooperativeMatrixReduce2x2 => {
            for at in [ROWS, COLUMNS] {
                let sizes = cx.int_constant(source.arg(at)).zip(cx.int_constant(result.arg(at)));
                let halves = sizes.is_none_or(|(whole, half)| half.checked_mul(2) == Some(whole));
                ensure!(halves, "a 2x2 reduction must halve the rows and the columns");
            }
        }
        mask => ensure!(mask == R::Row | R::Column, "Reduce must be Row, Column, both, or 2x2"),
    }
    let component = result.scalar();
    ensure!(
        callback(cx, it.arg(view::CooperativeMatrixReduce::COMBINE_FUNC))?.args()
            == [component.id(); 3],
        "CombineFunc must take two of {component} and return one"
    );
    Ok(())
}

fn per_element(it: &Operation) -> Check {
    it.signature(MATRIX, &[RESULT])?;
    let function = callback(it.cx, it.arg(view::CooperativeMatrixPerElement::FUNC))?;
    // The return type; the row, the column and the element; then one parameter for each operand.
    ensure!(
        function.args().len() == it.args.len() + 2,
        "Func must take a row, a column, an element, and one parameter for each further operand"
    );
    for (at, what, shape) in [
        (0, "the return type of Func", COMPONENT),
        (1, "the first parameter of Func", I32),
        (2, "the second parameter of Func", I32),
        (3, "the third parameter of Func", COMPONENT),
    ] {
        it.expect(what, function.arg_ty(at), shape)?;
    }
    for at in 2..it.args.len() {
        let mut given = it.ty(at);
        if given.is_cooperative_matrix() {
            it.value("a further matrix", it.arg(at), RESULT)?;
            given = given.scalar();
        }
        let parameter = function.arg_ty(at + 2);
        ensure!(
            given == parameter,
            "%{} gives {given} to a parameter of type {parameter}",
            it.arg(at)
        );
    }
    Ok(())
}
