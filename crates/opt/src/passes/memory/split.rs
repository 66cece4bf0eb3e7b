//! Splits a local struct or array into one variable for each member.
//!
//! ```text
//! v = Variable {a, b}          va = Variable a
//! p = AccessChain v 0    =>    Store va x
//! Store p x
//! ```

use crate::prelude::*;
use crate::tools::budget::{Bulk, MAX_OPERANDS};
use crate::tools::pointers::{
    all_uses, is_chain, is_direct, is_exact_access, spell_out_copies, typed_variables,
};
use spirula_analysis::Legality;

/// The most members that `--scalar-replacement` splits by default, as in spirv-opt.
const DEFAULT_LIMIT: u32 = 100;

/// The most members, at all levels, for which one load or store of the whole is spelled out. It bounds
/// the growth from nested arrays, whatever limit the user gives.
const MAX_SPELLED_OUT: u64 = 1024;

/// The same for each member that the input names itself, in a struct's type or an access chain. Then
/// the growth follows the size of the input.
const SPELLED_OUT_EACH: u64 = 16;

/// Which variables are worth splitting.
#[derive(Clone, Copy)]
enum Policy {
    /// Those with at most this many members.
    UpTo(u32),
    /// Those that would not become better values as a whole.
    Profitable,
}

pub fn split_aggregates(f: &mut Function, g: &mut Globals, context: &mut Context) {
    split_all(f, g, context, Policy::Profitable);
}

pub fn split_up_to_limit(f: &mut Function, g: &mut Globals, context: &mut Context) {
    let limit = context.number().map_or(DEFAULT_LIMIT, |n| if n == 0 { u32::MAX } else { n });
    split_all(f, g, context, Policy::UpTo(limit));
}

fn split_all(f: &mut Function, g: &mut Globals, context: &mut Context, policy: Policy) {
    let Context { legality, budget, .. } = context;
    let mut work = typed_variables(f);
    let mut variables = work.len();
    work.retain(|&variable| aggregate(f, g, variable).is_some());
    if work.is_empty() {
        return;
    }
    let mut declares = f.declares();
    while let Some(variable) = work.pop() {
        let Some((ty, count)) = aggregate(f, g, variable) else { continue };
        let is_copy = |user| f.op(user) == Op::CopyMemory || f.args(user).len() == 1;
        if f.users(variable).any(|user| f.op(user) != Op::Load && is_copy(user)) {
            spell_out_copies(f, g, legality, variable);
        }
        if let Some(cost) = cost_of_split(f, g, legality, variable, (ty, count), policy)
            && budget.allows_variables(variables - 1 + cost.members)
            && budget.spend(cost.bulk)
        {
            let mut split = Split { variable, ty, count, members: Default::default() };
            split.rewrite(f, g);
            for declare in declares.remove(&variable).unwrap_or_default() {
                for (&index, &member) in &split.members {
                    let part = f.declare_member(g, declare, index, member);
                    declares.entry(member).or_default().push(part);
                }
                f.remove_declare(declare);
            }
            variables = variables - 1 + split.members.len();
            work.extend(split.members.values());
        }
    }
}

/// The struct or array that a variable holds, and its number of members.
fn aggregate(f: &Function, g: &Globals, variable: Inst) -> Option<(Type, u32)> {
    let ty = g.pointee(f.ty(variable)?)?;
    let splits = matches!(g.shape(ty), Shape::Struct { .. } | Shape::Array { .. });
    Some((ty, g.member_count(ty).filter(|&count| splits && count > 0)?))
}

/// Whether a type has at most `limit` members at all levels of structs and arrays.
fn is_small(g: &Globals, ty: Type, limit: u64) -> bool {
    let (mut total, mut stack) = (0u64, vec![(ty, 1u64)]);
    while let Some((ty, times)) = stack.pop().filter(|_| total <= limit) {
        let count = u64::from(g.member_count(ty).unwrap_or(1));
        match g.shape(ty) {
            Shape::Array { element, .. } => stack.push((element, times.saturating_mul(count))),
            Shape::Struct { members } => stack.extend(members.iter().map(|member| (member, times))),
            _ => continue,
        }
        total = total.saturating_add(times.saturating_mul(count));
    }
    total <= limit
}

struct Cost {
    /// The most new variables.
    members: usize,
    /// What comes out of the budget. A small split is free, since it cleans up after the passes that
    /// have spent that.
    bulk: Bulk,
}

/// `None` if the variable stays whole.
fn cost_of_split(
    f: &Function,
    g: &Globals,
    legality: &Legality,
    variable: Inst,
    (ty, count): (Type, u32),
    policy: Policy,
) -> Option<Cost> {
    let initializer = f.as_variable(variable).initializer();
    let (mut chains, mut loads, mut stores) = (0u64, 0u64, u64::from(initializer.is_some()));
    for found in f.uses(variable) {
        let first_index = || g.int_value(*f.args(found.user).get(view::AccessChain::INDEXES)?);
        match f.op(found.user) {
            op if is_chain(op) && first_index().is_some_and(|at| at < count.into()) => chains += 1,
            _ if !is_exact_access(f, g, legality, found) => return None,
            Op::Load => loads += 1,
            _ => stores += 1,
        }
    }
    let is_struct = matches!(g.shape(ty), Shape::Struct { .. });
    let has_handle = g.traits(ty).has(Traits::OPAQUE.or(Traits::POINTER));
    let (is_wanted, is_needed) = match policy {
        Policy::UpTo(limit) => (count <= limit, false),
        Policy::Profitable => {
            // A load of a long array is one instruction, unless most elements have their own anyway.
            let loads_pay = is_struct || count <= DEFAULT_LIMIT || 2 * chains >= count.into();
            ((chains > 0 || (is_struct && stores > 1)) && (loads == 0 || loads_pay), has_handle)
        }
    };
    // With physical addressing, a pointer to one member can lead to the next.
    let can_split = (is_wanted || is_needed)
        && (loads == 0 || count as usize <= MAX_OPERANDS)
        && initializer.is_none_or(|value| g.constant(value).is_some())
        && (!legality.features.physical_addressing
            || all_uses(f, variable, |found| is_direct(f, found)));
    if !can_split {
        return None;
    }
    let members = if loads == 0 { chains.min(count.into()) } else { count.into() };
    let named = if is_struct { count.into() } else { chains.min(count.into()) };
    let bulk = if loads + stores == 0 || is_small(g, ty, MAX_SPELLED_OUT) {
        Bulk::default()
    } else if is_needed || is_small(g, ty, SPELLED_OUT_EACH * named) {
        // A variable, a load for each load, and an extract and a store for each store.
        Bulk::plain(1 + loads + 2 * stores).times(members)
    } else {
        return None;
    };
    Some(Cost { members: members as usize, bulk })
}

