//! Checks the invariants of the IR itself. Whether the module is valid SPIR-V is the validator's
//! question.

use crate::{Block, Error, Function, Globals, Inst, Module, Type, Value};
use spirula_graph::SideMap;
use spirula_spirv::Op;

macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err(format!($($message)*));
        }
    };
}

type Check = Result<(), String>;

impl Module {
    /// Checks every function: blocks, edges, phis, use lists, and that definitions dominate uses.
    pub fn verify(&self) -> Result<(), Error> {
        self.functions.iter().try_for_each(|function| function.verify(&self.globals))
    }
}

impl Function {
    pub fn verify(&self, globals: &Globals) -> Result<(), Error> {
        if !self.has_body() {
            return Ok(());
        }
        let checked = self
            .blocks()
            .try_for_each(|block| self.verify_block(block))
            .and_then(|()| self.verify_values(globals));
        checked.map_err(|message| {
            Error::Broken(format!("function %{}: {message}", globals[self.global].id))
        })
    }

    fn verify_block(&self, block: Block) -> Check {
        let Some(terminator) = self.try_terminator(block) else {
            return Err(format!("{block:?} has no terminator"));
        };
        let (op, succs, preds) = (self.op(terminator), self.succs(block), self.preds(block));
        let fits = match op {
            Op::Branch => succs.len() == 1,
            Op::BranchConditional => succs.len() == 2,
            Op::Switch => !succs.is_empty(),
            _ => succs.is_empty(),
        };
        ensure!(fits, "{op} in {block:?} has {} targets", succs.len());
        for &succ in succs {
            ensure!(!self.is_block_removed(succ), "{block:?} branches to the removed {succ:?}");
            let listed = self.preds(succ).iter().filter(|&&pred| pred == block).count();
            ensure!(listed == 1, "{succ:?} lists its predecessor {block:?} {listed} times");
        }
        for &pred in preds {
            ensure!(self.succs(pred).contains(&block), "{pred:?} does not branch to {block:?}");
        }
        ensure!(block != self.entry() || preds.is_empty(), "the entry block has a predecessor");
        if let Some(merge) = self.merge(block) {
            ensure!(!self.is_block_removed(merge.block), "the merge block of {block:?} is removed");
            ensure!(self.merge_of(merge.block) == Some(block), "{block:?} shares its merge block");
            ensure!(
                merge.continue_target.is_none_or(|at| !self.is_block_removed(at)),
                "the continue target of {block:?} is removed"
            );
            let needless = if merge.is_loop() { Op::Switch } else { Op::Branch };
            ensure!(!succs.is_empty() && op != needless, "the header {block:?} ends in {op}");
        }
        let mut past_phis = false;
        for inst in self.nodes(block) {
            let op = self.op(inst);
            ensure!(self.insts[inst].block == Some(block), "{inst:?} is listed in the wrong block");
            ensure!(
                inst == terminator || !op.is_terminator(),
                "{op} is in the middle of {block:?}"
            );
            ensure!(
                op != Op::Phi || !past_phis,
                "the phi {inst:?} is not at the start of {block:?}"
            );
            ensure!(
                op != Op::Phi || self.args(inst).len() == preds.len(),
                "the phi {inst:?} does not match its predecessors"
            );
            ensure!(
                op != Op::Variable || block == self.entry(),
                "the variable {inst:?} is outside the entry block"
            );
            past_phis |= op != Op::Phi;
        }
        Ok(())
    }

    fn verify_values(&self, globals: &Globals) -> Check {
        let dominators = self.dominators();
        let mut position: SideMap<Inst, usize> = SideMap::sized(self.inst_limit());
        for block in self.blocks() {
            // Variables count as first, wherever they stand in the entry block.
            let ordered =
                self.insts(block).enumerate().filter(|&(_, inst)| self.op(inst) != Op::Variable);
            ordered.for_each(|(at, inst)| position[inst] = at + 1);
        }
        let mut use_count: SideMap<Inst, usize> = SideMap::sized(self.inst_limit());
        for user in self.all_insts() {
            let op = self.op(user);
            ensure!(
                self.ty(user).is_some() == op.info().has_type,
                "{op} {user:?} has a result type, or lacks one, wrongly"
            );
            for (index, arg) in
                self.args(user).iter().copied().chain(self.ty(user).map(Type::operand)).enumerate()
            {
                if let Value::Global(global) = arg {
                    ensure!(
                        !globals.is_removed(global),
                        "{op} {user:?} uses a removed {}",
                        globals[global].op
                    );
                }
                let Value::Local(def) = arg else { continue };
                ensure!(
                    !self.is_removed(def),
                    "{op} {user:?} uses the removed {} {def:?}",
                    self.op(def)
                );
                use_count[def] += 1;
                let (from, to) = (self.block_of(def), self.use_block(crate::Use { user, index }));
                let in_order = from != to
                    || op == Op::Phi
                    || position[def] < position[user]
                    || op == Op::Variable;
                let dominated =
                    !dominators.is_reachable(to) || (dominators.dominates(from, to) && in_order);
                ensure!(
                    dominated,
                    "{} {def:?} does not dominate its use in {op} {user:?}",
                    self.op(def)
                );
            }
        }
        for def in self.all_insts() {
            let listed = self
                .uses(def)
                .filter(|found| self.args(found.user).get(found.index) == Some(&def.into()))
                .count();
            ensure!(listed == use_count[def], "the use list of {def:?} is wrong");
        }
        Ok(())
    }
}
