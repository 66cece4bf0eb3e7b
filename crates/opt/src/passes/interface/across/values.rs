//! Which outputs of a stage are constant, and which are equal.
//!
//! Each scalar gets the history of its stores. Two with the same history are equal wherever the next
//! stage can see them, and one with the same constant throughout is that constant.

use crate::passes::interface::dead_outputs::{has_own_outputs, is_plain_store};
use crate::prelude::*;
use crate::tools::global_pointers::in_order;
use spirula_analysis::Legality;
use spirula_analysis::interface::{Access, AccessKind, Interface, Leaf, Slot, StageVariable};
use spirula_spirv::{Capability, ExecutionModel};
use std::cell::LazyCell;

/// How many constructs and shuffles a scalar is followed through. Simplified code has two or three.
const MAX_STEPS: usize = 32;

/// A geometry shader has at most 256 vertices on most devices, so an unrolled one has no more stores
/// to a scalar. A longer history is given up, which bounds time and memory.
const MAX_WRITES: usize = 256;

/// What is known of one scalar.
#[derive(Clone, Copy)]
pub struct Known {
    pub constant: Option<u64>,
    /// The same for outputs that have the same value and qualifiers.
    pub class: usize,
    kind: (Op, Option<u32>),
}

/// By slot, and by whether it belongs to a patch: those may be numbered apart.
pub struct Values(FxHashMap<(Slot, bool), Known>);

fn key(leaf: &Leaf) -> (Slot, bool) {
    (leaf.slot, leaf.qualifiers.has(Decoration::Patch))
}

/// Signedness is left out, since it does not change the bits.
fn kind(g: &Globals, leaf: &Leaf) -> (Op, Option<u32>) {
    (g[leaf.ty].op, g.scalar_width(leaf.ty))
}

impl Values {
    /// For a module with one entry point.
    pub fn of(module: &Module, legality: &Legality) -> Values {
        let (g, outputs) = (&module.globals, Interface::outputs(module));
        let timeline = Timeline::new(module, legality);
        let (mut values, mut classes) = (FxHashMap::default(), FxHashMap::default());
        for (output, mut accesses) in outputs.variables.iter().zip(outputs.accesses_by_variable()) {
            accesses.retain(|access| access.kind != AccessKind::Load);
            accesses.sort_by_key(|access| timeline.moment(access));
            let histories = histories(module, legality, &timeline, output, &accesses);
            for (leaf, history) in output.leaves.iter().zip(histories) {
                if !history.is_exact || history.writes.is_empty() {
                    continue;
                }
                let (constant, kind, next) = (history.constant(), kind(g, leaf), classes.len());
                let identity = (history.writes, kind, leaf.qualifiers.without_capture());
                let class = *classes.entry(identity).or_insert(next);
                values.insert(key(leaf), Known { constant, class, kind });
            }
        }
        Values(values)
    }

    /// What an input of the next stage gets. Front ends let types differ; nothing is known then.
    pub fn for_input(&self, g: &Globals, leaf: &Leaf) -> Option<Known> {
        self.0.get(&key(leaf)).copied().filter(|known| known.kind == kind(g, leaf))
    }
}

/// Where a scalar comes from.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Source {
    Constant(u64),
    Part(Value, SmallVec<[u32; 4]>),
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Write {
    /// That of its [`Moment`]; `None` for an initializer.
    stretch: Option<u32>,
    vertex: Option<Value>,
    source: Source,
}

#[derive(Clone)]
struct History {
    writes: Vec<Write>,
    /// Whether `writes` is all that happens to it.
    is_exact: bool,
    is_always_written: bool,
}

impl History {
    /// An output that some path leaves unwritten is undefined there, but mostly reads as zero, and
    /// shaders come to rely on that. It does not count as constant.
    fn constant(&self) -> Option<u64> {
        let first = &self.writes.first()?.source;
        let is_steady = self.is_always_written && self.writes.iter().all(|it| it.source == *first);
        match first {
            Source::Constant(bits) if is_steady => Some(*bits),
            _ => None,
        }
    }
}

/// One for each leaf. `accesses` may all write, and are in the order of their moments.
fn histories(
    module: &Module,
    legality: &Legality,
    timeline: &Timeline,
    output: &StageVariable,
    accesses: &[&Access],
) -> Vec<History> {
    let g = &module.globals;
    let initializer = output.initializer;
    let is_followed = !(output.escapes || (output.is_arrayed && initializer.is_some()));
    let start = |leaf: &Leaf| History {
        writes: Vec::from_iter(initializer.map(|value| Write {
            stretch: None,
            vertex: None,
            source: source(None, g, value, &leaf.path),
        })),
        is_exact: is_followed && matches!(leaf.slot, Slot::Components { .. }),
        // Shared outputs are written behind guards, and lie in memory that nothing clears.
        is_always_written: initializer.is_some() || !has_own_outputs(output.stage),
    };
    let mut histories: Vec<History> = output.leaves.iter().map(start).collect();
    for &access in accesses {
        let (f, indices) =
            (&module.functions[access.function], output.within_vertex(&access.indices));
        let vertex = access.path.first().copied().filter(|_| output.is_arrayed);
        let is_exact = is_plain_store(module, legality, access)
            && !indices.contains(&None)
            && vertex.is_some() == output.is_arrayed;
        let stretch = timeline.moment(access).stretch;
        let is_certain = LazyCell::new(|| timeline.is_certain(module, access));
        for (number, leaf) in output.leaves_under(&access.indices) {
            let history = &mut histories[number];
            history.is_exact &= is_exact && history.writes.len() < MAX_WRITES;
            if let Some(rest) = leaf.path.get(indices.len()..).filter(|_| history.is_exact) {
                let source = source(Some(f), g, f.as_store(access.inst).object(), rest);
                history.writes.push(Write { stretch: Some(stretch), vertex, source });
                history.is_always_written = history.is_always_written || *is_certain;
            }
        }
    }
    histories
}

