//! The order of a module's sections, and of the instructions in functions and blocks.

use crate::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Section {
    Capabilities,
    Extensions,
    Imports,
    MemoryModel,
    SamplerAddressing,
    EntryPoints,
    ExecutionModes,
    Sources,
    Names,
    Processes,
    Annotations,
    Globals,
    Declarations,
    Definitions,
    Graphs,
}

/// The section of an opcode that may stand in only one.
fn section_of(op: Op) -> Option<Section> {
    use Op::*;
    Some(match op {
        Capability | ConditionalCapabilityINTEL => Section::Capabilities,
        Extension | ConditionalExtensionINTEL => Section::Extensions,
        ExtInstImport => Section::Imports,
        MemoryModel => Section::MemoryModel,
        SamplerImageAddressingModeNV => Section::SamplerAddressing,
        EntryPoint | ConditionalEntryPointINTEL => Section::EntryPoints,
        ExecutionMode | ExecutionModeId => Section::ExecutionModes,
        Source | SourceContinued | SourceExtension | String => Section::Sources,
        Name | MemberName => Section::Names,
        ModuleProcessed => Section::Processes,
        AliasDomainDeclINTEL | AliasScopeDeclINTEL | AliasScopeListDeclINTEL => {
            Section::Annotations
        }
        AsmTargetINTEL | AsmINTEL | GraphConstantARM | ConstantFunctionPointerINTEL => {
            Section::Globals
        }
        ConstantStringAMDX | SpecConstantStringAMDX => Section::Globals,
        GraphEntryPointARM | GraphARM | GraphInputARM | GraphSetOutputARM | GraphEndARM => {
            Section::Graphs
        }
        _ => match op.info().class {
            Class::Annotation => Section::Annotations,
            Class::TypeDeclaration | Class::ConstantCreation => Section::Globals,
            Class::Vendor | Class::Reserved if op.is_type() => Section::Globals,
            _ => return None,
        },
    })
}

/// The section of the commonest global instructions, which have no other rule of layout.
#[inline]
fn usual_section(op: Op) -> Option<Section> {
    use Op::*;
    match op {
        Name | MemberName => Some(Section::Names),
        Decorate | MemberDecorate => Some(Section::Annotations),
        Variable => Some(Section::Globals),
        _ if (TypeVoid..=SpecConstantOp).contains(&op) => Some(Section::Globals),
        _ => None,
    }
}

/// Most of a function: memory, composites, images, conversions and arithmetic.
#[inline]
fn is_ordinary(op: Op) -> bool {
    (Op::Load..Op::Decorate).contains(&op) || (Op::VectorExtractDynamic..Op::Phi).contains(&op)
}

/// Where the walk stands, and so what may come next.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Outside,
    Parameters,
    BetweenBlocks,
    /// At the start of a function's first block.
    Variables,
    /// At the start of any other block.
    Phis,
    Block,
    Graph,
}

/// What an extended instruction is to the layout.
#[derive(PartialEq)]
enum Extended {
    Semantic,
    NonSemantic,
    GlobalDebug,
    LocalDebug,
}

fn extended(inst: Inst) -> Option<Extended> {
    let (set, number) = inst.ext_inst()?;
    // The three debug sets number their common instructions alike.
    let local = matches!(
        ShaderDebug(number),
        ShaderDebug::DebugScope
            | ShaderDebug::DebugNoScope
            | ShaderDebug::DebugDeclare
            | ShaderDebug::DebugValue
            | ShaderDebug::DebugLine
            | ShaderDebug::DebugNoLine
            | ShaderDebug::DebugFunctionDefinition
    );
    Some(match (set.is_debug_info(), local) {
        (true, true) => Extended::LocalDebug,
        (true, false) => Extended::GlobalDebug,
        _ if set.is_non_semantic() => Extended::NonSemantic,
        _ => Extended::Semantic,
    })
}

struct Walk {
    section: Section,
    place: Place,
    has_memory_model: bool,
    has_sampler_addressing: bool,
}

/// Stops at the first fault: after it, nothing is where the walk expects it.
pub(crate) fn check(cx: &Cx) -> Check {
    let mut walk = Walk {
        section: Section::Capabilities,
        place: Place::Outside,
        has_memory_model: false,
        has_sampler_addressing: false,
    };
    for inst in cx.module.insts() {
        // Most instructions leave the walk where it stands.
        if walk.place == Place::Block && is_ordinary(inst.op()) {
            continue;
        }
        if walk.place == Place::Outside && usual_section(inst.op()) == Some(walk.section) {
            continue;
        }
        let outcome = match walk.place {
            Place::Outside => walk.outside(inst),
            Place::Graph => walk.in_graph(inst),
            Place::Parameters | Place::BetweenBlocks => walk.between_blocks(inst),
            Place::Variables | Place::Phis | Place::Block => walk.in_block(inst),
        };
        outcome.map_err(|fault| fault.at(inst))?;
    }
    ensure!(walk.has_memory_model, "the module has no OpMemoryModel");
    ensure!(walk.place != Place::Graph, "the module ends inside a graph, without OpGraphEndARM");
    ensure!(
        walk.place == Place::Outside,
        "the module ends inside a function, without OpFunctionEnd"
    );
    ensure!(
        walk.has_sampler_addressing || !cx.has(Capability::BindlessTextureNV),
        "the capability BindlessTextureNV needs an OpSamplerImageAddressingModeNV"
    );
    Ok(())
}

