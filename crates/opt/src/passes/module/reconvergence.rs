//! Adds or removes the `MaximallyReconvergesKHR` execution mode.

use crate::prelude::*;
use crate::tools::variables::{StaticUses, describe};
use spirula_analysis::Mark;
use spirula_spirv::ExecutionMode;

const MODE: ExecutionMode = ExecutionMode::MaximallyReconvergesKHR;
const EXTENSION: &str = "SPV_KHR_maximal_reconvergence";

pub fn check_argument(text: &str) -> Result<(), String> {
    match text {
        "add" | "remove" => Ok(()),
        _ => Err("expected add or remove".into()),
    }
}

pub fn modify_reconvergence(module: &mut Module, context: &mut Context) -> Result<(), Refusal> {
    if context.argument.as_deref() == Some("add") {
        return add(module);
    }
    let g = &mut module.globals;
    g.modes.retain(|declared| declared.mode != MODE);
    g.extensions.retain(|name| name != EXTENSION);
    Ok(())
}

fn add(module: &mut Module) -> Result<(), Refusal> {
    let reached = StaticUses::new(module).of_entries(&module.globals, |_| true);
    let g = &mut module.globals;
    if !g.is_structured() {
        return Err(Refusal("only shaders can reconverge maximally".into()));
    }
    for f in module.functions.iter().filter(|f| reached.contains(f.global)) {
        let repack = f.all_insts().map(|inst| f.op(inst)).find(|&op| Mark::Repacks.is_on(op));
        if let Some(op) = repack {
            return Err(Refusal(format!("the mode is not allowed in a shader with {op}")));
        }
        if !f.blocks().all(|block| joins_by_the_rules(f, block)) {
            let function = describe(g, f.global);
            return Err(Refusal(format!("paths in {function} join outside a merge block")));
        }
    }
    let declared = g.modes.iter().filter(|declared| declared.mode == MODE);
    let mut has_mode: EntitySet<Global> = declared.map(|declared| declared.function).collect();
    for entry in g.entry_points.iter().filter(|entry| has_mode.insert(entry.function)) {
        let (op, function) = (Op::ExecutionMode, entry.function);
        g.modes.push(Mode { op, function, mode: MODE, args: Args::new() });
    }
    if g.has_mode(MODE) {
        g.add_extension(EXTENSION);
    }
    Ok(())
}

fn joins_by_the_rules(f: &Function, block: Block) -> bool {
    let ends_in = |block, op| f.op(f.terminator(block)) == op;
    let may_join = f.is_loop_header(block)
        || f.merge_of(block).or(f.continue_of(block)).is_some()
        || f.preds(block).iter().any(|&pred| ends_in(pred, Op::Switch));
    let has_one_target_twice =
        ends_in(block, Op::BranchConditional) && f.succs(block)[0] == f.succs(block)[1];
    (may_join || f.preds(block).len() < 2) && !has_one_target_twice
}
