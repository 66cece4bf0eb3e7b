//! Builds SSA form for a quantity with several definitions: the engine of variable promotion, and
//! of repair after blocks are copied or edges added.
//!
//! Phis *may* be needed at the iterated dominance frontier of the definitions, but one is made only
//! when a query reaches it. So the cost for one quantity follows its definitions and its live phis,
//! not the size of the function.

use crate::prelude::*;
use spirula_graph::{Digraph, Dominators};

/// What a block contributes for the current quantity.
#[derive(Clone, Copy, Default)]
struct Site {
    /// The quantity that the other fields are about.
    round: u32,
    /// The value at the end of the block, if the block defines one.
    value: Option<Source>,
    joins: bool,
    phi: Option<Inst>,
    visited: bool,
}

/// Where a definition's value is found.
#[derive(Clone, Copy, Debug)]
pub enum Source {
    Value(Value),
    /// An operand of an instruction, read when it is needed; it follows later replacements.
    Operand(Inst, usize),
}

/// Serves any number of quantities, one after another, while the graph stays as it is.
pub struct SsaBuilder {
    dominators: Arc<Dominators<Block>>,
    /// Made on first need.
    frontiers: Option<Digraph<Block>>,
    sites: SideMap<Block, Site>,
    round: u32,
    /// The blocks with a definition or a possible phi.
    blocks: Vec<Block>,
    /// From this place in the dominator tree's pre-order on, that block is the nearest site above.
    nearest: Vec<(u32, Option<Block>)>,
    unfilled: Vec<Inst>,
    phis: Vec<Inst>,
}

impl SsaBuilder {
    pub fn new(f: &Function) -> SsaBuilder {
        SsaBuilder {
            dominators: f.dominators(),
            frontiers: None,
            sites: SideMap::sized(f.block_limit()),
            round: 0,
            blocks: Vec::new(),
            nearest: Vec::new(),
            unfilled: Vec::new(),
            phis: Vec::new(),
        }
    }

    /// Starts a quantity from the value that it has at the end of each block that defines it. Of two
    /// entries for one block the later holds.
    pub fn start(&mut self, f: &Function, definitions: impl IntoIterator<Item = (Block, Source)>) {
        self.round += 1;
        self.blocks.clear();
        self.phis.clear();
        for (block, value) in definitions {
            if self.dominators.is_reachable(block) {
                self.site(block).value = Some(value);
            }
        }
        let frontiers = self.frontiers.take().unwrap_or_else(|| frontiers(f, &self.dominators));
        let mut next = 0;
        while let Some(&block) = self.blocks.get(next) {
            frontiers.successors(block).iter().for_each(|&join| self.site(join).joins = true);
            next += 1;
        }
        self.frontiers = Some(frontiers);
        self.index_sites();
    }

    fn site(&mut self, block: Block) -> &mut Site {
        let site = &mut self.sites[block];
        if site.round != self.round {
            *site = Site { round: self.round, ..Site::default() };
            self.blocks.push(block);
        }
        site
    }

    fn position(&self, block: Block) -> u32 {
        self.dominators.pre_order_index(block).map_or(u32::MAX, |index| index as u32)
    }

    fn index_sites(&mut self) {
        let mut blocks = std::mem::take(&mut self.blocks);
        blocks.sort_unstable_by_key(|&block| self.position(block));
        self.nearest.clear();
        let mut open: SmallVec<[(Block, u32); 8]> = SmallVec::new();
        for next in blocks.iter().copied().map(Some).chain([None]) {
            let start = next.map_or(u32::MAX, |block| self.position(block));
            while let Some(&(_, end)) = open.last().filter(|top| top.1 <= start) {
                open.pop();
                self.nearest.push((end, open.last().map(|top| top.0)));
            }
            if let Some(block) = next {
                open.push((block, start + self.dominators.subtree(block).len() as u32));
                self.nearest.push((start, next));
            }
        }
        self.blocks = blocks;
    }

    /// The nearest site that dominates `block`, and whether its definition applies (else its phi).
    fn reaching(&self, block: Block, at_end: bool) -> Option<(Block, bool)> {
        let site = &self.sites[block];
        let from = match (at_end, site.round == self.round && site.joins) {
            (true, _) => block,
            (false, true) => return Some((block, false)),
            (false, false) => self.dominators.parent(block)?,
        };
        let position = self.position(from);
        let found =
            self.nearest[..self.nearest.partition_point(|entry| entry.0 <= position)].last()?.1?;
        Some((found, self.sites[found].value.is_some()))
    }

