//! Splits a local struct or array into one variable for each member.
//!
//! ```text
//! v = Variable {a, b}          va = Variable a
//! p = AccessChain v 0    =>    Store va x
//! Store p x
//! ```

use super::pointers::{all_uses, is_chain, is_direct, is_exact_access, spell_out_copies};
use crate::prelude::*;
use spirula_analysis::Legality;

/// The most members that `--scalar-replacement` splits by default.
const DEFAULT_LIMIT: u32 = 100;

/// The most members for which one load or store of the whole is spelled out. It bounds the growth
/// from nested arrays, whatever limit the user gives.
const MAX_SPELLED_OUT: u64 = 1024;

/// Which variables are worth splitting.
#[derive(Clone, Copy)]
enum Policy {
    /// Those with at most this many members.
    UpTo(u32),
    /// Those that would not become better values as a whole.
    Profitable,
}

pub fn split_aggregates(f: &mut Function, g: &mut Globals, context: &mut Context) -> bool {
    split_all(f, g, &context.legality, Policy::Profitable)
}

pub(super) fn split_up_to_limit(f: &mut Function, g: &mut Globals, context: &mut Context) -> bool {
    let limit = context.number().map_or(DEFAULT_LIMIT, |n| if n == 0 { u32::MAX } else { n });
    split_all(f, g, &context.legality, Policy::UpTo(limit))
}

fn split_all(f: &mut Function, g: &mut Globals, legality: &Legality, policy: Policy) -> bool {
    let mut work = super::typed_variables(f);
    work.retain(|&variable| aggregate(f, g, variable).is_some());
    if work.is_empty() {
        return false;
    }
    let (before, mut declares) = (f.edits(), f.declares());
    while let Some(variable) = work.pop() {
        let Some((ty, count)) = aggregate(f, g, variable) else { continue };
        let is_copy = |user| f.op(user) == Op::CopyMemory || f.args(user).len() == 1;
        if f.users(variable).any(|user| f.op(user) != Op::Load && is_copy(user)) {
            spell_out_copies(f, g, legality, variable);
        }
        if should_split(f, g, legality, variable, (ty, count), policy) {
            let mut split = Split { variable, ty, count, members: Default::default() };
            split.rewrite(f, g);
            for declare in declares.remove(&variable).unwrap_or_default() {
                for (&index, &member) in &split.members {
                    let part = f.declare_member(g, declare, index, member);
                    declares.entry(member).or_default().push(part);
                }
                f.remove_declare(declare);
            }
            work.extend(split.members.values());
        }
    }
    f.edits() != before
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
            Shape::Struct { members } => {
                stack.extend(members.iter().filter_map(|member| Some((member.global()?, times))))
            }
            _ => continue,
        }
        total = total.saturating_add(times.saturating_mul(count));
    }
    total <= limit
}

fn should_split(
    f: &Function,
    g: &Globals,
    legality: &Legality,
    variable: Inst,
    (ty, count): (Type, u32),
    policy: Policy,
) -> bool {
    let initializer = f.args(variable).get(1);
    let (mut chains, mut loads, mut stores) = (0, 0, usize::from(initializer.is_some()));
    for found in f.uses(variable) {
        let first_index = || g.int_value(*f.args(found.user).get(1)?);
        match f.op(found.user) {
            op if is_chain(op) && first_index().is_some_and(|at| at < count.into()) => chains += 1,
            _ if !is_exact_access(f, g, legality, found) => return false,
            Op::Load => loads += 1,
            _ => stores += 1,
        }
    }
    let wanted = match policy {
        Policy::UpTo(limit) => count <= limit,
        Policy::Profitable => {
            let is_struct = matches!(g.shape(ty), Shape::Struct { .. });
            let has_handle = g.traits(ty).has(Traits::OPAQUE.or(Traits::POINTER));
            (chains > 0 || has_handle || (is_struct && stores > 1))
                && (loads == 0 || count <= DEFAULT_LIMIT)
        }
    };
    // With physical addressing, a pointer to one member can lead to the next.
    wanted
        && initializer.is_none_or(|&value| g.constant(value).is_some())
        && (loads + stores == 0 || is_small(g, ty, MAX_SPELLED_OUT))
        && (!legality.features.physical_addressing
            || all_uses(f, variable, |found| is_direct(f, found)))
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
        let initial = f.args(self.variable).get(1).and_then(|&all| g.constant_member(all, index));
        if let Some(initial) = initial.filter(|&value| !g.is_undef(value)) {
            f.set_args(member, &[f.arg(member, 0), initial]);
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
        let index = g.int_value(f.arg(chain, 1)).unwrap_or(0) as u32;
        let member = self.member(f, g, index);
        let mut args = Args::from_slice(&f.args(chain)[1..]);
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
        f.set_decor(part, f.decor(load).only(Decor::FLAGS));
        part.into()
    }

    fn load(&mut self, f: &mut Function, g: &mut Globals, load: Inst) {
        let picked = |f: &Function, user| {
            let index = f.args(user).get(1)?.literal()?;
            (f.op(user) == Op::CompositeExtract && index < self.count).then_some((user, index))
        };
        let extracts: Option<Vec<_>> = f.users(load).map(|user| picked(f, user)).collect();
        let Some(extracts) = extracts else {
            let parts: Vec<_> =
                (0..self.count).map(|at| self.load_member(f, g, load, at)).collect();
            return f.rewrite(load, Op::CompositeConstruct, &parts);
        };
        for (extract, index) in extracts {
            let mut args = Args::from_slice(&f.args(extract)[1..]);
            args[0] = self.load_member(f, g, load, index);
            match args.len() {
                1 => super::pointers::replace_result(f, extract, args[0]),
                _ => f.set_args(extract, &args),
            }
        }
        f.remove(load);
    }

    fn store(&self, f: &mut Function, g: &mut Globals, store: Inst) {
        let whole = f.arg(store, 1);
        let built = f.def(whole, Op::CompositeConstruct);
        let built = built.filter(|&built| f.args(built).len() == self.count as usize);
        for (&index, &member) in &self.members {
            let known = built.map(|built| f.arg(built, index as usize));
            let part = known.or_else(|| g.constant_member(whole, index)).unwrap_or_else(|| {
                let (ty, args) = (self.member_type(g, index), [whole, Value::Literal(index)]);
                let part = f.insert(At::Before(store), Op::CompositeExtract, ty, &args);
                f.set_decor(part, f.decor(member).only(Decor::RELAXED_PRECISION));
                part.into()
            });
            f.insert(At::Before(store), Op::Store, None, &[member.into(), part]);
        }
        f.remove(store);
    }
}
