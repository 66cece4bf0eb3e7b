//! Builds a vector from the origins of its lanes, in the fewest instructions.
//!
//! ```text
//! a = extract v 0; b = extract v 1; c = construct b a   =>   c = shuffle v v 1 0
//! ```

use super::lanes::{Lane, moves_lanes};
use super::{Outcome, Rewrite, Rules, becomes};
use crate::Goal;
use crate::passes::simplify::fold;
use crate::prelude::*;

/// Consecutive lanes, as one operand of a construction.
enum Piece<'a> {
    Ready(Value),
    Undefined,
    /// Lanes of this vector, which an extract or a shuffle must fetch.
    Picked(Value, &'a [Lane]),
}

/// The distinct vectors that lanes come from, in order of appearance.
fn sources(lanes: &[Lane]) -> Args {
    let mut found = Args::new();
    for vector in lanes.iter().filter_map(|lane| lane.vector()) {
        if !found.contains(&vector) {
            found.push(vector);
        }
    }
    found
}

/// Whether a lane can be taken from its own position in `vector`.
fn is_in_place(lane: Lane, vector: Value, index: usize) -> bool {
    lane.is_undefined() || lane.source == Some((vector, index as u32))
}

impl Rules<'_> {
    pub(super) fn rebuild_vector(&mut self) -> Outcome {
        let (op, args) = (self.f.op(self.inst), self.f.args(self.inst));
        let is_moved = |arg: &Value| arg.local().is_some_and(|arg| moves_lanes(self.f.op(arg)));
        if (op == Op::CompositeInsert && self.is_inside_insert_chain())
            || (op == Op::CompositeConstruct && !args.iter().any(is_moved))
            || (op == Op::VectorShuffle && self.is_plain_swizzle(args))
            // A splat can vanish into its user, as the scalar of `OpVectorTimesScalar`.
            || self.splatted(self.inst.into()).is_some_and(|scalar| self.sole(scalar).is_none())
        {
            return None;
        }
        let lanes = self.lanes(self.inst.into());
        match self.in_one_instruction(&lanes) {
            Some(Rewrite::Inst(new_op, args)) if new_op == op && self.has_operands(&args) => None,
            None => self.in_fewer_instructions(&lanes),
            rewrite => rewrite,
        }
    }

    /// Whether a shuffle picks some lanes of one computed vector, or reorders them. Most do, and
    /// nothing is shorter.
    fn is_plain_swizzle(&self, args: &[Value]) -> bool {
        let [a, b, picks @ ..] = args else { return false };
        let count = self.lane_count(*a);
        let is_identity =
            picks.len() == count as usize && (0..).zip(picks).all(|(at, pick)| pick.word() == at);
        a == b
            && a.local().is_some_and(|def| !moves_lanes(self.f.op(def)))
            && picks.iter().all(|pick| pick.word() < count)
            && !is_identity
    }

    /// Whether the instruction reads exactly these values already.
    fn has_operands(&self, new: &[Value]) -> bool {
        let within = |a: &[Value], b: &[Value]| {
            a.iter().all(|value| value.literal().is_some() || b.contains(value))
        };
        let old = self.f.args(self.inst);
        within(old, new) && within(new, old)
    }

    fn in_one_instruction(&mut self, lanes: &[Lane]) -> Outcome {
        let is_constant =
            |lane: &Lane| lane.is_undefined() || lane.scalar.is_some_and(|it| self.is_constant(it));
        let vectors = sources(lanes);
        let is_loose = |lane: &&Lane| lane.source.is_none() && !lane.is_undefined();
        let loose_are_constant = lanes.iter().filter(is_loose).all(is_constant);
        if vectors.is_empty() && loose_are_constant {
            return Some(Rewrite::Value(self.constant_lanes(lanes)));
        } else if let &[vector] = &vectors[..]
            && self.is_whole_of(vector, lanes)
        {
            return self.equals(vector);
        }
        let pieces = self.pieces(lanes, false);
        if pieces.iter().all(|piece| !matches!(piece, Piece::Picked(..))) {
            return self.concatenate(&pieces);
        }
        match vectors[..] {
            [a] | [a, _] if !lanes.iter().any(|lane| is_loose(&lane)) => {
                Some(Rewrite::Inst(Op::VectorShuffle, self.shuffle(a, *vectors.last()?, lanes)))
            }
            [vector] => self.insert_into(vector, lanes).or_else(|| {
                // A new constant takes more bytes than the one extract that it may save.
                let pays = self.goal != Goal::Size || self.freed_moves(&[vector]) > 1;
                (loose_are_constant && pays).then(|| {
                    let constant = self.constant_lanes(lanes);
                    Rewrite::Inst(Op::VectorShuffle, self.shuffle(vector, constant, lanes))
                })
            }),
            _ => None,
        }
    }

    fn is_whole_of(&self, vector: Value, lanes: &[Lane]) -> bool {
        self.lane_count(vector) as usize == lanes.len()
            && lanes.iter().enumerate().all(|(at, &lane)| is_in_place(lane, vector, at))
    }

    /// The constant that has the lanes which come from no vector.
    fn constant_lanes(&mut self, lanes: &[Lane]) -> Value {
        let undefined = self.g.undef(self.g.components(self.ty).0);
        let member =
            |lane: &Lane| lane.scalar.filter(|_| lane.source.is_none()).unwrap_or(undefined);
        fold::composite(self.g, self.ty, lanes.iter().map(member).collect())
    }

    /// The operands of a shuffle. A lane that comes from no vector is in its own place in `b`.
    fn shuffle(&self, a: Value, b: Value, lanes: &[Lane]) -> Args {
        let count = self.lane_count(a);
        let pick = |(at, lane): (u32, &Lane)| match lane.source {
            Some((vector, index)) if vector == a => index,
            Some((_, index)) => count + index,
            None if lane.is_undefined() => 0,
            None => count + at,
        };
        [a, b].into_iter().chain((0..).zip(lanes).map(pick).map(Value::Literal)).collect()
    }

    fn insert_into(&self, vector: Value, lanes: &[Lane]) -> Outcome {
        let mut changed = lanes.iter().enumerate().filter(|it| !is_in_place(*it.1, vector, it.0));
        let (at, lane) = changed.next().filter(|_| changed.next().is_none())?;
        if self.type_of(vector)? != self.ty {
            return None;
        }
        becomes(Op::CompositeInsert, &[lane.scalar?, vector, Value::Literal(at as u32)])
    }

    /// Splits lanes into runs from one vector. With `use_extracts`, scalars that exist already serve
    /// for a run, unless a shuffle would leave several of them unused.
    fn pieces<'l>(&self, lanes: &'l [Lane], use_extracts: bool) -> SmallVec<[Piece<'l>; 4]> {
        let mut pieces = SmallVec::new();
        for run in lanes.chunk_by(|a, b| a.source.is_some() && a.vector() == b.vector()) {
            let scalars = || run.iter().filter_map(|lane| lane.scalar);
            match run[0].vector() {
                None => pieces.push(run[0].scalar.map_or(Piece::Undefined, Piece::Ready)),
                Some(vector) if self.is_whole_of(vector, run) => pieces.push(Piece::Ready(vector)),
                Some(_)
                    if use_extracts
                        && scalars().count() == run.len()
                        && scalars().filter_map(|scalar| self.sole(scalar)).count() < 2 =>
                {
                    pieces.extend(scalars().map(Piece::Ready))
                }
                Some(vector) => pieces.push(Piece::Picked(vector, run)),
            }
        }
        pieces
    }

    fn concatenate(&mut self, pieces: &[Piece]) -> Outcome {
        let element = self.g.components(self.ty).0;
        let operand = |piece: &Piece| match *piece {
            Piece::Ready(value) => value,
            Piece::Undefined => self.g.undef(element),
            Piece::Picked(vector, &[lane]) => {
                let index = Value::Literal(lane.source.map_or(0, |source| source.1));
                self.emit(Op::CompositeExtract, element, &[vector, index])
            }
            Piece::Picked(vector, run) => {
                let ty = self.g.vector_type(element, run.len() as u32);
                self.emit(Op::VectorShuffle, ty, &self.shuffle(vector, vector, run))
            }
        };
        Some(Rewrite::Inst(Op::CompositeConstruct, pieces.iter().map(operand).collect()))
    }

    /// A construction with some new extracts and shuffles, if more old ones go.
    fn in_fewer_instructions(&mut self, lanes: &[Lane]) -> Outcome {
        let pieces = self.pieces(lanes, true);
        let (mut kept, mut added) = (Args::new(), 0);
        for piece in &pieces {
            match *piece {
                Piece::Ready(value) => kept.push(value),
                // Vectors of five to seven lanes do not exist.
                Piece::Picked(_, run) if run.len() > 4 || pieces.len() == 1 => return None,
                Piece::Picked(vector, _) => {
                    kept.push(vector);
                    added += 1;
                }
                Piece::Undefined => {}
            }
        }
        if added < self.freed_moves(&kept) { self.concatenate(&pieces) } else { None }
    }
}
