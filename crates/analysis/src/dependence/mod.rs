//! Dependence: in which iterations two accesses may touch the same memory, one of them writing.
//!
//! Only one invocation is looked at. Another sees its plain accesses only across a barrier or an
//! ordered atomic, and those count as touching all shared memory.

mod access;
mod equation;
mod streams;
mod subscript;

pub use access::{Access, Accesses, Place};
pub use equation::Range;

use crate::legality::IndexPairs;
use crate::{Address, Evolution, Loop, LoopNest, Trips};
use equation::Pairs;
use smallvec::SmallVec;
use spirula_graph::Entity;
use spirula_ir::{Inst, Value};
use std::cell::OnceCell;
use std::rc::Rc;

/// Why an access may not move past a set of others.
#[derive(Clone, Copy, Debug)]
pub enum Conflict {
    /// With this one, at these [`Dependences::distances`] from it.
    With(Inst, Range),
    /// There are too many to look at.
    Crowded,
}

/// Room for the trips of each loop of one nest. Clones share it.
#[derive(Clone)]
pub struct KnownTrips(Rc<[OnceCell<Option<Trips>>]>);

impl KnownTrips {
    /// Takes time in the number of loops.
    pub fn new(nest: &LoopNest) -> KnownTrips {
        KnownTrips(nest.loops().map(|_| OnceCell::new()).collect())
    }
}

/// Answers for a function that does not change meanwhile.
pub struct Dependences<'a> {
    pub ev: Evolution<'a>,
    trips: KnownTrips,
}

