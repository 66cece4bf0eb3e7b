//! Reads the modules into one [`Program`], and reconciles their versions and memory models.

use crate::program::{Facts, Inst, Item, Program, Section, Word};
use crate::{Error, Input, Options, Result};
use spirula_spirv::{
    self as spirv, AddressingModel, ExtSet, Header, Id, MAX_DECORATIONS, MemoryModel, Op,
    ShaderDebug,
};

pub fn read<'a>(inputs: &'a [Input<'a>], options: &Options) -> Result<Program<'a>> {
    let header = header(inputs, options)?;
    let facts = vec![Facts::default()];
    let mut program = Program { inputs, header, sections: Default::default(), facts };
    let (mut groups, mut group_uses) = (Vec::new(), Vec::new());
    for module in 0..inputs.len() {
        read_module(&mut program, module, &mut groups, &mut group_uses)?;
    }
    expand_groups(&mut program, &group_uses)?;
    // A group that kept its own decorations would count as an import.
    for group in groups {
        *program.facts_mut(group) = Facts::default();
    }
    for facts in &mut program.facts {
        facts.decorations.sort();
        facts.decorations.dedup();
        // Two names of one thing keep their order, since readers take the last.
        facts.names.sort_by_key(|inst| (inst.op == Op::MemberName).then(|| inst.arg(1)));
        facts.names.dedup();
    }
    choose_memory_model(&mut program)?;
    choose_sampler_addressing(&mut program)?;
    Ok(program)
}

/// The generator is the first module's: drivers choose their workarounds by it.
fn header(inputs: &[Input], options: &Options) -> Result<Header> {
    let first =
        inputs.first().ok_or_else(|| Error::invalid("there is no module to link".into()))?;
    let mut header = first.module.header;
    for input in inputs {
        let version = input.module.header.version;
        if version != header.version && !options.use_highest_version {
            return Err(Error::invalid(format!(
                "{} is SPIR-V {}, but {} is SPIR-V {version}; --use-highest-version links them",
                first.name, header.version, input.name
            )));
        }
        header.version = header.version.max(version);
    }
    Ok(header)
}

fn read_module(
    program: &mut Program,
    module: usize,
    groups: &mut Vec<Id>,
    group_uses: &mut Vec<Inst>,
) -> Result {
    let input = &program.inputs[module];
    let new_id = |inst: spirv::Inst| if inst.result_id() == 0 { Ok(0) } else { program.new_id(0) };
    let ids = input.module.insts().map(new_id).collect::<Result<Vec<Id>>>()?;
    // The section whose last item was read last, and whether that item lacks its end.
    let (mut last, mut is_open) = (Section::Capabilities, false);
    let mut line = None;
    for old in input.module.insts() {
        let mut inst = renumber(old, &ids).map_err(|id| {
            Error::invalid(format!("{}: {} uses %{id}, which is not defined", input.name, old.op()))
        })?;
        program.facts_mut(inst.id).ty = if inst.id == 0 { 0 } else { inst.ty };
        if (is_open || is_continuation(old))
            && let Some(item) = program[last].last_mut()
        {
            is_open &= !matches!(inst.op, Op::FunctionEnd | Op::GraphEndARM);
            item.rest.push(inst);
            continue;
        }
        match inst.op {
            Op::Line => line = Some(inst),
            Op::NoLine => line = None,
            Op::DecorationGroup => groups.push(inst.id),
            Op::GroupDecorate | Op::GroupMemberDecorate => group_uses.push(inst),
            Op::Name | Op::MemberName => {
                let target = take_target(&mut inst);
                program.facts_mut(target).names.push(inst);
            }
            Op::Decorate
            | Op::DecorateId
            | Op::DecorateString
            | Op::MemberDecorate
            | Op::MemberDecorateIdEXT
            | Op::MemberDecorateString => {
                let target = take_target(&mut inst);
                program.facts_mut(target).decorations.push(inst);
            }
            _ => {
                last = section_of(old, last);
                is_open = matches!(inst.op, Op::Function | Op::GraphARM);
                // A line ends with the first block of a function.
                let line = if is_open { line.take() } else { line.clone() };
                let line = line.filter(|_| last >= Section::Globals);
                program[last].push(Item { module, line, head: inst, rest: Vec::new() });
            }
        }
    }
    let has_memory_model =
        program[Section::MemoryModel].last().is_some_and(|it| it.module == module);
    match (is_open, has_memory_model) {
        (true, _) => Err(Error::invalid(format!("{} ends inside a function", input.name))),
        (_, false) => Err(Error::invalid(format!("{} has no OpMemoryModel", input.name))),
        _ => Ok(()),
    }
}

/// `ids` has the new result id of each instruction. The error is an id without a definition.
fn renumber(old: spirv::Inst, ids: &[Id]) -> std::result::Result<Inst, Id> {
    let new = |id: Id| old.module().def_index(id).map(|index| ids[index]).ok_or(id);
    let ty = if old.type_id() == 0 { 0 } else { new(old.type_id())? };
    let mut inst = Inst { ty, id: ids[old.index()], ..Inst::new(old.op(), []) };
    for operand in old.operands() {
        if operand.kind.is_id() {
            inst.args.push(Word::Id(new(operand.word())?));
        } else {
            inst.args.extend(operand.words.iter().copied().map(Word::Literal));
        }
    }
    Ok(inst)
}

fn take_target(inst: &mut Inst) -> Id {
    std::mem::replace(&mut inst.args[0], Word::Literal(0)).value()
}

fn is_continuation(inst: spirv::Inst) -> bool {
    use Op::*;
    matches!(
        inst.op(),
        SourceContinued
            | TypeStructContinuedINTEL
            | ConstantCompositeContinuedINTEL
            | SpecConstantCompositeContinuedINTEL
    ) || inst.ext_inst() == Some((ExtSet::ShaderDebug, ShaderDebug::DebugSourceContinued.0))
}

/// For an instruction outside functions, when the one before it was in the section `last`.
fn section_of(inst: spirv::Inst, last: Section) -> Section {
    use Op::*;
    match inst.op() {
        Capability | ConditionalCapabilityINTEL => Section::Capabilities,
        Extension | ConditionalExtensionINTEL => Section::Extensions,
        ExtInstImport => Section::Imports,
        MemoryModel => Section::MemoryModel,
        SamplerImageAddressingModeNV => Section::SamplerAddressing,
        EntryPoint | ConditionalEntryPointINTEL => Section::EntryPoints,
        ExecutionMode | ExecutionModeId => Section::ExecutionModes,
        String => Section::Strings,
        Source | SourceExtension => Section::Sources,
        ModuleProcessed => Section::Processes,
        AliasDomainDeclINTEL | AliasScopeDeclINTEL | AliasScopeListDeclINTEL => {
            Section::AliasScopes
        }
        GraphARM | GraphEntryPointARM => Section::Graphs,
        Function => {
            let module = inst.module();
            let mut ops = (inst.index()..module.inst_count()).map(|at| module.inst(at).op());
            match ops.find(|op| matches!(op, Label | FunctionEnd)) {
                Some(Label) => Section::Definitions,
                _ => Section::Declarations,
            }
        }
        // After a function it may name that function, so it is sorted among the definitions.
        ExtInst | ExtInstWithForwardRefsKHR if last > Section::Globals => {
            last.max(Section::Definitions)
        }
        _ => Section::Globals,
    }
}

/// Copies the decorations of groups to their targets. The groups are then never written.
fn expand_groups(program: &mut Program, group_uses: &[Inst]) -> Result {
    // Counted in words, since a decoration may hold a long string. Most have up to four.
    let mut words_left = 4 * MAX_DECORATIONS;
    for group_use in group_uses {
        let decorations = &program.facts(group_use.arg(0)).decorations;
        let words: usize = decorations.iter().map(|inst| inst.args.len()).sum();
        let width = if group_use.op == Op::GroupMemberDecorate { 2 } else { 1 };
        for target in group_use.args[1..].chunks_exact(width) {
            words_left = words_left.checked_sub(words).ok_or_else(|| {
                Error::Unsupported("the decoration groups expand to too many decorations".into())
            })?;
            let mut copies = program.facts(group_use.arg(0)).decorations.clone();
            if let [_, member] = target {
                for copy in &mut copies {
                    copy.args.insert(1, *member);
                    copy.op = match copy.op {
                        Op::DecorateString => Op::MemberDecorateString,
                        Op::DecorateId => Op::MemberDecorateIdEXT,
                        _ => Op::MemberDecorate,
                    };
                }
            }
            // A group on itself is invalid, and would double at each mention.
            if target[0] != group_use.args[0] {
                program.facts_mut(target[0].value()).decorations.extend(copies);
            }
        }
    }
    Ok(())
}

fn choose_memory_model(program: &mut Program) -> Result {
    let models = |item: &Item| (AddressingModel(item.head.arg(0)), MemoryModel(item.head.arg(1)));
    let items = &program[Section::MemoryModel];
    let mut chosen = &items[0];
    for item in items {
        let ((addressing, memory), (other_addressing, other_memory)) =
            (models(chosen), models(item));
        let conflict = |what: &str, first: String, second: String| {
            let (a, b) = (program.name_of(chosen), program.name_of(item));
            Err(Error::invalid(format!("{a} has the {what} model {first}, but {b} has {second}")))
        };
        if memory != other_memory {
            return conflict("memory", memory.to_string(), other_memory.to_string());
        }
        match (addressing, other_addressing) {
            // Buffer addresses only add to logical addressing.
            (AddressingModel::Logical, AddressingModel::PhysicalStorageBuffer64) => chosen = item,
            (AddressingModel::PhysicalStorageBuffer64, AddressingModel::Logical) => {}
            _ if addressing == other_addressing => {}
            _ => {
                return conflict(
                    "addressing",
                    addressing.to_string(),
                    other_addressing.to_string(),
                );
            }
        }
    }
    program[Section::MemoryModel] = vec![chosen.clone()];
    Ok(())
}

fn choose_sampler_addressing(program: &mut Program) -> Result {
    program.remove_repeats(Section::SamplerAddressing);
    let [first, second, ..] = &program[Section::SamplerAddressing][..] else { return Ok(()) };
    Err(Error::invalid(format!(
        "{} has sampler and image handles of {} bits, but {} of {}",
        program.name_of(first),
        first.head.arg(0),
        program.name_of(second),
        second.head.arg(0)
    )))
}