/// Follows the scalar at `path` in `value` back through the instructions that only arrange it.
fn source(f: Option<&Function>, g: &Globals, mut value: Value, path: &[u32]) -> Source {
    let mut path = SmallVec::from_slice(path);
    for _ in 0..MAX_STEPS {
        let step = match (g.constant(value), path.split_first()) {
            (Some(Constant::Scalar(bits)), _) => return Source::Constant(bits),
            (Some(Constant::Null), _) => return Source::Constant(0),
            (Some(Constant::Composite(members)), Some((&index, rest))) => {
                members.get(index as usize).map(|&member| (member, rest.into()))
            }
            (Some(Constant::Splat(member)), Some((_, rest))) => Some((member, rest.into())),
            _ => f.zip(value.local()).and_then(|(f, inst)| operand_at(f, g, inst, &path)),
        };
        let Some(step) = step else { break };
        (value, path) = step;
    }
    Source::Part(value, path)
}

/// The operand that holds the scalar at `path` of a result, and its path there.
fn operand_at(
    f: &Function,
    g: &Globals,
    inst: Inst,
    path: &[u32],
) -> Option<(Value, SmallVec<[u32; 4]>)> {
    let words = |literals: &[Value]| -> SmallVec<[u32; 4]> {
        literals.iter().map(|literal| literal.word()).collect()
    };
    let is_vector = g[f.ty(inst)?].op == Op::TypeVector;
    match (f.op(inst), f.args(inst), path) {
        // With `RelaxedPrecision` even a copy may round.
        _ if f.decor(inst) != Decor::NONE => None,
        (Op::CopyObject, &[value], _) => Some((value, path.into())),
        (Op::CompositeExtract, [whole, indices @ ..], _) => {
            Some((*whole, words(indices).into_iter().chain(path.iter().copied()).collect()))
        }
        (Op::CompositeInsert, [part, whole, indices @ ..], _) => Some(
            path.strip_prefix(&words(indices)[..])
                .map_or((*whole, path.into()), |rest| (*part, rest.into())),
        ),
        (Op::VectorShuffle, [first, second, lanes @ ..], &[lane]) => {
            lane_among(f, g, &[*first, *second], lanes.get(lane as usize)?.word())
        }
        (Op::CompositeConstruct, parts, &[lane]) if is_vector => lane_among(f, g, parts, lane),
        (Op::CompositeConstruct, members, [index, rest @ ..]) => {
            Some((*members.get(*index as usize)?, rest.into()))
        }
        _ => None,
    }
}

/// Finds a lane of scalars and vectors that are laid end to end.
fn lane_among(
    f: &Function,
    g: &Globals,
    parts: &[Value],
    mut lane: u32,
) -> Option<(Value, SmallVec<[u32; 4]>)> {
    for &part in parts {
        let (_, length) = g.components(f.type_of(g, part)?);
        if lane < length {
            return Some((part, (length > 1).then_some(lane).into_iter().collect()));
        }
        lane -= length;
    }
    None
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Moment {
    /// Numbers a run of instructions within which nothing sees the outputs: it has no branch, call,
    /// barrier or emitted vertex.
    stretch: u32,
    /// Rises along a block.
    tick: u32,
}

struct Timeline {
    /// By function.
    moments: Vec<SideMap<Inst, Moment>>,
    /// Where outputs are handed on, each with its function, dominators first.
    exits: Vec<(usize, Inst)>,
}

impl Timeline {
    fn new(module: &Module, legality: &Legality) -> Timeline {
        let (g, mut now) = (&module.globals, Moment::default());
        let mut timeline = Timeline { moments: Vec::new(), exits: Vec::new() };
        // A passthrough geometry shader emits its primitive when it returns, like the other stages.
        let emits_by_itself = |entry: &EntryPoint| {
            entry.model != ExecutionModel::Geometry
                || g.has_capability(Capability::GeometryShaderPassthroughNV)
        };
        for (position, f) in module.functions.iter().enumerate() {
            let ends_stage =
                g.entry_points.iter().any(|it| it.function == f.global && emits_by_itself(it));
            let mut moments = SideMap::default();
            for inst in in_order(f) {
                let op = f.op(inst);
                moments[inst] = now;
                now.tick += 1;
                if op.is_terminator() || (op != Op::Store && !legality.can_delete(f, g, inst)) {
                    now.stretch += 1;
                }
                if matches!(op, Op::EmitVertex | Op::EmitStreamVertex)
                    || (op == Op::Return && ends_stage)
                {
                    timeline.exits.push((position, inst));
                }
            }
            timeline.moments.push(moments);
        }
        timeline
    }

    fn moment(&self, access: &Access) -> Moment {
        self.moments[access.function][access.inst]
    }

    /// Whether every path to an exit passes the access.
    fn is_certain(&self, module: &Module, access: &Access) -> bool {
        let f = &module.functions[access.function];
        let (dominators, block) = (f.dominators(), f.block_of(access.inst));
        self.exits.iter().all(|&(function, exit)| {
            function == access.function
                && self.moment(access) < self.moments[function][exit]
                && dominators.dominates(block, f.block_of(exit))
        })
    }
}
