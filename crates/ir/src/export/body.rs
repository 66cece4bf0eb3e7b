//! Writes one function.

use super::Exporter;
use crate::function::RECORD_VALUE;
use crate::{Block, Function, Global, Inst, Loc, Location, Traits, Type, Value, Views, view};
use spirula_graph::SideMap;
use spirula_spirv::{ExtSet, Id, Op, ShaderDebug};

struct FunctionWriter<'e, 'a> {
    out: &'e mut Exporter<'a>,
    function: &'e Function,
    /// 0 until first mentioned.
    block_ids: SideMap<Block, Id>,
    /// 0 until written.
    inst_ids: SideMap<Inst, Id>,
    /// The ids of the values that a phi has named before they were written; 0 for others.
    promised: SideMap<Inst, Id>,
    /// Each block's place in the output.
    places: SideMap<Block, u32>,
    /// The positions of the current block's predecessors, by their places. Import gives that order
    /// too, so a module that is read and written again keeps its phis.
    pred_order: Vec<usize>,
    /// The location that the instructions written so far have set, and its handle if it is whole.
    location: Location,
    loc: Option<Loc>,
}

impl Exporter<'_> {
    pub(super) fn function(&mut self, function: &Function) {
        let order = function.layout(self.structured);
        let mut body = FunctionWriter {
            out: self,
            function,
            inst_ids: SideMap::sized(function.inst_limit()),
            block_ids: SideMap::sized(function.block_limit()),
            promised: SideMap::default(),
            places: SideMap::sized(function.block_limit()),
            pred_order: Vec::new(),
            location: Location::default(),
            loc: Some(Loc::NONE),
        };
        order.iter().zip(0..).for_each(|(&block, place)| body.places[block] = place);
        body.signature();
        order.into_iter().for_each(|block| body.block(block));
        body.out.code.write(Op::FunctionEnd, []);
    }
}

impl FunctionWriter<'_, '_> {
    fn signature(&mut self) {
        let data = &self.out.globals[self.function.global];
        self.set_line(data.loc);
        let ids = &mut self.out.ids;
        let head = data.ty.map(Type::operand).into_iter().chain([self.function.global.into()]);
        self.out.code.write(
            Op::Function,
            head.chain(data.args.iter().copied()).map(|value| ids.word(value)),
        );
        self.function.params().iter().for_each(|&param| self.inst(param));
        if !self.function.has_body() {
            self.set_line(Loc::NONE);
        }
    }

    fn block(&mut self, block: Block) {
        let function = self.function;
        let label = self.label(block);
        self.out.code.write(Op::Label, [label]);
        if let Some(&name) = function.block_names.get(&block) {
            self.out.name(label, name);
        }
        let is_variable = |inst| matches!(function.op(inst), Op::Variable | Op::UntypedVariableKHR);
        if block == function.entry() {
            for variable in function.variables() {
                self.set_line(function.loc(variable));
                self.inst(variable);
            }
        }
        if function.phis(block).next().is_some() {
            let preds = function.preds(block);
            self.pred_order.clear();
            self.pred_order.extend(0..preds.len());
            self.pred_order.sort_unstable_by_key(|&at| self.places[preds[at]]);
        }
        for inst in function.nodes(block) {
            match function.op(inst) {
                _ if function.insts[inst].record => self.record(inst, block),
                _ if is_variable(inst) => {}
                Op::Phi => self.phi(inst, block),
                op => {
                    self.set_loc(function.loc(inst));
                    if op.is_terminator() { self.terminator(inst, block) } else { self.inst(inst) }
                }
            }
        }
        (self.location, self.loc) = (Location::default(), Some(Loc::NONE));
    }

    fn label(&mut self, block: Block) -> Id {
        if self.block_ids[block] == 0 {
            self.block_ids[block] = self.out.ids.kept_or_fresh(self.function.blocks[block].id);
        }
        self.block_ids[block]
    }

    /// The id of a value that is about to be written.
    #[inline]
    fn new_id(&mut self, inst: Inst) -> Id {
        match self.promised[inst] {
            0 => self.out.ids.kept_or_fresh(self.function.insts[inst].id),
            id => id,
        }
    }

    /// The id of a value that may be written later.
    #[inline]
    fn local(&mut self, inst: Inst) -> Id {
        if self.inst_ids[inst] != 0 {
            return self.inst_ids[inst];
        }
        self.promised[inst] = self.new_id(inst);
        self.promised[inst]
    }

