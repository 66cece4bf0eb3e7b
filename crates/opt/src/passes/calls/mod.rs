//! Inlining, returns and dead functions.

mod aborts;
mod aliased;
mod dead;
mod inline;
mod inlined_at;
mod ration;
mod returns;
mod splice;
mod worth;

pub use aborts::wrap_kills;
pub use dead::remove_dead_functions;
pub use inline::{Inliner, Policy};
pub use returns::merge_returns;

use crate::prelude::*;

/// Inlines throughout the module, with no clean-up in between.
pub fn inline(module: &mut Module, context: &mut Context, policy: Policy) -> Result<(), Refusal> {
    let mut inliner = Inliner::new(module, policy);
    for target in inliner.targets() {
        inliner.inline_into(module, context, target);
    }
    Ok(())
}

pub fn remove_dont_inline(module: &mut Module, _: &mut Context) -> Result<(), Refusal> {
    for f in &module.functions {
        module.globals.allow_inlining(f.global);
    }
    Ok(())
}
