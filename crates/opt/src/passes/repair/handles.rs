//! Clears the way for images, samplers and buffers that HLSL treats as values.

use crate::prelude::*;
use crate::tools::emit::Emit;
use crate::tools::global_pointers::{copy_to_far_users, in_order};
use crate::tools::pointers::is_chain;
use crate::tools::variables::{self, holds_descriptor};
use spirula_analysis::{Address, Root};

/// Clears `DontInline` from each function that gets a handle in a local variable or returns one.
pub fn allow_inlining(module: &mut Module, _: &mut Context) -> Result<(), Refusal> {
    let g = &mut module.globals;
    for f in &module.functions {
        let in_locals = f.params().iter().filter_map(|&param| {
            g.pointee(
                f.ty(param).filter(|&ty| g.storage_class(ty) == Some(StorageClass::Function))?,
            )
        });
        if g.forbids_inlining(f.global)
            && in_locals.chain(g[f.global].ty).any(|ty| g.traits(ty).has(Traits::OPAQUE))
        {
            g.allow_inlining(f.global);
        }
    }
    Ok(())
}

/// Loads each known descriptor once, on entry, while descriptors are still stored in variables.
///
/// A handle can have no phi, so a variable is promoted only where one value reaches a load and
/// dominates it. This makes all loads of a descriptor that one value, until
/// [`return_descriptor_loads`].
pub fn share_descriptor_loads(f: &mut Function, g: &mut Globals, _: &mut Context) {
    let is_handle = |g: &Globals, ty: Option<Type>| ty.is_some_and(|ty| holds_descriptor(g, ty));
    let stores =
        |inst| f.op(inst) == Op::Store && is_handle(g, f.type_of(g, f.as_store(inst).object()));
    let joins = |inst| matches!(f.op(inst), Op::Phi | Op::Select) && is_handle(g, f.ty(inst));
    if !f.all_insts().any(|inst| stores(inst) || joins(inst)) {
        return;
    }
    let entry = f.entry();
    let mut shared: FxHashMap<(Global, SmallVec<[u64; 4]>), Inst> = FxHashMap::default();
    for load in in_order(f) {
        if f.op(load) != Op::Load || !is_handle(g, f.ty(load)) {
            continue;
        }
        let address = Address::of(f, g, f.as_load(load).pointer());
        let indices = address.path.iter().map(|&index| g.int_value(index)).collect();
        let (Root::Global(root), StorageClass::UniformConstant, Some(indices), Some(ty)) =
            (address.root, address.class, indices, f.ty(load))
        else {
            continue;
        };
        let first = *shared.entry((root, indices)).or_insert(load);
        if first != load {
            f.replace(load, first);
        } else if f.block_of(load) != entry {
            f.move_inst(load, At::End(entry));
            let pointer = Emit::before(f, g, load).chain(ty, root.into(), &address.path);
            f.set_arg(load, view::Load::POINTER, pointer);
        }
    }
}

/// Moves the loads of known descriptors, and their access chains, from the entry to their users. A
/// descriptor may be unbound on the other paths, and later passes take a load for proof that it is not.
pub fn return_descriptor_loads(f: &mut Function, g: &mut Globals, context: &mut Context) {
    crate::tools::opaque::move_to_users(f, g, &context.legality);
    // From the back, so that a load draws its chain after it.
    for inst in f.insts(f.entry()).collect::<Vec<_>>().into_iter().rev() {
        let pointer = match f.op(inst) {
            Op::Load if context.legality.stays_with_users(f, g, inst) => f.as_load(inst).pointer(),
            op if is_chain(op) => inst.into(),
            _ => continue,
        };
        let address = Address::of(f, g, pointer);
        if address.class == StorageClass::UniformConstant
            && address.path.iter().all(|&index| g.int_value(index).is_some())
        {
            copy_to_far_users(f, inst);
        }
    }
}

/// The `OpImageTexelPointer`s of a function. They alone name an image by a pointer to it.
fn texel_pointers(f: &Function) -> Vec<Inst> {
    f.all_insts().filter(|&inst| f.op(inst) == Op::ImageTexelPointer).collect()
}

/// Makes each texel pointer into a local image take the loaded image for a while, so that the
/// variable can be promoted. [`point_at_descriptors`] makes it valid again.
pub fn load_atomic_images(f: &mut Function, g: &mut Globals, _: &mut Context) {
    for inst in texel_pointers(f) {
        let pointer = f.as_image_access(inst).image();
        let image = f.type_of(g, pointer).and_then(|ty| g.pointee(ty));
        if let Some(image) = image.filter(|_| Address::of(f, g, pointer).is_private()) {
            let load = f.insert(At::Before(inst), Op::Load, image, &[pointer]);
            f.set_arg(inst, view::ImageAccess::IMAGE, load);
        }
    }
}

/// Makes each texel pointer that takes a loaded image take the pointer that it was loaded from.
pub fn point_at_descriptors(f: &mut Function, g: &mut Globals, _: &mut Context) {
    for inst in texel_pointers(f) {
        let mut image = f.as_image_access(inst).image();
        while let Some(copy) = f.def(image, Op::CopyObject) {
            image = f.arg(copy, 0);
        }
        let is_image = |&load: &Inst| f.ty(load).is_some_and(|ty| g[ty].op == Op::TypeImage);
        if let Some(load) = f.def(image, Op::Load).filter(is_image) {
            f.set_arg(inst, view::ImageAccess::IMAGE, f.as_load(load).pointer());
            f.inherit(inst, f.decor(load));
        }
    }
}

/// glslang leaves out the offset in the counter of a buffer that is passed to a function.
pub fn lay_out_counters(g: &mut Globals) {
    let lacks_offset = |&ty: &Type| {
        (g.has_decoration(ty, Decoration::BufferBlock) || g.has_decoration(ty, Decoration::Block))
            && g.member_count(ty) == Some(1)
            && g.member_decoration(ty, 0, Decoration::Offset).is_none()
    };
    let blocks = variables::resources(g).map(|found| g.without_arrays(found.1));
    let counters: EntitySet<Type> = blocks.filter(lacks_offset).collect();
    for ty in counters.iter() {
        g[ty].annotations.push(Annotation::new(Some(0), Decoration::Offset, &[0]));
    }
}
