//! Passes a variable to a call that was given a pointer into something larger.
//!
//! ```text
//! call f(&a[i])   =>   t = a[i];  call f(&t);  a[i] = t
//! ```

use crate::prelude::*;
use crate::tools::emit::Emit;
use crate::tools::pointers::is_chain;
use crate::tools::variables::holds_descriptor;
use spirula_analysis::{Address, CallGraph};

pub fn pass_variables(f: &mut Function, g: &mut Globals, context: &mut Context) {
    // With physical addresses the callee may step from an element to its neighbours.
    if context.legality.features.physical_addressing {
        return;
    }
    for (call, callee) in CallGraph::sites(f).collect::<Vec<_>>() {
        let Some(signature) =
            g[callee].args.get(view::Function::FUNCTION_TYPE).and_then(|ty| ty.global())
        else {
            continue;
        };
        // Copies back go here, in the order of the arguments.
        let Some(next) = f.next_inst(call) else { continue };
        // Arguments and parameter types have the same positions.
        for position in view::FunctionCall::ARGUMENTS..f.args(call).len() {
            let pointer = f.arg(call, position);
            let is_part = pointer.local().is_some_and(|def| is_chain(f.op(def)));
            let param = g[signature].args.get(position).and_then(|&ty| g.as_type(ty));
            let param = param.filter(|&ty| g.storage_class(ty) == Some(StorageClass::Function));
            let Some(param) = param.filter(|_| is_part) else { continue };
            let Some(content) = g.pointee(param) else { continue };
            // A copy of a ray query is not that query.
            if g.traits(content).has(Traits::OPAQUE) && !holds_descriptor(g, content) {
                continue;
            }
            let variable = f.insert_variable(g, content);
            f.set_type(variable, param);
            copy(&mut Emit::before(f, g, call), content, pointer, variable.into());
            if context.legality.can_store_to(f, g, &Address::of(f, g, pointer)) {
                copy(&mut Emit::before(f, g, next), content, variable.into(), pointer);
            }
            f.set_arg(call, position, variable);
        }
    }
}

fn copy(emit: &mut Emit, ty: Type, from: Value, to: Value) {
    let value = emit.op(Op::Load, ty, &[from]);
    emit.store(to, value);
}
