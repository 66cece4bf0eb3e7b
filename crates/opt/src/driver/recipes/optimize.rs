//! `-O` and `-Os`, over the whole module.

use super::function::{CLEAN, OPTIMIZE};
use super::script::Stage::{self, OnBodies, OnModule, Walk, When};
use super::script::{run_parts, run_stages};
use crate::passes::calls::{self, Inliner, Policy};
use crate::passes::interface::dead_members::remove_dead_members;
use crate::passes::{memory, module, readers, simplify};
use crate::{Context, Driver, Error, Goal, Refusal};
use spirula_analysis::CallGraph;
use spirula_ir::{Module, Value};
use spirula_spirv::Op;

pub const DEAD_FUNCTIONS: Stage = OnModule("dead functions", calls::remove_dead_functions);
pub const DEAD_GLOBALS: Stage = OnModule("dead globals", module::remove_dead_globals);

const STAGES: &[Stage] = &[
    // Before all that looks for constants. Freezing leaves such operations, as bounds and lengths.
    When(has_closed_operation, &[OnModule("fold constants", fold_closed_operations)]),
    // First, since all else works within one function. The callees go at once, so that they are not
    // optimized, and do not count as users of a variable.
    When(has_several_functions, &[Walk(inline), DEAD_FUNCTIONS]),
    // After inlining: a variable moves only into a function that runs once.
    OnModule("private to local", memory::private_to_local),
    // Before the functions, so that what was stored is dead code there.
    OnBodies("unread globals", memory::remove_unread_stores),
    Walk(optimize_functions),
    // The last call of a function may have been dead code.
    When(has_several_functions, &[DEAD_FUNCTIONS]),
    // After the functions, which have narrowed each load of a whole record to its used members.
    When(needs_fewer_members, &[OnModule("dead members", remove_dead_members)]),
    DEAD_GLOBALS,
    // Last, so that only live globals are compared.
    OnModule("duplicate globals", module::merge_duplicates),
];

pub fn optimize_for(driver: &mut Driver, goal: Goal) -> Result<(), Error> {
    driver.context.goal = goal;
    run_stages(driver, STAGES)
}

pub fn has_several_functions(module: &Module, _: &Context) -> bool {
    module.functions.len() > 1
}

/// Whether a specialization constant is made of fixed constants alone.
fn has_closed_operation(module: &Module, _: &Context) -> bool {
    let g = &module.globals;
    let is_fixed = |&arg: &Value| arg.literal().is_some() || g.constant(arg).is_some();
    g.iter().any(|(_, data)| {
        matches!(data.op, Op::SpecConstantOp | Op::SpecConstantComposite)
            && data.args.iter().all(is_fixed)
    })
}

/// Folds nothing if that shows a fault, such as an empty array. It may be one that nothing uses.
fn fold_closed_operations(module: &mut Module, context: &mut Context) -> Result<(), Refusal> {
    let before = module.globals.clone();
    if simplify::spec::fold_operations(module, context).is_err() {
        module.globals = before;
    }
    Ok(())
}

/// The `-Os` of spirv-opt removes unread members, and shaders rely on that to get through naga.
fn needs_fewer_members(module: &Module, context: &Context) -> bool {
    context.goal == Goal::Size
        && !context.options.preserve_bindings
        && readers::has_packed_vector(&module.globals)
}

/// Cleans each function that is called more than once before it is copied.
fn inline(driver: &mut Driver) -> Result<(), Error> {
    let policy = if driver.context.goal == Goal::Size { Policy::Size } else { Policy::All };
    if policy == Policy::All {
        driver.on_module("wrap kills", calls::wrap_kills)?;
    }
    let mut inliner = Inliner::new(&driver.module, policy);
    if policy == Policy::All {
        inliner.ration(&driver.module, &driver.context.budget);
    }
    for target in inliner.targets() {
        // The inliner knows which functions it has edited. To look at them all for each target would
        // take quadratic time.
        driver.observed_on("inline", Some(target as usize), |module, cx| {
            Ok(inliner.inline_into(module, cx, target))
        })?;
        if inliner.is_called(target) {
            run_parts(driver, target as usize, &[CLEAN])?;
        }
    }
    Ok(())
}

/// Callees come first, so that their callers know what a call to them does.
fn optimize_functions(driver: &mut Driver) -> Result<(), Error> {
    if driver.module.functions.len() == 1 {
        return run_parts(driver, 0, OPTIMIZE);
    }
    for position in CallGraph::new(&driver.module).all_bottom_up() {
        run_parts(driver, position as usize, OPTIMIZE)?;
        let Driver { module, context, .. } = driver;
        context.legality.summarize(&module.functions[position as usize], &module.globals);
    }
    Ok(())
}
