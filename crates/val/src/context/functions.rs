//! Functions, blocks, entry points, and which execution models reach a function.

use super::{Cx, NONE};
use smallvec::SmallVec;
use spirula_graph::Digraph;
use spirula_spirv::*;
use std::ops::Range;

pub(crate) struct Function {
    pub id: Id,
    /// From its `OpFunction` to its `OpFunctionEnd`, both included.
    pub insts: Range<usize>,
    /// In `Cx::blocks`.
    pub blocks: Range<usize>,
    /// The execution models of the entry points that reach it, each once.
    pub models: SmallVec<[ExecutionModel; 2]>,
    /// In `Cx::entry_points`: those that name this function.
    own_entry_points: Vec<u32>,
}

impl Function {
    pub(super) fn new(inst: Inst, first_block: usize) -> Self {
        Function {
            id: inst.result_id(),
            insts: inst.index()..inst.index() + 1,
            blocks: first_block..first_block,
            models: SmallVec::new(),
            own_entry_points: Vec::new(),
        }
    }
}

/// The indices of a block's first and last instructions.
#[derive(Clone, Copy)]
pub(crate) struct Block {
    pub label: u32,
    pub terminator: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct EntryPoint<'a> {
    pub inst: Inst<'a>,
    pub model: ExecutionModel,
    pub function: Id,
    /// The words of its name.
    pub name: &'a [u32],
    pub interface: &'a [Id],
}

impl<'a> EntryPoint<'a> {
    pub(super) fn new(inst: Inst<'a>) -> Self {
        let args = &inst.args()[usize::from(inst.op() == Op::ConditionalEntryPointINTEL)..];
        let rest = &args[view::EntryPoint::NAME..];
        let (name, interface) = rest.split_at(binary::string_word_count(rest).unwrap_or(0));
        let model = ExecutionModel(args[view::EntryPoint::EXECUTION_MODEL]);
        EntryPoint { inst, model, function: args[view::EntryPoint::FUNCTION], name, interface }
    }
}

impl<'a> Cx<'a> {
    pub(super) fn index_calls(&mut self, calls: &[(u32, Id)]) {
        let edges = calls.iter().filter_map(|&(from, to)| Some((from, self.function_index(to)?)));
        self.calls = Digraph::from_edges(self.functions.len(), edges);
        let mut stack = Vec::new();
        for (at, entry) in self.entry_points.iter().enumerate() {
            let Some(root) = self.function_index(entry.function) else { continue };
            self.functions[root as usize].own_entry_points.push(at as u32);
            stack.push(root);
            while let Some(function) = stack.pop() {
                let models = &mut self.functions[function as usize].models;
                if !models.contains(&entry.model) {
                    models.push(entry.model);
                    stack.extend(self.calls.successors(function));
                }
            }
        }
    }

    /// The position in `Cx::functions` of the `OpFunction` `id`.
    pub fn function_index(&self, id: Id) -> Option<u32> {
        self.slot_of(id).filter(|_| self.op_of(id) == Op::Function).map(|slot| slot.function)
    }

    /// The position in `Cx::functions` of the function that holds the instruction at `index`.
    #[inline]
    pub fn function_at(&self, index: usize) -> Option<u32> {
        Some(self.slots[index].function).filter(|&function| function != NONE)
    }

    /// The position in `Cx::blocks` of the block that holds the instruction at `index`.
    #[inline]
    pub fn block_at(&self, index: usize) -> Option<u32> {
        Some(self.slots[index].block).filter(|&block| block != NONE)
    }

    /// The id of the block at a position in `Cx::blocks`.
    pub fn label(&self, block: u32) -> Id {
        self.module.inst(self.blocks[block as usize].label as usize).result_id()
    }

    #[inline]
    pub fn function_of(&self, inst: Inst) -> Option<&Function> {
        self.functions.get(self.slots[inst.index()].function as usize)
    }

    /// The execution models of the entry points whose call trees hold `inst`, each once.
    #[inline]
    pub fn models(&self, inst: Inst) -> &[ExecutionModel] {
        self.function_of(inst).map_or(&[], |function| &function.models)
    }

    /// A model that reaches `inst` and is not one of `allowed`.
    pub fn model_outside(&self, inst: Inst, allowed: &[ExecutionModel]) -> Option<ExecutionModel> {
        self.models(inst).iter().copied().find(|model| !allowed.contains(model))
    }

    /// The entry points that name the function `id`.
    pub fn entry_points_of(&self, id: Id) -> impl Iterator<Item = &EntryPoint<'a>> + Clone {
        let function = self.function_index(id).map(|at| &self.functions[at as usize]);
        let own = function.map_or(&[][..], |function| &function.own_entry_points);
        own.iter().map(|&at| &self.entry_points[at as usize])
    }

    /// The execution mode instructions of the entry point function `id`, sorted by mode.
    pub fn modes(&self, id: Id) -> &[Inst<'a>] {
        let function = |mode: &Inst| mode.as_execution_mode().function();
        let rest = &self.modes[self.modes.partition_point(|mode| function(mode) < id)..];
        &rest[..rest.partition_point(|mode| function(mode) == id)]
    }

    /// The instruction that gives `mode` to an entry point.
    pub fn mode(&self, entry: &EntryPoint, mode: ExecutionMode) -> Option<Inst<'a>> {
        let modes = self.modes(entry.function);
        modes
            .binary_search_by_key(&mode, |inst| inst.as_execution_mode().mode())
            .ok()
            .map(|at| modes[at])
    }

    pub fn has_mode(&self, entry: &EntryPoint, mode: ExecutionMode) -> bool {
        self.mode(entry, mode).is_some()
    }
}
