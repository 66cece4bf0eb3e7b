//! OpenCL.DebugInfo.100 and NonSemantic.Shader.DebugInfo.

mod operands;
mod positions;

use super::extended::import_version;
use crate::operation::*;
use ShaderDebug as D;
use operands::{Refers, debug_op};

pub(crate) fn check_module(cx: &Cx, report: &mut Report) {
    let mut imports = cx.globals().take_while(|inst| inst.op() != Op::MemoryModel);
    let is_debug =
        |id| matches!(cx.module.ext_set(id), Some(ExtSet::OpenClDebug | ExtSet::ShaderDebug));
    if !imports.any(|inst| is_debug(inst.result_id())) {
        return;
    }
    let sources = positions::Sources::new(cx);
    for inst in cx.module.insts() {
        if let Some(op) = debug_op(inst) {
            let outcome = check(cx, inst, op).and_then(|()| sources.check(cx, inst, op));
            report.add(inst, outcome);
        }
    }
}

fn is_non_semantic(inst: Inst) -> bool {
    inst.ext_inst().is_some_and(|(set, _)| set == ExtSet::ShaderDebug)
}

/// The value of a [`Refers::Number`] operand.
fn number(cx: &Cx, inst: Inst, at: usize) -> u32 {
    let word = inst.arg(view::ExtInst::OPERANDS + at);
    if is_non_semantic(inst) { cx.int_constant(word).unwrap_or(0) as u32 } else { word }
}

fn check(cx: &Cx, inst: Inst, op: D) -> Check {
    let (it, non_semantic) = (operation!(cx, inst), is_non_semantic(inst));
    it.returns(VOID)?;
    let (leading, repeated) = operands::of(op, non_semantic);
    let expected = leading.iter().chain(repeated.iter().cycle());
    for (at, (&id, &refers)) in it.args.iter().zip(expected).enumerate() {
        let is_unchecked = match refers {
            Refers::Anything => true,
            Refers::Number => !non_semantic,
            Refers::StrictNumber => !(non_semantic && cx.is_strict()),
            // The value of an enumerator that has no name.
            _ => op == D::DebugTypeEnum && at + 1 == it.args.len() && at % 2 == 0,
        };
        ensure!(
            is_unchecked || refers.admits(cx, id),
            "{} (%{id}) of {op} must be {}",
            it.name(at),
            refers.describe()
        );
    }
    match op {
        D::DebugTypeVector | D::DebugTypeMatrix => {
            let count = number(cx, inst, 1);
            let most = if cx.has_any(&[Capability::Vector16, Capability::LongVectorEXT]) {
                u32::MAX
            } else {
                4
            };
            ensure!((1..=most).contains(&count), "{} must be 1 to 4, not {count}", it.name(1));
        }
        D::DebugTypeEnum => {
            let is_positive =
                cx.int_constant(inst.as_debug_type_enum().size()).is_some_and(|size| size > 0);
            ensure!(is_positive, "Size must be positive");
            strict!(cx, it.args.len() % 2 == 0, "the last enumerator has no name");
        }
        D::DebugTypeArray if !non_semantic => {
            for &id in it.args.iter().skip(1).filter(|&&id| cx.is_constant(id)) {
                ensure!(
                    cx.op_of(id) == Op::Constant && cx.int_constant(id) != Some(0),
                    "the length %{id} must be a positive OpConstant"
                );
            }
        }
        D::DebugTypeVectorIdEXT | D::DebugTypeCooperativeMatrixKHR => {
            ensure!(
                import_version(cx, inst.as_ext_inst().set()) > Some(100),
                "{op} needs version 101 of its set"
            );
        }
        D::DebugFunctionDefinition => {
            let function = cx.function_of(inst);
            ensure!(
                function.is_some_and(
                    |function| function.id == inst.as_debug_function_definition().definition()
                ),
                "{op} must name the function that it is in"
            );
            let entry = function.map(|function| function.blocks.start as u32);
            ensure!(
                cx.block_at(inst.index()) == entry,
                "{op} must be in its function's first block"
            );
        }
        _ => {}
    }
    Ok(())
}
