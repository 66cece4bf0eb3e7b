//! If-conversion: runs both arms of a small branch, and selects between their results.
//!
//! ```text
//! if (c) x = a + 1; else x = b;   =>   x = c ? a + 1 : b;
//! ```
//!
//! Inner branches go first, so a chain of `&&` and `||` collapses in one run.

use super::joins::Choice;
use crate::Goal;
use crate::prelude::*;
use spirula_analysis::{Costs, Legality, registers, work};
use spirula_spirv::{Glsl, SelectionControl};
use std::cell::OnceCell;

/// What both arms and the selects may cost together, in simple arithmetic instructions.
const BUDGET_FOR_SPEED: u32 = 10;
const BUDGET_FOR_SIZE: u32 = 24;
/// For a branch with the `Flatten` hint.
const BUDGET_WHEN_ASKED: u32 = 64;
/// For `-O`, the most [`work`] in both arms and the selects. A uniform branch costs a comparison and a
/// jump, and skips an arm. A divergent one also masks lanes, and mostly runs both arms anyway.
const WORK_IF_UNIFORM: u32 = 8;
const WORK_IF_DIVERGENT: u32 = 24;
/// Bounds the search where everything is free.
const MAX_ARM_INSTRUCTIONS: usize = 64;
const MAX_JOIN_PREDS: usize = 16;

/// A straight run of blocks that only its branch leads to.
struct Arm {
    blocks: SmallVec<[Block; 2]>,
    /// The block from which it reaches `join`: the branch's own if the arm is empty.
    last: Block,
    join: Block,
    cost: u32,
    /// Its stores, in order. The other arm must store to the same places.
    stores: SmallVec<[Inst; 2]>,
}

/// For the recipes. Under `-O`, the width of the work and the uniformity of the branch count too.
pub fn convert_ifs(f: &mut Function, g: &mut Globals, context: &mut Context) {
    let costs = (context.goal == Goal::Speed).then(OnceCell::new);
    flatten_all(f, g, context, costs.as_ref());
}

/// Removes the branches whose arms are cheap and safe to run regardless. The blocks before and
/// after such a branch are left for block merging to join.
fn flatten_all(
    f: &mut Function,
    g: &mut Globals,
    context: &Context,
    costs: Option<&OnceCell<Costs>>,
) {
    let is_branch = |f: &Function, block| f.op(f.terminator(block)) == Op::BranchConditional;
    if !f.blocks().any(|block| is_branch(f, block)) {
        return;
    }
    for &block in f.dominators().pre_order().iter().rev() {
        if !f.is_block_removed(block) && is_branch(f, block) {
            flatten(f, g, context, costs, block);
        }
    }
}

/// [`flatten_all`]; and where a branch must stay, a phi of values from before it becomes a select.
pub fn convert_ifs_and_phis(f: &mut Function, g: &mut Globals, context: &mut Context) {
    flatten_all(f, g, context, None);
    let tree = f.dominators();
    for &block in tree.pre_order() {
        let Some(choice) = Choice::before(f, &tree, block) else { continue };
        if hint(f, choice.header).contains(SelectionControl::DontFlatten) {
            continue;
        }
        let is_available = |value: &Value| {
            value.local().is_none_or(|def| tree.strictly_dominates(f.block_of(def), block))
        };
        let is_ready = |&phi: &Inst| {
            f.args(phi).iter().all(is_available)
                && f.ty(phi).is_some_and(|ty| can_select(g, &context.legality, ty))
        };
        let phis: Vec<Inst> = f.phis(block).filter(is_ready).collect();
        let Some(first) = f.insts(block).find(|&inst| f.op(inst) != Op::Phi) else { continue };
        for phi in phis {
            let inputs = choice.inputs(f, phi);
            let value = select(
                f,
                g,
                &context.legality,
                At::Before(first),
                f.decor(phi),
                choice.condition,
                inputs,
            );
            f.replace(phi, value);
        }
    }
}

fn hint(f: &Function, header: Block) -> SelectionControl {
    SelectionControl(
        f.merge(header).filter(|merge| !merge.is_loop()).map_or(0, |merge| merge.control),
    )
}

