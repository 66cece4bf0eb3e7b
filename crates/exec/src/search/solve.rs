//! Finds values for the knobs of a trace that give a node what is wanted of it.
//!
//! It tries values for one knob at a time, and computes only the nodes between that knob and the
//! wanted one. Where none does it, the one that comes closest is kept and the next knob is tried.

use super::sensitivity::{PASSES, transfer};
use super::{Dice, values};
use crate::trace::{Kind, Knob, NodeId, Operand, Test, Trace, Want, real};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use spirula_scalar::{Scalar, Type};
use spirula_spirv::Op;

/// Bounds on the work for one want. Nodes and knobs nearest to it come first.
const MAX_SLICE: usize = 400;
const KNOBS_PER_ROUND: usize = 8;
const ROUNDS: usize = 4;
const MAX_LITERALS: usize = 6;
const MAX_SOLUTIONS: usize = 6;
const MAX_MENDS: usize = 3;
const MAX_CONDITION_DEPTH: u32 = 5;

/// How many nodes are computed to see whether a solution still leads to the wanted node.
const MAX_PATH: usize = 2_000;

/// Taking another way at an earlier branch outweighs any drawback of a value.
const DETOUR: f64 = 12.0;

/// For each comparison that decides a want, its left side less its right.
type Gaps = SmallVec<[f64; 4]>;

pub type Changes = Vec<(Knob, Scalar)>;

pub struct Solver<'a> {
    trace: &'a Trace,
    dice: &'a mut Dice,
    /// By node, with the changes so far.
    bits: Vec<u64>,
    /// The branches on nodes below this one should go as they did.
    horizon: NodeId,
    /// The knobs that have been set.
    settled: Vec<NodeId>,
    /// About how many steps it has taken the time of.
    pub work: u64,
}

/// The nodes that flow into one.
#[derive(Default)]
struct Slice {
    /// Ascending.
    nodes: Vec<NodeId>,
    /// The next two are nearest first.
    knobs: Vec<NodeId>,
    guards: Vec<NodeId>,
    literals: Vec<Scalar>,
    has_bit_fields: bool,
}

/// A value for a knob's node, and how far it leaves the want from being met: 0 if it meets it.
#[derive(Clone, Copy)]
struct Trial {
    knob: NodeId,
    value: Scalar,
    miss: f64,
}

