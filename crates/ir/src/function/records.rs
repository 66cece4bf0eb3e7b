//! Debug records: `DebugValue`, `DebugDeclare` and `DebugFunctionDefinition`.
//!
//! A record has the operands of its extended instruction. They are weak: a record follows its value
//! through [`Function::replace_uses`], and shows "undefined" once the value is gone or out of reach.

use super::{At, Function};
use crate::{Args, Block, Globals, Inst, Loc, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirula_spirv::{Op, ShaderDebug};

/// The position of the value among the operands of a `DebugValue` or `DebugDeclare`.
pub(crate) const RECORD_VALUE: usize = 3;

/// A `DebugDeclare`: it says that a source variable lives behind a pointer.
#[derive(Clone, Copy, Debug)]
pub struct Declare(Inst);

impl Function {
    pub fn has_records(&self) -> bool {
        self.has_records
    }

    pub(crate) fn append_record(
        &mut self,
        block: Block,
        shown: Option<Type>,
        args: &[Value],
        loc: Loc,
    ) -> Inst {
        self.insert_record(At::End(block), shown, args, loc)
    }

    pub(super) fn insert_record(
        &mut self,
        at: At,
        shown: Option<Type>,
        args: &[Value],
        loc: Loc,
    ) -> Inst {
        let edits = self.edits;
        let record = self.insert_node(at, Op::ExtInst, shown, true);
        self.has_records = true;
        self.store_args(record, args, args.len());
        self.set_loc(record, loc);
        self.edits = edits;
        record
    }

    pub(crate) fn records(&self) -> impl Iterator<Item = Inst> + '_ {
        let count = if self.has_records { self.inst_limit() } else { 0 };
        self.insts
            .iter()
            .take(count)
            .filter(|(_, data)| data.record && data.block.is_some())
            .map(|(inst, _)| inst)
    }

    pub(crate) fn record_kind(&self, record: Inst) -> ShaderDebug {
        ShaderDebug(self.arg(record, 1).word())
    }

    /// What a record's operand has become. It may be a removed instruction.
    pub(crate) fn current(&self, mut value: Value) -> Value {
        while let Some(&next) = value.local().and_then(|inst| self.replacements.get(&inst)) {
            value = next;
        }
        value
    }

    /// The operands and the location of each record.
    pub fn record_operands(&self) -> impl Iterator<Item = (impl Iterator<Item = Value>, Loc)> {
        self.records().map(|record| {
            let shown = self.ty(record).map(Value::Global);
            (self.args(record).iter().map(|&arg| self.current(arg)).chain(shown), self.loc(record))
        })
    }

    /// Removes the records whose import `doomed` picks. Returns whether there were any.
    pub fn remove_records(&mut self, doomed: impl Fn(Value) -> bool) -> bool {
        let records: Vec<Inst> =
            self.records().filter(|&record| doomed(self.arg(record, 0))).collect();
        records.iter().for_each(|&record| self.detach(record));
        !records.is_empty()
    }

    /// The declarations of each local pointer. Empty, at no cost, without debug information.
    pub fn declares(&self) -> FxHashMap<Inst, SmallVec<[Declare; 1]>> {
        let mut declares: FxHashMap<_, SmallVec<_>> = FxHashMap::default();
        for record in
            self.records().filter(|&record| self.record_kind(record) == ShaderDebug::DebugDeclare)
        {
            if let Value::Local(pointer) = self.current(self.arg(record, RECORD_VALUE)) {
                declares.entry(pointer).or_default().push(Declare(record));
            }
        }
        declares
    }

    /// Records that the declared source variable has `value` from `at` on.
    pub fn record_value(&mut self, globals: &Globals, at: At, declare: Declare, value: Value) {
        let mut args = Args::from_slice(self.args(declare.0));
        (args[1], args[RECORD_VALUE]) = (Value::Literal(ShaderDebug::DebugValue.0), value);
        self.insert_record(at, self.type_of(globals, value), &args, self.loc(declare.0));
    }

    /// Declares that one member of the declared source variable now lives behind `pointer`.
    pub fn declare_member(
        &mut self,
        globals: &mut Globals,
        declare: Declare,
        index: u32,
        pointer: Inst,
    ) -> Declare {
        let mut args = Args::from_slice(self.args(declare.0));
        args[RECORD_VALUE] = pointer.into();
        args.push(globals.u32_constant(index));
        Declare(self.insert_record(At::Before(declare.0), None, &args, self.loc(declare.0)))
    }

    /// Removes a declaration whose pointer is gone.
    pub fn remove_declare(&mut self, declare: Declare) {
        self.detach(declare.0);
    }
}
