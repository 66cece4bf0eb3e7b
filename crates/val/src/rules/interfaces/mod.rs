//! Entry points, and the variables that they list and use.

mod feedback;
mod locations;
mod reach;
mod vulkan;

use crate::prelude::*;
use crate::rules::ids::Uses;
use ExecutionModel as M;
use StorageClass as S;
use reach::Reach;
use rustc_hash::FxHashSet;
use spirula_graph::EntitySet;

/// The rules of an `OpEntryPoint` that need nothing from its call tree.
pub(crate) fn entry_point(cx: &Cx, entry: &EntryPoint) -> Check {
    let id = entry.function;
    let Some(function) = cx.def(id).filter(|def| def.op() == Op::Function) else {
        bail!("the entry point %{id} is not a function")
    };
    let vuid = cx.vuid(standalone!("None-04633"));
    ensure!(cx.result_type(function).is_void(), [vuid] "the entry point %{id} must return void");
    ensure!(
        entry.model == M::Kernel || cx.ty(function.as_function().function_type()).args().len() <= 1,
        [vuid] "the entry point %{id} cannot have parameters"
    );
    ensure!(cx.linkage(id).is_none(), "the entry point %{id} cannot have LinkageAttributes");
    ensure!(
        !(cx.is_vulkan() && cx.has(Capability::TileShadingQCOM)) || matches!(entry.model, M::GLCompute | M::Fragment),
        [standalone!("TileShadingQCOM-10686")] "the capability TileShadingQCOM is for compute and fragment shaders"
    );
    Ok(())
}

pub(crate) fn check_module(cx: &Cx, uses: &Uses, report: &mut Report) {
    report.add_global(entry_points_together(cx));
    let (mut lists, reach) = (Lists::default(), Reach::new(cx, uses));
    for entry in &cx.entry_points {
        let outcome = lists.collect(cx, entry, &reach).and_then(|()| {
            workgroup_blocks(cx, &lists.listed)?;
            lists.listed.iter().try_for_each(|&it| {
                listed_variable(cx, entry.model, it).map_err(|fault| fault.at(it.inst))
            })?;
            if cx.is_vulkan() {
                vulkan::check(cx, entry, &lists.listed, &lists.used)?;
                locations::check(cx, entry, &lists.listed)?;
                feedback::check(cx, &lists.listed)?;
            }
            let payloads = lists.listed.iter().filter(|it| it.class == S::TaskPayloadWorkgroupEXT);
            ensure!(
                payloads.count() <= 1,
                "an entry point can have only one variable in TaskPayloadWorkgroupEXT"
            );
            Ok(())
        });
        report.add(entry.inst, outcome);
    }
}

fn entry_points_together(cx: &Cx) -> Check {
    ensure!(
        !cx.entry_points.is_empty() || cx.has_any(&[Capability::Linkage, Capability::GraphARM]),
        "a module without the capability Linkage needs an OpEntryPoint"
    );
    if cx.entry_points.len() == 1 {
        return Ok(());
    }
    let mut names = FxHashSet::default();
    for entry in cx.entry_points.iter().filter(|entry| entry.inst.op() == Op::EntryPoint) {
        if !names.insert((entry.model, entry.name)) {
            return Err(fault!("two {} entry points have this name", entry.model).at(entry.inst));
        }
    }
    let has = |models: [M; 2]| cx.entry_points.iter().any(|entry| models.contains(&entry.model));
    ensure!(
        !(has([M::TaskEXT, M::MeshEXT]) && has([M::TaskNV, M::MeshNV])),
        [cx.vuid(standalone!("MeshEXT-07102"))] "a module cannot mix the EXT and the NV task and mesh models"
    );
    Ok(())
}

/// The variables of one entry point, each once.
#[derive(Default)]
struct Lists<'a> {
    listed: Vec<Variable<'a>>,
    /// By its call tree.
    used: Vec<Variable<'a>>,
}

