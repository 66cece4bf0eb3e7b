//! Finds the insert that has set a member, in a chain too long to search for each extract.
//!
//! ```text
//! a1 = insert x a0 0;  a2 = insert y a1 1;  ...;  e = extract a900 0    =>    e = extract a1 0
//! ```

use super::aggregate::MAX_INSERTS;
use crate::prelude::*;
use std::collections::BTreeMap;

/// The inserts into large composites that the walk has passed. Each of a chain builds on the one before.
#[derive(Default)]
pub struct Inserts {
    /// The chain of each, and its position there.
    places: FxHashMap<Inst, (usize, usize)>,
    /// The first and the last insert of each chain.
    ends: Vec<(Inst, Inst)>,
    /// By chain, first index and position.
    by_member: BTreeMap<(usize, u32, usize), Inst>,
}

impl Inserts {
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// Notes an insert that no rule applies to.
    pub fn note(&mut self, f: &Function, g: &Globals, insert: Inst, ty: Type) {
        let &[_, base, index, ..] = f.args(insert) else { return };
        let is_large = g.member_count(ty).is_some_and(|count| count as usize > MAX_INSERTS);
        // What bypasses a decorated value must see to its decorations, as the rules do.
        if !is_large || f.decor(insert) != Decor::NONE || self.places.contains_key(&insert) {
            return;
        }
        let before = base.local().and_then(|base| self.places.get(&base));
        let (chain, position) = match before {
            Some(&(chain, position)) if base == self.ends[chain].1.into() => (chain, position + 1),
            _ => {
                self.ends.push((insert, insert));
                (self.ends.len() - 1, 0)
            }
        };
        self.ends[chain].1 = insert;
        self.places.insert(insert, (chain, position));
        self.by_member.insert((chain, index.word(), position), insert);
    }

    /// An earlier insert in which `extract` finds the same as in its own composite.
    pub fn shortcut(&self, f: &Function, extract: Inst) -> Option<Inst> {
        let &[Value::Local(composite), index, ..] = f.args(extract) else { return None };
        let (&(chain, position), index) = (self.places.get(&composite)?, index.word());
        let latest = self.by_member.range((chain, index, 0)..=(chain, index, position)).next_back();
        let found = latest.map_or(self.ends[chain].0, |(_, &insert)| insert);
        Some(found).filter(|&found| found != composite && !f.is_removed(found))
    }
}
