//! What the rules ask about a module, indexed in one pass.
//!
//! Every query is total: on an id that is undefined or of the wrong sort it answers "no" or "none".

mod callers;
mod contains;
mod decorations;
mod functions;
mod pointers;
mod slots;
mod types;
mod views;

pub(crate) use callers::Concern;
pub(crate) use contains::Contains;
pub(crate) use decorations::Decorated;
pub(crate) use functions::{Block, EntryPoint, Function};
pub(crate) use pointers::{Chain, Variable};
pub(crate) use slots::{NONE, Role, Slot};
pub(crate) use types::Ty;

use crate::Options;
use spirula_graph::{Digraph, EntitySet};
use spirula_spirv::*;
use std::cell::OnceCell;

pub(crate) struct Cx<'a> {
    pub module: &'a Module<'a>,
    pub options: &'a Options,
    pub env: TargetEnv,
    /// The version in the module's header.
    pub version: Version,
    pub addressing: AddressingModel,
    pub memory_model: MemoryModel,
    pub functions: Vec<Function>,
    /// The blocks of all functions, in the module's order.
    pub blocks: Vec<Block>,
    pub entry_points: Vec<EntryPoint<'a>>,
    /// The index of the first `OpFunction` or graph; the instruction count if there is none.
    pub globals_end: usize,
    /// The constant that is decorated as the built-in `WorkgroupSize`.
    pub workgroup_size: Option<Id>,
    /// What `OpSamplerImageAddressingModeNV` declares.
    pub bindless_bits: Option<u32>,
    capabilities: EntitySet<u32>,
    storage_only: Contains,
    /// Sorted.
    extensions: Vec<String>,
    slots: Vec<Slot>,
    types: Vec<types::TypeInfo<'a>>,
    /// Sorted by target, member and kind.
    decorations: Vec<Decorated<'a>>,
    /// `OpExecutionMode` and `OpExecutionModeId`, sorted by function, then mode.
    modes: Vec<Inst<'a>>,
    /// From each function to those that it calls.
    pub calls: Digraph<u32>,
    callers: callers::Callers,
    /// By instruction index: see [`Cx::root`].
    roots: OnceCell<Vec<Id>>,
}

impl<'a> Cx<'a> {
    pub fn new(module: &'a Module<'a>, options: &'a Options) -> Self {
        let mut cx = Cx {
            module,
            options,
            env: options.env,
            version: module.header.version,
            addressing: AddressingModel::Logical,
            memory_model: MemoryModel::Simple,
            functions: Vec::new(),
            blocks: Vec::new(),
            entry_points: Vec::new(),
            globals_end: module.inst_count(),
            workgroup_size: None,
            bindless_bits: None,
            capabilities: EntitySet::default(),
            storage_only: Contains::NOTHING,
            extensions: Vec::new(),
            slots: Vec::with_capacity(module.inst_count()),
            types: Vec::with_capacity(64),
            decorations: Vec::with_capacity(64),
            modes: Vec::new(),
            calls: Digraph::build(0, |_, _| {}),
            callers: Default::default(),
            roots: OnceCell::new(),
        };
        cx.types.push(types::TypeInfo::NONE);
        cx.scan();
        cx
    }

