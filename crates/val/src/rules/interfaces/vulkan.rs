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
        let members = cx.decorations_with_members(variable.resource().id());
        let all = cx.decorations(variable.id()).iter().chain(members);
        builtins.extend(
            all.filter(|it| it.kind == D::BuiltIn).map(|it| (variable.class, BuiltIn(it.value()))),
        );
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
            (D::PerPrimitiveEXT, M::MeshEXT, S::Input)
            | (D::PerPrimitiveEXT, M::Fragment, S::Output) => {
                bail!("in the execution model {model}, an {class} cannot be {kind}")
            }
            (D::Index, ..) => ensure!(
                model == M::Fragment,
                "only the outputs of a fragment shader can have an Index"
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