    #[inline(always)]
    fn operand(&mut self, value: Value) -> u32 {
        match value {
            Value::Local(inst) => match self.inst_ids[inst] {
                0 => self.unwritten(inst),
                id => id,
            },
            Value::Global(global) => self.out.ids.global(global),
            Value::Literal(word) => word,
        }
    }

    /// Only unreachable code can use a value that comes later, and any value does for it.
    #[cold]
    fn unwritten(&mut self, inst: Inst) -> Id {
        match self.function.ty(inst) {
            Some(ty) => self.out.undef(ty),
            None => self.local(inst),
        }
    }

    #[inline]
    fn push(&mut self, word: u32) {
        self.out.code.words.push(word);
    }

    /// Opens an instruction with its result type and id, and writes its name and decorations.
    /// Returns the id, or 0 if it has none.
    #[inline(always)]
    fn begin(&mut self, inst: Inst) -> Id {
        let data = &self.function.insts[inst];
        self.out.code.begin(data.op);
        if let Some(ty) = data.ty {
            let ty = self.out.ids.global(ty);
            self.push(ty);
        } else if !data.op.info().has_result {
            return 0;
        }
        let id = self.new_id(inst);
        self.push(id);
        if !self.function.names.is_empty() {
            self.out.name(id, self.function.name(inst));
        }
        if data.decor != crate::Decor::NONE {
            let globals = self.out.globals;
            globals
                .decor_annotations(data.decor)
                .for_each(|annotation| self.out.annotation(id, &annotation));
        }
        id
    }

    #[inline]
    fn push_operands(&mut self, values: &[Value]) {
        for &value in values {
            let word = self.operand(value);
            self.push(word);
        }
    }

    #[inline]
    fn inst(&mut self, inst: Inst) {
        let id = self.begin(inst);
        self.push_operands(self.function.args(inst));
        self.out.code.end();
        self.inst_ids[inst] = id;
    }

    fn phi(&mut self, phi: Inst, block: Block) {
        self.set_line(self.function.loc(phi));
        // A phi may be its own input.
        self.inst_ids[phi] = self.begin(phi);
        for next in 0..self.pred_order.len() {
            let at = self.pred_order[next];
            let (input, pred) = (self.function.arg(phi, at), self.function.preds(block)[at]);
            let value = match input {
                Value::Local(inst) if !self.function.is_removed(inst) => self.local(inst),
                _ => self.operand(input),
            };
            let label = self.label(pred);
            self.out.code.words.extend([value, label]);
        }
        self.out.code.end();
    }

    fn terminator(&mut self, inst: Inst, block: Block) {
        let function = self.function;
        if let Some(merge) = function.merge(block) {
            let targets = [
                Some(self.label(merge.block)),
                merge.continue_target.map(|target| self.label(target)),
            ];
            let op = if merge.is_loop() { Op::LoopMerge } else { Op::SelectionMerge };
            let parameters = self.out.globals.words(merge.parameters).iter().copied();
            self.out
                .code
                .write(op, targets.into_iter().flatten().chain([merge.control]).chain(parameters));
        }
        let (op, args, succs) = (function.op(inst), function.args(inst), function.succs(block));
        self.out.code.begin(op);
        let (choice, mut rest) =
            args.split_at(usize::from(matches!(op, Op::BranchConditional | Op::Switch)));
        self.push_operands(choice);
        let case_words = if op == Op::Switch { rest.len() / (succs.len() - 1).max(1) } else { 0 };
        for (index, &succ) in succs.iter().enumerate() {
            let literal;
            (literal, rest) = rest.split_at(if index == 0 { 0 } else { case_words });
            self.push_operands(literal);
            let label = self.label(succ);
            self.push(label);
        }
        self.push_operands(rest);
        self.out.code.end();
    }

    /// Whether a record in `block` may name `value`.
    fn is_available(&self, value: Value, block: Block) -> bool {
        match value {
            Value::Local(inst) => {
                let function = self.function;
                self.inst_ids[inst] != 0
                    && function.dominators().dominates(function.block_of(inst), block)
            }
            Value::Global(global) => !self.out.globals.is_removed(global),
            Value::Literal(_) => false,
        }
    }

