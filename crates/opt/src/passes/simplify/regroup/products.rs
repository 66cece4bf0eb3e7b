//! Multiplies first what is cheap to multiply: constants, then uniform values, then what a loop does
//! not change; and scalars before they meet a vector.
//!
//! ```text
//! colour * gain * weight * fade   =>   colour * (gain * fade * weight)
//! ```
//!
//! Any order of a product is within a few roundings of any other, unless it overflows. That is not so
//! for sums, whose order is how Kahan's summation and `(x + big) - big` work. They stay as they are.

use super::may_regroup;
use crate::prelude::*;
use crate::tools::unused::remove_unused;
use crate::tools::zeros::has_zero_lane;
use spirula_analysis::{Costs, Legality, LoopNest, known_scalar};

/// Of a longer product only the last operations are regrouped, which bounds the recursion.
const MAX_OPERATIONS: usize = 16;
/// Constants that are together further than 2 to this power from 1 probably scale a value into or out
/// of range, which only works where they stand.
const MAX_EXPONENT: f64 = 32.0;
/// How many operations before a factor such a constant is looked for: a guard, its square, a scale and
/// a splat.
const GUARD_DEPTH: u32 = 4;
/// How often a loop is taken to run, as a power of two, and how many levels of loops count.
const TRIPS_LOG2: u32 = 2;
const MAX_DEPTH: u32 = 8;

/// How seldom a value is computed, cheapest first.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    /// The loops around the product that change the value.
    depth: u32,
    varies: bool,
    is_computed: bool,
}

/// What decides the cost of a factor, or of a product of some.
#[derive(Clone, Copy)]
struct Weight {
    rank: Rank,
    lanes: u32,
    /// The constant 1, which makes a quotient a bare reciprocal.
    is_one: bool,
}

/// Multiplications of one lane. Every division is one too: a GPU multiplies by the reciprocal.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Cost {
    /// Desktop GPUs compute uniform floats in each invocation.
    all: u32,
    /// Mobile GPUs compute them once for a draw.
    varying: u32,
}

impl Cost {
    fn multiply(&mut self, a: Weight, b: Weight) -> Weight {
        let depth = a.rank.depth.max(b.rank.depth);
        let varies = a.rank.varies || b.rank.varies;
        let rank = Rank { depth, varies, is_computed: a.rank.is_computed || b.rank.is_computed };
        let lanes = a.lanes.max(b.lanes);
        if rank.is_computed && !a.is_one && !b.is_one {
            let cost = lanes << (TRIPS_LOG2 * depth.min(MAX_DEPTH));
            self.all += cost;
            self.varying += if varies { cost } else { 0 };
        }
        Weight { rank, lanes, is_one: false }
    }

    /// Whether some GPU gains, and none loses.
    fn beats(self, other: Cost) -> bool {
        self != other && self.all <= other.all && self.varying <= other.varying
    }
}

#[derive(Clone, Copy)]
struct Factor {
    /// For a vector with one scalar in all its lanes, that vector: see [`scalar_of`].
    value: Value,
    divides: bool,
    weight: Weight,
}

/// Whether it is the last operation of a product of three factors or more.
#[inline]
pub(super) fn ends_long_product(
    f: &Function,
    g: &Globals,
    legality: &Legality,
    inst: Inst,
) -> bool {
    let continues = |user: Inst, at: usize| {
        is_product(f.op(user))
            && inner_product(f, g, legality, user, at).is_some()
            && may_regroup(f, g, legality, user)
    };
    (continues(inst, 0) || continues(inst, 1))
        && !f.single_use(inst).is_some_and(|found| continues(found.user, found.index))
}

/// A cheaper order for the product that ends in `root`.
pub(super) fn better_plan(
    f: &Function,
    g: &Globals,
    legality: &Legality,
    costs: &Costs,
    nest: &LoopNest,
    root: Inst,
) -> Option<Plan> {
    let mut product = Product { f, g, legality, costs, nest, root, plan: Plan::default() };
    product.gather(root);
    product.into_better_plan()
}

fn is_product(op: Op) -> bool {
    matches!(op, Op::FMul | Op::VectorTimesScalar | Op::FDiv)
}

