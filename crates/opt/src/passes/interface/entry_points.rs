//! Makes each entry point list exactly the variables that it uses.

use crate::prelude::*;
use crate::tools::variables::{self, StaticUses};
use spirula_analysis::interface::acts_by_being_listed;
use spirula_spirv::{Capability, Version};

pub fn list_used_variables(module: &mut Module, context: &mut Context) -> Result<(), Refusal> {
    let is_varying = |g: &Globals, variable| {
        matches!(g.variable_class(variable), Some(StorageClass::Input | StorageClass::Output))
    };
    let belongs = |g: &Globals, variable| {
        g.variable_class(variable).is_some()
            && (g.version >= Version::new(1, 4) || is_varying(g, variable))
    };
    let uses = StaticUses::new(module);
    let g = &mut module.globals;
    let reach = uses.variables(g, |variable| belongs(g, variable));
    let options = &context.options;
    for position in 0..g.entry_points.len() {
        let entry = &g.entry_points[position];
        // An initializer writes an output, though no code names it.
        let is_initialized = |variable: Global| {
            g.variable_class(variable) == Some(StorageClass::Output) && g[variable].args.len() > 1
        };
        // `OpTraceNV` and `OpExecuteCallableNV` name their data by its location.
        let may_be_named_by_location = |variable: Global| {
            g.has_capability(Capability::RayTracingNV)
                && g.has_decoration(variable, Decoration::Location)
        };
        let is_preserved = |variable| {
            (options.preserve_interface && is_varying(g, variable))
                || is_initialized(variable)
                || (may_be_named_by_location(variable) && !is_varying(g, variable))
                || variables::initializes_shared_blocks(g, variable)
                || acts_by_being_listed(g, variable)
                || (options.preserve_bindings && variables::binding(g, variable).is_some())
        };
        let mut used = reach.items([entry.function]);
        used.sort_unstable();
        let listed = entry.interface.iter().copied().filter(|&variable| !g.is_removed(variable));
        let kept = listed.filter(|&at| used.binary_search(&at).is_ok() || is_preserved(at));
        let mut seen = EntitySet::default();
        let interface: Vec<Global> = kept
            .chain(used.iter().copied())
            .filter(|&at| belongs(g, at) && seen.insert(at))
            .collect();
        g.entry_points[position].interface = interface;
    }
    Ok(())
}
