//! Splits a module into parts that must be linked again.

use crate::Choices;
use spirula_spirv::binary::push_string;
use spirula_spirv::{
    BuiltIn, Capability, Decoration, Id, Inst, LinkageType, Module, Op, ShaderDebug,
};
use std::collections::{BTreeMap, BTreeSet};

/// Deals the functions and global variables of a valid module out to `count` modules. Each exports
/// its own, imports those that it uses, and has only the types and constants that it needs. The
/// first has the entry points, whose interfaces lack what only the others use.
pub fn split(words: &[u32], count: u32, choices: &mut Choices) -> Vec<Vec<u32>> {
    let module = Module::parse(words).expect("the module is valid");
    let whole = Whole::new(&module, count, choices);
    (0..count).map(|part| whole.write(part)).collect()
}

struct Whole<'a> {
    module: &'a Module<'a>,
    /// The instructions of each function.
    bodies: BTreeMap<Id, Vec<Inst<'a>>>,
    /// By instruction: the function that it is in, or 0.
    parents: Vec<Id>,
    /// The part that defines each function and variable. The module's own imports have none.
    owners: BTreeMap<Id, u32>,
    entry_points: BTreeSet<Id>,
}

fn is_linkage(inst: Inst) -> bool {
    inst.op() == Op::Decorate && inst.arg(1) == Decoration::LinkageAttributes.0
}

fn uses(inst: Inst) -> impl Iterator<Item = Id> {
    inst.id_operands().chain([inst.type_id()])
}

fn push(words: &mut Vec<u32>, op: Op, operands: &[u32]) {
    words.push((operands.len() as u32 + 1) << 16 | op as u32);
    words.extend(operands);
}

impl<'a> Whole<'a> {
    fn new(module: &'a Module<'a>, count: u32, choices: &mut Choices) -> Self {
        let entries = module.insts().filter(|inst| inst.op() == Op::EntryPoint);
        let entry_points: BTreeSet<Id> = entries.map(|inst| inst.arg(1)).collect();
        let is_import =
            |inst: &Inst| is_linkage(*inst) && inst.args().ends_with(&[LinkageType::Import.0]);
        let imports: BTreeSet<Id> = module.insts().filter(is_import).map(|it| it.arg(0)).collect();
        let (mut bodies, mut owners) = (BTreeMap::<Id, Vec<Inst>>::new(), BTreeMap::new());
        let (mut parents, mut function) = (Vec::new(), 0);
        for inst in module.insts() {
            let id = inst.result_id();
            let is_symbol = function == 0 && matches!(inst.op(), Op::Function | Op::Variable);
            if is_symbol && !imports.contains(&id) {
                owners
                    .insert(id, if entry_points.contains(&id) { 0 } else { choices.below(count) });
            }
            if inst.op() == Op::Function {
                function = id;
            }
            parents.push(function);
            if function != 0 {
                bodies.entry(function).or_default().push(inst);
            }
            if inst.op() == Op::FunctionEnd {
                function = 0;
            }
        }
        Whole { module, bodies, parents, owners, entry_points }
    }

    fn is_foreign(&self, id: Id, part: u32) -> bool {
        self.owners.get(&id).is_some_and(|&owner| owner != part)
    }

    /// Whether `inst` belongs in a part that has the function around it.
    fn is_shown(&self, inst: Inst, part: u32) -> bool {
        matches!(inst.op(), Op::Function | Op::FunctionParameter | Op::FunctionEnd)
            || !self.is_foreign(self.parents[inst.index()], part)
    }

    fn interface(&self, entry: Inst, part: u32) -> Vec<Id> {
        let used = |by_part: bool| -> BTreeSet<Id> {
            let bodies =
                self.bodies.iter().filter(|(id, _)| self.is_foreign(**id, part) != by_part);
            bodies.flat_map(|(_, body)| body).flat_map(|&inst| uses(inst)).collect()
        };
        let (here, elsewhere) = (used(true), used(false));
        entry
            .id_operands()
            .skip(1)
            .filter(|id| here.contains(id) || !elsewhere.contains(id))
            .collect()
    }

