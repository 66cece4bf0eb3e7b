//! Copying blocks, within a function or from another.

use super::{At, Function, Merge};
use crate::{Args, Block, Inst, Loc, Value};
use smallvec::SmallVec;
use spirula_graph::SideMap;
use spirula_spirv::{Op, ShaderDebug};

/// From original values and blocks to their copies. Keep one for a whole pass:
/// [`CloneMap::clear`] takes time only in what was mapped.
#[derive(Debug, Default)]
pub struct CloneMap {
    values: SideMap<Inst, Option<Value>>,
    blocks: SideMap<Block, Option<Block>>,
    mapped_values: Vec<Inst>,
    mapped_blocks: Vec<Block>,
}

impl CloneMap {
    pub fn clear(&mut self) {
        self.mapped_values.drain(..).for_each(|inst| self.values[inst] = None);
        self.mapped_blocks.drain(..).for_each(|block| self.blocks[block] = None);
    }

    /// An instruction that is mapped before cloning is not copied: its uses get `copy`.
    #[inline]
    pub fn set_value(&mut self, original: Inst, copy: impl Into<Value>) {
        self.values[original] = Some(copy.into());
        self.mapped_values.push(original);
    }

    /// A block that is mapped but not cloned redirects the copies' edges and merges to `copy`.
    pub fn set_block(&mut self, original: Block, copy: Block) {
        self.blocks[original] = Some(copy);
        self.mapped_blocks.push(original);
    }

    /// The copy of a value, or the value itself if it has none.
    #[inline]
    pub fn value(&self, original: Value) -> Value {
        original.local().and_then(|inst| self.values[inst]).unwrap_or(original)
    }

    /// The copy of a block, or the block itself if it has none.
    #[inline]
    pub fn block(&self, original: Block) -> Block {
        self.blocks[original].unwrap_or(original)
    }

    pub fn has_value(&self, original: Inst) -> bool {
        self.values[original].is_some()
    }

    pub fn has_block(&self, original: Block) -> bool {
        self.blocks[original].is_some()
    }
}

