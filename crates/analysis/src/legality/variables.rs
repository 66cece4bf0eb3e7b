//! What the decorations of module-scope variables say about their memory.

use super::Features;
use rustc_hash::FxHashMap;
use spirula_graph::{EntitySet, SideMap};
use spirula_ir::{Annotation, Global, Globals, Shape, Traits};
use spirula_spirv::{BuiltIn, Decoration, ExecutionModel, StorageClass};

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Variable {
    /// Nothing writes it while the shader runs.
    pub read_only: bool,
    /// It may overlap another variable: it is `Aliased`, or shares its binding.
    pub aliased: bool,
    /// It is `Volatile` or `Coherent` in some part, or a built-in that changes.
    pub volatile: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Variables {
    pub facts: SideMap<Global, Variable>,
    /// Types with a `Volatile` or `Coherent` member at any depth.
    pub volatile_types: EntitySet<Global>,
    pub any_volatile: bool,
    /// Even a `Function` pointer of unknown origin may be volatile.
    pub any_volatile_local: bool,
    /// Some variable holds a logical pointer, so a callee can reach more than its arguments.
    pub any_holds_pointer: bool,
}

fn is_volatile(annotation: &Annotation) -> bool {
    matches!(annotation.kind, Decoration::Volatile | Decoration::Coherent)
}

/// Whether an input can change during an invocation.
fn changes(built_in: BuiltIn, features: &Features, traces_rays: bool) -> bool {
    use BuiltIn as B;
    match built_in {
        B::HelperInvocation => features.demotes,
        B::RayTmaxKHR
        | B::SubgroupSize
        | B::SubgroupLocalInvocationId
        | B::SubgroupEqMask
        | B::SubgroupGeMask
        | B::SubgroupGtMask
        | B::SubgroupLeMask
        | B::SubgroupLtMask
        | B::SMIDNV
        | B::WarpIDNV => traces_rays,
        _ => false,
    }
}

impl Variables {
    pub fn new(g: &Globals, features: &Features) -> Variables {
        let mut variables = Variables::default();
        let mut all = Vec::new();
        for (global, data) in g.iter() {
            if g.variable_class(global).is_some() {
                all.push(global);
            } else if data.ty.is_none() && data.annotations.iter().any(is_volatile) {
                variables.volatile_types.insert(global);
                variables.any_volatile = true;
            }
        }
        if variables.any_volatile {
            variables.spread_to_outer_types(g);
        }
        // A parameter or a pointer into a descriptor heap declares memory too.
        variables.any_volatile_local = g.any_instruction_has(Decoration::Volatile);
        variables.any_volatile |=
            variables.any_volatile_local || g.any_instruction_has(Decoration::Coherent);
        let ray_stages = ExecutionModel::RayGenerationKHR..=ExecutionModel::CallableKHR;
        let traces_rays = g.entry_points.iter().any(|entry| ray_stages.contains(&entry.model));
        let mut bindings: FxHashMap<(u32, u32), Global> = FxHashMap::default();
        for &variable in &all {
            let pointee = g[variable].ty.and_then(|ty| g.pointee(ty));
            let built_in = g.decoration_value(variable, Decoration::BuiltIn).map(BuiltIn);
            let facts = &mut variables.facts[variable];
            facts.aliased = g.has_decoration(variable, Decoration::Aliased);
            facts.volatile = g[variable].annotations.iter().any(is_volatile)
                || g[variable].references().any(|part| variables.volatile_types.contains(part))
                || built_in.is_some_and(|built_in| changes(built_in, features, traces_rays));
            variables.any_volatile |= facts.volatile;
            variables.any_holds_pointer |=
                pointee.is_some_and(|ty| g.traits(ty).has(Traits::POINTER));
            if let Some(binding) = g.decoration_value(variable, Decoration::Binding) {
                let set = g.decoration_value(variable, Decoration::DescriptorSet).unwrap_or(0);
                if let Some(other) = bindings.insert((set, binding), variable) {
                    (variables.facts[other].aliased, variables.facts[variable].aliased) =
                        (true, true);
                }
            }
        }
        for variable in all {
            let facts = &mut variables.facts[variable];
            facts.read_only = !facts.volatile && is_read_only(g, variable, facts.aliased);
        }
        variables
    }

    fn spread_to_outer_types(&mut self, g: &Globals) {
        let types = g.iter().filter(|(_, data)| data.ty.is_none());
        let parts =
            types.flat_map(|(outer, data)| data.references().map(move |part| (part, outer)));
        let holders =
            spirula_graph::Digraph::from_edges(g.limit(), parts.collect::<Vec<_>>().into_iter());
        let mut stack: Vec<Global> = self.volatile_types.iter().collect();
        while let Some(ty) = stack.pop() {
            stack.extend(
                holders.successors(ty).iter().filter(|&&outer| self.volatile_types.insert(outer)),
            );
        }
    }
}

fn is_read_only(g: &Globals, variable: Global, aliased: bool) -> bool {
    let block = g[variable].ty.and_then(|ty| g.pointee(ty)).map(|ty| g.without_arrays(ty));
    let all_members = |block| {
        let marks = g[block]
            .annotations
            .iter()
            .filter(|annotation| annotation.kind == Decoration::NonWritable);
        let marked: EntitySet<u32> =
            marks.filter_map(|annotation| annotation.member.filter(|&at| at <= 0xffff)).collect();
        matches!(g.shape(block), Shape::Struct { members } if (0..members.len() as u32).all(|at| marked.contains(at)))
    };
    let declared = || {
        !aliased
            && (g.has_decoration(variable, Decoration::NonWritable)
                || block.is_some_and(all_members))
    };
    match g.variable_class(variable) {
        Some(StorageClass::UniformConstant | StorageClass::Input | StorageClass::PushConstant) => {
            true
        }
        Some(StorageClass::ShaderRecordBufferKHR) => true,
        Some(StorageClass::Uniform)
            if block.is_some_and(|block| g.has_decoration(block, Decoration::Block)) =>
        {
            !aliased
        }
        Some(StorageClass::Uniform | StorageClass::StorageBuffer) => declared(),
        _ => false,
    }
}
