//! Removes what only computes vector lanes or composite members that nothing reads.
//!
//! ```text
//! a = insert x v 3; b = a * a; use(b.xyz)   =>   b = v * v; use(b.xyz)
//! ```

use crate::prelude::*;
use crate::tools::graph::blocks_backwards;
use crate::tools::unused::remove_unused;
use spirula_analysis::Legality;
use spirula_spirv::Glsl;

/// A bit for each lane or member. Those from the last bit on share it.
type Members = u32;

const ALL: Members = Members::MAX;
const LAST: u32 = Members::BITS - 1;

fn member(index: u32) -> Members {
    1 << index.min(LAST)
}

/// Whether each lane of the result follows from the same lane of each vector operand, and no lane
/// can make it undefined behaviour.
pub(super) fn is_lanewise(f: &Function, g: &Globals, inst: Inst) -> bool {
    use Op::*;
    match f.op(inst) {
        _ if !f.decor(inst).may_speculate() => false,
        FNegate | FAdd | FSub | FMul | FDiv | FRem | FMod | VectorTimesScalar | Select => true,
        SNegate | IAdd | ISub | IMul | Not | BitwiseAnd | BitwiseOr | BitwiseXor => true,
        // SPIRV-Cross prints a scalar shift by an amount of another width as one by a vector.
        ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic => {
            let width = |at| g.scalar_width(g.components(f.type_of(g, f.arg(inst, at))?).0);
            width(0) == width(1)
        }
        ConvertSToF | ConvertUToF | FConvert | UConvert | SConvert => true,
        LogicalNot | LogicalAnd | LogicalOr | LogicalEqual | LogicalNotEqual => true,
        ExtInst => f.glsl(g, inst).is_some_and(|(op, _)| {
            (Glsl::Round..=Glsl::InverseSqrt).contains(&op)
                || (Glsl::FMin..=Glsl::Fma).contains(&op)
                || (Glsl::NMin..=Glsl::NClamp).contains(&op)
        }),
        op => crate::tools::comparison::is_comparison(op),
    }
}

#[inline]
fn lane_count(f: &Function, g: &Globals, value: Value) -> u32 {
    f.type_of(g, value).map_or(1, |ty| g.components(ty).1)
}

/// Whether what it needs of its operands depends on which parts of its result are read.
fn passes_demand(f: &Function, g: &Globals, inst: Inst) -> bool {
    moves_members(f.op(inst)) || is_lanewise(f, g, inst)
}

fn moves_members(op: Op) -> bool {
    use Op::*;
    matches!(op, Phi | CopyObject | VectorShuffle)
        || matches!(op, CompositeExtract | CompositeInsert | CompositeConstruct)
}

/// Calls `need` with the position of each operand, and what is read of it if `read` is of the result.
fn operand_demands(
    f: &Function,
    g: &Globals,
    inst: Inst,
    read: Members,
    mut need: impl FnMut(usize, Members),
) {
    let whole_if = |needed: Members| if needed != 0 { ALL } else { 0 };
    let (args, lanes) = (f.args(inst), lane_count(f, g, inst.into()));
    let read = if (2..LAST).contains(&lanes) { read & !(ALL << lanes) } else { read };
    match (f.op(inst), args) {
        _ if lanes >= LAST => (0..args.len()).for_each(|index| need(index, ALL)),
        (Op::CompositeExtract, [_, index, ..]) => need(0, whole_if(read) & member(index.word())),
        (Op::CompositeInsert, [_, _, index, rest @ ..]) => {
            let is_overwritten = rest.is_empty() && index.word() < LAST;
            need(0, whole_if(read & member(index.word())));
            need(1, if is_overwritten { read & !member(index.word()) } else { read });
        }
        (Op::VectorShuffle, [a, _, picks @ ..]) => {
            let (count, mut sides) = (lane_count(f, g, *a), [0, 0]);
            for (at, pick) in (0..).zip(picks.iter().map(|pick| pick.word())) {
                if read & member(at) != 0 && pick != u32::MAX {
                    sides[usize::from(pick >= count)] |=
                        member(pick.checked_sub(count).unwrap_or(pick));
                }
            }
            need(0, sides[0]);
            need(1, sides[1]);
        }
        (Op::CompositeConstruct, _) if lanes > 1 => {
            let mut rest = read;
            for (index, &part) in args.iter().enumerate() {
                let count = lane_count(f, g, part).min(LAST);
                need(index, rest & !(ALL << count));
                rest >>= count;
            }
        }
        // A cooperative matrix is constructed from one value for all its members.
        (Op::CompositeConstruct, [_, _, ..]) => {
            (0..args.len()).for_each(|index| need(index, whole_if(read & member(index as u32))))
        }
        (Op::Phi | Op::CopyObject, _) => (0..args.len()).for_each(|index| need(index, read)),
        _ => {
            for (index, &arg) in args.iter().enumerate() {
                let is_lanewise = lanes > 1 && lane_count(f, g, arg) == lanes;
                need(index, if is_lanewise { read } else { whole_if(read) });
            }
        }
    }
}

