//! Writes the [`Trace`] of a run, and notes what led to its failure.

use super::{Machine, Subgroup};
use crate::address::Address;
use crate::inputs::Inputs;
use crate::overrides::{Space, Spot};
use crate::program::registers::{Mask, Registers, lanes};
use crate::program::{
    Action, Arg, Bound, Cooperative, ImageAccess, Index, Move, Operation, Port, PortKey, Program,
    Slot,
};
use crate::stage::Outputs;
use crate::trace::{Decision, Kind, Knob, NodeId, Operand, Test, Trace, Want};
use crate::types::{Shape, byte_size};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirula_scalar::{Scalar, Type};
use spirula_spirv::{BuiltIn, Op, StorageClass};

/// Once a trace has this many nodes, a step adds more only on its first few visits. Its slots then
/// keep the nodes of an earlier visit, which mostly depend on the same inputs.
const FREE_NODES: usize = 8_000;
const RECORDED_VISITS: u32 = 24;
const MAX_NODES: usize = 150_000;

/// Of a longer operand or result, only the start is followed.
const MAX_COMPONENTS: u32 = 16;

/// A runtime array mostly has at least this many elements.
const SAFE_INDICES: u64 = 256;

/// A trace, with what is needed only during and just after its run.
pub struct Recording {
    pub trace: Trace,
    /// The node that each slot holds.
    pub slots: Vec<NodeId>,
    /// By edge.
    pub taken: Vec<bool>,
    /// The nodes that were written to memory or that picked a place.
    pub effects: Vec<NodeId>,
    /// What would have kept the latest operation from going wrong.
    pub remedy: Option<Want>,
    /// By step: how often it ran, and when it last did.
    pub visits: Vec<(u32, u32)>,
    /// The steps so far.
    pub clock: u32,
    /// The invocation to follow.
    lane: u32,
    /// Whether the workgroup's id may be chosen.
    moves_group: bool,
    /// The latest condition that a knob flows into.
    guard: NodeId,
    knobs: FxHashMap<(Knob, Type), NodeId>,
    stored: FxHashMap<u64, NodeId>,
}

impl Recording {
    pub fn new(program: &Program, lane: u32, moves_group: bool) -> Recording {
        Recording {
            trace: Trace::new(),
            slots: vec![0; program.slots as usize],
            taken: vec![false; program.edges.len()],
            effects: Vec::new(),
            remedy: None,
            visits: vec![(0, 0); program.steps.len()],
            clock: 0,
            lane: lane % Mask::BITS,
            moves_group,
            guard: 0,
            knobs: FxHashMap::default(),
            stored: FxHashMap::default(),
        }
    }
}

/// One step that has just run.
struct Recorder<'a> {
    out: &'a mut Recording,
    program: &'a Program,
    inputs: &'a Inputs<'a>,
    registers: &'a Registers,
    mask: Mask,
    lane: u32,
    step: u32,
    inst: u32,
    /// Whether it adds nodes.
    is_new: bool,
}

impl Machine<'_, '_> {
    /// Comes after the step at `step` has run, or failed, in the lanes of `mask`.
    #[inline(never)]
    pub(super) fn record(&mut self, subgroup: &Subgroup, step: usize, mask: Mask, failed: bool) {
        let Some(out) = self.settings.recording.as_deref_mut() else { return };
        // Other subgroups would mix their ids into the values of the first.
        let (is_followed, is_first) = (subgroup.first == 0, out.clock == 0);
        out.clock = out.clock.saturating_add(1);
        let visits = out.visits[step].0.saturating_add(is_followed.into());
        out.visits[step] = (visits, out.clock);
        let size = out.trace.nodes.len();
        let has_room = size < FREE_NODES || (visits <= RECORDED_VISITS && size < MAX_NODES);
        let up_to_wanted = mask & Mask::MAX >> (Mask::BITS - 1 - out.lane);
        let lane = up_to_wanted.checked_ilog2().unwrap_or(mask.trailing_zeros());
        let (program, inputs, registers) = (self.program, self.inputs, &subgroup.registers);
        let (action, inst) = (&program.steps[step].action, program.steps[step].inst);
        let (step, is_new) = (step as u32, is_followed && has_room);
        let mut recorder =
            Recorder { out, program, inputs, registers, mask, lane, step, inst, is_new };
        if is_first {
            program.inputs.iter().for_each(|port| recorder.port(port));
        }
        match failed {
            true => recorder.failure(action),
            false => recorder.action(action, is_followed),
        }
    }
}

