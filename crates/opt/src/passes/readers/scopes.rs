//! Repeats an access chain where it would be out of scope in a shading language.
//!
//! ```text
//! do { p = &a[i]; ... } while (c);    =>    do { p = &a[i]; ... } while (c);
//! x = *p;                                   x = a[i];
//! ```
//!
//! naga passes a value out of its scope through a variable, and refuses the module if that is a
//! pointer.

use crate::prelude::*;
use crate::tools::opaque::copy_to_users;
use spirula_analysis::Constructs;

pub fn keep_pointers_in_scope(f: &mut Function, g: &Globals, sites: &[Inst]) {
    // A buffer address is an ordinary value.
    let is_chain = |f: &Function, inst: Inst| {
        matches!(f.op(inst), Op::AccessChain | Op::InBoundsAccessChain)
            && f.ty(inst).is_some_and(|ty| !g.traits(ty).has(Traits::ADDRESS))
    };
    let chains = sites.iter().copied().filter(|&inst| is_chain(f, inst)).collect();
    copy_to_users(f, &chains, is_chain, |f, home, block| {
        home != f.entry() && !is_in_scope(f, &f.constructs(), home, block)
    });
}

/// Whether `block` sees what `home`, which dominates it, declares.
fn is_in_scope(f: &Function, constructs: &Constructs, home: Block, block: Block) -> bool {
    let around = Some(home).filter(|&home| f.is_loop_header(home)).or(constructs.enclosing(home));
    around.is_none_or(|header| {
        // What follows a loop's test is nested in it, and the continue construct is not.
        let is_increment = home != header
            && constructs.continuing(home) != Some(header)
            && (f.merge(header).and_then(|merge| merge.continue_target))
                .is_some_and(|target| constructs.position(block) >= constructs.position(target));
        constructs.contains(f, header, block) && !is_increment
    })
}