/// What is read of each value.
fn demands(f: &Function, g: &Globals) -> SideMap<Inst, Members> {
    let mut read: SideMap<Inst, Members> = SideMap::sized(f.inst_limit());
    // What has passed on all that is read of it so far.
    let mut done: SideMap<Inst, bool> = SideMap::sized(f.inst_limit());
    let mut worklist = Vec::new();
    // Users come first, apart from the phis of loops. Those pass a demand on as soon as they get it,
    // so that most of a loop's body is visited only once too.
    for phi in f.blocks().filter(|&at| f.is_loop_header(at)).flat_map(|at| f.phis(at)) {
        done[phi] = true;
    }
    for block in blocks_backwards(f, &f.dominators()) {
        for swept in f.insts_reversed(block) {
            let mut next = Some(swept);
            while let Some(inst) = next {
                done[inst] = true;
                let (args, own) = (f.args(inst), read[inst]);
                let mut need = |def: Inst, members: Members| {
                    let known = &mut read[def];
                    if members & !*known != 0 {
                        *known |= members;
                        if std::mem::take(&mut done[def]) {
                            worklist.push(def);
                        }
                    }
                };
                if needs_whole_operands(f, g, inst, own) {
                    args.iter().filter_map(|arg| arg.local()).for_each(|def| need(def, ALL));
                } else {
                    operand_demands(f, g, inst, own, |index, members| {
                        args[index].local().into_iter().for_each(|def| need(def, members))
                    });
                }
                next = worklist.pop();
            }
        }
    }
    read
}

/// Whether all of each operand is needed, if `read` is of the result.
#[inline]
fn needs_whole_operands(f: &Function, g: &Globals, inst: Inst, read: Members) -> bool {
    if moves_members(f.op(inst)) {
        return false;
    }
    let is_read_scalar = read != 0 && f.ty(inst).is_some_and(|ty| g.components(ty).1 == 1);
    is_read_scalar || !is_lanewise(f, g, inst)
}

pub fn remove_dead_components(f: &mut Function, g: &mut Globals, context: &mut Context) {
    let builds = |&inst: &Inst| {
        matches!(f.op(inst), Op::CompositeInsert | Op::CompositeConstruct | Op::VectorShuffle)
    };
    let builders: Vec<Inst> = f.all_insts().filter(builds).collect();
    if builders.is_empty() || context.legality.features.long_vectors {
        return;
    }
    let read = demands(f, g);
    if f.has_records() {
        hide_unread(f, g, &builders, &read);
    }
    let mut orphans = Vec::new();
    for inst in builders {
        let mut unread: SmallVec<[usize; 4]> = SmallVec::new();
        operand_demands(f, g, inst, read[inst], |index, members| {
            if members == 0 {
                unread.push(index);
            }
        });
        if unread.is_empty() {
            continue;
        }
        orphans.extend(unread.iter().filter_map(|&index| f.arg(inst, index).local()));
        drop_operands(f, g, &context.legality, inst, &unread);
    }
    remove_unused(f, g, &context.legality, orphans);
}

/// Keeps a debugger from showing the unread members of all that dropping operands may change.
fn hide_unread(
    f: &mut Function,
    g: &mut Globals,
    builders: &[Inst],
    read: &SideMap<Inst, Members>,
) {
    f.salvage_records(g);
    let mut work = builders.to_vec();
    work.retain(|&inst| {
        let mut drops = false;
        operand_demands(f, g, inst, read[inst], |index, members| {
            // The second operand of a swizzle is only there to fill its place.
            let is_filler = index == view::VectorShuffle::VECTOR_2
                && f.arg(inst, view::VectorShuffle::VECTOR_1) == f.arg(inst, index);
            drops |= members == 0 && !is_filler;
        });
        drops
    });
    let mut seen: EntitySet<Inst> = work.iter().copied().collect();
    while let Some(inst) = work.pop() {
        work.extend(f.users(inst).filter(|&user| passes_demand(f, g, user) && seen.insert(user)));
        if read[inst] != ALL {
            f.hide_members(g, inst, |index| read[inst] & member(index) == 0);
        }
    }
}

/// Makes an instruction do without the operands at these positions.
fn drop_operands(
    f: &mut Function,
    g: &mut Globals,
    legality: &Legality,
    inst: Inst,
    unread: &[usize],
) {
    match (f.op(inst), unread) {
        (Op::CompositeInsert, [0, ..]) => {
            // The base is not the same value, so debug records must not follow.
            f.replace_uses_if(inst, f.as_composite_insert(inst).composite(), |_, _| true);
            f.remove(inst);
        }
        (Op::VectorShuffle, &[side]) => {
            let (kept, count) =
                (f.arg(inst, 1 - side), lane_count(f, g, f.as_vector_shuffle(inst).vector_1()));
            let kept_count = lane_count(f, g, kept);
            if kept != f.arg(inst, side) {
                // An unread lane stays in its place where it can, so that the shuffle may vanish.
                let pick = |(at, pick): (u32, &Value)| {
                    let index = pick.word().wrapping_sub(if side == 0 { count } else { 0 });
                    Value::Literal(if index < kept_count { index } else { at % kept_count.max(1) })
                };
                let picks = (0..).zip(f.as_vector_shuffle(inst).components()).map(pick);
                f.set_args(inst, &[kept, kept].into_iter().chain(picks).collect::<Args>());
            }
        }
        _ => {
            for &index in unread {
                if let Some(def) = f.arg(inst, index).local()
                    && f.single_use(def).is_some()
                    && let Some(ty) = f.ty(def).filter(|&ty| legality.is_plain_data(g, ty))
                {
                    f.set_arg(inst, index, g.undef(ty));
                }
            }
        }
    }
}
