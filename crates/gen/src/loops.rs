//! Loops: each way to count, in each shape that front ends and optimizers give them.

use crate::builder::Id;
use crate::interface::MAX_SPEC_COUNT;
use crate::types::{Scalar, Ty};
use crate::{Flow, Focus, Generator, Item};

/// The highest bound of a counter, and about the most trips.
pub const MAX_BOUND: u32 = 8;

/// No further loop goes into a block that runs this often.
const MAX_REPEATS: u32 = 100;

#[derive(Clone)]
pub struct Counter {
    /// A variable, or else a phi.
    id: Id,
    in_memory: bool,
    pub scalar: Scalar,
    /// If known, the counter is from 0 up to this.
    pub max: Option<u32>,
    /// Whether it starts alike in all invocations, and so is uniform while its loop runs.
    pub starts_alike: bool,
    end: Id,
}

/// Where the counter is tested.
#[derive(Clone, Copy, PartialEq)]
enum Shape {
    /// In a block after the header, as glslang does.
    For,
    InHeader,
    /// By an `if` with a `break`.
    Break,
    /// At the back edge.
    DoWhile,
}

/// `for (i = start; i relation end; i = i op step)`
#[derive(Clone, Copy)]
struct Range {
    scalar: Scalar,
    start: Id,
    relation: Relation,
    end: Id,
    op: &'static str,
    step: i64,
    max: Option<u32>,
    bound: Id,
    /// Whether the bound is.
    uniform: bool,
}

#[derive(Clone, Copy)]
enum Relation {
    Less,
    AtMost,
    Greater,
    AtLeast,
    Differs,
}

impl Relation {
    fn opcode(self, signed: bool, swapped: bool, negated: bool) -> String {
        let (less, inclusive) = match self {
            Relation::Differs => return if negated { "OpIEqual" } else { "OpINotEqual" }.into(),
            Relation::Less => (true, false),
            Relation::AtMost => (true, true),
            Relation::Greater => (false, false),
            Relation::AtLeast => (false, true),
        };
        let sign = if signed { "S" } else { "U" };
        let side = if less ^ swapped ^ negated { "Less" } else { "Greater" };
        format!("Op{sign}{side}Than{}", if inclusive ^ negated { "Equal" } else { "" })
    }
}

impl Generator<'_, '_> {
    pub(crate) fn counter(&mut self) -> Option<Counter> {
        let only_running = !self.choices.one_in(4);
        self.find(|item| match item {
            Item::Counter(counter) if counter.max.is_some() || !only_running => {
                Some(counter.clone())
            }
            _ => None,
        })
    }

    pub(crate) fn counter_as(&mut self, counter: &Counter, scalar: Scalar) -> Id {
        let value = match counter.in_memory {
            true => self.out.emit("OpLoad", &Ty::Basic(counter.scalar, 1), &[counter.id]),
            false => counter.id,
        };
        self.convert(value, counter.scalar, scalar, 1)
    }

    /// `i == n - 1`, which peeling looks for.
    pub(crate) fn is_last_trip(&mut self, counter: &Counter) -> Id {
        let ty = &Ty::Basic(counter.scalar, 1);
        let (value, one) = (self.counter_as(counter, counter.scalar), self.out.splat(ty, 1));
        let last = self.op("OpISub", ty, &[counter.end, one]);
        self.op("OpIEqual", &Ty::BOOL, &[value, last])
    }

    /// One loop, or neighbours over the same range, as fusion looks for.
    pub(crate) fn loops(&mut self) {
        if self.flow.repeats > MAX_REPEATS {
            return self.assign();
        }
        let shapes = [Shape::For, Shape::For, Shape::InHeader, Shape::Break, Shape::DoWhile];
        let shape = self.choices.pick(&shapes);
        let range = self.range(shape == Shape::DoWhile);
        let counts: &[u32] =
            if self.focus == Focus::Resources { &[1, 1, 2] } else { &[1, 1, 2, 3] };
        let count = self.choices.pick(counts);
        for _ in 0..count {
            let plain = self.choices.below(4) < count;
            self.one_loop(range, shape, plain);
        }
    }

