//! The locations, components and built-ins of one variable, as Vulkan assigns them.

use smallvec::SmallVec;
use spirula_ir::{Annotation, Global, Globals, Shape, Type, Value};
use spirula_spirv::{BuiltIn, Decoration, ExecutionModel, Op, StorageClass, Views};

/// Devices have 32 to 128 locations. A larger or deeper variable is not taken further apart, which
/// bounds the time for each access.
const MAX_LEAVES: usize = 1024;
const MAX_DEPTH: usize = 16;

/// Where a leaf lies between two stages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Slot {
    /// One component of a location, or two for a scalar of 64 bits.
    Components {
        location: u32,
        first: u32,
        count: u32,
    },
    BuiltIn(BuiltIn),
    /// Anywhere from this location up: it has a length that is not known, or follows one.
    From(u32),
}

/// The decorations that reach a leaf, apart from its place and its names: how it is interpolated,
/// its rate and precision, its `Index` for blending, and how it is captured.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Qualifiers(SmallVec<[(Decoration, Option<u32>); 2]>);

impl Qualifiers {
    pub fn has(&self, kind: Decoration) -> bool {
        self.0.iter().any(|found| found.0 == kind)
    }

    /// Whether transform feedback writes it to a buffer.
    pub fn is_captured(&self) -> bool {
        self.has(Decoration::Offset)
    }

    /// Those that bear on what the next stage gets.
    pub fn without_capture(&self) -> Qualifiers {
        use Decoration as D;
        let bears = |kind| !matches!(kind, D::Offset | D::XfbBuffer | D::XfbStride);
        Qualifiers(self.0.iter().copied().filter(|found| bears(found.0)).collect())
    }
}

/// A scalar, a built-in, or a part whose layout is not known.
#[derive(Clone, Debug)]
pub struct Leaf {
    pub slot: Slot,
    pub ty: Type,
    /// The indices that lead to it within one vertex.
    pub path: SmallVec<[u32; 4]>,
    pub qualifiers: Qualifiers,
}

/// An input or an output.
#[derive(Clone, Debug)]
pub struct StageVariable {
    pub global: Global,
    pub stage: ExecutionModel,
    /// Whether its outermost array is over vertices or primitives, which share their locations.
    pub is_arrayed: bool,
    /// What it holds for one vertex; `None` if it is untyped.
    pub content: Option<Type>,
    pub initializer: Option<Value>,
    /// Depth first, and never empty.
    pub leaves: Vec<Leaf>,
    /// Whether it is used in a way that no access shows, so that it must stay as it is.
    pub escapes: bool,
}

impl StageVariable {
    /// Unless it `is_examined`, it may lie anywhere and counts as escaping.
    pub(super) fn new(
        g: &Globals,
        stage: ExecutionModel,
        global: Global,
        is_examined: bool,
    ) -> StageVariable {
        let pointer = g[global].ty.expect("a variable has a type");
        let whole = g.pointee(pointer).filter(|_| g[global].op == Op::Variable);
        let element = whole.and_then(|ty| one_vertex(g, stage, global, ty));
        let (content, mut walk) = (element.or(whole), Walk::new(g));
        let place = walk.enter(Place::default(), g[global].annotations.iter());
        match content.filter(|_| is_examined) {
            Some(content) => walk.visit(content, &place),
            None => walk.push(place.built_in.map_or(Slot::From(0), Slot::BuiltIn), pointer, &place),
        }
        let (is_arrayed, escapes) = (element.is_some(), whole.is_none() || !is_examined);
        let initializer = whole.and_then(|_| g[global].as_variable().initializer());
        StageVariable {
            global,
            stage,
            is_arrayed,
            content,
            initializer,
            leaves: walk.leaves,
            escapes,
        }
    }

