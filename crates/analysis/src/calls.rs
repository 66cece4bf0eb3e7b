//! Which function calls which.

use spirula_graph::{Digraph, EntitySet, SideMap};
use spirula_ir::{Function, Global, Inst, Module, ViewsAt};
use spirula_spirv::Op;

/// Functions are named by their position in [`Module::functions`].
pub struct CallGraph {
    pub positions: SideMap<Global, Option<u32>>,
    /// An edge for each call.
    pub calls: Digraph<u32>,
}

impl CallGraph {
    pub fn new(module: &Module) -> CallGraph {
        let positions = module.function_positions();
        let calls = Digraph::build(module.functions.len(), |caller: u32, callees| {
            let function = &module.functions[caller as usize];
            callees.extend(Self::sites(function).filter_map(|(_, callee)| positions[callee]));
        });
        CallGraph { positions, calls }
    }

    /// The calls in a function, each with its callee.
    pub fn sites(function: &Function) -> impl Iterator<Item = (Inst, Global)> + '_ {
        let calls = function.all_insts().filter(|&inst| function.op(inst) == Op::FunctionCall);
        calls.filter_map(|call| Some((call, function.as_function_call(call).function().global()?)))
    }

    /// The functions that `roots` reach, callees before their callers except around a cycle.
    pub fn bottom_up(&self, roots: impl IntoIterator<Item = u32>) -> Vec<u32> {
        let (mut seen, mut order) = (EntitySet::default(), Vec::new());
        roots
            .into_iter()
            .for_each(|root| self.calls.extend_post_order(root, &mut seen, &mut order));
        order
    }

    /// Every function, callees first.
    pub fn all_bottom_up(&self) -> Vec<u32> {
        self.bottom_up(0..self.calls.node_count() as u32)
    }
}
