//! Where narrow types may be used: 8- and 16-bit types that a module may only store, and floats
//! with an encoding other than IEEE 754, which have almost no arithmetic.

use crate::prelude::*;

const ENCODED: Contains = Contains::BFLOAT16.or(Contains::FLOAT8).or(Contains::TINY_FLOAT);

pub(crate) fn check_module(cx: &Cx, report: &mut Report) {
    let narrow = cx.storage_only() | ENCODED;
    if cx.types().any(|ty| ty.contains(narrow)) {
        for inst in cx.insts(cx.globals_end..cx.module.inst_count()) {
            report.add(inst, stored_only(cx, inst).and_then(|()| encoded(cx, inst)));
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

fn encoded(cx: &Cx, inst: Inst) -> Check {
    let op = inst.op();
    let forbidden = match (op, op.info().class) {
        (Op::Select | Op::CooperativeMatrixMulAddKHR, _) => return Ok(()),
        (Op::Dot, _) if cx.has(Capability::BFloat16DotProductKHR) => {
            Contains::FLOAT8 | Contains::TINY_FLOAT
        }
        (Op::ExtInst, _) if matches!(inst.ext_inst(), Some((ExtSet::Glsl | ExtSet::OpenCl, _))) => {
            ENCODED
        }
        (_, Class::Arithmetic | Class::RelationalAndLogical | Class::Derivative) => ENCODED,
        (_, Class::Atomic | Class::NonUniform) => ENCODED,
        _ => return Ok(()),
    };
    for ty in inst.id_operands().map(|id| cx.type_of(id)).chain([cx.result_type(inst)]) {
        if let Some(encoding) = ty.encoding().filter(|_| ty.contains(forbidden)) {
            bail!(
                "with the declared capabilities, {op} cannot work on floats of the encoding {encoding}"
            )
        }
    }
    Ok(())
}
