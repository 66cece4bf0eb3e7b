//! A debugger made of prints: each record prints what it says, and the trace is replayed.

use crate::editor::Editor;
use spirula_spirv::{ExtSet, Id, Inst, Module, Op, ShaderDebug as D, StorageClass};
use std::collections::{BTreeMap, BTreeSet};

/// A stop keeps its code from being flattened or removed, so sparse ones test other passes.
#[derive(Clone, Copy, Debug)]
pub enum Stops {
    BeforeOutputs,
    EveryLines(usize),
}

/// The tag of the prints that are stops. No event has it.
const STOP: u32 = u32::MAX;

pub fn kind(inst: Inst) -> Option<D> {
    inst.ext_inst().filter(|(set, _)| set.is_debug_info()).map(|(_, number)| D(number))
}

pub fn name(module: &Module, variable: Id) -> String {
    module.def(module.def(variable).unwrap().arg(2)).unwrap().string_arg(0)
}

fn code<'a>(module: &'a Module) -> impl Iterator<Item = Inst<'a>> {
    module.insts().skip_while(|inst| inst.op() != Op::Function)
}

pub fn add_stops(words: &[u32], stops: Stops) -> Vec<u32> {
    let module = Module::parse(words).unwrap();
    let (mut editor, mut lines, mut is_due) = (Editor::new(&module), 0, false);
    for inst in code(&module) {
        lines += usize::from(kind(inst) == Some(D::DebugLine));
        let is_output =
            || module.type_of(inst.arg(0)).unwrap().arg(0) == StorageClass::StorageBuffer.0;
        let is_stop = match stops {
            Stops::BeforeOutputs => inst.op() == Op::Store && is_output(),
            Stops::EveryLines(count) if kind(inst) == Some(D::DebugLine) => {
                is_due = lines % count == 0;
                false
            }
            Stops::EveryLines(_) => {
                matches!(inst.op(), Op::Load | Op::Store) && std::mem::take(&mut is_due)
            }
        };
        if is_stop {
            let number = editor.constant(inst.index() as u32);
            editor.print(STOP, number);
        }
        editor.code.extend(inst.words());
    }
    editor.finish()
}

/// A scalar of a source variable: the variable's description, and the indices.
type Scalar = (Id, Vec<u32>);

enum Event {
    /// With the inlined call that the variable belongs to; 0 for none.
    Assign(Id, Scalar),
    Stop(Id),
    /// A call that is not inlined starts, with these variables.
    Enter(Vec<Id>),
}

/// For each invocation, its stops: the number, and the text of each scalar that is shown.
pub type Trace = BTreeMap<String, Vec<(String, BTreeMap<Scalar, String>)>>;

pub struct Watched {
    words: Vec<u32>,
    /// By the tag of their prints.
    events: Vec<Event>,
    is_source: bool,
}

struct Watcher<'a> {
    module: &'a Module<'a>,
    editor: Editor<'a>,
    events: Vec<Event>,
}

impl Watcher<'_> {
    fn print(&mut self, event: Event, scalar: Id) {
        self.editor.print(self.events.len() as u32, scalar);
        self.events.push(event);
    }

    fn assign(&mut self, call: Id, (variable, path): Scalar, ty: Id, value: Id) {
        let ty = self.module.def(ty).unwrap();
        let members = match ty.op() {
            Op::TypeVector | Op::TypeMatrix => vec![ty.arg(0); ty.arg(1) as usize],
            Op::TypeArray => vec![ty.arg(0); self.module.def(ty.arg(1)).unwrap().arg(0) as usize],
            Op::TypeStruct => ty.args().to_vec(),
            _ => return self.print(Event::Assign(call, (variable, path)), value),
        };
        for (ty, index) in members.into_iter().zip(0..) {
            let member = self.editor.value(Op::CompositeExtract, ty, &[value, index]);
            self.assign(call, (variable, [&path[..], &[index]].concat()), ty, member);
        }
    }

    fn subject(&self, record: Inst) -> Scalar {
        let index = |&id: &Id| self.module.def(id).unwrap().arg(0);
        (record.arg(2), record.args()[5..].iter().map(index).collect())
    }

    fn pointee(&self, pointer: Id) -> Id {
        self.module.type_of(pointer).unwrap().arg(1)
    }

    fn assign_from_memory(&mut self, call: Id, subject: Scalar, pointer: Id) {
        let ty = self.pointee(pointer);
        let value = self.editor.value(Op::Load, ty, &[pointer]);
        self.assign(call, subject, ty, value);
    }

    /// Whether a local variable belongs to `scope` or to a block around it.
    fn is_in_scope(&self, variable: Id, scope: Id) -> bool {
        let outer = |&scope: &Id| {
            let block = self.module.def(scope).filter(|&it| kind(it) == Some(D::DebugLexicalBlock));
            Some(block?.arg(5))
        };
        let home = self.module.def(variable).unwrap().arg(7);
        std::iter::successors(Some(scope), outer).any(|scope| scope == home)
    }
}

