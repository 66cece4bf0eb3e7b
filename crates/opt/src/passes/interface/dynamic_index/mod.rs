//! Replaces a variable index into an array of descriptors by a switch over constant ones.
//!
//! ```text
//! c = sample(t[i], uv)   =>   switch (i) { case 0:  c = sample(t[0], uv); break;
//!                                          default: c = sample(t[1], uv); break; }
//! ```
//!
//! Pointers and images cannot pass through a phi, so the switch goes around the instruction that
//! finally makes data of them, and each case has its own copy of the steps that lead there.

mod locals;
mod quads;

pub use locals::switch_on_local_indices;

use super::split_descriptors::is_descriptor_struct;
use crate::Goal;
use crate::prelude::*;
use crate::tools::budget::{Budget, Bulk};
use crate::tools::global_pointers::{derives_pointer, in_order};
use crate::tools::graph::split::{can_split_at, split_at};
use crate::tools::pointers::is_chain;
use crate::tools::variables::{self, describe};
use quads::Divergent;
use spirula_analysis::{Address, CallGraph, Effect, Legality};
use spirula_spirv::Class;

/// The most cases that one `OpSwitch` may have.
const MAX_CASES: u32 = 16383;

/// A variable index into an array of descriptors.
#[derive(Clone, Copy)]
struct Choice {
    root: Value,
    index: Value,
    length: u32,
}

/// For the resources that `is_chosen` picks by what they hold.
pub fn switch_on_indices(
    module: &mut Module,
    context: &mut Context,
    is_chosen: fn(&Globals, Type) -> bool,
) -> Result<(), Refusal> {
    let g = &module.globals;
    let chosen = variables::resources(g).filter(|found| is_chosen(g, found.1));
    let chosen: FxHashMap<Global, Type> = chosen.collect();
    if chosen.is_empty() {
        return Ok(());
    }
    let callees = Callees::new(module, &context.legality);
    for f in &mut module.functions {
        switch_in_function(f, &mut module.globals, context, &chosen, &callees)?;
    }
    Ok(())
}

/// The functions that, with their callees, would not bear a divergent switch around a call.
struct Callees {
    /// Invocations meet in them. Derivatives do not count: they are what the switch is known to cost.
    convergent: EntitySet<Global>,
    /// They mark a value `NonUniform`, which may stand for the index that their caller used.
    non_uniform: EntitySet<Global>,
}

impl Callees {
    fn new(module: &Module, legality: &Legality) -> Callees {
        let order = CallGraph::new(module).all_bottom_up();
        let reaching = |is_sought: &dyn Fn(&Function, Inst) -> bool| {
            let mut found = EntitySet::default();
            for &position in &order {
                let f = &module.functions[position as usize];
                if f.all_insts().any(|inst| is_sought(f, inst))
                    || CallGraph::sites(f).any(|(_, callee)| found.contains(callee))
                {
                    found.insert(f.global);
                }
            }
            found
        };
        Callees {
            convergent: reaching(&|f, inst| meets_others(f, &module.globals, legality, inst)),
            non_uniform: reaching(&|f, inst| f.decor(inst).is_non_uniform()),
        }
    }
}

fn meets_others(f: &Function, g: &Globals, legality: &Legality, inst: Inst) -> bool {
    let is_cooperative = |value: Value| {
        f.type_of(g, value).is_some_and(|ty| {
            matches!(g[ty].op, Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV)
        })
    };
    match f.op(inst) {
        Op::MemoryBarrier => false,
        Op::ControlBarrierArriveEXT | Op::ControlBarrierWaitEXT => true,
        Op::SetMeshOutputsEXT | Op::EmitMeshTasksEXT => true,
        op => {
            op.info().class == Class::Group
                || matches!(legality.effect(f, g, inst), Effect::Barrier | Effect::Subgroup)
                || f.args(inst).iter().copied().chain([inst.into()]).any(is_cooperative)
        }
    }
}

