//! What reductions ask about a draft: definitions, uses, types and control flow.

use crate::Options;
use crate::draft::{Draft, Inst};
use crate::flow::{Block, Flow};
use rustc_hash::{FxHashMap, FxHashSet};
use spirula_analysis::{Effect, effect_of_op};
use spirula_spirv::binary::string_from_words;
use spirula_spirv::{Capability, ExecutionMode, ExtSet, Id, Op, ShaderDebug, Version, Views};
use std::ops::Range;
use std::sync::Arc;

pub struct Survey {
    pub draft: Arc<Draft>,
    pub options: Arc<Options>,
    pub functions: Vec<Flow>,
    /// Whether a conditional branch may have one target twice.
    pub allows_equal_targets: bool,
    definitions: FxHashMap<Id, usize>,
    use_counts: FxHashMap<Id, u32>,
    imports: FxHashMap<Id, ExtSet>,
    plain_types: FxHashSet<Id>,
}

impl Survey {
    pub fn new(draft: Arc<Draft>, options: Arc<Options>) -> Survey {
        let insts = &draft.insts;
        let defined = insts.iter().enumerate().filter(|(_, inst)| inst.id != 0);
        let imports = insts.iter().filter(|inst| inst.op == Op::ExtInstImport).map(|inst| {
            let words: Vec<u32> = inst.args.iter().map(|arg| arg.word()).collect();
            (inst.id, ExtSet::from_name(&string_from_words(&words)))
        });
        let reconverges = |inst: &Inst| {
            inst.op == Op::ExecutionMode
                && inst.as_execution_mode().mode() == ExecutionMode::MaximallyReconvergesKHR
        };
        Survey {
            allows_equal_targets: draft.header.version < Version::new(1, 6)
                && !insts.iter().any(reconverges),
            functions: draft.functions().into_iter().map(|range| Flow::new(insts, range)).collect(),
            definitions: defined.map(|(at, inst)| (inst.id, at)).collect(),
            use_counts: count_uses(insts),
            imports: imports.collect(),
            plain_types: plain_types(&insts[..draft.globals_end()]),
            draft,
            options,
        }
    }

    /// Every instruction with its position.
    pub fn insts(&self) -> impl DoubleEndedIterator<Item = (usize, &Inst)> {
        self.draft.insts.iter().enumerate()
    }

    pub fn insts_in(&self, range: Range<usize>) -> impl DoubleEndedIterator<Item = (usize, &Inst)> {
        range.map(|at| (at, &self[at]))
    }

    /// The instructions in blocks.
    pub fn code(&self) -> impl Iterator<Item = (usize, &Inst)> {
        self.functions.iter().flat_map(|flow| self.insts_in(flow.body()))
    }

    /// The instructions outside functions.
    pub fn globals(&self) -> impl Iterator<Item = (usize, &Inst)> {
        self.insts().filter(|&(at, _)| self.function_at(at).is_none())
    }

    /// The blocks that the entry reaches through branches or merges, with their terminators' positions.
    pub fn blocks(&self) -> impl Iterator<Item = (&Flow, Block, usize)> {
        self.functions.iter().flat_map(|flow| {
            let reached = flow.blocks().filter(|&block| flow.structure.is_reachable(block));
            reached.filter_map(move |block| Some((flow, block, flow[block].terminator?)))
        })
    }

    pub fn function_at(&self, at: usize) -> Option<&Flow> {
        let after = self.functions.partition_point(|flow| flow.insts.start <= at);
        self.functions[..after].last().filter(|flow| flow.insts.contains(&at))
    }

    pub fn block_at(&self, at: usize) -> Option<(&Flow, Block)> {
        self.function_at(at).and_then(|flow| Some((flow, flow.block_at(at)?)))
    }

    pub fn function(&self, id: Id) -> Option<&Flow> {
        self.function_at(self.position(id)?).filter(|flow| flow.id == id)
    }

    /// Where `id` is defined.
    pub fn position(&self, id: Id) -> Option<usize> {
        self.definitions.get(&id).copied()
    }

    pub fn def(&self, id: Id) -> Option<&Inst> {
        self.position(id).map(|at| &self[at])
    }

    /// The type of a value; 0 for anything else, also for a function.
    pub fn type_of(&self, id: Id) -> Id {
        self.def(id).filter(|def| def.op != Op::Function).map_or(0, |def| def.ty)
    }

