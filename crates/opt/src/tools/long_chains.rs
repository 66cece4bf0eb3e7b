//! Keeps access chains within the limit on indices.
//!
//! Arrays may nest deeper than one chain may reach. Any pass that makes one chain of a whole path
//! could meet such a type, so the chain is cut into links here, before export and before
//! pointers lose their types.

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
        first_index(f.op(inst)).is_some_and(|first| f.args(inst).len() > first + most)
    };
    for chain in f.all_insts().filter(is_long).collect::<Vec<_>>() {
        while cut_first_link(f, g, chain, most).is_some() {}
    }
}

/// Where the indices of a typed chain start: after its base, and its element if it has one.
fn first_index(op: Op) -> Option<usize> {
    match op {
        Op::AccessChain | Op::InBoundsAccessChain => Some(1),
        Op::PtrAccessChain | Op::InBoundsPtrAccessChain => Some(2),
        _ => None,
    }
}

/// `None` once the rest is short enough.
fn cut_first_link(f: &mut Function, g: &mut Globals, chain: Inst, most: usize) -> Option<()> {
    let (args, first) = (f.args(chain).to_vec(), first_index(f.op(chain))?);
    let (head, rest) = args.split_at_checked(first + most).filter(|it| !it.1.is_empty())?;
    let base = f.type_of(g, args[view::Chain::BASE])?;
    let step = |ty, &index: &Value| g.member_type(ty, g.int_value(index).unwrap_or(0) as u32);
    let pointee = head[first..].iter().try_fold(g.pointee(base)?, step)?;
    let ty = g.pointer_type(g.storage_class(base)?, pointee);
    let link = f.insert(At::Before(chain), f.op(chain), ty, head);
    f.inherit(link, f.decor(chain));
    f.rewrite(chain, Op::AccessChain, &[&[link.into()], rest].concat());
    Some(())
}
