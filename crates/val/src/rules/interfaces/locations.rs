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
        let mut ty = variable.ty;
        for has_level in
            [is_arrayed(cx, model, variable, space.is_patch), get(D::PerViewNV).is_some()]
        {
            if has_level && ty.is_array() {
                ty = ty.element();
            }
        }
        let is_block = cx.is_decorated(ty.id(), D::Block);
        if ty.is_struct() && ty.contains(Contains::BUILT_IN) {
            return Ok(());
        }
        if let Some(location) = get(D::Location) {
            return self.claim(cx, space, ty, location, get(D::Component).unwrap_or(0));
        }
        ensure!(is_block, [standalone!("Location-04917")] "an {} that is not a Block needs a Location", variable.class);
        for (at, member) in (0..).zip(ty.members()) {
            let get = |kind| cx.member_decoration(ty.id(), at, kind);
            let Some(location) = get(D::Location) else {
                bail!([standalone!("Location-04919")] "the variable has no Location, so member {at} of {ty} needs one")
            };
            let lane = get(D::Stream).filter(|_| has_streams).unwrap_or(lane);
            self.claim(
                cx,
                Space { lane, ..space },
                member,
                location,
                get(D::Component).unwrap_or(0),
            )?;
        }
        Ok(())
    }

    /// Gives each scalar and vector in `root` the next location.
    fn claim(
        &mut self,
        cx: &Cx,
        space: Space,
        root: Ty,
        mut location: u32,
        component: u32,
    ) -> Check {
        ensure!(
            !root.contains(
                Contains::OPAQUE | Contains::TENSOR | Contains::POINTER | Contains::RUNTIME_ARRAY
            ),
            "the type {root} cannot be given a location"
        );
        // Each type with the next of its parts to visit.
        let mut stack: smallvec::SmallVec<[_; 4]> = smallvec::smallvec![(root, 0)];
        while let Some((ty, next)) = stack.pop().filter(|_| location < TRACKED) {
            ensure!(
                next > 0 || !cx.decorations_with_members(ty.id()).iter().any(|it| it.kind == D::Location),
                [standalone!("Location-04918")] "what holds {ty} has a Location, so its members cannot have one"
            );
            let (parts, part) = match ty.op() {
                _ if ty.largest_scalar() == 0 => continue,
                Op::TypeStruct => (ty.args().len() as u64, ty.arg_ty(next as usize)),
                Op::TypeArray => (ty.array_length().unwrap_or(1), ty.element()),
                Op::TypeMatrix => (ty.count().into(), ty.element()),
                _ => {
                    let words = ty.count().clamp(1, 4) * ty.width().div_ceil(32).min(2);
                    let mask = ((1u32 << words) - 1) << component.min(3);
                    for part in [mask & 0xf, mask >> 4].into_iter().filter(|&part| part != 0) {
                        self.mark(space, location, part as u8)?;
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
