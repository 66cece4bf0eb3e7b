//! Vulkan's rules for built-in variables.
//!
//! A built-in's storage class and most types are checked where it is declared. Its models are
//! checked where a function uses it, since a module may declare more than an entry point uses.

mod companions;
mod mesh;
mod table;

use crate::operation::*;
use crate::rules::ids::Uses;
use spirula_graph::EntitySet;
use table::{rule, stage, vuid};

pub(crate) fn check_module(cx: &Cx, uses: &Uses, report: &mut Report) {
    if !cx.is_vulkan() {
        return;
    }
    let earlier = report.count();
    for decorated in cx.all_decorations().iter().filter(|it| it.kind == Decoration::BuiltIn) {
        if let Some(target) = cx.def(decorated.target).filter(|def| def.op() != Op::DecorationGroup)
        {
            report.add(target, check_declaration(cx, target, decorated));
        }
    }
    for inst in
        cx.globals().filter(|inst| matches!(inst.op(), Op::Variable | Op::UntypedVariableKHR))
    {
        for decorated in held_by(cx, inst) {
            report.add(inst, check_storage_class(cx, inst, BuiltIn(decorated.value())));
        }
    }
    if report.count() > earlier {
        return;
    }
    for it in uses.all() {
        let user = cx.module.inst(it.user as usize);
        report.add(user, check_use(cx, user, cx.module.inst(it.variable as usize)));
    }
    let mut used = None;
    for entry in cx.entry_points.iter().filter(|entry| entry.model == ExecutionModel::MeshEXT) {
        let used = used.get_or_insert_with(|| {
            let mut used = EntitySet::default();
            uses.all().iter().for_each(|it| _ = used.insert(it.variable));
            used
        });
        report.add(entry.inst, mesh::check(cx, entry, used));
    }
    if cx.is_strict() {
        companions::check_module(cx, uses, report);
    }
}

/// The `BuiltIn` decorations on a global value, and on the members of the block that it points to.
fn held_by<'a>(cx: &'a Cx, global: Inst) -> impl Iterator<Item = &'a Decorated<'a>> {
    let block = cx.result_type(global).pointee().without_arrays();
    let is_interface = global.op() == Op::Variable && has_builtin_member(cx, block);
    let members = if is_interface { cx.decorations_with_members(block.id()) } else { &[] };
    let all = cx.decorations(global.result_id()).iter().chain(members);
    all.filter(|decorated| decorated.kind == Decoration::BuiltIn)
}

/// Whether the variable or member that has a decoration has another as well.
fn has_also(cx: &Cx, decorated: &Decorated, kind: Decoration) -> bool {
    match decorated.member {
        Some(member) => cx.member_decoration(decorated.target, member, kind).is_some(),
        None => cx.is_decorated(decorated.target, kind),
    }
}

/// Either all members of a struct are built-ins or none is, so the first one tells.
fn has_builtin_member(cx: &Cx, ty: Ty) -> bool {
    cx.member_decoration(ty.id(), 0, Decoration::BuiltIn).is_some()
}

/// Outside a block these have one more level of array in a stage that sees many vertices or
/// primitives, so their type is checked where they are used.
fn arrayed_in(cx: &Cx, builtin: BuiltIn) -> table::Stages {
    use BuiltIn as B;
    match builtin {
        B::Position | B::PointSize | B::ClipDistance | B::CullDistance => {
            table::MIDDLE | table::MESH
        }
        B::PositionPerViewNV => table::MIDDLE | table::MESH,
        B::ClipDistancePerViewNV | B::CullDistancePerViewNV | B::LayerPerViewNV => table::MESH,
        B::ViewportMaskNV => table::MESH,
        B::ViewportMaskPerViewNV => table::MIDDLE | table::MESH,
        // spirv-val lets these be arrays in every stage.
        B::PrimitiveId | B::Layer | B::ViewportIndex if !cx.is_strict() => table::ALL,
        B::PrimitiveId | B::Layer | B::ViewportIndex => table::MESH,
        B::PrimitiveShadingRateKHR | B::CullPrimitiveEXT => table::MESH_EXT,
        _ => 0,
    }
}

fn check_type(cx: &Cx, decorated: &Decorated, may_be_arrayed: bool) -> Check {
    let builtin = BuiltIn(decorated.value());
    let (Some(rule), Some(target)) = (rule(cx, builtin), cx.def(decorated.target)) else {
        return Ok(());
    };
    let ty = match decorated.member {
        Some(member) => cx.ty(target.result_id()).arg_ty(member as usize),
        None if target.op() == Op::UntypedVariableKHR => {
            cx.ty(target.arg(view::UntypedVariable::DATA_TYPE))
        }
        None if target.op() == Op::Variable => cx.result_type(target).pointee(),
        None => cx.result_type(target),
    };
    let is_arrayed = may_be_arrayed && decorated.member.is_none() && ty.is_array();
    ensure!(
        rule.shape.holds(ty) || (is_arrayed && rule.shape.holds(ty.element())),
        [rule.type_vuid] "the built-in {builtin} must be {}, not {ty}", rule.shape
    );
    Ok(())
}

