//! Recognizes a value that is a copy of memory, even if it was taken apart and built again.
//!
//! Front ends copy member by member to change a struct's layout.

use crate::prelude::*;

/// How many instructions one query looks at. Members may share their sources, so the search could
/// be exponential.
const MAX_STEPS: usize = 4096;

/// How deep composites may nest in a copy. It bounds the recursion.
const MAX_DEPTH: usize = 8;

type Origin = (Inst, SmallVec<[u32; 4]>);

/// The load whose result, at the given indices, has the same members as `value`.
pub(super) fn origin(f: &Function, g: &Globals, value: Value) -> Option<Origin> {
    Search { f, g, steps: MAX_STEPS }.origin(value, 0)
}

struct Search<'a> {
    f: &'a Function,
    g: &'a Globals,
    steps: usize,
}

impl Search<'_> {
    fn origin(&mut self, value: Value, depth: usize) -> Option<Origin> {
        self.steps = self.steps.checked_sub(1).filter(|_| depth <= 2 * MAX_DEPTH)?;
        let (f, inst) = (self.f, value.local()?);
        match (f.op(inst), f.args(inst)) {
            (Op::Load, _) => Some((inst, SmallVec::new())),
            (Op::CopyObject | Op::CopyLogical, &[source]) => self.origin(source, depth + 1),
            (Op::CompositeExtract, [source, indices @ ..]) => {
                let (load, mut path) = self.origin(*source, depth + 1)?;
                path.extend(indices.iter().map(|index| index.word()));
                Some((load, path))
            }
            (Op::CompositeConstruct, members) => self.common_origin(inst, members, depth),
            (Op::CompositeInsert, _) => {
                let count = self.g.member_count(f.ty(inst)?)? as usize;
                self.steps = self.steps.checked_sub(count)?;
                let (mut members, mut rest) = (vec![Value::Literal(0); count], value);
                for at in (0..count).rev() {
                    let &[member, earlier, index] = f.args(f.def(rest, Op::CompositeInsert)?)
                    else {
                        return None;
                    };
                    if index.word() as usize != at {
                        return None;
                    }
                    (members[at], rest) = (member, earlier);
                }
                self.common_origin(inst, &members, depth)
            }
            _ => None,
        }
    }

    /// The origin of `built`, whose members must be all those of one composite, in order.
    fn common_origin(&mut self, built: Inst, members: &[Value], depth: usize) -> Option<Origin> {
        let (f, g) = (self.f, self.g);
        let mut common = None;
        for (&member, at) in members.iter().zip(0..) {
            let (load, mut path) = self.origin(member, depth + 1)?;
            if path.pop() != Some(at) || *common.get_or_insert((load, path.clone())) != (load, path)
            {
                return None;
            }
        }
        let (load, path) = common?;
        let ty = path.iter().try_fold(f.ty(load)?, |ty, &at| g.member_type(ty, at))?;
        let count = Some(members.len() as u32);
        let alike = g[ty].op == g[f.ty(built)?].op && g.member_count(f.ty(built)?) == count;
        (alike && g.member_count(ty) == count).then_some((load, path))
    }
}
