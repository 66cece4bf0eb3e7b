//! Decodes one entry point into a [`Program`].
//!
//! An instruction that cannot be decoded becomes a trap, so it matters only if it is reached.

mod arithmetic;
mod constants;
mod cooperative;
mod declarations;
mod events;
mod flow;
mod hazards;
mod heaps;
mod kernel;
mod opencl;
mod pointers;
mod ports;
mod special;
mod unstructured;
mod variables;

pub use constants::{spec_constants, spec_ids};

use crate::address::{Address, MAX_KERNEL_INVOCATIONS};
use crate::error::{Result, Stop};
use crate::program::{Action, Arg, Move, Operation, Program, Scalars, Slot, Step};
use crate::stage::{Stage, Team};
use crate::types::{Decorations, TypeId, View};
use crate::{ErrorKind, Number, RunLimits};
use rustc_hash::{FxHashMap, FxHashSet};
use spirula_spirv::{BuiltIn, ExecutionMode, ExecutionModel, Id, Inst, Module, Op, Views, view};
use std::ops::Range;

/// All invocations of a workgroup hold their registers at once. Devices mostly allow 1024.
const MAX_WORKGROUP_INVOCATIONS: u64 = 4096;

/// What one slot may cost in all tables together, for a single invocation.
const BYTES_PER_SLOT: u64 = 64;

/// What to decode.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub module: &'a Module<'a>,
    /// An `OpEntryPoint`, or the decoration that exports a function of a Kernel module.
    pub entry: Inst<'a>,
    pub spec_constants: &'a [(u32, Number)],
    pub limits: RunLimits,
    /// Follow each inexact float operation with an [`Action::Jitter`].
    pub jitter: bool,
}

impl Source<'_> {
    fn model(self) -> ExecutionModel {
        match self.entry.op() {
            Op::EntryPoint => self.entry.as_entry_point().execution_model(),
            _ => ExecutionModel::Kernel,
        }
    }

    fn function(self) -> Id {
        match self.entry.op() {
            Op::EntryPoint => self.entry.as_entry_point().function(),
            _ => self.entry.as_decorate().target(),
        }
    }
}

#[derive(Clone, Copy, Debug)]
struct Value {
    ty: TypeId,
    slot: Slot,
    /// For a pointer: what it points to, if that is more exact than its type.
    view: Option<View>,
    /// For a pointer that is the same in every run: its value, in place of a slot.
    known: Option<u64>,
}

struct Compiler<'a> {
    source: Source<'a>,
    module: &'a Module<'a>,
    program: Program,
    /// By id and member.
    decorations: FxHashMap<(Id, Option<u32>), Decorations>,
    /// By instruction index. Globals are added at their first use.
    values: Vec<Option<Value>>,
    /// The scalars of all constants; `None` is undefined.
    pool: Vec<Option<u64>>,
    constants: FxHashMap<Id, Range<usize>>,
    literal_slots: FxHashMap<u64, Slot>,
    layouts: FxHashMap<View, Scalars>,
    callees: Vec<flow::Callee>,
    callee_of: FxHashMap<Id, u32>,
    resource_of: FxHashMap<Id, usize>,
    /// Every id that a function uses; filled when first needed.
    used: Option<FxHashSet<Id>>,
    /// The index of the first instruction after the globals.
    first_function: usize,
    /// The scalars of the shared variables so far, and of the shared outputs; and the address of the
    /// next shared variable.
    shared_scalars: u64,
    shared_outputs: u32,
    next_shared: u64,
    kernel: kernel::Facts,
    /// Why the specialization constants make the module invalid.
    badly_specialized: Option<Stop>,
    keeps_specials: bool,
    /// How many more slots, constant scalars and layout entries the memory limit allows.
    budget: u64,
    /// The instruction being decoded, and the cost of its block so far.
    inst: u32,
    cost: u32,
}

/// The name of an entry point, or of the function that a decoration exports.
pub fn entry_name(entry: Inst) -> String {
    match entry.op() {
        Op::EntryPoint => entry.as_entry_point().name(),
        _ => entry.string_arg(view::Decorate::PARAMETERS),
    }
}

/// The entry points with this name, or all of them.
pub fn entry_points<'a>(module: &'a Module<'a>, name: Option<&str>) -> Result<Vec<Inst<'a>>> {
    let all = globals(module).filter(|inst| inst.op() == Op::EntryPoint);
    let found: Vec<_> = all.filter(|e| name.is_none_or(|name| entry_name(*e) == name)).collect();
    match name {
        _ if !found.is_empty() => Ok(found),
        Some(name) => Err(Stop::bad_option(format_args!("no entry point is named {name:?}"))),
        None => Err(Stop::unsupported("a module without an entry point")),
    }
}

/// The instructions before the first function.
pub fn globals<'a>(module: &'a Module<'a>) -> impl Iterator<Item = Inst<'a>> + Clone {
    module.insts().take_while(|inst| inst.op() != Op::Function)
}