fn flatten(
    f: &mut Function,
    g: &mut Globals,
    context: &Context,
    costs: Option<&OnceCell<Costs>>,
    header: Block,
) -> Option<()> {
    let (legality, &[if_true, if_false]) = (&context.legality, f.succs(header)) else {
        return None;
    };
    let budget = match context.goal {
        _ if hint(f, header).contains(SelectionControl::DontFlatten) => return None,
        _ if hint(f, header).contains(SelectionControl::Flatten) => BUDGET_WHEN_ASKED,
        Goal::Size => BUDGET_FOR_SIZE,
        _ => BUDGET_FOR_SPEED,
    };
    if if_true == if_false || f.is_loop_header(header) {
        return None;
    }
    let arms =
        [follow(f, g, legality, header, if_true)?, follow(f, g, legality, header, if_false)?];
    let join = arms[0].join;
    let is_diamond = arms[1].join == join
        && f.merge(header).is_none_or(|merge| merge.block == join)
        && f.preds(join).len() <= MAX_JOIN_PREDS;
    if !is_diamond || arms[0].cost + arms[1].cost + cost_of_selects(f, g, legality, &arms)? > budget
    {
        return None;
    }
    let is_asked = hint(f, header).contains(SelectionControl::Flatten);
    if !is_asked && costs.is_some_and(|costs| is_too_wide(f, g, legality, costs, header, &arms)) {
        return None;
    }
    run_both(f, g, legality, header, &arms);
    Some(())
}

/// Whether a GPU is better off with the branch. `costs` is made only if the answer depends on it.
fn is_too_wide(
    f: &Function,
    g: &Globals,
    legality: &Legality,
    costs: &OnceCell<Costs>,
    header: Block,
    arms: &[Arm; 2],
) -> bool {
    let blocks = arms.iter().flat_map(|arm| &arm.blocks);
    // A store runs on either path, and a phi whose inputs differ becomes a select of each lane.
    let speculated = blocks.flat_map(|&block| f.insts(block)).filter(|&it| f.op(it) != Op::Store);
    let differs = |&phi: &Inst| f.phi_input(phi, arms[0].last) != f.phi_input(phi, arms[1].last);
    let selects: u32 = f.phis(arms[0].join).filter(differs).map(|phi| registers(f, g, phi)).sum();
    let total = speculated.map(|inst| work(f, g, inst)).fold(selects, u32::saturating_add);
    let is_uniform = || {
        let condition = f.as_fork(f.terminator(header)).condition();
        costs.get_or_init(|| Costs::new(f, g, legality)).is_uniform(f, condition)
    };
    total > WORK_IF_DIVERGENT || (total > WORK_IF_UNIFORM && is_uniform())
}

/// `None` if the arms store to different places, or a result cannot be selected.
fn cost_of_selects(f: &Function, g: &Globals, legality: &Legality, arms: &[Arm; 2]) -> Option<u32> {
    let cost = |[a, b]: [Value; 2]| match f.type_of(g, a)? {
        _ if a == b => Some(0),
        ty => can_select(g, legality, ty).then_some(1),
    };
    let of_phi = |phi| cost(arms.each_ref().map(|arm| f.phi_input(phi, arm.last)));
    let of_stores = |(&a, &b): (&Inst, &Inst)| {
        let operands = |store| &f.args(store)[view::Store::MEMORY_ACCESS..];
        let (first, second) = (f.as_store(a), f.as_store(b));
        if first.pointer() != second.pointer() || operands(a) != operands(b) {
            return None;
        }
        cost([first.object(), second.object()])
    };
    // A store without a twin would run on a path that had none.
    if arms[0].stores.len() != arms[1].stores.len() {
        return None;
    }
    let stores = arms[0].stores.iter().zip(&arms[1].stores);
    f.phis(arms[0].join).map(of_phi).chain(stores.map(of_stores)).sum()
}

fn run_both(
    f: &mut Function,
    g: &mut Globals,
    legality: &Legality,
    header: Block,
    arms: &[Arm; 2],
) {
    let (branch, join) = (f.terminator(header), arms[0].join);
    let blocks = || arms.iter().flat_map(|arm| arm.blocks.iter().copied());
    blocks().for_each(|block| f.speculate_block(g, block, branch));
    let (condition, end) = (f.as_fork(branch).condition(), At::End(header));
    // Nothing else in the arms reads writable memory, so the stores can come last.
    for (&kept, &twin) in arms[0].stores.iter().zip(&arms[1].stores) {
        let values = [f.as_store(kept).object(), f.as_store(twin).object()];
        let value = select(f, g, legality, end, Decor::NONE, condition, values);
        f.set_arg(kept, view::Store::OBJECT, value);
        f.move_inst(kept, end);
        f.remove(twin);
    }
    let inputs = |phi| (phi, arms.each_ref().map(|arm| f.phi_input(phi, arm.last)));
    let phis: SmallVec<[(Inst, [Value; 2]); 4]> = f.phis(join).map(inputs).collect();
    f.set_branch(header, join);
    for &(phi, inputs) in &phis {
        let value = select(f, g, legality, end, f.decor(phi), condition, inputs);
        f.set_phi_input(phi, header, value);
    }
    blocks().for_each(|block| f.remove_block(block));
    if f.preds(join).len() == 1 {
        phis.iter().for_each(|&(phi, _)| f.replace(phi, f.arg(phi, 0)));
    }
}

