//! Ending the invocation from inside a continue construct.
//!
//! A continue construct must reach its back edge, so it can hold a call to a function that kills,
//! but not the kill itself.

use crate::prelude::*;
use spirula_analysis::CallGraph;

/// Whether some block ends in neither a branch nor a return.
pub(super) fn has_dead_end(f: &Function) -> bool {
    f.blocks().any(|block| {
        f.succs(block).is_empty()
            && !matches!(f.op(f.terminator(block)), Op::Return | Op::ReturnValue)
    })
}

#[derive(Clone, Copy)]
pub(super) struct Site {
    pub call: Inst,
    pub callee: Global,
    /// Whether the call lies in a continue construct.
    pub continues: bool,
    /// The number of constructs around it.
    pub depth: u32,
}

pub(super) fn calls(f: &Function) -> Vec<Site> {
    let site = |(call, callee)| {
        let block = f.block_of(call);
        if block == f.entry() {
            return Site { call, callee, continues: false, depth: 0 };
        }
        let constructs = f.constructs();
        let continues = constructs.continuing(block).is_some() || f.continue_of(block).is_some();
        let depth = constructs.depth(block) + u32::from(f.is_loop_header(block));
        Site { call, callee, continues, depth }
    };
    CallGraph::sites(f).map(site).collect()
}

/// The functions that can run inside a continue construct.
pub(super) fn run_in_continues(module: &Module, graph: &CallGraph) -> EntitySet<u32> {
    let sites = module.functions.iter().flat_map(calls).filter(|site| site.continues);
    let roots = sites.filter_map(|site| graph.positions[site.callee]);
    graph.bottom_up(roots).into_iter().collect()
}

fn kills(f: &Function) -> Vec<Block> {
    let is_kill =
        |&block: &Block| matches!(f.op(f.terminator(block)), Op::Kill | Op::TerminateInvocation);
    f.blocks().filter(is_kill).collect()
}

/// Moves the kills that can run inside a continue construct into functions of their own, so that
/// all else can be inlined.
pub fn wrap_kills(module: &mut Module, _: &mut Context) -> Result<(), Refusal> {
    if module.functions.len() < 2 || module.functions.iter().all(|f| kills(f).is_empty()) {
        return Ok(());
    }
    let mut wrappers: Vec<(Op, Function)> = Vec::new();
    for position in run_in_continues(module, &CallGraph::new(module)).iter() {
        let (f, g) = (&mut module.functions[position as usize], &mut module.globals);
        let can_return = g[f.global].ty.is_some_and(|ty| !g.traits(ty).has(Traits::POINTER));
        for block in kills(f).into_iter().filter(|_| can_return) {
            let op = f.op(f.terminator(block));
            let at = wrappers.iter().position(|wrapper| wrapper.0 == op).unwrap_or_else(|| {
                wrappers.push((op, wrapper(g, op)));
                wrappers.len() - 1
            });
            let void = g.void_type();
            f.insert(At::End(block), Op::FunctionCall, void, &[wrappers[at].1.global.into()]);
            match g[f.global].ty.filter(|&ty| ty != void) {
                Some(ty) => f.set_terminator(block, Op::ReturnValue, &[g.undef(ty)], &[]),
                None => f.set_terminator(block, Op::Return, &[], &[]),
            };
        }
    }
    module.functions.extend(wrappers.into_iter().map(|wrapper| wrapper.1));
    Ok(())
}

fn wrapper(g: &mut Globals, kill: Op) -> Function {
    let void = g.void_type();
    let signature = g.intern_type(Op::TypeFunction, &[void.operand()]);
    let data = GlobalData::new(Op::Function, Some(void), &[Value::Literal(0), signature.operand()]);
    let mut f = Function::new(g.add(data));
    let entry = f.add_block();
    f.set_terminator(entry, kill, &[], &[]);
    f
}
