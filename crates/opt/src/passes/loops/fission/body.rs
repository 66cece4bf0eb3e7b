//! The instructions of a loop, numbered, and the slices of them that a copy of the loop needs.

use crate::prelude::*;
use spirula_analysis::{Constructs, Evolution, Loop};
use std::ops::Range;

/// A place in [`Members::insts`].
pub type Member = u32;

/// A selection or an inner loop at the top of the body that is left only at its merge block. A copy
/// that needs none of its members skips it.
pub struct Branching {
    pub header: Block,
    /// From its first branch up to the phis of its merge block.
    pub members: Range<Member>,
}

pub struct Members {
    pub header: Block,
    /// Definitions before uses, with the blocks that only lead to a `break`.
    pub blocks: Vec<Block>,
    /// Where all edges out of the loop lead.
    pub exit: Block,
    /// In the order of the blocks. Then come the phis that join several edges into the exit.
    pub insts: Vec<Inst>,
    pub has_exit_phis: bool,
    pub branchings: Vec<Branching>,
    members: FxHashMap<Inst, Member>,
}

impl Members {
    /// The error completes "the loop ...".
    pub fn of(ev: &Evolution, constructs: &Constructs, id: Loop) -> Result<Members, &'static str> {
        let (f, header) = (ev.f, ev.nest.header(id));
        let has_merge = ev.nest.blocks(id).iter().any(|&block| f.merge(block).is_some());
        if has_merge && !ev.legality.features.structured {
            return Err("has a merge block in a module where that promises nothing");
        }
        let (blocks, exit) = match f.merge(header) {
            Some(_) if !constructs.is_closed(f, header) => return Err("may return or never end"),
            Some(merge) => (constructs.blocks(f, header), merge.block),
            None => match ev.nest.exits(f, id).collect::<Vec<_>>()[..] {
                [(_, exit)] => (ev.nest.blocks(id), exit),
                _ => return Err("is unstructured, and has no single exit"),
            },
        };
        // Dependence would take the counter of such a loop for an invariant.
        let is_stray = |&at: &Block| ev.nest.headed_by(at).is_some() && !ev.nest.contains(id, at);
        if blocks.iter().any(is_stray) {
            return Err("has another loop on the way to a `break`");
        }
        let mut insts: Vec<Inst> = blocks.iter().flat_map(|&block| f.insts(block)).collect();
        let edges = f.preds(exit).iter().filter(|&&pred| constructs.contains(f, header, pred));
        let has_exit_phis = edges.count() > 1 && f.phis(exit).next().is_some();
        if has_exit_phis && f.is_loop_header(exit) {
            return Err("has several exits straight into the next loop");
        }
        insts.extend(f.phis(exit).filter(|_| has_exit_phis));
        let members: FxHashMap<Inst, Member> = insts.iter().copied().zip(0..).collect();
        let branching = |&block: &Block| {
            let merge = f.merge(block).filter(|_| constructs.enclosing(block) == Some(header))?;
            let first = if merge.is_loop() { f.first_inst(block)? } else { f.terminator(block) };
            let end =
                *members.get(&f.first_inst(merge.block)?)? + f.phis(merge.block).count() as u32;
            (constructs.is_closed(f, block) && !f.is_loop_header(merge.block))
                .then(|| Branching { header: block, members: members[&first]..end })
        };
        let branchings = blocks.iter().filter_map(branching).collect();
        Ok(Members {
            header,
            blocks: blocks.to_vec(),
            exit,
            insts,
            has_exit_phis,
            branchings,
            members,
        })
    }

    pub fn member(&self, inst: Inst) -> Option<Member> {
        self.members.get(&inst).copied()
    }

    pub fn inst(&self, member: Member) -> Inst {
        self.insts[member as usize]
    }

    pub fn all(&self) -> Range<Member> {
        0..self.insts.len() as u32
    }

    pub fn branching_of(&self, member: Member) -> Option<&Branching> {
        let at = self.branchings.partition_point(|branching| branching.members.end <= member);
        self.branchings.get(at).filter(|branching| branching.members.contains(&member))
    }

    /// What a copy of the loop needs in order to iterate as the original does, and to run `roots`.
    pub fn slice(&self, f: &Function, roots: impl Iterator<Item = Member>) -> EntitySet<Member> {
        let is_branch = |&member: &Member| f.op(self.inst(member)).is_terminator();
        let skeleton = self.all().filter(is_branch).filter(|&it| self.branching_of(it).is_none());
        let mut work: Vec<Member> = roots.chain(skeleton).collect();
        let (mut needed, mut entered) = (EntitySet::sized(self.insts.len()), EntitySet::default());
        while let Some(member) = work.pop() {
            if !needed.insert(member) {
                continue;
            }
            let operands = f.args(self.inst(member)).iter();
            work.extend(operands.filter_map(|arg| self.member(arg.local()?)));
            let around = self.branching_of(member).filter(|it| entered.insert(it.members.start));
            work.extend(around.into_iter().flat_map(|it| it.members.clone()).filter(is_branch));
        }
        needed
    }
}
