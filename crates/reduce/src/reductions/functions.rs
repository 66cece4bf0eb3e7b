//! Removes entry points, functions, bodies, parameters and results.

use super::{Edit, Reduction, edits_where};
use crate::prelude::*;

/// Any but the last that is left.
pub static ENTRY_POINTS: Reduction =
    Reduction::new("entry-points", find_entry_points, remove_entry_points);

/// Any but an entry point, with its calls.
pub static FUNCTIONS: Reduction =
    Reduction { is_local: false, ..Reduction::new("functions", find_functions, remove_functions) };

/// Leaves one block that returns.
pub static BODIES: Reduction = Reduction::new("bodies", find_bodies, empty_bodies);

pub static PARAMETERS: Reduction = Reduction {
    is_local: false,
    ..Reduction::new("parameters", find_parameters, remove_parameters)
};

/// Makes a function return nothing.
pub static RESULTS: Reduction =
    Reduction { is_local: false, ..Reduction::new("results", find_results, remove_results) };

fn entry_points(survey: &Survey) -> impl Iterator<Item = (usize, &Inst)> {
    survey.globals().filter(|(_, inst)| inst.op == Op::EntryPoint)
}

fn find_entry_points(survey: &Survey) -> Vec<Edit> {
    let edits = edits_where(entry_points(survey), |_| true);
    if edits.len() > 1 { edits } else { Vec::new() }
}

fn remove_entry_points(editor: &mut Editor, edits: &[Edit]) {
    let base = editor.base;
    let spare = entry_points(base).count().saturating_sub(1);
    edits.iter().take(spare).for_each(|edit| editor.remove(edit.at));
    let left = entry_points(base).filter(|&(at, _)| !editor[at].removed);
    let left: FxHashSet<Id> = left.map(|(_, inst)| inst.arg(view::EntryPoint::FUNCTION)).collect();
    for (at, inst) in base.globals() {
        if matches!(inst.op, Op::ExecutionMode | Op::ExecutionModeId) {
            editor[at].removed = !left.contains(&inst.as_execution_mode().function());
        }
    }
}

fn find_functions(survey: &Survey) -> Vec<Edit> {
    let entries = survey
        .globals()
        .filter(|(_, inst)| matches!(inst.op, Op::EntryPoint | Op::ConditionalEntryPointINTEL));
    let entries: FxHashSet<Id> = entries.flat_map(|(_, inst)| inst.uses()).collect();
    edits_where(survey.insts(), |inst| inst.op == Op::Function && !entries.contains(&inst.id))
}

/// The function of each edit.
fn functions<'a>(survey: &'a Survey, edits: &[Edit]) -> impl Iterator<Item = &'a Flow> {
    edits.iter().filter_map(|edit| survey.function_at(edit.at))
}

fn remove_functions(editor: &mut Editor, edits: &[Edit]) {
    functions(editor.base, edits).for_each(|flow| editor.remove_all(flow.insts.clone()));
}

/// Those that hold more than a label and a terminator.
pub fn find_bodies(survey: &Survey) -> Vec<Edit> {
    let filled = survey.functions.iter().filter(|flow| flow.body().len() > 2);
    filled.map(|flow| Edit::at(flow.insts.start)).collect()
}

fn empty_bodies(editor: &mut Editor, edits: &[Edit]) {
    for flow in functions(editor.base, edits) {
        let (body, result) = (flow.body(), editor[flow.insts.start].ty);
        let value = editor.filler(result);
        let op = match value {
            Some(_) => Op::ReturnValue,
            None if editor.base.is_void(result) => Op::Return,
            None => Op::Unreachable,
        };
        editor.remove_all(body.start + 1..body.end);
        editor.insert(body.end, Inst::new(op, 0, 0, value.map(Arg::Id)));
    }
}

fn parameters<'a>(survey: &'a Survey, flow: &Flow) -> impl Iterator<Item = (usize, &'a Inst)> {
    let head = survey.insts_in(flow.insts.clone()).take_while(|(_, inst)| inst.op != Op::Label);
    head.filter(|(_, inst)| inst.op == Op::FunctionParameter)
}

/// The functions whose signature is known only to themselves and their calls.
fn only_called(survey: &Survey) -> impl Iterator<Item = &Flow> {
    let uses = survey.insts().filter(|(_, inst)| {
        !matches!(inst.op, Op::FunctionCall | Op::EntryPoint | Op::ExecutionMode)
            && !survey.is_debug(inst)
    });
    let escaping: FxHashSet<Id> = uses.flat_map(|(_, inst)| inst.uses()).collect();
    survey.functions.iter().filter(move |flow| !escaping.contains(&flow.id))
}

/// An edit's `slot` is that of the argument in a call.
fn find_parameters(survey: &Survey) -> Vec<Edit> {
    let numbered = only_called(survey).flat_map(|flow| parameters(survey, flow).zip(1..));
    numbered.map(|((at, _), slot)| Edit { slot, ..Edit::at(at) }).collect()
}

fn remove_parameters(editor: &mut Editor, edits: &[Edit]) {
    let base = editor.base;
    let mut slots: FxHashMap<Id, Vec<usize>> = FxHashMap::default();
    for (edit, flow) in edits.iter().zip(functions(base, edits)) {
        editor.remove(edit.at);
        slots.entry(flow.id).or_default().push(edit.slot);
    }
    for flow in base.functions.iter().filter(|flow| slots.contains_key(&flow.id)) {
        update_type(editor, flow);
    }
    for (at, call) in base.code().filter(|(_, inst)| inst.op == Op::FunctionCall) {
        let Some(slots) = slots.get(&call.as_function_call().function()) else { continue };
        let kept = call.args.iter().enumerate().filter(|(slot, _)| !slots.contains(slot));
        editor[at].args = kept.map(|(_, &arg)| arg).collect();
    }
}

/// Gives a function the type of its present result and parameters.
fn update_type(editor: &mut Editor, flow: &Flow) {
    let kept = parameters(editor.base, flow).filter(|&(at, _)| !editor[at].removed);
    let result = editor[flow.insts.start].ty;
    let types: Vec<Id> = [result].into_iter().chain(kept.map(|(_, inst)| inst.ty)).collect();
    let signature = editor.declare(Op::TypeFunction, 0, types.into_iter().map(Arg::Id));
    editor[flow.insts.start].args[view::Function::FUNCTION_TYPE] = Arg::Id(signature);
}

fn find_results(survey: &Survey) -> Vec<Edit> {
    let starts = only_called(survey).map(|flow| flow.insts.start);
    starts.filter(|&at| !survey.is_void(survey[at].ty)).map(Edit::at).collect()
}

fn remove_results(editor: &mut Editor, edits: &[Edit]) {
    let base = editor.base;
    let void = editor.declare(Op::TypeVoid, 0, []);
    for flow in functions(base, edits) {
        editor[flow.insts.start].ty = void;
        update_type(editor, flow);
        for at in flow.body().filter(|&at| base[at].op == Op::ReturnValue) {
            editor.rewrite(at, Op::Return, []);
        }
    }
    let changed: FxHashSet<Id> = functions(base, edits).map(|flow| flow.id).collect();
    for (at, call) in base.code() {
        if call.op == Op::FunctionCall && changed.contains(&call.as_function_call().function()) {
            // Under a new id, the old result is lost to its users.
            (editor[at].ty, editor[at].id) = (void, editor.draft.fresh_id());
        }
    }
}
