//! The stages of validation, and which family checks which opcode.

mod operations;

use crate::prelude::*;
use crate::rules::*;

/// Each stage may rely on what the earlier ones established.
pub(crate) fn run(cx: &Cx, report: &mut Report) {
    // Afterwards every id is defined, before its use unless a forward reference is allowed there;
    // result types are types; and types form cycles only through pointers.
    for inst in cx.module.insts() {
        report.add(inst, ids::check(cx, inst));
    }
    if !report.is_clean() {
        return;
    }
    for inst in cx.module.insts() {
        report.add(inst, operations::check(cx, inst));
    }
    // Afterwards each instruction is well-typed on its own.
    if report.is_clean() {
        operations::check_module(cx, report);
    }
}
