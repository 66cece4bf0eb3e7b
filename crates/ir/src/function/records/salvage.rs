//! Finds what is left of a value that the code does not compute any more.
//!
//! ```text
//! v = Construct a b    (removed)          DebugValue x a [0]
//! DebugValue x v                    =>    DebugValue x b [1]
//! ```

use super::{EXPRESSION, GONE, VALUE};
use crate::{Args, At, Function, Globals, Inst, Shape, Type, Value, ViewsAt};
use smallvec::SmallVec;
use spirula_spirv::Op;

/// The most members that one record is taken apart into, at all levels: each may cost a record.
pub(super) const MAX_MEMBERS: u32 = 128;
/// How many instructions are followed for one member. A composite may be built by one insert each.
const MAX_STEPS: u32 = 2 * MAX_MEMBERS;
/// How many users of a composite are searched for the wanted member, or of an operand for a twin.
/// Each record asks, and a value may have any number of users.
const MAX_USERS: usize = 32;

type Path = SmallVec<[u32; 4]>;

/// A member of a lost value, and what holds it.
struct Member {
    path: Path,
    ty: Type,
    value: Value,
}

impl Function {
    /// Makes each `DebugValue` name a value that exists, or else say that it has none.
    pub fn salvage_records(&mut self, g: &mut Globals) {
        for record in self.value_records() {
            let value = self.shown(record);
            if value.local().is_some_and(|def| self.is_removed(def)) {
                self.salvage(g, record, value);
            }
        }
    }

    fn salvage(&mut self, g: &mut Globals, record: Inst, value: Value) {
        let mut members = Vec::new();
        // An expression with operations is about the whole value.
        let is_plain =
            self.arg(record, EXPRESSION).global().is_some_and(|it| g[it].args.len() == 2);
        if let Some(ty) = self.ty(record).filter(|_| is_plain) {
            self.take_apart(g, value, Path::new(), ty, &mut { MAX_MEMBERS }, &mut members);
        }
        if members.iter().all(|member| member.value == GONE) {
            return self.show(record, GONE);
        }
        for Member { path, ty, value } in members {
            self.insert_member_record(At::Before(record), record, &path, ty, value);
        }
        self.detach(record);
    }

    /// A copy of `record` about one member of what that is about.
    pub(super) fn insert_member_record(
        &mut self,
        at: At,
        record: Inst,
        path: &[u32],
        ty: Type,
        value: Value,
    ) -> Inst {
        let mut args = Args::from_slice(self.args(record));
        args[VALUE] = value;
        args.extend(path.iter().map(|&index| Value::Literal(index)));
        self.insert_record(at, Some(ty), &args, self.loc(record))
    }

    /// Lists the largest parts of `whole` at `path` that exist or are lost entirely.
    fn take_apart(
        &self,
        g: &mut Globals,
        whole: Value,
        path: Path,
        ty: Type,
        budget: &mut u32,
        members: &mut Vec<Member>,
    ) {
        let (value, first) = (self.holder(g, whole, path.clone()).unwrap_or(GONE), members.len());
        if let Some(count) = g.member_count(ty).filter(|&count| value == GONE && count <= *budget) {
            *budget -= count;
            for index in 0..count {
                let inner = path.iter().copied().chain([index]).collect();
                let ty = g.member_type(ty, index).unwrap_or(ty);
                self.take_apart(g, whole, inner, ty, budget, members);
            }
        }
        if members[first..].iter().all(|member| member.value == GONE) {
            members.truncate(first);
            members.push(Member { path, ty, value });
        }
    }

    /// A value that exists and has the bits of the part of `value` at `path`.
    fn holder(&self, g: &mut Globals, mut value: Value, mut path: Path) -> Option<Value> {
        for _ in 0..MAX_STEPS {
            value = self.current(value);
            let Value::Local(inst) = value else {
                let member = path.iter().try_fold(value, |all, &at| g.constant_member(all, at))?;
                let exists = !g.is_removed(member.global()?) && !g.is_undef(member);
                return exists.then_some(member);
            };
            if !self.is_removed(inst) {
                if path.is_empty() {
                    return Some(value);
                } else if let Some(extract) = self.extract_of(inst, &path) {
                    return Some(extract.into());
                }
            } else if let Some(twin) = self.twin(inst) {
                value = twin.into();
                continue;
            }
            value = self.source(g, inst, &mut path)?;
        }
        None
    }

    fn extract_of(&self, composite: Inst, path: &[u32]) -> Option<Inst> {
        self.users(composite).take(MAX_USERS).find(|&user| {
            self.op(user) == Op::CompositeExtract
                && self
                    .as_composite_extract(user)
                    .indexes()
                    .iter()
                    .map(|index| index.word())
                    .eq(path.iter().copied())
        })
    }

    /// An instruction with the bits of a removed one: a bitcast that took its operation over.
    fn twin(&self, removed: Inst) -> Option<Inst> {
        use Op::*;
        let op = self.op(removed);
        if !matches!(op, IAdd | ISub | IMul | SNegate | Not | BitwiseAnd | BitwiseOr | BitwiseXor) {
            return None;
        }
        let args: Args = self.args(removed).iter().map(|&arg| self.current(arg)).collect();
        let operand = args.iter().find_map(|arg| arg.local())?;
        let is_twin = |&user: &Inst| self.op(user) == op && self.args(user) == &args[..];
        self.users(operand).take(MAX_USERS).find(is_twin)
    }

    /// The operand that the part of `inst` at `path` comes from. `path` becomes its place there.
    fn source(&self, g: &Globals, inst: Inst, path: &mut Path) -> Option<Value> {
        let lanes = |value| Some(g.components(self.type_of(g, value)?).1);
        let words = |indices: &[Value]| indices.iter().map(|index| index.word()).collect::<Path>();
        match (self.op(inst), self.args(inst)) {
            (Op::CopyObject | Op::CopyLogical, &[source]) => Some(source),
            // The variable's own type tells a debugger the sign.
            (Op::Bitcast, &[source]) => {
                let width = |ty| match g.shape(g.components(ty).0) {
                    Shape::Int { width, .. } => Some(width),
                    _ => None,
                };
                (width(self.ty(inst)?)? == width(self.type_of(g, source)?)?).then_some(source)
            }
            (Op::CompositeExtract, [source, indices @ ..]) => {
                path.insert_from_slice(0, &words(indices));
                Some(*source)
            }
            (Op::CompositeInsert, [member, rest, indices @ ..]) => {
                let indices = words(indices);
                if path.starts_with(&indices) {
                    path.drain(..indices.len());
                    return Some(*member);
                }
                (!indices.starts_with(path)).then_some(*rest)
            }
            (Op::VectorShuffle, [a, b, picks @ ..]) => {
                let (pick, count) = (picks.get(*path.first()? as usize)?.word(), lanes(*a)?);
                path[0] = pick.checked_sub(count).unwrap_or(pick);
                Some(if pick < count { *a } else { *b })
            }
            (Op::CompositeConstruct, parts) if !path.is_empty() => {
                let mut index = path.remove(0);
                if lanes(inst.into())? == 1 {
                    return parts.get(index as usize).copied();
                }
                for &part in parts {
                    let count = lanes(part)?;
                    if index < count {
                        path.extend((count > 1).then_some(index));
                        return Some(part);
                    }
                    index -= count;
                }
                None
            }
            _ => None,
        }
    }
}
