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
    // spirv-val lets an explicit derivative pass unless the KHR extension is declared.
    let is_lax = inst.op().info().class == Class::Derivative
        && !cx.is_strict()
        && !cx.has_extension("SPV_KHR_compute_shader_derivatives");
    if let Some(entry) = cx.entry_point_reaching(inst, Concern::LacksNeighbours) {
        ensure!(
            is_lax,
            "{} takes derivatives, so the {} entry point %{} needs the execution mode \
             DerivativeGroupQuadsKHR or DerivativeGroupLinearKHR",
            inst.op(),
            entry.model,
            entry.function
        );
    }
    Ok(())
}
