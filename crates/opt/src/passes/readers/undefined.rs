//! Replaces the undefined values that passes have made by zero.
//!
//! ```text
//! m = insert x (insert y undef 0) 1    =>    m = insert x (insert y null 0) 1
//! ```
//!
//! Some drivers fail to compile `OpUndef`, and SPIRV-Cross prints it as a variable that is never set,
//! which HLSL compilers refuse. Mostly nothing reads such a value, so the zero costs nothing.

use crate::prelude::*;
use spirula_analysis::{Legality, is_move};

/// For the recipes, so that what follows from the zeros can still be folded.
pub fn define_early(f: &mut Function, g: &mut Globals, context: &mut Context) {
    // In a phi or a composite, a zero folds no more than the undefined value did.
    let computes = |inst: &Inst| !is_move(f.op(*inst)) && f.op(*inst) != Op::Store;
    let is_new = |arg: &Value| g.is_undef(*arg) && arg.global().is_some_and(|at| g[at].id == 0);
    if context.legality.features.structured
        && may_use_new_undef(f, g)
        && f.all_insts().filter(computes).any(|inst| f.args(inst).iter().any(is_new))
    {
        define_values(f, g, &context.legality);
    }
}

/// The globals tell sooner than the code, unless they outnumber the instructions, as with many small
/// functions.
fn may_use_new_undef(f: &Function, g: &Globals) -> bool {
    g.limit() >= f.size() || g.iter().any(|(_, data)| data.op == Op::Undef && data.id == 0)
}

pub fn define_values(f: &mut Function, g: &mut Globals, legality: &Legality) {
    if !may_use_new_undef(f, g) {
        return;
    }
    let mut places = Vec::new();
    for inst in f.all_insts() {
        for (index, arg) in f.args(inst).iter().enumerate() {
            if let Some(global) =
                arg.global().filter(|&global| is_new_composite_or_undef(g, global))
            {
                places.push((inst, index, global));
            }
        }
    }
    let mut known = FxHashMap::default();
    for (inst, index, global) in places {
        let value = defined(g, legality, global, &mut known);
        if value != global.into() {
            f.set_arg(inst, index, value);
        }
    }
}

/// What the input itself left undefined stays so.
#[inline]
fn is_new_composite_or_undef(g: &Globals, global: Global) -> bool {
    matches!(g[global].op, Op::Undef | Op::ConstantComposite) && g[global].id == 0
}

/// The constant with zero for each of its undefined parts.
fn defined(
    g: &mut Globals,
    legality: &Legality,
    global: Global,
    known: &mut FxHashMap<Global, Value>,
) -> Value {
    let has_zero = |&ty: &Type| legality.is_plain_data(g, ty);
    let Some(ty) = g[global].ty.filter(has_zero).filter(|_| is_new_composite_or_undef(g, global))
    else {
        return global.into();
    };
    if g[global].op == Op::Undef {
        return g.null_constant(ty);
    } else if let Some(&value) = known.get(&global) {
        return value;
    }
    let mut members = g[global].args.to_vec();
    for member in &mut members {
        *member = member.global().map_or(*member, |part| defined(g, legality, part, known));
    }
    let is_same = members[..] == g[global].args[..];
    let value = if is_same { global.into() } else { g.composite_constant(ty, &members) };
    known.insert(global, value);
    value
}
