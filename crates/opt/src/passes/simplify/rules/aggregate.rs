//! Extracts from any composite; inserts into, and constructions of, those that are not vectors.

use super::lanes::Lane;
use super::{Outcome, Rewrite, Rules, becomes};
use crate::passes::simplify::fold::{self, MAX_COPIED_MEMBERS};
use crate::prelude::*;

/// How many inserts are followed back from one instruction. Every extract asks, so a long chain
/// would be quadratic.
pub(super) const MAX_INSERTS: usize = 256;

fn joined(head: &[Value], tail: &[Value]) -> Args {
    head.iter().chain(tail).copied().collect()
}

/// Follows a member back through at most `steps` inserts and constructions, to a value and the path
/// within it.
pub(in crate::passes::simplify) fn trace_member<'p>(
    f: &Function,
    g: &Globals,
    mut value: Value,
    mut path: &'p [Value],
    steps: usize,
) -> (Value, &'p [Value]) {
    for _ in 0..steps {
        let [first, rest @ ..] = path else { break };
        let (op, args) = match value {
            Value::Local(inst) => (f.op(inst), f.args(inst)),
            Value::Global(global) => (g[global].op, g[global].args.as_slice()),
            Value::Literal(_) => break,
        };
        let count = || g.member_count(f.type_of(g, value)?);
        match (op, args) {
            (Op::CompositeInsert, [object, _, place @ ..]) if path.starts_with(place) => {
                (value, path) = (*object, &path[place.len()..]);
            }
            (Op::CompositeInsert, [_, base, place @ ..]) if !place.starts_with(path) => {
                value = *base;
            }
            (
                Op::CompositeConstruct | Op::SpecConstantComposite | Op::ConstantComposite,
                members,
            ) if count() == Some(members.len() as u32) => {
                let Some(&member) = members.get(first.word() as usize) else { break };
                (value, path) = (member, rest);
            }
            _ => break,
        }
    }
    (value, path)
}

