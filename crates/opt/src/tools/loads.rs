//! Narrows a load: reads one part of what it reads.

use super::emit::Emit;
use crate::prelude::*;
use spirula_spirv::MemoryAccess;

/// A pointer to the `ty` that `path` leads to within what `load` reads. It stands before the load,
/// since memory may change after that, and is as non-uniform as it.
pub fn pointer_to_part(
    f: &mut Function,
    g: &mut Globals,
    load: Inst,
    path: &[u32],
    ty: Type,
) -> Value {
    let indices: Args = path.iter().map(|&index| g.u32_constant(index)).collect();
    let whole = f.as_load(load).pointer();
    let pointer = Emit::before(f, g, load).chain(ty, whole, &indices);
    f.inherit(pointer, f.decor(load));
    pointer
}

/// Loads that part, with no memory operands other than an `alignment`.
pub fn load_part(
    f: &mut Function,
    g: &mut Globals,
    load: Inst,
    path: &[u32],
    ty: Type,
    alignment: Option<u32>,
) -> Inst {
    let mut args = Args::from_slice(&[pointer_to_part(f, g, load, path, ty)]);
    if let Some(alignment) = alignment {
        args.extend([MemoryAccess::Aligned.0, alignment].map(Value::Literal));
    }
    f.insert(At::Before(load), Op::Load, ty, &args)
}
