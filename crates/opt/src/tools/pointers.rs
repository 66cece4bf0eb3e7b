//! What is done with a pointer, and with the pointers derived from it.

use crate::prelude::*;
use spirula_analysis::Legality;

pub fn is_chain(op: Op) -> bool {
    matches!(op, Op::AccessChain | Op::InBoundsAccessChain)
}

/// The function's variables, apart from untyped ones, oldest first.
pub fn typed_variables(f: &Function) -> Vec<Inst> {
    let mut variables: Vec<Inst> = f.variables().filter(|&at| f.op(at) == Op::Variable).collect();
    variables.sort_unstable();
    variables
}

/// Whether the use makes another pointer into the same object.
pub fn derives(f: &Function, found: Use) -> bool {
    let op = f.op(found.user);
    (is_chain(op) && found.index == view::Chain::BASE) || op == Op::CopyObject
}

/// Whether `accept` holds for each use of `root` and of the pointers derived from it. A use that
/// derives a pointer is shown before the uses of that pointer.
pub fn all_uses(f: &Function, root: Inst, mut accept: impl FnMut(Use) -> bool) -> bool {
    let mut pointers: SmallVec<[Inst; 8]> = SmallVec::new();
    pointers.push(root);
    while let Some(pointer) = pointers.pop() {
        for found in f.uses(pointer) {
            if !accept(found) {
                return false;
            }
            if derives(f, found) {
                pointers.push(found.user);
            }
        }
    }
    true
}

/// Whether the use only reads or writes through the pointer, or derives another: it does not care
/// about the pointer's own type, and lets it go nowhere else.
pub fn is_direct(f: &Function, found: Use) -> bool {
    match f.op(found.user) {
        Op::Load | Op::CopyMemory => true,
        Op::Store => found.index == view::Store::POINTER,
        Op::ImageTexelPointer => found.index == view::ImageAccess::IMAGE,
        _ => derives(f, found),
    }
}

/// Whether nothing can write through a pointer or one derived from it.
pub fn is_only_read(f: &Function, pointer: Inst) -> bool {
    all_uses(f, pointer, |found| f.op(found.user) == Op::Load || derives(f, found))
}

pub fn pointee_of(f: &Function, g: &Globals, pointer: Value) -> Option<Type> {
    g.pointee(f.type_of(g, pointer)?)
}

/// Whether the use is a plain load or store of exactly the type that the pointer points to. HLSL
/// front ends also store structs of another layout.
pub fn is_exact_access(f: &Function, g: &Globals, legality: &Legality, found: Use) -> bool {
    let inst = found.user;
    let moved = match f.op(inst) {
        Op::Load => f.ty(inst),
        Op::Store if found.index == view::Store::POINTER => f.type_of(g, f.as_store(inst).object()),
        _ => return false,
    };
    moved == pointee_of(f, g, f.as_access(inst).pointer()) && legality.is_plain_access(f, g, inst)
}

/// Turns copies to and from a variable into loads and stores, and removes mere aliases of it.
/// Returns whether there were any.
pub fn spell_out_copies(
    f: &mut Function,
    g: &Globals,
    legality: &Legality,
    variable: Inst,
) -> bool {
    let (mut copies, mut aliases) = (Vec::new(), Vec::new());
    all_uses(f, variable, |found| {
        match f.op(found.user) {
            Op::CopyMemory => copies.push(found.user),
            _ if derives(f, found) && f.args(found.user).len() == 1 => aliases.push(found.user),
            _ => {}
        }
        true
    });
    let before = f.edits();
    for alias in aliases.into_iter().rev() {
        let ignores_type = |found| is_direct(f, found) && f.op(found.user) != Op::CopyObject;
        if f.ty(alias) == f.type_of(g, f.arg(alias, 0)) || f.uses(alias).all(ignores_type) {
            f.replace(alias, f.arg(alias, 0));
        }
    }
    for copy in copies {
        let (target, source) =
            (f.as_any_copy_memory(copy).target(), f.as_any_copy_memory(copy).source());
        if let Some(ty) = pointee_of(f, g, source)
            && f.op(copy) == Op::CopyMemory
            && pointee_of(f, g, target) == Some(ty)
            && legality.is_plain_access(f, g, copy)
        {
            let value = f.insert(At::Before(copy), Op::Load, ty, &[source]);
            f.rewrite(copy, Op::Store, &[target, value.into()]);
        }
    }
    f.edits() != before
}
