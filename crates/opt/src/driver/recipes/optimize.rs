//! `-O` and `-Os`, over the whole module.

use super::Body;
use crate::passes::calls::{self, Inliner, Policy};
use crate::passes::{memory, module};
use crate::{Driver, Error, Goal};
use spirula_analysis::CallGraph;

pub fn optimize_for(driver: &mut Driver, goal: Goal) -> Result<bool, Error> {
    driver.context.goal = goal;
    let mut changed = driver.pruned_input();
    if driver.module.functions.len() > 1 {
        changed |= inline(driver, goal)?;
        changed |= driver.on_module("dead functions", calls::remove_dead_functions)?;
    }
    changed |= driver.on_module("private to local", memory::private_to_local)?;
    changed |= driver.on_bodies("unread globals", memory::remove_unread_stores)?;
    let several = driver.module.functions.len() > 1;
    let order = match several {
        true => CallGraph::new(&driver.module).all_bottom_up(),
        false => (0..driver.module.functions.len() as u32).collect(),
    };
    for position in order {
        if let Some(mut body) = Body::new(driver, position) {
            body.optimize()?;
            changed |= body.finish(several);
        }
    }
    if several {
        changed |= driver.on_module("dead functions", calls::remove_dead_functions)?;
    }
    // The -Os of spirv-opt removes unread members, and shaders rely on that to get through naga.
    let may_trim = goal == Goal::Size && !driver.context.options.preserve_bindings;
    if may_trim && crate::passes::readers::has_packed_vector(&driver.module.globals) {
        changed |= driver.on_module(
            "dead members",
            crate::passes::interface::dead_members::remove_dead_members,
        )?;
    }
    changed |= driver.on_module("dead globals", module::remove_dead_globals)?;
    Ok(changed | driver.on_module("duplicate globals", module::merge_duplicates)?)
}

/// Cleans each function that is called more than once before it is copied.
fn inline(driver: &mut Driver, goal: Goal) -> Result<bool, Error> {
    let policy = if goal == Goal::Size { Policy::Size } else { Policy::All };
    let mut changed = policy == Policy::All && driver.on_module("wrap kills", calls::wrap_kills)?;
    let mut inliner = Inliner::new(&driver.module, policy);
    for target in inliner.targets() {
        changed |= driver
            .on_bodies("inline", |module, context| inliner.inline_into(module, context, target))?;
        if let Some(mut body) = Body::new(driver, target).filter(|_| inliner.is_called(target)) {
            body.clean()?;
            changed |= body.finish(false);
        }
    }
    Ok(changed)
}
