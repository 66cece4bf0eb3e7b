//! Value numbering: finds an earlier instruction that computes the same.
//!
//! The table needs no scopes. The walk is in dominator pre-order, so an entry that does not dominate
//! the current block never will dominate one again, and is simply overwritten.

use crate::prelude::*;
use spirula_analysis::{Constructs, Reach};
use spirula_graph::Dominators;
use std::hash::{Hash, Hasher};

/// Whether the two operands may be exchanged without changing a bit of the result, NaNs aside.
#[inline]
pub(super) fn is_commutative(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        IAdd | IMul
            | FAdd
            | FMul
            | Dot
            | BitwiseAnd
            | BitwiseOr
            | BitwiseXor
            | LogicalAnd
            | LogicalOr
            | LogicalEqual
            | LogicalNotEqual
            | IEqual
            | INotEqual
            | FOrdEqual
            | FUnordEqual
            | FOrdNotEqual
            | FUnordNotEqual
    )
}

/// An index of an access chain by its value, so that `0` and `0u` are the same.
#[inline]
fn index_key(g: &Globals, index: Value) -> Value {
    let small = g.scalar_bits(index).filter(|&bits| bits < 0x80);
    small.map_or(index, |bits| Value::Literal(bits as u32))
}

/// Whether two instructions apply the same operation to the same operands.
pub(super) fn are_equal(f: &Function, g: &Globals, a: Inst, b: Inst) -> bool {
    let (op, left, right) = (f.op(a), f.args(a), f.args(b));
    let same_key = |(&x, &y)| index_key(g, x) == index_key(g, y);
    (op, f.ty(a), left.len()) == (f.op(b), f.ty(b), right.len())
        && (left == right
            || (is_commutative(op) && left.iter().eq(right.iter().rev()))
            || (op == Op::AccessChain && left.iter().zip(right).all(same_key)))
}

#[inline]
fn hash(f: &Function, g: &Globals, inst: Inst) -> u64 {
    let mut state = rustc_hash::FxHasher::default();
    (f.op(inst), f.ty(inst)).hash(&mut state);
    match (f.op(inst), f.args(inst)) {
        (op, &[a, b]) if is_commutative(op) => (a.min(b), a.max(b)).hash(&mut state),
        (Op::AccessChain, args) => args.iter().for_each(|&arg| index_key(g, arg).hash(&mut state)),
        (op, args) => {
            args.iter().for_each(|arg| arg.hash(&mut state));
            if op == Op::Phi {
                f.block_of(inst).hash(&mut state);
            }
        }
    }
    state.finish()
}

pub(super) struct Numbering {
    /// From a hash to the latest instruction that had it. A hit is checked, so entries may be stale.
    latest: FxHashMap<u64, Inst>,
    constructs: Option<Constructs>,
}

impl Numbering {
    pub fn new(f: &Function) -> Numbering {
        let latest = FxHashMap::with_capacity_and_hasher(f.size(), Default::default());
        Numbering { latest, constructs: None }
    }

    /// Enters an instruction, and returns the equal one that it displaces.
    #[inline]
    pub fn enter(&mut self, f: &Function, g: &Globals, inst: Inst) -> Option<Inst> {
        let earlier = self.latest.insert(hash(f, g, inst), inst)?;
        (earlier != inst && !f.is_removed(earlier) && are_equal(f, g, earlier, inst))
            .then_some(earlier)
    }

    pub fn clear(&mut self) {
        self.latest.clear();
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
                let constructs = self.constructs.get_or_insert_with(|| Constructs::new(f));
                let own = Some(from).filter(|&from| f.is_loop_header(from));
                own.or(constructs.enclosing_loop(from))
                    .is_none_or(|header| constructs.contains(f, header, to))
            }
        }
    }
}
