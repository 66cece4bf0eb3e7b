//! Scales a dot product, which is one number, and not each lane of its operand.
//!
//! ```text
//! max(dot(n, normalize(h)), 0)   =>   max(dot(n, h) * inversesqrt(dot(h, h)), 0)
//! ```

use super::may_regroup;
use super::products::may_be_extreme;
use crate::prelude::*;
use spirula_analysis::{Legality, known_scalar};
use spirula_spirv::Glsl;

/// The normalized operands of a dot product that exist only for it.
pub(super) fn normalized_operands(
    f: &Function,
    g: &Globals,
    legality: &Legality,
    dot: Inst,
) -> SmallVec<[Inst; 2]> {
    // NVIDIA's compiler then waits for the lanes of an input one by one, which costs more than it saves.
    let is_loaded = |vector| f.def(vector, Op::Load).is_some();
    let is_candidate = |&inst: &Inst| {
        matches!(f.glsl(g, inst), Some((Glsl::Normalize, &[vector])) if !is_loaded(vector))
            && f.single_use(inst).is_some()
            && may_regroup(f, g, legality, inst)
    };
    let operands = f.args(dot).iter().filter_map(|arg| arg.local());
    let found: SmallVec<[Inst; 2]> = operands.filter(is_candidate).collect();
    let is_allowed = !found.is_empty()
        && may_regroup(f, g, legality, dot)
        && !may_be_extreme(f, g, dot.into())
        && f.users(dot).all(|user| ignores_negatives(f, g, user, dot));
    if is_allowed { found } else { SmallVec::new() }
}

/// Whether `user` raises `value` to a constant that is not negative. Some drivers normalize a zero
/// vector to zero, where the new form gives a NaN. GPUs raise both to that constant.
fn ignores_negatives(f: &Function, g: &Globals, user: Inst, value: Inst) -> bool {
    let is_floor = |limit| known_scalar(g, limit).is_some_and(|it| it.to_f64() >= 0.0);
    match f.glsl(g, user) {
        Some((Glsl::FMax | Glsl::NMax, &[a, b])) => is_floor(a) || is_floor(b),
        Some((Glsl::FClamp | Glsl::NClamp, &[x, low, high])) => {
            x == value.into() && is_floor(low) && high != x
        }
        _ => false,
    }
}

/// Takes these operands of a dot product as they were before `normalize`.
pub(super) fn scale_afterwards(f: &mut Function, dot: Inst, normalized: &[Inst]) {
    let ty = f.ty(dot);
    let mut product = f.insert_copy(At::Before(dot), dot);
    let bare = product;
    for &inst in normalized {
        let &[set, _, vector] = f.args(inst) else { continue };
        // Where the vector was normalized, so that the slow root starts as early as it did.
        let square = f.insert(At::Before(inst), Op::Dot, ty, &[vector, vector]);
        let args = [set, Value::Literal(Glsl::InverseSqrt.0), square.into()];
        let scale = f.insert(At::Before(inst), Op::ExtInst, ty, &args);
        product = f.insert(At::Before(dot), Op::FMul, ty, &[product.into(), scale.into()]);
        f.set_arg(bare, usize::from(f.arg(dot, 0) != inst.into()), vector);
    }
    f.replace(dot, product);
    normalized.iter().for_each(|&inst| f.remove(inst));
}