fn switch_in_function(
    f: &mut Function,
    g: &mut Globals,
    cx: &mut Context,
    chosen: &FxHashMap<Global, Type>,
    callees: &Callees,
) -> Result<(), Refusal> {
    if !f.has_body() {
        return Ok(());
    }
    let mut pending = with_depths(f);
    // Whoever gives the flag that asks for switches needs no warning of what they do to derivatives.
    let divergent = (cx.goal == Goal::Legalize).then(|| Divergent::new(f, g, &cx.legality));
    let mut replaced = Vec::new();
    while let Some((user, home, depth)) = pending.pop() {
        if f.is_removed(user) || is_step(f, g, user) {
            continue;
        }
        let steps = steps_to(f, user, |inst| is_step(f, g, inst));
        let Some(choice) = steps.iter().find_map(|&step| choice_of(f, g, step, chosen)) else {
            continue;
        };
        let name =
            |g: &Globals| choice.root.global().map(|root| describe(g, root)).unwrap_or_default();
        let obstacle = |g: &Globals, why: String| {
            format!("cannot switch on the index into {}: {why}", name(g))
        };
        let refuse = |g: &Globals, why: String| Refusal(obstacle(g, why));
        let result = f.ty(user).filter(|_| f.is_used(user));
        let op = f.op(user);
        if op == Op::Phi
            || op.is_terminator()
            || result.is_some_and(|ty| !cx.legality.can_phi(g, ty))
        {
            return Err(refuse(g, format!("the {op} that uses it cannot be put in a switch")));
        }
        let mut marked = steps.iter().copied().chain(choice.index.local());
        if op == Op::FunctionCall
            && let Some(callee) = f.as_function_call(user).function().global()
            && callees.convergent.contains(callee)
            && choice.length > 1
            && (callees.non_uniform.contains(callee)
                || marked.any(|inst| f.decor(inst).is_non_uniform()))
        {
            let why = "a call that takes it has a barrier or a collective operation; inline first";
            return Err(refuse(g, why.into()));
        }
        // No refusal: most such indices vary by primitive, and a quad lies within one.
        if divergent
            .as_ref()
            .is_some_and(|it| it.splits_quad(f, g, &cx.legality, user, home, choice))
        {
            cx.warn(format!("the {op} on {} needs one index for its whole quad", name(g)));
        }
        if !can_split_at(f, user) {
            return Err(refuse(g, "it is used in a loop header that also selects".into()));
        }
        if let Err(why) = pay(&mut cx.budget, choice, &steps, depth) {
            // Legalization has no valid module to fall back on.
            if cx.goal == Goal::Legalize {
                return Err(refuse(g, why));
            }
            cx.warn(obstacle(g, why));
            continue;
        }
        let copies = expand(f, g, user, &steps, choice);
        pending.extend(copies.into_iter().map(|copy| (copy, home, depth + 1)));
        replaced.extend(steps.into_iter().rev());
    }
    while let Some(step) = replaced.pop() {
        if !f.is_removed(step) && !f.is_used(step) {
            let operands = f.args(step).iter().filter_map(|arg| arg.local());
            replaced.extend(operands.filter(|&operand| is_step(f, g, operand)));
            f.remove(step);
        }
    }
    Ok(())
}

/// Each instruction, with its block and the number of constructs around it. They are taken from the
/// back, so that splitting a block moves each instruction once.
fn with_depths(f: &Function) -> Vec<(Inst, Block, u32)> {
    let constructs = f.constructs();
    let with_depth = |inst| {
        let block = f.block_of(inst);
        (inst, block, constructs.depth(block) + u32::from(f.is_loop_header(block)))
    };
    in_order(f).into_iter().map(with_depth).collect()
}

/// Pays for a switch inside `depth` constructs, or says which limit it would pass.
fn pay(budget: &mut Budget, choice: Choice, steps: &[Inst], depth: u32) -> Result<(), String> {
    // Each case also has a label, the user and a branch.
    let bulk = Bulk::plain(steps.len() as u64 + 3).times(choice.length.into());
    if choice.length > MAX_CASES {
        Err(format!("{} cases are too many", choice.length))
    } else if !budget.allows_depth(depth + 1) {
        Err("that would nest constructs past the limit".into())
    } else if !budget.spend(bulk) {
        Err(Budget::SPENT.into())
    } else {
        Ok(())
    }
}

/// Whether an instruction only forms a pointer or an image, and so can be repeated in each case.
fn is_step(f: &Function, g: &Globals, inst: Inst) -> bool {
    let has = |traits| f.ty(inst).is_some_and(|ty| g.traits(ty).has(traits));
    let reads_descriptor = || {
        let class = f.type_of(g, f.arg(inst, 0)).and_then(|ty| g.storage_class(ty));
        class == Some(StorageClass::UniformConstant)
    };
    match f.op(inst) {
        Op::Load => has(Traits::OPAQUE) && reads_descriptor(),
        Op::SampledImage | Op::Image | Op::ImageTexelPointer => true,
        op => derives_pointer(op) && has(Traits::OPAQUE.or(Traits::POINTER)),
    }
}

/// The steps that lead to an instruction's operands, definitions first.
fn steps_to(f: &Function, user: Inst, is_step: impl Fn(Inst) -> bool) -> Vec<Inst> {
    let (mut steps, mut seen) = (Vec::new(), FxHashSet::default());
    let mut stack = vec![(user, false)];
    while let Some((inst, ready)) = stack.pop() {
        if ready {
            steps.push(inst);
        } else if seen.insert(inst) {
            stack.push((inst, true));
            let operands = f.args(inst).iter().filter_map(|arg| arg.local());
            stack.extend(operands.filter(|&at| is_step(at)).map(|step| (step, false)));
        }
    }
    steps.pop();
    steps
}

