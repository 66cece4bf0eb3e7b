//! Recognizes a loop as a front end writes it, so that a remark can name the pass that is missing.

use crate::prelude::*;
use spirula_analysis::{Loop, LoopNest};

/// How many instructions may lie between a branch and the load of a counter. The search follows two
/// operands of each, so its cost doubles with every level.
const MAX_DEPTH: u32 = 4;

/// Whether an exit of the loop tests a local variable that the loop stores to.
pub fn counts_in_variable(f: &Function, nest: &LoopNest, id: Loop) -> bool {
    let mut tested = FxHashSet::default();
    for (from, _) in nest.exits(f, id) {
        collect_variables(f, f.terminator(from), MAX_DEPTH, &mut tested);
    }
    let mut insts = nest.blocks(id).iter().flat_map(|&block| f.insts(block));
    !tested.is_empty()
        && insts.any(|at| f.op(at) == Op::Store && tested.contains(&f.as_store(at).pointer()))
}

fn collect_variables(f: &Function, inst: Inst, depth: u32, found: &mut FxHashSet<Value>) {
    if f.op(inst) == Op::Load {
        found.extend(f.def(f.as_load(inst).pointer(), Op::Variable).map(Value::from));
    } else if depth > 0 {
        for operand in f.args(inst).iter().take(2).filter_map(|arg| arg.local()) {
            collect_variables(f, operand, depth - 1, found);
        }
    }
}
