//! The decorations, sizes and indexes that some built-ins need. spirv-val checks none of this.

use super::held_by;
use super::table::vuid;
use crate::operation::*;
use crate::rules::ids::Uses;
use crate::rules::scopes::RAY_MODELS;
use BuiltIn as B;
use Decoration as D;
use ExecutionModel as M;

pub(super) fn check_module(cx: &Cx, uses: &Uses, report: &mut Report) {
    for it in cx.all_decorations() {
        report.add(cx.module.inst(it.inst as usize), decoration(cx, it));
    }
    for entry in &cx.entry_points {
        report.add(entry.inst, viewports(cx, entry).and_then(|()| sizes(cx, entry)));
    }
    if cx.has_any(&[Capability::PerViewAttributesNV, Capability::MeshShadingNV]) {
        for inst in cx.module.insts() {
            report.add(inst, Chain::new(cx, inst).map_or(Ok(()), |it| view_index(cx, &it)));
        }
    }
    if cx.has(Capability::VulkanMemoryModel) {
        for load in cx.module.insts().filter(|inst| inst.op() == Op::Load) {
            let is_volatile = load.as_load().memory_access().contains(MemoryAccess::Volatile);
            let variable =
                cx.def(cx.root(load.as_load().pointer())).filter(|it| it.index() < cx.globals_end);
            let outcome = variable.map_or(Ok(()), |it| changing(cx, load, it, is_volatile));
            report.add(load, outcome);
        }
    } else {
        for it in uses.all() {
            let [user, variable] = [it.user, it.variable].map(|at| cx.module.inst(at as usize));
            let is_volatile = cx.is_decorated(variable.result_id(), D::Volatile);
            report.add(user, changing(cx, user, variable, is_volatile));
        }
    }
}

fn decoration(cx: &Cx, it: &Decorated) -> Check {
    let get = |kind| match it.member {
        Some(member) => cx.member_decoration(it.target, member, kind),
        None => cx.decoration(it.target, kind),
    };
    ensure!(
        it.kind != D::ViewportRelativeNV || get(D::BuiltIn) == Some(B::Layer.0),
        [standalone!("ViewportRelativeNV-04672")] "ViewportRelativeNV is only for the built-in Layer"
    );
    let is_tiled = |entry| cx.has_mode(entry, ExecutionMode::TileShadingRateQCOM);
    ensure!(
        (it.kind, B(it.value())) != (D::BuiltIn, B::WorkgroupSize) || !cx.is_constant(it.target) || !cx.entry_points.iter().any(is_tiled),
        [vuid!(WorkgroupSize "10635")] "with TileShadingRateQCOM, WorkgroupSize must be an input"
    );
    let vuid = match (it.kind, B(it.value())) {
        (D::BuiltIn, B::ClipDistancePerViewNV) => vuid!(ClipDistancePerViewNV "04194"),
        (D::BuiltIn, B::CullDistancePerViewNV) => vuid!(CullDistancePerViewNV "04203"),
        (D::BuiltIn, B::LayerPerViewNV) => vuid!(LayerPerViewNV "04279"),
        _ => return Ok(()),
    };
    ensure!(super::has_also(cx, it, D::PerViewNV), [vuid] "{it} must be decorated with PerViewNV");
    Ok(())
}

/// Only variables count: a block declares all its members, whichever of them are used.
fn viewports(cx: &Cx, entry: &EntryPoint) -> Check {
    let has = |builtin: B| {
        entry.interface.iter().any(|&id| cx.decoration(id, D::BuiltIn) == Some(builtin.0))
    };
    ensure!(
        !(has(B::ViewportIndex) && has(B::ViewportMaskNV)),
        [standalone!("ViewportMaskNV-04674")] "ViewportIndex and ViewportMaskNV exclude each other"
    );
    let held = entry.interface.iter().filter_map(|&id| cx.def(id)).flat_map(|it| held_by(cx, it));
    let mut builtins = held.map(|it| B(it.value()));
    ensure!(
        !entry.interface.iter().any(|&id| cx.is_decorated(id, D::ViewportRelativeNV))
            || builtins.any(|it| matches!(it, B::ViewportIndex | B::ViewportMaskNV)),
        [standalone!("ViewportRelativeNV-04673")] "ViewportRelativeNV needs ViewportIndex or ViewportMaskNV"
    );
    Ok(())
}

