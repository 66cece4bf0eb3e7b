//! Which places may be the same memory.
//!
//! | Two variables | Overlap |
//! |---|---|
//! | one is `Aliased` or shares its binding | in any way |
//! | storage buffers, or storage images, without `Restrict` | *in place*: as one, from one start |
//! | any others | never |

use super::offsets::{IndexPairs, compare_offsets};
use super::variables::Variables;
use super::{Address, Effect, Legality, Root};
use spirula_ir::{Function, Global, Globals, Inst, Value, ViewsAt};
use spirula_spirv::{Op, StorageClass};

/// How many definitions of an image are followed back to its variable. Front ends write a load and
/// one combination; the rest is room for copies.
const MAX_HANDLE_DEPTH: usize = 8;

fn is_buffer(class: StorageClass) -> bool {
    use StorageClass as S;
    matches!(
        class,
        S::Uniform
            | S::StorageBuffer
            | S::PhysicalStorageBuffer
            | S::CrossWorkgroup
            | S::DeviceOnlyINTEL
            | S::HostOnlyINTEL
    )
}

/// Whether the two storage classes can name the same memory.
fn classes_overlap(a: StorageClass, b: StorageClass) -> bool {
    a == b || [a, b].contains(&StorageClass::Generic) || (is_buffer(a) && is_buffer(b))
}

/// The variable that an image or a sampled image was loaded from.
fn variable_of(f: &Function, g: &Globals, mut image: Value) -> Option<Global> {
    for _ in 0..MAX_HANDLE_DEPTH {
        let def = image.local()?;
        match f.op(def) {
            Op::SampledImage | Op::Image | Op::CopyObject => image = f.arg(def, 0),
            Op::Load => {
                let address = Address::of(f, g, f.as_load(def).pointer());
                let is_descriptor = address.class == StorageClass::UniformConstant;
                return address.root.value().global().filter(|_| is_descriptor);
            }
            _ => return None,
        }
    }
    None
}

impl Legality {
    /// As if every variable with a binding were `Aliased`. Call it before any function is summarized.
    pub fn with_overlapping_bindings(self, g: &Globals) -> Legality {
        Legality { variables: Variables::new(g, &self.features, true), ..self }
    }

    /// Whether anything derived from one root may overlap anything derived from another, different
    /// one.
    pub fn roots_may_alias(&self, a: &Address, b: &Address) -> bool {
        classes_overlap(a.class, b.class)
            && match (a.root, b.root) {
                (Root::Unknown(_), _) | (_, Root::Unknown(_)) => true,
                (Root::Local(_), _) | (_, Root::Local(_)) => false,
                (Root::Global(ours), Root::Global(theirs)) => {
                    let [ours, theirs] = [ours, theirs].map(|it| self.variables.facts[it]);
                    ours.aliased || theirs.aliased || (ours.in_place && theirs.in_place)
                }
                _ => true,
            }
    }

    /// Whether the roots are two variables that overlap only if they are one, used in place.
    pub fn may_be_in_place(&self, a: &Address, b: &Address) -> bool {
        let is_candidate = |root| {
            matches!(root, Root::Global(variable) if {
                let facts = self.variables.facts[variable];
                facts.in_place && !facts.aliased
            })
        };
        a.root != b.root && is_candidate(a.root) && is_candidate(b.root)
    }

    /// For buffers that [`Legality::may_be_in_place`]: the positions of indices in the two paths
    /// that must be equal for the places to overlap. `None` if they never do.
    pub fn matching_indices(
        &self,
        f: &Function,
        g: &Globals,
        a: &Address,
        b: &Address,
    ) -> Option<IndexPairs> {
        compare_offsets(f, g, [a, b])
    }

    /// One root for all that may overlap `root`, if there is a set of variables that overlap no
    /// others. It is the root itself for most.
    pub fn alias_group(&self, root: Root) -> Option<Root> {
        match root {
            Root::Local(_) => Some(root),
            Root::Global(variable) => match self.variables.facts[variable] {
                facts if facts.aliased => None,
                facts if facts.in_place => self.variables.first_in_place.map(Root::Global),
                _ => Some(root),
            },
            Root::Parameter(_) | Root::Unknown(_) => None,
        }
    }

    /// Whether two addresses may overlap. Only constant indices tell places apart, so the answer
    /// holds across loop iterations too, as long as an unknown root is the same in them.
    pub fn may_alias(&self, f: &Function, g: &Globals, a: &Address, b: &Address) -> bool {
        let differ = |a: Value, b: Value| {
            a != b && matches!((g.int_value(a), g.int_value(b)), (Some(a), Some(b)) if a != b)
        };
        if a.root != b.root {
            let may_meet = |pairs: IndexPairs| {
                !pairs.iter().any(|&(ours, theirs)| differ(a.path[ours], b.path[theirs]))
            };
            return self.roots_may_alias(a, b)
                && (!self.may_be_in_place(a, b)
                    || compare_offsets(f, g, [a, b]).is_some_and(may_meet));
        }
        // Two descriptors of one array are like two variables.
        let (depth, pairs) = (a.descriptor_depth(f, g), || a.path.iter().zip(&b.path));
        let is_one = || pairs().take(depth).all(|(a, b)| a == b && a.local().is_none());
        (depth > 0 && self.is_declared_aliased(a.root.value().global()) && !is_one())
            || !pairs().skip(depth).any(|(&a, &b)| differ(a, b))
    }

    /// Whether a variable is `Aliased`; for an unknown one, whether any is.
    fn is_declared_aliased(&self, variable: Option<Global>) -> bool {
        self.variables.any_declared_aliased
            && variable.is_none_or(|variable| self.variables.facts[variable].declared_aliased)
    }

    /// Whether some texel may be memory that a pointer reaches.
    pub fn texels_may_be_buffers(&self) -> bool {
        self.variables.any_declared_aliased
    }

    /// Whether the image that `inst` reads or writes may overlap `address`. Sharing a binding is not
    /// enough for that: one descriptor is never both an image and a buffer.
    pub fn texels_overlap(&self, f: &Function, g: &Globals, inst: Inst, address: &Address) -> bool {
        self.texels_may_be_buffers()
            && is_buffer(address.class)
            && (self.is_declared_aliased(address.root.value().global())
                || self.is_declared_aliased(variable_of(f, g, f.arg(inst, 0))))
    }

    /// Whether it samples or fetches from an `Aliased` image, whose texels a store may change.
    #[inline]
    pub(super) fn samples_written_texels(&self, f: &Function, g: &Globals, inst: Inst) -> bool {
        use Op::*;
        // No store changes the size of an image, and a derivative has none.
        let reads_texels = || {
            let first = f.args(inst).first().and_then(|&image| f.type_of(g, image));
            first.is_some_and(|ty| matches!(g[ty].op, TypeImage | TypeSampledImage))
                && !matches!(f.op(inst), ImageQuerySize | ImageQuerySizeLod | ImageQueryLod)
                && !matches!(f.op(inst), ImageQueryLevels | ImageQuerySamples)
                && !matches!(f.op(inst), ImageQueryFormat | ImageQueryOrder)
        };
        self.variables.any_declared_aliased
            && matches!(self.effect(f, g, inst), Effect::Sample | Effect::Quad)
            && reads_texels()
            && self.is_declared_aliased(variable_of(f, g, f.arg(inst, 0)))
    }
}
