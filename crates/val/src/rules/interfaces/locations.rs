//! Each input and output has a location, and no two share a component of one.

use crate::prelude::*;
use Decoration as D;
use ExecutionModel as M;
use StorageClass as S;
use rustc_hash::FxHashMap;

/// Locations from here on are not tracked, so that a huge array costs nothing. Devices have 32 or so.
const TRACKED: u32 = 4096;

const TILE_IMAGES: &str = standalone!("TileImageEXT-08723");

/// Locations are counted apart for each value of this.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Space {
    class: StorageClass,
    is_patch: bool,
    /// The `Index` of a fragment output, or the `Stream` of a geometry output.
    lane: u32,
}

/// Where a variable or a member starts.
struct Place {
    space: Space,
    location: u32,
    component: u32,
}

/// By location: the components in use, as bits.
#[derive(Default)]
struct Taken(FxHashMap<(Space, u32), u8>);

/// Whether spirv-val checks the locations of this model.
pub(super) fn has_locations(model: ExecutionModel) -> bool {
    matches!(
        model,
        M::Vertex | M::TessellationControl | M::TessellationEvaluation | M::Geometry | M::Fragment
    )
}

pub(super) fn check(cx: &Cx, entry: &EntryPoint, listed: &[Variable]) -> Check {
    let model = entry.model;
    if !(has_locations(model) || (model == M::MeshEXT && cx.is_strict())) {
        return Ok(());
    }
    let mut taken = Taken::default();
    for &variable in listed.iter().filter(|it| it.class == S::TileImageEXT) {
        taken.tile_image(cx, variable).map_err(|fault| fault.at(variable.inst))?;
    }
    for &variable in listed.iter().filter(|it| matches!(it.class, S::Input | S::Output)) {
        if !cx.is_decorated(variable.id(), D::BuiltIn) {
            taken.variable(cx, model, variable).map_err(|fault| fault.at(variable.inst))?;
        }
    }
    Ok(())
}

/// Whether the variable has an outer array, with one element for each vertex.
fn is_arrayed(cx: &Cx, model: ExecutionModel, variable: Variable, is_patch: bool) -> bool {
    match (model, variable.class) {
        (M::TessellationControl, _) | (M::TessellationEvaluation, S::Input) => !is_patch,
        (M::Geometry, S::Input) | (M::MeshEXT, S::Output) => true,
        (M::Fragment, S::Input) => cx.is_decorated(variable.id(), D::PerVertexKHR),
        _ => false,
    }
}

/// The components that a scalar or a vector takes.
fn words(ty: Ty) -> u32 {
    ty.count().clamp(1, 4) * ty.width().div_ceil(32).min(2)
}

impl Taken {
    /// Each image takes the location of one colour attachment.
    fn tile_image(&mut self, cx: &Cx, variable: Variable) -> Check {
        let Some(first) = cx.decoration(variable.id(), D::Location) else {
            bail!([TILE_IMAGES] "a tile image needs a Location")
        };
        let space = Space { class: variable.class, is_patch: false, lane: 0 };
        let count = variable.ty.array_length().unwrap_or(1) as usize;
        (first..TRACKED).take(count).try_for_each(|location| self.mark(space, location, 0xf))
    }
    fn variable(&mut self, cx: &Cx, model: ExecutionModel, variable: Variable) -> Check {
        let get = |kind| cx.decoration(variable.id(), kind);
        let has_streams = model == M::Geometry && cx.has(Capability::GeometryStreams);
        let lane = get(if has_streams { D::Stream } else { D::Index }).unwrap_or(0);
        let space = Space { class: variable.class, is_patch: get(D::Patch).is_some(), lane };
        let is_arrayed = is_arrayed(cx, model, variable, space.is_patch);
        let ty = if is_arrayed { variable.resource() } else { variable.ty };
        let is_block = cx.is_decorated(ty.id(), D::Block);
        if ty.is_struct() && ty.contains(Contains::BUILT_IN) {
            return Ok(());
        }
        if let Some(location) = get(D::Location) {
            let place = Place { space, location, component: get(D::Component).unwrap_or(0) };
            return self.claim(cx, place, ty, false);
        }
        ensure!(is_block, [standalone!("Location-04917")] "an {} that is not a Block needs a Location", variable.class);
        for (at, member) in (0..).zip(ty.members()) {
            let get = |kind| cx.member_decoration(ty.id(), at, kind);
            let Some(location) = get(D::Location) else {
                bail!([standalone!("Location-04919")] "the variable has no Location, so member {at} of {ty} needs one")
            };
            let lane = get(D::Stream).filter(|_| has_streams).unwrap_or(lane);
            let component = get(D::Component).unwrap_or(0);
            self.claim(
                cx,
                Place { space: Space { lane, ..space }, location, component },
                member,
                true,
            )?;
        }
        Ok(())
    }

