//! Comparisons, Boolean operations and selection.

use crate::operation::*;

pub(crate) fn check(cx: &Cx, inst: Inst) -> Check {
    use Op::*;
    let it = operation!(cx, inst);
    match it.op() {
        Select => select(&it),
        Any | All => it.signature(BOOL, &[BOOLS.vector()]),
        IsNan | IsInf | IsFinite | IsNormal | SignBitSet => {
            it.signature(BOOLS, &[FLOATS.result_count()])
        }
        LogicalEqual | LogicalNotEqual | LogicalOr | LogicalAnd | LogicalNot => {
            it.signature(BOOLS, &[RESULT; 2])
        }
        IEqual | INotEqual | UGreaterThan | SGreaterThan | UGreaterThanEqual
        | SGreaterThanEqual | ULessThan | SLessThan | ULessThanEqual | SLessThanEqual => {
            it.signature(BOOLS, &[INTS.result_count(); 2])?;
            let (left, right) = (it.ty(0), it.ty(1));
            ensure!(left.width() == right.width(), "{left} and {right} differ in component width");
            Ok(())
        }
        FOrdEqual
        | FUnordEqual
        | FOrdNotEqual
        | FUnordNotEqual
        | FOrdLessThan
        | FUnordLessThan
        | FOrdGreaterThan
        | FUnordGreaterThan
        | FOrdLessThanEqual
        | FUnordLessThanEqual
        | FOrdGreaterThanEqual
        | FUnordGreaterThanEqual
        | LessOrGreater
        | Ordered
        | Unordered => {
            it.signature(BOOLS, &[FLOATS.result_count()])?;
            it.same_type(0, 1)
        }
        _ => Ok(()),
    }
}

fn select(it: &Operation) -> Check {
    let (cx, result) = (it.cx, it.result);
    match result.op() {
        _ if result.is_scalar_or_vector() => {}
        Op::TypePointer | Op::TypeImage | Op::TypeSampler if cx.options.will_be_legalized => {}
        _ if result.is_pointer() => ensure!(
            cx.addressing != AddressingModel::Logical
                || cx.has(Capability::VariablePointersStorageBuffer),
            "selecting a logical pointer needs VariablePointers or VariablePointersStorageBuffer"
        ),
        Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage => {
            it.needs(Capability::BindlessTextureNV, "selecting an image or a sampler")?;
        }
        Op::TypeArray | Op::TypeMatrix | Op::TypeStruct | Op::TypeCooperativeMatrixKHR => {
            ensure!(cx.is_version_from(4), "selecting a whole {} needs SPIR-V 1.4", result.op());
        }
        op => bail!("a value of an {op} cannot be selected"),
    }
    let condition = match result.is_vector() {
        true if !(cx.is_version_from(4) && it.ty(0).is_bool()) => BOOLS.result_count(),
        _ => BOOL,
    };
    it.operands(0, &[condition, RESULT, RESULT])
}
