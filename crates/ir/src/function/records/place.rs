//! Puts each `DebugValue` where its value can be shown.
//!
//! ```text
//! DebugValue x v                DebugValue x undefined
//! if (c) {                      if (c) {
//!   v = a * b             =>      v = a * b
//!   use(v)                        DebugValue x v
//! ```
//!
//! Everything is decided from the order in which the code is written, in one walk each way.

use super::{GONE, INDEXES, VALUE, VARIABLE};
use crate::{Args, At, Function, Global, Globals, Inst, Location, Traits, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirula_graph::SideMap;
use spirula_spirv::{Capability, Op, ShaderDebug};

/// Where a node is written. Positions count instructions and records alike.
#[derive(Clone, Copy, Default)]
struct Spot {
    position: u32,
    /// Equal for records that no instruction separates.
    gap: u32,
    /// Equal within a block until an instruction that runs for its effect.
    stretch: u32,
    /// The start of the innermost loop around it, and the end of the outermost; else 0.
    loop_start: u32,
    loop_end: u32,
}

/// A variable in one inlined call, and the indices of a member of it.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Part {
    variable: (Value, Option<Global>),
    path: SmallVec<[u64; 3]>,
}

/// The nearest record so far of each part, in a walk in either direction.
#[derive(Default)]
struct Nearest {
    /// The count of notes is the time. Records of exactly this part, and of it or anything in it.
    exact: FxHashMap<Part, (usize, Inst)>,
    within: FxHashMap<Part, (usize, Inst)>,
    notes: usize,
}

impl Part {
    /// Itself, and all that it is a member of.
    fn wholes(&self) -> impl Iterator<Item = Part> + '_ {
        (0..=self.path.len()).map(|length| Part { path: self.path[..length].into(), ..*self })
    }
}

impl Nearest {
    fn note(&mut self, part: Part, record: Inst) {
        self.notes += 1;
        self.within.extend(part.wholes().map(|whole| (whole, (self.notes, record))));
        self.exact.insert(part, (self.notes, record));
    }

    fn covering(&self, part: &Part) -> Option<(usize, Inst)> {
        part.wholes().filter_map(|whole| self.exact.get(&whole).copied()).max()
    }

    fn overlapping(&self, part: &Part) -> Option<Inst> {
        self.covering(part).max(self.within.get(part).copied()).map(|found| found.1)
    }
}

/// An `OpUndef` to end a value of type `ty`. If that type may have none, an integer says the same.
fn undefined(g: &mut Globals, ty: Type) -> Option<Value> {
    let traits = g.traits(ty);
    if traits.has(Traits::POINTER) {
        return None;
    }
    let small = [
        (Traits::INT8, Capability::Int8),
        (Traits::INT16, Capability::Int16),
        (Traits::FLOAT16, Capability::Float16),
    ];
    let is_storage_only =
        small.iter().any(|&(it, arithmetic)| traits.has(it) && !g.has_capability(arithmetic));
    let is_unusual = traits.has(Traits::OPAQUE.or(Traits::EXOTIC).or(Traits::RUNTIME_ARRAY));
    let has_none = is_storage_only || is_unusual || g.is_removed(ty) || g[ty].op == Op::TypeVoid;
    let ty = if has_none { g.int_type(32, false) } else { ty };
    Some(g.intern(Op::Undef, Some(ty), &[]).into())
}

impl Function {
    /// Makes each `DebugValue` name a value that is available where it stands, or none.
    pub fn settle_records(&mut self, g: &mut Globals) {
        if !self.has_records {
            return;
        }
        self.salvage_records(g);
        let (spots, records) = self.spots(g);
        let mut later = Nearest::default();
        // The definition that each delayed record has followed.
        let mut delayed: FxHashMap<Inst, Inst> = FxHashMap::default();
        let dominators = self.dominators();
        let precedes = |f: &Function, a: Inst, b: Inst| {
            spots[a].position < spots[b].position
                && dominators.dominates(f.block_of(a), f.block_of(b))
        };
        for &record in records.iter().rev() {
            let (part, is_exact) = self.part(g, record);
            let value = self.shown(record);
            if let Some(def) = value.local().filter(|&def| !precedes(self, def, record)) {
                let (from, to) = (spots[record], spots[def]);
                // Assignments that sank together are replayed in their order.
                let comes_after = |next: Inst| {
                    let moved_to = delayed.get(&next).map(|&def| spots[def]);
                    spots[next].position > to.position
                        || moved_to.is_some_and(|moved_to| {
                            (spots[next].stretch, moved_to.stretch) == (from.stretch, to.stretch)
                                && moved_to.position >= to.position
                        })
                };
                // In a loop that starts after the record, a later assignment could come around.
                let still_holds = precedes(self, record, def)
                    && to.loop_start <= from.position
                    && later.overlapping(&part).is_none_or(comes_after);
                if is_exact && still_holds {
                    delayed.insert(record, def);
                    let args = Args::from_slice(self.args(record));
                    self.insert_record(At::After(def), self.ty(record), &args, self.loc(record));
                }
                match is_exact && still_holds && from.stretch == to.stretch {
                    true => self.detach(record),
                    false => self.show(record, GONE),
                }
            }
            later.note(part, record);
        }
    }

