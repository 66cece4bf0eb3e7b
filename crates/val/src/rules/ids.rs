//! Ids: the bound, definition before use, and what may stand where a value is expected.

use crate::prelude::*;

pub(crate) fn check(cx: &Cx, inst: Inst) -> Check {
    let ty = inst.type_id();
    ensure!(ty == 0 || cx.is_type(ty), "the result type %{ty} is not a type");
    for id in inst.id_operands() {
        let Some(def) = cx.def(id) else { bail!("%{id} is never defined") };
        let later = def.index() >= inst.index() && def.op() != Op::TypePointer;
        ensure!(!(later && inst.op().is_type()), "%{id} is used before its definition");
    }
    Ok(())
}