    /// A bound, the most that it can be, and whether it is uniform.
    fn bound(&mut self, scalar: Scalar) -> (Id, u32, bool) {
        let (value, max, uniform) = match self.choices.below(8) {
            4..6 => (self.uniform_count(MAX_BOUND), MAX_BOUND, true),
            6 => (self.interface.spec_count, MAX_SPEC_COUNT, true),
            7 => (self.index(MAX_BOUND + 1), MAX_BOUND, false),
            _ if self.wants_resource(2) => (self.varying_index(), MAX_BOUND, false),
            _ => {
                let bound = self.choices.pick(&[4, 2, 3, 5, MAX_BOUND, 1, 0]);
                return (self.out.splat(&Ty::Basic(scalar, 1), bound.into()), bound, true);
            }
        };
        (self.convert(value, Scalar::UINT, scalar, 1), max, uniform)
    }

    /// A loop that `tests_last` steps its counter before the first test.
    fn range(&mut self, tests_last: bool) -> Range {
        use Relation::*;
        let scalar = match self.focus {
            Focus::Everything => Scalar::random_int(self.choices),
            Focus::Resources => Scalar::Int { width: 32, signed: self.choices.one_in(2) },
        };
        let ((bound, max, uniform), ty) = (self.bound(scalar), &Ty::Basic(scalar, 1));
        let (zero, one) = (self.out.splat(ty, 0), self.out.splat(ty, 1));
        let (max, small) = (Some(max), self.choices.between(1, 3));
        let up = Range {
            scalar,
            start: zero,
            relation: Less,
            end: bound,
            op: "OpIAdd",
            step: 1,
            max,
            bound,
            uniform,
        };
        let down = Range { start: bound, relation: Greater, end: zero, op: "OpISub", ..up };
        match self.choices.below(14) {
            5 => Range { relation: AtMost, step: small.into(), ..up },
            6 => Range { start: self.out.splat(ty, small.into()), max: max.max(Some(small)), ..up },
            7 if !tests_last => Range { relation: Differs, ..up },
            8 if !tests_last => Range { relation: self.choices.pick(&[Greater, Differs]), ..down },
            9 if scalar.is_signed() => {
                Range { relation: AtLeast, op: "OpIAdd", step: -i64::from(small), ..down }
            }
            10 => Range { op: "OpShiftRightLogical", ..down },
            11 => Range { start: one, op: "OpIMul", step: 2, max: max.max(Some(1)), ..up },
            12 => {
                // Across the point where signed or unsigned values wrap.
                let edge = self.choices.pick(&[0, 1i64 << (scalar.width() - 1)]);
                let [start, end] =
                    [-2, i64::from(small)].map(|at| self.out.splat(ty, edge.wrapping_add(at)));
                Range { start, relation: Differs, end, max: None, ..up }
            }
            13 => Range { step: small.into(), ..up },
            _ => up,
        }
    }

    fn loop_control(&mut self) -> String {
        match self.choices.below(10) {
            5..8 => "Unroll".into(),
            8 => "DontUnroll".into(),
            9 if self.interface.minor >= 4 => {
                let hint = self.choices.pick(&["PartialCount", "PeelCount"]);
                format!("{hint} {}", self.choices.between(1, 3))
            }
            _ => "None".into(),
        }
    }

    /// The test in one of its four spellings, and the targets in the order that it needs.
    fn test(&mut self, range: Range, value: Id, [stay, leave]: [Id; 2]) -> (Id, [Id; 2]) {
        let (swapped, negated) = (self.choices.one_in(4), self.choices.one_in(4));
        let op = range.relation.opcode(range.scalar.is_signed(), swapped, negated);
        let operands = if swapped { [range.end, value] } else { [value, range.end] };
        (
            self.out.emit(&op, &Ty::BOOL, &operands),
            if negated { [leave, stay] } else { [stay, leave] },
        )
    }