    /// The indices of an access, without that of the vertex.
    pub fn within_vertex<'a, T>(&self, indices: &'a [T]) -> &'a [T] {
        indices.get(usize::from(self.is_arrayed)..).unwrap_or_default()
    }

    /// The leaves that `indices` may lead to or into, each with its number. `None` is any index.
    pub fn leaves_under<'a>(
        &'a self,
        indices: &'a [Option<u32>],
    ) -> impl Iterator<Item = (usize, &'a Leaf)> {
        let indices = self.within_vertex(indices);
        self.leaves.iter().enumerate().filter(move |(_, leaf)| {
            leaf.path.iter().zip(indices).all(|(&own, index)| index.is_none_or(|it| it == own))
        })
    }

    pub fn has_built_ins(&self) -> bool {
        self.leaves.iter().any(|leaf| matches!(leaf.slot, Slot::BuiltIn(_)))
    }

    /// Whether transform feedback needs its declaration. One that is not captured may still be the
    /// one that states the stride of a buffer.
    pub fn is_in_feedback(&self) -> bool {
        let mut all = self.leaves.iter().map(|leaf| &leaf.qualifiers);
        all.any(|qualifiers| qualifiers.is_captured() || qualifiers.has(Decoration::XfbStride))
    }
}

/// The element of an array that is over vertices or primitives.
fn one_vertex(g: &Globals, stage: ExecutionModel, variable: Global, ty: Type) -> Option<Type> {
    use ExecutionModel as M;
    let (Shape::Array { element, .. } | Shape::RuntimeArray { element }) = g.shape(ty) else {
        return None;
    };
    let members = &g[g.without_arrays(ty)].annotations;
    let has = |kind| g.has_decoration(variable, kind) || members.iter().any(|it| it.kind == kind);
    let is_input = g.variable_class(variable) == Some(StorageClass::Input);
    let is_arrayed = match stage {
        // It is one leaf, whatever its arrays stand for.
        _ if g.has_decoration(variable, Decoration::BuiltIn) => false,
        M::TessellationControl => !has(Decoration::Patch),
        M::TessellationEvaluation => is_input && !has(Decoration::Patch),
        M::Geometry => is_input,
        M::MeshEXT | M::MeshNV => !is_input,
        M::Fragment => is_input && has(Decoration::PerVertexKHR),
        _ => false,
    };
    is_arrayed.then_some(element)
}

/// What a variable and the members on the way say of a part.
#[derive(Clone, Default)]
struct Place {
    built_in: Option<BuiltIn>,
    component: u32,
    qualifiers: Qualifiers,
}

struct Walk<'a> {
    g: &'a Globals,
    leaves: Vec<Leaf>,
    path: SmallVec<[u32; 4]>,
    /// The next location; a lower bound for it unless `is_exact`.
    location: u32,
    is_exact: bool,
}