    fn scan(&mut self) {
        let module = self.module;
        let (mut function, mut block) = (NONE, NONE);
        let (mut calls, mut groups) = (Vec::new(), Vec::new());
        for inst in module.insts() {
            let (op, index) = (inst.op(), inst.index());
            let (ty, role, has_usual_type) = match inst.type_id() {
                0 => (0, Role::Other, true),
                id => match self.slot_of(id) {
                    Some(declared) => (declared.ty, Role::Plain, declared.role == Role::Type),
                    None => (0, Role::Plain, false),
                },
            };
            let mut slot =
                Slot { ty, function, block, decorations: NONE, op, role, has_usual_type };
            match op {
                Op::Capability => self.declare(Capability(inst.arg(0))),
                Op::ConditionalCapabilityINTEL => {
                    self.declare(inst.as_conditional_capability().capability())
                }
                Op::Extension => self.extensions.push(inst.string_arg(0)),
                Op::ConditionalExtensionINTEL => {
                    self.extensions.push(inst.as_conditional_extension().name())
                }
                Op::MemoryModel => {
                    self.addressing = inst.as_memory_model().addressing_model();
                    self.memory_model = inst.as_memory_model().memory_model();
                }
                Op::EntryPoint | Op::ConditionalEntryPointINTEL => {
                    self.entry_points.push(EntryPoint::new(inst));
                }
                Op::ExecutionMode | Op::ExecutionModeId => self.modes.push(inst),
                Op::Decorate | Op::DecorateId | Op::MemberDecorate | Op::MemberDecorateIdEXT => {
                    self.decorations.push(Decorated::new(inst))
                }
                // No rule needs a decoration with a string, and spirv-val passes over any other stated so.
                Op::DecorateString | Op::MemberDecorateString if self.is_strict() => {
                    self.decorations.push(Decorated::new(inst))
                }
                Op::GroupDecorate | Op::GroupMemberDecorate => groups.push(inst),
                Op::SamplerImageAddressingModeNV => self.bindless_bits = Some(inst.arg(0)),
                Op::GraphARM => self.globals_end = self.globals_end.min(index),
                Op::Function => {
                    self.globals_end = self.globals_end.min(index);
                    (function, block) = (self.functions.len() as u32, NONE);
                    slot = Slot { function, block, role: Role::Other, ..slot };
                    self.functions.push(Function::new(inst, self.blocks.len()));
                }
                Op::Label if function != NONE => {
                    block = self.blocks.len() as u32;
                    slot = Slot { block, role: Role::Label, ..slot };
                    self.blocks.push(Block { label: index as u32, terminator: index as u32 });
                    self.functions[function as usize].blocks.end = self.blocks.len();
                }
                Op::FunctionCall if function != NONE => {
                    calls.push((function, inst.as_function_call().function()))
                }
                Op::FunctionEnd if function != NONE => {
                    self.functions[function as usize].insts.end = index + 1;
                    (function, block) = (NONE, NONE);
                }
                Op::Variable | Op::UntypedVariableKHR
                    if function == NONE && role == Role::Plain =>
                {
                    slot.role = Role::GlobalVariable
                }
                Op::Load | Op::SampledImage if self.is_block_bound(op, self.ty_at(ty)) => {
                    slot.role = Role::Other
                }
                _ if role == Role::Plain => {}
                _ if inst.result_id() != 0 && op.is_type() => {
                    slot.ty = self.types.len() as u32;
                    slot.role = if op == Op::TypeFunction { Role::Other } else { Role::Type };
                    self.types.push(self.describe_type(inst));
                }
                _ if block != NONE && op.is_terminator() => {
                    self.blocks[block as usize].terminator = index as u32;
                    block = NONE;
                }
                _ => {}
            }
            self.slots.push(slot);
        }
        self.extensions.sort_unstable();
        self.modes.sort_by_key(|inst| {
            (inst.as_execution_mode().function(), inst.as_execution_mode().mode())
        });
        self.index_decorations(&groups);
        self.summarize_types();
        self.index_calls(&calls);
        if self.has(Capability::Shader) {
            self.storage_only = [
                (Capability::Int8, Contains::INT8),
                (Capability::Int16, Contains::INT16),
                (Capability::Float16, Contains::FLOAT16),
            ]
            .into_iter()
            .filter(|&(capability, _)| !self.has(capability))
            .fold(Contains::NOTHING, |all, (_, kind)| all | kind);
        }
    }

    /// Whether the result of `op`, of the type `ty`, has rules for where it is used.
    #[inline]
    pub fn is_block_bound(&self, op: Op, ty: Ty) -> bool {
        op == Op::SampledImage
            || (self.is_strict()
                && op == Op::Load
                && matches!(ty.op(), Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage))
    }

    /// Recursion is bounded by the grammar's chains of implied capabilities.
    fn declare(&mut self, capability: Capability) {
        if self.capabilities.insert(capability.0) {
            let implied = capability.info().map_or(&[][..], |row| row.requires.capabilities());
            implied.iter().for_each(|&implied| self.declare(implied));
        }
    }

    /// By instruction index.
    pub fn slots(&self) -> &[Slot] {
        &self.slots
    }

    #[inline]
    fn slot_of(&self, id: Id) -> Option<&Slot> {
        self.slots.get(self.module.def_index(id)?)
    }

