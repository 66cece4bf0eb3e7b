//! Functions, blocks and edges.

use super::events::is_event;
use super::unstructured::loops_together;
use super::{Compiler, Value};
use crate::error::{Result, Stop};
use crate::program::{Action, Block, Edge, Move, Turn};
use rustc_hash::FxHashMap;
use spirula_spirv::{ExtSet, Id, Inst, Op, Views};

/// A function that the entry point can reach.
pub struct Callee {
    /// The index of its `OpFunction`.
    start: usize,
    parameters: Vec<Value>,
    result: Value,
}

/// The blocks of one function, in the module's order.
struct SourceFunction<'a> {
    blocks: Vec<SourceBlock<'a>>,
    by_label: FxHashMap<Id, usize>,
}

struct SourceBlock<'a> {
    label: Inst<'a>,
    merge: Option<Inst<'a>>,
    terminator: Inst<'a>,
}

impl<'a> SourceBlock<'a> {
    fn insts(&self) -> impl Iterator<Item = Inst<'a>> + use<'a> {
        let module = self.label.module();
        (self.label.index() + 1..=self.terminator.index()).map(|index| module.inst(index))
    }

    fn targets(&self) -> impl Iterator<Item = Id> + use<'a> {
        let skipped = match self.terminator.op() {
            Op::Branch => 0,
            Op::BranchConditional | Op::Switch => 1,
            _ => usize::MAX,
        };
        self.terminator.id_operands().skip(skipped)
    }
}