pub fn compile(source: Source) -> Result<Program> {
    let stage = Stage::of(source.model())?;
    let mut compiler = Compiler {
        source,
        module: source.module,
        program: Program { stage, slots: 1, ..Program::default() },
        decorations: FxHashMap::default(),
        values: vec![None; source.module.inst_count()],
        pool: Vec::new(),
        constants: FxHashMap::default(),
        literal_slots: FxHashMap::default(),
        layouts: FxHashMap::default(),
        callees: Vec::new(),
        callee_of: FxHashMap::default(),
        resource_of: FxHashMap::default(),
        used: None,
        first_function: globals(source.module).count(),
        shared_scalars: 0,
        shared_outputs: 0,
        next_shared: Address::SHARED,
        kernel: kernel::Facts::default(),
        badly_specialized: None,
        keeps_specials: stage.is_kernel,
        budget: (source.limits.memory_bytes / BYTES_PER_SLOT).min(1 << 30),
        inst: 0,
        cost: 0,
    };
    if stage.is_kernel {
        compiler.survey_kernel();
    }
    compiler.declarations()?;
    compiler.execution_modes()?;
    compiler.initialized_interface()?;
    compiler.functions()?;
    // Whether the code that shows it runs is no matter: inlining moves variables to the start.
    if let Some(stop) = compiler.badly_specialized.take() {
        let slot = compiler.bad_length().map_or(Ok(Arg::NONE), |id| compiler.arg(id))?.slot;
        compiler.program.steps[0].action = Action::BadLength(slot, stop);
    }
    compiler.program.outputs.sort_by_key(|port| port.key);
    Ok(compiler.program)
}

impl<'a> Compiler<'a> {
    fn execution_modes(&mut self) -> Result<()> {
        let (stage, mut size) = (self.program.stage, None);
        for inst in globals(self.module) {
            if self.decorated(inst.result_id()).built_in == Some(BuiltIn::WorkgroupSize)
                && let Some(&[Some(x), Some(y), Some(z)]) = self.constant(inst.result_id())
            {
                size = Some([x, y, z]);
            }
            let is_mode = matches!(inst.op(), Op::ExecutionMode | Op::ExecutionModeId);
            if !is_mode || inst.as_execution_mode().function() != self.source.function() {
                continue;
            }
            let parameter = |index: usize| inst.arg(view::ExecutionMode::PARAMETERS + index);
            match inst.as_execution_mode().mode() {
                ExecutionMode::LocalSize => size = Some([0, 1, 2].map(|at| parameter(at).into())),
                ExecutionMode::OutputVertices if stage.team == Team::Patch => {
                    size = Some([parameter(0).into(), 1, 1])
                }
                ExecutionMode::Invocations => self.program.instances = parameter(0),
                ExecutionMode::LocalSizeId => {
                    size =
                        Some([0, 1, 2].map(|at| self.constant_scalar(parameter(at)).unwrap_or(0)));
                }
                ExecutionMode::SignedZeroInfNanPreserve => self.keeps_specials = true,
                mode @ (ExecutionMode::RoundingModeRTZ | ExecutionMode::DenormFlushToZero) => {
                    return Err(Stop::unsupported(format_args!("the execution mode {mode}")));
                }
                _ => {}
            }
        }
        let (size, most) = match size {
            None if stage.is_kernel => return Ok(()),
            Some(size) if stage.is_kernel => (size, MAX_KERNEL_INVOCATIONS),
            _ => (size.unwrap_or([1; 3]), MAX_WORKGROUP_INVOCATIONS),
        };
        let invocations = size.iter().fold(1u64, |product, &side| product.saturating_mul(side));
        if !(1..=most).contains(&invocations) {
            return Err(Stop::unsupported(format_args!(
                "a workgroup of {invocations} invocations"
            )));
        }
        self.program.workgroup_size = Some(size.map(|side| side as u32));
        Ok(())
    }

    fn decorated(&self, id: Id) -> Decorations {
        self.decorations.get(&(id, None)).copied().unwrap_or_default()
    }

