//! Where the 8- and 16-bit types may be used that a module may only store.

use crate::prelude::*;

pub(crate) fn check_module(cx: &Cx, report: &mut Report) {
    if cx.types().any(|ty| ty.contains(cx.storage_only())) {
        for inst in cx.insts(cx.globals_end..cx.module.inst_count()) {
            report.add(inst, stored_only(cx, inst));
        }
    }
}

fn stored_only(cx: &Cx, inst: Inst) -> Check {
    let op = inst.op();
    if matches!(op, Op::CopyObject | Op::Store | Op::FConvert | Op::UConvert | Op::SConvert)
        || inst.ext_inst().is_some_and(|(set, _)| set.is_non_semantic() || set.is_debug_info())
    {
        return Ok(());
    }
    for id in inst.id_operands().filter(|&id| cx.op_of(id) != Op::Function) {
        ensure!(
            !cx.type_of(id).contains(cx.storage_only()),
            "%{id} has an 8- or 16-bit type that the declared capabilities allow only to be \
             loaded, stored, copied and converted in width"
        );
    }
    Ok(())
}