impl<'a> SourceFunction<'a> {
    fn read(function: Inst<'a>) -> Result<SourceFunction<'a>> {
        let module = function.module();
        let mut body = SourceFunction { blocks: Vec::new(), by_label: FxHashMap::default() };
        let (mut open, mut merge) = (None, None);
        for inst in (function.index() + 1..module.inst_count()).map(|index| module.inst(index)) {
            match (inst.op(), open) {
                (Op::FunctionEnd | Op::Function, _) => break,
                (Op::Label, _) => (open, merge) = (Some(inst), None),
                (Op::LoopMerge | Op::SelectionMerge, _) => merge = Some(inst),
                (op, Some(label)) if op.is_terminator() => {
                    body.by_label.insert(label.result_id(), body.blocks.len());
                    body.blocks.push(SourceBlock { label, merge, terminator: inst });
                    open = None;
                }
                _ => {}
            }
        }
        let known = |block: &SourceBlock| block.targets().all(|id| body.by_label.contains_key(&id));
        match body.blocks.first() {
            None => Err(Stop::unsupported("a function without a body")),
            Some(_) if body.blocks.iter().all(known) => Ok(body),
            Some(_) => Err(Stop::malformed()),
        }
    }

    /// The reverse postorder from the first block. With `structural`, merge blocks and continue
    /// targets are searched first, which puts them last.
    fn order(&self, structural: bool) -> Vec<usize> {
        let (mut seen, mut order) = (vec![false; self.blocks.len()], Vec::new());
        let mut stack = vec![(0, false)];
        while let Some((at, finished)) = stack.pop() {
            if finished {
                order.push(at);
            } else if !std::mem::replace(&mut seen[at], true) {
                stack.push((at, true));
                let block = &self.blocks[at];
                let merge = block.merge.filter(|_| structural);
                let continue_target = merge.filter(|merge| merge.op() == Op::LoopMerge);
                let late = [
                    continue_target.map(|merge| merge.as_loop_merge().continue_target()),
                    merge.map(|merge| merge.as_merge().merge_block()),
                ];
                let next = block.targets().chain(late.into_iter().flatten());
                stack.extend(next.filter_map(|id| Some((*self.by_label.get(&id)?, false))));
            }
        }
        order.reverse();
        order
    }

    /// The blocks that can run, in the order that [`Block`] describes. Each has the position that
    /// a branch back to it waits for: see [`Turn`].
    fn schedule(&self, is_structured: bool) -> Vec<(usize, usize)> {
        let (plain, mut positions) = (self.order(false), vec![None; self.blocks.len()]);
        plain.iter().enumerate().for_each(|(position, &at)| positions[at] = Some(position));
        if is_structured {
            let reachable = self.order(true).into_iter().filter(|&at| positions[at].is_some());
            return reachable.zip(0..).collect();
        }
        let successors = |&at: &usize| {
            self.blocks[at].targets().filter_map(|id| positions[self.by_label[&id]]).collect()
        };
        let (order, last) = loops_together(&plain.iter().map(successors).collect::<Vec<_>>());
        order.into_iter().map(|position| (plain[position], last[position])).collect()
    }
}

/// The edges of the function being decoded, by the labels at their ends.
type Edges = FxHashMap<(Id, Id), u32>;

/// Whether an instruction has no bearing on execution, and so is not counted either.
fn is_annotation(inst: Inst) -> bool {
    let silent =
        |set: ExtSet| set.is_debug_info() || (set.is_non_semantic() && set != ExtSet::DebugPrintf);
    matches!(inst.op(), Op::Line | Op::NoLine | Op::LoopMerge | Op::SelectionMerge)
        || inst.ext_inst().is_some_and(|(set, _)| silent(set))
}

/// The parameters of a function.
fn head(function: Inst<'_>) -> impl Iterator<Item = Inst<'_>> {
    let module = function.module();
    let rest = (function.index() + 1..module.inst_count()).map(|index| module.inst(index));
    rest.filter(|&inst| !is_annotation(inst)).take_while(|inst| inst.op() == Op::FunctionParameter)
}

fn is_imported(function: Inst) -> bool {
    let module = function.module();
    let mut ops = (function.index() + 1..module.inst_count()).map(|index| module.inst(index).op());
    ops.find(|op| matches!(op, Op::Label | Op::FunctionEnd)) == Some(Op::FunctionEnd)
}

impl<'a> Compiler<'a> {
    /// Decodes the entry point and all that it calls.
    pub(super) fn functions(&mut self) -> Result<()> {
        self.callee(self.source.function())?;
        while let Some(callee) = self.callees.get(self.program.functions.len()) {
            let (function, result) = (self.module.inst(callee.start), callee.result);
            self.program.functions.push(self.program.blocks.len() as u32);
            self.function(function, result).map_err(|stop| stop.at(function.index() as u32))?;
        }
        Ok(())
    }

    /// The number of a function, which is queued if it is new.
    fn callee(&mut self, id: Id) -> Result<u32> {
        if let Some(&number) = self.callee_of.get(&id) {
            return Ok(number);
        }
        let function = Some(self.def(id)?).filter(|def| def.op() == Op::Function);
        let function = function.ok_or_else(Stop::malformed)?;
        let result = self.temporary(self.ty(function.type_id())?)?;
        let parameters =
            head(function).map(|parameter| self.result(parameter)).collect::<Result<_>>()?;
        self.callee_of.insert(id, self.callees.len() as u32);
        self.callees.push(Callee { start: function.index(), parameters, result });
        Ok(self.callees.len() as u32 - 1)
    }

    pub(super) fn call(&mut self, inst: Inst) -> Result<()> {
        let call = inst.as_function_call();
        let target = self.def(call.function())?;
        if target.op() == Op::Function && is_imported(target) {
            return self.imported_call(inst, target);
        }
        let function = self.callee(call.function())?;
        let (callee, arguments) = (function as usize, call.arguments());
        let returned = self.callees[callee].result;
        if arguments.len() != self.callees[callee].parameters.len() {
            return Err(Stop::malformed());
        }
        for (index, &id) in arguments.iter().enumerate() {
            let assignment = self.assignment(self.callees[callee].parameters[index], id)?;
            self.emit(Action::Copy(assignment));
        }
        self.emit(Action::Call { function });
        let result = self.temporary(returned.ty)?;
        self.values[inst.index()] = Some(result);
        self.copy(result.slot, returned.slot, self.len(result.ty));
        Ok(())
    }

    fn function(&mut self, function: Inst<'a>, result: Value) -> Result<()> {
        let body = SourceFunction::read(function)?;
        let (is_kernel, first) = (self.program.stage.is_kernel, self.program.blocks.len() as u32);
        let (schedule, ends): (Vec<_>, Vec<_>) = body.schedule(!is_kernel).into_iter().unzip();
        let mut numbers = vec![0; body.blocks.len()];
        (first..).zip(&schedule).for_each(|(n, &at)| numbers[at] = n);
        let turn = |from: Id, to: Id| {
            let [from, to] = [from, to].map(|label| numbers[body.by_label[&label]]);
            Turn::new(to, if to > from { to } else { first + ends[(to - first) as usize] as u32 })
        };
        let mut edges = Edges::default();
        for block in schedule.iter().map(|&at| &body.blocks[at]) {
            let (first_step, mut instructions) = (self.program.steps.len() as u32, 0);
            self.cost = 0;
            if is_kernel && self.program.blocks.is_empty() {
                let ids = head(function).map(Inst::result_id);
                self.kernel_arguments(
                    &ids.zip(self.callees[0].parameters.clone()).collect::<Vec<_>>(),
                )?;
                self.exported_result(function.result_id(), result);
            }
            for inst in block.insts().filter(|&inst| !is_annotation(inst)) {
                self.inst = inst.index() as u32;
                instructions += 1;
                self.watch_operands(inst);
                let decoded = match inst.index() == block.terminator.index() {
                    true => self.terminator(block, result, &turn, &mut edges),
                    false => self.instruction(inst),
                };
                self.or_trap(decoded)?;
                self.watch_result(inst);
            }
            self.program.blocks.push(Block { first_step, instructions, cost: self.cost });
        }
        for &at in &schedule {
            self.phis(&body.blocks[at], numbers[at], &edges)?;
        }
        Ok(())
    }

    fn terminator(
        &mut self,
        block: &SourceBlock,
        result: Value,
        turn: &dyn Fn(Id, Id) -> Turn,
        edges: &mut Edges,
    ) -> Result<()> {
        let inst = block.terminator;
        let targets: Vec<u32> = (block.targets())
            .map(|target| {
                *edges.entry((block.label.result_id(), target)).or_insert_with(|| {
                    self.program.edges.push(Edge {
                        turn: turn(block.label.result_id(), target),
                        moves: Vec::new(),
                    });
                    self.program.edges.len() as u32 - 1
                })
            })
            .collect();
        let action = match (inst.op(), &targets[..]) {
            (Op::Branch, &[edge]) => Action::Jump { edge },
            (Op::BranchConditional, &[then, otherwise]) => Action::Branch {
                condition: self.arg(inst.as_fork().condition())?.slot,
                edges: [then, otherwise],
            },
            (Op::Switch, &[edge, ref rest @ ..]) => {
                let selector = self.arg(inst.as_fork().condition())?;
                let values =
                    inst.operands().skip(2).step_by(2).map(|v| v.bits() & selector.ty.mask());
                let mut cases: Box<[_]> = values.zip(rest.iter().copied()).collect();
                cases.sort_unstable();
                Action::Switch { selector: selector.slot, edge, cases }
            }
            (Op::Return, _) => Action::Return,
            (Op::ReturnValue, _) => {
                let assignment = self.assignment(result, inst.arg(0))?;
                self.emit(Action::Copy(assignment));
                Action::Return
            }
            (Op::Kill | Op::TerminateInvocation, _) => Action::Kill,
            (Op::Unreachable, _) => Action::Trap(Stop::undefined("OpUnreachable is reached")),
            (op, _) if is_event(op) => return self.event(inst),
            (op, _) => return Err(Stop::unsupported(op)),
        };
        self.emit(action);
        Ok(())
    }

    /// Gives the edges into a block the moves of its phis.
    fn phis(&mut self, block: &SourceBlock, number: u32, edges: &Edges) -> Result<()> {
        let (mut incoming, mut slots) = (Vec::new(), None);
        for phi in block.insts().filter(|inst| inst.op() == Op::Phi) {
            let Some(result) = self.values[phi.index()] else { continue };
            slots.get_or_insert(result.slot..0).end = result.slot + self.len(result.ty);
            for pair in phi.args().chunks_exact(2) {
                let Some(&edge) = edges.get(&(pair[1], block.label.result_id())) else { continue };
                // A value is missing only behind a trap, so the edge is never taken.
                if self.def(pair[0]).is_ok_and(|def| self.failed(def)) {
                    continue;
                }
                let assignment = self.assignment(result, pair[0]);
                let assignment = assignment.map_err(|stop| stop.at(phi.index() as u32))?;
                let moves = &mut self.program.edges[edge as usize].moves;
                if moves.is_empty() {
                    incoming.push(edge as usize);
                }
                moves.push(assignment);
            }
        }
        let (slots, mut dearest) = (slots.unwrap_or(0..0), 0);
        for edge in incoming {
            // The phis change at once, so a phi that another one reads is saved first.
            let (mut saves, mut moves) =
                (Vec::new(), std::mem::take(&mut self.program.edges[edge].moves));
            for one in moves.iter_mut().filter(|one| slots.contains(&one.from)) {
                let saved = self.allocate(one.len)?;
                saves.push(Move { to: saved, ..*one });
                one.from = saved;
            }
            saves.append(&mut moves);
            dearest = dearest
                .max(saves.iter().fold(0u32, |sum, one| sum.saturating_add(1 + one.len / 8)));
            self.program.edges[edge].moves = saves;
        }
        let cost = &mut self.program.blocks[number as usize].cost;
        *cost = cost.saturating_add(dearest);
        Ok(())
    }

    /// Whether `def` is an instruction of a function that could not be decoded.
    fn failed(&self, def: Inst) -> bool {
        self.values[def.index()].is_none() && def.index() > self.first_function
    }
}
