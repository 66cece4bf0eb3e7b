//! Live ranges, and the registers that they need.
//!
//! Instructions are numbered in structured order. A value lives from its definition to its last use,
//! or to the end of a loop that uses it and does not define it. One interval per value keeps this
//! linear where sets per block are quadratic; it errs only upward, by counting a value that one arm
//! of a branch needs in the arms before it too.

use crate::Analyses;
use spirula_graph::SideMap;
use spirula_ir::{Block, Function, Globals, Inst, Shape, Type};
use spirula_spirv::Op;
use std::sync::Arc;

/// No value counts for more: a driver keeps a larger one in memory.
const MAX_REGISTERS_PER_VALUE: u32 = 64;
/// How many members of a type are looked at. Nested structs can have exponentially many.
const MAX_MEMBERS_SEEN: u32 = 64;

/// The 32-bit registers that an instruction's result takes: one per scalar, two if that has 64 bits,
/// and one for a pointer or a handle.
#[inline]
pub fn registers(f: &Function, g: &Globals, inst: Inst) -> u32 {
    let Some(ty) = f.ty(inst) else { return 0 };
    // Nearly every value is of 32-bit numbers, and needs no recursion.
    let (element, count) = g.components(ty);
    match g.scalar_width(element) {
        Some(32) if matches!(count, 1..=4) => count,
        _ => type_registers(g, ty, &mut MAX_MEMBERS_SEEN.clone()),
    }
}

/// `fuel` bounds both the work and the recursion.
fn type_registers(g: &Globals, ty: Type, fuel: &mut u32) -> u32 {
    let Some(rest) = fuel.checked_sub(1) else { return 1 };
    *fuel = rest;
    let count = match g.shape(ty) {
        Shape::Void => 0,
        Shape::Int { width, .. } | Shape::Float { width } => width.div_ceil(32),
        Shape::Vector { element, count } | Shape::Matrix { column: element, count } => {
            count.saturating_mul(type_registers(g, element, fuel))
        }
        Shape::Array { element, .. } => {
            g.member_count(ty).unwrap_or(1).saturating_mul(type_registers(g, element, fuel))
        }
        Shape::Struct { members } => {
            let members = members.iter().take(MAX_MEMBERS_SEEN as usize);
            members.map(|ty| type_registers(g, ty, fuel)).sum()
        }
        _ => 1,
    };
    count.min(MAX_REGISTERS_PER_VALUE)
}

/// From one instruction number up to, and without, another.
#[derive(Clone, Copy, Debug, Default)]
struct Interval {
    start: u32,
    end: u32,
}

/// A snapshot: values and blocks added later are never live and need nothing.
#[derive(Clone, Debug)]
pub struct Liveness {
    blocks: SideMap<Block, Interval>,
    /// The instructions after which the value is still needed.
    values: SideMap<Inst, Interval>,
}

impl Liveness {
    pub(crate) fn new(f: &Function) -> Liveness {
        let order = f.structured_order();
        let mut blocks: SideMap<Block, Interval> = SideMap::sized(f.block_limit());
        let mut values: SideMap<Inst, Interval> = SideMap::sized(f.inst_limit());
        // Number 0 defines the parameters, and each block's first number defines its phis.
        let mut next = 1;
        for &block in order.iter() {
            let start = next;
            for inst in f.insts(block) {
                next += u32::from(f.op(inst) != Op::Phi);
                let at = if f.op(inst) == Op::Phi { start } else { next };
                values[inst] = Interval { start: at, end: at };
            }
            next += 1;
            blocks[block] = Interval { start, end: next };
        }
        let mut this = Liveness { blocks, values };
        let mut open: Vec<Interval> = Vec::new();
        for &block in order.iter() {
            let own = this.blocks[block];
            while open.pop_if(|cycle| cycle.end <= own.start).is_some() {}
            let latches = f.preds(block).iter().map(|&pred| this.blocks[pred].end);
            if let Some(end) = latches.max().filter(|&end| end > own.start) {
                open.push(Interval { start: own.start, end });
            }
            for inst in f.insts(block).filter(|&inst| f.op(inst) != Op::Phi) {
                let at = this.values[inst].start;
                let defs = f.args(inst).iter().filter_map(|arg| arg.local());
                defs.for_each(|def| this.add_use(f, def, at, &open));
            }
            for phi in f.phis(block) {
                for (input, &pred) in f.args(phi).iter().zip(f.preds(block)) {
                    // An input on an edge out of a loop may be needed in any iteration.
                    let leaves = f.merge_of(block).is_some_and(|header| f.is_loop_header(header));
                    let at = this.blocks[pred].end.max(if leaves { own.start } else { 0 });
                    let around = &open[..open.partition_point(|cycle| cycle.start < at)];
                    input.local().into_iter().for_each(|def| this.add_use(f, def, at, around));
                }
            }
        }
        this
    }

