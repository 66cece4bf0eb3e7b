//! Instructions that belong to no larger family.

use super::memory::{Access, memory_operands};
use super::scopes;
use crate::operation::*;

pub(crate) fn check(cx: &Cx, inst: Inst) -> Check {
    use Op::*;
    let it = operation!(cx, inst);
    match it.op() {
        Undef | PoisonKHR => {
            ensure!(!it.result.is_void(), "there is no value of type void");
            ensure!(
                !it.result.contains(cx.storage_only()),
                "{} has an 8- or 16-bit type that is enabled only for storage",
                it.result
            );
            strict!(
                cx,
                !(cx.is_vulkan() && (it.result.is_descriptor() || it.result.op() == TypeSampledImage)),
                [standalone!("OpUndef-12464")] "a descriptor cannot be undefined"
            );
            Ok(())
        }
        FreezeKHR | ArithmeticFenceEXT => it.operand(0, RESULT),
        AssumeTrueKHR => it.operand(0, BOOL),
        ExpectKHR => it.signature(INTS.or_bool(), &[RESULT; 2]),
        SizeOf => it.returns(I32),
        ReadClockKHR => clock(&it),
        IsHelperInvocationEXT | DemoteToHelperInvocation => {
            only_in!(cx, inst, &[ExecutionModel::Fragment], "{}", it.op());
            it.returns(if it.op() == IsHelperInvocationEXT { BOOL } else { ANY })
        }
        ConstantFunctionPointerINTEL => {
            let signature = cx
                .def(it.arg(0))
                .filter(|def| def.op() == Function)
                .map(|def| def.as_function().function_type());
            ensure!(
                signature == Some(it.result.pointee().id()),
                "the operand must be a function, and the result a pointer to its type"
            );
            Ok(())
        }
        BeginInvocationInterlockEXT | EndInvocationInterlockEXT => interlock(cx, inst),
        PredicatedLoadINTEL => {
            it.signature(NUMBERS.or_encoded(), &[ANY, BOOL, RESULT])?;
            predicated_access(&it, it.result)
        }
        PredicatedStoreINTEL => {
            it.operands(1, &[NUMBERS.or_encoded(), BOOL])?;
            predicated_access(&it, it.ty(1))
        }
        _ => Ok(()),
    }
}

fn clock(it: &Operation) -> Check {
    if let Some(scope) = scopes::scope(it.cx, it.arg(0))? {
        let (allowed, vuid): (&[Scope], _) = match it.cx.env.api {
            Api::Vulkan(..) => {
                (&[Scope::Subgroup, Scope::Device], standalone!("OpReadClockKHR-04652"))
            }
            _ if it.cx.env.is_opencl() => (&[Scope::Subgroup, Scope::Workgroup, Scope::Device], ""),
            _ => (&[scope], ""),
        };
        ensure!(allowed.contains(&scope), [vuid] "a clock's scope must be one of {allowed:?}");
    }
    it.expect("the result type", it.result, handle_shape(it.result))
}

/// 64 bits as one unsigned integer or as two, whichever `ty` is closer to.
pub(crate) fn handle_shape(ty: Ty) -> Shape {
    if ty.is_vector() { U32.count(2) } else { UINT.bits(64) }
}

fn interlock(cx: &Cx, inst: Inst) -> Check {
    only_in!(cx, inst, &[ExecutionModel::Fragment], "{}", inst.op());
    if let Some(entry) = cx.entry_point_reaching(inst, Concern::LacksInterlock) {
        bail!("the entry point %{} needs an interlock execution mode", entry.function);
    }
    Ok(())
}

fn predicated_access(it: &Operation, value: Ty) -> Check {
    let pointee = it.pointer(0, &[])?.pointee();
    ensure!(pointee == value || !pointee.exists(), "Pointer must point to a {value}");
    // A store has its mask in the same place.
    let mask_at = view::PredicatedLoad::MEMORY_ACCESS;
    ensure!(
        !MemoryAccess(it.arg(mask_at)).contains(MemoryAccess::Volatile),
        "a predicated access cannot be Volatile"
    );
    let access = if it.result.exists() { Access::Read } else { Access::Write };
    memory_operands(it.cx, it.inst, mask_at, it.arg(0), access)
}
