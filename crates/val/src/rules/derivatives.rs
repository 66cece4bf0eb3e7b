//! Derivatives, and where they exist.

use crate::operation::*;

pub(crate) fn check(cx: &Cx, inst: Inst) -> Check {
    let half = cx.has_extension("SPV_AMD_gpu_shader_half_float");
    operation!(cx, inst).signature(FLOATS.bits(if half { 16 | 32 } else { 32 }), &[RESULT])?;
    available(cx, inst)
}

/// An explicit or implicit derivative needs neighbours: fragments, or invocations that an
/// execution mode groups.
pub(crate) fn available(cx: &Cx, inst: Inst) -> Check {
    use ExecutionModel as M;
    if cx.model_outside(inst, &[M::Fragment]).is_none() {
        return Ok(());
    }
    only_in!(cx, inst, &[M::Fragment, M::GLCompute, M::MeshEXT, M::TaskEXT], "{}", inst.op());
    for entry in cx.entry_points_reaching(inst).filter(|entry| entry.model != M::Fragment) {
        ensure!(
            cx.has_mode(entry, ExecutionMode::DerivativeGroupQuadsKHR)
                || cx.has_mode(entry, ExecutionMode::DerivativeGroupLinearKHR),
            "{} takes derivatives, so the {} entry point %{} needs the execution mode \
             DerivativeGroupQuadsKHR or DerivativeGroupLinearKHR",
            inst.op(),
            entry.model,
            entry.function
        );
    }
    Ok(())
}