impl Rules<'_> {
    pub(super) fn extract(&mut self) -> Outcome {
        let [composite, path @ ..] = self.f.args(self.inst) else { return None };
        let composite = *composite;
        if let Some(inner) = self.def(composite, Op::CompositeExtract) {
            let args = joined(self.f.args(inner), path);
            return (self.sole(composite).is_some() && args.len() <= MAX_COPIED_MEMBERS as usize)
                .then_some(Rewrite::Inst(Op::CompositeExtract, args));
        } else if let (&[index], 2..) = (path, self.lane_count(composite)) {
            return self.extract_lane(composite, index.word());
        }
        let (source, rest) = trace_member(self.f, self.g, composite, path, MAX_INSERTS);
        match rest {
            [] => self.equals(source),
            _ if source == composite => None,
            _ => Some(Rewrite::Inst(Op::CompositeExtract, joined(&[source], rest))),
        }
    }

    fn extract_lane(&mut self, vector: Value, index: u32) -> Outcome {
        match self.lane(vector, index) {
            Lane { scalar: Some(scalar), .. } => self.equals(scalar),
            Lane { source: Some((source, at)), .. } if source != vector => {
                becomes(Op::CompositeExtract, &[source, Value::Literal(at)])
            }
            Lane { source: Some(_), .. } => self.scalarize(vector, index),
            _ => (self.legality.is_plain_data(self.g, self.ty))
                .then(|| Rewrite::Value(self.g.undef(self.ty))),
        }
    }

    /// Whether the instruction's only use is as the composite of another insert, which then rebuilds
    /// the whole chain at once.
    pub(super) fn is_inside_insert_chain(&self) -> bool {
        self.f.single_use(self.inst).is_some_and(|found| {
            self.f.op(found.user) == Op::CompositeInsert
                && found.index == view::CompositeInsert::COMPOSITE
                && self.f.block_of(found.user) == self.f.block_of(self.inst)
        })
    }

    pub(super) fn insert(&mut self) -> Outcome {
        let [object, base, place @ ..] = self.f.args(self.inst) else { return None };
        let was_there = |inner| self.f.args(inner).split_first() == Some((base, place));
        if self.g.is_undef(*object)
            || self.def(*object, Op::CompositeExtract).is_some_and(was_there)
        {
            return self.equals(*base);
        } else if let Some(inner) = self.def(*base, Op::CompositeInsert)
            && self.f.as_composite_insert(inner).indexes().starts_with(place)
        {
            let args = joined(&[*object, self.f.as_composite_insert(inner).composite()], place);
            return Some(Rewrite::Inst(Op::CompositeInsert, args));
        }
        if self.is_inside_insert_chain() { None } else { self.construct_from_inserts() }
    }

    /// A chain of inserts that sets every member, or that starts from known members.
    fn construct_from_inserts(&mut self) -> Outcome {
        let count = self.g.member_count(self.ty).filter(|&count| count as usize <= MAX_INSERTS)?;
        let mut members: SmallVec<[Option<Value>; 8]> = smallvec::smallvec![None; count as usize];
        let (mut value, mut chain) = (Value::from(self.inst), 0);
        while let Some(inst) = self.def(value, Op::CompositeInsert)
            && let &[object, base, index] = self.f.args(inst)
            && (inst == self.inst || self.sole(value).is_some())
            && chain < MAX_INSERTS
        {
            members.get_mut(index.word() as usize)?.get_or_insert(object);
            (value, chain) = (base, chain + 1);
        }
        let rest = match self.def(value, Op::CompositeConstruct) {
            Some(inner) if self.sole(value).is_some() => Some(Args::from_slice(self.f.args(inner))),
            _ if chain > 1 && members.contains(&None) => fold::members(self.g, value),
            _ => None,
        };
        let member = |(at, set): (usize, &Option<Value>)| {
            set.or(rest.as_ref().and_then(|rest| rest.get(at).copied()))
        };
        let args: Option<Args> = members.iter().enumerate().map(member).collect();
        Some(Rewrite::Inst(Op::CompositeConstruct, args?))
    }

    /// A composite that is put together from the members of another, in their order.
    pub(super) fn construct(&mut self) -> Outcome {
        let members = self.f.args(self.inst);
        let first = self.f.args(self.def(*members.first()?, Op::CompositeExtract)?);
        let whole = first.split_last()?.1;
        let is_in_place = |(at, &member): (u32, &Value)| {
            self.def(member, Op::CompositeExtract).is_some_and(|inner| {
                self.f.args(inner).split_last() == Some((&Value::Literal(at), whole))
            })
        };
        let step = |ty, index: &Value| self.g.member_type(ty, index.word());
        let source_type = whole.get(1..)?.iter().try_fold(self.type_of(whole[0])?, step)?;
        match whole {
            _ if source_type != self.ty || !(0..).zip(members).all(is_in_place) => None,
            &[source] => self.equals(source),
            _ => becomes(Op::CompositeExtract, whole),
        }
    }

    /// A copy to another layout and back.
    pub(super) fn copy_logical(&mut self) -> Outcome {
        let x = self.unary(self.arg(0), Op::CopyLogical)?;
        self.equals(x).or_else(|| becomes(Op::CopyLogical, &[x]))
    }

    /// A dynamic index that is constant and in range.
    pub(super) fn dynamic_lane(&mut self, op: Op) -> Outcome {
        let (vector, index) = (self.arg(0), *self.f.args(self.inst).last()?);
        let index = self.g.int_value(index).filter(|&at| at < self.lane_count(vector).into())?;
        let index = Value::Literal(index as u32);
        match op {
            Op::VectorExtractDynamic => becomes(Op::CompositeExtract, &[vector, index]),
            _ => becomes(
                Op::CompositeInsert,
                &[self.f.as_vector_insert_dynamic(self.inst).component(), vector, index],
            ),
        }
    }
}
