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

/// The alignment that a load states, if any. The outer `None` is for other memory operands, which a
/// load of a part cannot simply take over.
pub fn stated_alignment(f: &Function, load: Inst) -> Option<Option<u32>> {
    match f.args(load)[view::Load::MEMORY_ACCESS..] {
        [] | [Value::Literal(0)] => Some(None),
        [mask, alignment] if mask.word() == MemoryAccess::Aligned.0 => Some(Some(alignment.word())),
        _ => None,
    }
}

/// The alignment of what `path` leads to within a `ty` that has `alignment`, if the layout says. An
/// index of `None` may have any value.
pub fn alignment_of_part(
    g: &Globals,
    mut ty: Type,
    alignment: u32,
    path: impl IntoIterator<Item = Option<u32>>,
) -> Option<u32> {
    // Only the low bits of an offset matter, so it may wrap.
    let (mut offset, mut strides) = (0u32, 0);
    for index in path {
        if g[ty].op == Op::TypeStruct {
            let member = g.member_decoration(ty, index?, Decoration::Offset)?.literal()?;
            offset = offset.wrapping_add(member);
        } else {
            let stride = g.decoration_value(ty, Decoration::ArrayStride)?;
            match index {
                Some(index) => offset = offset.wrapping_add(stride.wrapping_mul(index)),
                None => strides |= stride,
            }
        }
        ty = g.member_type(ty, index.unwrap_or(0))?;
    }
    let known = 1u32.checked_shl((offset | strides | alignment).trailing_zeros())?;
    // Outside Vulkan a layout may misalign a member, and then no load of it alone is valid.
    (known == alignment || !holds_scalar_larger_than(g, ty, known)).then_some(known)
}

fn holds_scalar_larger_than(g: &Globals, ty: Type, bytes: u32) -> bool {
    let (mut work, mut seen) = (vec![ty], FxHashSet::default());
    while let Some(ty) = work.pop() {
        match g.shape(ty) {
            Shape::Int { width, .. } | Shape::Float { width } if width / 8 > bytes => return true,
            Shape::Pointer { .. } if bytes < 8 => return true,
            Shape::Pointer { .. } => {}
            _ => work.extend(g.part_types(ty).filter(|&part| seen.insert(part))),
        }
    }
    false
}
