//! Leaves a fragment shader one critical section, entered once.
//!
//! An HLSL front end brackets each access to a rasterizer-ordered view. The one section that replaces
//! the brackets starts and ends outside all control flow, as tightly around them as that allows.

use crate::prelude::*;
use spirula_analysis::CallGraph;

const BEGIN: Op = Op::BeginInvocationInterlockEXT;
const END: Op = Op::EndInvocationInterlockEXT;

/// Clears `DontInline` from each function that begins or ends a section, itself or in a callee.
pub fn expose_critical_sections(module: &mut Module, _: &mut Context) -> Result<(), Refusal> {
    let (graph, mut marked) = (CallGraph::new(module), EntitySet::default());
    for position in graph.all_bottom_up() {
        let f = &module.functions[position as usize];
        if graph.calls.successors(position).iter().any(|&callee| marked.contains(callee))
            || f.all_insts().any(|inst| matches!(f.op(inst), BEGIN | END))
        {
            marked.insert(position);
            module.globals.allow_inlining(f.global);
        }
    }
    Ok(())
}

/// Needs no inlining: a call is bracketed in place of what its callee had.
pub fn place_critical_sections(module: &mut Module, context: &mut Context) -> Result<(), Refusal> {
    let graph = CallGraph::new(module);
    let entries: EntitySet<Global> =
        module.globals.entry_points.iter().map(|it| it.function).collect();
    let roots = entries.iter().filter_map(|entry| graph.positions[entry]);
    let mut lifted: FxHashSet<(Global, Op)> = FxHashSet::default();
    for position in graph.bottom_up(roots) {
        let f = &mut module.functions[position as usize];
        for (call, callee) in CallGraph::sites(f).collect::<Vec<_>>() {
            for (op, at) in [(BEGIN, At::Before(call)), (END, At::After(call))] {
                if lifted.contains(&(callee, op)) {
                    f.insert(at, op, None, &[]);
                }
            }
        }
        if entries.contains(f.global) {
            join_critical_sections(f, &mut module.globals, context);
            continue;
        }
        for mark in f.all_insts().filter(|&it| matches!(f.op(it), BEGIN | END)).collect::<Vec<_>>()
        {
            lifted.insert((f.global, f.op(mark)));
            f.remove(mark);
        }
    }
    Ok(())
}

/// For an entry point whose calls are inlined.
pub fn join_critical_sections(f: &mut Function, _: &mut Globals, _: &mut Context) {
    if !f.all_insts().any(|inst| f.op(inst) == BEGIN) {
        return;
    }
    let constructs = f.constructs();
    let insts = constructs.order().iter().flat_map(|&block| f.insts(block));
    let marks: Vec<Inst> = insts.filter(|&inst| matches!(f.op(inst), BEGIN | END)).collect();
    let (Some(&first), Some(&last)) = (marks.first(), marks.last()) else { return };
    let runs_once = |block| constructs.depth(block) == 0 && !f.is_loop_header(block);
    let position = |inst| constructs.position(f.block_of(inst)) as usize;
    let (before, after) =
        (&constructs.order()[..=position(first)], &constructs.order()[position(last)..]);
    let Some(&start) = before.iter().rfind(|&&block| runs_once(block)) else { return };
    let end = after.iter().copied().find(|&block| runs_once(block));
    let (keeps_first, keeps_last) = (start == f.block_of(first), end == Some(f.block_of(last)));
    if marks.len() == 2 && keeps_first && keeps_last {
        return;
    }
    let inside = constructs.order()[constructs.position(start) as usize..].iter().copied();
    let returns = inside.take_while(|&block| Some(block) != end);
    let returns: Vec<Block> = returns.filter(|&at| f.op(f.terminator(at)) == Op::Return).collect();
    f.insert(if keeps_first { At::Before(first) } else { At::End(start) }, BEGIN, None, &[]);
    if let Some(end) = end.filter(|&end| f.dominators().is_reachable(end)) {
        f.insert(if keeps_last { At::After(last) } else { At::Start(end) }, END, None, &[]);
    }
    returns.into_iter().for_each(|block| _ = f.insert(At::End(block), END, None, &[]));
    marks.into_iter().for_each(|mark| f.remove(mark));
}
