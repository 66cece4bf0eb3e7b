//! Arm's data graphs: their types, inputs and outputs, entry points and debug names.

use crate::operation::*;
use rustc_hash::FxHashSet;

const TENSOR: Shape = of(Op::TypeTensorARM);

pub(crate) fn check_type(cx: &Cx, inst: Inst) -> Check {
    let graph = inst.as_type_graph();
    let (inputs, ports) = (graph.num_inputs() as usize, graph.in_out_types());
    ensure!(ports.len() > inputs, "a graph with {inputs} inputs needs their types and an output's");
    for &id in ports {
        let ty = cx.ty(id);
        ensure!(
            TENSOR.holds(if ty.is_array() { ty.element() } else { ty }),
            "%{id} must be a tensor type, or an array of tensors"
        );
    }
    Ok(())
}

/// What is known of the graph being read.
#[derive(Default)]
struct Ports {
    /// Whether it is an output, its index, and the element if one is named.
    used: FxHashSet<(bool, u64, Option<u64>)>,
    /// The ports of which any part is used.
    touched: FxHashSet<(bool, u64)>,
}

pub(crate) fn check_module(cx: &Cx, report: &mut Report) {
    if !cx.has(Capability::GraphARM) {
        return;
    }
    let (mut constants, mut names) = (FxHashSet::default(), FxHashSet::default());
    let (mut graph, mut ports) = (cx.ty(0), Ports::default());
    let mut previous = Op::Nop;
    let starts: Vec<_> = cx.module.insts().filter(|inst| inst.op() == Op::GraphARM).collect();
    for inst in cx.module.insts() {
        if let Some((set, number)) = inst.ext_inst().filter(|(set, _)| set.is_non_semantic()) {
            if set == ExtSet::GraphDebug {
                report.add(inst, check_debug(cx, inst, GraphDebug(number), &starts));
            }
            continue;
        }
        let it = operation!(cx, inst);
        let outcome = check_order(previous, inst.op()).and_then(|()| match inst.op() {
            Op::GraphConstantARM => {
                ensure!(
                    constants.insert(it.arg(0)),
                    "two graph constants have the id {}",
                    it.arg(0)
                );
                it.returns(TENSOR)
            }
            Op::GraphEntryPointARM => {
                let name = inst.as_graph_entry_point().name();
                ensure!(names.insert(name.clone()), "two graph entry points are named {name:?}");
                check_entry_point(&it)
            }
            Op::GraphARM => {
                (graph, ports) = (it.result, Ports::default());
                it.returns(of(Op::TypeGraphARM))
            }
            Op::GraphInputARM | Op::GraphSetOutputARM => check_port(&it, graph, &mut ports),
            _ => Ok(()),
        });
        report.add(inst, outcome);
        previous = inst.op();
    }
    if names.is_empty() && !cx.has(Capability::Linkage) {
        report.push(fault!("a module with the capability GraphARM needs an OpGraphEntryPointARM"));
    }
}

/// A graph's body is its inputs, its operations, then its outputs.
fn check_order(previous: Op, op: Op) -> Check {
    use Op::*;
    ensure!(
        op != GraphInputARM || matches!(previous, GraphARM | GraphInputARM),
        "a graph's inputs must come first in it"
    );
    ensure!(
        previous != GraphSetOutputARM || matches!(op, GraphSetOutputARM | GraphEndARM),
        "a graph's outputs must be set last in it"
    );
    ensure!(op != GraphEndARM || previous == GraphSetOutputARM, "a graph must set an output");
    Ok(())
}

fn check_entry_point(it: &Operation) -> Check {
    ensure!(it.cx.op_of(it.arg(0)) == Op::GraphARM, "%{} is not a graph", it.arg(0));
    let ports = it.ty(0).args().get(view::TypeGraph::IN_OUT_TYPES..).unwrap_or(&[]);
    let interface = it.inst.id_operands().skip(1);
    ensure!(
        interface.clone().count() == ports.len(),
        "the interface must list {} variables, for the graph's inputs and outputs",
        ports.len()
    );
    for (id, &port) in interface.zip(ports) {
        let pointer = it.cx.type_of(id);
        ensure!(
            it.cx.op_of(id) == Op::Variable
                && pointer.storage_class() == Some(StorageClass::UniformConstant),
            "%{id} must be a variable in UniformConstant"
        );
        ensure!(
            pointer.pointee().id() == port,
            "%{id} must hold a %{port}, as the graph's type says"
        );
    }
    Ok(())
}

