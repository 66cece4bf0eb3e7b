//! Takes apart the loads of an array or struct of descriptors that is about to be split.
//!
//! ```text
//! all = Load t; use(all)   =>   a = Load t[0]; b = Load t[1]; use(Construct a b)
//! ```
//!
//! The parts are loaded where the whole was, since a buffer may change afterwards.

use crate::prelude::*;
use crate::tools::budget::{Budget, Bulk, MAX_OPERANDS};
use crate::tools::loads::pointer_to_part;

/// `splits` says whether the members of a type become variables of their own. A load that the budget
/// has no room for stays.
pub fn load_members(
    f: &mut Function,
    g: &mut Globals,
    budget: &mut Budget,
    mut loads: Vec<Inst>,
    splits: impl Fn(&Globals, Type) -> bool,
) {
    while let Some(load) = loads.pop() {
        let Some(ty) = f.ty(load).filter(|&ty| splits(g, ty)) else { continue };
        let count = g.member_count(ty).unwrap_or(0);
        let picks: Option<Vec<(Inst, u32)>> = (f.users(load))
            .map(|user| {
                let index = f.args(user).get(view::CompositeExtract::INDEXES)?.literal()?;
                (f.op(user) == Op::CompositeExtract && index < count).then_some((user, index))
            })
            .collect();
        if let Some(picks) = picks {
            for (extract, index) in picks {
                let member = load_member(f, g, load, ty, index);
                match f.as_composite_extract(extract).indexes() {
                    [_, inner @ ..] if !inner.is_empty() => {
                        f.set_args(extract, &[&[member.into()], inner].concat())
                    }
                    _ => f.replace(extract, member),
                }
                loads.push(member);
            }
            f.remove(load);
        } else if count as usize <= MAX_OPERANDS && budget.spend(Bulk::plain(2).times(count.into()))
        {
            let members: Vec<Inst> = (0..count).map(|at| load_member(f, g, load, ty, at)).collect();
            let args: Args = members.iter().map(|&member| member.into()).collect();
            f.rewrite(load, Op::CompositeConstruct, &args);
            loads.extend(members);
        }
    }
}

fn load_member(f: &mut Function, g: &mut Globals, load: Inst, whole: Type, index: u32) -> Inst {
    let ty = g.member_type(whole, index).unwrap_or(whole);
    let pointer = pointer_to_part(f, g, load, &[index], ty);
    let member = f.insert_copy(At::Before(load), load);
    f.set_type(member, ty);
    f.set_arg(member, view::Load::POINTER, pointer);
    member
}
