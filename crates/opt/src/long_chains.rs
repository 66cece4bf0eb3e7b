//! Keeps access chains within the limit on indices.
//!
//! Arrays may nest deeper than one chain may reach. Any pass that makes one chain of a whole path
//! could meet such a type, so the chain is cut into links here, before export and before
//! pointers lose their types.

use crate::emit::Emit;
use crate::prelude::*;

/// One of the specification's universal limits.
const MAX_INDICES: usize = 255;

pub fn cut(f: &mut Function, g: &mut Globals) {
    cut_to(f, g, MAX_INDICES);
}

/// spirv-val counts the base of an untyped chain among its indices, so one fewer fits.
pub fn cut_for_untyped(f: &mut Function, g: &mut Globals) {
    cut_to(f, g, MAX_INDICES - 1);
}

fn cut_to(f: &mut Function, g: &mut Globals, most: usize) {
    // Each index leads to another type.
    if g.limit() <= most {
        return;
    }
    let is_long = |&inst: &Inst| {
        matches!(f.op(inst), Op::AccessChain | Op::InBoundsAccessChain)
            && f.args(inst).len() > 1 + most
    };
    for chain in f.all_insts().filter(is_long).collect::<Vec<_>>() {
        while cut_first_link(f, g, chain, most).is_some() {}
    }
}

/// `None` once the rest is short enough.
fn cut_first_link(f: &mut Function, g: &mut Globals, chain: Inst, most: usize) -> Option<()> {
    let args = f.args(chain).to_vec();
    let (path, rest) = args[1..].split_at_checked(most).filter(|it| !it.1.is_empty())?;
    let step = |ty, &index: &Value| g.member_type(ty, g.int_value(index).unwrap_or(0) as u32);
    let ty = path.iter().try_fold(g.pointee(f.type_of(g, args[0])?)?, step)?;
    let link = Emit::before(f, g, chain).chain(ty, args[0], path);
    f.inherit(link, f.decor(chain));
    f.set_args(chain, &[&[link], rest].concat());
    Some(())
}
