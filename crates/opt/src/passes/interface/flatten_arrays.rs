//! Gives arrays of descriptors the one dimension that Vulkan allows.
//!
//! ```text
//! Texture t[2][3];  use(t[i][j])   =>   Texture t[6];  use(t[i * 3 + j])
//! ```

use crate::prelude::*;
use crate::tools::emit::Emit;
use crate::tools::global_pointers::{Pointer, Pointers, load_descriptors_singly};
use crate::tools::variables::{self, describe};
use std::collections::BTreeMap;

struct Dimensions {
    element: Type,
    /// `None` for a runtime array.
    total: Option<u32>,
    /// The lengths of all but the outermost array.
    inner: Vec<u32>,
}

/// Whether a type is an array of arrays.
pub fn is_multidimensional(g: &Globals, ty: Type) -> bool {
    let is_array = |ty: Type| matches!(g[ty].op, Op::TypeArray | Op::TypeRuntimeArray);
    is_array(ty) && g.member_type(ty, 0).is_some_and(is_array)
}

fn dimensions(g: &Globals, outer: Type) -> Option<Dimensions> {
    let element = g.without_arrays(outer);
    let arrays = std::iter::successors(g.member_type(outer, 0), |&ty| g.member_type(ty, 0));
    let inner = arrays.take_while(|&ty| ty != element).map(|ty| g.member_count(ty));
    let inner: Vec<u32> = inner.collect::<Option<_>>()?;
    let row = inner.iter().try_fold(1u32, |product, &length| product.checked_mul(length))?;
    let total = match g[outer].op {
        Op::TypeRuntimeArray => None,
        _ => Some(g.member_count(outer)?.checked_mul(row)?),
    };
    Some(Dimensions { element, total, inner })
}

pub fn flatten_arrays(module: &mut Module, context: &mut Context) -> Result<(), Refusal> {
    let g = &mut module.globals;
    let refuse = |g: &Globals, variable, why: &str| {
        Refusal(format!("cannot flatten the array of arrays {}: {why}", describe(g, variable)))
    };
    let mut chosen = BTreeMap::new();
    for (variable, ty) in variables::resources(g).filter(|found| is_multidimensional(g, found.1)) {
        let why = "its number of elements is not a 32-bit constant";
        chosen.insert(variable, dimensions(g, ty).ok_or_else(|| refuse(g, variable, why))?);
    }
    if chosen.is_empty() {
        return Ok(());
    }
    variables::ensure_only_code_uses(g, |variable| chosen.contains_key(&variable))?;
    for f in &mut module.functions {
        load_descriptors_singly(f, g, context);
        let pointers = Pointers::find(f, |variable| chosen.contains_key(&variable));
        for (pointer, user) in &pointers.used {
            let inner = &chosen[&pointer.root].inner;
            let (Value::Local(chain), true) = (pointer.value, pointer.path.len() > inner.len())
            else {
                let why = format!("an {} takes several of its elements at once", f.op(*user));
                return Err(refuse(g, pointer.root, &why));
            };
            let index = flat_index(&mut Emit::before(f, g, chain), pointer, inner);
            let path = [&[index], &pointer.path[inner.len() + 1..]].concat();
            pointer.redirect(f, g, pointer.root, &path);
        }
        pointers.sweep(f);
    }
    for (variable, Dimensions { element, total, .. }) in chosen {
        let array = match total.map(|total| g.u32_constant(total)) {
            Some(length) => g.intern_type(Op::TypeArray, &[element.operand(), length]),
            None => g.intern_type(Op::TypeRuntimeArray, &[element.operand()]),
        };
        variables::set_content(g, variable, array);
    }
    Ok(())
}

fn flat_index(emit: &mut Emit, pointer: &Pointer, inner: &[u32]) -> Value {
    let indices = &pointer.path[..=inner.len()];
    let lengths = || [1].iter().chain(inner).copied();
    let constant = indices.iter().zip(lengths()).try_fold(0u32, |flat, (&index, length)| {
        Some(flat.wrapping_mul(length).wrapping_add(emit.g.int_value(index)? as u32))
    });
    if let Some(flat) = constant {
        return emit.g.u32_constant(flat);
    }
    let uint = emit.g.int_type(32, false);
    let mut flat = emit.unsigned(indices[0], 32, Op::SConvert);
    for (&index, &length) in indices[1..].iter().zip(inner) {
        let (index, length) = (emit.unsigned(index, 32, Op::SConvert), emit.g.u32_constant(length));
        let row = emit.op(Op::IMul, uint, &[flat, length]);
        flat = emit.op(Op::IAdd, uint, &[row, index]);
    }
    emit.f.inherit(flat, pointer.decor);
    flat
}
