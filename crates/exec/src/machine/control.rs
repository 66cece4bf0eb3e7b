//! Branches and calls. Lanes that part wait at their blocks, and the lowest block runs next: see
//! [`crate::program::Block`].

use super::{Machine, Subgroup};
use crate::error::{Result, Stop};
use crate::program::registers::{Mask, lanes};
use crate::program::{Program, Slot, Turn};

#[derive(Clone, Copy, PartialEq, Eq)]
struct Frame {
    function: u32,
    /// The step after the call.
    resume_at: usize,
    callers: Mask,
    /// Where its part of the waiting list starts.
    first_waiting: usize,
}

pub struct Control {
    /// The next step, and the lanes that take it; none once the subgroup has finished.
    pub next: usize,
    pub mask: Mask,
    /// The lanes that have not been killed.
    pub live: Mask,
    frames: Vec<Frame>,
    /// Blocks with the lanes that wait for them; within a frame, descending.
    waiting: Vec<(Turn, Mask)>,
    /// Which functions have a frame.
    running: Vec<bool>,
}

impl Control {
    pub fn new(program: &Program, mask: Mask) -> Control {
        let running = vec![false; program.functions.len()];
        Control { next: 0, mask, live: mask, frames: Vec::new(), waiting: Vec::new(), running }
    }

    /// Whether both are at the same step, through the same calls.
    pub fn is_with(&self, other: &Control) -> bool {
        let call = |frame: &Frame| frame.resume_at;
        self.next == other.next && self.frames.iter().map(call).eq(other.frames.iter().map(call))
    }

    fn first_waiting(&self) -> usize {
        self.frames.last().map_or(0, |frame| frame.first_waiting)
    }

    fn wait(&mut self, turn: Turn, mask: Mask) {
        let first = self.first_waiting();
        let at = first + self.waiting[first..].partition_point(|&(other, _)| other > turn);
        match self.waiting.get_mut(at) {
            Some((other, lanes)) if *other == turn => *lanes |= mask,
            _ => self.waiting.insert(at, (turn, mask)),
        }
    }
}

impl Machine<'_, '_> {
    #[inline]
    fn enter(&mut self, control: &mut Control, number: u32, mask: Mask) -> Result<()> {
        let block = self.program.blocks[number as usize];
        (control.next, control.mask) = (block.first_step as usize, mask);
        self.outcome.executed += u64::from(block.instructions) * u64::from(mask.count_ones());
        self.outcome.reached[number as usize] = true;
        self.charge(block.cost.into())
    }

    /// Goes on with the lowest waiting block, or returns from the function if there is none.
    pub(super) fn advance(&mut self, subgroup: &mut Subgroup) -> Result<()> {
        let control = &mut subgroup.control;
        control.mask = 0;
        while let (0, Some(&frame)) = (control.mask, control.frames.last()) {
            if let Some(&(turn, mask)) = control.waiting[frame.first_waiting..].last() {
                control.waiting.pop();
                return self.enter(control, turn.block(), mask);
            }
            control.frames.pop();
            control.running[frame.function as usize] = false;
            if !control.frames.is_empty() {
                (control.next, control.mask) = (frame.resume_at, frame.callers & control.live);
            }
        }
        Ok(())
    }

    pub(super) fn call(&mut self, subgroup: &mut Subgroup, function: u32) -> Result<()> {
        let control = &mut subgroup.control;
        if std::mem::replace(&mut control.running[function as usize], true) {
            return Err(Stop::unsupported("recursion"));
        }
        let (resume_at, callers, first_waiting) =
            (control.next, control.mask, control.waiting.len());
        control.frames.push(Frame { function, resume_at, callers, first_waiting });
        self.enter(control, self.program.functions[function as usize], callers)
    }

    /// Moves the phis of an edge for some lanes, and returns its turn.
    #[inline]
    fn cross(&self, subgroup: &mut Subgroup, edge: u32, mask: Mask) -> Turn {
        let edge = &self.program.edges[edge as usize];
        edge.moves.iter().for_each(|&one| subgroup.registers.copy(one, mask));
        edge.turn
    }

    /// Sends all running lanes along one edge.
    #[inline]
    pub(super) fn jump(&mut self, subgroup: &mut Subgroup, edge: u32) -> Result<()> {
        let mask = subgroup.control.mask;
        let (turn, control) = (self.cross(subgroup, edge, mask), &mut subgroup.control);
        if control.waiting.last().is_none_or(|&(lowest, _)| turn < lowest) {
            return self.enter(control, turn.block(), mask);
        }
        control.wait(turn, mask);
        self.advance(subgroup)
    }

    fn part(&mut self, subgroup: &mut Subgroup, edge: u32, mask: Mask) {
        let turn = self.cross(subgroup, edge, mask);
        subgroup.control.wait(turn, mask);
    }

    #[inline]
    pub(super) fn branch(
        &mut self,
        subgroup: &mut Subgroup,
        condition: Slot,
        edges: [u32; 2],
    ) -> Result<()> {
        let mask = subgroup.deciding(condition)?;
        match subgroup.registers.true_lanes(condition, mask) {
            0 => self.jump(subgroup, edges[1]),
            taken if taken == mask => self.jump(subgroup, edges[0]),
            taken => {
                self.part(subgroup, edges[0], taken);
                self.part(subgroup, edges[1], mask & !taken);
                self.advance(subgroup)
            }
        }
    }

    pub(super) fn switch(
        &mut self,
        subgroup: &mut Subgroup,
        selector: Slot,
        default: u32,
        cases: &[(u64, u32)],
    ) -> Result<()> {
        let mut left = subgroup.deciding(selector)?;
        while left != 0 {
            let value = subgroup.registers.raw(selector, left.trailing_zeros());
            let same = lanes(left).filter(|&lane| subgroup.registers.raw(selector, lane) == value);
            let same = same.fold(0, |mask, lane| mask | 1 << lane);
            let case = cases.binary_search_by_key(&value, |case| case.0);
            self.part(subgroup, case.map_or(default, |at| cases[at].1), same);
            left &= !same;
        }
        self.advance(subgroup)
    }
}

impl Subgroup {
    /// The running lanes, all of which must have `slot` defined.
    #[inline]
    fn deciding(&self, slot: Slot) -> Result<Mask> {
        match self.registers.undefined(slot) & self.control.mask {
            0 => Ok(self.control.mask),
            _ => Err(Stop::undefined("a branch on an undefined value")),
        }
    }
}
