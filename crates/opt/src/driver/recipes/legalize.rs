//! `--legalize-hlsl`.
//!
//! HLSL treats a resource as a value: it can sit in a local, a struct or an array, and pass through
//! calls. Vulkan wants each use to load it from its descriptor. So all calls are inlined, and variables
//! become values, with loops unrolled and branches folded until each use has one descriptor left.

use super::function::{CLEAN, CLEAN_MEMORY, DEAD_CODE, MERGE_BLOCKS, PROPAGATE, UNROLL};
use super::optimize::{DEAD_FUNCTIONS, DEAD_GLOBALS};
use super::script::Part::{self, If, IfChangedBy, Run, WhileChangedBy};
use super::script::Stage::{self, OnBodies, OnFunctions, OnModule, Walk};
use super::script::{run_parts, run_stages};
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

const STAGES: &[Stage] = &[
    // These three take away what would keep a call from being inlined.
    OnModule("allow inlining", handles::allow_inlining),
    OnModule("expose critical sections", interlock::expose_critical_sections),
    OnModule("wrap kills", calls::wrap_kills),
    // Unlike -O, nothing is cleaned on the way: until the storage classes are right, a store into a
    // buffer can look like a dead store to a local.
    OnModule("inline", |module, context| calls::inline(module, context, Policy::All)),
    DEAD_FUNCTIONS,
    // After inlining, which has put the real pointers in place of parameters.
    OnFunctions("fix storage classes", storage_classes::fix_storage_classes),
    OnFunctions("fix arguments", call_arguments::pass_variables),
    // These two turn a pointer to a local into a load, so that the variable can be promoted.
    OnFunctions("load atomic images", handles::load_atomic_images),
    OnFunctions("load interpolants", interpolants::load_interpolants),
    // Only a local can be promoted, and a static variable may hold a resource too.
    OnModule("private to local", memory::private_to_local),
    OnBodies("unread globals", memory::remove_unread_stores),
    Walk(legalize_functions),
    // Before the check, which must not refuse a module for a function that nothing calls.
    DEAD_FUNCTIONS,
    OnModule("--legalize-hlsl", legalize_descriptors),
    DEAD_GLOBALS,
    // Last: it goes by the order of the globals that are left.
    OnModule("fix opcodes", forward_references::fix_opcodes),
];

/// Brings each use of a resource closer to one descriptor.
const ROUND: &[Part] = &[
    // Before promotion: a handle can have no phi, so all stores of one descriptor must store one value.
    Run("share descriptor loads", handles::share_descriptor_loads),
    CLEAN,
    // Promotion has shown where more pointers come from.
    Run("fix storage classes", storage_classes::fix_storage_classes),
    CLEAN_MEMORY,
    Run("load descriptors singly", global_pointers::load_descriptors_singly),
    // These two make indices and conditions constant, for the next round.
    PROPAGATE,
    UNROLL,
];

const PARTS: &[Part] = &[
    WhileChangedBy(ROUND, &[], MAX_ROUNDS),
    // After the rounds, so only for an index that unrolling does not make constant.
    IfChangedBy(
        &[Run("switch on local indices", dynamic_index::switch_on_local_indices)],
        &[WhileChangedBy(ROUND, &[], MAX_ROUNDS)],
    ),
    // After the rounds: each traces a value back to its load, which is then dead.
    IfChangedBy(
        &[
            Run("point at descriptors", handles::point_at_descriptors),
            Run("reduce loads", simplify::reduce_load_size),
            Run("fix interpolants", interpolants::fix_interpolants),
        ],
        &[DEAD_CODE],
    ),
    // Once the control flow is final, so that the section is as tight as it can be.
    If(
        is_entry_point_with_section,
        &[Run("join critical sections", interlock::join_critical_sections)],
    ),
    MERGE_BLOCKS,
    // Last: it makes a load for each block with a user, and cleaning would share them again.
    Run("return descriptor loads", handles::return_descriptor_loads),
];

pub fn legalize(driver: &mut Driver) -> Result<(), Error> {
    driver.context.goal = Goal::Legalize;
    run_stages(driver, STAGES)
}

fn legalize_functions(driver: &mut Driver) -> Result<(), Error> {
    (0..driver.module.functions.len()).try_for_each(|position| run_parts(driver, position, PARTS))
}

/// In this order, so that the entry points are not searched for each function.
fn is_entry_point_with_section(f: &Function, g: &Globals, _: &Context) -> bool {
    f.all_insts().any(|inst| f.op(inst) == Op::BeginInvocationInterlockEXT)
        && g.entry_points.iter().any(|entry| entry.function == f.global)
}

/// Refuses what is still illegal in the code, and gives resource variables the shapes that Vulkan has:
/// no structs of handles, and one dimension.
fn legalize_descriptors(module: &mut Module, context: &mut Context) -> Result<(), Refusal> {
    leftovers::check(module, context)?;
    module::remove_dead_globals(module, context)?;
    // Before splitting, which needs constant indices.
    dynamic_index::switch_on_indices(module, context, groups_handles)?;
    split_descriptors(module, context, Splitting::StructsOfHandles)?;
    flatten_arrays::flatten_arrays(module, context)?;
    leftovers::check_descriptors(&module.globals, context)?;
    handles::lay_out_counters(&mut module.globals);
    Ok(())
}
