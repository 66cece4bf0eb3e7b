//! Finds what a stage reads, and removes from the stage before it what is written in vain.

use crate::prelude::*;
use crate::tools::global_pointers::Pointers;
use crate::tools::live_inputs::LiveInputs;
use crate::tools::variables;
use spirula_analysis::Legality;
use spirula_analysis::interface::{
    Access, AccessKind, Footprint, Interface, Leaf, Slot, StageVariable,
};
use spirula_spirv::{BuiltIn, ExecutionModel as Stage};

/// The built-ins that only the next shader reads, unless that is a fragment shader: then the
/// rasterizer does.
const OPTIONAL_BUILT_INS: [BuiltIn; 3] =
    [BuiltIn::PointSize, BuiltIn::ClipDistance, BuiltIn::CullDistance];

pub fn analyze_live_inputs(module: &mut Module, context: &mut Context) -> Result<(), Refusal> {
    let inputs = Interface::inputs(module);
    let is_rasterized = match inputs.stage {
        Some(Stage::Fragment) => true,
        Some(Stage::TessellationControl | Stage::TessellationEvaluation | Stage::Geometry) => false,
        _ => return Err(only_for("tessellation, geometry or fragment")),
    };
    let loaded = inputs.loaded();
    let is_live = |&built_in: &BuiltIn| is_rasterized || loaded.meets(Slot::BuiltIn(built_in));
    let live = context.live_inputs.get_or_insert_default();
    live.locations.extend(loaded.locations());
    live.built_ins.extend(OPTIONAL_BUILT_INS.into_iter().filter(is_live).map(|it| it.0));
    Ok(())
}

fn only_for(stages: &str) -> Refusal {
    Refusal(format!("it takes a {stages} shader, with no entry point of another stage"))
}

pub fn remove_dead_stores(module: &mut Module, context: &mut Context) -> Result<(), Refusal> {
    let live: LiveInputs =
        context.argument.as_deref().unwrap_or("none").parse().map_err(Refusal)?;
    let outputs = Interface::outputs(module);
    if !outputs.stage.is_some_and(hands_on_vertices) {
        return Err(only_for("vertex, tessellation, geometry or mesh"));
    }
    let mut read: Footprint = live.built_ins.iter().map(|&it| Slot::BuiltIn(BuiltIn(it))).collect();
    live.locations.iter().for_each(|&location| read.add_location(location));
    let demand = Demand::new(module, &outputs, read);
    demand.remove_stores(module, &context.legality);
    Ok(())
}

/// Whether the outputs of a stage go to another shader by their locations.
pub fn hands_on_vertices(stage: Stage) -> bool {
    has_own_outputs(stage)
        || matches!(stage, Stage::TessellationControl | Stage::MeshEXT | Stage::MeshNV)
}

/// The same, for a stage whose invocations do not share them.
pub(super) fn has_own_outputs(stage: Stage) -> bool {
    matches!(stage, Stage::Vertex | Stage::TessellationEvaluation | Stage::Geometry)
}

/// Which parts of a stage's outputs something needs.
pub(super) struct Demand<'a> {
    outputs: &'a Interface,
    read_next: Footprint,
    read_back: Footprint,
}

impl<'a> Demand<'a> {
    pub fn new(module: &Module, outputs: &'a Interface, read_next: Footprint) -> Demand<'a> {
        Demand { outputs, read_next, read_back: outputs.used(module) }
    }

    /// Whether anything outside the shader sees it.
    pub fn leaves_stage(&self, leaf: &Leaf) -> bool {
        matches!(leaf.slot, Slot::BuiltIn(built_in) if !OPTIONAL_BUILT_INS.contains(&built_in))
            || leaf.qualifiers.is_captured()
            || self.read_next.meets(leaf.slot)
    }

    pub fn needs(&self, leaf: &Leaf) -> bool {
        self.leaves_stage(leaf) || self.read_back.meets(leaf.slot)
    }

    pub fn remove_stores(&self, module: &mut Module, legality: &Legality) {
        for access in &self.outputs.accesses {
            if is_plain_store(module, legality, access)
                && !self.outputs.leaves(access).any(|leaf| self.needs(leaf))
            {
                module.functions[access.function].remove(access.inst);
            }
        }
    }
}

pub(super) fn is_plain_store(module: &Module, legality: &Legality, access: &Access) -> bool {
    let f = &module.functions[access.function];
    access.kind == AccessKind::Store && legality.is_plain_access(f, &module.globals, access.inst)
}

pub fn remove_unused_outputs(module: &mut Module, context: &mut Context) -> Result<(), Refusal> {
    // An initializer writes an output, though no code names it.
    remove_unnamed(module, context, |output| output.initializer.is_none());
    Ok(())
}

/// Removes the outputs that no instruction uses and `may_go` picks. A built-in stays: to declare one
/// means something to drivers, and naga wants a position.
pub(super) fn remove_unnamed(
    module: &mut Module,
    context: &Context,
    may_go: impl Fn(&StageVariable) -> bool,
) {
    if context.options.preserve_interface {
        return;
    }
    let outputs = Interface::outputs(module);
    let mut gone = FxHashMap::default();
    for (output, accesses) in outputs.variables.iter().zip(outputs.accesses_by_variable()) {
        let is_pinned = output.escapes || output.has_built_ins() || output.is_in_feedback();
        if accesses.is_empty() && !is_pinned && may_go(output) {
            gone.insert(output.global, Vec::new());
        }
    }
    replace_unaccessed(module, &gone);
}

/// As [`variables::replace`], where the code may still have pointers that it does nothing with.
pub(super) fn replace_unaccessed(module: &mut Module, successors: &FxHashMap<Global, Vec<Global>>) {
    if successors.is_empty() {
        return;
    }
    for f in &mut module.functions {
        Pointers::find(f, |variable| successors.contains_key(&variable)).sweep(f);
    }
    variables::replace(&mut module.globals, successors);
}