fn check_declaration(cx: &Cx, target: Inst, decorated: &Decorated) -> Check {
    use BuiltIn as B;
    let builtin = B(decorated.value());
    ensure!(builtin != B::VertexId, "Vulkan has VertexIndex in place of the built-in VertexId");

    strict!(
        cx,
        rule(cx, builtin).is_some() || table::is_listed_without_rules(builtin),
        [standalone!("BuiltIn-04668")] "Vulkan has no built-in {builtin}"
    );
    if arrayed_in(cx, builtin) == 0 {
        check_type(cx, decorated, false)?;
    }
    match builtin {
        // spirv-val lets an input or an output pass.
        B::SamplerHeapEXT | B::ResourceHeapEXT => ensure!(
            match cx.result_type(target).storage_class() {
                Some(StorageClass::Input | StorageClass::Output) => !cx.is_strict(),
                class => class == Some(StorageClass::UniformConstant),
            },
            [if builtin == B::SamplerHeapEXT { vuid!(SamplerHeapEXT "11239") } else { vuid!(ResourceHeapEXT "11241") }]
            "the built-in {builtin} must be in the storage class UniformConstant"
        ),
        B::TessLevelOuter | B::TessLevelInner => ensure!(
            has_also(cx, decorated, Decoration::Patch),
            [standalone!("TessLevelInner-10880")] "the built-in {builtin} must be decorated with Patch"
        ),
        B::WorkgroupSize
        | B::SubgroupId
        | B::NumSubgroups
        | B::SubgroupSize
        | B::SubgroupLocalInvocationId
        | B::SubgroupEqMask
        | B::SubgroupGeMask
        | B::SubgroupGtMask
        | B::SubgroupLeMask
        | B::SubgroupLtMask => {
            ensure!(decorated.member.is_none(), "the built-in {builtin} cannot be a member");
        }
        _ => {}
    }
    Ok(())
}

fn check_storage_class(cx: &Cx, global: Inst, builtin: BuiltIn) -> Check {
    let (Some(rule), Some(class)) = (rule(cx, builtin), cx.result_type(global).storage_class())
    else {
        return Ok(());
    };
    let (allowed, is_met) = match (rule.inputs, rule.outputs) {
        (_, 0) => ("Input", class == StorageClass::Input),
        (0, _) => ("Output", class == StorageClass::Output),
        _ => ("Input or Output", matches!(class, StorageClass::Input | StorageClass::Output)),
    };
    ensure!(
        is_met,
        [rule.class_vuid] "the built-in {builtin} must be in the storage class {allowed}, not {class}"
    );
    Ok(())
}

fn check_use(cx: &Cx, user: Inst, global: Inst) -> Check {
    let is_input = cx.result_type(global).storage_class() != Some(StorageClass::Output);
    for decorated in held_by(cx, global) {
        let builtin = BuiltIn(decorated.value());
        let Some(rule) = rule(cx, builtin) else { continue };
        for &model in cx.models(user) {
            ensure!(
                stage(model) & (rule.inputs | rule.outputs) != 0,
                [rule.model_vuid] "the execution model {model} has no built-in {builtin}"
            );
            // spirv-val overlooks these two inputs in mesh shaders.
            let overlooked = match builtin {
                BuiltIn::PointSize if !cx.is_strict() => table::MESH,
                BuiltIn::PrimitiveId if !cx.is_strict() => table::MESH & !table::MESH_EXT,
                _ => 0,
            };
            ensure!(
                stage(model) & if is_input { rule.inputs | overlooked } else { rule.outputs } != 0,
                [table::direction_vuid(builtin, is_input, stage(model)).unwrap_or(rule.class_vuid)]
                "in the execution model {model} the built-in {builtin} must be an {}",
                if is_input { "output" } else { "input" }
            );
            check_capabilities(cx, builtin, model)?;
            check_type(cx, decorated, stage(model) & arrayed_in(cx, builtin) != 0)?;
        }
        if builtin == BuiltIn::FragDepth
            && let Some(entry) = cx.entry_point_reaching(user, Concern::LacksDepthReplacing)
        {
            bail!(
                [vuid!(FragDepth "04216")]
                "the entry point %{} uses FragDepth, so it needs the mode DepthReplacing",
                entry.function
            );
        }
    }
    Ok(())
}

/// Some stages gain a built-in only with a capability.
fn check_capabilities(cx: &Cx, builtin: BuiltIn, model: ExecutionModel) -> Check {
    use {Capability as C, ExecutionModel as M};
    let (capabilities, vuid): (&[C], _) = match (builtin, model) {
        (BuiltIn::Layer, M::Vertex | M::TessellationEvaluation) => {
            (&[C::ShaderViewportIndexLayerEXT, C::ShaderLayer], vuid!(Layer "04273"))
        }
        (BuiltIn::ViewportIndex, M::Vertex | M::TessellationEvaluation) => (
            &[C::ShaderViewportIndexLayerEXT, C::ShaderViewportIndex],
            vuid!(ViewportIndex "04405"),
        ),
        (BuiltIn::PrimitiveId, M::Fragment) => (
            &[C::Geometry, C::Tessellation, C::MeshShadingEXT, C::MeshShadingNV],
            "VUID-PrimitiveId-Fragment-04333",
        ),
        _ => return Ok(()),
    };
    ensure!(
        cx.has_any(capabilities),
        [vuid] "in {model} the built-in {builtin} needs one of the capabilities {capabilities:?}"
    );
    Ok(())
}
