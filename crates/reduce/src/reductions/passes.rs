//! Optimizer passes as edits.
//!
//! The optimizer runs on the whole module, but only the chosen functions are taken from its result,
//! with the declarations that they need. It keeps ids, so they fit, and nothing else changes.

use super::{Edit, Reduction, functions};
use crate::draft::Draft;
use crate::prelude::*;
use crate::repair::is_declaration;
use spirula_opt::Step;
use spirula_spirv::{FunctionControl, Module};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Inlines the calls from one function to another.
pub static INLINING: Reduction = of_passes("inlining", find_calls, inline);

/// Turns variables into values.
pub static PROMOTION: Reduction = of_passes("promotion", find_bodies, |editor, edits| {
    let flags = ["--scalar-replacement", "--ssa-rewrite"];
    take_optimized(editor, edits, &editor.base.draft, &flags)
});

pub static FOLDING: Reduction = of_passes("folding", find_bodies, |editor, edits| {
    let flags = ["--ccp", "--simplify-instructions", "--redundancy-elimination"];
    take_optimized(editor, edits, &editor.base.draft, &flags)
});

/// Turns selections into straight code.
pub static FLATTENING: Reduction = of_passes("flattening", find_bodies, |editor, edits| {
    let flags = ["--if-conversion", "--eliminate-dead-branches", "--merge-blocks"];
    take_optimized(editor, edits, &editor.base.draft, &flags)
});

const fn of_passes(
    name: &'static str,
    find: fn(&Survey) -> Vec<Edit>,
    apply: fn(&mut Editor, &[Edit]),
) -> Reduction {
    Reduction { guesses: true, ..Reduction::new(name, find, apply) }
}

/// Passes rely on a valid module, and ids are kept only below the usual limit.
fn can_optimize(survey: &Survey) -> bool {
    let is_valid = || {
        let words = survey.draft.words();
        let options = spirula_val::Options::default();
        Module::parse(&words).is_ok_and(|module| spirula_val::validate(&module, &options).is_ok())
    };
    survey.draft.next_id <= spirula_spirv::DEFAULT_MAX_ID_BOUND
        && (survey.options.validator.is_some() || is_valid())
}

fn find_bodies(survey: &Survey) -> Vec<Edit> {
    if can_optimize(survey) { functions::find_bodies(survey) } else { Vec::new() }
}

/// An edit is at the caller, and `with` the callee.
fn find_calls(survey: &Survey) -> Vec<Edit> {
    let calls = find_bodies(survey).into_iter().flat_map(|caller| {
        let body = survey.function_at(caller.at).map_or(0..0, Flow::body);
        let calls = survey.insts_in(body).filter(|(_, inst)| inst.op == Op::FunctionCall);
        calls.map(move |(_, call)| Edit { with: call.as_function_call().function(), ..caller })
    });
    let mut edits: Vec<Edit> = calls.collect();
    edits.sort_unstable();
    edits.dedup();
    edits
}

fn inline(editor: &mut Editor, edits: &[Edit]) {
    let callees: FxHashSet<Id> = edits.iter().map(|edit| edit.with).collect();
    let mut marked = editor.draft.clone();
    for function in marked.insts.iter_mut().filter(|inst| inst.op == Op::Function) {
        let control =
            if callees.contains(&function.id) { 0 } else { FunctionControl::DontInline.0 };
        function.args[view::Function::FUNCTION_CONTROL] = Arg::Literal(control);
    }
    take_optimized(editor, edits, &marked, &["--inline-entry-points-exhaustive", "--merge-blocks"]);
}

/// `None` if the optimizer refuses the module or fails on it: that may be the bug being reduced.
fn optimize(survey: &Survey, input: &Draft, flags: &[&str]) -> Option<Draft> {
    let steps = Vec::from_iter(flags.iter().map(|flag| Step::parse(flag).expect("a listed pass")));
    let options = spirula_opt::Options {
        env: survey.options.validator.as_ref().map(|validator| validator.env).unwrap_or_default(),
        max_id_bound: u32::MAX,
        ..Default::default()
    };
    let words = input.words();
    let module = Module::parse(&words).ok()?;
    let run = || spirula_opt::optimize(&module, &steps, &options, &mut ());
    let outcome = catch_unwind(AssertUnwindSafe(run)).ok()?.ok()?;
    if outcome.changed { Draft::read(&outcome.words).ok() } else { None }
}

fn take_optimized(editor: &mut Editor, edits: &[Edit], input: &Draft, flags: &[&str]) {
    let base = editor.base;
    let Some(optimized) = optimize(base, input, flags) else { return };
    editor.draft.reserve_ids(optimized.next_id);
    take_new_globals(editor, &optimized.insts[..optimized.globals_end()]);
    let chosen: FxHashSet<Id> = edits.iter().map(|edit| base[edit.at].id).collect();
    for range in optimized.functions() {
        let (head, rest) = (&optimized.insts[range.start], &optimized.insts[range][1..]);
        if let Some(old) = base.function(head.id).filter(|old| chosen.contains(&old.id)) {
            editor.remove_all(old.insts.start + 1..old.insts.end);
            rest.iter().for_each(|inst| editor.insert(old.insts.end, inst.clone()));
        }
    }
}

fn take_new_globals(editor: &mut Editor, globals: &[Inst]) {
    let (base, end) = (editor.base, editor.draft.globals_end());
    let starts_types = |inst: &Inst| {
        inst.op.is_type() || matches!(inst.op, Op::TypeForwardPointer | Op::Line | Op::NoLine)
    };
    let annotations_end = (0..end).find(|&at| starts_types(&base[at])).unwrap_or(end);
    for mut inst in globals.iter().cloned() {
        if inst.op == Op::Undef && base.options.keep_defined {
            inst.op = Op::ConstantNull;
        }
        if inst.is_decoration() && editor.is_new(inst.arg(view::Decorate::TARGET)) {
            editor.insert(annotations_end, inst);
        } else if is_declaration(&inst) && editor.is_new(inst.id) {
            editor.insert(end, inst);
        }
    }
}
