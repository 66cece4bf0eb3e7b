//! The library's results as JSON.

use serde_json::{Value, json};
use spirula::{
    Diagnostic, Error, FunctionStatistics, LoopStatistics, Optimized, PassInfo, Remark, Severity,
    SourceLocation, Verdict, Verification,
};

/// An object without its nulls, which are optional fields in TypeScript.
fn present(mut object: Value) -> Value {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    object
}

pub fn error(error: &Error) -> Value {
    json!({
        "kind": format!("{:?}", error.kind()),
        "message": error.to_string(),
        "diagnostics": Value::from_iter(error.diagnostics().iter().map(diagnostic)),
    })
}

fn diagnostic(fault: &Diagnostic) -> Value {
    let span = fault.span.as_ref();
    present(json!({
        "severity": if fault.severity == Severity::Warning { "warning" } else { "error" },
        "message": fault.message,
        "rule": fault.rule,
        "vuid": fault.vuid,
        "wordOffset": fault.word_offset,
        "instruction": fault.instruction,
        "source": fault.source.as_ref().map(location),
        "span": span.map(|it| json!({ "line": it.line, "column": it.column, "width": it.width })),
    }))
}

fn location(source: &SourceLocation) -> Value {
    json!({ "file": source.file, "line": source.line })
}

pub fn optimized(optimized: &Optimized) -> Value {
    json!({
        "warnings": Value::from_iter(optimized.warnings.iter().map(diagnostic)),
        "remarks": Value::from_iter(optimized.remarks.iter().map(remark)),
    })
}

fn remark(remark: &Remark) -> Value {
    present(json!({
        "transformation": remark.transformation,
        "subject": remark.subject,
        "function": remark.function,
        "header": remark.header,
        "source": remark.source.as_ref().map(location),
        "applied": remark.applied,
        "message": remark.message,
    }))
}

pub fn verification(found: &Verification) -> Value {
    let (verdict, reason) = match &found.verdict {
        Verdict::Same => ("same", None),
        Verdict::Differs(difference) => ("differs", Some(difference.to_string())),
        Verdict::Inconclusive(why) => ("inconclusive", Some(why.clone())),
        _ => ("inconclusive", None),
    };
    present(json!({
        "verdict": verdict,
        "reason": reason,
        "restsOnLittle": found.rests_on_little(),
        "advice": found.advice(),
        "inputsCompared": found.seeds_compared,
        "valuesCompared": found.values_compared,
        "executedBefore": found.executed_before,
        "executedAfter": found.executed_after,
        "blocksReached": found.blocks_reached,
        "blocks": found.blocks,
    }))
}

pub fn function(function: &FunctionStatistics) -> Value {
    json!({
        "name": function.name,
        "instructions": function.instructions,
        "blocks": function.blocks,
        "registers": function.registers,
        "gpuRegisters": function.gpu_registers,
        "loops": Value::from_iter(function.loops.iter().map(one_loop)),
    })
}

fn one_loop(found: &LoopStatistics) -> Value {
    present(json!({
        "header": found.header,
        "depth": found.depth,
        "source": found.source.as_ref().map(|(file, line)| json!({ "file": file, "line": line })),
        "instructions": found.instructions,
        "registers": found.registers,
        "trips": found.trips,
        "mostTrips": found.most_trips,
    }))
}

pub fn pass(pass: PassInfo) -> Value {
    present(json!({
        "flag": pass.flag,
        "subject": pass.subject,
        "help": pass.help,
        "value": pass.value,
        "valueRequired": pass.value_required,
        "keepsMeaning": pass.keeps_meaning,
    }))
}
