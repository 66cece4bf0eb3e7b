//! The size of a loop, as it is and once it is unrolled and simplified.

use super::toolkit::Survey;
use crate::prelude::*;
use spirula_analysis::{Count, Effect, Loop, Trips};

/// The most instructions that are followed back from a value to counters.
/// Many values of a loop ask, so a search of the whole loop would be quadratic.
const MAX_STEPS: usize = 32;

/// In instructions of the binary, so with labels and merges.
pub(super) struct Cost {
    pub rolled: u64,
    pub unrolled: u64,
}

/// What unrolling makes of an instruction.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    /// A constant in each iteration.
    Folded,
    /// The same in all iterations, so needed once.
    Shared,
    Copied,
}

/// The fates in the loop at hand. One table serves all loops, since a new one would cost the size of
/// the function for each.
#[derive(Default)]
pub(super) struct Fates {
    /// An entry counts only if it has the current number.
    entries: SideMap<Inst, Option<(u32, Fate)>>,
    number: u32,
}

impl Fates {
    #[inline]
    fn of(&self, value: Value) -> Option<Fate> {
        let (number, fate) = self.entries[value.local()?]?;
        (number == self.number).then_some(fate)
    }
}

impl Cost {
    /// For a loop whose `trips` have a limit. With `counts_constants`, each folded value that other
    /// code needs is taken to be a new constant.
    pub fn of(
        survey: &Survey,
        id: Loop,
        trips: &Trips,
        counts_constants: bool,
        fates: &mut Fates,
    ) -> Cost {
        let (f, nest) = (survey.f, &survey.nest);
        let header = nest.header(id);
        let has_construct = survey.legality.features.structured && f.is_loop_header(header);
        let constructs = f.constructs();
        let blocks = if has_construct { constructs.blocks(f, header) } else { nest.blocks(id) };
        let repeats = trips.most.unwrap_or(u64::MAX);
        let is_decided = trips.decides && matches!(trips.count, Count::Constant(_));
        fates.number += 1;
        // The merge block's label goes too, unless a break needs it and a construct around the copies.
        let mut cost = Cost { rolled: 1, unrolled: if is_decided && trips.exact { 0 } else { 4 } };
        for &block in blocks {
            let runs_last = trips.stay == header || !nest.dominators().dominates(trips.stay, block);
            let copies = repeats.saturating_add(runs_last.into());
            let (mut once, mut each) = (0, 0);
            for inst in f.insts(block) {
                let fate = fate(survey, id, fates, inst);
                fates.entries[inst] = Some((fates.number, fate));
                let is_folded = |&&arg: &&Value| fates.of(arg) == Some(Fate::Folded);
                let constants = || f.args(inst).iter().filter(is_folded).count() as u64;
                match fate {
                    _ if f.op(inst).is_terminator() => {}
                    Fate::Folded => {}
                    Fate::Shared => once += 1,
                    Fate::Copied if f.op(inst) == Op::Phi && block == header => {}
                    Fate::Copied if counts_constants => each += 1 + constants(),
                    Fate::Copied => each += 1,
                }
                cost.rolled += 1;
            }
            cost.rolled += 1 + u64::from(f.merge(block).is_some());
            if block != trips.test || !is_decided {
                each += control_cost(f, block, header);
            }
            cost.unrolled =
                cost.unrolled.saturating_add(copies.saturating_mul(each)).saturating_add(once);
        }
        cost
    }
}

/// What a block's terminator costs in a copy: itself, its merge, and for each way a label and a
/// branch. A plain branch goes when blocks are joined.
fn control_cost(f: &Function, block: Block, header: Block) -> u64 {
    let merge = f.merge(block).filter(|_| block != header);
    let merges = merge.map_or(0, |merge| if merge.is_loop() { 6 } else { 2 });
    match f.succs(block).len() as u64 {
        1 if merge.is_none() => 0,
        ways => 1 + merges + 2 * ways,
    }
}

fn fate(survey: &Survey, id: Loop, fates: &Fates, inst: Inst) -> Fate {
    let Survey { f, g, legality, .. } = *survey;
    if f.op(inst) == Op::Phi {
        let mut loops = SmallVec::new();
        let is_counter = f.block_of(inst) == survey.nest.header(id)
            && deciding_loops(survey, inst.into(), &mut loops).is_some();
        return if is_counter && loops[..] == [id] { Fate::Folded } else { Fate::Copied };
    }
    let (mut varies, mut worst) = (false, Fate::Folded);
    for &arg in operands(f, g, inst) {
        let own = fates.of(arg);
        if own == Some(Fate::Copied) {
            return Fate::Copied;
        }
        varies |= own == Some(Fate::Folded);
        let outside = || if is_known(g, arg) { Fate::Folded } else { Fate::Shared };
        worst = worst.max(own.unwrap_or_else(outside));
    }
    match worst {
        Fate::Folded if is_foldable(survey, inst) => Fate::Folded,
        Fate::Folded | Fate::Shared if !varies && legality.can_sink(f, g, inst) => Fate::Shared,
        _ => Fate::Copied,
    }
}

fn operands<'a>(f: &'a Function, g: &Globals, inst: Inst) -> &'a [Value] {
    f.glsl(g, inst).map_or(f.args(inst), |glsl| glsl.1)
}

fn is_known(g: &Globals, value: Value) -> bool {
    value.literal().is_some() || g.constant(value).is_some()
}

/// Whether constant operands make it a constant.
fn is_foldable(survey: &Survey, inst: Inst) -> bool {
    let Survey { f, g, legality, .. } = *survey;
    let is_number = |ty| {
        legality.is_plain_data(g, ty)
            && (!g.traits(ty).has(Traits::FLOAT) || legality.may_relax_float(f, inst))
    };
    matches!(legality.effect(f, g, inst), Effect::Pure | Effect::Partial)
        && f.op(inst) != Op::Undef
        && f.ty(inst).is_some_and(is_number)
}

/// Adds the loops whose unrolling makes `value` a constant; `None` if it would not become one.
pub(super) fn deciding_loops(
    survey: &Survey,
    value: Value,
    loops: &mut SmallVec<[Loop; 4]>,
) -> Option<()> {
    let Survey { f, g, .. } = *survey;
    let (mut values, mut next): (SmallVec<[Value; 16]>, _) = (smallvec::smallvec![value], 0);
    while let Some(&value) = values.get(next) {
        next += 1;
        if is_known(g, value) {
            continue;
        }
        let inst = value.local().filter(|_| next <= MAX_STEPS)?;
        if f.op(inst) == Op::Phi && f.trivial_phi_value(inst).is_none() {
            let (id, ..) = survey.evolution().recurrence(inst)?;
            loops.extend((!loops.contains(&id)).then_some(id));
        } else if f.op(inst) != Op::Phi && !is_foldable(survey, inst) {
            return None;
        }
        for &operand in operands(f, g, inst) {
            values.extend((!values.contains(&operand)).then_some(operand));
        }
    }
    Some(())
}
