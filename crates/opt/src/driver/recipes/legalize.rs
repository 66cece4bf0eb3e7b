//! `--legalize-hlsl`.
//!
//! HLSL treats a resource as a value: it can sit in a local, a struct or an array, and pass through
//! calls. Vulkan wants each use to load it from its descriptor. So all calls are inlined, and variables
//! become values, with loops unrolled and branches folded until each use has one descriptor left.

use super::Body;
use super::body::{BLOCKS, DEAD_CODE, PROPAGATE, Part, UNROLL};
use crate::passes::calls::{self, Policy};
use crate::passes::interface::split_descriptors::{Splitting, groups_handles, split_descriptors};
use crate::passes::interface::{dynamic_index, flatten_arrays};
use crate::passes::repair::{
    call_arguments, forward_references, handles, interlock, interpolants, leftovers,
    storage_classes,
};
use crate::passes::{memory, module, simplify};
use crate::prelude::*;
use crate::tools::global_pointers;
use crate::{Driver, Error, Goal};

/// The most rounds on one function. Each unrolls at least one level of a nest of loops.
const MAX_ROUNDS: usize = 32;

const CLASSES: Part = ("fix storage classes", storage_classes::fix_storage_classes);
const MEMBERS: Part = ("load descriptors singly", global_pointers::load_descriptors_singly);
const SHARE: Part = ("share descriptor loads", handles::share_descriptor_loads);
const RETURN: Part = ("return descriptor loads", handles::return_descriptor_loads);
const TEXELS: Part = ("point at descriptors", handles::point_at_descriptors);
const NARROW: Part = ("reduce loads", simplify::reduce_load_size);
const INTERPOLANTS: Part = ("fix interpolants", interpolants::fix_interpolants);
const INTERLOCK: Part = ("join critical sections", interlock::join_critical_sections);

pub fn legalize(driver: &mut Driver) -> Result<bool, Error> {
    driver.context.goal = Goal::Legalize;
    let mut changed = driver.pruned_input() | inline(driver)?;
    for position in 0..driver.module.functions.len() as u32 {
        let global = driver.module.functions[position as usize].global;
        let is_entry = driver.module.globals.entry_points.iter().any(|at| at.function == global);
        if let Some(mut body) = Body::new(driver, position) {
            legalize_body(&mut body, is_entry)?;
            changed |= body.finish(false);
        }
    }
    changed |= driver.on_module("dead functions", calls::remove_dead_functions)?;
    changed |= driver.on_module("--legalize-hlsl", |module, context| {
        leftovers::check(module, context)?;
        legalize_descriptors(module, context)
    })?;
    changed |= driver.on_module("dead globals", module::remove_dead_globals)?;
    Ok(changed | driver.on_module("fix opcodes", forward_references::fix_opcodes)?)
}

/// Nothing is cleaned on the way: until the storage classes are right, a store into a buffer can look
/// like a dead store to a local.
fn inline(driver: &mut Driver) -> Result<bool, Error> {
    let mut changed = driver.on_module("allow inlining", handles::allow_inlining)?;
    changed |= driver.on_module("expose critical sections", interlock::expose_critical_sections)?;
    changed |= driver.on_module("wrap kills", calls::wrap_kills)?;
    changed |=
        driver.on_module("inline", |module, cx| Ok(calls::inline(module, cx, Policy::All)))?;
    changed |= driver.on_module("dead functions", calls::remove_dead_functions)?;
    changed |= driver.on_functions(CLASSES.0, CLASSES.1)?;
    changed |= driver.on_functions("fix arguments", call_arguments::pass_variables)?;
    changed |= driver.on_functions("load atomic images", handles::load_atomic_images)?;
    changed |= driver.on_functions("load interpolants", interpolants::load_interpolants)?;
    changed |= driver.on_module("private to local", memory::private_to_local)?;
    Ok(changed | driver.on_bodies("unread globals", memory::remove_unread_stores)?)
}

fn legalize_body(body: &mut Body, is_entry: bool) -> Result<(), Error> {
    for _ in 0..MAX_ROUNDS {
        let edits = body.function().edits();
        body.run(SHARE)?;
        body.clean()?;
        body.run(CLASSES)?;
        body.clean_memory()?;
        body.run(MEMBERS)?;
        body.run(PROPAGATE)?;
        body.run(UNROLL)?;
        if body.function().edits() == edits {
            break;
        }
    }
    if body.run(TEXELS)? | body.run(NARROW)? | body.run(INTERPOLANTS)? {
        body.run(DEAD_CODE)?;
    }
    if is_entry {
        body.run(INTERLOCK)?;
    }
    body.run(BLOCKS)?;
    body.run(RETURN)?;
    Ok(())
}

/// Gives resource variables the shapes that Vulkan has: no structs of handles, and one dimension.
fn legalize_descriptors(module: &mut Module, context: &mut Context) -> Result<bool, Refusal> {
    let mut changed = module::remove_dead_globals(module, context)?;
    changed |= dynamic_index::switch_on_indices(module, context, groups_handles)?;
    changed |= split_descriptors(module, context, Splitting::StructsOfHandles)?;
    changed |= flatten_arrays::flatten_arrays(module, context)?;
    leftovers::check_descriptors(&module.globals, context)?;
    Ok(changed | handles::lay_out_counters(&mut module.globals))
}