fn sizes(cx: &Cx, entry: &EntryPoint) -> Check {
    use ExecutionMode as E;
    let primitives = cx
        .mode(entry, E::OutputPrimitivesEXT)
        .map(|mode| u64::from(mode.arg(view::ExecutionMode::PARAMETERS)));
    let (corners, indices_vuid) = match () {
        _ if cx.has_mode(entry, E::OutputPoints) => (1, vuid!(PrimitiveIndicesNV "04342")),
        _ if cx.has_mode(entry, E::OutputLinesEXT) => (2, vuid!(PrimitiveIndicesNV "04343")),
        _ => (3, vuid!(PrimitiveIndicesNV "04344")),
    };
    for &id in entry.interface {
        let ty = cx.type_of(id).pointee();
        match cx.decoration(id, D::BuiltIn).map(B) {
            Some(B::PrimitiveIndicesNV) => ensure!(
                ty.array_length().zip(primitives).is_none_or(|(length, count)| length == count * corners),
                [indices_vuid] "%{id} must have {corners} indices for each primitive"
            ),
            Some(B::ViewportMaskPerViewNV) => ensure!(
                ty.element().is_array() || ty.array_length() <= Some(32),
                [vuid!(ViewportMaskPerViewNV "04415")] "%{id} can have at most 32 views"
            ),
            _ => {}
        }
    }
    Ok(())
}

/// The innermost array of some built-ins has one element for each view.
fn view_index(cx: &Cx, chain: &Chain) -> Check {
    let (mut ty, mut builtin) = (chain.base_type, cx.decoration(chain.base, D::BuiltIn));
    for &index in chain.indexes {
        let vuid = match builtin.map(B) {
            Some(B::PositionPerViewNV) => Some(vuid!(PositionPerViewNV "04326")),
            Some(B::ViewportMaskPerViewNV) => Some(vuid!(ViewportMaskPerViewNV "04417")),
            _ => None,
        };
        if let Some(vuid) = vuid.filter(|_| ty.is_array() && !ty.element().is_array()) {
            ensure!(cx.is_constant(index), [vuid] "the index %{index} of a view must be constant");
        }
        ty = match cx.int_constant(index).filter(|_| ty.is_struct()) {
            Some(member) => {
                builtin = cx.member_decoration(ty.id(), member as u32, D::BuiltIn);
                ty.arg_ty(member as usize)
            }
            None => ty.element(),
        };
    }
    Ok(())
}

/// Ray tracing may move an invocation to another subgroup, and a reported hit shortens the ray.
fn changing(cx: &Cx, user: Inst, variable: Inst, is_volatile: bool) -> Check {
    let vuid = match cx.has(Capability::VulkanMemoryModel) {
        true => standalone!("VulkanMemoryModel-04679"),
        false => standalone!("VulkanMemoryModel-04678"),
    };
    for builtin in held_by(cx, variable).map(|it| B(it.value())) {
        let follows_subgroup = (B::SubgroupEqMask..=B::SubgroupLtMask).contains(&builtin)
            || matches!(
                builtin,
                B::SMIDNV | B::WarpIDNV | B::SubgroupSize | B::SubgroupLocalInvocationId
            );
        let changes = |model: &M| match builtin {
            B::RayTmaxKHR => *model == M::IntersectionKHR,
            _ => follows_subgroup && *model != M::AnyHitKHR && RAY_MODELS.contains(model),
        };
        ensure!(
            is_volatile || !cx.models(user).iter().any(changes),
            [vuid] "the built-in {builtin} can change here, so it must be read as Volatile"
        );
    }
    Ok(())
}
