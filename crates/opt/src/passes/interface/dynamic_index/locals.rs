//! The same for a local array of descriptors, as HLSL has them. With constant indices the array then
//! becomes values. Unlike an index into the descriptors' own array, that needs no device feature, and
//! works for descriptors of different variables.

use super::{Choice, Divergent, expand, is_step, pay, steps_to, with_depths};
use crate::prelude::*;
use crate::tools::global_pointers::in_order;
use crate::tools::graph::split::can_split_at;
use crate::tools::pointers::{all_uses, derives, is_chain, typed_variables};
use spirula_analysis::Address;
use spirula_spirv::Capability;

/// Each use is copied for each element, so a larger array is the author's to rewrite.
const MAX_ELEMENTS: u32 = 16;

/// What it cannot put in a switch is left for legalization to report.
pub fn switch_on_local_indices(f: &mut Function, g: &mut Globals, context: &mut Context) {
    let tables = tables(f, g, context);
    if tables.is_empty() {
        return;
    }
    let is_step = |f: &Function, g: &Globals, inst: Inst| {
        let reads_table = || {
            tables.contains(&Address::of(f, g, f.as_load(inst).pointer()).root.value())
                && f.ty(inst).is_some_and(|ty| g.traits(ty).has(Traits::OPAQUE))
        };
        is_step(f, g, inst) || (f.op(inst) == Op::Load && reads_table())
    };
    let divergent = Divergent::new(f, g, &context.legality);
    let mut pending = with_depths(f);
    while let Some((user, home, depth)) = pending.pop() {
        if is_step(f, g, user) || !can_switch_around(f, g, context, user) {
            continue;
        }
        let steps = steps_to(f, user, |inst| is_step(f, g, inst));
        if let Some(choice) = steps.iter().find_map(|&step| choice_of(f, g, step, &tables))
            && !divergent.splits_quad(f, g, &context.legality, user, home, choice)
            && pay(&mut context.budget, choice, &steps, depth).is_ok()
        {
            let copies = expand(f, g, user, &steps, choice);
            pending.extend(copies.into_iter().map(|copy| (copy, home, depth + 1)));
        }
    }
}

/// The variables with handles that are filled before anything reads them. A load of one then gives
/// the same where its result is used.
fn tables(f: &Function, g: &Globals, context: &Context) -> FxHashSet<Value> {
    let holds_handles = |&variable: &Inst| {
        let content = f.ty(variable).and_then(|ty| g.pointee(ty));
        content.is_some_and(|ty| g.traits(ty).has(Traits::OPAQUE))
    };
    let variables: Vec<Inst> = typed_variables(f).into_iter().filter(holds_handles).collect();
    // In kernels and with bindless textures, a variable may keep its handles.
    let features = &context.legality.features;
    if variables.is_empty()
        || !features.structured
        || g.has_capability(Capability::BindlessTextureNV)
    {
        return FxHashSet::default();
    }
    let mut positions: SideMap<Inst, u32> = SideMap::sized(f.inst_limit());
    in_order(f).into_iter().zip(1..).for_each(|(inst, position)| positions[inst] = position);
    let is_table = |&variable: &Inst| {
        let (mut last_store, mut first_load) = (0, u32::MAX);
        let is_plain = all_uses(f, variable, |found| match f.op(found.user) {
            Op::Load => {
                first_load = first_load.min(positions[found.user]);
                true
            }
            Op::Store if found.index == view::Store::POINTER => {
                last_store = last_store.max(positions[found.user]);
                let address = Address::of(f, g, f.as_store(found.user).pointer());
                address.path.iter().all(|&index| g.int_value(index).is_some())
            }
            _ => derives(f, found),
        });
        is_plain && last_store < first_load
    };
    variables.into_iter().filter(is_table).map(Value::from).collect()
}

/// The callee of a call that is left may have a barrier, which a switch would make divergent.
fn can_switch_around(f: &Function, g: &Globals, context: &Context, user: Inst) -> bool {
    let (op, result) = (f.op(user), f.ty(user).filter(|_| f.is_used(user)));
    !matches!(op, Op::Phi | Op::FunctionCall)
        && !op.is_terminator()
        && result.is_none_or(|ty| context.legality.can_phi(g, ty))
        && can_split_at(f, user)
}

/// The first variable index that an access chain into one of `tables` has itself.
fn choice_of(f: &Function, g: &Globals, step: Inst, tables: &FxHashSet<Value>) -> Option<Choice> {
    if !is_chain(f.op(step)) {
        return None;
    }
    let root =
        Some(Address::of(f, g, step.into()).root.value()).filter(|it| tables.contains(it))?;
    let chain = f.as_access_chain(step);
    let mut ty = g.pointee(f.type_of(g, chain.base())?)?;
    for &index in chain.indexes() {
        let Some(known) = g.int_value(index) else {
            let length = g.member_count(ty).filter(|length| (1..=MAX_ELEMENTS).contains(length))?;
            return Some(Choice { root, index, length });
        };
        ty = g.member_type(ty, known as u32)?;
    }
    None
}