/// The operand of a product that is itself one, and exists only for it. A divisor stays whole, since
/// each of its parts would need a reciprocal.
fn inner_product(
    f: &Function,
    g: &Globals,
    legality: &Legality,
    outer: Inst,
    at: usize,
) -> Option<Inst> {
    let inner = f.args(outer).get(at)?.local()?;
    let is_inner = is_product(f.op(inner))
        && (f.op(outer), at) != (Op::FDiv, 1)
        && f.single_use(inner).is_some()
        && f.block_of(inner) == f.block_of(outer)
        && may_regroup(f, g, legality, inner);
    is_inner.then_some(inner)
}

/// How to get the one scalar that a vector has in all its lanes.
enum Splat {
    Of(Value),
    Lane(Value, u32),
}

fn scalar_of(f: &Function, g: &Globals, vector: Value) -> Option<Splat> {
    let lanes = |value| f.type_of(g, value).map_or(1, |ty| g.components(ty).1);
    let (op, args) = match vector {
        Value::Local(inst) if f.decor(inst) == Decor::NONE => (f.op(inst), f.args(inst)),
        Value::Global(global) => (g[global].op, g[global].args.as_slice()),
        _ => return None,
    };
    let are_all = |parts: &[Value], first: Value| parts.iter().all(|&part| part == first);
    match (op, args) {
        (Op::CompositeConstruct | Op::ConstantComposite, &[first, ..]) => {
            (lanes(first) == 1 && are_all(args, first)).then_some(Splat::Of(first))
        }
        (Op::VectorShuffle, &[source, _, first, ref rest @ ..]) => (first.word() < lanes(source)
            && are_all(rest, first))
        .then_some(Splat::Lane(source, first.word())),
        _ => None,
    }
}

/// One product, while it is taken apart.
struct Product<'a> {
    f: &'a Function,
    g: &'a Globals,
    legality: &'a Legality,
    costs: &'a Costs,
    nest: &'a LoopNest,
    root: Inst,
    plan: Plan,
}

#[derive(Default)]
pub(super) struct Plan {
    factors: SmallVec<[Factor; 6]>,
    /// The old operations, users first, and what they cost.
    pub operations: SmallVec<[Inst; 6]>,
    cost: Cost,
}

impl Product<'_> {
    fn gather(&mut self, inst: Inst) -> Weight {
        self.plan.operations.push(inst);
        let [a, b] =
            [0, 1].map(|at| match inner_product(self.f, self.g, self.legality, inst, at) {
                Some(inner) if self.plan.operations.len() < MAX_OPERATIONS => self.gather(inner),
                _ => {
                    let value = self.f.arg(inst, at);
                    let (divides, weight) =
                        ((self.f.op(inst), at) == (Op::FDiv, 1), self.weigh(value));
                    self.plan.factors.push(Factor { value, divides, weight });
                    weight
                }
            });
        self.plan.cost.multiply(a, b)
    }

    fn weigh(&self, value: Value) -> Weight {
        let (f, g, nest) = (self.f, self.g, self.nest);
        let (source, lanes) = match scalar_of(f, g, value) {
            Some(Splat::Of(source) | Splat::Lane(source, _)) => (source, 1),
            None => (value, f.type_of(g, value).map_or(1, |ty| g.components(ty).1)),
        };
        let Value::Local(def) = source else {
            let is_one = known_scalar(g, source).is_some_and(|it| it.to_f64() == 1.0);
            return Weight { rank: Rank::default(), lanes, is_one };
        };
        let here = f.block_of(self.root);
        // A value that an earlier loop has left counts as changing with the product itself.
        let changing = match nest.loop_of(f.block_of(def)) {
            Some(id) if !nest.contains(id, here) => nest.loop_of(here),
            own => own,
        };
        let depth = changing.map_or(0, |id| nest.depth(id));
        let rank = Rank { depth, varies: !self.costs.is_uniform(f, source), is_computed: true };
        Weight { rank, lanes, is_one: false }
    }

    fn into_better_plan(mut self) -> Option<Plan> {
        self.plan.factors.sort_by_key(|factor| (factor.weight.rank, factor.divides));
        let mut cost = Cost::default();
        let weights = self.plan.factors.iter().map(|factor| (factor.weight, factor.weight));
        combine(weights, |a, b| cost.multiply(a, b));
        if !cost.beats(self.plan.cost) {
            return None;
        }
        let factors = self.plan.factors.iter();
        // `v / d / d / d` is how one avoids the overflow of `d * d * d`.
        let is_divisor = |factor: &&Factor| {
            (factor.divides && factor.weight.rank.is_computed)
                || holds_reciprocal(self.f, factor.value, GUARD_DEPTH)
        };
        let divisors = factors.clone().filter(is_divisor).count();
        // naga refuses a quotient of constants that is infinite.
        if factors
            .clone()
            .any(|factor| factor.divides && has_zero_lane(self.f, self.g, factor.value))
        {
            return None;
        }
        let exponents = factors.map(|it| exponent_at_stake(self.f, self.g, it.value, GUARD_DEPTH));
        (divisors <= 1 && exponents.sum::<f64>() <= MAX_EXPONENT).then_some(self.plan)
    }
}