    /// The ids that a part defines.
    fn needed(&self, part: u32) -> BTreeSet<Id> {
        let own = self.owners.iter().filter(|(_, owner)| **owner == part);
        let mut pending: Vec<Id> = own.map(|(&id, _)| id).collect();
        for inst in self.module.insts() {
            let is_size = inst.args().ends_with(&[Decoration::BuiltIn.0, BuiltIn::WorkgroupSize.0]);
            match inst.op() {
                Op::String | Op::DecorationGroup => pending.push(inst.result_id()),
                Op::DecorateId => pending.extend(inst.id_operands().skip(1)),
                Op::EntryPoint if part == 0 => pending.extend(self.interface(inst, part)),
                Op::ExecutionModeId if part == 0 => pending.extend(uses(inst)),
                Op::Decorate if part == 0 && is_size => pending.push(inst.arg(0)),
                _ => {}
            }
        }
        let mut needed = BTreeSet::new();
        while let Some(id) = pending.pop() {
            let Some(def) = self.module.def(id).filter(|_| needed.insert(id)) else { continue };
            if let Some(body) = self.bodies.get(&id) {
                let shown = body.iter().filter(|&&inst| self.is_shown(inst, part));
                pending.extend(shown.flat_map(|&inst| uses(inst).chain([inst.result_id()])));
            } else if self.is_foreign(id, part) {
                pending.push(def.type_id());
            } else {
                pending.extend(uses(def));
            }
        }
        needed
    }

    fn write(&self, part: u32) -> Vec<u32> {
        let needed = self.needed(part);
        let mut words = self.module.header.words().to_vec();
        push(&mut words, Op::Capability, &[Capability::Linkage.0]);
        let (mut has_linkage, mut kept_last) = (false, false);
        for inst in self.module.insts().filter(|inst| self.parents[inst.index()] == 0) {
            if inst.op().is_type() && !std::mem::replace(&mut has_linkage, true) {
                self.write_linkage(&mut words, part, &needed);
            }
            let length = words.len();
            let continues = inst.ext_inst().is_some_and(|(set, number)| {
                set.is_debug_info() && number == ShaderDebug::DebugSourceContinued.0
            });
            if !continues {
                self.write_global(&mut words, inst, part, &needed);
                kept_last = words.len() > length;
            } else if kept_last {
                words.extend(inst.words());
            }
        }
        let functions = self.bodies.iter().filter(|(id, _)| needed.contains(id));
        let mut functions = Vec::from_iter(functions);
        // Declarations come first.
        functions.sort_by_key(|(id, body)| (self.owners.get(id) == Some(&part), body[0].index()));
        for &inst in functions.into_iter().flat_map(|(_, body)| body) {
            if self.is_shown(inst, part) {
                words.extend(inst.words());
            }
        }
        words
    }

    fn write_linkage(&self, words: &mut Vec<u32>, part: u32, needed: &BTreeSet<Id>) {
        for (&id, &owner) in &self.owners {
            if needed.contains(&id) && !self.entry_points.contains(&id) {
                let mut operands = vec![id, Decoration::LinkageAttributes.0];
                push_string(&mut operands, format!("symbol{id}").as_bytes());
                operands.push(if owner == part {
                    LinkageType::Export.0
                } else {
                    LinkageType::Import.0
                });
                push(words, Op::Decorate, &operands);
            }
        }
    }

    fn write_global(&self, words: &mut Vec<u32>, inst: Inst, part: u32, needed: &BTreeSet<Id>) {
        let id = inst.result_id();
        match inst.op() {
            Op::EntryPoint | Op::ExecutionMode | Op::ExecutionModeId if part != 0 => {}
            Op::EntryPoint => {
                let before = inst.args().len() + 1 - inst.id_operands().count();
                let operands = [&inst.args()[..before], &self.interface(inst, part)].concat();
                push(words, Op::EntryPoint, &operands);
            }
            Op::GroupDecorate | Op::GroupMemberDecorate => {
                let width = if inst.op() == Op::GroupDecorate { 1 } else { 2 };
                let targets = inst.args()[1..].chunks(width).filter(|it| needed.contains(&it[0]));
                let operands = [inst.arg(0)].into_iter().chain(targets.flatten().copied());
                push(words, inst.op(), &Vec::from_iter(operands));
            }
            _ if is_linkage(inst) && self.owners.contains_key(&inst.arg(0)) => {}
            _ if id != 0 && !needed.contains(&id) => {}
            Op::Variable if self.is_foreign(id, part) => {
                push(words, Op::Variable, &[inst.type_id(), id, inst.arg(0)]);
            }
            _ if inst.id_operands().all(|id| needed.contains(&id)) => words.extend(inst.words()),
            _ => {}
        }
    }
}
