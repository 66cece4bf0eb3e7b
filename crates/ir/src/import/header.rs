//! Imports the instructions that define nothing: modes, names and decorations.

use super::{Imported, Importer, Result, refuse};
use crate::{Annotation, Directive, EntryPoint, Mode, Value, Views, view};
use rustc_hash::FxHashSet;
use spirula_spirv::binary::string_word_count;
use spirula_spirv::{
    self as spirv, Capability, Decoration, ExecutionModel, Id, MAX_DECORATIONS, Op,
};

impl Importer<'_> {
    pub(super) fn header_instruction(&mut self, inst: spirv::Inst) -> Result {
        let args = inst.args();
        match inst.op() {
            Op::Nop | Op::DecorationGroup => {}
            Op::Capability => self.globals.capabilities.push(Capability(args[0])),
            Op::Extension => self.globals.extensions.push(inst.string_arg(0)),
            Op::MemoryModel => {
                self.globals.addressing_model = inst.as_memory_model().addressing_model();
                self.globals.memory_model = inst.as_memory_model().memory_model();
            }
            Op::EntryPoint | Op::ConditionalEntryPointINTEL => self.entry_point(inst)?,
            op @ (Op::ExecutionMode | Op::ExecutionModeId) => {
                let declared = inst.as_execution_mode();
                self.globals.modes.push(Mode {
                    op,
                    function: self.global(inst, declared.function())?,
                    mode: declared.mode(),
                    args: self.global_args(inst, view::ExecutionMode::PARAMETERS)?,
                });
            }
            Op::Name => {
                let target = self.target(inst, inst.as_name().target())?;
                let name = self.globals.add_words(&args[view::Name::NAME..]);
                match self.imported[target] {
                    Imported::Global(global) if self.globals[global].name.is_empty() => {
                        self.globals[global].name = name
                    }
                    Imported::Global(_) => {}
                    _ => {
                        self.annotated[target] = true;
                        self.names.entry(target).or_insert(name);
                    }
                }
            }
            Op::MemberName => {
                let named = inst.as_member_name();
                let target = self.global(inst, named.structure_type())?;
                let name = self.globals.add_words(&args[view::MemberName::NAME..]);
                self.globals[target].member_names.push((named.member(), name));
            }
            Op::Decorate | Op::DecorateId | Op::DecorateString => self.decoration(inst, None)?,
            Op::MemberDecorate | Op::MemberDecorateString | Op::MemberDecorateIdEXT => {
                self.decoration(inst, Some(inst.as_member_decorate().member()))?
            }
            Op::GroupDecorate => args[view::GroupDecorate::TARGETS..]
                .iter()
                .try_for_each(|&target| self.apply_group(inst, target, None))?,
            Op::GroupMemberDecorate => {
                args[view::GroupDecorate::TARGETS..]
                    .chunks(2)
                    .try_for_each(|pair| self.apply_group(inst, pair[0], Some(pair[1])))?;
            }
            Op::TypeForwardPointer => {
                let id = inst.as_type_forward_pointer().pointer_type();
                let pointer = self.global(inst, id)?;
                if !matches!(self.globals[pointer].op, Op::TypePointer | Op::TypeUntypedPointerKHR)
                {
                    return refuse(inst, format_args!("%{id} is not a pointer type"));
                }
                self.globals[pointer].forward = true;
            }
            op @ (Op::Source
            | Op::SourceContinued
            | Op::SourceExtension
            | Op::ModuleProcessed
            | Op::SamplerImageAddressingModeNV
            | Op::ConditionalCapabilityINTEL
            | Op::ConditionalExtensionINTEL) => {
                self.globals
                    .directives
                    .push(Directive { op, args: self.global_args::<0>(inst, 0)?.into_vec() });
            }
            _ => return refuse(inst, "it cannot stand outside a function"),
        }
        Ok(())
    }

    fn entry_point(&mut self, inst: spirv::Inst) -> Result {
        let conditional = inst.op() == Op::ConditionalEntryPointINTEL;
        let condition = conditional.then(|| self.global(inst, inst.arg(0))).transpose()?;
        let args = &inst.args()[usize::from(conditional)..];
        let rest = &args[view::EntryPoint::NAME..];
        let (name, interface) = rest.split_at(string_word_count(rest).unwrap_or(0));
        let entry = EntryPoint {
            model: ExecutionModel(args[view::EntryPoint::EXECUTION_MODEL]),
            function: self.global(inst, args[view::EntryPoint::FUNCTION])?,
            interface: interface.iter().map(|&id| self.global(inst, id)).collect::<Result<_>>()?,
            name: self.globals.add_words(name),
            condition,
        };
        self.globals.entry_points.push(entry);
        Ok(())
    }

    /// The index of the instruction that a name or a decoration is for.
    fn target(&self, inst: spirv::Inst, id: Id) -> Result<usize> {
        self.source
            .def_index(id)
            .map_or_else(|| refuse(inst, format_args!("%{id} is not defined")), Ok)
    }

    fn decoration(&mut self, inst: spirv::Inst, member: Option<u32>) -> Result {
        let (target, at) = match member {
            Some(_) => {
                (inst.as_member_decorate().structure_type(), view::MemberDecorate::DECORATION)
            }
            None => (inst.as_decorate().target(), view::Decorate::DECORATION),
        };
        let args = self.global_args(inst, at + 1)?;
        self.annotate(
            inst,
            target,
            Annotation { member, kind: Decoration(inst.arg(at)), args, op: inst.op() },
        )
    }

    fn annotate(&mut self, inst: spirv::Inst, id: Id, annotation: Annotation) -> Result {
        let target = self.target(inst, id)?;
        match self.imported[target] {
            Imported::Global(global) => self.globals[global].annotations.push(annotation),
            _ => {
                self.annotated[target] = true;
                self.annotations.entry(target).or_default().push(annotation);
            }
        }
        Ok(())
    }

    /// For when all decorations have been read. `groups` are the indices of their instructions.
    pub(super) fn retire_groups(&mut self, groups: &[usize]) {
        // Groups may repeat a decoration, which plain instructions may not.
        let of_globals = self.globals.data.values_mut().map(|data| &mut data.annotations);
        for annotations in of_globals.chain(self.annotations.values_mut()) {
            let mut seen = FxHashSet::default();
            annotations.retain(|annotation| seen.insert(annotation.clone()));
        }
        // A non-semantic instruction may name a group, and gets an empty string in its place.
        let stand_in = self.globals.intern(Op::String, None, &[Value::Literal(0)]);
        groups.iter().for_each(|&group| self.imported[group] = Imported::Global(stand_in));
    }

    fn apply_group(&mut self, inst: spirv::Inst, target: Id, member: Option<u32>) -> Result {
        let group = self
            .annotations
            .get(&self.target(inst, inst.as_any_group_decorate().decoration_group())?)
            .cloned()
            .unwrap_or_default();
        let Some(rest) = self.group_budget.checked_sub(group.len()) else {
            return refuse(
                inst,
                format_args!("decoration groups expand past the limit of {MAX_DECORATIONS}"),
            );
        };
        self.group_budget = rest;
        // Validators let a group give these to anything, but not a plain decoration.
        let is_struct = self.source.def(target).is_some_and(|def| def.op() == Op::TypeStruct);
        let has_meaning = |annotation: &&Annotation| match annotation.kind {
            Decoration::RowMajor | Decoration::ColMajor | Decoration::MatrixStride => {
                member.is_some()
            }
            Decoration::Block | Decoration::BufferBlock | Decoration::CPacked => is_struct,
            Decoration::GLSLShared | Decoration::GLSLPacked => is_struct,
            _ => true,
        };
        group
            .iter()
            .filter(has_meaning)
            .try_for_each(|annotation| self.annotate(inst, target, annotation.for_member(member)))
    }
}
