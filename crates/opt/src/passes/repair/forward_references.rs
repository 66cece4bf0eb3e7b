//! Gives each non-semantic instruction the opcode that says whether it refers ahead.

use crate::prelude::*;
use crate::tools::variables;

pub fn fix_opcodes(module: &mut Module, _: &mut Context) -> Result<(), Refusal> {
    let g = &mut module.globals;
    for global in variables::all(g) {
        if !g.ext_inst(global).is_some_and(|(set, _)| set.is_non_semantic()) {
            continue;
        }
        // Export moves any other definition before its first use.
        let is_ahead = |used: Global| {
            used >= global && g[used].id != 0 && g.ext_inst(used).is_some() && !g.is_removed(used)
        };
        let refers_ahead = g[global].references().any(is_ahead);
        let op = if refers_ahead { Op::ExtInstWithForwardRefsKHR } else { Op::ExtInst };
        g[global].op = op;
        if refers_ahead {
            g.add_extension("SPV_KHR_relaxed_extended_instruction");
        }
    }
    Ok(())
}