    /// Whether the capability is declared, or implied by one that is.
    #[inline]
    pub fn has(&self, capability: Capability) -> bool {
        self.capabilities.contains(capability.0)
    }

    pub fn has_any(&self, capabilities: &[Capability]) -> bool {
        capabilities.iter().any(|&capability| self.has(capability))
    }

    pub fn has_extension(&self, name: &str) -> bool {
        self.extensions.binary_search_by(|other| other.as_str().cmp(name)).is_ok()
    }

    #[inline]
    pub fn is_vulkan(&self) -> bool {
        self.env.is_vulkan()
    }

    /// Whether the rules that spirv-val does not enforce apply too.
    #[inline]
    pub fn is_strict(&self) -> bool {
        self.options.strict
    }

    /// The narrow types that a shader may keep in memory, but lacks the capability to compute with.
    #[inline]
    pub fn storage_only(&self) -> Contains {
        self.storage_only
    }

    /// For a rule that holds everywhere, but has a name only in Vulkan.
    pub fn vuid(&self, vuid: &'static str) -> &'static str {
        if self.is_vulkan() { vuid } else { "" }
    }

    /// Whether the environment is Vulkan 1.`minor` or later.
    pub fn is_vulkan_from(&self, minor: u8) -> bool {
        matches!(self.env.api, Api::Vulkan(_, actual) if actual >= minor)
    }

    /// Whether the module is SPIR-V 1.`minor` or later.
    #[inline]
    pub fn is_version_from(&self, minor: u8) -> bool {
        self.version.minor >= minor
    }

    #[inline]
    pub fn def(&self, id: Id) -> Option<Inst<'a>> {
        self.module.def(id)
    }

    /// The opcode that defines `id`; `Nop` if none does.
    #[inline]
    pub fn op_of(&self, id: Id) -> Op {
        self.slot_of(id).map_or(Op::Nop, |slot| slot.op)
    }

    /// The instructions before the first function.
    pub fn globals(&self) -> impl Iterator<Item = Inst<'a>> + Clone + use<'a> {
        self.insts(0..self.globals_end)
    }

    pub fn insts(
        &self,
        range: std::ops::Range<usize>,
    ) -> impl DoubleEndedIterator<Item = Inst<'a>> + Clone + use<'a> {
        let module = self.module;
        range.map(move |index| module.inst(index))
    }

    /// Whether `id` is a constant or a specialization constant.
    pub fn is_constant(&self, id: Id) -> bool {
        self.op_of(id).is_constant()
    }

    /// The zero-extended value of an integer scalar `OpConstant` or `OpConstantNull`.
    pub fn int_constant(&self, id: Id) -> Option<u64> {
        self.int_value(self.def(id).filter(|def| def.op() != Op::SpecConstant)?)
    }

    /// As [`Cx::int_constant`], but sign-extended if its type is signed.
    pub fn signed_constant(&self, id: Id) -> Option<i64> {
        Some(self.type_of(id).extend(self.int_constant(id)?))
    }

    /// As [`Cx::int_constant`], but also the default value of an `OpSpecConstant`.
    pub fn int_default(&self, id: Id) -> Option<u64> {
        self.int_value(self.def(id)?)
    }

    fn int_value(&self, def: Inst) -> Option<u64> {
        let ty = self.result_type(def);
        let known = matches!(def.op(), Op::Constant | Op::SpecConstant | Op::ConstantNull);
        let bits = u64::from(def.arg(0)) | u64::from(def.arg(1)) << 32;
        (known && ty.is_int()).then(|| bits & u64::MAX >> (64 - ty.width().clamp(1, 64)))
    }
}

/// Returns a fault if an entry point outside the given execution models reaches the instruction:
/// `only_in!(cx, inst, &[Fragment], "{}", inst.op())`, with an optional `["VUID"]` before the subject.
macro_rules! only_in {
    ($cx:expr, $inst:expr, $models:expr, [$vuid:expr] $($subject:tt)+) => {
        if let Some(model) = $cx.model_outside($inst, $models) {
            let (subject, allowed) = (format!($($subject)+), $models);
            bail!([$vuid] "{subject} is for the execution models {allowed:?}, not for {model}")
        }
    };
    ($cx:expr, $inst:expr, $models:expr, $($subject:tt)+) => {
        only_in!($cx, $inst, $models, [""] $($subject)+)
    };
}