/// The arm that starts at `block`, if all of it may be speculated.
fn follow(
    f: &Function,
    g: &Globals,
    legality: &Legality,
    header: Block,
    block: Block,
) -> Option<Arm> {
    let mut arm = Arm {
        blocks: SmallVec::new(),
        last: header,
        join: block,
        cost: 0,
        stores: SmallVec::new(),
    };
    let mut length = 0;
    while f.preds(arm.join).len() == 1 {
        let block = arm.join;
        let has_role =
            f.merge(block).is_some() || f.merge_of(block).or(f.continue_of(block)).is_some();
        if has_role || f.op(f.terminator(block)) != Op::Branch {
            return None;
        }
        for inst in f.insts(block) {
            length += 1;
            match f.op(inst) {
                _ if length > MAX_ARM_INSTRUCTIONS => return None,
                Op::Branch => {}
                Op::Store if is_plain_store(f, g, legality, inst) => arm.stores.push(inst),
                _ if legality.can_speculate(f, g, inst) => arm.cost += cost(f, g, inst),
                _ => return None,
            }
        }
        arm.blocks.push(block);
        (arm.last, arm.join) = (block, f.succs(block)[0]);
    }
    Some(arm)
}

/// An index of a descriptor may be uniform within each arm, and yet not across both.
fn is_plain_store(f: &Function, g: &Globals, legality: &Legality, store: Inst) -> bool {
    // A conversion with a rounding mode may be used by nothing but its store.
    let is_selectable =
        f.as_store(store).object().local().is_none_or(|def| !f.decor(def).has_others());
    legality.is_plain_access(f, g, store) && is_selectable && !legality.is_convergent(f, g, store)
}

/// Roughly what a GPU spends on an instruction.
pub(super) fn cost(f: &Function, g: &Globals, inst: Inst) -> u32 {
    use Op::*;
    match f.op(inst) {
        CompositeExtract | CompositeInsert | CompositeConstruct | VectorShuffle | CopyObject
        | Bitcast | FNegate | AccessChain | InBoundsAccessChain => 0,
        FDiv | Dot | Load => 2,
        UDiv | SDiv | UMod | SRem | SMod | FRem | FMod => 4,
        VectorTimesMatrix | MatrixTimesVector | MatrixTimesScalar | OuterProduct => 6,
        MatrixTimesMatrix => 24,
        ExtInst => match f.glsl(g, inst).map(|(op, _)| op) {
            Some(op) if (Glsl::Round..=Glsl::Degrees).contains(&op) => 1,
            Some(op) if (Glsl::FMin..=Glsl::Step).contains(&op) || op == Glsl::Fma => 1,
            Some(Glsl::NMin | Glsl::NMax | Glsl::NClamp) => 1,
            Some(Glsl::Determinant | Glsl::MatrixInverse) => 32,
            _ => 4,
        },
        _ => 1,
    }
}

/// Whether a select, if need be with a vector of conditions, may have this type. naga refuses
/// one of matrices, structs or arrays, and HLSL has none of the last two.
fn can_select(g: &Globals, legality: &Legality, ty: Type) -> bool {
    let is_variable_pointer =
        g.storage_class(ty).is_some() && legality.features.variable_pointers_storage_buffer;
    let is_aggregate =
        matches!(g.shape(ty), Shape::Matrix { .. } | Shape::Struct { .. } | Shape::Array { .. });
    is_variable_pointer || (!is_aggregate && legality.can_select(g, g.components(ty).0))
}

fn select(
    f: &mut Function,
    g: &mut Globals,
    legality: &Legality,
    at: At,
    decor: Decor,
    mut condition: Value,
    [a, b]: [Value; 2],
) -> Value {
    let Some(ty) = f.type_of(g, a).filter(|_| a != b) else { return a };
    let lanes = g.components(ty).1;
    if lanes > 1 && !legality.can_select(g, ty) {
        let boolean = g.bool_type();
        let conditions = Args::from_elem(condition, lanes as usize);
        condition =
            f.insert(at, Op::CompositeConstruct, g.vector_type(boolean, lanes), &conditions).into();
    }
    let select = f.insert(at, Op::Select, ty, &[condition, a, b]);
    f.carry(select, decor);
    select.into()
}