    /// `open` lists the loops around the use, outermost first.
    #[inline]
    fn add_use(&mut self, f: &Function, def: Inst, at: u32, open: &[Interval]) {
        let range = &mut self.values[def];
        if range.end == range.start && f.op(def) == Op::Variable {
            // A variable needs no register before its first use.
            let start = open.first().map_or(at, |cycle| cycle.start) - 1;
            *range = Interval { start, end: start };
        }
        let entered = match open.last() {
            // Mostly a value is used in the loop that defines it.
            Some(innermost) if innermost.start > range.start => {
                open.get(open.partition_point(|cycle| cycle.start <= range.start))
            }
            _ => None,
        };
        range.end = range.end.max(entered.map_or(at, |cycle| cycle.end));
    }

    /// Whether a value from an earlier block is still needed when `block` starts.
    pub fn is_live_into(&self, value: Inst, block: Block) -> bool {
        self.values[value].end > self.blocks[block].start
    }
}

/// What a loop needs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LoopPressure {
    /// Registers that are live from one iteration to the next.
    pub carried: u32,
    /// The most registers that are live at once.
    pub peak: u32,
}

impl LoopPressure {
    /// For this loop fused with the next, where `more` registers now live through the first body too:
    /// the second loop's own phis, and what it needs from between the two.
    pub fn fused(self, second: LoopPressure, more: u32) -> LoopPressure {
        let carried = self.carried + more;
        let passing = |of: LoopPressure| of.peak.saturating_sub(of.carried);
        LoopPressure { carried, peak: carried + passing(self).max(passing(second)) }
    }
}

/// How many registers are live in each block. A snapshot, like [`Liveness`].
#[derive(Clone, Debug)]
pub struct Pressure {
    liveness: Arc<Liveness>,
    /// After each instruction number.
    live: Vec<u32>,
}

impl Pressure {
    /// In [`registers`].
    pub fn new(f: &Function, g: &Globals) -> Pressure {
        Pressure::weighted(f, |inst| registers(f, g, inst))
    }

    pub(crate) fn weighted(f: &Function, weight: impl Fn(Inst) -> u32) -> Pressure {
        let liveness = f.liveness();
        let end = f.blocks().map(|block| liveness.blocks[block].end).max().unwrap_or(0);
        let ranges = f.all_insts().map(|inst| (inst, liveness.values[inst]));
        let live = sum_ranges(Interval { start: 0, end }, ranges, weight);
        Pressure { liveness, live }
    }

    /// The most registers that are live at once anywhere in the function.
    pub fn peak(&self) -> u32 {
        self.live.iter().copied().max().unwrap_or(0)
    }

    /// See [`Liveness::is_live_into`].
    pub fn is_live_into(&self, value: Inst, block: Block) -> bool {
        self.liveness.is_live_into(value, block)
    }

    fn in_block(&self, block: Block) -> &[u32] {
        let Interval { start, end } = self.liveness.blocks[block];
        &self.live[start as usize..end as usize]
    }

    /// For a loop's blocks, the header first.
    pub fn of_loop(&self, blocks: &[Block]) -> LoopPressure {
        let mut live = blocks.iter().flat_map(|&block| self.in_block(block)).copied().peekable();
        LoopPressure { carried: live.peek().copied().unwrap_or(0), peak: live.max().unwrap_or(0) }
    }

    /// The peak of a loop from which a split has taken the values in `gone`: those that it no longer
    /// computes, and those from outside that it no longer needs.
    pub fn peak_without(&self, f: &Function, g: &Globals, blocks: &[Block], gone: &[Inst]) -> u32 {
        let extents = blocks.iter().map(|&block| self.liveness.blocks[block]);
        let start = extents.clone().map(|extent| extent.start).min().unwrap_or(0);
        let end = extents.clone().map(|extent| extent.end).max().unwrap_or(0);
        // What lives on after the loop takes its register in one half or the other.
        let ranges = gone.iter().map(|&inst| (inst, self.liveness.values[inst]));
        let freed = ranges.filter(|(_, range)| range.end <= end || range.start >= start);
        let freed = sum_ranges(Interval { start, end }, freed, |inst| registers(f, g, inst));
        let live = |at: u32| self.live[at as usize].saturating_sub(freed[(at - start) as usize]);
        extents.flat_map(|extent| extent.start..extent.end).map(live).max().unwrap_or(0)
    }
}

/// The registers that `ranges` take at each number of `window`.
fn sum_ranges(
    window: Interval,
    ranges: impl Iterator<Item = (Inst, Interval)>,
    weight: impl Fn(Inst) -> u32,
) -> Vec<u32> {
    let mut steps = vec![0u32; (window.end - window.start) as usize + 1];
    let slot = |at: u32| (at.clamp(window.start, window.end) - window.start) as usize;
    for (inst, range) in ranges.filter(|(_, range)| range.start < range.end) {
        let (weight, start, end) = (weight(inst), slot(range.start), slot(range.end));
        steps[start] = steps[start].wrapping_add(weight);
        steps[end] = steps[end].wrapping_sub(weight);
    }
    let mut sum = 0u32;
    for step in &mut steps {
        sum = sum.wrapping_add(*step);
        *step = sum;
    }
    steps
}