impl Recorder<'_> {
    fn node(&self, slot: Slot) -> NodeId {
        self.out.slots[slot as usize]
    }

    fn operand(&mut self, slot: Slot, ty: Type) -> Operand {
        let (node, bits) = (self.node(slot), self.registers.get(slot, self.lane));
        let known = &self.out.trace[node];
        if known.kind != Kind::Fixed || bits == known.defined.then_some(known.bits) {
            return Operand { node, ty };
        }
        let node = self.out.trace.add(Kind::Fixed, ty, bits, 0, &[]);
        self.out.slots[slot as usize] = node;
        Operand { node, ty }
    }

    /// The components of all `args`, one after the other.
    fn operands(&mut self, args: impl IntoIterator<Item = Arg>) -> SmallVec<[Operand; 8]> {
        let mut all = SmallVec::new();
        for arg in args {
            let components = 0..arg.len.min(MAX_COMPONENTS);
            all.extend(components.map(|at| self.operand(arg.slot + at, arg.ty)));
        }
        all
    }

    fn set(&mut self, slot: Slot, ty: Type, kind: Kind, operands: &[Operand]) {
        let bits = self.registers.get(slot, self.lane);
        self.out.slots[slot as usize] = self.out.trace.add(kind, ty, bits, self.inst, operands);
    }

    fn knob(&mut self, spot: Spot, shift: u32, around: u32, value: Scalar) -> Operand {
        let (knob, out) = (Knob::Input { spot, shift, around }, &mut *self.out);
        let node =
            *out.knobs.entry((knob, value.ty)).or_insert_with(|| out.trace.add_knob(knob, value));
        Operand { node, ty: value.ty }
    }

    fn effect(&mut self, slot: Slot) {
        let node = self.node(slot);
        self.out.effects.extend((self.is_new && node != 0).then_some(node));
    }

    fn port(&mut self, port: &Port) {
        let ty = self.program.types[port.ty].scalar;
        let value = Scalar::new(ty, self.registers.raw(port.slot, self.lane));
        let group = |axis: u32| Spot::new(Space::Group, axis.into(), 0);
        let node = match (port.key, self.inputs.spot_of_port(self.program, port)) {
            (_, Some(spot)) => self.knob(spot, 0, 0, value).node,
            _ if !self.out.moves_group => return,
            (PortKey::BuiltIn(BuiltIn::WorkgroupId, axis), _) => {
                self.knob(group(axis), 0, 0, value).node
            }
            (PortKey::BuiltIn(BuiltIn::GlobalInvocationId, axis), _) => {
                let size = u64::from(self.inputs.workgroup_size(self.program)[axis as usize % 3]);
                let id = self.knob(group(axis), 0, 0, Scalar::new(ty, value.bits / size));
                let mut add = |kind, bits, operands: &[Operand]| Operand {
                    node: self.out.trace.add(kind, ty, Some(bits), 0, operands),
                    ty,
                };
                let local = value.bits % size;
                let factors = [id, add(Kind::Fixed, size, &[])];
                let start = add(Kind::Map(Op::IMul, 0), value.bits - local, &factors);
                let terms = [start, add(Kind::Fixed, local, &[])];
                add(Kind::Map(Op::IAdd, 0), value.bits, &terms).node
            }
            _ => return,
        };
        self.out.slots[port.slot as usize] = node;
    }

    fn action(&mut self, action: &Action, is_followed: bool) {
        let address = |slot| self.registers.raw(slot, self.lane);
        match *action {
            Action::Jump { edge } => self.cross(edge, is_followed),
            Action::Branch { condition, edges } => {
                self.decision(condition, Type::Bool);
                let taken = self.registers.true_lanes(condition, self.mask);
                let ways = [(edges[0], taken), (edges[1], self.mask & !taken)];
                self.cross_all(ways.into_iter().filter(|way| way.1 != 0), is_followed);
            }
            Action::Switch { selector, edge, ref cases } => {
                self.decision(selector, Type::I32);
                let registers = self.registers;
                let way = |lane| {
                    let case = cases.binary_search_by_key(&registers.raw(selector, lane), |c| c.0);
                    (case.map_or(edge, |at| cases[at].1), 1 << lane)
                };
                self.cross_all(lanes(self.mask).map(way), is_followed);
            }
            Action::Chain { to, base, ref indices, .. } => self.chain(to, base, indices),
            _ if !is_followed => {}
            Action::Copy(assignment) => self.copy(assignment),
            Action::Forget { to, len } => self.out.slots[to as usize..][..len as usize].fill(0),
            Action::LoadLocal { to, pointer, len } => {
                self.copy(Move { to, from: address(pointer) as Slot, len });
                self.effect(pointer);
            }
            Action::StoreLocal { from, pointer, len } => {
                self.copy(Move { to: address(pointer) as Slot, from, len });
                self.effect(pointer);
            }
            _ if self.is_new => self.computation(action),
            _ => {}
        }
    }

    fn computation(&mut self, action: &Action) {
        match *action {
            Action::Map(ref operation, _) | Action::Select(ref operation) => {
                let (to, kind) = (operation.to, Kind::Map(operation.op, operation.literal));
                for component in 0..to.len.min(MAX_COMPONENTS) {
                    let one = |arg: &Arg| Arg { slot: arg.at(component), len: 1, ..*arg };
                    let operands = self.operands(operation.args.iter().map(one));
                    self.set(to.slot + component, to.ty, kind, &operands);
                }
            }
            Action::Whole(ref operation) => {
                let Operation { op, literal, to, ref args } = *operation;
                let lens = [0, 1, 2].map(|at| args.get(at).map_or(0, |arg| arg.len as u8));
                let len = to.len as u8;
                self.result(operation, |component| Kind::Whole {
                    op,
                    literal,
                    component,
                    len,
                    lens,
                });
            }
            Action::Pair(ref operation, _)
            | Action::Component(ref operation)
            | Action::Group(ref operation) => self.result(operation, |_| Kind::Opaque),
            Action::CastPointer(ref operation) => {
                self.copy(Move { to: operation.to.slot, from: operation.arg(0).slot, len: 1 })
            }
            Action::Signal(ref signal) => {
                let program = self.program;
                let emitted =
                    program.outputs.iter().filter(|_| program.stage.outputs == Outputs::Emitted);
                emitted.for_each(|port| self.effect(port.slot));
                signal.operands.iter().for_each(|operand| self.effect(operand.1));
                signal.replies.iter().for_each(|reply| self.out.slots[reply.0 as usize] = 0);
            }
            Action::Cooperative(ref work) => {
                if let Cooperative::Load(matrix, storage) | Cooperative::Store(matrix, storage) =
                    **work
                {
                    let slots = [storage.pointer, storage.stride.slot, matrix.arg.slot];
                    slots.into_iter().for_each(|slot| self.effect(slot));
                }
            }
            Action::Atomic { ref operation, .. } | Action::RayQuery(ref operation) => {
                operation.args.iter().for_each(|arg| self.effect(arg.slot));
                self.result(operation, |_| Kind::Opaque);
            }
            Action::LoadHandles { pointer, .. } => self.effect(pointer),
            Action::Load { to, pointer, ref scalars } => {
                for (slot, &(offset, ty)) in (to..).zip(scalars.iter()).take(FREE_NODES) {
                    self.load(slot, ty, pointer, offset);
                }
            }
            Action::Store { from, pointer, ref scalars } => {
                self.effect(pointer);
                for (slot, &(offset, _)) in (from..).zip(scalars.iter()) {
                    let address = self.registers.raw(pointer, self.lane).wrapping_add(offset);
                    let private = self.private(address);
                    self.out.stored.insert(private.unwrap_or(address), self.node(slot));
                    if private.is_none() {
                        self.effect(slot);
                    }
                }
            }
            Action::Image(ref access) => self.image(access),
            _ => {}
        }
    }

    /// Makes each component of the result depend on all operands.
    fn result(&mut self, operation: &Operation, kind: impl Fn(u8) -> Kind) {
        let (to, operands) = (operation.to, self.operands(operation.args.iter().copied()));
        for component in (0..to.len.min(MAX_COMPONENTS)).filter(|_| to.slot != 0) {
            self.set(to.slot + component, to.ty, kind(component as u8), &operands);
        }
    }

    fn copy(&mut self, Move { to, from, len }: Move) {
        let is_constant = len == 1 && self.out.trace[self.node(from)].kind == Kind::Fixed;
        if is_constant && self.is_new && self.out.guard != 0 {
            let guard = Operand { node: self.out.guard, ty: Type::Bool };
            return self.set(to, Type::I64, Kind::Guarded, &[guard]);
        }
        self.out.slots.copy_within(from as usize..(from + len) as usize, to as usize);
    }

    fn cross(&mut self, edge: u32, is_followed: bool) {
        self.out.taken[edge as usize] = true;
        let moves = self.program.edges[edge as usize].moves.iter().filter(|_| is_followed);
        moves.for_each(|&one| self.copy(one));
    }

    fn cross_all(&mut self, ways: impl Iterator<Item = (u32, Mask)>, is_followed: bool) {
        for (edge, mask) in ways {
            self.cross(edge, is_followed && mask >> self.lane & 1 != 0);
        }
    }

    fn decision(&mut self, slot: Slot, ty: Type) {
        if self.is_new {
            let node = self.operand(slot, ty).node;
            self.out.trace.decisions.push(Decision { step: self.step, node });
            if self.out.trace[node].steerable {
                self.out.guard = node;
            }
        }
    }

    fn chain(&mut self, to: Slot, base: Slot, indices: &[Index]) {
        if self.is_new {
            let base = Arg { slot: base, len: 1, ty: Type::I64 };
            let operands = self.operands(indices.iter().map(|index| index.value).chain([base]));
            self.set(to, Type::I64, Kind::Opaque, &operands);
        }
        let strays = self.registers.undefined(to) & !self.registers.undefined(base) & self.mask;
        let Some(lane) = lanes(strays).next() else { return };
        for index in indices {
            let count = match index.bound {
                Bound::Count(count) => count.into(),
                _ => SAFE_INDICES,
            };
            self.keep_below(index.value.slot, count, lane);
        }
    }

    /// Sets the remedy if `slot` is not below `count` in `lane`.
    fn keep_below(&mut self, slot: Slot, count: u64, lane: u32) {
        let node = self.node(slot);
        self.out.remedy = Some(match self.registers.get(slot, lane) {
            Some(index) if index < count => return,
            // The invocation that is followed has to stay as far below as it is behind this one.
            Some(index) => {
                let lead = index.saturating_sub(self.out.trace[node].bits);
                Want { node, test: Test::Below(count.saturating_sub(lead).max(1)) }
            }
            None => Want { node: self.out.trace.first_undefined(node), test: Test::Defined },
        });
    }

    /// For an address in a kernel's private variable, that of the first invocation.
    fn private(&self, address: u64) -> Option<u64> {
        let window = self.program.window_at(address)?;
        let start = address >> Address::WINDOW_SHIFT << Address::WINDOW_SHIFT;
        (window.class == StorageClass::Function).then(|| start + address % window.room())
    }

    fn load(&mut self, slot: Slot, ty: Type, pointer: Slot, offset: u64) {
        let address = self.registers.raw(pointer, self.lane).wrapping_add(offset);
        if let Some(&node) = self.out.stored.get(&self.private(address).unwrap_or(address)) {
            self.out.slots[slot as usize] = node;
            return self.effect(pointer);
        }
        let place = self.operand(pointer, Type::I64);
        match self.initial(address, Scalar::new(ty, self.registers.raw(slot, self.lane))) {
            Some(knob) => self.set(slot, ty, Kind::Read, &[knob, place]),
            None => self.set(slot, ty, Kind::Opaque, &[place]),
        }
    }

    /// The knob at `address`, if `value` is the made-up number there.
    fn initial(&mut self, address: u64, value: Scalar) -> Option<Operand> {
        let (word, shift) = (address & !3, 8 * (address & 3) as u32);
        let (spot, around) = (self.inputs.spot_of_word(word)?, self.inputs.word(word)?);
        let is_initial = u64::from(around >> shift) & value.ty.mask() == value.bits & 0xffff_ffff;
        let is_pointer = byte_size(value.ty) == 8
            && (self.inputs.scalar_at(address, |_, _| {}))
                .is_none_or(|(_, ty)| matches!(self.inputs.types[ty].shape, Shape::Pointer { .. }));
        (is_initial && !is_pointer).then(|| self.knob(spot, shift, around, value))
    }

    fn image(&mut self, access: &ImageAccess) {
        use Op::*;
        let (operation, optional) = (&access.operation, access.optional.iter().map(|one| one.1));
        let to = operation.to;
        let mut operands = self.operands(operation.args.iter().copied().chain(optional));
        let reads_texel = match operation.op {
            ImageWrite => return self.out.effects.extend(operands.iter().map(|used| used.node)),
            op => (ImageSampleImplicitLod..=ImageRead).contains(&op),
        };
        if !reads_texel || operands.is_empty() {
            return self.result(operation, |_| Kind::Opaque);
        }
        let handle = self.registers.raw(operation.arg(0).slot, self.lane);
        for component in 0..to.len.min(4) {
            let Some(spot) = self.inputs.spot_of_texel(handle, component) else { continue };
            let value = Scalar::new(to.ty, self.registers.raw(to.slot + component, self.lane));
            operands[0] = self.knob(spot, 0, 0, value);
            // A chosen texel is the same at all coordinates.
            let used = if self.inputs.chosen(|| Some(spot)).is_some() { 1 } else { operands.len() };
            self.set(to.slot + component, to.ty, Kind::Read, &operands[..used]);
        }
    }

    /// Notes the remedy for an action that has failed. That of a bad pointer is noted already.
    fn failure(&mut self, action: &Action) {
        match *action {
            Action::Map(ref operation, _) => {
                let divisor = operation.arg(1);
                let nodes = (0..divisor.len).map(|at| self.node(divisor.at(at)));
                let node = nodes.min_by_key(|&node| self.out.trace[node].bits).unwrap_or(0);
                self.out.remedy = Some(Want { node, test: Test::IsNot(0) });
            }
            Action::Branch { condition: slot, .. } | Action::Switch { selector: slot, .. } => {
                let node = self.out.trace.first_undefined(self.node(slot));
                self.out.remedy = Some(Want { node, test: Test::Defined });
            }
            Action::Component(ref operation) => {
                let index = operation.args.last().map_or(0, |index| index.slot);
                for lane in lanes(self.mask) {
                    self.keep_below(index, operation.arg(0).len.into(), lane);
                }
            }
            // Which index of a kernel's pointer is at fault is unknown; the largest is the likeliest.
            Action::CheckBounds { pointer, .. } => {
                let (trace, mut indices) = (&self.out.trace, Vec::new());
                let mut chain = self.node(pointer);
                while let (Kind::Opaque, [own @ .., base]) =
                    (trace[chain].kind, trace.operands(chain))
                {
                    indices
                        .extend(own.iter().map(|used| used.node).filter(|&it| trace[it].steerable));
                    chain = base.node;
                }
                let largest = indices.into_iter().max_by_key(|&node| trace[node].bits);
                let below = |node| Test::Below((trace[node].bits / 2).clamp(1, SAFE_INDICES));
                self.out.remedy = largest.map(|node| Want { node, test: below(node) });
            }
            Action::BadLength(slot, _) => {
                let node = self.node(slot);
                self.out.remedy = Some(match self.registers.get(slot, self.lane) {
                    None => {
                        Want { node: self.out.trace.first_undefined(node), test: Test::Defined }
                    }
                    Some(0) => Want { node, test: Test::IsNot(0) },
                    Some(_) => Want { node, test: Test::Below(SAFE_INDICES) },
                });
            }
            Action::Trap(_) => self.out.remedy = None,
            _ => {}
        }
    }
}