fn check_port(it: &Operation, graph: Ty, ports: &mut Ports) -> Check {
    let (cx, is_output) = (it.cx, it.op() == Op::GraphSetOutputARM);
    let (at, value, what, vuid) = match is_output {
        true => (1, it.ty(0), "output", standalone!("OpGraphSetOutputARM-09932")),
        false => (0, it.result, "input", standalone!("OpGraphInputARM-09931")),
    };
    it.rest(at, I32)?;
    ensure!(
        !cx.is_vulkan() || it.args[at..].iter().all(|&id| cx.is_constant(id)),
        [vuid] "the indexes must come from constant instructions"
    );
    let types = graph
        .args()
        .get(view::TypeGraph::IN_OUT_TYPES..)
        .and_then(|all| all.split_at_checked(graph.arg(view::TypeGraph::NUM_INPUTS) as usize));
    let (Some((inputs, outputs)), Some(index)) = (types, cx.int_constant(it.arg(at))) else {
        return Ok(());
    };
    let Some(&port) = if is_output { outputs } else { inputs }.get(index as usize) else {
        bail!("the graph has no {what} {index}")
    };
    let (mut port, mut element) = (cx.ty(port), None);
    if let Some(&id) = it.args.get(at + 1) {
        ensure!(port.is_array(), "{what} {index} is not an array, so it has no elements");
        element = cx.int_constant(id);
        if let Some((element, length)) = element.zip(port.array_length()) {
            ensure!(
                element < length,
                "{what} {index} has {length} elements, so no element {element}"
            );
        }
        port = port.element();
    }
    ensure!(value == port, "the graph's type gives {port} for {what} {index}, not {value}");
    let is_whole = it.args.len() == at + 1;
    let is_first = ports.touched.insert((is_output, index));
    let overlaps = ports.used.contains(&(is_output, index, None))
        || (is_whole && !is_first)
        || ((is_whole || element.is_some()) && !ports.used.insert((is_output, index, element)));
    ensure!(!overlaps, "{what} {index} is used twice");
    Ok(())
}

/// NonSemantic.Graph.DebugInfo. `graphs` has every `OpGraphARM`, in order.
fn check_debug(cx: &Cx, inst: Inst, op: GraphDebug, graphs: &[Inst]) -> Check {
    let it = operation!(cx, inst);
    if op.info().is_none() {
        return Ok(());
    }
    it.returns(VOID)?;
    ensure!(cx.op_of(it.arg(1)) == Op::String, "Name must be an OpString");
    match op {
        GraphDebug::DebugGraph => {
            ensure!(cx.op_of(it.arg(0)) == Op::GraphARM, "Graph must be an OpGraphARM");
        }
        GraphDebug::DebugOperation => {
            let wanted = Some((ExtSet::GraphDebug, GraphDebug::DebugGraph.0));
            let Some(described) = cx.def(it.arg(0)).filter(|def| def.ext_inst() == wanted) else {
                bail!("%{} must be a DebugGraph", it.arg(0))
            };
            ensure!(it.args.len() > 2, "an operation needs at least one instruction");
            for &id in &it.args[2..] {
                let before =
                    graphs.partition_point(|graph| Some(graph.index()) < cx.module.def_index(id));
                ensure!(
                    graphs[..before].last().map(|graph| graph.result_id())
                        == Some(described.arg(view::ExtInst::OPERANDS)),
                    "%{id} must be an instruction of the graph that DebugGraph describes"
                );
            }
        }
        _ => {
            let (ty, has_index) = (it.ty(0), it.args.len() > 2);
            let is_group = (ty.is_array() && TENSOR.holds(ty.element()))
                || (ty.is_struct() && ty.members().all(|member| TENSOR.holds(member)));
            ensure!(
                is_group || TENSOR.holds(ty),
                "Tensor must be a tensor, or a composite of them"
            );
            ensure!(has_index == is_group, "Index is given exactly when Tensor is a composite");
            it.operand(2, U32.constant())?;
        }
    }
    Ok(())
}
