//! Gives each derived pointer the storage class and the type of what it really points to.
//!
//! An HLSL front end types a pointer by the parameter or local that it passes through. Once those are
//! gone, a pointer into a buffer may still claim to be a `Function` pointer to a type without a layout.

use crate::prelude::*;
use crate::tools::emit::Emit;
use crate::tools::global_pointers::in_order;
use crate::tools::masks::{Mask, split_copy};
use spirula_spirv::Version;

/// The most members that are copied one by one to change a value's layout. Nested arrays let a tiny
/// module ask for billions.
const MAX_COPIED_MEMBERS: u32 = 1 << 16;

/// The deepest nesting of types that is copied that way. It bounds the recursion.
const MAX_DEPTH: u32 = 64;

pub fn fix_storage_classes(f: &mut Function, g: &mut Globals, _: &mut Context) {
    let mut seen = EntitySet::sized(f.inst_limit());
    f.params().iter().for_each(|&param| _ = seen.insert(param));
    for inst in in_order(f) {
        if let Some(ty) = pointer_type(f, g, inst, &seen).filter(|&ty| Some(ty) != f.ty(inst)) {
            f.set_type(inst, ty);
        }
        seen.insert(inst);
        split_uneven_copy(f, g, inst);
        fix_access(f, g, inst);
    }
}

/// The type that a derived pointer must have. A type that is right in all but decorations stays.
fn pointer_type(f: &Function, g: &mut Globals, inst: Inst, seen: &EntitySet<Inst>) -> Option<Type> {
    let (ty, args) = (f.ty(inst)?, f.args(inst));
    let declared = (g.storage_class(ty)?, g.pointee(ty)?);
    let is_settled = |arg: &&Value| match arg {
        Value::Local(def) => seen.contains(*def),
        _ => !g.is_undef(**arg),
    };
    let (base, indices) = match f.op(inst) {
        Op::AccessChain | Op::InBoundsAccessChain => {
            let chain = f.as_access_chain(inst);
            (chain.base(), chain.indexes())
        }
        Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
            let chain = f.as_ptr_access_chain(inst);
            (chain.base(), chain.indexes())
        }
        Op::CopyObject | Op::Phi => return f.type_of(g, *args.iter().find(is_settled)?),
        Op::Select => return f.type_of(g, *args[view::Select::IF_TRUE..].iter().find(is_settled)?),
        _ => return None,
    };
    let base = f.type_of(g, base)?;
    let step = |ty, &index| g.member_type(ty, g.int_value(index).unwrap_or(0) as u32);
    let real = (g.storage_class(base)?, indices.iter().try_fold(g.pointee(base)?, step)?);
    (real != declared).then(|| g.pointer_type(real.0, real.1))
}

/// Turns a copy between two layouts into a load and a store, for [`fix_access`] to convert.
fn split_uneven_copy(f: &mut Function, g: &mut Globals, inst: Inst) {
    let (Op::CopyMemory, &[target, source, ref masks @ ..]) = (f.op(inst), f.args(inst)) else {
        return;
    };
    let content = |pointer| g.pointee(f.type_of(g, pointer)?);
    if let (Some(to), Some(from)) = (content(target), content(source))
        && to != from
        && matches_logically(g, to, from, MAX_DEPTH, &mut { MAX_COPIED_MEMBERS })
    {
        let masks = Mask::of_copy(masks);
        split_copy(&mut Emit::before(f, g, inst), inst, from, masks);
    }
}

/// Makes a load or a store move the type that its pointer points to.
fn fix_access(f: &mut Function, g: &mut Globals, inst: Inst) -> Option<()> {
    let moved = match f.op(inst) {
        Op::Load => f.ty(inst)?,
        Op::Store => f.type_of(g, f.as_store(inst).object())?,
        _ => return None,
    };
    let pointee = g
        .pointee(f.type_of(g, f.as_access(inst).pointer())?)
        .filter(|&pointee| pointee != moved)?;
    if !matches_logically(g, pointee, moved, MAX_DEPTH, &mut { MAX_COPIED_MEMBERS }) {
        return None;
    }
    if f.op(inst) == Op::Store {
        let value = f.as_store(inst).object();
        let value = relayout(&mut Emit::before(f, g, inst), value, moved, pointee)?;
        f.set_arg(inst, view::Store::OBJECT, value);
    } else {
        let load = f.insert_copy(At::Before(inst), inst);
        f.set_type(load, pointee);
        let value = relayout(&mut Emit::before(f, g, inst), load.into(), pointee, moved)?;
        f.replace(inst, value);
    }
    Some(())
}

/// Whether two types differ only in their layout, and are small enough to copy.
fn matches_logically(g: &Globals, a: Type, b: Type, depth: u32, budget: &mut u32) -> bool {
    if a == b {
        return true;
    }
    let is_aggregate = matches!(g[a].op, Op::TypeStruct | Op::TypeArray) && g[a].op == g[b].op;
    let count = g.member_count(a).filter(|&count| g.member_count(b) == Some(count));
    let Some(count) = count.filter(|&count| is_aggregate && depth > 0 && count <= *budget) else {
        return false;
    };
    *budget -= count;
    (0..count).all(|index| {
        let members = g.member_type(a, index).zip(g.member_type(b, index));
        members.is_some_and(|(a, b)| matches_logically(g, a, b, depth - 1, budget))
    })
}

/// Copies a value to a type that matches logically.
fn relayout(emit: &mut Emit, value: Value, from: Type, to: Type) -> Option<Value> {
    if from == to {
        return Some(value);
    }
    if emit.g.version >= Version::new(1, 4) {
        return Some(emit.op(Op::CopyLogical, to, &[value]));
    }
    let members = (0..emit.g.member_count(to)?).map(|index| {
        let (from, to) = (emit.g.member_type(from, index)?, emit.g.member_type(to, index)?);
        let member = emit.extract(from, value, index);
        relayout(emit, member, from, to)
    });
    let members: Args = members.collect::<Option<_>>()?;
    Some(emit.op(Op::CompositeConstruct, to, &members))
}
