//! Imports one function.

use super::{Imported, Importer, Result, refuse, undefined};
use crate::{Block, Function, Inst, Location, Merge, Type, Value, Views, view};
use smallvec::SmallVec;
use spirula_graph::SideMap;
use spirula_spirv::{self as spirv, Class, Id, Op, ShaderDebug};

/// The result type, and as many parameters as the specification allows.
const MAX_PADDED: usize = 256;

struct FunctionReader<'i, 'a> {
    importer: &'i mut Importer<'a>,
    function: Function,
    /// The function's position in the module.
    position: u32,
    /// The indices of its instructions in the input.
    range: std::ops::Range<usize>,
    /// The block that has no terminator yet.
    open: Option<Block>,
    order: Vec<Block>,
    /// Phis, whose inputs may come later, with their instructions in the input.
    phis: Vec<(Inst, spirv::Inst<'a>)>,
    /// Each finished block's successors; edges are added before any phi has inputs.
    edges: Vec<(Block, SmallVec<[Block; 4]>)>,
    args: Vec<Value>,
}

impl Importer<'_> {
    /// `start` and `end` index the `OpFunction` and the `OpFunctionEnd`.
    pub(super) fn function(&mut self, start: usize, end: usize, position: u32) -> Result<Function> {
        let source = self.source;
        let global = self.global(source.inst(start), source.inst(start).result_id())?;
        let mut function = Function::new(global);
        // Each instruction has a word for its opcode, and nearly each has two more that are no operands.
        let words = source.inst(end).offset() - source.inst(start).offset();
        function.reserve(end - start, words.saturating_sub((end - start) * 3 / 2));
        self.set_location(self.globals.location(self.globals[global].loc));
        let mut body = FunctionReader {
            importer: self,
            function,
            position,
            range: start..end,
            open: None,
            order: Vec::new(),
            phis: Vec::new(),
            edges: Vec::new(),
            args: Vec::new(),
        };
        (start + 1..end).try_for_each(|index| body.instruction(source.inst(index)))?;
        let mut function = body.finish(source.inst(end))?;
        // Validators let a function declare only its first parameters. Passes count on all of them.
        if let Some(signature) = self.globals[global].as_function().function_type() {
            let missing = self.globals[signature]
                .args
                .iter()
                .take(MAX_PADDED)
                .skip(view::TypeFunction::PARAMETER_TYPES + function.params().len());
            missing.filter_map(|ty| ty.global()).for_each(|ty| _ = function.add_param(Type(ty)));
        }
        Ok(function)
    }
}