impl<'a> Walk<'a> {
    fn new(g: &'a Globals) -> Walk<'a> {
        Walk { g, leaves: Vec::new(), path: SmallVec::new(), location: 0, is_exact: false }
    }

    /// Applies the decorations of a variable or a member.
    fn enter(&mut self, mut place: Place, own: impl Iterator<Item = &'a Annotation>) -> Place {
        for annotation in own {
            match (annotation.kind, annotation.literal()) {
                // Deeper down it would be the same in each element of an array of blocks.
                (Decoration::Location, Some(location)) => {
                    (self.location, self.is_exact) = (location, self.path.len() <= 1)
                }
                (Decoration::Component, Some(component)) => place.component = component % 4,
                (Decoration::BuiltIn, built_in) => place.built_in = built_in.map(BuiltIn),
                (Decoration::UserSemantic | Decoration::UserTypeGOOGLE, _) => {}
                qualifier => place.qualifiers.0.push(qualifier),
            }
        }
        place.qualifiers.0.sort_unstable();
        place.qualifiers.0.dedup();
        place
    }

    fn visit(&mut self, ty: Type, place: &Place) {
        let g = self.g;
        if let Some(built_in) = place.built_in {
            return self.push(Slot::BuiltIn(built_in), ty, place);
        }
        let has_room = self.leaves.len() < MAX_LEAVES && self.path.len() < MAX_DEPTH;
        // The array over views takes no locations, and no pass needs to look into it.
        let is_plain = has_room && !place.qualifiers.has(Decoration::PerViewNV);
        let count = g.member_count(ty).filter(|&count| (1..=MAX_LEAVES as u32).contains(&count));
        match (g.shape(ty), count) {
            (Shape::Int { .. } | Shape::Float { .. }, _) | (Shape::Vector { .. }, Some(_))
                if is_plain && self.is_exact =>
            {
                self.scalars(ty, place)
            }
            (Shape::Array { .. } | Shape::Matrix { .. } | Shape::Struct { .. }, Some(count))
                if is_plain =>
            {
                (0..count).for_each(|index| self.member(ty, index, place))
            }
            _ => {
                self.is_exact = false;
                // What is not looked into may have members that lie lower, or are captured.
                let inner = &g[g.without_arrays(ty)].annotations;
                let stated = inner.iter().filter(|it| it.kind == Decoration::Location);
                let lowest = stated.filter_map(Annotation::literal).fold(self.location, u32::min);
                let members = inner.iter().filter(|it| it.kind == Decoration::Offset);
                let place = self.enter(place.clone(), members);
                self.push(Slot::From(lowest), ty, &place)
            }
        }
    }

    fn member(&mut self, whole: Type, index: u32, place: &Place) {
        let g = self.g;
        let Some(ty) = g.member_type(whole, index) else { return };
        self.path.push(index);
        let own = g[whole].annotations.iter().filter(|it| it.member == Some(index));
        let place = self.enter(place.clone(), own);
        self.visit(ty, &place);
        self.path.pop();
    }

    /// A scalar or a vector starts a location, and one of 64 bits may run on into the next.
    fn scalars(&mut self, ty: Type, place: &Place) {
        let (scalar, length) = self.g.components(ty);
        let count = self.g.scalar_width(scalar).map_or(1, |width| width.div_ceil(32));
        for index in 0..length {
            let at = place.component + index * count;
            let location = self.location.saturating_add(at / 4);
            self.path.extend((scalar != ty).then_some(index));
            self.push(Slot::Components { location, first: at % 4, count }, scalar, place);
            self.path.truncate(self.path.len() - usize::from(scalar != ty));
        }
        self.location =
            self.location.saturating_add((place.component + length * count).div_ceil(4));
    }

    fn push(&mut self, slot: Slot, ty: Type, place: &Place) {
        let (path, qualifiers) = (self.path.clone(), place.qualifiers.clone());
        self.leaves.push(Leaf { slot, ty, path, qualifiers });
    }
}

/// Whether it is an input that makes a fragment shader run once for each sample. For that it need
/// only be listed by the entry point.
pub fn causes_sample_shading(g: &Globals, variable: Global) -> bool {
    let is_per_sample = |annotation: &Annotation| match annotation.kind {
        Decoration::BuiltIn => matches!(
            annotation.literal().map(BuiltIn),
            Some(BuiltIn::SampleId | BuiltIn::SamplePosition)
        ),
        kind => kind == Decoration::Sample,
    };
    is_input_with(g, variable, is_per_sample)
}

/// Whether it is an input that has an effect though no code names it: it causes sample shading, or
/// a geometry shader passes it through to the next stage.
pub fn acts_by_being_listed(g: &Globals, variable: Global) -> bool {
    causes_sample_shading(g, variable)
        || is_input_with(g, variable, |annotation| annotation.kind == Decoration::PassthroughNV)
}

/// Whether it is an input with such a decoration, on itself or on a member of its block.
fn is_input_with(g: &Globals, variable: Global, is_sought: fn(&Annotation) -> bool) -> bool {
    let content = g[variable].ty.and_then(|pointer| g.pointee(pointer));
    g.variable_class(variable) == Some(StorageClass::Input)
        && (g[variable].annotations.iter().any(is_sought)
            || content.is_some_and(|ty| g[g.without_arrays(ty)].annotations.iter().any(is_sought)))
}
