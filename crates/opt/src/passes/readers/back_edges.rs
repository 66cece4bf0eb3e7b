//! Makes the phis of a loop safe to assign one after the other.
//!
//! Phis take their values all at once. SPIRV-Cross assigns them in their order, with the expressions
//! for their next values written in place, and misses some that read a phi which is already assigned:
//!
//! ```text
//! i = phi(0, i + 1); sum = phi(0, sum + src[i])     is printed as     i++, sum += src[i]
//! ```
//!
//! So a phi comes before every phi that its next value reads. Where phis read each other, a next value
//! is first stored in a variable, which every reader does at once.

use crate::prelude::*;
use crate::tools::graph::join::follower;
use spirula_graph::Dominators;
use std::collections::hash_map::Entry;

/// A bit for each phi of one header, by its position.
type Phis = u64;

pub fn order_loop_phis(f: &mut Function, g: &mut Globals, loops: &[Block]) {
    let has_phis = |&block: &Block| f.phis(block).next().is_some();
    let mut headers: Vec<Block> = loops.iter().copied().filter(has_phis).collect();
    headers.iter().for_each(|&header| join_continue_construct(f, header));
    headers.retain(|&header| f.phis(header).nth(1).is_some());
    if headers.is_empty() {
        return;
    }
    let tree = f.dominators();
    for header in headers {
        let is_latch = |&pred: &Block| tree.is_reachable(pred) && tree.dominates(header, pred);
        let Some(latch) = f.preds(header).iter().copied().find(is_latch) else { continue };
        let phis: Vec<Inst> = f.phis(header).collect();
        let reads = Reads { f, g, tree: &tree, header, latch };
        let (order, buffered) = match phis.len() > Phis::BITS as usize {
            true => (phis.clone(), reads.computed_on_the_edge(&phis)),
            false => reads.schedule(&phis),
        };
        if order != phis {
            f.reorder_phis(header, &order);
        }
        buffered.into_iter().for_each(|phi| buffer(f, g, phi, latch));
    }
}

/// Moves a loop's test into its header. SPIRV-Cross prints a test in the next block as that of a
/// `while`, and then forgets the phis of the merge block.
pub fn test_in_headers(f: &mut Function, loops: &[Block]) {
    let separate_test = |header: Block| {
        let (merge, test) = (f.merge(header)?.block, follower(f, header)?);
        let is_test = f.continue_of(test).is_none()
            && f.op(f.terminator(test)) == Op::BranchConditional
            && f.succs(test).contains(&merge);
        (is_test && f.phis(merge).next().is_some()).then_some(test)
    };
    for test in loops.iter().copied().filter_map(separate_test).collect::<Vec<_>>() {
        f.merge_into_pred(test);
    }
}

/// SPIRV-Cross forgets the phis altogether if it prints several blocks as the increment of a `for`.
fn join_continue_construct(f: &mut Function, header: Block) {
    let target = f.merge(header).and_then(|merge| merge.continue_target);
    let Some(target) = target.filter(|&target| target != header) else { return };
    while let Some(next) = follower(f, target)
        && f.merge(target).is_none()
        && f.merge_of(next).is_none()
    {
        f.merge_into_pred(next);
    }
}

/// Finds what the expressions on one back edge read.
struct Reads<'a> {
    f: &'a Function,
    g: &'a Globals,
    tree: &'a Dominators<Block>,
    header: Block,
    latch: Block,
}

