//! Removes the functions that nothing can call.

use crate::prelude::*;
use spirula_analysis::CallGraph;

/// The functions that are used other than by a call: entry points, exports, and those whose
/// address is taken.
pub(super) fn roots(module: &Module, graph: &CallGraph) -> EntitySet<u32> {
    let g = &module.globals;
    let entries = g.entry_points.iter().map(|entry| entry.function);
    let exports = module.functions.iter().filter(|f| f.has_body()).map(|f| f.global);
    let exports = exports.filter(|&global| g.has_decoration(global, Decoration::LinkageAttributes));
    let is_semantic = |global| {
        g.ext_inst(global).is_none_or(|(set, _)| !set.is_non_semantic() && !set.is_debug_info())
    };
    let mut roots: EntitySet<u32> =
        entries.chain(exports).filter_map(|at| graph.positions[at]).collect();
    if module.functions.len() == roots.iter().count() {
        return roots;
    }
    let mut note = |used: Global| {
        if let Some(position) = graph.positions[used] {
            roots.insert(position);
        }
    };
    for (_, data) in g.iter().filter(|at| is_semantic(at.0)) {
        data.references().for_each(&mut note);
    }
    for f in &module.functions {
        for inst in f.all_insts() {
            let operands = &f.args(inst)[usize::from(f.op(inst) == Op::FunctionCall)..];
            operands.iter().filter_map(|arg| arg.global()).for_each(&mut note);
        }
    }
    roots
}

pub fn remove_dead_functions(module: &mut Module, _: &mut Context) -> Result<(), Refusal> {
    let graph = CallGraph::new(module);
    let live: EntitySet<u32> = graph.bottom_up(roots(module, &graph).iter()).into_iter().collect();
    let count = module.functions.len();
    module.retain_functions(|f| graph.positions[f.global].is_some_and(|at| live.contains(at)));
    if module.functions.len() < count {
        crate::tools::notes::remove_dangling_descriptions(module);
    }
    Ok(())
}
