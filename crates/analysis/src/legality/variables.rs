//! What the decorations of module-scope variables say about their memory.

use super::Features;
use rustc_hash::{FxHashMap, FxHashSet};
use spirula_graph::{EntitySet, SideMap};
use spirula_ir::{Annotation, Global, Globals, Shape, Traits, Type, Views};
use spirula_spirv::{BuiltIn, Capability, Decoration, ExecutionModel, Op, StorageClass};

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Variable {
    /// Nothing writes it while the shader runs.
    pub read_only: bool,
    /// The shader cannot store through it.
    pub never_stored: bool,
    /// It is `Aliased`, or has a binding while all of those are said to overlap.
    pub declared_aliased: bool,
    /// It may overlap another variable in any way: it is declared so, or shares its binding.
    pub aliased: bool,
    /// It may be the same buffer or image as another that has this, and one of them is written.
    pub in_place: bool,
    /// It is `Volatile` or `Coherent` in some part, or a built-in that changes.
    pub volatile: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Variables {
    pub facts: SideMap<Global, Variable>,
    /// Types with a `Volatile` or `Coherent` member at any depth.
    pub volatile_types: EntitySet<Global>,
    /// The `NonWritable` members of structs. A block may have too many to search at each access.
    pub non_writable_members: FxHashSet<(Global, u32)>,
    pub any_volatile: bool,
    /// Even a `Function` pointer of unknown origin may be volatile.
    pub any_volatile_local: bool,
    /// Some variable holds a logical pointer, so a callee can reach more than its arguments.
    pub any_holds_pointer: bool,
    pub any_declared_aliased: bool,
    /// It stands for all that may be used in place.
    pub first_in_place: Option<Global>,
    /// An index can choose a descriptor.
    pub any_descriptor_array: bool,
    /// Or else a push constant.
    pub any_to_pick: bool,
    /// The code may run in a fragment shader.
    pub may_have_helpers: bool,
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
    pub fn new(g: &Globals, features: &Features, overlapping_bindings: bool) -> Variables {
        let mut variables = Variables::default();
        let mut all = Vec::new();
        for (global, data) in g.iter() {
            if g.variable_class(global).is_some() {
                all.push(global);
            } else if data.ty.is_none() {
                for annotation in &data.annotations {
                    if is_volatile(annotation) {
                        variables.volatile_types.insert(global);
                        variables.any_volatile = true;
                    } else if annotation.kind == Decoration::NonWritable {
                        let member = annotation.member.map(|member| (global, member));
                        variables.non_writable_members.extend(member);
                    }
                }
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
            facts.never_stored = is_never_stored(g, variable);
            facts.declared_aliased = is_aliased(g, variable)
                || (overlapping_bindings && g.has_decoration(variable, Decoration::Binding));
            facts.aliased = facts.declared_aliased;
            variables.any_declared_aliased |= facts.declared_aliased;
            variables.any_descriptor_array |= holds_descriptors(g, variable);
            variables.any_to_pick |= variables.any_descriptor_array
                || g.variable_class(variable) == Some(StorageClass::PushConstant);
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
        variables.find_in_place(g, &all, StorageKind::Buffer);
        variables.find_in_place(g, &all, StorageKind::Image);
        for variable in all {
            let is_buffer = matches!(
                g.variable_class(variable),
                Some(StorageClass::Uniform | StorageClass::StorageBuffer)
            );
            let facts = &mut variables.facts[variable];
            let is_exposed = is_buffer && (facts.aliased || facts.in_place);
            facts.read_only = facts.never_stored && !facts.volatile && !is_exposed;
        }
        // A library's functions can be linked into any stage.
        variables.may_have_helpers = features.structured
            && (g.entry_points.iter().any(|entry| entry.model == ExecutionModel::Fragment)
                || g.has_capability(Capability::Linkage));
        variables
    }

    /// GLSL lets variables without `restrict` be one object, and glslang writes no `Aliased` for them.
    fn find_in_place(&mut self, g: &Globals, all: &[Global], kind: StorageKind) {
        let is_candidate = |&variable: &Global| {
            StorageKind::of(g, variable) == Some(kind)
                && !is_wholly(g, variable, Decoration::Restrict)
        };
        let candidates: Vec<Global> = all.iter().copied().filter(is_candidate).collect();
        let is_written = |&variable: &Global| !is_wholly(g, variable, Decoration::NonWritable);
        if candidates.len() > 1 && candidates.iter().any(is_written) {
            self.first_in_place.get_or_insert(candidates[0]);
            candidates.into_iter().for_each(|variable| self.facts[variable].in_place = true);
        }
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

/// The resources that a shader can write.
#[derive(Clone, Copy, PartialEq, Eq)]
enum StorageKind {
    Buffer,
    Image,
}

impl StorageKind {
    fn of(g: &Globals, variable: Global) -> Option<StorageKind> {
        /// The `Sampled` operand of an image type that is read and written.
        const STORAGE: u32 = 2;
        let element = element_type(g, variable);
        match g.variable_class(variable)? {
            StorageClass::StorageBuffer => Some(StorageKind::Buffer),
            StorageClass::Uniform if g.has_decoration(element?, Decoration::BufferBlock) => {
                Some(StorageKind::Buffer)
            }
            StorageClass::UniformConstant if g[element?].op == Op::TypeImage => {
                (g[element?].as_type_image().sampled() == STORAGE).then_some(StorageKind::Image)
            }
            _ => None,
        }
    }
}

/// What a variable holds, if it says so.
fn content(g: &Globals, variable: Global) -> Option<Type> {
    match g[variable].op {
        Op::UntypedVariableKHR => g[variable].as_untyped_variable().data_type()?,
        _ => g.pointee(g[variable].ty?),
    }
}

fn element_type(g: &Globals, variable: Global) -> Option<Type> {
    content(g, variable).map(|ty| g.without_arrays(ty))
}

/// Whether it may hold several descriptors. A heap has no type.
fn holds_descriptors(g: &Globals, variable: Global) -> bool {
    match (g.variable_class(variable), content(g, variable)) {
        (Some(StorageClass::UniformConstant), ty) => ty.is_none_or(|ty| {
            matches!(g[ty].op, Op::TypeArray | Op::TypeRuntimeArray | Op::TypeStruct)
        }),
        (Some(StorageClass::Uniform | StorageClass::StorageBuffer), ty) => {
            ty.is_none_or(|ty| g.without_arrays(ty) != ty)
        }
        _ => false,
    }
}

/// Whether the variable has a decoration, or each member of its block has.
fn is_wholly(g: &Globals, variable: Global, kind: Decoration) -> bool {
    let all_members = |block: Type| {
        let marks = g[block].annotations.iter().filter(|annotation| annotation.kind == kind);
        let marked: EntitySet<u32> =
            marks.filter_map(|annotation| annotation.member.filter(|&at| at <= 0xffff)).collect();
        matches!(g.shape(block), Shape::Struct { members } if (0..members.len() as u32).all(|at| marked.contains(at)))
    };
    g.has_decoration(variable, kind) || element_type(g, variable).is_some_and(all_members)
}

/// Whether the variable is `Aliased`, or some member of its block.
fn is_aliased(g: &Globals, variable: Global) -> bool {
    let is_marked =
        |global: Global| g[global].annotations.iter().any(|it| it.kind == Decoration::Aliased);
    is_marked(variable) || element_type(g, variable).is_some_and(|ty| is_marked(ty.global()))
}

fn is_never_stored(g: &Globals, variable: Global) -> bool {
    use StorageClass as S;
    let is_block = |block| g.has_decoration(block, Decoration::Block);
    match g.variable_class(variable) {
        Some(S::UniformConstant | S::Input | S::PushConstant | S::ShaderRecordBufferKHR) => true,
        Some(S::Uniform) if element_type(g, variable).is_some_and(is_block) => true,
        Some(S::Uniform | S::StorageBuffer) => is_wholly(g, variable, Decoration::NonWritable),
        _ => false,
    }
}
