//! Constant operands that compilers of shading languages refuse, even in code that never runs: an
//! index past its array, and a divisor of zero. Unrolling makes them behind a guard that never passes.
//!
//! ```text
//! uint a[3]; if (n > 3) x = a[3];    =>    if (n > 3) x = a[2];
//! if (n > 3) x = buf.a[3];           =>    if (n > 3) { i = 3; x = buf.a[i]; }
//! if (n < 0) x /= 0;                 =>    if (n < 0) { d = 0; x /= d; }
//! ```
//!
//! Only the index of a `Function` or `Private` array changes its value. Past any other the memory may
//! exist, and some shaders read it. It takes a variable to hide a constant: naga looks through
//! `OpCopyObject`, and the compiler after SPIRV-Cross folds arithmetic.

use super::sites::is_division;
use crate::prelude::*;
use crate::tools::pointers::is_chain;
use crate::tools::zeros::has_zero_lane;

pub fn hide_refused_constants(f: &mut Function, g: &mut Globals, sites: &[Inst]) {
    let mut places = Vec::new();
    for &inst in sites.iter().filter(|&&inst| !f.is_removed(inst)) {
        let op = f.op(inst);
        if is_chain(op) {
            find_indices_out_of_range(f, g, inst, &mut places);
        } else if is_division(op) && has_zero_lane(f, g, f.as_division(inst).divisor()) {
            places.push(Place { inst, at: view::Division::DIVISOR, nearest: None });
        }
    }
    let mut variables: FxHashMap<Value, Inst> = FxHashMap::default();
    for Place { inst, at, nearest } in places {
        let value = f.arg(inst, at);
        if let Some(nearest) = nearest {
            f.set_arg(inst, at, g.u32_constant(nearest));
        } else if let Some(ty) = f.type_of(g, value) {
            let variable = *variables.entry(value).or_insert_with(|| f.insert_variable(g, ty));
            f.insert(At::Before(inst), Op::Store, None, &[variable.into(), value]);
            let load = f.insert(At::Before(inst), Op::Load, ty, &[variable.into()]);
            f.set_arg(inst, at, load);
        }
    }
}

/// An operand that would be refused.
struct Place {
    inst: Inst,
    at: usize,
    /// The index that may stand in for it; `None` if it must keep its value.
    nearest: Option<u32>,
}

fn find_indices_out_of_range(
    f: &Function,
    g: &Globals,
    chain: Inst,
    places: &mut Vec<Place>,
) -> Option<()> {
    let base = f.type_of(g, f.as_chain(chain).base())?;
    let is_own = matches!(g.storage_class(base)?, StorageClass::Function | StorageClass::Private);
    let mut ty = g.pointee(base)?;
    for (at, &index) in f.args(chain).iter().enumerate().skip(1) {
        let given = g.signed_value(index);
        if let Some((given, count)) = given.zip(g.member_count(ty).map(i64::from))
            && !(0..count).contains(&given)
        {
            let nearest = is_own.then_some(given.min(count - 1).max(0) as u32);
            places.push(Place { inst: chain, at, nearest });
        }
        // Only a struct's index chooses the type, and that is constant.
        ty = g.member_type(ty, given.unwrap_or(0) as u32)?;
    }
    Some(())
}
