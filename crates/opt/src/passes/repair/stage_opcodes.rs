//! Removes the instructions that the stages which run them do not have.

use crate::prelude::*;
use crate::tools::variables::{StaticUses, describe};
use spirula_analysis::Mark;
use spirula_spirv::{ExecutionMode, ExecutionModel as Model, Version};

/// What stands in for a result: easy to spot in a debugger.
const MARKER: u64 = 0xdead_beef_dead_beef;

/// The functions of the entry points whose invocations a mode groups for derivatives.
fn grouped_functions(g: &Globals) -> EntitySet<Global> {
    use ExecutionMode as Mode;
    let groups =
        |mode| matches!(mode, Mode::DerivativeGroupQuadsKHR | Mode::DerivativeGroupLinearKHR);
    g.modes.iter().filter(|declared| groups(declared.mode)).map(|it| it.function).collect()
}

fn has_barriers(g: &Globals, entry: &EntryPoint) -> bool {
    use Model as M;
    g.version >= Version::new(1, 3)
        || matches!(
            entry.model,
            M::TessellationControl | M::GLCompute | M::Kernel | M::TaskNV | M::MeshNV
        )
}

pub fn replace_invalid_opcodes(module: &mut Module, context: &mut Context) -> Result<(), Refusal> {
    let uses = StaticUses::new(module);
    let g = &mut module.globals;
    let reached = uses.of_entries(g, |_| true);
    let grouped = grouped_functions(g);
    let derives = uses
        .of_entries(g, |entry| entry.model == Model::Fragment || grouped.contains(entry.function));
    let waits = uses.of_entries(g, |entry| has_barriers(g, entry));
    for f in module.functions.iter_mut().filter(|f| reached.contains(f.global)) {
        let is_invalid = |&inst: &Inst| match f.op(inst) {
            Op::ControlBarrier => !waits.contains(f.global),
            op => !derives.contains(f.global) && Mark::Derivative.is_on(op),
        };
        for inst in f.all_insts().filter(is_invalid).collect::<Vec<_>>() {
            let place = match g.source_line(f.loc(inst)) {
                Some((file, line)) => format!("{file}:{line}"),
                None => describe(g, f.global),
            };
            context.warn(format!("removed an {} in {place}: its stage lacks it", f.op(inst)));
            match f.ty(inst) {
                Some(ty) if g.scalar_width(g.components(ty).0).is_some() => {
                    f.replace(inst, g.splat_constant(ty, MARKER))
                }
                Some(ty) => f.replace(inst, g.null_constant(ty)),
                None => f.remove(inst),
            }
        }
    }
    Ok(())
}
