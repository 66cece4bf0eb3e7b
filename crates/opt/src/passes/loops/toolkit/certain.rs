//! What happens whenever a loop is entered.
//!
//! Only that may happen before the loop instead, if it can be undefined behaviour or accesses a
//! resource.

use crate::prelude::*;
use spirula_analysis::{Address, Evolution, Loop, Root};

/// A variable and constant indices.
type Place = (Global, SmallVec<[u64; 4]>);

#[derive(Clone, Default)]
pub struct Certain {
    /// The blocks that the first iteration always runs, with those of inner loops that it always
    /// enters.
    blocks: FxHashSet<Block>,
    /// What they load from resources or store to them.
    places: FxHashSet<Place>,
}

fn place(g: &Globals, address: &Address) -> Option<Place> {
    let Root::Global(variable) = address.root else { return None };
    Some((variable, address.path.iter().map(|&index| g.int_value(index)).collect::<Option<_>>()?))
}

impl Certain {
    /// `not_taken` is an edge out of the loop that the first iteration is said not to take.
    pub fn of(ev: &Evolution, id: Loop, not_taken: Option<(Block, Block)>) -> Certain {
        let (f, nest) = (ev.f, ev.nest);
        let first_test = ev.trips(id).filter(|it| it.decides && ev.least_count(&it.count) > 0);
        let not_taken = [not_taken, first_test.map(|trips| (trips.test, trips.exit))];
        // In a kernel, the back edge of an outer loop may be a way out of this one.
        let is_inner_back_edge = |from, to| {
            to != nest.header(id) && nest.contains(id, to) && nest.dominators().dominates(to, from)
        };
        let limit = if nest.has_irreducible_cycle() { 1 } else { usize::MAX };
        let mut certain = Certain::default();
        // The edges from the blocks so far to any others. None may pass a certain block by.
        let mut open = 0;
        for &block in nest.blocks(id).iter().take(limit) {
            if f.insts(block).any(|inst| ev.legality.may_end_invocation(f, ev.g, inst)) {
                break;
            }
            let arrives = |&&pred: &&Block| {
                nest.contains(id, pred) && !nest.dominators().dominates(block, pred)
            };
            open -= f.preds(block).iter().filter(arrives).count();
            if open == 0 {
                certain.add(ev, block);
            }
            let mut succs: SmallVec<[Block; 4]> = f.succs(block).into();
            succs.sort_unstable();
            succs.dedup();
            succs.retain(|&mut to| {
                !not_taken.contains(&Some((block, to))) && !is_inner_back_edge(block, to)
            });
            // No later block closes an edge that ends the iteration.
            if succs.iter().any(|&to| to == nest.header(id) || !nest.contains(id, to)) {
                break;
            }
            open += succs.len();
        }
        certain
    }

    fn add(&mut self, ev: &Evolution, block: Block) {
        let Evolution { f, g, legality, .. } = *ev;
        self.blocks.insert(block);
        let accesses = f.insts(block).filter(|&inst| matches!(f.op(inst), Op::Load | Op::Store));
        let addresses = accesses.map(|inst| Address::of(f, g, f.as_access(inst).pointer()));
        let in_resources = addresses.filter(|address| legality.is_resource(address.class));
        self.places.extend(in_resources.filter_map(|address| place(g, &address)));
    }

    pub fn runs(&self, block: Block) -> bool {
        self.blocks.contains(&block)
    }

    pub fn accesses(&self, g: &Globals, address: &Address) -> bool {
        place(g, address).is_some_and(|place| self.places.contains(&place))
    }
}
