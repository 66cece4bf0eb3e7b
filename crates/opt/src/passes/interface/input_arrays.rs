//! Shortens the input arrays of vertex shaders to the last element that is read.
//!
//! The inputs of later stages must go on matching the outputs of the stage before, so they stay.

use crate::prelude::*;
use crate::tools::global_pointers::Pointers;
use crate::tools::variables;
use spirula_spirv::ExecutionModel;
use std::collections::BTreeMap;

pub fn shorten_input_arrays(module: &mut Module, context: &mut Context) -> Result<(), Refusal> {
    let g = &mut module.globals;
    let is_vertex = |entry: &EntryPoint| entry.model == ExecutionModel::Vertex;
    if context.options.preserve_interface || !g.entry_points.iter().all(is_vertex) {
        return Ok(());
    }
    let array_in = |g: &Globals, variable| {
        let is_attribute = g.variable_class(variable) == Some(StorageClass::Input)
            && !g.has_decoration(variable, Decoration::BuiltIn);
        let ty = variables::content(g, variable).filter(|_| is_attribute)?;
        let Shape::Array { element, .. } = g.shape(ty) else { return None };
        Some((element, u64::from(g.member_count(ty)?)))
    };
    let listed = g.entry_points.iter().flat_map(|entry| &entry.interface);
    let mut lengths: BTreeMap<Global, u64> =
        listed.filter(|&&at| array_in(g, at).is_some()).map(|&at| (at, 1)).collect();
    if variables::ensure_only_code_uses(g, |variable| lengths.contains_key(&variable)).is_err() {
        return Ok(());
    }
    for f in &module.functions {
        for (pointer, _) in Pointers::find(f, |variable| lengths.contains_key(&variable)).used {
            let index = pointer.path.first().and_then(|&index| g.int_value(index));
            let needed = index.map_or(u64::MAX, |index| index.saturating_add(1));
            lengths.entry(pointer.root).and_modify(|length| *length = needed.max(*length));
        }
    }
    lengths.retain(|&variable, needed| array_in(g, variable).is_some_and(|old| *needed < old.1));
    for f in &mut module.functions {
        let pointers = Pointers::find(f, |variable| lengths.contains_key(&variable));
        pointers.used.iter().for_each(|(at, _)| at.redirect(f, g, at.root, &at.path));
        pointers.sweep(f);
    }
    for (&variable, &length) in &lengths {
        if let Some((element, _)) = array_in(g, variable) {
            let length = g.u32_constant(length as u32);
            let array = g.intern_type(Op::TypeArray, &[element.operand(), length]);
            variables::set_content(g, variable, array);
        }
    }
    Ok(())
}
