//! Arithmetic on scalars, vectors and matrices.

use super::cooperative;
use crate::operation::*;

pub(crate) fn check(cx: &Cx, inst: Inst) -> Check {
    use Op::*;
    let it = operation!(cx, inst);
    if it.result.is_cooperative_matrix() {
        return on_cooperative_matrices(&it);
    }
    match it.op() {
        FNegate | FAdd | FSub | FMul | FDiv | FRem | FMod | FmaKHR => {
            it.signature(FLOATS, &[RESULT; 3])
        }
        SNegate | IAdd | ISub | IMul | SDiv | SRem | SMod => {
            it.signature(INTS, &[INTS.like_result(); 2])
        }
        UDiv | UMod => it.signature(UINTS, &[RESULT; 2]),
        VectorTimesScalar => it.signature(FLOATS.vector(), &[RESULT, COMPONENT]),
        MatrixTimesScalar => it.signature(FLOAT_MATRIX, &[RESULT, COMPONENT]),
        VectorTimesMatrix | MatrixTimesVector | MatrixTimesMatrix | OuterProduct => product(&it),
        Dot => dot(&it),
        IAddCarry | ISubBorrow | UMulExtended => two_results(&it, UINTS),
        SMulExtended => two_results(&it, INTS),
        _ => Ok(()),
    }
}

fn on_cooperative_matrices(it: &Operation) -> Check {
    use Op::*;
    let khr = it.result.op() == TypeCooperativeMatrixKHR;
    let shape = match it.op() {
        MatrixTimesScalar => return it.signature(NUMBERS.or_cooperative(), &[RESULT, COMPONENT]),
        FNegate | FAdd | FSub | FDiv => FLOATS,
        SNegate | IAdd | ISub | SDiv => INTS,
        UDiv => UINTS,
        FMul if khr => FLOATS,
        IMul if khr => INTS,
        op => bail!("{op} cannot produce an {}", it.result.op()),
    };
    // In these spirv-val compares widths, but of NVIDIA's older matrices nothing else. In the rest it
    // does not compare the widths of the newer ones.
    let is_signed = matches!(it.op(), SNegate | IAdd | ISub | IMul | SDiv);
    let is_lax = !it.cx.is_strict();
    let operand = match (khr, is_signed) {
        (true, false) if is_lax => shape.or_cooperative().result_count(),
        (false, true) if is_lax => NUMBERS.or_cooperative().like_result(),
        // In this one alone it takes the newer ones' floats for integers.
        _ if is_lax && it.op() == IMul => NUMBERS.or_cooperative().like_result(),
        _ => shape.or_cooperative().like_result(),
    };
    it.signature(shape.or_cooperative(), &[operand; 2])?;
    if is_lax && is_signed && !khr {
        return Ok(());
    }
    (0..it.args.len()).try_for_each(|at| cooperative::same_layout(it.cx, it.ty(at), it.result))
}

/// The products of linear algebra. Each is (rows, inner) times (inner, columns), with a vector as
/// one row or one column.
fn product(it: &Operation) -> Check {
    let (left, right, result) = (it.ty(0), it.ty(1), it.result);
    let vector = FLOATS.vector();
    let size = |matrix: Ty| (matrix.element().count(), matrix.count());
    let (row, column) = (|vector: Ty| (1, vector.count()), |vector: Ty| (vector.count(), 1));
    let (a, b, c) = match it.op() {
        Op::VectorTimesMatrix => {
            it.signature(vector, &[vector, FLOAT_MATRIX])?;
            (row(left), size(right), row(result))
        }
        Op::MatrixTimesVector => {
            it.signature(vector, &[FLOAT_MATRIX, vector])?;
            (size(left), column(right), column(result))
        }
        Op::MatrixTimesMatrix => {
            it.signature(FLOAT_MATRIX, &[FLOAT_MATRIX; 2])?;
            (size(left), size(right), size(result))
        }
        _ => {
            it.signature(FLOAT_MATRIX, &[vector; 2])?;
            (column(left), row(right), size(result))
        }
    };
    ensure!(
        left.scalar() == result.scalar() && right.scalar() == result.scalar(),
        "both operands must have the result's component type, {}",
        result.scalar()
    );
    let agree = |a: u32, b: u32| a == b || a == 0 || b == 0;
    ensure!(
        agree(a.1, b.0) && agree(a.0, c.0) && agree(b.1, c.1),
        "the sizes do not fit: as (rows, columns), {a:?} times {b:?} cannot give {c:?}"
    );
    Ok(())
}

fn dot(it: &Operation) -> Check {
    if it.result.encoding() == Some(FPEncoding::BFloat16KHR) && it.result.is_float() {
        it.needs(Capability::BFloat16DotProductKHR, "a dot product of BFloat16 values")?;
    } else {
        it.returns(FLOAT)?;
    }
    it.rest(0, FLOATS.or_encoded().vector())?;
    let (left, right) = (it.ty(0), it.ty(1));
    ensure!(
        left.scalar() == it.result && right.scalar() == it.result,
        "the components of both vectors must be of the result type"
    );
    ensure!(same_count(left, right), "the vectors {left} and {right} differ in length");
    Ok(())
}

/// The result is a struct of a low and a high part.
fn two_results(it: &Operation, shape: Shape) -> Check {
    it.returns(of(Op::TypeStruct))?;
    let part = it.result.arg_ty(0);
    ensure!(it.result.args() == [part.id(); 2], "the result must have two members of one type");
    it.expect("each member of the result", part, shape)?;
    ensure!(
        it.ty(0) == part && it.ty(1) == part,
        "both operands must have the type of the result's members, {part}"
    );
    Ok(())
}

/// The instructions of `SPV_INTEL_shader_integer_functions2`.
pub(crate) fn check_integer_function(cx: &Cx, inst: Inst) -> Check {
    operation!(cx, inst).signature(INTS, &[INTS.result_count(); 2])
}
