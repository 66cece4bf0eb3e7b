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
            // A branch on it chooses among the inputs of the phis where its arms meet.
            if matches!(f.op(inst), Op::BranchConditional | Op::Switch)
                && let Some(merge) = f.merge(f.block_of(inst))
            {
                work.extend(f.phis(merge.block));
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