struct Split {
    variable: Inst,
    ty: Type,
    count: u32,
    /// A member gets its variable once something may read it.
    members: std::collections::BTreeMap<u32, Inst>,
}

impl Split {
    fn rewrite(&mut self, f: &mut Function, g: &mut Globals) {
        let mut users: Vec<Inst> = f.users(self.variable).collect();
        users.sort_unstable();
        for &user in &users {
            match f.op(user) {
                Op::Store => {}
                Op::Load => self.load(f, g, user),
                _ => self.chain(f, g, user),
            }
        }
        for store in users {
            if f.op(store) == Op::Store {
                self.store(f, g, store);
            }
        }
        f.remove(self.variable);
    }

    fn member_type(&self, g: &Globals, index: u32) -> Type {
        g.member_type(self.ty, index).unwrap_or(self.ty)
    }

    fn member(&mut self, f: &mut Function, g: &mut Globals, index: u32) -> Inst {
        if let Some(&member) = self.members.get(&index) {
            return member;
        }
        let ty = self.member_type(g, index);
        let member = f.insert_variable(g, ty);
        let initial = f
            .as_variable(self.variable)
            .initializer()
            .and_then(|all| g.constant_member(all, index));
        if let Some(initial) = initial.filter(|&value| !g.is_undef(value)) {
            f.set_initializer(member, initial);
        }
        let mut decor = f.decor(self.variable);
        if g.member_decoration(self.ty, index, Decoration::RelaxedPrecision).is_some() {
            decor = decor.with(Decor::RELAXED_PRECISION);
        }
        // Only a variable that holds buffer addresses says whether they alias, and it must.
        let holds_address =
            g.storage_class(g.without_arrays(ty)) == Some(StorageClass::PhysicalStorageBuffer);
        if holds_address && !decor.has_others() {
            let aliased = Annotation::new(None, Decoration::AliasedPointer, &[]);
            decor = g.make_decor([aliased]).with(decor);
        }
        f.set_decor(member, decor);
        f.set_loc(member, f.loc(self.variable));
        self.members.insert(index, member);
        member
    }

    fn chain(&mut self, f: &mut Function, g: &mut Globals, chain: Inst) {
        // The member takes the place of the first index, and so becomes the base.
        let mut args = Args::from_slice(f.as_access_chain(chain).indexes());
        let index = g.int_value(args[0]).unwrap_or(0) as u32;
        let member = self.member(f, g, index);

        args[0] = member.into();
        if args.len() == 1 && f.ty(chain) == f.ty(member) {
            f.replace(chain, member);
        } else {
            f.set_args(chain, &args);
        }
    }

    fn load_member(&mut self, f: &mut Function, g: &mut Globals, load: Inst, index: u32) -> Value {
        let member = self.member(f, g, index);
        let part =
            f.insert(At::Before(load), Op::Load, self.member_type(g, index), &[member.into()]);
        f.carry(part, f.decor(load));
        part.into()
    }

    fn load(&mut self, f: &mut Function, g: &mut Globals, load: Inst) {
        let picked = |f: &Function, user| {
            let index = f.args(user).get(view::CompositeExtract::INDEXES)?.literal()?;
            (f.op(user) == Op::CompositeExtract && index < self.count).then_some((user, index))
        };
        let extracts: Option<Vec<_>> = f.users(load).map(|user| picked(f, user)).collect();
        let Some(extracts) = extracts else {
            let parts: Vec<_> =
                (0..self.count).map(|at| self.load_member(f, g, load, at)).collect();
            return f.rewrite(load, Op::CompositeConstruct, &parts);
        };
        for (extract, index) in extracts {
            let mut args = Args::from_slice(f.as_composite_extract(extract).indexes());
            args[0] = self.load_member(f, g, load, index);
            match args.len() {
                1 => f.replace(extract, args[0]),
                _ => f.set_args(extract, &args),
            }
        }
        f.remove(load);
    }

    fn store(&self, f: &mut Function, g: &mut Globals, store: Inst) {
        let whole = f.as_store(store).object();
        let built = f.def(whole, Op::CompositeConstruct);
        let built = built.filter(|&built| f.args(built).len() == self.count as usize);
        for (&index, &member) in &self.members {
            let known = built.map(|built| f.arg(built, index as usize));
            let part = known.or_else(|| g.constant_member(whole, index)).unwrap_or_else(|| {
                let (ty, args) = (self.member_type(g, index), [whole, Value::Literal(index)]);
                let part = f.insert(At::Before(store), Op::CompositeExtract, ty, &args);
                f.carry(part, f.decor(member));
                part.into()
            });
            f.insert(At::Before(store), Op::Store, None, &[member.into(), part]);
        }
        f.remove(store);
    }
}
