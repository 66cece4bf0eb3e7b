//! Control, memory and named barriers.

use super::{scopes, semantics};
use crate::operation::*;

pub(crate) fn check(cx: &Cx, inst: Inst) -> Check {
    use ExecutionModel as M;
    let it = operation!(cx, inst);
    match it.op() {
        Op::NamedBarrierInitialize => return it.signature(of(Op::TypeNamedBarrier), &[I32]),
        Op::MemoryBarrier => return semantics::check_with_scope(cx, inst, 0),
        Op::MemoryNamedBarrier => it.operand(0, of(Op::TypeNamedBarrier))?,
        _ => scopes::execution_scope(cx, inst, it.arg(0))?,
    }
    if it.op() == Op::ControlBarrier && !cx.is_version_from(3) {
        let models = [M::TessellationControl, M::GLCompute, M::Kernel, M::TaskNV, M::MeshNV];
        only_in!(cx, inst, &models, "before SPIR-V 1.3, OpControlBarrier");
    }
    if matches!(it.op(), Op::ControlBarrierArriveEXT | Op::ControlBarrierWaitEXT) {
        let vuid = if cx.is_vulkan() { standalone!("SplitBarrierEXT-13552") } else { "" };
        only_in!(cx, inst, &[M::GLCompute, M::Kernel], [vuid] "{}", it.op());
    }
    semantics::check_with_scope(cx, inst, 1)
}