    /// Gives each scalar and vector in `root` the next location.
    fn claim(&mut self, cx: &Cx, place: Place, root: Ty, is_member: bool) -> Check {
        let Place { space, mut location, component } = place;
        ensure!(
            !root.contains(
                Contains::OPAQUE | Contains::TENSOR | Contains::POINTER | Contains::RUNTIME_ARRAY
            ),
            "the type {root} cannot be given a location"
        );
        let innermost = root.without_arrays();
        let fills_locations = innermost.is_struct() || innermost.is_matrix();
        // From this level of arrays on, spirv-val counts all elements but marks only the first.
        let marked_levels = match is_member {
            _ if fills_locations || cx.is_strict() => usize::MAX,
            true if words(innermost) <= 4 => usize::MAX,
            true => 0,
            false => 1,
        };
        // Each type with the next of its parts to visit.
        let mut stack: smallvec::SmallVec<[(Ty, u64); 4]> = smallvec::smallvec![(root, 0)];
        while let Some((ty, next)) = stack.pop().filter(|_| location < TRACKED) {
            // Nor does it look for members in any array but the outermost.
            let is_seen =
                || cx.is_strict() || stack.iter().skip(1).all(|outer| outer.0.is_struct());
            let has_locations =
                || cx.decorations_with_members(ty.id()).iter().any(|it| it.kind == D::Location);
            ensure!(
                !(next == 0 && has_locations() && is_seen()),
                [standalone!("Location-04918")] "what holds {ty} has a Location, so its members cannot have one"
            );
            let (parts, part) = match ty.op() {
                _ if ty.largest_scalar() == 0 => continue,
                Op::TypeStruct => (ty.args().len() as u64, ty.arg_ty(next as usize)),
                Op::TypeArray => (ty.array_length().unwrap_or(1), ty.element()),
                Op::TypeMatrix => (ty.count().into(), ty.element()),
                _ => {
                    let mask = ((1u32 << words(ty)) - 1) << component.min(3);
                    let is_marked = stack.iter().skip(marked_levels).all(|outer| outer.1 == 1);
                    for part in [mask & 0xf, mask >> 4].into_iter().filter(|&part| part != 0) {
                        if is_marked {
                            self.mark(
                                space,
                                location,
                                if fills_locations { 0xf } else { part as u8 },
                            )?;
                        }
                        location += 1;
                    }
                    continue;
                }
            };
            if next < parts {
                stack.extend([(ty, next + 1), (part, 0)]);
            }
        }
        Ok(())
    }

    fn mark(&mut self, space: Space, location: u32, components: u8) -> Check {
        let taken = self.0.entry((space, location)).or_default();
        let vuid = match space.class {
            S::Input => standalone!("OpEntryPoint-08721"),
            S::Output => standalone!("OpEntryPoint-08722"),
            _ => TILE_IMAGES,
        };
        ensure!(
            *taken & components == 0,
            [vuid] "another {} already has location {location}, component {}",
            space.class,
            (*taken & components).trailing_zeros()
        );
        *taken |= components;
        Ok(())
    }
}