    /// A `plain` loop only assigns, which is what most transformations need.
    fn one_loop(&mut self, range: Range, shape: Shape, plain: bool) {
        let [header, latch, merge, next] = [(); 4].map(|()| self.out.id());
        let (ty, in_memory) = (&Ty::Basic(range.scalar, 1), !self.choices.one_in(3));
        let id = if in_memory { self.out.local(ty, None) } else { self.out.id() };
        if in_memory {
            self.out.store(id, range.start);
        }
        let before = self.out.block;
        self.out.branch(header);
        self.out.label(header);
        if !in_memory {
            let phi = self.out.instruction("OpPhi", ty, &[range.start, before, next, latch]);
            self.out.line(&format!("{id} = {phi}"));
        }
        let Range { scalar, max, end, .. } = range;
        let starts_alike = range.uniform || range.start != range.bound;
        let counter = Counter { id, in_memory, scalar, max, starts_alike, end };
        self.enter_loop(range, shape, &counter, [merge, latch]);

        // A barrier in a loop needs every invocation to stay for every trip.
        let uniform = self.converged() && range.uniform && self.choices.one_in(3);
        let flow = Flow {
            repeats: self.flow.repeats * (range.max.unwrap_or(MAX_BOUND) + 1),
            uniform,
            may_return: self.flow.may_return && !uniform,
            loop_merge: (!uniform).then_some(merge),
            loop_continue: (!uniform).then_some(latch),
            ..Flow::default()
        };
        self.nested(flow, |this| {
            this.scope.push(Item::Counter(counter.clone()));
            if starts_alike && max.is_some() && this.wants_resource(3) {
                this.walk_table(&counter);
            } else if plain {
                this.body.cost += flow.repeats;
                (0..this.choices.between(1, 3)).for_each(|_| this.assign());
            } else {
                this.statements(4);
            }
            this.leave(latch, 24);
        });

        self.out.label(latch);
        // A phi names the latch as its predecessor, so only other loops can have more blocks here.
        if in_memory && self.choices.one_in(8) {
            let flow = Flow { loop_merge: None, loop_continue: None, uniform: false, ..flow };
            self.nested(flow, |this| {
                if this.call(None).is_none() {
                    this.assign()
                }
            });
        }
        self.step(range, &counter, next);
        if shape == Shape::DoWhile {
            let (condition, [then, otherwise]) = self.test(range, next, [header, merge]);
            self.out.branch_if(condition, then, otherwise);
        } else {
            self.out.branch(header);
        }
        self.out.label(merge);
        self.scope.push(Item::Counter(Counter { max: None, ..counter }));
    }

    /// From the header to the start of the body.
    fn enter_loop(
        &mut self,
        range: Range,
        shape: Shape,
        counter: &Counter,
        [merge, latch]: [Id; 2],
    ) {
        let declaration = format!("OpLoopMerge {merge} {latch} {}", self.loop_control());
        if shape != Shape::InHeader {
            let first = self.out.id();
            self.out.line(&declaration);
            self.out.branch(first);
            self.out.label(first);
        }
        if shape == Shape::DoWhile {
            return;
        }
        let (body, value) = (self.out.id(), self.counter_as(counter, range.scalar));
        let exit = if shape == Shape::Break { self.out.id() } else { merge };
        let (condition, [then, otherwise]) = self.test(range, value, [body, exit]);
        match shape {
            Shape::InHeader => self.out.line(&declaration),
            Shape::Break => self.out.line(&format!("OpSelectionMerge {body} None")),
            _ => {}
        }
        self.out.branch_if(condition, then, otherwise);
        if shape == Shape::Break {
            self.out.label(exit);
            self.out.branch(merge);
        }
        self.out.label(body);
    }

    fn step(&mut self, range: Range, counter: &Counter, next: Id) {
        let ty = &Ty::Basic(range.scalar, 1);
        let operands = [self.counter_as(counter, range.scalar), self.out.splat(ty, range.step)];
        let text = self.out.instruction(range.op, ty, &operands);
        self.out.line(&format!("{next} = {text}"));
        let counts_up = range.op == "OpIAdd" && range.step > 0 && range.max.is_some();
        if counts_up && self.choices.one_in(6) {
            self.promise_no_wrap(next);
        }
        if counter.in_memory {
            self.out.store(counter.id, next);
        }
    }
}