impl Watched {
    /// Of the source, only the variables in scope are shown.
    pub fn new(words: &[u32], is_source: bool) -> Watched {
        let module = Module::parse(words).unwrap();
        let mut watcher = Watcher { module: &module, editor: Editor::new(&module), events: vec![] };
        let is_private = |it: &Inst| {
            let is_private =
                |it: Inst| it.op() == Op::Variable && it.arg(0) == StorageClass::Private.0;
            kind(*it) == Some(D::DebugGlobalVariable)
                && module.def(it.arg(9)).is_some_and(is_private)
        };
        let privates: Vec<Inst> = module.insts().filter(is_private).collect();
        let (mut scope, mut call, mut declares) = (0, 0, Vec::new());
        for inst in code(&module) {
            watcher.editor.code.extend(inst.words());
            match kind(inst) {
                Some(D::DebugScope) => (scope, call) = (inst.arg(2), inst.arg(3)),
                Some(D::DebugFunctionDefinition) => {
                    let rest = module.insts().skip(inst.index());
                    let body = rest.take_while(|it| it.op() != Op::FunctionEnd);
                    let records = body.filter(|&it| kind(it) == Some(D::DebugValue));
                    let is_own = |&it: &Id| {
                        let home = module.def(module.def(it).unwrap().arg(7)).unwrap();
                        kind(home) != Some(D::DebugCompilationUnit)
                    };
                    let own = records.map(|it| it.arg(2)).filter(is_own).collect();
                    let zero = watcher.editor.constant(0);
                    watcher.print(Event::Enter(own), zero);
                }
                Some(D::DebugValue) => {
                    let ty = module.def(inst.arg(3)).unwrap().type_id();
                    watcher.assign(call, watcher.subject(inst), ty, inst.arg(3));
                }
                Some(D::DebugDeclare) => {
                    declares.push((call, inst));
                    // In a loop, its memory still has the value of the variable before it.
                    if is_source && module.def(inst.arg(3)).unwrap().op() == Op::Variable {
                        let nothing =
                            watcher.editor.value(Op::Undef, watcher.pointee(inst.arg(3)), &[]);
                        watcher.editor.store(inst.arg(3), nothing);
                    }
                }
                _ if inst.op() == Op::FunctionEnd => declares.clear(),
                _ if inst.ext_inst().is_some_and(|(set, _)| set == ExtSet::DebugPrintf) => {
                    for &(call, declare) in &declares {
                        if !is_source || watcher.is_in_scope(declare.arg(2), scope) {
                            watcher.assign_from_memory(
                                call,
                                watcher.subject(declare),
                                declare.arg(3),
                            );
                        }
                    }
                    for private in &privates {
                        watcher.assign_from_memory(
                            0,
                            (private.result_id(), vec![]),
                            private.arg(9),
                        );
                    }
                    watcher.print(Event::Stop(call), inst.arg(5));
                }
                _ => {}
            }
        }
        Watched { words: watcher.editor.finish(), events: watcher.events, is_source }
    }

    pub fn name(&self, variable: Id) -> String {
        name(&Module::parse(&self.words).unwrap(), variable)
    }

    pub fn run(&self, seed: u64) -> Trace {
        let mut options = spirula_exec::RunOptions::default();
        options.seed = seed;
        let printed = spirula_exec::run(&self.words, &options).unwrap().printed;
        let (mut trace, mut states) = (Trace::new(), BTreeMap::new());
        for line in &printed {
            let [lane, tag, text] = line.split(' ').collect::<Vec<_>>()[..] else {
                panic!("{line}")
            };
            let state: &mut BTreeMap<(Id, &Scalar), &str> = states.entry(lane).or_default();
            match self.events.get(tag.parse::<usize>().unwrap()) {
                Some(Event::Assign(call, scalar)) => _ = state.insert((*call, scalar), text),
                Some(Event::Enter(own)) => state.retain(|key, _| !own.contains(&key.1.0)),
                Some(Event::Stop(call)) => {
                    let shown = state.iter().filter(|(key, text)| {
                        (key.0 == *call || key.0 == 0) && **text != "undefined"
                    });
                    let shown =
                        shown.map(|(key, text)| (key.1.clone(), text.to_string())).collect();
                    trace.entry(lane.into()).or_default().push((text.into(), shown));
                    state.retain(|_, _| !self.is_source);
                }
                None => {}
            }
        }
        trace
    }
}

/// The variables of which both traces show something at one stop; or one that differs, and how.
pub fn compare(source: &Trace, optimized: &Trace) -> Result<BTreeSet<Id>, (Id, String)> {
    let numbers = |trace: &Trace| -> Vec<String> {
        trace.values().flatten().map(|stop| stop.0.clone()).collect()
    };
    assert_eq!(numbers(source), numbers(optimized), "the stops differ");
    let mut shown = BTreeSet::new();
    for ((stop, expected), (_, found)) in
        source.values().flatten().zip(optimized.values().flatten())
    {
        for (scalar @ (variable, path), expected) in expected {
            match found.get(scalar) {
                Some(found) if found == expected => _ = shown.insert(*variable),
                Some(found) => {
                    let fault = format!("{path:?} is {expected} at stop {stop}, but shows {found}");
                    return Err((*variable, fault));
                }
                None => {}
            }
        }
    }
    Ok(shown)
}