    fn def(&self, id: Id) -> Result<Inst<'a>> {
        let missing = || Stop::invalid(format_args!("%{id} is undefined"));
        self.module.def(id).ok_or_else(missing)
    }

    /// The supported type with this id.
    fn ty(&self, id: Id) -> Result<TypeId> {
        let ty = self.def(id)?.index() as TypeId;
        self.program.types.supported(ty).map(|_| ty)
    }

    fn len(&self, ty: TypeId) -> u32 {
        self.program.types[ty].slots
    }

    fn spend(&mut self, slots: u32) -> Result<()> {
        let left = self.budget.checked_sub(slots.into());
        self.budget = left.ok_or_else(|| Stop::memory_limit(self.source.limits.memory_bytes))?;
        Ok(())
    }

    fn allocate(&mut self, len: u32) -> Result<Slot> {
        self.spend(len)?;
        self.program.slots += len;
        Ok(self.program.slots - len)
    }

    fn temporary(&mut self, ty: TypeId) -> Result<Value> {
        Ok(Value { ty, slot: self.allocate(self.len(ty))?, view: None, known: None })
    }

    /// Gives the result of `inst` slots of its own.
    fn result(&mut self, inst: Inst) -> Result<Value> {
        let value = self.temporary(self.ty(inst.type_id())?)?;
        self.values[inst.index()] = Some(value);
        Ok(value)
    }

    /// The slot that always holds `bits`.
    fn literal(&mut self, bits: u64) -> Result<Slot> {
        if let Some(&slot) = self.literal_slots.get(&bits) {
            return Ok(slot);
        }
        let slot = self.allocate(1)?;
        self.program.constants.push((slot, bits));
        self.literal_slots.insert(bits, slot);
        Ok(slot)
    }

    /// The value of `id`, which may be a known pointer without a slot.
    fn lookup(&mut self, id: Id) -> Result<Value> {
        let def = self.def(id)?;
        if let Some(value) = self.values[def.index()] {
            return Ok(value);
        }
        let value = match def.op() {
            _ if self.constants.contains_key(&id) => self.constant_value(def),
            Op::Variable | Op::UntypedVariableKHR => self.global_variable(def),
            _ => self.constant_value(def),
        };
        let value = value.map_err(|stop| stop.at(def.index() as u32))?;
        self.values[def.index()] = Some(value);
        Ok(value)
    }

    /// The value of `id`, in slots.
    fn value(&mut self, id: Id) -> Result<Value> {
        let value = self.lookup(id)?;
        self.in_slots(value)
    }

    fn in_slots(&mut self, value: Value) -> Result<Value> {
        match value.known {
            Some(bits) => Ok(Value { slot: self.literal(bits)?, ..value }),
            None => Ok(value),
        }
    }

    fn as_arg(&self, value: Value) -> Arg {
        let info = &self.program.types[value.ty];
        if info.slots == 0 {
            Arg::NONE
        } else {
            Arg { slot: value.slot, len: info.slots, ty: info.scalar }
        }
    }

    fn arg(&mut self, id: Id) -> Result<Arg> {
        let value = self.value(id)?;
        Ok(self.as_arg(value))
    }

    /// `inst` as an operation on `ids`, with a fresh result if it has one.
    fn operation(&mut self, inst: Inst, literal: u32, ids: &[Id]) -> Result<Operation> {
        let args = ids.iter().map(|&id| self.arg(id)).collect::<Result<_>>()?;
        let result = (inst.type_id() != 0).then(|| self.result(inst)).transpose()?;
        let to = result.map_or(Arg::NONE, |value| self.as_arg(value));
        Ok(Operation { op: inst.op(), literal, to, args })
    }

    fn emit(&mut self, action: Action) {
        let scalars = match &action {
            Action::Copy(Move { len, .. })
            | Action::Forget { len, .. }
            | Action::LoadLocal { len, .. }
            | Action::LoadHandles { len, .. }
            | Action::StoreLocal { len, .. } => *len,
            Action::Load { scalars, .. } | Action::Store { scalars, .. } => scalars.len() as u32,
            Action::Select(operation) | Action::Map(operation, _) => operation.to.len,
            _ => 0,
        };
        self.cost = self.cost.saturating_add(1 + scalars / 8);
        self.program.steps.push(Step { action, inst: self.inst });
    }

    /// The move that gives `to` the value of `id`, which forgets all but its type.
    fn assignment(&mut self, to: Value, id: Id) -> Result<Move> {
        let from = self.escaping(id)?;
        if self.len(to.ty) != self.len(from.ty) {
            return Err(Stop::malformed());
        }
        Ok(Move { to: to.slot, from: from.slot, len: self.len(to.ty) })
    }

    fn copy(&mut self, to: Slot, from: Slot, len: u32) {
        self.emit(Action::Copy(Move { to, from, len }));
    }

    /// Turns a failure into a trap. Running out of memory ends decoding, to bound its time.
    fn or_trap(&mut self, result: Result<()>) -> Result<()> {
        match result {
            Err(stop) if stop.kind() == ErrorKind::MemoryLimit => return Err(stop.at(self.inst)),
            Err(stop) => {
                if stop.kind() == ErrorKind::UndefinedBehaviour {
                    self.badly_specialized.get_or_insert(stop.clone().at(self.inst));
                }
                self.emit(Action::Trap(stop))
            }
            Ok(()) => {}
        }
        Ok(())
    }
}

/// The arguments of `inst` from `first` on.
fn args_from<'a>(inst: Inst<'a>, first: usize) -> &'a [u32] {
    inst.args().get(first..).unwrap_or(&[])
}
