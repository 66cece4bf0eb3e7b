//! The stages of validation, and which family checks which opcode.

mod operations;
mod structure;

use crate::context::Function;
use crate::prelude::*;
use crate::rules::control::Flow;
use crate::rules::*;

/// Each stage may rely on what the earlier ones established.
pub(crate) fn run(cx: &Cx, report: &mut Report) -> Option<()> {
    report.add_global(environment::header(cx));
    report.add_global(limits::header(cx));
    report.add_global(layout::check(cx));
    report.passed()?;

    // Afterwards result types are types, and types form cycles only through pointers.
    let mut ids = ids::Walk::new(cx);
    let mut next = 0;
    while let Some((index, fault)) = ids.first_fault(next..cx.globals_end, None) {
        report.add(cx.module.inst(index), Err(fault));
        next = index + 1;
    }
    report.add_global(limits::type_depth(cx));
    report.passed()?;

    let mut declared = types::Declared::new(cx);
    for inst in cx.globals() {
        report.add(inst, structure::check_global(cx, inst, &mut declared));
    }
    report.passed_in(&["types", "limits"])?;
    decorations::check_module(cx, report);
    // spirv-val does not check the conditional entry points of Intel's extension.
    for entry in
        cx.entry_points.iter().filter(|it| it.inst.op() == Op::EntryPoint || cx.is_strict())
    {
        report.add(
            entry.inst,
            interfaces::entry_point(cx, entry).and_then(|()| modes::entry_point(cx, entry)),
        );
    }

    // Afterwards every id is defined where it is used, and calls and branches have their targets.
    let mut next = cx.globals_end;
    for function in &cx.functions {
        check_insts(cx, next..function.insts.start, None, &mut ids, report);
        check_function(cx, function, &mut ids, report);
        next = function.insts.end;
    }
    check_insts(cx, next..cx.module.inst_count(), None, &mut ids, report);
    report.passed_in(&["ids", "control", "functions"])?;

    let uses = ids.finish();
    operations::check_module(cx, &uses, report);
    structure::check_module(cx, &uses, report);
    report.passed()
}

fn check_function(cx: &Cx, function: &Function, ids: &mut ids::Walk, report: &mut Report) {
    match Flow::new(cx, function) {
        Ok(flow) => {
            let earlier = report.count();
            check_insts(cx, function.insts.clone(), Some(&flow), ids, report);
            if report.count() == earlier {
                flow.check(cx, report);
            }
        }
        Err(fault) => report.push(fault),
    }
}

fn check_insts(
    cx: &Cx,
    mut range: std::ops::Range<usize>,
    flow: Option<&Flow>,
    ids: &mut ids::Walk,
    report: &mut Report,
) {
    // Two tight loops are faster than one that does both.
    while !range.is_empty() {
        let stop = ids.first_fault(range.clone(), flow);
        let end = stop.as_ref().map_or(range.end, |&(index, _)| index);
        for inst in cx.insts(range.start..end) {
            report.add(inst, structure::check(cx, inst));
        }
        if let Some((index, fault)) = stop {
            report.add(cx.module.inst(index), Err(fault));
        }
        range.start = end + 1;
    }
}
