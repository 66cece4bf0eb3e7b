//! What lies between an instruction and a block below it that can forbid the move.

use super::{MAX_CLIMB, Obstacle};
use crate::prelude::*;
use spirula_analysis::{Address, Legality, LoopNest, Touch, Uniformity};
use std::cell::OnceCell;

/// How many blocks, and how many writes in them, a load may pass.
/// Every load asks, so a search of the whole function would be quadratic.
const MAX_BLOCKS_PASSED: usize = 32;
const MAX_WRITES_PASSED: usize = 64;

/// Each analysis is made on first need. Sinking changes no edge and moves no write, so they hold.
pub struct Hazards<'a> {
    g: &'a Globals,
    legality: &'a Legality,
    nest: &'a LoopNest,
    uniformity: OnceCell<Uniformity>,
    /// The values that collective instructions are computed from.
    seen_by_others: OnceCell<EntitySet<Inst>>,
    writes: OnceCell<Writes>,
}

#[derive(Default)]
struct Writes {
    of_block: SideMap<Block, Vec<Inst>>,
    /// For each instruction, how many of its block's writes come before it.
    before: SideMap<Inst, u32>,
}

impl<'a> Hazards<'a> {
    pub fn new(g: &'a Globals, legality: &'a Legality, nest: &'a LoopNest) -> Hazards<'a> {
        let (uniformity, seen_by_others, writes) = Default::default();
        Hazards { g, legality, nest, uniformity, seen_by_others, writes }
    }

    /// Whether `inst` may move to the start of `target`, which its block dominates.
    pub fn check(&self, f: &Function, inst: Inst, target: Block) -> Result<(), Obstacle> {
        let (legality, home) = (self.legality, f.block_of(inst));
        if !legality.can_sink(f, self.g, inst) {
            self.check_load(f, inst, target)?;
        }
        if legality.is_convergent(f, self.g, inst) && !self.stays_in_loop(f, home, target) {
            return Err(Obstacle::LeavesLoop);
        }
        if self.is_seen_by_others(f, inst) && !self.stays_together(f, home, target) {
            return Err(Obstacle::SeenByOthers);
        }
        Ok(())
    }

    /// The construct also has the blocks that only lead to a `break`, unlike the natural loop.
    fn stays_in_loop(&self, f: &Function, home: Block, target: Block) -> bool {
        if !self.legality.features.structured {
            return self.nest.loop_of(home).is_none_or(|id| self.nest.contains(id, target));
        }
        let constructs = f.constructs();
        let around =
            Some(home).filter(|&at| f.is_loop_header(at)).or(constructs.enclosing_loop(home));
        around.is_none_or(|header| constructs.contains(f, header, target))
    }

    /// A derivative in a divergent branch is undefined, but shaders rely on its operands still being
    /// in the registers of the neighbours that skip the branch. The same goes for a shuffle.
    fn is_seen_by_others(&self, f: &Function, inst: Inst) -> bool {
        let seen = self.seen_by_others.get_or_init(|| {
            let is_collective = |&inst: &Inst| self.legality.is_collective(f, self.g, inst);
            let mut work: Vec<Inst> = f.all_insts().filter(is_collective).collect();
            let mut seen = EntitySet::default();
            while let Some(user) = work.pop() {
                let operands = f.args(user).iter().filter_map(|arg| arg.local());
                let is_handle = |def| self.legality.stays_with_users(f, self.g, def);
                work.extend(operands.filter(|&def| !is_handle(def) && seen.insert(def)));
            }
            seen
        });
        seen.contains(inst)
    }

    /// Whether no branch from `home` to `target` can part invocations.
    fn stays_together(&self, f: &Function, home: Block, target: Block) -> bool {
        let uniformity = self.uniformity.get_or_init(|| Uniformity::new(f, self.g, self.legality));
        let above = |&block: &Block| {
            let parent = self.nest.dominators().parent(block)?;
            uniformity.is_entered_together(f, parent, block).then_some(parent)
        };
        std::iter::successors(Some(target), above).take(MAX_CLIMB).any(|block| block == home)
    }

    /// Whether it loads from a buffer that nothing on the way to `target` can write, at any offset,
    /// or a built-in that nothing there can change.
    fn check_load(&self, f: &Function, inst: Inst, target: Block) -> Result<(), Obstacle> {
        let (g, legality) = (self.g, self.legality);
        let is_undisturbed = if legality.loads_built_in(f, g, inst) {
            self.passes_only(f, inst, target, |at| !legality.may_change_built_ins(f, g, at))
        } else {
            let whole = self.buffer_read_by(f, inst)?;
            self.passes_only(f, inst, target, |write| {
                legality.is_unordered_atomic_load(f, g, write)
                    || !legality.may_write(f, g, write, &whole)
            })
        };
        if is_undisturbed { Ok(()) } else { Err(Obstacle::Overwritten) }
    }

    /// Private and workgroup memory is close enough that a load is not worth the move.
    fn buffer_read_by(&self, f: &Function, inst: Inst) -> Result<Address, Obstacle> {
        let (g, legality) = (self.g, self.legality);
        let pointer = match legality.touch(f, g, inst) {
            Touch::Load(pointer) if !legality.is_collective(f, g, inst) => pointer,
            _ => return Err(Obstacle::Fixed),
        };
        let mut whole = Address::of(f, g, pointer);
        whole.path.clear();
        let is_near = whole.is_private() || whole.class == StorageClass::Workgroup;
        if is_near { Err(Obstacle::Near) } else { Ok(whole) }
    }

    /// Whether all writes on the way from `inst` to `target` are harmless.
    fn passes_only(
        &self,
        f: &Function,
        inst: Inst,
        target: Block,
        is_harmless: impl Fn(Inst) -> bool,
    ) -> bool {
        let (g, legality, home) = (self.g, self.legality, f.block_of(inst));
        let Some(between) = blocks_between(f, home, target) else { return false };
        let writes = self.writes.get_or_init(|| Writes::new(f, g, legality));
        let rest = &writes.of_block[home][writes.before[inst] as usize..];
        let passed = rest.iter().chain(between.iter().flat_map(|&block| &writes.of_block[block]));
        passed.enumerate().all(|(count, &write)| count < MAX_WRITES_PASSED && is_harmless(write))
    }
}

impl Writes {
    fn new(f: &Function, g: &Globals, legality: &Legality) -> Writes {
        let mut writes = Writes::default();
        for block in f.blocks() {
            for inst in f.insts(block) {
                writes.before[inst] = writes.of_block[block].len() as u32;
                match legality.touch(f, g, inst) {
                    Touch::Nothing | Touch::Load(_) | Touch::ImageRead | Touch::Reads => {}
                    _ => writes.of_block[block].push(inst),
                }
            }
        }
        writes
    }
}

/// The blocks that can run after `home` last did and before `target`; `None` if there are many.
fn blocks_between(f: &Function, home: Block, target: Block) -> Option<SmallVec<[Block; 8]>> {
    let (mut between, mut block) = (SmallVec::new(), target);
    for next in 0..MAX_BLOCKS_PASSED {
        for &pred in f.preds(block) {
            if between.len() > MAX_BLOCKS_PASSED {
                return None;
            } else if pred != home && !between.contains(&pred) {
                between.push(pred);
            }
        }
        match between.get(next) {
            Some(&earlier) => block = earlier,
            None => return Some(between),
        }
    }
    None
}