impl Function {
    /// The number of operands of each instruction and debug record that a copy of the block has.
    pub fn operand_counts(&self, block: Block) -> impl Iterator<Item = usize> + '_ {
        self.nodes(block).map(|inst| self.args(inst).len())
    }

    /// Copies `blocks`, which are listed with definitions before uses, and adds them to `map`.
    ///
    /// Edges between them are copied with their phi inputs. An edge that leaves them goes to the
    /// same block as the original, whose phis get the mapped input; if `map` redirects it, the
    /// caller sets the inputs. No edge enters the copies. Merges are copied and mapped, so the caller
    /// must map or repair a merge block outside `blocks`.
    pub fn clone_blocks(&mut self, blocks: &[Block], map: &mut CloneMap) {
        self.copy_blocks(None, blocks, map, &mut |loc| loc);
    }

    /// Copies all `blocks` of another function, whose parameters `map` already has. `relocate` gives
    /// the location of each copy. The copies of its variables stay in the copy of its entry block.
    pub fn clone_body(
        &mut self,
        source: &Function,
        blocks: &[Block],
        map: &mut CloneMap,
        relocate: &mut dyn FnMut(Loc) -> Loc,
    ) {
        self.copy_blocks(Some(source), blocks, map, relocate);
    }

    /// Like [`Function::clone_body`] for a function of one block: its copy, without the terminator,
    /// goes in front of `next`.
    pub fn clone_straight_body(
        &mut self,
        source: &Function,
        next: Inst,
        map: &mut CloneMap,
        relocate: &mut dyn FnMut(Loc) -> Loc,
    ) {
        let place = (self.block_of(next), Some(next));
        for inst in source.nodes(source.entry()).filter(|&inst| !source.op(inst).is_terminator()) {
            self.copy_inst(Some(source), inst, place, map, relocate);
        }
    }

    fn copy_blocks(
        &mut self,
        source: Option<&Function>,
        blocks: &[Block],
        map: &mut CloneMap,
        relocate: &mut dyn FnMut(Loc) -> Loc,
    ) {
        let first_copy = self.block_limit();
        for &block in blocks {
            let copy = self.add_block();
            self.blocks[copy].origin = source.unwrap_or(self).block_origin_id(block).unwrap_or(0);
            map.set_block(block, copy);
        }
        // Edges first, while the copies have no phis to keep aligned.
        for &block in blocks {
            self.copy_edges(source, block, map);
        }
        let mut phis = Vec::new();
        for &block in blocks {
            let mut next = source.unwrap_or(self).blocks[block].first;
            while let Some(inst) = next {
                next = source.unwrap_or(self).insts[inst].next;
                if let Some(copy) =
                    self.copy_inst(source, inst, (map.block(block), None), map, relocate)
                    && self.op(copy) == Op::Phi
                {
                    phis.push((inst, copy));
                }
            }
        }
        let original_of = |copy: Block| blocks[spirula_graph::Entity::index(copy) - first_copy];
        let (mut aligned_for, mut positions) = (None, Vec::new());
        for (phi, copy) in phis {
            let from = source.unwrap_or(self);
            let block = from.block_of(phi);
            if aligned_for.replace(block) != Some(block) {
                positions = positions_among(
                    from.preds(block),
                    self.preds(map.block(block)).iter().map(|&pred| original_of(pred)),
                );
            }
            let inputs: Args = positions.iter().map(|&at| map.value(from.arg(phi, at))).collect();
            self.set_args(copy, &inputs);
        }
        if source.is_none() {
            blocks.iter().for_each(|&block| self.copy_exit_inputs(block, map));
        }
    }

    fn copy_edges(&mut self, source: Option<&Function>, block: Block, map: &CloneMap) {
        let from = source.unwrap_or(self);
        let mut succs = super::edges::copy_of(from.succs(block));
        succs.iter_mut().for_each(|succ| *succ = map.block(*succ));
        let merge = from.merge(block).map(|merge| Merge {
            block: map.block(merge.block),
            continue_target: merge.continue_target.map(|target| map.block(target)),
            ..merge
        });
        self.set_succs(map.block(block), &succs);
        // A merge block that is shared for now stays registered to its original header.
        let owner = merge.and_then(|merge| Some((merge.block, self.merge_of(merge.block)?)));
        self.set_merge(map.block(block), merge);
        if let Some((shared, owner)) = owner {
            self.blocks[shared].merge_of = Some(owner);
        }
    }

    #[inline]
    fn copy_inst(
        &mut self,
        source: Option<&Function>,
        inst: Inst,
        (into, next): (Block, Option<Inst>),
        map: &mut CloneMap,
        relocate: &mut dyn FnMut(Loc) -> Loc,
    ) -> Option<Inst> {
        let from = source.unwrap_or(self);
        let data = &from.insts[inst];
        let (op, ty, decor, loc) = (data.op, data.ty, data.decor, relocate(data.loc));
        if data.record {
            if from.record_kind(inst) != ShaderDebug::DebugFunctionDefinition {
                let follow = |&arg| match from.current(arg) {
                    // A literal in place of a value reads as "gone".
                    Value::Local(seen) if source.is_some() && !map.has_value(seen) => {
                        Value::Literal(0)
                    }
                    value => map.value(value),
                };
                let args: Args = from.args(inst).iter().map(follow).collect();
                self.insert_record(next.map_or(At::End(into), At::Before), ty, &args, loc);
            }
            return None;
        }
        if map.has_value(inst) {
            return None;
        }
        let (start, count) = (data.start as usize, if op == Op::Phi { 0 } else { data.length });
        let name = if op == Op::Variable { from.name(inst) } else { crate::Span::EMPTY };
        let copy = self.new_inst(op, ty, loc);
        self.attach(copy, into, next);
        self.claim_slots(copy, count as usize);
        for slot in start..start + count as usize {
            self.fill_slot(copy, map.value(source.unwrap_or(self).slots[slot]));
        }
        self.insts[copy].decor = decor;
        if !name.is_empty() {
            self.set_name(copy, name);
        }
        map.set_value(inst, copy);
        Some(copy)
    }

    /// Gives the phis of blocks outside the copied set their inputs from the copy of `block`.
    fn copy_exit_inputs(&mut self, block: Block, map: &CloneMap) {
        let exits: SmallVec<[Block; 4]> =
            self.succs(block).iter().copied().filter(|&succ| !map.has_block(succ)).collect();
        for exit in exits {
            let phis: SmallVec<[Inst; 8]> = self.phis(exit).collect();
            // The copy was added last or nearly so.
            let to = self.preds(exit).iter().rposition(|&pred| pred == map.block(block));
            if let (false, Some(to)) = (phis.is_empty(), to)
                && let Some(from) = self.pred_index(exit, block)
            {
                phis.into_iter()
                    .for_each(|phi| self.set_arg(phi, to, map.value(self.arg(phi, from))));
            }
        }
    }
}

/// The position in `all` of each of `wanted`.
fn positions_among(all: &[Block], wanted: impl Iterator<Item = Block>) -> Vec<usize> {
    let mut sorted: SmallVec<[(Block, usize); 4]> = all.iter().copied().zip(0..).collect();
    sorted.sort_unstable();
    wanted
        .filter_map(|block| sorted.binary_search_by_key(&block, |at| at.0).ok())
        .map(|at| sorted[at].1)
        .collect()
}
