//! Cuts a module with many entry points down to what one of them needs.
//!
//! Decoding a program and making up its inputs take time in all declarations of the module. With
//! declarations of its own for each entry point, that would be quadratic.

use super::trial::Trial;
use super::{AFTER, BEFORE, Side};
use crate::VerifyOptions;
use crate::compile::globals;
use crate::report::Verification;
use rustc_hash::{FxHashMap, FxHashSet};
use spirula_spirv::binary::HEADER_WORDS;
use spirula_spirv::{BuiltIn, Class, Decoration, Id, Inst, Module, Op, view};

/// With fewer entry points, the whole module costs too little to be cut.
const FEWEST_ENTRIES: usize = 16;

pub(super) struct Slicer<'a> {
    module: &'a Module<'a>,
    /// The instructions that every slice has, by index.
    shared: Vec<usize>,
    /// The names, decorations, modes and forward declarations of each id, by index.
    about: FxHashMap<Id, Vec<usize>>,
}

struct Slice {
    words: Vec<u32>,
    /// The index of each instruction in the whole module.
    origins: Vec<usize>,
}

impl<'a> Slicer<'a> {
    /// `None` if it does not pay, or if a declaration bears on others in a way that is not followed here.
    pub fn new(module: &'a Module<'a>, entries: usize) -> Option<Slicer<'a>> {
        if entries < FEWEST_ENTRIES {
            return None;
        }
        let mut slicer = Slicer { module, shared: Vec::new(), about: FxHashMap::default() };
        for inst in globals(module) {
            let is_workgroup_size = || {
                inst.arg(view::Decorate::DECORATION) == Decoration::BuiltIn.0
                    && inst.arg(view::Decorate::PARAMETERS) == BuiltIn::WorkgroupSize.0
            };
            let list = match inst.op() {
                Op::DecorationGroup => return None,
                Op::Capability | Op::Extension | Op::MemoryModel => &mut slicer.shared,
                Op::Decorate if is_workgroup_size() => &mut slicer.shared,
                Op::Name | Op::MemberName | Op::TypeForwardPointer => slicer.about_target(inst),
                Op::ExecutionMode | Op::ExecutionModeId => slicer.about_target(inst),
                op if op.info().class == Class::Annotation => slicer.about_target(inst),
                op if op == Op::EntryPoint || op.info().class == Class::Debug => continue,
                _ if inst.result_id() != 0 => continue,
                _ => return None,
            };
            list.push(inst.index());
        }
        Some(slicer)
    }

    fn about_target(&mut self, inst: Inst) -> &mut Vec<usize> {
        self.about.entry(inst.arg(0)).or_default()
    }

    fn slice(&self, entry: Inst) -> Slice {
        let (module, mut kept) = (self.module, FxHashSet::default());
        let mut work = [&self.shared[..], &[entry.index()]].concat();
        while let Some(index) = work.pop() {
            if !kept.insert(index) {
                continue;
            }
            let inst = module.inst(index);
            let used = inst.id_operands().chain([inst.type_id()]);
            work.extend(used.filter_map(|id| module.def_index(id)));
            work.extend(self.about.get(&inst.result_id()).into_iter().flatten());
            if inst.op() == Op::Function {
                for at in index + 1..module.inst_count() {
                    work.push(at);
                    if module.inst(at).op() == Op::FunctionEnd {
                        break;
                    }
                }
            }
        }
        let mut origins: Vec<usize> = kept.into_iter().collect();
        origins.sort_unstable();
        let mut words = module.words()[..HEADER_WORDS].to_vec();
        origins.iter().for_each(|&index| words.extend(module.inst(index).words()));
        Slice { words, origins }
    }
}

/// The report with one more entry point, if its slices are found to be the same. Anything else is for
/// the whole modules to say: an option or the second module may name a resource that a slice lacks.
pub(super) fn confirm(
    slicers: &[Slicer; 2],
    pair: [Inst; 2],
    options: &VerifyOptions,
    entries: usize,
    report: &Verification,
) -> Option<Verification> {
    let [first, second] = [0, 1].map(|side| slicers[side].slice(pair[side]));
    let (before, after) = (Module::parse(&first.words).ok()?, Module::parse(&second.words).ok()?);
    let sides = [(&before, BEFORE), (&after, AFTER)].map(|(module, label)| {
        globals(module).find(|inst| inst.op() == Op::EntryPoint).map(|it| Side::alone(it, label))
    });
    let mut extended = Verification { unreached: Vec::new(), ..report.clone() };
    let finding = Trial::new(sides[0]?, sides[1]?, options).run(entries, &mut extended).ok()?;
    let mut regions = std::mem::replace(&mut extended.unreached, report.unreached.clone());
    for region in &mut regions {
        region.first_instruction = *first.origins.get(region.first_instruction as usize)? as u32;
    }
    extended.add_unreached(regions);
    finding.difference.is_none().then_some(extended)
}
