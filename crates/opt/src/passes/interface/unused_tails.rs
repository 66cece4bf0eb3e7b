//! Shortens inputs and outputs to the last element or member that the code uses.
//!
//! An array is shortened only where no shader is on the other side: that one may index it with a
//! variable, and so could not follow.

use crate::prelude::*;
use crate::tools::global_pointers::Pointers;
use crate::tools::variables;
use spirula_analysis::interface::{Access, Interface, Leaf, StageVariable, causes_sample_shading};
use spirula_spirv::ExecutionModel;
use std::collections::BTreeMap;

/// The inputs of later stages must go on matching the outputs of the stage before, so they stay.
pub fn shorten_vertex_inputs(module: &mut Module, context: &mut Context) -> Result<(), Refusal> {
    let is_vertex = |entry: &EntryPoint| entry.model == ExecutionModel::Vertex;
    if module.globals.entry_points.iter().all(is_vertex) {
        shorten(module, context, StorageClass::Input);
    }
    Ok(())
}

pub fn shorten_inputs(module: &mut Module, context: &mut Context) -> Result<(), Refusal> {
    shorten(module, context, StorageClass::Input);
    Ok(())
}

pub fn shorten_outputs(module: &mut Module, context: &mut Context) -> Result<(), Refusal> {
    shorten(module, context, StorageClass::Output);
    Ok(())
}

fn shorten(module: &mut Module, context: &Context, class: StorageClass) {
    if context.options.preserve_interface {
        return;
    }
    let (interface, g) = (Interface::new(module, class), &mut module.globals);
    let mut shortened = BTreeMap::new();
    for (variable, accesses) in interface.variables.iter().zip(interface.accesses_by_variable()) {
        let Some(content) = variable.content.filter(|&ty| may_shorten(g, variable, ty)) else {
            continue;
        };
        let needed = needed_length(variable, &accesses);
        if g.member_count(content).is_some_and(|length| needed < length) {
            shortened.insert(variable.global, (variable.is_arrayed, content, needed));
        }
    }
    // A pointer to one vertex's whole block would keep the old type.
    for f in &mut module.functions {
        let pointers = Pointers::find(f, |variable| shortened.contains_key(&variable));
        pointers.used.iter().for_each(|(at, _)| at.redirect(f, g, at.root, &at.path));
        pointers.sweep(f);
    }
    for (&variable, &(is_arrayed, content, length)) in &shortened {
        let mut ty = truncated(g, content, length);
        if let Some(whole) = variables::content(g, variable).filter(|_| is_arrayed) {
            ty = variables::with_element(g, whole, ty);
        }
        variables::set_content(g, variable, ty);
    }
}

fn may_shorten(g: &Globals, variable: &StageVariable, content: Type) -> bool {
    let faces_no_shader = matches!(
        (variable.stage, g.variable_class(variable.global)),
        (ExecutionModel::Vertex, Some(StorageClass::Input))
            | (ExecutionModel::Fragment, Some(StorageClass::Output))
    );
    let has_shape = match g.shape(content) {
        Shape::Array { .. } => faces_no_shader && !variable.has_built_ins(),
        Shape::Struct { .. } => true,
        _ => false,
    };
    // These give a member a meaning without any code.
    let is_passed_through = |leaf: &Leaf| leaf.qualifiers.has(Decoration::PassthroughNV);
    let is_pinned = variable.escapes
        || variable.is_in_feedback()
        || variable.initializer.is_some()
        || causes_sample_shading(g, variable.global)
        || variable.leaves.iter().any(is_passed_through);
    has_shape && !is_pinned
}

/// At least 1, since an array cannot be empty.
fn needed_length(variable: &StageVariable, accesses: &[&Access]) -> u32 {
    let needs = |access: &&Access| match variable.within_vertex(&access.indices) {
        [Some(index), ..] => index.saturating_add(1),
        _ => u32::MAX,
    };
    accesses.iter().map(needs).max().unwrap_or(1)
}

/// An array or a struct with only its first members.
fn truncated(g: &mut Globals, ty: Type, length: u32) -> Type {
    if let Shape::Array { element, .. } = g.shape(ty) {
        let length = g.u32_constant(length);
        return g.intern_type(Op::TypeArray, &[element.operand(), length]);
    }
    let mut data = g[ty].clone();
    data.args.truncate(length as usize);
    data.annotations.retain(|annotation| annotation.member.is_none_or(|member| member < length));
    data.member_names.retain(|name| name.0 < length);
    g.add_type(data)
}