/// Whether a value is a constant over a computed divisor, or has a lane of one, apart from its sign.
fn holds_reciprocal(f: &Function, value: Value, depth: u32) -> bool {
    let Some(def) = value.local().filter(|_| depth > 0) else { return false };
    // A front end makes the `1.0` of `1.0 / v` with an instruction.
    let is_constant = |value: Value| match f.def(value, Op::CompositeConstruct) {
        Some(vector) => f.args(vector).iter().all(|lane| lane.global().is_some()),
        None => value.global().is_some(),
    };
    let in_operand = || f.args(def).iter().any(|&arg| holds_reciprocal(f, arg, depth - 1));
    match f.op(def) {
        Op::FDiv => matches!(f.args(def), &[one, Value::Local(_)] if is_constant(one)),
        Op::CompositeExtract | Op::CompositeInsert | Op::VectorShuffle => in_operand(),
        Op::VectorExtractDynamic | Op::CopyObject | Op::FNegate | Op::Select => in_operand(),
        // Searching a longer one for each factor would be quadratic.
        Op::CompositeConstruct | Op::Phi => f.args(def).len() <= 4 && in_operand(),
        _ => false,
    }
}

/// Whether constants show that `value` may be so far from 1 that another order overflows.
pub(super) fn may_be_extreme(f: &Function, g: &Globals, value: Value) -> bool {
    exponent_at_stake(f, g, value, GUARD_DEPTH) > MAX_EXPONENT
}

/// How far from 1 constants show that a value can be: it is one, or is kept from zero by one, as in
/// `v * s / max(length, 1e-38)`. There `s / 1e-38` would overflow, and a zero `v` give a NaN.
fn exponent_at_stake(f: &Function, g: &Globals, value: Value, depth: u32) -> f64 {
    if !f.type_of(g, value).is_some_and(|ty| g.traits(ty).has(Traits::FLOAT)) {
        return 0.0;
    }
    let Value::Local(def) = value else { return exponent(g, value) };
    if depth == 0 {
        return 0.0;
    }
    let operands = f.args(def).iter().filter(|arg| arg.literal().is_none());
    // Only a wide phi or a long composite has more, and any of them may be a guard.
    if operands.clone().nth(4).is_some() {
        return f64::INFINITY;
    }
    let exponents = operands.map(|&arg| exponent_at_stake(f, g, arg, depth - 1));
    match f.op(def) {
        op if is_product(op) || op == Op::Dot => exponents.sum(),
        _ => exponents.fold(0.0, f64::max),
    }
}

/// The largest power of two, up or down, among the lanes of a float constant. A specialization
/// constant may have any.
fn exponent(g: &Globals, value: Value) -> f64 {
    if value.global().is_some_and(|global| g[global].op.is_spec_constant()) {
        return f64::INFINITY;
    }
    let of_lane = |&lane: &Value| match known_scalar(g, lane).filter(|it| it.ty.is_float()) {
        Some(number) if !number.is_finite() => f64::INFINITY,
        // From the bits, since a logarithm may round otherwise on another system.
        Some(number) if number.to_f64() != 0.0 => {
            let biased = (number.to_f64().abs() * std::f64::consts::SQRT_2).to_bits() >> 52;
            (biased as f64 - 1023.0).abs()
        }
        _ => 0.0,
    };
    match g.constant(value) {
        Some(Constant::Composite(lanes)) => lanes.iter().map(of_lane).fold(0.0, f64::max),
        Some(Constant::Splat(lane)) => of_lane(&lane),
        _ => of_lane(&value),
    }
}