impl<'a> Lists<'a> {
    fn collect(&mut self, cx: &'a Cx<'a>, entry: &EntryPoint, reach: &Reach<'a>) -> Check {
        let lists_all = cx.is_version_from(4);
        let is_interface = |class| {
            if lists_all { class != S::Function } else { matches!(class, S::Input | S::Output) }
        };
        let mut is_listed = EntitySet::<u32>::default();
        self.listed.clear();
        for &id in entry.interface {
            let Some(variable) = Variable::with_id(cx, id) else {
                bail!("the interface %{id} is not a variable")
            };
            ensure!(
                is_interface(variable.class),
                "in SPIR-V {}, the interface cannot list %{id}, which is in the storage class {}",
                cx.version,
                variable.class
            );
            if is_listed.insert(variable.inst.index() as u32) {
                self.listed.push(variable);
            } else {
                ensure!(!lists_all, "the interface lists %{id} twice");
            }
        }
        self.used = reach.variables(entry);
        for variable in self.used.iter().filter(|variable| is_interface(variable.class)) {
            ensure!(
                is_listed.contains(variable.inst.index() as u32),
                "the entry point uses %{}, but its interface does not list it",
                variable.id()
            );
        }
        Ok(())
    }
}

fn listed_variable(cx: &Cx, model: ExecutionModel, variable: Variable) -> Check {
    let Variable { class, ty, .. } = variable;
    let has = |kind| cx.is_decorated(variable.id(), kind);
    let per_primitive = match model {
        M::MeshEXT => S::Output,
        // spirv-val does not hold the modules of NVIDIA's older extension to this.
        M::Fragment if cx.has(Capability::MeshShadingEXT) || cx.is_strict() => S::Input,
        _ => class,
    };
    ensure!(
        class == per_primitive || !has(Decoration::PerPrimitiveEXT),
        "in the execution model {model}, only an {per_primitive} can be PerPrimitiveEXT"
    );
    if !ty.is_struct() {
        return Ok(());
    }
    ensure!(
        ty.is_block() || !ty.contains(Contains::BUILT_IN),
        [cx.vuid(standalone!("Location-04919"))] "{ty} has built-in members, so it must be a Block"
    );
    ensure!(
        !matches!(class, S::Input | S::Output) || cx.has(Capability::MeshShadingNV)
            || (class == S::Output && cx.has(Capability::TransformFeedback))
            || !cx.decorations_with_members(ty.id()).iter().any(|it| it.kind == Decoration::Offset),
        [cx.vuid(standalone!("Offset-04716"))] "the members of an {class} can have offsets only for transform feedback"
    );
    Ok(())
}

/// Workgroup variables that are blocks all start at one address.
fn workgroup_blocks(cx: &Cx, listed: &[Variable]) -> Check {
    let shared = listed.iter().filter(|variable| variable.class == S::Workgroup);
    let blocks =
        shared.clone().filter(|variable| cx.is_decorated(variable.ty.id(), Decoration::Block));
    if cx.has(Capability::Shader) {
        for variable in shared.clone().filter(|variable| variable.inst.op() != Op::Variable) {
            ensure!(
                variable.ty.is_block(),
                "the untyped Workgroup variable %{} must be a Block",
                variable.id()
            );
        }
    }
    let count = blocks.clone().count();
    if count == 0 {
        return Ok(());
    }
    ensure!(
        cx.has(Capability::WorkgroupMemoryExplicitLayoutKHR),
        "a Block in the storage class Workgroup needs the capability WorkgroupMemoryExplicitLayoutKHR"
    );
    if !cx.has(Capability::UntypedPointersKHR) {
        ensure!(
            count == shared.count(),
            "either all Workgroup variables of an entry point are blocks, or none is"
        );
        for variable in blocks.filter(|_| count > 1) {
            ensure!(
                cx.is_decorated(variable.id(), Decoration::Aliased),
                "%{} is one of several Workgroup blocks, so it must be Aliased",
                variable.id()
            );
        }
    }
    Ok(())
}