    fn record(&mut self, record: Inst, block: Block) {
        let (function, globals) = (self.function, self.out.globals);
        let args: crate::Args =
            function.args(record).iter().map(|&arg| function.current(arg)).collect();
        let available = |at: usize| self.is_available(args[at], block);
        let void = args[view::DebugValue::LOCAL_VARIABLE]
            .global()
            .and_then(|described| globals[described].ty);
        let Some(void) = void else { return };
        // Only the value has a stand-in for when it is lost.
        let mut others = (view::ExtInst::OPERANDS..args.len()).filter(|&at| at != RECORD_VALUE);
        if !available(view::ExtInst::SET) || !others.all(available) {
            return;
        }
        let kind = function.record_kind(record);
        // Only the non-semantic set can declare a part of a variable.
        let is_partial =
            kind == ShaderDebug::DebugDeclare && args.len() > view::DebugValue::INDEXES;
        if is_partial && globals.ext_set(args[view::ExtInst::SET]) != Some(ExtSet::ShaderDebug) {
            return;
        }
        let can_be_undefined = |&ty: &Type| {
            !globals.is_removed(ty)
                && [Traits::NONE, Traits::FLOAT].contains(&globals.traits(ty))
                && globals[ty].op != Op::TypeVoid
        };
        let is_storage = |value: Value| match value {
            Value::Local(inst) => matches!(function.op(inst), Op::Variable | Op::FunctionParameter),
            _ => value.global().is_some_and(|global| globals.variable_class(global).is_some()),
        };
        let shown = if available(RECORD_VALUE)
            && (kind != ShaderDebug::DebugDeclare || is_storage(args[RECORD_VALUE]))
        {
            self.operand(args[RECORD_VALUE])
        } else if let Some(ty) = function.ty(record).filter(can_be_undefined) {
            self.out.undef(ty)
        } else {
            return;
        };
        self.set_loc(function.loc(record));
        let head = [self.out.ids.global(void), self.new_id(record)];
        self.out.code.begin(Op::ExtInst);
        self.out.code.words.extend(head);
        self.push_operands(&args[..RECORD_VALUE]);
        self.push(shown);
        self.push_operands(&args[RECORD_VALUE + 1..]);
        self.out.code.end();
    }

    /// Sets only the `OpLine` part of a location: all that may stand among phis and variables.
    fn set_line(&mut self, loc: Loc) {
        if self.loc == Some(loc) {
            return;
        }
        let line = self.out.globals.location(loc).line;
        if std::mem::replace(&mut self.location.line, line) != line {
            self.loc = None;
            match line {
                Some((file, line, column)) => {
                    self.out.code.write(Op::Line, [self.out.ids.global(file), line, column])
                }
                None => self.out.code.write(Op::NoLine, []),
            }
        }
    }

    #[inline]
    fn set_loc(&mut self, loc: Loc) {
        if self.loc != Some(loc) {
            self.change_loc(loc);
        }
    }

    fn change_loc(&mut self, loc: Loc) {
        let (old, new) = (self.location, self.out.globals.location(loc));
        match (old.scope, new.scope) {
            (old, Some(scope)) if old != new.scope => {
                let operands: smallvec::SmallVec<[Global; 2]> =
                    [scope.scope].into_iter().chain(scope.inlined_at).collect();
                self.debug_marker(ShaderDebug::DebugScope, scope.scope, &operands);
            }
            (Some(old), None) => self.debug_marker(ShaderDebug::DebugNoScope, old.scope, &[]),
            _ => {}
        }
        match (old.debug_line, new.debug_line) {
            (old, Some(line)) if old != new.debug_line => {
                self.debug_marker(ShaderDebug::DebugLine, line[0], &line)
            }
            (Some(old), None) => self.debug_marker(ShaderDebug::DebugNoLine, old[0], &[]),
            _ => {}
        }
        self.set_line(loc);
        (self.location, self.loc) = (new, Some(loc));
    }

    /// Writes an extended instruction of the same set and result type as the description `like`.
    fn debug_marker(&mut self, kind: ShaderDebug, like: Global, operands: &[Global]) {
        let (globals, ids) = (self.out.globals, &mut self.out.ids);
        let data = &globals[like];
        if let (Some(_), Some(void)) = (globals.debug_kind(like), data.ty) {
            let head = [ids.global(void), ids.fresh(), ids.word(data.as_ext_inst().set()), kind.0];
            self.out.code.write(
                Op::ExtInst,
                head.into_iter().chain(operands.iter().map(|&operand| ids.global(operand))),
            );
        }
    }
}
