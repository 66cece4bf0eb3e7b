//! Inlining, returns and dead functions.

mod aborts;
mod aliased;
mod dead;
mod inline;
mod inlined_at;
mod returns;
pub(crate) mod splice;
mod worth;

pub use aborts::wrap_kills;
pub use dead::remove_dead_functions;
pub use inline::{Inliner, Policy};
pub use returns::merge_returns;

use crate::Pass;
use crate::prelude::*;
use spirula_spirv::FunctionControl;

pub(crate) const PASSES: &[Pass] = &[
    Pass::module(
        "--inline-entry-points-exhaustive",
        |module, context| Ok(inline(module, context, Policy::Plain)),
        "Inlines every call, early returns included. A call stays if the function is DontInline or \
         recursive, if it would put a kill into a continue construct, or past the limit on growth. \
         Returns that only a switch with one case can express need --merge-return first.",
    ),
    Pass::module(
        "--inline-entry-points-opaque",
        |module, context| Ok(inline(module, context, Policy::Opaque)),
        "Inlines the calls that pass or return an image, a sampler or another handle.",
    ),
    Pass::recipe(
        "--merge-return",
        |driver| Ok(driver.on_functions("--merge-return", merge_returns)? || driver.pruned_input()),
        "Gives each function a single return.",
    ),
    Pass::module(
        "--wrap-opkill",
        wrap_kills,
        "Moves each kill that can run inside a continue construct into a function of its own, so \
         that the function around it can be inlined.",
    ),
    Pass::module(
        "--remove-dont-inline",
        remove_dont_inline,
        "Clears DontInline from all functions.",
    ),
    Pass::module(
        "--eliminate-dead-functions",
        remove_dead_functions,
        "Removes the functions that no entry point or exported function reaches.",
    ),
];

/// Inlines throughout the module, with no clean-up in between.
pub fn inline(module: &mut Module, context: &mut Context, policy: Policy) -> bool {
    let mut inliner = Inliner::new(module, policy);
    let targets = inliner.targets().into_iter();
    targets.fold(false, |changed, target| changed | inliner.inline_into(module, context, target))
}

fn remove_dont_inline(module: &mut Module, _: &mut Context) -> Result<bool, Refusal> {
    let mut changed = false;
    for f in &module.functions {
        let control = &mut module.globals[f.global].args[0];
        changed |= control.word() & FunctionControl::DontInline.0 != 0;
        *control = Value::Literal(control.word() & !FunctionControl::DontInline.0);
    }
    Ok(changed)
}