    /// Whether `id` is a value that a function computes or takes.
    pub fn is_local_value(&self, id: Id) -> bool {
        self.type_of(id) != 0 && self.position(id).is_some_and(|at| self.function_at(at).is_some())
    }

    pub fn use_count(&self, id: Id) -> u32 {
        self.use_counts.get(&id).copied().unwrap_or(0)
    }

    /// Whether this type has constants and `OpUndef`s, so that any of its values can be replaced.
    pub fn is_plain(&self, ty: Id) -> bool {
        self.plain_types.contains(&ty)
    }

    pub fn is_void(&self, ty: Id) -> bool {
        self.def(ty).is_some_and(|ty| ty.op == Op::TypeVoid)
    }

    pub fn ext_set(&self, inst: &Inst) -> Option<ExtSet> {
        let is_extended = matches!(inst.op, Op::ExtInst | Op::ExtInstWithForwardRefsKHR);
        if is_extended { self.imports.get(&inst.as_ext_inst().set()).copied() } else { None }
    }

    /// Whether it only describes the module to people and tools.
    pub fn is_debug(&self, inst: &Inst) -> bool {
        use Op::*;
        match self.ext_set(inst) {
            Some(ExtSet::DebugPrintf) => false,
            Some(set) => set.is_debug_info() || set.is_non_semantic(),
            None => {
                matches!(inst.op, Name | MemberName | Line | NoLine | ModuleProcessed)
                    || matches!(inst.op, Source | SourceContinued | SourceExtension)
            }
        }
    }

    pub fn is_debug_op(&self, inst: &Inst, op: ShaderDebug) -> bool {
        self.ext_set(inst).is_some_and(|set| set.is_debug_info())
            && inst.as_ext_inst().instruction() == op.0
    }

    /// Whether it carries on the source text of the instruction before it.
    pub fn is_continuation(&self, inst: &Inst) -> bool {
        inst.op == Op::SourceContinued || self.is_debug_op(inst, ShaderDebug::DebugSourceContinued)
    }

    /// Whether an instruction in a block is there only for its result.
    pub fn is_pure(&self, inst: &Inst) -> bool {
        use Effect::*;
        match effect_of_op(inst.op) {
            Pure | Partial | Sample | Quad | Subgroup | Observe | Phi | Load | ImageRead => true,
            Declaration => inst.op != Op::FunctionParameter,
            _ => self.ext_set(inst).is_some() && !self.is_void(inst.ty),
        }
    }
}

impl std::ops::Index<usize> for Survey {
    type Output = Inst;

    fn index(&self, at: usize) -> &Inst {
        &self.draft.insts[at]
    }
}

pub fn count_uses(insts: &[Inst]) -> FxHashMap<Id, u32> {
    let mut counts = FxHashMap::with_capacity_and_hasher(insts.len(), Default::default());
    for id in insts.iter().filter(|inst| !inst.removed).flat_map(Inst::uses) {
        *counts.entry(id).or_insert(0) += 1;
    }
    counts
}

/// Numbers of 8 and 16 bits that are only for storage have no constants.
fn plain_types(globals: &[Inst]) -> FxHashSet<Id> {
    let declared = globals.iter().filter(|inst| inst.op == Op::Capability);
    let declared: FxHashSet<u32> = declared.map(|inst| inst.arg(0)).collect();
    let has = |capability: Capability| declared.contains(&capability.0);
    let mut plain = FxHashSet::default();
    for inst in globals {
        let is_plain = match (inst.op, inst.arg(0)) {
            (Op::TypeBool, _) | (Op::TypeInt, 32 | 64) => true,
            (Op::TypeInt, 8) => has(Capability::Int8),
            (Op::TypeInt, 16) => has(Capability::Int16),
            (Op::TypeFloat, _) if inst.args.len() > 1 => false,
            (Op::TypeFloat, 32 | 64) => true,
            (Op::TypeFloat, 16) => has(Capability::Float16),
            (Op::TypeVector | Op::TypeMatrix | Op::TypeArray, part) => plain.contains(&part),
            (Op::TypeStruct, _) => inst.ids().all(|(_, member)| plain.contains(&member)),
            _ => false,
        };
        plain.extend(is_plain.then_some(inst.id));
    }
    plain
}