    /// The one value that reaches the start of `block` on every path that has a definition, if there
    /// is one and it dominates the block. For types that cannot have a phi. Makes nothing.
    pub fn sole_value_at_start(&mut self, f: &Function, block: Block) -> Option<Value> {
        let (mut sole, mut agree) = (None, true);
        let mut joins: SmallVec<[Block; 4]> = SmallVec::new();
        let mut stack: SmallVec<[(Block, bool); 4]> =
            self.reaching(block, false).into_iter().collect();
        while let Some((site, defines)) = stack.pop().filter(|_| agree) {
            if let Some(source) = self.sites[site].value.filter(|_| defines) {
                agree = *sole.get_or_insert(source.read(f)) == source.read(f);
            } else if !std::mem::replace(&mut self.sites[site].visited, true) {
                joins.push(site);
                stack.extend(f.preds(site).iter().filter_map(|&pred| self.reaching(pred, true)));
            }
        }
        joins.iter().for_each(|&site| self.sites[site].visited = false);
        // Past a join that it does not dominate, the value may have been computed again.
        let dominates = |value: &Value| {
            value.local().is_none_or(|def| {
                let mut passed = joins.iter().chain([&block]);
                passed.all(|&at| self.dominators.strictly_dominates(f.block_of(def), at))
            })
        };
        sole.filter(|value| agree && dominates(value))
    }

    /// The quantity's value where `block` starts; undefined if no definition reaches it.
    pub fn value_at_start(
        &mut self,
        f: &mut Function,
        g: &mut Globals,
        ty: Type,
        block: Block,
    ) -> Value {
        self.complete_value(f, g, ty, block, false)
    }

    fn complete_value(
        &mut self,
        f: &mut Function,
        g: &mut Globals,
        ty: Type,
        block: Block,
        at_end: bool,
    ) -> Value {
        let value = self.value(f, g, ty, block, at_end);
        while let Some(phi) = self.unfilled.pop() {
            for index in 0..f.args(phi).len() {
                let pred = f.preds(f.block_of(phi))[index];
                if self.dominators.is_reachable(pred) {
                    let input = self.value(f, g, ty, pred, true);
                    f.set_arg(phi, index, input);
                }
            }
        }
        value
    }

    fn value(
        &mut self,
        f: &mut Function,
        g: &mut Globals,
        ty: Type,
        block: Block,
        at_end: bool,
    ) -> Value {
        let Some((block, defines)) = self.reaching(block, at_end) else { return g.undef(ty) };
        let site = &mut self.sites[block];
        match site.value.filter(|_| defines) {
            Some(source) => source.read(f),
            None => Value::Local(*site.phi.get_or_insert_with(|| {
                let phi = f.insert_phi(block, ty, &[]);
                self.unfilled.push(phi);
                self.phis.push(phi);
                phi
            })),
        }
    }

    /// The phis made for the current quantity. Some may be trivial.
    pub fn phis(&self) -> &[Inst] {
        &self.phis
    }

    /// Makes every use of `def` see whichever of `def` and its `copies` ran last. Each copy is a
    /// block and the value at its end. Uses in the block of `def` itself stay. The type must be one
    /// that a phi can have.
    pub fn repair(
        &mut self,
        f: &mut Function,
        g: &mut Globals,
        def: Inst,
        copies: impl IntoIterator<Item = (Block, Value)>,
    ) {
        let (home, Some(ty)) = (f.block_of(def), f.ty(def)) else { return };
        let outside = |found: &Use| {
            f.use_block(*found) != home && self.dominators.is_reachable(f.use_block(*found))
        };
        let uses: SmallVec<[Use; 8]> = f.uses(def).filter(outside).collect();
        if uses.is_empty() {
            return;
        }
        let definitions = [(home, def.into())].into_iter().chain(copies);
        self.start(f, definitions.map(|(block, value)| (block, Source::Value(value))));
        for found in uses {
            let value =
                self.complete_value(f, g, ty, f.use_block(found), f.op(found.user) == Op::Phi);
            f.set_arg(found.user, found.index, value);
        }
        self.phis.iter().for_each(|&phi| f.carry(phi, f.decor(def)));
    }
}

/// Removes those of `phis` that take only one value, and the phis that then do.
pub fn remove_trivial_phis(f: &mut Function, mut phis: Vec<Inst>) {
    while let Some(phi) = phis.pop() {
        if !f.is_removed(phi)
            && let Some(value) = f.trivial_phi_value(phi)
        {
            // A wide phi is not looked at again for each of its inputs.
            let is_narrow_phi = |&user: &Inst| f.op(user) == Op::Phi && f.args(user).len() <= 8;
            phis.extend(f.users(phi).filter(is_narrow_phi));
            f.replace(phi, value);
        }
    }
}

impl Source {
    pub fn read(self, f: &Function) -> Value {
        match self {
            Source::Value(value) => value,
            Source::Operand(inst, index) => f.arg(inst, index),
        }
    }
}

/// Each block's dominance frontier: the joins that it reaches but does not strictly dominate.
fn frontiers(f: &Function, dominators: &Dominators<Block>) -> Digraph<Block> {
    let mut last_join: SideMap<Block, Option<Block>> = SideMap::sized(f.block_limit());
    let mut pairs = Vec::new();
    for &join in dominators.pre_order().iter().filter(|&&block| f.preds(block).len() > 1) {
        for &pred in f.preds(join).iter().filter(|&&pred| dominators.is_reachable(pred)) {
            let mut runner = Some(pred);
            while let Some(block) = runner.filter(|_| runner != dominators.parent(join)) {
                if last_join[block].replace(join) == Some(join) {
                    break;
                }
                pairs.push((block, join));
                runner = dominators.parent(block);
            }
        }
    }
    Digraph::from_edges(f.block_limit(), pairs.into_iter())
}