/// The first variable index with which an access chain chooses a descriptor.
fn choice_of(
    f: &Function,
    g: &Globals,
    step: Inst,
    chosen: &FxHashMap<Global, Type>,
) -> Option<Choice> {
    if !is_chain(f.op(step)) {
        return None;
    }
    let address = Address::of(f, g, step.into());
    let root = address.root.value().global()?;
    let mut ty = *chosen.get(&root)?;
    for &index in &address.path {
        if !matches!(g[ty].op, Op::TypeArray | Op::TypeRuntimeArray) && !is_descriptor_struct(g, ty)
        {
            break;
        }
        if g.int_value(index).is_none() && f.args(step)[1..].contains(&index) {
            // An index is signed, so a narrow one reaches only so far.
            let width = g.scalar_width(f.type_of(g, index)?)?.clamp(1, 32);
            let length = g.member_count(ty)?.clamp(1, 1 << (width - 1));
            return Some(Choice { root: root.into(), index, length });
        }
        ty = g.member_type(ty, g.int_value(index).unwrap_or(0) as u32)?;
    }
    None
}

/// Replaces `user` by a switch with a copy of it in each case. Returns the copies.
fn expand(
    f: &mut Function,
    g: &mut Globals,
    user: Inst,
    steps: &[Inst],
    choice: Choice,
) -> Vec<Inst> {
    let index_type = f.type_of(g, choice.index).unwrap_or_else(|| g.int_type(32, false));
    // These may never touch the descriptor, and then the index may be out of range: whatever else they
    // are given must keep the real one.
    let may_ignore = match f.op(user) {
        Op::FunctionCall | Op::Select | Op::CompositeConstruct | Op::CompositeInsert => true,
        Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff => true,
        Op::Store => {
            let stored = f.type_of(g, f.as_store(user).object());
            stored.is_some_and(|ty| g.traits(ty).has(Traits::POINTER))
        }
        _ => false,
    };
    let is_fixed = |&inst: &Inst| {
        !may_ignore
            || (is_chain(f.op(inst)) && Address::of(f, g, inst.into()).root.value() == choice.root)
    };
    let fixed: FxHashSet<Inst> = steps.iter().copied().chain([user]).filter(is_fixed).collect();
    let mut copy_for = |f: &mut Function, at: At, element: u32| {
        let constant = g.scalar_constant(index_type, element.into());
        copy_steps(f, at, steps, user, &fixed, (choice.index, constant))
    };
    if choice.length == 1 {
        let copy = copy_for(f, At::Before(user), 0);
        f.replace(user, copy);
        return vec![copy];
    }
    // A loop's header cannot head a switch too.
    if f.is_loop_header(f.block_of(user)) {
        split_at(f, user);
    }
    let (header, join) = (f.block_of(user), f.split_block(user));
    let mut cases: Vec<Block> = (0..choice.length).map(|_| f.add_block()).collect();
    let mut copies = Vec::new();
    for (element, &case) in (0..).zip(&cases) {
        f.set_branch(case, join);
        copies.push(copy_for(f, At::End(case), element));
    }
    let words = g.scalar_width(index_type).unwrap_or(32).div_ceil(32) as usize;
    let literals = (0..choice.length - 1).flat_map(|element| [element, 0].into_iter().take(words));
    let args: Vec<Value> = [choice.index].into_iter().chain(literals.map(Value::Literal)).collect();
    // An index out of range is undefined, so the last element can be the default.
    cases.rotate_right(1);
    f.set_terminator(header, Op::Switch, &args, &cases);
    f.set_merge(header, Some(Merge::selection(join)));
    match f.ty(user).filter(|_| f.is_used(user)) {
        Some(ty) => {
            let phi = f.insert_phi(join, ty, &[]);
            copies.iter().for_each(|&copy| f.set_phi_input(phi, f.block_of(copy), copy));
            f.carry(phi, f.decor(user));
            f.replace(user, phi);
        }
        None => f.remove(user),
    }
    copies
}

/// Copies `steps` and `user`, with a constant in place of an index in those that are `fixed`.
/// Returns the copy of `user`.
fn copy_steps(
    f: &mut Function,
    at: At,
    steps: &[Inst],
    user: Inst,
    fixed: &FxHashSet<Inst>,
    (index, constant): (Value, Value),
) -> Inst {
    let mut copies = FxHashMap::<Value, Value>::default();
    let mut copy = user;
    for &original in steps.iter().chain([&user]) {
        copy = f.insert_copy(at, original);
        let mapped = |arg: &Value| match *arg == index && fixed.contains(&original) {
            true => constant,
            false => *copies.get(arg).unwrap_or(arg),
        };
        let args: Args = f.args(original).iter().map(mapped).collect();
        f.set_args(copy, &args);
        copies.insert(original.into(), copy.into());
    }
    copy
}