impl Reads<'_> {
    /// An order in which no phi is read after it is assigned, and the phis whose next values must be
    /// buffered to make that possible. An order that is safe already stays.
    fn schedule(&self, phis: &[Inst]) -> (Vec<Inst>, Vec<Inst>) {
        let mut known: FxHashMap<Inst, Phis> =
            phis.iter().enumerate().map(|(at, &phi)| (phi, 1 << at)).collect();
        let mut reads = Vec::new();
        for (at, &phi) in phis.iter().enumerate() {
            reads.push(self.next(phi).map_or(0, |next| self.of(next, &mut known)) & !(1 << at));
        }
        // SPIRV-Cross does save the old value of a phi that is itself the next value of another.
        let is_copy = |at: usize| self.next(phis[at]).is_some_and(|next| phis.contains(&next));
        let mut waiting: Vec<usize> = (0..phis.len()).collect();
        let (mut order, mut buffered) = (Vec::new(), Vec::new());
        while !waiting.is_empty() {
            let needed = waiting.iter().fold(0, |all, &at| all | reads[at]);
            if let Some(free) = waiting.iter().position(|&at| needed & (1 << at) == 0) {
                order.push(phis[waiting.remove(free)]);
                continue;
            }
            let readers = waiting.iter().copied().filter(|&at| reads[at] != 0);
            let ease =
                |&at: &usize| (is_copy(at), self.can_buffer(phis[at]), reads[at].count_ones());
            let Some(at) = readers.max_by_key(ease) else { break };
            reads[at] = 0;
            if !is_copy(at) && self.can_buffer(phis[at]) {
                buffered.push(phis[at]);
            }
        }
        (order, buffered)
    }

    /// For more phis than can be ordered: all that could read another.
    fn computed_on_the_edge(&self, phis: &[Inst]) -> Vec<Inst> {
        let is_computed =
            |phi| self.next(phi).is_some_and(|next| self.may_be_written_in_place(next));
        phis.iter().copied().filter(|&phi| is_computed(phi) && self.can_buffer(phi)).collect()
    }

    fn next(&self, phi: Inst) -> Option<Inst> {
        self.f.phi_input(phi, self.latch).local()
    }

    /// Whether a function's variable can have the phi's type: it holds no logical pointer, and has no
    /// layout.
    fn can_buffer(&self, phi: Inst) -> bool {
        let is_layout =
            |it: &Annotation| matches!(it.kind, Decoration::Offset | Decoration::ArrayStride);
        self.f.ty(phi).is_some_and(|ty| {
            let is_address = self.g.storage_class(ty) == Some(StorageClass::PhysicalStorageBuffer);
            let is_data =
                !self.g.traits(ty).has(Traits::POINTER.or(Traits::OPAQUE).or(Traits::ADDRESS));
            is_address || (is_data && !self.g[ty].annotations.iter().any(is_layout))
        })
    }

    /// Not recursive, since an expression can be as deep as the loop is long.
    fn of(&self, root: Inst, known: &mut FxHashMap<Inst, Phis>) -> Phis {
        let mut stack = vec![(root, false)];
        while let Some((inst, has_operands)) = stack.pop() {
            let operands = self.f.args(inst).iter().filter_map(|arg| arg.local());
            if has_operands {
                let reads = operands.fold(0, |all, operand| all | known[&operand]);
                known.insert(inst, reads);
            } else if let Entry::Vacant(slot) = known.entry(inst) {
                slot.insert(0);
                if self.may_be_written_in_place(inst) {
                    stack.push((inst, true));
                    stack.extend(operands.map(|operand| (operand, false)));
                }
            }
        }
        known[&root]
    }

    /// A value from the loop's body is out of scope in a `for` statement's increment, so it is kept in
    /// a variable if the continue target uses it. Pointers and images cannot be kept.
    fn may_be_written_in_place(&self, inst: Inst) -> bool {
        let (f, block) = (self.f, self.f.block_of(inst));
        if f.op(inst) == Op::Phi || !self.tree.dominates(self.header, block) {
            return false;
        }
        let is_reference =
            |ty| self.g.traits(ty).has(Traits::POINTER.or(Traits::OPAQUE).or(Traits::ADDRESS));
        block == self.header
            || block == self.latch
            || f.continue_of(self.latch) != Some(self.header)
            || f.ty(inst).is_some_and(is_reference)
    }
}

/// Passes the next value of a phi through a variable.
fn buffer(f: &mut Function, g: &mut Globals, phi: Inst, latch: Block) {
    let Some(ty) = f.ty(phi) else { return };
    let variable = f.insert_variable(g, ty);
    if g.storage_class(ty).is_some() {
        f.set_decor(
            variable,
            g.make_decor([Annotation::new(None, Decoration::AliasedPointer, &[])]),
        );
    }
    f.insert(At::End(latch), Op::Store, None, &[variable.into(), f.phi_input(phi, latch)]);
    let kept = f.insert(At::End(latch), Op::Load, ty, &[variable.into()]);
    f.set_phi_input(phi, latch, kept);
}
