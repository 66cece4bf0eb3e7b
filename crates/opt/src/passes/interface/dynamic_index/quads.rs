//! Finds the switches that would part the invocations of a quad, and so lose their derivatives.

use super::Choice;
use crate::prelude::*;
use spirula_analysis::Address;

/// The values of a function that are `NonUniform`, or computed from one that is.
///
/// It may be made before any switch: an index comes before its uses, which are replaced from the back.
pub(super) struct Divergent(EntitySet<Inst>);

impl Divergent {
    pub fn new(f: &Function, g: &Globals) -> Divergent {
        let mut found = EntitySet::sized(f.inst_limit());
        let mut parted = EntitySet::default();
        let values = f.params().iter().copied().chain(f.all_insts());
        let mut work: Vec<Inst> = values.filter(|&inst| f.decor(inst).is_non_uniform()).collect();
        while let Some(inst) = work.pop() {
            if !found.insert(inst) {
                continue;
            }
            // A variable that is given such a value passes it on to its loads.
            if matches!(f.op(inst), Op::Store | Op::CopyMemory) {
                work.extend(Address::of(f, g, f.arg(inst, 0)).root.value().local());
            }
            if matches!(f.op(inst), Op::BranchConditional | Op::Switch) {
                add_decided(f, f.block_of(inst), &mut parted, &mut work);
            }
            work.extend(f.users(inst).filter(|&user| !is_same_in_quad(f, user)));
        }
        Divergent(found)
    }

    /// Whether `user` needs its neighbours, and the source says that they may choose another element.
    pub fn splits_quad(
        &self,
        f: &Function,
        g: &Globals,
        context: &Context,
        user: Inst,
        steps: &[Inst],
        choice: Choice,
    ) -> bool {
        choice.length > 1
            && context.legality.is_collective(f, g, user)
            && (choice.index.local().is_some_and(|index| self.0.contains(index))
                || steps.iter().any(|&step| f.decor(step).is_non_uniform()))
    }
}

/// Adds to `work` what the branch of `block` decides: the phis where its arms meet, and the stores on
/// the way. `parted` has the headers of the constructs that were walked before.
fn add_decided(f: &Function, block: Block, parted: &mut EntitySet<Block>, work: &mut Vec<Inst>) {
    let constructs = f.constructs();
    let mut next = Some(block);
    if f.merge(block).is_none() {
        // The invocations that stay in a loop still agree on its counter.
        let targets = f.succs(block).iter().filter(|&&to| !f.is_loop_header(to));
        work.extend(targets.flat_map(|&to| f.phis(to)));
        next = constructs.enclosing_breakable(block);
    }
    while let Some(header) = next.take().filter(|&header| parted.insert(header)) {
        let Some(merge) = f.merge(header) else { break };
        work.extend(f.phis(merge.block));
        for &inside in constructs.blocks(f, header) {
            if inside != header {
                let is_store = |&inst: &Inst| matches!(f.op(inst), Op::Store | Op::CopyMemory);
                work.extend(f.insts(inside).filter(is_store));
            }
            // After a `break`, a `continue` or an inlined `return`, the arms meet further out.
            for &to in f.succs(inside) {
                if to != merge.block && to != header && !constructs.contains(f, header, to) {
                    work.extend(f.phis(to));
                    next = constructs.enclosing_breakable(header);
                }
            }
        }
    }
}

/// Whether it gives a whole quad one result, whatever its operands are.
fn is_same_in_quad(f: &Function, inst: Inst) -> bool {
    use Op::*;
    let is_reduction = || {
        let operation = f.args(inst).iter().find_map(|arg| arg.literal());
        operation == Some(spirula_spirv::GroupOperation::Reduce.0)
    };
    match f.op(inst) {
        GroupNonUniformBroadcast | GroupNonUniformBroadcastFirst => true,
        GroupNonUniformQuadBroadcast | GroupNonUniformBallot => true,
        GroupNonUniformAll | GroupNonUniformAny | GroupNonUniformAllEqual => true,
        SubgroupFirstInvocationKHR | SubgroupReadInvocationKHR => true,
        GroupNonUniformUMin
        | GroupNonUniformUMax
        | GroupNonUniformSMin
        | GroupNonUniformSMax
        | GroupNonUniformBitwiseAnd
        | GroupNonUniformBitwiseOr => is_reduction(),
        _ => false,
    }
}
