//! Shifts, bitwise operations and bit fields.

use crate::operation::*;

pub(crate) fn check(cx: &Cx, inst: Inst) -> Check {
    use Op::*;
    let it = operation!(cx, inst);
    match it.op() {
        ShiftRightLogical | ShiftRightArithmetic | ShiftLeftLogical => {
            return it.signature(INTS, &[INTS.like_result(), INTS.result_count()]);
        }
        BitwiseOr | BitwiseXor | BitwiseAnd | Not => {
            return it.signature(INTS, &[INTS.like_result(); 2]);
        }
        BitwiseFunctionINTEL => {
            return it.signature(INTS, &[RESULT, RESULT, RESULT, I32.constant()]);
        }
        BitFieldInsert => it.signature(INTS, &[RESULT, RESULT, INT, INT])?,
        BitFieldSExtract | BitFieldUExtract | BitReverse => {
            it.signature(INTS, &[RESULT, INT, INT])?;
        }
        BitCount => it.signature(INTS, &[INTS.result_count()])?,
        _ => return Ok(()),
    }
    ensure!(
        it.ty(0).width() == 32 || !cx.is_vulkan() || cx.options.allow_vulkan_32_bit_bitwise,
        ["VUID-RuntimeSpirv-None-10824"]
        "Base must have 32-bit components, unless --allow-vulkan-32-bit-bitwise is given"
    );
    Ok(())
}