impl<'a> FunctionReader<'_, 'a> {
    #[inline]
    fn instruction(&mut self, inst: spirv::Inst<'a>) -> Result {
        let op = inst.op();
        if matches!(op, Op::Line | Op::NoLine | Op::ExtInst)
            && self.importer.track_location(inst)?
        {
            return Ok(());
        }
        let block = match (op, self.open) {
            (Op::Nop, _) => return Ok(()),
            (Op::FunctionParameter, None) if self.order.is_empty() => {
                let ty = Type(self.importer.global(inst, inst.type_id())?);
                let param = self.function.add_param(ty);
                self.define(inst, param);
                return Ok(());
            }
            (Op::Label, None) => return self.label(inst),
            (Op::Label, Some(_)) => return refuse(inst, "the block before it has no terminator"),
            (Op::FunctionParameter, _) => return refuse(inst, "it comes after the first block"),
            // Between blocks a debug record describes no point of the execution.
            (_, None) if inst.ext_inst().is_some_and(|(set, _)| set.is_debug_info()) => {
                return Ok(());
            }
            (_, None) => return refuse(inst, "it is outside any block"),
            (_, Some(block)) => block,
        };
        let (ty, loc) = (self.importer.result_type(inst)?, self.importer.loc());
        match op {
            Op::SelectionMerge | Op::LoopMerge => return self.merge(inst, block),
            Op::Phi => {
                if self
                    .function
                    .insts_reversed(block)
                    .next()
                    .is_some_and(|last| self.function.op(last) != Op::Phi)
                {
                    return refuse(inst, "it comes after an instruction that is not a phi");
                }
                let phi = self.function.append_phi(block, ty, loc);
                self.phis.push((phi, inst));
                self.define(inst, phi);
            }
            Op::ExtInst if is_record(inst) => self.record(inst, block),
            _ if op.is_terminator() => self.terminator(inst, block)?,
            Op::Variable | Op::UntypedVariableKHR if block != self.function.entry() => {
                return refuse(inst, "a variable must be in the function's first block");
            }
            _ if is_module_scope(op) => return refuse(inst, "it cannot stand inside a function"),
            _ => {
                let new = self.function.append(block, op, ty, &[], loc);
                self.read_args(inst, new)?;
                self.define(inst, new);
            }
        }
        Ok(())
    }

    #[inline]
    fn define(&mut self, inst: spirv::Inst, new: Inst) {
        let importer = &mut *self.importer;
        importer.imported[inst.index()] = Imported::Local(new, self.position);
        self.function.insts[new].id = inst.result_id();
        if importer.annotated[inst.index()] {
            if let Some(annotations) = importer.annotations.remove(&inst.index()) {
                self.function.insts[new].decor = importer.globals.make_decor(annotations);
            }
            self.function
                .names
                .extend(importer.names.remove(&inst.index()).map(|name| (new, name)));
        }
    }

    #[inline(always)]
    fn value(&self, user: spirv::Inst, id: Id) -> Result<Value> {
        match self.importer.lookup(id) {
            Imported::Global(global) => Ok(global.into()),
            Imported::Local(inst, function) if function == self.position => Ok(inst.into()),
            _ => Err(undefined(user, id, "a value that is defined before this use")),
        }
    }

    #[inline]
    fn read_args(&mut self, inst: spirv::Inst, new: Inst) -> Result {
        self.function.claim_slots(new, inst.args().len());
        for operand in inst.operands() {
            if operand.kind.is_id() {
                self.function.fill_slot(new, self.value(inst, operand.word())?);
                continue;
            }
            for &word in operand.words {
                self.function.fill_slot(new, Value::Literal(word));
            }
        }
        Ok(())
    }

    /// The block with this label, made on first mention.
    fn block(&mut self, user: spirv::Inst, id: Id) -> Result<Block> {
        let label = self
            .importer
            .source
            .def(id)
            .filter(|label| label.op() == Op::Label && self.range.contains(&label.index()));
        let Some(label) = label else {
            return refuse(user, format_args!("%{id} is not a block of this function"));
        };
        if let Imported::Block(block) = self.importer.imported[label.index()] {
            return Ok(block);
        }
        let block = self.function.add_block();
        self.function.blocks[block].id = id;
        self.importer.imported[label.index()] = Imported::Block(block);
        if self.importer.annotated[label.index()] {
            self.function
                .block_names
                .extend(self.importer.names.remove(&label.index()).map(|name| (block, name)));
        }
        Ok(block)
    }

    fn label(&mut self, inst: spirv::Inst) -> Result {
        let block = self.block(inst, inst.result_id())?;
        self.open = Some(block);
        self.order.push(block);
        Ok(())
    }

    fn merge(&mut self, inst: spirv::Inst, header: Block) -> Result {
        let (args, is_loop) = (inst.args(), inst.op() == Op::LoopMerge);
        let control = 1 + usize::from(is_loop);
        let merge = Merge {
            block: self.block(inst, inst.as_merge().merge_block())?,
            continue_target: is_loop
                .then(|| self.block(inst, inst.as_loop_merge().continue_target()))
                .transpose()?,
            control: args[control],
            parameters: self.importer.globals.add_words(&args[control + 1..]),
        };
        let first = self.order.first().copied();
        if Some(merge.block) == first || merge.continue_target == first {
            return refuse(inst, "it names the function's first block");
        }
        self.function.set_merge(header, Some(merge));
        Ok(())
    }

    fn terminator(&mut self, inst: spirv::Inst, block: Block) -> Result {
        let branches = matches!(inst.op(), Op::Branch | Op::BranchConditional | Op::Switch);
        let mut succs = SmallVec::new();
        self.args.clear();
        for (index, operand) in inst.operands().enumerate() {
            if !operand.kind.is_id() {
                self.args.extend(operand.words.iter().map(|&word| Value::Literal(word)));
            } else if branches && (index > 0 || inst.op() == Op::Branch) {
                succs.push(self.block(inst, operand.word())?);
            } else {
                self.args.push(self.value(inst, operand.word())?);
            }
        }
        if succs.contains(&self.function.entry()) {
            return refuse(inst, "it branches to the function's first block");
        }
        let loc = self.importer.loc();
        self.function.append(block, inst.op(), None, &self.args, loc);
        self.edges.push((block, succs));
        self.open = None;
        self.importer.set_location(Location::default());
        Ok(())
    }

    fn record(&mut self, inst: spirv::Inst, block: Block) {
        self.args.clear();
        for operand in inst.operands() {
            // A value that is not defined yet is one that the record cannot show.
            let value = operand
                .kind
                .is_id()
                .then(|| self.value(inst, operand.word()).unwrap_or(Value::Literal(0)));
            self.args.push(value.unwrap_or(Value::Literal(operand.word())));
        }
        let is_value = ShaderDebug(inst.as_ext_inst().instruction()) == ShaderDebug::DebugValue;
        let shown = self
            .function
            .type_of(&self.importer.globals, self.args[view::DebugValue::VALUE])
            .filter(|_| is_value);
        let loc = self.importer.loc();
        let record = self.function.append_record(block, shown, &self.args, loc);
        self.function.insts[record].id = inst.result_id();
    }

    fn finish(mut self, end: spirv::Inst) -> Result<Function> {
        if self.open.is_some() {
            return refuse(end, "the last block has no terminator");
        }
        for (block, succs) in &self.edges {
            self.function.set_succs(*block, succs);
        }
        // For the block whose phis are being read: the position of each predecessor.
        let mut positions: SideMap<Block, Option<(Block, usize)>> = SideMap::default();
        let mut inputs = Vec::new();
        let mut indexed = None;
        for (phi, inst) in std::mem::take(&mut self.phis) {
            let block = self.function.block_of(phi);
            if indexed.replace(block) != Some(block) {
                self.function
                    .preds(block)
                    .iter()
                    .enumerate()
                    .for_each(|(at, &pred)| positions[pred] = Some((block, at)));
            }
            inputs.clear();
            inputs.resize(self.function.preds(block).len(), Value::Literal(0));
            for pair in inst.args().chunks(2) {
                let parent = self.block(inst, pair[1])?;
                match positions[parent] {
                    Some((of, at)) if of == block => inputs[at] = self.value(inst, pair[0])?,
                    _ => {
                        return refuse(
                            inst,
                            format_args!("%{} is not a predecessor of its block", pair[1]),
                        );
                    }
                }
            }
            if inputs.contains(&Value::Literal(0)) {
                return refuse(inst, "it lacks an input for a predecessor");
            }
            self.function.set_args(phi, &inputs);
        }
        self.function.input_order = self.order;
        Ok(self.function)
    }
}

fn is_record(inst: spirv::Inst) -> bool {
    inst.ext_inst().is_some_and(|(set, number)| {
        let kinds = [
            ShaderDebug::DebugValue,
            ShaderDebug::DebugDeclare,
            ShaderDebug::DebugFunctionDefinition,
        ];
        set.is_debug_info() && kinds.contains(&ShaderDebug(number)) && inst.args().len() > 3
    })
}

fn is_module_scope(op: Op) -> bool {
    let class = op.info().class;
    matches!(
        class,
        Class::TypeDeclaration
            | Class::ConstantCreation
            | Class::Annotation
            | Class::ModeSetting
            | Class::Debug
    )
}