/// Multiplies factors that are sorted by rank: the scalars together, the vectors together, and the two
/// products as soon as that is cheapest.
fn combine<T>(
    factors: impl Iterator<Item = (Weight, T)> + Clone,
    mut multiply: impl FnMut(T, T) -> T,
) -> Option<T> {
    let mut join = |a: Option<T>, b: Option<T>| match (a, b) {
        (Some(a), Some(b)) => Some(multiply(a, b)),
        (a, b) => a.or(b),
    };
    let (mut scalars, mut vectors) = (None, None);
    let mut rest = factors;
    while let Some((weight, factor)) = rest.next() {
        match weight.lanes {
            1 => scalars = join(scalars, Some(factor)),
            _ => vectors = join(vectors, Some(factor)),
        }
        let enters_loop =
            rest.clone().next().is_some_and(|next| next.0.rank.depth > weight.rank.depth);
        let is_last_scalar = rest.clone().all(|later| later.0.lanes > 1);
        if vectors.is_some() && (enters_loop || is_last_scalar) {
            vectors = join(vectors, scalars.take());
        }
    }
    join(vectors, scalars)
}

impl Plan {
    pub fn apply(self, f: &mut Function, g: &mut Globals, legality: &Legality, root: Inst) {
        let Some(ty) = f.ty(root) else { return };
        let mut builder = Builder { f, g, root, ty };
        let parts: SmallVec<[(Weight, Part); 6]> =
            self.factors.iter().map(|factor| (factor.weight, builder.part(factor))).collect();
        let product = combine(parts.iter().copied(), |a, b| builder.multiply(a, b));
        // The first factor of the old product did not divide, so neither does the whole.
        let Some(result) = product.map(|part| builder.widen(part, ty)).and_then(Value::local)
        else {
            return;
        };
        // The root keeps its place, its name and its users, among which may be other plans' factors.
        let (op, args) = (f.op(result), Args::from_slice(f.args(result)));
        f.rewrite(root, op, &args);
        let factors = self.factors.iter().filter_map(|factor| factor.value.local());
        remove_unused(f, g, legality, factors.chain(self.operations).chain([result]).collect());
    }
}

/// A factor, or a product of some.
#[derive(Clone, Copy)]
struct Part {
    value: Value,
    divides: bool,
    /// The scalar type, or that of the whole product.
    ty: Type,
}

struct Builder<'a> {
    f: &'a mut Function,
    g: &'a mut Globals,
    root: Inst,
    ty: Type,
}

impl Builder<'_> {
    fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.f.insert(At::Before(self.root), op, ty, args).into()
    }

    fn part(&mut self, factor: &Factor) -> Part {
        let ty = if factor.weight.lanes == 1 { self.g.components(self.ty).0 } else { self.ty };
        let value = match scalar_of(self.f, self.g, factor.value) {
            Some(Splat::Of(scalar)) if factor.weight.lanes == 1 => scalar,
            Some(Splat::Lane(vector, at)) if factor.weight.lanes == 1 => {
                self.emit(Op::CompositeExtract, ty, &[vector, Value::Literal(at)])
            }
            _ => factor.value,
        };
        Part { value, divides: factor.divides, ty }
    }

    fn widen(&mut self, part: Part, ty: Type) -> Value {
        if part.ty == ty {
            return part.value;
        }
        let lanes: Args = smallvec::smallvec![part.value; self.g.components(ty).1 as usize];
        self.emit(Op::CompositeConstruct, ty, &lanes)
    }

    fn multiply(&mut self, a: Part, b: Part) -> Part {
        let ty = if a.ty == b.ty { a.ty } else { self.ty };
        let (op, args) = match (a.divides, b.divides) {
            (true, false) => return self.multiply(b, a),
            (false, true) => (Op::FDiv, [self.widen(a, ty), self.widen(b, ty)]),
            _ if a.ty == b.ty => (Op::FMul, [a.value, b.value]),
            _ if a.ty == ty => (Op::VectorTimesScalar, [a.value, b.value]),
            _ => (Op::VectorTimesScalar, [b.value, a.value]),
        };
        Part { value: self.emit(op, ty, &args), divides: a.divides, ty }
    }
}
