//! The blocks that an entry point can reach, through branches and calls.

use crate::Unreached;
use crate::names::Names;
use crate::program::{Action, Program, Step};
use crate::report::NAMED_REGIONS;
use smallvec::SmallVec;
use spirula_spirv::{Module, Op};

/// Specialization changes a program's steps, but not the numbers of its blocks and edges.
pub struct Chart {
    /// By block: its successors, and the first blocks of the functions that it calls.
    next: Vec<SmallVec<[u32; 2]>>,
    /// By edge: whether it leaves a loop.
    exits: Vec<bool>,
}

impl Program {
    /// The block that has the steps of an instruction.
    pub fn block_of(&self, inst: u32) -> Option<usize> {
        let has = |&block: &usize| steps_of(self, block).iter().any(|step| step.inst == inst);
        (0..self.blocks.len()).find(has)
    }
}

fn steps_of(program: &Program, block: usize) -> &[Step] {
    let end =
        program.blocks.get(block + 1).map_or(program.steps.len(), |it| it.first_step as usize);
    &program.steps[program.blocks[block].first_step as usize..end]
}

/// The edges of a step, each with a value of the condition or the selector that takes it; `None`
/// for the default of a switch.
pub fn ways(action: &Action) -> SmallVec<[(u32, Option<u64>); 2]> {
    match *action {
        Action::Jump { edge } => [(edge, None)][..].into(),
        Action::Branch { edges, .. } => [(edges[0], Some(1)), (edges[1], Some(0))].into(),
        Action::Switch { edge, ref cases, .. } => {
            cases.iter().map(|&(value, edge)| (edge, Some(value))).chain([(edge, None)]).collect()
        }
        _ => SmallVec::new(),
    }
}

/// A loop is the blocks from its header to the last that leads back there.
fn exits(program: &Program) -> Vec<bool> {
    let blocks = 0..program.blocks.len();
    let edges_of = |block| {
        let edges = steps_of(program, block).last().map(|step| ways(&step.action));
        let target = |edge: u32| program.edges[edge as usize].turn.block() as usize;
        edges.into_iter().flatten().map(move |(edge, _)| (edge as usize, target(edge)))
    };
    let mut ends = vec![None; blocks.len()];
    for block in blocks.clone() {
        edges_of(block).filter(|edge| edge.1 <= block).for_each(|edge| ends[edge.1] = Some(block));
    }
    let (mut exits, mut open) = (vec![false; program.edges.len()], Vec::new());
    for block in blocks {
        open.extend(ends[block].map(|end| block..=end));
        while open.pop_if(|body| !body.contains(&block)).is_some() {}
        for (edge, target) in edges_of(block) {
            exits[edge] = open.last().is_some_and(|body| !body.contains(&target));
        }
    }
    exits
}

impl Chart {
    pub fn new(program: &Program) -> Chart {
        let next = |block| {
            let mut next = SmallVec::new();
            for step in steps_of(program, block) {
                if let Action::Call { function } = step.action {
                    next.push(program.functions[function as usize]);
                }
                next.extend(
                    ways(&step.action).iter().map(|way| program.edges[way.0 as usize].turn.block()),
                );
            }
            next
        };
        Chart { next: (0..program.blocks.len()).map(next).collect(), exits: exits(program) }
    }

    /// A call that cannot be decoded under some constants takes its function's blocks with it.
    pub fn fits(&self, program: &Program) -> bool {
        (self.next.len(), self.exits.len()) == (program.blocks.len(), program.edges.len())
    }

    /// The edge by which a branch leaves the loop that it is in, and the condition that takes it.
    pub fn exit_of(&self, action: &Action) -> Option<(u32, bool)> {
        let &Action::Branch { edges: [first, second], .. } = action else { return None };
        match [first, second].map(|edge| self.exits[edge as usize]) {
            [true, false] => Some((first, true)),
            [false, true] => Some((second, false)),
            _ => None,
        }
    }

    /// Up to about `most` blocks that `first` leads to through blocks that `enter` accepts.
    pub fn region(&self, first: u32, most: usize, mut enter: impl FnMut(u32) -> bool) -> Vec<u32> {
        let (mut region, mut done) = (Vec::from_iter(enter(first).then_some(first)), 0);
        while done < region.len() && region.len() < most {
            let block = region[done] as usize;
            region.extend(self.next[block].iter().copied().filter(|&next| enter(next)));
            done += 1;
        }
        region
    }

    /// The largest stretches of code that lie behind one branch that was never taken.
    pub fn unreached(
        &self,
        program: &Program,
        module: &Module,
        reached: &[bool],
    ) -> Vec<Unreached> {
        let mut counted = reached.to_vec();
        let borders = self.next.iter().zip(reached).filter(|(_, reached)| **reached);
        let mut regions = Vec::new();
        for &first in borders.flat_map(|(next, _)| next) {
            let enter = |block: u32| !std::mem::replace(&mut counted[block as usize], true);
            let region = self.region(first, usize::MAX, enter);
            let sizes = region.iter().map(|&block| program.blocks[block as usize].instructions);
            let size: u32 = sizes.sum();
            regions.extend((size > 0).then_some((size, region)));
        }
        regions.sort_by_key(|&(instructions, _)| std::cmp::Reverse(instructions));
        let names = (!regions.is_empty()).then(|| Names::new(module));
        let describe = |(instructions, region): (u32, Vec<u32>)| {
            let steps = steps_of(program, region[0] as usize);
            let inst = |step: &Step| module.inst(step.inst as usize);
            let first = steps.first().map_or(0, |step| step.inst);
            let mut earlier = (0..first as usize).rev().map(|index| module.inst(index));
            let function = earlier.find(|inst| inst.op() == Op::Function);
            let name = function.and_then(|function| names.as_ref()?.of(function.result_id()));
            let source = [steps.first(), steps.last()].into_iter().flatten().map(inst);
            let source = source.filter_map(|inst| inst.source_position()).next();
            Unreached {
                blocks: region.len() as u32,
                instructions,
                first_instruction: first,
                function: name.map(|name| name.split('(').next().unwrap_or(name).to_owned()),
                source: source.map(|source| (source.file, source.line)),
            }
        };
        regions.into_iter().take(NAMED_REGIONS).map(describe).collect()
    }
}