impl<'a> Solver<'a> {
    pub fn new(trace: &'a Trace, horizon: NodeId, dice: &'a mut Dice) -> Solver<'a> {
        let bits: Vec<_> = trace.nodes.iter().map(|node| node.bits).collect();
        let horizon = horizon.min(bits.len() as NodeId);
        Solver { trace, dice, horizon, settled: Vec::new(), work: bits.len() as u64 / 8, bits }
    }

    /// Changes that meet the want or come nearer; failing that, a guess among what flows into it.
    pub fn steer(&mut self, want: Want) -> Changes {
        let changes = self.solve_and_mend(want);
        if !changes.is_empty() {
            return changes;
        }
        let slice = self.slice(want.node, Trace::operands);
        if let Some(&guard) = self.dice.pick_early(&slice.guards)
            && (slice.knobs.is_empty() || self.dice.one_in(2))
        {
            self.horizon = guard;
            return self
                .solve_and_mend(Want { node: guard, test: Test::IsNot(self.trace[guard].bits) });
        }
        let Some(&node) = self.dice.pick_early(&slice.knobs) else { return changes };
        let knob = self.knob(node);
        Vec::from_iter(values::any(knob, self.value(node), self.dice).map(|value| (knob, value)))
    }

    fn knob(&self, node: NodeId) -> Knob {
        let index = if let Kind::Knob(index) = self.trace[node].kind { index } else { 0 };
        self.trace.knobs[index as usize].0
    }

    fn value(&self, node: NodeId) -> Scalar {
        Scalar::new(self.trace[node].ty, self.bits[node as usize])
    }

    fn slice(&mut self, from: NodeId, operands: fn(&Trace, NodeId) -> &[Operand]) -> Slice {
        use Op::*;
        let (mut slice, mut seen) = (Slice::default(), FxHashSet::default());
        slice.nodes.push(from);
        for next in 0..MAX_SLICE {
            let Some(&id) = slice.nodes.get(next) else { break };
            match self.trace[id].kind {
                Kind::Knob(_) => slice.knobs.push(id),
                Kind::Guarded => slice.guards.push(self.trace.operands(id)[0].node),
                Kind::Map(BitwiseAnd | BitFieldUExtract | BitFieldSExtract | BitCount, _)
                | Kind::Map(ShiftRightLogical | ShiftRightArithmetic, _) => {
                    slice.has_bit_fields = true
                }
                _ => {}
            }
            for &used in operands(self.trace, id) {
                let node = &self.trace[used.node];
                if !node.steerable && slice.literals.len() < MAX_LITERALS {
                    slice.literals.push(self.trace.scalar(used));
                }
                let is_open = node.steerable || node.guarded;
                if is_open && self.trace[id].kind != Kind::Guarded && seen.insert(used.node) {
                    slice.nodes.push(used.node);
                }
            }
        }
        self.work += slice.nodes.len() as u64;
        slice.nodes.sort_unstable();
        slice
    }

    /// Those of the ascending `nodes` that are computed from `knob`.
    fn downstream(&mut self, knob: NodeId, nodes: impl Iterator<Item = NodeId>) -> Vec<NodeId> {
        let (mut found, mut is_found) = (Vec::new(), vec![false; self.bits.len()]);
        is_found[knob as usize] = true;
        let mut looked_at = 0;
        for id in nodes.filter(|&id| id > knob) {
            looked_at += 1;
            if self.trace.sources(id).iter().any(|used| is_found[used.node as usize]) {
                is_found[id as usize] = true;
                found.push(id);
            }
            if found.len() == MAX_PATH {
                break;
            }
        }
        self.work += looked_at / 4 + self.bits.len() as u64 / 512;
        found
    }

    /// Sets a knob and computes `nodes`. Returns how many became undefined, or stayed so though
    /// they are `wanted`.
    fn apply(&mut self, knob: NodeId, value: Scalar, nodes: &[NodeId], wanted: NodeId) -> usize {
        self.bits[knob as usize] = value.bits;
        let mut undefined = 0;
        for &id in nodes {
            let bits = self.trace.compute(id, |_, used| self.bits[used as usize]);
            undefined += usize::from(bits.is_none() && (self.trace[id].defined || id == wanted));
            self.bits[id as usize] = bits.unwrap_or(0);
            self.work += 1 + self.trace.sources(id).len() as u64 / 2;
        }
        undefined
    }

    /// Runs `work`, and then gives a knob and `nodes` their values back.
    fn undoing<T>(
        &mut self,
        knob: NodeId,
        nodes: &[NodeId],
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let all = || nodes.iter().chain([&knob]).map(|&id| id as usize);
        let saved: Vec<_> = all().map(|id| self.bits[id]).collect();
        let result = work(self);
        all().zip(saved).for_each(|(id, bits)| self.bits[id] = bits);
        result
    }

    /// Meets a want, and then sets other knobs to bring back the branches that this has turned.
    fn solve_and_mend(&mut self, want: Want) -> Changes {
        let mut changes = self.solve(want);
        let mut mended = 0;
        for _ in 0..MAX_MENDS {
            let turned = self.turned().find(|&node| node > mended && node != want.node);
            let Some(node) = turned else { break };
            changes.extend(self.solve(Want { node, test: Test::Is(self.trace[node].bits) }));
            mended = node;
        }
        changes
    }

    /// The conditions below the horizon that no longer have the value of the trace.
    fn turned(&self) -> impl Iterator<Item = NodeId> {
        let conditions = self.trace.decisions.iter().map(|decision| decision.node);
        conditions.filter(|&node| {
            node < self.horizon && self.bits[node as usize] != self.trace[node].bits
        })
    }

    fn solve(&mut self, want: Want) -> Changes {
        let (mut slice, mut changes) = (self.slice(want.node, Trace::sources), Changes::new());
        slice.knobs.retain(|knob| !self.settled.contains(knob));
        let mut least = match want.test {
            Test::Defined => f64::INFINITY,
            _ => self.miss(want, &mut Gaps::new()),
        };
        for _ in 0..ROUNDS {
            // It is met already if the trace followed another invocation than the one at fault.
            if least == 0.0 {
                break;
            }
            let Some(best) = self.round(want, &slice).filter(|best| best.miss < least) else {
                break;
            };
            let path = self.downstream(best.knob, best.knob..self.horizon);
            for nodes in [path, self.downstream(best.knob, slice.nodes.iter().copied())] {
                self.apply(best.knob, best.value, &nodes, want.node);
            }
            self.settled.push(best.knob);
            changes.push((self.knob(best.knob), best.value));
            least = best.miss;
        }
        changes
    }

    /// The best change of one knob.
    fn round(&mut self, want: Want, slice: &Slice) -> Option<Trial> {
        let (mut knobs, mut trials) = (slice.knobs.clone(), Vec::new());
        for _ in 0..KNOBS_PER_ROUND.min(knobs.len()) {
            let knob = knobs.remove(self.dice.early(knobs.len()));
            let nodes = self.downstream(knob, slice.nodes.iter().copied());
            self.undoing(knob, &nodes, |this| {
                this.try_knob(want, slice, knob, &nodes, &mut trials)
            });
            if trials.iter().filter(|trial| trial.miss == 0.0).count() >= MAX_SOLUTIONS {
                break;
            }
        }
        // Chance keeps a second attempt from repeating the first.
        let rate = |trial: Trial| {
            (self.knob(trial.knob).drawback(trial.value) + 3.0 * self.dice.unit(), trial)
        };
        let mut rated: Vec<_> = trials.into_iter().map(rate).collect();
        rated.sort_by(|a, b| a.1.miss.total_cmp(&b.1.miss).then(a.0.total_cmp(&b.0)));
        let mut best = (f64::INFINITY, rated.first()?.1);
        for (drawback, trial) in rated.into_iter().filter(|it| it.1.miss == 0.0).take(MAX_SOLUTIONS)
        {
            if drawback < best.0 {
                let total = drawback + DETOUR * self.detours(trial).min(3) as f64;
                best = if total < best.0 { (total, trial) } else { best };
            }
        }
        Some(best.1)
    }

    /// How many branches would go another way, and how many values would become undefined.
    fn detours(&mut self, trial: Trial) -> usize {
        let nodes = self.downstream(trial.knob, trial.knob..self.horizon);
        self.undoing(trial.knob, &nodes, |this| {
            this.apply(trial.knob, trial.value, &nodes, 0) + this.turned().count()
        })
    }

    fn try_knob(
        &mut self,
        want: Want,
        slice: &Slice,
        node: NodeId,
        nodes: &[NodeId],
        trials: &mut Vec<Trial>,
    ) {
        let (knob, old, mut gaps) = (self.knob(node), self.value(node), Gaps::new());
        self.miss(want, &mut gaps);
        let mut values = values::usual(old, self.dice);
        if old.ty != Type::Bool {
            values.extend(self.roots(want, node, nodes, &gaps));
            let literals = slice.literals.iter().map(|&literal| real(literal));
            values.extend(literals.map(|literal| values::nearest(old.ty, literal)));
        }
        if slice.has_bit_fields && old.ty.is_int() {
            let gap = gaps.iter().find(|gap| **gap != 0.0).map_or(0, |&gap| gap as i64 as u64);
            for shift in 0..old.ty.width() {
                let fields = [old.bits ^ 1 << shift, old.bits.wrapping_sub(gap << shift)];
                values.extend(fields.map(|bits| Scalar::new(old.ty, bits)));
            }
        }
        values.sort_unstable_by_key(|value| value.bits);
        values.dedup();
        for value in values.into_iter().filter(|&value| value != old && knob.allows(value)) {
            if self.apply(node, value, nodes, want.node) == 0 {
                trials.push(Trial { knob: node, value, miss: self.miss(want, &mut Gaps::new()) });
            }
        }
    }

    /// The values at and just beyond which each gap would close if it were linear in the knob.
    fn roots(&mut self, want: Want, knob: NodeId, nodes: &[NodeId], gaps: &Gaps) -> Vec<Scalar> {
        let (old, mut moved, mut roots) = (self.value(knob), Gaps::new(), Vec::new());
        let x = real(old);
        // An integer moves far enough to get through a division by the size of a tile.
        let probe = values::nearest(old.ty, x + if old.ty.is_int() { 256.0 } else { 0.125 });
        self.apply(knob, probe, nodes, 0);
        self.miss(want, &mut moved);
        for (gap, moved) in gaps.iter().zip(moved).take(MAX_LITERALS) {
            let shift = -gap * (real(probe) - x) / (moved - gap);
            let least = if old.ty.is_int() { 1.0 } else { 0.0 };
            let far = shift * (1.2 + self.dice.unit());
            let shifts = [shift, shift * 1.02 + least, shift * 1.02 - least, far];
            let finite = shifts.into_iter().filter(|shift| shift.is_finite());
            roots.extend(finite.map(|shift| values::nearest(old.ty, x + shift)));
        }
        roots
    }

    fn miss(&self, want: Want, gaps: &mut Gaps) -> f64 {
        let value = self.value(want.node);
        let (is_met, gap) = match want.test {
            Test::Defined => return 0.0,
            Test::Is(bits) | Test::IsNot(bits) if value.ty == Type::Bool => {
                let truth = (bits != 0) == matches!(want.test, Test::Is(_));
                return self.miss_of_truth(want.node, truth, MAX_CONDITION_DEPTH, gaps);
            }
            Test::Is(bits) => (value.bits == bits, real(value) - real(Scalar::new(value.ty, bits))),
            Test::IsNot(bits) => {
                (real(value) != real(Scalar::new(value.ty, bits)), real(value) - 1.0)
            }
            Test::Below(count) => (value.bits < count, real(value) - (count / 2) as f64),
            Test::Passes(at) => {
                let passed = transfer(self.trace, want.node, at, |id| self.bits[id as usize]);
                let used = self.trace.operands(want.node)[at];
                let operand = Scalar::new(used.ty, self.bits[used.node as usize]);
                gaps.push(real(operand) - real(value));
                return libm::log2((PASSES / passed.max(f64::MIN_POSITIVE)).max(1.0));
            }
        };
        gaps.push(gap);
        distance(is_met, gap)
    }

    fn miss_of_truth(&self, id: NodeId, truth: bool, depth: u32, gaps: &mut Gaps) -> f64 {
        use Op::*;
        let (is_met, operands) = ((self.bits[id as usize] != 0) == truth, self.trace.operands(id));
        let op = match self.trace[id].kind {
            Kind::Map(op, _) | Kind::Whole { op, .. } if depth > 0 => op,
            _ => Nop,
        };
        let mut part =
            |used: &Operand, truth| self.miss_of_truth(used.node, truth, depth - 1, gaps);
        match (op, operands) {
            (LogicalNot, [used]) => part(used, !truth),
            (LogicalAnd | All | LogicalOr | Any, _) => {
                let parts = operands.iter().map(|used| part(used, truth));
                match matches!(op, LogicalAnd | All) == truth {
                    true => parts.sum(),
                    false => parts.fold(f64::INFINITY, f64::min),
                }
            }
            (_, [left, right]) if op != Nop && left.ty != Type::Bool => {
                let is_unsigned =
                    matches!(op, ULessThan | ULessThanEqual | UGreaterThan | UGreaterThanEqual);
                let side = |used: &Operand| match self.bits[used.node as usize] {
                    bits if is_unsigned => bits as f64,
                    bits => real(Scalar::new(used.ty, bits)),
                };
                let gap = side(left) - side(right);
                gaps.push(gap);
                distance(is_met, gap)
            }
            _ => distance(is_met, f64::INFINITY),
        }
    }
}

/// From 1 to 2 for a test that fails, so that meeting one outweighs coming nearer to another.
fn distance(is_met: bool, gap: f64) -> f64 {
    if is_met { 0.0 } else { 1.0 + (libm::log1p(gap.abs()) / 64.0).min(1.0) }
}
