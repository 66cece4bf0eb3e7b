//! Debug records: `DebugValue`, `DebugDeclare` and `DebugFunctionDefinition`.
//!
//! A record has the operands of its extended instruction. They are weak: a record follows its value
//! through [`Function::replace_uses`], and stays behind when the value moves or goes.
//! [`Function::settle_records`] then makes the best of it, so that few passes need to know of records.

mod follow;
mod place;
mod salvage;

use super::{At, Function};
use crate::{Args, Block, Global, Globals, Inst, Loc, Type, Value, Views, ViewsAt, view};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use spirula_spirv::{Op, ShaderDebug};

/// The position of the value among the operands of a `DebugValue` or `DebugDeclare`.
pub(crate) const RECORD_VALUE: usize = VALUE;

const VARIABLE: usize = view::DebugValue::LOCAL_VARIABLE;
const VALUE: usize = view::DebugValue::VALUE;
const EXPRESSION: usize = view::DebugValue::EXPRESSION;
/// Where the indices of a member start. A literal stands for its constant.
const INDEXES: usize = view::DebugValue::INDEXES;

/// In place of a value that is lost.
const GONE: Value = Value::Literal(0);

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
        let record = self.insert_node(at, Op::ExtInst, shown, true);
        self.has_records = true;
        self.set_record_args(record, args);
        self.set_loc(record, loc);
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

    fn value_records(&self) -> Vec<Inst> {
        let is_whole = |record: Inst| self.args(record).len() > EXPRESSION;
        let is_value = |&it: &Inst| self.record_kind(it) == ShaderDebug::DebugValue && is_whole(it);
        self.records().filter(is_value).collect()
    }

    fn shown(&self, record: Inst) -> Value {
        self.current(self.arg(record, VALUE))
    }

    fn show(&mut self, record: Inst, value: Value) {
        let mut args = Args::from_slice(self.args(record));
        args[VALUE] = value;
        self.set_record_args(record, &args);
    }

    fn set_record_args(&mut self, record: Inst, args: &[Value]) {
        let edits = self.edits;
        self.store_args(record, args, args.len());
        self.edits = edits;
    }

    /// Notes that `record` has `value` as an operand.
    pub(super) fn observe(&mut self, record: Inst, value: Value) {
        if let Value::Local(seen) = self.current(value) {
            self.observers.entry(seen).or_default().push(record);
        }
    }

    /// Makes records see `new` in place of `old`. Any value may be asked for, as the operand of a
    /// removed instruction that a record names.
    pub(super) fn redirect_records(&mut self, old: Inst, new: Value) {
        self.replacements.insert(old, new);
        let records = self.observers.remove(&old);
        if let Value::Local(new) = new {
            // `new` is in use again, so any earlier replacement of it no longer holds.
            self.replacements.remove(&new);
            if let Some(mut records) = records {
                let known = self.observers.entry(new).or_default();
                if known.len() < records.len() {
                    std::mem::swap(known, &mut records);
                }
                known.extend(records);
            }
        }
    }

    pub(crate) fn record_kind(&self, record: Inst) -> ShaderDebug {
        ShaderDebug(self.as_ext_inst(record).instruction())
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
            let shown = self.ty(record).map(Type::operand);
            (self.args(record).iter().map(|&arg| self.current(arg)).chain(shown), self.loc(record))
        })
    }

    /// Removes the records whose import `doomed` picks. Returns whether there were any.
    pub fn remove_records(&mut self, doomed: impl Fn(Value) -> bool) -> bool {
        let records: Vec<Inst> =
            self.records().filter(|&record| doomed(self.as_ext_inst(record).set())).collect();
        records.iter().for_each(|&record| self.detach(record));
        !records.is_empty()
    }

    /// The declarations of each local pointer, without the repeats that unrolling makes. Empty, at no
    /// cost, without debug information.
    pub fn declares(&self) -> FxHashMap<Inst, SmallVec<[Declare; 1]>> {
        let mut declares: FxHashMap<_, SmallVec<_>> = FxHashMap::default();
        let mut seen = FxHashSet::default();
        for record in
            self.records().filter(|&record| self.record_kind(record) == ShaderDebug::DebugDeclare)
        {
            if let Value::Local(pointer) = self.shown(record)
                && seen.insert((pointer, self.args(record), self.loc(record)))
            {
                declares.entry(pointer).or_default().push(Declare(record));
            }
        }
        declares
    }

    /// Records that the declared source variable has `value` from `at` on.
    pub fn record_value(&mut self, globals: &Globals, at: At, declare: Declare, value: Value) {
        let mut args = Args::from_slice(self.args(declare.0));
        args[view::ExtInst::INSTRUCTION] = Value::Literal(ShaderDebug::DebugValue.0);
        args[VALUE] = value;
        self.insert_record(at, self.type_of(globals, value), &args, self.loc(declare.0));
    }

    /// Declares that the source variable `described` lives behind `pointer` throughout.
    pub fn declare(&mut self, globals: &mut Globals, described: Global, pointer: Inst) {
        let (import, void) = (globals[described].as_ext_inst().set(), globals[described].ty);
        let empty = [import, Value::Literal(ShaderDebug::DebugExpression.0)];
        let expression = globals.intern(Op::ExtInst, void, &empty).into();
        let kind = Value::Literal(ShaderDebug::DebugDeclare.0);
        let is_own = |&node: &Inst| {
            globals.location(self.loc(node)).scope.is_some_and(|it| it.inlined_at.is_none())
        };
        let first = self.nodes(self.entry()).find(is_own);
        let (at, loc) = first.map_or((At::Start(self.entry()), Loc::NONE), |first| {
            (At::Before(first), self.loc(first))
        });
        self.insert_record(
            at,
            None,
            &[import, kind, described.into(), pointer.into(), expression],
            loc,
        );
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

    /// Says that the declared source variable lives behind `pointer` instead.
    pub fn move_declare(&mut self, declare: Declare, pointer: Inst) {
        self.show(declare.0, pointer.into());
    }

    /// The first instruction that runs once the source variable is declared.
    pub fn inst_after(&self, declare: Declare) -> Option<Inst> {
        self.next_inst(declare.0)
    }

    /// Whether the declared source variable may be in scope at `inst`.
    pub fn may_be_seen_at(&self, globals: &Globals, declare: Declare, inst: Inst) -> bool {
        let variable = self.arg(declare.0, VARIABLE).global();
        variable.is_none_or(|it| globals.may_be_in_scope(it, self.loc(declare.0), self.loc(inst)))
    }

    /// Removes a declaration whose pointer is gone.
    pub fn remove_declare(&mut self, declare: Declare) {
        self.detach(declare.0);
    }
}
