//! Which calls are worth inlining when not all are.

use crate::prelude::*;
use spirula_analysis::{Address, Root};

/// What a function costs beyond its body, and a call beyond its arguments, in words.
const FUNCTION_WORDS: usize = 12;
const CALL_WORDS: usize = 4;

/// Whether a value of this type is a handle, holds one, or points to one.
fn involves_handle(g: &Globals, ty: Type) -> bool {
    g.traits(g.pointee(ty).unwrap_or(ty)).has(Traits::OPAQUE)
}

pub(super) fn passes_handle(f: &Function, g: &Globals, call: Inst) -> bool {
    let arguments =
        f.as_function_call(call).arguments().iter().filter_map(|&arg| f.type_of(g, arg));
    arguments.chain(f.ty(call)).any(|ty| involves_handle(g, ty))
}

/// Whether a call, as HLSL front ends write them, is not fit for a driver: it returns a handle,
/// or passes one in a local variable or a struct, or passes a pointer into an object.
pub(super) fn is_illegal(f: &Function, g: &Globals, call: Inst) -> bool {
    let is_bad_argument = |&arg: &Value| match f.type_of(g, arg).map(|ty| (ty, g.shape(ty))) {
        Some((ty, Shape::Pointer { class: StorageClass::Function, .. }))
            if involves_handle(g, ty) =>
        {
            true
        }
        Some((ty, Shape::Pointer { class, .. })) if g.traits(ty).has(Traits::POINTER) => {
            let address = Address::of(f, g, arg);
            let is_whole = address.path.is_empty() && !matches!(address.root, Root::Unknown(_));
            !is_whole && class != StorageClass::UniformConstant && g.is_structured()
        }
        Some((ty, Shape::Struct { .. } | Shape::Array { .. })) => involves_handle(g, ty),
        _ => false,
    };
    f.ty(call).is_some_and(|ty| involves_handle(g, ty))
        || f.as_function_call(call).arguments().iter().any(is_bad_argument)
}

/// Whether a function does nothing but one call, as the entry point that OpenCL front ends put around
/// an exported kernel.
pub(super) fn is_wrapper(f: &Function) -> bool {
    let mut ops = f.insts(f.entry()).map(|inst| f.op(inst));
    ops.next() == Some(Op::FunctionCall) && matches!(ops.next(), Some(Op::Return | Op::ReturnValue))
}

/// Whether inlining all the calls of a function is expected to make the module smaller.
pub(super) fn shrinks(f: &Function, sites: usize, stays: bool) -> bool {
    if sites == 1 && !stays {
        return true;
    }
    let words = |inst: Inst| 1 + 2 * usize::from(f.ty(inst).is_some()) + f.args(inst).len();
    // Loads and stores through a parameter go with the caller's variable that it points to.
    let is_passing = |inst: Inst| {
        matches!(f.op(inst), Op::Load | Op::Store)
            && f.def(f.as_access(inst).pointer(), Op::FunctionParameter).is_some()
    };
    let is_code = |&inst: &Inst| f.op(inst) != Op::FunctionParameter && !f.op(inst).is_terminator();
    let (mut whole, mut copy) =
        (FUNCTION_WORDS + 3 * f.params().len(), 6 * (f.blocks().count() - 1));
    whole += copy;
    for inst in f.all_insts().filter(is_code) {
        whole += words(inst);
        copy += if is_passing(inst) { 0 } else { words(inst) };
    }
    let by_pointer = |&param: &Inst| f.users(param).any(is_passing);
    // A variable, its name and a store.
    let call = CALL_WORDS
        + f.params().len()
        + 11 * f.params().iter().filter(|param| by_pointer(param)).count();
    sites * copy <= sites * call + if stays { 0 } else { whole }
}
