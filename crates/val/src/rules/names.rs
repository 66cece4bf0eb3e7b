//! The core debug instructions: names, sources and lines.

use crate::prelude::*;

pub(crate) fn check(cx: &Cx, inst: Inst) -> Check {
    let id = inst.arg(0);
    match inst.op() {
        Op::Line => file(cx, id)?,
        Op::Source if cx.is_strict() => inst.id_operands().try_for_each(|id| file(cx, id))?,
        Op::SourceContinued => ensure!(
            matches!(cx.module.inst(inst.index() - 1).op(), Op::Source | Op::SourceContinued),
            "OpSourceContinued must follow an OpSource or another OpSourceContinued"
        ),
        Op::MemberName => super::decorations::member(cx, id, inst.as_member_name().member())?,
        _ => {}
    }
    Ok(())
}

fn file(cx: &Cx, id: Id) -> Check {
    ensure!(cx.op_of(id) == Op::String, "the file %{id} is not an OpString");
    Ok(())
}