    /// [`Function::settle_records`] for the last time: leaves only what tells a debugger something,
    /// in the form that export writes.
    pub fn finish_records(&mut self, g: &mut Globals) {
        if !self.has_records {
            return;
        }
        self.settle_records(g);
        let (spots, records) = self.spots(g);
        let has_value = |f: &Function, g: &Globals, record| {
            f.shown(record) != GONE && !g.is_undef(f.shown(record))
        };
        let (mut later, mut later_values) = (Nearest::default(), Nearest::default());
        let mut kept = Vec::new();
        for &record in records.iter().rev() {
            let ((part, is_exact), spot) = (self.part(g, record), spots[record]);
            let is_value = has_value(self, g, record);
            // A constant may be all that is ever seen of a step, so only an empty record goes.
            if !is_value && later.covering(&part).is_some_and(|it| spots[it.1].gap == spot.gap) {
                self.detach(record);
                continue;
            }
            let next_value = later_values.overlapping(&part);
            kept.push((record, next_value.is_some_and(|it| spots[it].position < spot.loop_end)));
            if is_value {
                later_values.note(part.clone(), record);
            }
            if is_exact {
                later.note(part, record);
            }
        }
        let mut earlier_values = Nearest::default();
        for (record, value_comes_around) in kept.into_iter().rev() {
            let (part, _) = self.part(g, record);
            if has_value(self, g, record) {
                earlier_values.note(part, record);
            } else if !value_comes_around && earlier_values.overlapping(&part).is_none() {
                // There is no value that it would have to end.
                self.detach(record);
                continue;
            }
            self.spell_out(g, record);
            self.join_line(g, record);
        }
    }

    /// The place of every node, and the `DebugValue`s in order.
    fn spots(&self, g: &Globals) -> (SideMap<Inst, Spot>, Vec<Inst>) {
        let order = self.layout(g.is_structured());
        let (mut starts, mut ends) = (SideMap::default(), SideMap::default());
        let mut position = 1;
        for &block in &order {
            starts[block] = position;
            position += self.nodes(block).count() as u32;
            ends[block] = position;
        }
        let (mut spots, mut records) = (SideMap::sized(self.inst_limit()), Vec::new());
        let (mut spot, mut loops) = (Spot::default(), Vec::<(u32, u32)>::new());
        for &block in &order {
            let start: u32 = starts[block];
            let latches = self.preds(block).iter().map(|&pred| ends[pred]);
            let end = latches.max().filter(|&end: &u32| end > start);
            loops.extend(end.map(|end| (start, end)));
            while loops.pop_if(|open| open.1 <= start).is_some() {}
            spot.loop_start = loops.last().map_or(0, |open| open.0);
            spot.loop_end = if loops.is_empty() { 0 } else { spot.loop_end.max(end.unwrap_or(0)) };
            for node in self.nodes(block) {
                spot.position += 1;
                spots[node] = spot;
                if !self.insts[node].record {
                    let is_void = self.ty(node).is_none_or(|ty| g[ty].op == Op::TypeVoid);
                    spot.gap += 1;
                    spot.stretch += u32::from(is_void || self.op(node) == Op::FunctionCall);
                } else if self.record_kind(node) == ShaderDebug::DebugValue {
                    records.push(node);
                }
            }
        }
        (spots, records)
    }

    /// The smallest known part that holds what a record is about, and whether it is just that.
    fn part(&self, g: &Globals, record: Inst) -> (Part, bool) {
        let indexes = self.args(record).get(INDEXES..).unwrap_or_default();
        let known = |&index: &Value| {
            index.literal().map(u64::from).or_else(|| g.int_value(self.current(index)))
        };
        let call = g.location(self.loc(record)).scope.and_then(|scope| scope.inlined_at);
        let path: SmallVec<_> = indexes.iter().map_while(known).collect();
        let is_exact = path.len() == indexes.len();
        (Part { variable: (self.arg(record, VARIABLE), call), path }, is_exact)
    }

    /// Indices and "undefined" stay literals until the end: a constant made earlier would be older
    /// than in a build without debug information, and age decides the order of operands.
    fn spell_out(&mut self, g: &mut Globals, record: Inst) {
        let mut args = Args::from_slice(self.args(record));
        for index in args.iter_mut().skip(INDEXES) {
            *index = index.literal().map_or(*index, |word| g.u32_constant(word));
        }
        args[VALUE] = match self.shown(record) {
            GONE => self.ty(record).and_then(|ty| undefined(g, ty)).unwrap_or(GONE),
            value => value,
        };
        self.set_record_args(record, &args);
    }

    /// A record that a pass made has the line of the variable's declaration. It takes that of the
    /// code before it, so that stepping does not jump there and back.
    fn join_line(&mut self, g: &mut Globals, record: Inst) {
        let Some(before) = self.insts[record].previous.filter(|_| self.insts[record].id == 0)
        else {
            return;
        };
        let (own, other) = (g.location(self.loc(record)), g.location(self.loc(before)));
        let call = |location: Location| location.scope.map(|scope| scope.inlined_at);
        if call(own) == call(other) {
            self.set_loc(record, g.intern_location(Location { scope: own.scope, ..other }));
        }
    }
}
