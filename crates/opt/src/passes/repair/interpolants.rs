//! Makes `InterpolateAt*` take a pointer to its input, where an HLSL front end gave it the value.
//!
//! ```text
//! InterpolateAtCentroid(load(input).xy)   =>   InterpolateAtCentroid(input).xy
//! ```

use crate::prelude::*;
use crate::tools::emit::Emit;
use spirula_spirv::Glsl;

/// It is the first operand of each interpolation.
const INTERPOLANT: usize = view::ExtInst::OPERANDS;

/// How many swizzles and extracts are followed back from the operand. It bounds the recursion.
const MAX_DEPTH: u32 = 4;

/// The operand of an `InterpolateAt*` that is not a pointer to an input.
pub fn wrong_interpolant(f: &Function, g: &Globals, inst: Inst) -> Option<Value> {
    use Glsl as G;
    match f.glsl(g, inst)? {
        (G::InterpolateAtCentroid | G::InterpolateAtSample | G::InterpolateAtOffset, [arg, ..]) => {
            (!is_input(f, g, *arg)).then_some(*arg)
        }
        _ => None,
    }
}

fn is_input(f: &Function, g: &Globals, pointer: Value) -> bool {
    f.type_of(g, pointer).and_then(|ty| g.storage_class(ty)) == Some(StorageClass::Input)
}

/// DXC gives a pointer into a local copy of the input. As a load, it is traced like any other value.
pub fn load_interpolants(f: &mut Function, g: &mut Globals, _: &mut Context) {
    for inst in f.all_insts().collect::<Vec<_>>() {
        if let Some(pointer) = wrong_interpolant(f, g, inst)
            && let Some(ty) = f.type_of(g, pointer).and_then(|ty| g.pointee(ty))
        {
            let value = f.insert(At::Before(inst), Op::Load, ty, &[pointer]);
            f.set_arg(inst, INTERPOLANT, value);
        }
    }
}

pub fn fix_interpolants(f: &mut Function, g: &mut Globals, _: &mut Context) {
    for inst in f.all_insts().collect::<Vec<_>>() {
        let Some(operand) = wrong_interpolant(f, g, inst) else { continue };
        if comes_from_inputs(f, g, operand, MAX_DEPTH)
            && let Some(result) = interpolate(&mut Emit::before(f, g, inst), inst, operand)
        {
            f.replace(inst, result);
        }
    }
}

/// The input that a value is a member of, and the indices of that member.
fn loaded_member(f: &Function, g: &Globals, mut value: Value) -> Option<(Value, Vec<u32>)> {
    let mut path = Vec::new();
    while let Some(extract) = f.def(value, Op::CompositeExtract) {
        path.splice(
            0..0,
            f.as_composite_extract(extract).indexes().iter().map(|index| index.word()),
        );
        value = f.as_composite_extract(extract).composite();
    }
    let pointer = f.as_load(f.def(value, Op::Load)?).pointer();
    is_input(f, g, pointer).then_some((pointer, path))
}

fn comes_from_inputs(f: &Function, g: &Globals, value: Value, depth: u32) -> bool {
    let Value::Local(inst) = value else {
        // A constant is the same at every point. A variable is no value at all.
        return f.type_of(g, value).is_none_or(|ty| g.storage_class(ty).is_none());
    };
    let rearranges = matches!(
        f.op(inst),
        Op::VectorShuffle | Op::CompositeExtract | Op::CompositeConstruct | Op::CopyObject
    );
    let is_numeric = f.ty(inst).is_some_and(|ty| g.scalar_width(g.components(ty).0).is_some());
    let all_operands_do =
        || f.args(inst).iter().all(|&arg| comes_from_inputs(f, g, arg, depth - 1));
    is_numeric
        && (loaded_member(f, g, value).is_some() || (rearranges && depth > 0 && all_operands_do()))
}

/// Repeats the making of `value`, with each input that it reads interpolated as `like` does.
fn interpolate(emit: &mut Emit, like: Inst, value: Value) -> Option<Value> {
    let Value::Local(inst) = value else { return Some(value) };
    let ty = emit.f.ty(inst)?;
    let Some((input, path)) = loaded_member(emit.f, emit.g, value) else {
        let args = Args::from_slice(emit.f.args(inst));
        let args: Args =
            args.iter().map(|&arg| interpolate(emit, like, arg)).collect::<Option<_>>()?;
        return Some(emit.op(emit.f.op(inst), ty, &args));
    };
    let path: Args = path.into_iter().map(|index| emit.g.u32_constant(index)).collect();
    let pointer = emit.chain(ty, input, &path);
    let copy = emit.f.insert_copy(At::Before(like), like);
    emit.f.set_type(copy, ty);
    emit.f.set_arg(copy, INTERPOLANT, pointer);
    Some(copy.into())
}
