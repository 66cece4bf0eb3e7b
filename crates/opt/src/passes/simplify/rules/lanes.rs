//! Where each lane of a vector comes from.

use super::Rules;
use crate::prelude::*;

/// How many instructions are followed back for one lane.
const MAX_STEPS: usize = 24;

/// The two ways to get at a lane. With neither it is undefined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Lane {
    /// A scalar that holds it already.
    pub scalar: Option<Value>,
    /// The earliest vector that holds it, and its index there.
    pub source: Option<(Value, u32)>,
}

pub(super) type Lanes = SmallVec<[Lane; 4]>;

impl Lane {
    pub fn is_undefined(self) -> bool {
        self == Lane::default()
    }

    pub fn vector(self) -> Option<Value> {
        self.source.map(|(vector, _)| vector)
    }
}

/// Where one instruction takes a lane from.
enum Step {
    Scalar(Value),
    Vector(Value, u32),
    Undefined,
}

/// Whether it only moves lanes or members about.
pub(super) fn moves_lanes(op: Op) -> bool {
    use Op::*;
    matches!(op, CompositeExtract | CompositeInsert | CompositeConstruct | VectorShuffle)
}

impl Rules<'_> {
    pub(super) fn lanes(&mut self, vector: Value) -> Lanes {
        let mut lanes = Lanes::new();
        for index in 0..self.lane_count(vector) {
            lanes.push(self.lane(vector, index));
        }
        lanes
    }

    pub(super) fn lane(&mut self, mut vector: Value, mut index: u32) -> Lane {
        let mut found = None;
        for _ in 0..MAX_STEPS {
            match self.step(vector, index) {
                None => break,
                Some(Step::Vector(inner, at)) => (vector, index) = (inner, at),
                Some(Step::Undefined) => return Lane::default(),
                Some(Step::Scalar(scalar)) if self.g.is_undef(scalar) => return Lane::default(),
                Some(Step::Scalar(scalar)) => {
                    let Some(extracted) = self.extracted_lane(scalar) else {
                        return Lane { scalar: Some(scalar), source: None };
                    };
                    (found, (vector, index)) = (Some(scalar), extracted);
                }
            }
        }
        Lane { scalar: found, source: Some((vector, index)) }
    }

    /// The vector and the index that a scalar is extracted from.
    pub(super) fn extracted_lane(&self, scalar: Value) -> Option<(Value, u32)> {
        match *self.f.args(self.def(scalar, Op::CompositeExtract)?) {
            [vector, index] if self.lane_count(vector) > 1 => Some((vector, index.word())),
            _ => None,
        }
    }

    #[inline]
    fn step(&mut self, vector: Value, mut index: u32) -> Option<Step> {
        let Value::Local(inst) = vector else {
            return match self.g.is_undef(vector) {
                true => Some(Step::Undefined),
                false => self.g.constant_member(vector, index).map(Step::Scalar),
            };
        };
        match (self.f.op(inst), self.f.args(inst)) {
            _ if self.legality.features.long_vectors => None,
            (Op::CompositeInsert, &[object, _, at]) if at.word() == index => {
                Some(Step::Scalar(object))
            }
            (Op::CompositeInsert, &[_, base, _]) => Some(Step::Vector(base, index)),
            (Op::VectorShuffle, [a, b, picks @ ..]) => {
                let pick = picks.get(index as usize)?.word();
                Some(match pick.checked_sub(self.lane_count(*a)) {
                    _ if pick == u32::MAX => Step::Undefined,
                    Some(at) => Step::Vector(*b, at),
                    None => Step::Vector(*a, pick),
                })
            }
            (Op::CompositeConstruct, parts) => {
                for &part in parts {
                    match self.lane_count(part) {
                        1 if index == 0 => return Some(Step::Scalar(part)),
                        count if index < count => return Some(Step::Vector(part, index)),
                        count => index -= count,
                    }
                }
                None
            }
            _ => None,
        }
    }

    /// The scalar that a vector is constructed from in every lane.
    #[inline]
    pub(super) fn splatted(&self, vector: Value) -> Option<Value> {
        let (first, rest) = self.f.args(self.def(vector, Op::CompositeConstruct)?).split_first()?;
        let is_splat = rest.iter().all(|part| part == first)
            && self.lane_count(vector) as usize == rest.len() + 1;
        is_splat.then_some(*first)
    }

    /// How many instructions that move lanes are left unused if the current one only uses `kept`.
    pub(super) fn freed_moves(&self, kept: &[Value]) -> usize {
        let mut freed: SmallVec<[Inst; 8]> = smallvec::smallvec![self.inst];
        let mut next = 0;
        while let Some(&user) = freed.get(next).filter(|_| next < MAX_STEPS) {
            next += 1;
            for inst in self.f.args(user).iter().filter_map(|arg| arg.local()) {
                if moves_lanes(self.f.op(inst))
                    && !kept.contains(&inst.into())
                    && !freed.contains(&inst)
                    && self.f.users(inst).all(|user| freed.contains(&user))
                {
                    freed.push(inst);
                }
            }
        }
        freed.len() - 1
    }
}
