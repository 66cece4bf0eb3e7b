//! Value numbering: finds an earlier instruction that computes the same.
//!
//! The table needs no scopes. The walk is in dominator pre-order, so an entry that does not dominate
//! the current block never will dominate one again, and is simply overwritten.

use crate::prelude::*;
use spirula_analysis::{Mark, Reach, same_computation};
use spirula_graph::{Dominators, Entity};

/// 2^64 divided by the golden ratio, which spreads neighbouring indices well.
const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

/// An index of an access chain by its value, so that `0` and `0u` are the same.
#[inline]
fn index_key(g: &Globals, index: Value) -> Value {
    let small = g.scalar_bits(index).filter(|&bits| bits < 0x80);
    small.map_or(index, |bits| Value::Literal(bits as u32))
}

/// Whether two instructions apply the same operation to the same operands.
pub(super) fn are_equal(f: &Function, g: &Globals, a: Inst, b: Inst) -> bool {
    let is_chain = f.op(a) == Op::AccessChain;
    same_computation(f, a, b, |x, y| x == y || (is_chain && index_key(g, x) == index_key(g, y)))
}

/// Adds a word to a hash, whose upper half is the better one.
#[inline]
pub(super) fn mix(state: u64, word: u64) -> u64 {
    (state.rotate_left(26) ^ word).wrapping_mul(MULTIPLIER)
}

#[inline]
pub(super) fn bits(value: Value) -> u64 {
    match value {
        Value::Local(inst) => inst.index() as u64,
        Value::Global(global) => global.index() as u64 | 1 << 32,
        Value::Literal(word) => u64::from(word) | 2 << 32,
    }
}

/// The same for instructions that [`are_equal`].
#[inline]
pub(super) fn hash(f: &Function, g: &Globals, inst: Inst) -> u32 {
    let (op, args) = (f.op(inst), f.args(inst));
    let start = mix(0, u64::from(op as u16) << 32 | f.ty(inst).map_or(0, |ty| ty.index() as u64));
    let all = |start| args.iter().map(|&arg| bits(arg)).fold(start, mix);
    let state = match (op, args) {
        (_, &[a, b]) if Mark::Commutative.is_on(op) => {
            mix(mix(start, bits(a).min(bits(b))), bits(a).max(bits(b)))
        }
        (Op::AccessChain, _) => args.iter().map(|&arg| bits(index_key(g, arg))).fold(start, mix),
        (Op::Phi, _) => all(mix(start, f.block_of(inst).index() as u64)),
        _ => all(start),
    };
    (state >> 32) as u32
}

/// An instruction, with the hash that it had when it was entered.
type Entry = Option<(u32, Inst)>;

pub(super) struct Numbering {
    /// Open addressing, at most half full. A hit is checked, so entries may be stale.
    entries: Vec<Entry>,
    filled: usize,
}

impl Numbering {
    pub fn new(f: &Function) -> Numbering {
        let entries = vec![None; (f.size() * 3 / 2 + 16).next_power_of_two()];
        Numbering { entries, filled: 0 }
    }

    /// Enters an instruction with its [`hash`], and returns the equal one that it displaces.
    #[inline]
    pub fn enter(&mut self, f: &Function, g: &Globals, inst: Inst, hash: u32) -> Option<Inst> {
        let mask = self.entries.len() - 1;
        let mut at = hash as usize & mask;
        while let Some((found, earlier)) = &mut self.entries[at] {
            if *found == hash {
                let is_stale = *earlier == inst || f.is_removed(*earlier);
                if is_stale || are_equal(f, g, *earlier, inst) {
                    return Some(std::mem::replace(earlier, inst)).filter(|_| !is_stale);
                }
            }
            at = (at + 1) & mask;
        }
        self.entries[at] = Some((hash, inst));
        self.filled += 1;
        if self.filled > mask / 2 {
            self.grow();
        }
        None
    }

    #[cold]
    fn grow(&mut self) {
        let mask = self.entries.len() * 2 - 1;
        let old = std::mem::replace(&mut self.entries, vec![None; mask + 1]);
        for (hash, inst) in old.into_iter().flatten() {
            let mut at = hash as usize & mask;
            while self.entries[at].is_some() {
                at = (at + 1) & mask;
            }
            self.entries[at] = Some((hash, inst));
        }
    }

    pub fn clear(&mut self) {
        self.entries.fill(None);
        self.filled = 0;
    }

    /// Whether an earlier instruction in `from` is near enough to stand in for one in `to`.
    pub fn reaches(
        &mut self,
        f: &Function,
        tree: &Dominators<Block>,
        reach: Reach,
        from: Block,
        to: Block,
    ) -> bool {
        match reach {
            Reach::Never => false,
            _ if from == to => true,
            Reach::SameBlock => false,
            _ if !tree.dominates(from, to) => false,
            Reach::Dominating => true,
            Reach::SameIteration => {
                let constructs = f.constructs();
                let own = Some(from).filter(|&from| f.is_loop_header(from));
                own.or(constructs.enclosing_loop(from))
                    .is_none_or(|header| constructs.contains(f, header, to))
            }
        }
    }
}
