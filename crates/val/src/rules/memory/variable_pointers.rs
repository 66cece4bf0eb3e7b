//! What a variable pointer may point to: a logical pointer that is chosen while the shader runs.
//!
//! Pointers flow along the edges of one graph, through copies, chains, choices, calls and the
//! variables that hold them. A property of a pointer is then reachability from where it arises.

use super::chains::step;
use crate::prelude::*;
use crate::rules::functions::parameters;
use spirula_graph::{Digraph, EntitySet};

/// Nodes are instruction indices; after those comes one more for what each variable holds.
struct Flows<'a> {
    cx: &'a Cx<'a>,
    edges: Vec<(u32, u32)>,
    chosen: Vec<u32>,
    in_matrix: Vec<u32>,
}

pub(crate) fn check_module(cx: &Cx, report: &mut Report) {
    if !cx.has(Capability::VariablePointersStorageBuffer) || cx.options.relaxes_pointers() {
        return;
    }
    let mut flows = Flows { cx, edges: Vec::new(), chosen: Vec::new(), in_matrix: Vec::new() };
    cx.module.insts().for_each(|inst| flows.add(inst));
    let graph = Digraph::from_edges(2 * cx.module.inst_count(), flows.edges.iter().copied());
    let [chosen, in_matrix] = [flows.chosen, flows.in_matrix].map(|seeds| {
        let mut reached = EntitySet::default();
        seeds
            .into_iter()
            .for_each(|seed| graph.extend_post_order(seed, &mut reached, &mut Vec::new()));
        reached
    });
    let is_chosen = |id| cx.module.def_index(id).is_some_and(|at| chosen.contains(at as u32));
    for inst in cx.insts(cx.globals_end..cx.module.inst_count()) {
        if chosen.contains(inst.index() as u32) && inst.op() != Op::Function {
            report.add(inst, pointee(cx, inst, in_matrix.contains(inst.index() as u32)));
        }
        report.add(inst, user(cx, inst, is_chosen));
    }
}

fn is_logical_pointer(cx: &Cx, ty: Ty) -> bool {
    ty.storage_class().is_some_and(|class| cx.is_logical(class))
}

/// The pointers that a selection or a phi chooses from.
fn choices<'a>(inst: Inst<'a>) -> impl Iterator<Item = Id> + 'a {
    let (args, step) = match inst.op() {
        Op::Select => (&inst.args()[view::Select::IF_TRUE..], 1),
        Op::Phi => (inst.args(), 2),
        _ => (&[][..], 1),
    };
    args.iter().copied().step_by(step)
}

impl Flows<'_> {
    fn node(&self, id: Id) -> Option<u32> {
        Some(self.cx.module.def_index(id)? as u32)
    }

    fn content(&self, pointer: Id) -> Option<u32> {
        Some(self.node(self.cx.root(pointer))? + self.cx.module.inst_count() as u32)
    }

    fn flow(&mut self, from: Id, to: Option<u32>) {
        if is_logical_pointer(self.cx, self.cx.type_of(from)) {
            self.edges.extend(self.node(from).zip(to));
        }
    }

    fn add(&mut self, inst: Inst) {
        let (cx, own) = (self.cx, inst.index() as u32);
        match inst.op() {
            Op::Store => {
                self.flow(inst.as_store().object(), self.content(inst.as_store().pointer()))
            }
            Op::Variable => {
                self.flow(inst.arg(view::Variable::INITIALIZER), self.content(inst.result_id()))
            }
            Op::ReturnValue => {
                self.flow(inst.arg(0), cx.function_of(inst).and_then(|it| self.node(it.id)))
            }
            Op::FunctionCall => {
                let call = inst.as_function_call();
                let Some(callee) = cx.function_index(call.function()) else { return };
                for (&argument, parameter) in
                    call.arguments().iter().zip(parameters(cx, &cx.functions[callee as usize]))
                {
                    self.flow(argument, Some(parameter.index() as u32));
                }
            }
            _ => {}
        }
        if !is_logical_pointer(cx, cx.result_type(inst)) {
            return;
        }
        match inst.op() {
            Op::CopyObject | Op::FunctionCall => self.flow(inst.arg(0), Some(own)),
            Op::Load => self.edges.extend(self.content(inst.as_load().pointer()).zip(Some(own))),
            _ => choices(inst).for_each(|choice| self.flow(choice, Some(own))),
        }
        let chain = Chain::new(cx, inst);
        if let Some(chain) = chain {
            self.flow(chain.base, Some(own));
            let (mut ty, class) = (
                chain.base_type,
                StorageClass(cx.result_type(inst).arg(view::TypeAnyPointer::STORAGE_CLASS)),
            );
            for &index in chain.indexes {
                self.in_matrix.extend(ty.is_matrix().then_some(own));
                ty = step(cx, ty, index, class).unwrap_or(ty);
            }
        }
        if matches!(
            inst.op(),
            Op::Select | Op::Phi | Op::FunctionCall | Op::Load | Op::ConstantNull
        ) || chain.is_some_and(|chain| chain.element.is_some())
        {
            self.chosen.push(own);
        }
    }
}

/// The result of `inst` is a variable pointer.
fn pointee(cx: &Cx, inst: Inst, is_in_matrix: bool) -> Check {
    let pointee = cx.result_type(inst).pointee();
    let variables = choices(inst).filter_map(|id| Variable::with_id(cx, id));
    for ty in variables.map(|variable| variable.ty).chain([pointee]) {
        ensure!(
            !(ty.is_array() && ty.element().is_block()),
            "a variable pointer cannot point to an array of blocks"
        );
    }
    ensure!(
        !pointee.contains(Contains::MATRIX),
        "a variable pointer cannot point to something with a matrix in it"
    );
    ensure!(!is_in_matrix, "a variable pointer cannot point into a matrix");
    if !cx.has(Capability::VariablePointers) {
        let mut roots = choices(inst).filter_map(|id| Variable::with_id(cx, cx.root(id)));
        let first = roots.next().map(Variable::id);
        ensure!(
            roots.all(|root| Some(root.id()) == first),
            "without the capability VariablePointers, all choices must point into one buffer"
        );
    }
    Ok(())
}

fn user(cx: &Cx, inst: Inst, is_chosen: impl Fn(Id) -> bool) -> Check {
    match inst.op() {
        Op::ArrayLength | Op::UntypedArrayLengthKHR => {
            let pointer = inst.arg(usize::from(inst.op() != Op::ArrayLength));
            ensure!(
                !is_chosen(pointer),
                "the length of an array cannot be asked through a variable pointer"
            );
        }
        Op::Load | Op::Store if is_chosen(inst.as_access().pointer()) => {
            let object = if inst.op() == Op::Load {
                cx.result_type(inst)
            } else {
                cx.type_of(inst.as_store().object())
            };
            ensure!(
                !object.contains(Contains::MATRIX),
                "a matrix cannot be accessed through a variable pointer"
            );
        }
        _ => {}
    }
    Ok(())
}
