//! Vulkan's rules for the variables of one entry point.

use crate::prelude::*;
use Decoration as D;
use ExecutionModel as M;
use StorageClass as S;

/// The storage classes of which an interface may list one variable.
const SINGLE: [(S, &str); 4] = [
    (S::PushConstant, standalone!("OpVariable-06673")),
    (S::IncomingRayPayloadKHR, standalone!("IncomingRayPayloadKHR-04700")),
    (S::HitAttributeKHR, standalone!("HitAttributeKHR-04702")),
    (S::IncomingCallableDataKHR, standalone!("IncomingCallableDataKHR-04706")),
];

pub(super) fn check(cx: &Cx, entry: &EntryPoint, listed: &[Variable], used: &[Variable]) -> Check {
    let count =
        |variables: &[Variable], class| variables.iter().filter(|it| it.class == class).count();
    let has_banks = cx.has(Capability::PushConstantBanksNV);
    for (class, vuid) in SINGLE.into_iter().skip(usize::from(has_banks)) {
        ensure!(count(listed, class) <= 1, [vuid] "the interface can list only one variable in {class}");
    }
    ensure!(
        has_banks || count(used, S::PushConstant) <= 1,
        [standalone!("OpEntryPoint-06674")] "an entry point can use only one variable in PushConstant"
    );
    let mut builtins = Vec::new();
    for &variable in listed.iter().filter(|it| matches!(it.class, S::Input | S::Output)) {
        stage_variable(cx, entry.model, variable).map_err(|fault| fault.at(variable.inst))?;
        // spirv-val does not look into an array of blocks.
        let block = if cx.is_strict() { variable.resource() } else { variable.ty };
        let members = cx.decorations_with_members(block.id());
        let all = cx.decorations(variable.id()).iter().chain(members);
        builtins.extend(
            all.filter(|it| it.kind == D::BuiltIn).map(|it| (variable.class, BuiltIn(it.value()))),
        );
    }
    if cx.is_strict() && entry.model == M::Fragment {
        interpolation(cx, listed)?;
    }
    builtins.sort_unstable();
    if let Some(&[(class, builtin), _]) = builtins.windows(2).find(|pair| pair[0] == pair[1]) {
        let vuid = if class == S::Input {
            standalone!("OpEntryPoint-09658")
        } else {
            standalone!("OpEntryPoint-09659")
        };
        bail!([vuid] "the interface has the built-in {builtin} twice as an {class}")
    }
    Ok(())
}

/// The inputs of a fragment shader that start in one location are interpolated alike.
fn interpolation(cx: &Cx, listed: &[Variable]) -> Check {
    let mut by_location = rustc_hash::FxHashMap::default();
    for id in listed.iter().filter(|it| it.class == S::Input).map(|it| it.id()) {
        let Some(location) = cx.decoration(id, D::Location) else { continue };
        let kinds = [D::PerVertexKHR, D::Flat, D::NoPerspective, D::Sample, D::Centroid];
        let own = kinds.map(|kind| cx.is_decorated(id, kind));
        ensure!(
            *by_location.entry(location).or_insert(own) == own,
            [standalone!("Input-10604")] "the inputs at location {location} differ in interpolation"
        );
    }
    Ok(())
}

/// An input or an output.
fn stage_variable(cx: &Cx, model: ExecutionModel, variable: Variable) -> Check {
    let (Variable { class, ty, .. }, id) = (variable, variable.id());
    ensure!(
        !ty.contains(Contains::BUFFER_POINTER),
        [standalone!("Input-09557")] "an {class} cannot contain a pointer into PhysicalStorageBuffer"
    );
    for &Decorated { kind, .. } in cx.decorations(id) {
        match (kind, model, class) {
            (D::Flat | D::NoPerspective | D::Sample | D::Centroid, M::Vertex, S::Input) => {
                bail!([standalone!("Flat-06202")] "the input of a vertex shader cannot be {kind}")
            }
            (D::Flat | D::NoPerspective | D::Sample | D::Centroid, M::Fragment, S::Output) => {
                bail!([standalone!("Flat-06201")] "the output of a fragment shader cannot be {kind}")
            }
            (D::Component, ..) => {
                let (models, vuid): (&[M], _) = match class {
                    S::Input => (
                        &[M::TessellationControl, M::TessellationEvaluation, M::Geometry],
                        standalone!("Execution-10584"),
                    ),
                    _ => (
                        &[M::TessellationControl, M::MeshNV, M::MeshEXT],
                        standalone!("Execution-10585"),
                    ),
                };
                // The level for the vertices or primitives does not count.
                let is_nested = ty.is_array() && ty.element().is_array();
                let is_arrayed = models.contains(&model) || cx.is_decorated(id, D::PerVertexKHR);
                strict!(cx, !is_nested || is_arrayed, [vuid] "an array of arrays cannot have a {kind}");
            }
            (D::PerVertexKHR, M::Fragment, _) => ensure!(
                ty.is_array(),
                [standalone!("Input-06778")] "a variable decorated with {kind} must be an array"
            ),
            (D::Index | D::PerVertexKHR, ..) if model != M::Fragment => ensure!(
                !(super::locations::has_locations(model) || cx.is_strict()),
                [if kind == D::Index { "" } else { standalone!("PerVertexKHR-06777") }]
                "{kind} is only for fragment shaders"
            ),
            _ => {}
        }
    }
    // spirv-val overlooks vectors of doubles, arrays and matrices.
    let held = if cx.is_strict() { ty.without_arrays().scalar() } else { ty };
    let is_exact = held.is_ints() || (held.is_float() && held.width() == 64);
    let is_exempt = || {
        cx.is_strict()
            && ty.is_array()
            && [D::PerVertexKHR, D::BuiltIn].iter().any(|&kind| cx.is_decorated(id, kind))
    };
    if (model, class) == (M::Fragment, S::Input) && is_exact && !is_exempt() {
        ensure!(
            cx.is_decorated(id, D::Flat),
            [standalone!("Flat-04744")] "a fragment shader's input of integers or doubles must be Flat"
        );
    }
    Ok(())
}
