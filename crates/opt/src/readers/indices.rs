//! Brings a constant index into the range of a `Function` or `Private` array.
//!
//! ```text
//! uint a[3]; if (n > 3) x = a[3];    =>    if (n > 3) x = a[2];
//! ```
//!
//! Unrolling makes such an index behind a guard that never passes. naga refuses it, and so does the
//! compiler that reads SPIRV-Cross's output. A buffer keeps its index: there the memory past an array
//! exists, and some shaders read it.

use crate::memory::pointers::is_chain;
use crate::prelude::*;

pub fn keep_in_range(f: &mut Function, g: &mut Globals) {
    let chains: Vec<Inst> = f.all_insts().filter(|&inst| is_chain(f.op(inst))).collect();
    for chain in chains {
        clamp(f, g, chain);
    }
}

fn clamp(f: &mut Function, g: &mut Globals, chain: Inst) -> Option<()> {
    let base = f.type_of(g, f.arg(chain, 0))?;
    if !matches!(g.storage_class(base)?, StorageClass::Function | StorageClass::Private) {
        return None;
    }
    let mut ty = g.pointee(base)?;
    for at in 1..f.args(chain).len() {
        let mut index = g.signed_value(f.arg(chain, at)).unwrap_or(0);
        if let Some(count) = g.member_count(ty).map(i64::from)
            && g.int_value(f.arg(chain, at)).is_some_and(|given| given >= count as u64)
        {
            index = index.min(count - 1).max(0);
            f.set_arg(chain, at, g.u32_constant(index as u32));
        }
        // Only a struct's index chooses the type, and that is constant.
        ty = g.member_type(ty, index as u32)?;
    }
    Some(())
}