impl Walk {
    #[inline(never)]
    fn outside(&mut self, inst: Inst) -> Check {
        let op = inst.op();
        let anywhere_later = self.section.max(Section::Globals);
        let section = match op {
            Op::Line | Op::NoLine => anywhere_later,
            Op::Variable | Op::UntypedVariableKHR | Op::Undef | Op::PoisonKHR => Section::Globals,
            Op::ConditionalCopyObjectINTEL => Section::Globals,

            Op::Function => {
                self.place = Place::Parameters;
                self.section.clamp(Section::Declarations, Section::Definitions)
            }
            _ => match (extended(inst), section_of(op)) {
                (Some(Extended::NonSemantic), _) => anywhere_later,
                (Some(Extended::GlobalDebug), _) => Section::Globals,
                (_, Some(section)) => section,
                _ => bail!("{op} must be inside a function or graph"),
            },
        };
        ensure!(
            section >= self.section,
            "{op} belongs in the section {section:?}, which comes before the section {:?}",
            self.section
        );
        self.section = section;
        match op {
            Op::MemoryModel => {
                let again = std::mem::replace(&mut self.has_memory_model, true);
                ensure!(!again, "the module has a second OpMemoryModel");
            }
            Op::SamplerImageAddressingModeNV => {
                let again = std::mem::replace(&mut self.has_sampler_addressing, true);
                ensure!(!again, "the module has a second {op}");
                ensure!(matches!(inst.arg(0), 32 | 64), "the bit width must be 32 or 64");
            }
            Op::GraphARM => self.place = Place::Graph,
            Op::GraphInputARM | Op::GraphSetOutputARM | Op::GraphEndARM => {
                bail!("{op} must be inside a graph")
            }
            _ => {}
        }
        ensure!(
            self.has_memory_model || section < Section::MemoryModel,
            "OpMemoryModel must come before {op}"
        );
        Ok(())
    }

    fn in_graph(&mut self, inst: Inst) -> Check {
        match inst.op() {
            Op::GraphEndARM => self.place = Place::Outside,
            Op::GraphInputARM | Op::GraphSetOutputARM | Op::CompositeExtract => {}
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR | Op::Line | Op::NoLine => {}
            op => bail!("{op} cannot be inside a graph"),
        }
        Ok(())
    }

    fn between_blocks(&mut self, inst: Inst) -> Check {
        let is_header = self.place == Place::Parameters;
        match inst.op() {
            Op::Line | Op::NoLine => {}
            Op::FunctionParameter if is_header => {}
            Op::Label => {
                self.section = Section::Definitions;
                self.place = if is_header { Place::Variables } else { Place::Phis };
            }
            Op::FunctionEnd => {
                ensure!(
                    !is_header || self.section == Section::Declarations,
                    "a function without a body must come before all functions with one"
                );
                self.place = Place::Outside;
            }
            Op::Function => bail!("the function before this one has no OpFunctionEnd"),
            _ if extended(inst) == Some(Extended::LocalDebug) => {}
            op => bail!("{op} must be inside a block: after an OpLabel and before its terminator"),
        }
        Ok(())
    }

    #[inline(never)]
    fn in_block(&mut self, inst: Inst) -> Check {
        let next = || {
            let (module, next) = (inst.module(), inst.index() + 1);
            if next < module.inst_count() { module.inst(next).op() } else { Op::Nop }
        };
        match inst.op() {
            op if is_ordinary(op) => {}
            Op::Line | Op::NoLine => return Ok(()),
            Op::Phi => {
                ensure!(
                    self.place == Place::Phis,
                    "OpPhi must be at the start of a block, and not in a function's first block"
                );
                return Ok(());
            }
            Op::Variable | Op::UntypedVariableKHR => {
                ensure!(
                    self.place == Place::Variables,
                    "a function's variables must be at the start of its first block"
                );
                return Ok(());
            }
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => match extended(inst) {
                Some(Extended::GlobalDebug) => {
                    bail!("this debug instruction belongs with the types, before all functions")
                }
                Some(Extended::LocalDebug) if may_precede_phis(inst) => return Ok(()),
                _ => {}
            },
            Op::LoopMerge => ensure!(
                matches!(next(), Op::Branch | Op::BranchConditional),
                "OpLoopMerge must be directly before an OpBranch or OpBranchConditional"
            ),
            Op::SelectionMerge => ensure!(
                matches!(next(), Op::BranchConditional | Op::Switch),
                "OpSelectionMerge must be directly before an OpBranchConditional or OpSwitch"
            ),
            Op::Label | Op::FunctionEnd | Op::Function => {
                bail!("the block before this instruction has no terminator")
            }
            Op::FunctionParameter => bail!("parameters must directly follow their OpFunction"),
            op if op.is_terminator() => {
                self.place = Place::BetweenBlocks;
                return Ok(());
            }
            op => {
                if let Some(section) = section_of(op) {
                    bail!("{op} belongs in the section {section:?}, not in a function")
                }
            }
        }
        self.place = Place::Block;
        Ok(())
    }
}

/// A non-semantic set obeys the rules of ordinary instructions; the older debug sets do not.
fn may_precede_phis(inst: Inst) -> bool {
    inst.ext_inst().is_some_and(|(set, _)| !set.is_non_semantic())
}