impl<'a> Dependences<'a> {
    pub fn new(ev: Evolution<'a>) -> Dependences<'a> {
        Dependences::sharing(ev, KnownTrips::new(ev.nest))
    }

    /// In constant time, for a caller that needs one for each loop.
    pub fn sharing(ev: Evolution<'a>, trips: KnownTrips) -> Dependences<'a> {
        Dependences { ev, trips }
    }

    /// [`Evolution::trips`], remembered.
    pub fn trips(&self, id: Loop) -> Option<&Trips> {
        self.trips.0[id.index()].get_or_init(|| self.ev.trips(id)).as_ref()
    }

    /// The accesses of a loop and its inner loops, in order.
    pub fn accesses(&self, id: Loop) -> impl Iterator<Item = Access> + '_ {
        let insts = self.ev.nest.blocks(id).iter().flat_map(|&block| self.ev.f.insts(block));
        insts.filter_map(move |inst| Access::of(&self.ev, inst, Some(id)))
    }

    /// The first of `others` on which `access` depends at distances that `forbids` picks.
    pub fn conflict(
        &self,
        others: &Accesses,
        access: &Access,
        forbids: impl Fn(&Access, Range) -> bool,
    ) -> Option<Conflict> {
        let Some(mut rivals) = others.rivals(&self.ev, access) else {
            return Some(Conflict::Crowded);
        };
        rivals.find_map(|other| {
            let distances = self.distances(other, access)?;
            forbids(other, distances).then_some(Conflict::With(other.inst, distances))
        })
    }

    /// The iteration of `b` minus that of `a`, over all the times that the two must keep their
    /// order; `None` if they never must. Loops around both stay in one iteration. If both are
    /// [`Access::within`] a loop, it is the same one, or two with the same count.
    pub fn distances(&self, a: &Access, b: &Access) -> Option<Range> {
        let always = a.ordered && b.ordered;
        if !always && !((a.writes || b.writes) && self.places_overlap(a, b)) {
            return None;
        }
        let Some((matching, is_in_place)) = self.matching_indices(a, b).filter(|_| !always) else {
            return Some(self.all_pairs(a, b, equation::ENDLESS)?.distance);
        };
        if is_in_place && self.run_in_step(a, b, &matching) {
            return Some(Range::point(0));
        }
        let (ours, theirs) = (self.subscripts(a), self.subscripts(b));
        let mut pairs = self.all_pairs(a, b, ours.most_in_bounds.min(theirs.most_in_bounds))?;
        let block = self.ev.f.block_of(a.inst);
        let equations: SmallVec<[_; 4]> = (matching.iter())
            .map(|&(a, b)| (&ours.forms[a], &theirs.forms[b]))
            .flat_map(|((a, a_low), (b, b_low))| {
                let low_bits = (a_low.as_ref().or(a.as_ref())).zip(b_low.as_ref().or(b.as_ref()));
                let is_masked = a_low.is_some() || b_low.is_some();
                [a.as_ref().zip(b.as_ref()), low_bits.filter(|_| is_masked)]
            })
            .filter_map(|both| both.and_then(|(a, b)| self.equation(a, b, block)))
            .collect();
        // The second time round, each subscript sees what those after it have ruled out.
        for equation in equations.iter().chain(equations.iter().rev().skip(1)) {
            pairs = pairs.narrow(equation)?;
        }
        Some(pairs.distance)
    }

    fn all_pairs(&self, a: &Access, b: &Access, most: i128) -> Option<Pairs> {
        let last = |access: &Access| {
            let block = self.ev.f.block_of(access.inst);
            access.within.map_or(0, |id| self.last_iteration(id, block).min(most))
        };
        Pairs::up_to(last(a), last(b))
    }

    fn places_overlap(&self, a: &Access, b: &Access) -> bool {
        use Place::*;
        let Evolution { f, g, legality, .. } = self.ev;
        match (&a.place, &b.place) {
            (Nowhere, _) | (_, Nowhere) => false,
            // A pointer of unknown origin may be another in each iteration.
            (At(ours), At(theirs)) if !self.is_fixed(a, ours.root.value()) => {
                legality.roots_may_alias(ours, theirs)
            }
            (At(ours), At(theirs)) => legality.may_alias(f, g, ours, theirs),
            (At(address), Shared) | (Shared, At(address)) => !address.is_private(),
            (At(address), Reachable) => legality.can_reach(f, g, b.inst, address),
            (Reachable, At(address)) => legality.can_reach(f, g, a.inst, address),
            (At(address), _) => legality.texels_overlap(f, g, b.inst, address),
            (_, At(address)) => legality.texels_overlap(f, g, a.inst, address),
            (Texel { image: ours, .. }, Texel { image: theirs, .. }) => {
                ours.root == theirs.root || legality.roots_may_alias(ours, theirs)
            }
            _ => true,
        }
    }

    fn is_fixed(&self, access: &Access, value: Value) -> bool {
        access.within.is_none_or(|id| self.ev.is_invariant(id, value))
    }

    /// The indices whose difference means different places, and whether that is so because two
    /// variables may be used in place. `None` for objects that may overlap in any way.
    fn matching_indices(&self, a: &Access, b: &Access) -> Option<(IndexPairs, bool)> {
        let Evolution { f, g, legality, .. } = self.ev;
        let count = a.indices().len().min(b.indices().len());
        let from = |first: usize| (first..count).map(|at| (at, at)).collect();
        let same = |ours, theirs| {
            self.ev.same_value(ours, theirs) && self.is_fixed(a, ours) && self.is_fixed(b, theirs)
        };
        // Two descriptors may show one object at different offsets.
        let same_object = |ours: &Address, theirs: &Address, depth: usize| {
            let mut picks = ours.path.iter().zip(&theirs.path).take(depth);
            same(ours.root.value(), theirs.root.value()) && picks.all(|(&a, &b)| same(a, b))
        };
        match (&a.place, &b.place) {
            (Place::At(ours), Place::At(theirs)) if legality.may_be_in_place(ours, theirs) => {
                Some((legality.matching_indices(f, g, ours, theirs)?, true))
            }
            (Place::At(ours), Place::At(theirs)) => {
                let depth = ours.descriptor_depth(f, g);
                same_object(ours, theirs, depth).then(|| (from(depth), false))
            }
            (Place::Texel { image: ours, .. }, Place::Texel { image: theirs, .. }) => {
                let is_in_place = legality.may_be_in_place(ours, theirs);
                (is_in_place || same_object(ours, theirs, usize::MAX))
                    .then(|| (from(0), is_in_place))
            }
            _ => None,
        }
    }
}
